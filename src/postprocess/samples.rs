//! One output on several pictures. A decoding is settled from these, never from one result alone.

use super::output::Output;
use super::{Activation, Hints};
use crate::basis::Setting;
use crate::model::Ending;
use crate::preprocess::InputTensor;
use crate::tensor::{Layout, Named, Stats};
use crate::util::text;

/// Room for float16 and quantized outputs to overshoot an exact bound.
const SLACK: f32 = 0.002;

/// What a model got and gave for one picture.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub input: &'a InputTensor,
    pub outputs: &'a [Named],
}

/// The same output in each of several runs. There is at least one.
pub struct Samples<'a> {
    pub each: Vec<Output<'a>>,
}

impl<'a> Samples<'a> {
    pub fn new(runs: &[Run<'a>], position: usize, hints: &'a Hints) -> Self {
        let output = |run: &Run<'a>| Output::new(run.outputs, position, run.input, hints);
        Self { each: runs.iter().map(output).collect() }
    }

    #[must_use]
    pub fn in_layout(self, chosen: Option<Layout>) -> Self {
        Self { each: self.each.into_iter().map(|output| output.in_layout(chosen)).collect() }
    }

    /// The sample to take shapes from.
    pub fn first(&self) -> &Output<'a> {
        &self.each[0]
    }

    pub fn iter(&self) -> impl Iterator<Item = &Output<'a>> + Clone {
        self.each.iter()
    }

    /// A summary of all their values together.
    pub fn stats(&self) -> Stats {
        self.each[1..].iter().fold(self.first().stats, |all, output| all.merged(output.stats))
    }

    /// Whether they are all empty or all of one value, and so say nothing of what the output is.
    pub fn are_blank(&self) -> bool {
        let stats = self.stats();
        stats.count == 0 || stats.min == stats.max
    }

    pub fn are_whole(&self) -> bool {
        self.iter().all(|output| output.values.iter().all(|value| value.fract() == 0.0))
    }

    /// Some exporters cast a class map to float. All zeros and ones reads the same either way.
    pub fn hold_class_numbers(&self) -> bool {
        let stats = self.stats();
        !self.first().tensor().dtype().is_float()
            || stats.min >= 0.0 && stats.max > 1.0 && self.are_whole()
    }

    /// Whether the values are neither probabilities nor logits, which would be negative in places.
    pub fn hold_magnitudes(&self) -> bool {
        let stats = self.stats();
        stats.min >= 0.0 && stats.max > 1.0 + SLACK && !self.hold_class_numbers()
    }

    /// The last step of the graph that gives the output, if there is a graph.
    pub fn ending(&self) -> Option<Ending> {
        self.first().hints.graph.output(self.first().name()).ending
    }

    /// What turns the values into probabilities, if each place has `classes` scores.
    pub fn activation(&self, classes: usize) -> Setting<Activation> {
        match self.ending() {
            Some(ending @ (Ending::Softmax | Ending::Sigmoid)) => {
                return Setting::stated(Activation::None, format!("The graph ends in {ending}."));
            }
            Some(ending @ Ending::LogSoftmax) => {
                return Setting::stated(
                    Activation::Softmax,
                    format!("The graph ends in {ending}."),
                );
            }
            Some(Ending::Linear | Ending::UnitLength) | None => {}
        }
        let range = self.value_range();
        if could_be_probabilities(self.stats()) {
            return Setting::inferred(Activation::None, format!("{range}, as probabilities do."));
        }
        let activation = if classes == 1 { Activation::Sigmoid } else { Activation::Softmax };
        Setting::inferred(activation, format!("{range}, as logits do."))
    }

    /// `On 3 pictures its values run from -2.1 to 7`
    pub fn value_range(&self) -> String {
        let pictures = text::counted(self.each.len(), "picture");
        format!("On {pictures} its values run {}", span(self.stats()))
    }
}

impl Setting<Activation> {
    /// Why values cannot be the probabilities that they were taken for, if they cannot.
    pub(super) fn contradiction(&self, stats: Stats) -> Option<String> {
        let is_assumed = self.chosen.is_none() && self.automatic == Activation::None;
        (is_assumed && !could_be_probabilities(stats))
            .then(|| format!("its values run {}, so they are no probabilities", span(stats)))
    }
}

/// Values that are not finite rule nothing out.
fn could_be_probabilities(stats: Stats) -> bool {
    stats.count == stats.non_finite || stats.within(-SLACK, 1.0 + SLACK)
}

fn span(stats: Stats) -> String {
    let [min, max] = [stats.min, stats.max].map(|end| text::value(end.into()));
    format!("from {min} to {max}")
}
