//! All the open pictures through the model, in batches, in the background.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::{Job, Jobs};
use crate::error::{Error, Result};
use crate::preprocess::PictureSource;
use crate::session::{Batch, ResultsFolder, Setup, Tally};
use crate::util::Shared;

pub struct BatchRun {
    setup: Setup,
    pictures: Shared<Vec<PictureSource>>,
    folder: Option<PathBuf>,
    /// Each picture's result in a few words, as far as the run has come.
    summaries: Arc<Mutex<Vec<Result<String>>>>,
    job: Job<Tally>,
}

impl BatchRun {
    /// With `out`, each result is saved in that folder too.
    pub(super) fn start(
        jobs: &Jobs,
        setup: &Setup,
        pictures: &Shared<Vec<PictureSource>>,
        out: Option<ResultsFolder>,
    ) -> Self {
        let summaries = Arc::new(Mutex::new(Vec::new()));
        let folder = out.as_ref().map(|out| out.path.clone());
        let job = jobs.spawn_after_pause({
            let jobs = jobs.clone();
            let setup = setup.clone();
            let pictures = pictures.clone();
            let summaries = Arc::clone(&summaries);
            move |cancel| {
                let out = out.as_ref();
                Batch { setup: &setup, pictures: &pictures, out, cancel }.run(|_, outcome| {
                    summaries.lock().push(outcome.and_then(|outcome| outcome.summary()));
                    jobs.wake();
                })
            }
        });
        Self { setup: setup.clone(), pictures: pictures.clone(), folder, summaries, job }
    }

    pub fn summary(&self, position: usize) -> Option<Result<String>> {
        self.summaries.lock().get(position).cloned()
    }

    /// The pictures that are done, and the pictures in all.
    pub fn progress(&self) -> [usize; 2] {
        [self.summaries.lock().len(), self.pictures.len()]
    }

    pub fn share(&self) -> f32 {
        let [done, total] = self.progress();
        done as f32 / total.max(1) as f32
    }

    /// `None` while it runs.
    pub fn ending(&self) -> Option<&Result<Tally>> {
        self.job.result()
    }

    /// What a picture took on average, once all are done.
    pub(super) fn time_for_each(&self) -> Option<Duration> {
        let tally = self.ending()?.as_ref().ok()?;
        tally.time.checked_div(tally.done.try_into().ok()?)
    }

    pub(super) fn is_of(&self, setup: &Setup, pictures: &Shared<Vec<PictureSource>>) -> bool {
        self.setup == *setup && self.pictures == *pictures
    }

    pub(super) fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub(super) fn first_failure(&self) -> Option<Error> {
        self.summaries.lock().iter().find_map(|summary| summary.as_ref().err().cloned())
    }

    pub(super) fn kill(&self) {
        self.job.kill();
    }
}
