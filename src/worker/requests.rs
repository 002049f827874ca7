//! What the app can ask of a worker.

use super::protocol::{Reply, Request};
use super::{Cancel, Worker, parcel};
use crate::backend::{
    BackendOptions, Built, Event, Laps, LayerTime, Loaded, RunTimings, Runtime, Survey, Timed,
};
use crate::error::Result;
use crate::model::{BuildPlan, Layer, ModelInfo, ModelSource};
use crate::tensor::{Named, Tensor};

impl Worker {
    pub fn load(
        &mut self,
        source: &ModelSource,
        options: &BackendOptions,
        attempt: usize,
        cancel: &Cancel,
        listener: impl FnMut(Event),
    ) -> Result<Loaded> {
        let (source, files) = self.reachable(source)?;
        match self.ask(
            &Request::Load { source, options: options.clone(), attempt },
            &files,
            cancel,
            listener,
        )? {
            (Reply::Loaded(loaded), _) => Ok(*loaded),
            (reply, _) => Err(self.out_of_turn(&reply)),
        }
    }

    pub fn run(
        &mut self,
        inputs: &[Named],
        profile: usize,
        cancel: &Cancel,
    ) -> Result<(Vec<Named>, RunTimings)> {
        match self.ask(&Request::Run { profile }, inputs, cancel, drop)? {
            (Reply::Ran(timings), outputs) => Ok((outputs, timings)),
            (reply, _) => Err(self.out_of_turn(&reply)),
        }
    }

    pub fn time(
        &mut self,
        inputs: &[Named],
        profile: usize,
        laps: Laps,
        cancel: &Cancel,
    ) -> Result<Timed> {
        match self.ask(&Request::Time { profile, laps }, inputs, cancel, drop)? {
            (Reply::Timed(timed), _) => Ok(timed),
            (reply, _) => Err(self.out_of_turn(&reply)),
        }
    }

    /// TensorRT's profiler cannot be taken off again, so the worker is past use afterwards.
    pub fn time_layers(
        &mut self,
        inputs: &[Named],
        profile: usize,
        cancel: &Cancel,
    ) -> Result<Vec<LayerTime>> {
        let answer = self.ask(&Request::TimeLayers { profile }, inputs, cancel, drop);
        self.retire();
        match answer? {
            (Reply::LayerTimes(layers), _) => Ok(layers),
            (reply, _) => Err(self.out_of_turn(&reply)),
        }
    }

    pub fn layers(&mut self, cancel: &Cancel) -> Result<Option<Vec<Layer>>> {
        match self.ask(&Request::Layers, &[], cancel, drop)? {
            (Reply::Layers(layers), _) => Ok(layers),
            (reply, _) => Err(self.out_of_turn(&reply)),
        }
    }

    /// What a file on the worker's machine tells without being loaded.
    pub fn describe(&mut self, source: &ModelSource, cancel: &Cancel) -> Result<ModelInfo> {
        let (source, _) = self.reachable(source)?;
        match self.ask(&Request::Describe(source), &[], cancel, drop)? {
            (Reply::Described(info), _) => Ok(*info),
            (reply, _) => Err(self.out_of_turn(&reply)),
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
        let (source, files) = self.reachable(source)?;
        let request = Request::Build { source, options: options.clone(), plan: plan.clone() };
        let (reply, mut tensors) = self.ask(&request, &files, cancel, listener)?;
        match (reply, tensors.pop()) {
            (Reply::Built(built), Some(engine)) => Ok((built, engine.tensor)),
            (reply, _) => Err(self.out_of_turn(&reply)),
        }
    }

    pub fn survey(&mut self, options: &BackendOptions, cancel: &Cancel) -> Result<Survey> {
        match self.ask(&Request::Survey(options.clone()), &[], cancel, drop)? {
            (Reply::Surveyed(survey), _) => Ok(survey),
            (reply, _) => Err(self.out_of_turn(&reply)),
        }
    }

    /// A runtime's version. The worker can load no other afterwards.
    pub fn probe(mut self, runtime: &Runtime, cancel: &Cancel) -> Result<String> {
        match self.ask(&Request::Probe(runtime.clone()), &[], cancel, drop)? {
            (Reply::Probed(version), _) => Ok(version),
            (reply, _) => Err(self.out_of_turn(&reply)),
        }
    }

    fn reachable(&self, source: &ModelSource) -> Result<(ModelSource, Vec<Named>)> {
        if self.is_remote() { parcel::pack(source) } else { Ok((source.clone(), Vec::new())) }
    }
}
