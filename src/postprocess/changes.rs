//! What differs between two predictions for one picture, or between one and the truth, drawn on
//! that picture.

use super::Scene;
use super::colours::Colour;

pub struct Changes {
    pub scene: Scene,
    /// How much has changed in each way, such as `2 lost, 1 moved`.
    pub words: String,
    /// The ways in which this kind of result can change, each with what it means here.
    pub key: &'static [(ChangeKind, &'static str)],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChangeKind {
    Lost,
    Gained,
    /// It is in both, but has moved or has another class.
    Altered,
    Same,
    /// It agrees with the truth.
    Hit,
}

impl ChangeKind {
    pub fn colour_name(self) -> &'static str {
        match self {
            Self::Lost => "Red",
            Self::Gained => "Blue",
            Self::Altered => "Yellow",
            Self::Hit => "Green",
            Self::Same => "Grey",
        }
    }

    pub fn colour(self) -> Colour {
        match self {
            Self::Lost => [0xf2, 0x4b, 0x2a],
            Self::Gained => [0x3d, 0xb8, 0xff],
            Self::Altered => [0xf0, 0xe4, 0x42],
            Self::Hit => [0x2f, 0xd0, 0x8a],
            Self::Same => [0xd0, 0xd0, 0xd0],
        }
    }
}
