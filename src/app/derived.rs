//! A value that follows its inputs, however fast they change.

use std::time::{Duration, Instant};

use super::{Job, Jobs};
use crate::error::{Error, Result};
use crate::util::Shared;
use crate::worker::Cancel;

/// A `V`, computed from a `K` by one job at a time. Keys that come and go while it runs are never
/// computed, so the last of many quick changes is not kept waiting by the rest.
pub struct Derived<K, V: Send + Sync + 'static> {
    wanted: Option<K>,
    running: Option<(K, Job<V>)>,
    /// The key that `error`, or else `value`, came from.
    settled: Option<K>,
    value: Option<Shared<V>>,
    error: Option<Error>,
    waiting_since: Option<Instant>,
}

impl<K, V: Send + Sync> Default for Derived<K, V> {
    fn default() -> Self {
        let (wanted, running, settled) = (None, None, None);
        Self { wanted, running, settled, value: None, error: None, waiting_since: None }
    }
}

impl<K: Clone + PartialEq + Send + 'static, V: Send + Sync> Derived<K, V> {
    /// Call this every frame. `compute` also gets the last value, to keep what it can of it.
    pub fn follow(
        &mut self,
        jobs: &Jobs,
        key: K,
        compute: impl FnOnce(K, Option<&V>, &Cancel) -> Result<V> + Send + 'static,
    ) {
        self.wanted = Some(key.clone());
        self.collect();
        if self.is_settled() {
            self.waiting_since = None;
            return;
        }
        self.waiting_since.get_or_insert_with(Instant::now);
        if self.running.is_none() {
            let (asked, earlier) = (key.clone(), self.value.clone());
            let job = jobs.spawn(move |cancel| compute(key, earlier.as_deref(), cancel));
            self.running = Some((asked, job));
        }
    }

    fn collect(&mut self) {
        let Some(result) = self.running.as_mut().and_then(|(_, job)| job.take()) else { return };
        if let Some((asked, _)) = self.running.take().filter(|_| !self.is_settled()) {
            self.settle(asked, result);
        }
    }

    fn is_settled(&self) -> bool {
        self.wanted.is_some() && self.settled == self.wanted
    }

    /// The outcome for the key that is wanted now, once there is one.
    pub fn current(&self) -> Option<Result<&Shared<V>, &Error>> {
        let outcome = self.error.as_ref().map(Err).or(self.value.as_ref().map(Ok));
        outcome.filter(|_| self.is_settled())
    }

    /// The newest value, which may be for an earlier key.
    pub fn latest(&self) -> Option<&Shared<V>> {
        self.value.as_ref()
    }

    /// How long the value has been out of date.
    pub fn waited(&self) -> Option<Duration> {
        self.waiting_since.map(|since| since.elapsed())
    }

    /// Takes a result that was worked out elsewhere.
    pub fn settle(&mut self, key: K, result: Result<V>) {
        self.settled = Some(key);
        match result {
            Ok(value) => (self.value, self.error) = (Some(Shared::new(value)), None),
            Err(error) => self.error = Some(error),
        }
    }

    /// Stops the job, and stays stopped until the key changes or [`Self::retry`] is called.
    pub fn cancel(&mut self) {
        if let Some((_, job)) = self.running.take() {
            job.cancel();
            (self.settled, self.error) = (self.wanted.clone(), Some(Error::cancelled()));
        }
    }

    pub fn retry(&mut self) {
        self.settled = None;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    /// Squares numbers, fails on 0, and tells which keys it was given.
    struct Squares {
        derived: Derived<u32, u32>,
        jobs: Jobs,
        woken: mpsc::Receiver<()>,
        computed: (mpsc::Sender<u32>, mpsc::Receiver<u32>),
    }

    impl Squares {
        fn new() -> Self {
            let (wake, woken) = mpsc::channel();
            let jobs = Jobs::new(move || _ = wake.send(()));
            Self { derived: Derived::default(), jobs, woken, computed: mpsc::channel() }
        }

        fn follow(&mut self, key: u32) {
            let computed = self.computed.0.clone();
            self.derived.follow(&self.jobs, key, move |key, _, _| {
                computed.send(key).unwrap();
                assert_ne!(key, 0, "zero");
                Ok(key * key)
            });
        }

        fn settle_on(&mut self, key: u32) -> Result<u32, String> {
            loop {
                self.follow(key);
                if let Some(outcome) = self.derived.current() {
                    return outcome.map(|value| **value).map_err(|error| error.cause.clone());
                }
                self.woken.recv().unwrap();
            }
        }
    }

    #[test]
    fn hundreds_of_quick_changes_end_on_the_last_one() {
        let mut squares = Squares::new();
        (1..500).for_each(|key| squares.follow(key));
        assert_eq!(squares.settle_on(500), Ok(250_000));
        assert_eq!(squares.computed.1.try_iter().last(), Some(500));
        squares.follow(500);
        assert_eq!(squares.computed.1.try_iter().count(), 0);
    }

    #[test]
    fn a_panic_is_an_error_that_keeps_the_old_value_and_goes_with_its_key() {
        let mut squares = Squares::new();
        assert_eq!(squares.settle_on(3), Ok(9));
        assert!(squares.settle_on(0).unwrap_err().contains("zero"));
        assert_eq!(squares.derived.latest().map(|value| **value), Some(9));
        assert_eq!(squares.settle_on(4), Ok(16));
    }

    #[test]
    fn a_cancelled_value_waits_for_a_retry() {
        let mut squares = Squares::new();
        squares.follow(5);
        squares.derived.cancel();
        assert_eq!(squares.settle_on(5), Err("Cancelled.".into()));
        squares.derived.retry();
        assert_eq!(squares.settle_on(5), Ok(25));
    }
}
