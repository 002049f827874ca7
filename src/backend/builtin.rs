//! ONNX on the CPU through `rten`, which is compiled in.

use rten::{DataType, NodeId, Value, ValueType, ValueView};

use super::{Backend, Loaded, RunTimings, Runner, run_failed};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{self, ModelInfo, ModelSource, TensorInfo};
use crate::tensor::{DType, Named, Tensor};
use crate::util::{files, timed};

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
        runtime: "Built-in".into(),
        device: super::CPU.into(),
        notices: Vec::new(),
    };
    Ok((Box::new(runner), loaded))
}

impl Builtin {
    fn node(&self, name: &str) -> Result<NodeId> {
        self.model.node_id(name).map_err(run_failed)
    }

    /// With fixed sizes the input cannot be at fault, so it is `rten` that lacks something.
    fn failure(&self, error: rten::RunError) -> Error {
        let mut failure = run_failed(error);
        if !self.takes_any_size {
            failure.next_step = USE_ONNX_RUNTIME.into();
        }
        failure
    }

    /// `rten` narrows int64, bool and float16, so tensors are cast on the way in and out.
    fn narrowed_type(&self, node: NodeId) -> DType {
        match self.model.node_info(node).and_then(|info| info.dtype()) {
            Some(ValueType::Tensor(DataType::Int32)) => DType::Int32,
            Some(ValueType::Tensor(DataType::Int8)) => DType::Int8,
            Some(ValueType::Tensor(DataType::UInt8)) => DType::Uint8,
            _ => DType::Float32,
        }
    }
}

impl Runner for Builtin {
    fn run(&mut self, inputs: &[Named], _profile: usize) -> Result<(Vec<Named>, RunTimings)> {
        let mut narrowed = Vec::new();
        for Named { name, tensor } in inputs {
            let node = self.node(name)?;
            narrowed.push((node, tensor.cast(self.narrowed_type(node))?));
        }
        let mut views = Vec::new();
        for (node, tensor) in &narrowed {
            views.push((*node, view_of(tensor)?.into()));
        }
        let output_nodes = self.outputs.iter().map(|output| self.node(&output.name));
        let output_nodes = output_nodes.collect::<Result<Vec<_>>>()?;

        let (values, infer) = timed(|| self.model.run(views, &output_nodes, None));
        let mut outputs = Vec::new();
        for (info, value) in self.outputs.iter().zip(values.map_err(|error| self.failure(error))?) {
            let tensor = tensor_of(value)?.into_type(info.dtype)?;
            outputs.push(Named { name: info.name.clone(), tensor });
        }
        Ok((outputs, RunTimings { infer, ..RunTimings::default() }))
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
