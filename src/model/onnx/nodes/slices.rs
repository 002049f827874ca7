//! Cutting a graph into small models that run one after another, so that every tensor can be seen.

use std::collections::HashSet;
use std::ops::Range;

use prost::Message;

use super::{Graph, Model, NodeGraph, NodeId, element, stored};
use crate::error::Result;
use crate::model::onnx::proto::ValueInfo;
use crate::tensor::{DType, Named};

/// From this version of the format on, initializers need not be listed as inputs.
pub(super) const LEAST_IR_VERSION: i64 = 4;

/// It is one node, unless that gives something which cannot be held between two runs.
pub struct Slice {
    pub nodes: Range<NodeId>,
    /// The tensors that it reads from the model's inputs and from earlier slices.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    weights: Vec<String>,
    /// Whether it can compute in float32 whatever its types are. A branch states its own types.
    pub can_widen: bool,
}

impl NodeGraph {
    /// Returns the slice that begins at a node, or `None` after the last one.
    pub fn slice_at(&self, start: NodeId) -> Option<Slice> {
        self.nodes().get(start)?;
        let mut end = start + 1;
        let mut outputs = Vec::new();
        let mut read = Vec::new();
        let mut known = HashSet::new();
        for (id, node) in self.nodes().iter().enumerate().skip(start) {
            if id == end {
                break;
            }
            read.extend(self.reads(id).iter().filter(|name| known.insert(*name)).cloned());
            for name in node.outputs.iter().filter(|name| !name.is_empty()) {
                known.insert(name);
                let last_use = self.consumers(name).last();
                if !self.can_be_held(id, name) {
                    end = end.max(last_use.map_or(0, |last| last + 1));
                } else if last_use.is_some() || name == node.output() || self.is_output(name) {
                    outputs.push(name.clone());
                }
            }
        }
        let (weights, inputs) = read.into_iter().partition(|name| self.is_stored(name));
        let nodes = &self.nodes()[start..end];
        let can_widen =
            nodes.iter().all(|node| node.is_standard() && node.subgraphs().count() == 0);
        Some(Slice { nodes: start..end, inputs, outputs, weights, can_widen })
    }

    fn can_be_held(&self, producer: NodeId, name: &str) -> bool {
        let is_container = matches!(
            &*self.node(producer).operator,
            "Optional"
                | "SequenceConstruct"
                | "SequenceEmpty"
                | "SequenceErase"
                | "SequenceInsert"
                | "SequenceMap"
                | "SplitToSequence"
        );
        let has_rare_type = self.elements.contains_key(name) && self.dtype(name).is_none();
        self.is_stored(name) || !is_container && !has_rare_type
    }

    /// Returns a slice as an ONNX model that takes these inputs.
    pub fn model_of(&self, slice: &Slice, inputs: &[Named]) -> Result<Vec<u8>> {
        let mut weights = Vec::new();
        for name in &slice.weights {
            let is_widened =
                slice.can_widen && self.dtype(name).is_some_and(DType::is_narrow_float);
            let narrow = if is_widened { self.stored_tensor(name)? } else { None };
            weights.push(match narrow {
                Some(tensor) => stored::encode(name, &tensor.into_type(DType::Float32)?),
                None => self.as_initializer(name)?,
            });
        }
        let input =
            |Named { name, tensor }: &Named| ValueInfo::of(name, element::of(tensor.dtype()));
        let output = |name: &String| ValueInfo { name: name.clone(), kind: None };
        let graph = Graph {
            name: "slice".into(),
            nodes: self.nodes()[slice.nodes.clone()].to_vec(),
            weights,
            inputs: inputs.iter().map(input).collect(),
            outputs: slice.outputs.iter().map(output).collect(),
            ..Graph::default()
        };
        let model = Model {
            ir_version: self.model.ir_version.max(LEAST_IR_VERSION),
            graph: Some(graph),
            opsets: self.model.opsets.clone(),
            functions: if slice.can_widen { Vec::new() } else { self.model.functions.clone() },
            ..Model::default()
        };
        Ok(model.encode_to_vec())
    }
}
