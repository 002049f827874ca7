//! Text recognition by CTC: scores for each character at each step along one line.

mod alphabet;
mod prediction;

use std::sync::Arc;

use ndarray::{ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};

use self::prediction::Text;
use super::{Detail, Recognition, Support, Task};
use crate::basis::Setting;
use crate::postprocess::choices::Edits;
use crate::postprocess::output::{Decodable, Output, long_axes};
use crate::postprocess::samples::Samples;
use crate::postprocess::{Activation, DecodingEdits, Judging, Prediction, Yardstick};
use crate::util::choice::{Choice, choice};
use crate::util::text;

/// Ten digits and the blank.
const FEWEST_CLASSES: usize = 11;
const FEWEST_STEPS: usize = 6;
/// Even dense text leaves more of its steps blank than this.
const LEAST_BLANK: f32 = 0.25;
const NO_STEPS: &str = "it is no table of steps and characters";

choice! {
    StepAxes {
        /// A row for each step
        StepsFirst = ("steps-first", "Steps first"),
        /// A row for each character
        StepsLast = ("steps-last", "Steps last"),
    }
}

choice! {
    Blank {
        /// Class 0, as in PyTorch and PaddleOCR
        First = ("first", "First"),
        /// The last class, as in TensorFlow
        Last = ("last", "Last"),
    }
}

impl Blank {
    fn class(self, classes: usize) -> usize {
        if self == Self::First { 0 } else { classes - 1 }
    }
}

choice! {
    Repeats {
        /// A class at neighbouring steps is one character, as in CTC
        Merge = ("merge", "Merge"),
        /// Each step is a character of its own
        Keep = ("keep", "Keep"),
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case")]
pub struct TextEdits {
    /// How the steps of a text lie in their tensor [default: guessed]
    #[arg(long, value_name = "AXES")]
    pub text_axes: Option<StepAxes>,
    /// The class of a step with no character [default: guessed]
    #[arg(long, value_name = "CLASS")]
    pub blank: Option<Blank>,
    /// What one class at neighbouring steps means [default: merge]
    #[arg(long, value_name = "RULE")]
    pub repeats: Option<Repeats>,
}

impl Edits for TextEdits {
    fn with(&self, later: &Self) -> Self {
        Self {
            text_axes: later.text_axes.or(self.text_axes),
            blank: later.blank.or(self.blank),
            repeats: later.repeats.or(self.repeats),
        }
    }
}

#[derive(Clone, Debug)]
pub struct TextDecoding {
    pub axes: Setting<StepAxes>,
    pub blank: Setting<Blank>,
    pub repeats: Setting<Repeats>,
    pub activation: Setting<Activation>,
}

/// The values by step and class.
fn steps<'a>(shape: &[usize], values: &'a [f32], axes: StepAxes) -> Option<ArrayView2<'a, f32>> {
    let [rows, columns] = long_axes(shape)[..] else { return None };
    let table =
        ArrayView2::from_shape((rows, columns), values).ok().filter(|table| !table.is_empty())?;
    Some(if axes == StepAxes::StepsFirst { table } else { table.reversed_axes() })
}

fn steps_of<'a>(output: &'a Output, axes: StepAxes) -> Option<ArrayView2<'a, f32>> {
    steps(output.tensor().shape(), &output.values, axes)
}

/// Whether it has enough steps and classes, and either takes a line or names its characters.
fn has_shape_of_text(output: &Output, axes: StepAxes) -> bool {
    let Some((step_count, classes)) = steps_of(output, axes).map(|steps| steps.dim()) else {
        return false;
    };
    let input = output.input.grid;
    let takes_a_line = 2 * input.width >= 3 * input.height && 2 * step_count <= input.width;
    let names_its_characters =
        output.hints.classes.is_some_and(|named| (named..=named + 2).contains(&classes));
    step_count >= FEWEST_STEPS
        && classes >= FEWEST_CLASSES
        && (takes_a_line || names_its_characters)
}

/// The first of equal scores wins, as in NumPy, and NaN never does.
fn best_class(scores: ArrayView1<f32>) -> Option<usize> {
    let numbers = scores.iter().enumerate().filter(|(_, score)| !score.is_nan());
    numbers.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|(class, _)| class)
}

/// One way to read an output, and the share of the probes' steps that are then blank.
#[derive(Clone, Copy)]
struct Reading {
    axes: StepAxes,
    blank: Blank,
    blank_share: f32,
}

impl Reading {
    /// The way with the most blank steps, of those with no more steps than the input has columns.
    fn likeliest(samples: &Samples, all_axes: &[StepAxes]) -> Option<Self> {
        let ways =
            all_axes.iter().flat_map(|&axes| Blank::ALL.iter().map(move |&blank| (axes, blank)));
        let readings = ways.filter_map(|(axes, blank)| Self::new(samples, axes, blank));
        readings.reduce(|best, next| if next.blank_share > best.blank_share { next } else { best })
    }

    fn new(samples: &Samples, axes: StepAxes, blank: Blank) -> Option<Self> {
        let mut blanks = 0;
        let mut all = 0;
        for output in samples.iter() {
            let steps =
                steps_of(output, axes).filter(|steps| steps.nrows() <= output.input.grid.width)?;
            let blank = blank.class(steps.ncols());
            // A row of equal scores speaks for no class.
            let is_blank = |step: &ArrayView1<f32>| {
                step.iter().filter(|&&score| score >= step[blank]).count() == 1
            };
            blanks += steps.rows().into_iter().filter(is_blank).count();
            all += steps.nrows();
        }
        Some(Self { axes, blank, blank_share: blanks as f32 / all as f32 })
    }
}

impl Task for TextDecoding {
    fn recognize(samples: &Samples) -> Option<Recognition> {
        let first = samples.first();
        if !first.tensor().dtype().is_float() || first.hints.head.is_some() {
            return None;
        }
        // The shape is asked first, since counting the blanks of a large mask takes long.
        if !StepAxes::ALL.iter().any(|&axes| has_shape_of_text(first, axes)) {
            return None;
        }
        let reading = Reading::likeliest(samples, StepAxes::ALL)?;
        let (step_count, classes) = steps_of(first, reading.axes)?.dim();
        if !has_shape_of_text(first, reading.axes) || reading.blank_share < LEAST_BLANK {
            return None;
        }

        // A detector's rows are mostly background too, but it has their boxes beside or in them.
        let has_boxes =
            first.all.iter().any(|other| long_axes(other.tensor.shape()) == [step_count, 4]);
        let stats = samples.stats();
        let are_logits = stats.min < -1.0 && stats.max < 100.0;
        let are_shares = stats.min >= 0.0 && (stats.mean * classes as f32 - 1.0).abs() < 0.02;
        if has_boxes || !(are_logits || are_shares) {
            return None;
        }
        let evidence = format!(
            "It has scores at {} along a line, and many are blank.",
            text::counted(step_count, "step")
        );
        Some(Recognition::inferred(Support::Likeness, Detail::EachPoint, evidence))
    }

    fn settle(samples: &Samples, edits: &DecodingEdits) -> Result<Self, String> {
        let TextEdits { text_axes, blank, repeats } = edits.text;
        let likeliest = |axes: &[StepAxes]| {
            Reading::likeliest(samples, axes).filter(|reading| reading.blank_share >= LEAST_BLANK)
        };
        let axes = match likeliest(StepAxes::ALL) {
            Some(reading) => Setting::inferred(reading.axes, "This way many steps are blank."),
            None => Setting::by_default(StepAxes::StepsFirst, "It is usual."),
        };
        let axes = axes.unless_chosen(text_axes);
        let usual_blank = match likeliest(&[axes.value()]) {
            Some(reading) => Setting::inferred(reading.blank, "It wins at many steps."),
            None => Setting::by_default(Blank::First, "It is usual."),
        };
        let classes = steps_of(samples.first(), axes.value()).ok_or(NO_STEPS)?.ncols();
        Ok(Self {
            axes,
            blank: usual_blank.unless_chosen(blank),
            repeats: Setting::by_default(Repeats::Merge, "CTC is usual.").unless_chosen(repeats),
            activation: samples.activation(classes).unless_chosen(edits.common.chosen_activation()),
        })
    }

    fn decode(&self, output: &Decodable) -> Result<Arc<dyn Prediction>, String> {
        let steps = steps(output.tensor().shape(), output.values, self.axes.value());
        Ok(Arc::new(Text::new(self.clone(), steps.ok_or(NO_STEPS)?, output)))
    }

    fn write(&self, edits: &mut DecodingEdits) {
        edits.common.activation = Some(self.activation.value());
        edits.text = TextEdits {
            text_axes: Some(self.axes.value()),
            blank: Some(self.blank.value()),
            repeats: Some(self.repeats.value()),
        };
    }

    fn judging(&self) -> Judging {
        let advice =
            |_| Some("Give pictures that each show one line of text, and read the results.");
        let yardstick = Yardstick::hint("sure characters for each step");
        Judging::Ranks { threshold: None, yardstick, advice }
    }

    fn has_classes(&self) -> bool {
        true
    }

    fn activation(&self) -> Activation {
        self.activation.value()
    }
}
