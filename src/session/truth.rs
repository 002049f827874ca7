//! The right answers, where the user has them: folders named for classes, or a folder of masks.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::diagnose::mean_iou;
use crate::error::{Error, ErrorKind, Result};
use crate::postprocess::{Answer, Content, Labels, Mask};
use crate::preprocess::{Picture, PictureSource, Pixels};
use crate::util::files;

/// Marks pixels that do not count, in the usual data sets.
const VOID: u8 = 255;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Truth {
    /// By their pictures' stems.
    masks: HashMap<String, PathBuf>,
    pub folder: Option<PathBuf>,
}

impl Truth {
    pub fn with_masks(folder: &Path) -> Result<Self> {
        let stem = |path: &PathBuf| {
            PictureSource::File(path.clone()).stem().trim_end_matches(".mask").to_owned()
        };
        let files = files::list_folder(folder)?.into_iter().filter(|path| Picture::is_meant(path));
        Ok(Self {
            masks: files.map(|path| (stem(&path), path)).collect(),
            folder: Some(folder.to_owned()),
        })
    }

    /// The measure's name and value, if the truth about this picture is known.
    pub fn score(
        &self,
        picture: &PictureSource,
        answer: &Answer,
    ) -> Result<Option<(&'static str, f64)>> {
        Ok(match (&answer.content, self.masks.get(&picture.stem())) {
            (Ok(Content::Classes(classes)), _) => class_of(picture, &answer.labels, classes.count)
                .map(|class| ("accuracy", f64::from(class == classes.top[0].index))),
            (Ok(Content::Mask(mask)), Some(path)) => Some(("mean_iou", against_file(mask, path)?)),
            _ => None,
        })
    }
}

/// By the name of the picture's folder: a label, one of a label's synonyms, or a class number.
pub fn class_of(picture: &PictureSource, labels: &Labels, classes: usize) -> Option<usize> {
    let PictureSource::File(path) = picture else { return None };
    let plain = |name: &str| name.trim().to_lowercase().replace(['_', '-'], " ");
    let folder = plain(&files::name_of(path.parent()?));
    let named = |is_it: &dyn Fn(&str) -> bool| {
        (0..classes).find(|&class| labels.get(class).is_some_and(is_it))
    };
    (named(&|label| plain(label) == folder)
        .or_else(|| named(&|label| label.split(',').any(|synonym| plain(synonym) == folder))))
    .or(folder.parse().ok().filter(|&class| class < classes))
}

fn against_file(mask: &Mask, path: &Path) -> Result<f64> {
    let picture = Picture::decode(&PictureSource::File(path.to_owned()))?;
    let truth: Vec<u16> = match &*picture.pixels {
        Pixels::U16(map) if map.channels == 1 => map.levels.clone(),
        // A mask of one object is usually saved as black and white.
        Pixels::U8(map) if map.channels == 1 && mask.class_count == Some(2) => {
            map.levels.iter().map(|&level| (level > 0).into()).collect()
        }
        Pixels::U8(map) if map.channels == 1 => map
            .levels
            .iter()
            .map(|&level| if level == VOID { Mask::NO_CLASS } else { level.into() })
            .collect(),
        _ => {
            return Err(Error::new(
                ErrorKind::Format,
                format!("{} is in colour.", path.display()),
                "Save true masks as grey class numbers.",
            ));
        }
    };
    Ok(mean_iou(&truth, &mask.over_picture(picture.size()).levels))
}
