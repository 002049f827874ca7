//! TensorRT's `IEngineInspector`, which describes an engine's layers.

use super::ExecutionContext;
use super::owned::Owned;
use crate::backend::tensorrt::sys;
use crate::backend::tensorrt::sys::classes::IEngineInspector;
use crate::backend::tensorrt::sys::tables::{engine, inspector, misc};

/// It borrows an execution context, and through that the engine.
pub struct Inspector<'a> {
    object: Owned<IEngineInspector, &'a ExecutionContext>,
}

impl<'a> Inspector<'a> {
    pub fn new(context: &'a ExecutionContext) -> Option<Self> {
        let engine = context.engine();
        // SAFETY: the inspector is new, and refers only to the engine and to this context.
        let object = unsafe {
            let pointer = engine.object.call(engine::CREATE_INSPECTOR, ());
            Owned::new(pointer, engine.abi(), context)
        }?;
        Some(Self { object })
    }

    /// Where shapes are dynamic, TensorRT gives types only for a context whose shapes are set.
    pub fn use_context(&self) {
        let context = self.object.dependencies();
        if context.ensure_input_shapes() {
            // SAFETY: the inspector borrows the context.
            unsafe { self.object.call(inspector::SET_CONTEXT, (context.as_ptr(),)) };
        }
    }

    pub fn engine_information_json(&self) -> String {
        let json = self.object.abi().required_number(misc::JSON);
        // SAFETY: the method returns null, or a C string that is valid until the next call.
        unsafe { sys::copy_string(self.object.call(inspector::INFORMATION, (json,))) }
    }
}
