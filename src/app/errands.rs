//! Reading and writing files for the user: off the window's thread, and in the order asked.

use std::collections::VecDeque;

use super::{Job, Jobs, Session};
use crate::error::Result;

/// What an errand does to the session once it is done.
pub type Effect = Box<dyn FnOnce(&mut Session) + Send>;
type Work = Box<dyn FnOnce() -> Result<Effect> + Send>;

#[derive(Default)]
pub struct Errands {
    running: Option<Job<Effect>>,
    waiting: VecDeque<Work>,
}

impl Errands {
    pub fn push<T: Send + 'static>(
        &mut self,
        jobs: &Jobs,
        work: impl FnOnce() -> Result<T> + Send + 'static,
        then: impl FnOnce(&mut Session, T) + Send + 'static,
    ) {
        self.waiting.push_back(Box::new(|| {
            work().map(|done| Box::new(|session: &mut Session| then(session, done)) as Effect)
        }));
        self.start_next(jobs);
    }

    pub fn take_finished(&mut self, jobs: &Jobs) -> Option<Result<Effect>> {
        let finished = self.running.as_mut()?.take();
        self.start_next(jobs);
        finished
    }

    pub fn is_busy(&self) -> bool {
        self.running.as_ref().is_some_and(Job::is_running)
    }

    fn start_next(&mut self, jobs: &Jobs) {
        if !self.is_busy() {
            self.running = self.waiting.pop_front().map(|work| jobs.spawn(|_| work()));
        }
    }
}
