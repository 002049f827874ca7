use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::util::choice::choice;

choice! {
    Backend {
        /// TensorRT for an engine; for ONNX, ONNX Runtime if it is found, else the built-in one
        Auto = ("auto", "Auto"),
        /// NVIDIA's runtime, for engines
        TensorRt = ("tensorrt", "TensorRT"),
        /// ONNX on the CPU, or on the GPU if its CUDA provider is there
        OnnxRuntime = ("onnxruntime", "ONNX Runtime"),
        /// ONNX on the CPU, with nothing to install
        Builtin = ("builtin", "Built-in"),
    }
}

/// Paths are those of the machine that the worker runs on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
pub struct BackendOptions {
    /// What runs the model; if it fails, nothing runs in its place
    #[arg(long, default_value_t)]
    pub backend: Backend,
    /// TensorRT's library, or its folder [default: searched for]
    #[arg(long, value_name = "PATH", env = "ENGINESCOPE_TENSORRT")]
    pub tensorrt: Option<PathBuf>,
    /// ONNX Runtime's library, or its folder [default: searched for]
    #[arg(long, value_name = "PATH", env = "ENGINESCOPE_ONNXRUNTIME")]
    pub onnxruntime: Option<PathBuf>,
    /// The GPU to use, as CUDA numbers them
    #[arg(long, value_name = "N", default_value_t)]
    pub device: usize,
    /// A library of TensorRT plugins to load; may be repeated
    #[arg(long = "plugin", value_name = "PATH")]
    pub plugins: Vec<PathBuf>,
    /// Let an engine run the CPU code inside it. Only for engines that you trust
    #[arg(long)]
    pub allow_host_code: bool,
    /// The lean runtime for a version-compatible engine that holds none [default: searched for]
    #[arg(long, value_name = "PATH")]
    pub lean_runtime: Option<PathBuf>,
    /// Lets only the engine with this SHA-256 digest run host code, whatever the flag says.
    #[arg(skip)]
    pub trusted_digest: Option<String>,
    /// These are searched for runtimes before the usual places.
    #[arg(skip)]
    pub folders: Vec<PathBuf>,
    /// Accepts a slow first run, so that later ones are at full speed.
    #[arg(skip)]
    pub is_for_timing: bool,
}

pub fn digest_of(engine: &[u8]) -> String {
    format!("{:x}", Sha256::digest(engine))
}

impl BackendOptions {
    /// The engine's digest, if its host code may run. Consent is for a content, never for a path.
    pub fn consent_for(&self, engine: &[u8]) -> Option<String> {
        match &self.trusted_digest {
            Some(trusted) => Some(digest_of(engine)).filter(|own| own == trusted),
            None => self.allow_host_code.then(|| digest_of(engine)),
        }
    }

    /// Whether ONNX Runtime was asked for, so that the built-in backend may not take its place.
    pub fn requires_onnxruntime(&self) -> bool {
        self.backend == Backend::OnnxRuntime || self.onnxruntime.is_some()
    }

    /// Makes every path absolute, so that the options hold in any working folder.
    #[must_use]
    pub fn absolute(mut self) -> Self {
        let lists = self.plugins.iter_mut().chain(&mut self.folders);
        for path in lists
            .chain(&mut self.tensorrt)
            .chain(&mut self.onnxruntime)
            .chain(&mut self.lean_runtime)
        {
            *path = std::path::absolute(&path).unwrap_or_else(|_| path.clone());
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn consent_to_host_code_holds_only_for_the_content_that_it_was_given_for() {
        assert_eq!(BackendOptions::default().consent_for(b"abc"), None);
        let flag = BackendOptions { allow_host_code: true, ..BackendOptions::default() };
        let trusted_digest = flag.consent_for(b"abc");
        assert!(trusted_digest.as_ref().unwrap().starts_with("ba7816bf8f01cfea"));
        let afterwards = BackendOptions { trusted_digest, ..flag };
        assert!(afterwards.consent_for(b"abc").is_some());
        assert_eq!(afterwards.consent_for(b"abd"), None);
    }
}
