//! Small things that are made for the pictures on screen, and kept for a while.

use std::cell::RefCell;
use std::num::NonZeroUsize;

use lru::LruCache;

use super::{Job, Jobs};
use crate::error::Result;
use crate::preprocess::PictureSource;
use crate::worker::Cancel;

/// Only a few are made at once, so that scrolling does not hold up the selected picture.
const AT_ONCE: usize = 2;

pub struct Previews<T: Send + 'static> {
    jobs: Jobs,
    made: RefCell<LruCache<PictureSource, Result<T>>>,
    making: RefCell<Vec<(PictureSource, Job<T>)>>,
}

impl<T: Clone + Send + 'static> Previews<T> {
    pub fn new(jobs: &Jobs, kept: NonZeroUsize) -> Self {
        Self { jobs: jobs.clone(), made: LruCache::new(kept).into(), making: RefCell::default() }
    }

    /// `None` until it has been made.
    pub fn get(
        &self,
        source: &PictureSource,
        make: impl FnOnce(&PictureSource, &Cancel) -> Result<T> + Send + 'static,
    ) -> Option<Result<T>> {
        let mut made = self.made.borrow_mut();
        let mut making = self.making.borrow_mut();
        for (source, job) in making.extract_if(.., |(_, job)| !job.is_running()) {
            made.put(source, job.wait());
        }
        let is_asked_for =
            made.contains(source) || making.iter().any(|(making, _)| making == source);
        if !is_asked_for && making.len() < AT_ONCE {
            let wanted = source.clone();
            making.push((source.clone(), self.jobs.spawn(move |cancel| make(&wanted, cancel))));
        }
        made.get(source).cloned()
    }

    pub fn forget(&mut self, source: &PictureSource) {
        self.made.get_mut().pop(source);
        self.making.get_mut().retain(|(making, _)| making != source);
    }
}
