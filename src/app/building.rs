//! An engine being built while the window goes on.

use std::path::PathBuf;
use std::time::Instant;

use super::{Job, Jobs};
use crate::backend::{Built, Progress};
use crate::error::Error;
use crate::model::{BuildPlan, ModelSource};
use crate::session::Host;
use crate::session::layers::Conversion;

pub struct Building {
    pub out: PathBuf,
    pub since: Instant,
    job: Job<Built>,
}

impl Building {
    pub(super) fn start(
        jobs: &Jobs,
        host: Host,
        source: ModelSource,
        plan: BuildPlan,
        conversion: Conversion,
        out: PathBuf,
    ) -> Self {
        let path = out.clone();
        let job = jobs.spawn_with_progress(move |cancel, tell| {
            conversion.build(&host, &source, &plan, &path, cancel, tell).map(|(built, _)| built)
        });
        Self { out, since: Instant::now(), job }
    }

    pub fn progress(&self) -> Progress {
        self.job.progress()
    }

    /// `None` until the engine has been written.
    pub fn built(&self) -> Option<&Built> {
        self.job.result()?.as_ref().ok()
    }

    /// Takes a build out of its place if it has failed, and gives the reason.
    pub(super) fn collect(place: &mut Option<Self>) -> Option<Error> {
        let failed = place.take_if(|building| building.job.result().is_some_and(Result::is_err))?;
        failed.job.wait().err()
    }

    pub(super) fn kill(&self) {
        self.job.kill();
    }
}
