//! The GPU: one stream, buffers that are kept between runs, and events to time them with.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Duration;

use cudarc::driver::sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
};
use cudarc::driver::sys::{self, CUevent_flags, CUstream, CUstreamCaptureMode};
use cudarc::driver::{
    CudaContext, CudaEvent, CudaGraph, CudaSlice, CudaStream, DevicePtr, PinnedHostSlice, result,
};
use tracing::{debug, trace};

use crate::backend::{Driver, GpuInfo};
use crate::error::{Error, ErrorKind, Result};
use crate::util::text;

/// Starts the driver, and returns how many GPUs there are.
fn start_driver() -> Result<usize> {
    // Any other call of cudarc panics if the driver's library is missing.
    // SAFETY: this only tries to load that library.
    if !unsafe { sys::is_culib_present() } {
        return Err(Error::new(
            ErrorKind::Runtime,
            "There is no NVIDIA driver on this machine, and an engine runs only on an NVIDIA GPU.",
            "Install the driver (start a container with `--gpus all`), or use another machine's \
             GPU with --remote.",
        ));
    }
    Ok(CudaContext::device_count()? as usize)
}

/// Describes the driver and its GPUs, without taking any of their memory.
pub fn driver() -> Result<Driver> {
    let gpus = (0..start_driver()?).map(gpu_info).collect::<Result<_>>()?;
    let mut cuda = 0;
    // SAFETY: the driver is loaded, and writes one integer.
    unsafe { sys::cuDriverGetVersion(&raw mut cuda) }.result()?;
    let cuda = format!("{}.{}", cuda / 1000, cuda % 1000 / 10);
    Ok(Driver { version: kernel_module_version(), cuda, gpus })
}

fn gpu_info(ordinal: usize) -> Result<GpuInfo> {
    let device = result::device::get(ordinal as i32)?;
    // SAFETY: the driver has just returned this device.
    let attribute = |which| unsafe { result::device::get_attribute(device, which) };
    let major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    Ok(GpuInfo {
        name: result::device::get_name(device)?,
        compute_capability: format!("{major}.{minor}"),
        // SAFETY: the driver has just returned this device.
        memory_bytes: unsafe { result::device::total_mem(device) }?,
    })
}

fn kernel_module_version() -> Option<String> {
    let description = std::fs::read_to_string("/proc/driver/nvidia/version").ok()?;
    let is_version =
        |word: &&str| word.contains('.') && word.split('.').all(|part| part.parse::<u32>().is_ok());
    description.split_whitespace().find(is_version).map(str::to_owned)
}

/// A GPU's CUDA context and the one stream that all work is enqueued on. Clones share both.
#[derive(Clone)]
pub struct Gpu {
    stream: Arc<CudaStream>,
}

impl Gpu {
    pub fn open(ordinal: usize) -> Result<Self> {
        let count = start_driver()?;
        if ordinal >= count {
            let gpus = text::counted(count, "GPU");
            return Err(Error::new(
                ErrorKind::Choice,
                format!("There is no GPU {ordinal}: this machine has {gpus}."),
                "GPUs are numbered from 0.",
            ));
        }
        let context = CudaContext::new(ordinal)?;
        // SAFETY: tracking orders work between streams, and all work here is on one.
        unsafe { context.disable_event_tracking() };
        debug!("Opened GPU {ordinal} of {count}");
        Ok(Self { stream: context.new_stream()? })
    }

    pub fn context(&self) -> &Arc<CudaContext> {
        self.stream.context()
    }

    pub fn name(&self) -> Result<String> {
        Ok(self.stream.context().name()?)
    }

    pub(super) fn stream(&self) -> CUstream {
        self.stream.cu_stream()
    }

    /// Waits for all work on the stream.
    pub(super) fn synchronize(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    /// Records the work that `enqueue` gives the stream, instead of doing it.
    pub(super) fn capture(&self, enqueue: impl FnOnce() -> Result<()>) -> Option<CudaGraph> {
        self.stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL).ok()?;
        let enqueued = enqueue();
        // The capture must end even after a failure, or the stream could not be used again.
        let graph = self.stream.end_capture(sys::CUgraphInstantiate_flags(0)).ok()?;
        enqueued.ok().and(graph)
    }
}

/// Device memory, and as much pinned host memory to copy it from and to. Both only ever grow.
pub struct Buffer {
    gpu: Gpu,
    device: CudaSlice<u8>,
    host: PinnedHostSlice<u8>,
}

impl Buffer {
    /// TensorRT wants a real address even for an empty tensor, and reads in whole vectors.
    const GRANULARITY: usize = 256;
    /// cudarc's default is write-combined memory, which the CPU reads very slowly.
    const HOST_MEMORY_FLAGS: u32 = 0;

    pub fn new(gpu: &Gpu, bytes: usize) -> Result<Self> {
        let bytes = bytes.max(1).next_multiple_of(Self::GRANULARITY);
        let device = gpu.stream.alloc_zeros(bytes)?;
        let context = gpu.stream.context();
        // SAFETY: the allocation is `bytes` long, and is zeroed before anything can read it.
        let host = unsafe {
            let mut host = context.alloc_pinned_with_flags::<u8>(bytes, Self::HOST_MEMORY_FLAGS)?;
            host.as_mut_ptr()?.write_bytes(0, bytes);
            host
        };
        Ok(Self { gpu: gpu.clone(), device, host })
    }

    /// Makes room for `bytes`. If that takes new memory, the contents and addresses are lost.
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        if bytes > self.device.len() {
            trace!("A buffer grows from {} to {bytes} bytes", self.device.len());
            *self = Self::new(&self.gpu, bytes)?;
            // The memory comes in stream order, and TensorRT may use it from streams of its own.
            self.gpu.synchronize()?;
        }
        Ok(())
    }

    pub fn device_address(&self) -> *mut c_void {
        self.device.device_ptr(&self.gpu.stream).0 as *mut c_void
    }

    pub fn host(&mut self) -> Result<&mut [u8]> {
        Ok(self.host.as_mut_slice()?)
    }

    /// # Safety
    /// The buffer must not be used or dropped until [`Gpu::synchronize`] has returned.
    pub unsafe fn enqueue_upload(&mut self, bytes: usize) -> Result<()> {
        let device = self.device_address() as u64;
        let stream = self.gpu.stream();
        // SAFETY: both sides are equally long, so slicing one bounds the other. The caller waits.
        Ok(unsafe { result::memcpy_htod_async(device, &self.host()?[..bytes], stream) }?)
    }

    /// # Safety
    /// As for [`Self::enqueue_upload`].
    pub unsafe fn enqueue_download(&mut self, bytes: usize) -> Result<()> {
        let device = self.device_address() as u64;
        let stream = self.gpu.stream();
        // SAFETY: both sides are equally long, so slicing one bounds the other. The caller waits.
        Ok(unsafe { result::memcpy_dtoh_async(&mut self.host()?[..bytes], device, stream) }?)
    }
}

/// A point in the stream's work, by the GPU's clock.
pub struct Event {
    gpu: Gpu,
    event: CudaEvent,
}

impl Event {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let event = gpu.stream.context().new_event(Some(CUevent_flags::CU_EVENT_DEFAULT))?;
        Ok(Self { gpu: gpu.clone(), event })
    }

    pub fn record(&self) -> Result<()> {
        Ok(self.event.record(&self.gpu.stream)?)
    }

    pub fn time_until(&self, later: &Self) -> Result<Duration> {
        let milliseconds = self.event.elapsed_ms(&later.event)?;
        Ok(Duration::from_secs_f32(milliseconds.max(0.0) / 1000.0))
    }
}
