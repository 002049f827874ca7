//! What a model's metadata and inputs say about its outputs.

use serde_json::Value;

use super::Labels;
use crate::model::{GraphFacts, ModelInfo};
use crate::preprocess::{InputSource, Measure, Recipe};

/// The kinds of head that Ultralytics' metadata names under `task`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Head {
    Classify,
    Detect,
    Segment,
    Pose,
    Oriented,
}

impl Head {
    pub fn finds_boxes(self) -> bool {
        self != Self::Classify
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hints {
    pub head: Option<Head>,
    /// How many class names the model itself carries. A user's list may be the wrong one.
    pub classes: Option<usize>,
    /// How many labels are in use, wherever they are from.
    pub label_count: usize,
    pub keypoint_values: Option<usize>,
    pub is_end_to_end: bool,
    /// Whether the head is RT-DETR's, whose boxes are a centre and a size.
    pub is_detr: bool,
    pub graph: GraphFacts,
    /// Whether an input tells it the picture's size, so that it can answer in the picture's pixels.
    pub knows_picture_size: bool,
}

impl Hints {
    pub fn new(model: &ModelInfo, recipe: &Recipe, labels: &Labels) -> Self {
        let head = match model.metadata.get("task").map(String::as_str) {
            Some("classify") => Some(Head::Classify),
            Some("detect") => Some(Head::Detect),
            Some("segment") => Some(Head::Segment),
            Some("pose") => Some(Head::Pose),
            Some("obb") => Some(Head::Oriented),
            _ => None,
        };
        let keypoint_values = model.metadata_value("kpt_shape").and_then(|shape| {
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
            head,
            classes: Labels::of(model).map(|labels| labels.count()),
            label_count: labels.count(),
            keypoint_values,
            is_detr: model.metadata.get("head").is_some_and(|head| head.contains("DETR")),
            graph: model.graph.clone(),
            is_end_to_end: model.metadata_value("end2end") == Some(Value::Bool(true)),
            knows_picture_size: recipe.input.iter().any(tells_size),
        }
    }
}
