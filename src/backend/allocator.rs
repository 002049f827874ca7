//! Tuning the allocator, mimalloc.

use std::ffi::{c_int, c_long};

/// This is `mi_option_purge_delay`, which the bindings leave out. mimalloc never renumbers options.
const PURGE_DELAY: c_int = 15;
const A_MINUTE_IN_MILLISECONDS: c_long = 60_000;

// SAFETY: mimalloc declares it so, and ignores a number that is no option.
unsafe extern "C" {
    safe fn mi_option_set(option: c_int, value: c_long);
}

/// By default, freed memory goes back to the system within a person's pause between two edits.
/// Faulting it in again takes several times as long as drawing a mask.
pub fn keep_freed_memory() {
    mi_option_set(PURGE_DELAY, A_MINUTE_IN_MILLISECONDS);
}
