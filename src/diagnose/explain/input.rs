//! Explaining a saved input: by a recipe, else by a slip, and else by saying where it differs.

use super::coarse_search::CoarseSearch;
use super::differences::{Stored, is_unfilled};
use super::search::{Found, Search};
use super::slips::Case;
use super::{Difference, Explanation, Match, padded_item, remainder};
use crate::preprocess::{Encoding, Fitting, InputTensor, Picture, PictureInput, Recipe, Size};
use crate::tensor::{DType, Saved, Tensor};
use crate::util::text;

/// What the user meant to do.
#[derive(Clone, Copy)]
pub struct Intent<'a> {
    pub picture: &'a Picture,
    pub recipe: &'a Recipe,
    pub input: &'a PictureInput,
}

impl Intent<'_> {
    pub(super) fn size(&self) -> Size {
        self.size_by(self.recipe)
    }

    /// The number of values in one picture's tensor.
    pub(super) fn item_len(&self) -> usize {
        self.size().pixels() * self.recipe.channels.count()
    }

    fn size_by(&self, recipe: &Recipe) -> Size {
        Fitting::new(self.picture, recipe, self.input).placement.input
    }

    /// Makes a recipe give `size`, by the intended way of choosing a size if that gives it.
    pub(super) fn with_size(&self, recipe: Recipe, size: Size) -> Recipe {
        let as_intended =
            Recipe { size: self.recipe.size, multiple: self.recipe.multiple, ..recipe };
        if self.size_by(&as_intended) == size {
            as_intended
        } else {
            Recipe { size: Some(size), multiple: 1, ..as_intended }
        }
    }

    /// The picture by a recipe, as float32 and in the layout that it is written in.
    pub(super) fn tensor_by(&self, recipe: &Recipe) -> Option<InputTensor> {
        let fitted = Fitting::new(self.picture, recipe, self.input).apply(self.picture).ok()?;
        Encoding::new(&fitted, recipe, &PictureInput::free(DType::Float32)).apply(&fitted).ok()
    }
}

/// Returns `None` if the tensor has neither this picture in it, nor the input's length.
pub fn explain_input(saved: &Saved, intent: &Intent) -> Option<Explanation> {
    let input = &intent.input.tensor;
    let mut interpretations = saved.interpretations(&input.name, input.dtype);
    let likeliest = interpretations.next().filter(|tensor| tensor.len() > 0)?;
    let stored =
        |tensor: &Tensor| Stored { dtype: tensor.dtype(), is_raw_bytes: saved.is_raw_bytes };
    let search = |tensor: &Tensor| {
        Search::new(&tensor.to_f32(), intent, stored(tensor)).anywhere(tensor.shape())
    };
    let (tensor, by_recipe) = match search(&likeliest) {
        Some(found) => (likeliest, Some(found)),
        None => interpretations
            .find_map(|tensor| search(&tensor).map(|found| (tensor, Some(found))))
            .unwrap_or((likeliest, None)),
    };
    let values = tensor.to_f32();
    let case = Case::new(&values, intent, stored(&tensor), by_recipe.as_ref());

    // One sound plane of a damaged tensor passes for a grey picture, and a flipped picture for one
    // that was both turned and transposed. A single slip is likelier than those.
    let may_be_a_plane = |found: &Found| {
        found.geometry.grid.channels != intent.recipe.channels.count()
            && values.len().is_multiple_of(intent.item_len())
    };
    let may_be_flipped =
        |found: &Found| found.geometry.is_transposed && found.recipe.exif != intent.recipe.exif;
    let is_sure = |found: &Found| {
        found.matched == Match::Exact && !may_be_a_plane(found) && !may_be_flipped(found)
    };
    let is_a_plane = |found: &Found| {
        may_be_a_plane(found)
            && (found.matched != Match::Exact
                || case.as_ref().is_some_and(Case::is_mostly_as_intended))
    };
    let by_recipe = by_recipe.as_ref().filter(|found| !is_a_plane(found));
    let by_slip = case.as_ref().filter(|_| !by_recipe.is_some_and(is_sure));
    let by_slip = by_slip.and_then(|case| Some((case.slip()?, case.item_in(&tensor)?)));
    let as_found = |found: &Found| {
        let item =
            padded_item(&tensor, found.geometry.item, found.expected.tensor.shape().to_vec())?;
        Some((found.clone(), item))
    };
    let matched = by_recipe.filter(|found| found.matched != Match::None);
    let mut explanation = match by_slip.or_else(|| as_found(matched?)) {
        Some((Found { matched, recipe, max_error, differences, .. }, item)) => {
            Explanation { matched, ..Explanation::exact(&recipe, item, max_error, differences) }
        }
        None => unmatched(&tensor, &case?, by_recipe, intent)?,
    };
    let advice = "Look for a division by 0, or for memory that was never written.";
    if explanation.is_match() || !saved.is_raw_bytes {
        explanation.differences.splice(..0, Difference::of_non_finite(&values, advice));
    }
    Some(explanation)
}

fn unmatched(
    tensor: &Tensor,
    case: &Case,
    nearest: Option<&Found>,
    intent: &Intent,
) -> Option<Explanation> {
    let values = tensor.to_f32();
    let has_intended_length = values.len().is_multiple_of(intent.item_len());
    let remark = match nearest {
        _ if has_intended_length && case.is_mostly_as_intended() => case.remark(),
        Some(found) => format!(
            "It shows this picture, but no known cause gives it. Beside the nearest recipe ({}): \
             {}",
            found.recipe.in_words(),
            text::uncapitalized(&remainder::describe(
                &found.expected,
                found.geometry.view(&values)
            ))
        ),
        None if has_intended_length => case.remark(),
        None => return None,
    };
    let mut explanation = Explanation::unmatched(intent.recipe, case.item_in(tensor)?, remark);
    if is_unfilled(&values) && values[0].is_finite() {
        let message = format!(
            "Every value is {}, as in a buffer that was never written or a warm-up run. Dividing \
             by 255 in integers gives zeros too.",
            text::value(values[0].into())
        );
        explanation.differences.push(Difference::new("incomplete", message));
        explanation.remark = None;
    }
    Some(explanation)
}

/// A quick measure of how little the values look like the picture, from 0 to 1.
pub fn unlikeness(saved: &Saved, intent: &Intent) -> f64 {
    let input = &intent.input.tensor;
    let Some(tensor) = saved.interpretations(&input.name, input.dtype).next() else { return 1.0 };
    CoarseSearch::new(&tensor.to_f32(), intent).least_residual(tensor.shape())
}
