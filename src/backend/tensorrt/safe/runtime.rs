//! TensorRT's `IRuntime`, which deserializes engines.

use std::ffi::CString;
use std::path::Path;
use std::rc::Rc;

use super::owned::Owned;
use super::{Gpu, Library};
use crate::backend::tensorrt::sys::classes::IRuntime;
use crate::backend::tensorrt::sys::tables::runtime;
use crate::error::Result;

pub struct Runtime {
    /// A runtime that another has loaded keeps that one alive.
    pub(super) object: Owned<IRuntime, (Gpu, Option<Rc<Runtime>>)>,
}

impl Runtime {
    /// It takes an open GPU because some versions crash when there is no driver.
    pub fn new(library: &Library, gpu: Gpu) -> Result<Rc<Self>> {
        // SAFETY: every release declares this factory, which returns an `IRuntime`.
        let object = unsafe { library.create(c"createInferRuntime_INTERNAL", (gpu, None)) }?;
        Ok(Rc::new(Self { object }))
    }

    /// Lets engines run the CPU code inside them. TensorRT 8.5 has no such engines.
    pub fn allow_host_code(&self) {
        if self.object.abi().has(&runtime::ALLOW_HOST_CODE) {
            // SAFETY: the method takes no pointer.
            unsafe { self.object.call(runtime::ALLOW_HOST_CODE, (true,)) };
        }
    }

    /// Loads an older lean runtime behind this release's interface. Returns `None` if TensorRT
    /// refuses it, and the logger then has the reason.
    pub fn load_lean(self: &Rc<Self>, library: &Path) -> Option<Rc<Self>> {
        let abi = self.object.abi();
        let path = CString::new(library.as_os_str().as_encoded_bytes()).ok()?;
        if !abi.has(&runtime::LOAD_RUNTIME) {
            return None;
        }
        // SAFETY: the path is read only during the call. The result is new, and refers only to
        // this runtime.
        let object = unsafe {
            let pointer = self.object.call(runtime::LOAD_RUNTIME, (path.as_ptr(),));
            Owned::new(pointer, abi, (self.gpu().clone(), Some(Rc::clone(self))))
        }?;
        Some(Rc::new(Self { object }))
    }

    pub(super) fn gpu(&self) -> &Gpu {
        &self.object.dependencies().0
    }
}
