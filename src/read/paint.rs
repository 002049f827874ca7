//! The colours of data, shared by the window and saved pictures.

use image::{Pixel, Rgba, RgbaImage};

use super::{ClassMap, Mask, Plain};
use crate::prepare::Size;

/// Okabe and Ito's colours, then Tol's, which colour-blind readers can tell apart.
const CLASS_COLOURS: [[u8; 3]; 12] = [
    [0x56, 0xb4, 0xe9],
    [0xe6, 0x9f, 0x00],
    [0x00, 0x9e, 0x73],
    [0xcc, 0x79, 0xa7],
    [0xf0, 0xe4, 0x42],
    [0x00, 0x72, 0xb2],
    [0xd5, 0x5e, 0x00],
    [0xaa, 0x44, 0x99],
    [0x44, 0xbb, 0x99],
    [0x99, 0x99, 0x33],
    [0x88, 0x22, 0x55],
    [0x66, 0x55, 0xcc],
];

/// Five stops along viridis.
const HEAT: [[f32; 3]; 5] = [
    [68.0, 1.0, 84.0],
    [59.0, 82.0, 139.0],
    [33.0, 145.0, 140.0],
    [94.0, 201.0, 98.0],
    [253.0, 231.0, 37.0],
];

const CLEAR: Rgba<u8> = Rgba([0; 4]);
const UNSEEN: Rgba<u8> = Rgba([0, 0, 0, 255]);
const NOT_FINITE: Rgba<u8> = Rgba([255, 0, 96, 255]);

/// How a mask is drawn. Changing it touches no data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MaskStyle {
    pub opacity: f32,
    pub outline: bool,
}

impl Default for MaskStyle {
    fn default() -> Self {
        Self { opacity: 0.65, outline: true }
    }
}

/// `None` for class 0, the background, which is left clear. Later rounds of the palette are
/// lighter or darker.
pub fn class_colour(class: usize) -> Option<[u8; 3]> {
    let position = class.checked_sub(1)?;
    Some(CLASS_COLOURS[position % CLASS_COLOURS.len()].map(|level| {
        match position / CLASS_COLOURS.len() % 3 {
            0 => level,
            1 => level / 2 + 112,
            _ => level / 3 * 2,
        }
    }))
}

fn solid(class: u16) -> Rgba<u8> {
    class_colour(class.into()).map_or(CLEAR, |[red, green, blue]| Rgba([red, green, blue, 255]))
}

fn image_of(size: Size, colour: impl Fn(usize, usize) -> Rgba<u8>) -> RgbaImage {
    RgbaImage::from_fn(size.width as u32, size.height as u32, |x, y| colour(x as usize, y as usize))
}

/// Each class in its colour, and black where the model did not look.
pub fn fill(map: &ClassMap) -> RgbaImage {
    let highest = map.levels.iter().filter(|&&class| class != Mask::NO_CLASS).max();
    let colours: Vec<_> = (0..=highest.copied().unwrap_or(0)).map(solid).collect();
    image_of(map.size, |x, y| colours.get(usize::from(map.row(y)[x])).copied().unwrap_or(UNSEEN))
}

/// The inner edge of each class, as thick as suits the map's size.
pub fn outline(map: &ClassMap) -> RgbaImage {
    let (Size { width, height }, reach) = (map.size, map.size.longest_side().div_ceil(400));
    image_of(map.size, |x, y| {
        let class = map.row(y)[x];
        let differs = |x: usize, y: usize| map.row(y.min(height - 1))[x.min(width - 1)] != class;
        let is_edge = !matches!(class, 0 | Mask::NO_CLASS)
            && (differs(x.saturating_sub(reach), y)
                || differs(x + reach, y)
                || differs(x, y.saturating_sub(reach))
                || differs(x, y + reach));
        if is_edge { solid(class) } else { CLEAR }
    })
}

/// Lays a mask over a picture of the same size.
pub fn overlay(picture: &mut RgbaImage, map: &ClassMap, style: MaskStyle) {
    let mut lay = |layer: RgbaImage, opacity: f32| {
        for (under, &Rgba([red, green, blue, alpha])) in picture.pixels_mut().zip(layer.pixels()) {
            under.blend(&Rgba([red, green, blue, (f32::from(alpha) * opacity) as u8]));
        }
    };
    lay(fill(map), style.opacity);
    if style.outline {
        lay(outline(map), 1.0);
    }
}

/// `along` runs from 0 to 1.
pub fn heat(along: f32) -> [u8; 3] {
    let position =
        if along.is_nan() { 0.0 } else { along.clamp(0.0, 1.0) * (HEAT.len() - 1) as f32 };
    let stop = (position as usize).min(HEAT.len() - 2);
    let (from, to, past) = (HEAT[stop], HEAT[stop + 1], position - stop as f32);
    [0, 1, 2].map(|channel| (from[channel] + (to[channel] - from[channel]) * past) as u8)
}

/// The plane from its lowest value to its highest. One pixel if it is empty.
pub fn heat_map(plain: &Plain, max_side: usize) -> RgbaImage {
    if plain.plane.is_empty() {
        return RgbaImage::new(1, 1);
    }
    let cells = Size::new(plain.grid.width, plain.grid.height);
    let size = cells.map(|side| side.min(max_side));
    image_of(size, |x, y| {
        let value = plain.plane
            [y * cells.height / size.height * cells.width + x * cells.width / size.width];
        let [red, green, blue] =
            heat((value - plain.stats.min) / (plain.stats.max - plain.stats.min));
        if value.is_finite() { Rgba([red, green, blue, 255]) } else { NOT_FINITE }
    })
}
