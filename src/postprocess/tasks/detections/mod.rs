//! Object detection: from a detector's outputs to boxes on the upright picture, each upright or
//! rotated, and perhaps with keypoints or a mask.
//!
//! ```text
//! outputs ─Sources─▶ BoxRows ─Reader─▶ Candidates ─NMS, Placement─▶ Detections
//! ```
//!
//! `guess` works out the [`BoxDecoding`] that drives these steps.

mod anchors;
mod cells;
mod changes;
mod comparing;
mod drawing;
mod findings;
mod format;
mod geometry;
mod guess;
mod masks;
mod prediction;
mod program;
mod reader;
mod rows;
mod scoring;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use self::anchors::{Anchors, Counts};
pub use self::cells::Cells;
pub use self::format::{
    BoxAxes, BoxEdits, BoxExtras, BoxForm, BoxScores, BoxUnits, DetectionEdits, RowOrder,
};
use self::guess::{Guess, Verdict};
use self::prediction::Detections;
use self::rows::Sources;
use super::{Detail, Recognition, Support, Task};
use crate::basis::Setting;
use crate::postprocess::output::Decodable;
use crate::postprocess::samples::Samples;
use crate::postprocess::{Activation, DecodingEdits, Judging, Prediction, Yardstick};

/// Under a wrong recipe few boxes are confident, so the finder counts faint ones too.
const FINDER_THRESHOLD: f32 = 0.05;

#[derive(Clone, Debug)]
pub struct BoxDecoding {
    sources: Sources,
    pub axes: Setting<BoxAxes>,
    pub form: Setting<BoxForm>,
    pub units: Setting<BoxUnits>,
    /// The column where the box starts.
    pub box_column: Setting<usize>,
    /// How many columns each distance has, in [`BoxForm::Bins`].
    pub bins: Setting<usize>,
    pub scores: Setting<BoxScores>,
    /// The column where the scores start. They end at the box, or at the extra columns.
    pub score_column: Setting<usize>,
    /// How many columns at the end of each row are neither box nor scores.
    pub other_columns: Setting<usize>,
    pub extras: Setting<BoxExtras>,
    points: PointFormat,
    /// `None` if the rows are not known to stand for cells or anchors.
    pub cells: Option<Cells>,
    pub activation: Setting<Activation>,
    pub threshold: Setting<f32>,
    /// Of two boxes of one class that overlap by more than this, only the better is kept.
    pub iou: Setting<f32>,
    /// The score that a keypoint must pass to be drawn.
    pub point_threshold: Setting<f32>,
    /// The step that the scores were rounded to, if it is too coarse for them.
    coarse_step: Option<f32>,
    /// Whether the samples held too few objects to bear the guesses out.
    is_open: bool,
    /// Whether rows that should agree on a box do not, in this form.
    is_scattered: bool,
}

/// How keypoints differ from their box.
#[derive(Clone, Copy, Debug, Default)]
struct PointFormat {
    /// Some exporters divide the boxes by the input's size, but not the keypoints.
    stays_in_pixels: bool,
    /// What makes a point's third number its score. `None` if that is no score.
    activation: Option<Activation>,
}

impl BoxDecoding {
    fn point_units(&self) -> BoxUnits {
        match self.units.value() {
            BoxUnits::Normalized if self.points.stays_in_pixels => BoxUnits::Input,
            units => units,
        }
    }
}

impl Task for BoxDecoding {
    fn recognize(samples: &Samples) -> Option<Recognition> {
        let Guess { verdict, .. } = Guess::new(samples, &DecodingEdits::default())?;
        let Verdict::Boxes { evidence, is_doubtful } = verdict else { return None };
        let recognition = Recognition::inferred(Support::Values, Detail::EachObject, evidence);
        Some(Recognition { is_doubtful, ..recognition })
    }

    fn undecidable(samples: &Samples) -> Option<String> {
        match Guess::new(samples, &DecodingEdits::default()).map(|guess| guess.verdict) {
            Some(Verdict::Undecidable(why)) => Some(why),
            _ => guess::own_formula(samples),
        }
    }

    fn settle(samples: &Samples, edits: &DecodingEdits) -> Result<Self, String> {
        let guess = Guess::new(samples, edits).ok_or("it is no table of boxes with scores")?;
        Ok(guess.decoding)
    }

    fn is_open(&self) -> bool {
        self.is_open
    }

    fn contradiction(&self, output: &Decodable) -> Option<String> {
        guess::contradiction(self, output.all)
    }

    fn write(&self, edits: &mut DecodingEdits) {
        edits.common.activation = Some(self.activation.value());
        edits.common.threshold = Some(self.threshold.value());
        let form = self.form.value();
        let cells = self.cells.as_ref().filter(|_| form.is_relative());
        let maps = cells.filter(|cells| !cells.strides.value().0.is_empty());
        let extras = (self.other_columns.value() > 0).then(|| self.extras.value());
        edits.detections.boxes = BoxEdits {
            box_axes: Some(self.axes.value()),
            box_form: Some(form),
            box_units: Some(self.units.value()),
            box_column: Some(self.box_column.value()),
            box_bins: (form == BoxForm::Bins).then(|| self.bins.value()),
            box_scores: Some(self.scores.value()),
            score_column: Some(self.score_column.value()),
            other_columns: Some(self.other_columns.value()),
            box_extras: extras,
            strides: maps.map(|cells| cells.strides.value()),
            rows_per_cell: maps.map(|cells| cells.rows_per_cell.value()),
            row_order: maps.map(|cells| cells.order.value()),
            cell_offset: maps.map(|cells| cells.offset.value()),
            anchors: cells.and_then(|cells| cells.anchors.clone()),
            iou: Some(self.iou.value()),
            point_threshold: (extras == Some(BoxExtras::ScoredPoints))
                .then(|| self.point_threshold.value()),
        };
    }

    fn decode(&self, output: &Decodable) -> Result<Arc<dyn Prediction>, String> {
        Ok(Arc::new(Detections::new(self, output)?))
    }

    fn judging(&self) -> Judging {
        let yardstick = Yardstick::hint(
            "the scores of the best boxes that are found again in the mirror image",
        );
        Judging::Ranks { threshold: Some(FINDER_THRESHOLD), yardstick, advice: |_| None }
    }

    fn has_classes(&self) -> bool {
        true
    }

    fn class_count(&self) -> Option<usize> {
        let scores = self.columns().ok()?.scores.len();
        match self.scores.value() {
            BoxScores::Classes | BoxScores::BackgroundFirst => Some(scores),
            BoxScores::Objectness | BoxScores::RootOfProduct | BoxScores::BackgroundLast => {
                Some(scores - 1)
            }
            BoxScores::ScoreAndClass | BoxScores::ClassAndScore => None,
        }
    }

    fn activation(&self) -> Activation {
        self.activation.value()
    }
}
