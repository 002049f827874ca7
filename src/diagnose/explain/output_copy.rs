//! Saved values that are the model's output itself, however they were copied or shaped.

use super::differences::is_unfilled;
use super::{Difference, Explanation, padded_item};
use crate::preprocess::Recipe;
use crate::tensor::{DType, Grid, Layout, Named, Saved, Tensor};
use crate::util::text;

/// Float16, or a level's rounding in the input, may make ‖difference‖ / ‖reference‖ this large.
const MAX_RELATIVE_ERROR: f32 = 0.01;
/// The same causes may change a score by this much.
const MAX_SCORE_ERROR: f32 = 0.1;
/// Near a boundary, they may change this share of a map of class numbers.
const MAX_CHANGED_SHARE: f32 = 0.02;

/// How near some values are to the start of the expected ones.
pub struct Nearness {
    pub relative_error: f32,
    /// Scores count for nothing in the relative error if they share an output with pixels.
    score_error: f32,
}

impl Nearness {
    pub fn of(found: &[f32], expected: &[f32]) -> Self {
        let mut errors = 0.0;
        let mut squares = 0.0;
        let mut score_error = 0.0_f32;
        let mut scores = 0;
        for (&own, &meant) in found.iter().zip(expected) {
            if meant.is_finite() {
                squares += f64::from(meant).powi(2);
            }
            let error = if own == meant || own.is_nan() && meant.is_nan() {
                0.0
            } else {
                (own - meant).abs()
            };
            errors += f64::from(error).powi(2);
            if (0.0..=1.0).contains(&meant) {
                scores += 1;
                score_error = score_error.max(error);
            }
        }
        Self {
            relative_error: if errors == 0.0 { 0.0 } else { (errors / squares).sqrt() as f32 },
            score_error: if 6 * scores > found.len() { score_error } else { 0.0 },
        }
    }

    pub fn is_rounding(&self) -> bool {
        self.relative_error <= MAX_RELATIVE_ERROR && self.score_error <= MAX_SCORE_ERROR
    }
}

/// The reference's values, in its own layout and, if it has channels and cells, in the other one.
struct Expected<'a> {
    tensor: &'a Tensor,
    grid: Option<Grid>,
    by_layout: Vec<(Layout, Vec<f32>)>,
}

/// The item of the saved values that holds the reference's.
struct Place {
    item: usize,
    /// This is less than the reference's length if the item is cut short.
    len: usize,
    layout: Layout,
    max_error: f64,
}

impl<'a> Expected<'a> {
    fn new(tensor: &'a Tensor, layout: Layout) -> Self {
        let grid = match (tensor.shape(), layout) {
            // A table of boxes is one row of cells.
            (&[1, channels, width], Layout::Nchw) | (&[1, width, channels], Layout::Nhwc) => {
                Some(Grid { layout, channels, height: 1, width })
            }
            (shape, _) => Grid::of(shape, layout),
        };
        let grid = grid.filter(|grid| grid.channels > 1 && grid.cells() > 1);
        let values = tensor.to_f32().into_owned();
        let transposed = grid.map(|grid| (layout.other(), grid.transposed(&values)));
        let mut by_layout = vec![(layout, values)];
        by_layout.extend(transposed);
        Self { tensor, grid, by_layout }
    }

    fn find_in(&self, values: &[f32]) -> Option<Place> {
        for (item, found) in values.chunks(self.tensor.len().max(1)).enumerate() {
            for (layout, expected) in &self.by_layout {
                if is_alike(found, expected, self.tensor.dtype().is_float()) {
                    let max_error = max_error(found, expected);
                    return Some(Place { item, len: found.len(), layout: *layout, max_error });
                }
            }
        }
        None
    }

    /// Returns the shape that the output has for code that takes it to be in `layout`.
    fn shape_in(&self, layout: Layout) -> Vec<usize> {
        match self.grid {
            Some(grid) if grid.layout != layout => {
                [vec![1], axes_of(Grid { layout, ..grid })].concat()
            }
            _ => self.tensor.shape().to_vec(),
        }
    }
}

pub fn explain(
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
        let item = padded_item(as_saved, found.item, expected.shape_in(assumed_layout))?;
        Some(Explanation::exact(recipe, item, found.max_error, differences))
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

pub fn max_error(found: &[f32], expected: &[f32]) -> f64 {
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
    if is_float {
        Nearness::of(found, expected).is_rounding()
    } else {
        let differing = found.iter().zip(expected).filter(|(a, b)| a.to_bits() != b.to_bits());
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
    let actual_axes = axes_of(actual);
    let other_axes = axes_of(Grid { layout: actual.layout.other(), ..actual });
    if !claimed.shape().ends_with(&other_axes) || claimed.shape().ends_with(&actual_axes) {
        return None;
    }
    let order = match actual.layout {
        _ if actual_axes.len() == 2 => "1, 0",
        Layout::Nchw => "1, 2, 0",
        Layout::Nhwc => "2, 0, 1",
    };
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

/// A grid's shape, without the height of a table.
fn axes_of(grid: Grid) -> Vec<usize> {
    grid.shape().into_iter().filter(|&side| side > 1 || grid.height > 1).collect()
}
