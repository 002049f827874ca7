//! TensorRT's `IExecutionContext`: binding tensors to it, and running it.

use std::cell::Cell;
use std::ptr;
use std::rc::Rc;

use cudarc::driver::CudaGraph;

use super::cuda::{Buffer, Event};
use super::owned::Owned;
use super::profiler::Profiler;
use super::tensor_memory::TensorMemory;
use super::{Engine, Gpu, IoTensor, RuntimeConfig};
use crate::backend::tensorrt::result::{check, could_not, logger};
use crate::backend::tensorrt::sys::classes::IExecutionContext;
use crate::backend::tensorrt::sys::known_shape;
use crate::backend::tensorrt::sys::tables::{context, engine, misc};
use crate::backend::{DeviceInput, LayerTime, RunTimings};
use crate::error::{Error, ErrorKind, Result};
use crate::tensor::{MemoryFormat, Named};
use crate::util::text;

/// An input or output, and the memory that is kept for it between runs.
struct Binding {
    tensor: IoTensor,
    memory: TensorMemory,
    /// Whether its shape has turned out to depend on the data. This must be remembered, because
    /// TensorRT may afterwards report the last run's shape as if it held for the next.
    depends_on_data: Cell<bool>,
    /// Whether this run's values are on the device already, so that nothing is to be uploaded.
    is_filled_on_device: Cell<bool>,
}

impl Binding {
    fn name(&self) -> &str {
        &self.tensor.info.name
    }

    fn byte_count(&self, shape: &[usize], profile: usize) -> usize {
        let elements = self.tensor.formats[profile].padded_len(shape);
        elements.saturating_mul(self.tensor.info.dtype.size())
    }

    fn unknown_shape(&self) -> Error {
        could_not(&format!("report the shape of \"{}\"", self.name()))
    }
}

/// Everything that TensorRT's context holds a pointer to.
struct Dependencies {
    engine: Rc<Engine>,
    _config: Option<RuntimeConfig>,
    profiler: Profiler,
    inputs: Vec<Binding>,
    outputs: Vec<Binding>,
}

/// The points in a run that its timings are measured between.
struct StageEvents {
    started: Event,
    uploaded: Event,
    inferred: Event,
    downloaded: Event,
}

pub struct ExecutionContext {
    object: Owned<IExecutionContext, Dependencies>,
    events: StageEvents,
    profile: usize,
}

impl ExecutionContext {
    pub fn new(engine: Rc<Engine>, config: Option<RuntimeConfig>) -> Result<Self> {
        let abi = engine.abi();
        let gpu = engine.gpu();
        let mut inputs = Vec::new();
        let mut outputs = Vec::new();
        for tensor in engine.io_tensors()? {
            let bindings = if tensor.is_input { &mut inputs } else { &mut outputs };
            let memory = TensorMemory::new(abi, gpu)?;
            bindings.push(Binding {
                tensor,
                memory,
                depends_on_data: Cell::new(false),
                is_filled_on_device: Cell::new(false),
            });
        }
        let events = StageEvents {
            started: Event::new(gpu)?,
            uploaded: Event::new(gpu)?,
            inferred: Event::new(gpu)?,
            downloaded: Event::new(gpu)?,
        };

        // SAFETY: the only pointer is to the configuration, which the context is given to keep.
        let pointer = unsafe {
            if let Some(config) = &config {
                engine.object.call(engine::CREATE_CONTEXT_WITH, (config.object.as_ptr(),))
            } else if abi.has(&engine::CREATE_CONTEXT) {
                let strategy = abi.required_number(misc::STATIC_MEMORY);
                engine.object.call(engine::CREATE_CONTEXT, (strategy,))
            } else {
                engine.object.call(engine::CREATE_CONTEXT_V8, ())
            }
        };
        let profiler = Profiler::new(abi);
        let dependencies = Dependencies { engine, _config: config, profiler, inputs, outputs };
        // SAFETY: the context is new, and is only ever given pointers into these dependencies.
        let object = unsafe { Owned::new(pointer, abi, dependencies) };
        let object = object.ok_or_else(|| could_not("create an execution context"))?;
        Ok(Self { object, events, profile: 0 })
    }

    pub(super) fn as_ptr(&self) -> *mut IExecutionContext {
        self.object.as_ptr()
    }

    pub(super) fn engine(&self) -> &Engine {
        &self.object.dependencies().engine
    }

    fn gpu(&self) -> &Gpu {
        self.engine().gpu()
    }

    fn inputs(&self) -> &[Binding] {
        &self.object.dependencies().inputs
    }

    fn outputs(&self) -> &[Binding] {
        &self.object.dependencies().outputs
    }

    /// Gives each input that has never been bound the profile's `opt` shape. Returns whether all
    /// inputs now have a shape. A shape tensor would need values, so it gets none.
    pub fn ensure_input_shapes(&self) -> bool {
        self.inputs().iter().all(|Binding { tensor, memory, .. }| {
            if memory.lock().shape.is_some() {
                return true;
            }
            !tensor.info.is_shape_tensor
                && self
                    .set_input_shape(tensor, &self.engine().shape_range(tensor, self.profile).opt)
        })
    }

    /// Returns each output's shape for the current input shapes. A size is −1 where it depends on
    /// the data, and a shape is empty where TensorRT gives none.
    pub fn output_shapes(&self) -> Vec<Vec<i64>> {
        let shapes = self.outputs().iter().map(|output| self.tensor_shape(&output.tensor));
        shapes.map(Option::unwrap_or_default).collect()
    }

    /// Selects the profile, stages the inputs in host memory and makes room for the outputs.
    pub fn bind(&mut self, inputs: &[Named], profile: usize) -> Result<BoundContext<'_>> {
        self.bind_all(inputs, None, profile)
    }

    /// Does the same, with one input written straight into device memory. Returns `None` unless
    /// that is linear there.
    pub fn bind_on_device(
        &mut self,
        on_device: &DeviceInput,
        others: &[Named],
        profile: usize,
    ) -> Result<Option<BoundContext<'_>>> {
        let suits = |Binding { tensor, .. }: &Binding| {
            tensor.info.name == on_device.input.name
                && tensor.info.dtype == on_device.input.dtype
                && tensor.formats[profile] == MemoryFormat::Linear
                && !tensor.is_on_host
        };
        if !self.inputs().iter().any(suits) {
            return Ok(None);
        }
        self.bind_all(others, Some(on_device), profile).map(Some)
    }

    fn bind_all(
        &mut self,
        inputs: &[Named],
        on_device: Option<&DeviceInput>,
        profile: usize,
    ) -> Result<BoundContext<'_>> {
        logger::clear();
        self.select_profile(profile)?;
        for binding in self.inputs() {
            let info = &binding.tensor.info;
            let on_device = on_device.filter(|own| own.input.name == info.name);
            binding.is_filled_on_device.set(on_device.is_some());
            if let Some(DeviceInput { input, fill }) = on_device {
                self.bind_input(binding, &input.shape, |buffer, _| {
                    fill(buffer.device_address() as u64)
                })?;
                continue;
            }
            let suits =
                |input: &&Named| input.name == info.name && input.tensor.dtype() == info.dtype;
            let Some(input) = inputs.iter().find(suits) else {
                return Err(Error::internal(format!("no {} for \"{}\"", info.dtype, info.name)));
            };
            self.bind_input(binding, input.tensor.shape(), |buffer, bytes| {
                binding.tensor.formats[profile].pack(&input.tensor, &mut buffer.host()?[..bytes]);
                Ok(())
            })?;
        }
        if self.engine().is_in_older_runtime {
            self.infer_shapes()?;
        }
        for binding in self.outputs() {
            self.bind_output(binding)?;
        }
        Ok(BoundContext { context: self, graph: None })
    }

    /// Without this, TensorRT 8's runtime inside a newer one runs an engine whose output depends
    /// on the data at the last run's input shape, and reports no error.
    fn infer_shapes(&self) -> Result<()> {
        // SAFETY: with room for no names, the method writes none.
        let lacking = unsafe { self.object.call(context::INFER_SHAPES, (0, ptr::null_mut())) };
        check(lacking == 0, || "work out the shapes for these inputs".into())
    }

    fn select_profile(&mut self, profile: usize) -> Result<()> {
        if profile != self.profile {
            let arguments = (profile as i32, self.gpu().stream());
            // SAFETY: the runtime keeps the stream alive, and all work is enqueued on that stream.
            let succeeded = unsafe { self.object.call(context::SET_PROFILE, arguments) };
            check(succeeded, || format!("switch to profile {profile}"))?;
            self.profile = profile;
        }
        Ok(())
    }

    /// `write` gets the buffer, once that has room, and the number of bytes to put in it.
    fn bind_input(
        &self,
        binding: &Binding,
        shape: &[usize],
        write: impl FnOnce(&mut Buffer, usize) -> Result<()>,
    ) -> Result<()> {
        let bytes = binding.byte_count(shape, self.profile);
        let mut contents = binding.memory.lock();
        contents.buffer.reserve(bytes)?;
        write(&mut contents.buffer, bytes)?;
        contents.shape = Some(shape.to_vec());

        let succeeded = self.set_input_shape(&binding.tensor, shape)
            && self.set_address(&binding.tensor, &mut contents.buffer)?;
        check(succeeded, || {
            format!("set the shape of \"{}\" to {}", binding.name(), text::shape(shape))
        })
    }

    fn bind_output(&self, binding: &Binding) -> Result<()> {
        let name = binding.name();
        let Some(sizes) = self.tensor_shape(&binding.tensor) else {
            return Err(could_not(&format!("work out the shape of \"{name}\" from these inputs")));
        };
        let mut contents = binding.memory.lock();
        contents.shape = known_shape(sizes).filter(|_| !binding.depends_on_data.get());
        let was_bound_before = binding.depends_on_data.replace(contents.shape.is_none());
        let succeeded = if let Some(shape) = &contents.shape {
            let bytes = binding.byte_count(shape, self.profile);
            contents.buffer.reserve(bytes)?;
            self.set_address(&binding.tensor, &mut contents.buffer)?
        } else if self.engine().is_in_older_runtime {
            // That runtime crashes on a newer allocator, so the output gets room for its largest
            // shape.
            let name = binding.tensor.c_name.as_ptr();
            // SAFETY: the method only reads the name.
            let most = unsafe { self.object.call(context::MAX_OUTPUT_SIZE, (name,)) };
            contents.buffer.reserve(usize::try_from(most).map_err(|_| binding.unknown_shape())?)?;
            self.set_address(&binding.tensor, &mut contents.buffer)?
        } else if was_bound_before {
            // TensorRT has kept the allocator.
            true
        } else {
            // The shape depends on the data, so TensorRT will ask for memory during the run.
            let arguments = (binding.tensor.c_name.as_ptr(), binding.memory.as_allocator());
            // SAFETY: the allocator is one of the context's dependencies.
            unsafe { self.object.call(context::SET_ALLOCATOR, arguments) }
        };
        check(succeeded, || format!("bind memory to \"{name}\""))
    }

    fn tensor_shape(&self, tensor: &IoTensor) -> Option<Vec<i64>> {
        // SAFETY: the method only reads the name, which is a C string.
        unsafe { self.object.call_for_dims(context::TENSOR_SHAPE, (tensor.c_name.as_ptr(),)) }
    }

    fn set_input_shape(&self, input: &IoTensor, shape: &[usize]) -> bool {
        self.object.abi().with_dims(shape, |dims| {
            // SAFETY: the method reads the name and the shape only during the call.
            unsafe { self.object.call(context::SET_INPUT_SHAPE, (input.c_name.as_ptr(), dims)) }
        })
    }

    fn set_address(&self, tensor: &IoTensor, buffer: &mut Buffer) -> Result<bool> {
        let address = if tensor.is_on_host {
            buffer.host()?.as_mut_ptr().cast()
        } else {
            buffer.device_address()
        };
        // SAFETY: the buffer is one of the context's dependencies. It moves only when it grows,
        // and `bind` then sets the new address before anything can be enqueued.
        Ok(unsafe { self.object.call(context::SET_ADDRESS, (tensor.c_name.as_ptr(), address)) })
    }
}

/// A context in which every tensor has a shape and memory. Only this can run the engine, and the
/// context cannot be bound again while this exists.
pub struct BoundContext<'a> {
    context: &'a ExecutionContext,
    /// A graph holds the tensors' addresses, so it must not outlast this binding.
    graph: Option<CudaGraph>,
}

impl BoundContext<'_> {
    /// Uploads the inputs, runs the engine, downloads the outputs and waits for all of that.
    pub fn execute(&self) -> Result<()> {
        self.execute_with(|_| Ok(()))
    }

    /// Does the same as [`Self::execute`], and times each stage by the GPU's clock.
    pub fn execute_timed(&self) -> Result<RunTimings> {
        self.execute_with(Event::record)?;
        let StageEvents { started, uploaded, inferred, downloaded } = &self.context.events;
        Ok(RunTimings {
            upload: Some(started.time_until(uploaded)?),
            infer: uploaded.time_until(inferred)?,
            download: Some(inferred.time_until(downloaded)?),
        })
    }

    /// Returns each layer's mean time over some runs. TensorRT cannot detach a profiler, so the
    /// context stays slower afterwards.
    pub fn profile_layers(&self, runs: u32) -> Result<Vec<LayerTime>> {
        let profiler = &self.context.object.dependencies().profiler;
        // SAFETY: the profiler is one of the context's dependencies.
        unsafe { self.context.object.call(context::SET_PROFILER, (profiler.as_ptr(),)) };
        for _ in 0..runs {
            self.execute()?;
        }
        Ok(profiler.take_means(runs))
    }

    /// Makes later runs launch a CUDA graph. The engine must have run at these shapes already,
    /// because a first run does work that cannot be captured.
    pub fn capture_graph(&mut self) -> Result<()> {
        let Some(graph) = self.context.gpu().capture(|| self.enqueue()) else {
            let error = Error::new(
                ErrorKind::Model,
                "This engine cannot run as a CUDA graph.",
                "Loops, conditions, shapes that depend on the data and some plugins rule that out.",
            );
            return Err(error.with_log(logger::take().lines));
        };
        self.graph = Some(graph);
        Ok(())
    }

    /// Copies the outputs of the last run out of host memory, in the engine's order.
    pub fn outputs(&self) -> Result<Vec<Named>> {
        let profile = self.context.profile;
        let mut outputs = Vec::new();
        for binding in self.context.outputs() {
            let mut contents = binding.memory.lock();
            let shape = contents.shape.clone().ok_or_else(|| binding.unknown_shape())?;
            let bytes = binding.byte_count(&shape, profile);
            let packed = &contents.buffer.host()?[..bytes];
            let tensor =
                binding.tensor.formats[profile].unpack(packed, binding.tensor.info.dtype, shape)?;
            outputs.push(Named { name: binding.name().to_owned(), tensor });
        }
        Ok(outputs)
    }

    fn execute_with(&self, record: fn(&Event) -> Result<()>) -> Result<()> {
        // SAFETY: the stream is waited for next, even after a failure.
        let enqueued = unsafe { self.enqueue_stages(record) };
        self.context.gpu().synchronize().and(enqueued)
    }

    /// # Safety
    /// The caller must wait for the stream before any buffer is used again, even if this fails.
    unsafe fn enqueue_stages(&self, record: fn(&Event) -> Result<()>) -> Result<()> {
        let events = &self.context.events;
        record(&events.started)?;
        // SAFETY: the caller waits for the stream.
        unsafe { self.enqueue_copies(self.context.inputs(), Buffer::enqueue_upload) }?;
        record(&events.uploaded)?;
        match &self.graph {
            Some(graph) => graph.launch()?,
            None => self.enqueue()?,
        }
        record(&events.inferred)?;
        self.ask_for_unknown_shapes()?;
        // SAFETY: the caller waits for the stream.
        unsafe { self.enqueue_copies(self.context.outputs(), Buffer::enqueue_download) }?;
        record(&events.downloaded)
    }

    /// An output that depends on the data and has no allocator shows its shape after the run.
    fn ask_for_unknown_shapes(&self) -> Result<()> {
        for binding in self.context.outputs() {
            if binding.memory.lock().shape.is_none() {
                self.context.gpu().synchronize()?;
                let shape = self.context.tensor_shape(&binding.tensor).and_then(known_shape);
                binding.memory.lock().shape = shape;
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::enqueue_stages`].
    unsafe fn enqueue_copies(
        &self,
        bindings: &[Binding],
        enqueue_copy: unsafe fn(&mut Buffer, usize) -> Result<()>,
    ) -> Result<()> {
        let is_copied = |own: &&Binding| !own.tensor.is_on_host && !own.is_filled_on_device.get();
        for binding in bindings.iter().filter(is_copied) {
            let mut contents = binding.memory.lock();
            let shape = contents.shape.as_deref().ok_or_else(|| binding.unknown_shape())?;
            let bytes = binding.byte_count(shape, self.context.profile);
            // SAFETY: the caller waits for the stream.
            unsafe { enqueue_copy(&mut contents.buffer, bytes) }?;
        }
        Ok(())
    }

    fn enqueue(&self) -> Result<()> {
        let stream = self.context.gpu().stream();
        // SAFETY: `bind` gave every tensor an allocator, or memory with room for its shape.
        let succeeded = unsafe { self.context.object.call(context::ENQUEUE, (stream,)) };
        check(succeeded, || "run the engine".into())
    }
}
