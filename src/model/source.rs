//! Where a model is.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::samples::Sample;
use crate::util::files;

const REMOTE_PREFIX: &str = "remote:";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "OsString", into = "OsString")]
pub enum ModelSource {
    File(PathBuf),
    Sample(Sample),
    /// A path on the machine of a remote worker.
    Remote(PathBuf),
}

impl ModelSource {
    pub fn name(&self) -> String {
        match self {
            Self::File(path) | Self::Remote(path) => files::name_of(path),
            Self::Sample(_) => self.to_string(),
        }
    }

    /// The name, with as many of its folders as it takes to tell it from `other`.
    pub fn name_beside(&self, other: &Self) -> String {
        let (Some(own), Some(other)) = (self.path(), other.path()) else { return self.name() };
        let shared = own.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count();
        let skipped = own.iter().count().saturating_sub(if own == other { 1 } else { shared + 1 });
        PathBuf::from_iter(own.iter().skip(skipped)).display().to_string()
    }

    /// Returns the path, if the model is a file on this machine.
    pub fn path(&self) -> Option<&PathBuf> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    /// Makes the path absolute, so that the file is found from any folder.
    #[must_use]
    pub fn absolute(self) -> Self {
        match self {
            Self::File(path) => Self::File(std::path::absolute(&path).unwrap_or(path)),
            other => other,
        }
    }

    /// Finds a weight file. ONNX allows those only in the model's folder or below it.
    pub fn weight_file(&self, name: &str) -> Result<PathBuf> {
        const NEXT_STEP: &str = "Put the weight files beside the model, under the names that they \
                                 were exported with.";

        let Some(model) = self.path().filter(|_| files::stays_inside(name)) else {
            let cause = format!("{self} wants weights from outside its folder: {name}.");
            return Err(Error::new(ErrorKind::Model, cause, NEXT_STEP));
        };
        let path = model.with_file_name(name);
        if !path.is_file() {
            let cause =
                format!("{self} keeps its weights in {}, which is not there.", path.display());
            return Err(Error::new(ErrorKind::Io, cause, NEXT_STEP));
        }
        Ok(path)
    }

    /// Finds the ONNX file that an engine was probably built from. It lies beside the engine, whose
    /// name begins with its stem, as in `model.onnx_b1_gpu0_fp16.engine` or `model_fp16.plan`.
    pub fn onnx_file_beside(&self) -> Option<PathBuf> {
        let Self::File(engine) = self.clone().absolute() else { return None };
        let matched_length = |path: &PathBuf| {
            files::name_of(path)
                .strip_suffix(".onnx")
                .filter(|stem| self.name().starts_with(stem))
                .map(str::len)
        };
        let beside = files::list_folder(engine.parent()?).ok()?.into_iter();
        beside
            .filter(|path| *path != engine && matched_length(path).is_some())
            .max_by_key(matched_length)
    }

    pub fn read(&self) -> Result<Cow<'static, [u8]>> {
        match self {
            Self::File(path) => files::read(path).map(Cow::Owned),
            Self::Sample(sample) => Ok(Cow::Borrowed(sample.model())),
            Self::Remote(_) => Err(Error::new(
                ErrorKind::Worker,
                format!("{self} is on another machine, and there is no connection."),
                "Connect to it first, with --remote.",
            )
            .with_remedy(Remedy::Connect)),
        }
    }
}

impl From<Sample> for ModelSource {
    fn from(sample: Sample) -> Self {
        Self::Sample(sample)
    }
}

impl From<OsString> for ModelSource {
    fn from(argument: OsString) -> Self {
        match argument.to_str().and_then(|argument| argument.strip_prefix(REMOTE_PREFIX)) {
            Some(path) => Self::Remote(path.into()),
            None => {
                Sample::named(&argument).map_or_else(|| Self::File(argument.into()), Self::Sample)
            }
        }
    }
}

impl From<ModelSource> for OsString {
    fn from(source: ModelSource) -> Self {
        match source {
            ModelSource::File(path) => path.into(),
            ModelSource::Sample(_) | ModelSource::Remote(_) => source.to_string().into(),
        }
    }
}

impl fmt::Display for ModelSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Sample(sample) => write!(f, "sample:{sample}"),
            Self::Remote(path) => write!(f, "{REMOTE_PREFIX}{}", path.display()),
        }
    }
}
