//! The one error type. It is plain data, so it crosses the worker's pipe and sits in caches.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Says what went wrong and what to do about it. There is no way to make one without both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    #[serde(default)]
    pub kind: ErrorKind,
    pub cause: String,
    pub next_step: String,
    /// The last lines that a library or the worker printed, in its own words.
    pub log: Vec<String>,
    pub remedies: Vec<Remedy>,
}

/// Says where a failure lies. Code decides by this, never by an error's words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    /// A choice cannot work with this model or picture.
    Choice,
    /// An output was refused for what it would replace, or for its name.
    Output,
    /// A file or folder cannot be read or written.
    Io,
    /// A file was read, but does not hold what it should.
    Format,
    /// The model cannot be loaded, built or run.
    Model,
    /// A library, the driver or the GPU is missing or does not work.
    Runtime,
    /// The worker cannot be started or reached, or has died.
    Worker,
    /// The host or the GPU has too little memory, or a tensor is over the limit.
    Memory,
    /// The user stopped the work, or a newer request replaced it.
    Cancelled,
    /// enginescope itself is at fault.
    #[default]
    Internal,
}

/// A next step that the window can take for the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Remedy {
    /// Holds the digest of the engine that was refused.
    AllowHostCode(String),
    ChooseRuntime,
    Connect,
    Reconnect,
    /// The worker can no longer be used, so a retry starts another.
    FreshWorker,
    /// The builder takes its precision from the ONNX file, which must be converted first.
    ConvertToFloat16,
    /// Holds the path of the ONNX file, if one lies beside the engine.
    OpenOnnx(Option<PathBuf>),
}

impl Error {
    pub fn new(kind: ErrorKind, cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self {
            kind,
            cause: cause.into(),
            next_step: next_step.into(),
            log: Vec::new(),
            remedies: Vec::new(),
        }
    }

    /// Reports a fault of this program, rather than of the user's files or choices.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(
            ErrorKind::Internal,
            format!("Internal error: {cause}."),
            "Try again, and report this if it repeats.",
        )
    }

    pub fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "Cancelled.", "Retry, or change a setting, to start again.")
    }

    pub fn is_cancellation(&self) -> bool {
        self.kind == ErrorKind::Cancelled
    }

    pub fn out_of_memory(what: &str, bytes: usize) -> Self {
        let amount = crate::util::text::bytes(bytes);
        Self::new(
            ErrorKind::Memory,
            format!("{what} needs {amount} of memory, and there is not that much."),
            "Use a smaller picture, size or batch, or free some memory.",
        )
    }

    pub fn unreadable(path: &Path, error: &io::Error) -> Self {
        let next_step = match error.kind() {
            io::ErrorKind::NotFound => "Check the path.",
            io::ErrorKind::IsADirectory => "Name a file inside that folder.",
            io::ErrorKind::OutOfMemory => "Free some memory, or use a machine that has more.",
            _ => "Check that the file is there and that you may read it.",
        };
        let is_memory = error.kind() == io::ErrorKind::OutOfMemory;
        let kind = if is_memory { ErrorKind::Memory } else { ErrorKind::Io };
        Self::new(kind, format!("Cannot read {}: {error}.", path.display()), next_step)
    }

    pub fn unwritable(path: &Path, error: &io::Error) -> Self {
        let next_step = match error.kind() {
            io::ErrorKind::StorageFull => "Free some space, or choose another disk.",
            io::ErrorKind::PermissionDenied if path.is_file() => {
                "Choose another name, or make that file writable."
            }
            _ => "Choose a folder that exists and that you may write to.",
        };
        Self::new(ErrorKind::Io, format!("Cannot write {}: {error}.", path.display()), next_step)
    }

    #[must_use]
    pub fn about(mut self, name: &str) -> Self {
        if !self.cause.contains(name) {
            self.cause = format!("{name}: {}", self.cause);
        }
        self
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
        if let Some(error) = panic.downcast_ref::<Error>() {
            return Err(error.clone());
        }
        let text = panic.downcast_ref::<String>().map(String::as_str);
        Err(Error::internal(text.or(panic.downcast_ref().copied()).unwrap_or("a panic")))
    })
}
