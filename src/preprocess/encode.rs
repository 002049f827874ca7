//! From fitted pixels to the tensor: order, layout, normalization and type, in one pass.

use rayon::prelude::*;

use super::raster::{Level, Pixels, Raster, with_raster};
use super::{Channels, Fitted, PadWith, PictureInput, Placement, Recipe, Size};
use crate::error::{Error, ErrorKind, Result};
use crate::tensor::{Element, Grid, Layout, Tensor, with_element};
use crate::util::text;

/// Turns a level into a value: `level × scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Affine {
    scale: f64,
    offset: f64,
}

impl Affine {
    fn apply(self, level: f32) -> f64 {
        f64::from(level) * self.scale + self.offset
    }
}

/// All that encoding depends on. While it is equal, the tensor can be kept.
#[derive(Clone, Debug, PartialEq)]
pub struct Encoding {
    input: PictureInput,
    channels: Channels,
    layout: Layout,
    /// There is one for each channel of the tensor.
    affines: Vec<Affine>,
    pads_with_zeros: bool,
}

/// One picture as a tensor.
#[derive(Debug)]
pub struct InputTensor {
    pub tensor: Tensor,
    /// The order in which the model reads the values. It differs from `written` if the recipe's
    /// layout is wrong.
    pub grid: Grid,
    pub written: Layout,
    pub channels: Channels,
    /// The lowest and highest value that any picture could get.
    pub possible: [f32; 2],
}

impl Encoding {
    pub fn new(fitted: &Fitted, recipe: &Recipe, input: &PictureInput) -> Self {
        let full_scale = f64::from(fitted.pixels.full_scale());
        let affine = |[mean, std]: [f64; 2]| Affine {
            scale: 1.0 / (full_scale * std),
            offset: -mean / std + 0.0,
        };
        Self {
            input: input.clone(),
            channels: recipe.channels,
            layout: recipe.layout,
            affines: recipe.channel_constants(full_scale).into_iter().map(affine).collect(),
            pads_with_zeros: recipe.rules.pad_with == Some(PadWith::Zero),
        }
    }

    pub fn apply(&self, fitted: &Fitted) -> Result<InputTensor> {
        self.check_channel_count()?;
        let size = fitted.pixels.size();
        let channels = self.channels.count();
        let shape = self.input.shape(size, channels, self.layout);
        let mut tensor = Tensor::zeros(self.input.tensor.dtype, shape)?;
        with_element!(tensor.dtype(), E => {
            with_raster!(&*fitted.pixels, raster => self.write(raster, tensor.values_mut::<E>()));
            if self.pads_with_zeros {
                self.clear_padding(&fitted.placement, tensor.values_mut::<E>());
            }
        });
        let white = fitted.pixels.full_scale();
        let ends = self.affines.iter().flat_map(|affine| [affine.apply(0.0), affine.apply(white)]);
        let possible = [ends.clone().fold(f64::MAX, f64::min), ends.fold(f64::MIN, f64::max)];
        let layout = self.input.layout(self.layout);
        Ok(InputTensor {
            tensor,
            grid: Grid { layout, channels, height: size.height, width: size.width },
            written: self.layout,
            channels: self.channels,
            possible: possible.map(|end| end as f32),
        })
    }

    /// Returns each channel's value for each 8-bit level, if that is all there is to the encoding.
    pub fn lookup_table(&self) -> Option<Tensor> {
        if self.pads_with_zeros {
            return None;
        }
        let mut table =
            Tensor::zeros(self.input.tensor.dtype, vec![self.affines.len(), 256]).ok()?;
        with_element!(table.dtype(), E => {
            for (at, value) in table.values_mut::<E>().iter_mut().enumerate() {
                *value = E::from_f64(self.affines[at / 256].apply((at % 256) as f32));
            }
        });
        Some(table)
    }

    fn check_channel_count(&self) -> Result<()> {
        let given = self.channels.count();
        let Some(wanted) = self.input.channels().filter(|&wanted| wanted != given) else {
            return Ok(());
        };
        let next_step = match wanted {
            1 => "Set the channels to gray.",
            3 => "Set the channels to rgb or bgr.",
            4 => "Set the channels to rgba.",
            _ => "A picture has 1, 3 or 4 channels: use a model that takes one of those.",
        };
        let name = &self.input.tensor.name;
        let wanted = text::counted(wanted, "channel");
        let cause = format!("\"{name}\" takes {wanted}, but {} has {given}.", self.channels);
        Err(Error::new(ErrorKind::Choice, cause, next_step))
    }

    fn clear_padding<E: Element>(&self, placement: &Placement, values: &mut [E]) {
        let [left, top] = placement.corner();
        let visible = placement.window().size();
        let step = if self.layout == Layout::Nhwc { self.channels.count() } else { 1 };
        for (line, row) in values.chunks_mut(placement.input.width * step).enumerate() {
            let is_inside = (top..top + visible.height).contains(&(line % placement.input.height));
            let end = if is_inside { left + visible.width } else { left };
            row[..left * step].fill(E::zeroed());
            row[end * step..].fill(E::zeroed());
        }
    }

    /// This is a hot loop, so it walks slices of rows by hand rather than `ndarray` views.
    fn write<T: Level, E: Element>(&self, raster: &Raster<T>, values: &mut [E]) {
        let Size { width, height } = raster.size;
        let channels = raster.channels;
        let tabulate =
            |&affine: &Affine| T::tabulate(move |level| E::from_f64(affine.apply(level)));
        let converters: Vec<_> = self.affines.iter().map(tabulate).collect();
        let write_row = |y: usize, channel: usize, row: &mut [E], step: usize| {
            let from = raster.row(y);
            let convert = &converters[channel];
            let source = self.channels.source_of(channel);
            if step == 1 && channels == 3 {
                // The usual case is spelled out, so that it compiles with no bounds checks.
                for (value, pixel) in row.iter_mut().zip(from.as_chunks::<3>().0) {
                    *value = convert(pixel[source]);
                }
            } else {
                let levels = from[source..].iter().step_by(channels);
                for (value, &level) in row.iter_mut().step_by(step).zip(levels) {
                    *value = convert(level);
                }
            }
        };
        match self.layout {
            Layout::Nchw => values.par_chunks_mut(width).enumerate().for_each(|(line, row)| {
                write_row(line % height, line / height, row, 1);
            }),
            Layout::Nhwc => {
                values.par_chunks_mut(width * channels).enumerate().for_each(|(y, row)| {
                    for channel in 0..channels {
                        write_row(y, channel, &mut row[channel..], channels);
                    }
                })
            }
        }
    }
}

impl InputTensor {
    /// Draws the tensor as the model reads it, with channels 0, 1 and 2 as red, green and blue,
    /// and the lowest possible value as black.
    pub fn to_pixels(&self) -> Pixels {
        let values = self.tensor.to_f32();
        let Grid { channels, height, width, .. } = self.grid;
        let [low, high] = self.possible;
        let gain = 255.0 / (high - low);
        // This loop is written by hand, because it took nearly twice as long with `ndarray` views.
        let raster = Raster::from_rows(Size::new(width, height), channels, |y, row: &mut [u8]| {
            for channel in 0..channels {
                let row_values = self.grid.run(&values, channel, y * width..(y + 1) * width);
                for (pixel, value) in row.chunks_exact_mut(channels).zip(row_values) {
                    pixel[channel] = u8::from_f32((value - low) * gain);
                }
            }
        });
        Pixels::U8(raster)
    }
}
