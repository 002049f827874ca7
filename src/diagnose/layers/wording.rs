//! The culprit, in sentences.

use super::{Culprit, FLOAT16_MAX, Fault, Trace};
use crate::model::nodes::{NodeGraph, NodeId};
use crate::util::text;

const MOST_LISTED: usize = 8;

/// `"square" (Mul)`
pub fn quoted(graph: &NodeGraph, id: NodeId) -> String {
    let node = graph.node(id);
    format!("\"{}\" ({})", node.title(), node.operator)
}

pub fn node_list(graph: &NodeGraph, nodes: impl IntoIterator<Item = NodeId>) -> String {
    let mut names =
        Vec::from_iter(nodes.into_iter().map(|id| format!("\"{}\"", graph.node(id).title())));
    if names.len() > MOST_LISTED {
        let others = names.split_off(MOST_LISTED - 1);
        names.push(format!("{} more", text::grouped(others.len())));
    }
    text::listed(&names)
}

/// `other` says where the compared values come from, as in "in float16".
pub fn describe_culprit(
    graph: &NodeGraph,
    trace: &Trace,
    culprit: &Culprit,
    other: &str,
) -> Vec<String> {
    let Culprit { node: id, fault, unseen } = culprit;
    let name = quoted(graph, *id);
    let output = trace.main_output(graph.node(*id));
    let error = trace.error(output).unwrap_or_default();
    let mut sentences = vec![match fault {
        Fault::OwnNonFinite => {
            format!(
                "The model's NaN or infinite values begin at {name}. {}",
                input_ranges(graph, trace, *id)
            )
        }
        Fault::NonFinite { in_float16 } => match too_large(graph, trace, *id)
            .filter(|_| *in_float16)
        {
            Some(what) => format!("{name} overflows {other}: {what}, and float16 ends at 65504."),
            None => format!(
                "{name} is the first to give NaN or infinity {other}. {}",
                input_ranges(graph, trace, *id)
            ),
        },
        Fault::Collapse => format!(
            "{name} collapses {other}: its largest magnitude is {}, and float16 loses digits below 0.000061.",
            text::error_size(trace.peak(output).into())
        ),
        Fault::Clipping => format!(
            "{name} is the first to be clipped much {other}, with an error of {}.",
            text::error_size(error)
        ),
        Fault::Jump(_) if error.is_infinite() => format!(
            "{name} is the first to have another shape {other}, or to be finite only there."
        ),
        Fault::Jump(incoming) => format!(
            "The error {other} first jumps at {name}, from {} to {}.",
            text::error_size(*incoming),
            text::error_size(error)
        ),
    }];
    if let Some(pattern) = graph.pattern_of(*id) {
        let ends = [pattern.nodes[0], pattern.nodes[pattern.nodes.len() - 1]];
        let [first, last] = ends.map(|id| graph.node(id).title());
        sentences
            .push(format!("It is a part of {}, from \"{first}\" to \"{last}\".", pattern.name));
    }
    if !unseen.is_empty() {
        let names = node_list(graph, unseen.iter().rev().copied());
        sentences
            .push(format!("The fault may lie before it, in what could not be compared: {names}."));
    }
    sentences
}

/// Names the first of a node's tensors that float16 cannot hold.
fn too_large(graph: &NodeGraph, trace: &Trace, id: NodeId) -> Option<String> {
    let is_large = |name: &&String| trace.peak(name) > FLOAT16_MAX;
    let peak = |name: &str| text::magnitude(trace.peak(name));
    if let Some(input) = graph.reads(id).iter().find(is_large) {
        let kind = if graph.is_stored(input) { "weight" } else { "input" };
        return Some(format!("its {kind} \"{input}\" reaches {}", peak(input)));
    }
    let output = graph.node(id).outputs.iter().find(is_large)?;
    Some(format!("its values reach {}", peak(output)))
}

fn input_ranges(graph: &NodeGraph, trace: &Trace, id: NodeId) -> String {
    let range = |name: &String| {
        let stats = trace.get(name)?.stats;
        let [min, max] = [stats.min, stats.max].map(text::magnitude);
        Some(match stats.non_finite {
            0 => format!("\"{name}\" goes from {min} to {max}"),
            _ => format!("\"{name}\" is not finite"),
        })
    };
    let ranges = Vec::from_iter(graph.reads(id).iter().filter_map(range).take(MOST_LISTED));
    if ranges.is_empty() {
        String::new()
    } else {
        format!("Of what it reads, {}.", text::listed(&ranges))
    }
}
