//! Every choice in decoding a detector's outputs, as plain data.

use serde::{Deserialize, Serialize};

use super::anchors::{Anchors, Counts};
use crate::postprocess::choices::Edits;
use crate::util::choice::choice;

choice! {
    BoxAxes {
        /// Each box's numbers lie together, as in 1×8400×84 or NHWC
        Rows = ("rows", "Box by box"),
        /// Each kind of number lies together, as in 1×84×8400 or NCHW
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
        /// An offset from a cell and the logarithm of a size, in strides, as in YOLOX and YuNet
        Grid = ("grid", "Offset and log size"),
        /// From a cell to the four sides, in strides, as in SCRFD
        Distances = ("distances", "Distances in strides"),
        /// From a cell to the four sides, in pixels, as in RTMDet
        PixelDistances = ("pixel-distances", "Distances in pixels"),
        /// Each of those distances as logits over bins, as in NanoDet, PicoDet and YOLOv8
        Bins = ("bins", "Binned distances"),
        /// Centre (cell + 2σ − 0.5) × stride, size (2σ)² × anchor, as in YOLOv5 and YOLOv7
        Yolo = ("yolo", "YOLOv5's anchors"),
        /// Centre (cell + σ) × stride, size exp × anchor, as in YOLOv3 and YOLOv4
        Darknet = ("darknet", "YOLOv3's anchors"),
        /// Offsets from an anchor with variances 0.1 and 0.2, as in SSD and RetinaFace
        Ssd = ("ssd", "SSD's anchors"),
        /// The same with y first, as TensorFlow has it
        SsdYFirst = ("ssd-yx", "SSD's anchors, y first"),
        /// An offset from a cell and a size, in pixels, as in BlazeFace
        Offsets = ("offsets", "Offset and size in pixels"),
    }
}

impl BoxForm {
    /// Whether a row's numbers mean something only together with its cell or anchor.
    pub fn is_relative(self) -> bool {
        !matches!(self, Self::Centre | Self::Corners | Self::CornersYFirst | Self::CornerAndSize)
    }

    pub fn needs_anchors(self) -> bool {
        matches!(self, Self::Yolo | Self::Darknet | Self::Ssd | Self::SsdYFirst)
    }

    pub fn holds_distances(self) -> bool {
        matches!(self, Self::Distances | Self::PixelDistances | Self::Bins)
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
        /// The square root of that product, as in YuNet
        RootOfProduct = ("root-of-product", "√(objectness × class)"),
        /// One score and a class number, as in end-to-end exports
        ScoreAndClass = ("score-class", "Score, then class number"),
        /// A class number and one score, as in PaddleDetection
        ClassAndScore = ("class-score", "Class number, then score"),
        /// One score for each class, of which the first means no object
        BackgroundFirst = ("background-first", "Background, then classes"),
        /// One score for each class, of which the last means no object, as in DETR
        BackgroundLast = ("background-last", "Classes, then background"),
    }
}

impl BoxScores {
    /// Whether the model has picked each row's class itself.
    pub fn has_class_number(self) -> bool {
        matches!(self, Self::ScoreAndClass | Self::ClassAndScore)
    }

    pub fn has_background(self) -> bool {
        matches!(self, Self::BackgroundFirst | Self::BackgroundLast)
    }
}

choice! {
    BoxExtras {
        /// They are left out
        Unknown = ("unknown", "Not drawn"),
        /// Keypoints, as x and y
        Points = ("points", "Keypoints: x, y"),
        /// Keypoints, as x, y and a score
        ScoredPoints = ("scored-points", "Keypoints: x, y, score"),
        /// A coefficient for each of the prototype masks in another output
        Mask = ("mask", "Mask coefficients"),
        /// An angle in radians, clockwise on the screen
        Angle = ("angle", "An angle"),
    }
}

impl BoxExtras {
    /// How many columns each keypoint has, if they are keypoints.
    pub fn values_per_point(self) -> Option<usize> {
        match self {
            Self::Points => Some(2),
            Self::ScoredPoints => Some(3),
            Self::Unknown | Self::Mask | Self::Angle => None,
        }
    }
}

choice! {
    RowOrder {
        /// The rows of one cell lie together
        Cells = ("cells", "Cell by cell"),
        /// Every cell's first row comes before any cell's second
        Anchors = ("anchors", "Anchor by anchor"),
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
    /// The column of a row where they start, from 0 [default: guessed]
    #[arg(long, value_name = "N")]
    pub box_column: Option<usize>,
    /// How many bins each of the four has, with --box-form bins [default: guessed]
    #[arg(long, value_name = "N")]
    pub box_bins: Option<usize>,
    /// What a box's scores are [default: guessed]
    #[arg(long, value_name = "SCORES")]
    pub box_scores: Option<BoxScores>,
    /// The column where they start [default: guessed]
    #[arg(long, value_name = "N")]
    pub score_column: Option<usize>,
    /// How many columns at the end of a row are neither box nor scores [default: guessed]
    #[arg(long, value_name = "N")]
    pub other_columns: Option<usize>,
    /// What those columns are [default: guessed]
    #[arg(long, value_name = "EXTRAS")]
    pub box_extras: Option<BoxExtras>,
    /// The strides of a detector's feature maps, finest first, such as 8,16,32; or a file with
    /// them [default: from the numbers of rows]
    #[arg(long, value_name = "LIST|FILE", value_parser = Counts::strides_from_flag)]
    pub strides: Option<Counts>,
    /// How many rows each cell has: one number, or one for each stride [default: from the numbers
    /// of rows]
    #[arg(long, value_name = "LIST")]
    pub rows_per_cell: Option<Counts>,
    /// The order of the rows, where a cell has several [default: guessed]
    #[arg(long, value_name = "ORDER")]
    pub row_order: Option<RowOrder>,
    /// Where in its cell a box is measured from: 0 at the corner, 0.5 at the centre [default:
    /// guessed]
    #[arg(long, value_name = "X", value_parser = share)]
    pub cell_offset: Option<f32>,
    /// Widths and heights in input pixels, finest stride first; or a file of anchors: numbers,
    /// .npy, YOLOv5's YAML or Darknet's cfg
    #[arg(long, value_name = "LIST|FILE", value_parser = Anchors::from_flag)]
    pub anchors: Option<Anchors>,
    /// NMS keeps the better of two boxes of a class that overlap by more than this; 1 keeps all
    /// [default: 0.45, or 0.7 for a model that has done its own]
    #[arg(long, value_name = "X", value_parser = share)]
    pub iou: Option<f32>,
    /// The score that a box's keypoint must pass to be drawn [default: 0.5]
    #[arg(long, value_name = "X", value_parser = share)]
    pub point_threshold: Option<f32>,
}

impl BoxEdits {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether they say that the rows stand for cells or anchors.
    pub fn describe_cells(&self) -> bool {
        self.box_form.is_some_and(BoxForm::is_relative)
            || self.strides.is_some()
            || self.rows_per_cell.is_some()
            || self.anchors.is_some()
    }
}

impl Edits for DetectionEdits {
    fn with(&self, later: &Self) -> Self {
        let [earlier, later] = [&self.boxes, &later.boxes];
        let (anchors, strides_in_file) = later.anchors.clone().map_or((None, None), Anchors::split);
        let boxes = BoxEdits {
            box_axes: later.box_axes.or(earlier.box_axes),
            box_form: later.box_form.or(earlier.box_form),
            box_units: later.box_units.or(earlier.box_units),
            box_column: later.box_column.or(earlier.box_column),
            box_bins: later.box_bins.or(earlier.box_bins),
            box_scores: later.box_scores.or(earlier.box_scores),
            score_column: later.score_column.or(earlier.score_column),
            other_columns: later.other_columns.or(earlier.other_columns),
            box_extras: later.box_extras.or(earlier.box_extras),
            strides: later.strides.clone().or(strides_in_file).or(earlier.strides.clone()),
            rows_per_cell: later.rows_per_cell.clone().or(earlier.rows_per_cell.clone()),
            row_order: later.row_order.or(earlier.row_order),
            cell_offset: later.cell_offset.or(earlier.cell_offset),
            anchors: anchors.or(earlier.anchors.clone()),
            iou: later.iou.or(earlier.iou),
            point_threshold: later.point_threshold.or(earlier.point_threshold),
        };
        Self { boxes }
    }

    fn check(&self) -> Result<(), &'static str> {
        let BoxEdits { iou, cell_offset, point_threshold, .. } = self.boxes;
        if [iou, cell_offset, point_threshold].into_iter().flatten().all(f32::is_finite) {
            Ok(())
        } else {
            Err("iou, cell-offset and point-threshold must be finite")
        }
    }
}

fn share(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or("write a number from 0 to 1")
}
