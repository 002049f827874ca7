//! Object detection: from a detector's outputs to boxes on the upright picture.

mod format;
mod geometry;
mod guess;
mod prediction;
mod rows;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use self::format::BoxEdits;
pub use self::format::{BoxAxes, BoxForm, BoxScores, BoxUnits, DetectionEdits};
use self::guess::Guesser;
use self::prediction::Detections;
use self::rows::{BoxRows, strides_for};
use super::{Detail, Recognition, Support, Task};
use crate::basis::Setting;
use crate::postprocess::output::Decodable;
use crate::postprocess::samples::Samples;
use crate::postprocess::{Activation, DecodingEdits, Judging, Prediction, Yardstick};
use crate::util::text;

const NO_BOXES: &str = "it is no table of boxes with scores";
/// Under a wrong recipe few boxes are confident, so the finder counts faint ones too.
const FINDER_THRESHOLD: f32 = 0.05;

#[derive(Clone, Debug)]
pub struct BoxDecoding {
    /// How many numbers each box has, its scores included.
    row_width: usize,
    pub axes: Setting<BoxAxes>,
    pub form: Setting<BoxForm>,
    pub units: Setting<BoxUnits>,
    pub scores: Setting<BoxScores>,
    /// How many columns at the end of each row are not scores.
    pub other_columns: Setting<usize>,
    /// What one of those columns holds, such as `mask coefficient`.
    other_noun: &'static str,
    pub activation: Setting<Activation>,
    pub threshold: Setting<f32>,
    /// Of two boxes of one class that overlap by more than this, only the better is kept.
    pub iou: Setting<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Detection {
    /// The model's own class number.
    class: usize,
    score: f32,
    /// Left, top, right and bottom.
    xyxy: [f32; 4],
    /// Where it is in the output.
    row: usize,
}

impl BoxDecoding {
    /// Where the scores end in each row.
    fn end_of_scores(&self) -> usize {
        self.row_width.saturating_sub(self.other_columns.value())
    }

    /// A row's class and score, or `None` if it has no class. `scores` is only scratch space.
    fn best_class(&self, row: &[f32], scores: &mut Vec<f32>) -> Option<(usize, f32)> {
        let kind = self.scores.value();
        let end = if kind == BoxScores::ScoreAndClass { 5 } else { self.end_of_scores() };
        scores.clear();
        scores.extend_from_slice(&row[4..end]);
        self.activation.value().apply(scores);
        let best_of = |classes: Range<usize>| {
            let scored =
                classes.map(|class| (class, scores[class])).filter(|(_, score)| !score.is_nan());
            scored.reduce(|best, next| if next.1 > best.1 { next } else { best })
        };
        match kind {
            BoxScores::Classes => best_of(0..scores.len()),
            BoxScores::Objectness => {
                best_of(1..scores.len()).map(|(column, score)| (column - 1, score * scores[0]))
            }
            BoxScores::ScoreAndClass => (row[5] >= 0.0).then_some((row[5] as usize, scores[0])),
            BoxScores::BackgroundFirst => best_of(1..scores.len()),
            BoxScores::BackgroundLast => best_of(0..scores.len() - 1),
        }
    }
}

impl Task for BoxDecoding {
    fn recognize(samples: &Samples) -> Option<Recognition> {
        let output = samples.first();
        if !output.tensor().dtype().is_float() {
            return None;
        }
        let guesser = Guesser::new(output, None)?;
        if !guesser.is_plausible(&guesser.decoding(&DecodingEdits::default())) {
            return None;
        }
        let evidence = "It is a table of boxes with scores.";
        let recognition = Recognition::inferred(Support::Values, Detail::EachObject, evidence);
        Some(Recognition { is_doubtful: guesser.may_be_scores(), ..recognition })
    }

    fn settle(samples: &Samples, edits: &DecodingEdits) -> Result<Self, String> {
        let output = samples.first();
        let guesser = Guesser::new(output, edits.detections.boxes.box_axes).ok_or(NO_BOXES)?;
        Ok(guesser.decoding(edits))
    }

    fn write(&self, edits: &mut DecodingEdits) {
        edits.common.activation = Some(self.activation.value());
        edits.common.threshold = Some(self.threshold.value());
        edits.detections.boxes = BoxEdits {
            box_axes: Some(self.axes.value()),
            box_form: Some(self.form.value()),
            box_units: Some(self.units.value()),
            box_scores: Some(self.scores.value()),
            other_columns: Some(self.other_columns.value()),
            iou: Some(self.iou.value()),
        };
    }

    fn decode(&self, output: &Decodable) -> Result<Arc<dyn Prediction>, String> {
        let rows = BoxRows::new(output.all, output.position, self.axes.value()).ok_or(NO_BOXES)?;
        let least_width = if self.scores.value() == BoxScores::Classes { 5 } else { 6 };
        if self.end_of_scores() < least_width {
            let numbers = text::counted(self.end_of_scores(), "number");
            return Err(format!("its rows have {numbers}, too few for those scores"));
        }
        let input = output.placement.input;
        let strides = strides_for(rows.count(), input);
        if self.form.value() == BoxForm::Grid && strides.is_none() {
            let rows = text::counted(rows.count(), "row");
            return Err(format!("{rows} are not the cells of a {input} input"));
        }

        let mut candidates = Vec::new();
        let mut best_score = 0.0_f32;
        let mut scratch = Vec::new();
        for (row, numbers) in rows.iter().enumerate() {
            let Some((class, score)) = self.best_class(numbers, &mut scratch) else { continue };
            best_score = best_score.max(score);
            if score > self.threshold.value() {
                let cell = || geometry::cell_of(row, strides.unwrap_or_default(), input);
                let four = [numbers[0], numbers[1], numbers[2], numbers[3]];
                let xyxy = geometry::corners(four, self.form.value(), cell);
                if xyxy.iter().all(|side| side.is_finite()) {
                    candidates.push(Detection { class, score, xyxy, row });
                }
            }
        }
        let candidate_count = candidates.len();
        let placed = |detection: Detection| {
            let xyxy = geometry::on_picture(detection.xyxy, self.units.value(), output.placement)?;
            Some(Detection { xyxy, ..detection })
        };
        Ok(Arc::new(Detections {
            kept: geometry::suppress(candidates, self.iou.value())
                .into_iter()
                .filter_map(placed)
                .collect(),
            decoding: self.clone(),
            labels: output.labels.clone(),
            picture: output.placement.picture,
            row_count: rows.count(),
            candidate_count,
            best_score,
            sources: rows.sources,
            strides,
        }))
    }

    fn judging(&self) -> Judging {
        let unit = "sure boxes a picture, of three, that its mirror image confirms";
        let yardstick = Yardstick { can_verify: true, ..Yardstick::hint(unit) };
        Judging::Ranks { threshold: Some(FINDER_THRESHOLD), yardstick, advice: |_| None }
    }

    fn has_classes(&self) -> bool {
        true
    }

    fn class_count(&self) -> Option<usize> {
        match self.scores.value() {
            BoxScores::Classes | BoxScores::BackgroundFirst => self.end_of_scores().checked_sub(4),
            BoxScores::Objectness | BoxScores::BackgroundLast => {
                self.end_of_scores().checked_sub(5)
            }
            BoxScores::ScoreAndClass => None,
        }
    }

    fn activation(&self) -> Activation {
        self.activation.value()
    }
}
