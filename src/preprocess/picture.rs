//! Decoding pictures. Formats are told by content, not by name.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Seek};
use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, RgbaImage};
use parking_lot::Mutex;

use super::jpeg::{self, JpegFile};
use super::orientation::Orientation;
use super::rare_tiff::RareTiff;
use super::raster::{Pixels, with_raster};
use super::{PictureSource, Region, Size, video};
use crate::error::{Error, ErrorKind, Result, catching_panics};
use crate::util::{Shared, check_memory, files};

/// Pictures of more pixels than this are decoded one at a time.
const LARGE_PIXELS: usize = 64 << 20;
static LARGE_DECODING: Mutex<()> = Mutex::new(());

/// A decoded picture, turned upright.
#[derive(Clone, Debug)]
pub struct Picture {
    pub pixels: Shared<Pixels>,
    /// The EXIF orientation tag: 1 if the file was stored upright.
    pub exif_tag: u8,
    /// Says how the file stored it, as in `JPEG, 8-bit RGB`.
    pub stored_as: String,
    /// Whether a recipe's region is meant for it, as it is for the user's own pictures.
    pub takes_region: bool,
    /// The file that these very pixels came from, if that is a JPEG.
    pub jpeg: Option<JpegFile>,
}

impl Picture {
    /// Whether a file is a picture, or by its name a broken one that deserves an error.
    pub fn recognizes(path: &Path) -> bool {
        let sniffed = |head: Vec<u8>| sniff(&head).is_some() || is_heif(&head);
        ImageFormat::from_path(path).is_ok() || files::read_start(path, 32).is_ok_and(sniffed)
    }

    pub fn decode(source: &PictureSource) -> Result<Self> {
        catching_panics(|| match source {
            PictureSource::File(path) => {
                let file = File::open(path).map_err(|error| Error::unreadable(path, &error))?;
                read(BufReader::new(file), source)
            }
            PictureSource::Frame(frame) => {
                Ok(Self::new(DynamicImage::from(video::read(frame)?).into(), 1, "Video"))
            }
            PictureSource::Sample(picture) => read(Cursor::new(picture.bytes()), source),
            PictureSource::Pasted { image, .. } => {
                Ok(Self::new(DynamicImage::from(RgbaImage::clone(image)).into(), 1, "Clipboard"))
            }
        })
    }

    /// `name` is what errors call it.
    pub fn from_bytes(bytes: &[u8], name: &Path) -> Result<Self> {
        catching_panics(|| read(Cursor::new(bytes), &PictureSource::File(name.to_owned())))
    }

    pub fn built_in(pixels: image::RgbImage) -> Self {
        Self::new(DynamicImage::from(pixels).into(), 1, "Built in").whole()
    }

    /// The same picture, to be fed whole whatever the recipe's region.
    #[must_use]
    pub fn whole(self) -> Self {
        Self { takes_region: false, ..self }
    }

    /// The part that a recipe with this region feeds, as a picture of its own.
    #[must_use]
    pub fn cut_to(&self, region: Option<Region>) -> Self {
        let region = region.filter(|_| self.takes_region).and_then(|own| own.inside(self.size()));
        let Some(region) = region else { return self.clone() };
        self.with_pixels(with_raster!(&*self.pixels, raster => map region.cut_from(raster))).whole()
    }

    #[must_use]
    pub fn with_pixels(&self, pixels: Pixels) -> Self {
        Self { pixels: Shared::new(pixels), jpeg: None, ..self.clone() }
    }

    fn new(stored: Pixels, exif_tag: u8, container: &str) -> Self {
        let depth = 8 * stored.bytes_per_level();
        let colours = ["grey", "grey and alpha", "RGB", "RGBA"][stored.channels() - 1];
        let pixels = if exif_tag == 1 { stored } else { turned(&stored, exif_tag) };
        Self {
            pixels: Shared::new(pixels),
            exif_tag,
            takes_region: true,
            jpeg: None,
            stored_as: format!("{container}, {depth}-bit {colours}"),
        }
    }

    pub fn has_alpha(&self) -> bool {
        self.pixels.channels().is_multiple_of(2)
    }

    pub fn size(&self) -> Size {
        self.pixels.size()
    }
}

fn turned(pixels: &Pixels, exif_tag: u8) -> Pixels {
    with_raster!(pixels, raster => map raster.turned(Orientation::from_exif(exif_tag)).into_owned())
}

fn read(mut bytes: impl BufRead + Seek, source: &PictureSource) -> Result<Picture> {
    let unreadable = |error| Error::unreadable(Path::new(&source.to_string()), &error);
    let format = format_of(bytes.fill_buf().map_err(unreadable)?, source)?;
    let name = format!("{format:?}").to_uppercase();
    let broken = |reason: &dyn ToString| {
        let reason = reason.to_string();
        Error::new(
            ErrorKind::Format,
            format!("Cannot decode {source} as {name}: {}.", reason.trim_end_matches(['.', '\n'])),
            "If the file is complete and other programs open it, save it again as PNG.",
        )
    };
    let mut all = Vec::new();
    if format == ImageFormat::Jpeg {
        bytes.read_to_end(&mut all).and_then(|_| bytes.rewind()).map_err(unreadable)?;
        if jpeg::is_cut_off(&all) {
            return Err(broken(&"it is cut off"));
        }
    }

    let mut reader = ImageReader::with_format(&mut bytes, format);
    // The library's own limit, 512 MiB, is too low for real pictures.
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(Size::MAX_PIXELS as u64 * 16);
    reader.limits(limits);
    let error = match reader.into_decoder() {
        Ok(mut decoder) => {
            let (width, height) = decoder.dimensions();
            let size = Size::new(width as usize, height as usize);
            // Two large pictures must not both count on the same free memory.
            let _turn = (size.pixels() > LARGE_PIXELS).then(|| LARGE_DECODING.lock());
            check_size(size, decoder.color_type().bytes_per_pixel().into(), source)?;
            let exif_tag = decoder.orientation().map_or(1, |orientation| orientation.to_exif());
            let image = DynamicImage::from_decoder(decoder).map_err(|error| broken(&error))?;
            let jpeg = (format == ImageFormat::Jpeg).then(|| JpegFile {
                bytes: Shared::new(all),
                path: None,
                stored: size,
                exif_tag,
            });
            return Ok(Picture { jpeg, ..Picture::new(image.into(), exif_tag, &name) });
        }
        Err(error @ ImageError::Unsupported(_)) if format == ImageFormat::Tiff => error,
        Err(error) => return Err(broken(&error)),
    };
    bytes.rewind().and_then(|()| bytes.read_to_end(&mut all)).map_err(unreadable)?;
    let tiff = RareTiff::open(all).ok_or_else(|| broken(&error))?;
    check_size(tiff.size, 8, source)?;
    let exif_tag = tiff.exif_tag;
    Ok(Picture::new(tiff.pixels().map_err(|error| broken(&error))?, exif_tag, &name))
}

fn check_size(size: Size, bytes_per_pixel: usize, source: &PictureSource) -> Result<()> {
    if !(1..=Size::MAX_PIXELS).contains(&size.pixels()) {
        return Err(Error::new(
            ErrorKind::Format,
            format!("{source} is {size} pixels."),
            format!("Use a picture of 1 pixel to {} megapixels.", Size::MAX_PIXELS / 1_000_000),
        ));
    }
    // There must be room for it, and for one turned or converted copy.
    check_memory(2 * size.pixels() * bytes_per_pixel, &format!("{source}, of {size} pixels,"))
}

fn sniff(head: &[u8]) -> Option<ImageFormat> {
    let is_big_tiff = head.starts_with(b"II\x2b\0") || head.starts_with(b"MM\0\x2b");
    image::guess_format(head).ok().or(is_big_tiff.then_some(ImageFormat::Tiff))
}

fn format_of(head: &[u8], source: &PictureSource) -> Result<ImageFormat> {
    let (name, converter) = match sniff(head) {
        Some(format) if format.reading_enabled() => return Ok(format),
        Some(ImageFormat::Avif) => ("AVIF".to_owned(), "avifdec"),
        Some(format) => (format!("{format:?}").to_uppercase(), "ImageMagick"),
        None if is_heif(head) => ("HEIC".to_owned(), "heif-convert"),
        None => {
            let what = if head.is_empty() { "empty" } else { "not a picture" };
            return Err(Error::new(
                ErrorKind::Format,
                format!("{source} is {what}."),
                "Use a JPEG, PNG, TIFF, BMP, GIF, WebP or PNM file.",
            ));
        }
    };
    Err(Error::new(
        ErrorKind::Format,
        format!("{source} is in the {name} format, which enginescope cannot decode."),
        format!("Convert it to PNG or JPEG first, as with {converter}."),
    ))
}

fn is_heif(head: &[u8]) -> bool {
    matches!(head.get(4..11), Some(b"ftyphei" | b"ftyphev" | b"ftypmif" | b"ftypmsf"))
}
