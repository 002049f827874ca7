//! TensorRT's `ILogger`. TensorRT explains a failure only here, and from any thread.

use std::ffi::CStr;
use std::io::Write;

use parking_lot::Mutex;

use super::abi::{Abi, Callback, InterfaceInfo, Pointer, Text};
use super::tables::logger;

const ERROR: i32 = 1;
const WARNING: i32 = 2;
const MAX_LINES: usize = 200;

/// Warnings and errors since they were last taken. One process holds one TensorRT, so one log.
static LINES: Mutex<Log> = Mutex::new(Log { lines: Vec::new(), has_error: false });

#[derive(Default)]
pub struct Log {
    pub lines: Vec<String>,
    pub has_error: bool,
}

pub fn take() -> Log {
    std::mem::take(&mut LINES.lock())
}

/// A logger that lives for good, since TensorRT keeps the first one that it is given.
pub fn create(abi: Abi) -> Pointer {
    let mut callback = Callback::new(abi, ());
    callback.set(logger::INFO, info);
    callback.set(logger::LOG, log);
    Box::leak(callback).pointer()
}

/// # Safety
/// `text` is null or a C string.
pub unsafe fn string_from(text: Text) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

unsafe extern "C" fn info(_: Pointer) -> InterfaceInfo {
    InterfaceInfo { kind: c"ILogger".as_ptr(), major: 1, minor: 0 }
}

unsafe extern "C" fn log(_: Pointer, severity: i32, message: Text) {
    if severity > WARNING {
        return;
    }
    // SAFETY: TensorRT passes a C string that lives for the call.
    let message = unsafe { string_from(message) };
    let line = format!("[{}] {}", if severity <= ERROR { 'E' } else { 'W' }, message.trim_end());
    // At once, so that the app has it even if TensorRT's next act is to crash.
    _ = writeln!(std::io::stderr(), "{line}");
    let mut log = LINES.lock();
    log.has_error |= severity <= ERROR;
    if log.lines.len() < MAX_LINES {
        log.lines.push(line);
    }
}
