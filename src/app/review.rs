//! Which of the open pictures are listed, and in what order.

use std::collections::BTreeMap;
use std::ops::Range;

use super::batch_run::Digests;
use super::{BatchRun, Digest, Gallery};
use crate::error::Result;
use crate::preprocess::PictureSource;
use crate::util::Shared;
use crate::util::choice::choice;

choice! {
    Order {
        /// As they were added; a folder by name
        Added = ("added", "As added"),
        /// The least confident first; of masks, the smallest
        Lowest = ("lowest", "Lowest score first"),
        /// The most confident first; of masks, the largest
        Highest = ("highest", "Highest score first"),
    }
}

/// Something that a picture's result may have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Criterion {
    Failed,
    /// Its class is not the true one.
    Wrong,
    /// A finding, by its code.
    Finding(&'static str),
    NothingFound,
    Class(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// Words that the picture's path must hold.
    pub text: String,
    pub criterion: Option<Criterion>,
    pub order: Order,
}

#[derive(Default)]
pub struct Review {
    pub filter: Filter,
    /// The positions in the gallery of the pictures that pass, in their order.
    listed: Vec<usize>,
    made_from: Option<Sources>,
}

#[derive(PartialEq)]
struct Sources {
    filter: Filter,
    pictures: Shared<Vec<PictureSource>>,
    /// A run's results and their number, if the filter goes by those.
    digests: Option<(Digests, usize)>,
}

impl Criterion {
    /// Returns the criteria that one result meets.
    fn of(digest: &Result<Digest>) -> Vec<Self> {
        let Ok(digest) = digest else { return vec![Self::Failed] };
        let mut all = Vec::from_iter(digest.warnings.iter().copied().map(Self::Finding));
        all.dedup();
        if digest.is_right == Some(false) {
            all.push(Self::Wrong);
        }
        all.extend(digest.classes.iter().cloned().map(Self::Class));
        if digest.classes.is_empty() && digest.score == Some(0.0) {
            all.push(Self::NothingFound);
        }
        all
    }

    /// Counts the pictures of a run that meet each criterion.
    pub fn counted_in(run: &BatchRun) -> BTreeMap<Self, usize> {
        let mut counts = BTreeMap::new();
        for criterion in run.digests().lock().iter().flat_map(Self::of) {
            *counts.entry(criterion).or_default() += 1;
        }
        counts
    }
}

impl Filter {
    pub fn needs_results(&self) -> bool {
        self.criterion.is_some() || self.order != Order::Added
    }

    pub fn hides_pictures(&self) -> bool {
        self.criterion.is_some() || !self.text.trim().is_empty()
    }

    fn list(&self, gallery: &Gallery, digests: &[Result<Digest>]) -> Vec<usize> {
        let text = self.text.to_lowercase();
        let passes = |&position: &usize| {
            let path = &gallery.name(position).searchable;
            let holds = |wanted| {
                digests.get(position).is_some_and(|own| Criterion::of(own).contains(wanted))
            };
            text.split_whitespace().all(|word| path.contains(word))
                && self.criterion.as_ref().is_none_or(holds)
        };
        let mut listed = Vec::from_iter((0..gallery.pictures().len()).filter(passes));
        if !self.needs_results() {
            // A video is one entry, unless its frames are told apart by their results.
            listed.dedup_by(|&mut next, &mut kept| {
                gallery.video_at(kept).is_some_and(|video| video.contains(&next))
            });
        }
        let sign = match self.order {
            Order::Added => return listed,
            Order::Lowest => 1.0,
            Order::Highest => -1.0,
        };
        // Pictures with no score come last, whichever the order.
        let key = |position: usize| {
            let score = digests.get(position).and_then(|digest| digest.as_ref().ok()?.score);
            score.map_or(f64::INFINITY, |score| sign * score)
        };
        listed.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
        listed
    }
}

impl Review {
    pub fn listed(&self) -> &[usize] {
        &self.listed
    }

    /// The positions that a picture's entry stands for: its own, or those of its whole video.
    pub fn entry_of(&self, gallery: &Gallery, position: usize) -> Range<usize> {
        gallery
            .video_at(position)
            .filter(|_| !self.filter.needs_results())
            .unwrap_or(position..position + 1)
    }

    /// Where the selected picture is in the list.
    pub fn place_of_selected(&self, gallery: &Gallery) -> Option<usize> {
        let entry = self.entry_of(gallery, gallery.position());
        self.listed.iter().position(|listed| entry.contains(listed))
    }

    /// The picture that is so many places from the selected one, which in a video are frames. From
    /// one that is not listed, it is the first.
    pub(super) fn step(&self, gallery: &Gallery, by: isize) -> Option<usize> {
        let entry = self.entry_of(gallery, gallery.position());
        if let Some(frame) =
            gallery.position().checked_add_signed(by).filter(|own| entry.contains(own))
        {
            return Some(frame);
        }
        let place =
            self.place_of_selected(gallery).map_or(0, |place| place.saturating_add_signed(by));
        self.listed.get(place).or(self.listed.last()).copied().filter(|next| !entry.contains(next))
    }

    /// Call this every frame.
    pub(super) fn follow(&mut self, gallery: &Gallery, run: Option<&BatchRun>) {
        let digests = run.filter(|_| self.filter.needs_results()).map(BatchRun::digests);
        let known = digests.map(|digests| digests.lock());
        let known = known.as_ref().map_or(&[][..], |known| &known[..]);
        let sources = Some(Sources {
            filter: self.filter.clone(),
            pictures: gallery.pictures().clone(),
            digests: digests.map(|digests| (digests.clone(), known.len())),
        });
        if sources != self.made_from {
            self.listed = self.filter.list(gallery, known);
            self.made_from = sources;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::app::Jobs;
    use crate::error::Error;

    #[test]
    fn pictures_are_filtered_by_path_and_result_and_sorted_by_score() {
        let mut gallery = Gallery::new(&Jobs::new(|| {}));
        let paths =
            ["d/Day/1.jpg", "d/Day/2.jpg", "d/night/1.jpg", "d/night/2.jpg", "d/night/3.jpg"];
        gallery.add(paths.map(|path| PictureSource::File(path.into())).into());
        let found = |class: &str, score| {
            Ok(Digest { score: Some(score), classes: vec![class.into()], ..Digest::default() })
        };
        let digests =
            [found("cat", 0.5), Err(Error::internal("")), found("dog", 0.9), found("cat", 0.2)];
        let list = |text: &str, criterion, order| {
            Filter { text: text.into(), criterion, order }.list(&gallery, &digests)
        };
        assert_eq!(list("day", None, Order::Added), [0, 1]);
        assert_eq!(list("", None, Order::Lowest), [3, 0, 2, 1, 4]);
        assert_eq!(list("", None, Order::Highest), [2, 0, 3, 1, 4]);
        assert_eq!(list("", Some(Criterion::Failed), Order::Added), [1]);
        assert_eq!(list("NIGHT", Some(Criterion::Class("cat".into())), Order::Added), [3]);
    }
}
