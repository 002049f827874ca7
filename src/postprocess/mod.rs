//! From output tensors to a prediction, described in terms that any face can draw and print.
//!
//! ```text
//! outputs ─recognize─▶ View ─settle─▶ Decoding ─decode─▶ Prediction ─▶ Scene, Table, Metric, Finding
//! ```
//!
//! Only `tasks` knows one kind of result from another.

mod choices;
pub mod colours;
mod evidence;
mod finding;
mod hints;
mod labels;
mod metric;
mod output;
mod prediction;
mod program;
pub mod readout;
pub mod render;
mod scene;
pub mod sheet;
mod table;
pub mod tasks;
mod truth;

use std::cmp::Reverse;
use std::sync::Arc;

pub use self::choices::{Activation, CommonEdits};
pub use self::evidence::{Judging, RecipeEvidence, Trial};
pub use self::finding::{Change, Finding, Fix};
pub use self::hints::{Head, Hints};
pub use self::labels::Labels;
pub use self::metric::{Agreement, Measure, Metric, Totals};
use self::output::Output;
pub use self::output::guess_layout;
pub use self::prediction::{Prediction, TopClass};
pub use self::program::Program;
pub use self::scene::{Base, ColourScale, Overlay, OverlayStyle, Scene};
pub use self::table::{Cell, Row, Swatch, Table, json_number};
pub use self::tasks::{Decoding, DecodingEdits, View};
pub use self::truth::PictureTruth;
use crate::basis::Setting;
use crate::error::{Error, ErrorKind, Result};
use crate::preprocess::{InputTensor, Placement};
use crate::tensor::{Layout, Named, Stats};
use crate::util::text;

/// How one model's outputs are turned into predictions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Postprocessor {
    pub edits: DecodingEdits,
    pub labels: Labels,
    pub hints: Hints,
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
}

impl Postprocessor {
    /// Fails only if there is no such output. A view that does not suit the output is an error in
    /// [`Postprocessed::prediction`], so that the choices are still there to be changed.
    pub fn apply(
        &self,
        outputs: &[Named],
        input: &InputTensor,
        placement: &Placement,
    ) -> Result<Postprocessed> {
        let common = &self.edits.common;
        let position = self.choose_output(outputs, input)?;
        let output = Output::new(outputs, position, input, &self.hints);
        let (recognized, recognition) = View::recognize(&output);
        let view = Setting::new(recognized, recognition.basis).unless_chosen(common.view);

        let output = output.in_layout(common.output_layout);
        let decoding = Decoding::settle(view.value(), &output, &self.edits);
        let class_count = decoding.as_ref().ok().and_then(|decoding| decoding.task().class_count());
        let offset = common.label_offset.unwrap_or(self.labels.natural_offset(class_count));
        let labels = self.labels.shifted(offset);
        let prediction = decoding
            .as_ref()
            .map_err(Clone::clone)
            .and_then(|decoding| decoding.task().decode(&output.decodable(placement, &labels)))
            .map_err(|why| unsuited(&outputs[position], view.value(), &why));
        Ok(Postprocessed {
            output: position,
            stats: output.stats,
            view,
            layout: output.layout,
            decoding: decoding.ok(),
            prediction,
            labels,
        })
    }

    /// The output that was asked for; else the first that suits the view asked for; else the one
    /// that tells most.
    fn choose_output(&self, outputs: &[Named], input: &InputTensor) -> Result<usize> {
        if let Some(name) = &self.edits.common.output {
            return outputs
                .iter()
                .position(|output| output.name == *name)
                .ok_or_else(|| no_such_output(name, outputs));
        }
        let rank = |&position: &usize| {
            let output = Output::new(outputs, position, input, &self.hints);
            let (view, recognition) = View::recognize(&output);
            let is_asked_for = Some(view) == self.edits.common.view;
            (!is_asked_for, Reverse(recognition.detail), recognition.is_doubtful)
        };
        match outputs {
            [] => Err(Error::new(
                ErrorKind::Model,
                "The model gave no output.",
                "Build it with at least one.",
            )),
            [_] => Ok(0),
            _ => Ok((0..outputs.len()).min_by_key(rank).unwrap_or(0)),
        }
    }

    /// One that shows `output` in the same view as `result` has. With no name, it takes the output
    /// that suits that view.
    #[must_use]
    pub fn showing(&self, result: &Postprocessed, output: Option<&str>) -> Self {
        let mut edits = self.edits.clone();
        edits.common.view = Some(result.view.value());
        edits.common.output = output.map(str::to_owned);
        Self { edits, ..self.clone() }
    }

    /// One that decodes the same model's other outputs of this name just as `result` was decoded,
    /// so that a wrong recipe cannot change the guesses too.
    #[must_use]
    pub fn pinned_to(&self, result: &Postprocessed, output: &str) -> Self {
        let mut pinned = self.showing(result, Some(output));
        pinned.edits.common.output_layout = Some(result.layout.value());
        if let Ok(prediction) = &result.prediction {
            prediction.pin(&mut pinned.edits);
        }
        pinned
    }
}

fn no_such_output(name: &str, outputs: &[Named]) -> Error {
    let names = text::joined(outputs.iter().map(|output| format!("\"{}\"", output.name)), ", ");
    Error::new(
        ErrorKind::Choice,
        format!("The model has no output \"{name}\"."),
        format!("Choose from {names}."),
    )
}

fn unsuited(Named { name, tensor }: &Named, view: View, why: &str) -> Error {
    let shape = text::shape(tensor.shape());
    Error::new(
        ErrorKind::Choice,
        format!("The {view} view cannot show \"{name}\" ({shape}): {why}."),
        "Choose another view, layout or output. The tensor view shows anything.",
    )
}
