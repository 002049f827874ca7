//! TensorRT, loaded at run time and called through its C++ vtables, so that one binary serves every
//! version and builds with no SDK.
//!
//! `tables` has the numbers, `abi` makes raw calls of them, and the rest owns what they return.

mod abi;
mod cuda;
mod discover;
mod engine;
mod failure;
mod library;
mod logger;
mod memory;
mod runner;
#[rustfmt::skip]
mod tables;

use self::cuda::Gpu;
use self::engine::Engine;
use self::failure::Refuser;
use self::library::Library;
use self::runner::EngineRunner;
use super::{Backend, BackendOptions, Loaded, Runner};
use crate::error::Result;
use crate::model::{EngineHeader, ModelSource};

pub fn load(
    source: &ModelSource,
    header: &EngineHeader,
    options: &BackendOptions,
) -> Result<(Box<dyn Runner>, Loaded)> {
    let bytes = source.read()?;
    let bytes = header.engine_in(&bytes, source)?;
    // A path that the user named is checked first; with no driver, installing TensorRT is no help.
    discover::installed(options.tensorrt.as_deref())?;
    let gpu = Gpu::open(options.device)?;
    let library = Library::open(discover::best_for(header, options.tensorrt.as_deref())?)?;
    let (runtime, device) = (library.title(), gpu.name()?);

    let Some(engine) = Engine::deserialize(library.create_runtime()?, bytes) else {
        let refuser = Refuser { title: &runtime, version: library.abi.version, gpu: &device };
        return Err(failure::refused(header, &refuser, logger::take().lines));
    };
    let ports = engine.ports()?;
    let info = engine.describe(&ports, header.info());
    let runner = EngineRunner::new(engine, ports, gpu)?;
    let notices = library.notice.into_iter().collect();
    Ok((Box::new(runner), Loaded { info, backend: Backend::TensorRt, runtime, device, notices }))
}
