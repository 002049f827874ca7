//! What was seen of each tensor as pictures went through a graph.

use std::collections::HashMap;

use crate::model::nodes::Node;
use crate::tensor::{DType, Stats, Tensor};

#[derive(Clone, Debug)]
pub struct Measured {
    pub dtype: DType,
    /// This is the shape for the first picture.
    pub shape: Vec<usize>,
    pub stats: Stats,
    pub has_nan: bool,
    /// These are of the same tensor in the other model, if that has it.
    pub other_stats: Option<Stats>,
    /// For floats it is ‖difference‖ / ‖reference‖, and for other types the share that differ.
    /// It is infinite if the shapes differ, or if only one of the two is finite somewhere.
    pub error: Option<f64>,
}

impl Measured {
    pub fn new(own: &Tensor, other: Option<&Tensor>) -> Self {
        let values = own.to_f32();
        let stats = Stats::of(&values);
        let mut measured = Self {
            dtype: own.dtype(),
            shape: own.shape().to_vec(),
            stats,
            has_nan: stats.non_finite > 0 && values.iter().any(|value| value.is_nan()),
            other_stats: None,
            error: None,
        };
        if let Some(other) = other {
            let other_values = other.to_f32();
            measured.other_stats = Some(Stats::of(&other_values));
            measured.error = Some(if own.shape() != other.shape() {
                f64::INFINITY
            } else if own.dtype().is_float() {
                relative_error(&values, &other_values)
            } else {
                let differing = values.iter().zip(&*other_values).filter(|(a, b)| a != b).count();
                differing as f64 / values.len().max(1) as f64
            });
        }
        measured
    }

    /// Whether the other model has NaN or infinity where this one has numbers.
    pub fn turns_non_finite(&self) -> bool {
        self.other_stats.is_some_and(|other| other.non_finite > self.stats.non_finite)
    }

    fn merge(&mut self, later: &Self) {
        self.stats = self.stats.merged(later.stats);
        self.has_nan |= later.has_nan;
        self.other_stats =
            self.other_stats.into_iter().chain(later.other_stats).reduce(Stats::merged);
        self.error = self.error.into_iter().chain(later.error).reduce(f64::max);
    }
}

fn relative_error(reference: &[f32], other: &[f32]) -> f64 {
    let mut difference = 0.0;
    let mut size = 0.0;
    for (&a, &b) in reference.iter().zip(other) {
        if a.is_finite() && b.is_finite() {
            difference += (f64::from(a) - f64::from(b)).powi(2);
            size += f64::from(a).powi(2);
        } else if a != b && !(a.is_nan() && b.is_nan()) {
            return f64::INFINITY;
        }
    }
    // Beside a reference of zeros, any difference is the whole of the other tensor.
    if difference == 0.0 {
        0.0
    } else {
        (difference / if size > 0.0 { size } else { difference }).sqrt()
    }
}

/// Tensors by name. Over several pictures, a range covers them all and an error is the worst.
#[derive(Clone, Debug, Default)]
pub struct Trace(HashMap<String, Measured>);

impl Trace {
    pub fn add(&mut self, name: &str, measured: Measured) {
        match self.0.get_mut(name) {
            Some(earlier) => earlier.merge(&measured),
            None => _ = self.0.insert(name.to_owned(), measured),
        }
    }

    pub fn merge(&mut self, later: &Self) {
        for (name, measured) in &later.0 {
            self.add(name, measured.clone());
        }
    }

    pub fn get(&self, name: &str) -> Option<&Measured> {
        self.0.get(name)
    }

    pub fn error(&self, name: &str) -> Option<f64> {
        self.get(name)?.error
    }

    pub fn is_non_finite(&self, name: &str) -> bool {
        self.get(name).is_some_and(|measured| measured.stats.non_finite > 0)
    }

    pub fn peak(&self, name: &str) -> f32 {
        self.get(name).map_or(0.0, |measured| measured.stats.peak())
    }

    /// Returns the output that stands for a node: that with the largest error, or else the first.
    pub fn main_output<'n>(&self, node: &'n Node) -> &'n str {
        let error = |name: &&String| self.error(name).unwrap_or(-1.0);
        let worst = node.outputs.iter().rev().max_by(|a, b| error(a).total_cmp(&error(b)));
        worst.map_or("", String::as_str)
    }
}
