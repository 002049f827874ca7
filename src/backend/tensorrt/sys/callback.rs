//! Being called by TensorRT, as if by one of its C++ interfaces.

use std::ffi::{c_char, c_void};
use std::marker::PhantomData;
use std::ptr;

use super::abi::{Abi, Method};
use super::call::Arguments;
use super::classes::Interface;

/// A vtable is preceded by an offset and a pointer to its type's information.
const PREAMBLE_WORDS: usize = 2;
/// No interface has more methods.
const SLOTS: usize = 10;

/// What `getInterfaceInfo` returns.
#[repr(C)]
pub struct InterfaceInfo {
    kind: *const c_char,
    major: i32,
    minor: i32,
}

/// A Rust value that TensorRT takes for an object of the interface `I`.
#[repr(C)]
pub struct Callback<I, T> {
    /// Points into `words`, past the preamble.
    vtable: *const *const c_void,
    words: Vec<*const c_void>,
    interface: PhantomData<I>,
    pub abi: Abi,
    pub state: T,
}

// The state is `Sync` because TensorRT may call from any thread.
impl<I: Interface, T: Sync> Callback<I, T> {
    /// Every method does nothing and returns 0 until [`Self::set`] replaces it. That serves for
    /// the destructors, which TensorRT does not call, and for `getAPILanguage`, where 0 is C++.
    pub fn new(abi: Abi, get_interface_info: Method<I, (), InterfaceInfo>, state: T) -> Box<Self> {
        extern "C" fn do_nothing() -> usize {
            0
        }
        let mut words = vec![do_nothing as *const c_void; PREAMBLE_WORDS + SLOTS];
        words[..PREAMBLE_WORDS].fill(ptr::null());
        let vtable = words.as_ptr().wrapping_add(PREAMBLE_WORDS);
        let mut callback = Box::new(Self { vtable, words, interface: PhantomData, abi, state });
        if cfg!(windows) {
            let method =
                get_interface_info.called_as::<(*mut InterfaceInfo,), *mut InterfaceInfo>();
            callback.set(method, Self::write_interface_info);
        } else {
            callback.set(get_interface_info, Self::interface_info);
        }
        callback
    }

    /// Implements one method. Does nothing if this release lacks it.
    pub fn set<A: Arguments, R>(
        &mut self,
        method: Method<I, A, R>,
        function: A::Function<Self, R>,
    ) {
        if let Some(slot) = self.abi.slot(&method) {
            // SAFETY: every `Function` is a plain function pointer.
            self.words[PREAMBLE_WORDS + slot] = unsafe { std::mem::transmute_copy(&function) };
            self.vtable = self.words.as_ptr().wrapping_add(PREAMBLE_WORDS);
        }
    }

    pub fn as_ptr(&self) -> *mut I {
        ptr::from_ref(self).cast_mut().cast()
    }

    extern "C" fn interface_info(_this: *const Self) -> InterfaceInfo {
        InterfaceInfo { kind: I::NAME.as_ptr(), major: 1, minor: 0 }
    }

    /// MSVC's methods return a struct through an address that comes after `this`.
    unsafe extern "C" fn write_interface_info(
        this: *const Self,
        result: *mut InterfaceInfo,
    ) -> *mut InterfaceInfo {
        // SAFETY: the caller passes room for the result.
        unsafe { result.write(Self::interface_info(this)) };
        result
    }
}
