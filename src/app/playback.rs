//! Playing a video at its own speed. Frames that the model has no time for are skipped.

use std::time::Instant;

use super::Gallery;
use crate::preprocess::PictureSource;
use crate::preprocess::video::Timeline;

pub struct Playback {
    /// When the frame at `from` was selected.
    started: Instant,
    from: usize,
    /// The position that was last selected here. Any other selection ends the playing.
    last: usize,
}

impl Playback {
    /// Plays from the selected frame, or from the first if the last is selected. Returns `None` if
    /// the selected picture is not a video's frame.
    pub(super) fn start(gallery: &mut Gallery) -> Option<Self> {
        let frames = gallery.video_at(gallery.position())?;
        if gallery.position() + 1 == frames.end {
            gallery.select(frames.start);
        }
        Some(Self { started: Instant::now(), from: gallery.position(), last: gallery.position() })
    }

    /// Call this every frame. It moves on only when the last result has arrived, and returns `None`
    /// once the playing is over.
    pub(super) fn follow(mut self, gallery: &mut Gallery, is_waiting: bool) -> Option<Self> {
        let frames = gallery.video_at(self.last).filter(|_| gallery.position() == self.last)?;
        if is_waiting {
            return Some(self);
        }
        let pictures = gallery.pictures().get(self.from..frames.end)?;
        let timeline = Timeline::known(&pictures.first()?.frame()?.path)?;
        let time_of = |picture: &PictureSource| {
            picture.frame().map_or(0.0, |frame| timeline.time_of(frame.number))
        };
        let now = time_of(&pictures[0]) + self.started.elapsed().as_secs_f64();
        let due = self.from
            + pictures.partition_point(|picture| time_of(picture) <= now).saturating_sub(1);
        self.last = due.max(self.last);
        gallery.select(self.last);
        (self.last + 1 < frames.end).then_some(self)
    }
}
