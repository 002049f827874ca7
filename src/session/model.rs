//! An open model: its worker, and the batching of pictures through it.

use parking_lot::Mutex;

use super::{Feed, Prepared};
use crate::backend::{BackendOptions, Loaded, RunTimings};
use crate::error::{Error, Result};
use crate::model::{Axis, ModelFile, ModelInfo, ModelSource};
use crate::prepare::InputTensor;
use crate::tensor::{Named, Tensor};
use crate::util::text;
use crate::worker::{Cancel, Launcher, Worker};

/// Where models run.
#[derive(Clone, Debug, PartialEq)]
pub struct Host {
    pub launcher: Launcher,
    pub options: BackendOptions,
}

impl Host {
    pub fn open(&self, source: &ModelSource, cancel: &Cancel) -> Result<Model> {
        let (worker, loaded) = self.start(source, cancel)?;
        Ok(Model {
            source: source.clone(),
            loaded,
            host: self.clone(),
            worker: Mutex::new(Some(worker)),
        })
    }

    /// A model's tensors and profiles. Only an engine has to be loaded for that.
    pub fn describe(&self, source: &ModelSource) -> Result<ModelInfo> {
        match ModelFile::read(source)? {
            ModelFile::Onnx(info) => Ok(info),
            ModelFile::Engine(_) => Ok(self.start(source, &Cancel::default())?.1.info),
        }
    }

    fn start(&self, source: &ModelSource, cancel: &Cancel) -> Result<(Worker, Loaded)> {
        let mut worker = self.launcher.start(cancel)?;
        let loaded = worker.load(source, &self.options, cancel)?;
        Ok((worker, loaded))
    }
}

pub struct Model {
    pub source: ModelSource,
    pub loaded: Loaded,
    host: Host,
    /// Replaced at the next run if it has died or was cancelled.
    worker: Mutex<Option<Worker>>,
}

/// What the model gave for one picture.
#[derive(Debug)]
pub struct Inference {
    pub outputs: Vec<Named>,
    /// Of the whole batch.
    pub timings: RunTimings,
    /// The batch that the picture went in, padding included.
    pub batch: usize,
    pub profile: usize,
}

impl Model {
    pub fn info(&self) -> &ModelInfo {
        &self.loaded.info
    }

    /// `TensorRT 10.7.0 · NVIDIA GeForce RTX 4090`
    pub fn runs_on(&self) -> String {
        format!("{} · {}", self.loaded.runtime, self.loaded.device)
    }

    /// How many pictures of this shape to run at once.
    pub fn capacity(&self, feed: &Feed, like: &InputTensor) -> Result<usize> {
        let profiles = feed.input.profiles_for(like.tensor.shape(), like.written)?;
        let limit = profiles.iter().map(|limits| *limits.batch.end()).max().unwrap_or(1);
        match feed.batch {
            Some(wanted) if wanted > limit => Err(Error::new(
                format!(
                    "A batch of {wanted} does not fit \"{}\": axis 0 (batch) takes at most {limit} at this size.",
                    feed.input.tensor.name
                ),
                "Leave the batch unset, and the pictures go in as many runs as it takes.",
            )),
            _ if !self.outputs_have_batch_axis(feed) => Ok(1),
            Some(wanted) => Ok(wanted),
            // With no limit this is ONNX, which gains little from batches and risks a graph that
            // was only ever tried with one.
            None => Ok(if limit == usize::MAX { 1 } else { limit }),
        }
    }

    fn outputs_have_batch_axis(&self, feed: &Feed) -> bool {
        let batch = feed.input.tensor.shape[0].fixed();
        let follows = |axis: &Axis| axis.fixed().is_none() || axis.fixed() == batch;
        self.info().outputs.iter().all(|output| output.shape.first().is_some_and(follows))
    }

    pub fn infer_one(&self, feed: &Feed, item: &Prepared, cancel: &Cancel) -> Result<Inference> {
        self.infer(feed, &[&item.input], cancel)?.pop().ok_or_else(|| Error::internal("no result"))
    }

    /// Runs pictures of one shape, at most [`Self::capacity`] of them, and gives each its own result.
    pub fn infer(
        &self,
        feed: &Feed,
        items: &[&InputTensor],
        cancel: &Cancel,
    ) -> Result<Vec<Inference>> {
        let Some(&last) = items.last() else { return Ok(Vec::new()) };
        self.check_no_input_is_unset(feed)?;
        let profiles = feed.input.profiles_for(last.tensor.shape(), last.written)?;
        let roomy = profiles.iter().filter(|limits| *limits.batch.end() >= items.len());
        let padded = roomy.map(|limits| (items.len().max(*limits.batch.start()), limits.profile));
        let (batch, profile) =
            padded.min().ok_or_else(|| Error::internal("a batch over the limit"))?;

        let tensor = if feed.input.has_batch_axis() {
            // A real picture pads the batch, because zeros can turn into NaN inside a model.
            let padded = items.iter().copied().chain(std::iter::repeat(last)).take(batch);
            Tensor::batch_of(&padded.map(|item| &item.tensor).collect::<Vec<_>>())?
        } else {
            last.tensor.clone()
        };
        let inputs = [Named { name: feed.input.tensor.name.clone(), tensor }];
        let (outputs, timings) = self.run(&inputs, profile, cancel)?;

        let inference = |outputs| Inference { outputs, timings, batch, profile };
        let is_batched = |output: &Named| output.tensor.shape().first() == Some(&batch);
        if batch == 1 {
            Ok(vec![inference(outputs)])
        } else if items.len() == 1 || outputs.iter().all(is_batched) {
            let share = |item, output: &Named| {
                let whole = &output.tensor;
                let tensor =
                    if is_batched(output) { whole.batch_item(item)? } else { whole.clone() };
                Ok(Named { name: output.name.clone(), tensor })
            };
            let shares =
                |item| outputs.iter().map(|output| share(item, output)).collect::<Result<_>>();
            (0..items.len()).map(|item| shares(item).map(inference)).collect()
        } else {
            // A dynamic first axis turned out not to be the batch, so results cannot be told apart.
            let singly = items.chunks(1).map(|item| self.infer(feed, item, cancel));
            Ok(singly.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
        }
    }

    fn check_no_input_is_unset(&self, feed: &Feed) -> Result<()> {
        let others = self.info().inputs.iter().filter(|input| input.name != feed.input.tensor.name);
        let others: Vec<_> =
            others.map(|i| format!("\"{}\" ({} {})", i.name, i.dtype, i.shape_text())).collect();
        if others.is_empty() {
            return Ok(());
        }
        Err(Error::new(
            format!("Besides the picture, the model needs {}.", text::joined(others, " and ")),
            "Export it with those inputs as constants.",
        ))
    }

    fn run(
        &self,
        inputs: &[Named],
        profile: usize,
        cancel: &Cancel,
    ) -> Result<(Vec<Named>, RunTimings)> {
        let mut slot = self.worker.lock();
        let worker = match slot.take().filter(Worker::is_usable) {
            Some(worker) => worker,
            None => self.restart(cancel)?,
        };
        slot.insert(worker).run(inputs, profile, cancel)
    }

    fn restart(&self, cancel: &Cancel) -> Result<Worker> {
        let (worker, loaded) = self.host.start(&self.source, cancel)?;
        if loaded.info != self.loaded.info {
            return Err(Error::new(
                format!("{} has changed since it was opened.", self.source),
                "Open it again.",
            ));
        }
        Ok(worker)
    }
}
