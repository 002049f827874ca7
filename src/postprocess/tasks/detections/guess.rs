//! Working out how a detector's outputs are laid out, and whether they are a detector's at all.

use std::ops::Range;

use super::rows::{BoxRows, Origin, sides, strides_for};
use super::{BoxAxes, BoxDecoding, BoxForm, BoxScores, BoxUnits};
use crate::basis::{Basis, Setting};
use crate::postprocess::output::Output;
use crate::postprocess::{Activation, DecodingEdits, Head, Hints};
use crate::preprocess::Size;
use crate::tensor::{Grid, Layout, Named};
use crate::util::text;

/// Room for float16 and quantized scores to overshoot 0 and 1.
const SLACK: f32 = 0.01;
const CONFIDENT: f32 = 0.25;
/// Among this many boxes in centre form, some would break the order of two corners.
const ROWS_TO_TRUST_CORNERS: usize = 20;
const USUAL_MASK_COEFFICIENTS: usize = 32;

/// An output's rows, and all that there is to judge them by.
pub struct Guesser<'a> {
    outputs: &'a [Named],
    axes: Setting<BoxAxes>,
    rows: BoxRows<'a>,
    input: Size,
    hints: &'a Hints,
}

impl<'a> Guesser<'a> {
    /// `None` if the output can hold no boxes.
    pub fn new(output: &Output<'a>, chosen_axes: Option<BoxAxes>) -> Option<Self> {
        let input = Size::new(output.input.grid.width, output.input.grid.height);
        let axes = guess_axes(sides(output.tensor())?, input).unless_chosen(chosen_axes);
        let rows = BoxRows::new(output.all, output.position, axes.value())?;
        Some(Self { outputs: output.all, axes, rows, input, hints: output.hints })
    }

    /// Each part is guessed given what has been chosen for the parts before it.
    pub fn decoding(&self, edits: &DecodingEdits) -> BoxDecoding {
        let chosen = &edits.detections.boxes;
        let (other_columns, other_noun) = self.other_columns();
        let other_columns = other_columns.unless_chosen(chosen.other_columns);
        let end = self.rows.width().saturating_sub(other_columns.value()).max(5);
        let scores = self.scores(end).unless_chosen(chosen.box_scores);
        let form = self.form(scores.value()).unless_chosen(chosen.box_form);
        let units = self.units(form.value()).unless_chosen(chosen.box_units);

        let is_final = scores.value() == BoxScores::ScoreAndClass;
        let has_background =
            matches!(scores.value(), BoxScores::BackgroundFirst | BoxScores::BackgroundLast);
        let activation = if self.holds_probabilities(4..if is_final { 5 } else { end }) {
            Setting::inferred(Activation::None, "The scores lie in 0…1.")
        } else {
            let activation = if has_background { Activation::Softmax } else { Activation::Sigmoid };
            Setting::inferred(activation, "The scores are logits.")
        };
        let usual = "It is usual for such a detector.";
        let threshold = Setting::by_default(if has_background { 0.5 } else { CONFIDENT }, usual);
        let iou = Setting::by_default(if is_final { 0.7 } else { 0.45 }, usual);
        BoxDecoding {
            row_width: self.rows.width(),
            axes: self.axes.clone(),
            form,
            units,
            scores,
            other_columns,
            other_noun,
            activation: activation.unless_chosen(edits.common.chosen_activation()),
            threshold: threshold.unless_chosen(edits.common.threshold),
            iou: iou.unless_chosen(chosen.iou),
        }
    }

    /// Whether the values bear a decoding out, so that boxes can be the view unasked.
    pub fn is_plausible(&self, decoding: &BoxDecoding) -> bool {
        let has_sizes = decoding.form.value() != BoxForm::Centre
            || self.share(|row| row[2] >= 0.0 && row[3] >= 0.0) > 0.98;
        let holds_probabilities = decoding.activation.value() == Activation::None;
        has_sizes
            && match self.rows.origin {
                Origin::OneOutput => {
                    self.is_plausible_alone(decoding.units.value(), holds_probabilities)
                }
                Origin::WithScores => true,
                Origin::WithClasses { .. } => holds_probabilities,
            }
    }

    fn is_plausible_alone(&self, units: BoxUnits, holds_probabilities: bool) -> bool {
        let [count, width] = [self.rows.count(), self.rows.width()];
        let is_tall = count >= 2 * width;
        if is_tall && has_anchors(count, self.input)
            || self.hints.head.is_some_and(Head::finds_boxes)
        {
            return true;
        }
        if count == 0 {
            return width == 6;
        }
        let is_final_list = width <= 7 && self.ends_in_class_numbers();
        // One row is a list of classes, unless it is plainly a box.
        let has_size_in_pixels = |row: &[f32]| row[2] > 2.0 && row[3] > 2.0;
        if count == 1 && !(is_final_list && self.rows.iter().all(has_size_in_pixels)) {
            return false;
        }
        // Any narrow table of probabilities could pass for boxes in 0…1, but its scores are not rare.
        let is_empty = |row: &[f32]| row[4..].iter().sum::<f32>() < 0.2 * (width - 4) as f32;
        holds_probabilities
            && (is_final_list
                || units != BoxUnits::Normalized
                || is_tall && self.share(is_empty) > 0.5)
    }

    /// Three classes and a background are four numbers too, but theirs add up to 1, or are logits.
    pub fn may_be_scores(&self) -> bool {
        let is_box = |row: &[f32]| {
            row[..4].iter().all(|&value| value >= -0.5)
                && (row[..4].iter().sum::<f32>() - 1.0).abs() > SLACK
        };
        self.share(is_box) <= 0.9
    }

    /// The rows that are neither padding nor broken.
    fn real_rows(&self) -> impl Iterator<Item = &[f32]> + Clone {
        self.rows.iter().filter(|row| {
            row[..4].iter().all(|value| value.is_finite())
                && row[..4].iter().any(|&value| value != 0.0)
        })
    }

    /// The share of the real rows for which something holds, and 1 if there are none.
    fn share(&self, holds: impl Fn(&[f32]) -> bool) -> f32 {
        match self.real_rows().count() {
            0 => 1.0,
            all => self.real_rows().filter(|row| holds(row)).count() as f32 / all as f32,
        }
    }

    fn holds_probabilities(&self, columns: Range<usize>) -> bool {
        let is_probability = |value: &f32| value.is_nan() || (-SLACK..=1.0 + SLACK).contains(value);
        self.real_rows().all(|row| row[columns.clone()].iter().all(is_probability))
    }

    fn ends_in_class_numbers(&self) -> bool {
        // YOLO with one class may score it exactly 1 at every anchor.
        let may_be_scores =
            || has_anchors(self.rows.count(), self.input) && self.share(|row| row[5] == 1.0) == 1.0;
        self.rows.width() >= 6
            && self.share(|row| row[5].fract() == 0.0) == 1.0
            && (self.hints.is_end_to_end || !may_be_scores())
    }

    /// How many columns at the end of a row are not scores, and what one of them is.
    fn other_columns(&self) -> (Setting<usize>, &'static str) {
        const UNKNOWN: &str = "extra value";
        let after_box = self.rows.width() - 4;
        let stated = || Basis::Stated("The model's metadata names its head.".into());
        let inferred = |evidence: &str| Basis::Inferred(evidence.into());
        let (count, noun, basis) = match self.hints.head {
            _ if self.rows.origin != Origin::OneOutput => {
                (0, UNKNOWN, inferred("The scores are in an output of their own."))
            }
            Some(Head::Segment) => (self.mask_coefficients(), "mask coefficient", stated()),
            Some(Head::Pose) => {
                let beyond_classes =
                    self.hints.classes.map(|classes| after_box.saturating_sub(classes));
                let count = self.hints.keypoint_values.or(beyond_classes).unwrap_or(after_box - 1);
                (count, "keypoint value", stated())
            }
            Some(Head::Oriented) => (1, "angle", stated()),
            Some(Head::Classify | Head::Detect) | None => {
                let is_other = |&column: &usize| !self.holds_probabilities(column..column + 1);
                let count = match (4..self.rows.width()).find(is_other) {
                    Some(5) if self.ends_in_class_numbers() => after_box - 2,
                    Some(first @ 5..) => self.rows.width() - first,
                    _ => 0,
                };
                (count, UNKNOWN, inferred("Scores end where values leave 0…1."))
            }
        };
        (Setting::new(count.min(after_box.saturating_sub(1)), basis), noun)
    }

    /// There is one coefficient for each of the prototypes in another output.
    fn mask_coefficients(&self) -> usize {
        let shapes = self.outputs.iter().map(|output| output.tensor.shape());
        let prototypes =
            shapes.filter(|shape| shape.len() == 4).find_map(|shape| Grid::of(shape, Layout::Nchw));
        prototypes.map_or(USUAL_MASK_COEFFICIENTS, |grid| grid.channels.min(grid.width))
    }

    /// What the columns from 4 to `end` are.
    fn scores(&self, end: usize) -> Setting<BoxScores> {
        let best = |scores: &[f32]| scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let is_background =
            |column: usize| self.share(|row| row[column] >= best(&row[4..end]).max(0.5)) > 0.5;
        let beyond_names = self.hints.classes.and_then(|classes| (end - 4).checked_sub(classes));
        // After objectness, class scores say only which class, so every row has a fair one.
        let favours_a_class = || self.share(|row| best(&row[5..end]) > 0.02) > 0.5;
        let first_never_stands_alone = || {
            let mut high = self.real_rows().filter(|row| row[4] > CONFIDENT).peekable();
            high.peek().is_some() && high.all(|row| best(&row[5..end]) > CONFIDENT)
        };
        let (scores, evidence) = match self.rows.origin {
            Origin::WithClasses { .. } => (BoxScores::ScoreAndClass, "Other outputs hold those."),
            _ if end == 5 => (BoxScores::Classes, "There is only one score."),
            Origin::WithScores if is_background(4) => {
                (BoxScores::BackgroundFirst, "The first score wins in most rows.")
            }
            Origin::WithScores if is_background(end - 1) => {
                (BoxScores::BackgroundLast, "The last score wins in most rows.")
            }
            Origin::WithScores => (BoxScores::Classes, "No score wins in most rows."),
            _ if end == 6 && (self.hints.is_end_to_end || self.ends_in_class_numbers()) => {
                (BoxScores::ScoreAndClass, "The sixth number is always whole.")
            }
            _ if beyond_names == Some(0) => {
                (BoxScores::Classes, "There is a column for each class name.")
            }
            _ if beyond_names == Some(1) => {
                (BoxScores::Objectness, "There is one more column than class names.")
            }
            _ if has_anchors(self.rows.count(), self.input) && favours_a_class() => {
                (BoxScores::Objectness, "Even empty rows favour some class.")
            }
            _ if first_never_stands_alone() => {
                (BoxScores::Objectness, "A high first score never stands alone.")
            }
            _ => (BoxScores::Classes, "Empty rows score low in every class."),
        };
        Setting::inferred(scores, evidence)
    }

    fn form(&self, scores: BoxScores) -> Setting<BoxForm> {
        let origin = self.rows.origin;
        let is_small = |row: &[f32]| row[..4].iter().all(|value| value.abs() < 12.0);
        let is_normalized = |row: &[f32]| row[..4].iter().all(|value| (-0.1..1.5).contains(value));
        if origin == Origin::OneOutput
            && strides_for(self.rows.count(), self.input).is_some()
            && self.share(is_small) > 0.99
            && self.share(is_normalized) < 0.95
        {
            return Setting::inferred(BoxForm::Grid, "Its numbers are offsets, not pixels.");
        }
        let are_corners = self.share(|row| row[2] >= row[0] && row[3] >= row[1]) > 0.98;
        let is_enough_to_tell = scores == BoxScores::ScoreAndClass
            || origin != Origin::OneOutput
            || self.real_rows().count() >= ROWS_TO_TRUST_CORNERS;
        if are_corners && origin == (Origin::WithClasses { has_float_count: true }) {
            Setting::inferred(BoxForm::CornersYFirst, "These are TensorFlow's four outputs.")
        } else if self.hints.head == Some(Head::Oriented) {
            Setting::stated(BoxForm::Centre, "Its metadata says that the boxes are rotated.")
        } else if are_corners && is_enough_to_tell {
            Setting::inferred(BoxForm::Corners, "The second point never precedes the first.")
        } else {
            Setting::inferred(BoxForm::Centre, "The numbers do not look like two corners.")
        }
    }

    fn units(&self, form: BoxForm) -> Setting<BoxUnits> {
        let is_tiny = |row: &[f32]| row[..4].iter().all(|value| value.abs() <= 2.0);
        let has_rows = self.real_rows().next().is_some();
        if form == BoxForm::Grid {
            Setting::inferred(BoxUnits::Input, "The strides give input pixels.")
        } else if has_rows && self.share(is_tiny) > 0.99 {
            Setting::inferred(BoxUnits::Normalized, "No number is much above 1.")
        } else if self.hints.knows_picture_size {
            Setting::inferred(BoxUnits::Picture, "The model is told the picture's size.")
        } else if has_rows {
            Setting::inferred(BoxUnits::Input, "The numbers run well above 1.")
        } else {
            Setting::by_default(BoxUnits::Input, "No box was found to judge by.")
        }
    }
}

fn guess_axes([first, last]: [usize; 2], input: Size) -> Setting<BoxAxes> {
    let by_anchors = |axes, count| {
        Setting::inferred(axes, format!("The input has {} anchors.", text::grouped(count)))
    };
    let by_width = |axes, width| {
        Setting::inferred(axes, format!("{width} numbers for each box is the likelier."))
    };
    match (has_anchors(first, input), has_anchors(last, input)) {
        _ if last == 4 => {
            Setting::inferred(BoxAxes::Rows, "Its last axis has a box's four numbers.")
        }
        (true, false) => by_anchors(BoxAxes::Rows, first),
        (false, true) if first >= 4 => by_anchors(BoxAxes::Columns, last),
        // A list that a model has cut down itself can be shorter than it is wide.
        _ if first >= last || last == 6 || first < 4 => by_width(BoxAxes::Rows, last),
        _ => by_width(BoxAxes::Columns, first),
    }
}

/// Whether there are one or three rows for each cell of YOLO's feature maps.
fn has_anchors(rows: usize, input: Size) -> bool {
    strides_for(rows, input).is_some()
        || rows.is_multiple_of(3) && strides_for(rows / 3, input).is_some()
}
