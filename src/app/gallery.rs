//! The open pictures, the one that is selected, and their thumbnails.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::ops::Range;

use image::RgbaImage;

use super::decoded::DecodedPictures;
use super::picture_names::{self, PictureName};
use super::previews::Previews;
use super::{Drawable, Jobs};
use crate::error::Result;
use crate::preprocess::{Picture, PictureSource};
use crate::util::Shared;

const THUMBNAIL_SIDE: usize = 128;
const KEPT_THUMBNAILS: NonZeroUsize = NonZeroUsize::new(1000).unwrap();

pub enum GalleryRequest {
    /// Adds the pictures that are not here yet, and selects the first that was given.
    Add(Vec<PictureSource>),
    Paste(RgbaImage),
    Select(usize),
    RemoveSelected,
    RemoveAll,
}

pub struct Gallery {
    /// It is replaced rather than changed, so that a job can hold it and tell when it is stale.
    pictures: Shared<Vec<PictureSource>>,
    selected: usize,
    pasted: usize,
    pub(super) decoded: DecodedPictures,
    names: Vec<PictureName>,
    /// The positions of each video's frames, in order.
    videos: Vec<Range<usize>>,
    thumbnails: Previews<Drawable>,
}

impl Gallery {
    pub(super) fn new(jobs: &Jobs) -> Self {
        Self {
            pictures: Shared::default(),
            selected: 0,
            pasted: 0,
            decoded: DecodedPictures::default(),
            names: Vec::new(),
            videos: Vec::new(),
            thumbnails: Previews::new(jobs, KEPT_THUMBNAILS),
        }
    }

    pub fn pictures(&self) -> &Shared<Vec<PictureSource>> {
        &self.pictures
    }

    pub fn name(&self, position: usize) -> &PictureName {
        &self.names[position]
    }

    /// The positions of all the frames of the video that has a frame at this one.
    pub fn video_at(&self, position: usize) -> Option<Range<usize>> {
        let video = self.videos.get(self.videos.partition_point(|video| video.end <= position))?;
        video.contains(&position).then(|| video.clone())
    }

    pub fn position(&self) -> usize {
        self.selected
    }

    pub fn selected(&self) -> Option<&PictureSource> {
        self.pictures.get(self.selected)
    }

    /// `None` until it has been made. Ask only for those on screen.
    pub fn thumbnail(&self, source: &PictureSource) -> Option<Result<Drawable>> {
        self.thumbnails.get(source, |source, _| {
            Ok(Picture::decode(source)?.pixels.preview(THUMBNAIL_SIDE)?.into())
        })
    }

    pub(super) fn handle(&mut self, request: GalleryRequest) {
        match request {
            GalleryRequest::Add(added) => self.add(added),
            GalleryRequest::Paste(image) => {
                self.pasted += 1;
                self.add(vec![PictureSource::Pasted {
                    number: self.pasted,
                    image: Shared::new(image),
                }]);
            }
            GalleryRequest::Select(position) => self.select(position),
            GalleryRequest::RemoveSelected => {
                if let Some(selected) = self.selected().cloned() {
                    self.retain(|picture| {
                        *picture != selected && !picture.shares_video_with(&selected)
                    });
                }
            }
            GalleryRequest::RemoveAll => self.retain(|_| false),
        }
    }

    pub(super) fn select(&mut self, position: usize) {
        self.selected = position.min(self.pictures.len().saturating_sub(1));
    }

    pub(super) fn add(&mut self, added: Vec<PictureSource>) {
        let Some(first) = added.first().cloned() else { return };
        let mut seen = HashSet::new();
        let all = self.pictures.iter().cloned().chain(added);
        self.replace(all.filter(|picture| seen.insert(picture.clone())).collect());
        self.select(self.pictures.iter().position(|picture| *picture == first).unwrap_or(0));
    }

    pub(super) fn retain(&mut self, keep: impl Fn(&PictureSource) -> bool) {
        let kept_before =
            self.pictures[..self.selected].iter().filter(|picture| keep(picture)).count();
        self.replace(self.pictures.iter().filter(|picture| keep(picture)).cloned().collect());
        self.select(kept_before);
    }

    fn replace(&mut self, pictures: Vec<PictureSource>) {
        self.names = picture_names::of(&pictures);
        self.videos.clear();
        let mut start = 0;
        for run in pictures.chunk_by(PictureSource::shares_video_with) {
            if run.len() > 1 {
                self.videos.push(start..start + run.len());
            }
            start += run.len();
        }
        self.pictures = Shared::new(pictures);
    }

    /// Has a picture read from its file again when it is next needed.
    pub(super) fn forget(&mut self, source: &PictureSource) {
        self.decoded.forget(source);
        self.thumbnails.forget(source);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(names: &str) -> Vec<PictureSource> {
        names.chars().map(|name| PictureSource::File(name.to_string().into())).collect()
    }

    #[test]
    fn the_selection_follows_additions_and_survives_removals() {
        let mut gallery = Gallery::new(&Jobs::new(|| {}));
        gallery.add(files("abc"));
        gallery.add(files("cdd"));
        assert_eq!((&**gallery.pictures(), gallery.position()), (&files("abcd"), 2));
        gallery.retain(|picture| picture.name() != "a");
        assert_eq!(gallery.selected().unwrap().name(), "c");
        gallery.handle(GalleryRequest::Select(5));
        gallery.handle(GalleryRequest::RemoveSelected);
        assert_eq!(gallery.selected().unwrap().name(), "c");
        gallery.handle(GalleryRequest::RemoveAll);
        assert_eq!(gallery.selected(), None);
    }
}
