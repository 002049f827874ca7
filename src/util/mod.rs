//! Small helpers that know nothing of models or pictures.

mod ahead;
pub mod choice;
pub mod document;
pub mod files;
pub mod fonts;
pub mod own_png;
mod shared;
pub mod text;
pub mod textproto;
pub mod writing;

use std::time::{Duration, Instant};

pub use ahead::ahead;
use rayon::prelude::*;
pub use shared::Shared;

use crate::error::{Error, Result};

pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// One core alone cannot use all of the memory's bandwidth.
pub fn copy_on_all_cores(to: &mut [u8], from: &[u8]) {
    const CHUNK_BYTES: usize = 1 << 20;
    assert_eq!(to.len(), from.len());
    to.par_chunks_mut(CHUNK_BYTES)
        .zip(from.par_chunks(CHUNK_BYTES))
        .for_each(|(to, from)| to.copy_from_slice(from));
}

/// Fails now, with a reason, where an allocation of this size would end the process.
pub fn check_memory(bytes: usize, what: &str) -> Result<()> {
    let mut trial = Vec::<u8>::new();
    let reserved = trial.try_reserve_exact(bytes).map_err(|_| Error::out_of_memory(what, bytes));
    // Without this, the optimizer would remove the unused allocation and assume that it succeeded.
    std::hint::black_box(trial);
    reserved
}

/// Zeroed memory for what is made deep inside work that cannot otherwise fail, such as a picture's
/// pixels. If there is none, this unwinds to the nearest `catching_panics`, which returns the
/// error.
pub fn zeroed<T: bytemuck::Zeroable>(count: usize, what: impl FnOnce() -> String) -> Vec<T> {
    bytemuck::allocation::try_zeroed_vec(count).unwrap_or_else(|()| {
        let error = Error::out_of_memory(&what(), count.saturating_mul(size_of::<T>()));
        std::panic::resume_unwind(Box::new(error))
    })
}

/// Property tests draw the same cases on every run.
#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
