//! TensorRT's `ILogger`. TensorRT explains a failure only here, and may do so from any thread.

use std::ffi::c_char;
use std::io::Write;

use parking_lot::Mutex;
use tracing::{debug, error, trace, warn};

use crate::backend::tensorrt::sys::classes::ILogger;
use crate::backend::tensorrt::sys::{self, Abi, Callback, tables};

pub const ERROR_PREFIX: &str = "[E] ";
const WARNING_PREFIX: &str = "[W] ";
const MAX_LINES: usize = 200;

// These are values of `ILogger::Severity`. Lower ones are internal errors, and higher ones verbose.
const ERROR: i32 = 1;
const WARNING: i32 = 2;
const INFO: i32 = 3;

/// A process holds only one TensorRT, so one list of messages serves.
static MESSAGES: Mutex<Messages> = Mutex::new(Messages { lines: Vec::new(), has_error: false });

/// TensorRT's warnings and errors.
#[derive(Default)]
pub struct Messages {
    pub lines: Vec<String>,
    pub has_error: bool,
}

pub type Logger = Callback<ILogger, ()>;

/// Returns the messages since the last call of this or of [`clear`].
pub fn take() -> Messages {
    std::mem::take(&mut MESSAGES.lock())
}

/// Forgets earlier messages, so that none is taken for the reason of a later failure.
pub fn clear() {
    take();
}

/// The logger is never freed, because TensorRT keeps the first one that it is given.
pub fn create(abi: Abi) -> &'static Logger {
    let mut logger = Logger::new(abi, tables::logger::INFO, ());
    logger.set(tables::logger::LOG, log);
    Box::leak(logger)
}

unsafe extern "C" fn log(_this: *const Logger, severity: i32, message: *const c_char) {
    // The many verbose messages are copied only if the log wants them.
    // SAFETY: TensorRT passes a C string that lives until this function returns.
    let text = || unsafe { sys::copy_string(message) }.trim_end().to_owned();
    match severity {
        ..=ERROR => {
            error!("TensorRT: {}", text());
            keep(format!("{ERROR_PREFIX}{}", text()), true);
        }
        WARNING => {
            warn!("TensorRT: {}", text());
            keep(format!("{WARNING_PREFIX}{}", text()), false);
        }
        INFO => debug!("TensorRT: {}", text()),
        _ => trace!("TensorRT: {}", text()),
    }
}

fn keep(line: String, is_error: bool) {
    // The line is printed at once, so that the app has it even if TensorRT crashes next.
    _ = writeln!(std::io::stderr(), "{line}");
    let mut messages = MESSAGES.lock();
    messages.has_error |= is_error;
    if messages.lines.len() < MAX_LINES {
        messages.lines.push(line);
    }
}
