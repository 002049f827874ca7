//! What is inside a model, for people to read. Running it needs none of this.

use serde::{Deserialize, Serialize};

use crate::util::text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    pub file_bytes: usize,
    /// The scratch memory that one execution context of an engine takes on the GPU.
    pub device_bytes: Option<usize>,
    pub producer: Option<String>,
    /// For example, `ai.onnx 17`.
    pub opsets: Vec<String>,
    /// Weight files, relative to the model's folder.
    pub external_data: Vec<String>,
    /// An engine's layers, or an ONNX graph's nodes.
    pub layers: Vec<Layer>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    pub name: String,
    /// An engine keeps this and all below only if it was built with detailed profiling verbosity.
    pub kind: Option<String>,
    pub precision: Option<String>,
    pub outputs: Option<String>,
}

impl Details {
    /// Returns the details that are known, each with its label.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let listed = |items: &[String]| (!items.is_empty()).then(|| items.join(", "));
        let facts = [
            ("File size", Some(text::bytes(self.file_bytes)).filter(|_| self.file_bytes > 0)),
            ("Device memory", self.device_bytes.map(text::bytes)),
            ("Producer", self.producer.clone()),
            ("Opset", listed(&self.opsets)),
            ("External data", listed(&self.external_data)),
            ("Layers", Some(text::grouped(self.layers.len())).filter(|_| !self.layers.is_empty())),
        ];
        facts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    /// Counts the layers of each kind, and lists the most frequent kind first.
    pub fn kinds(&self) -> Vec<(&str, usize)> {
        let mut counts = std::collections::BTreeMap::<&str, usize>::new();
        for kind in self.layers.iter().filter_map(|layer| layer.kind.as_deref()) {
            *counts.entry(kind).or_default() += 1;
        }
        let mut kinds: Vec<_> = counts.into_iter().collect();
        kinds.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        kinds
    }
}
