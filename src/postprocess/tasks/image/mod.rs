//! Image to image: a picture that the model made, as an upscaler or a style transfer does.

mod prediction;
mod similarity;

use std::sync::Arc;

use ndarray::{Axis, s};
use serde::{Deserialize, Serialize};

use self::prediction::GeneratedImage;
use super::{Detail, Recognition, Support, Task};
use crate::basis::Setting;
use crate::postprocess::choices::Edits;
use crate::postprocess::output::{Decodable, Output};
use crate::postprocess::samples::Samples;
use crate::postprocess::{DecodingEdits, Judging, Prediction};
use crate::preprocess::{Channels, Raster, Size};
use crate::tensor::{Grid, Layout};
use crate::util::choice::choice;

/// About so many values are enough to tell the range by.
const SAMPLED_VALUES: usize = 20_000;

choice! {
    ValueRange {
        /// Whichever range holds the values
        Auto = ("auto", "Auto"),
        /// Black is 0 and white is 1
        Unit = ("unit", "0…1"),
        /// Black is −1 and white is 1
        Signed = ("signed", "−1…1"),
        /// Black is 0 and white is 255
        Raw = ("raw", "0…255"),
    }
}

impl ValueRange {
    /// A value on the scale of 0 for black to 255 for white.
    fn level(self, value: f32) -> f32 {
        let [black, white] = match self {
            Self::Auto | Self::Unit => [0.0, 1.0],
            Self::Signed => [-1.0, 1.0],
            Self::Raw => [0.0, 255.0],
        };
        (value - black) * (255.0 / (white - black))
    }
}

choice! {
    ColourOrder {
        /// Red first
        Rgb = ("rgb", "RGB"),
        /// Blue first
        Bgr = ("bgr", "BGR"),
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case")]
pub struct ImageEdits {
    /// The values of a generated image [default: auto]
    #[arg(long)]
    pub range: Option<ValueRange>,
    /// A generated image's channel order [default: the recipe's]
    #[arg(long, value_name = "ORDER")]
    pub output_channels: Option<ColourOrder>,
}

impl Edits for ImageEdits {
    fn with(&self, later: &Self) -> Self {
        Self {
            range: later.range.or(self.range),
            output_channels: later.output_channels.or(self.output_channels),
        }
    }
}

#[derive(Clone, Debug)]
pub struct ImageDecoding {
    pub layout: Layout,
    pub channels: usize,
    pub range: Setting<ValueRange>,
    pub colours: Setting<ColourOrder>,
}

impl ImageDecoding {
    /// Grey, RGB or RGBA. Values beyond the range are clamped, never wrapped.
    fn pixels_of(&self, grid: Grid, values: &[f32]) -> Raster<u8> {
        let Grid { channels, height, width, .. } = grid;
        let planes = grid.view(values);
        let range = self.range.value();
        let is_swapped = self.colours.value() == ColourOrder::Bgr && channels >= 3;
        Raster::from_rows(Size::new(width, height), channels, |y, row: &mut [u8]| {
            for (channel, values) in planes.slice(s![.., y, ..]).axis_iter(Axis(0)).enumerate() {
                let colour = if is_swapped && channel < 3 { 2 - channel } else { channel };
                for (pixel, &value) in row.chunks_exact_mut(channels).zip(&values) {
                    pixel[colour] = (range.level(value) + 0.5) as u8;
                }
            }
        })
    }

    /// The share of values that are beyond the range by more than rounding.
    fn share_out_of_range(&self, values: &[f32]) -> f64 {
        let range = self.range.value();
        let is_beyond = |&&value: &&f32| (range.level(value) - 127.5).abs() > 128.0;
        values.iter().filter(is_beyond).count() as f64 / values.len() as f64
    }
}

impl Task for ImageDecoding {
    fn recognize(samples: &Samples) -> Option<Recognition> {
        let output = samples.first();
        let evidence = match output.grid_over_input() {
            Some(grid) => evidence_over_input(output, grid)?,
            None => {
                let grid =
                    output.grid().ok().filter(|grid| grid.channels == 3 && !output.is_list())?;
                if output.likeness_to_input(grid) <= 0.8 {
                    return None;
                }
                "Its channels look like the picture."
            }
        };
        Some(Recognition::inferred(Support::Likeness, Detail::EachPixel, evidence))
    }

    fn settle(samples: &Samples, edits: &DecodingEdits) -> Result<Self, String> {
        let output = samples.first();
        let grid = output.grid()?;
        if !matches!(grid.channels, 1 | 3 | 4) {
            return Err(format!("it has {} channels, not 1, 3 or 4", grid.channels));
        }
        let ImageEdits { range, output_channels } = edits.image;
        let input_order = if output.input.channels == Channels::Bgr {
            ColourOrder::Bgr
        } else {
            ColourOrder::Rgb
        };
        Ok(Self {
            layout: grid.layout,
            channels: grid.channels,
            range: guess_range(samples)
                .unless_chosen(range.filter(|&range| range != ValueRange::Auto)),
            colours: Setting::by_default(input_order, "The same as the input's.")
                .unless_chosen(output_channels),
        })
    }

    fn write(&self, edits: &mut DecodingEdits) {
        edits.image.range = Some(self.range.value());
        edits.image.output_channels = (self.channels > 1).then(|| self.colours.value());
    }

    fn follows_recipe(&self) -> bool {
        true
    }

    fn decode(&self, output: &Decodable) -> Result<Arc<dyn Prediction>, String> {
        let grid = output.grid(self.layout)?;
        if grid.channels != self.channels {
            return Err(format!("it has {} channels, not {}", grid.channels, self.channels));
        }
        Ok(Arc::new(GeneratedImage::new(self.clone(), grid, output)))
    }

    fn judging(&self) -> Judging {
        let verdict = |left, tried| {
            format!(
                "A generated image has no right answer to score. With {left} of the {tried} \
                 recipes it is not burnt out to black and white, which does not make them right. \
                 Compare those by eye, and distrust any whose values leave the range. Nothing \
                 here can tell the channel order."
            )
        };
        Judging::RulesOut { verdict }
    }

    fn has_channel_axis(&self) -> bool {
        true
    }
}

/// Why an output with the input's proportions is a picture rather than a mask, if it is.
fn evidence_over_input(output: &Output, grid: Grid) -> Option<&'static str> {
    let input = output.input.grid;
    let is_enlarged = 2 * grid.width >= 3 * input.width;
    let stats = output.stats;
    let has_range_of_picture =
        stats.within(-1.5, 1.5) || stats.mean > 20.0 && stats.within(-130.0, 390.0);
    match grid.channels {
        1 | 3 | 4 if is_enlarged => Some("It is larger than the input, as an upscaler's is."),
        1 if input.channels == 1 && output.likeness_to_input(grid) > 0.95 => {
            Some("It looks like the grey input.")
        }
        3 | 4 if output.sums_to_one(grid) => None,
        3 | 4 if output.likeness_to_input(grid) > 0.6 => {
            Some("Its channels look like the picture.")
        }
        3 if has_range_of_picture => Some("It has three channels in the range of a picture."),
        _ => None,
    }
}

/// The range goes by where most values lie, since generators overshoot at edges.
fn guess_range(samples: &Samples) -> Setting<ValueRange> {
    let output = samples.first();
    let sampled = output.values.iter().step_by((output.values.len() / SAMPLED_VALUES) | 1);
    let share = |holds: fn(f32) -> bool| {
        sampled.clone().filter(|&&value| holds(value)).count() as f32 / sampled.len() as f32
    };
    let range = if !output.tensor().dtype().is_float() || share(|value| value.abs() > 4.0) > 0.05 {
        ValueRange::Raw
    } else if share(|value| value < -0.1) > 0.02 {
        ValueRange::Signed
    } else {
        ValueRange::Unit
    };
    Setting::inferred(range, format!("{}.", samples.value_range()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid(layout: Layout) -> Grid {
        Grid { layout, channels: 3, height: 1, width: 2 }
    }

    fn decoding(layout: Layout, range: ValueRange, colours: ColourOrder) -> ImageDecoding {
        ImageDecoding {
            layout,
            channels: 3,
            range: Setting::stated(range, ""),
            colours: Setting::stated(colours, ""),
        }
    }

    #[test]
    fn planes_are_transposed_not_reshaped() {
        let values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
        let levels = |layout, colours| {
            decoding(layout, ValueRange::Raw, colours).pixels_of(grid(layout), &values).levels
        };
        assert_eq!(levels(Layout::Nchw, ColourOrder::Rgb), [1, 3, 5, 2, 4, 6]);
        assert_eq!(levels(Layout::Nhwc, ColourOrder::Bgr), [3, 2, 1, 6, 5, 4]);
    }

    #[test]
    fn values_outside_the_range_are_clamped_not_wrapped_into_specks() {
        let values = [-1.2, -1.0, 0.0, 0.5, 1.0, 1.1];
        let decoding = decoding(Layout::Nhwc, ValueRange::Signed, ColourOrder::Rgb);
        assert_eq!(
            decoding.pixels_of(grid(Layout::Nhwc), &values).levels,
            [0, 0, 128, 191, 255, 255]
        );
        assert_eq!(decoding.share_out_of_range(&values), 2.0 / 6.0);
    }
}
