//! The truth that the user has opened, or that was found beside the pictures.

use super::{Job, Jobs};
use crate::preprocess::PictureSource;
use crate::session::Truth;
use crate::util::Shared;

/// It belongs with the pictures, so it stays when another model is opened.
#[derive(Default)]
pub struct OpenTruth {
    current: Shared<Truth>,
    /// The pictures that a truth has been looked for beside.
    searched: Shared<Vec<PictureSource>>,
    search: Option<Job<Option<Truth>>>,
}

impl OpenTruth {
    pub fn current(&self) -> &Shared<Truth> {
        &self.current
    }

    pub(super) fn replace(&mut self, truth: Truth) {
        self.current = Shared::new(truth);
        self.search = None;
    }

    /// Call this every frame. Returns what to announce, if a truth has just been found.
    pub(super) fn follow(
        &mut self,
        jobs: &Jobs,
        pictures: &Shared<Vec<PictureSource>>,
    ) -> Option<String> {
        let is_given = self.current.path.is_some() && !self.current.was_found;
        if std::mem::replace(&mut self.searched, pictures.clone()) != *pictures && !is_given {
            let pictures = pictures.clone();
            self.search = Some(jobs.spawn(move |_| Ok(Truth::beside(&pictures))));
        }
        let found = Job::take_finished(&mut self.search)?.ok()?.unwrap_or_default();
        if found.path == self.current.path {
            return None;
        }
        self.current = Shared::new(found);
        self.current.path.is_some().then(|| format!("Found a truth: {}.", self.current.origin()))
    }
}
