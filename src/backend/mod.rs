//! The runtimes that run models. They live in the worker's process, and trust the shapes they are
//! given to have been checked against the model's.

#![warn(clippy::undocumented_unsafe_blocks)]

#[cfg(all(feature = "gui", not(fuzzing)))]
pub mod allocator;
mod builtin;
mod evaluator;
mod library_name;
mod nvjpeg;
mod onnxruntime;
mod options;
pub mod os;
mod platform;
mod search;
mod survey;
mod tensorrt;
mod timing;

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tracing::warn;

pub use self::evaluator::Evaluator;
pub use self::nvjpeg::{Job as JpegJob, Nvjpeg};
pub use self::options::{Backend, BackendOptions};
pub use self::platform::{Edition, Platform};
pub use self::survey::{Driver, GpuInfo, Runtime, Survey};
pub use self::tensorrt::build;
pub use self::tensorrt::releases as tensorrt_releases;
pub use self::timing::{LayerTime, Repetition, RunTimings, Timed, TimedRun};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Layer, ModelFile, ModelInfo, ModelSource, Version};
use crate::tensor::{KeptInput, Named};
use crate::util::{text, timed};

/// The name of the device, for a backend that uses no GPU.
const CPU: &str = "CPU";

pub trait Runner {
    /// Returns every output, in the model's order.
    fn run(&mut self, inputs: &[Named], profile: usize) -> Result<(Vec<Named>, RunTimings)>;

    /// Runs with one input that is written where it lies on the GPU. Returns `None` if the model
    /// cannot take it so.
    fn run_from_device(
        &mut self,
        _input: &DeviceInput,
        _others: &[Named],
        _profile: usize,
    ) -> Result<Option<(Vec<Named>, RunTimings)>> {
        Ok(None)
    }

    /// Returns the layers, if only the runtime knows them.
    fn layers(&self) -> Option<Vec<Layer>> {
        None
    }

    /// Runs the same inputs again and again.
    fn time(&mut self, inputs: &[Named], profile: usize, repetition: Repetition) -> Result<Timed> {
        let plain = repetition.run(|| {
            let (result, total) = timed(|| self.run(inputs, profile));
            let (_, stages) = result?;
            Ok(TimedRun { stages, total })
        })?;
        Ok(Timed { plain, graph: None })
    }

    /// Returns no layers if the runtime has no profiler.
    fn time_layers(&mut self, _inputs: &[Named], _profile: usize) -> Result<Vec<LayerTime>> {
        Ok(Vec::new())
    }
}

pub struct DeviceInput<'a> {
    pub input: &'a KeptInput,
    /// Writes the whole tensor at a device address, and waits for that.
    pub fill: &'a dyn Fn(u64) -> Result<()>,
}

/// A model that is ready to run, and what runs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loaded {
    pub info: ModelInfo,
    /// This is never `Auto`.
    pub backend: Backend,
    /// For example, `TensorRT 10.7.0`.
    pub runtime: String,
    /// For example, `NVIDIA GeForce RTX 4090`.
    pub device: String,
    /// The user should know these, though nothing failed.
    pub notices: Vec<String>,
    #[serde(default)]
    pub tensorrt: EngineLoading,
}

/// What it took to load an engine, for whatever must load it again. It is empty for ONNX.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EngineLoading {
    pub runtime_version: Option<Version>,
    pub edition: Edition,
    pub platform: Platform,
    /// The engine's digest, if it was allowed to run host code.
    pub trusted_digest: Option<String>,
    /// The lean runtime that was loaded for a version-compatible engine with none inside.
    pub lean_runtime: Option<PathBuf>,
    /// The user's plugin libraries, by their full paths.
    pub plugins: Vec<PathBuf>,
    /// Those of them that TensorRT's registry had to load.
    pub dynamic_plugins: Vec<PathBuf>,
}

/// Says which runtime built an engine, and for which GPU.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Built {
    pub runtime: String,
    /// This is `None` if TensorRT-RTX had no GPU, and built for all those that it supports.
    pub device: Option<String>,
    pub warnings: Vec<String>,
    /// Says how the ONNX file was converted to float16, if it had to be.
    #[serde(skip)]
    pub conversion: Option<String>,
    #[serde(skip)]
    pub keep_float32: Vec<String>,
}

impl Built {
    pub fn sentence(&self) -> String {
        let device = self.device.as_deref().unwrap_or("the RTX GPUs that it supports");
        let built = format!("Built by {} for {device}.", self.runtime);
        text::joined([&built].into_iter().chain(&self.conversion), " ")
    }
}

/// A report from a request that is still being worked on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    Progress(Progress),
    /// Says how many more runtimes can be tried if this one refuses the engine or crashes.
    RuntimesLeft(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub doing: String,
    /// The finished share of the work, from 0 to 1, if it is known.
    pub share: Option<f32>,
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.doing)?;
        if let Some(share) = self.share {
            write!(f, " · {:.0}%", share * 100.0)?;
        }
        Ok(())
    }
}

pub type Listener<'a> = &'a (dyn Fn(Event) + Sync);

/// `attempt` counts through the runtimes that may suit an engine, likeliest first.
pub fn load(
    source: &ModelSource,
    options: &BackendOptions,
    attempt: usize,
    listener: Listener,
) -> Result<(Box<dyn Runner>, Loaded)> {
    let (runner, mut loaded) = match (ModelFile::read(source)?, options.backend) {
        (ModelFile::Engine(header), Backend::Auto | Backend::TensorRt) => {
            tensorrt::load(source, &header, options, attempt, listener)
        }
        (ModelFile::Engine(_), backend) => Err(Error::new(
            ErrorKind::Choice,
            format!("{source} is a TensorRT engine, which the {backend} backend cannot run."),
            "Open the ONNX file that it was built from, or leave the backend on auto.",
        )),
        (ModelFile::Onnx(_), Backend::TensorRt) => Err(Error::new(
            ErrorKind::Choice,
            format!("{source} is an ONNX model, and TensorRT runs only engines."),
            "Build an engine from it first (enginescope build), or leave the backend on auto.",
        )),
        (ModelFile::Onnx(info), Backend::Builtin) => builtin::load(source, *info),
        (ModelFile::Onnx(info), Backend::Auto | Backend::OnnxRuntime) => {
            load_onnx(source, *info, options)
        }
    }?;
    loaded.notices.extend(loaded.info.prefix_remark().map(str::to_owned));
    loaded.notices.extend(unused_options(options, &loaded));
    Ok((runner, loaded))
}

fn unused_options(options: &BackendOptions, loaded: &Loaded) -> Vec<String> {
    let is_onnx = loaded.backend != Backend::TensorRt;
    let flags = [
        ("--device", options.device != 0 && loaded.device == CPU, "runs this model on the CPU"),
        ("--plugin", is_onnx && !options.plugins.is_empty(), "takes no TensorRT plugins"),
        (
            "--lean-runtime",
            options.lean_runtime.is_some() && loaded.tensorrt.lean_runtime.is_none(),
            "needs none for this model",
        ),
    ];
    let sentence = |(flag, _, why)| format!("{flag} is not used: {} {why}.", loaded.runtime);
    flags.into_iter().filter(|(_, is_unused, _)| *is_unused).map(sentence).collect()
}

fn load_onnx(
    source: &ModelSource,
    info: ModelInfo,
    options: &BackendOptions,
) -> Result<(Box<dyn Runner>, Loaded)> {
    let is_required = options.requires_onnxruntime();
    let Some(runtime) = onnxruntime::runtimes(options)?.into_iter().next() else {
        return if is_required {
            Err(onnxruntime::not_found())
        } else {
            builtin::load(source, info)
        };
    };
    match onnxruntime::load(source, info.clone(), &runtime.path, options.device) {
        Err(error) if !is_required => {
            warn!("Trying the built-in backend instead: {}", error.cause);
            let Ok((runner, mut loaded)) = builtin::load(source, info) else { return Err(error) };
            loaded.notices.push(format!("{} The built-in backend runs it instead.", error.cause));
            Ok((runner, loaded))
        }
        result => result,
    }
}

fn run_failed(error: impl fmt::Display) -> Error {
    let reason = error.to_string();
    Error::new(
        ErrorKind::Model,
        format!("The model failed on this input: {}.", reason.trim_end_matches(['.', '\n'])),
        "Many models need sides that are a multiple of 4, 8 or 32: try that, or another size.",
    )
}
