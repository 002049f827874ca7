//! An open model: its worker, and the batching of pictures through it.

use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;

use super::bound::Bound;
use super::gpu_decoding::Decoded;
use super::probes::ProbeCache;
use super::{Host, Preprocessed, Preprocessor};
use crate::backend::{Loaded, RunTimings};
use crate::error::{Error, ErrorKind, Result};
use crate::import::beside::Beside;
use crate::model::{Axis, Details, Format, ModelInfo, ModelSource, TensorInfo};
use crate::preprocess::{Channels, ExtraInput, InputSource, InputTensor};
use crate::tensor::{KeptInput, Named, Tensor};
use crate::util::{Shared, timed};
use crate::worker::{Cancel, Worker};

pub struct Model {
    pub source: ModelSource,
    pub loaded: Loaded,
    pub host: Host,
    pub beside: Beside,
    /// For an engine, the ONNX file beside it that it seems to have been built from.
    pub onnx_file: Option<PathBuf>,
    pub(super) probes: ProbeCache,
    /// It is replaced at the next request if it has died or was cancelled.
    worker: Mutex<Option<Worker>>,
    /// The job that has the worker now.
    busy_for: Mutex<Option<Cancel>>,
}

/// What the model gave for one picture.
#[derive(Debug)]
pub struct Inference {
    /// The extra inputs that went with the picture.
    pub extra_inputs: Vec<Shared<Named>>,
    pub outputs: Vec<Named>,
    /// The timings are of the whole batch.
    pub timings: RunTimings,
    /// How long it took from asking the worker until it had answered.
    pub round_trip: Duration,
    /// The batch that the picture went in, padding included.
    pub batch: usize,
    pub profile: usize,
}

impl Inference {
    /// Wraps outputs that no run here gave.
    pub fn of(outputs: Vec<Named>) -> Self {
        Self {
            extra_inputs: Vec::new(),
            outputs,
            timings: RunTimings::default(),
            round_trip: Duration::ZERO,
            batch: 1,
            profile: 0,
        }
    }
}

impl Model {
    pub(super) fn new(source: ModelSource, loaded: Loaded, host: Host, worker: Worker) -> Self {
        Self {
            beside: Beside::find(&source),
            onnx_file: (loaded.info.format != Format::Onnx)
                .then(|| source.onnx_file_beside())
                .flatten(),
            source,
            loaded,
            host,
            worker: Mutex::new(Some(worker)),
            busy_for: Mutex::default(),
            probes: ProbeCache::default(),
        }
    }

    pub fn info(&self) -> &ModelInfo {
        &self.loaded.info
    }

    /// `TensorRT 10.7.0 · NVIDIA GeForce RTX 4090`
    pub fn runs_on(&self) -> String {
        let remote = if self.host.launcher.remote.is_some() { " · remote" } else { "" };
        format!("{} · {}{remote}", self.loaded.runtime, self.loaded.device)
    }

    /// The file's details, with an engine's layers, which are asked for only now.
    pub fn details(&self, cancel: &Cancel) -> Result<Details> {
        let mut details = self.info().details.clone();
        if let Some(layers) = self.with_worker(cancel, |worker| worker.layers(cancel))? {
            details.layers = layers;
        }
        Ok(details)
    }

    /// How many pictures of this shape to run at once.
    pub fn capacity(&self, preprocessor: &Preprocessor, like: &InputTensor) -> Result<usize> {
        let profiles = preprocessor.input.profiles_for(like.tensor.shape(), like.written)?;
        let limit = profiles.iter().map(|limits| *limits.batch.end()).max().unwrap_or(1);
        match preprocessor.batch {
            Some(wanted) if wanted > limit => Err(Error::new(
                ErrorKind::Choice,
                format!(
                    "A batch of {wanted} does not fit \"{}\": axis 0 (batch) takes at most {limit} \
                     at this size.",
                    preprocessor.input.tensor.name
                ),
                "Leave the batch unset, and the pictures go in as many runs as it takes.",
            )),
            _ if !self.keeps_pictures_apart(preprocessor) => Ok(1),
            Some(wanted) => Ok(wanted),
            // With no limit this is ONNX, which gains little from batches and risks a graph that
            // was only ever tried with one.
            None => Ok(if limit == usize::MAX { 1 } else { limit }),
        }
    }

    /// Whether every output, and every input that differs between pictures, has a batch axis.
    fn keeps_pictures_apart(&self, preprocessor: &Preprocessor) -> bool {
        let batch = &preprocessor.input.tensor.shape[0];
        let is_batched = |output: &TensorInfo| match &output.shape[..] {
            [first, ..] if *first == Axis::data_dependent() => false,
            // Exporters name the batch in many ways, but a short row under another name is a box.
            [first] | [first, Axis::Fixed(4..=7)] if first.is_named_unlike(batch) => false,
            [first, ..] => first.fixed().is_none() || first == batch,
            [] => false,
        };
        let is_shared = |input: &ExtraInput| {
            let differs = matches!(
                preprocessor.recipe.input.get(&input.tensor.name),
                Some(InputSource::Measure(_))
            );
            !differs && input.tensor.shape.first().is_none_or(|first| first.fixed().is_some())
        };
        self.info().outputs.iter().all(is_batched)
            && preprocessor.extra_inputs.iter().all(|input| input.follows_batch || is_shared(input))
    }

    /// Stops whatever the worker is doing, even for a job that is no longer listened to.
    pub fn interrupt(&self) {
        if let Some(job) = &*self.busy_for.lock() {
            job.kill();
        }
    }

    /// Runs pictures of one shape, at most [`Self::capacity`] of them, and gives each its own
    /// result.
    pub(super) fn infer(
        &self,
        preprocessor: &Preprocessor,
        items: &[&Preprocessed],
        cancel: &Cancel,
    ) -> Result<Vec<Inference>> {
        let extra_inputs: Vec<_> =
            items.iter().map(|item| preprocessor.extra_tensors(item)).collect::<Result<_>>()?;
        if items.is_empty() {
            return Ok(Vec::new());
        }
        let Bound { inputs, batch, profile } =
            Bound::new(self.info(), preprocessor, items, &extra_inputs)?;
        let kept = self.kept_input(items, &inputs[0], batch);
        let run = |worker: &mut Worker| {
            if let Some((input, values)) = kept
                && let Some(ran) = worker.run_kept(input, values, &inputs[1..], profile, cancel)?
            {
                return Ok(ran);
            }
            worker.run(&inputs, profile, cancel)
        };
        let (ran, round_trip) = timed(|| self.with_worker(cancel, run));
        let (outputs, timings) = ran?;
        let is_batched = |output: &Named| output.tensor.shape().first() == Some(&batch);
        if items.len() > 1 && !outputs.iter().all(is_batched) {
            // A dynamic first axis turned out not to be the batch, so results cannot be told apart.
            let mut alone = Vec::new();
            for item in items {
                alone.extend(self.infer(preprocessor, &[item], cancel)?);
            }
            return Ok(alone);
        }
        let part_for = |item, output: &Named| {
            let whole = &output.tensor;
            let tensor = if batch > 1 && is_batched(output) {
                whole.batch_item(item)?
            } else {
                whole.clone()
            };
            Ok(Named { name: output.name.clone(), tensor })
        };
        let mut inferences = Vec::new();
        for (item, extra_inputs) in extra_inputs.into_iter().enumerate() {
            let outputs =
                outputs.iter().map(|output| part_for(item, output)).collect::<Result<_>>()?;
            inferences.push(Inference {
                extra_inputs,
                outputs,
                timings,
                round_trip,
                batch,
                profile,
            });
        }
        Ok(inferences)
    }

    /// Says how an engine can make `input` itself, if all its pictures are still on the GPU.
    fn kept_input(
        &self,
        items: &[&Preprocessed],
        input: &Named,
        batch: usize,
    ) -> Option<(KeptInput, Tensor)> {
        let first = items[0];
        if self.info().format == Format::Onnx
            || items.iter().any(|item| item.encoding != first.encoding)
        {
            return None;
        }
        // The last picture pads the batch, as it does in `input`.
        let ticket = |member: usize| match items[member.min(items.len() - 1)].decoded {
            Decoded::Gpu(ticket) => Some(ticket),
            Decoded::Cpu | Decoded::Fallback => None,
        };
        let kept = KeptInput {
            tickets: (0..batch).map(ticket).collect::<Option<_>>()?,
            name: input.name.clone(),
            dtype: input.tensor.dtype(),
            shape: input.tensor.shape().to_vec(),
            layout: first.input.written,
            is_bgr: first.input.channels == Channels::Bgr,
        };
        Some((kept, first.encoding.lookup_table()?))
    }

    pub(super) fn with_worker<T>(
        &self,
        cancel: &Cancel,
        ask: impl FnOnce(&mut Worker) -> Result<T>,
    ) -> Result<T> {
        let mut slot = self.worker.lock();
        *self.busy_for.lock() = Some(cancel.clone());
        let worker = slot.take().filter(Worker::is_usable).map_or_else(|| self.restart(cancel), Ok);
        let answer = worker.and_then(|worker| ask(slot.insert(worker)));
        *self.busy_for.lock() = None;
        answer
    }

    fn restart(&self, cancel: &Cancel) -> Result<Worker> {
        let (worker, loaded) = self.host.start(&self.source, cancel)?;
        if loaded.info != self.loaded.info {
            return Err(Error::new(
                ErrorKind::Model,
                format!("{} has changed since it was opened.", self.source),
                "Open it again.",
            ));
        }
        Ok(worker)
    }
}
