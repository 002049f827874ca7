//! Work on another thread, whose result the window collects without waiting.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread::{self, ThreadId};
use std::time::Duration;

use parking_lot::Mutex;
use poll_promise::Promise;

use crate::backend::Progress;
use crate::error::{Result, catching_panics};
use crate::worker::{Cancel, Wait};

/// While a slider is dragged, a job that waits this long is dropped before it has begun.
const HESITATION: Duration = Duration::from_millis(200);

/// Starts jobs, and wakes the window when one has something to show.
#[derive(Clone)]
pub struct Jobs {
    wake: Arc<dyn Fn() + Send + Sync>,
    /// Each job that has not finished, even if nothing listens to it any more.
    running: Arc<Mutex<HashMap<ThreadId, Cancel>>>,
}

impl Jobs {
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self { wake: Arc::new(wake), running: Arc::default() }
    }

    /// Kills every worker that a job is waiting for. Writes wait for none, and so go on.
    pub fn kill_all(&self) {
        for cancel in self.running.lock().values() {
            cancel.kill();
        }
    }

    pub fn wake(&self) {
        (self.wake)();
    }

    pub fn spawn<T: Send>(
        &self,
        work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
    ) -> Job<T> {
        self.spawn_with_progress(|cancel, _| work(cancel))
    }

    /// Spawns work that tells how far it is, through its second argument.
    pub fn spawn_with_progress<T: Send>(
        &self,
        work: impl FnOnce(&Cancel, &dyn Fn(Progress)) -> Result<T> + Send + 'static,
    ) -> Job<T> {
        let (sender, promise) = Promise::new();
        let cancel = Cancel::default();
        let progress = Arc::new(Mutex::new(Progress { doing: "Starting".into(), share: None }));
        let job =
            Job { promise, cancel: StopOnDrop(cancel.clone()), progress: Arc::clone(&progress) };
        let jobs = self.clone();
        thread::spawn(move || {
            let id = thread::current().id();
            jobs.running.lock().insert(id, cancel.clone());
            let tell = |news| {
                *progress.lock() = news;
                jobs.wake();
            };
            sender.send(catching_panics(|| work(&cancel, &tell)));
            jobs.running.lock().remove(&id);
            jobs.wake();
        });
        job
    }

    /// Spawns long work that is likely to be out of date before it has got anywhere.
    pub fn spawn_after_pause<T: Send>(
        &self,
        work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
    ) -> Job<T> {
        self.spawn(|cancel| {
            thread::sleep(HESITATION);
            cancel.check()?;
            work(cancel)
        })
    }
}

/// Dropping a job stops it at its next check, and leaves its worker alive. Work that never checks,
/// as a write does not, always finishes.
pub struct Job<T: Send + 'static> {
    promise: Promise<Result<T>>,
    cancel: StopOnDrop,
    progress: Arc<Mutex<Progress>>,
}

struct StopOnDrop(Cancel);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop();
    }
}

impl<T: Send> Job<T> {
    /// Takes a job out of its place as soon as it has finished, and gives its result.
    pub fn take_finished(place: &mut Option<Self>) -> Option<Result<T>> {
        place.take_if(|job| !job.is_running()).map(Self::wait)
    }

    /// Blocks until the job has finished.
    pub fn wait(self) -> Result<T> {
        self.promise.block_and_take()
    }

    /// The result, if the job has finished.
    pub fn result(&self) -> Option<&Result<T>> {
        self.promise.ready()
    }

    pub fn is_running(&self) -> bool {
        self.result().is_none()
    }

    pub fn progress(&self) -> Progress {
        self.progress.lock().clone()
    }

    pub fn long_wait(&self) -> Option<Wait> {
        self.cancel.0.long_wait()
    }

    /// Ends the job at once, by killing the worker if it is waiting for one.
    pub fn kill(&self) {
        self.cancel.0.kill();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_dropped_job_stops_at_its_next_check() {
        let (go_on, may_go_on) = mpsc::channel();
        let (report, checks) = mpsc::channel();
        let job = Jobs::new(|| {}).spawn(move |cancel| {
            report.send(cancel.check().is_ok()).unwrap();
            may_go_on.recv().unwrap();
            report.send(cancel.check().is_ok()).unwrap();
            Ok(())
        });
        assert_eq!(checks.recv(), Ok(true));
        drop(job);
        go_on.send(()).unwrap();
        assert_eq!(checks.recv(), Ok(false));
    }
}
