//! Timing the open model, and the one that it is compared with.

use super::{Job, Jobs};
use crate::backend::Progress;
use crate::error::Result;
use crate::preprocess::PictureSource;
use crate::session::speed::{Speed, Stopwatch};
use crate::session::{Choices, Model, Setup};
use crate::util::Shared;

/// All that a timing depends on.
#[derive(Clone, PartialEq)]
pub struct Subject {
    pub model: Shared<Model>,
    pub other: Option<Shared<Model>>,
    pub choices: Choices,
    pub picture: PictureSource,
}

pub struct Timing {
    pub subject: Subject,
    job: Job<Vec<Speed>>,
}

impl Timing {
    /// Each model is loaded anew, so that no other job shares its worker, and its profiler stays
    /// there.
    pub(super) fn start(jobs: &Jobs, subject: Subject) -> Self {
        let Subject { model, other, choices, picture } = subject.clone();
        let job = jobs.spawn_with_progress(move |cancel, tell| {
            let time = |open: &Model, choices: &Choices| {
                let model = Shared::new(open.host.clone().for_timing().open(&open.source, cancel)?);
                let setup = Setup::new(&model, choices)?;
                Stopwatch { setup: &setup, picture: &picture, runs: None, cancel }.run(tell)
            };
            let mut speeds = vec![time(&model, &choices)?];
            if let Some(other) = other {
                // The other model numbers its profiles in its own way.
                speeds.push(time(&other, &Choices { profile: None, ..choices })?);
            }
            Ok(speeds)
        });
        Self { subject, job }
    }

    /// `None` while it runs.
    pub fn speeds(&self) -> Option<&Result<Vec<Speed>>> {
        self.job.result()
    }

    pub fn progress(&self) -> Progress {
        self.job.progress()
    }

    pub(super) fn kill(&self) {
        self.job.kill();
    }
}
