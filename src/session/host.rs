//! The machine and the runtimes that models run on.

use std::io::Write;
use std::path::Path;

use super::Model;
use crate::backend::{BackendOptions, Built, Event, Loaded, Progress};
use crate::error::{Error, Remedy, Result};
use crate::model::{BuildPlan, Format, ModelFile, ModelInfo, ModelSource};
use crate::util::writing;
use crate::worker::{Cancel, Launcher, Worker};

#[derive(Clone, Debug, PartialEq)]
pub struct Host {
    pub launcher: Launcher,
    pub options: BackendOptions,
}

impl Host {
    pub fn open(&self, source: &ModelSource, cancel: &Cancel) -> Result<Model> {
        let (worker, loaded) =
            self.start(source, cancel).map_err(|error| offering_onnx_file(error, source))?;
        let Loaded { runtime, device, .. } = &loaded;
        tracing::info!(%source, %runtime, %device, "opened a model");
        let mut host = self.clone();
        // Any later worker for this model may run only the code that this one was allowed to.
        host.options.trusted_digest = loaded.tensorrt.trusted_digest.clone();
        Ok(Model::new(source.clone(), loaded, host, worker))
    }

    #[must_use]
    pub fn for_timing(mut self) -> Self {
        self.options.is_for_timing = true;
        self
    }

    /// What a model's file tells without being loaded: all of ONNX, but only an engine's header.
    pub fn read(&self, source: &ModelSource, cancel: &Cancel) -> Result<ModelInfo> {
        let is_elsewhere = match source {
            ModelSource::File(path) => !path.exists(),
            other => matches!(other, ModelSource::Remote(_)),
        };
        if is_elsewhere && self.launcher.remote.is_some() {
            self.launcher.start(cancel)?.describe(source, cancel)
        } else {
            ModelFile::read(source).map(ModelFile::into_info)
        }
    }

    /// A model's tensors, profiles and layers. Only an engine has to be loaded for that.
    pub fn describe(&self, source: &ModelSource, cancel: &Cancel) -> Result<ModelInfo> {
        let info = self.read(source, cancel)?;
        if info.format == Format::Onnx {
            return Ok(info);
        }
        let model = self.open(source, cancel)?;
        Ok(ModelInfo { details: model.details(cancel)?, ..model.info().clone() })
    }

    /// Tries each runtime that may suit the model, in a worker of its own. If all fail, the
    /// likeliest one's reason is given.
    pub(super) fn start(&self, source: &ModelSource, cancel: &Cancel) -> Result<(Worker, Loaded)> {
        let mut attempt = 0;
        let mut first_error = None;
        loop {
            let mut worker = self.launcher.start(cancel)?;
            let mut has_more = false;
            let listener = |event| has_more |= matches!(event, Event::RuntimesLeft(1..));
            match worker.load(source, &self.options, attempt, cancel, listener) {
                Ok(loaded) => return Ok((worker, loaded)),
                Err(error) if has_more => _ = first_error.get_or_insert(error),
                Err(error) => return cancel.check().and(Err(first_error.unwrap_or(error))),
            }
            attempt += 1;
        }
    }

    /// Builds an engine, and writes all of it to `out` or nothing. Returns its length too.
    pub fn build(
        &self,
        source: &ModelSource,
        plan: &BuildPlan,
        out: &Path,
        cancel: &Cancel,
        mut report: impl FnMut(Progress),
    ) -> Result<(Built, usize)> {
        let listener = |event| {
            if let Event::Progress(progress) = event {
                report(progress);
            }
        };
        let (built, engine) =
            self.launcher.start(cancel)?.build(source, &self.options, plan, cancel, listener)?;
        writing::write(out, |file| file.write_all(engine.bytes()))?;
        Ok((built, engine.len()))
    }
}

/// An engine that cannot run is no dead end, since its ONNX file can.
fn offering_onnx_file(mut error: Error, source: &ModelSource) -> Error {
    if !matches!(ModelFile::read(source), Ok(ModelFile::Engine(_))) {
        return error;
    }
    let onnx_file = source.onnx_file_beside();
    error.next_step += &match &onnx_file {
        Some(path) => format!(" Meanwhile {} runs with no GPU.", path.display()),
        None => " Meanwhile its ONNX file runs with no GPU.".to_owned(),
    };
    error.with_remedy(Remedy::OpenOnnx(onnx_file))
}
