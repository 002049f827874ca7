//! Decoding, resizing and normalizing JPEGs on the GPU.
//!
//! The resized pixels stay there under a ticket, so that an engine's input can be made from them
//! with no upload. The app gets a copy, to show, and to feed to any other model.

mod library;

use std::borrow::Cow;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use cudarc::driver::{
    CudaContext, CudaFunction, CudaSlice, CudaStream, DevicePtr, DeviceRepr, LaunchConfig,
    PushKernelArg, ValidAsZeroBits,
};
use cudarc::nvrtc::Ptx;
use lru::LruCache;
use parking_lot::Mutex;
use rayon::prelude::*;

use self::library::{Library, State};
use super::{BackendOptions, DeviceInput, RunTimings, Runner, tensorrt};
use crate::error::{Error, ErrorKind, Result};
use crate::tensor::{DType, KeptInput, Layout, Named, Resampling, Tensor};

/// Beyond this the oldest pixels are dropped, and their inputs are uploaded as any others are.
const KEPT_BYTES: usize = 512 << 20;
/// More threads than this gain nothing, and each holds a whole picture on the GPU.
const MOST_LANES: usize = 16;
const THREADS_A_BLOCK: u32 = 256;

pub struct Nvjpeg {
    library: Library,
    context: Arc<CudaContext>,
    /// Inputs are normalized on this one.
    stream: Arc<CudaStream>,
    across: CudaFunction,
    down: CudaFunction,
    normalize: CudaFunction,
    idle_lanes: Mutex<Vec<Lane>>,
    kept: LruCache<u64, CudaSlice<u8>>,
    kept_bytes: usize,
}

/// All that one thread needs to work on a picture. Its memory only ever grows.
struct Lane {
    stream: Arc<CudaStream>,
    state: State,
    stored: CudaSlice<u8>,
    between: CudaSlice<f32>,
    taps: CudaSlice<i32>,
}

pub struct Job<'a> {
    pub bytes: &'a [u8],
    /// If this is given, the file is read in place of `bytes`.
    pub path: Option<&'a Path>,
    pub taps: &'a Tensor,
    pub resampling: &'a Resampling,
}

impl Nvjpeg {
    pub fn open(options: &BackendOptions) -> Result<Self> {
        let gpu = tensorrt::Gpu::open(options.device).map_err(|error| match error.kind {
            ErrorKind::Runtime => Error::new(
                ErrorKind::Runtime,
                "nvJPEG needs an NVIDIA GPU and its driver, and this machine has none that works.",
                "Leave the decoder on the CPU, or use another machine's GPU with --remote.",
            )
            .with_log(vec![error.cause]),
            _ => error,
        })?;
        let context = gpu.context().clone();
        let module = context.load_module(Ptx::from_src(include_str!("kernels.ptx")))?;
        Ok(Self {
            library: Library::open(options)?,
            stream: context.new_stream()?,
            across: module.load_function("resample_across")?,
            down: module.load_function("resample_down")?,
            normalize: module.load_function("normalize")?,
            context,
            idle_lanes: Mutex::default(),
            kept: LruCache::unbounded(),
            kept_bytes: 0,
        })
    }

    /// Returns each picture's ticket and pixels, or `None` for a file that nvJPEG does not decode.
    pub fn fit(&mut self, jobs: &[Job]) -> Result<Vec<Option<(u64, Tensor)>>> {
        let each = jobs.par_iter().with_min_len(jobs.len().div_ceil(MOST_LANES).max(1));
        let fitted = each.map(|job| self.fit_in_a_lane(job)).collect::<Result<Vec<_>>>()?;
        let keep = |own: Option<_>| own.map(|(on_gpu, pixels)| (self.keep(on_gpu), pixels));
        Ok(fitted.into_iter().map(keep).collect())
    }

    fn keep(&mut self, pixels: CudaSlice<u8>) -> u64 {
        // A ticket is random, so that one from another worker finds nothing here.
        let ticket = fastrand::u64(..);
        self.kept_bytes += pixels.len();
        self.kept.put(ticket, pixels);
        while self.kept_bytes > KEPT_BYTES
            && let Some((_, oldest)) = self.kept.pop_lru()
        {
            self.kept_bytes -= oldest.len();
        }
        ticket
    }

    fn fit_in_a_lane(&self, job: &Job) -> Result<Option<(CudaSlice<u8>, Tensor)>> {
        self.context.bind_to_thread()?;
        let idle = self.idle_lanes.lock().pop();
        let mut lane = idle.map_or_else(|| self.new_lane(), Ok)?;
        let fitted = self.fit_in(&mut lane, job);
        self.idle_lanes.lock().push(lane);
        fitted
    }

    fn fit_in(&self, lane: &mut Lane, job: &Job) -> Result<Option<(CudaSlice<u8>, Tensor)>> {
        let jpeg = match job.path.map(fs::read) {
            None => Cow::Borrowed(job.bytes),
            Some(Ok(bytes)) => Cow::Owned(bytes),
            // The app then reads the file for the CPU's decoder, and says what is wrong with it.
            Some(Err(_)) => return Ok(None),
        };
        let fitted = self.enqueue_fit(lane, job, &jpeg);
        // The stream is waited for even after a failure, since it may still read the file.
        lane.stream.synchronize()?;
        let Some(on_gpu) = fitted? else { return Ok(None) };
        let [width, height] = job.resampling.size;
        let mut pixels = Tensor::zeros(DType::Uint8, vec![height, width, 3])?;
        lane.stream.memcpy_dtoh(&on_gpu, pixels.bytes_mut())?;
        lane.stream.synchronize()?;
        Ok(Some((on_gpu, pixels)))
    }

    fn new_lane(&self) -> Result<Lane> {
        let stream = self.context.new_stream()?;
        let state = self.library.new_state()?;
        Ok(Lane {
            stored: stream.alloc_zeros(1)?,
            between: stream.alloc_zeros(1)?,
            taps: stream.alloc_zeros(1)?,
            state,
            stream,
        })
    }

    fn enqueue_fit(
        &self,
        lane: &mut Lane,
        job: &Job,
        jpeg: &[u8],
    ) -> Result<Option<CudaSlice<u8>>> {
        let &Resampling {
            stored,
            origin,
            steps,
            source_height,
            size: [width, height],
            rounds_between,
            pad,
        } = job.resampling;
        let stream = &lane.stream;
        grow(&mut lane.stored, stream, 3 * stored[0] * stored[1])?;
        grow(&mut lane.between, stream, 3 * width * source_height)?;
        let taps = job.taps.values::<i32>();
        grow(&mut lane.taps, stream, taps.len())?;
        let address = lane.stored.device_ptr(stream).0;
        // SAFETY: there is room for the stored pixels, and the caller waits for the stream.
        if !unsafe {
            self.library.enqueue_decode(&mut lane.state, jpeg, stored, address, stream.cu_stream())
        }? {
            return Ok(None);
        }
        stream.memcpy_htod(taps, &mut lane.taps.slice_mut(..taps.len()))?;
        let mut fitted = stream.alloc_zeros::<u8>(3 * width * height)?;
        let [red, green, blue] = pad;
        let pad = i32::from_le_bytes([red, green, blue, 0]);

        let numbers =
            [width as i32, source_height as i32, origin, steps[0], steps[1], rounds_between.into()];
        let mut launch = stream.launch_builder(&self.across);
        launch.arg(&lane.stored).arg(&mut lane.between).arg(&lane.taps);
        for number in &numbers {
            launch.arg(number);
        }
        // SAFETY: these are the kernel's arguments, and the app's taps lie inside the source.
        unsafe { launch.launch(one_thread_each(width * source_height)) }?;

        let numbers = [width as i32, height as i32, pad];
        let mut launch = stream.launch_builder(&self.down);
        launch.arg(&lane.between).arg(&mut fitted).arg(&lane.taps);
        for number in &numbers {
            launch.arg(number);
        }
        // SAFETY: as above.
        unsafe { launch.launch(one_thread_each(width * height)) }?;
        Ok(Some(fitted))
    }

    /// Runs a model on kept pixels. Returns `None` if they are gone, or it cannot take them there.
    pub fn run(
        &self,
        runner: &mut dyn Runner,
        input: &KeptInput,
        values: &Tensor,
        others: &[Named],
        profile: usize,
    ) -> Result<Option<(Vec<Named>, RunTimings)>> {
        let count: usize = input.shape.iter().product();
        let suits = |pixels: &&CudaSlice<u8>| pixels.len() * input.tickets.len() == count;
        let items = input.tickets.iter().map(|ticket| self.kept.peek(ticket).filter(suits));
        let Some(items) = items.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let fill = |address: u64| {
            let values = self.stream.clone_htod(values.bytes())?;
            for (position, &item) in items.iter().enumerate() {
                let pixels = item.len() / 3;
                let target = address + (position * item.len() * input.dtype.size()) as u64;
                let is_planar = input.layout == Layout::Nchw;
                let numbers = [
                    pixels as i32,
                    input.dtype.size() as i32,
                    is_planar.into(),
                    input.is_bgr.into(),
                ];
                let mut launch = self.stream.launch_builder(&self.normalize);
                launch.arg(item).arg(&target).arg(&values);
                for number in &numbers {
                    launch.arg(number);
                }
                // SAFETY: the runner has made room for the input, which the items fill exactly.
                unsafe { launch.launch(one_thread_each(pixels)) }?;
            }
            Ok(self.stream.synchronize()?)
        };
        runner.run_from_device(&DeviceInput { input, fill: &fill }, others, profile)
    }
}

fn grow<T: DeviceRepr + ValidAsZeroBits>(
    memory: &mut CudaSlice<T>,
    stream: &Arc<CudaStream>,
    count: usize,
) -> Result<()> {
    if memory.len() < count {
        *memory = stream.alloc_zeros(count)?;
        // nvJPEG may write to it from a stream of its own.
        stream.synchronize()?;
    }
    Ok(())
}

fn one_thread_each(pixels: usize) -> LaunchConfig {
    LaunchConfig {
        grid_dim: ((pixels as u32).div_ceil(THREADS_A_BLOCK), 1, 1),
        block_dim: (THREADS_A_BLOCK, 1, 1),
        shared_mem_bytes: 0,
    }
}
