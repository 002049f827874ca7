//! The machine that models run on: connecting to one, and finding out what it has.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Derived, Job, Session};
use crate::backend::{Backend, BackendOptions, Survey};
use crate::error::{Error, Result};
use crate::model::ModelSource;
use crate::session::{Host, Verdict};
use crate::util::Shared;
use crate::worker::Launcher;

#[derive(Default)]
pub struct Machine {
    /// What to run ONNX models with, where `--backend` would also refuse engines.
    pub onnx_backend: Backend,
    /// Those of the launch, so that the list of runtimes stays as it is when one is chosen.
    surveyed_options: BackendOptions,
    survey: Derived<(Host, bool), Survey>,
    is_surveyed_closely: bool,
    verdicts: Arc<Mutex<HashMap<PathBuf, Verdict>>>,
    testing: Option<Job<()>>,
    connecting: Option<Job<(String, Option<PathBuf>)>>,
    /// Why the last try to connect failed.
    pub connection_error: Option<Error>,
}

impl Machine {
    pub(super) fn new(options: &BackendOptions) -> Self {
        let onnx_backend =
            if options.backend == Backend::Builtin { Backend::Builtin } else { Backend::Auto };
        Self { onnx_backend, surveyed_options: options.clone(), ..Self::default() }
    }

    pub fn verdict(&self, runtime: &Path) -> Option<Verdict> {
        self.verdicts.lock().get(runtime).cloned()
    }

    pub fn is_testing(&self) -> bool {
        self.testing.is_some()
    }

    pub fn is_connecting(&self) -> bool {
        self.connecting.is_some()
    }

    /// Stops connecting and testing.
    pub fn cancel(&mut self) {
        self.testing.take().iter().for_each(Job::cancel);
        self.connecting.take().iter().for_each(Job::cancel);
    }

    pub fn survey_again(&mut self) {
        self.survey.retry();
    }
}

impl Session {
    /// Starts a survey if there is none. `closely` loads each runtime too, which takes seconds.
    pub fn survey(&mut self, closely: bool) -> Option<Result<Shared<Survey>>> {
        let machine = &mut self.machine;
        machine.is_surveyed_closely |= closely;
        let options = BackendOptions {
            folders: self.host.options.folders.clone(),
            ..machine.surveyed_options.clone()
        };
        let key =
            (Host { launcher: self.host.launcher.clone(), options }, machine.is_surveyed_closely);
        machine.survey.follow(&self.jobs, key, |(host, closely), _, cancel| {
            if closely { host.survey_closely(cancel) } else { host.survey(cancel) }
        });
        machine.survey.current().map(|survey| survey.cloned().map_err(Clone::clone))
    }

    pub fn start_self_test(&mut self, survey: Shared<Survey>) {
        self.machine.verdicts = Arc::default();
        let (host, verdicts, jobs) =
            (self.host.clone(), Arc::clone(&self.machine.verdicts), self.jobs.clone());
        self.machine.testing = Some(self.jobs.spawn(move |cancel| {
            survey.runtimes.iter().try_for_each(|runtime| {
                let verdict = host.self_test(runtime, survey.has_gpu(), cancel);
                cancel.check()?;
                verdicts.lock().insert(runtime.path.clone(), verdict);
                jobs.wake();
                Ok(())
            })
        }));
    }

    pub fn change_runtime_folders(&mut self, change: impl Fn(&mut Vec<PathBuf>) + Send + 'static) {
        change(&mut self.host.options.folders);
        self.change_settings(move |settings| change(&mut settings.runtime_folders));
        self.reload();
    }

    /// Once the worker that `command` starts has answered, opens `model` there, or else the open one.
    pub fn connect(&mut self, command: String, model: Option<PathBuf>) {
        let launcher = Launcher { remote: Some(command.clone()), ..self.host.launcher.clone() };
        self.machine.connection_error = None;
        self.machine.connecting =
            Some(self.jobs.spawn(move |cancel| launcher.start(cancel).map(|_| (command, model))));
    }

    pub fn disconnect(&mut self) {
        self.move_to(None);
        if matches!(self.model_source(), Some(ModelSource::Remote(_))) {
            self.close_model()
        } else {
            self.reload()
        }
    }

    /// Paths to libraries hold on one machine only.
    fn move_to(&mut self, remote: Option<String>) {
        if self.host.launcher.remote != remote {
            let folders = std::mem::take(&mut self.host.options.folders);
            self.host.options = BackendOptions { folders, ..BackendOptions::default() };
            self.host.launcher.remote = remote;
            self.machine = Machine::default();
        }
    }

    pub(super) fn collect_machine(&mut self) {
        self.machine.testing.take_if(|job| job.take().is_some());
        let Some(connected) = self.machine.connecting.as_mut().and_then(Job::take) else { return };
        self.machine.connecting = None;
        match connected {
            Ok((command, model)) => {
                self.move_to(Some(command.clone()));
                self.change_settings(move |settings| {
                    settings.last_remote_command.clone_from(&command)
                });
                match model {
                    Some(path) => self.open_model(ModelSource::Remote(path)),
                    None => self.reload(),
                }
            }
            Err(error) => self.machine.connection_error = Some(error),
        }
    }
}
