//! The folder that every process of the program reports into.
//!
//! `events` is a run of `KIND PID PAYLOAD\0`, each added by one write so that processes do not mix.

use std::env;
use std::ffi::CString;
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::FromRawFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::files;

/// `O_WRONLY | O_APPEND | O_CLOEXEC`
const FOR_APPENDING: i32 = 0o1 | 0o2000 | 0o200_0000;

struct Spool {
    folder: PathBuf,
    events: CString,
    most_runs: usize,
    most_bytes: u64,
}

static SPOOL: OnceLock<Spool> = OnceLock::new();
static IS_FULL: AtomicBool = AtomicBool::new(false);

pub fn open() -> Option<()> {
    let folder = PathBuf::from(env::var_os("ENGINESCOPE_SPOOL")?);
    let events = CString::new(folder.join("events").into_os_string().into_vec()).ok()?;
    let limits = fs::read_to_string(folder.join("limits")).ok()?;
    let (runs, bytes) = limits.split_once(' ')?;
    SPOOL
        .set(Spool {
            folder,
            events,
            most_runs: runs.parse().ok()?,
            most_bytes: bytes.parse().ok()?,
        })
        .ok()
}

pub fn folder() -> Option<&'static Path> {
    SPOOL.get().map(|spool| spool.folder.as_path())
}

/// This allocates nothing, since a file may be opened in a signal handler.
pub fn append(event: &[u8]) {
    let Some(spool) = SPOOL.get() else { return };
    // It is opened anew each time, because programs close descriptors that they do not know.
    // SAFETY: the path is a C string, and the descriptor is new.
    unsafe {
        let descriptor = files::real_open(spool.events.as_ptr(), FOR_APPENDING, 0);
        if descriptor >= 0 {
            _ = File::from_raw_fd(descriptor).write(event);
        }
    }
}

pub fn report(kind: &str, payload: &str) {
    append(format!("{kind} {} {payload}\0", std::process::id()).as_bytes());
}

pub fn note(code: &str) {
    report("note", code);
}

pub fn is_full() -> bool {
    IS_FULL.load(Ordering::Relaxed)
}

/// The number for a new run, which no other process has. `None` once there are enough.
pub fn claim_run() -> Option<usize> {
    let spool = SPOOL.get()?;
    let is_mine =
        |number: &usize| File::create_new(spool.folder.join(format!("run-{number}"))).is_ok();
    let number = (0..spool.most_runs).find(is_mine);
    if number.is_none() && !IS_FULL.swap(true, Ordering::Relaxed) {
        note("more-runs");
    }
    number
}

/// Whether so many more bytes may be kept.
pub fn has_room_for(bytes: usize) -> bool {
    let Some(spool) = SPOOL.get() else { return false };
    let entries = fs::read_dir(&spool.folder).into_iter().flatten().flatten();
    let used: u64 = entries.filter_map(|entry| Some(entry.metadata().ok()?.len())).sum();
    used.saturating_add(bytes as u64) <= spool.most_bytes
}

/// Joins fields, which are JSON already, into an object.
pub fn json_object(fields: &[String]) -> String {
    format!("{{{}}}", fields.join(","))
}

/// Text as a JSON string.
pub fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|own| match own {
        '"' | '\\' | '\0'..' ' => format!("\\u{:04x}", own as u32),
        _ => own.to_string(),
    });
    format!("\"{}\"", String::from_iter(escaped))
}
