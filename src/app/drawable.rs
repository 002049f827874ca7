//! Pixels in the form that a screen can take, whatever their number.

use std::ops::Range;

use image::{DynamicImage, RgbaImage};

use crate::error::Result;
use crate::preprocess::{Pixels, Size};
use crate::util::Shared;

/// A small preview, and for zooming in, tiles of the full picture.
#[derive(Clone)]
pub struct Drawable {
    pub preview: Shared<RgbaImage>,
    pub has_transparency: bool,
    /// It is kept only if the preview is reduced.
    full: Option<Shared<Pixels>>,
}

impl Drawable {
    /// Every GPU takes a texture this large.
    pub const MAX_SIDE: usize = 2048;

    pub fn of_image(image: RgbaImage) -> Result<Self> {
        Self::of(&Shared::new(DynamicImage::from(image).into()))
    }

    pub fn of(pixels: &Shared<Pixels>) -> Result<Self> {
        let full = (pixels.size().longest_side() > Self::MAX_SIDE).then(|| pixels.clone());
        Ok(Self { full, ..pixels.preview(Self::MAX_SIDE)?.into() })
    }

    /// For a small image that needs no checkerboard: an opaque one, or a layer over another.
    pub fn plain(preview: Shared<RgbaImage>) -> Self {
        Self { preview, has_transparency: false, full: None }
    }

    /// The size of the picture that tiles are cut from, if they would show more than the preview.
    pub fn full_size(&self) -> Option<Size> {
        self.full.as_ref().map(|pixels| pixels.size())
    }

    pub fn tile(&self, columns: Range<usize>, rows: Range<usize>) -> Option<RgbaImage> {
        self.full.as_ref()?.tile(columns, rows).ok()
    }
}

/// The image must have been made no larger than [`Drawable::MAX_SIDE`].
impl From<RgbaImage> for Drawable {
    fn from(image: RgbaImage) -> Self {
        let has_transparency = image.pixels().any(|pixel| pixel[3] < u8::MAX);
        Self { preview: Shared::new(image), has_transparency, full: None }
    }
}
