//! TensorRT's `IProgressMonitor`, whose nested phases become one share of the whole build.

use std::ffi::c_char;

use parking_lot::Mutex;

use crate::backend::tensorrt::sys::classes::IProgressMonitor;
use crate::backend::tensorrt::sys::tables::monitor;
use crate::backend::tensorrt::sys::{self, Abi, Callback};
use crate::backend::{Event, Listener, Progress};

type MonitorCallback<'a> = Callback<IProgressMonitor, State<'a>>;

struct Phase {
    name: String,
    steps: f32,
    steps_done: f32,
}

struct State<'a> {
    /// The phases that have started and not finished, outermost first.
    phases: Mutex<Vec<Phase>>,
    listener: Listener<'a>,
}

impl State<'_> {
    /// Changes the phases, and tells the listener how far the build now is.
    fn update(&self, change: impl FnOnce(&mut Vec<Phase>)) {
        let mut phases = self.phases.lock();
        change(&mut phases);
        // The outermost phase is the whole build, so the name of the next one says more.
        let Some(named) = phases.get(1).or(phases.first()) else { return };
        let mut share = 0.0;
        for phase in phases.iter().rev() {
            share = ((phase.steps_done + share) / phase.steps).min(1.0);
        }
        let progress = Progress { doing: named.name.clone(), share: Some(share) };
        (self.listener)(Event::Progress(progress));
    }
}

pub struct ProgressMonitor<'a>(Box<MonitorCallback<'a>>);

impl<'a> ProgressMonitor<'a> {
    pub fn new(abi: Abi, listener: Listener<'a>) -> Self {
        let state = State { phases: Mutex::default(), listener };
        let mut callback = MonitorCallback::new(abi, monitor::INFO, state);
        callback.set(monitor::PHASE_START, phase_start);
        callback.set(monitor::STEP_COMPLETE, step_complete);
        callback.set(monitor::PHASE_FINISH, phase_finish);
        Self(callback)
    }

    pub fn as_ptr(&self) -> *mut IProgressMonitor {
        self.0.as_ptr()
    }
}

unsafe extern "C" fn phase_start(
    this: *const MonitorCallback,
    name: *const c_char,
    _parent: *const c_char,
    steps: i32,
) {
    // SAFETY: TensorRT gets the monitor from a builder configuration, which owns it.
    let monitor = unsafe { &*this };
    // SAFETY: TensorRT passes a C string.
    let name = unsafe { sys::copy_string(name) };
    let phase = Phase { name, steps: steps.max(1) as f32, steps_done: 0.0 };
    monitor.state.update(|phases| phases.push(phase));
}

/// Always tells TensorRT to go on. Cancelling kills the worker instead, which serves every version.
unsafe extern "C" fn step_complete(
    this: *const MonitorCallback,
    name: *const c_char,
    step: i32,
) -> bool {
    // SAFETY: TensorRT gets the monitor from a builder configuration, which owns it.
    let monitor = unsafe { &*this };
    // SAFETY: TensorRT passes a C string.
    let name = unsafe { sys::copy_string(name) };
    monitor.state.update(|phases| {
        for phase in phases.iter_mut().filter(|phase| phase.name == name) {
            phase.steps_done = step as f32 + 1.0;
        }
    });
    true
}

unsafe extern "C" fn phase_finish(this: *const MonitorCallback, name: *const c_char) {
    // SAFETY: TensorRT gets the monitor from a builder configuration, which owns it.
    let monitor = unsafe { &*this };
    // SAFETY: TensorRT passes a C string.
    let name = unsafe { sys::copy_string(name) };
    monitor.state.update(|phases| phases.retain(|phase| phase.name != name));
}
