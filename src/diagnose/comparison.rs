//! How two results for one picture differ: in their raw outputs, and as their task measures it.

use std::fmt;

use serde::Serialize;

use crate::postprocess::{Agreement, Prediction};
use crate::tensor::{Named, Tensor};
use crate::util::text;

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// Each of the reference's outputs has an entry. Outputs are matched by name.
    pub outputs: Vec<TensorDifference>,
    /// `None` for a plain tensor, or results of two kinds.
    pub result: Option<Agreement>,
    /// The outputs that only the other side has.
    pub not_compared: Vec<String>,
}

/// Its numbers are NaN where the other side has no such output, or one of another shape.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TensorDifference {
    pub name: String,
    pub max_error: f64,
    /// ‖difference‖ / ‖reference‖
    pub relative_error: f64,
    pub cosine: f64,
    /// How many values are NaN or infinite in one of the two only.
    pub non_finite: usize,
}

/// One picture's outputs, and the prediction if they could be decoded.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub outputs: &'a [Named],
    pub prediction: Option<&'a dyn Prediction>,
}

impl Comparison {
    pub fn new(reference: Side, other: Side) -> Self {
        let difference = |output: &Named| {
            let counterpart = match (reference.outputs, other.outputs) {
                // With one output each, a change of name is no obstacle.
                ([_], [only]) => Some(only),
                (_, others) => others.iter().find(|other| other.name == output.name),
            };
            TensorDifference::new(output, counterpart.map(|counterpart| &counterpart.tensor))
        };
        let is_unmatched = |output: &&Named| {
            other.outputs.len() > 1 && reference.outputs.iter().all(|own| own.name != output.name)
        };
        let predictions = other.prediction.zip(reference.prediction);
        Self {
            outputs: reference.outputs.iter().map(difference).collect(),
            result: predictions.and_then(|(other, reference)| other.compare(reference)),
            not_compared: other
                .outputs
                .iter()
                .filter(is_unmatched)
                .map(|output| output.name.clone())
                .collect(),
        }
    }

    pub fn worst_output(&self) -> Option<&TensorDifference> {
        self.outputs.iter().max_by(|a, b| a.relative_error.total_cmp(&b.relative_error))
    }

    /// The largest relative error of any output, which is infinite if one cannot be compared.
    pub fn worst_error(&self) -> f64 {
        let error = |output: &TensorDifference| {
            if output.non_finite > 0 || output.relative_error.is_nan() {
                f64::INFINITY
            } else {
                output.relative_error
            }
        };
        self.outputs.iter().map(error).fold(0.0, f64::max)
    }

    pub fn non_finite(&self) -> usize {
        self.outputs.iter().map(|output| output.non_finite).sum()
    }

    /// Returns a number from 0, for the same result, to 1, for nothing in common.
    pub fn disagreement(&self) -> f64 {
        match &self.result {
            Some(agreement) if self.non_finite() == 0 => agreement.disagreement,
            _ => self.worst_error().min(1.0),
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.non_finite() > 0 {
            return f.write_str(&non_finite_words(self.non_finite()));
        }
        if let Some(agreement) = &self.result {
            return f.write_str(&agreement.words);
        }
        match self.worst_output().filter(|worst| !worst.max_error.is_nan()) {
            Some(TensorDifference { max_error, cosine, .. }) => {
                write!(f, "largest error {}, cosine {cosine:.4}", text::value(*max_error))
            }
            None => f.write_str("the outputs differ in name or shape"),
        }
    }
}

pub(super) fn non_finite_words(count: usize) -> String {
    format!("{} NaN or infinite", text::counted(count, "value"))
}

impl TensorDifference {
    fn new(Named { name, tensor }: &Named, other: Option<&Tensor>) -> Self {
        let name = name.clone();
        let Some(other) = other.filter(|other| other.shape() == tensor.shape()) else {
            let unknown = f64::NAN;
            return Self {
                name,
                max_error: unknown,
                relative_error: unknown,
                cosine: unknown,
                non_finite: 0,
            };
        };
        let mut max_error = 0.0_f64;
        let mut non_finite = 0;
        let [mut own_squares, mut other_squares, mut products, mut error_squares] = [0.0_f64; 4];
        for (&own, &other) in tensor.to_f32().iter().zip(other.to_f32().iter()) {
            let [own, other] = [own, other].map(f64::from);
            if own.is_finite() && other.is_finite() {
                max_error = max_error.max((own - other).abs());
                own_squares += own * own;
                other_squares += other * other;
                products += own * other;
                error_squares += (own - other).powi(2);
            } else {
                non_finite += usize::from(own != other && !(own.is_nan() && other.is_nan()));
            }
        }
        if error_squares == 0.0 {
            return Self { name, max_error, relative_error: 0.0, cosine: 1.0, non_finite };
        }
        let relative_error = (error_squares / own_squares).sqrt();
        let cosine = products / (own_squares * other_squares).sqrt();
        Self { name, max_error, relative_error, cosine, non_finite }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn difference(a: &[f32], b: &[f32]) -> TensorDifference {
        let [tensor, other] =
            [a, b].map(|values| Tensor::from_values(vec![values.len()], values).unwrap());
        TensorDifference::new(&Named { name: String::new(), tensor }, Some(&other))
    }

    #[test]
    fn tensors_differ_by_their_finite_values_and_the_others_are_counted() {
        let found =
            difference(&[3.0, 4.0, 1.0, f32::INFINITY], &[3.0, 0.0, f32::NAN, f32::INFINITY]);
        assert_eq!(
            (found.max_error, found.relative_error, found.cosine, found.non_finite),
            (4.0, 0.8, 0.6, 1)
        );
        assert_eq!(difference(&[0.0], &[0.0]).relative_error, 0.0);
        assert!(difference(&[0.0], &[0.0, 0.0]).relative_error.is_nan());
    }
}
