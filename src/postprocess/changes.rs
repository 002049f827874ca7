//! What differs between two predictions for one picture, drawn on that picture.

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
}

impl ChangeKind {
    pub fn colour(self) -> Colour {
        match self {
            Self::Lost => [0xf2, 0x4b, 0x2a],
            Self::Gained => [0x3d, 0xb8, 0xff],
            Self::Altered => [0xf0, 0xe4, 0x42],
            Self::Same => [0xd0, 0xd0, 0xd0],
        }
    }
}
