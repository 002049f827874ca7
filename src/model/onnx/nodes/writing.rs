//! Making a whole new model from a graph.

use std::collections::HashSet;

use prost::Message;
use prost::bytes::Bytes;

use super::slices::LEAST_IR_VERSION;
use super::{Graph, Model, Node, NodeGraph, order};
use crate::error::{Error, ErrorKind, Result};
use crate::model::onnx::proto::ValueInfo;
use crate::util::text;

/// Protocol buffers end here.
const MAX_FILE_BYTES: usize = i32::MAX as usize;

impl NodeGraph {
    /// Returns a copy that also gives these tensors as outputs. Their types must be known.
    pub fn with_outputs(&self, tensors: &[String]) -> Self {
        let mut copy = self.clone();
        for name in tensors.iter().filter(|name| !self.is_output(name)) {
            let element = self.elements.get(name);
            copy.graph.outputs.extend(element.map(|&element| ValueInfo::of(name, element)));
        }
        copy
    }

    /// Returns a model with the same inputs, outputs and metadata, but with other nodes. It has
    /// `new_weights`, and those of this one's that are still read.
    pub(super) fn with_nodes(&self, nodes: Vec<Node>, new_weights: Vec<Bytes>) -> Result<Self> {
        let made: HashSet<_> = nodes.iter().flat_map(|node| node.outputs.clone()).collect();
        let outputs = self.graph.outputs.iter().map(|output| output.name.clone());
        let mut weights = new_weights;
        let mut seen = HashSet::new();
        for name in nodes.iter().flat_map(order::tensors_read_by).chain(outputs) {
            if self.is_stored(&name) && !made.contains(&name) && seen.insert(name.clone()) {
                weights.push(self.as_initializer(&name)?);
            }
        }
        let inputs = self.graph.inputs.iter().filter(|input| !self.is_stored(&input.name));
        // The inner types may have changed, so only those of unknown nodes are written.
        let is_of_unknown_node = |value: &&ValueInfo| {
            self.producer(&value.name).is_some_and(|id| !self.node(id).is_standard())
        };
        let graph = Graph {
            name: self.graph.name.clone(),
            nodes,
            weights,
            inputs: inputs.cloned().collect(),
            outputs: self.graph.outputs.clone(),
            inner_values: self
                .graph
                .inner_values
                .iter()
                .filter(is_of_unknown_node)
                .cloned()
                .collect(),
            sparse_weights: self.graph.sparse_weights.clone(),
        };
        let ir_version = self.model.ir_version.max(LEAST_IR_VERSION);
        let model = Model { ir_version, graph: Some(graph), ..self.model.clone() };
        Self::new(self.source.clone(), self.info.clone(), model)
    }

    /// Returns the model as one file, with all its weights inside.
    pub fn to_file(&self) -> Result<Vec<u8>> {
        let whole = self.with_nodes(self.nodes().to_vec(), Vec::new())?;
        let model = Model { graph: Some(whole.graph), ..whole.model };
        if model.encoded_len() > MAX_FILE_BYTES {
            let size = text::bytes(model.encoded_len());
            return Err(Error::new(
                ErrorKind::Memory,
                format!("The new model would be {size}, which is more than an ONNX file holds."),
                "Convert it with a tool that writes external data, keeping the same nodes in float32.",
            ));
        }
        Ok(model.encode_to_vec())
    }
}
