//! How many frames a video has, and when each is shown.

use std::io::Read;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use lru::LruCache;
use parking_lot::Mutex;

use super::ffmpeg::Ffmpeg;
use super::{HEAD_BYTES, has_index};
use crate::error::{Error, Result};
use crate::util::{Shared, files};

const KEPT: NonZeroUsize = NonZeroUsize::new(256).unwrap();
/// A raw stream has no times, and ffmpeg then takes this many frames a second.
const USUAL_RATE: f64 = 25.0;
/// The flag of a packet that only leads up to the first frame, as after a cut.
const DISCARDED: u32 = 4;

/// A file's length and its time of change.
type Stamp = (u64, Option<SystemTime>);
type Timelines = LruCache<PathBuf, (Stamp, Shared<Timeline>)>;

static KNOWN: LazyLock<Mutex<Timelines>> = LazyLock::new(|| Mutex::new(LruCache::new(KEPT)));

#[derive(Debug, PartialEq)]
pub struct Timeline {
    /// Each frame's time in seconds, in rising order. There is at least one.
    times: Vec<f64>,
    /// Whether ffmpeg finds a frame by its time, with no need to decode all before it.
    pub(super) can_seek: bool,
}

impl Timeline {
    /// It lists the file's packets, which needs no decoding.
    pub(super) fn of(path: &Path) -> Result<Shared<Self>> {
        let metadata = path.metadata().map_err(|error| Error::unreadable(path, &error))?;
        let stamp = (metadata.len(), metadata.modified().ok());
        if let Some((_, timeline)) = KNOWN.lock().get(path).filter(|(known, _)| *known == stamp) {
            return Ok(timeline.clone());
        }
        let mut ffmpeg = Ffmpeg::start(path, &[], &["-c", "copy", "-f", "framecrc"])?;
        let mut listing = String::new();
        let parsed =
            ffmpeg.output.read_to_string(&mut listing).ok().and_then(|_| Self::parse(&listing));
        let mut timeline = parsed.ok_or_else(|| ffmpeg.failure("any frame"))?;
        timeline.can_seek &= has_index(&files::read_start(path, HEAD_BYTES)?);
        let timeline = Shared::new(timeline);
        KNOWN.lock().put(path.to_owned(), (stamp, timeline.clone()));
        Ok(timeline)
    }

    /// The timeline of a video that has been opened. It never waits.
    pub fn known(path: &Path) -> Option<Shared<Self>> {
        KNOWN.lock().get(path).map(|(_, timeline)| timeline.clone())
    }

    /// Reads ffmpeg's `framecrc` format: a time base, and a line for each packet.
    pub fn parse(listing: &str) -> Option<Self> {
        let base = listing.lines().find_map(|line| line.strip_prefix("#tb 0:"))?;
        let (numerator, denominator) = base.trim().split_once('/')?;
        let tick = numerator.parse::<f64>().ok()? / denominator.parse::<f64>().ok()?;
        let mut times = Vec::new();
        for line in listing.lines().filter(|line| line.starts_with("0,")) {
            let mut fields = line.split(',').map(str::trim);
            let ticks: i64 = fields.nth(2)?.parse().ok()?;
            let flags =
                fields.find_map(|field| u32::from_str_radix(field.strip_prefix("F=0x")?, 16).ok());
            if flags.is_none_or(|flags| flags & DISCARDED == 0) {
                times.push(ticks as f64 * tick);
            }
        }
        times.sort_by(f64::total_cmp);
        let has_times = *times.first()? > -1.0
            && times.is_sorted_by(|a, b| a < b)
            && times.iter().all(|time| time.is_finite());
        if !has_times {
            times = (0..times.len()).map(|number| number as f64 / USUAL_RATE).collect();
        }
        Some(Self { times, can_seek: has_times })
    }

    pub fn frames(&self) -> usize {
        self.times.len()
    }

    /// When a frame is shown, in seconds.
    pub fn time_of(&self, number: usize) -> f64 {
        self.times[number.min(self.frames() - 1)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_are_in_the_order_of_showing_and_those_before_a_cut_do_not_count() {
        let listing = "#tb 0: 1/10\n0, -3, -1, 1, 9, 0x1, F=0x5\n0, -2, 0, 1, 9, 0x1, F=0x0\n\
                       0, -1, 5, 1, 9, 0x1, F=0x0\n0, 0, 2, 1, 9, 0x1\n";
        let expected = Timeline { times: vec![0.0, 0.2, 0.5], can_seek: true };
        assert_eq!(Timeline::parse(listing), Some(expected));
        assert_eq!(Timeline::parse("#tb 0: 1/10\n"), None);
    }
}
