//! Working out how another program made a tensor, and naming what it did differently.
//!
//! For an input: `survey` finds by a quick look where in the values the picture may lie, `trial`
//! holds real recipes against them, `constants` names the normalization that was solved for, and
//! `wording` says what to change. An output is only set against the model's own, in `output`.

mod constants;
mod input;
mod output;
mod regression;
mod survey;
#[cfg(test)]
mod tests;
mod trial;
mod wording;

use serde::Serialize;

pub use self::input::{Intent, explain_input};
pub use self::output::explain_output;
use crate::preprocess::Recipe;
use crate::tensor::Tensor;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    pub code: &'static str,
    /// What was done, and what to change.
    pub message: String,
}

#[derive(Debug)]
pub struct Explanation {
    /// What really made it.
    pub recipe: Recipe,
    /// Between their values and that recipe's, or the model's.
    pub max_error: f64,
    /// Whether that is no more than rounding.
    pub is_exact: bool,
    pub differences: Vec<Difference>,
    /// The picture's item of their batch, in their type.
    pub item: Tensor,
}
