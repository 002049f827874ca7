//! Where pictures are, and finding them in folders.

use std::fmt;
use std::path::{Path, PathBuf};

use image::RgbaImage;

use super::Picture;
use crate::error::{Error, ErrorKind, Result};
use crate::model::ModelSource;
use crate::samples::{Sample, SamplePicture};
use crate::util::{Shared, files, text};

/// A folder with more is likely a whole disk, given by mistake.
const MOST_FILES: usize = 100_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PictureSource {
    File(PathBuf),
    Sample(SamplePicture),
    Pasted { number: usize, image: Shared<RgbaImage> },
}

impl PictureSource {
    /// A file, or one of the samples' pictures.
    pub fn named(path: &Path) -> Self {
        SamplePicture::named(path.as_os_str())
            .map_or_else(|| Self::File(path.to_owned()), Self::Sample)
    }

    /// A photo for a model that was given none.
    pub fn usual_for(model: &ModelSource) -> Self {
        Self::Sample(
            if let ModelSource::Sample(sample) = model { *sample } else { Sample::Image }
                .first_picture(),
        )
    }

    pub fn path(&self) -> Option<&PathBuf> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub fn name(&self) -> String {
        match self {
            Self::File(path) => files::name_of(path),
            Self::Sample(picture) => picture.name().to_owned(),
            Self::Pasted { number, .. } => format!("pasted-{number}"),
        }
    }

    /// The name less its extension.
    pub fn stem(&self) -> String {
        files::stem_of(self.name().as_ref())
    }
}

impl fmt::Display for PictureSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Sample(picture) => write!(f, "sample:{}/{}", picture.sample, picture.name()),
            Self::Pasted { .. } => f.write_str(&self.name()),
        }
    }
}

/// The pictures that some arguments stand for.
#[derive(Default)]
pub struct PicturesFound {
    pub pictures: Vec<PictureSource>,
    /// Files in folders that are not pictures.
    pub passed_over: usize,
}

impl PicturesFound {
    /// Adds a file, a sample's pictures, or those in a folder and the folders below it, by name.
    pub fn add(&mut self, path: &Path) -> Result<()> {
        if let Some(sample) = Sample::named(path.as_os_str()) {
            self.pictures.extend(sample.pictures().map(PictureSource::Sample));
        } else if path.is_dir() {
            let before = self.pictures.len();
            let mut files = Vec::new();
            self.passed_over += gather(path, &mut files)?;
            if files.len() > MOST_FILES {
                return Err(Error::new(
                    ErrorKind::Choice,
                    format!(
                        "There are more than {} files in {}.",
                        text::grouped(MOST_FILES),
                        path.display()
                    ),
                    "Choose a folder inside it.",
                ));
            }
            files.sort_by(|a, b| files::natural_order(a, b));
            let count = files.len();
            self.pictures.extend(
                files.into_iter().filter(|file| Picture::is_meant(file)).map(PictureSource::File),
            );
            self.passed_over += count - (self.pictures.len() - before);
            if self.pictures.len() == before {
                return Err(Error::new(
                    ErrorKind::Choice,
                    format!("There are no pictures in {}.", path.display()),
                    "Choose a folder of JPEG, PNG, TIFF, BMP, GIF, WebP or PNM files.",
                ));
            }
        } else {
            self.pictures.push(PictureSource::named(path));
        }
        Ok(())
    }
}

/// The files in and below a folder that are not hidden, until there are too many. Returns how many
/// other things it met.
fn gather(folder: &Path, files: &mut Vec<PathBuf>) -> Result<usize> {
    let entries = folder.read_dir().map_err(|error| Error::unreadable(folder, &error))?;
    let mut others = 0;
    for entry in
        entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        match entry.file_type() {
            _ if files.len() > MOST_FILES => break,
            // Links to folders are not followed, since they can form a loop.
            Ok(kind) if kind.is_dir() => others += gather(&entry.path(), files).unwrap_or(1),
            Ok(kind) if kind.is_file() || entry.path().is_file() => files.push(entry.path()),
            _ => others += 1,
        }
    }
    Ok(others)
}
