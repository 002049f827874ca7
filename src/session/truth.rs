//! The right answers, where the user has them: folders named for classes, or a folder of masks.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::save;
use crate::error::{Error, ErrorKind, Result};
use crate::postprocess::{Finding, PictureTruth};
use crate::preprocess::{PictureSource, PicturesFound};
use crate::util::{files, text};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Truth {
    /// Where the true masks are.
    pub folder: Option<PathBuf>,
    /// The true masks in and below that folder, by their pictures' stems.
    by_stem: HashMap<String, Vec<PathBuf>>,
    /// The mask of each picture that [`Self::about`] was given.
    masks: HashMap<PictureSource, PathBuf>,
    folder_names: Arc<[String]>,
    /// Why the masks cannot be used for those pictures, if they cannot.
    pub error: Option<Error>,
}

impl Truth {
    /// Every true mask in the folder.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.by_stem.values().flatten()
    }

    pub fn with_masks(folder: &Path) -> Result<Self> {
        folder.read_dir().map_err(|error| Error::unreadable(folder, &error))?;
        let mut found = PicturesFound::default();
        found.add(folder)?;
        if let Some(error) = found.unreadable.pop() {
            return Err(error);
        }
        let mut by_stem = HashMap::<_, Vec<_>>::new();
        for path in found.pictures.iter().filter_map(PictureSource::path) {
            let stem = files::stem_of(path).trim_end_matches(".mask").to_owned();
            by_stem.entry(stem).or_default().push(path.clone());
        }
        Ok(Self { folder: Some(folder.to_owned()), by_stem, ..Self::default() })
    }

    /// A copy that knows which truth is whose among these pictures.
    #[must_use]
    pub fn about(&self, pictures: &[PictureSource]) -> Self {
        let names: BTreeSet<_> = pictures.iter().filter_map(folder_name).collect();
        let folder_names = names.into_iter().collect();
        let (masks, error) = match self.masks_of(pictures) {
            Ok(masks) => (masks, None),
            Err(error) => (HashMap::new(), Some(error)),
        };
        Self { masks, folder_names, error, ..self.clone() }
    }

    pub fn of(&self, picture: &PictureSource) -> PictureTruth {
        PictureTruth {
            folder_name: folder_name(picture),
            all_folder_names: self.folder_names.clone(),
            mask_file: self.masks.get(picture).cloned(),
        }
    }

    /// What a score over these pictures leaves out or assumes.
    pub fn finding(&self, pictures: &[PictureSource]) -> Option<Finding> {
        let mut without = pictures.iter().filter(|picture| !self.masks.contains_key(picture));
        let first = without.next().filter(|_| !self.masks.is_empty())?;
        let message = format!(
            "There is no true mask for {} of {}, such as {first}. The scores leave those out.",
            text::grouped(without.count() + 1),
            text::counted(pictures.len(), "picture")
        );
        Some(Finding::warning("truth-missing", message))
    }

    fn masks_of(&self, pictures: &[PictureSource]) -> Result<HashMap<PictureSource, PathBuf>> {
        let Some(folder) = self.folder.as_ref().filter(|_| !pictures.is_empty()) else {
            return Ok(HashMap::new());
        };
        let mut owners = HashMap::<&PathBuf, Vec<&PictureSource>>::new();
        for (picture, saved_stem) in pictures.iter().zip(save::distinct_stems(pictures)) {
            // `run --out` numbers the pictures that share a stem.
            let Some(masks) = self.by_stem.get(&saved_stem).or(self.by_stem.get(&picture.stem()))
            else {
                continue;
            };
            match most_alike(masks, |mask| shared_folders(picture, mask, folder))[..] {
                [mask] => owners.entry(mask).or_default().push(picture),
                _ => {
                    return Err(ambiguous(format!(
                        "Both {} and {} could be the true mask of {picture}.",
                        masks[0].display(),
                        masks[1].display()
                    )));
                }
            }
        }
        let mut masks = HashMap::new();
        for (mask, mut rivals) in owners {
            rivals.dedup();
            match most_alike(&rivals, |picture| shared_folders(picture, mask, folder))[..] {
                [&picture] => masks.insert(picture.clone(), mask.clone()),
                _ => {
                    return Err(ambiguous(format!(
                        "{} could be the true mask of both {} and {}.",
                        mask.display(),
                        rivals[0],
                        rivals[1]
                    )));
                }
            };
        }
        if masks.is_empty() {
            let cause =
                format!("No mask in {} is named for any of the pictures.", folder.display());
            let next_step = format!("Name each for its picture, as in {}.png.", pictures[0].stem());
            return Err(Error::new(ErrorKind::Choice, cause, next_step));
        }
        Ok(masks)
    }
}

fn folder_name(picture: &PictureSource) -> Option<String> {
    picture.path()?.parent().map(files::name_of)
}

/// How many of the folders between `root` and a mask are named as one of the picture's is.
fn shared_folders(picture: &PictureSource, mask: &Path, root: &Path) -> usize {
    let own = picture.path().and_then(|path| std::path::absolute(path).ok()).unwrap_or_default();
    let between = mask.strip_prefix(root).ok().and_then(Path::parent).unwrap_or(Path::new(""));
    let nearest = Vec::from_iter(own.iter().rev().skip(1).take(between.iter().count() + 1));
    between.iter().filter(|name| nearest.contains(name)).count()
}

/// All the items that have the highest likeness.
fn most_alike<T>(items: &[T], likeness: impl Fn(&T) -> usize) -> Vec<&T> {
    let highest = items.iter().map(&likeness).max();
    items.iter().filter(|item| Some(likeness(item)) == highest).collect()
}

fn ambiguous(cause: String) -> Error {
    Error::new(
        ErrorKind::Choice,
        cause,
        "Keep one mask for each picture, in folders named as the pictures' are.",
    )
}
