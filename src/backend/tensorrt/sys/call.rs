//! Calling a virtual method of one of TensorRT's objects.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::abi::{Abi, Method};
use super::classes::{Class, Deletable};
use super::dims::{Dims, Dims32, Dims64};

/// In the Itanium ABI a destructor takes two slots, and the second one also frees the memory.
const DELETING_DESTRUCTOR_SLOT: usize = 1;
/// In MSVC's it takes one, and frees the memory if it is given this.
const DELETE_FLAG: u32 = 1;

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
        let (this, slot) = self.locate(&method);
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
        // SAFETY: this is the same method, with the result at this release's width.
        unsafe {
            if self.abi.has_32_bit_dims() {
                self.call_for_struct(method.called_as::<A, Dims32>(), arguments).sizes()
            } else {
                self.call_for_struct(method.called_as::<A, Dims64>(), arguments).sizes()
            }
        }
    }

    /// # Safety
    /// As for [`Self::call`].
    unsafe fn call_for_struct<A: Arguments, R>(&self, method: Method<C, A, R>, arguments: A) -> R {
        if !cfg!(windows) {
            // It is declared by value, because x86-64 and aarch64 pass the hidden pointer to the
            // result in different registers.
            // SAFETY: the caller vouches for the arguments.
            return unsafe { self.call(method, arguments) };
        }
        let mut result = MaybeUninit::<R>::uninit();
        // SAFETY: MSVC's methods take the result's address after `this`, and fill all of it.
        unsafe {
            let (this, slot) = self.locate(&method);
            arguments.pass_with_result(
                *vtable_of::<*const c_void>(this).add(slot),
                this,
                result.as_mut_ptr(),
            );
            result.assume_init()
        }
    }

    /// Returns the object that has a method in its vtable, and the slot there.
    fn locate<A, R>(&self, method: &Method<C, A, R>) -> (*mut c_void, usize) {
        let slot = self.abi.slot(method).expect("this release has the method");
        let mut this = self.as_ptr().cast::<c_void>();
        if C::FORWARDS_TO_IMPLEMENTATION {
            // SAFETY: the object is alive, and its second word points to its implementation.
            this = unsafe { *this.cast::<*mut c_void>().add(1) };
        }
        (this, slot)
    }
}

impl<C: Deletable> Handle<C> {
    /// # Safety
    /// The caller owns the object, and nothing uses it or this handle afterwards.
    pub unsafe fn delete(&mut self) {
        // SAFETY: a `Deletable` class begins with its destructor. That is in the vtable of the
        // public object, not of its implementation.
        unsafe {
            if cfg!(windows) {
                call_slot::<_, *mut c_void>(self.as_ptr().cast(), 0, (DELETE_FLAG,));
            } else {
                call_slot::<(), ()>(self.as_ptr().cast(), DELETING_DESTRUCTOR_SLOT, ());
            }
        }
    }
}

/// # Safety
/// `this` is a live C++ object whose virtual method in `slot` has this signature.
unsafe fn call_slot<A: Arguments, R>(this: *mut c_void, slot: usize, arguments: A) -> R {
    // SAFETY: the caller vouches for the object and the slot.
    unsafe { arguments.pass_to(*vtable_of::<A::Function<c_void, R>>(this).add(slot), this) }
}

/// # Safety
/// `this` is a live C++ object that has virtual methods.
unsafe fn vtable_of<Function>(this: *mut c_void) -> *const Function {
    // SAFETY: an object begins with a pointer to its table of function pointers.
    unsafe { *this.cast() }
}

/// A tuple of a method's arguments, without `this`.
pub trait Arguments {
    /// The function pointer that takes `this` and then these arguments.
    type Function<This, R>: Copy;

    /// # Safety
    /// As for calling `function`.
    unsafe fn pass_to<This, R>(self, function: Self::Function<This, R>, this: *const This) -> R;

    /// # Safety
    /// `function` takes `this`, `result` and then these arguments, and may be called with them.
    unsafe fn pass_with_result<R>(self, function: *const c_void, this: *mut c_void, result: *mut R);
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

            unsafe fn pass_with_result<R>(
                self,
                function: *const c_void,
                this: *mut c_void,
                result: *mut R,
            ) {
                let ($($name,)*) = self;
                // SAFETY: the caller vouches for the function's signature and its arguments.
                unsafe {
                    let function: unsafe extern "C" fn(*mut c_void, *mut R, $($type),*) -> *mut R =
                        std::mem::transmute(function);
                    function(this, result, $($name),*);
                }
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
