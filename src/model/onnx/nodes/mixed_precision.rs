//! Converting a graph to float16, but for some of its nodes. Inputs and outputs keep their types.
//!
//! A tensor keeps its name in whichever type its node now gives, so the graphs can be compared.

use std::collections::{BTreeSet, HashMap};

use prost::bytes::Bytes;

use super::{Node, NodeGraph, NodeId, element, stored};
use crate::error::Result;
use crate::model::onnx::proto::Attribute;
use crate::tensor::DType;

impl NodeGraph {
    /// Whether a node computes on floats that may be of either type.
    pub fn can_change_precision(&self, id: NodeId) -> bool {
        let node = self.node(id);
        let operator = &*node.operator;
        // These have no float16 form in some opsets, or take their type from an attribute.
        let has_fixed_types =
            ["Quantize", "Dequantize", "QLinear", "Random", "Sequence", "Optional"]
                .iter()
                .any(|part| operator.contains(part))
                || matches!(
                    operator,
                    "Bernoulli"
                        | "Cast"
                        | "Celu"
                        | "EyeLike"
                        | "Multinomial"
                        | "NonMaxSuppression"
                        | "Range"
                )
                || operator == "LayerNormalization" && node.outputs.len() > 1;
        let reads = self.reads(id);
        // Sizes are computed from shapes in floats too, and float16 cannot count past 2048.
        let gives_activations = self.is_activation(node.output());
        let mut tensors = reads.iter().chain(&node.outputs).filter(|name| !name.is_empty());
        node.is_standard()
            && node.subgraphs().count() == 0
            && !has_fixed_types
            && gives_activations
            && tensors.all(|name| self.dtype(name).is_some())
            && reads.iter().any(|name| self.float_type(name).is_some())
    }

    /// Returns the graph with every node in float16 that can be, except those to `keep` in float32.
    pub fn in_float16(&self, keep: &BTreeSet<NodeId>) -> Result<Self> {
        let mut conversion = Conversion {
            original: self,
            nodes: Vec::new(),
            weights: Vec::new(),
            made: HashMap::new(),
            copies: HashMap::new(),
        };
        for (id, node) in self.nodes().iter().enumerate() {
            let precision = if keep.contains(&id) { DType::Float32 } else { DType::Float16 };
            // A constant becomes an initializer, in each type that it is read in.
            if !self.is_stored(node.output()) || self.is_output(node.output()) {
                conversion.add(node, self.can_change_precision(id).then_some(precision))?;
            }
        }
        self.with_nodes(conversion.nodes, conversion.weights)
    }

    fn float_type(&self, tensor: &str) -> Option<DType> {
        self.dtype(tensor).filter(|dtype| matches!(dtype, DType::Float32 | DType::Float16))
    }

    /// Whether a tensor is read by name from outside the nodes' own lists of inputs.
    fn must_keep_type(&self, tensor: &str) -> bool {
        let has_branches = |&id: &NodeId| self.node(id).subgraphs().count() > 0;
        self.is_output(tensor) || self.consumers(tensor).iter().any(has_branches)
    }
}

struct Conversion<'g> {
    original: &'g NodeGraph,
    nodes: Vec<Node>,
    weights: Vec<Bytes>,
    /// The type that each converted node gives its outputs in.
    made: HashMap<String, DType>,
    /// The name of each tensor's copy in another type.
    copies: HashMap<(String, DType), String>,
}

impl Conversion<'_> {
    /// With no `precision`, the node gets the types that it had.
    fn add(&mut self, original: &Node, precision: Option<DType>) -> Result<()> {
        let mut node = original.clone();
        let takes_any_type = matches!(&*node.operator, "Cast" | "Shape" | "Size");
        for (position, input) in node.inputs.iter_mut().enumerate() {
            let Some(own_type) = self.original.float_type(input).filter(|_| !takes_any_type) else {
                continue;
            };
            let is_a_scale = matches!(&*original.operator, "Resize" | "Upsample") && position > 0;
            *input = self.name_in(input, precision.filter(|_| !is_a_scale).unwrap_or(own_type))?;
        }

        let mut casts_back = Vec::new();
        for output in &mut node.outputs {
            let Some((own_type, precision)) = self.original.float_type(output).zip(precision)
            else {
                continue;
            };
            if own_type != precision && self.original.must_keep_type(output) {
                let copy = self.name_copy(output, precision);
                casts_back.push(cast(&copy, output, own_type));
                *output = copy;
            } else {
                self.made.insert(output.clone(), precision);
            }
        }
        self.nodes.push(node);
        self.nodes.extend(casts_back);
        Ok(())
    }

    /// Returns the name of a tensor in one type, and makes that copy if there is none yet.
    fn name_in(&mut self, tensor: &str, dtype: DType) -> Result<String> {
        if self.made.get(tensor).copied().or(self.original.dtype(tensor)) == Some(dtype) {
            return Ok(tensor.to_owned());
        }
        if let Some(copy) = self.copies.get(&(tensor.to_owned(), dtype)) {
            return Ok(copy.clone());
        }
        let copy = self.name_copy(tensor, dtype);
        match self.original.stored_tensor(tensor)? {
            Some(values) => self.weights.push(stored::encode(&copy, &values.into_type(dtype)?)),
            None => self.nodes.push(cast(tensor, &copy, dtype)),
        }
        Ok(copy)
    }

    fn name_copy(&mut self, tensor: &str, dtype: DType) -> String {
        let mut name = format!("{tensor}_as_{dtype}");
        while self.original.elements.contains_key(&name) || self.original.producer(&name).is_some()
        {
            name.push('_');
        }
        self.copies.insert((tensor.to_owned(), dtype), name.clone());
        name
    }
}

fn cast(input: &str, output: &str, dtype: DType) -> Node {
    let node = Node {
        inputs: vec![input.into()],
        outputs: vec![output.into()],
        name: format!("cast_to_{output}"),
        operator: "Cast".into(),
        ..Node::default()
    };
    node.with(Attribute::of_integer("to", element::of(dtype).into()))
}
