//! TensorRT's `IProfiler`, which is told each layer's time after every run.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;

use super::abi::{Abi, Callback, InterfaceInfo, Pointer, Text};
use super::logger::string_from;
use super::tables::profiler;
use crate::backend::LayerTime;

pub struct Profiler(Box<Callback<Mutex<Sums>>>);

/// Each layer's place in the order of running, and its time in all.
type Sums = HashMap<String, (usize, Duration)>;

impl Profiler {
    pub fn new(abi: Abi) -> Self {
        let mut callback = Callback::new(abi, Mutex::default());
        callback.set(profiler::INFO, info);
        callback.set(profiler::REPORT, report);
        Self(callback)
    }

    pub fn pointer(&self) -> Pointer {
        self.0.pointer()
    }

    /// Of the `runs` since the last call, in the order of running.
    pub fn take(&self, runs: u32) -> Vec<LayerTime> {
        let mut sums = Vec::from_iter(std::mem::take(&mut *self.0.state.lock()));
        sums.sort_by_key(|(_, (place, _))| *place);
        sums.into_iter().map(|(name, (_, sum))| LayerTime { name, mean: sum / runs }).collect()
    }
}

unsafe extern "C" fn info(_: Pointer) -> InterfaceInfo {
    InterfaceInfo { kind: c"IProfiler".as_ptr(), major: 1, minor: 0 }
}

unsafe extern "C" fn report(this: Pointer, name: Text, milliseconds: f32) {
    // SAFETY: the runner drops its context, the only caller, before its profiler. The name is a C string.
    let ((sums, _), name) =
        unsafe { (Callback::<Mutex<Sums>>::from_this(this), string_from(name)) };
    let mut sums = sums.lock();
    let place = sums.len();
    sums.entry(name).or_insert((place, Duration::ZERO)).1 +=
        Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default();
}
