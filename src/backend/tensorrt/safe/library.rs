//! A loaded TensorRT library.

use std::ffi::CStr;
use std::ptr;

use tracing::info;

use super::owned::Owned;
use crate::backend::search;
use crate::backend::tensorrt::discover::Installed;
use crate::backend::tensorrt::result::logger::{self, Logger};
use crate::backend::tensorrt::sys::Abi;
use crate::backend::tensorrt::sys::classes::{Deletable, ILogger};
use crate::error::{Error, ErrorKind, Result};
use crate::model::Version;

/// The library and its logger last as long as the process, so no object has to keep them alive.
pub struct Library {
    pub(super) symbols: &'static libloading::Library,
    pub(super) logger: &'static Logger,
    pub(super) installed: Installed,
    pub abi: Abi,
    /// The version as the library encodes it, which its factory functions want back.
    encoded_version: i32,
    /// Warns that the version is newer than any that was checked.
    pub notice: Option<String>,
}

impl Library {
    pub fn open(installed: Installed) -> Result<Self> {
        let path = installed.path.display();
        let symbols = search::load_library(&installed.path).map_err(|reason| {
            Error::new(
                ErrorKind::Runtime,
                format!("Cannot load {path}: {reason}."),
                "Install the libraries that it needs beside it, or name another TensorRT library.",
            )
        })?;
        // SAFETY: every release declares this function with this signature.
        let get_version = unsafe { symbols.get::<extern "C" fn() -> i32>(c"getInferLibVersion") };
        let Ok(get_version) = get_version else {
            return Err(Error::new(
                ErrorKind::Runtime,
                format!("{path} is not TensorRT."),
                "Name libnvinfer, libnvinfer_lean or libtensorrt_rtx.",
            ));
        };
        let encoded_version = get_version();
        let (abi, notice) = Abi::of(installed.product, decode_version(encoded_version))?;
        info!(%path, "Loaded {} {}", installed.name(), abi.version);
        Ok(Self { symbols, logger: logger::create(abi), installed, abi, encoded_version, notice })
    }

    /// Returns a title such as `TensorRT 10.7.0`.
    pub fn title(&self) -> String {
        format!("{} {}", self.installed.name(), self.abi.version)
    }

    /// The version with its build number, which releases tell from 10.0 on.
    pub fn full_version(&self) -> Version {
        // SAFETY: every release that declares this function does so with this signature.
        let get_build =
            unsafe { self.symbols.get::<extern "C" fn() -> i32>(c"getInferLibBuildVersion") };
        Version { build: get_build.ok().map(|get| get().unsigned_abs()), ..self.abi.version }
    }

    /// Calls one of the two functions that make an object with no parent.
    ///
    /// # Safety
    /// `factory` names a function that takes a logger and a version, and returns a new `C`.
    pub(super) unsafe fn create<C: Deletable, D>(
        &self,
        factory: &CStr,
        dependencies: D,
    ) -> Result<Owned<C, D>> {
        type Factory<C> = unsafe extern "C" fn(*mut ILogger, i32) -> *mut C;

        logger::clear();
        // SAFETY: the caller vouches for the signature, and the logger is never freed.
        let pointer = unsafe {
            match self.symbols.get::<Factory<C>>(factory) {
                Ok(create) => create(self.logger.as_ptr(), self.encoded_version),
                Err(_) => ptr::null_mut(),
            }
        };
        let messages = logger::take();
        // After an error, some versions return a pointer that is neither null nor valid.
        let pointer = if messages.has_error { ptr::null_mut() } else { pointer };
        // SAFETY: with no error logged, a factory returns a new object or null.
        unsafe { Owned::new(pointer, self.abi, dependencies) }.ok_or_else(|| {
            Error::new(
                ErrorKind::Runtime,
                format!("{} could not start.", self.title()),
                "Check that the NVIDIA driver is new enough for the CUDA version that this \
                 TensorRT was made for.",
            )
            .with_log(messages.lines)
        })
    }
}

/// Version 8.6.1 is encoded as 8601, 10.16.1 as 101601, and RTX 1.7.1 as 10701.
fn decode_version(encoded: i32) -> Version {
    let number = encoded.unsigned_abs();
    let step = if number < 10_000 { 1000 } else { 10_000 };
    Version { major: number / step, minor: number % step / 100, patch: number % 100, build: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_numbers_are_decoded() {
        let versions = [8503, 8601, 101_601, 10_701].map(|code| decode_version(code).to_string());
        assert_eq!(versions, ["8.5.3", "8.6.1", "10.16.1", "1.7.1"]);
    }
}
