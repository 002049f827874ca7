//! What a model's metadata and inputs say about its outputs.

use serde_json::Value;

use super::Labels;
use crate::model::ModelInfo;
use crate::preprocess::{InputSource, Measure, Recipe};

/// As Ultralytics names them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Task {
    Classify,
    Detect,
    Segment,
    Pose,
    Oriented,
}

impl Task {
    pub fn finds_boxes(self) -> bool {
        self != Self::Classify
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hints {
    pub task: Option<Task>,
    /// By the names that the model itself carries. A user's list may be the wrong one.
    pub classes: Option<usize>,
    pub keypoint_values: Option<usize>,
    pub is_end_to_end: bool,
    /// Whether an input tells it the picture's size, so that it can answer in the picture's pixels.
    pub knows_picture_size: bool,
}

impl Hints {
    pub fn new(model: &ModelInfo, recipe: &Recipe) -> Self {
        let task = match model.metadata.get("task").map(String::as_str) {
            Some("classify") => Some(Task::Classify),
            Some("detect") => Some(Task::Detect),
            Some("segment") => Some(Task::Segment),
            Some("pose") => Some(Task::Pose),
            Some("obb") => Some(Task::Oriented),
            _ => None,
        };
        let keypoints = model.metadata_value("kpt_shape").and_then(|shape| {
            shape
                .as_array()?
                .iter()
                .try_fold(1_usize, |count, axis| count.checked_mul(axis.as_u64()? as usize))
        });
        // Numbers that were typed for a well-known input mean what its name says.
        let tells_size = |(name, source): (&String, &InputSource)| {
            let usual = InputSource::well_known(name)
                .filter(|_| !matches!(source, InputSource::Measure(_)));
            matches!(
                usual.as_ref().map_or(source, |(usual, _)| usual),
                InputSource::Measure(Measure::PictureHw | Measure::PictureWh | Measure::ScaleHw)
            )
        };
        Self {
            task,
            classes: Labels::of(model).map(|labels| labels.count()),
            keypoint_values: keypoints,
            is_end_to_end: model.metadata_value("end2end") == Some(Value::Bool(true)),
            knows_picture_size: recipe.input.iter().any(tells_size),
        }
    }
}
