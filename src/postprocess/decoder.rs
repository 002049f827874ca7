//! A decoding that has been settled for a model, and applying it to each picture's outputs.

use std::sync::Arc;

use super::output::Decodable;
use super::{Decoding, DecodingEdits, Dequantization, Finding, Labels, Prediction, View};
use crate::basis::{Basis, Setting};
use crate::error::{Error, ErrorKind, Result};
use crate::preprocess::Placement;
use crate::tensor::{Layout, Named, Stats};
use crate::util::text;

/// Every choice between a model's outputs and a prediction. It holds nothing of any one picture.
#[derive(Debug)]
pub struct Decoder {
    /// The position of the decoded output among all the outputs.
    pub(super) output: usize,
    pub(super) view: Setting<View>,
    pub(super) layout: Setting<Layout>,
    /// An error finishes the sentence "The view cannot show this output: …".
    pub(super) decoding: Result<Decoding, String>,
    pub(super) labels: Labels,
    /// Whether the output was empty or constant in all the runs that this was settled from.
    pub(super) was_blank: bool,
    pub(super) dequantization: Dequantization,
    /// The decoders of a classifier's other heads.
    pub(super) companions: Vec<Decoder>,
}

/// One picture's prediction, and the choices that led to it.
#[derive(Debug)]
pub struct Postprocessed {
    /// The position of the decoded output among all the outputs.
    pub output: usize,
    pub stats: Stats,
    pub view: Setting<View>,
    /// Where that output's channels are.
    pub layout: Setting<Layout>,
    /// `None` if no choices could make the view suit the output.
    pub decoding: Option<Decoding>,
    pub prediction: Result<Arc<dyn Prediction>>,
    /// The labels, with their offset applied.
    pub labels: Labels,
    /// Why this output cannot be what the decoding takes it for. There is then no prediction.
    pub contradiction: Option<String>,
    /// What is doubtful about the decoding itself, whatever the picture.
    pub doubts: Vec<Finding>,
    pub dequantization: Dequantization,
    /// The results of a classifier's other heads, by their outputs' names.
    pub companions: Vec<(String, Arc<dyn Prediction>)>,
}

impl Decoder {
    /// Whether more pictures could still change it.
    pub fn is_open(&self) -> bool {
        self.is_unknown() || self.decoding.as_ref().is_ok_and(|decoding| decoding.task().is_open())
    }

    /// Whether the plain tensor is shown only because nothing else fits.
    fn is_unknown(&self) -> bool {
        self.view.chosen.is_none() && self.view.automatic == View::Tensor
    }

    /// Whether a user's picture may fill in what the probes left open. It may not find a view
    /// where they found none, unless they drew no answer at all: the model would then be one
    /// thing for this picture and another for the next.
    pub fn defers_to_pictures(&self) -> bool {
        if self.is_unknown() { self.was_blank } else { self.is_open() }
    }

    /// A view that does not suit the output is an error in [`Postprocessed::prediction`], so that
    /// the choices are still there to be changed.
    pub fn apply(&self, outputs: &[Named], placement: &Placement) -> Postprocessed {
        let outputs = &*self.dequantization.apply(outputs);
        let companion = |head: &Self| {
            Some((
                outputs[head.output].name.clone(),
                head.apply(outputs, placement).prediction.ok()?,
            ))
        };
        let output = &outputs[self.output];
        let values = output.tensor.to_f32();
        let decodable = Decodable {
            all: outputs,
            position: self.output,
            values: &values,
            stats: Stats::of(&values),
            placement,
            labels: &self.labels,
        };
        let task = self.decoding.as_ref().map(Decoding::task);
        let contradiction = task.ok().and_then(|task| task.contradiction(&decodable));
        let prediction = match (task, &contradiction) {
            (Err(why), _) | (_, Some(why)) => Err(why.clone()),
            (Ok(task), None) => task.decode(&decodable),
        };
        Postprocessed {
            output: self.output,
            stats: decodable.stats,
            view: self.view.clone(),
            layout: self.layout.clone(),
            decoding: self.decoding.clone().ok(),
            prediction: prediction.map_err(|why| unsuited(output, self.view.value(), &why)),
            labels: self.labels.clone(),
            contradiction,
            doubts: Vec::from_iter(self.unknown_output(output)),
            dequantization: self.dequantization.clone(),
            companions: self.companions.iter().filter_map(companion).collect(),
        }
    }

    fn unknown_output(&self, Named { name, tensor }: &Named) -> Option<Finding> {
        let (Basis::Stated(why) | Basis::Inferred(why) | Basis::Default(why)) = &self.view.basis;
        let shape = text::shape(tensor.shape());
        let message = format!(
            "I cannot tell how to decode \"{name}\" ({shape}), so it is shown as a plain \
             tensor. {why}"
        );
        self.is_unknown().then(|| Finding::note("unknown-output", message))
    }
}

impl Postprocessed {
    /// The decoding as choices, which give the same result with nothing left to work out.
    pub fn as_edits(&self, outputs: &[Named]) -> DecodingEdits {
        let mut edits = DecodingEdits::default();
        edits.common.view = Some(self.view.value());
        edits.common.output = Some(outputs[self.output].name.clone());
        if let Some(task) = self.decoding.as_ref().map(Decoding::task) {
            edits.common.output_layout = task.has_channel_axis().then(|| self.layout.value());
            task.write(&mut edits);
        }
        edits
    }
}

fn unsuited(Named { name, tensor }: &Named, view: View, why: &str) -> Error {
    let shape = text::shape(tensor.shape());
    Error::new(
        ErrorKind::Choice,
        format!("The {view} view cannot show \"{name}\" ({shape}): {why}."),
        "Choose another view, layout or output. The tensor view shows anything.",
    )
}
