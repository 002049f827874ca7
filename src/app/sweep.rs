//! All the open pictures through the model, in batches, in the background.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use super::{Job, Jobs, Setup};
use crate::error::{Error, Result};
use crate::postprocess::paint::MaskStyle;
use crate::preprocess::PictureSource;
use crate::session::{Batch, Tally};
use crate::util::Shared;

/// While a slider is dragged, each sweep is dropped before it has begun.
pub(super) const HESITATION: Duration = Duration::from_millis(200);

/// Dropping a sweep stops it after the batch in hand, and leaves the worker alive.
pub struct Sweep {
    setup: Setup,
    pictures: Shared<Vec<PictureSource>>,
    /// Each picture's result in a few words, as far as the sweep has come.
    summaries: Arc<Mutex<Vec<Result<String>>>>,
    job: Job<Tally>,
    ending: Option<Result<Tally>>,
}

impl Sweep {
    pub fn start(
        jobs: &Jobs,
        setup: &Setup,
        pictures: &Shared<Vec<PictureSource>>,
        out: Option<(PathBuf, MaskStyle)>,
    ) -> Self {
        let summaries = Arc::new(Mutex::new(Vec::new()));
        let (listener, waker) = (Arc::downgrade(&summaries), jobs.clone());
        let (Setup { model, preprocessor, postprocessor }, all) = (setup.clone(), pictures.clone());
        let job = jobs.spawn(move |cancel| {
            thread::sleep(HESITATION);
            let model =
                model.filter(|_| listener.strong_count() > 0).ok_or_else(Error::cancelled)?;
            let out = out.as_ref().map(|(folder, style)| (folder.as_path(), *style));

            let batch = Batch {
                model: &model,
                preprocessor: &preprocessor,
                postprocessor: &postprocessor,
                pictures: &all,
                out,
                cancel,
            };
            batch.run(|_, outcome| {
                let Some(summaries) = listener.upgrade() else { return ControlFlow::Break(()) };
                summaries.lock().push(outcome.and_then(|outcome| outcome.summary()));
                waker.wake();
                ControlFlow::Continue(())
            })
        });
        Self { setup: setup.clone(), pictures: pictures.clone(), summaries, job, ending: None }
    }

    pub(super) fn is_of(&self, setup: &Setup, pictures: &Shared<Vec<PictureSource>>) -> bool {
        self.setup == *setup && self.pictures == *pictures
    }

    pub(super) fn collect(&mut self) {
        self.ending = self.job.take().or(self.ending.take());
    }

    pub fn summary(&self, position: usize) -> Option<Result<String>> {
        self.summaries.lock().get(position).cloned()
    }

    /// Pictures done, and pictures in all.
    pub fn progress(&self) -> [usize; 2] {
        [self.summaries.lock().len(), self.pictures.len()]
    }

    pub fn share(&self) -> f32 {
        let [done, total] = self.progress();
        done as f32 / total.max(1) as f32
    }

    /// `None` while it runs.
    pub fn ending(&self) -> Option<&Result<Tally>> {
        self.ending.as_ref()
    }

    pub(super) fn first_failure(&self) -> Option<Error> {
        self.summaries.lock().iter().find_map(|summary| summary.as_ref().err().cloned())
    }

    pub fn cancel(&self) {
        self.job.cancel();
    }
}
