//! A value that follows its inputs, however fast they change.

use std::cell::RefCell;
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
        Self {
            wanted: None,
            running: None,
            settled: None,
            value: None,
            error: None,
            waiting_since: None,
        }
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
        if let Some((asked, job)) = self.running.take_if(|(_, job)| !job.is_running())
            && !self.is_settled()
        {
            self.settle(asked, job.wait());
        }
        if self.is_settled() {
            self.waiting_since = None;
            return;
        }
        self.waiting_since.get_or_insert_with(Instant::now);
        if self.running.is_none() {
            let asked = key.clone();
            let earlier = self.value.clone();
            let job = jobs.spawn(move |cancel| compute(key, earlier.as_deref(), cancel));
            self.running = Some((asked, job));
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

    /// Takes a result that was worked out elsewhere, and drops any job, which is for an older key.
    pub fn settle(&mut self, key: K, result: Result<V>) {
        self.running = None;
        self.settled = Some(key);
        self.error = result.as_ref().err().cloned();
        if let Ok(value) = result {
            self.value = Some(Shared::new(value));
        }
    }

    /// Takes a value that stands in until the next one is computed. A job in flight is for an
    /// older key, so it is dropped.
    pub fn stand_in(&mut self, value: V) {
        *self = Self { value: Some(Shared::new(value)), ..Self::default() };
    }

    /// Kills the job, and stays stopped until the key changes or [`Self::retry`] is called.
    pub fn kill(&mut self) {
        if let Some((_, job)) = self.running.take() {
            job.kill();
            self.settled = self.wanted.clone();
            self.error = Some(Error::cancelled());
        }
    }

    /// Has the value computed again, because something that the key does not show has changed. A
    /// job in flight may have started before that, so it is dropped.
    pub fn retry(&mut self) {
        self.settled = None;
        self.running = None;
    }
}

/// A [`Derived`] value that is computed only while a page asks for it. Asking changes nothing that
/// any other part can see, so it needs no mutable reference.
pub struct Lazy<K, V: Send + Sync + 'static>(RefCell<Derived<K, V>>);

/// What there is of a [`Lazy`] value at one moment.
pub struct Snapshot<V> {
    /// The outcome for the key that was asked for, once there is one.
    pub current: Option<Result<Shared<V>>>,
    /// The newest value, which may be for an earlier key.
    pub latest: Option<Shared<V>>,
    pub waited: Option<Duration>,
}

impl<K, V: Send + Sync> Default for Lazy<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Clone + PartialEq + Send + 'static, V: Send + Sync> Lazy<K, V> {
    pub fn get(
        &self,
        jobs: &Jobs,
        key: K,
        compute: impl FnOnce(K, Option<&V>, &Cancel) -> Result<V> + Send + 'static,
    ) -> Snapshot<V> {
        self.0.borrow_mut().follow(jobs, key, compute);
        self.peek()
    }

    /// The value as it was when it was last asked for. This starts no job.
    pub fn peek(&self) -> Snapshot<V> {
        let derived = self.0.borrow();
        Snapshot {
            current: derived.current().map(|current| current.cloned().map_err(Clone::clone)),
            latest: derived.latest().cloned(),
            waited: derived.waited(),
        }
    }

    pub fn is_running(&self) -> bool {
        self.0.borrow().running.as_ref().is_some_and(|(_, job)| job.is_running())
    }

    pub fn kill(&mut self) {
        self.0.get_mut().kill();
    }

    pub fn retry(&mut self) {
        self.0.get_mut().retry();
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
        for key in 1..500 {
            squares.follow(key);
        }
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
    fn a_stand_in_is_the_latest_value_but_never_the_current_one() {
        let mut squares = Squares::new();
        squares.follow(2);
        squares.derived.stand_in(10);
        squares.follow(3);
        assert_eq!(squares.derived.latest().map(|value| **value), Some(10));
        assert!(squares.derived.current().is_none() && squares.derived.waited().is_some());
        assert_eq!(squares.settle_on(3), Ok(9));
    }

    #[test]
    fn a_cancelled_value_waits_for_a_retry() {
        let mut squares = Squares::new();
        squares.follow(5);
        squares.derived.kill();
        assert_eq!(squares.settle_on(5), Err("Cancelled.".into()));
        squares.derived.retry();
        assert_eq!(squares.settle_on(5), Ok(25));
    }

    #[test]
    fn a_retry_does_not_accept_the_job_that_was_in_flight() {
        let (wake, woken) = mpsc::channel();
        let jobs = Jobs::new(move || _ = wake.send(()));
        let (release, released) = mpsc::channel::<()>();
        let mut derived = Derived::default();
        derived.follow(&jobs, "file", move |_, _, _| {
            _ = released.recv();
            Ok("stale")
        });
        derived.retry();
        drop(release);
        while derived.current().is_none() {
            woken.recv().unwrap();
            derived.follow(&jobs, "file", |_, _, _| Ok("fresh"));
        }
        assert_eq!(derived.latest().map(|value| **value), Some("fresh"));
    }
}
