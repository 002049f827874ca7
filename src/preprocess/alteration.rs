//! Changed copies of a picture, in which a model should still find the same things.

use ndarray::s;

use super::raster::{Level, Pixels, Raster, with_raster};
use super::{Picture, Size};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Alteration {
    /// The left and top of the part that is kept, as shares of the picture's sides.
    corner: [f64; 2],
    /// The share of each side that is kept.
    kept: f64,
    is_mirrored: bool,
    brightness: f32,
}

impl Alteration {
    pub const NONE: Self = Self::part([0.0, 0.0], 1.0);
    pub const MIRROR: Self = Self::NONE.mirrored();
    pub const ZOOM: Self = Self::part([0.1, 0.1], 0.8);
    pub const DARK_MIRROR: Self = Self { brightness: 0.6, ..Self::MIRROR };
    /// These stand in for other pictures, where there are too few.
    pub const CROPS: [Self; 6] = [
        Self::NONE,
        Self::MIRROR,
        Self::part([0.0, 0.0], 0.8),
        Self::part([0.2, 0.0], 0.8).mirrored(),
        Self::part([0.0, 0.2], 0.8).mirrored(),
        Self::part([0.2, 0.2], 0.8),
    ];

    const fn part(corner: [f64; 2], kept: f64) -> Self {
        Self { corner, kept, is_mirrored: false, brightness: 1.0 }
    }

    pub const fn mirrored(self) -> Self {
        Self { is_mirrored: true, ..self }
    }

    /// Where a place in the picture is in the copy. Both are in shares of the sides.
    pub fn moved(self, place: [f64; 2]) -> [f64; 2] {
        let [x, y] = [0, 1].map(|axis| (place[axis] - self.corner[axis]) / self.kept);
        [if self.is_mirrored { 1.0 - x } else { x }, y]
    }

    pub fn apply(self, picture: &Picture) -> Picture {
        if self == Self::NONE {
            return picture.clone();
        }
        picture.with_pixels(with_raster!(&*picture.pixels, raster => map self.alter(raster)))
    }

    fn alter<T: Level>(self, raster: &Raster<T>) -> Raster<T> {
        let Size { width, height } = raster.size;
        let span = |start: f64, side: usize| {
            let first = (start * side as f64) as usize;
            let end = ((start + self.kept) * side as f64).round() as usize;
            first..end.clamp(first + 1, side)
        };
        let columns = span(self.corner[0], width);
        let rows = span(self.corner[1], height);
        let step = if self.is_mirrored { -1 } else { 1 };
        let part = Raster::from_view(raster.view().slice(s![rows, columns;step, ..]));
        if self.brightness == 1.0 {
            return part;
        }
        let colours = if part.channels < 3 { 1 } else { 3 };
        part.map(part.channels, |from, to: &mut [T]| {
            to.copy_from_slice(from);
            for level in &mut to[..colours] {
                *level = T::from_f32((*level).into() * self.brightness);
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_moves_with_its_pixel_and_only_colours_are_darkened() {
        // Each pixel holds its own column and row.
        let raster = Raster::from_rows(Size::new(20, 10), 4, |y, row: &mut [u8]| {
            for (x, pixel) in row.chunks_mut(4).enumerate() {
                pixel.copy_from_slice(&[x as u8, y as u8, 100, 200]);
            }
        });
        for alteration in Alteration::CROPS.into_iter().chain([Alteration::ZOOM.mirrored()]) {
            let copy = alteration.alter(&raster);
            let [x, y] = alteration.moved([7.5 / 20.0, 4.5 / 10.0]);
            let [width, height] = copy.size.to_f64();
            assert_eq!(copy.pixel([(x * width) as usize, (y * height) as usize]), [7, 4, 100, 200]);
        }
        assert_eq!(Alteration::DARK_MIRROR.alter(&raster).pixel([9, 5]), [6, 3, 60, 200]);
    }

    #[test]
    fn every_crop_of_one_pixel_is_that_pixel() {
        let raster = Raster::from_rows(Size::new(1, 1), 1, |_, row| row.fill(9_u8));
        assert!(Alteration::CROPS.iter().all(|crop| crop.alter(&raster) == raster));
    }
}
