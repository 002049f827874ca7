//! TensorRT's `IProgressMonitor`: nested phases of steps, turned into one share of the whole.

use parking_lot::Mutex;

use super::abi::{Abi, Callback, InterfaceInfo, Pointer, Text};
use super::logger::string_from;
use super::tables::monitor;
use crate::backend::{Event, Listener, Progress};

struct Phase {
    name: String,
    steps: f32,
    done: f32,
}

pub struct Monitor<'a> {
    /// Those that have started and not finished, outermost first.
    phases: Mutex<Vec<Phase>>,
    listener: Listener<'a>,
}

impl<'a> Monitor<'a> {
    pub fn new(abi: Abi, listener: Listener<'a>) -> Box<Callback<Self>> {
        let mut callback = Callback::new(abi, Self { phases: Mutex::default(), listener });
        callback.set(monitor::INFO, info);
        callback.set(monitor::PHASE_START, phase_start);
        callback.set(monitor::STEP_COMPLETE, step_complete);
        callback.set(monitor::PHASE_FINISH, phase_finish);
        callback
    }

    /// # Safety
    /// `this` is a live monitor, and `name` a C string.
    unsafe fn change(this: Pointer, name: Text, change: impl FnOnce(&mut Vec<Phase>, String)) {
        // SAFETY: the caller's promise.
        let ((monitor, _), name) =
            unsafe { (Callback::<Self>::from_this(this), string_from(name)) };
        let mut phases = monitor.phases.lock();
        change(&mut phases, name);
        if let Some(shown) = phases.get(1).or(phases.first()) {
            let share = phases
                .iter()
                .rev()
                .fold(0.0, |inner, phase| ((phase.done + inner) / phase.steps).min(1.0));
            (monitor.listener)(Event::Progress(Progress {
                doing: shown.name.clone(),
                share: Some(share),
            }));
        }
    }
}

unsafe extern "C" fn info(_: Pointer) -> InterfaceInfo {
    InterfaceInfo { kind: c"IProgressMonitor".as_ptr(), major: 1, minor: 0 }
}

unsafe extern "C" fn phase_start(this: Pointer, name: Text, _: Text, steps: i32) {
    let phase = |name| Phase { name, steps: steps.max(1) as f32, done: 0.0 };
    // SAFETY: the builder keeps its monitor until the build is over, and TensorRT passes C strings.
    unsafe { Monitor::change(this, name, |phases, name| phases.push(phase(name))) }
}

/// Returns whether to go on. Cancelling kills the worker instead, which serves every version.
unsafe extern "C" fn step_complete(this: Pointer, name: Text, step: i32) -> bool {
    let advance = |phases: &mut Vec<Phase>, name| {
        phases
            .iter_mut()
            .filter(|phase| phase.name == name)
            .for_each(|phase| phase.done = step as f32 + 1.0);
    };
    // SAFETY: as in `phase_start`.
    unsafe { Monitor::change(this, name, advance) };
    true
}

unsafe extern "C" fn phase_finish(this: Pointer, name: Text) {
    // SAFETY: as in `phase_start`.
    unsafe { Monitor::change(this, name, |phases, name| phases.retain(|phase| phase.name != name)) }
}
