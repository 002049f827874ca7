//! What the app can ask of a worker.

use std::path::Path;

use super::protocol::{Reply, Request};
use super::{Cancel, Worker, model_transfer};
use crate::backend::{
    BackendOptions, Built, Event, JpegJob, LayerTime, Loaded, Repetition, RunTimings, Runtime,
    Survey, Timed,
};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{BuildPlan, Layer, ModelInfo, ModelSource};
use crate::tensor::{KeptInput, Named, Tensor};

impl Worker {
    pub fn load(
        &mut self,
        source: &ModelSource,
        options: &BackendOptions,
        attempt: usize,
        cancel: &Cancel,
        listener: impl FnMut(Event),
    ) -> Result<Loaded> {
        let (source, files) = self.source_and_files(source)?;
        let request = Request::Load { source, options: options.clone(), attempt };
        match self.request(&request, &files, cancel, listener)? {
            (Reply::Loaded(loaded), _) => Ok(*loaded),
            (reply, _) => Err(self.unexpected_reply(&reply)),
        }
    }

    pub fn run(
        &mut self,
        inputs: &[Named],
        profile: usize,
        cancel: &Cancel,
    ) -> Result<(Vec<Named>, RunTimings)> {
        match self.request(&Request::Run { profile }, inputs, cancel, drop)? {
            (Reply::Ran(timings), outputs) => Ok((outputs, timings)),
            (reply, _) => Err(self.unexpected_reply(&reply)),
        }
    }

    /// Runs on pixels that [`Self::fit_jpegs`] has left on the GPU. Returns `None` if it cannot.
    pub fn run_kept(
        &mut self,
        input: KeptInput,
        values: Tensor,
        others: &[Named],
        profile: usize,
        cancel: &Cancel,
    ) -> Result<Option<(Vec<Named>, RunTimings)>> {
        let tensors = [others, &[Named { name: "values".into(), tensor: values }]].concat();
        match self.request(&Request::RunKept { profile, input }, &tensors, cancel, drop)? {
            (Reply::Ran(timings), outputs) => Ok(Some((outputs, timings))),
            (Reply::NotKept, _) => Ok(None),
            (reply, _) => Err(self.unexpected_reply(&reply)),
        }
    }

    /// Returns each picture's ticket and pixels, or `None` for a file that nvJPEG does not decode.
    pub fn fit_jpegs(
        &mut self,
        jobs: &[JpegJob],
        options: &BackendOptions,
        cancel: &Cancel,
    ) -> Result<Vec<Option<(u64, Tensor)>>> {
        let mut tensors = Vec::new();
        let mut paths = Vec::new();
        for job in jobs {
            // Sending a large file takes about as long as decoding it.
            let path = job.path.and_then(Path::to_str).filter(|_| !self.is_remote());
            let bytes = if path.is_some() { &[] } else { job.bytes };
            let file = Tensor::from_values(vec![bytes.len()], bytes)?;
            tensors.extend(
                [file, job.taps.clone()].map(|tensor| Named { name: String::new(), tensor }),
            );
            paths.push(path.map(str::to_owned));
        }
        let resamplings = jobs.iter().map(|job| job.resampling.clone()).collect();
        let request = Request::FitJpegs { options: options.clone(), resamplings, paths };
        match self.request(&request, &tensors, cancel, drop)? {
            (Reply::Fitted(tickets), pixels) if tickets.len() == jobs.len() => {
                let mut pixels = pixels.into_iter();
                Ok(tickets
                    .into_iter()
                    .map(|ticket| Some((ticket?, pixels.next()?.tensor)))
                    .collect())
            }
            (reply, _) => Err(self.unexpected_reply(&reply)),
        }
    }

    /// Runs an ONNX model once on the CPU. Also returns the runtime's name.
    pub fn evaluate(
        &mut self,
        model: &[u8],
        mut inputs: Vec<Named>,
        outputs: &[String],
        options: &BackendOptions,
        cancel: &Cancel,
    ) -> Result<(Vec<Named>, String)> {
        inputs.push(Named {
            name: "model".into(),
            tensor: Tensor::from_values(vec![model.len()], model)?,
        });
        let request = Request::Evaluate { options: options.clone(), outputs: outputs.to_vec() };
        match self.request(&request, &inputs, cancel, drop)? {
            (Reply::Evaluated(runtime), outputs) => Ok((outputs, runtime)),
            (reply, _) => Err(self.unexpected_reply(&reply)),
        }
    }

    pub fn time(
        &mut self,
        inputs: &[Named],
        profile: usize,
        repetition: Repetition,
        cancel: &Cancel,
    ) -> Result<Timed> {
        match self.request(&Request::Time { profile, repetition }, inputs, cancel, drop)? {
            (Reply::Timed(timed), _) => Ok(timed),
            (reply, _) => Err(self.unexpected_reply(&reply)),
        }
    }

    /// TensorRT's profiler cannot be detached, so the worker cannot be used afterwards.
    pub fn time_layers(
        &mut self,
        inputs: &[Named],
        profile: usize,
        cancel: &Cancel,
    ) -> Result<Vec<LayerTime>> {
        let answer = self.request(&Request::TimeLayers { profile }, inputs, cancel, drop);
        self.disconnect();
        match answer? {
            (Reply::LayerTimes(layers), _) => Ok(layers),
            (reply, _) => Err(self.unexpected_reply(&reply)),
        }
    }

    pub fn layers(&mut self, cancel: &Cancel) -> Result<Option<Vec<Layer>>> {
        match self.request(&Request::Layers, &[], cancel, drop)? {
            (Reply::Layers(layers), _) => Ok(layers),
            (reply, _) => Err(self.unexpected_reply(&reply)),
        }
    }

    /// Reads a model file on the worker's machine, without loading it into a runtime.
    pub fn describe(&mut self, source: &ModelSource, cancel: &Cancel) -> Result<ModelInfo> {
        let (source, _) = self.source_and_files(source)?;
        match self.request(&Request::Describe(source), &[], cancel, drop)? {
            (Reply::Described(info), _) => Ok(*info),
            (reply, _) => Err(self.unexpected_reply(&reply)),
        }
    }

    /// Returns the engine's bytes. A worker builds once.
    pub fn build(
        mut self,
        source: &ModelSource,
        options: &BackendOptions,
        plan: &BuildPlan,
        cancel: &Cancel,
        listener: impl FnMut(Event),
    ) -> Result<(Built, Tensor)> {
        let (source, files) = self.source_and_files(source)?;
        let request = Request::Build { source, options: options.clone(), plan: plan.clone() };
        let (reply, mut tensors) =
            self.request(&request, &files, cancel, listener).map_err(noting_builder_crashes)?;
        match (reply, tensors.pop()) {
            (Reply::Built(built), Some(engine)) => Ok((built, engine.tensor)),
            (reply, _) => Err(self.unexpected_reply(&reply)),
        }
    }

    pub fn survey(&mut self, options: &BackendOptions, cancel: &Cancel) -> Result<Survey> {
        match self.request(&Request::Survey(options.clone()), &[], cancel, drop)? {
            (Reply::Surveyed(survey), _) => Ok(survey),
            (reply, _) => Err(self.unexpected_reply(&reply)),
        }
    }

    /// Returns a runtime's version. That uses up the worker, since a process can hold only one
    /// runtime.
    pub fn probe(mut self, runtime: &Runtime, cancel: &Cancel) -> Result<String> {
        match self.request(&Request::Probe(runtime.clone()), &[], cancel, drop)? {
            (Reply::Probed(version), _) => Ok(version),
            (reply, _) => Err(self.unexpected_reply(&reply)),
        }
    }

    fn source_and_files(&self, source: &ModelSource) -> Result<(ModelSource, Vec<Named>)> {
        if self.is_remote() {
            model_transfer::files_to_send(source)
        } else {
            Ok((source.clone(), Vec::new()))
        }
    }
}

/// TensorRT's builder crashes on some valid graphs, and then no retry helps.
fn noting_builder_crashes(mut error: Error) -> Error {
    if error.kind == ErrorKind::Worker {
        error.next_step += " TensorRT's builder also crashes on some valid graphs: simplify the \
                            graph, or try another version of TensorRT.";
    }
    error
}
