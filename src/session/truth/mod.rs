//! The right answers, where the user has them, and which is whose among the open pictures.

mod beside;
mod matching;
mod sources;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use self::sources::Source;
use crate::error::{Error, ErrorKind, Result};
use crate::import::truth::ClassList;
use crate::postprocess::truth::{Numbering, TrueClasses};
use crate::postprocess::{Annotation, Finding, PictureTruth};
use crate::preprocess::PictureSource;
use crate::util::{Shared, files, text};

const FOLDERS: &str = "the folders' names";

/// With no file, the pictures' folders may be named for their classes.
#[derive(Clone, Debug, Default)]
pub struct Truth {
    /// The file or folder that it was read from.
    pub path: Option<PathBuf>,
    /// Whether it was found beside the pictures, and not named by the user.
    pub was_found: bool,
    /// The ways in which that path can be read.
    sources: Shared<Vec<Source>>,
    /// The rest is about the pictures that [`Self::about`] was given.
    annotations: HashMap<PictureSource, Annotation>,
    classes: Shared<TrueClasses>,
    format: &'static str,
    /// Why it cannot be used for those pictures, if it cannot.
    pub error: Option<Error>,
}

impl Truth {
    pub fn load(path: &Path) -> Result<Self> {
        Ok(Self {
            path: Some(path.to_owned()),
            sources: Shared::new(sources::read(path)?),
            ..Self::default()
        })
    }

    /// Whether a file or folder that was dropped is a truth, as opposed to labels or pictures.
    pub fn recognizes(path: &Path) -> bool {
        sources::recognizes(path)
    }

    /// Whether a file is YOLO's `data.yaml`, in a folder that holds the text files too.
    pub fn is_described_by(path: &Path) -> bool {
        let has_files = || {
            path.parent().is_some_and(|folder| {
                ["labels", "train/labels", "valid/labels", "val/labels"]
                    .iter()
                    .any(|own| folder.join(own).is_dir())
            })
        };
        files::has_ending(path, &["yaml", "yml"]) && has_files()
    }

    /// The truth that lies where data sets usually keep it, if there is one for these pictures.
    pub fn beside(pictures: &[PictureSource]) -> Option<Self> {
        beside::usual_places(pictures).iter().find_map(|path| {
            let truth = Self { was_found: true, ..Self::load(path).ok()? }.about(pictures);
            (truth.format != FOLDERS && !truth.format.is_empty()).then_some(truth)
        })
    }

    /// Every file that it was read from, or that it names as a mask.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.path.iter().chain(self.sources.iter().flat_map(|source| &source.files))
    }

    /// A copy that knows which truth is whose among these pictures.
    #[must_use]
    pub fn about(&self, pictures: &[PictureSource]) -> Self {
        let Self { path, was_found, sources, .. } = self;
        let mut truth = Self {
            path: path.clone(),
            was_found: *was_found,
            sources: sources.clone(),
            ..Self::default()
        };
        truth.error = truth.take_up(pictures).err();
        truth
    }

    pub fn of(&self, picture: &PictureSource) -> PictureTruth {
        PictureTruth {
            annotation: self.annotations.get(picture).cloned(),
            classes: self.classes.clone(),
            is_given: self.path.is_some() && !self.was_found,
        }
    }

    pub fn annotates(&self, picture: &PictureSource) -> bool {
        self.annotations.contains_key(picture)
    }

    pub fn has_boxes(&self) -> bool {
        matches!(self.annotations.values().next(), Some(Annotation::Boxes(_)))
    }

    pub fn classes(&self) -> &TrueClasses {
        &self.classes
    }

    /// `COCO's JSON, from val.json`
    pub fn origin(&self) -> String {
        match &self.path {
            Some(path) if self.format != FOLDERS => {
                let beside = if self.was_found { ", beside the pictures" } else { "" };
                format!("{}, from {}{beside}", self.format, files::name_of(path))
            }
            _ => FOLDERS.to_owned(),
        }
    }

    /// What a score over these pictures leaves out.
    pub fn finding(&self, pictures: &[PictureSource]) -> Option<Finding> {
        let mut without = pictures.iter().filter(|picture| !self.annotates(picture));
        let first =
            without.next().filter(|_| self.path.is_some() && !self.annotations.is_empty())?;
        let advice = if self.format == sources::YOLO {
            " A picture with no object needs an empty text file."
        } else {
            ""
        };
        let message = format!(
            "There is no truth for {} of {}, such as {first}. The scores leave those out.{advice}",
            text::grouped(without.count() + 1),
            text::counted(pictures.len(), "picture")
        );
        Some(Finding::warning("truth-missing", message))
    }

    /// Takes the source that has the most of the pictures.
    fn take_up(&mut self, pictures: &[PictureSource]) -> Result<()> {
        let Some(path) = self.path.clone().filter(|_| !pictures.is_empty()) else {
            self.take_up_folders(pictures);
            return Ok(());
        };
        let sources = self.sources.clone();
        let named = sources.iter().map(|source| (source, matching::count_named(source, pictures)));
        let best = named
            .filter(|(_, count)| *count > 0)
            .reduce(|best, next| if next.1 > best.1 { next } else { best });
        if let Some((source, _)) = best {
            self.format = source.format;
            self.classes = source.classes.clone();
            self.annotations = matching::annotations(source, pictures)?;
            return Ok(());
        }
        if let Some(error) = sources.iter().find_map(|source| source.error.clone()) {
            return Err(error);
        }
        if matching::holds_any(&path, pictures) {
            self.take_up_folders(pictures);
            return Ok(());
        }
        let what = match &sources[..] {
            [only] if only.format == sources::MASKS => "No mask",
            _ => "Nothing",
        };
        Err(Error::new(
            ErrorKind::Choice,
            format!("{what} in {} is named for any of the pictures.", path.display()),
            format!(
                "Name each truth for its picture, such as {}, or give the folder that the pictures \
                 are in.",
                pictures[0].stem()
            ),
        ))
    }

    fn take_up_folders(&mut self, pictures: &[PictureSource]) {
        let mut list = ClassList::default();
        for picture in pictures {
            if let Some(folder) = picture.path().and_then(|path| path.parent()) {
                let class = list.place_of(&files::name_of(folder));
                self.annotations.insert(picture.clone(), Annotation::Class(class));
            }
        }
        self.format = FOLDERS;
        let numbering = Numbering::Folders { is_given: self.path.is_some() };
        self.classes = Shared::new(TrueClasses::new(list.classes, numbering));
    }
}
