//! Working out how another program made a tensor, and naming what it did differently.
//!
//! For an input, `coarse_search` finds where in the values the picture may lie, `trial` tests real
//! recipes against them, `constants` names the normalization that was solved for, and
//! `differences` says what to change. `output` only compares an output with the model's own.

mod coarse_search;
mod constants;
mod differences;
mod geometry;
mod input;
mod output;
mod regression;
#[cfg(test)]
mod tests;
mod trial;

use serde::Serialize;

pub use self::input::{Intent, explain_input};
pub use self::output::explain_output;
use crate::preprocess::Recipe;
use crate::tensor::Tensor;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    pub code: &'static str,
    /// Says what was done, and what to change.
    pub message: String,
}

#[derive(Debug)]
pub struct Explanation {
    /// The recipe that really made the tensor.
    pub recipe: Recipe,
    /// The largest difference between the saved values and that recipe's, or the model's.
    pub max_error: f64,
    /// Whether that is no more than rounding.
    pub is_exact: bool,
    pub differences: Vec<Difference>,
    /// The item of the saved batch that belongs to the picture, in the saved type.
    pub item: Tensor,
}
