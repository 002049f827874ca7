//! A backend in a child process.
//!
//! TensorRT, its plugins and CUDA can crash, hang or poison a process, and two TensorRT versions
//! cannot share one. So the app starts itself as `enginescope worker` and talks to that over
//! standard input and output, which works as well through `ssh` or `docker exec -i`.

#![warn(clippy::undocumented_unsafe_blocks)]

mod cancel;
mod client;
mod model_transfer;
mod output;
mod process;
mod protocol;
mod requests;
mod server;
mod shared_memory;

pub use cancel::{Cancel, Wait};
pub use client::{Launcher, Worker};
pub use server::serve;

/// Reads a stream as each end would, until it fails.
#[cfg(any(test, fuzzing))]
pub fn read_frames(mut bytes: &[u8]) {
    _ = protocol::await_greeting(&mut bytes);
    let mut again = bytes;
    while protocol::receive::<protocol::Request>(&mut bytes, None).is_ok() {}
    while protocol::receive::<protocol::Reply>(&mut again, None).is_ok() {}
}
