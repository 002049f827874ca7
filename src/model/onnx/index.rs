//! Looking up a graph's tensors by name: what makes them, what uses them, and what they hold.

use std::collections::HashMap;

use prost::Message;
use prost::bytes::Bytes;

use super::proto::{Graph, Node, TensorKind, Weight, WeightData, element};

/// No walk takes more steps than this, so that one ends even in a damaged graph with a cycle.
pub const MAX_STEPS: usize = 64;
/// Only small constants are read, such as means, scales and sizes.
const MAX_CONSTANT_BYTES: usize = 4096;

pub struct Index<'g> {
    producers: HashMap<&'g str, &'g Node>,
    consumers: HashMap<&'g str, Vec<&'g Node>>,
    declared: HashMap<&'g str, &'g TensorKind>,
    weights: HashMap<String, (Weight, &'g Bytes)>,
}

impl<'g> Index<'g> {
    pub fn of(graph: &'g Graph) -> Self {
        let mut producers = HashMap::new();
        let mut consumers = HashMap::<_, Vec<_>>::new();
        let mut weights = HashMap::new();
        for encoded in &graph.weights {
            if let Ok(weight) = Weight::decode(&encoded[..]) {
                weights.insert(weight.name.clone(), (weight, encoded));
            }
        }
        for node in &graph.nodes {
            for name in node.inputs.iter().filter(|name| !name.is_empty()) {
                consumers.entry(name.as_str()).or_default().push(node);
            }
            for name in node.outputs.iter().filter(|name| !name.is_empty()) {
                producers.insert(name.as_str(), node);
            }
            if let ("Constant", [name], [value]) =
                (&*node.operator, &node.outputs[..], &node.attributes[..])
                && let Some(encoded) = &value.tensor
                && let Ok(weight) = Weight::decode(&encoded[..])
            {
                weights.insert(name.clone(), (weight, encoded));
            }
        }
        let declared =
            graph.declared_values().filter_map(|value| Some((&*value.name, value.tensor()?)));
        let declared = declared.filter(|(_, tensor)| tensor.element != 0).collect();
        Self { producers, consumers, declared, weights }
    }

    pub fn producer(&self, name: &str) -> Option<&'g Node> {
        self.producers.get(name).copied()
    }

    pub fn consumers(&self, name: &str) -> &[&'g Node] {
        self.consumers.get(name).map_or(&[], Vec::as_slice)
    }

    /// Returns the type and shape that the file states.
    pub fn declared(&self, name: &str) -> Option<&'g TensorKind> {
        self.declared.get(name).copied()
    }

    pub fn weight(&self, name: &str) -> Option<&Weight> {
        self.weights.get(name).map(|(weight, _)| weight)
    }

    /// Whether a tensor is stored in the file, though perhaps quantized, cast or turned.
    pub fn is_constant(&self, name: &str) -> bool {
        let origin = self.origin(name, |node| {
            is_rearrangement(node)
                || matches!(&*node.operator, "Cast" | "QuantizeLinear" | "DequantizeLinear")
        });
        self.weight(origin).is_some()
            || self.producer(origin).is_some_and(|node| node.operator == "Constant")
    }

    /// Returns the values of a small constant.
    pub fn values(&self, name: &str) -> Option<Vec<f64>> {
        let origin = self.origin(name, |node| {
            matches!(&*node.operator, "Identity" | "Reshape" | "Unsqueeze" | "Squeeze")
                || is_cast_to_float(node)
        });
        if let Some((weight, encoded)) = self.weights.get(origin) {
            if encoded.len() > MAX_CONSTANT_BYTES || !weight.external.is_empty() {
                return None;
            }
            return WeightData::decode(&encoded[..]).ok()?.values(weight.element);
        }
        let node = self.producer(origin).filter(|node| node.operator == "Constant")?;
        let value = node.attributes.first()?;
        match &*value.name {
            "value_float" => Some(vec![value.float.unwrap_or(0.0).into()]),
            "value_floats" => Some(value.floats.iter().copied().map(f64::from).collect()),
            "value_int" => Some(vec![value.integer.unwrap_or(0) as f64]),
            "value_ints" => Some(value.integers.iter().map(|&value| value as f64).collect()),
            _ => None,
        }
    }

    /// Returns the value of a constant that has only one.
    pub fn scalar(&self, name: &str) -> Option<f64> {
        let [value] = self.values(name)?[..] else { return None };
        Some(value)
    }

    /// Follows first inputs backwards, for as long as `passes` accepts the nodes on the way.
    pub fn origin<'a>(&'a self, mut name: &'a str, passes: impl Fn(&Node) -> bool) -> &'a str {
        for _ in 0..MAX_STEPS {
            match self.producer(name) {
                Some(node) if passes(node) => name = node.input(0),
                _ => break,
            }
        }
        name
    }
}

/// Whether a node gives the values of its first input, all of them and unchanged.
pub fn is_rearrangement(node: &Node) -> bool {
    matches!(
        &*node.operator,
        "Identity" | "Dropout" | "Reshape" | "Flatten" | "Squeeze" | "Unsqueeze" | "Transpose"
    )
}

pub fn is_cast_to_float(node: &Node) -> bool {
    node.cast_type().is_some_and(element::is_float)
}
