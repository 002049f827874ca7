//! TensorRT's `IRuntime`, which deserializes engines.

use std::rc::Rc;

use super::owned::Owned;
use super::{Gpu, Library};
use crate::backend::tensorrt::sys::classes::IRuntime;
use crate::backend::tensorrt::sys::tables::runtime;
use crate::error::Result;

pub struct Runtime {
    pub(super) object: Owned<IRuntime, Gpu>,
}

impl Runtime {
    /// It takes an open GPU because some versions crash when there is no driver.
    pub fn new(library: &Library, gpu: Gpu) -> Result<Rc<Self>> {
        // SAFETY: every release declares this factory, which returns an `IRuntime`.
        let object = unsafe { library.create(c"createInferRuntime_INTERNAL", gpu) }?;
        Ok(Rc::new(Self { object }))
    }

    /// Lets engines run the CPU code inside them. TensorRT 8.5 has no such engines.
    pub fn allow_host_code(&self) {
        if self.object.abi().has(&runtime::ALLOW_HOST_CODE) {
            // SAFETY: the method takes no pointer.
            unsafe { self.object.call(runtime::ALLOW_HOST_CODE, (true,)) };
        }
    }

    pub(super) fn gpu(&self) -> &Gpu {
        self.object.dependencies()
    }
}
