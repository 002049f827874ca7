//! Mistakes that no recipe describes.
//!
//! Each is undone in the values, or done to the picture. It counts only if a recipe then gives the
//! values exactly. A value that a slip has lost is NaN, which the search passes over.

mod arithmetic;
mod copying;
mod pitch;
mod placing;
mod source;

use ndarray::Zip;

use super::differences::Stored;
use super::search::{Found, Search};
use super::{Difference, Intent, Match, padded_item, remainder};
use crate::preprocess::{InputTensor, Picture, Recipe};
use crate::tensor::Tensor;

/// Saved values that no recipe gives.
pub struct Case<'a> {
    /// All the saved values.
    values: &'a [f32],
    /// The place of the picture's item among them.
    place: usize,
    intent: &'a Intent<'a>,
    intended: InputTensor,
    stored: Stored,
    /// The recipe that came nearest, if one came near at the intended size.
    nearest: Option<&'a Recipe>,
}

impl<'a> Case<'a> {
    pub fn new(
        values: &'a [f32],
        intent: &'a Intent,
        stored: Stored,
        nearest: Option<&'a Found>,
    ) -> Option<Self> {
        let nearest = nearest.filter(|found| {
            found.geometry.size() == intent.size() && found.geometry.item_len() == intent.item_len()
        });
        Some(Self {
            values,
            place: nearest.map_or(0, |found| found.geometry.item),
            intent,
            intended: intent.tensor_by(intent.recipe)?,
            stored,
            nearest: nearest.map(|found| &found.recipe),
        })
    }

    /// The first slip that gives the values. The quick ones come first.
    pub fn slip(&self) -> Option<Found> {
        type Slip = fn(&Case) -> Option<Found>;
        let of_any_length: [Slip; 2] = [pitch::in_tensor, copying::wrong_length];
        let of_item: [Slip; 11] = [
            // A slip must not be blamed for values that a recipe gives as they are.
            |case| case.confirm(case.item()),
            pitch::in_tensor,
            copying::partly_written,
            copying::never_resized,
            arithmetic::cycling_constants,
            source::flipped,
            source::lost_depth,
            arithmetic::bent_levels,
            source::mixed_colours,
            placing::misplaced,
            pitch::in_picture,
        ];
        let has_whole_items = self.values.len().is_multiple_of(self.intended().len());
        let slips = if has_whole_items { &of_item[..] } else { &of_any_length };
        slips.iter().find_map(|slip| slip(self))
    }

    /// What the model would get of the saved tensor.
    pub fn item_in(&self, saved: &Tensor) -> Option<Tensor> {
        padded_item(saved, self.place, self.intended.tensor.shape().to_vec())
    }

    pub fn is_mostly_as_intended(&self) -> bool {
        let rounding = remainder::rounding_of(&self.intended);
        let same = Zip::from(self.item())
            .and(self.intended())
            .fold(0, |count, own, meant| count + usize::from((own - meant).abs() <= rounding));
        2 * same > self.intended().len()
    }

    /// Where the item differs from the intended tensor.
    pub fn remark(&self) -> String {
        let places = remainder::describe(&self.intended, self.intended.grid.view(self.item()));
        format!("Beside the intended input, {places}")
    }

    /// The picture's item. There must be a whole one.
    fn item(&self) -> &'a [f32] {
        let length = self.intended().len();
        &self.values[self.place * length..][..length]
    }

    fn intended(&self) -> &[f32] {
        self.intended.tensor.values()
    }

    /// The recipe that gives mended values exactly, at the intended size.
    fn confirm(&self, mended: &[f32]) -> Option<Found> {
        self.confirm_for(self.intent.picture, mended)
    }

    /// The same, of a picture that a slip has altered.
    fn confirm_for(&self, picture: &Picture, values: &[f32]) -> Option<Found> {
        let intent = Intent { picture, ..*self.intent };
        let found = Search::new(values, &intent, self.stored).at_size(self.intent.size())?;
        (found.matched == Match::Exact).then_some(found)
    }
}

impl Found {
    /// Puts a slip first among the differences. One of the same code is joined to it.
    fn with_slip(mut self, code: &'static str, message: impl Into<String>) -> Self {
        let mut slip = Difference::new(code, message);
        if let Some(same) = self.differences.iter().position(|own| own.code == code) {
            slip.message = format!("{} {}", self.differences.remove(same).message, slip.message);
        }
        self.differences.insert(0, slip);
        self
    }
}
