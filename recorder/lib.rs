//! The library that `enginescope record` preloads into the user's program.
//!
//! It notes which files the program opens, and copies the tensors around each run of a TensorRT
//! engine. It only observes: every call goes on to the real function with its own arguments, and
//! a fault here costs the recording, never the program. All that it sees goes into a spool folder,
//! which `src/session/recording/spool.rs` reads.
//!
//! `build.rs` compiles it with no dependencies. Cargo knows it as an example only to lint it.

#![cfg(target_os = "linux")]

mod cuda;
mod engine;
mod files;
mod hooks;
mod release;
mod run;
mod spool;
mod system;

use std::panic::{self, AssertUnwindSafe};

/// The loader calls this before the program's `main`.
#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = start;

extern "C" fn start() {
    // This library has a standard library of its own, so a Rust program keeps its own hook.
    panic::set_hook(Box::new(|_| spool::note("fault")));
    guarded(spool::open);
}

/// Gives `None` if the work panics.
fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}
