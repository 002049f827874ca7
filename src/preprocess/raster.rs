//! Pixels in memory, at the depth that their file had.

use std::borrow::Cow;
use std::ops::Range;

use fast_image_resize::PixelType;
use image::{DynamicImage, RgbaImage};
use ndarray::{ArrayView3, ArrayViewMut2, Axis};
use rayon::prelude::*;

use super::orientation::Orientation;
use super::placement::Window;
use super::{Alpha, Channels, Resizer, Size};
use crate::error::{Error, Result};
use crate::util::zeroed;

/// The type of one channel of one pixel.
pub trait Level: bytemuck::Pod + Default + Into<f32> + Send + Sync {
    /// The value of white.
    const FULL: f32;
    /// The resizing library's names for pixels of one to four such channels.
    const PIXEL_TYPES: [PixelType; 4];

    /// Rounds and saturates.
    fn from_f32(value: f32) -> Self;

    /// Returns a function that applies `convert` to a level, through a table where levels are few.
    fn tabulate<U: Copy + Sync>(convert: impl Fn(f32) -> U + Sync) -> impl Fn(Self) -> U + Sync {
        move |level| convert(level.into())
    }
}

impl Level for u8 {
    const FULL: f32 = 255.0;
    const PIXEL_TYPES: [PixelType; 4] =
        [PixelType::U8, PixelType::U8x2, PixelType::U8x3, PixelType::U8x4];

    fn from_f32(value: f32) -> Self {
        (value + 0.5) as Self
    }

    fn tabulate<U: Copy + Sync>(convert: impl Fn(f32) -> U + Sync) -> impl Fn(Self) -> U + Sync {
        let table: [U; 256] = std::array::from_fn(|level| convert(level as f32));
        move |level| table[usize::from(level)]
    }
}

impl Level for u16 {
    const FULL: f32 = 65535.0;
    const PIXEL_TYPES: [PixelType; 4] =
        [PixelType::U16, PixelType::U16x2, PixelType::U16x3, PixelType::U16x4];

    fn from_f32(value: f32) -> Self {
        (value + 0.5) as Self
    }
}

impl Level for f32 {
    const FULL: f32 = 1.0;
    const PIXEL_TYPES: [PixelType; 4] =
        [PixelType::F32, PixelType::F32x2, PixelType::F32x3, PixelType::F32x4];

    fn from_f32(value: f32) -> Self {
        value
    }
}

/// Rows of interleaved pixels: grey, grey and alpha, RGB or RGBA.
#[derive(Debug, PartialEq)]
pub struct Raster<T> {
    pub size: Size,
    pub channels: usize,
    pub levels: Vec<T>,
}

/// A derived copy would end the process if there were no memory for it.
impl<T: Level> Clone for Raster<T> {
    fn clone(&self) -> Self {
        Self::from_view(self.view())
    }
}

impl<T: Level> Raster<T> {
    pub fn black(size: Size, channels: usize) -> Self {
        let levels = zeroed(size.pixels() * channels, || format!("A picture of {size} pixels"));
        Self { size, channels, levels }
    }

    /// Has `fill` write each row, given its number, on all cores.
    pub fn from_rows(size: Size, channels: usize, fill: impl Fn(usize, &mut [T]) + Sync) -> Self {
        let mut raster = Self::black(size, channels);
        let rows = raster.levels.par_chunks_mut(size.width * channels);
        rows.enumerate().for_each(|(y, row)| fill(y, row));
        raster
    }

    /// Copies a view whose axes are rows, columns and channels, whatever its strides.
    pub fn from_view(pixels: ArrayView3<T>) -> Self {
        let (height, width, channels) = pixels.dim();
        Self::from_rows(Size::new(width, height), channels, |y, row| {
            let from = pixels.index_axis(Axis(0), y);
            if let Some(levels) = from.as_slice() {
                return row.copy_from_slice(levels);
            }
            let mut to = ArrayViewMut2::from_shape(from.dim(), row).expect("rows are equally long");
            // Copying channel by channel makes the inner loop long, which is twice as fast.
            for (mut to, from) in to.columns_mut().into_iter().zip(from.columns()) {
                to.assign(&from);
            }
        })
    }

    /// Views the levels by row, column and channel.
    pub fn view(&self) -> ArrayView3<'_, T> {
        let shape = [self.size.height, self.size.width, self.channels];
        ArrayView3::from_shape(shape, &self.levels).expect("the levels fill the raster")
    }

    /// Hot loops take rows and pixels as slices, which cost less to make than views.
    pub fn row(&self, y: usize) -> &[T] {
        let length = self.size.width * self.channels;
        &self.levels[y * length..][..length]
    }

    pub fn pixel(&self, [x, y]: [usize; 2]) -> &[T] {
        &self.row(y)[x * self.channels..][..self.channels]
    }

    pub fn full_scale(&self) -> f32 {
        T::FULL
    }

    /// Has `convert` write each pixel of a new raster from this one's.
    pub fn map<U: Level>(
        &self,
        channels: usize,
        convert: impl Fn(&[T], &mut [U]) + Sync,
    ) -> Raster<U> {
        Raster::from_rows(self.size, channels, |y, row| {
            let pixels =
                self.row(y).chunks_exact(self.channels).zip(row.chunks_exact_mut(channels));
            for (from, to) in pixels {
                convert(from, to);
            }
        })
    }

    pub fn turned(&self, orientation: Orientation) -> Cow<'_, Self> {
        if orientation == Orientation::default() {
            return Cow::Borrowed(self);
        }
        Cow::Owned(Self::from_view(orientation.turn_view(self.view())))
    }

    /// The same, with no copy where there is nothing to turn.
    pub fn into_turned(self, orientation: Orientation) -> Self {
        if let Cow::Owned(turned) = self.turned(orientation) {
            return turned;
        }
        self
    }

    /// Converts to grey, RGB or RGBA. BGR stays RGB here, since the swap is free while encoding.
    pub fn converted(&self, channels: Channels, alpha: Alpha) -> Cow<'_, Self> {
        let has_alpha = self.channels.is_multiple_of(2);
        let backdrop = match alpha {
            Alpha::White if has_alpha => Some(T::FULL),
            Alpha::Black if has_alpha => Some(0.0),
            _ => None,
        };
        if self.channels == channels.count() && backdrop.is_none() {
            return Cow::Borrowed(self);
        }
        Cow::Owned(self.map(channels.count(), |from, to: &mut [T]| {
            let [mut red, mut green, mut blue, mut opacity] = rgba(from);
            if let Some(backdrop) = backdrop {
                let blend = |level: f32| backdrop + (level - backdrop) * opacity / T::FULL;
                [red, green, blue, opacity] = [blend(red), blend(green), blend(blue), T::FULL];
            }
            if let [grey] = to {
                *grey = T::from_f32(0.299 * red + 0.587 * green + 0.114 * blue);
            } else {
                for (to, level) in to.iter_mut().zip([red, green, blue, opacity]) {
                    *to = T::from_f32(level);
                }
            }
        }))
    }

    /// Makes an 8-bit copy for display.
    fn to_rgba8(&self, window: Window) -> Result<RgbaImage> {
        let resized = self.resized(Resizer::PillowBilinear, window)?;
        // Floats may be in any unit, so a sample of them says what is white.
        let sampled =
            self.levels.iter().step_by((self.levels.len() / 4096) | 1).map(|&level| level.into());
        let white = sampled.filter(|level: &f32| level.is_finite()).fold(T::FULL, f32::max);
        let to_byte = |white: f32| T::tabulate(move |level| u8::from_f32(level * (255.0 / white)));
        let colour = to_byte(white);
        let alpha = to_byte(T::FULL);

        let Raster { size, levels, .. } =
            Raster::from_rows(resized.size, 4, |y, row: &mut [u8]| {
                let from = resized.row(y);
                let (to, _) = row.as_chunks_mut();
                match self.channels {
                    1 => widen(from, to, |[grey]| {
                        [colour(grey), colour(grey), colour(grey), u8::MAX]
                    }),
                    2 => widen(from, to, |[grey, opacity]| {
                        [colour(grey), colour(grey), colour(grey), alpha(opacity)]
                    }),
                    3 => widen(from, to, |[red, green, blue]| {
                        [colour(red), colour(green), colour(blue), u8::MAX]
                    }),
                    _ => widen(from, to, |[red, green, blue, opacity]| {
                        [colour(red), colour(green), colour(blue), alpha(opacity)]
                    }),
                }
            });
        RgbaImage::from_raw(size.width as u32, size.height as u32, levels)
            .ok_or_else(|| Error::internal("a picture of the wrong length"))
    }
}

fn widen<T: Copy, const N: usize>(
    from: &[T],
    to: &mut [[u8; 4]],
    convert: impl Fn([T; N]) -> [u8; 4],
) {
    for (to, from) in to.iter_mut().zip(from.as_chunks().0) {
        *to = convert(*from);
    }
}

fn rgba<T: Level>(pixel: &[T]) -> [f32; 4] {
    let level = |channel: usize| pixel[channel].into();
    match pixel.len() {
        1 => [level(0), level(0), level(0), T::FULL],
        2 => [level(0), level(0), level(0), level(1)],
        3 => [level(0), level(1), level(2), T::FULL],
        _ => [level(0), level(1), level(2), level(3)],
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pixels {
    U8(Raster<u8>),
    U16(Raster<u16>),
    F32(Raster<f32>),
}

/// Evaluates `$body` with `$raster` bound to the [`Raster`] inside `$pixels`. With `=> map`, the
/// body gives a raster of the same depth, and the whole gives [`Pixels`].
macro_rules! with_raster {
    ($pixels:expr, $raster:ident => map $body:expr) => {
        match $pixels {
            Pixels::U8($raster) => Pixels::U8($body),
            Pixels::U16($raster) => Pixels::U16($body),
            Pixels::F32($raster) => Pixels::F32($body),
        }
    };
    ($pixels:expr, $raster:ident => $body:expr) => {
        match $pixels {
            Pixels::U8($raster) => $body,
            Pixels::U16($raster) => $body,
            Pixels::F32($raster) => $body,
        }
    };
}

pub(super) use with_raster;

impl Pixels {
    pub fn size(&self) -> Size {
        with_raster!(self, raster => raster.size)
    }

    pub fn channels(&self) -> usize {
        with_raster!(self, raster => raster.channels)
    }

    pub fn byte_count(&self) -> usize {
        with_raster!(self, raster => size_of_val(&raster.levels[..]))
    }

    pub fn bytes_per_level(&self) -> usize {
        match self {
            Self::U8(_) => size_of::<u8>(),
            Self::U16(_) => size_of::<u16>(),
            Self::F32(_) => size_of::<f32>(),
        }
    }

    pub fn full_scale(&self) -> f32 {
        with_raster!(self, raster => raster.full_scale())
    }

    pub fn level(&self, pixel: [usize; 2], channel: usize) -> f32 {
        fn widened(level: impl Level) -> f32 {
            level.into()
        }
        with_raster!(self, raster => widened(raster.pixel(pixel)[channel]))
    }

    /// Returns one pixel's stored levels, each with the name of its channel.
    pub fn levels_at(&self, pixel: [usize; 2]) -> Vec<(&'static str, f32)> {
        fn named<T: Level>(levels: &[T]) -> Vec<(&'static str, f32)> {
            let names = if levels.len() < 3 { &["Grey", "A"] } else { Channels::Rgba.names() };
            names.iter().zip(levels).map(|(&name, &level)| (name, level.into())).collect()
        }
        with_raster!(self, raster => named(raster.pixel(pixel)))
    }

    /// Makes an 8-bit copy for display, reduced if a side is longer than `max_side`.
    pub fn preview(&self, max_side: usize) -> Result<RgbaImage> {
        let window = Window::all_of(self.size().with_longest_side_in(1, max_side));
        with_raster!(self, raster => raster.to_rgba8(window))
    }

    /// Makes an 8-bit copy of one part, at full size.
    pub fn tile(&self, columns: Range<usize>, rows: Range<usize>) -> Result<RgbaImage> {
        let window = Window { scaled: self.size(), columns, rows };
        with_raster!(self, raster => raster.to_rgba8(window))
    }
}

impl From<DynamicImage> for Pixels {
    fn from(image: DynamicImage) -> Self {
        fn raster<P: image::Pixel>(
            image: image::ImageBuffer<P, Vec<P::Subpixel>>,
        ) -> Raster<P::Subpixel> {
            let size = Size::new(image.width() as usize, image.height() as usize);
            Raster { size, channels: P::CHANNEL_COUNT.into(), levels: image.into_raw() }
        }

        match image {
            DynamicImage::ImageLuma8(image) => Self::U8(raster(image)),
            DynamicImage::ImageLumaA8(image) => Self::U8(raster(image)),
            DynamicImage::ImageRgb8(image) => Self::U8(raster(image)),
            DynamicImage::ImageRgba8(image) => Self::U8(raster(image)),
            DynamicImage::ImageLuma16(image) => Self::U16(raster(image)),
            DynamicImage::ImageLumaA16(image) => Self::U16(raster(image)),
            DynamicImage::ImageRgb16(image) => Self::U16(raster(image)),
            DynamicImage::ImageRgba16(image) => Self::U16(raster(image)),
            DynamicImage::ImageRgb32F(image) => Self::F32(raster(image)),
            other => Self::F32(raster(other.into_rgba32f())),
        }
    }
}
