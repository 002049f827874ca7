//! From output tensors to a prediction, described in terms that any face can draw and print.
//!
//! ```text
//! the probes' outputs ─recognize─▶ View ─settle─▶ Decoder
//! a picture's outputs ─Decoder─▶ Prediction ─▶ Scene, Table, Metric, Finding
//! ```
//!
//! Only `tasks` knows one kind of result from another.

mod areas;
mod changes;
mod choices;
mod class_colours;
pub mod clutter;
pub mod colours;
mod decoder;
mod dequantize;
mod evidence;
mod finding;
mod hints;
mod labels;
pub mod metric;
mod output;
mod prediction;
mod program;
pub mod readout;
pub mod render;
mod samples;
mod scene;
pub mod sheet;
mod similarity;
mod skeleton;
mod table;
pub mod tasks;
pub mod truth;

use std::cmp::Reverse;

pub use self::areas::Areas;
pub use self::changes::{ChangeKind, Changes};
pub use self::choices::{Activation, CommonEdits};
pub use self::class_colours::ClassColours;
pub use self::decoder::{Decoder, Postprocessed};
pub use self::dequantize::Dequantization;
pub use self::evidence::{Judging, RecipeEvidence, Trial, Yardstick};
pub use self::finding::{Change, Finding, Fix};
pub use self::hints::{Head, Hints};
pub use self::labels::{Builtin, Labels};
pub use self::metric::{Agreement, Measure, Metric, Totals};
pub use self::output::guess_layout;
pub use self::prediction::{Prediction, TopClass};
pub use self::program::Program;
pub use self::samples::Run;
use self::samples::Samples;
pub use self::scene::{Base, ColourScale, Overlay, OverlayStyle, Scene};
pub use self::similarity::{Direction, Similarities};
pub use self::table::{Cell, Row, Swatch, Table, json_number};
use self::tasks::Detail;
pub use self::tasks::{Decoding, DecodingEdits, View};
pub use self::truth::{Annotation, ClassOverlap, Counts, PictureTruth, Score};
use crate::basis::Setting;
use crate::error::{Error, ErrorKind, Result};
use crate::tensor::Named;
use crate::util::text;

/// All that is known of a model's outputs before it has run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Postprocessor {
    pub edits: DecodingEdits,
    pub labels: Labels,
    pub hints: Hints,
}

impl Postprocessor {
    /// Works out the decoding from at least one run. It fails only if there is no such output.
    pub fn settle(&self, runs: &[Run]) -> Result<Decoder> {
        let common = &self.edits.common;
        let dequantization = match common.view {
            Some(View::Tensor) => Dequantization::default(),
            _ => Dequantization::new(runs, &self.hints),
        };
        let restored = Vec::from_iter(runs.iter().map(|run| dequantization.apply(run.outputs)));
        let runs = Vec::from_iter(
            runs.iter().zip(&restored).map(|(run, outputs)| Run { outputs, ..*run }),
        );

        let mut decoder = self.settle_output(&runs, self.choose_output(&runs)?);
        if common.output.is_none() {
            decoder.companions = self.companions(&runs, &decoder);
        }
        Ok(Decoder { dequantization, ..decoder })
    }

    /// The other lists of classes of a classifier with several heads. Labels and choices are for
    /// the first alone.
    fn companions(&self, runs: &[Run], first: &Decoder) -> Vec<Decoder> {
        let is_head = |position: &usize| {
            let samples = Samples::new(runs, *position, &self.hints);
            let (view, recognition) = View::recognize(&samples);
            view == first.view.value()
                && recognition.detail == Detail::WholePicture
                && samples.first().values.len() > 1
        };
        let others = (0..runs[0].outputs.len()).filter(|&position| position != first.output);
        let has_classes = first.decoding.as_ref().is_ok_and(|own| own.task().has_classes());
        let plain = Self { hints: self.hints.clone(), ..Self::default() };
        let heads = others.filter(|position| has_classes && is_head(position));
        heads.map(|position| plain.settle_output(runs, position)).collect()
    }

    fn settle_output(&self, runs: &[Run], position: usize) -> Decoder {
        let common = &self.edits.common;
        let samples = Samples::new(runs, position, &self.hints);
        let (recognized, recognition) = View::recognize(&samples);
        let view = Setting::new(recognized, recognition.basis).unless_chosen(common.view);
        let samples = samples.in_layout(common.output_layout);
        let decoding = Decoding::settle(view.value(), &samples, &self.edits);
        let class_count = decoding.as_ref().ok().and_then(|decoding| decoding.task().class_count());

        Decoder {
            output: position,
            view,
            layout: samples.first().layout.clone(),
            decoding,
            labels: self.labels.fitted(class_count, common.label_offset),
            was_blank: samples.are_blank(),
            dequantization: Dequantization::default(),
            companions: Vec::new(),
        }
    }

    /// Settles a decoding from one run, and applies it to that run.
    #[cfg(test)]
    pub fn apply(
        &self,
        outputs: &[Named],
        input: &crate::preprocess::InputTensor,
        placement: &crate::preprocess::Placement,
    ) -> Result<Postprocessed> {
        Ok(self.settle(&[Run { input, outputs }])?.apply(outputs, placement))
    }

    /// The output that was asked for; else the first that suits the view asked for; else the one
    /// that tells most.
    fn choose_output(&self, runs: &[Run]) -> Result<usize> {
        let outputs = runs[0].outputs;
        if let Some(name) = &self.edits.common.output {
            return outputs
                .iter()
                .position(|output| output.name == *name)
                .ok_or_else(|| no_such_output(name, outputs));
        }
        let rank = |&position: &usize| {
            let (view, recognition) = View::recognize(&Samples::new(runs, position, &self.hints));
            let is_asked_for = Some(view) == self.edits.common.view;
            // Of a classifier's heads, the labels are for the one with as many classes.
            let is_labelled = outputs[position].tensor.len() == self.hints.label_count;
            (!is_asked_for, Reverse(recognition.detail), recognition.is_doubtful, !is_labelled)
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

    /// A postprocessor that shows `output` in the same view as `result` has. With no name, it takes
    /// the output that suits that view. A result that nothing fitted has no view to pass on.
    #[must_use]
    pub fn showing(&self, result: &Postprocessed, output: Option<&str>) -> Self {
        let mut edits = self.edits.clone();
        if result.view.chosen.is_some() || result.view.automatic != View::Tensor {
            edits.common.view = Some(result.view.value());
            edits.common.output = output.map(str::to_owned);
        }
        Self { edits, ..self.clone() }
    }
}

impl Postprocessed {
    /// How many classes the model has, where its shape tells.
    pub fn class_count(&self) -> Option<usize> {
        self.decoding.as_ref()?.task().class_count()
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
