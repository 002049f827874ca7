//! The TIFFs that `image` refuses: palettes, grey with alpha, and grey of odd depths or types.

use std::io::Cursor;

use ndarray::ArrayView2;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffResult};

use super::{Pixels, Raster, Size};

const PALETTE: u16 = 3;

pub struct RareTiff {
    decoder: Decoder<Cursor<Vec<u8>>>,
    /// A palette holds all the reds, then the greens, then the blues.
    palette: Option<Vec<u16>>,
    channels: usize,
    bits: usize,
    pub size: Size,
    pub exif_tag: u8,
}

impl RareTiff {
    /// Returns `None` for any other kind of TIFF.
    pub fn open(mut bytes: Vec<u8>) -> Option<Self> {
        let mut decoder = Decoder::new(Cursor::new(&bytes)).ok()?;
        let mut palette = None;
        if decoder.get_tag_unsigned::<u16>(Tag::PhotometricInterpretation).ok()? == PALETTE {
            palette = Some(decoder.get_tag_u16_vec(Tag::ColorMap).ok()?);
            let directory = decoder.ifd_pointer()?.0 as usize;
            relabel_as_grey(&mut bytes, directory)?;
        }
        let mut decoder = Decoder::new(Cursor::new(bytes)).ok()?.with_limits(Limits::unlimited());
        let (channels, bits) = match decoder.colortype().ok()? {
            ColorType::Gray(bits) => (1, bits),
            ColorType::GrayA(bits @ 8..)
            | ColorType::Multiband { bit_depth: bits @ 8.., num_samples: 2 } => (2, bits),
            _ => return None,
        };
        let (width, height) = decoder.dimensions().ok()?;
        let exif_tag = decoder
            .get_tag_unsigned(Tag::Orientation)
            .ok()
            .filter(|tag| (1..=8).contains(tag))
            .unwrap_or(1);
        let size = Size::new(width as usize, height as usize);
        bits.is_power_of_two().then_some(Self {
            decoder,
            palette,
            channels,
            bits: bits.into(),
            size,
            exif_tag,
        })
    }

    /// Signed and 32-bit integers become floats, and keep their values.
    pub fn pixels(mut self) -> TiffResult<Pixels> {
        fn floats<T>(values: Vec<T>, convert: fn(T) -> f32) -> Vec<f32> {
            values.into_iter().map(convert).collect()
        }
        let Self { size, channels, .. } = self;
        let levels = match self.decoder.read_image()? {
            DecodingResult::U8(packed) => return Ok(Pixels::U8(self.unpacked(&packed))),
            DecodingResult::U16(levels) => {
                return Ok(Pixels::U16(Raster { size, channels, levels }));
            }
            DecodingResult::F32(levels) => levels,
            DecodingResult::F16(values) => floats(values, f32::from),
            DecodingResult::I8(values) => floats(values, f32::from),
            DecodingResult::I16(values) => floats(values, f32::from),
            DecodingResult::F64(values) => floats(values, |value| value as f32),
            DecodingResult::U32(values) => floats(values, |value| value as f32),
            DecodingResult::I32(values) => floats(values, |value| value as f32),
            DecodingResult::U64(values) => floats(values, |value| value as f32),
            DecodingResult::I64(values) => floats(values, |value| value as f32),
        };
        Ok(Pixels::F32(Raster { size, channels, levels }))
    }

    /// Each row starts on a byte, with its first value in the highest bits.
    fn unpacked(&self, packed: &[u8]) -> Raster<u8> {
        let bits = self.bits;
        let highest = (1 << bits) - 1;
        let row_bytes = (self.size.width * self.channels * bits).div_ceil(8);
        let value_at = |y: usize, position: usize| {
            let first_bit = position * bits;
            let byte = usize::from(packed[y * row_bytes + first_bit / 8]);
            (byte >> (8 - bits - first_bit % 8)) & highest
        };
        let palette = self.palette.as_deref().filter(|palette| palette.len() == 3 * (highest + 1));
        let palette = palette.and_then(|all| ArrayView2::from_shape([3, highest + 1], all).ok());
        let Some(palette) = palette else {
            return Raster::from_rows(self.size, self.channels, |y, row| {
                for (position, level) in row.iter_mut().enumerate() {
                    *level = (value_at(y, position) * 255 / highest) as u8;
                }
            });
        };
        Raster::from_rows(self.size, 3, |y, row| {
            for (x, pixel) in row.chunks_exact_mut(3).enumerate() {
                let index = value_at(y, x * self.channels);
                for (colour, level) in pixel.iter_mut().enumerate() {
                    *level = (palette[[colour, index]] >> 8) as u8;
                }
            }
        })
    }
}

/// `tiff` reads no palettes, but it reads their indices if it takes them for grey.
fn relabel_as_grey(bytes: &mut [u8], directory: usize) -> Option<()> {
    // The directory's entry holds the tag, the type of a short, a count of 1, and the value.
    let (entry, value_at) = match bytes.first()? {
        b'I' => ([6, 1, 3, 0, 1, 0, 0, 0, 3, 0], 8),
        _ => ([1, 6, 0, 3, 0, 0, 0, 1, 0, 3], 9),
    };
    let entries = bytes.get_mut(directory + 2..)?;
    entries.chunks_exact_mut(12).find(|found| found.starts_with(&entry))?[value_at] = 1;
    Some(())
}
