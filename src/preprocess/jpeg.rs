//! A JPEG file that has not been decoded, for a GPU to do that.

use std::io::Cursor;
use std::path::PathBuf;

use image::ImageDecoder;
use image::codecs::jpeg::JpegDecoder;

use super::orientation::Orientation;
use super::{PictureSource, Size};
use crate::util::{Shared, files};

const START: [u8; 3] = [0xff, 0xd8, 0xff];

#[derive(Clone, Debug)]
pub struct JpegFile {
    pub bytes: Shared<Vec<u8>>,
    /// Where the bytes were read from just now, so that a local worker can read them too.
    pub path: Option<PathBuf>,
    pub stored: Size,
    pub exif_tag: u8,
}

impl JpegFile {
    /// Returns `None` for anything but a sound JPEG file. The CPU's decoder then reads it, or says
    /// what is wrong.
    pub fn read(source: &PictureSource) -> Option<Self> {
        let PictureSource::File(path) = source else { return None };
        files::read_start(path, START.len()).ok().filter(|start| *start == START)?;
        let bytes = files::read(path).ok().filter(|bytes| !is_cut_off(bytes))?;
        let mut header = JpegDecoder::new(Cursor::new(&bytes)).ok()?;
        let (width, height) = header.dimensions();
        let stored = Size::new(width as usize, height as usize);
        let exif_tag = header.orientation().map_or(1, |orientation| orientation.to_exif());
        drop(header);
        (1..=Size::MAX_PIXELS).contains(&stored.pixels()).then(|| Self {
            bytes: Shared::new(bytes),
            path: path.canonicalize().ok(),
            stored,
            exif_tag,
        })
    }

    pub fn upright_size(&self) -> Size {
        Orientation::from_exif(self.exif_tag).turned(self.stored)
    }
}

/// The decoder would fill the rest with grey, where Pillow refuses.
pub(super) fn is_cut_off(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    const END: [u8; 2] = [0xff, 0xd9];
    // The segments before the scan may hold a thumbnail, with an end of its own.
    let mut rest = bytes.get(2..).unwrap_or_default();
    while let [0xff, marker @ 0xc0..=0xfe, high, low, ..] = *rest
        && marker != START_OF_SCAN
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).rev().any(|pair| pair == END)
}
