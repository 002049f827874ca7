//! A deserialized engine, and what it says of its tensors and profiles.

use std::ffi::{CStr, CString};
use std::ptr;

use super::abi::{Abi, Number, Object, Text};
use super::inspector::layers_in;
use super::logger::string_from;
use super::memory::known_shape;
use super::tables::{data_type, engine, format, inspector, misc, runtime, runtime_config, select};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Axis, Details, Layer, ModelInfo, Profile, ShapeRange, TensorInfo};
use crate::tensor::{DType, MemoryFormat};

const DATA_TYPES: [(Number, DType); 8] = [
    (data_type::FLOAT, DType::Float32),
    (data_type::HALF, DType::Float16),
    (data_type::BF16, DType::Bfloat16),
    (data_type::INT8, DType::Int8),
    (data_type::UINT8, DType::Uint8),
    (data_type::INT32, DType::Int32),
    (data_type::INT64, DType::Int64),
    (data_type::BOOL, DType::Bool),
];

const FORMATS: [(Number, MemoryFormat); 11] = [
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

/// One input or output.
pub struct Port {
    pub name: CString,
    pub info: TensorInfo,
    pub is_input: bool,
    /// Shape tensors stay in host memory.
    pub on_host: bool,
    /// By profile.
    pub formats: Vec<MemoryFormat>,
}

pub struct Engine {
    // Fields drop in order: an engine must go after what it made, and before its runtime.
    context_config: Option<Object>,
    object: Object,
    _runtime: Object,
}

impl Engine {
    /// `None` if TensorRT refuses, and then the log says why.
    pub fn deserialize(runtime: Object, bytes: &[u8]) -> Option<Self> {
        let (start, length) = (bytes.as_ptr().cast_mut().cast(), bytes.len());
        // SAFETY: TensorRT only reads the bytes, and only during the call. The engine is ours.
        let object = unsafe {
            let public = if runtime.abi.has(&runtime::DESERIALIZE) {
                runtime.call(runtime::DESERIALIZE, (start, length))
            } else {
                runtime.call(runtime::DESERIALIZE_V8, (start, length, ptr::null_mut()))
            };
            Object::own(public, runtime.abi)?
        };
        Some(Self { context_config: None, object, _runtime: runtime })
    }

    pub fn abi(&self) -> Abi {
        self.object.abi
    }

    /// TensorRT-RTX runs a new shape with slower kernels until it has compiled better ones. This has
    /// it compile them first.
    pub fn wait_for_best_kernels(&mut self) {
        let abi = self.abi();
        let Some(eager) = abi.number(misc::EAGER) else { return };
        // SAFETY: every release with that enumerator has both methods, and the configuration is ours.
        unsafe {
            self.context_config = Object::own(self.object.call(engine::CREATE_CONFIG, ()), abi);
            self.context_config
                .iter()
                .for_each(|config| config.call(runtime_config::SET_SPECIALIZATION, (eager,)));
        }
    }

    /// The caller must drop it before the engine.
    pub fn create_context(&self) -> Option<Object> {
        let abi = self.abi();
        // SAFETY: the configuration lives as long as the engine, and the context is ours.
        unsafe {
            let public = if let Some(config) = &self.context_config {
                self.object.call(engine::CREATE_CONTEXT_WITH, (config.pointer(),))
            } else if abi.has(&engine::CREATE_CONTEXT) {
                self.object.call(engine::CREATE_CONTEXT, (abi.required(misc::STATIC_MEMORY),))
            } else {
                self.object.call(engine::CREATE_CONTEXT_V8, ())
            };
            Object::own(public, abi)
        }
    }

    fn profile_count(&self) -> i32 {
        // SAFETY: a method of the engine, with no arguments.
        unsafe { self.object.call(engine::PROFILE_COUNT, ()) }.max(1)
    }

    pub fn ports(&self) -> Result<Vec<Port>> {
        // SAFETY: the indices are in range, for which TensorRT returns C strings that it keeps.
        let names = unsafe {
            let count = self.object.call(engine::TENSOR_COUNT, ());
            (0..count).map(|index| CStr::from_ptr(self.object.call(engine::TENSOR_NAME, (index,))))
        };
        names.map(|name| self.port(name)).collect()
    }

    fn port(&self, name: &CStr) -> Result<Port> {
        let (abi, key, shown) = (self.abi(), (name.as_ptr(),), name.to_string_lossy());
        // SAFETY: `name` is a C string that names one of the engine's tensors.
        let (is_shape_tensor, mode, location, dtype, shape) = unsafe {
            (
                self.object.call(engine::IS_SHAPE_TENSOR, key),
                self.object.call(engine::TENSOR_MODE, key),
                self.object.call(engine::TENSOR_LOCATION, key),
                self.object.call(engine::TENSOR_TYPE, key),
                self.object.call_for_dims(engine::TENSOR_SHAPE, key),
            )
        };
        let unsupported = |what: &str, next_step| {
            Error::new(ErrorKind::Runtime, format!("\"{shown}\" has {what}."), next_step)
        };
        let dtype = abi.meaning(dtype, &DATA_TYPES).ok_or_else(|| {
            unsupported(
                "a 4-bit or 8-bit floating or packed type",
                "Rebuild the engine with float32 or float16 inputs and outputs.",
            )
        })?;
        let formats = (0..self.profile_count())
            .map(|profile| abi.meaning(self.format(name, profile), &FORMATS));
        let formats: Vec<_> = formats.collect::<Option<_>>().ok_or_else(|| {
            unsupported(
                "one of DLA's memory formats",
                "Rebuild the engine with linear inputs and outputs.",
            )
        })?;
        let shape = shape.unwrap_or_default().into_iter().map(Axis::from_signed).collect();
        Ok(Port {
            name: name.to_owned(),
            info: TensorInfo {
                name: shown.into_owned(),
                dtype,
                shape,
                format: formats[0],
                is_shape_tensor,
            },
            is_input: mode == abi.required(misc::INPUT),
            on_host: location == abi.required(misc::ON_HOST),
            formats,
        })
    }

    fn format(&self, name: &CStr, profile: i32) -> i32 {
        // SAFETY: as in `port`, and the profile is in range.
        unsafe {
            if self.abi().has(&engine::TENSOR_FORMAT_IN_PROFILE) {
                self.object.call(engine::TENSOR_FORMAT_IN_PROFILE, (name.as_ptr(), profile))
            } else {
                self.object.call(engine::TENSOR_FORMAT, (name.as_ptr(),))
            }
        }
    }

    pub fn shape_range(&self, port: &Port, profile: i32) -> ShapeRange {
        let [min, opt, max] = [select::MIN, select::OPT, select::MAX].map(|selector| {
            let arguments = (port.name.as_ptr(), profile, self.abi().required(selector));
            // SAFETY: the name is an input's, and the profile is in range.
            let shape = unsafe {
                match port.info.bytes().filter(|_| port.info.is_shape_tensor) {
                    Some(bytes) => self.profile_values(arguments, bytes / port.info.dtype.size()),
                    None => self.object.call_for_dims(engine::PROFILE_SHAPE, arguments),
                }
            };
            // Limits that hold a −1 are no sizes, and are left for TensorRT to check.
            known_shape(shape).unwrap_or_default()
        });
        ShapeRange { min, opt, max }
    }

    /// # Safety
    /// The name is that of a shape tensor of `count` values, and the profile is in range.
    unsafe fn profile_values(&self, arguments: (Text, i32, i32), count: usize) -> Option<Vec<i64>> {
        unsafe fn read<T: Copy + Into<i64>>(start: *const T, count: usize) -> Option<Vec<i64>> {
            // SAFETY: unless it is null, TensorRT keeps one value here for each of the tensor's.
            (!start.is_null())
                .then(|| (0..count).map(|index| unsafe { *start.add(index) }.into()).collect())
        }
        let (name, profile, selector) = arguments;
        // SAFETY: the caller's promise, and each method only where this version has it.
        unsafe {
            // The newer method knows nothing of values that were set by the older one.
            if self.abi().has(&engine::PROFILE_VALUES)
                && let Some(values) =
                    read(self.object.call(engine::PROFILE_VALUES, arguments), count)
            {
                Some(values)
            } else if self.abi().has(&engine::PROFILE_VALUES_V10) {
                read(self.object.call(engine::PROFILE_VALUES_V10, arguments), count)
            } else if !self.abi().has(&engine::PROFILE_VALUES_V8) {
                None
            } else {
                let binding = self.object.call(engine::BINDING_INDEX_V8, (name,));
                // The header names the profile first, but the library takes the binding first.
                read(
                    self.object.call(engine::PROFILE_VALUES_V8, (binding, profile, selector)),
                    count,
                )
            }
        }
    }

    fn device_bytes(&self) -> usize {
        // SAFETY: methods of the engine, with no arguments.
        unsafe {
            if self.abi().has(&engine::MEMORY) {
                self.object.call(engine::MEMORY, ()).max(0) as usize
            } else {
                self.object.call(engine::MEMORY_V8, ())
            }
        }
    }

    /// Where shapes are dynamic, types are told only for a context whose shapes are set.
    pub fn layers(&self, context: Option<&Object>) -> Option<Vec<Layer>> {
        // SAFETY: the inspector is ours and goes before the context; its text is copied first.
        let json = unsafe {
            let object = Object::own(self.object.call(engine::CREATE_INSPECTOR, ()), self.abi())?;
            context.map(|context| object.call(inspector::SET_CONTEXT, (context.pointer(),)));
            string_from(object.call(inspector::INFORMATION, (self.abi().required(misc::JSON),)))
        };
        Some(layers_in(&json))
    }

    /// Completes what the file's header told.
    pub fn describe(&self, ports: &[Port], header: ModelInfo) -> ModelInfo {
        let side = |is_input| ports.iter().filter(move |port| port.is_input == is_input);
        let profile = |profile| -> Profile {
            side(true)
                .map(|port| (port.info.name.clone(), self.shape_range(port, profile)))
                .collect()
        };
        let mut info = ModelInfo {
            inputs: side(true).map(|port| port.info.clone()).collect(),
            outputs: side(false).map(|port| port.info.clone()).collect(),
            profiles: (0..self.profile_count()).map(profile).collect(),
            details: Details { device_bytes: Some(self.device_bytes()), ..Details::default() },
            ..header
        };
        info.open_axes_that_other_profiles_vary();
        info
    }
}
