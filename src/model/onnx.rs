//! An ONNX file's inputs, outputs and metadata.
//!
//! Types come from here rather than from a backend, which may narrow them. Only the fields below
//! are decoded, so weights are skipped rather than copied.

use std::collections::HashSet;

use prost::Message;

use super::{Axis, Format, ModelInfo, TensorInfo};
use crate::error::{Error, Result};
use crate::tensor::{DType, MemoryFormat};

/// Whether a file begins as ONNX files do: with a small `ir_version`, then another model field.
pub fn starts_like_onnx(start: &[u8]) -> bool {
    matches!(start, [0x08, 1..=0x7f, 0x12 | 0x1a | 0x22 | 0x28 | 0x32 | 0x3a | 0x42 | 0x72, ..])
}

/// `None` if the bytes are no ONNX model.
pub fn describe(bytes: &[u8]) -> Option<Result<ModelInfo>> {
    let model = Model::decode(bytes).ok()?;
    let graph = model.graph.filter(|graph| !graph.outputs.is_empty())?;
    // Older exporters list every weight among the inputs.
    let weights: HashSet<&str> = graph.weights.iter().map(|weight| weight.name.as_str()).collect();
    let inputs = graph.inputs.iter().filter(|input| !weights.contains(input.name.as_str()));
    let info = || {
        Ok(ModelInfo {
            format: Format::Onnx,
            metadata: model.metadata.into_iter().map(|entry| (entry.key, entry.value)).collect(),
            inputs: inputs.map(tensor_info).collect::<Result<_>>()?,
            outputs: graph.outputs.iter().map(tensor_info).collect::<Result<_>>()?,
            ..ModelInfo::default()
        })
    };
    Some(info())
}

fn tensor_info(value: &ValueInfo) -> Result<TensorInfo> {
    let tensor = value.kind.as_ref().and_then(|kind| kind.tensor.as_ref());
    let Some((tensor, dtype)) = tensor.and_then(|tensor| Some((tensor, dtype(tensor.element)?)))
    else {
        return Err(Error::new(
            format!("\"{}\" is not a tensor of a numeric type that enginescope reads.", value.name),
            "Export the model with plain tensors as inputs and outputs, not sequences, maps or strings.",
        ));
    };
    let axes = tensor.shape.iter().flat_map(|shape| &shape.axes);
    let shape = axes.map(|axis| match axis.size {
        Some(size) if size > 0 => Axis::from_signed(size),
        _ => Axis::Dynamic(axis.name.clone().filter(|name| !name.is_empty())),
    });
    let name = value.name.clone();
    Ok(TensorInfo { name, dtype, shape: shape.collect(), format: MemoryFormat::Linear })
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

#[derive(Message)]
struct Model {
    #[prost(message, optional, tag = "7")]
    graph: Option<Graph>,
    #[prost(message, repeated, tag = "14")]
    metadata: Vec<Entry>,
}

#[derive(Message)]
struct Entry {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(string, tag = "2")]
    value: String,
}

#[derive(Message)]
struct Graph {
    #[prost(message, repeated, tag = "5")]
    weights: Vec<Weight>,
    #[prost(message, repeated, tag = "11")]
    inputs: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    outputs: Vec<ValueInfo>,
}

#[derive(Message)]
struct Weight {
    #[prost(string, tag = "8")]
    name: String,
}

#[derive(Message)]
struct ValueInfo {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, optional, tag = "2")]
    kind: Option<ValueKind>,
}

#[derive(Message)]
struct ValueKind {
    #[prost(message, optional, tag = "1")]
    tensor: Option<TensorKind>,
}

#[derive(Message)]
struct TensorKind {
    #[prost(int32, tag = "1")]
    element: i32,
    #[prost(message, optional, tag = "2")]
    shape: Option<Shape>,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = "1")]
    axes: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, optional, tag = "1")]
    size: Option<i64>,
    #[prost(string, optional, tag = "2")]
    name: Option<String>,
}
