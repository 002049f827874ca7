//! The one error type. It is plain data, so it crosses the worker's pipe and sits in caches.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong and what to do about it. There is no way to make one without both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub cause: String,
    pub next_step: String,
    /// What a library or the worker last said, in its own words.
    pub log: Vec<String>,
    pub remedies: Vec<Remedy>,
}

/// A next step that the window can take for the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Remedy {
    AllowHostCode,
    ChooseRuntime,
    Connect,
    Reconnect,
    /// The worker is past use, so a retry starts another.
    FreshWorker,
    /// With the file, if one lies beside the engine.
    OpenOnnx(Option<PathBuf>),
}

impl Error {
    pub fn new(cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            next_step: next_step.into(),
            log: Vec::new(),
            remedies: Vec::new(),
        }
    }

    /// A fault of this program rather than of anything the user brought.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(format!("Internal error: {cause}."), "Try again, and report this if it repeats.")
    }

    pub fn cancelled() -> Self {
        Self::new("Cancelled.", "Retry, or change a setting, to start again.")
    }

    pub fn is_cancellation(&self) -> bool {
        self.cause == Self::cancelled().cause
    }

    pub fn out_of_memory(what: &str, bytes: usize) -> Self {
        Self::new(
            format!(
                "{what} needs {} of memory, and there is not that much.",
                crate::util::text::bytes(bytes)
            ),
            "Use a smaller picture, size or batch, or free some memory.",
        )
    }

    pub fn reading(path: &Path, error: &io::Error) -> Self {
        let next_step = match error.kind() {
            io::ErrorKind::NotFound => "Check the path.",
            io::ErrorKind::IsADirectory => "Name a file inside that folder.",
            io::ErrorKind::OutOfMemory => "Free some memory, or use a machine that has more.",
            _ => "Check that the file is there and that you may read it.",
        };
        Self::new(format!("Cannot read {}: {error}.", path.display()), next_step)
    }

    pub fn writing(path: &Path, error: &io::Error) -> Self {
        let next_step = match error.kind() {
            io::ErrorKind::StorageFull => "Free some space, or choose another disk.",
            _ => "Choose a folder that exists and that you may write to.",
        };
        Self::new(format!("Cannot write {}: {error}.", path.display()), next_step)
    }

    #[must_use]
    pub fn with_log(self, log: Vec<String>) -> Self {
        Self { log, ..self }
    }

    #[must_use]
    pub fn with_remedy(mut self, remedy: Remedy) -> Self {
        self.remedies.push(remedy);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.cause, self.next_step)
    }
}

impl std::error::Error for Error {}

/// Runs `work`, and turns a panic in it (or in a decoder it calls) into an error.
pub fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        Err(Error::internal(text.or(panic.downcast_ref().copied()).unwrap_or("a panic")))
    })
}
