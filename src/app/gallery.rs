//! The open pictures, the one that is selected, and their thumbnails.

use std::cell::RefCell;
use std::collections::HashSet;
use std::num::NonZeroUsize;

use image::RgbaImage;
use lru::LruCache;

use super::decoded::DecodedPictures;
use super::{Drawable, Job, Jobs};
use crate::error::Result;
use crate::preprocess::{Picture, PictureSource};
use crate::util::Shared;

const THUMBNAIL_SIDE: usize = 128;
const KEPT_THUMBNAILS: NonZeroUsize = NonZeroUsize::new(1000).unwrap();
/// Only a few are made at once, so that scrolling does not hold up the selected picture.
const THUMBNAILS_AT_ONCE: usize = 2;

pub enum GalleryRequest {
    /// Adds those that are not here yet, and selects the first that was given.
    Add(Vec<PictureSource>),
    Paste(RgbaImage),
    Select(usize),
    /// Moves the selection by so many places.
    Step(isize),
    RemoveSelected,
    RemoveAll,
}

pub struct Gallery {
    jobs: Jobs,
    /// It is replaced rather than changed, so that jobs can hold it and tell when it is out of date.
    pictures: Shared<Vec<PictureSource>>,
    selected: usize,
    pasted: usize,
    pub(super) decoded: DecodedPictures,
    thumbnails: RefCell<Thumbnails>,
}

struct Thumbnails {
    made: LruCache<PictureSource, Result<Drawable>>,
    making: Vec<(PictureSource, Job<Drawable>)>,
}

impl Gallery {
    pub(super) fn new(jobs: &Jobs) -> Self {
        let thumbnails = Thumbnails { made: LruCache::new(KEPT_THUMBNAILS), making: Vec::new() };
        Self {
            jobs: jobs.clone(),
            pictures: Shared::default(),
            selected: 0,
            pasted: 0,
            decoded: DecodedPictures::default(),
            thumbnails: RefCell::new(thumbnails),
        }
    }

    pub fn pictures(&self) -> &Shared<Vec<PictureSource>> {
        &self.pictures
    }

    pub fn position(&self) -> usize {
        self.selected
    }

    pub fn selected(&self) -> Option<&PictureSource> {
        self.pictures.get(self.selected)
    }

    /// `None` until it has been made. Ask only for those on screen.
    pub fn thumbnail(&self, source: &PictureSource) -> Option<Result<Drawable>> {
        let Thumbnails { made, making } = &mut *self.thumbnails.borrow_mut();
        for (source, job) in making.extract_if(.., |(_, job)| !job.is_running()) {
            made.put(source, job.wait());
        }
        let is_asked_for =
            made.contains(source) || making.iter().any(|(making, _)| making == source);
        if !is_asked_for && making.len() < THUMBNAILS_AT_ONCE {
            let wanted = source.clone();
            let make =
                move |_: &_| Ok(Picture::decode(&wanted)?.pixels.preview(THUMBNAIL_SIDE)?.into());
            making.push((source.clone(), self.jobs.spawn(make)));
        }
        made.get(source).cloned()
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
            GalleryRequest::Step(by) => self.select(self.selected.saturating_add_signed(by)),
            GalleryRequest::RemoveSelected => {
                let selected = self.selected().cloned();
                self.retain(|picture| Some(picture) != selected.as_ref());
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
        self.pictures = Shared::new(all.filter(|picture| seen.insert(picture.clone())).collect());
        self.select(self.pictures.iter().position(|picture| *picture == first).unwrap_or(0));
    }

    pub(super) fn retain(&mut self, keep: impl Fn(&PictureSource) -> bool) {
        let kept_before =
            self.pictures[..self.selected].iter().filter(|picture| keep(picture)).count();
        self.pictures =
            Shared::new(self.pictures.iter().filter(|picture| keep(picture)).cloned().collect());
        self.select(kept_before);
    }

    /// Has a picture read from its file again when it is next needed.
    pub(super) fn forget(&mut self, source: &PictureSource) {
        self.decoded.forget(source);
        let Thumbnails { made, making } = self.thumbnails.get_mut();
        made.pop(source);
        making.retain(|(making, _)| making != source);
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
        gallery.handle(GalleryRequest::Step(5));
        gallery.handle(GalleryRequest::RemoveSelected);
        assert_eq!(gallery.selected().unwrap().name(), "c");
        gallery.handle(GalleryRequest::RemoveAll);
        assert_eq!(gallery.selected(), None);
    }
}
