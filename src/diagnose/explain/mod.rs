//! Working out how another program made a tensor, and naming what it did differently.
//!
//! A cause is stated only if it reproduces the tensor. For an input, `search` looks for a recipe:
//! `coarse_search` finds where in the values the picture may lie, `trial` tests real recipes
//! against them, `constants` names the normalization that was solved for, and `differences` says
//! what to change. `slips` has the mistakes that no recipe describes, and `remainder` tells of
//! what is left when nothing fits. `output` and `boxes` compare with the model's own result.

mod boxes;
mod coarse_search;
mod constants;
mod differences;
mod geometry;
mod input;
mod output;
mod output_copy;
mod regression;
mod remainder;
mod saved_picture;
mod search;
mod slips;
#[cfg(test)]
mod tests;
mod trial;

use serde::Serialize;

pub use self::boxes::{FinalBox, explain_boxes};
pub use self::input::{Intent, explain_input, unlikeness};
pub use self::output::{explain_output, output_distance};
pub use self::saved_picture::explain_saved_picture;
use crate::preprocess::Recipe;
use crate::tensor::Tensor;
use crate::util::text;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    pub code: &'static str,
    /// Says what was done, and what to change.
    pub message: String,
}

impl Difference {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// `None` if all the values are finite.
    pub fn of_non_finite(values: &[f32], advice: &str) -> Option<Self> {
        let first = text::grouped(values.iter().position(|value| !value.is_finite())?);
        let count = text::grouped(values.iter().filter(|value| !value.is_finite()).count());
        let all = text::counted(values.len(), "value");
        let message = format!("{count} of its {all} are NaN or infinite, from index {first} on.");
        Some(Self::new("non-finite", format!("{message} {advice}")))
    }
}

/// How far the differences account for the saved values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Match {
    /// Only rounding is left.
    Exact,
    /// What is left lies along the picture's edges, as between two resizers.
    Close,
    /// Nothing that was tried gives these values.
    None,
}

#[derive(Debug)]
pub struct Explanation {
    pub matched: Match,
    /// The recipe that really made the tensor, or with no match, the intended one.
    pub recipe: Recipe,
    /// The largest difference between the saved values and that recipe's, or the model's.
    pub max_error: f64,
    pub differences: Vec<Difference>,
    /// What can be seen of values that have no match, such as where they differ.
    pub remark: Option<String>,
    /// The item of the saved batch that belongs to the picture, in the saved type.
    pub item: Tensor,
}

impl Explanation {
    fn exact(recipe: &Recipe, item: Tensor, max_error: f64, differences: Vec<Difference>) -> Self {
        let recipe = recipe.clone();
        Self { matched: Match::Exact, recipe, max_error, differences, remark: None, item }
    }

    fn unmatched(recipe: &Recipe, item: Tensor, remark: String) -> Self {
        let exact = Self::exact(recipe, item, f64::NAN, Vec::new());
        Self { matched: Match::None, remark: Some(remark), ..exact }
    }

    pub fn is_match(&self) -> bool {
        self.matched != Match::None
    }

    pub fn is_exact(&self) -> bool {
        self.matched == Match::Exact
    }
}

/// Copies one item of a batch into `shape`, with zeros where the batch is cut short.
fn padded_item(batch: &Tensor, index: usize, shape: Vec<usize>) -> Option<Tensor> {
    let mut item = Tensor::zeros(batch.dtype(), shape).ok()?;
    if let Some(bytes) = batch.bytes().chunks(item.bytes().len().max(1)).nth(index) {
        item.bytes_mut()[..bytes.len()].copy_from_slice(bytes);
    }
    Some(item)
}
