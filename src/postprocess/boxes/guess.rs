//! Telling a detector's outputs from other tensors, and how to read them.

use super::table::{Origin, Table, sides, strides_for};
use super::{BoxAxes, BoxEdits, BoxForm, BoxFormat, BoxScores, BoxUnits};
use crate::postprocess::{Activation, Hints, Task};
use crate::preprocess::Size;
use crate::tensor::{Grid, Layout, Named};
use crate::util::text;

/// Room for float16 and quantized scores to overshoot 0 and 1.
const SLACK: f32 = 0.01;
const CONFIDENT: f32 = 0.25;
/// Among this many boxes in centre form, some would break the order of two corners.
const ROWS_TO_TRUST_CORNERS: usize = 20;
const USUAL_MASK_COEFFICIENTS: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub struct BoxGuess {
    pub format: BoxFormat,
    pub activation: Activation,
    pub threshold: f32,
    /// Whether the values bear the guess out, so that boxes can be the view unasked.
    pub is_plausible: bool,
    /// False if the four numbers look more like scores, which another output's may not.
    pub is_likeliest: bool,
    /// What the columns after the scores hold: `32 mask coefficients`.
    pub undrawn: Option<String>,
    pub why_axes: String,
    pub why_form: &'static str,
    pub why_units: &'static str,
    pub why_scores: &'static str,
}

impl BoxGuess {
    /// For boxes in `outputs[boxes]`; `None` if it can hold none. Each part is guessed given the
    /// `edits` of the parts before it.
    pub fn new(
        outputs: &[Named],
        boxes: usize,
        edits: &BoxEdits,
        input: Size,
        hints: &Hints,
    ) -> Option<Self> {
        let (axes, why_axes) = guess_axes(sides(&outputs[boxes].tensor)?, input);
        let table = Table::new(outputs, boxes, edits.box_axes.unwrap_or(axes))?;
        let evidence = Evidence { table: &table, input, hints };
        let (other_columns, undrawn) = evidence.other_columns(outputs);
        let end = table.columns.saturating_sub(edits.other_columns.unwrap_or(other_columns)).max(5);
        let (scores, why_scores) = evidence.scores(end);
        let chosen_scores = edits.box_scores.unwrap_or(scores);
        let (form, why_form) = evidence.form(chosen_scores);
        let (units, why_units) = evidence.units(edits.box_form.unwrap_or(form));

        let scored = if chosen_scores == BoxScores::ScoreAndClass { 5 } else { end };
        let are_probabilities = evidence.holds_probabilities(4..scored);
        let has_background =
            matches!(chosen_scores, BoxScores::BackgroundFirst | BoxScores::BackgroundLast);
        let iou = if chosen_scores == BoxScores::ScoreAndClass { 0.7 } else { 0.45 };
        Some(Self {
            format: BoxFormat { axes, form, units, scores, other_columns, iou },
            activation: match (are_probabilities, has_background) {
                (true, _) => Activation::None,
                (false, true) => Activation::Softmax,
                (false, false) => Activation::Sigmoid,
            },
            threshold: if has_background { 0.5 } else { CONFIDENT },
            is_plausible: outputs[boxes].tensor.dtype().is_float()
                && evidence.is_plausible(form, units, are_probabilities),
            is_likeliest: evidence.share(|row| {
                row[..4].iter().all(|&v| v >= -0.5)
                    && (row[..4].iter().sum::<f32>() - 1.0).abs() > SLACK
            }) > 0.9,
            undrawn,
            why_axes,
            why_form,
            why_units,
            why_scores,
        })
    }
}

fn guess_axes([first, last]: [usize; 2], input: Size) -> (BoxAxes, String) {
    let is_anchors = |count: usize| has_anchors(count, input);
    let (axes, why) = match (is_anchors(first), is_anchors(last)) {
        _ if last == 4 => (BoxAxes::Rows, "Its last axis has a box's four numbers.".to_owned()),
        (true, false) => {
            (BoxAxes::Rows, format!("The input has {} anchors.", text::grouped(first)))
        }
        (false, true) if first >= 4 => {
            (BoxAxes::Columns, format!("The input has {} anchors.", text::grouped(last)))
        }
        // A list that a model has cut down itself can be shorter than it is wide.
        _ if first >= last || last == 6 || first < 4 => {
            (BoxAxes::Rows, format!("{last} numbers a box is the likelier."))
        }
        _ => (BoxAxes::Columns, format!("{first} numbers a box is the likelier.")),
    };
    (axes, why)
}

/// One or three for each cell of YOLO's feature maps.
fn has_anchors(rows: usize, input: Size) -> bool {
    strides_for(rows, input).is_some()
        || rows.is_multiple_of(3) && strides_for(rows / 3, input).is_some()
}

struct Evidence<'a> {
    table: &'a Table<'a>,
    input: Size,
    hints: &'a Hints,
}

impl Evidence<'_> {
    /// Rows that are neither padding nor broken.
    fn rows(&self) -> impl Iterator<Item = &[f32]> + Clone {
        self.table.all_rows().filter(|row| {
            row[..4].iter().all(|v| v.is_finite()) && row[..4].iter().any(|&v| v != 0.0)
        })
    }

    /// 1 if there are no rows.
    fn share(&self, holds: impl Fn(&[f32]) -> bool) -> f32 {
        let all = self.rows().count();
        if all == 0 {
            1.0
        } else {
            self.rows().filter(|row| holds(row)).count() as f32 / all as f32
        }
    }

    fn holds_probabilities(&self, columns: std::ops::Range<usize>) -> bool {
        self.rows().all(|row| {
            row[columns.clone()]
                .iter()
                .all(|&value| value.is_nan() || (-SLACK..=1.0 + SLACK).contains(&value))
        })
    }

    fn ends_in_class_numbers(&self) -> bool {
        // YOLO with one class may score it exactly 1 at every anchor.
        let may_be_scores =
            || has_anchors(self.table.rows, self.input) && self.share(|row| row[5] == 1.0) == 1.0;
        self.table.columns >= 6
            && self.share(|row| row[5].fract() == 0.0) == 1.0
            && (self.hints.is_end_to_end || !may_be_scores())
    }

    fn other_columns(&self, outputs: &[Named]) -> (usize, Option<String>) {
        let after_box = self.table.columns - 4;
        let prototypes = outputs.iter().find_map(|output| {
            Grid::of(output.tensor.shape(), Layout::Nchw)
                .filter(|_| output.tensor.shape().len() == 4)
        });
        let coefficients =
            prototypes.map_or(USUAL_MASK_COEFFICIENTS, |grid| grid.channels.min(grid.width));
        let beyond_classes = self.hints.classes.map(|classes| after_box.saturating_sub(classes));
        let (count, what) = match self.hints.task {
            _ if self.table.origin != Origin::OneOutput => (0, ""),
            Some(Task::Segment) => (coefficients, "mask coefficient"),
            Some(Task::Pose) => (
                self.hints.keypoint_values.or(beyond_classes).unwrap_or(after_box - 1),
                "keypoint value",
            ),
            Some(Task::Oriented) => (1, "angle"),
            // Probabilities that give way to other numbers cannot all be scores.
            _ => match (4..self.table.columns)
                .find(|&column| !self.holds_probabilities(column..column + 1))
            {
                Some(5) if self.ends_in_class_numbers() => (after_box - 2, "further value"),
                Some(first @ 5..) => (self.table.columns - first, "further value"),
                _ => (0, ""),
            },
        };
        let count = count.min(after_box.saturating_sub(1));
        (count, (count > 0).then(|| text::counted(count, what)))
    }

    /// Of the columns from 4 to `end`.
    fn scores(&self, end: usize) -> (BoxScores, &'static str) {
        let best = |scores: &[f32]| scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let is_background =
            |column: usize| self.share(|row| row[column] >= best(&row[4..end]).max(0.5)) > 0.5;
        let is_first_high = |row: &&[f32]| row[4] > CONFIDENT;
        let has_class = |row: &[f32]| best(&row[5..end]) > 0.02;
        match (
            self.table.origin,
            self.hints.classes.and_then(|classes| (end - 4).checked_sub(classes)),
        ) {
            (Origin::WithClasses { .. }, _) => {
                (BoxScores::ScoreAndClass, "Other outputs hold those.")
            }
            _ if end == 5 => (BoxScores::Classes, "There is only one score."),
            (Origin::WithScores, _) if is_background(4) => {
                (BoxScores::BackgroundFirst, "The first score wins in most rows.")
            }
            (Origin::WithScores, _) if is_background(end - 1) => {
                (BoxScores::BackgroundLast, "The last score wins in most rows.")
            }
            (Origin::WithScores, _) => (BoxScores::Classes, "No score wins in most rows."),
            _ if end == 6 && (self.hints.is_end_to_end || self.ends_in_class_numbers()) => {
                (BoxScores::ScoreAndClass, "The sixth number is always whole.")
            }
            (_, Some(0)) => (BoxScores::Classes, "There is a column for each class name."),
            (_, Some(1)) => (BoxScores::Objectness, "There is one more column than class names."),
            // After objectness, class scores say only which class, so every row has a fair one.
            _ if self.share(has_class) > 0.5 && has_anchors(self.table.rows, self.input) => {
                (BoxScores::Objectness, "Even empty rows favour some class.")
            }
            _ if self.rows().any(|row| is_first_high(&row))
                && self.rows().filter(is_first_high).all(|row| best(&row[5..end]) > CONFIDENT) =>
            {
                (BoxScores::Objectness, "A high first score never stands alone.")
            }
            _ => (BoxScores::Classes, "Empty rows score low in every class."),
        }
    }

    fn form(&self, scores: BoxScores) -> (BoxForm, &'static str) {
        let are_corners = self.share(|row| row[2] >= row[0] && row[3] >= row[1]) > 0.98;
        let is_final = scores == BoxScores::ScoreAndClass;
        let is_small = |row: &[f32]| row[..4].iter().all(|value| value.abs() < 12.0);
        let is_normalized = |row: &[f32]| row[..4].iter().all(|value| (-0.1..1.5).contains(value));
        match self.table.origin {
            Origin::OneOutput
                if strides_for(self.table.rows, self.input).is_some()
                    && self.share(is_small) > 0.99
                    && self.share(is_normalized) < 0.95 =>
            {
                (BoxForm::Grid, "Its numbers are offsets, not pixels.")
            }
            Origin::WithClasses { has_float_count: true } if are_corners => {
                (BoxForm::CornersYFirst, "These are TensorFlow's four outputs.")
            }
            _ if self.hints.task == Some(Task::Oriented) => {
                (BoxForm::Centre, "Turned boxes are given so.")
            }
            origin
                if are_corners
                    && (is_final
                        || origin != Origin::OneOutput
                        || self.rows().count() >= ROWS_TO_TRUST_CORNERS) =>
            {
                (BoxForm::Corners, "The second point never precedes the first.")
            }
            _ => (BoxForm::Centre, "The numbers do not look like two corners."),
        }
    }

    fn units(&self, form: BoxForm) -> (BoxUnits, &'static str) {
        let is_tiny = |row: &[f32]| row[..4].iter().all(|value| value.abs() <= 2.0);
        match form {
            BoxForm::Grid => (BoxUnits::Input, "The strides give input pixels."),
            _ if self.rows().next().is_some() && self.share(is_tiny) > 0.99 => {
                (BoxUnits::Normalized, "No number is much above 1.")
            }
            _ if self.hints.knows_picture_size => {
                (BoxUnits::Picture, "The model is told the picture's size.")
            }
            _ => (BoxUnits::Input, "The numbers run well above 1."),
        }
    }

    fn is_plausible(&self, form: BoxForm, units: BoxUnits, are_probabilities: bool) -> bool {
        let Table { origin, rows, columns, .. } = *self.table;
        let has_sizes =
            form != BoxForm::Centre || self.share(|row| row[2] >= 0.0 && row[3] >= 0.0) > 0.98;
        let is_list = columns <= 7 && self.ends_in_class_numbers();
        // Any narrow table of probabilities could pass for boxes in 0…1, but its scores are not rare.
        let is_mostly_empty = || {
            rows >= 2 * columns
                && self.share(|row| row[4..].iter().sum::<f32>() < 0.2 * (columns - 4) as f32) > 0.5
        };
        has_sizes
            && match origin {
                Origin::OneOutput
                    if has_anchors(rows, self.input) && rows >= 2 * columns
                        || self.hints.task.is_some_and(Task::finds_boxes) =>
                {
                    true
                }
                // One row is a list of classes, unless it is plainly a box.
                Origin::OneOutput
                    if rows == 1
                        && !(is_list && self.table.row(0)[2..4].iter().all(|&side| side > 2.0)) =>
                {
                    false
                }
                Origin::OneOutput if rows == 0 => columns == 6,
                Origin::OneOutput => {
                    are_probabilities
                        && (is_list || units != BoxUnits::Normalized || is_mostly_empty())
                }
                Origin::WithScores => true,
                Origin::WithClasses { .. } => are_probabilities,
            }
    }
}
