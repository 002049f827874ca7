//! Following TensorRT's objects from the runtime to each run, by replacing slots of their vtables.
//!
//! ```text
//! createInferRuntime ─▶ runtime ─deserialize─▶ engine ─create context─▶ context ─enqueue─▶ Run
//! ```

use std::cell::Cell;
use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::{mem, ptr};

use crate::engine::Engine;
use crate::release::{Object, Release};
use crate::run::Run;
use crate::{guarded, spool, system};

const FACTORY: &CStr = c"createInferRuntime_INTERNAL";

/// Every method that is replaced takes at most three pointers or numbers, and returns one.
type Method = unsafe extern "C" fn(usize, usize, usize, usize) -> usize;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Runtime,
    Engine,
    Context,
}

/// The replacement at each place here is `replacement::<PLACE>`.
const METHODS: [(Class, &str, Method); 10] = [
    (Class::Runtime, "deserialize", replacement::<0>),
    (Class::Runtime, "deserialize-stream", replacement::<1>),
    (Class::Runtime, "deserialize-stream-v2", replacement::<2>),
    (Class::Runtime, "load-runtime", replacement::<3>),
    (Class::Engine, "create-context", replacement::<4>),
    (Class::Engine, "create-bare-context", replacement::<5>),
    (Class::Engine, "create-configured-context", replacement::<6>),
    (Class::Context, "enqueue-v3", replacement::<7>),
    (Class::Context, "enqueue-v2", replacement::<8>),
    (Class::Context, "execute-v2", replacement::<9>),
];

#[derive(Default)]
struct Known {
    /// By the vtable's address, and the method's place in `METHODS`.
    originals: HashMap<(usize, usize), (Method, &'static Release)>,
    /// Each engine and each context, with its engine. A new object replaces any at its address.
    engines: HashMap<Object, Arc<Engine>>,
}

fn known() -> MutexGuard<'static, Known> {
    static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

thread_local! {
    /// TensorRT's methods call each other, and only the program's own call counts.
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// # Safety
/// As for TensorRT's function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn createInferRuntime_INTERNAL(
    logger: *mut c_void,
    version: i32,
) -> *mut c_void {
    type Factory = unsafe extern "C" fn(*mut c_void, i32) -> *mut c_void;
    let Some(real) = real_factory() else { return ptr::null_mut() };
    // SAFETY: this is the function that the program meant to call.
    let runtime = unsafe { mem::transmute::<*mut c_void, Factory>(real)(logger, version) };
    guarded(|| {
        let library = system::library_at(real)?;
        let get_version = system::symbol_of(library, c"getInferLibVersion")?;
        // SAFETY: every release declares this function with this signature.
        let version =
            unsafe { mem::transmute::<*mut c_void, extern "C" fn() -> u32>(get_version) }();
        let Some(release) = Release::find(library, version) else {
            spool::note("unknown-release");
            return None;
        };
        // With no driver, some releases return a small number that is no object.
        // SAFETY: anything else is a runtime of that release.
        unsafe {
            follow(
                Object::behind(Some(runtime).filter(|own| own.addr() > 0xffff)?)?,
                Class::Runtime,
                Box::leak(Box::new(release)),
            )
        };
        Some(())
    });
    runtime
}

/// Python loads TensorRT for its bindings alone, so the caller's libraries are searched too.
fn real_factory() -> Option<*mut c_void> {
    let own = system::library_at(real_factory as *const c_void);
    let of_caller = |library| {
        system::symbol_of(library, FACTORY).filter(|&found| system::library_at(found) != own)
    };
    let next = Some(system::next_symbol(FACTORY)).filter(|found| !found.is_null());
    next.or_else(|| system::calling_libraries().into_iter().find_map(of_caller))
}

/// Replaces the methods of an object's class, unless that has been done.
///
/// # Safety
/// The object is a live one of this class and release.
unsafe fn follow(object: Object, class: Class, release: &'static Release) {
    let mut known = known();
    for (place, (_, name, replacement)) in
        METHODS.into_iter().enumerate().filter(|(_, own)| own.0 == class)
    {
        let Some(slot) = release.number(name) else { continue };
        // SAFETY: the slot is this release's. Another thread that meets the replacement waits for
        // the lock, and then finds the original.
        unsafe {
            let vtable = object.vtable();
            let entry = vtable.add(slot);
            if *entry != replacement as usize && system::make_writable(entry) {
                known.originals.insert((vtable.addr(), place), (*entry.cast::<Method>(), release));
                entry.write_volatile(replacement as usize);
            }
        }
    }
}

unsafe extern "C" fn replacement<const PLACE: usize>(
    this: usize,
    a: usize,
    b: usize,
    c: usize,
) -> usize {
    let (class, name, _) = METHODS[PLACE];
    let object = Object(this);
    // SAFETY: only an object whose vtable `follow` has changed comes here, with the arguments of
    // the method that was replaced.
    unsafe {
        let (original, release) = known().originals[&(object.vtable().addr(), PLACE)];
        if IS_INSIDE.replace(true) {
            return original(this, a, b, c);
        }
        let run = (class == Class::Context && !spool::is_full())
            .then(|| guarded(|| begin(object, name, [a, b])));
        let result = original(this, a, b, c);
        guarded(|| match run.flatten().flatten() {
            // A `bool` fills only the lowest byte of its register.
            Some(run) if result as u8 != 0 => run.finish(),
            _ if class == Class::Context => {}
            _ => _ = adopt(object, class, name, release, result, b),
        });
        IS_INSIDE.set(false);
        result
    }
}

/// # Safety
/// The arguments are those of this method of a live context.
unsafe fn begin(context: Object, method: &str, [first, second]: [usize; 2]) -> Option<Run> {
    let (bindings, stream) = match method {
        "enqueue-v3" => (0, first),
        "enqueue-v2" => (first, second),
        _ => (first, 0),
    };
    if bindings == 0 && method != "enqueue-v3" {
        return None;
    }
    let engine = known().engines.get(&context)?.clone();
    // SAFETY: the context was made by this engine.
    unsafe { Run::begin(engine, context, stream as _, bindings as _) }
}

/// Follows the object that a runtime or an engine has made.
///
/// # Safety
/// `made` is what this method of `maker` has returned, and `second` was its second argument.
unsafe fn adopt(
    maker: Object,
    class: Class,
    method: &str,
    release: &'static Release,
    made: usize,
    second: usize,
) -> Option<()> {
    // SAFETY: each of the methods returns null, or a new object of the class that is named here.
    unsafe {
        let made = Object::behind(made as _)?;
        if method == "load-runtime" {
            follow(made, Class::Runtime, release);
            return Some(());
        }
        known().engines.remove(&made);
        let (engine, class) = match class {
            Class::Runtime => (
                Arc::new(Engine::read(made, release, (method == "deserialize").then_some(second))?),
                Class::Engine,
            ),
            Class::Engine | Class::Context => {
                (known().engines.get(&maker)?.clone(), Class::Context)
            }
        };
        known().engines.insert(made, engine);
        follow(made, class, release);
    }
    Some(())
}
