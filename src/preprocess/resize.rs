//! Resizing that gives the pixels Pillow and OpenCV give.

use std::borrow::Cow;

use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions};
use ndarray::s;

use super::placement::Window;
use super::raster::{Level, Raster};
use super::taps::Rule;
use super::{Resizer, Size};
use crate::error::{Error, Result};

impl<T: Level> Raster<T> {
    pub fn resized(&self, resizer: Resizer, window: Window) -> Result<Cow<'_, Self>> {
        let unscaled = window.scaled == self.size;
        if unscaled && window.size() == self.size {
            return Ok(Cow::Borrowed(self));
        }
        if unscaled {
            let part = self.view().slice_move(s![window.rows, window.columns, ..]);
            return Ok(Cow::Owned(Self::from_view(part)));
        }
        let grows = !window.scaled.fits_inside(self.size);
        // Pillow's filters have rules too, but the library's vector code is several times as fast.
        Ok(Cow::Owned(match resizer {
            Resizer::PillowBilinear => self.antialiased(FilterType::Bilinear, &window)?,
            Resizer::PillowBicubic => self.antialiased(FilterType::CatmullRom, &window)?,
            Resizer::PillowLanczos => self.antialiased(FilterType::Lanczos3, &window)?,
            _ => self.resampled(Rule::of(resizer, grows), &window),
        }))
    }

    /// Sums the weighted levels with no rounding between the two directions, as OpenCV does. This
    /// is a hot loop, so it indexes slices by hand.
    fn resampled(&self, rule: Rule, window: &Window) -> Self {
        let columns = rule.taps(self.size.width, window.scaled.width, window.columns.clone());
        let rows = rule.taps(self.size.height, window.scaled.height, window.rows.clone());
        Self::from_rows(window.size(), self.channels, |y, row| {
            let mut blended = vec![0.0_f32; self.size.width * self.channels];
            for &(source_y, weight) in &rows[y] {
                for (sum, &level) in blended.iter_mut().zip(self.row(source_y)) {
                    *sum += level.into() * weight;
                }
            }
            for (pixel, taps) in row.chunks_exact_mut(self.channels).zip(&columns) {
                for (channel, level) in pixel.iter_mut().enumerate() {
                    let terms = taps
                        .iter()
                        .map(|&(x, weight)| blended[x * self.channels + channel] * weight);
                    *level = T::from_f32(terms.sum());
                }
            }
        })
    }

    /// Pillow weighs colours by their alpha while it filters.
    fn antialiased(&self, filter: FilterType, window: &Window) -> Result<Self> {
        if self.channels % 2 == 1 {
            return self.filtered(filter, window);
        }
        let with_colours = |raster: &Self, change: fn(f32, f32) -> f32| {
            raster.map(raster.channels, |from, to: &mut [T]| {
                let last = from.len() - 1;
                for (to, &level) in to.iter_mut().zip(from) {
                    *to = T::from_f32(change(level.into(), from[last].into()));
                }
                to[last] = from[last];
            })
        };
        let weighted = with_colours(self, |level, alpha| level * alpha / T::FULL);
        let filtered = weighted.filtered(filter, window)?;
        Ok(with_colours(
            &filtered,
            |level, alpha| if alpha > 0.0 { level * T::FULL / alpha } else { level },
        ))
    }

    /// Pillow rounds and clips between the two directions, so their order is worth up to 60 levels
    /// at sharp edges. Since version 13 it starts with the height if that shrinks far more.
    fn filtered(&self, filter: FilterType, window: &Window) -> Result<Self> {
        let [width, height] = self.size.to_f64();
        let size = window.size();
        let span = |wanted: &std::ops::Range<usize>, from: f64, to: usize| {
            let edge = |position: usize| position as f64 * from / to as f64;
            let start = edge(wanted.start);
            (start, (edge(wanted.end) - start).min(from - start))
        };
        let (left, across) = span(&window.columns, width, window.scaled.width);
        let (top, down) = span(&window.rows, height, window.scaled.height);
        let [scaled_width, scaled_height] = window.scaled.to_f64();
        if height - scaled_height > (2.0 * (width - scaled_width)).max(0.0) {
            let between = Size::new(self.size.width, size.height);
            let between = self.filtered_once(filter, between, [0.0, top, width, down])?;
            between.filtered_once(filter, size, [left, 0.0, across, size.height as f64])
        } else {
            let between = Size::new(size.width, self.size.height);
            let between = self.filtered_once(filter, between, [left, 0.0, across, height])?;
            between.filtered_once(filter, size, [0.0, top, size.width as f64, down])
        }
    }

    fn filtered_once(&self, filter: FilterType, size: Size, area: [f64; 4]) -> Result<Self> {
        let pixel_type = T::PIXEL_TYPES[self.channels - 1];
        let sides = |size: Size| (size.width as u32, size.height as u32);
        let (width, height) = sides(self.size);
        let from = ImageRef::new(width, height, bytemuck::cast_slice(&self.levels), pixel_type);

        let mut result = Self::black(size, self.channels);
        let (width, height) = sides(size);
        let bytes = bytemuck::cast_slice_mut(&mut result.levels);
        let mut to =
            Image::from_slice_u8(width, height, bytes, pixel_type).map_err(Error::internal)?;

        let [left, top, across, down] = area;
        let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter));
        let options = options.use_alpha(false).crop(left, top, across, down);
        fast_image_resize::Resizer::new()
            .resize(&from.map_err(Error::internal)?, &mut to, &options)
            .map_err(Error::internal)?;
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::preprocess::Placement;
    use crate::util::choice::Choice;

    proptest! {
        #![proptest_config(crate::util::seeded())]

        #[test]
        fn a_window_is_that_part_of_the_whole(
            resizer in prop::sample::select(Resizer::ALL),
            sides in prop::array::uniform4(1..40_usize),
            fraction in 0.5..=1.0,
        ) {
            let source = Raster::from_rows(Size::new(sides[0], sides[1]), 1, |y, row: &mut [u8]| {
                for (x, level) in row.iter_mut().enumerate() {
                    *level = (x * 97 + y * 57) as u8;
                }
            });
            let input = Size::new(sides[2], sides[3]);
            let window = Placement::crop(source.size, input, fraction).window();
            let whole = source.resized(resizer, Window::all_of(window.scaled)).unwrap();
            let part = source.resized(resizer, window.clone()).unwrap();
            for (y, whole_y) in window.rows.clone().enumerate() {
                let pairs = part.row(y).iter().zip(&whole.row(whole_y)[window.columns.clone()]);
                prop_assert!(pairs.into_iter().all(|(a, b)| a.abs_diff(*b) <= 1));
            }
        }
    }
}
