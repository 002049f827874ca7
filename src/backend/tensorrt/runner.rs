//! Running an engine: bind, upload, enqueue, download.

use super::abi::{Object, Pointer};
use super::cuda::{Buffer, Gpu, Mark};
use super::engine::{Engine, Port};
use super::failure::{could_not, require};
use super::logger;
use super::memory::{Contents, Memory, known_shape};
use super::profiler::Profiler;
use super::tables::context;
use crate::backend::{Lap, Laps, LayerTime, RunTimings, Runner, Timed};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Axis, Layer, TensorInfo};
use crate::tensor::{Named, Tensor};
use crate::util::{text, timed};

const PROFILED_RUNS: u32 = 20;

struct Binding {
    port: Port,
    memory: Memory,
}

impl Binding {
    fn byte_count(&self, shape: &[usize], profile: usize) -> usize {
        self.port.formats[profile].padded_len(shape).saturating_mul(self.port.info.dtype.size())
    }

    fn address(&self, contents: &mut Contents) -> Result<Pointer> {
        let buffer = &mut contents.buffer;
        Ok(if self.port.on_host {
            buffer.host()?.as_mut_ptr().cast()
        } else {
            buffer.device_address()
        })
    }
}

pub struct EngineRunner {
    // Fields drop in order: the context uses the profiler, the bindings' memory and the engine.
    context: Object,
    profiler: Profiler,
    inputs: Vec<Binding>,
    outputs: Vec<Binding>,
    engine: Engine,
    /// Before the upload, the inference and the download, and after all.
    marks: [Mark; 4],
    gpu: Gpu,
    profile: usize,
}

impl EngineRunner {
    pub fn new(engine: Engine, ports: Vec<Port>, gpu: Gpu) -> Result<Self> {
        let bind = |port| Ok(Binding { port, memory: Memory::new(engine.abi(), &gpu)? });
        let bindings = ports.into_iter().map(bind).collect::<Result<Vec<_>>>()?;
        let (inputs, outputs) = bindings.into_iter().partition(|binding| binding.port.is_input);
        let marks = [Mark::new(&gpu)?, Mark::new(&gpu)?, Mark::new(&gpu)?, Mark::new(&gpu)?];
        let context =
            engine.create_context().ok_or_else(|| could_not("make an execution context"))?;
        Ok(Self {
            context,
            profiler: Profiler::new(engine.abi()),
            inputs,
            outputs,
            engine,
            marks,
            gpu,
            profile: 0,
        })
    }

    /// Whether every input has a shape, which before the first run is the profile's usual one.
    fn has_shapes(&self) -> bool {
        self.inputs.iter().all(|Binding { port, memory }| {
            let set_usual = |dims| {
                // SAFETY: the name is an input's, and each run sets its own shapes again.
                unsafe { self.context.call(context::SET_INPUT_SHAPE, (port.name.as_ptr(), dims)) }
            };
            let usual = || self.engine.shape_range(port, self.profile as i32).opt;
            memory.lock().shape.is_some()
                || !port.info.is_shape_tensor && self.context.abi.with_dims(&usual(), set_usual)
        })
    }

    /// Names the axes that the inputs' shapes leave open, so that none is taken for the batch.
    pub fn name_data_dependent_axes(&self, outputs: &mut [TensorInfo]) {
        if !outputs.iter().any(TensorInfo::is_dynamic) || !self.has_shapes() {
            return;
        }
        for (binding, output) in self.outputs.iter().zip(outputs) {
            // SAFETY: the name is an output's.
            let sizes = unsafe {
                self.context.call_for_dims(context::TENSOR_SHAPE, (binding.port.name.as_ptr(),))
            };
            let open = output
                .shape
                .iter_mut()
                .zip(sizes.unwrap_or_default())
                .filter(|(_, size)| *size < 0);
            open.for_each(|(axis, _)| *axis = Axis::data_dependent());
        }
    }

    fn select(&mut self, profile: usize) -> Result<()> {
        if profile != self.profile {
            // SAFETY: the stream is alive, and is the one that all work is enqueued on.
            let accepted = unsafe {
                self.context.call(context::SET_PROFILE, (profile as i32, self.gpu.stream()))
            };
            require(accepted, || format!("switch to profile {profile}"))?;
            self.profile = profile;
        }
        Ok(())
    }

    fn bind_input(&self, binding: &Binding, tensor: &Tensor) -> Result<()> {
        let (Port { name, info, formats, .. }, mut contents) =
            (&binding.port, binding.memory.lock());
        let bytes = binding.byte_count(tensor.shape(), self.profile);
        contents.buffer.reserve(bytes)?;
        formats[self.profile].pack(tensor, &mut contents.buffer.host()?[..bytes]);
        contents.shape = Some(tensor.shape().to_vec());

        let address = binding.address(&mut contents)?;
        // SAFETY: the name is an input's, and the address has room for this shape until the next bind.
        let accepted = self.context.abi.with_dims(tensor.shape(), |dims| unsafe {
            self.context.call(context::SET_INPUT_SHAPE, (name.as_ptr(), dims))
                && self.context.call(context::SET_ADDRESS, (name.as_ptr(), address))
        });
        require(accepted, || format!("take {} for \"{}\"", text::shape(tensor.shape()), info.name))
    }

    fn bind_output(&self, binding: &Binding) -> Result<()> {
        let (name, mut contents) = (binding.port.name.as_ptr(), binding.memory.lock());
        // SAFETY: the name is an output's.
        let Some(axes) = (unsafe { self.context.call_for_dims(context::TENSOR_SHAPE, (name,)) })
        else {
            return Err(could_not(&format!(
                "work out the shape of \"{}\" from these inputs",
                binding.port.info.name
            )));
        };
        contents.shape = known_shape(Some(axes));
        let accepted = if let Some(shape) = &contents.shape {
            let bytes = binding.byte_count(shape, self.profile);
            contents.buffer.reserve(bytes)?;
            let address = binding.address(&mut contents)?;
            // SAFETY: the address has room for this shape until the next bind.
            unsafe { self.context.call(context::SET_ADDRESS, (name, address)) }
        } else {
            // SAFETY: the allocator outlives the context.
            unsafe {
                self.context.call(context::SET_ALLOCATOR, (name, binding.memory.as_allocator()))
            }
        };
        require(accepted, || format!("take memory for \"{}\"", binding.port.info.name))
    }

    /// Starts a copy of each tensor that lives on the GPU.
    fn copy(&self, bindings: &[Binding], copy: fn(&mut Buffer, usize) -> Result<()>) -> Result<()> {
        for binding in bindings.iter().filter(|binding| !binding.port.on_host) {
            let Contents { buffer, shape } = &mut *binding.memory.lock();
            copy(buffer, binding.byte_count(shape_of(binding, shape.as_deref())?, self.profile))?;
        }
        Ok(())
    }

    fn bind(&mut self, inputs: &[Named], profile: usize) -> Result<()> {
        logger::take();
        self.select(profile)?;
        for binding in &self.inputs {
            let info = &binding.port.info;
            let given = inputs
                .iter()
                .find(|given| given.name == info.name && given.tensor.dtype() == info.dtype);
            let given = given.ok_or_else(|| {
                Error::internal(format!("no {} for \"{}\"", info.dtype, info.name))
            })?;
            self.bind_input(binding, &given.tensor)?;
        }
        self.outputs.iter().try_for_each(|binding| self.bind_output(binding))
    }

    fn enqueue(&self) -> Result<()> {
        // SAFETY: `bind` has given every tensor memory or an allocator.
        require(unsafe { self.context.call(context::ENQUEUE, (self.gpu.stream(),)) }, || {
            "run the engine".into()
        })
    }

    /// Uploads, infers, downloads and waits. `mark` is called before each of those.
    fn execute(&self, infer: impl Fn() -> Result<()>, mark: fn(&Mark) -> Result<()>) -> Result<()> {
        let [start, uploaded, inferred, downloaded] = &self.marks;
        let enqueue_all = || {
            mark(start)?;
            self.copy(&self.inputs, Buffer::upload)?;
            mark(uploaded)?;
            infer()?;
            mark(inferred)?;
            self.copy(&self.outputs, Buffer::download)?;
            mark(downloaded)
        };
        // Wait even after a failure: copies that have started still use the buffers.
        let enqueued = enqueue_all();
        self.gpu.wait().and(enqueued)
    }

    fn execute_by_stages(&self, infer: impl Fn() -> Result<()>) -> Result<RunTimings> {
        self.execute(infer, Mark::set)?;
        let [start, uploaded, inferred, downloaded] = &self.marks;
        Ok(RunTimings {
            upload: Some(start.until(uploaded)?),
            infer: uploaded.until(inferred)?,
            download: Some(inferred.until(downloaded)?),
        })
    }

    /// Two runs, because the events that time the stages would add to the total.
    fn lap(&self, infer: impl Fn() -> Result<()>) -> Result<Lap> {
        let (done, total) = timed(|| self.execute(&infer, |_| Ok(())));
        done?;
        Ok(Lap { stages: self.execute_by_stages(infer)?, total })
    }

    /// The engine must have run at these shapes, since a first run does work that cannot be captured.
    fn laps_as_graph(&self, laps: Laps) -> Result<Vec<Lap>> {
        let graph = self.gpu.capture(|| self.enqueue()).ok_or_else(|| {
            Error::new(
                ErrorKind::Runtime,
                "This engine cannot run as a CUDA graph.",
                "Loops, conditions, shapes that depend on the data and some plugins rule that out.",
            )
            .with_log(logger::take().lines)
        })?;
        laps.run(|| self.lap(|| Ok(graph.launch()?)))
    }

    fn collect(&self, binding: &Binding) -> Result<Named> {
        let (Port { info, formats, .. }, Contents { buffer, shape }) =
            (&binding.port, &mut *binding.memory.lock());
        let shape = shape_of(binding, shape.as_deref())?;
        let mut tensor = Tensor::zeros(info.dtype, shape.to_vec())?;
        formats[self.profile]
            .unpack(&buffer.host()?[..binding.byte_count(shape, self.profile)], &mut tensor);
        Ok(Named { name: info.name.clone(), tensor })
    }
}

impl Runner for EngineRunner {
    fn layers(&self) -> Option<Vec<Layer>> {
        self.engine.layers(self.has_shapes().then_some(&self.context))
    }

    fn run(&mut self, inputs: &[Named], profile: usize) -> Result<(Vec<Named>, RunTimings)> {
        self.bind(inputs, profile)?;
        let timings = self.execute_by_stages(|| self.enqueue())?;
        Ok((
            self.outputs.iter().map(|binding| self.collect(binding)).collect::<Result<_>>()?,
            timings,
        ))
    }

    fn time(&mut self, inputs: &[Named], profile: usize, laps: Laps) -> Result<Timed> {
        self.bind(inputs, profile)?;
        let plain = laps.run(|| self.lap(|| self.enqueue()))?;
        Ok(Timed { plain, graph: laps.with_graph.then(|| self.laps_as_graph(laps)) })
    }

    fn time_layers(&mut self, inputs: &[Named], profile: usize) -> Result<Vec<LayerTime>> {
        self.bind(inputs, profile)?;
        // SAFETY: the profiler outlives the context.
        unsafe { self.context.call(context::SET_PROFILER, (self.profiler.pointer(),)) };
        let profiled = |runs| {
            (0..runs).try_for_each(|_| self.execute(|| self.enqueue(), |_| Ok(())))?;
            Ok(self.profiler.take(runs))
        };
        // The first run only warms up.
        profiled(1).and_then(|_| profiled(PROFILED_RUNS))
    }
}

fn shape_of<'a>(binding: &Binding, shape: Option<&'a [usize]>) -> Result<&'a [usize]> {
    shape.ok_or_else(|| could_not(&format!("tell the shape of \"{}\"", binding.port.info.name)))
}
