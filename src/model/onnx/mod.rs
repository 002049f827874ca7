//! An ONNX file's inputs, outputs and metadata.
//!
//! Types come from here rather than from a backend, which may narrow them.

mod proto;
mod rewrite;

use std::collections::{BTreeSet, HashSet};

use prost::Message;

use self::proto::{Graph, Model, ValueInfo};
pub use self::rewrite::{with_kernel_shapes, with_weight_files_ending};
use super::{Axis, Details, Format, Layer, ModelInfo, TensorInfo};
use crate::error::{Error, ErrorKind, Result};
use crate::tensor::DType;

/// Whether a file begins as ONNX files do: with a small `ir_version`, then another model field.
pub fn starts_like_onnx(start: &[u8]) -> bool {
    matches!(start, [0x08, 1..=0x7f, 0x12 | 0x1a | 0x22 | 0x28 | 0x32 | 0x3a | 0x42 | 0x72, ..])
}

/// Returns `None` if the bytes are not an ONNX model.
pub fn describe(bytes: &[u8]) -> Option<Result<ModelInfo>> {
    let mut model = Model::decode(bytes).ok()?;
    let graph = model.graph.take().filter(|graph| !graph.outputs.is_empty())?;
    let details = Details { file_bytes: bytes.len(), ..details(&model, &graph) };
    // Older exporters list every weight among the inputs.
    let weights: HashSet<&str> = graph.weights.iter().map(|weight| weight.name.as_str()).collect();
    let inputs = graph.inputs.iter().filter(|input| !weights.contains(input.name.as_str()));
    let info = || {
        Ok(ModelInfo {
            format: Format::Onnx,
            metadata: model.metadata.into_iter().map(|entry| (entry.key, entry.value)).collect(),
            inputs: inputs.map(tensor_info).collect::<Result<_>>()?,
            outputs: graph.outputs.iter().map(tensor_info).collect::<Result<_>>()?,
            details,
            ..ModelInfo::default()
        })
    };
    Some(info())
}

fn details(model: &Model, graph: &Graph) -> Details {
    let producer = format!("{} {}", model.producer, model.producer_version).trim().to_owned();
    let opsets = model.opsets.iter().map(|opset| {
        let domain = if opset.domain.is_empty() { "ai.onnx" } else { &opset.domain };
        format!("{domain} {}", opset.version)
    });
    let locations = graph
        .weights
        .iter()
        .flat_map(|weight| &weight.external)
        .filter(|entry| entry.key == "location");
    let layers = graph.nodes.iter().map(|node| Layer {
        name: node.name.clone(),
        kind: Some(node.operator.clone()),
        precision: None,
        outputs: Some(node.outputs.join(", ")),
    });
    Details {
        producer: Some(producer).filter(|producer| !producer.is_empty()),
        opsets: opsets.collect(),
        external_data: Vec::from_iter(
            locations.map(|entry| entry.value.clone()).collect::<BTreeSet<_>>(),
        ),
        layers: layers.collect(),
        ..Details::default()
    }
}

fn tensor_info(value: &ValueInfo) -> Result<TensorInfo> {
    let tensor = value.kind.as_ref().and_then(|kind| kind.tensor.as_ref());
    let dtype = tensor.and_then(|tensor| dtype(tensor.element));
    let (Some(tensor), Some(dtype)) = (tensor, dtype) else {
        return Err(Error::new(
            ErrorKind::Model,
            format!("\"{}\" is not a tensor of a numeric type that enginescope reads.", value.name),
            "Export the model with plain tensors as inputs and outputs, not sequences, maps or \
             strings.",
        ));
    };
    let axes = tensor.shape.iter().flat_map(|shape| &shape.axes);
    let shape = axes.map(|axis| match axis.size {
        Some(size) if size > 0 => Axis::from_signed(size),
        _ => Axis::Dynamic(axis.name.clone().filter(|name| !name.is_empty())),
    });
    Ok(TensorInfo::linear(&value.name, dtype, shape.collect()))
}

fn dtype(element: i32) -> Option<DType> {
    Some(match element {
        1 => DType::Float32,
        2 => DType::Uint8,
        3 => DType::Int8,
        4 => DType::Uint16,
        5 => DType::Int16,
        6 => DType::Int32,
        7 => DType::Int64,
        9 => DType::Bool,
        10 => DType::Float16,
        11 => DType::Float64,
        16 => DType::Bfloat16,
        _ => return None,
    })
}
