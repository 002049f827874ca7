//! Small helpers that know nothing of models or pictures.

pub mod choice;
pub mod document;
pub mod files;
pub mod fonts;
mod same;
pub mod text;

use std::time::{Duration, Instant};

pub use same::Same;

pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// Property tests draw the same cases on every run.
#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
