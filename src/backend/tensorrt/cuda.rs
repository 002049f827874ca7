//! The GPU: one stream, buffers that are kept between runs, and events to time it.

use std::sync::Arc;
use std::time::Duration;

use cudarc::driver::sys::{self, CUevent_flags, CUresult};
use cudarc::driver::{
    CudaContext, CudaEvent, CudaGraph, CudaSlice, CudaStream, DevicePtr, DriverError,
    PinnedHostSlice, result,
};

use super::abi::Pointer;
use crate::backend::{Driver, GpuInfo};
use crate::error::{Error, ErrorKind, Remedy, Result};
use crate::util::text;

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        let (cause, next_step) = match error.0 {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => return out_of_memory(),
            CUresult::CUDA_ERROR_NO_DEVICE | CUresult::CUDA_ERROR_STUB_LIBRARY => (
                "The NVIDIA driver finds no GPU.".to_owned(),
                "Check nvidia-smi and CUDA_VISIBLE_DEVICES. Start a container with --gpus all.",
            ),
            code => (
                format!("CUDA failed with {code:?}."),
                "Retry. If it repeats, check that nvidia-smi works; after a driver update, reboot.",
            ),
        };
        // Many of CUDA's errors stick to the process for good.
        Self::new(crate::error::ErrorKind::Runtime, cause, next_step)
            .with_remedy(Remedy::FreshWorker)
    }
}

pub fn out_of_memory() -> Error {
    Error::new(
        ErrorKind::Runtime,
        "The GPU is out of memory.",
        "Close other programs that use it (nvidia-smi lists them), or use a smaller size or batch.",
    )
}

/// Returns how many GPUs there are.
fn start_driver() -> Result<usize> {
    // SAFETY: this only tries to load the driver's library. Without it, cudarc panics.
    if !unsafe { sys::is_culib_present() } {
        return Err(Error::new(
            ErrorKind::Runtime,
            "There is no NVIDIA driver on this machine, and an engine runs only on an NVIDIA GPU.",
            "Install the driver (start a container with --gpus all), or use another machine's GPU with --remote.",
        ));
    }
    Ok(CudaContext::device_count()? as usize)
}

/// Asks the driver, without taking any GPU's memory.
pub fn driver() -> Result<Driver> {
    use sys::CUdevice_attribute::{
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR as MAJOR,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR as MINOR,
    };
    let gpu = |ordinal| {
        let device = result::device::get(ordinal as i32)?;
        // SAFETY: the driver has just named this device.
        let (major, minor, memory_bytes) = unsafe {
            let attribute = |which| result::device::get_attribute(device, which);
            (attribute(MAJOR)?, attribute(MINOR)?, result::device::total_mem(device)?)
        };
        Ok(GpuInfo {
            name: result::device::get_name(device)?,
            compute_capability: format!("{major}.{minor}"),
            memory_bytes,
        })
    };
    let gpus = (0..start_driver()?).map(gpu).collect::<Result<_>>()?;
    let mut cuda = 0;
    // SAFETY: the driver is loaded, and writes one integer.
    unsafe { sys::cuDriverGetVersion(&raw mut cuda) }.result()?;
    let module = std::fs::read_to_string("/proc/driver/nvidia/version").unwrap_or_default();
    let is_version =
        |word: &&str| word.contains('.') && word.split('.').all(|part| part.parse::<u32>().is_ok());
    let version = module.split_whitespace().find(is_version).map(str::to_owned);
    Ok(Driver { version, cuda: format!("{}.{}", cuda / 1000, cuda % 1000 / 10), gpus })
}

#[derive(Clone)]
pub struct Gpu {
    stream: Arc<CudaStream>,
}

impl Gpu {
    /// Call this before TensorRT, some versions of which crash when there is no driver.
    pub fn open(ordinal: usize) -> Result<Self> {
        let count = start_driver()?;
        if ordinal >= count {
            return Err(Error::new(
                ErrorKind::Runtime,
                format!(
                    "There is no GPU {ordinal}: this machine has {}.",
                    text::counted(count, "GPU")
                ),
                "GPUs are numbered from 0.",
            ));
        }
        let context = CudaContext::new(ordinal)?;
        // SAFETY: tracking orders work between streams, and all work here is on one.
        unsafe { context.disable_event_tracking() };
        Ok(Self { stream: context.new_stream()? })
    }

    pub fn name(&self) -> Result<String> {
        Ok(self.stream.context().name()?)
    }

    pub fn stream(&self) -> Pointer {
        self.stream.cu_stream().cast()
    }

    pub fn wait(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    /// Records the work that `enqueue` gives the stream, in place of doing it.
    pub fn capture(&self, enqueue: impl FnOnce() -> Result<()>) -> Option<CudaGraph> {
        self.stream
            .begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)
            .ok()?;
        let enqueued = enqueue();
        // Ended even after a failure, or the stream would be of no more use.
        self.stream.end_capture(sys::CUgraphInstantiate_flags(0)).ok()?.filter(|_| enqueued.is_ok())
    }
}

/// Device memory and its pinned twin on the host. Both only ever grow.
pub struct Buffer {
    gpu: Gpu,
    device: CudaSlice<u8>,
    host: PinnedHostSlice<u8>,
}

impl Buffer {
    /// TensorRT wants a real address even for an empty tensor, and reads in whole vectors.
    const GRAIN: usize = 256;

    pub fn new(gpu: &Gpu, bytes: usize) -> Result<Self> {
        let bytes = bytes.max(1).next_multiple_of(Self::GRAIN);
        let device = gpu.stream.alloc_zeros(bytes)?;
        // SAFETY: zeroed below before anything reads it. Flags 0, because the CPU reads cudarc's
        // default, write-combined memory, very slowly.
        let mut host = unsafe { gpu.stream.context().alloc_pinned_with_flags::<u8>(bytes, 0) }?;
        // SAFETY: the allocation is `bytes` long.
        unsafe { host.as_mut_ptr()?.write_bytes(0, bytes) };
        Ok(Self { gpu: gpu.clone(), device, host })
    }

    /// Makes room for `bytes`. If that takes new memory, contents and addresses are lost.
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        if bytes > self.device.len() {
            *self = Self::new(&self.gpu, bytes)?;
            // The memory comes in stream order, and TensorRT may use it from streams of its own.
            self.gpu.wait()?;
        }
        Ok(())
    }

    pub fn device_address(&self) -> Pointer {
        self.device.device_ptr(&self.gpu.stream).0 as Pointer
    }

    /// Must not be used between a copy and [`Gpu::wait`].
    pub fn host(&mut self) -> Result<&mut [u8]> {
        Ok(self.host.as_mut_slice()?)
    }

    pub fn upload(&mut self, bytes: usize) -> Result<()> {
        let (device, stream) = (self.device_address() as u64, self.gpu.stream.cu_stream());
        // SAFETY: both sides are equally long, so slicing one bounds the other, and the runner
        // waits for the stream before it touches either again.
        Ok(unsafe { result::memcpy_htod_async(device, &self.host()?[..bytes], stream) }?)
    }

    pub fn download(&mut self, bytes: usize) -> Result<()> {
        let (device, stream) = (self.device_address() as u64, self.gpu.stream.cu_stream());
        // SAFETY: as for `upload`.
        Ok(unsafe { result::memcpy_dtoh_async(&mut self.host()?[..bytes], device, stream) }?)
    }
}

/// A point in the stream's work, by the GPU's clock.
pub struct Mark {
    gpu: Gpu,
    event: CudaEvent,
}

impl Mark {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let event = gpu.stream.context().new_event(Some(CUevent_flags::CU_EVENT_DEFAULT))?;
        Ok(Self { gpu: gpu.clone(), event })
    }

    pub fn set(&self) -> Result<()> {
        Ok(self.event.record(&self.gpu.stream)?)
    }

    pub fn until(&self, later: &Self) -> Result<Duration> {
        Ok(Duration::from_secs_f32(self.event.elapsed_ms(&later.event)?.max(0.0) / 1000.0))
    }
}
