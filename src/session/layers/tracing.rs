//! Taking pictures through a graph, alone or in step with another, and measuring each tensor.

use std::collections::{HashMap, HashSet};

use super::execution::{Cpu, Execution, Rounding};
use super::feeds::{Feed, Feeds};
use crate::backend::Progress;
use crate::diagnose::layers::{Diagnosis, Limits, Measured, Trace};
use crate::error::Result;
use crate::model::ModelInfo;
use crate::model::nodes::{NodeGraph, Quantizer};
use crate::preprocess::PictureSource;
use crate::tensor::{Named, Tensor};
use crate::util::Shared;

/// The other graph may give its tensors in another order. So many bytes of them wait for their
/// turn, and any more are not compared.
const WAITING_BYTES: usize = 1 << 30;

pub struct Tracer<'a> {
    pub graph: &'a Shared<NodeGraph>,
    pub feeds: Feeds,
    pub cpu: Cpu<'a>,
    pub report: &'a dyn Fn(Progress),
    weights: Trace,
}

#[derive(Clone)]
pub struct Traced {
    pub trace: Trace,
    pub clipping: Vec<Clipping>,
    /// Of the pictures that show a fault, if any do, that on which the outputs differ most.
    pub worst: PictureSource,
}

/// How many values a quantizer could not hold.
#[derive(Clone)]
pub struct Clipping {
    pub quantizer: Quantizer,
    pub name: String,
    pub is_in_other_model: bool,
    /// The tensor of the first model that it acts on, if there is one.
    pub tensor: Option<String>,
    clipped: usize,
    seen: usize,
}

impl Clipping {
    pub fn share(&self) -> f64 {
        self.clipped as f64 / self.seen.max(1) as f64
    }

    fn of(
        graph: &NodeGraph,
        quantizer: Quantizer,
        is_in_other_model: bool,
        tensor: Option<String>,
    ) -> Self {
        let name = graph.node(quantizer.node).title().to_owned();
        Self { quantizer, name, is_in_other_model, tensor, clipped: 0, seen: 0 }
    }

    fn count(all: &mut [Self], Named { name, tensor }: &Named) {
        for own in all.iter_mut().filter(|own| own.quantizer.input == *name) {
            own.clipped +=
                tensor.to_f32().iter().filter(|&&value| own.quantizer.clips(value)).count();
            own.seen += tensor.len();
        }
    }
}

impl<'a> Tracer<'a> {
    pub fn new(
        graph: &'a Shared<NodeGraph>,
        feeds: Feeds,
        cpu: Cpu<'a>,
        report: &'a dyn Fn(Progress),
    ) -> Result<Self> {
        let mut weights = Trace::default();
        for (id, node) in graph.nodes().iter().enumerate() {
            for name in graph.reads(id).iter().chain(&node.outputs) {
                if weights.get(name).is_none()
                    && let Some(tensor) = graph.stored_tensor(name)?
                {
                    weights.add(name, Measured::new(&tensor, None));
                }
            }
        }
        Ok(Self { graph, feeds, cpu, report, weights })
    }

    pub fn alone(&self, limits: Limits) -> Result<Traced> {
        self.over(self.feeds.all(), limits, |feed, clipping| {
            self.one(feed, Rounding::AsWritten, clipping, |_| Ok(None))
        })
    }

    pub fn as_written_against(&self, other: &NodeGraph, limits: Limits) -> Result<Traced> {
        self.against(Rounding::AsWritten, other, self.feeds.all(), limits)
    }

    /// `other` is a conversion of the same graph, so its quantizers are not listed again.
    pub fn in_float32_against(
        &self,
        other: &NodeGraph,
        pictures: &[PictureSource],
        limits: Limits,
    ) -> Result<Traced> {
        let mut traced = self.against(Rounding::Never, other, pictures, limits)?;
        traced.clipping.retain(|own| !own.is_in_other_model);
        Ok(traced)
    }

    /// Compares whatever tensors a model gives as outputs. `run` gets its inputs and profile.
    pub fn against_outputs(
        &self,
        other: &ModelInfo,
        pictures: &[PictureSource],
        limits: Limits,
        run: impl Fn(&[Named], usize) -> Result<Vec<Named>>,
    ) -> Result<Traced> {
        let renamed: HashMap<_, _> =
            self.graph.info.outputs_paired_with(other).into_iter().collect();
        self.over(pictures, limits, |feed, clipping| {
            let outputs = run(&feed.for_other(&self.graph.info, other)?, feed.profile)?;
            self.one(feed, Rounding::Never, clipping, |name| {
                let name = renamed.get(name).copied().unwrap_or(name);
                Ok(outputs
                    .iter()
                    .find(|output| output.name == name)
                    .map(|output| output.tensor.clone()))
            })
        })
    }

    fn against(
        &self,
        rounding: Rounding,
        other: &NodeGraph,
        pictures: &[PictureSource],
        limits: Limits,
    ) -> Result<Traced> {
        let counterparts = self.graph.counterparts_in(other);
        let mut their_clipping = self.clipping_in(other, &counterparts);
        let mut traced = self.over(pictures, limits, |feed, clipping| {
            let inputs = feed.for_other(&self.graph.info, &other.info)?;
            for input in &inputs {
                Clipping::count(&mut their_clipping, input);
            }
            let mut follower = Follower {
                execution: Execution::new(other, &self.cpu, Rounding::AsWritten, &inputs),
                wanted: counterparts.values().map(String::as_str).collect(),
                waiting: HashMap::new(),
                clipping: &mut their_clipping,
            };
            self.one(feed, rounding, clipping, |name| match counterparts.get(name) {
                Some(theirs) => follower.take(other, theirs),
                None => Ok(None),
            })
        })?;
        traced.clipping.extend(their_clipping);
        Ok(traced)
    }

    fn clipping_in(
        &self,
        other: &NodeGraph,
        counterparts: &HashMap<String, String>,
    ) -> Vec<Clipping> {
        let own_tensors: HashMap<_, _> =
            counterparts.iter().map(|(own, theirs)| (other.unconverted(theirs), own)).collect();
        let clipping = |quantizer: Quantizer| {
            let tensor =
                own_tensors.get(other.unconverted(&quantizer.input)).map(|&own| own.clone());
            Clipping::of(other, quantizer, true, tensor)
        };
        other.quantizers().into_iter().map(clipping).collect()
    }

    fn over(
        &self,
        pictures: &[PictureSource],
        limits: Limits,
        mut trace_one: impl FnMut(&Feed, &mut [Clipping]) -> Result<Trace>,
    ) -> Result<Traced> {
        let own = |quantizer: Quantizer| {
            let tensor = Some(quantizer.input.clone());
            Clipping::of(self.graph, quantizer, false, tensor)
        };
        let clipping = self.graph.quantizers().into_iter().map(own).collect();
        let mut traced =
            Traced { trace: self.weights.clone(), clipping, worst: pictures[0].clone() };
        let mut worst = (false, 0.0);
        for (position, picture) in pictures.iter().enumerate() {
            let share = (pictures.len() > 1).then(|| position as f32 / pictures.len() as f32);
            (self.report)(Progress {
                doing: format!("Running each node on {}", picture.name()),
                share,
            });
            let trace = trace_one(&self.feeds.of(picture)?, &mut traced.clipping)?;
            let diagnosis = Diagnosis::new(self.graph, &trace, limits);
            let badness = (!diagnosis.is_sound(), diagnosis.error);
            if badness > worst {
                worst = badness;
                traced.worst = picture.clone();
            }
            traced.trace.merge(&trace);
        }
        Ok(traced)
    }

    /// `counterpart` gives the other model's values for a tensor, if it has any.
    fn one(
        &self,
        feed: &Feed,
        rounding: Rounding,
        clipping: &mut [Clipping],
        mut counterpart: impl FnMut(&str) -> Result<Option<Tensor>>,
    ) -> Result<Trace> {
        let mut trace = Trace::default();
        let mut execution = Execution::new(self.graph, &self.cpu, rounding, &feed.inputs);
        let mut newest = Some(feed.inputs.clone());
        while let Some(tensors) = newest {
            for own in &tensors {
                Clipping::count(clipping, own);
                trace.add(&own.name, Measured::new(&own.tensor, counterpart(&own.name)?.as_ref()));
            }
            newest = execution.step()?;
        }
        Ok(trace)
    }
}

/// Runs the other graph only as far as it takes to keep up with the first.
struct Follower<'a> {
    execution: Execution<'a>,
    wanted: HashSet<&'a str>,
    waiting: HashMap<String, Tensor>,
    clipping: &'a mut [Clipping],
}

impl Follower<'_> {
    fn take(&mut self, graph: &NodeGraph, name: &str) -> Result<Option<Tensor>> {
        while graph.producer(name).is_some_and(|producer| producer >= self.execution.next_node) {
            for output in self.execution.step()?.unwrap_or_default() {
                Clipping::count(self.clipping, &output);
                let held: usize = self.waiting.values().map(|tensor| tensor.bytes().len()).sum();
                let has_room =
                    held < WAITING_BYTES || output.name == name || graph.is_output(&output.name);
                if self.wanted.contains(&*output.name) && has_room {
                    self.waiting.insert(output.name, output.tensor);
                }
            }
        }
        Ok(self.waiting.remove(name))
    }
}
