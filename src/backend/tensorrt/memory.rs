//! One tensor's memory. It is also an `IOutputAllocator`, for outputs whose shape depends on the data.

use std::ptr;

use parking_lot::{Mutex, MutexGuard};

use super::abi::{Abi, Callback, InterfaceInfo, Pointer, Text};
use super::cuda::{Buffer, Gpu};
use super::tables::allocator;
use crate::error::Result;

pub struct Contents {
    pub buffer: Buffer,
    /// The tensor's shape in the current run, once it is known.
    pub shape: Option<Vec<usize>>,
}

pub struct Memory(Box<Callback<Mutex<Contents>>>);

impl Memory {
    pub fn new(abi: Abi, gpu: &Gpu) -> Result<Self> {
        let contents = Contents { buffer: Buffer::new(gpu, 0)?, shape: None };
        let mut callback = Callback::new(abi, Mutex::new(contents));
        callback.set(allocator::INFO, info);
        callback.set(allocator::VERSION_V8, version);
        callback.set(allocator::REALLOCATE, reallocate);
        callback.set(allocator::REALLOCATE_ASYNC, reallocate_async);
        callback.set(allocator::NOTIFY_SHAPE, notify_shape);
        Ok(Self(callback))
    }

    /// Must be let go before enqueueing, when TensorRT may call back.
    pub fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.state.lock()
    }

    pub fn as_allocator(&self) -> Pointer {
        self.0.pointer()
    }
}

/// `None` while any axis is unknown.
pub fn known_shape(axes: Option<Vec<i64>>) -> Option<Vec<usize>> {
    axes?.into_iter().map(|axis| usize::try_from(axis).ok()).collect()
}

unsafe extern "C" fn info(_: Pointer) -> InterfaceInfo {
    InterfaceInfo { kind: c"IOutputAllocator".as_ptr(), major: 1, minor: 0 }
}

unsafe extern "C" fn version(_: Pointer) -> i32 {
    1
}

/// CUDA's allocations are aligned to 256 bytes at least, which is the most that TensorRT asks.
unsafe extern "C" fn reallocate(this: Pointer, _: Text, _: Pointer, bytes: u64, _: u64) -> Pointer {
    // SAFETY: the runner drops its context, the only caller, before its memory.
    let (contents, _) = unsafe { Callback::<Mutex<Contents>>::from_this(this) };
    let buffer = &mut contents.lock().buffer;
    buffer.reserve(bytes as usize).map_or(ptr::null_mut(), |()| buffer.device_address())
}

unsafe extern "C" fn reallocate_async(
    this: Pointer,
    name: Text,
    current: Pointer,
    bytes: u64,
    alignment: u64,
    _: Pointer,
) -> Pointer {
    // SAFETY: the same call, on the one stream that buffers are made on anyway.
    unsafe { reallocate(this, name, current, bytes, alignment) }
}

unsafe extern "C" fn notify_shape(this: Pointer, _: Text, dims: Pointer) {
    // SAFETY: `this` as in `reallocate`; `dims` is a reference from TensorRT.
    unsafe {
        let (contents, abi) = Callback::<Mutex<Contents>>::from_this(this);
        contents.lock().shape = known_shape(abi.read_dims(dims));
    }
}
