//! A saved output against the model's own for the same picture.

use super::wording::is_unfilled;
use super::{Difference, Explanation};
use crate::postprocess::Activation;
use crate::preprocess::Recipe;
use crate::tensor::{DType, Grid, Layout, Named, Saved, Stats, Tensor};
use crate::util::text;

/// ‖difference‖ / ‖reference‖ that a float16 engine or another resizer's rounding may cause.
const MOST_ERROR: f32 = 0.05;
/// Near a boundary those move a few class numbers.
const MOST_MOVED: f32 = 0.02;

/// `ours` is the output for the picture alone, and `layout` where its channels are.
/// `None` if the saved values are not that output's.
pub fn explain_output(
    saved: &Saved,
    ours: &Named,
    layout: Layout,
    recipe: &Recipe,
) -> Option<Explanation> {
    as_it_came(saved, ours, layout, recipe).or_else(|| after_softmax(saved, ours, recipe))
}

/// A softmax of logits is no mistake, but one of probabilities is.
fn after_softmax(saved: &Saved, ours: &Named, recipe: &Recipe) -> Option<Explanation> {
    let theirs = saved
        .readings(&ours.name, DType::Float32)
        .find_map(|own| own.reshaped(ours.tensor.shape().to_vec()).ok())?;
    let (own, mut expected) = (theirs.to_f32(), ours.tensor.to_f32().into_owned());
    let is_twice = Stats::of(&expected).within(0.0, 1.0);
    Activation::Softmax.apply(&mut expected);
    // Less the mean, since a second softmax leaves all scores nearly alike.
    let centred = |scores: &[f32]| {
        Vec::from_iter(scores.iter().map(|score| score - 1.0 / scores.len() as f32))
    };
    let message = "Softmax was applied to values that are probabilities already, which flattens them. Use them as they are.";
    is_alike(&centred(&own), &centred(&expected), true).then(|| Explanation {
        recipe: recipe.clone(),
        max_error: own
            .iter()
            .zip(&expected)
            .map(|(own, expected)| (own - expected).abs())
            .fold(0.0, f32::max)
            .into(),
        is_exact: true,
        differences: Vec::from_iter(
            is_twice.then(|| Difference { code: "normalize", message: message.into() }),
        ),
        item: if is_twice { theirs.clone() } else { ours.tensor.clone() },
    })
}

fn as_it_came(saved: &Saved, ours: &Named, layout: Layout, recipe: &Recipe) -> Option<Explanation> {
    let (dtype, expected) = (ours.tensor.dtype(), ours.tensor.to_f32());
    let grid =
        Grid::of(ours.tensor.shape(), layout).filter(|grid| grid.channels > 1 && grid.cells() > 1);
    let transposed = grid.map(|grid| grid.transposed(&expected));
    let claimed = saved.array(&ours.name);
    let misread =
        claimed.reinterpreted(dtype).filter(|_| !saved.is_bare && claimed.dtype() != dtype);

    let readings = saved.readings(&ours.name, dtype).map(|tensor| (tensor, false));
    readings.chain(misread.map(|tensor| (tensor, true))).find_map(|(theirs, is_misread)| {
        let values = theirs.to_f32();
        let is_alike = |item: &[f32], expected: &[f32]| is_alike(item, expected, dtype.is_float());
        let orders = [Some(&expected[..]), transposed.as_deref()];
        let (item, own, order) =
            values.chunks(expected.len().max(1)).enumerate().find_map(|(item, own)| {
                let order = orders
                    .iter()
                    .position(|order| order.is_some_and(|order| is_alike(own, order)))?;
                Some((item, own, order))
            })?;
        let real = if order == 0 { layout } else { layout.other() };
        let has_a_shape = !saved.is_bare && !is_misread;
        let reshaped = grid
            .filter(|_| has_a_shape)
            .and_then(|grid| reshaped(claimed, Grid { layout: real, ..grid }));
        let taken_for = if reshaped.is_some() { real.other() } else { real };
        let shape = match grid.filter(|_| taken_for != layout) {
            Some(grid) => [&[1][..], &Grid { layout: taken_for, ..grid }.shape()].concat(),
            None => ours.tensor.shape().to_vec(),
        };
        let messages = [
            ("size", cut_short(own.len(), &ours.tensor)),
            ("layout", reshaped),
            ("dtype", is_misread.then(|| misread_as(claimed, &ours.tensor))),
            ("batch", unwritten(&values, item, &ours.tensor)),
        ];
        let errors = own.iter().zip(orders[order]?).map(|(own, expected)| (own - expected).abs());
        Some(Explanation {
            recipe: recipe.clone(),
            max_error: errors.fold(0.0, f32::max).into(),
            is_exact: true,
            differences: messages
                .into_iter()
                .filter_map(|(code, message)| Some(Difference { code, message: message? }))
                .collect(),
            item: part(if is_misread { claimed } else { &theirs }, item, shape)?,
        })
    })
}

/// Of `own`, which may be cut short, with the start of `expected`.
fn is_alike(own: &[f32], expected: &[f32], is_float: bool) -> bool {
    let pairs =
        || own.iter().zip(expected).filter(|(own, expected)| own.to_bits() != expected.to_bits());
    let size = expected[..own.len().min(expected.len())]
        .iter()
        .map(|value| value * value)
        .filter(|square| square.is_finite());
    // A blank stretch is like too many things to say that it is this one.
    let is_telling =
        own.len() == expected.len() || own.len() * 8 >= expected.len() && !is_unfilled(own);
    is_telling
        && if is_float {
            pairs().map(|(own, expected)| (own - expected).powi(2)).sum::<f32>()
                <= MOST_ERROR.powi(2) * size.sum::<f32>()
        } else {
            let marked = expected.iter().filter(|&&value| value != 0.0).count();
            pairs().count() as f32 <= (MOST_MOVED * own.len() as f32).min(0.2 * marked as f32)
        }
}

fn cut_short(count: usize, ours: &Tensor) -> Option<String> {
    (count < ours.len()).then(|| {
        format!(
            "It holds only the first {} of the {} values. Copy {} bytes: the values times {} for {}.",
            text::grouped(count), text::grouped(ours.len()), text::grouped(ours.bytes().len()), ours.dtype().size(), ours.dtype()
        )
    })
}

/// Whether the claimed shape puts the channels where the values do not have them.
fn reshaped(claimed: &Tensor, grid: Grid) -> Option<String> {
    let real = grid.layout;
    let axes = |layout| Grid { layout, ..grid }.shape();
    let is_claimed = |layout| claimed.shape().ends_with(&axes(layout));
    let order = if real == Layout::Nchw { "1, 2, 0" } else { "2, 0, 1" };
    (is_claimed(real.other()) && !is_claimed(real)).then(|| {
        format!(
            "It was reshaped, not transposed: the values lie as {}, but it claims {}. Reshape it to {0}, and then use transpose({order}).",
            text::shape(&axes(real)), text::shape(&axes(real.other()))
        )
    })
}

fn misread_as(claimed: &Tensor, ours: &Tensor) -> String {
    format!(
        "The output is {0}, but its bytes were read as {1}. Make the host buffer {0}.",
        ours.dtype(),
        claimed.dtype()
    )
}

fn unwritten(values: &[f32], item: usize, ours: &Tensor) -> Option<String> {
    let items = values.chunks(ours.len().max(1));
    let (count, [bytes, length]) =
        (items.len(), [ours.bytes().len(), ours.len()].map(text::grouped));
    // A result may be blank too, so only what follows the last one counts.
    let written = items.enumerate().rfind(|(at, own)| *at == item || !is_unfilled(own))?.0 + 1;
    let batch = count.isqrt();
    (written < count).then(|| {
        if batch > 1 && batch * batch == count && written <= batch && (written > 1 || count > 4) {
            format!(
                "The buffer has room for {count} results: it was sized for a batch of {batch} twice over, since the shape holds the batch already. \
                 Split in {batch}, all results land in the first part. Each has {length} values, at item × {bytes} bytes."
            )
        } else {
            format!(
                "Of its {count} results, the last {} were never written. Size the buffer by the shape that the engine ran, and copy {bytes} bytes for each item.",
                count - written
            )
        }
    })
}

/// One item in the shape that their code takes it for, with zeros where it is cut short.
fn part(theirs: &Tensor, item: usize, shape: Vec<usize>) -> Option<Tensor> {
    let mut part = Tensor::zeros(theirs.dtype(), shape).ok()?;
    let bytes = theirs.bytes().get(item * part.bytes().len()..).unwrap_or_default();
    part.bytes_mut().iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
    Some(part)
}
