//! See what a TensorRT engine or ONNX model does with your pictures.
//!
//! This is an application. Its interface is the command line; `docs/architecture.md` maps the code.

#![deny(unsafe_code)]
// Without the window, the parts of the core that only it uses are left over.
#![cfg_attr(not(feature = "gui"), allow(dead_code, unused_imports))]

#[cfg(feature = "gui")]
mod app;
#[expect(unsafe_code, reason = "calls TensorRT, CUDA and the system")]
mod backend;
mod basis;
mod cli;
mod diagnose;
mod error;
mod export;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod import;
mod log;
mod model;
mod postprocess;
mod preprocess;
mod samples;
mod session;
mod tensor;
#[cfg(feature = "gui")]
mod ui;
mod util;
#[expect(unsafe_code, reason = "maps shared memory")]
mod worker;

pub use cli::main;
#[cfg(feature = "gui")]
#[doc(hidden)]
pub use ui::window_under_test;

/// The system's allocator hands each picture's memory back, and faulting it in again takes as long
/// as resizing it.
#[cfg(not(fuzzing))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
