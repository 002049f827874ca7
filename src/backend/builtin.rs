//! ONNX on the CPU through `rten`, which is compiled in.

use rten::{DataType, NodeId, Value, ValueType, ValueView};

use super::{Backend, Loaded, RunTimings, Runner, run_failed};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{self, ModelInfo, ModelSource, TensorInfo};
use crate::tensor::{DType, Named, Tensor};
use crate::util::{files, timed};

pub const NAME: &str = "Built-in";
const USE_ONNX_RUNTIME: &str =
    "Use ONNX Runtime: run `pip install onnxruntime` in the active environment.";

struct Builtin {
    model: rten::Model,
    outputs: Vec<TensorInfo>,
    takes_any_size: bool,
}

pub fn load(source: &ModelSource, info: ModelInfo) -> Result<(Box<dyn Runner>, Loaded)> {
    let refusal = |why: String| {
        Error::new(
            ErrorKind::Model,
            format!("The built-in backend cannot run {source}: {why}."),
            USE_ONNX_RUNTIME,
        )
    };
    let bytes = model::for_builtin_backend(&source.read()?).map_err(refusal)?;
    let mut options = rten::ModelOptions::with_all_ops();
    for name in &info.details.external_data {
        options
            .external_data(&model::weight_file_key(name), files::read(&source.weight_file(name)?)?);
    }
    let model = options.load(bytes).map_err(|error| refusal(error.to_string()))?;
    let mut axes = info.inputs.iter().flat_map(|input| input.shape.iter().skip(1));
    let takes_any_size = axes.any(|axis| axis.fixed().is_none());
    let runner = Builtin { model, outputs: info.outputs.clone(), takes_any_size };
    let loaded = Loaded {
        tensorrt: Default::default(),
        info,
        backend: Backend::Builtin,
        runtime: NAME.into(),
        device: super::CPU.into(),
        notices: Vec::new(),
    };
    Ok((Box::new(runner), loaded))
}

/// Runs a model once, with none of its nodes fused.
pub fn evaluate(model: &[u8], inputs: &[Named], outputs: &[String]) -> Result<Vec<Tensor>> {
    let refusal = |why: String| {
        Error::new(
            ErrorKind::Model,
            format!("The built-in backend cannot run it: {why}."),
            USE_ONNX_RUNTIME,
        )
    };
    let bytes = model::for_builtin_backend(model).map_err(refusal)?;
    let model = rten::ModelOptions::with_all_ops().enable_optimization(false).load(bytes);
    let model = model.map_err(|error| refusal(error.to_string()))?;
    run(&model, inputs, outputs.iter().map(String::as_str))
}

impl Runner for Builtin {
    fn run(&mut self, inputs: &[Named], _profile: usize) -> Result<(Vec<Named>, RunTimings)> {
        let names = self.outputs.iter().map(|output| output.name.as_str());
        let (tensors, infer) = timed(|| run(&self.model, inputs, names));
        let tensors = tensors.map_err(|mut error| {
            // With fixed sizes the input cannot be at fault, so it is `rten` that lacks something.
            if error.kind == ErrorKind::Model && !self.takes_any_size {
                error.next_step = USE_ONNX_RUNTIME.into();
            }
            error
        });
        let mut outputs = Vec::new();
        for (info, tensor) in self.outputs.iter().zip(tensors?) {
            outputs.push(Named { name: info.name.clone(), tensor: tensor.into_type(info.dtype)? });
        }
        Ok((outputs, RunTimings { infer, ..RunTimings::default() }))
    }
}

/// `rten` narrows int64, bool and float16, so inputs are cast here, and outputs by the caller.
fn run<'a>(
    model: &rten::Model,
    inputs: &[Named],
    outputs: impl Iterator<Item = &'a str>,
) -> Result<Vec<Tensor>> {
    let node = |name: &str| model.node_id(name).map_err(run_failed);
    let mut narrowed = Vec::new();
    for Named { name, tensor } in inputs {
        let node = node(name)?;
        narrowed.push((node, tensor.cast(narrowed_type(model, node))?));
    }
    let mut views = Vec::new();
    for (node, tensor) in &narrowed {
        views.push((*node, view_of(tensor)?.into()));
    }
    let outputs = outputs.map(node).collect::<Result<Vec<_>>>()?;
    model.run(views, &outputs, None).map_err(run_failed)?.into_iter().map(tensor_of).collect()
}

fn narrowed_type(model: &rten::Model, node: NodeId) -> DType {
    match model.node_info(node).and_then(|info| info.dtype()) {
        Some(ValueType::Tensor(DataType::Int32)) => DType::Int32,
        Some(ValueType::Tensor(DataType::Int8)) => DType::Int8,
        Some(ValueType::Tensor(DataType::UInt8)) => DType::Uint8,
        _ => DType::Float32,
    }
}

fn view_of(tensor: &Tensor) -> Result<ValueView<'_>> {
    let shape = tensor.shape();
    match tensor.dtype() {
        DType::Int32 => {
            ValueView::from_shape(shape, tensor.values::<i32>()).map_err(Error::internal)
        }
        DType::Int8 => ValueView::from_shape(shape, tensor.values::<i8>()).map_err(Error::internal),
        DType::Uint8 => {
            ValueView::from_shape(shape, tensor.values::<u8>()).map_err(Error::internal)
        }
        _ => ValueView::from_shape(shape, tensor.values::<f32>()).map_err(Error::internal),
    }
}

fn tensor_of(value: Value) -> Result<Tensor> {
    use rten_tensor::prelude::*;

    match value {
        Value::FloatTensor(found) => Tensor::from_values(found.shape().to_vec(), &found.to_slice()),
        Value::Int32Tensor(found) => Tensor::from_values(found.shape().to_vec(), &found.to_slice()),
        Value::Int8Tensor(found) => Tensor::from_values(found.shape().to_vec(), &found.to_slice()),
        Value::UInt8Tensor(found) => Tensor::from_values(found.shape().to_vec(), &found.to_slice()),
        _ => Err(Error::internal("an output that is not a tensor")),
    }
}
