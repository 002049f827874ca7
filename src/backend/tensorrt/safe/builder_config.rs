//! TensorRT's `IBuilderConfig`, and the optimization profiles that are added to it.

use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::rc::Rc;

use super::Builder;
use super::monitor::ProgressMonitor;
use super::owned::Owned;
use crate::backend::Listener;
use crate::backend::tensorrt::result::{check, could_not};
use crate::backend::tensorrt::sys::classes::{IBuilderConfig, IOptimizationProfile};
use crate::backend::tensorrt::sys::tables::{builder, config, misc, profile, select};
use crate::backend::tensorrt::sys::{Dims32, Handle};
use crate::error::{Error, Result};
use crate::model::ShapeRange;

struct Dependencies<'a> {
    builder: Rc<Builder>,
    monitor: ProgressMonitor<'a>,
}

pub struct BuilderConfig<'a> {
    object: Owned<IBuilderConfig, Dependencies<'a>>,
}

impl<'a> BuilderConfig<'a> {
    /// `listener` hears of the build's progress, except from TensorRT 8, which reports none.
    pub fn new(builder: &Rc<Builder>, listener: Listener<'a>) -> Result<Self> {
        let abi = builder.abi();
        let monitor = ProgressMonitor::new(abi, listener);
        let dependencies = Dependencies { builder: Rc::clone(builder), monitor };
        // SAFETY: the configuration is new, and will refer only to its builder and the monitor.
        let object = unsafe {
            let pointer = builder.object.call(builder::CREATE_CONFIG, ());
            Owned::new(pointer, abi, dependencies)
        };
        let object = object.ok_or_else(|| could_not("create a builder configuration"))?;
        if abi.has(&config::SET_MONITOR) {
            // SAFETY: the monitor is one of the configuration's dependencies.
            unsafe { object.call(config::SET_MONITOR, (object.dependencies().monitor.as_ptr(),)) };
        }
        Ok(Self { object })
    }

    pub(super) fn as_ptr(&self) -> *mut IBuilderConfig {
        self.object.as_ptr()
    }

    /// Makes the engine keep each layer's type and precision, for the inspector.
    pub fn keep_layer_details(&self) {
        let detailed = self.object.abi().required_number(misc::DETAILED);
        // SAFETY: the method takes no pointer.
        unsafe { self.object.call(config::SET_VERBOSITY, (detailed,)) };
    }

    /// The release must have an FP16 switch.
    pub fn allow_fp16(&self) {
        let flag = self.object.abi().required_number(misc::FP16);
        // SAFETY: the method takes no pointer.
        unsafe { self.object.call(config::SET_FLAG, (flag,)) };
    }

    /// TensorRT 8 builds a model with quantize and dequantize nodes only after this. Later releases
    /// take int8 from those nodes alone.
    pub fn allow_quantized_nodes(&self) {
        let abi = self.object.abi();
        if let Some(flag) = abi.number(misc::INT8_FLAG).filter(|_| abi.version.major == 8) {
            // SAFETY: the method takes no pointer.
            unsafe { self.object.call(config::SET_FLAG, (flag,)) };
        }
    }

    /// TensorRT-RTX would otherwise build for the RTX GPUs that it supports. Any other TensorRT
    /// always builds for the current GPU.
    pub fn target_current_gpu(&self) -> Result<()> {
        let Some(current) = self.object.abi().number(misc::CURRENT_GPU) else { return Ok(()) };
        // SAFETY: neither method takes a pointer.
        let succeeded = unsafe {
            self.object.call(config::SET_TARGET_COUNT, (1,))
                && self.object.call(config::SET_TARGET, (current, 0))
        };
        check(succeeded, || "build for this GPU".into())
    }

    /// Creates a profile, lets `fill` set its ranges, and adds it.
    pub fn add_profile(&self, fill: impl FnOnce(&OptimizationProfile) -> Result<()>) -> Result<()> {
        let builder = &self.object.dependencies().builder;
        // SAFETY: the profile lives as long as the builder, which this configuration keeps alive.
        let handle = unsafe {
            let pointer = builder.object.call(builder::CREATE_PROFILE, ());
            Handle::new(pointer, builder.abi())
        };
        let handle = handle.ok_or_else(|| could_not("create an optimization profile"))?;
        let profile = OptimizationProfile { handle, builder: PhantomData };
        fill(&profile)?;
        // SAFETY: the profile outlives this configuration, as above.
        let index = unsafe { self.object.call(config::ADD_PROFILE, (profile.handle.as_ptr(),)) };
        check(index >= 0, || "add an optimization profile".into())
    }
}

/// TensorRT's `IOptimizationProfile`. Its builder owns it, so it is only borrowed here.
pub struct OptimizationProfile<'a> {
    handle: Handle<IOptimizationProfile>,
    builder: PhantomData<&'a Builder>,
}

impl OptimizationProfile<'_> {
    pub fn set_shape_range(&self, input: &str, range: &ShapeRange) -> Result<()> {
        self.set_range(input, range, Self::set_shape)
    }

    /// Bounds the values of a shape tensor.
    pub fn set_value_range(&self, input: &str, range: &ShapeRange) -> Result<()> {
        self.set_range(input, range, Self::set_values)
    }

    fn set_range(
        &self,
        input: &str,
        range: &ShapeRange,
        set: fn(&Self, &CStr, i32, &[usize]) -> bool,
    ) -> Result<()> {
        let name = CString::new(input).map_err(Error::internal)?;
        let ShapeRange { min, opt, max } = range;
        for (selector, sizes) in [(select::MIN, min), (select::OPT, opt), (select::MAX, max)] {
            let succeeded = set(self, &name, self.handle.abi().required_number(selector), sizes);
            check(succeeded, || format!("set the profile for \"{input}\""))?;
        }
        Ok(())
    }

    fn set_shape(&self, name: &CStr, selector: i32, shape: &[usize]) -> bool {
        let abi = self.handle.abi();
        let name = name.as_ptr();
        // SAFETY: both methods copy the name and the shape.
        unsafe {
            if abi.has(&profile::SET_SHAPE) {
                abi.with_dims(shape, |dims| {
                    self.handle.call(profile::SET_SHAPE, (name, selector, dims))
                })
            } else {
                self.handle.call(profile::SET_SHAPE_V8, (name, selector, Dims32::of(shape)))
            }
        }
    }

    fn set_values(&self, name: &CStr, selector: i32, values: &[usize]) -> bool {
        let name = name.as_ptr();
        let count = values.len() as i32;
        // SAFETY: both methods copy the name and `count` values.
        unsafe {
            if self.handle.abi().has(&profile::SET_VALUES) {
                let wide: Vec<_> = values.iter().map(|&value| value as i64).collect();
                self.handle.call(profile::SET_VALUES, (name, selector, wide.as_ptr(), count))
            } else {
                let narrow: Vec<_> = values.iter().map(|&value| value as i32).collect();
                self.handle.call(profile::SET_VALUES_V8, (name, selector, narrow.as_ptr(), count))
            }
        }
    }
}
