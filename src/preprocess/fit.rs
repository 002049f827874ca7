//! Bringing a picture to the input's size: the costly half of a recipe.

use std::ops::RangeInclusive;

use super::input::Limits;
use super::orientation::Orientation;
use super::raster::{Level, Pixels, Raster, with_raster};
use super::{
    Alpha, Channels, Exif, Fit, JpegDecoder, JpegFile, MultipleRounding, PadWith, Picture,
    PictureInput, Placement, Recipe, Region, Resizer, Size,
};
use crate::error::{Error, ErrorKind, Result};
use crate::util::{Shared, check_memory};

/// All that fitting one picture depends on. While it is equal, the result can be kept.
#[derive(Clone, Debug, PartialEq)]
pub struct Fitting {
    pub placement: Placement,
    pub(super) resizer: Resizer,
    pub(super) colours: Channels,
    alpha: Alpha,
    pub(super) pad: PadWith,
    decoder: JpegDecoder,
    /// The region that was asked for, which may reach beyond the picture.
    wanted: Option<Region>,
}

/// The picture at the input's size, still in its stored levels and RGB order.
#[derive(Debug)]
pub struct Fitted {
    pub pixels: Shared<Pixels>,
    pub placement: Placement,
}

impl Fitting {
    pub fn new(picture: &Picture, recipe: &Recipe, input: &PictureInput) -> Self {
        let wanted = recipe.region.filter(|_| picture.takes_region);
        Self::of(picture.size(), picture.exif_tag, wanted, recipe, input)
    }

    pub fn of_jpeg(file: &JpegFile, recipe: &Recipe, input: &PictureInput) -> Self {
        Self::of(file.upright_size(), file.exif_tag, recipe.region, recipe, input)
    }

    fn of(
        upright: Size,
        exif_tag: u8,
        wanted: Option<Region>,
        recipe: &Recipe,
        input: &PictureInput,
    ) -> Self {
        let upright_from_source = match recipe.exif {
            Exif::Apply => Orientation::default(),
            Exif::Ignore => Orientation::from_exif(exif_tag),
        };
        let region =
            wanted.and_then(|wanted| wanted.inside(upright)).unwrap_or(Region::all_of(upright));
        let source = upright_from_source.turned(region.size);
        Self {
            placement: place(source, recipe, &input.limits(recipe.layout))
                .unturned_by(upright_from_source)
                .of_region(region, upright),
            wanted,
            resizer: recipe.resizer,
            colours: if recipe.channels == Channels::Bgr { Channels::Rgb } else { recipe.channels },
            alpha: recipe.alpha,
            decoder: recipe.decoder,
            pad: recipe.rules.pad_with.unwrap_or(PadWith::Colour([recipe.pad; 3])),
        }
    }

    /// The region that was asked for, if only a part of it lies in the picture.
    pub fn cut_region(&self) -> Option<Region> {
        self.wanted.filter(|&wanted| wanted != self.placement.region)
    }

    pub(super) fn check(&self) -> Result<()> {
        let picture = self.placement.picture;
        if let Some(wanted) = self.wanted.filter(|wanted| wanted.inside(picture).is_none()) {
            return Err(Error::new(
                ErrorKind::Choice,
                format!("The region {wanted} lies outside the picture, which is {picture}."),
                "Choose a region inside it, or none.",
            ));
        }
        let input = self.placement.input;
        if input.pixels() > Size::MAX_PIXELS {
            return Err(Error::new(
                ErrorKind::Choice,
                format!("An input of {input} is over {} megapixels.", Size::MAX_PIXELS / 1_000_000),
                "Use a smaller size.",
            ));
        }
        Ok(())
    }

    /// Fits a picture on the CPU, whatever the recipe's decoder is.
    pub fn apply(&self, picture: &Picture) -> Result<Fitted> {
        self.check()?;
        let input = self.placement.input;
        let bytes = input.pixels() * self.colours.count() * picture.pixels.bytes_per_level();
        check_memory(2 * bytes, &format!("An input of {input}"))?;
        let pixels = with_raster!(&*picture.pixels, raster => map self.fit(raster)?);
        Ok(Fitted { pixels: Shared::new(pixels), placement: self.placement })
    }

    fn fit<T: Level>(&self, upright: &Raster<T>) -> Result<Raster<T>> {
        let placement = &self.placement;
        let part =
            (placement.region.size != upright.size).then(|| placement.region.cut_from(upright));
        let source =
            part.as_ref().unwrap_or(upright).turned(placement.upright_from_source.inverse());
        let source = source.converted(self.colours, self.alpha);
        let visible = source.resized(self.resizer, placement.window())?;
        if visible.size == placement.input {
            return Ok(visible.into_owned());
        }
        Ok(match self.pad {
            PadWith::Colour(colour) => self.padded(&visible, colour),
            // Encoding writes the zeros, since no level need give exactly that value.
            PadWith::Zero => self.padded(&visible, [0; 3]),
            PadWith::Mirror => self.mirrored(&visible),
        })
    }

    fn padded<T: Level>(&self, visible: &Raster<T>, colour: [u8; 3]) -> Raster<T> {
        let [left, top] = self.placement.corner();
        let level = |level: u8| T::from_f32(f32::from(level) * T::FULL / 255.0);
        let pixel: Vec<_> = PadWith::levels(colour, self.colours).into_iter().map(level).collect();
        let blank_row = pixel.repeat(self.placement.input.width);
        Raster::from_rows(self.placement.input, visible.channels, |y, row| {
            row.copy_from_slice(&blank_row);
            if let Some(y) = y.checked_sub(top).filter(|&y| y < visible.size.height) {
                let pixels = visible.row(y);
                row[left * visible.channels..][..pixels.len()].copy_from_slice(pixels);
            }
        })
    }

    /// The pixels at an edge are repeated too, as in NumPy's `symmetric` mode.
    fn mirrored<T: Level>(&self, visible: &Raster<T>) -> Raster<T> {
        let [left, top] = self.placement.corner();
        let Size { width, height } = visible.size;
        Raster::from_rows(self.placement.input, visible.channels, |y, row| {
            let y = reflect(y, top, height);
            for (x, pixel) in row.chunks_exact_mut(visible.channels).enumerate() {
                pixel.copy_from_slice(visible.pixel([reflect(x, left, width), y]));
            }
        })
    }
}

/// Returns which of `length` pixels, the first of which lies at `start`, is mirrored to a position.
pub(super) fn reflect(position: usize, start: usize, length: usize) -> usize {
    let phase = (position as isize - start as isize).rem_euclid(2 * length as isize) as usize;
    phase.min(2 * length - 1 - phase)
}

fn place(source: Size, recipe: &Recipe, profiles: &[Limits]) -> Placement {
    let scaled = recipe.rules.scaled_first(source, recipe.multiple);
    let input = recipe.size.unwrap_or_else(|| own_size(scaled.unwrap_or(source), recipe, profiles));
    match recipe.fit {
        Fit::Stretch => Placement::stretch(source, input),
        Fit::Crop => {
            let scaled = scaled.unwrap_or_else(|| covering(source, input, recipe));
            Placement::centre(source, scaled, input, recipe.rules.crop_rounding.unwrap_or_default())
        }
        Fit::Letterbox => {
            let scaled = scaled.filter(|scaled| scaled.fits_inside(input));
            let scaled = scaled.unwrap_or_else(|| inside(source, input, recipe));
            let least = least_padded(scaled, input, recipe);
            let allows_least = |limits: &Limits| {
                limits.width.contains(&least.width) && limits.height.contains(&least.height)
            };
            let input = if recipe.multiple > 1 && profiles.iter().any(allows_least) {
                least
            } else {
                input
            };
            Placement::pad(source, scaled, input, recipe.pad_align)
        }
    }
}

fn covering(source: Size, input: Size, recipe: &Recipe) -> Size {
    if recipe.rules.rounding.is_none() {
        return Placement::crop(source, input, recipe.crop_fraction).scaled;
    }
    let cover = input.map(|side| (side as f64 / recipe.crop_fraction) as usize);
    let [across, down] = source.factors_to(cover);
    recipe.rules.scaled_by(source, across.max(down))
}

fn inside(source: Size, input: Size, recipe: &Recipe) -> Size {
    let [across, down] = source.factors_to(input);
    let factor = across.min(down);
    // A size that was only rounded up from the picture's own is no reason to enlarge it.
    let rounded_up = recipe.size.is_none() && input == least_padded(source, input, recipe);
    let scaled = recipe.rules.scaled_by(source, if rounded_up { factor.min(1.0) } else { factor });
    // DETR's rounding keeps a picture that is only a little too long as it is.
    Size::new(scaled.width.min(input.width), scaled.height.min(input.height))
}

fn least_padded(scaled: Size, input: Size, recipe: &Recipe) -> Size {
    let rounding = match recipe.multiple_rounding() {
        MultipleRounding::Next => MultipleRounding::Next,
        _ => MultipleRounding::Up,
    };
    let padded = scaled.map(|side| rounding.apply(side, recipe.multiple));
    Size::new(padded.width.min(input.width), padded.height.min(input.height))
}

/// Returns the picture's own size, brought inside the profile that changes it least.
fn own_size(source: Size, recipe: &Recipe, profiles: &[Limits]) -> Size {
    let inside = |limits: &Limits| {
        let [width, height] = source.to_f64();
        let factor_to = |w: &usize, h: &usize| [*w as f64 / width, *h as f64 / height];
        let [least_across, least_down] = factor_to(limits.width.start(), limits.height.start());
        let [most_across, most_down] = factor_to(limits.width.end(), limits.height.end());
        let scaled =
            source.scaled(least_across.max(least_down).max(1.0).min(most_across.min(most_down)));
        Size::new(
            round_side(scaled.width, recipe, &limits.width),
            round_side(scaled.height, recipe, &limits.height),
        )
    };
    let change =
        |size: &Size| size.width.abs_diff(source.width) + size.height.abs_diff(source.height);
    profiles.iter().map(inside).min_by_key(change).unwrap_or(source)
}

/// Rounds to a multiple inside the limits. Where they hold no multiple, the limits win.
fn round_side(side: usize, recipe: &Recipe, limits: &RangeInclusive<usize>) -> usize {
    let step = recipe.multiple;
    let min = *limits.start().max(&1);
    let max = *limits.end();
    let rounded = recipe.multiple_rounding().apply(side, step);
    rounded.max(min.next_multiple_of(step)).min(max / step * step).max(min)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ModelInfo;

    /// The input's size and the scaled picture's, for a picture and these `[min, max]` profiles.
    fn sizes(source: [usize; 2], recipe: &Recipe, profiles: &[[[usize; 4]; 2]]) -> [[usize; 2]; 2] {
        let input =
            PictureInput::of(&ModelInfo::with_input(&[1, 3, -1, -1], profiles), None, |_| false)
                .unwrap();
        let placement =
            place(Size::new(source[0], source[1]), recipe, &input.limits(recipe.layout));
        [placement.input, placement.scaled].map(|size| [size.width, size.height])
    }

    #[test]
    fn a_picture_is_brought_inside_the_profile_that_suits_it() {
        let profiles = [[[1, 3, 16, 16], [1, 3, 256, 512]], [[1, 3, 16, 16], [1, 3, 512, 256]]];
        let size = |source| sizes(source, &Recipe::default(), &profiles)[0];
        assert_eq!(size([400, 200]), [400, 200]);
        assert_eq!(size([200, 400]), [200, 400]);
        assert_eq!(size([600, 400]), [384, 256]);
        assert_eq!(size([400, 600]), [256, 384]);
        assert_eq!(size([4, 8]), [16, 32]);
        assert_eq!(size([5000, 1]), [512, 16]);
    }

    #[test]
    fn sizes_round_to_the_multiple() {
        let stretch = Recipe { multiple: 32, ..Recipe::default() };
        assert_eq!(sizes([451, 300], &stretch, &[])[0], [448, 288]);
        assert_eq!(sizes([5, 5], &stretch, &[])[0], [32, 32]);
        assert_eq!(
            sizes([600, 600], &stretch, &[[[1, 3, 16, 16], [1, 3, 250, 250]]])[0],
            [224, 224]
        );

        let letterbox = Recipe { fit: Fit::Letterbox, ..stretch };
        assert_eq!(sizes([451, 300], &letterbox, &[]), [[480, 320], [451, 300]]);
        let at_640 = Recipe { size: Some(Size::new(640, 640)), ..letterbox };
        assert_eq!(sizes([600, 400], &at_640, &[]), [[640, 448], [640, 427]]);
        let fixed = [[[1, 3, 640, 640]; 2]];
        assert_eq!(sizes([600, 400], &at_640, &fixed), [[640, 640], [640, 427]]);
    }
}
