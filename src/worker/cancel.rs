use std::process::Child;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::error::{Error, Result};

/// Stops a job from another thread. A backend cannot be interrupted, so a worker that the job is
/// waiting for is killed.
#[derive(Clone, Default)]
pub struct Cancel(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    is_cancelled: bool,
    awaited: Weak<Mutex<Child>>,
}

impl Cancel {
    pub fn cancel(&self) {
        let mut state = self.0.lock();
        state.is_cancelled = true;
        if let Some(child) = state.awaited.upgrade() {
            _ = child.lock().kill();
        }
    }

    pub fn check(&self) -> Result<()> {
        if self.0.lock().is_cancelled { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Runs `wait`, during which cancelling kills `child`.
    pub(super) fn guarding<T>(
        &self,
        child: &Arc<Mutex<Child>>,
        wait: impl FnOnce() -> T,
    ) -> Result<T> {
        self.0.lock().awaited = Arc::downgrade(child);
        let result = self.check().map(|()| wait());
        self.0.lock().awaited = Weak::new();
        self.check().and(result)
    }
}
