//! Calling a virtual method of one of TensorRT's objects.

use std::ffi::c_void;
use std::ptr::NonNull;

use super::abi::{Abi, Method};
use super::classes::{Class, Deletable};
use super::dims::{Dims, Dims32, Dims64};

/// A virtual destructor takes two slots, and the second one also frees the object's memory.
const DELETING_DESTRUCTOR_SLOT: usize = 1;

/// Points to an object of class `C`, and accepts only that class's methods. It owns nothing.
pub struct Handle<C> {
    pointer: NonNull<C>,
    abi: Abi,
}

impl<C: Class> Handle<C> {
    /// Returns `None` for a null pointer, which is how TensorRT reports that it made no object.
    ///
    /// # Safety
    /// `pointer` is null, or is an object from `abi`'s library that outlives the handle.
    pub unsafe fn new(pointer: *mut C, abi: Abi) -> Option<Self> {
        NonNull::new(pointer).map(|pointer| Self { pointer, abi })
    }

    pub fn as_ptr(&self) -> *mut C {
        self.pointer.as_ptr()
    }

    pub fn abi(&self) -> Abi {
        self.abi
    }

    /// Panics if the release lacks the method, so ask [`Abi::has`] about an optional one first.
    ///
    /// # Safety
    /// Each pointer among the arguments is valid for as long as the method or the object uses it.
    pub unsafe fn call<A: Arguments, R>(&self, method: Method<C, A, R>, arguments: A) -> R {
        let slot = self.abi.slot(&method).expect("this release has the method");
        let mut this = self.as_ptr().cast::<c_void>();
        if C::FORWARDS_TO_IMPLEMENTATION {
            // SAFETY: the object is alive, and its second word points to its implementation.
            this = unsafe { *this.cast::<*mut c_void>().add(1) };
        }
        // SAFETY: the generator checked this slot's signature, and the caller the arguments.
        unsafe { call_slot(this, slot, arguments) }
    }

    /// Calls a method that returns a `Dims`. Returns `None` for TensorRT's "no such shape".
    ///
    /// # Safety
    /// As for [`Self::call`].
    pub unsafe fn call_for_dims<A: Arguments>(
        &self,
        method: Method<C, A, Dims>,
        arguments: A,
    ) -> Option<Vec<i64>> {
        // The result is declared by value, because x86-64 and aarch64 pass the hidden pointer to it
        // in different registers.
        // SAFETY: this is the same method, with the result at this release's width.
        unsafe {
            if self.abi.has_32_bit_dims() {
                self.call(Method::<C, A, Dims32>::new(method.entries), arguments).sizes()
            } else {
                self.call(Method::<C, A, Dims64>::new(method.entries), arguments).sizes()
            }
        }
    }
}

impl<C: Deletable> Handle<C> {
    /// # Safety
    /// The caller owns the object, and nothing uses it or this handle afterwards.
    pub unsafe fn delete(&mut self) {
        // SAFETY: a `Deletable` class begins with its destructor. That is in the vtable of the
        // public object, not of its implementation.
        unsafe { call_slot::<(), ()>(self.as_ptr().cast(), DELETING_DESTRUCTOR_SLOT, ()) }
    }
}

/// # Safety
/// `this` is a live C++ object whose virtual method in `slot` has this signature.
unsafe fn call_slot<A: Arguments, R>(this: *mut c_void, slot: usize, arguments: A) -> R {
    // SAFETY: an object begins with a pointer to its table of function pointers.
    unsafe {
        let vtable = *this.cast::<*const A::Function<c_void, R>>();
        arguments.pass_to(*vtable.add(slot), this)
    }
}

/// A tuple of a method's arguments, without `this`.
pub trait Arguments {
    /// The function pointer that takes `this` and then these arguments.
    type Function<This, R>: Copy;

    /// # Safety
    /// As for calling `function`.
    unsafe fn pass_to<This, R>(self, function: Self::Function<This, R>, this: *const This) -> R;
}

macro_rules! arguments {
    ($(($($name:ident: $type:ident),*))+) => {$(
        impl<$($type),*> Arguments for ($($type,)*) {
            type Function<This, R> = unsafe extern "C" fn(*const This, $($type),*) -> R;

            unsafe fn pass_to<This, R>(
                self,
                function: Self::Function<This, R>,
                this: *const This,
            ) -> R {
                let ($($name,)*) = self;
                // SAFETY: the caller vouches for the function and its arguments.
                unsafe { function(this, $($name),*) }
            }
        }
    )+};
}

arguments! {
    ()
    (a: A)
    (a: A, b: B)
    (a: A, b: B, c: C)
    (a: A, b: B, c: C, d: D)
    (a: A, b: B, c: C, d: D, e: E)
}
