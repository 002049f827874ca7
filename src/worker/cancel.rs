//! Ending a job from another thread, and seeing what it is waiting for.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::process::Process;
use crate::error::{Error, Result};

#[derive(Clone, Default)]
pub struct Cancel(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    is_stopped: bool,
    is_killed: bool,
    /// A job that compares two models waits for both at once. The oldest is first.
    awaited: Vec<Awaited>,
}

struct Awaited {
    process: Arc<Process>,
    task: &'static str,
    since: Instant,
}

/// A wait that has gone on long enough to be spoken of.
pub struct Wait {
    /// `Waiting for the remote worker to answer…`
    pub sentence: String,
    /// The last lines that a remote command has printed, such as a prompt for a password.
    pub printed: Vec<String>,
}

impl Wait {
    pub const NOTICEABLE: Duration = Duration::from_secs(4);
}

impl Cancel {
    /// Has the job end at its next [`Self::check`]. Its worker stays alive, since a new one can
    /// take seconds to load the model.
    pub fn stop(&self) {
        self.0.lock().is_stopped = true;
    }

    /// Ends the job now. A backend cannot be interrupted, so each worker that the job is waiting
    /// for is killed.
    pub fn kill(&self) {
        let mut state = self.0.lock();
        state.is_stopped = true;
        state.is_killed = true;
        for awaited in &state.awaited {
            awaited.process.kill();
        }
    }

    pub fn check(&self) -> Result<()> {
        if self.0.lock().is_stopped { Err(Error::cancelled()) } else { Ok(()) }
    }

    pub fn long_wait(&self) -> Option<Wait> {
        let state = self.0.lock();
        let Awaited { process, task, since } = state.awaited.first()?;
        let worker = if process.is_remote { "remote worker" } else { "worker" };
        (since.elapsed() >= Wait::NOTICEABLE).then(|| Wait {
            sentence: format!("Waiting for the {worker} to {task}…"),
            printed: if process.is_remote { process.output.last_lines() } else { Vec::new() },
        })
    }

    /// Runs `wait`, during which [`Self::kill`] kills `process`. `task` finishes the sentence
    /// "Waiting for the worker to …".
    pub(super) fn guarding<T>(
        &self,
        process: &Arc<Process>,
        task: &'static str,
        wait: impl FnOnce() -> T,
    ) -> Result<T> {
        let awaited = Awaited { process: Arc::clone(process), task, since: Instant::now() };
        self.0.lock().awaited.push(awaited);
        let result = self.check_not_killed().map(|()| wait());
        self.0.lock().awaited.retain(|awaited| !Arc::ptr_eq(&awaited.process, process));
        self.check_not_killed().and(result)
    }

    fn check_not_killed(&self) -> Result<()> {
        if self.0.lock().is_killed { Err(Error::cancelled()) } else { Ok(()) }
    }
}
