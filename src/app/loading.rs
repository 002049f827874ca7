//! A model on its way in. One that fails to load changes nothing that was open.

use std::path::PathBuf;
use std::time::Instant;

use super::remembered::Remembered;
use super::{Job, Jobs, Machine};
use crate::backend::Backend;
use crate::error::{Error, Remedy, Result};
use crate::import::Imported;
use crate::model::{Format, ModelSource};
use crate::postprocess::Labels;
use crate::session::{Choices, Document, Model};
use crate::worker::Wait;

/// What came with a model, and so is meant for it.
#[derive(Default)]
pub struct Attachments {
    pub document: Option<Document>,
    pub recipe: Option<Imported>,
    pub labels: Option<Labels>,
    /// The choices of the command line, which override all of the above.
    pub flags: Choices,
    pub is_lesson: bool,
}

/// A model that is loading, or one that has failed to.
pub struct Loading {
    pub source: ModelSource,
    pub since: Instant,
    pub error: Option<Error>,
    job: Option<Job<(Model, Option<Result<Remembered>>)>>,
    pub(super) attachments: Attachments,
}

pub struct LoadedModel {
    pub model: Model,
    /// `None` if its choices were not looked for.
    pub remembered: Option<Result<Remembered>>,
    pub attachments: Attachments,
}

#[derive(Default)]
pub struct Loader {
    loading: Option<Loading>,
    /// The digest of the one engine whose host code the user has agreed to run.
    trusted: Option<String>,
}

impl Loading {
    /// The ONNX file beside an engine that has failed.
    pub fn onnx_file(&self) -> Option<&PathBuf> {
        self.error.as_ref()?.remedies.iter().find_map(|remedy| match remedy {
            Remedy::OpenOnnx(path) => path.as_ref(),
            _ => None,
        })
    }

    /// The digest of the engine, if it was refused for its host code.
    pub fn untrusted_digest(&self) -> Option<&String> {
        self.error.as_ref()?.remedies.iter().find_map(|remedy| match remedy {
            Remedy::AllowHostCode(digest) => Some(digest),
            _ => None,
        })
    }

    pub fn long_wait(&self) -> Option<Wait> {
        self.job.as_ref()?.long_wait()
    }
}

impl Loader {
    pub fn loading(&self) -> Option<&Loading> {
        self.loading.as_ref()
    }

    /// The model's remembered choices are read from `settings_folder`, if there is one.
    pub(super) fn start(
        &mut self,
        jobs: &Jobs,
        machine: &mut Machine,
        source: ModelSource,
        attachments: Attachments,
        settings_folder: Option<PathBuf>,
    ) {
        self.abandon();
        let mut host = machine.host.clone();
        // The flag vouches for the model that it came with, not for any that is opened later.
        if !std::mem::take(&mut machine.host.options.allow_host_code) {
            host.options.trusted_digest.clone_from(&self.trusted);
        }
        let onnx_backend = machine.onnx_backend;
        let wanted = source.clone();
        let job = jobs.spawn(move |cancel| {
            if onnx_backend != Backend::Auto && host.read(&wanted, cancel)?.format == Format::Onnx {
                host.options.backend = onnx_backend;
            }
            let model = host.open(&wanted, cancel)?;
            Ok((model, settings_folder.map(|folder| Remembered::load(&folder, &wanted))))
        });
        self.loading = Some(Loading {
            source,
            since: Instant::now(),
            error: None,
            job: Some(job),
            attachments,
        });
    }

    /// Gives up on the model that is loading or has failed, and returns it.
    pub(super) fn abandon(&mut self) -> Option<Loading> {
        let loading = self.loading.take()?;
        if let Some(job) = &loading.job {
            job.kill();
        }
        Some(loading)
    }

    pub(super) fn take_loaded(&mut self) -> Option<LoadedModel> {
        let loading = self.loading.as_mut()?;
        match Job::take_finished(&mut loading.job)? {
            Ok((model, remembered)) => {
                let attachments = self.loading.take()?.attachments;
                self.trusted = model.host.options.trusted_digest.clone().or(self.trusted.take());
                Some(LoadedModel { model, remembered, attachments })
            }
            Err(error) => {
                tracing::warn!(source = %loading.source, kind = ?error.kind, "{}", error.cause);
                loading.error = Some(error);
                None
            }
        }
    }

    /// The attachments of a model that is still on its way, to be added to.
    pub(super) fn pending_attachments(&mut self) -> Option<&mut Attachments> {
        let loading = self.loading.as_mut().filter(|loading| loading.error.is_none())?;
        Some(&mut loading.attachments)
    }

    pub(super) fn trust_failed_model(&mut self) {
        self.trusted = self.loading.as_ref().and_then(Loading::untrusted_digest).cloned();
    }
}
