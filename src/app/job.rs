//! Work on another thread, whose result the window collects without waiting.

use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;
use poll_promise::Promise;

use crate::backend::Progress;
use crate::error::{Result, catching_panics};
use crate::worker::Cancel;

/// Starts jobs, and wakes the window when one has something to show.
#[derive(Clone)]
pub struct Jobs {
    wake: Arc<dyn Fn() + Send + Sync>,
}

impl Jobs {
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self { wake: Arc::new(wake) }
    }

    pub fn wake(&self) {
        (self.wake)();
    }

    pub fn spawn<T: Send>(
        &self,
        work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
    ) -> Job<T> {
        let (sender, promise) = Promise::new();
        let (jobs, cancel) = (self.clone(), Cancel::default());
        let job = Job { promise: Some(promise), cancel: cancel.clone(), progress: None };
        thread::spawn(move || {
            sender.send(catching_panics(|| work(&cancel)));
            jobs.wake();
        });
        job
    }

    /// For work that tells how far it is, through its second argument.
    pub fn spawn_telling<T: Send>(
        &self,
        work: impl FnOnce(&Cancel, &dyn Fn(Progress)) -> Result<T> + Send + 'static,
    ) -> Job<T> {
        let progress = Arc::new(Mutex::new(Progress { doing: "Starting".into(), share: None }));
        let (told, jobs) = (Arc::clone(&progress), self.clone());
        let tell = move |news| {
            *told.lock() = news;
            jobs.wake();
        };
        Job { progress: Some(progress), ..self.spawn(move |cancel| work(cancel, &tell)) }
    }
}

/// Dropping a job lets it run on unheard; only [`Job::cancel`] stops it.
pub struct Job<T: Send + 'static> {
    /// `None` once the result has been taken.
    promise: Option<Promise<Result<T>>>,
    cancel: Cancel,
    progress: Option<Arc<Mutex<Progress>>>,
}

impl<T: Send> Job<T> {
    /// The result, once, as soon as there is one.
    pub fn take(&mut self) -> Option<Result<T>> {
        self.promise.take_if(|promise| promise.ready().is_some()).map(Promise::block_and_take)
    }

    /// The same, but it blocks.
    pub fn wait(self) -> Option<Result<T>> {
        self.promise.map(Promise::block_and_take)
    }

    pub fn progress(&self) -> Progress {
        self.progress.as_ref().map(|progress| progress.lock().clone()).unwrap_or_default()
    }

    pub fn is_running(&self) -> bool {
        self.promise.is_some()
    }

    pub fn cancel(&self) {
        self.cancel.cancel();
    }
}
