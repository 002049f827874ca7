//! What a look inside a model has found, as rows, sentences and JSON.

use serde_json::{Value, json};

use super::Mended;
use super::feeds::Feeds;
use super::tracing::{Clipping, Traced, Tracer};
use crate::diagnose::layers::{
    Diagnosis, FLOAT16_MAX, Fault, Measured, describe_culprit, node_list, quoted,
};
use crate::error::Error;
use crate::model::nodes::{Node, NodeGraph, NodeId};
use crate::postprocess::json_number;
use crate::preprocess::Recipe;
use crate::util::{Shared, text};

/// Quantizers that clip a larger share than this are counted.
const NOTABLE_CLIPPING: f64 = 0.001;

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

    /// The first difference may be harmless rounding, and must not hide a later one that is not.
    fn name_worst(&self, differing: Vec<(NodeId, Vec<String>)>) -> Vec<String> {
        let errors = |id: NodeId| {
            let read = self.graph.reads(id).iter().filter_map(|name| self.traced.trace.error(name));
            [read.fold(0.0, f64::max), self.row(id).error().unwrap_or(0.0)]
        };
        let growth = |id: NodeId| {
            let [incoming, outgoing] = errors(id);
            (outgoing - incoming).max(0.0)
        };
        let count = text::counted(differing.len(), "other node");
        let worst = differing.into_iter().max_by(|a, b| growth(a.0).total_cmp(&growth(b.0)));
        let Some((id, sentences)) = worst.filter(|&(id, _)| growth(id) > 0.0) else {
            return Vec::new();
        };
        let [from, to] = errors(id).map(text::error_size);
        let opening = format!(
            "Mending that node may not be enough: the files also differ at {count}, and of those the error grows most at {}, from {from} to {to}.",
            quoted(&self.graph, id)
        );
        [vec![opening], sentences].concat()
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

    /// The first sentence is the answer, unless it says why another question was answered.
    pub fn verdict(&self) -> Vec<String> {
        let mut sentences = Vec::from_iter(self.fallback().map(String::from));
        let other = match &self.method {
            Method::Ranges => String::new(),
            Method::Float16 => "in float16".to_owned(),
            Method::File(name) | Method::Engine(name) => format!("in {name}"),
        };
        let error = text::error_size(self.diagnosis.error);
        match (&self.diagnosis.culprit, &self.vanishes_with) {
            (Some(culprit), Some(shown)) => sentences.push(format!(
                "The fault {other} vanishes once a twin also gives the outputs of {shown}. So it probably lies in a fusion of some of {}.",
                node_list(&self.graph, culprit.unseen.iter().copied().chain([culprit.node]))
            )),
            (Some(culprit), None) => {
                sentences.extend(describe_culprit(&self.graph, &self.traced.trace, culprit, &other));
                sentences.extend(self.clipping_of(self.row(culprit.node).output).and_then(clipping_sentence));
                sentences.extend(self.differences.iter().chain(&self.elsewhere).cloned());
                if culprit.fault != Fault::OwnNonFinite {
                    sentences.push(self.outputs_sentence());
                }
            }
            (None, _) if self.method == Method::Ranges => {
                sentences.push(self.finite_sentence());
                sentences.extend(self.overflow_sentence());
            }
            (None, _) if self.diagnosis.agrees && self.diagnosis.selection.is_some() => {
                sentences.push(format!("Whether the outputs agree {other} cannot be told. The relative error is {error} as far as it can be followed."));
            }
            (None, _) if self.diagnosis.agrees => {
                sentences.push(format!("No node goes wrong {other} on {}: the relative error ends at {error}.", self.pictures_in_words()));
            }
            (None, _) => sentences.push(format!(
                "The outputs differ {other}, with a relative error of {error}. It grows along the graph, and no one node stands out."
            )),
        }
        if let Some(selection) = self.diagnosis.selection {
            sentences.push(format!(
                "{} chooses other items though its inputs agree, as it would among near ties. What comes after it was checked only for NaN and infinity, so compare the results.",
                quoted(&self.graph, selection)
            ));
        }
        sentences
    }

    /// A clean bill holds only for these.
    fn pictures_in_words(&self) -> String {
        match self.feeds.all() {
            [only] => only.name(),
            all => format!("these {}", text::counted(all.len(), "picture")),
        }
    }

    fn finite_sentence(&self) -> String {
        let pictures = self.pictures_in_words();
        let mut outputs = self.graph.info.outputs.iter();
        if outputs.any(|output| self.traced.trace.is_non_finite(&output.name)) {
            format!("The outputs have no NaN on {pictures}. Their infinities come from constants.")
        } else {
            format!("The outputs are finite on {pictures}.")
        }
    }

    /// Says how far apart the two models' outputs are.
    pub(super) fn outputs_sentence(&self) -> String {
        let error = text::error_size(self.diagnosis.error);
        if self.diagnosis.agrees && self.diagnosis.selection.is_some() {
            "Whether the outputs agree cannot be told.".into()
        } else if self.diagnosis.agrees {
            let pictures = self.pictures_in_words();
            format!("The outputs still agree on {pictures}, with a relative error of {error}.")
        } else if self.diagnosis.error.is_finite() {
            format!("The outputs differ, with a relative error of {error}.")
        } else if let Some(name) = self.output_that_turns_non_finite() {
            format!("The outputs differ: NaN or infinity reaches \"{name}\".")
        } else {
            "The outputs differ in their shape, or in where they are finite.".into()
        }
    }

    fn output_that_turns_non_finite(&self) -> Option<&str> {
        let mut names = self.graph.info.outputs.iter().map(|output| output.name.as_str());
        names.find(|name| self.traced.trace.get(name).is_some_and(Measured::turns_non_finite))
    }

    /// These say how far the verdict holds.
    pub fn caveats(&self) -> Vec<String> {
        let mut sentences = self.notes.clone();
        if self.diagnosis.culprit.is_none() && self.overflow_sentence().is_none() {
            sentences.extend(self.largest_value());
        }
        let clipping = self.clipping().iter().filter(|own| own.share() > NOTABLE_CLIPPING);
        if let count @ 1.. = clipping.count() {
            let all = text::counted(self.clipping().len(), "quantizer");
            sentences.push(format!("Over 0.1% of the values are clipped by {count} of {all}."));
        }
        let outputs = self.graph.info.outputs.iter().map(|output| &output.name);
        for name in outputs
            .filter(|name| self.method != Method::Ranges && self.traced.trace.error(name).is_none())
        {
            sentences.push(format!("The output \"{name}\" was not compared."));
        }
        if self.method == Method::Float16 {
            sentences.push(
                "This is a simulation that rounds each weight and each node's result. TensorRT's fusions may differ.".into(),
            );
        }
        sentences.extend(self.unverified());
        sentences
    }

    /// Each node that gives an activation, in order, with the largest magnitude among its floats.
    fn peaks(&self) -> impl Iterator<Item = (NodeId, f32)> {
        let peak = |row: LayerRow| {
            let measured = row.measured.filter(|own| own.dtype.is_float());
            (row.id, measured.map_or(0.0, |own| own.stats.peak()))
        };
        self.rows().filter(|row| self.graph.is_activation(row.output)).map(peak)
    }

    /// Finite outputs must not pass for a clean bill in float16, where that was not simulated.
    fn overflow_sentence(&self) -> Option<String> {
        let (id, peak) = self.peaks().find(|&(_, peak)| peak > FLOAT16_MAX)?;
        (self.method == Method::Ranges).then(|| {
            format!(
                "But {} reaches {}, and float16 ends at 65504. Simulate float16 to see what that does.",
                quoted(&self.graph, id),
                text::magnitude(peak)
            )
        })
    }

    fn largest_value(&self) -> Option<String> {
        let (id, peak) = self.peaks().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let largest = format!(
            "The largest magnitude is {}, at {}",
            text::magnitude(peak),
            quoted(&self.graph, id)
        );
        Some(match self.method {
            Method::Float16 if peak > FLOAT16_MAX && self.diagnosis.agrees => {
                format!(
                    "{largest}. It overflows float16, but on these pictures that does not reach an output."
                )
            }
            _ if peak > FLOAT16_MAX / 2.0 => format!("{largest}, and float16 ends at 65504."),
            _ => format!("{largest}."),
        })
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

fn clipping_sentence(clipping: &Clipping) -> Option<String> {
    let [low, high] = clipping.quantizer.range.map(|end| text::value(end.into()));
    (clipping.share() > 0.0).then(|| {
        format!(
            "Its quantizer holds {low} to {high}, and clips {} of the values.",
            text::percent(clipping.share())
        )
    })
}
