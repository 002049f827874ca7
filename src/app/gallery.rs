//! The open pictures, the one that is selected, and their thumbnails.

use std::collections::HashSet;
use std::num::NonZeroUsize;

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
    /// Adds those that are not here yet, and selects the first that was given.
    Add(Vec<PictureSource>),
    Paste(RgbaImage),
    Select(usize),
    RemoveSelected,
    RemoveAll,
}

pub struct Gallery {
    /// It is replaced rather than changed, so that jobs can hold it and tell when it is out of date.
    pictures: Shared<Vec<PictureSource>>,
    selected: usize,
    pasted: usize,
    pub(super) decoded: DecodedPictures,
    names: Vec<PictureName>,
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
            thumbnails: Previews::new(jobs, KEPT_THUMBNAILS),
        }
    }

    pub fn pictures(&self) -> &Shared<Vec<PictureSource>> {
        &self.pictures
    }

    pub fn name(&self, position: usize) -> &PictureName {
        &self.names[position]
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
