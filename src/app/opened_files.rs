//! Sorting files that were dropped, picked or named by what is in them.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::{OpenRecording, UserTensor};
use crate::error::{Error, ErrorKind, Result};
use crate::import::Imported;
use crate::model::{ModelFile, ModelSource};
use crate::postprocess::Labels;
use crate::preprocess::video::{self, Frame};
use crate::preprocess::{Picture, PicturesFound};
use crate::samples::{Sample, SamplePicture};
use crate::session::recording::Recording;
use crate::session::{Choices, Document, Truth};
use crate::tensor::{Saved, npy};
use crate::util::files;

/// A broken model with such an ending is explained as one, and not taken for a list of labels.
pub const MODEL_ENDINGS: [&str; 4] = ["onnx", "engine", "plan", "trt"];

/// Everything that came in one go.
#[derive(Default)]
pub struct OpenedFiles {
    pub model: Option<ModelSource>,
    pub pictures: PicturesFound,
    pub recipe: Option<Imported>,
    pub labels: Option<Labels>,
    pub tensor: Option<UserTensor>,
    pub recording: Option<OpenRecording>,
    pub truth: Option<Truth>,
    pub document: Option<Document>,
    pub errors: Vec<Error>,
    /// The choices of the command line that named the files.
    pub flags: Choices,
}

impl OpenedFiles {
    /// With a remote worker, a first path that is not on this machine names a model on that one.
    pub fn sort(
        mut paths: &[PathBuf],
        is_connected: bool,
        has_pictures: bool,
        every: Option<NonZeroUsize>,
    ) -> Self {
        let mut opened = Self::default();
        opened.pictures.every = every;
        if let [first, rest @ ..] = paths {
            opened.model = match ModelSource::from(first.as_os_str().to_owned()) {
                ModelSource::File(path) if is_connected && !path.exists() => {
                    Some(ModelSource::Remote(path))
                }
                remote @ ModelSource::Remote(_) => Some(remote),
                _ => None,
            };
            paths = if opened.model.is_some() { rest } else { paths };
        }
        let (truths, others): (Vec<_>, Vec<_>) =
            paths.iter().partition(|path| Truth::recognizes(path));
        for path in others {
            let added = opened.add(path);
            opened.errors.extend(added.err());
        }
        // A folder of masks is the truth only of other pictures.
        let has_pictures = has_pictures || !opened.pictures.pictures.is_empty();
        for path in truths {
            let added = if path.is_dir() && !has_pictures && opened.pictures.add(path).is_ok() {
                Ok(())
            } else {
                opened.add_truth(path)
            };
            opened.errors.extend(added.err());
        }
        opened
    }

    fn add(&mut self, path: &Path) -> Result<()> {
        let is_sample = Sample::named(path.as_os_str()).is_some();
        let is_sample_picture = SamplePicture::named(path.as_os_str()).is_some();
        if is_sample_picture || path.is_dir() || is_sample && self.model.is_some() {
            self.pictures.add(path)
        } else if is_sample {
            self.add_model(path)
        } else if Recording::recognizes(path) {
            self.recording = Some(OpenRecording::new(Recording::load(path)?, Vec::new()));
            Ok(())
        } else if Document::recognizes(path) {
            self.document = Some(Document::load(path)?);
            Ok(())
        } else if npy::recognizes(path)
            || Saved::is_named_as_bare(path) && !ModelFile::recognizes(path)
        {
            self.tensor = Some(UserTensor::new(Saved::load(path)?)?);
            Ok(())
        } else if Picture::recognizes(path)
            || video::recognizes(path)
            || Frame::named(path).is_some()
        {
            self.pictures.add(path)
        } else if ModelFile::recognizes(path) || files::has_ending(path, &MODEL_ENDINGS) {
            self.add_model(path)
        } else {
            match files::read_text(path, "text") {
                Ok(_) if Truth::is_described_by(path) => {
                    self.labels = Some(Labels::load(path)?);
                    self.add_truth(path)?;
                }
                Ok(text) if Imported::recognizes(&text) => {
                    self.recipe = Some(Imported::load(path)?)
                }
                Ok(_) => self.labels = Some(Labels::load(path)?),
                // Trying it as a model gives the best account of what it is instead.
                Err(_) => _ = ModelFile::read(&ModelSource::File(path.to_owned()))?,
            }
            Ok(())
        }
    }

    fn add_truth(&mut self, path: &Path) -> Result<()> {
        // Several files of one kind, such as VOC's, stand for their folder.
        let is_sibling =
            self.truth.as_ref().and_then(|first| first.path.as_deref()).is_some_and(|first| {
                Some(first) == path.parent()
                    || first.parent() == path.parent() && first.extension() == path.extension()
            });
        match (&self.truth, path.parent().filter(|_| is_sibling)) {
            (None, _) => self.truth = Some(Truth::load(path)?),
            (Some(first), Some(folder)) if first.path.as_deref() == Some(folder) => {}
            (Some(_), Some(folder)) => self.truth = Some(Truth::load(folder)?),
            (Some(_), None) => {
                let cause = format!(
                    "{} was not opened, because another truth came with it.",
                    path.display()
                );
                return Err(Error::new(ErrorKind::Choice, cause, "Open one truth at a time."));
            }
        }
        Ok(())
    }

    fn add_model(&mut self, path: &Path) -> Result<()> {
        if let Some(first) = &self.model {
            return Err(Error::new(
                ErrorKind::Choice,
                format!(
                    "{} was not opened, because {} came with it.",
                    path.display(),
                    first.name()
                ),
                "Open one model at a time.",
            ));
        }
        self.model = Some(ModelSource::from(path.as_os_str().to_owned()).absolute());
        Ok(())
    }
}
