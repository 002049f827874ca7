//! The open pictures, the one that is selected, and their thumbnails.

use std::collections::HashSet;
use std::num::NonZeroUsize;

use image::RgbaImage;
use lru::LruCache;

use super::{Drawable, Job, Jobs};
use crate::error::Result;
use crate::preprocess::{Picture, PictureSource};
use crate::util::Shared;

const THUMBNAIL_SIDE: usize = 128;
const KEPT_THUMBNAILS: NonZeroUsize = NonZeroUsize::new(1000).unwrap();
/// Few, so that scrolling does not hold up the selected picture.
const THUMBNAILS_AT_ONCE: usize = 2;

pub struct Gallery {
    /// Replaced rather than changed, so that jobs can hold it and tell when it is out of date.
    pictures: Shared<Vec<PictureSource>>,
    selected: usize,
    pasted: usize,
    thumbnails: LruCache<PictureSource, Result<Drawable>>,
    making: Vec<(PictureSource, Job<Drawable>)>,
}

impl Default for Gallery {
    fn default() -> Self {
        let thumbnails = LruCache::new(KEPT_THUMBNAILS);
        Self { pictures: Shared::default(), selected: 0, pasted: 0, thumbnails, making: Vec::new() }
    }
}

impl Gallery {
    pub fn pictures(&self) -> &Shared<Vec<PictureSource>> {
        &self.pictures
    }

    pub fn position(&self) -> usize {
        self.selected
    }

    pub fn selected(&self) -> Option<&PictureSource> {
        self.pictures.get(self.selected)
    }

    pub fn select(&mut self, position: usize) {
        self.selected = position.min(self.pictures.len().saturating_sub(1));
    }

    pub fn step(&mut self, by: isize) {
        self.select(self.selected.saturating_add_signed(by));
    }

    /// Adds those that are not here yet, and selects the first that was given.
    pub fn add(&mut self, added: Vec<PictureSource>) {
        let Some(first) = added.first().cloned() else { return };
        let mut seen = HashSet::new();
        let all = self.pictures.iter().cloned().chain(added);
        self.pictures = Shared::new(all.filter(|picture| seen.insert(picture.clone())).collect());
        self.select(self.pictures.iter().position(|picture| *picture == first).unwrap_or(0));
    }

    pub fn paste(&mut self, image: RgbaImage) {
        self.pasted += 1;
        self.add(vec![PictureSource::Pasted { number: self.pasted, image: Shared::new(image) }]);
    }

    pub fn retain(&mut self, keep: impl Fn(&PictureSource) -> bool) {
        let kept_before = self.pictures.iter().take(self.selected).filter(|p| keep(p)).count();
        self.pictures = Shared::new(self.pictures.iter().filter(|p| keep(p)).cloned().collect());
        self.select(kept_before);
    }

    /// `None` until it has been made. Ask only for those on screen.
    pub fn thumbnail(&mut self, jobs: &Jobs, source: &PictureSource) -> Option<&Result<Drawable>> {
        let is_asked_for = self.thumbnails.contains(source)
            || self.making.iter().any(|(making, _)| making == source);
        if !is_asked_for && self.making.len() < THUMBNAILS_AT_ONCE {
            let wanted = source.clone();
            let make =
                move |_: &_| Ok(Picture::decode(&wanted)?.pixels.preview(THUMBNAIL_SIDE)?.into());
            self.making.push((source.clone(), jobs.spawn(make)));
        }
        self.thumbnails.get(source)
    }

    pub(super) fn forget_thumbnail(&mut self, source: &PictureSource) {
        self.thumbnails.pop(source);
    }

    pub(super) fn collect_thumbnails(&mut self) {
        self.making.retain_mut(|(source, job)| {
            job.take().map(|thumbnail| self.thumbnails.put(source.clone(), thumbnail)).is_none()
        });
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
        let mut gallery = Gallery::default();
        gallery.add(files("abc"));
        gallery.add(files("cdd"));
        assert_eq!((&**gallery.pictures(), gallery.position()), (&files("abcd"), 2));
        gallery.retain(|picture| picture.name() != "a");
        assert_eq!(gallery.selected().unwrap().name(), "c");
        gallery.step(5);
        gallery.retain(|picture| picture.name() != "d");
        assert_eq!(gallery.selected().unwrap().name(), "c");
        gallery.retain(|_| false);
        assert_eq!(gallery.selected(), None);
    }
}
