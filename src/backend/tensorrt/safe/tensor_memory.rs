//! One tensor's memory. It is also an `IOutputAllocator`, for shapes that depend on the data.

use std::ffi::{c_char, c_void};
use std::ptr;

use cudarc::driver::sys::CUstream;
use parking_lot::{Mutex, MutexGuard};

use super::cuda::{Buffer, Gpu};
use crate::backend::tensorrt::sys::classes::IOutputAllocator;
use crate::backend::tensorrt::sys::tables::allocator;
use crate::backend::tensorrt::sys::{Abi, Callback, Dims, known_shape};
use crate::error::Result;

type Allocator = Callback<IOutputAllocator, Mutex<Contents>>;

pub struct Contents {
    pub buffer: Buffer,
    /// The tensor's shape in the current run, once it is known.
    pub shape: Option<Vec<usize>>,
}

pub struct TensorMemory(Box<Allocator>);

impl TensorMemory {
    pub fn new(abi: Abi, gpu: &Gpu) -> Result<Self> {
        let contents = Contents { buffer: Buffer::new(gpu, 0)?, shape: None };
        let mut callback = Allocator::new(abi, allocator::INFO, Mutex::new(contents));
        callback.set(allocator::VERSION_V8, interface_version);
        callback.set(allocator::REALLOCATE, reallocate);
        callback.set(allocator::REALLOCATE_ASYNC, reallocate_async);
        callback.set(allocator::NOTIFY_SHAPE, notify_shape);
        Ok(Self(callback))
    }

    /// The lock must be released before enqueueing, because TensorRT may then call the allocator.
    pub fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.state.lock()
    }

    pub fn as_allocator(&self) -> *mut IOutputAllocator {
        self.0.as_ptr()
    }
}

extern "C" fn interface_version(_this: *const Allocator) -> i32 {
    1
}

/// CUDA aligns its allocations to at least 256 bytes, which is the most that TensorRT asks for.
unsafe extern "C" fn reallocate(
    this: *const Allocator,
    _name: *const c_char,
    _current: *mut c_void,
    bytes: u64,
    _alignment: u64,
) -> *mut c_void {
    // SAFETY: only an execution context calls this, and it owns the allocator.
    let allocator = unsafe { &*this };
    let buffer = &mut allocator.state.lock().buffer;
    match buffer.reserve(bytes as usize) {
        Ok(()) => buffer.device_address(),
        Err(_) => ptr::null_mut(),
    }
}

/// The stream is ignored, because buffers are made on the only stream that there is.
unsafe extern "C" fn reallocate_async(
    this: *const Allocator,
    name: *const c_char,
    current: *mut c_void,
    bytes: u64,
    alignment: u64,
    _stream: CUstream,
) -> *mut c_void {
    // SAFETY: TensorRT calls both methods under the same conditions.
    unsafe { reallocate(this, name, current, bytes, alignment) }
}

unsafe extern "C" fn notify_shape(this: *const Allocator, _name: *const c_char, dims: *const Dims) {
    // SAFETY: only an execution context calls this, and it owns the allocator.
    let allocator = unsafe { &*this };
    // SAFETY: TensorRT passes a reference that is valid for the call.
    let sizes = unsafe { allocator.abi.read_dims(dims) };
    allocator.state.lock().shape = sizes.and_then(known_shape);
}
