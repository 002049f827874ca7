//! A prediction as things to draw. The window draws them with egui, and `render` into a file.

use image::RgbaImage;
use serde::{Deserialize, Serialize};

use super::Areas;
use super::colours::{Colour, ColourMap};
use crate::preprocess::Pixels;
use crate::util::Shared;

pub struct Scene {
    pub base: Base,
    /// From the lowest to the topmost. Points are in the pixels of the base.
    pub overlays: Vec<Overlay>,
}

/// What the overlays lie on.
#[derive(Clone)]
pub enum Base {
    /// The upright picture.
    Picture,
    /// A picture that the model made, which covers the input.
    Generated(Shared<Pixels>),
    /// A plane of values, drawn as colours.
    Heat { pixels: Shared<Pixels>, scale: ColourScale, covers_input: bool },
}

impl Base {
    /// `None` for the picture, which a prediction does not hold.
    pub fn pixels(&self) -> Option<&Shared<Pixels>> {
        match self {
            Self::Picture => None,
            Self::Generated(pixels) | Self::Heat { pixels, .. } => Some(pixels),
        }
    }
}

#[derive(Clone)]
pub enum Overlay {
    /// Areas of colour over the whole base, as opaque as the user likes.
    Fill(Shared<RgbaImage>),
    /// Colours that hide the base altogether.
    Cover(Shared<RgbaImage>),
    /// What the colours of a fill or a cover stand for.
    Key(ColourScale),
    /// The edges of areas, which the user can switch off. The image suits a view of the whole.
    Outline { image: Shared<RgbaImage>, areas: Shared<Areas> },
    /// A polygon if it is closed, else a line, and with only one point a dot. It stands for one
    /// row of the table.
    Path { points: Vec<[f32; 2]>, is_closed: bool, colour: Colour, row: usize },
    /// Text on a tag whose lower left corner is at a point.
    Tag { at: [f32; 2], text: String, colour: Colour, row: usize },
}

impl Overlay {
    /// The row of the table that it stands for, if it stands for just one.
    pub fn row(&self) -> Option<usize> {
        match self {
            Self::Path { row, .. } | Self::Tag { row, .. } => Some(*row),
            Self::Fill(_) | Self::Cover(_) | Self::Key(_) | Self::Outline { .. } => None,
        }
    }
}

/// The key to a heat map.
#[derive(Clone, Debug)]
pub struct ColourScale {
    pub map: ColourMap,
    /// The values at the two ends of the colour map.
    pub ends: [f32; 2],
    /// The least and the greatest value that is drawn.
    pub range: [f32; 2],
    /// How many values fall in each equal step of `range`.
    pub histogram: Vec<u32>,
}

/// How fills and outlines are drawn. Changing it touches no data.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OverlayStyle {
    pub opacity: f32,
    pub outline: bool,
}

impl Default for OverlayStyle {
    fn default() -> Self {
        Self { opacity: 0.65, outline: true }
    }
}
