//! Recognizing the layers that an exporter writes as several nodes, where float16 often fails.

use super::{NodeGraph, NodeId};

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    /// For example, "a layer normalization in parts".
    pub name: &'static str,
    /// They are in the graph's order.
    pub nodes: Vec<NodeId>,
}

/// Each step is a list of operators. One that ends in `?` may be left out.
const PATTERNS: [(&str, &[&str]); 7] = [
    (
        "a layer normalization in parts",
        &[
            "ReduceMean",
            "Sub",
            "Cast?",
            "square",
            "ReduceMean",
            "Add?",
            "Sqrt",
            "Reciprocal?",
            "Div Mul",
        ],
    ),
    (
        "an RMS normalization in parts",
        &["square", "ReduceMean", "Add?", "Sqrt", "Reciprocal? Div?", "Div Mul"],
    ),
    (
        "an L2 normalization in parts",
        &[
            "square",
            "ReduceSum",
            "Add? Clip? Max?",
            "Sqrt",
            "Add? Clip? Max?",
            "Expand? Reciprocal?",
            "Div Mul",
        ],
    ),
    ("a softmax in parts", &["Exp", "ReduceSum", "Add?", "Div"]),
    ("a softplus in parts", &["Exp", "Add", "Log"]),
    ("a GELU in parts", &["Pow", "Mul", "Add", "Mul", "Tanh"]),
    ("an attention's scores", &["MatMul Einsum", "Mul? Div?", "Add? Where?", "Softmax"]),
];

impl NodeGraph {
    /// Returns the first pattern that a node is part of.
    pub fn pattern_of(&self, id: NodeId) -> Option<Pattern> {
        PATTERNS.iter().find_map(|&(name, steps)| {
            let mut matches = (0..=id).rev().filter_map(|start| self.follow(steps, &[start]));
            matches.find(|nodes| nodes.contains(&id)).map(|nodes| Pattern { name, nodes })
        })
    }

    /// Returns a chain of nodes that takes these steps, and begins with one of the `candidates`.
    fn follow(&self, steps: &[&str], candidates: &[NodeId]) -> Option<Vec<NodeId>> {
        let Some((step, rest)) = steps.split_first() else { return Some(Vec::new()) };
        for &id in candidates.iter().filter(|&&id| self.takes_step(id, step)) {
            if let Some(chain) = self.follow(rest, self.consumers(self.node(id).output())) {
                return Some([vec![id], chain].concat());
            }
        }
        step.ends_with('?').then(|| self.follow(rest, candidates)).flatten()
    }

    fn takes_step(&self, id: NodeId, step: &str) -> bool {
        let node = self.node(id);
        match (step, &*node.operator) {
            ("square", "Mul") => node.input(0) == node.input(1),
            ("square", "Pow") => self.stored_scalar(node.input(1)) == Some(2.0),
            (_, operator) => step.split(' ').any(|wanted| wanted.trim_end_matches('?') == operator),
        }
    }
}
