//! All the open pictures through the model, in batches, in the background.

use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;

use super::{Digest, Job, Jobs};
use crate::error::{Error, Result};
use crate::preprocess::PictureSource;
use crate::session::{Batch, Outcome, ResultsFolder, Setup, Tally, Truth};
use crate::util::Shared;

/// Two frames whose results disagree by this much have little in common.
const JUMP: f64 = 0.5;

/// Holds a digest for each picture, as far as a run has come.
pub type Digests = Shared<Mutex<Vec<Result<Digest>>>>;

pub struct BatchRun {
    setup: Setup,
    pictures: Shared<Vec<PictureSource>>,
    truth: Shared<Truth>,
    folder: Option<PathBuf>,
    digests: Digests,
    job: Job<Tally>,
}

impl BatchRun {
    /// With `out`, each result is saved in that folder too.
    pub(super) fn start(
        jobs: &Jobs,
        setup: &Setup,
        pictures: &Shared<Vec<PictureSource>>,
        truth: &Shared<Truth>,
        out: Option<ResultsFolder>,
    ) -> Self {
        let digests = Digests::default();
        let folder = out.as_ref().map(|out| out.path.clone());
        let job = jobs.spawn_after_pause({
            let jobs = jobs.clone();
            let setup = setup.clone();
            let pictures = pictures.clone();
            let digests = digests.clone();
            let truth = truth.clone();
            move |cancel| {
                let out = out.as_ref();
                let mut last_frame: Option<Outcome> = None;
                Batch { setup: &setup, pictures: &pictures, out, cancel }.run(
                    |position, outcome| {
                        let picture = &pictures[position];
                        let before = last_frame
                            .take()
                            .filter(|_| pictures[position - 1].shares_video_with(picture));
                        let digest = outcome.and_then(|outcome| {
                            let is_jump = before.is_some_and(|before| is_jump(&before, &outcome));
                            let digest =
                                Digest { is_jump, ..Digest::of(&outcome, &truth.of(picture))? };
                            last_frame = picture.frame().map(|_| outcome);
                            Ok(digest)
                        });
                        digests.lock().push(digest);
                        jobs.wake();
                    },
                )
            }
        });
        Self {
            setup: setup.clone(),
            pictures: pictures.clone(),
            truth: truth.clone(),
            folder,
            digests,
            job,
        }
    }

    pub fn digests(&self) -> &Digests {
        &self.digests
    }

    pub fn digest(&self, position: usize) -> Option<Result<Digest>> {
        self.digests.lock().get(position).cloned()
    }

    /// The pictures that are done, and the pictures in all.
    pub fn progress(&self) -> [usize; 2] {
        [self.digests.lock().len(), self.pictures.len()]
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

    pub(super) fn is_of(
        &self,
        setup: &Setup,
        pictures: &Shared<Vec<PictureSource>>,
        truth: &Shared<Truth>,
    ) -> bool {
        self.setup == *setup && self.pictures == *pictures && self.truth == *truth
    }

    pub(super) fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub(super) fn first_failure(&self) -> Option<Error> {
        self.digests.lock().iter().find_map(|digest| digest.as_ref().err().cloned())
    }

    pub(super) fn kill(&self) {
        self.job.kill();
    }
}

fn is_jump(before: &Outcome, own: &Outcome) -> bool {
    let predictions = own.prediction().ok().zip(before.prediction().ok());
    predictions
        .and_then(|(own, before)| own.compare(before))
        .is_some_and(|agreement| agreement.disagreement >= JUMP)
}
