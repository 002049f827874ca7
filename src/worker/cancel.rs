use std::process::Child;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::error::{Error, Result};

/// Ends a job from another thread.
#[derive(Clone, Default)]
pub struct Cancel(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    is_stopped: bool,
    is_killed: bool,
    awaited: Weak<Mutex<Child>>,
}

impl Cancel {
    /// Has the job end at its next [`Self::check`]. Its worker stays alive, since a new one can
    /// take seconds to load the model.
    pub fn stop(&self) {
        self.0.lock().is_stopped = true;
    }

    /// Ends the job now. A backend cannot be interrupted, so a worker that the job is waiting for
    /// is killed.
    pub fn kill(&self) {
        let mut state = self.0.lock();
        state.is_stopped = true;
        state.is_killed = true;
        if let Some(child) = state.awaited.upgrade() {
            _ = child.lock().kill();
        }
    }

    pub fn check(&self) -> Result<()> {
        if self.0.lock().is_stopped { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Runs `wait`, during which [`Self::kill`] kills `child`.
    pub(super) fn guarding<T>(
        &self,
        child: &Arc<Mutex<Child>>,
        wait: impl FnOnce() -> T,
    ) -> Result<T> {
        self.0.lock().awaited = Arc::downgrade(child);
        let result = self.check_not_killed().map(|()| wait());
        self.0.lock().awaited = Weak::new();
        self.check_not_killed().and(result)
    }

    fn check_not_killed(&self) -> Result<()> {
        if self.0.lock().is_killed { Err(Error::cancelled()) } else { Ok(()) }
    }
}
