//! From fitted pixels to the tensor: order, layout, normalization and type, in one pass.

use rayon::prelude::*;

use super::raster::{Level, Pixels, Raster, with_raster};
use super::{Channels, Fitted, PictureInput, Recipe};
use crate::error::{Error, ErrorKind, Result};
use crate::tensor::{Element, Grid, Layout, Tensor, with_element};
use crate::util::text;

/// `value = level × scale + offset`
#[derive(Clone, Copy, Debug, PartialEq)]
struct Affine {
    scale: f64,
    offset: f64,
}

impl Affine {
    fn of(self, level: f32) -> f64 {
        f64::from(level) * self.scale + self.offset
    }
}

/// All that encoding depends on. While it is equal, the tensor can be kept.
#[derive(Clone, Debug, PartialEq)]
pub struct Encoding {
    input: PictureInput,
    channels: Channels,
    layout: Layout,
    /// For each channel of the tensor.
    affines: Vec<Affine>,
}

/// One picture as a tensor.
#[derive(Debug)]
pub struct InputTensor {
    pub tensor: Tensor,
    /// How the model reads it, which is not how it was written if the recipe's layout is wrong.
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
        }
    }

    pub fn apply(&self, fitted: &Fitted) -> Result<InputTensor> {
        let (size, channels) = (fitted.pixels.size(), self.channels.count());
        self.check_channel_count()?;
        let shape = self.input.shape(size, channels, self.layout);
        let mut tensor = Tensor::zeros(self.input.tensor.dtype, shape)?;
        with_element!(tensor.dtype(), E => {
            with_raster!(&*fitted.pixels, raster => self.write(raster, tensor.values_mut::<E>()));
        });
        let ends = self.affines.iter().flat_map(|a| [a.of(0.0), a.of(fitted.pixels.full_scale())]);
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

    fn check_channel_count(&self) -> Result<()> {
        let Some(wanted) = self.input.channels().filter(|&n| n != self.channels.count()) else {
            return Ok(());
        };
        let (name, count) = (&self.input.tensor.name, text::counted(wanted, "channel"));
        Err(Error::new(
            ErrorKind::Choice,
            format!(
                "\"{name}\" takes {count}, but {} has {}.",
                self.channels,
                self.channels.count()
            ),
            match wanted {
                1 => "Set the channels to gray.",
                3 => "Set the channels to rgb or bgr.",
                4 => "Set the channels to rgba.",
                _ => "A picture has 1, 3 or 4 channels: use a model that takes one of those.",
            },
        ))
    }

    fn write<T: Level, E: Element>(&self, raster: &Raster<T>, values: &mut [E]) {
        let (width, channels) = (raster.size.width, raster.channels);
        let converters: Vec<_> = (self.affines.iter())
            .map(|affine| T::tabulate(move |level| E::from_f64(affine.of(level))))
            .collect();
        let write_row = |y: usize, channel: usize, row: &mut [E], step: usize| {
            let (from, convert) = (raster.row(y), &converters[channel]);
            let source = self.channels.source_of(channel);
            match (step, channels) {
                // Spelled out, the usual case compiles to a loop with no bounds checks.
                (1, 3) => row
                    .iter_mut()
                    .zip(from.as_chunks::<3>().0)
                    .for_each(|(value, pixel)| *value = convert(pixel[source])),
                _ => row
                    .iter_mut()
                    .step_by(step)
                    .zip(from[source..].iter().step_by(channels))
                    .for_each(|(value, &level)| *value = convert(level)),
            }
        };
        match self.layout {
            Layout::Nchw => values.par_chunks_mut(width).enumerate().for_each(|(line, row)| {
                write_row(line % raster.size.height, line / raster.size.height, row, 1);
            }),
            Layout::Nhwc => {
                values.par_chunks_mut(width * channels).enumerate().for_each(|(y, row)| {
                    (0..channels)
                        .for_each(|channel| write_row(y, channel, &mut row[channel..], channels));
                })
            }
        }
    }
}

impl InputTensor {
    /// The tensor as the model reads it, with channels 0, 1 and 2 drawn as red, green and blue,
    /// and the lowest possible value as black.
    pub fn as_seen(&self) -> Pixels {
        let (values, grid, [low, high]) = (self.tensor.to_f32(), self.grid, self.possible);
        let size = super::Size::new(grid.width, grid.height);
        let (channels, gain) = (grid.channels, 255.0 / (high - low));
        let raster = Raster::from_rows(size, channels, |y, row: &mut [u8]| {
            for channel in 0..channels {
                let own = grid.run(&values, channel, y * grid.width..(y + 1) * grid.width);
                for (pixel, value) in row.chunks_exact_mut(channels).zip(own) {
                    pixel[channel] = u8::from_f32((value - low) * gain);
                }
            }
        });
        Pixels::U8(raster)
    }
}
