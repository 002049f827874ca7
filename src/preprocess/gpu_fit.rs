//! A fitting as tables, which a GPU applies to the pixels that a JPEG file stores.

use std::ops::Range;

use super::fit::reflect;
use super::orientation::Orientation;
use super::taps::{Rule, Taps};
use super::{Channels, Fitted, Fitting, JpegFile, PadWith, Pixels, Raster};
use crate::error::{Error, Result};
use crate::tensor::{Resampling, Tensor, taps_table};
use crate::util::Shared;

impl Fitting {
    /// Returns the resampling and its taps, or `None` if the GPU does not make these channels.
    pub fn for_gpu(&self, file: &JpegFile) -> Result<Option<(Resampling, Tensor)>> {
        self.check()?;
        if self.colours != Channels::Rgb {
            return Ok(None);
        }
        let placement = &self.placement;
        let source = placement.source();
        let window = placement.window();
        let [left, top] = placement.corner();
        let rule = Rule::of(self.resizer, !window.scaled.fits_inside(source));
        let along = |from: usize, to: usize, visible: Range<usize>, start: usize, length: usize| {
            let taps = rule.taps(from, to, visible);
            let at = |position: usize| match self.pad {
                PadWith::Mirror => taps[reflect(position, start, taps.len())].clone(),
                _ => position
                    .checked_sub(start)
                    .and_then(|own| taps.get(own))
                    .cloned()
                    .unwrap_or_default(),
            };
            (0..length).map(at).collect::<Vec<Taps>>()
        };
        let mut taps =
            along(source.width, window.scaled.width, window.columns, left, placement.input.width);
        taps.extend(along(
            source.height,
            window.scaled.height,
            window.rows,
            top,
            placement.input.height,
        ));

        let [origin, right, below] =
            [[0.5, 0.5], [1.5, 0.5], [0.5, 1.5]].map(|centre| self.stored_offset(file, centre));
        let resampling = Resampling {
            stored: [file.stored.width, file.stored.height],
            origin,
            steps: [right - origin, below - origin],
            source_height: source.height,
            size: [placement.input.width, placement.input.height],
            rounds_between: matches!(rule, Rule::PillowFilter(..)),
            pad: if let PadWith::Colour(colour) = self.pad { colour } else { [0; 3] },
        };
        Ok(Some((resampling, taps_table(&taps)?)))
    }

    /// Follows the centre of a source pixel back through the region and the EXIF orientation.
    fn stored_offset(&self, file: &JpegFile, centre: [f64; 2]) -> i32 {
        let placement = &self.placement;
        let [x, y] =
            placement.upright_from_source.inverse().source_point(centre, placement.source());
        let [left, top] = placement.region.corner;
        let upright = [x + left as f64, y + top as f64];
        let [x, y] = Orientation::from_exif(file.exif_tag).source_point(upright, placement.picture);
        y.floor() as i32 * file.stored.width as i32 + x.floor() as i32
    }

    /// Takes the pixels that the GPU has made.
    pub fn fitted_from(&self, pixels: &Tensor) -> Result<Fitted> {
        let size = self.placement.input;
        if pixels.bytes().len() != 3 * size.pixels() {
            return Err(Error::internal(format!("{pixels:?} came for an input of {size}")));
        }
        let raster = Raster { size, channels: 3, levels: pixels.bytes().to_vec() };
        Ok(Fitted { pixels: Shared::new(Pixels::U8(raster)), placement: self.placement })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::preprocess::{Exif, Fit, FitRules, Picture, PictureInput, Recipe, Resizer, Size};
    use crate::tensor::DType;
    use crate::util::choice::Choice;

    /// Reads the tables as the kernels do.
    fn resample(stored: &[u8], plan: &Resampling, table: &[i32]) -> Vec<u8> {
        let taps = |at: usize| {
            let pairs = table[table[at] as usize..table[at + 1] as usize].as_chunks().0.iter();
            pairs.map(|&[position, bits]| (position, f32::from_bits(bits.cast_unsigned())))
        };
        let [width, height] = plan.size;
        let level = |at: usize| {
            let [x, y, channel] = [at / 3 % width, at / 3 / width, at % 3];
            let across = |row: i32| {
                let offset = |column: i32| {
                    (plan.origin + row * plan.steps[1] + column * plan.steps[0]) as usize
                };
                taps(x)
                    .map(|(column, weight)| {
                        f32::from(stored[3 * offset(column) + channel]) * weight
                    })
                    .sum::<f32>()
            };
            if taps(x).len() == 0 || taps(width + y).len() == 0 {
                return plan.pad[channel];
            }
            taps(width + y).map(|(row, weight)| across(row) * weight).sum::<f32>().round() as u8
        };
        (0..3 * width * height).map(level).collect()
    }

    proptest! {
        #![proptest_config(crate::util::seeded())]

        #[test]
        fn the_tables_give_the_pixels_that_the_cpu_gives(
            (resizer, fit, exif) in (select(Resizer::ALL), select(Fit::ALL), select(Exif::ALL)),
            exif_tag in 1..=8_u8,
            sides in prop::array::uniform4(6..24_usize),
            (has_region, mirrors) in any::<(bool, bool)>(),
        ) {
            let stored = Raster::from_rows(Size::new(sides[0], sides[1]), 3, |y, row: &mut [u8]| {
                for (at, level) in row.iter_mut().enumerate() {
                    *level = 64 + ((at * 37 + y * 59) % 128) as u8;
                }
            });
            let upright = stored.turned(Orientation::from_exif(exif_tag)).into_owned();
            let blank = Picture::built_in(image::RgbImage::new(1, 1));
            let picture = blank.with_pixels(Pixels::U8(upright));
            let picture = Picture { exif_tag, takes_region: true, ..picture };
            let file = JpegFile { bytes: Shared::default(), path: None, stored: stored.size, exif_tag };
            let pad_with = mirrors.then_some(PadWith::Mirror);
            let recipe = Recipe {
                size: Some(Size::new(sides[2], sides[3])),
                region: has_region.then(|| "1,2,5,3".parse().unwrap()),
                rules: FitRules { pad_with, ..FitRules::default() },
                resizer,
                fit,
                exif,
                ..Recipe::default()
            };
            let fitting = Fitting::of_jpeg(&file, &recipe, &PictureInput::free(DType::Float32));
            let (plan, table) = fitting.for_gpu(&file).unwrap().unwrap();
            let on_cpu = fitting.apply(&picture).unwrap();
            let Pixels::U8(expected) = &*on_cpu.pixels else { unreachable!() };
            let found = resample(&stored.levels, &plan, table.values());
            prop_assert!(found.iter().zip(&expected.levels).all(|(a, b)| a.abs_diff(*b) <= 2));
        }
    }
}
