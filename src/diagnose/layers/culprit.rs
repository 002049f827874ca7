//! Following an error from the outputs back to the node where it begins.
//!
//! An overflow that never reaches an output, as in an attention's mask, is not the culprit.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{FLOAT16_LEAST_NORMAL, Measured, Trace};
use crate::model::nodes::{NodeGraph, NodeId};

/// An error jumps at a node if it comes out this many times as large as it went in.
const JUMP: f64 = 3.0;
/// A later overflow matters more than a jump to less than this.
const LARGE_ERROR: f64 = 0.25;
/// Two builds of one model have the same fault if their errors are within this factor.
const SAME_FAULT: f64 = 10.0;
/// Sound int8 quantization costs an activation up to this.
const INT8_NOISE: f64 = 0.05;
/// A calibration that cuts off outliers on purpose clips a smaller share than this.
const MUCH_CLIPPING: f64 = 0.01;
/// These choose among values, so the least rounding can change all that comes after them.
const SELECTIONS: [&str; 7] =
    ["ArgMax", "ArgMin", "Compress", "NonMaxSuppression", "NonZero", "TopK", "Unique"];

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The outputs agree up to this error.
    pub tolerance: f64,
    /// A tensor's error up to this is put down to rounding.
    noise: f64,
    /// Whether the other model may compute in float16, so that its range can be to blame.
    pub in_float16: bool,
}

impl Limits {
    pub fn new(tolerance: f64, is_quantized: bool) -> Self {
        let noise = if is_quantized { INT8_NOISE } else { tolerance / JUMP };
        Self { tolerance, noise, in_float16: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The model gives NaN or infinity here by itself, with nothing to compare.
    OwnNonFinite,
    /// Only the other model does.
    NonFinite { in_float16: bool },
    /// The values are too small for float16, and the other model has lost them.
    Collapse,
    /// A quantizer cannot hold many of its values.
    Clipping,
    /// Holds the error that went into the node.
    Jump(f64),
}

#[derive(Clone, Debug)]
pub struct Culprit {
    pub node: NodeId,
    pub fault: Fault,
    /// These come just before it and were not compared, so the fault may lie in one of them.
    pub unseen: Vec<NodeId>,
}

#[derive(Clone, Debug)]
pub struct Diagnosis {
    pub culprit: Option<Culprit>,
    /// This is the outputs' worst error. One that follows a `selection` counts as of before that.
    pub error: f64,
    pub agrees: bool,
    /// The first node that chose other items, though its inputs agree.
    pub selection: Option<NodeId>,
    /// The error that goes into each node, from the nearest tensors that were compared.
    pub incoming: Vec<f64>,
}

impl Diagnosis {
    pub fn new(graph: &NodeGraph, trace: &Trace, limits: Limits) -> Self {
        let flow = Flow::new(graph, trace, limits);
        let mut error = 0.0_f64;
        let mut wrong = HashSet::new();
        for name in graph.info.outputs.iter().map(|output| &*output.name) {
            let own = flow.carried(name).error;
            error = error.max(own);
            if own > limits.tolerance / JUMP {
                wrong.insert(name);
            }
        }
        let agrees = error <= limits.tolerance;
        // Outputs that only just agree do not excuse a node that is far off.
        let least_jump = if agrees { LARGE_ERROR } else { 0.0 };
        let culprit = own_non_finite(graph, trace).or_else(|| flow.first_jump(wrong, least_jump));
        let incoming = (0..graph.nodes().len()).map(|id| flow.incoming(id).error).collect();
        Self { culprit, error, agrees, selection: flow.selections.first().copied(), incoming }
    }

    pub fn is_sound(&self) -> bool {
        self.agrees && self.culprit.is_none()
    }

    /// Whether a twin is about as wrong as the engine that it stands in for.
    pub fn has_fault_of(&self, engine: &Self) -> bool {
        let [own, theirs] = [self, engine].map(|diagnosis| diagnosis.error.min(1.0));
        !self.is_sound() && own.max(theirs) <= SAME_FAULT * own.min(theirs)
    }

    /// Blames the first node whose quantizer clips much, unless a large error begins before it.
    /// Rounding to int8 makes small jumps of its own. `clipped` gives that share for a tensor.
    pub fn weigh_clipping(
        &mut self,
        graph: &NodeGraph,
        trace: &Trace,
        clipped: impl Fn(&str) -> f64,
    ) {
        let output = |id: NodeId| trace.main_output(graph.node(id));
        let error = |id: NodeId| trace.error(output(id)).unwrap_or(0.0);
        let clips = |&id: &NodeId| clipped(output(id)) > MUCH_CLIPPING && error(id) > INT8_NOISE;
        let Some(node) = (0..graph.nodes().len()).find(clips) else { return };
        let stands = |culprit: &Culprit| {
            !matches!(culprit.fault, Fault::Jump(_))
                || culprit.node == node
                || culprit.node < node && error(culprit.node) > 2.0 * INT8_NOISE
        };
        if !self.culprit.as_ref().is_some_and(stands) {
            self.culprit = Some(Culprit { node, fault: Fault::Clipping, unseen: Vec::new() });
        }
    }
}

/// Finds the node at which NaN or infinity in the model's own outputs begins.
fn own_non_finite(graph: &NodeGraph, trace: &Trace) -> Option<Culprit> {
    let intended = intended_infinities(graph, trace);
    let is_broken = |name: &&str| trace.is_non_finite(name) && !intended.contains(name);
    let mut name = graph.info.outputs.iter().map(|output| &*output.name).find(is_broken)?;
    loop {
        let node = graph.producer(name)?;
        let mut inputs = graph.reads(node).iter().map(String::as_str).filter(is_broken);
        match inputs.find(|input| graph.is_activation(input) && graph.producer(input).is_some()) {
            Some(input) => name = input,
            None => return Some(Culprit { node, fault: Fault::OwnNonFinite, unseen: Vec::new() }),
        }
    }
}

/// Lists the tensors whose infinities all come from constants, as those of a mask do.
fn intended_infinities<'g>(graph: &'g NodeGraph, trace: &Trace) -> HashSet<&'g str> {
    let is_only_infinite =
        |name: &str| trace.get(name).is_some_and(|own| own.stats.non_finite > 0 && !own.has_nan);
    let mut intended = HashSet::new();
    for (id, node) in graph.nodes().iter().enumerate() {
        let reads = graph.reads(id).iter().map(String::as_str);
        let sources = Vec::from_iter(reads.filter(|name| trace.is_non_finite(name)));
        let is_intended = |name: &&str| graph.is_stored(name) || intended.contains(name);
        let passes_them_on = !sources.is_empty() && sources.iter().all(is_intended);
        if passes_them_on || !graph.is_activation(node.output()) {
            let outputs = node.outputs.iter().map(String::as_str);
            intended.extend(outputs.filter(|name| is_only_infinite(name)));
        }
    }
    intended
}

/// The error of a tensor, or for one that was not compared, of the nearest before it that were.
#[derive(Clone, Copy, Default)]
struct Carried {
    error: f64,
    /// This is the error from before any overflow.
    finite_error: f64,
    follows_selection: bool,
}

struct Flow<'a> {
    graph: &'a NodeGraph,
    trace: &'a Trace,
    limits: Limits,
    carried: HashMap<&'a str, Carried>,
    selections: Vec<NodeId>,
}

impl<'a> Flow<'a> {
    fn new(graph: &'a NodeGraph, trace: &'a Trace, limits: Limits) -> Self {
        let mut flow =
            Self { graph, trace, limits, carried: HashMap::new(), selections: Vec::new() };
        for (id, node) in graph.nodes().iter().enumerate() {
            let mut incoming = flow.incoming(id);
            if flow.chose_differently(id, incoming.error) {
                flow.selections.push(id);
                incoming.follows_selection = true;
            }
            for name in &node.outputs {
                let is_comparable =
                    |own: &&Measured| !incoming.follows_selection || own.turns_non_finite();
                let own = trace.get(name).filter(is_comparable).and_then(|own| own.error);
                let error = own.unwrap_or(incoming.error);
                let finite_error = if error.is_finite() { error } else { incoming.finite_error };
                flow.carried.insert(name, Carried { error, finite_error, ..incoming });
            }
        }
        flow
    }

    fn carried(&self, name: &str) -> Carried {
        self.carried.get(name).copied().unwrap_or_default()
    }

    fn incoming(&self, id: NodeId) -> Carried {
        let each = self.graph.reads(id).iter().map(|name| self.carried(name));
        each.fold(Carried::default(), |a, b| Carried {
            error: a.error.max(b.error),
            finite_error: a.finite_error.max(b.finite_error),
            follows_selection: a.follows_selection || b.follows_selection,
        })
    }

    /// Whether a selection's result differs although its inputs differ only by rounding.
    fn chose_differently(&self, id: NodeId, incoming: f64) -> bool {
        let node = self.graph.node(id);
        let differs = |name: &String| {
            self.trace.get(name).is_some_and(|own| {
                own.error.is_some_and(|error| {
                    error.is_infinite() || !own.dtype.is_float() && error > 0.0
                })
            })
        };
        SELECTIONS.contains(&&*node.operator)
            && node.outputs.iter().any(differs)
            && incoming > 0.0
            && incoming <= self.limits.tolerance
            && self.unseen_before(id).is_empty()
    }

    /// Walks back from the `wrong` outputs along large errors, and returns the earliest jump.
    fn first_jump(&self, mut wrong: HashSet<&'a str>, least: f64) -> Option<Culprit> {
        let mut jumps = Vec::new();
        // The error that a healed overflow went in with is followed on, and the overflow is not.
        let mut healed = HashSet::new();
        for (id, node) in self.graph.nodes().iter().enumerate().rev() {
            let followed_error = |name: &String| match self.carried(name) {
                own if wrong.contains(name.as_str()) => Some(own.error),
                own => healed.contains(name.as_str()).then_some(own.finite_error),
            };
            let Some(error) = node.outputs.iter().filter_map(followed_error).reduce(f64::max)
            else {
                continue;
            };
            let mut incoming = 0.0_f64;
            for name in self.graph.reads(id) {
                let Carried { error: own, finite_error, .. } = self.carried(name);
                let has_healed = own.is_infinite() && error <= JUMP * finite_error;
                let (own, followed) =
                    if has_healed { (finite_error, &mut healed) } else { (own, &mut wrong) };
                incoming = incoming.max(own);
                if own > self.limits.noise {
                    followed.insert(name.as_str());
                }
            }
            if error > self.limits.noise.max(least) && error > JUMP * incoming {
                jumps.push((id, error, incoming));
            }
        }
        jumps.reverse();
        let has_overflow = jumps.iter().any(|(_, error, _)| error.is_infinite());
        let &(node, _, incoming) =
            jumps.iter().find(|(_, error, _)| !has_overflow || *error >= LARGE_ERROR)?;
        Some(Culprit {
            node,
            fault: self.fault_at(node, incoming),
            unseen: self.unseen_before(node),
        })
    }

    fn fault_at(&self, id: NodeId, incoming: f64) -> Fault {
        let in_float16 = self.limits.in_float16;
        match self.trace.get(self.trace.main_output(self.graph.node(id))) {
            Some(own) if own.turns_non_finite() => Fault::NonFinite { in_float16 },
            Some(own)
                if in_float16
                    && own.dtype.is_float()
                    && (f32::MIN_POSITIVE..FLOAT16_LEAST_NORMAL).contains(&own.stats.peak()) =>
            {
                Fault::Collapse
            }
            _ => Fault::Jump(incoming),
        }
    }

    /// Lists the nodes between a node and the nearest tensors before it that were compared.
    fn unseen_before(&self, id: NodeId) -> Vec<NodeId> {
        let mut unseen = BTreeSet::new();
        let mut open = vec![id];
        while let Some(id) = open.pop() {
            for earlier in self.graph.nodes_before(id) {
                let outputs = &self.graph.node(earlier).outputs;
                if outputs.iter().all(|name| self.trace.error(name).is_none())
                    && unseen.insert(earlier)
                {
                    open.push(earlier);
                }
            }
        }
        unseen.into_iter().collect()
    }
}
