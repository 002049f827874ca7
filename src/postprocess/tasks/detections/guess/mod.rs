//! Working out how a detector's outputs are laid out, and whether they are a detector's at all.
//!
//! `table` serves outputs that hold whole boxes, which `join` puts together. `undecoded` serves
//! those that are measured from cells or anchors, which `stack` puts together and `agreement`
//! judges. Each part is guessed given what has been chosen for the parts before it.

mod agreement;
mod extras;
mod join;
mod quantization;
mod stack;
mod survey;
mod table;
mod undecoded;

use self::survey::{Survey, is_probability};
pub use self::undecoded::own_formula;
use super::rows::Sources;
use super::{BoxAxes, BoxDecoding, BoxExtras, BoxForm, BoxScores, BoxUnits, PointFormat};
use crate::basis::Setting;
use crate::postprocess::samples::Samples;
use crate::postprocess::{Activation, DecodingEdits};
use crate::tensor::Named;

/// A row with such a score has found something.
const CONFIDENT: f32 = 0.25;
/// So many rows show their format even if none of them has found anything.
const MANY_ROWS: usize = 1000;
const USUAL: &str = "It is usual for such a detector.";

pub struct Guess {
    pub decoding: BoxDecoding,
    pub verdict: Verdict,
}

pub enum Verdict {
    Boxes {
        evidence: String,
        /// Whether another output has a better claim to be the one that is named.
        is_doubtful: bool,
    },
    /// It is a detector's, but the file does not hold all that decoding needs.
    Undecidable(String),
    /// It is read as boxes only if the user insists.
    Unlikely,
}

impl Guess {
    /// `None` if the output can hold no boxes.
    pub fn new(samples: &Samples, edits: &DecodingEdits) -> Option<Self> {
        if !samples.first().tensor().dtype().is_float() && edits.common.view.is_none() {
            return None;
        }
        let undecoded = undecoded::guess(samples, edits);
        let verdict = undecoded.as_ref().map(|guess| &guess.verdict);
        // One stride of several may pass for a whole table.
        let has_strides =
            undecoded.as_ref().is_some_and(|own| own.decoding.sources.blocks.len() > 1);
        // A value for each pixel is no table, and surveying it as one takes long.
        let is_a_map = edits.common.view.is_none()
            && samples.first().grid_over_input().is_some_and(|grid| grid.channels == 1);
        if edits.detections.boxes.describe_cells()
            || matches!(verdict, Some(Verdict::Boxes { .. }))
            || has_strides
            || is_a_map
        {
            return undecoded;
        }
        let is_undecidable = matches!(verdict, Some(Verdict::Undecidable(_)));
        match table::guess(samples, edits) {
            Some(table) if matches!(table.verdict, Verdict::Boxes { .. }) => Some(table),
            _ if is_undecidable && edits.detections.boxes.box_form.is_none() => undecoded,
            table => table.or(undecoded),
        }
    }
}

impl BoxDecoding {
    /// YOLOv8's layout, with the user's choices, for the guesses to improve on.
    fn usual(sources: Sources, axes: Setting<BoxAxes>, edits: &DecodingEdits) -> Self {
        fn usual<T: Clone>(value: T, chosen: Option<T>) -> Setting<T> {
            Setting::by_default(value, USUAL).unless_chosen(chosen)
        }
        let chosen = &edits.detections.boxes;
        Self {
            sources,
            axes: axes.unless_chosen(chosen.box_axes),
            form: usual(BoxForm::Centre, chosen.box_form),
            units: usual(BoxUnits::Input, chosen.box_units),
            box_column: usual(0, chosen.box_column),
            bins: usual(16, chosen.box_bins),
            scores: usual(BoxScores::Classes, chosen.box_scores),
            score_column: usual(4, chosen.score_column),
            other_columns: usual(0, chosen.other_columns),
            extras: usual(BoxExtras::Unknown, chosen.box_extras),
            points: PointFormat::default(),
            cells: None,
            activation: usual(Activation::None, edits.common.chosen_activation()),
            threshold: usual(CONFIDENT, edits.common.threshold),
            iou: usual(0.45, chosen.iou),
            point_threshold: usual(0.5, chosen.point_threshold),
            coarse_step: None,
            is_open: false,
            is_scattered: false,
        }
    }

    /// The column of a row's one score, or the first of its several.
    fn first_score(&self) -> usize {
        let follows_class = self.scores.value() == BoxScores::ClassAndScore;
        self.score_column.value().saturating_add(follows_class.into())
    }

    /// The columns that hold scores proper, without any class number.
    fn columns_to_activate(&self) -> std::ops::Range<usize> {
        let scores = self.columns().map_or(0..0, |columns| columns.scores);
        if self.scores.value().has_class_number() && !scores.is_empty() {
            return self.first_score()..self.first_score() + 1;
        }
        scores
    }

    fn guess_activation(&mut self, survey: &Survey) {
        let kind = self.scores.value();
        self.activation.reguess(if survey.holds_probabilities(self.columns_to_activate()) {
            Setting::inferred(Activation::None, "The scores lie in 0…1.")
        } else if kind.has_background() {
            Setting::inferred(Activation::Softmax, "The scores are logits.")
        } else {
            Setting::inferred(Activation::Sigmoid, "The scores are logits.")
        });
    }

    /// The thresholds are those that each family's own programs use.
    fn guess_thresholds(&mut self) {
        let kind = self.scores.value();
        let is_activated = self.activation.value() == Activation::None;
        self.threshold.automatic = match kind {
            BoxScores::RootOfProduct => 0.6,
            _ if kind.has_background() => 0.5,
            _ if self.form.value().holds_distances() && is_activated => 0.4,
            _ => CONFIDENT,
        };
        self.iou.automatic = if kind.has_class_number() { 0.7 } else { 0.45 };
    }
}

impl<T: Clone> Setting<T> {
    /// Takes a better guess, and keeps what was chosen.
    fn reguess(&mut self, better: Self) {
        *self = better.unless_chosen(self.chosen.take());
    }
}

/// Why a later picture's outputs cannot be what the guesses took them for. Only a short list can
/// have misled them.
pub fn contradiction(decoding: &BoxDecoding, outputs: &[Named]) -> Option<String> {
    let first = decoding.sources.parts().first()?;
    let length = super::rows::find(outputs, &first.name).ok()?.len();
    if decoding.cells.is_some() || length > MANY_ROWS * first.width {
        return None;
    }
    let rows = decoding.sources.join(outputs).ok()?;
    let columns = decoding.columns().ok()?;
    let real = rows.iter().filter(|row| survey::is_real(&row[columns.of_box.clone()]));
    let any = |holds: &dyn Fn(&[f32]) -> bool| real.clone().any(holds);
    let at = columns.of_box.start;
    let scores = columns.scores.start;
    let class_column = if decoding.first_score() == scores { scores + 1 } else { scores };
    let why = if is_guessed(&decoding.activation, Activation::None)
        && decoding.coarse_step.is_none()
        && any(&|row| !row[decoding.columns_to_activate()].iter().copied().all(is_probability))
    {
        "its scores leave 0…1, so they are no probabilities"
    } else if decoding.scores.chosen.is_none()
        && decoding.scores.automatic.has_class_number()
        && any(&|row| row[class_column].fract().abs() > 0.0)
    {
        "what was taken for a class number is not whole"
    } else if is_guessed(&decoding.units, BoxUnits::Normalized)
        && any(&|row| row[columns.of_box.clone()].iter().all(|&number| number > 2.0))
    {
        "its boxes run well above 1, so they are no shares of the input"
    } else if is_guessed(&decoding.form, BoxForm::Corners)
        && decoding.scores.value().has_class_number()
        && any(&|row| {
            let is_reversed = row[at + 2] < row[at] || row[at + 3] < row[at + 1];
            is_reversed && row[decoding.first_score()] > CONFIDENT
        })
    {
        "a box's second point precedes its first, so they are no corners"
    } else {
        return None;
    };
    Some(why.to_owned())
}

fn is_guessed<T: PartialEq>(setting: &Setting<T>, value: T) -> bool {
    setting.chosen.is_none() && setting.automatic == value
}
