//! An ONNX file's inputs, outputs and metadata, and what its graph says about them.
//!
//! Types come from here rather than from a backend, which may narrow them.

mod facts;
mod forms;
mod index;
pub mod nodes;
mod proto;
mod rewrite;
#[cfg(test)]
mod tests;
mod types;

use std::collections::BTreeSet;

use prost::Message;
use prost::bytes::Bytes;

use self::index::Index;
use self::proto::{Graph, Model, ValueInfo, element};
pub use self::rewrite::{for_builtin_backend, weight_file_key};
use super::{Axis, Details, Format, Layer, ModelInfo, TensorInfo};
use crate::error::{Error, ErrorKind, Result};

/// Whether a file begins as ONNX files do: with a small `ir_version`, then another model field.
pub fn starts_like_onnx(start: &[u8]) -> bool {
    matches!(start, [0x08, 1..=0x7f, 0x12 | 0x1a | 0x22 | 0x28 | 0x32 | 0x3a | 0x42 | 0x72, ..])
}

/// Returns `None` if the bytes are not an ONNX model.
pub fn describe(bytes: impl AsRef<[u8]> + Send + 'static) -> Option<Result<ModelInfo>> {
    let file_bytes = bytes.as_ref().len();
    let mut model = Model::decode(Bytes::from_owner(bytes)).ok()?;
    let graph = model.graph.take().filter(|graph| !graph.outputs.is_empty())?;
    let details = Details { file_bytes, ..details(&model, &graph) };
    let index = Index::of(&graph);
    // Older exporters list every weight among the inputs.
    let inputs = graph.inputs.iter().filter(|input| index.weight(&input.name).is_none());
    let info = || {
        let tensor_info = |value| tensor_info(&index, value);
        let inputs = inputs.map(tensor_info).collect::<Result<Vec<_>>>()?;
        let outputs = graph.outputs.iter().map(tensor_info).collect::<Result<Vec<_>>>()?;
        Ok(ModelInfo {
            format: Format::Onnx,
            metadata: model.metadata.into_iter().map(|entry| (entry.key, entry.value)).collect(),
            graph: facts::read(&graph, &index, &inputs, &outputs),
            inputs,
            outputs,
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
    let weights = graph.with_subgraphs().into_iter().flat_map(Graph::all_weights);
    let locations = weights.filter_map(|weight| weight.external("location").map(str::to_owned));
    let layers = graph.nodes.iter().map(|node| Layer {
        name: node.name.clone(),
        kind: Some(node.operator.clone()),
        precision: None,
        outputs: Some(node.outputs.join(", ")),
    });
    Details {
        producer: Some(producer).filter(|producer| !producer.is_empty()),
        opsets: opsets.collect(),
        external_data: Vec::from_iter(locations.collect::<BTreeSet<_>>()),
        layers: layers.collect(),
        ..Details::default()
    }
}

fn tensor_info(index: &Index, value: &ValueInfo) -> Result<TensorInfo> {
    let is_other_than_tensor = value.kind.is_some() && value.tensor().is_none();
    let element = types::element_of(index, &value.name);
    if element.is_none() && !is_other_than_tensor {
        return Err(Error::new(
            ErrorKind::Model,
            format!("The model does not say which type \"{}\" has.", value.name),
            "Give it one in the file, for example with onnx.helper.make_tensor_value_info.",
        ));
    }
    let Some(dtype) = element.filter(|_| !is_other_than_tensor).and_then(element::dtype) else {
        return Err(Error::new(
            ErrorKind::Model,
            format!("\"{}\" is not a tensor of a numeric type that enginescope reads.", value.name),
            "Export the model with plain tensors as inputs and outputs, not sequences, maps or \
             strings.",
        ));
    };
    let tensor = index.declared(&value.name).or(value.tensor());
    let axes =
        tensor.and_then(|tensor| tensor.shape.as_ref()).into_iter().flat_map(|shape| &shape.axes);
    let shape = axes.map(|axis| match axis.size {
        Some(size) if size > 0 => Axis::from_signed(size),
        _ => Axis::Dynamic(axis.name.clone().filter(|name| !name.is_empty())),
    });
    Ok(TensorInfo::linear(&value.name, dtype, shape.collect()))
}
