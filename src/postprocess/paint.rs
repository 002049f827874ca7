//! The colours of data, shared by the window and saved pictures.

use image::{Pixel, Rgba, RgbaImage};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{ClassMap, ColourMap, Decoding, Mask, Plain, Slice};
use crate::preprocess::Size;
use crate::tensor::{Grid, Layout, Stats};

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

/// Evenly spaced colours along each map.
fn stops(map: ColourMap) -> &'static [[u8; 3]] {
    match map {
        ColourMap::Viridis => {
            &[[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]]
        }
        ColourMap::Magma => {
            &[[0, 0, 4], [81, 18, 124], [183, 55, 121], [252, 137, 97], [252, 253, 191]]
        }
        ColourMap::Grey => &[[0; 3], [255; 3]],
        ColourMap::Diverging => {
            &[[33, 102, 172], [146, 197, 222], [247, 247, 247], [244, 165, 130], [178, 24, 43]]
        }
    }
}

const CLEAR: Rgba<u8> = Rgba([0; 4]);
const UNSEEN: Rgba<u8> = Rgba([0, 0, 0, 255]);
const NOT_FINITE: Rgba<u8> = Rgba([255, 0, 96, 255]);

/// How a mask is drawn. Changing it touches no data.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MaskStyle {
    pub opacity: f32,
    pub outline: bool,
}

impl Default for MaskStyle {
    fn default() -> Self {
        Self { opacity: 0.65, outline: true }
    }
}

/// `None` for a mask's class 0, the background, which is left clear.
pub fn class_colour(class: usize) -> Option<[u8; 3]> {
    class.checked_sub(1).map(box_colour)
}

/// Later rounds of the palette are lighter or darker.
pub fn box_colour(class: usize) -> [u8; 3] {
    CLASS_COLOURS[class % CLASS_COLOURS.len()].map(|level| match class / CLASS_COLOURS.len() % 3 {
        0 => level,
        1 => level / 2 + 112,
        _ => level / 3 * 2,
    })
}

/// Black or white, whichever reads better on a colour.
pub fn ink_on([red, green, blue]: [u8; 3]) -> [u8; 3] {
    let brightness = 0.299 * f32::from(red) + 0.587 * f32::from(green) + 0.114 * f32::from(blue);
    if brightness > 130.0 { [0; 3] } else { [255; 3] }
}

fn solid(class: u16) -> Rgba<u8> {
    class_colour(class.into()).map_or(CLEAR, |[red, green, blue]| Rgba([red, green, blue, 255]))
}

/// Has `paint` write each row, given its number, on all cores. Rows start clear.
fn image_by_rows(size: Size, paint: impl Fn(usize, &mut [[u8; 4]]) + Sync) -> RgbaImage {
    let mut image = RgbaImage::new(size.width as u32, size.height as u32);
    let rows = image.as_chunks_mut().0.par_chunks_mut(size.width.max(1));
    rows.enumerate().for_each(|(y, row)| paint(y, row));
    image
}

fn image_of(size: Size, colour: impl Fn(usize, usize) -> Rgba<u8> + Sync) -> RgbaImage {
    image_by_rows(size, |y, row| {
        row.iter_mut().enumerate().for_each(|(x, pixel)| *pixel = colour(x, y).0)
    })
}

/// Each class in its colour, and black where the model did not look.
pub fn fill(map: &ClassMap) -> RgbaImage {
    image_by_rows(map.size, |y, mut row| {
        for run in map.row(y).chunk_by(PartialEq::eq) {
            let (own, rest) = row.split_at_mut(run.len());
            own.fill(if run[0] == Mask::NO_CLASS { UNSEEN } else { solid(run[0]) }.0);
            row = rest;
        }
    })
}

/// The inner edge of each class, as thick as suits the map's size.
pub fn outline(map: &ClassMap) -> RgbaImage {
    let (Size { width, height }, reach) = (map.size, map.size.longest_side().div_ceil(400));
    image_by_rows(map.size, |y, row| {
        let [above, own, below] =
            [y.saturating_sub(reach), y, (y + reach).min(height - 1)].map(|y| map.row(y));
        for (x, &class) in
            own.iter().enumerate().filter(|(_, class)| !matches!(**class, 0 | Mask::NO_CLASS))
        {
            if [above[x], below[x], own[x.saturating_sub(reach)], own[(x + reach).min(width - 1)]]
                != [class; 4]
            {
                row[x] = solid(class).0;
            }
        }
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

pub fn heat(plain: &Plain, value: f32) -> [u8; 3] {
    let (stops, [low, high]) = (stops(plain.colour_map), plain.ends);
    let along = (value - low) / (high - low);
    let position =
        if along.is_nan() { 0.0 } else { along.clamp(0.0, 1.0) * (stops.len() - 1) as f32 };
    let stop = (position as usize).min(stops.len() - 2);
    let ([from, to], past) = (
        [stops[stop], stops[stop + 1]].map(|colour| colour.map(f32::from)),
        position - stop as f32,
    );
    [0, 1, 2].map(|channel| (from[channel] + (to[channel] - from[channel]) * past) as u8)
}

/// One pixel if the plane is empty.
pub fn heat_map(plain: &Plain) -> RgbaImage {
    if plain.plane.is_empty() {
        return RgbaImage::new(1, 1);
    }
    image_of(Size::new(plain.width, plain.height), |x, y| {
        let value = plain.plane[y * plain.width + x];
        let [red, green, blue] = heat(plain, value);
        if value.is_finite() { Rgba([red, green, blue, 255]) } else { NOT_FINITE }
    })
}

/// From black for no difference to bright for the largest, which is returned too.
pub fn differences(grid: Grid, cells: &[f32]) -> (RgbaImage, f32) {
    let largest = cells.iter().copied().filter(|cell| cell.is_finite()).fold(0.0, f32::max);
    let shape = [grid.height, grid.width];
    let decoding = Decoding {
        slice: Slice::guess(&shape, Layout::Nchw),
        colour_map: ColourMap::Magma,
        ends: Some([0.0, largest]),
        ..Decoding::default()
    };
    (heat_map(&Plain::read(&shape, cells, &decoding)), largest)
}

/// Three channels as colours, or else one as heat, from the least value to the greatest.
pub fn glance(grid: Grid, values: &[f32], channel: usize) -> RgbaImage {
    if grid.channels != 3 {
        let shape = [grid.height, grid.width];
        let plane: Vec<_> = grid.plane(values, channel.min(grid.channels - 1)).collect();
        let decoding =
            Decoding { slice: Slice::guess(&shape, Layout::Nchw), ..Decoding::default() };
        return heat_map(&Plain::read(&shape, &plane, &decoding));
    }
    let Stats { min, max, .. } = Stats::of(values);
    image_of(Size::new(grid.width, grid.height), |x, y| {
        let level = |channel| {
            ((values[grid.offset(y * grid.width + x, channel)] - min) / (max - min) * 255.0) as u8
        };
        Rgba([level(0), level(1), level(2), 255])
    })
}
