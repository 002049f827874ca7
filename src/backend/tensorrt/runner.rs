//! Running and timing an engine.

use super::layers::parse_layers;
use super::safe::{BoundContext, ExecutionContext, Inspector};
use crate::backend::{DeviceInput, LayerTime, Repetition, RunTimings, Runner, Timed, TimedRun};
use crate::error::Result;
use crate::model::Layer;
use crate::tensor::Named;
use crate::util::timed;

const WARM_UP_RUNS: u32 = 1;
const PROFILED_RUNS: u32 = 20;

impl Runner for ExecutionContext {
    fn run(&mut self, inputs: &[Named], profile: usize) -> Result<(Vec<Named>, RunTimings)> {
        let bound = self.bind(inputs, profile)?;
        let timings = bound.execute_timed()?;
        Ok((bound.outputs()?, timings))
    }

    fn run_from_device(
        &mut self,
        input: &DeviceInput,
        others: &[Named],
        profile: usize,
    ) -> Result<Option<(Vec<Named>, RunTimings)>> {
        let Some(bound) = self.bind_on_device(input, others, profile)? else { return Ok(None) };
        let timings = bound.execute_timed()?;
        Ok(Some((bound.outputs()?, timings)))
    }

    fn layers(&self) -> Option<Vec<Layer>> {
        let inspector = Inspector::new(self)?;
        inspector.use_context();
        let mut layers = parse_layers(&inspector.engine_information_json());
        // For some engines with several profiles, TensorRT 8 lists no layers for a context.
        if layers.is_empty() {
            layers = parse_layers(&Inspector::new(self)?.engine_information_json());
        }
        Some(layers)
    }

    fn time(&mut self, inputs: &[Named], profile: usize, repetition: Repetition) -> Result<Timed> {
        let mut bound = self.bind(inputs, profile)?;
        let plain = repetition.run(|| time_one_run(&bound))?;
        let graph = repetition.with_graph.then(|| {
            bound.capture_graph()?;
            repetition.run(|| time_one_run(&bound))
        });
        Ok(Timed { plain, graph })
    }

    fn time_layers(&mut self, inputs: &[Named], profile: usize) -> Result<Vec<LayerTime>> {
        let bound = self.bind(inputs, profile)?;
        bound.profile_layers(WARM_UP_RUNS)?;
        bound.profile_layers(PROFILED_RUNS)
    }
}

/// Runs twice, because the events that time the stages would add to the total.
fn time_one_run(bound: &BoundContext) -> Result<TimedRun> {
    let (result, total) = timed(|| bound.execute());
    result?;
    Ok(TimedRun { stages: bound.execute_timed()?, total })
}
