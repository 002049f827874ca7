//! The machine that models run on: connecting to one, and finding out what it has.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::derived::Lazy;
use super::{Job, Jobs, Request};
use crate::backend::{Backend, BackendOptions, Survey};
use crate::error::{Error, Result};
use crate::model::ModelSource;
use crate::session::{Host, Verdict};
use crate::util::Shared;
use crate::worker::{Launcher, Wait};

pub enum MachineRequest {
    /// Loads the model again with these options, and with this backend if it is ONNX.
    Configure(BackendOptions, Backend),
    AddFolder(PathBuf),
    RemoveFolder(PathBuf),
    SurveyAgain,
    SelfTest(Shared<Survey>),
    /// Once the worker that the command starts has answered, opens this model there, or else the
    /// open one.
    Connect {
        command: String,
        model: Option<PathBuf>,
    },
    /// The job that `Connect` started has succeeded.
    Connected {
        command: String,
        model: Option<PathBuf>,
    },
    Disconnect,
    /// Stops connecting and testing.
    Cancel,
}

pub struct Machine {
    jobs: Jobs,
    pub host: Host,
    /// What runs ONNX models. It is apart from the host's backend, which would also refuse engines.
    pub onnx_backend: Backend,
    /// The options of the launch, so that the list of runtimes stays as it is when one is chosen.
    surveyed_options: BackendOptions,
    quick_survey: Lazy<Host, Survey>,
    close_survey: Lazy<Host, Survey>,
    verdicts: Arc<Mutex<HashMap<PathBuf, Verdict>>>,
    testing: Option<Job<()>>,
    connecting: Option<Job<MachineRequest>>,
    /// Why the last try to connect failed.
    pub connection_error: Option<Error>,
}

impl Machine {
    pub(super) fn new(jobs: &Jobs, host: Host) -> Self {
        let is_builtin = host.options.backend == Backend::Builtin;
        Self {
            jobs: jobs.clone(),
            onnx_backend: if is_builtin { Backend::Builtin } else { Backend::Auto },
            surveyed_options: host.options.clone(),
            host,
            quick_survey: Lazy::default(),
            close_survey: Lazy::default(),
            verdicts: Arc::default(),
            testing: None,
            connecting: None,
            connection_error: None,
        }
    }

    /// What the machine has, by the names of its files, unless a closer look has been taken.
    pub fn survey(&self) -> Option<Result<Shared<Survey>>> {
        if self.close_survey.peek().latest.is_some() {
            return self.close_survey();
        }
        self.quick_survey
            .get(&self.jobs, self.surveyed_host(), |host, _, cancel| host.survey(cancel))
            .current
    }

    /// A survey that loads each runtime too, which takes seconds.
    pub fn close_survey(&self) -> Option<Result<Shared<Survey>>> {
        let survey = |host: Host, _: Option<&Survey>, cancel: &_| host.survey_closely(cancel);
        self.close_survey.get(&self.jobs, self.surveyed_host(), survey).current
    }

    pub fn verdict(&self, runtime: &Path) -> Option<Verdict> {
        self.verdicts.lock().get(runtime).cloned()
    }

    pub fn is_testing(&self) -> bool {
        self.testing.as_ref().is_some_and(Job::is_running)
    }

    pub fn is_connecting(&self) -> bool {
        self.connecting.is_some()
    }

    /// What the connection that is being made is waiting for, if that takes long.
    pub fn long_wait(&self) -> Option<Wait> {
        self.connecting.as_ref()?.long_wait()
    }

    /// Returns what else must change with it. `model` is the one that is open or loading.
    pub(super) fn handle(
        &mut self,
        request: MachineRequest,
        model: Option<&ModelSource>,
    ) -> Vec<Request> {
        match request {
            MachineRequest::Configure(options, onnx_backend) => {
                self.host.options = options;
                self.onnx_backend = onnx_backend;
                return vec![Request::Reload];
            }
            MachineRequest::AddFolder(added) => {
                return self.change_folders(move |folders| folders.push(added.clone()));
            }
            MachineRequest::RemoveFolder(removed) => {
                return self
                    .change_folders(move |folders| folders.retain(|folder| *folder != removed));
            }
            MachineRequest::SurveyAgain => {
                self.quick_survey.retry();
                self.close_survey.retry();
            }
            MachineRequest::SelfTest(survey) => self.start_self_test(survey),
            MachineRequest::Connect { command, model } => {
                let launcher =
                    Launcher { remote: Some(command.clone()), ..self.host.launcher.clone() };
                let connect = move |cancel: &_| {
                    launcher.start(cancel).map(|_| MachineRequest::Connected { command, model })
                };
                self.connection_error = None;
                self.connecting = Some(self.jobs.spawn(connect));
            }
            MachineRequest::Connected { command, model } => {
                self.move_to(Some(command.clone()));
                return vec![
                    Request::ChangeSettings(Box::new(move |settings| {
                        settings.last_remote_command.clone_from(&command)
                    })),
                    model.map_or(Request::Reload, |path| {
                        Request::OpenModel(ModelSource::Remote(path))
                    }),
                ];
            }
            MachineRequest::Disconnect => {
                self.move_to(None);
                let is_left_behind = matches!(model, Some(ModelSource::Remote(_)));
                return vec![if is_left_behind { Request::CloseModel } else { Request::Reload }];
            }
            MachineRequest::Cancel => {
                if let Some(job) = self.testing.take() {
                    job.kill();
                }
                if let Some(job) = self.connecting.take() {
                    job.kill();
                }
            }
        }
        Vec::new()
    }

    pub(super) fn collect(&mut self) -> Option<Request> {
        let connected = Job::take_finished(&mut self.connecting)?;
        self.connection_error = connected.as_ref().err().cloned();
        connected.ok().map(Request::Machine)
    }

    fn surveyed_host(&self) -> Host {
        let folders = self.host.options.folders.clone();
        let options = BackendOptions { folders, ..self.surveyed_options.clone() };
        Host { launcher: self.host.launcher.clone(), options }
    }

    fn change_folders(
        &mut self,
        change: impl Fn(&mut Vec<PathBuf>) + Send + 'static,
    ) -> Vec<Request> {
        change(&mut self.host.options.folders);
        let remember = Request::ChangeSettings(Box::new(move |settings| {
            change(&mut settings.runtime_folders)
        }));
        vec![remember, Request::Reload]
    }

    fn start_self_test(&mut self, survey: Shared<Survey>) {
        self.verdicts = Arc::default();
        let host = self.host.clone();
        let verdicts = Arc::clone(&self.verdicts);
        let jobs = self.jobs.clone();
        self.testing = Some(self.jobs.spawn(move |cancel| {
            for runtime in &survey.runtimes {
                let verdict = host.self_test(runtime, survey.has_gpu(), cancel);
                cancel.check()?;
                verdicts.lock().insert(runtime.path.clone(), verdict);
                jobs.wake();
            }
            Ok(())
        }));
    }

    /// Paths to libraries hold on one machine only, so they are dropped with it.
    fn move_to(&mut self, remote: Option<String>) {
        if self.host.launcher.remote != remote {
            let folders = std::mem::take(&mut self.host.options.folders);
            let host = Host {
                launcher: Launcher { remote, ..self.host.launcher.clone() },
                options: BackendOptions { folders, ..BackendOptions::default() },
            };
            *self = Self::new(&self.jobs, host);
        }
    }
}
