//! Choosing the nodes that must stay in float32.

use std::collections::BTreeSet;

use super::{Culprit, FLOAT16_MAX, Trace};
use crate::model::nodes::{NodeGraph, NodeId};

/// Where a model overflows at all, other pictures may well give values this many times as large.
const HEADROOM: f32 = 2.0;

/// Lists the nodes that read or give a value which float16 cannot hold, or which comes near that.
pub fn out_of_range(graph: &NodeGraph, trace: &Trace) -> BTreeSet<NodeId> {
    let passing = |limit: f32| {
        let is_large = |name: &String| {
            trace.get(name).is_some_and(|own| own.dtype.is_float() && own.stats.peak() > limit)
        };
        let convertible = (0..graph.nodes().len()).filter(|&id| graph.can_change_precision(id));
        convertible
            .filter(|&id| graph.reads(id).iter().chain(&graph.node(id).outputs).any(is_large))
            .collect::<BTreeSet<_>>()
    };
    if passing(FLOAT16_MAX).is_empty() { BTreeSet::new() } else { passing(FLOAT16_MAX / HEADROOM) }
}

/// Lists up to `count` nodes to try next: those nearest the culprit, or with none, those at which
/// the error grows most. The list is empty only if every node is `kept` already.
pub fn more_to_keep(
    graph: &NodeGraph,
    trace: &Trace,
    culprit: Option<&Culprit>,
    kept: &BTreeSet<NodeId>,
    count: usize,
) -> Vec<NodeId> {
    let is_open = |id: &NodeId| graph.can_change_precision(*id) && !kept.contains(id);
    if let Some(culprit) = culprit {
        let near = nearest_first(graph, culprit.node).into_iter().filter(is_open);
        return near.take(count).collect();
    }
    let error = |id: NodeId| trace.error(trace.main_output(graph.node(id))).unwrap_or(0.0).min(1.0);
    let growth = |id: NodeId| error(id) - graph.nodes_before(id).map(error).fold(0.0, f64::max);
    let mut open = Vec::from_iter((0..graph.nodes().len()).filter(is_open));
    open.sort_by(|&a, &b| growth(b).total_cmp(&growth(a)));
    open.truncate(count);
    open
}

/// Lists a node, then the rest of its pattern, and then its ever farther neighbours.
fn nearest_first(graph: &NodeGraph, start: NodeId) -> Vec<NodeId> {
    let mut seen = BTreeSet::from([start]);
    let mut order = vec![start];
    let pattern = graph.pattern_of(start).into_iter().flat_map(|pattern| pattern.nodes);
    order.extend(pattern.filter(|&id| seen.insert(id)));
    let mut next = 0;
    while let Some(&id) = order.get(next) {
        order.extend(
            graph.nodes_after(id).chain(graph.nodes_before(id)).filter(|&id| seen.insert(id)),
        );
        next += 1;
    }
    order
}
