//! Reading device memory through the driver that the program has loaded.

use std::ffi::{CStr, c_void};
use std::{mem, ptr};

use crate::system;

pub type Stream = *mut c_void;

const POINTER_ATTRIBUTE_CONTEXT: usize = 1;
const CAPTURE_MODE_RELAXED: i32 = 2;

/// Calls a driver function that takes up to four pointers or numbers. Returns whether it succeeded.
///
/// # Safety
/// The arguments suit the function.
unsafe fn call(name: &CStr, arguments: [usize; 4]) -> bool {
    type Function = unsafe extern "C" fn(usize, usize, usize, usize) -> i32;
    let Some(function) = system::symbol_of(c"libcuda.so.1", name) else { return false };
    let [a, b, c, d] = arguments;
    // SAFETY: the caller vouches for the arguments, and those that are too many are left alone.
    unsafe { mem::transmute::<*mut c_void, Function>(function)(a, b, c, d) == 0 }
}

fn out<T>(place: &mut T) -> usize {
    ptr::from_mut(place) as usize
}

/// While it lives, this thread may wait for a stream and copy from the device.
pub struct Access {
    stream: Stream,
    capture_mode: i32,
    has_pushed_context: bool,
}

impl Access {
    /// `address` is any device address that the run uses.
    pub fn new(stream: Stream, address: usize) -> Self {
        let mut capture_mode = CAPTURE_MODE_RELAXED;
        let mut context = 0_usize;
        // SAFETY: each pointer is to a variable of the type that the function writes.
        let has_pushed_context = unsafe {
            // Otherwise waiting here would spoil a graph that another thread is capturing.
            call(c"cuThreadExchangeStreamCaptureMode", [out(&mut capture_mode), 0, 0, 0]);
            // A thread that has not called CUDA yet has no context.
            call(c"cuCtxGetCurrent", [out(&mut context), 0, 0, 0])
                && context == 0
                && call(
                    c"cuPointerGetAttribute",
                    [out(&mut context), POINTER_ATTRIBUTE_CONTEXT, address, 0],
                )
                && call(c"cuCtxPushCurrent_v2", [context, 0, 0, 0])
        };
        Self { stream, capture_mode, has_pushed_context }
    }

    /// Whether the stream is capturing a CUDA graph, which waiting for it would break.
    pub fn is_being_captured(&self) -> bool {
        let mut status = 0_i32;
        // SAFETY: the stream is the one that the program is enqueueing on.
        let is_known =
            unsafe { call(c"cuStreamIsCapturing", [self.stream as usize, out(&mut status), 0, 0]) };
        !is_known || status != 0
    }

    /// The start and the length of the allocation that an address lies in.
    pub fn allocation_of(&self, address: usize) -> Option<(usize, usize)> {
        let (mut start, mut length) = (0_usize, 0_usize);
        // SAFETY: the address is only looked up.
        let is_known = unsafe {
            call(c"cuMemGetAddressRange_v2", [out(&mut start), out(&mut length), address, 0])
        };
        is_known.then_some((start, length))
    }

    /// Copies the bytes once the stream's work so far is done.
    pub fn read(&self, address: usize, count: usize) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(count).ok()?;
        bytes.resize(count, 0);
        let stream = self.stream as usize;
        // SAFETY: the driver checks the device's address, and the copy ends before `bytes` does.
        let is_copied = unsafe {
            call(c"cuMemcpyDtoHAsync_v2", [bytes.as_mut_ptr() as usize, address, count, stream])
                && call(c"cuStreamSynchronize", [stream, 0, 0, 0])
        };
        is_copied.then_some(bytes)
    }
}

impl Drop for Access {
    fn drop(&mut self) {
        // SAFETY: these undo what `new` did.
        unsafe {
            if self.has_pushed_context {
                call(c"cuCtxPopCurrent_v2", [out(&mut 0_usize), 0, 0, 0]);
            }
            call(c"cuThreadExchangeStreamCaptureMode", [out(&mut self.capture_mode), 0, 0, 0]);
        }
    }
}
