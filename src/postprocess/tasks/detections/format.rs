//! Every choice in decoding a detector's outputs, as plain data.

use serde::{Deserialize, Serialize};

use crate::postprocess::choices::Edits;
use crate::util::choice::choice;

choice! {
    BoxAxes {
        /// Each box's numbers lie together, as in 1×8400×84
        Rows = ("rows", "Box by box"),
        /// Each kind of number lies together, as in 1×84×8400
        Columns = ("columns", "Field by field"),
    }
}

choice! {
    BoxForm {
        /// The centre, then width and height, as YOLO and DETR have it
        Centre = ("cxcywh", "Centre and size"),
        /// Left, top, right, bottom
        Corners = ("xyxy", "Two corners"),
        /// Top, left, bottom, right, as TensorFlow has it
        CornersYFirst = ("yxyx", "Two corners, y first"),
        /// Left, top, width, height, as COCO has it
        CornerAndSize = ("xywh", "Corner and size"),
        /// An offset in a cell and the logarithm of a size, at strides 8, 16 and 32
        Grid = ("grid", "YOLOX's undecoded grid"),
    }
}

choice! {
    BoxUnits {
        /// Pixels of the input tensor
        Input = ("input", "Input px"),
        /// Shares of the input's width and height
        Normalized = ("normalized", "0…1"),
        /// Pixels of the picture, whose size the model was given
        Picture = ("picture", "Picture px"),
    }
}

choice! {
    BoxScores {
        /// One score for each class, as in YOLOv8
        Classes = ("classes", "A score for each class"),
        /// Objectness, which multiplies each class's score, as in YOLOv5 and YOLOX
        Objectness = ("objectness", "Objectness, then classes"),
        /// One score and a class number, as in end-to-end exports
        ScoreAndClass = ("score-class", "Score, then class number"),
        /// One score for each class, of which the first means no object
        BackgroundFirst = ("background-first", "Background, then classes"),
        /// One score for each class, of which the last means no object, as in DETR
        BackgroundLast = ("background-last", "Classes, then background"),
    }
}

/// Saved files keep these choices in a table of their own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
pub struct DetectionEdits {
    #[command(flatten)]
    #[serde(default, skip_serializing_if = "BoxEdits::is_empty")]
    pub boxes: BoxEdits,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct BoxEdits {
    /// How the table of boxes lies in its tensor [default: guessed]
    #[arg(long, value_name = "AXES")]
    pub box_axes: Option<BoxAxes>,
    /// What a box's four numbers are [default: guessed]
    #[arg(long, value_name = "FORM")]
    pub box_form: Option<BoxForm>,
    /// What they are measured in [default: guessed]
    #[arg(long, value_name = "UNITS")]
    pub box_units: Option<BoxUnits>,
    /// What follows them [default: guessed]
    #[arg(long, value_name = "SCORES")]
    pub box_scores: Option<BoxScores>,
    /// How many columns at the end of a row are not scores [default: guessed]
    #[arg(long, value_name = "N")]
    pub other_columns: Option<usize>,
    /// NMS keeps the better of two boxes of a class that overlap by more than this; 1 keeps all
    /// [default: 0.45, or 0.7 for a model that has done its own]
    #[arg(long, value_name = "X", value_parser = share)]
    pub iou: Option<f32>,
}

impl BoxEdits {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Edits for DetectionEdits {
    fn with(&self, later: &Self) -> Self {
        let [earlier, later] = [&self.boxes, &later.boxes];
        let boxes = BoxEdits {
            box_axes: later.box_axes.or(earlier.box_axes),
            box_form: later.box_form.or(earlier.box_form),
            box_units: later.box_units.or(earlier.box_units),
            box_scores: later.box_scores.or(earlier.box_scores),
            other_columns: later.other_columns.or(earlier.other_columns),
            iou: later.iou.or(earlier.iou),
        };
        Self { boxes }
    }

    fn check(&self) -> Result<(), &'static str> {
        if self.boxes.iou.is_none_or(f32::is_finite) { Ok(()) } else { Err("iou must be finite") }
    }
}

fn share(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or("write a number from 0 to 1")
}
