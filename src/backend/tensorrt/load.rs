//! Loading an engine file: choosing a runtime, deserializing, and describing the tensors.

use tracing::debug;

use super::discover;
use super::load_failure::{self, Attempt};
use super::result::logger;
use super::safe::{Engine, ExecutionContext, Gpu, IoTensor, Library, Runtime, RuntimeConfig};
use crate::backend::{
    Backend, BackendOptions, EngineLoading, Event, Listener, Loaded, Platform, Runner,
};
use crate::error::Result;
use crate::model::{Axis, Details, EngineHeader, ModelInfo, ModelSource, Profile, TensorInfo};
use crate::util::text;

/// `attempt` counts through the runtimes that may suit the engine, likeliest first.
pub fn load(
    source: &ModelSource,
    header: &EngineHeader,
    options: &BackendOptions,
    attempt: usize,
    listener: Listener,
) -> Result<(Box<dyn Runner>, Loaded)> {
    let file = source.read()?;
    let bytes = header.engine_in(&file, source)?;
    let installed = discover::installed(options)?;
    let candidates = discover::candidates(header, &installed);
    let has_runtime = candidates.first().is_some_and(|library| library.may_have_built(header));
    let gpu = Gpu::open(options.device)
        .map_err(|error| load_failure::no_gpu(error, header, has_runtime))?;
    let Some(chosen) = candidates.get(attempt) else {
        return Err(load_failure::no_runtime(header, &installed));
    };
    listener(Event::RuntimesLeft(candidates.len() - attempt - 1));

    let library = Library::open(chosen.clone())?;
    let title = library.title();
    let device = gpu.name()?;
    let runtime = Runtime::new(&library, gpu)?;
    let trusted_digest = options.consent_for(bytes);
    if trusted_digest.is_some() {
        runtime.allow_host_code();
    }
    let (stock_plugins, dynamic_plugins) = library.register_plugins(&options.plugins)?;
    let version = library.full_version();
    let platform = Platform::here();
    let (engine, lean_runtime) = match Engine::deserialize(&runtime, header, bytes) {
        Some(engine) => (engine, None),
        None => {
            let attempt = Attempt {
                header,
                runtime: &title,
                version,
                gpu: &device,
                stock_plugins: &stock_plugins,
                engine: bytes,
                platform,
            };
            let mut refusal = attempt.explain_failure(logger::take().lines);
            // A version-compatible engine may have been built without its lean runtime inside.
            let lean = discover::lean_runtime(header, options)?.filter(|lean| *lean != chosen.path);
            let lean_runtime = lean.as_ref().and_then(|lean| runtime.load_lean(lean));
            match lean_runtime.and_then(|lean| Engine::deserialize(&lean, header, bytes)) {
                Some(engine) => (engine, lean),
                None => {
                    refusal.log.extend(logger::take().lines);
                    return Err(refusal);
                }
            }
        }
    };
    if engine.is_stripped_of_weights() {
        return Err(load_failure::stripped_of_weights());
    }
    debug!(bytes = bytes.len(), profiles = engine.profile_count(), "Deserialized the engine");

    let mut info = describe(&engine, header, file.len())?;
    let config = if options.is_for_timing {
        RuntimeConfig::with_eager_specialization(&engine)
    } else {
        None
    };
    let context = ExecutionContext::new(engine, config)?;
    name_data_dependent_axes(&context, &mut info.outputs);

    let notices = library.notice.into_iter().collect();
    let tensorrt = EngineLoading {
        runtime_version: Some(version),
        edition: chosen.edition,
        platform,
        trusted_digest,
        lean_runtime,
        plugins: options.plugins.clone(),
        dynamic_plugins,
    };
    let loaded =
        Loaded { info, backend: Backend::TensorRt, runtime: title, device, notices, tensorrt };
    Ok((Box::new(context), loaded))
}

/// Adds what only the deserialized engine knows to what the file's header says.
fn describe(engine: &Engine, header: &EngineHeader, file_bytes: usize) -> Result<ModelInfo> {
    let (inputs, outputs): (Vec<_>, Vec<_>) =
        engine.io_tensors()?.into_iter().partition(IoTensor::is_input);
    let mut profiles = Vec::new();
    for number in 0..engine.profile_count() {
        let mut profile = Profile::new();
        for input in &inputs {
            let name = &input.info().name;
            let range = engine.shape_range(input, number);
            debug!(
                min = %text::shape(&range.min),
                opt = %text::shape(&range.opt),
                max = %text::shape(&range.max),
                "Profile {number} of \"{name}\"",
            );
            profile.insert(name.clone(), range);
        }
        profiles.push(profile);
    }
    let device_bytes = Some(engine.device_bytes());
    let mut info = ModelInfo {
        inputs: inputs.iter().map(|input| input.info().clone()).collect(),
        outputs: outputs.iter().map(|output| output.info().clone()).collect(),
        profiles,
        details: Details { file_bytes, device_bytes, ..Details::default() },
        ..header.info()
    };
    info.mark_output_axes_that_vary_by_profile();
    Ok(info)
}

/// Names the axes that stay unknown once the inputs have shapes, so that none is taken for the
/// batch.
fn name_data_dependent_axes(context: &ExecutionContext, outputs: &mut [TensorInfo]) {
    if !outputs.iter().any(TensorInfo::is_dynamic) || !context.ensure_input_shapes() {
        return;
    }
    for (output, sizes) in outputs.iter_mut().zip(context.output_shapes()) {
        for (axis, size) in output.shape.iter_mut().zip(sizes) {
            if size < 0 {
                *axis = Axis::data_dependent();
            }
        }
    }
}
