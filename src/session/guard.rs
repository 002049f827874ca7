//! The check that every output passes before any work, so that no command costs the user a file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Choices;
use crate::error::{Error, ErrorKind, Result};
use crate::model::{ModelFile, ModelSource};
use crate::preprocess::{InputSource, Picture, PictureSource};
use crate::util::writing::{self, Identity};
use crate::util::{files, own_png};

/// Endings that promise a format. Any other, such as `.txt` or `.bin`, may hold anything.
const TELLING_ENDINGS: &str = "bmp cpp csv engine enginescope gif html jpeg jpg json npy npz onnx \
                               pdf plan png ppm py sh tif tiff toml trt webp xlsx yaml yml zip";
const ENGINE_ENDINGS: [&str; 3] = ["engine", "plan", "trt"];

/// The files that a command reads, or that the window has open.
#[derive(Clone, Debug, Default)]
pub struct Guard {
    inputs: HashSet<Identity>,
    /// The folders that those lie in.
    folders: HashSet<Identity>,
    may_overwrite: bool,
}

impl Guard {
    /// With `may_overwrite`, only the inputs themselves are protected.
    pub fn new(may_overwrite: bool) -> Self {
        Self { may_overwrite, ..Self::default() }
    }

    #[must_use]
    pub fn with_files(mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        for path in paths {
            self.inputs.extend(Identity::of(path.as_ref()));
            self.folders.extend(folder_of(path.as_ref()));
        }
        self
    }

    #[must_use]
    pub fn with_pictures(self, pictures: &[PictureSource]) -> Self {
        let files = pictures.chunk_by(PictureSource::shares_video_with);
        self.with_files(files.filter_map(|frames| frames[0].path()))
    }

    /// Adds each model's file and its weight files.
    #[must_use]
    pub fn with_models<'a>(mut self, models: impl IntoIterator<Item = &'a ModelSource>) -> Self {
        for model in models.into_iter().filter(|model| model.path().is_some()) {
            let info = ModelFile::read(model).map(ModelFile::into_info).unwrap_or_default();
            let weights =
                info.details.external_data.iter().flat_map(|name| model.weight_file(name));
            self = self.with_files(model.path()).with_files(weights);
        }
        self
    }

    /// Adds the files of the labels and of the extra inputs.
    #[must_use]
    pub fn with_choices(self, choices: &Choices) -> Self {
        let of_inputs = choices.recipe.input.values().filter_map(|source| match source {
            InputSource::File(path, _) => Some(path),
            _ => None,
        });
        self.with_files(of_inputs).with_files(choices.labels.iter().flat_map(|labels| &labels.file))
    }

    /// Checks a path that the user has named for a file that would usually be called `usual_name`.
    pub fn check(&self, path: &Path, usual_name: &str) -> Result<()> {
        self.check_replacing(path)?;
        check_ending(path, usual_name.as_ref())?;
        writing::check_writable(path)
    }

    /// Checks paths that enginescope has made up, and returns those that would replace a file.
    pub fn check_each(&self, paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        let taken = Vec::from_iter(paths.into_iter().filter(|path| writing::would_replace(path)));
        for path in &taken {
            self.check_replacing(path)?;
            writing::check_writable(path)?;
        }
        Ok(taken)
    }

    fn check_replacing(&self, path: &Path) -> Result<()> {
        if !writing::would_replace(path) {
            return Ok(());
        }
        let refusal = |what: &str, next_step: &str| {
            let cause = format!("Writing {} would replace {what}.", path.display());
            Err(Error::new(ErrorKind::Output, cause, next_step))
        };
        if Identity::of(path).is_some_and(|own| self.inputs.contains(&own)) {
            return refusal("one of the inputs", "Choose another name or folder.");
        }
        const OVERWRITE: &str = "Choose another name or folder, or allow it with --overwrite.";
        let is_neighbour = folder_of(path).is_some_and(|own| self.folders.contains(&own));
        if self.may_overwrite {
            Ok(())
        } else if is_neighbour && Picture::recognizes(path) && !own_png::is_marked(path) {
            refusal("a picture beside the inputs that enginescope did not write", OVERWRITE)
        } else if ModelFile::is_model(path) {
            refusal("a model", OVERWRITE)
        } else {
            Ok(())
        }
    }
}

fn folder_of(path: &Path) -> Option<Identity> {
    Identity::of(std::path::absolute(path).ok()?.parent()?)
}

fn check_ending(path: &Path, usual_name: &Path) -> Result<()> {
    let usual = usual_name.extension().unwrap_or_default().to_string_lossy();
    let is_engine = |path| files::has_ending(path, &ENGINE_ENDINGS);
    let suits = files::has_ending(path, &[&usual]) || is_engine(usual_name) && is_engine(path);
    if suits || !files::has_ending(path, &Vec::from_iter(TELLING_ENDINGS.split(' '))) {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Output,
        format!("The ending of {} does not suit what would be written to it.", path.display()),
        format!("End its name in .{usual}."),
    ))
}
