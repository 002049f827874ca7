//! The colours of data, shared by the window and saved pictures.

use image::RgbaImage;
use ndarray::{ArrayView2, ArrayView3, Axis};
use rayon::prelude::*;

use crate::preprocess::Size;
use crate::tensor::Stats;
use crate::util::choice::choice;
use crate::util::zeroed;

/// Red, green and blue.
pub type Colour = [u8; 3];

/// Okabe and Ito's colours, then Tol's, which colour-blind readers can tell apart.
const CLASS_COLOURS: [Colour; 12] = [
    [0xe6, 0x9f, 0x00],
    [0x56, 0xb4, 0xe9],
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

pub const BRIGHT_COLOURS: usize = CLASS_COLOURS.len();
const ROUNDS: usize = 3;
/// After so many classes the colours repeat.
pub const PALETTE_SIZE: usize = ROUNDS * BRIGHT_COLOURS;

const NOT_FINITE: Colour = [255, 0, 96];

/// Later rounds of the palette are lighter or darker.
pub fn class_colour(class: usize) -> Colour {
    let round = class / CLASS_COLOURS.len() % ROUNDS;
    CLASS_COLOURS[class % CLASS_COLOURS.len()].map(|level| match round {
        0 => level,
        1 => level / 2 + 112,
        _ => level / 3 * 2,
    })
}

/// Black or white, whichever reads better on a colour.
pub fn ink_on([red, green, blue]: Colour) -> Colour {
    let brightness = 0.299 * f32::from(red) + 0.587 * f32::from(green) + 0.114 * f32::from(blue);
    if brightness > 130.0 { [0; 3] } else { [255; 3] }
}

pub fn opaque([red, green, blue]: Colour) -> [u8; 4] {
    [red, green, blue, u8::MAX]
}

choice! {
    ColourMap {
        /// Dark blue to yellow
        Viridis = ("viridis", "Viridis"),
        /// Black through red to pale yellow, which suits depth
        Magma = ("magma", "Magma"),
        /// Black to white
        Grey = ("grey", "Grey"),
        /// Blue below the middle of the range, and red above it
        Diverging = ("diverging", "Signed"),
    }
}

impl ColourMap {
    /// Evenly spaced colours along the map.
    fn stops(self) -> &'static [Colour] {
        match self {
            Self::Viridis => {
                &[[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]]
            }
            Self::Magma => {
                &[[0, 0, 4], [81, 18, 124], [183, 55, 121], [252, 137, 97], [252, 253, 191]]
            }
            Self::Grey => &[[0; 3], [255; 3]],
            Self::Diverging => {
                &[[33, 102, 172], [146, 197, 222], [247, 247, 247], [244, 165, 130], [178, 24, 43]]
            }
        }
    }

    /// The colour of a value, when the map runs from `low` to `high`.
    pub fn colour(self, value: f32, [low, high]: [f32; 2]) -> Colour {
        let stops = self.stops();
        let along = (value - low) / (high - low);
        let position =
            if along.is_nan() { 0.0 } else { along.clamp(0.0, 1.0) * (stops.len() - 1) as f32 };
        let stop = (position as usize).min(stops.len() - 2);
        let past = position - stop as f32;
        let [from, to] = [stops[stop], stops[stop + 1]].map(|colour| colour.map(f32::from));
        [0, 1, 2].map(|channel| (from[channel] + (to[channel] - from[channel]) * past) as u8)
    }

    /// A plane of values as colours. NaN and infinities stand out in a colour of their own.
    pub fn paint(self, plane: ArrayView2<f32>, ends: [f32; 2]) -> RgbaImage {
        image_by_rows(Size::new(plane.ncols(), plane.nrows()), |y, row| {
            for (pixel, &value) in row.iter_mut().zip(plane.row(y)) {
                *pixel =
                    opaque(if value.is_finite() { self.colour(value, ends) } else { NOT_FINITE });
            }
        })
    }
}

/// Has `paint` write each row, given its number, on all cores. Rows start clear.
pub(super) fn image_by_rows(size: Size, paint: impl Fn(usize, &mut [[u8; 4]]) + Sync) -> RgbaImage {
    let levels = zeroed(4 * size.pixels(), || format!("A drawing of {size} pixels"));
    let mut image = RgbaImage::from_raw(size.width as u32, size.height as u32, levels)
        .expect("there are four levels for each pixel");
    let rows = image.as_chunks_mut().0.par_chunks_mut(size.width.max(1));
    rows.enumerate().for_each(|(y, row)| paint(y, row));
    image
}

/// Any planes, from their least value to their greatest: three as colours, or else one as heat.
pub fn glance(planes: ArrayView3<f32>, channel: usize) -> RgbaImage {
    let (channels, height, width) = planes.dim();
    if channels != 3 {
        let plane = planes.index_axis(Axis(0), channel.min(channels - 1));
        let Stats { min, max, .. } = Stats::of(&Vec::from_iter(plane.iter().copied()));
        return ColourMap::default().paint(plane, [min, max]);
    }
    let Stats { min, max, .. } = Stats::of(planes.as_slice_memory_order().unwrap_or_default());
    image_by_rows(Size::new(width, height), |y, row| {
        for (x, pixel) in row.iter_mut().enumerate() {
            let level = |channel| ((planes[[channel, y, x]] - min) / (max - min) * 255.0) as u8;
            *pixel = opaque([0, 1, 2].map(level));
        }
    })
}
