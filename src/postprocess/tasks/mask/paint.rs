//! A class map in colours.

use image::RgbaImage;

use super::class_map::{ClassMap, NO_CLASS};
use crate::postprocess::Swatch;
use crate::postprocess::colours::{class_colour, image_by_rows, opaque};
use crate::preprocess::Size;

/// Class 0 is the background, which is left clear.
pub fn swatch(class: usize) -> Swatch {
    class.checked_sub(1).map_or(Swatch::Clear, |class| Swatch::Solid(class_colour(class)))
}

fn pixel_of(class: u16) -> [u8; 4] {
    match swatch(class.into()) {
        _ if class == NO_CLASS => opaque([0; 3]),
        Swatch::Solid(colour) => opaque(colour),
        Swatch::Clear => [0; 4],
    }
}

/// Each class in its colour, and black where the model did not look.
pub fn fill(map: &ClassMap) -> RgbaImage {
    image_by_rows(map.size, |y, mut row| {
        for run in map.row(y).chunk_by(PartialEq::eq) {
            let (own, rest) = row.split_at_mut(run.len());
            own.fill(pixel_of(run[0]));
            row = rest;
        }
    })
}

/// The inner edge of each class, as thick as suits the map's size.
pub fn outline(map: &ClassMap) -> RgbaImage {
    let Size { width, height } = map.size;
    let reach = map.size.longest_side().div_ceil(400);
    image_by_rows(map.size, |y, row| {
        let [above, own, below] =
            [y.saturating_sub(reach), y, (y + reach).min(height - 1)].map(|y| map.row(y));
        for (x, &class) in own.iter().enumerate() {
            if class == 0 || class == NO_CLASS {
                continue;
            }
            let left = own[x.saturating_sub(reach)];
            let right = own[(x + reach).min(width - 1)];
            if [above[x], below[x], left, right] != [class; 4] {
                row[x] = pixel_of(class);
            }
        }
    })
}
