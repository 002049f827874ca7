//! The driver, GPUs and runtimes that a machine has.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Backend, BackendOptions, Platform, onnxruntime, search, tensorrt};
use crate::error::{Error, Result};
use crate::model::Format;
use crate::util::choice::Choice;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    pub driver: Result<Driver>,
    pub runtimes: Vec<Runtime>,
    #[serde(default)]
    pub platform: Platform,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Driver {
    pub version: Option<String>,
    /// The newest version of CUDA that the driver supports.
    pub cuda: String,
    pub gpus: Vec<GpuInfo>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GpuInfo {
    pub name: String,
    pub compute_capability: String,
    pub memory_bytes: usize,
}

/// A library that runs models.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Runtime {
    pub backend: Backend,
    /// For example, `TensorRT lean`.
    pub name: String,
    /// Until the library has been probed, this holds only what its file names say.
    pub version: String,
    pub path: PathBuf,
    pub can_build: bool,
    /// Says why the library cannot be used, once it has been probed.
    pub problem: Option<Error>,
}

impl Survey {
    /// Loads no runtime, since a process can hold only one.
    pub fn take(options: &BackendOptions) -> Result<Self> {
        let unnamed = BackendOptions { tensorrt: None, onnxruntime: None, ..options.clone() };
        let mut runtimes = Vec::new();
        for list in [tensorrt::runtimes, onnxruntime::runtimes] {
            // A library that the user named comes first, and the usual places are searched too.
            runtimes.extend(list(options)?);
            runtimes.extend(list(&unnamed)?);
        }
        search::deduplicate_by_path(&mut runtimes, |runtime| &runtime.path);
        Ok(Self { driver: tensorrt::driver(), runtimes, platform: Platform::here() })
    }

    pub fn has_gpu(&self) -> bool {
        self.driver.as_ref().is_ok_and(|driver| !driver.gpus.is_empty())
    }

    /// Says how to get a backend's runtime, if there is none.
    pub fn advice_on(&self, backend: Backend) -> Option<String> {
        if self.runtimes.iter().any(|runtime| runtime.backend == backend) {
            return None;
        }
        match backend {
            Backend::TensorRt => Some(format!(
                "No TensorRT was found. {} An engine that fails to load names the version that \
                 it needs.",
                self.platform.how_to_install()
            )),
            Backend::OnnxRuntime => Some(
                "No ONNX Runtime was found. For more operators and speed, run \
                 `pip install onnxruntime`."
                    .into(),
            ),
            Backend::Auto | Backend::Builtin => None,
        }
    }
}

impl Driver {
    /// Returns a title such as `580.65.06, up to CUDA 13.0`.
    pub fn title(&self) -> String {
        format!("{}, up to CUDA {}", self.version.as_deref().unwrap_or("Installed"), self.cuda)
    }
}

impl Runtime {
    pub fn title(&self) -> String {
        format!("{} {}", self.name, self.version).trim_end().to_owned()
    }

    pub fn builds_without_gpu(&self) -> bool {
        self.name == Format::TensorRtRtx.label()
    }

    pub fn has_fp16_switch(&self) -> bool {
        self.name == Format::TensorRt.label()
            && matches!(self.version.split('.').next(), Some("8" | "10"))
    }

    /// Loads the library, and asks it for its version.
    pub fn probe(&self) -> Result<String> {
        match self.backend {
            Backend::OnnxRuntime => onnxruntime::open(&self.path).map(|(_, version)| version),
            _ => tensorrt::probe(&self.path),
        }
    }

    /// Returns options under which this runtime is used, and no other.
    pub fn chosen_in(&self, options: &BackendOptions) -> BackendOptions {
        let mut options = BackendOptions { backend: self.backend, ..options.clone() };
        if self.backend == Backend::OnnxRuntime {
            options.onnxruntime = Some(self.path.clone());
        } else {
            options.tensorrt = Some(self.path.clone());
        }
        options
    }
}
