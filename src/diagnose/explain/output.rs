//! Comparing a saved output with the model's own output for the same picture.

use super::differences::is_unfilled;
use super::{Difference, Explanation};
use crate::postprocess::Activation;
use crate::preprocess::Recipe;
use crate::tensor::{DType, Grid, Layout, Named, Saved, Stats, Tensor};
use crate::util::text;

/// A float16 engine or another resizer's rounding may make ‖difference‖ / ‖reference‖ this large.
const MAX_RELATIVE_ERROR: f32 = 0.05;
/// Near a boundary, the same causes may change this share of a map of class numbers.
const MAX_CHANGED_SHARE: f32 = 0.02;

/// `reference` is the model's output for the picture alone, and `layout` says where its channels
/// are. Returns `None` if the saved values are not that output's.
pub fn explain_output(
    saved: &Saved,
    reference: &Named,
    layout: Layout,
    recipe: &Recipe,
) -> Option<Explanation> {
    explain_copy(saved, reference, layout, recipe)
        .or_else(|| explain_softmax(saved, reference, recipe))
}

/// A softmax of logits is no mistake, but a softmax of probabilities is.
fn explain_softmax(saved: &Saved, reference: &Named, recipe: &Recipe) -> Option<Explanation> {
    let tensor = saved
        .interpretations(&reference.name, DType::Float32)
        .find_map(|tensor| tensor.reshaped(reference.tensor.shape().to_vec()).ok())?;
    let values = tensor.to_f32();
    let mut expected = reference.tensor.to_f32().into_owned();
    let is_second_softmax = Stats::of(&expected).within(0.0, 1.0);
    Activation::Softmax.apply(&mut expected);

    // The mean is subtracted first, since a second softmax leaves all scores nearly alike.
    let centred = |scores: &[f32]| -> Vec<f32> {
        scores.iter().map(|score| score - 1.0 / scores.len() as f32).collect()
    };
    if !is_alike(&centred(&values), &centred(&expected), true) {
        return None;
    }
    let mut explanation = Explanation {
        recipe: recipe.clone(),
        max_error: max_error(&values, &expected),
        is_exact: true,
        differences: Vec::new(),
        item: reference.tensor.clone(),
    };
    if is_second_softmax {
        let message = "Softmax was applied to values that are probabilities already, which \
                       flattens them. Use them as they are.";
        explanation.differences.push(Difference { code: "normalize", message: message.into() });
        explanation.item = tensor.clone();
    }
    Some(explanation)
}

/// The reference's values, in its own layout and, if it has channels and cells, in the other one.
struct Expected<'a> {
    tensor: &'a Tensor,
    grid: Option<Grid>,
    by_layout: Vec<(Layout, Vec<f32>)>,
}

/// The item of the saved values that holds the reference's.
struct Match {
    item: usize,
    /// This is less than the reference's length if the item is cut short.
    len: usize,
    layout: Layout,
    max_error: f64,
}

impl<'a> Expected<'a> {
    fn new(tensor: &'a Tensor, layout: Layout) -> Self {
        let grid =
            Grid::of(tensor.shape(), layout).filter(|grid| grid.channels > 1 && grid.cells() > 1);
        let values = tensor.to_f32().into_owned();
        let transposed = grid.map(|grid| (layout.other(), grid.transposed(&values)));
        let mut by_layout = vec![(layout, values)];
        by_layout.extend(transposed);
        Self { tensor, grid, by_layout }
    }

    fn find_in(&self, values: &[f32]) -> Option<Match> {
        for (item, found) in values.chunks(self.tensor.len().max(1)).enumerate() {
            for (layout, expected) in &self.by_layout {
                if is_alike(found, expected, self.tensor.dtype().is_float()) {
                    let max_error = max_error(found, expected);
                    return Some(Match { item, len: found.len(), layout: *layout, max_error });
                }
            }
        }
        None
    }

    /// Returns the shape that the output has for code that takes it to be in `layout`.
    fn shape_in(&self, layout: Layout) -> Vec<usize> {
        match self.grid {
            Some(grid) if grid.layout != layout => {
                [&[1][..], &Grid { layout, ..grid }.shape()].concat()
            }
            _ => self.tensor.shape().to_vec(),
        }
    }
}

/// Explains saved values that are the output itself, however they were copied or shaped.
fn explain_copy(
    saved: &Saved,
    reference: &Named,
    layout: Layout,
    recipe: &Recipe,
) -> Option<Explanation> {
    let dtype = reference.tensor.dtype();
    let expected = Expected::new(&reference.tensor, layout);
    let claimed = saved.array(&reference.name);

    let explain = |tensor: &Tensor, has_wrong_type: bool| {
        let values = tensor.to_f32();
        let found = expected.find_in(&values)?;
        let has_shape = !saved.is_raw_bytes && !has_wrong_type;
        let wrong_layout = match expected.grid {
            Some(grid) if has_shape => reshaped(claimed, Grid { layout: found.layout, ..grid }),
            _ => None,
        };
        let assumed_layout =
            if wrong_layout.is_some() { found.layout.other() } else { found.layout };

        let mut differences = Vec::new();
        for (code, message) in [
            ("size", cut_short(found.len, &reference.tensor)),
            ("layout", wrong_layout),
            ("dtype", has_wrong_type.then(|| wrong_type(claimed.dtype(), dtype))),
            ("batch", unwritten_items(&values, found.item, &reference.tensor)),
        ] {
            if let Some(message) = message {
                differences.push(Difference { code, message });
            }
        }
        let as_saved = if has_wrong_type { claimed } else { tensor };
        Some(Explanation {
            recipe: recipe.clone(),
            max_error: found.max_error,
            is_exact: true,
            differences,
            item: padded_item(as_saved, found.item, expected.shape_in(assumed_layout))?,
        })
    };

    for tensor in saved.interpretations(&reference.name, dtype) {
        if let Some(explanation) = explain(&tensor, false) {
            return Some(explanation);
        }
    }
    // The bytes may be right, and only the type of the array that they were copied into wrong.
    if saved.is_raw_bytes || claimed.dtype() == dtype {
        return None;
    }
    explain(&claimed.reinterpreted(dtype)?, true)
}

fn max_error(found: &[f32], expected: &[f32]) -> f64 {
    let errors = found.iter().zip(expected).map(|(found, expected)| (found - expected).abs());
    errors.fold(0.0, f32::max).into()
}

/// Compares `found`, which may be cut short, with the start of `expected`.
fn is_alike(found: &[f32], expected: &[f32], is_float: bool) -> bool {
    // A short or blank stretch is like too many things to say that it is this one.
    let is_partial = found.len() != expected.len();
    if is_partial && (found.len() * 8 < expected.len() || is_unfilled(found)) {
        return false;
    }
    let differing = found.iter().zip(expected).filter(|(a, b)| a.to_bits() != b.to_bits());
    if is_float {
        let squared_error: f32 = differing.map(|(a, b)| (a - b).powi(2)).sum();
        let squares = expected.iter().take(found.len()).map(|value| value * value);
        let squared_norm: f32 = squares.filter(|square| square.is_finite()).sum();
        squared_error <= MAX_RELATIVE_ERROR.powi(2) * squared_norm
    } else {
        let foreground = expected.iter().filter(|&&value| value != 0.0).count();
        let allowed = (MAX_CHANGED_SHARE * found.len() as f32).min(0.2 * foreground as f32);
        differing.count() as f32 <= allowed
    }
}

fn cut_short(count: usize, reference: &Tensor) -> Option<String> {
    if count >= reference.len() {
        return None;
    }
    let [count, total, bytes] =
        [count, reference.len(), reference.bytes().len()].map(text::grouped);
    let dtype = reference.dtype();
    Some(format!(
        "It holds only the first {count} of the {total} values. Copy {bytes} bytes: the values \
         times {} for {dtype}.",
        dtype.size()
    ))
}

/// Returns a message if the claimed shape puts the channels where `actual` does not have them.
fn reshaped(claimed: &Tensor, actual: Grid) -> Option<String> {
    let actual_axes = actual.shape();
    let other_axes = Grid { layout: actual.layout.other(), ..actual }.shape();
    if !claimed.shape().ends_with(&other_axes) || claimed.shape().ends_with(&actual_axes) {
        return None;
    }
    let order = if actual.layout == Layout::Nchw { "1, 2, 0" } else { "2, 0, 1" };
    let [actual, claimed] = [actual_axes, other_axes].map(|axes| text::shape(&axes));
    Some(format!(
        "It was reshaped, not transposed: the values lie as {actual}, but it claims {claimed}. \
         Reshape it to {actual}, and then use transpose({order})."
    ))
}

fn wrong_type(claimed: DType, actual: DType) -> String {
    format!(
        "The output is {actual}, but its bytes were read as {claimed}. Make the host buffer \
         {actual}."
    )
}

fn unwritten_items(values: &[f32], matched_item: usize, reference: &Tensor) -> Option<String> {
    let items = values.chunks(reference.len().max(1));
    let count = items.len();
    // A result may be blank too, so only the items after the last result count as unwritten.
    let (last_written, _) =
        items.enumerate().rfind(|(item, values)| *item == matched_item || !is_unfilled(values))?;
    let written = last_written + 1;
    if written == count {
        return None;
    }
    let bytes = text::grouped(reference.bytes().len());
    let batch = count.isqrt();
    if batch > 1 && batch * batch == count && written <= batch && (written > 1 || count > 4) {
        let length = text::grouped(reference.len());
        return Some(format!(
            "The buffer has room for {count} results: it was sized for a batch of {batch} twice \
             over, since the shape holds the batch already. Split in {batch}, all results land in \
             the first part. Each has {length} values, at item × {bytes} bytes."
        ));
    }
    Some(format!(
        "Of its {count} results, the last {} were never written. Size the buffer by the shape \
         that the engine ran, and copy {bytes} bytes for each item.",
        count - written
    ))
}

/// Copies one item of a batch into `shape`, with zeros where the batch is cut short.
fn padded_item(batch: &Tensor, index: usize, shape: Vec<usize>) -> Option<Tensor> {
    let mut item = Tensor::zeros(batch.dtype(), shape).ok()?;
    if let Some(bytes) = batch.bytes().chunks(item.bytes().len().max(1)).nth(index) {
        item.bytes_mut()[..bytes.len()].copy_from_slice(bytes);
    }
    Some(item)
}
