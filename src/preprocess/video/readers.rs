//! Frames by number, from runs of ffmpeg that read on in sequence.
//!
//! Pictures are decoded on several threads, so frames are asked for only roughly in order. Those
//! that a reader passes on its way are kept for a short while.

use std::collections::VecDeque;
use std::io::{BufRead, Read};

use image::RgbImage;
use parking_lot::Mutex;

use super::ffmpeg::Ffmpeg;
use super::{Frame, Timeline};
use crate::error::{Error, ErrorKind, Result};
use crate::preprocess::Size;
use crate::util::{Shared, text, zeroed};

/// Playback, a run of all the frames and thumbnails may each be at another place.
const MOST_READERS: usize = 3;
/// Reading on by more frames than this is slower than seeking.
const FURTHEST_AHEAD: usize = 48;
const KEPT_BYTES: usize = 192 << 20;

static READERS: Mutex<Readers> =
    Mutex::new(Readers { running: Vec::new(), passed: VecDeque::new() });

struct Readers {
    /// The one that was used last comes last.
    running: Vec<Reader>,
    passed: VecDeque<(Shared<Timeline>, usize, RgbImage)>,
}

struct Reader {
    /// It stands for the file as it was when the reader started.
    timeline: Shared<Timeline>,
    ffmpeg: Ffmpeg,
    next: usize,
    step: usize,
}

/// The frame as 8-bit RGB, turned upright and in the range and matrix that the file states.
pub fn read(frame: &Frame) -> Result<RgbImage> {
    let timeline = Timeline::of(&frame.path)?;
    if frame.number >= timeline.frames() {
        let frames = text::counted(timeline.frames(), "frame");
        let cause = format!(
            "{} has {frames}, so there is no frame {}.",
            frame.path.display(),
            frame.number
        );
        return Err(Error::new(ErrorKind::Choice, cause, "Frames are counted from 0."));
    }
    READERS.lock().read(frame, timeline)
}

impl Readers {
    fn read(&mut self, frame: &Frame, timeline: Shared<Timeline>) -> Result<RgbImage> {
        let kept = self
            .passed
            .iter()
            .position(|(own, number, _)| *own == timeline && *number == frame.number);
        if let Some((.., image)) = kept.and_then(|place| self.passed.remove(place)) {
            return Ok(image);
        }
        let on_their_way =
            self.running.iter().enumerate().filter(|(_, own)| own.reaches(frame, &timeline));
        let mut reader = match on_their_way.max_by_key(|(_, own)| own.next) {
            Some((place, _)) => self.running.remove(place),
            None => Reader::start(frame, timeline.clone())?,
        };
        loop {
            let number = reader.next;
            let Some(image) = reader.next_image() else {
                return Err(reader.ffmpeg.failure(&format!("frame {}", frame.number)));
            };
            if number == frame.number {
                self.put_back(reader);
                return Ok(image);
            }
            self.keep(timeline.clone(), number, image);
        }
    }

    fn put_back(&mut self, reader: Reader) {
        if reader.next < reader.timeline.frames() {
            self.running.push(reader);
        }
        if self.running.len() > MOST_READERS {
            self.running.remove(0);
        }
    }

    fn keep(&mut self, timeline: Shared<Timeline>, number: usize, image: RgbImage) {
        self.passed.push_back((timeline, number, image));
        let bytes = |passed: &VecDeque<(_, _, RgbImage)>| {
            passed.iter().map(|(.., own)| own.len()).sum::<usize>()
        };
        while self.passed.len() > FURTHEST_AHEAD || bytes(&self.passed) > KEPT_BYTES {
            self.passed.pop_front();
        }
    }
}

impl Reader {
    fn start(frame: &Frame, timeline: Shared<Timeline>) -> Result<Self> {
        let step = frame.step.get();
        // Other threads are about to ask for the frames just before one that is near the start.
        let next =
            if frame.number / step < FURTHEST_AHEAD { frame.number % step } else { frame.number };
        let is_sought = timeline.can_seek && next > 0;
        // Halfway from the frame before, no rounding of the time can change the frame.
        let time =
            ((timeline.time_of(next.saturating_sub(1)) + timeline.time_of(next)) / 2.0).to_string();
        let (before, skipped) =
            if is_sought { (vec!["-ss", &time], 0) } else { (Vec::new(), next) };
        // At one frame a second in and out, ffmpeg neither repeats nor drops one to keep a rate.
        let filter =
            format!("select='gte(n,{skipped})*not(mod(n-{skipped},{step}))',settb=1,setpts=N");
        let after =
            ["-vf", &filter, "-r", "1", "-pix_fmt", "rgb24", "-c:v", "ppm", "-f", "image2pipe"];
        let ffmpeg = Ffmpeg::start(&frame.path, &before, &after)?;
        Ok(Self { timeline, ffmpeg, next, step })
    }

    fn reaches(&self, frame: &Frame, timeline: &Shared<Timeline>) -> bool {
        let is_near = |ahead: usize| !timeline.can_seek || ahead / self.step <= FURTHEST_AHEAD;
        let ahead = frame.number.checked_sub(self.next).filter(|_| self.timeline == *timeline);
        ahead.is_some_and(|ahead| ahead.is_multiple_of(self.step) && is_near(ahead))
    }

    /// Reads one PPM image: three lines of header, and the pixels.
    fn next_image(&mut self) -> Option<RgbImage> {
        let output = &mut self.ffmpeg.output;
        let mut header = String::new();
        for _ in 0..3 {
            output.read_line(&mut header).ok()?;
        }
        let ["P6", width, height, "255"] = Vec::from_iter(header.split_whitespace())[..] else {
            return None;
        };
        let [width, height]: [u32; 2] = [width.parse().ok()?, height.parse().ok()?];
        let size = Size::new(width as usize, height as usize);
        let mut levels = zeroed(3 * size.pixels(), || format!("A frame of {size} pixels"));
        output.read_exact(&mut levels).ok()?;
        self.next += self.step;
        RgbImage::from_raw(width, height, levels)
    }
}
