//! TensorRT, loaded at run time and called through its C++ vtables, so that one binary serves every
//! version and builds with no SDK.
//!
//! It is wrapped in three layers, as cudarc wraps CUDA: `sys` makes raw calls, `result` turns their
//! failures into errors, and `safe` owns the objects. The other modules hold no `unsafe`.

#![deny(unsafe_code)]

mod build;
mod discover;
mod layers;
mod load;
mod load_failure;
mod releases;
#[expect(unsafe_code, reason = "is called by TensorRT")]
mod result;
mod runner;
#[expect(unsafe_code, reason = "calls TensorRT and CUDA")]
mod safe;
#[expect(unsafe_code, reason = "calls through vtables")]
mod sys;

use std::path::Path;

pub use self::build::build;
use self::discover::Installed;
pub use self::load::load;
pub use self::releases::releases;
use self::safe::Library;
pub use self::safe::{Gpu, driver};
use super::{BackendOptions, Runtime};
use crate::error::Result;

pub fn runtimes(options: &BackendOptions) -> Result<Vec<Runtime>> {
    Ok(discover::installed(options)?.iter().map(Installed::runtime).collect())
}

/// Loads a library, and asks it for its version.
pub fn probe(path: &Path) -> Result<String> {
    Ok(Library::open(Installed::at(path.to_owned()))?.abi.version.to_string())
}
