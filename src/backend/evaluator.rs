//! Running small ONNX models once each, on the CPU and exactly as they are written.

use ort::environment::Environment;

use super::{Backend, BackendOptions, builtin, onnxruntime};
use crate::error::Result;
use crate::tensor::Named;

pub struct Evaluator {
    /// For example, `ONNX Runtime 1.20.1`.
    pub runtime: String,
    /// Without it, the built-in backend is used.
    onnxruntime: Option<Environment>,
}

impl Evaluator {
    pub fn new(options: &BackendOptions) -> Result<Self> {
        let builtin = Self { runtime: builtin::NAME.into(), onnxruntime: None };
        if options.backend == Backend::Builtin {
            return Ok(builtin);
        }
        let found = onnxruntime::runtimes(options)?.into_iter().next();
        match found.ok_or_else(onnxruntime::not_found).and_then(|own| onnxruntime::open(&own.path))
        {
            Ok((environment, version)) => Ok(Self {
                runtime: format!("ONNX Runtime {version}"),
                onnxruntime: Some(environment),
            }),
            Err(error) if options.requires_onnxruntime() => Err(error),
            Err(_) => Ok(builtin),
        }
    }

    /// The built-in backend may give an output in a narrower type than the model's.
    pub fn evaluate(
        &self,
        model: &[u8],
        inputs: &[Named],
        outputs: &[String],
    ) -> Result<Vec<Named>> {
        let tensors = match &self.onnxruntime {
            Some(environment) => onnxruntime::evaluate(environment, model, inputs, outputs),
            None => builtin::evaluate(model, inputs, outputs),
        };
        let named = |(name, tensor): (&String, _)| Named { name: name.clone(), tensor };
        Ok(outputs.iter().zip(tensors?).map(named).collect())
    }
}
