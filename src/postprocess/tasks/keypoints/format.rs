//! The ways in which models write keypoints, and the flags that name them.

use serde::{Deserialize, Serialize};

use crate::postprocess::choices::Edits;
use crate::preprocess::Size;
use crate::util::choice::choice;

choice! {
    PointForm {
        /// A few numbers for each point
        List = ("list", "List"),
        /// A map for each point, which lies at its peak
        HeatMaps = ("heat-maps", "Heat maps"),
        /// Heat maps, and an output of offsets: those along one axis, then those along the other
        Offsets = ("offsets", "Heat maps and offsets"),
        /// Heat maps, and an output of offsets with each point's two side by side
        OffsetPairs = ("offset-pairs", "Heat maps and offset pairs"),
        /// Two outputs, with scores for each point's columns and for its rows
        Simcc = ("simcc", "SimCC"),
    }
}

choice! {
    AxisOrder {
        /// Across, then down
        Xy = ("xy", "x, y"),
        /// Down, then across, as in TensorFlow's models
        Yx = ("yx", "y, x"),
    }
}

impl AxisOrder {
    /// A pair in this order as across and down. It is its own inverse.
    pub(super) fn to_xy<T>(self, [first, second]: [T; 2]) -> [T; 2] {
        if self == Self::Xy { [first, second] } else { [second, first] }
    }
}

choice! {
    PointColumns {
        /// Only the place
        Place = ("place", "Place"),
        /// The place and a score
        Score = ("score", "Place, score"),
        /// The place and a depth
        Z = ("z", "Place, z"),
        /// The place, a depth and a score
        ZScore = ("z-score", "Place, z, score"),
        /// The place, a depth, a score and one more number, as BlazePose has
        ZScorePresence = ("z-score-presence", "Place, z, score, presence"),
    }
}

impl PointColumns {
    pub(super) fn count(self) -> usize {
        match self {
            Self::Place => 2,
            Self::Score | Self::Z => 3,
            Self::ZScore => 4,
            Self::ZScorePresence => 5,
        }
    }

    pub fn score_column(self) -> Option<usize> {
        match self {
            Self::Place | Self::Z => None,
            Self::Score => Some(2),
            Self::ZScore | Self::ZScorePresence => Some(3),
        }
    }
}

choice! {
    PointUnits {
        /// The input's pixels
        Input = ("input", "Pixels"),
        /// From 0 to 1 across the input
        Normalized = ("normalized", "0…1"),
        /// From −1 to 1 across the input
        Signed = ("signed", "−1…1"),
    }
}

impl PointUnits {
    /// A coordinate in the input's pixels, along a `side` of so many.
    pub(super) fn to_pixels(self, value: f32, side: usize) -> f32 {
        match self {
            Self::Input => value,
            Self::Normalized => value * side as f32,
            Self::Signed => (value + 1.0) / 2.0 * side as f32,
        }
    }

    pub(super) fn place(self, [x, y]: [f32; 2], input: Size) -> [f32; 2] {
        [self.to_pixels(x, input.width), self.to_pixels(y, input.height)]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case")]
pub struct KeypointEdits {
    /// How the output holds keypoints [default: guessed]
    #[arg(long, value_name = "FORM")]
    pub point_form: Option<PointForm>,
    /// Which axis comes first in a list of points, in offsets, or in SimCC's outputs [default:
    /// guessed]
    #[arg(long, value_name = "ORDER")]
    pub point_order: Option<AxisOrder>,
    /// The numbers of each point in a list [default: guessed]
    #[arg(long, value_name = "COLUMNS")]
    pub point_columns: Option<PointColumns>,
    /// What a list of points is measured in [default: guessed]
    #[arg(long, value_name = "UNITS")]
    pub point_units: Option<PointUnits>,
}

impl Edits for KeypointEdits {
    fn with(&self, later: &Self) -> Self {
        Self {
            point_form: later.point_form.or(self.point_form),
            point_order: later.point_order.or(self.point_order),
            point_columns: later.point_columns.or(self.point_columns),
            point_units: later.point_units.or(self.point_units),
        }
    }
}
