//! Finding picture files and decoding them. Formats are told by content, not by name.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Seek};
use std::path::{Path, PathBuf};

use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, RgbaImage};

use super::Size;
use super::orientation::Orientation;
use super::raster::{Pixels, with_raster};
use crate::error::{Error, Result, catching_panics};
use crate::model::ModelSource;
use crate::samples::{Sample, SamplePicture};
use crate::util::{Same, files};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PictureSource {
    File(PathBuf),
    Sample(SamplePicture),
    Pasted { number: usize, image: Same<RgbaImage> },
}

impl PictureSource {
    /// A file, or one of the samples' pictures.
    pub fn named(path: &Path) -> Self {
        SamplePicture::named(path.as_os_str())
            .map_or_else(|| Self::File(path.to_owned()), Self::Sample)
    }

    /// A photo for a model that was given none.
    pub fn usual_for(model: &ModelSource) -> Self {
        Self::Sample(
            if let ModelSource::Sample(sample) = model { *sample } else { Sample::Image }
                .first_picture(),
        )
    }

    pub fn name(&self) -> String {
        match self {
            Self::File(path) => files::name_of(path),
            Self::Sample(picture) => picture.name().to_owned(),
            Self::Pasted { number, .. } => format!("pasted-{number}"),
        }
    }

    /// The name less its extension.
    pub fn stem(&self) -> String {
        files::stem_of(self.name().as_ref())
    }
}

impl fmt::Display for PictureSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Sample(picture) => write!(f, "sample:{}/{}", picture.sample, picture.name()),
            Self::Pasted { .. } => f.write_str(&self.name()),
        }
    }
}

/// The pictures that some arguments stand for.
#[derive(Default)]
pub struct PicturesFound {
    pub pictures: Vec<PictureSource>,
    /// Files in folders that are not pictures.
    pub passed_over: usize,
}

impl PicturesFound {
    /// Adds a file, a sample's pictures, or those in a folder and the folders below it, by name.
    pub fn add(&mut self, path: &Path) -> Result<()> {
        if let Some(sample) = Sample::named(path.as_os_str()) {
            self.pictures.extend(sample.pictures().map(PictureSource::Sample));
        } else if path.is_dir() {
            let before = self.pictures.len();
            self.add_folder(files::list_folder(path)?);
            if self.pictures.len() == before {
                return Err(Error::new(
                    format!("There are no pictures in {}.", path.display()),
                    "Choose a folder of JPEG, PNG, TIFF, BMP, GIF, WebP or PNM files.",
                ));
            }
        } else {
            self.pictures.push(PictureSource::named(path));
        }
        Ok(())
    }

    fn add_folder(&mut self, entries: Vec<PathBuf>) {
        for path in entries {
            // Links to folders are not followed, since they can form a loop.
            if path.is_dir() && !path.is_symlink() {
                match files::list_folder(&path) {
                    Ok(entries) => self.add_folder(entries),
                    Err(_) => self.passed_over += 1,
                }
            } else if path.is_file() && Picture::is_meant(&path) {
                self.pictures.push(PictureSource::File(path));
            } else {
                self.passed_over += 1;
            }
        }
    }
}

/// A decoded picture, turned upright.
#[derive(Debug)]
pub struct Picture {
    pub pixels: Same<Pixels>,
    /// The EXIF orientation tag: 1 if the file was stored upright.
    pub exif_tag: u8,
    /// How it was stored: `JPEG, 8-bit RGB`.
    pub stored_as: String,
}

impl Picture {
    /// Whether a file is a picture, or by its name a broken one that deserves an error.
    pub fn is_meant(path: &Path) -> bool {
        let sniffed = |head: Vec<u8>| image::guess_format(&head).is_ok() || is_heif(&head);
        ImageFormat::from_path(path).is_ok() || files::read_start(path, 32).is_ok_and(sniffed)
    }

    pub fn decode(source: &PictureSource) -> Result<Self> {
        catching_panics(|| match source {
            PictureSource::File(path) => {
                let file = File::open(path).map_err(|error| Error::reading(path, &error))?;
                Self::read(BufReader::new(file), source)
            }
            PictureSource::Sample(picture) => Self::read(Cursor::new(picture.bytes()), source),
            PictureSource::Pasted { image, .. } => {
                Ok(Self::new(RgbaImage::clone(image).into(), 1, "Clipboard"))
            }
        })
    }

    fn read(mut bytes: impl BufRead + Seek, source: &PictureSource) -> Result<Self> {
        let unreadable = |error| Error::reading(Path::new(&source.to_string()), &error);
        let format = format_of(bytes.fill_buf().map_err(unreadable)?, source)?;
        let name = format!("{format:?}").to_uppercase();
        let broken = |error: ImageError| {
            let why = error.to_string();
            Error::new(
                format!("Cannot decode {source} as {name}: {}.", why.trim_end_matches(['.', '\n'])),
                "If other programs open it, save it again as PNG.",
            )
        };
        let mut reader = ImageReader::with_format(bytes, format);
        // The library's own limit, 512 MiB, is below real use.
        let mut limits = image::Limits::default();
        limits.max_alloc = Some(Size::MAX_PIXELS as u64 * 16);
        reader.limits(limits);
        let mut decoder = reader.into_decoder().map_err(broken)?;
        let (width, height) = decoder.dimensions();
        let size = Size::new(width as usize, height as usize);
        if !(1..=Size::MAX_PIXELS).contains(&size.pixels()) {
            return Err(Error::new(
                format!("{source} is {size} pixels."),
                format!("Use a picture of 1 pixel to {} megapixels.", Size::MAX_PIXELS / 1_000_000),
            ));
        }
        let exif_tag = decoder.orientation().map_or(1, |orientation| orientation.to_exif());
        Ok(Self::new(DynamicImage::from_decoder(decoder).map_err(broken)?, exif_tag, &name))
    }

    fn new(image: DynamicImage, exif_tag: u8, container: &str) -> Self {
        let channels = usize::from(image.color().channel_count());
        let depth = usize::from(image.color().bits_per_pixel()) / channels;
        let colours = ["grey", "grey and alpha", "RGB", "RGBA"][channels - 1];
        let mut pixels = Pixels::from(image);
        if exif_tag != 1 {
            let orientation = Orientation::from_exif(exif_tag);
            pixels = with_raster!(&pixels, raster => map raster.turned(orientation).into_owned());
        }
        let stored_as = format!("{container}, {depth}-bit {colours}");
        Self { pixels: Same::new(pixels), exif_tag, stored_as }
    }

    /// Left for right.
    #[must_use]
    pub fn mirrored(&self) -> Self {
        let pixels = with_raster!(&*self.pixels, raster => map raster.turned(Orientation::from_exif(2)).into_owned());
        Self {
            pixels: Same::new(pixels),
            exif_tag: self.exif_tag,
            stored_as: self.stored_as.clone(),
        }
    }

    pub fn has_alpha(&self) -> bool {
        self.pixels.channels().is_multiple_of(2)
    }

    pub fn size(&self) -> Size {
        self.pixels.size()
    }
}

fn format_of(head: &[u8], source: &PictureSource) -> Result<ImageFormat> {
    let what = match image::guess_format(head) {
        Ok(format) if format.reading_enabled() => return Ok(format),
        Ok(format) => format!("{format:?}").to_uppercase(),
        Err(_) if is_heif(head) => "HEIC".to_owned(),
        Err(_) => {
            let what = if head.is_empty() { "empty" } else { "not a picture" };
            return Err(Error::new(
                format!("{source} is {what}."),
                "Use a JPEG, PNG, TIFF, BMP, GIF, WebP or PNM file.",
            ));
        }
    };
    Err(Error::new(
        format!("{source} is in the {what} format, which enginescope cannot decode."),
        "Convert it to PNG or JPEG first.",
    ))
}

fn is_heif(head: &[u8]) -> bool {
    matches!(head.get(4..11), Some(b"ftyphei" | b"ftyphev" | b"ftypmif" | b"ftypmsf"))
}
