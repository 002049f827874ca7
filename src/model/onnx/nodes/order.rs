//! Putting nodes in an order that they can run in, which ONNX asks for and some converters ignore.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use prost::Message;

use super::{Graph, Node, Weight};

/// Nodes that are in order stay as they are. Returns `None` if they form a cycle.
pub fn sorted(nodes: Vec<Node>) -> Option<Vec<Node>> {
    let mut producers = HashMap::new();
    for (id, node) in nodes.iter().enumerate() {
        producers.extend(node.outputs.iter().map(|name| (name.as_str(), id)));
    }
    let mut waiting_for = vec![0; nodes.len()];
    let mut followers = vec![Vec::new(); nodes.len()];
    for (id, node) in nodes.iter().enumerate() {
        for &producer in tensors_read_by(node).iter().filter_map(|name| producers.get(&**name)) {
            waiting_for[id] += 1;
            followers[producer].push(id);
        }
    }

    let mut ready: BinaryHeap<_> =
        (0..nodes.len()).filter(|&id| waiting_for[id] == 0).map(Reverse).collect();
    let mut order = Vec::new();
    while let Some(Reverse(id)) = ready.pop() {
        order.push(nodes[id].clone());
        for &follower in &followers[id] {
            waiting_for[follower] -= 1;
            if waiting_for[follower] == 0 {
                ready.push(Reverse(follower));
            }
        }
    }
    (order.len() == nodes.len()).then_some(order)
}

/// A branch or a loop body may read tensors of the graph around it without naming them as inputs.
pub fn tensors_read_by(node: &Node) -> Vec<String> {
    let mut names = node.inputs.clone();
    names.extend(node.subgraphs().flat_map(outer_tensors_of));
    let mut seen = HashSet::new();
    names.retain(|name| !name.is_empty() && seen.insert(name.clone()));
    names
}

fn outer_tensors_of(graph: &Graph) -> Vec<String> {
    let weights = graph.weights.iter().filter_map(|encoded| Weight::decode(&encoded[..]).ok());
    let mut own: HashSet<_> = weights.map(|weight| weight.name).collect();
    own.extend(graph.inputs.iter().map(|input| input.name.clone()));
    own.extend(graph.nodes.iter().flat_map(|node| node.outputs.clone()));

    let outputs = graph.outputs.iter().map(|output| output.name.clone());
    let read = graph.nodes.iter().flat_map(tensors_read_by).chain(outputs);
    read.filter(|name| !own.contains(name)).collect()
}
