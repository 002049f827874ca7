//! Matching the tensors and nodes of two files that hold one model.

use std::collections::{BTreeSet, HashMap};

use super::quantizers::Quantizer;
use super::{Node, NodeGraph, NodeId};
use crate::model::onnx::proto::Attribute;
use crate::tensor::Tensor;
use crate::util::text;

/// Converters put these around a node, and leave what it means as it was.
const CONVERSIONS: [&str; 4] = ["Cast", "Identity", "QuantizeLinear", "DequantizeLinear"];
/// Rounding a weight to float16 changes it by less than this.
const SAME_WEIGHT: f64 = 1e-3;
const MOST_VALUES_SHOWN: usize = 8;

impl NodeGraph {
    /// Returns the name in `other` of each computed tensor that has one there.
    pub fn counterparts_in(&self, other: &Self) -> HashMap<String, String> {
        let mut names = HashMap::new();
        for name in self.producers.keys().filter(|name| !self.is_stored(name)) {
            if other.producer(name).is_some() && !other.is_stored(name) {
                // The nodes after a quantizer see what comes out of it, which may include a ReLU.
                let seen = other.dequantized(name).filter(|_| self.dequantized(name).is_none());
                names.insert(name.clone(), seen.unwrap_or(name).to_owned());
            }
        }
        for (own, theirs) in self.info.outputs_paired_with(&other.info) {
            names.insert(own.to_owned(), theirs.to_owned());
        }
        names
    }

    /// If only quantizers read a tensor, returns what the first one's values are turned back into.
    fn dequantized(&self, tensor: &str) -> Option<&str> {
        let only = |tensor: &str, operator: &str| {
            let mut nodes = self.consumers(tensor).iter().map(|&id| self.node(id));
            let first = nodes.clone().next()?;
            nodes.all(|node| node.operator == operator).then_some(first.output())
        };
        only(only(tensor, "QuantizeLinear")?, "DequantizeLinear")
    }

    /// Follows first inputs backwards, past nodes with these operators.
    pub fn before<'a>(&'a self, mut tensor: &'a str, operators: &[&str]) -> &'a str {
        while let Some(node) = self.producer(tensor).map(|id| self.node(id))
            && operators.contains(&&*node.operator)
        {
            tensor = node.input(0);
        }
        tensor
    }

    /// Whether a tensor is the product of two activations, at most scaled, masked and normalized.
    pub fn is_attention(&self, tensor: &str) -> bool {
        let product = self.before(tensor, &["Add", "Cast", "Div", "Dropout", "Mul", "Softmax"]);
        self.producer(product).map(|id| self.node(id)).is_some_and(|node| {
            matches!(&*node.operator, "MatMul" | "Einsum")
                && node.inputs.iter().all(|input| self.is_activation(input))
        })
    }

    /// Returns the tensor that `tensor` was before any casts and quantizers.
    pub fn unconverted<'a>(&'a self, tensor: &'a str) -> &'a str {
        self.before(tensor, &CONVERSIONS)
    }

    /// Says how the node that makes `counterpart` in `other` differs, in a sentence for each thing.
    pub fn node_differences(&self, id: NodeId, other: &Self, counterpart: &str) -> Vec<String> {
        let own = self.node(id);
        let is_conversion = CONVERSIONS.contains(&&*own.operator);
        let made = if is_conversion { counterpart } else { other.unconverted(counterpart) };
        let Some(theirs) = other.producer(made).map(|id| other.node(id)) else { return Vec::new() };
        let there = other.source.name_beside(&self.source);
        let sentence = |what: &str, own: &str, theirs: &str| {
            format!("{what} is {own} here, and {theirs} in {there}.")
        };
        if own.operator != theirs.operator {
            // A quantizer that begins at zero does a ReLU's work, so tools leave the ReLU out.
            let rectifies = |own: &Quantizer| own.input == made && own.range[0] == 0.0;
            if matches!(&*own.operator, "Relu" | "Clip")
                && other.quantizers().iter().any(rectifies)
                && let Some(before) = self.producer(own.input(0))
            {
                return self.node_differences(before, other, counterpart);
            }
            return vec![sentence("The operator", &own.operator, &theirs.operator)];
        }

        let mut sentences = Vec::new();
        let attributes = own.attributes.iter().chain(&theirs.attributes);
        for name in attributes.map(|attribute| &*attribute.name).collect::<BTreeSet<_>>() {
            let [own, theirs] = [own, theirs].map(|node| attribute_text(node, name));
            if own != theirs {
                sentences.push(sentence(&format!("The attribute {name}"), &own, &theirs));
            }
        }
        for (own, theirs) in own.inputs.iter().zip(&theirs.inputs) {
            let (Ok(Some(a)), Ok(Some(b))) = (self.stored_tensor(own), other.stored_tensor(theirs))
            else {
                continue;
            };
            let what = format!("The weight \"{own}\"");
            match b.distance_from(&a) {
                ..=SAME_WEIGHT => {}
                // Infinities have no distance.
                _ if a.shape() == b.shape() && a.to_f32() == b.to_f32() => {}
                _ if a.len().max(b.len()) <= MOST_VALUES_SHOWN => {
                    sentences.push(sentence(&what, &values_text(&a), &values_text(&b)));
                }
                _ if a.shape() != b.shape() => {
                    sentences.push(sentence(
                        &what,
                        &text::shape(a.shape()),
                        &text::shape(b.shape()),
                    ));
                }
                error => {
                    let error = text::error_size(error);
                    sentences.push(format!(
                        "{what} differs in {there}, with a relative error of {error}."
                    ));
                }
            }
        }
        sentences
    }

    pub fn opset_difference(&self, other: &Self) -> Option<String> {
        let (own, theirs) = self.opset().zip(other.opset()).filter(|(a, b)| a != b)?;
        let there = other.source.name_beside(&self.source);
        Some(format!("The opset is {own} here, and {theirs} in {there}."))
    }
}

fn attribute_text(node: &Node, name: &str) -> String {
    let Some(Attribute { float, integer, text, floats, integers, kind, .. }) = node.attribute(name)
    else {
        return "not set".into();
    };
    // These are ONNX's numbers for a float, an integer, a text, and lists of the first two.
    match kind {
        1 => float.unwrap_or(0.0).to_string(),
        2 => integer.unwrap_or(0).to_string(),
        3 => format!("\"{}\"", String::from_utf8_lossy(text)),
        6 => format!("{floats:?}"),
        7 => format!("{integers:?}"),
        _ => "set".into(),
    }
}

fn values_text(tensor: &Tensor) -> String {
    format!("[{}]", text::joined(tensor.to_f32().iter(), ", "))
}
