//! An ONNX graph node by node: how they connect, and new models that are cut or made from them.

mod counterparts;
mod mixed_precision;
mod order;
mod patterns;
mod quantizers;
mod slices;
mod stored;
mod writing;
#[cfg(test)]
pub mod written;

use std::collections::{HashMap, HashSet};

use prost::Message;
use prost::bytes::Bytes;

pub use self::quantizers::Quantizer;
pub use self::slices::Slice;
pub use super::proto::Node;
use super::proto::{Graph, Model, Weight, element};
use super::types::{OutputType, output_type};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{ModelFile, ModelInfo, ModelSource};
use crate::tensor::DType;

/// A node's position in [`NodeGraph::nodes`].
pub type NodeId = usize;

#[derive(Clone)]
pub struct NodeGraph {
    pub source: ModelSource,
    pub info: ModelInfo,
    /// All of the file but its graph.
    model: Model,
    /// Each of its nodes comes after those that it reads from.
    graph: Graph,
    /// The tensors that each node reads, with those that its branches take from this graph.
    reads: Vec<Vec<String>>,
    producers: HashMap<String, NodeId>,
    consumers: HashMap<String, Vec<NodeId>>,
    /// The initializers and the values of `Constant` nodes, still encoded.
    stored: HashMap<String, Bytes>,
    elements: HashMap<String, i32>,
    activations: HashSet<String>,
}

impl NodeGraph {
    pub fn read(source: &ModelSource) -> Result<Self> {
        if let ModelSource::Remote(_) = source {
            return Err(Error::new(
                ErrorKind::Choice,
                format!("{source} is on another machine, and its nodes are run on this one."),
                "Copy the ONNX file here.",
            ));
        }
        let ModelFile::Onnx(info) = ModelFile::read(source)? else {
            return Err(Error::new(
                ErrorKind::Choice,
                format!("{source} is an engine, which shows only its outputs."),
                "Name the ONNX file that it was built from, and the engine after --against.",
            ));
        };
        let model = Model::decode(Bytes::from_owner(source.read()?)).map_err(Error::internal)?;
        Self::new(source.clone(), *info, model)
    }

    fn new(source: ModelSource, info: ModelInfo, mut model: Model) -> Result<Self> {
        let mut graph = model.graph.take().unwrap_or_default();
        let Some(nodes) = order::sorted(std::mem::take(&mut graph.nodes)) else {
            return Err(Error::new(
                ErrorKind::Format,
                format!("The nodes of {source} form a cycle."),
                "Export it again.",
            ));
        };
        graph.nodes = nodes;
        let mut new = Self {
            source,
            model,
            reads: graph.nodes.iter().map(order::tensors_read_by).collect(),
            producers: HashMap::new(),
            consumers: HashMap::new(),
            stored: stored::all_in(&graph),
            elements: HashMap::new(),
            activations: info.inputs.iter().map(|input| input.name.clone()).collect(),
            info,
            graph,
        };
        new.connect();
        new.work_out_types();
        Ok(new)
    }

    fn connect(&mut self) {
        for (id, (node, reads)) in self.graph.nodes.iter().zip(&self.reads).enumerate() {
            for name in reads {
                self.consumers.entry(name.clone()).or_default().push(id);
            }
            let depends_on_values = !matches!(&*node.operator, "Shape" | "Size")
                && reads.iter().any(|name| self.activations.contains(name));
            for name in node.outputs.iter().filter(|name| !name.is_empty()) {
                self.producers.insert(name.clone(), id);
                if depends_on_values {
                    self.activations.insert(name.clone());
                }
            }
        }
    }

    fn work_out_types(&mut self) {
        for value in self.graph.declared_values() {
            if let Some(tensor) = value.tensor().filter(|tensor| tensor.element != 0) {
                self.elements.insert(value.name.clone(), tensor.element);
            }
        }
        for (name, encoded) in &self.stored {
            if let Ok(weight) = Weight::decode(&encoded[..]) {
                self.elements.insert(name.clone(), weight.element);
            }
        }
        for node in &self.graph.nodes {
            for (position, name) in node.outputs.iter().enumerate() {
                let element = match output_type(node, position) {
                    Some(OutputType::Fixed(element)) => Some(element),
                    Some(OutputType::LikeInput(input)) => {
                        self.elements.get(node.input(input)).copied()
                    }
                    None => branch_output_type(node, position),
                };
                if let Some(element) = element.filter(|_| !name.is_empty()) {
                    self.elements.entry(name.clone()).or_insert(element);
                }
            }
        }
    }

    pub fn nodes(&self) -> &[Node] {
        &self.graph.nodes
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.graph.nodes[id]
    }

    /// Returns each tensor that a node reads, once.
    pub fn reads(&self, id: NodeId) -> &[String] {
        &self.reads[id]
    }

    pub fn producer(&self, tensor: &str) -> Option<NodeId> {
        self.producers.get(tensor).copied()
    }

    /// They are in the graph's order.
    pub fn consumers(&self, tensor: &str) -> &[NodeId] {
        self.consumers.get(tensor).map_or(&[], Vec::as_slice)
    }

    /// Returns the nodes that make the activations which a node reads.
    pub fn nodes_before(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let activations = self.reads(id).iter().filter(|name| self.is_activation(name));
        activations.filter_map(|name| self.producer(name))
    }

    pub fn nodes_after(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.node(id).outputs.iter().flat_map(|name| self.consumers(name)).copied()
    }

    /// Whether a tensor depends on the inputs' values, and not only on weights and shapes.
    pub fn is_activation(&self, tensor: &str) -> bool {
        self.activations.contains(tensor)
    }

    pub fn is_output(&self, tensor: &str) -> bool {
        self.graph.outputs.iter().any(|output| output.name == tensor)
    }

    /// Returns the type that the file states or implies.
    pub fn dtype(&self, tensor: &str) -> Option<DType> {
        element::dtype(*self.elements.get(tensor)?)
    }

    /// Whether any activation is float16 or bfloat16.
    pub fn has_narrow_floats(&self) -> bool {
        self.activations.iter().filter_map(|name| self.dtype(name)).any(DType::is_narrow_float)
    }

    /// Returns the version of ONNX's own operators.
    pub fn opset(&self) -> Option<i64> {
        let mut opsets = self.model.opsets.iter();
        Some(opsets.find(|opset| matches!(&*opset.domain, "" | "ai.onnx"))?.version)
    }
}

/// An `If` gives what its branches say that they give.
fn branch_output_type(node: &Node, position: usize) -> Option<i32> {
    let branch = node.subgraphs().next().filter(|_| node.operator == "If")?;
    Some(branch.outputs.get(position)?.tensor()?.element).filter(|&element| element != 0)
}
