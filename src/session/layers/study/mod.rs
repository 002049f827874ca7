//! What a look inside a model has found, as rows and JSON.

mod verdict;

use serde_json::{Value, json};

use super::Mended;
use super::feeds::Feeds;
use super::tracing::{Clipping, Traced, Tracer};
use crate::diagnose::layers::{Diagnosis, Measured};
use crate::error::Error;
use crate::model::nodes::{Node, NodeGraph, NodeId};
use crate::postprocess::json_number;
use crate::preprocess::Recipe;
use crate::util::{Shared, text};

/// Where the compared values come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// Nothing was compared.
    Ranges,
    Float16,
    /// Holds the other file's name.
    File(String),
    Engine(String),
}

pub struct LayerStudy {
    pub graph: Shared<NodeGraph>,
    pub method: Method,
    pub diagnosis: Diagnosis,
    pub runtime: String,
    pub(super) feeds: Feeds,
    pub(super) traced: Traced,
    pub(super) notes: Vec<String>,
    fallback: Option<Fallback>,
    /// Lists the nodes whose outputs, once a twin gave them, made the engine's fault go away.
    pub(super) vanishes_with: Option<String>,
    /// These say how the culprit differs in the other file.
    differences: Vec<String>,
    /// Sentences on the other nodes that differ between the two files.
    elsewhere: Vec<String>,
}

/// Why a study is a simulation, where an engine was to be looked into.
struct Fallback {
    reason: String,
    /// This is of the engine's own outputs, if it ran.
    engine: Option<Diagnosis>,
}

pub struct LayerRow<'a> {
    pub id: NodeId,
    pub node: &'a Node,
    pub output: &'a str,
    pub measured: Option<&'a Measured>,
    /// The share of its values that a quantizer after it cannot hold.
    pub clipped: Option<f64>,
}

impl LayerRow<'_> {
    pub fn error(&self) -> Option<f64> {
        self.measured?.error
    }

    /// Returns its shape, range, error and clipped share. Each is empty if it is not known.
    pub fn cells(&self) -> [String; 4] {
        let range = |own: &Measured| {
            let [min, max] = [own.stats.min, own.stats.max].map(text::magnitude);
            match own.stats.non_finite {
                _ if own.stats.count == 0 => "empty".to_owned(),
                0 => format!("{min} to {max}"),
                count if count == own.stats.count => "not finite".to_owned(),
                _ => format!("{min} to {max}, and not finite"),
            }
        };
        [
            self.measured.map(|own| text::shape(&own.shape)),
            self.measured.map(range),
            self.error().map(text::error_size),
            self.clipped.map(text::percent),
        ]
        .map(Option::unwrap_or_default)
    }
}

impl LayerStudy {
    pub(super) fn new(
        tracer: &Tracer,
        method: Method,
        traced: Traced,
        diagnosis: Diagnosis,
    ) -> Self {
        Self {
            graph: tracer.graph.clone(),
            method,
            diagnosis,
            runtime: tracer.cpu.runtime.borrow().clone(),
            feeds: tracer.feeds.clone(),
            traced,
            notes: Vec::new(),
            fallback: None,
            vanishes_with: None,
            differences: Vec::new(),
            elsewhere: Vec::new(),
        }
    }

    pub(super) fn in_place_of_engine(self, why: String, engine: Option<Diagnosis>) -> Self {
        let reason = format!("{why} What follows is the simulation instead.");
        Self { fallback: Some(Fallback { reason, engine }), ..self }
    }

    pub(super) fn add_differences_from(&mut self, other: &NodeGraph) {
        let mut diagnosis = self.diagnosis.clone();
        let clipped = |tensor: &str| self.clipping_of(tensor).map_or(0.0, Clipping::share);
        diagnosis.weigh_clipping(&self.graph, &self.traced.trace, clipped);
        self.diagnosis = diagnosis;
        let Some(id) = self.culprit() else { return };
        let counterparts = self.graph.counterparts_in(other);
        let differences_at = |id: NodeId| match counterparts.get(self.row(id).output) {
            Some(counterpart) => self.graph.node_differences(id, other, counterpart),
            None => Vec::new(),
        };
        let mut differences = differences_at(id);
        differences.extend(self.graph.opset_difference(other));
        let others = (0..self.graph.nodes().len()).filter(|&own| own != id);
        let others = others.map(|own| (own, differences_at(own)));
        self.elsewhere = self.name_worst(others.filter(|(_, own)| !own.is_empty()).collect());
        self.differences = differences;
    }

    /// There is none where an engine's fault went away as it was looked at.
    pub fn culprit(&self) -> Option<NodeId> {
        Some(self.diagnosis.culprit.as_ref().filter(|_| self.vanishes_with.is_none())?.node)
    }

    pub fn has_fault(&self) -> bool {
        !self.diagnosis.is_sound() || self.fallback.is_some()
    }

    pub fn fallback(&self) -> Option<&str> {
        self.fallback.as_ref().map(|fallback| &*fallback.reason)
    }

    /// Returns the comparison that was asked for, which a simulation does not stand in for.
    fn comparison(&self) -> Option<&Diagnosis> {
        match &self.fallback {
            Some(fallback) => fallback.engine.as_ref(),
            None => (self.method != Method::Ranges).then_some(&self.diagnosis),
        }
    }

    /// Returns `None` if the outputs were not compared, or agree only as far as a selection.
    pub fn agrees(&self) -> Option<bool> {
        let is_known = |own: &&Diagnosis| !own.agrees || own.selection.is_none();
        self.comparison().filter(is_known).map(|own| own.agrees)
    }

    pub fn failures(&self) -> &[Error] {
        &self.feeds.failures
    }

    pub fn recipe(&self) -> &Recipe {
        &self.feeds.preprocessor.recipe
    }

    pub fn unverified(&self) -> Option<String> {
        self.feeds.preprocessor.unverified_sentence()
    }

    pub fn clipping(&self) -> &[Clipping] {
        &self.traced.clipping
    }

    pub fn row(&self, id: NodeId) -> LayerRow<'_> {
        let node = self.graph.node(id);
        let output = self.traced.trace.main_output(node);
        let clipped = self.clipping_of(output).map(Clipping::share);
        LayerRow { id, node, output, measured: self.traced.trace.get(output), clipped }
    }

    pub fn rows(&self) -> impl Iterator<Item = LayerRow<'_>> {
        (0..self.graph.nodes().len()).map(|id| self.row(id))
    }

    fn clipping_of(&self, tensor: &str) -> Option<&Clipping> {
        let of_it = self.clipping().iter().filter(|own| own.tensor.as_deref() == Some(tensor));
        of_it.max_by(|a, b| a.share().total_cmp(&b.share()))
    }

    pub fn to_json(&self, mended: Option<&Mended>) -> Value {
        let layer = |row: LayerRow| {
            let stats = row.measured.map(|own| own.stats);
            json!({
                "node": row.node.title(),
                "op": row.node.operator,
                "output": row.output,
                "min": stats.map(|stats| json_number(stats.min)),
                "max": stats.map(|stats| json_number(stats.max)),
                "error": row.error(),
                "shape": row.measured.map(|own| &own.shape),
                "non_finite": stats.map(|stats| stats.non_finite),
                "other_non_finite": row.measured.and_then(|own| own.other_stats).map(|stats| stats.non_finite),
                "clipped": row.clipped,
            })
        };
        let quantizer = |own: &Clipping| {
            let [low, high] = own.quantizer.range.map(json_number);
            json!({"node": own.name, "in_other": own.is_in_other_model, "tensor": own.tensor, "low": low, "high": high, "clipped": own.share()})
        };
        json!({
            "culprit": self.culprit().map(|id| self.graph.node(id).title()),
            "layers": Vec::from_iter(self.rows().map(layer)),
            "keep_float32": mended.map(Mended::kept_names).unwrap_or_default(),
            "pattern": self.culprit().and_then(|id| self.graph.pattern_of(id)).map(|pattern| pattern.name),
            "simulated": self.method == Method::Float16,
            "agrees": self.agrees(),
            "error": self.comparison().map(|own| own.error),
            "mended": mended.map(|own| json!({"error_before": own.before, "error_after": own.after})),
            "quantizers": Vec::from_iter(self.clipping().iter().map(quantizer)),
            "differences": self.differences,
            "message": self.verdict().join(" "),
            "caveats": self.caveats(),
            "pictures": self.feeds.all().len(),
            "runtime": self.runtime,
        })
    }
}
