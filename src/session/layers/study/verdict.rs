//! A study's verdict and caveats, in sentences.

use super::{LayerRow, LayerStudy, Method};
use crate::diagnose::layers::{FLOAT16_MAX, Fault, Measured, describe_culprit, node_list, quoted};
use crate::model::nodes::NodeId;
use crate::session::layers::tracing::Clipping;
use crate::util::text;

/// Quantizers that clip a larger share than this are counted.
const NOTABLE_CLIPPING: f64 = 0.001;

impl LayerStudy {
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
    pub fn outputs_sentence(&self) -> String {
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

    /// The first difference may be harmless rounding, and must not hide a later one that is not.
    pub(super) fn name_worst(&self, differing: Vec<(NodeId, Vec<String>)>) -> Vec<String> {
        let errors =
            |id: NodeId| [self.diagnosis.incoming[id], self.row(id).error().unwrap_or(0.0)];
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
            "Mending that node may not be enough, since the files also differ at {count}. There, the error grows most at {}, from {from} to {to}.",
            quoted(&self.graph, id)
        );
        [vec![opening], sentences].concat()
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
