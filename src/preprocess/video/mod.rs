//! Videos, as pictures that the user's own `ffmpeg` decodes.

mod ffmpeg;
mod readers;
mod timeline;

use std::fs::File;
use std::io::BufReader;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use image::AnimationDecoder;
use image::codecs::gif::GifDecoder;

pub use self::readers::read;
pub use self::timeline::Timeline;
use crate::error::Result;
use crate::util::files;

const ENDINGS: [&str; 13] =
    ["mp4", "m4v", "mov", "mkv", "webm", "avi", "ts", "mts", "mpg", "mpeg", "h264", "h265", "y4m"];
const HEAD_BYTES: usize = 12;

/// One frame of a video file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub path: Arc<PathBuf>,
    /// It is counted from 0, in the order in which frames are shown.
    pub number: usize,
    /// How far apart the frames are that are wanted with it, so that ffmpeg can leave out the rest.
    step: NonZeroUsize,
}

impl Frame {
    pub fn first_of(path: &Path) -> Self {
        Self { path: Arc::new(path.to_owned()), number: 0, step: NonZeroUsize::MIN }
    }

    /// The frame that an argument such as `clip.mp4#12` names, unless a file has that very name.
    pub fn named(argument: &Path) -> Option<Self> {
        let (path, number) = argument.to_str()?.rsplit_once('#')?;
        let number = number.parse().ok().filter(|_| !argument.exists())?;
        Some(Self { number, ..Self::first_of(path.as_ref()) })
    }

    /// The first frame, and each `step`th after it.
    pub fn all_of(path: &Path, step: NonZeroUsize) -> Result<Vec<Self>> {
        let first = Self { step, ..Self::first_of(path) };
        let numbers = (0..Timeline::of(path)?.frames()).step_by(step.get());
        Ok(numbers.map(|number| Self { number, ..first.clone() }).collect())
    }
}

/// Whether a file is a video, by its content or else by its name. An animated GIF is not one here.
pub fn recognizes(path: &Path) -> bool {
    let is_sniffed = |head: Vec<u8>| {
        let is_still = matches!(head.get(8..11), Some(b"hei" | b"hev" | b"mif" | b"msf" | b"avi"));
        let is_avi = head.starts_with(b"RIFF") && head.ends_with(b"AVI ");
        is_avi || has_index(&head) && !is_still
    };
    files::has_ending(path, &ENDINGS)
        || path.is_file() && files::read_start(path, HEAD_BYTES).is_ok_and(is_sniffed)
}

pub fn is_animated_gif(path: &Path) -> bool {
    let is_gif = path.is_file() && files::read_start(path, 4).is_ok_and(|head| head == b"GIF8");
    let decoder = || GifDecoder::new(BufReader::new(File::open(path).ok()?)).ok();
    is_gif && decoder().is_some_and(|gif| matches!(gif.into_frames().nth(1), Some(Ok(_))))
}

/// Whether a file starts as MP4, QuickTime, Matroska and WebM do, in which seeking is exact.
fn has_index(head: &[u8]) -> bool {
    head.get(4..8) == Some(b"ftyp") || head.starts_with(b"\x1a\x45\xdf\xa3")
}
