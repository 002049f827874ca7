//! A loaded TensorRT library.

use std::ffi::CStr;

use super::abi::{Abi, Object, Pointer};
use super::discover::Installed;
use super::logger;
use super::tables::runtime;
use crate::backend::search;
use crate::error::{Error, ErrorKind, Result};
use crate::model::Version;

pub struct Library {
    pub handle: &'static libloading::Library,
    pub installed: Installed,
    pub abi: Abi,
    /// The version as the library spells it, which its factories want back.
    version_number: i32,
    pub logger: Pointer,
    pub notice: Option<String>,
}

impl Library {
    pub fn open(installed: Installed) -> Result<Self> {
        let path = installed.path.display();
        let handle = search::load_library(&installed.path).map_err(|why| {
            Error::new(
                ErrorKind::Runtime,
                format!("Cannot load {path}: {why}."),
                "Install what it lacks beside it, or name another TensorRT library.",
            )
        })?;
        // SAFETY: every TensorRT declares this symbol so.
        let version_number = unsafe {
            let get = handle.get::<unsafe extern "C" fn() -> i32>(c"getInferLibVersion").map_err(
                |_| {
                    Error::new(
                        ErrorKind::Runtime,
                        format!("{path} is not TensorRT."),
                        "Name libnvinfer, libnvinfer_lean or libtensorrt_rtx.",
                    )
                },
            )?;
            get()
        };
        let (abi, notice) = Abi::of(installed.product, version_from(version_number))?;
        Ok(Self { handle, installed, abi, version_number, logger: logger::create(abi), notice })
    }

    /// `TensorRT 10.7.0`
    pub fn title(&self) -> String {
        format!("{} {}", self.installed.runtime().name, self.abi.version)
    }

    pub fn create_runtime(&self, allows_host_code: bool) -> Result<Object> {
        let object = self.create(c"createInferRuntime_INTERNAL")?;
        if allows_host_code && self.abi.has(&runtime::ALLOW_HOST_CODE) {
            // SAFETY: a method of the runtime that takes no pointer.
            unsafe { object.call(runtime::ALLOW_HOST_CODE, (true,)) };
        }
        Ok(object)
    }

    pub fn create_builder(&self) -> Result<Object> {
        self.create(c"createInferBuilder_INTERNAL")
    }

    fn create(&self, factory: &CStr) -> Result<Object> {
        logger::take();
        // SAFETY: both of TensorRT's factories are declared so, and the logger lives for good.
        let public = unsafe {
            let create = self.handle.get::<unsafe extern "C" fn(Pointer, i32) -> Pointer>(factory);
            create.map_or(std::ptr::null_mut(), |create| create(self.logger, self.version_number))
        };
        // After an error some versions return a pointer that is neither null nor valid.
        let log = logger::take();
        // SAFETY: with no error logged, a factory returns a new object or null.
        let object = if log.has_error { None } else { unsafe { Object::own(public, self.abi) } };
        object.ok_or_else(|| {
            let next_step = "Check that the NVIDIA driver is new enough for the CUDA version that it was made for.";
            Error::new(ErrorKind::Runtime, format!("{} could not start.", self.title()), next_step).with_log(log.lines)
        })
    }
}

/// 8.6.1 is 8601, 10.16.1 is 101601, and RTX 1.7.1 is 10701.
fn version_from(number: i32) -> Version {
    let number = number.unsigned_abs();
    let step = if number < 10_000 { 1000 } else { 10_000 };
    Version { major: number / step, minor: number % step / 100, patch: number % 100, build: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_numbers_unfold() {
        let versions = [8503, 8601, 101_601, 10_701].map(|number| version_from(number).to_string());
        assert_eq!(versions, ["8.5.3", "8.6.1", "10.16.1", "1.7.1"]);
    }
}
