//! Building an engine from an ONNX file.

use std::ffi::CString;
use std::mem::ManuallyDrop;

use super::abi::{Abi, Dims32, Object, Pointer, Text};
use super::cuda::Gpu;
use super::library::Library;
use super::monitor::Monitor;
use super::tables::{builder, config, host_memory, misc, profile, select};
use super::{discover, failure, logger, parser, plugins};
use crate::backend::{BackendOptions, Built, Event, Listener, Progress};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{BuildPlan, Format, ModelFile, ModelInfo, ModelSource, Profile};
use crate::tensor::Tensor;

/// Returns the engine as a tensor of bytes.
pub fn build(
    source: &ModelSource,
    plan: &BuildPlan,
    options: &BackendOptions,
    listener: Listener,
) -> Result<(Built, Tensor)> {
    let tell =
        |doing: &str| listener(Event::Progress(Progress { doing: doing.into(), share: None }));
    let info = ModelFile::read(source)?.into_info().onnx_only(source)?;
    let gpu = Gpu::open(options.device);
    let installed = discover::builder(&discover::installed(options)?, gpu.is_ok())?;
    let gpu = match gpu {
        Err(_) if installed.product == Format::TensorRtRtx && options.device == 0 => None,
        gpu => Some(gpu.map_err(failure::cannot_build_without_gpu)?),
    };
    let library = Library::open(installed)?;
    let (abi, runtime) = (library.abi, library.title());
    if plan.fp16 && !abi.has_fp16_switch() {
        return Err(Error::new(
            ErrorKind::Runtime,
            format!("{runtime} has no FP16 switch: it takes precision from the ONNX file's types."),
            "Build without FP16, or export the model in float16.",
        ));
    }

    // Locals drop in reverse: the configuration before its monitor, and all before the builder.
    let builder = Builder { object: library.create_builder()?, abi };
    _ = plugins::register(&library, &options.plugins)?;
    let network = builder.network()?;
    tell("Parsing the ONNX file");
    parser::parse(&library, &network, source, &info.details.layers)?;
    let monitor = Monitor::new(abi, listener);
    let config = builder.config(plan.fp16, gpu.is_some(), monitor.pointer())?;
    plan.profiles.iter().try_for_each(|ranges| builder.add_profile(&config, ranges, &info))?;
    tell("Building");
    let engine = builder.serialize(&network, &config)?;

    let warnings = library.notice.iter().cloned().chain(logger::take().lines).collect();
    Ok((Built { runtime, device: gpu.map(|gpu| gpu.name()).transpose()?, warnings }, engine))
}

struct Builder {
    object: Object,
    abi: Abi,
}

impl Builder {
    /// # Safety
    /// `public` is what one of the builder's methods has just made.
    unsafe fn own(&self, public: Pointer, action: &str) -> Result<Object> {
        // SAFETY: the caller's promise.
        unsafe { Object::own(public, self.abi) }.ok_or_else(|| failure::could_not(action))
    }

    fn network(&self) -> Result<Object> {
        let flag = match self.abi.version.major {
            8 => Some(misc::EXPLICIT_BATCH),
            _ if self.abi.has_fp16_switch() => None,
            _ => Some(misc::STRONGLY_TYPED),
        };
        let flags = flag.map_or(0, |flag| 1 << self.abi.required(flag));
        // SAFETY: a method of the builder that takes no pointer.
        unsafe { self.own(self.object.call(builder::CREATE_NETWORK, (flags,)), "make a network") }
    }

    /// `monitor` must outlive the result.
    fn config(&self, fp16: bool, has_gpu: bool, monitor: Pointer) -> Result<Object> {
        let abi = self.abi;
        // SAFETY: each method is called on its own class, and only where this version has it.
        unsafe {
            let config =
                self.own(self.object.call(builder::CREATE_CONFIG, ()), "make a configuration")?;
            // So that the engine keeps each layer's type and precision.
            config.call(config::SET_VERBOSITY, (abi.required(misc::DETAILED),));
            if fp16 {
                config.call(config::SET_FLAG, (abi.required(misc::FP16),));
            }
            if abi.has(&config::SET_MONITOR) {
                config.call(config::SET_MONITOR, (monitor,));
            }
            if let Some(current) = abi.number(misc::CURRENT_GPU).filter(|_| has_gpu) {
                let accepted = config.call(config::SET_TARGET_COUNT, (1,))
                    && config.call(config::SET_TARGET, (current, 0));
                failure::require(accepted, || "build for this GPU".into())?;
            }
            Ok(config)
        }
    }

    fn add_profile(&self, config: &Object, ranges: &Profile, model: &ModelInfo) -> Result<()> {
        // SAFETY: a method of the builder, which keeps the profile and deletes it itself.
        let profile = ManuallyDrop::new(unsafe {
            self.own(self.object.call(builder::CREATE_PROFILE, ()), "make a profile")
        }?);
        for (name, range) in ranges {
            let key = CString::new(name.as_str()).map_err(Error::internal)?;
            let set = if model.input(name)?.may_hold_a_shape() { set_values } else { set_shape };
            for (selector, (_, sizes)) in
                [select::MIN, select::OPT, select::MAX].into_iter().zip(range.named())
            {
                // SAFETY: the object is a profile, and the name a C string.
                let accepted =
                    unsafe { set(&profile, key.as_ptr(), self.abi.required(selector), sizes) };
                failure::require(accepted, || format!("take the profile for \"{name}\""))?;
            }
        }
        // SAFETY: the profile belongs to the builder, which outlives the configuration.
        let index = unsafe { config.call(config::ADD_PROFILE, (profile.pointer(),)) };
        failure::require(index >= 0, || "take a profile".into())
    }

    fn serialize(&self, network: &Object, config: &Object) -> Result<Tensor> {
        // SAFETY: both objects are this builder's, and the memory lives until its bytes are copied.
        unsafe {
            let built = self.object.call(builder::BUILD, (network.pointer(), config.pointer()));
            let memory = self.own(built, "build the engine")?;
            let (start, length) =
                (memory.call(host_memory::DATA, ()), memory.call(host_memory::SIZE, ()));
            Tensor::from_values(
                vec![length],
                std::slice::from_raw_parts(start.cast::<u8>(), length),
            )
        }
    }
}

/// # Safety
/// `profile` is an optimization profile, and `name` a C string.
unsafe fn set_shape(profile: &Object, name: Text, selector: i32, shape: &[usize]) -> bool {
    // SAFETY: the caller's promise. The shape is copied.
    unsafe {
        if profile.abi.has(&profile::SET_SHAPE) {
            profile
                .abi
                .with_dims(shape, |dims| profile.call(profile::SET_SHAPE, (name, selector, dims)))
        } else {
            profile.call(
                profile::SET_SHAPE_V8,
                (name, selector, Dims32::new(shape, |axis| axis as i32)),
            )
        }
    }
}

/// # Safety
/// As for [`set_shape`].
unsafe fn set_values(profile: &Object, name: Text, selector: i32, values: &[usize]) -> bool {
    let count = values.len() as i32;
    // SAFETY: the caller's promise. The values are copied.
    unsafe {
        if profile.abi.has(&profile::SET_VALUES) {
            let wide: Vec<_> = values.iter().map(|&value| value as i64).collect();
            profile.call(profile::SET_VALUES, (name, selector, wide.as_ptr(), count))
        } else {
            let narrow: Vec<_> = values.iter().map(|&value| value as i32).collect();
            profile.call(profile::SET_VALUES_V8, (name, selector, narrow.as_ptr(), count))
        }
    }
}
