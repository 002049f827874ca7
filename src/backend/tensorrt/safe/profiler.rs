//! TensorRT's `IProfiler`, which is told each layer's time after every run.

use std::collections::HashMap;
use std::ffi::c_char;
use std::time::Duration;

use parking_lot::Mutex;

use crate::backend::LayerTime;
use crate::backend::tensorrt::sys::classes::IProfiler;
use crate::backend::tensorrt::sys::tables::profiler;
use crate::backend::tensorrt::sys::{self, Abi, Callback};

type ProfilerCallback = Callback<IProfiler, Mutex<HashMap<String, LayerTotal>>>;

struct LayerTotal {
    /// The layer's place in the order of execution.
    position: usize,
    time: Duration,
}

pub struct Profiler(Box<ProfilerCallback>);

impl Profiler {
    pub fn new(abi: Abi) -> Self {
        let mut callback = ProfilerCallback::new(abi, profiler::INFO, Mutex::default());
        callback.set(profiler::REPORT, report_layer_time);
        Self(callback)
    }

    pub fn as_ptr(&self) -> *mut IProfiler {
        self.0.as_ptr()
    }

    /// Returns the layers' means over the `runs` since the last call, in the order of execution.
    pub fn take_means(&self, runs: u32) -> Vec<LayerTime> {
        let mut totals: Vec<_> = self.0.state.lock().drain().collect();
        totals.sort_by_key(|(_, total)| total.position);
        let mean = |(name, total): (_, LayerTotal)| LayerTime { name, mean: total.time / runs };
        totals.into_iter().map(mean).collect()
    }
}

unsafe extern "C" fn report_layer_time(
    this: *const ProfilerCallback,
    name: *const c_char,
    milliseconds: f32,
) {
    // SAFETY: only an execution context calls this, and it owns the profiler.
    let profiler = unsafe { &*this };
    // SAFETY: TensorRT passes a C string.
    let name = unsafe { sys::copy_string(name) };
    let mut totals = profiler.state.lock();
    let position = totals.len();
    let total = totals.entry(name).or_insert(LayerTotal { position, time: Duration::ZERO });
    total.time += Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default();
}
