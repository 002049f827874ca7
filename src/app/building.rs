//! An engine being built while the window goes on.

use std::path::PathBuf;

use std::time::Instant;

use super::{Job, Session};
use crate::backend::{Built, Progress};
use crate::model::BuildPlan;

pub struct Building {
    pub out: PathBuf,
    pub since: Instant,
    /// Set once the engine is written.
    pub built: Option<Built>,

    job: Job<Built>,
}

impl Building {
    pub fn progress(&self) -> Progress {
        self.job.progress()
    }
}

impl Session {
    /// Builds the open model with the TensorRT at `library`.
    pub fn build(&mut self, plan: BuildPlan, library: PathBuf, out: PathBuf) {
        let Some(source) = self.model().map(|model| model.source.clone()) else { return };
        self.dismiss_building();
        let mut host = self.host.clone();
        host.options.tensorrt = Some(library);
        let path = out.clone();
        let job = self.jobs.spawn_telling(move |cancel, tell| {
            host.build(&source, &plan, &path, cancel, tell).map(|(built, _)| built)
        });
        self.building = Some(Building { out, since: Instant::now(), built: None, job });
    }

    pub fn building(&self) -> Option<&Building> {
        self.building.as_ref()
    }

    /// Cancels it if it is not done.
    pub fn dismiss_building(&mut self) {
        self.building.take().iter().for_each(|building| building.job.cancel());
    }

    pub(super) fn collect_built(&mut self) {
        let Some(building) = &mut self.building else { return };
        match building.job.take() {
            Some(Ok(built)) => building.built = Some(built),
            Some(Err(error)) => {
                self.building = None;
                self.complain(error);
            }
            None => {}
        }
    }
}
