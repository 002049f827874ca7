//! Reading and writing files for the user: off the window's thread, and in the order asked.

use std::collections::VecDeque;

use super::{Job, Jobs, Request};
use crate::error::{Error, Result};

/// Each piece of work ends by asking for what should follow from it.
type Work = Box<dyn FnOnce() -> Result<Request> + Send>;

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
}

pub struct FileQueue {
    jobs: Jobs,
    running: Option<(Access, Job<Request>)>,
    waiting: VecDeque<(Access, Work)>,
}

impl FileQueue {
    pub(super) fn new(jobs: &Jobs) -> Self {
        Self { jobs: jobs.clone(), running: None, waiting: VecDeque::new() }
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some()
    }

    pub(super) fn read(&mut self, work: impl FnOnce() -> Result<Request> + Send + 'static) {
        self.push(Access::Read, Box::new(work));
    }

    pub(super) fn write(&mut self, work: impl FnOnce() -> Result<Request> + Send + 'static) {
        self.push(Access::Write, Box::new(work));
    }

    pub(super) fn take_finished(&mut self) -> Option<Result<Request>> {
        let (_, job) = self.running.take_if(|(_, job)| !job.is_running())?;
        self.start_next();
        Some(job.wait())
    }

    /// Blocks until every write is done, and returns the failures. Reads are of no more use.
    pub(super) fn finish_writes(&mut self) -> Vec<Error> {
        self.waiting.retain(|(access, _)| *access == Access::Write);
        let mut errors = Vec::new();
        while let Some((access, job)) = self.running.take() {
            if access == Access::Write {
                errors.extend(job.wait().err());
            }
            self.start_next();
        }
        errors
    }

    fn push(&mut self, access: Access, work: Work) {
        self.waiting.push_back((access, work));
        self.start_next();
    }

    fn start_next(&mut self) {
        if self.running.is_none()
            && let Some((access, work)) = self.waiting.pop_front()
        {
            self.running = Some((access, self.jobs.spawn(|_| work())));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn closing_finishes_every_write_in_order_and_waits_for_no_read() {
        let mut queue = FileQueue::new(&Jobs::new(|| {}));
        let (_never_sent, blocked) = mpsc::channel::<()>();
        queue.read(move || blocked.recv().map(|()| Request::Nothing).map_err(Error::internal));
        let (done, written) = mpsc::channel();
        for number in 0..3 {
            let done = done.clone();
            queue.write(move || {
                done.send(number).unwrap();
                if number == 1 { Err(Error::cancelled()) } else { Ok(Request::Nothing) }
            });
        }
        assert_eq!(queue.finish_writes(), [Error::cancelled()]);
        assert_eq!(Vec::from_iter(written.try_iter()), [0, 1, 2]);
    }
}
