//! A backend in a child process.
//!
//! TensorRT, its plugins and CUDA can crash, hang or poison a process, and two TensorRT versions
//! cannot share one. So the app starts itself as `enginescope worker` and talks to that over
//! standard input and output, which works as well through `ssh` or `docker exec -i`.

mod cancel;
mod client;
mod os;
mod parcel;
mod protocol;
mod requests;
mod server;

pub use cancel::Cancel;
pub use client::{Launcher, Worker};
pub use server::serve;
