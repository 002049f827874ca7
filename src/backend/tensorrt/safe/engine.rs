//! TensorRT's `ICudaEngine`, and what it says of its tensors and profiles.

use std::ffi::{CStr, CString};
use std::ptr;
use std::rc::Rc;

use super::owned::Owned;
use super::{Gpu, Runtime};
use crate::backend::tensorrt::result::logger;
use crate::backend::tensorrt::sys::classes::{ICudaEngine, IRuntimeConfig};
use crate::backend::tensorrt::sys::tables::{
    data_type, engine, format, misc, runtime, runtime_config, select,
};
use crate::backend::tensorrt::sys::{Abi, Number, known_shape};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Axis, EngineHeader, ShapeRange, TensorInfo};
use crate::tensor::{DType, MemoryFormat};

pub const DATA_TYPES: [(Number, DType); 8] = [
    (data_type::FLOAT, DType::Float32),
    (data_type::HALF, DType::Float16),
    (data_type::BF16, DType::Bfloat16),
    (data_type::INT8, DType::Int8),
    (data_type::UINT8, DType::Uint8),
    (data_type::INT32, DType::Int32),
    (data_type::INT64, DType::Int64),
    (data_type::BOOL, DType::Bool),
];

pub const FORMATS: [(Number, MemoryFormat); 11] = [
    (format::LINEAR, MemoryFormat::Linear),
    (format::CHW2, MemoryFormat::Chw2),
    (format::CHW4, MemoryFormat::Chw4),
    (format::CHW16, MemoryFormat::Chw16),
    (format::CHW32, MemoryFormat::Chw32),
    (format::CDHW32, MemoryFormat::Cdhw32),
    (format::HWC, MemoryFormat::Hwc),
    (format::HWC8, MemoryFormat::Hwc8),
    (format::HWC16, MemoryFormat::Hwc16),
    (format::DHWC, MemoryFormat::Dhwc),
    (format::DHWC8, MemoryFormat::Dhwc8),
];

/// One input or output of an engine.
pub struct IoTensor {
    pub(super) c_name: CString,
    pub(super) info: TensorInfo,
    pub(super) is_input: bool,
    /// TensorRT keeps shape tensors in host memory, and all others on the GPU.
    pub(super) is_on_host: bool,
    /// Each profile may use another memory format.
    pub(super) formats: Vec<MemoryFormat>,
}

impl IoTensor {
    pub fn info(&self) -> &TensorInfo {
        &self.info
    }

    pub fn is_input(&self) -> bool {
        self.is_input
    }
}

pub struct Engine {
    pub(super) object: Owned<ICudaEngine, Rc<Runtime>>,
    /// TensorRT 8's lean runtime runs it behind a newer interface, and lacks what that has added.
    pub(super) is_in_older_runtime: bool,
}

impl Engine {
    /// Returns `None` if TensorRT refuses the bytes. The logger then has the reason.
    pub fn deserialize(
        runtime: &Rc<Runtime>,
        header: &EngineHeader,
        bytes: &[u8],
    ) -> Option<Rc<Self>> {
        let abi = runtime.object.abi();
        let start = bytes.as_ptr().cast();
        // SAFETY: TensorRT only reads the bytes, and only during the call.
        let pointer = unsafe {
            if abi.has(&runtime::DESERIALIZE) {
                runtime.object.call(runtime::DESERIALIZE, (start, bytes.len()))
            } else {
                runtime.object.call(runtime::DESERIALIZE_V8, (start, bytes.len(), ptr::null_mut()))
            }
        };
        // SAFETY: the engine is new, and refers only to its runtime.
        let object = unsafe { Owned::new(pointer, abi, Rc::clone(runtime)) }?;
        let is_in_older_runtime =
            header.built_with.is_some_and(|built| built.predates_interface_of(abi.version));
        Some(Rc::new(Self { object, is_in_older_runtime }))
    }

    pub(super) fn abi(&self) -> Abi {
        self.object.abi()
    }

    pub(super) fn gpu(&self) -> &Gpu {
        self.object.dependencies().gpu()
    }

    pub fn profile_count(&self) -> usize {
        // SAFETY: the method takes no arguments.
        let count = unsafe { self.object.call(engine::PROFILE_COUNT, ()) };
        count.max(1) as usize
    }

    /// Returns how much scratch memory one execution context takes on the GPU.
    pub fn device_bytes(&self) -> usize {
        // SAFETY: neither method takes arguments.
        unsafe {
            let prefers_v8 = self.is_in_older_runtime && self.abi().has(&engine::MEMORY_V8);
            if self.abi().has(&engine::MEMORY) && !prefers_v8 {
                self.object.call(engine::MEMORY, ()).max(0) as usize
            } else {
                self.object.call(engine::MEMORY_V8, ())
            }
        }
    }

    /// Only releases from 10.14 on can tell.
    pub fn is_stripped_of_weights(&self) -> bool {
        let stat = self.abi().number(misc::STRIPPED_WEIGHTS).filter(|_| !self.is_in_older_runtime);
        // SAFETY: the method takes no pointer.
        let bytes = stat.map(|stat| unsafe { self.object.call(engine::STAT, (stat,)) });
        // For an engine that has its weights, the answer is −1 and a logged error.
        logger::clear();
        bytes.is_some_and(|bytes| bytes > 0)
    }

    /// Fails if a tensor has a type or a memory format that enginescope does not support.
    pub fn io_tensors(&self) -> Result<Vec<IoTensor>> {
        // SAFETY: the method takes no arguments.
        let count = unsafe { self.object.call(engine::TENSOR_COUNT, ()) };
        let mut tensors = Vec::new();
        for index in 0..count {
            // SAFETY: for an index in range, TensorRT returns a C string that the engine owns.
            let name = unsafe { CStr::from_ptr(self.object.call(engine::TENSOR_NAME, (index,))) };
            tensors.push(self.io_tensor(name)?);
        }
        Ok(tensors)
    }

    fn io_tensor(&self, c_name: &CStr) -> Result<IoTensor> {
        let abi = self.abi();
        let name = c_name.to_string_lossy().into_owned();
        let by_name = (c_name.as_ptr(),);
        // SAFETY: these methods only read the name, which is a C string.
        let ask = |method| unsafe { self.object.call(method, by_name) };

        let Some(dtype) = abi.translate(ask(engine::TENSOR_TYPE), &DATA_TYPES) else {
            return Err(Error::new(
                ErrorKind::Model,
                format!("\"{name}\" has an unsupported element type, such as FP8, FP4 or INT4."),
                "Rebuild the engine with float32 or float16 inputs and outputs.",
            ));
        };
        let formats = (0..self.profile_count()).map(|profile| self.format(c_name, profile));
        let Some(formats) = formats.collect::<Option<Vec<_>>>() else {
            return Err(Error::new(
                ErrorKind::Model,
                format!("\"{name}\" has one of DLA's memory formats, which are not supported."),
                "Rebuild the engine with linear inputs and outputs.",
            ));
        };
        // SAFETY: the method only reads the name.
        let sizes = unsafe { self.object.call_for_dims(engine::TENSOR_SHAPE, by_name) };
        let shape = sizes.unwrap_or_default().into_iter().map(Axis::from_signed).collect();
        // SAFETY: the method only reads the name.
        let is_shape_tensor = unsafe { self.object.call(engine::IS_SHAPE_TENSOR, by_name) };
        Ok(IoTensor {
            c_name: c_name.to_owned(),
            info: TensorInfo { name, dtype, shape, format: formats[0], is_shape_tensor },
            is_input: ask(engine::TENSOR_MODE) == abi.required_number(misc::INPUT),
            is_on_host: ask(engine::TENSOR_LOCATION) == abi.required_number(misc::ON_HOST),
            formats,
        })
    }

    fn format(&self, name: &CStr, profile: usize) -> Option<MemoryFormat> {
        // SAFETY: both methods only read the name.
        let format = unsafe {
            if self.abi().has(&engine::TENSOR_FORMAT_IN_PROFILE) {
                self.object.call(engine::TENSOR_FORMAT_IN_PROFILE, (name.as_ptr(), profile as i32))
            } else {
                self.object.call(engine::TENSOR_FORMAT, (name.as_ptr(),))
            }
        };
        self.abi().translate(format, &FORMATS)
    }

    /// Returns what a profile allows for an input: its shapes, or for a shape tensor its values.
    pub fn shape_range(&self, input: &IoTensor, profile: usize) -> ShapeRange {
        let [min, opt, max] = [select::MIN, select::OPT, select::MAX].map(|selector| {
            let selector = self.abi().required_number(selector);
            let sizes = self.profile_limit(input, profile as i32, selector);
            // A limit that holds a −1 is no shape, and is left for TensorRT to check.
            sizes.and_then(known_shape).unwrap_or_default()
        });
        ShapeRange { min, opt, max }
    }

    fn profile_limit(&self, input: &IoTensor, profile: i32, selector: i32) -> Option<Vec<i64>> {
        let abi = self.abi();
        let name = input.c_name.as_ptr();
        let arguments = (name, profile, selector);
        let Some(bytes) = input.info.bytes().filter(|_| input.info.is_shape_tensor) else {
            // SAFETY: the method only reads the name.
            return unsafe { self.object.call_for_dims(engine::PROFILE_SHAPE, arguments) };
        };
        let count = bytes / input.info.dtype.size();

        // SAFETY: each method only reads the name. It returns null, or an array that the engine
        // owns, with a value for each of the shape tensor's `count` elements.
        unsafe {
            // The newest method knows nothing of values that were set through an older one.
            if abi.has(&engine::PROFILE_VALUES) {
                let values = self.object.call(engine::PROFILE_VALUES, arguments);
                if !values.is_null() {
                    return copy_values(values, count);
                }
            }
            if abi.has(&engine::PROFILE_VALUES_V10) {
                return copy_values(self.object.call(engine::PROFILE_VALUES_V10, arguments), count);
            }
            if abi.has(&engine::PROFILE_VALUES_V8) {
                let binding = self.object.call(engine::BINDING_INDEX_V8, (name,));
                // The header names the profile first, but the library takes the binding first.
                let arguments = (binding, profile, selector);
                return copy_values(self.object.call(engine::PROFILE_VALUES_V8, arguments), count);
            }
        }
        None
    }
}

/// # Safety
/// `start` is null, or points to `count` values.
unsafe fn copy_values<T: Copy + Into<i64>>(start: *const T, count: usize) -> Option<Vec<i64>> {
    if start.is_null() {
        return None;
    }
    // SAFETY: the caller promises that many values.
    let values = unsafe { std::slice::from_raw_parts(start, count) };
    Some(values.iter().map(|&value| value.into()).collect())
}

/// TensorRT's `IRuntimeConfig`, which holds the options of an execution context.
pub struct RuntimeConfig {
    pub(super) object: Owned<IRuntimeConfig, Rc<Engine>>,
}

impl RuntimeConfig {
    /// TensorRT-RTX runs a new shape with slower kernels until it has compiled better ones. This
    /// configuration makes it compile them first. Returns `None` for any other TensorRT.
    pub fn with_eager_specialization(engine: &Rc<Engine>) -> Option<Self> {
        let eager = engine.abi().number(misc::EAGER)?;
        // SAFETY: the configuration is new, and refers only to its engine.
        let object = unsafe {
            let pointer = engine.object.call(engine::CREATE_CONFIG, ());
            Owned::new(pointer, engine.abi(), Rc::clone(engine))
        }?;
        // SAFETY: the method takes no pointer.
        unsafe { object.call(runtime_config::SET_SPECIALIZATION, (eager,)) };
        Some(Self { object })
    }
}
