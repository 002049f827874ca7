//! TensorRT, loaded at run time and called through its C++ vtables, so that one binary serves every
//! version and builds with no SDK.
//!
//! `tables` has the numbers, `abi` makes raw calls of them, and the rest owns what they return.

mod abi;
mod builder;
mod cuda;
mod discover;
mod engine;
mod failure;
mod inspector;
mod library;
mod logger;
mod memory;
mod monitor;
mod parser;
mod plugins;
mod profiler;
mod runner;
#[rustfmt::skip]
mod tables;

use std::path::Path;

pub use self::builder::build;
use self::cuda::Gpu;
pub use self::cuda::driver;
use self::discover::Installed;
use self::engine::Engine;
use self::failure::Refuser;
use self::library::Library;
use self::runner::EngineRunner;
use super::{Backend, BackendOptions, Event, Listener, Loaded, Runner, Runtime};
use crate::error::Result;
use crate::model::{EngineHeader, ModelSource};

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
    let has_match = candidates.first().is_some_and(|library| library.may_have_built(header));
    let gpu = Gpu::open(options.device)
        .map_err(|error| failure::without_gpu(error, header, has_match))?;
    let chosen = candidates.get(attempt).ok_or_else(|| failure::no_runtime(header, &installed))?;
    listener(Event::RuntimesLeft(candidates.len() - attempt - 1));

    let library = Library::open(chosen.clone())?;
    let (runtime, device) = (library.title(), gpu.name()?);
    let trt_runtime = library.create_runtime(options.allow_host_code)?;
    let stock_plugins = plugins::register(&library, &options.plugins)?;
    let Some(mut engine) = Engine::deserialize(trt_runtime, bytes) else {
        let refuser =
            Refuser { title: &runtime, version: library.abi.version, gpu: &device, stock_plugins };
        return Err(failure::refused(header, &refuser, logger::take().lines));
    };
    if options.is_for_timing {
        engine.wait_for_best_kernels();
    }
    let ports = engine.ports()?;
    let mut info = engine.describe(&ports, header.info());
    info.details.file_bytes = file.len();
    let runner = EngineRunner::new(engine, ports, gpu)?;
    runner.name_data_dependent_axes(&mut info.outputs);
    let notices = library.notice.into_iter().collect();
    Ok((Box::new(runner), Loaded { info, backend: Backend::TensorRt, runtime, device, notices }))
}

pub fn runtimes(options: &BackendOptions) -> Result<Vec<Runtime>> {
    Ok(discover::installed(options)?.iter().map(Installed::runtime).collect())
}

/// The version of a library, by its own account.
pub fn probe(path: &Path) -> Result<String> {
    Ok(Library::open(Installed::at(path.to_owned()))?.abi.version.to_string())
}
