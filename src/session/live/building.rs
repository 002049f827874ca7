//! An engine being built while the window goes on.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::{Job, Session};
use crate::backend::{Built, Progress};
use crate::model::BuildPlan;

pub struct Building {
    pub out: PathBuf,
    pub since: Instant,
    /// Set once the engine is written.
    pub built: Option<Built>,
    progress: Arc<Mutex<Progress>>,
    job: Job<Built>,
}

impl Building {
    pub fn progress(&self) -> Progress {
        self.progress.lock().clone()
    }
}

impl Session {
    /// Builds the open model with the TensorRT at `library`.
    pub fn build(&mut self, plan: BuildPlan, library: PathBuf, out: PathBuf) {
        let Some(source) = self.model().map(|model| model.source.clone()) else { return };
        self.dismiss_building();
        let mut host = self.host.clone();
        host.options.tensorrt = Some(library);
        let progress = Arc::new(Mutex::new(Progress { doing: "Starting".into(), share: None }));
        let (told, path) = (Arc::clone(&progress), out.clone());
        let job = self.jobs.spawn(move |cancel| {
            host.build(&source, &plan, &path, cancel, |progress| *told.lock() = progress)
                .map(|(built, _)| built)
        });
        self.building = Some(Building { out, since: Instant::now(), built: None, progress, job });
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
