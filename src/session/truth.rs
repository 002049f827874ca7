//! The right answers, where the user has them: folders named for classes, or a folder of masks.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::postprocess::PictureTruth;
use crate::preprocess::{Picture, PictureSource};
use crate::util::files;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Truth {
    /// The true masks, by their pictures' stems.
    masks: HashMap<String, PathBuf>,
    pub folder: Option<PathBuf>,
}

impl Truth {
    pub fn with_masks(folder: &Path) -> Result<Self> {
        let stem = |path: &Path| files::stem_of(path).trim_end_matches(".mask").to_owned();
        let files =
            files::list_folder(folder)?.into_iter().filter(|path| Picture::recognizes(path));
        Ok(Self {
            masks: files.map(|path| (stem(&path), path)).collect(),
            folder: Some(folder.to_owned()),
        })
    }

    pub fn of(&self, picture: &PictureSource) -> PictureTruth {
        PictureTruth {
            folder_name: picture.path().and_then(|path| path.parent()).map(files::name_of),
            mask_file: self.masks.get(&picture.stem()).cloned(),
        }
    }
}
