//! Things that run models. They live in the worker's process, and trust the shapes they are given
//! to have been checked against the model's.

mod builtin;
mod search;
mod tensorrt;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::model::{ModelFile, ModelInfo, ModelSource};
use crate::tensor::Named;
use crate::util::choice::choice;

choice! {
    Backend {
        /// TensorRT for an engine, and the CPU for ONNX
        Auto = ("auto", "Auto"),
        /// NVIDIA's runtime, for engines
        TensorRt = ("tensorrt", "TensorRT"),
        /// ONNX on the CPU, with nothing to install
        Builtin = ("builtin", "Built-in"),
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
pub struct BackendOptions {
    /// What runs the model; if it fails, nothing runs in its place
    #[arg(long, default_value_t)]
    pub backend: Backend,
    /// TensorRT's library, or its folder [default: searched for]
    #[arg(long, value_name = "PATH", env = "ENGINESCOPE_TENSORRT")]
    pub tensorrt: Option<PathBuf>,
    /// The GPU to use, as CUDA numbers them
    #[arg(long, value_name = "N", default_value_t)]
    pub device: usize,
}

pub trait Runner {
    /// Returns every output, in the model's order.
    fn run(&mut self, inputs: &[Named], profile: usize) -> Result<(Vec<Named>, RunTimings)>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunTimings {
    pub upload: Option<Duration>,
    pub infer: Duration,
    pub download: Option<Duration>,
}

/// A model that is ready to run, and what runs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loaded {
    pub info: ModelInfo,
    /// Never `Auto`.
    pub backend: Backend,
    /// `TensorRT 10.7.0`
    pub runtime: String,
    /// `NVIDIA GeForce RTX 4090`
    pub device: String,
    /// Worth telling, though nothing failed.
    pub notices: Vec<String>,
}

pub fn load(source: &ModelSource, options: &BackendOptions) -> Result<(Box<dyn Runner>, Loaded)> {
    match (ModelFile::read(source)?, options.backend) {
        (ModelFile::Onnx(info), Backend::Auto | Backend::Builtin) => builtin::load(source, info),
        (ModelFile::Engine(header), Backend::Auto | Backend::TensorRt) => {
            tensorrt::load(source, &header, options)
        }
        (ModelFile::Onnx(_), Backend::TensorRt) => Err(Error::new(
            format!("{source} is an ONNX model, and TensorRT runs only engines."),
            "Build an engine from it first, or leave the backend on auto.",
        )),
        (ModelFile::Engine(_), backend) => Err(Error::new(
            format!("{source} is a TensorRT engine, which the {backend} backend cannot run."),
            "Open the ONNX file that it was built from, or leave the backend on auto.",
        )),
    }
}
