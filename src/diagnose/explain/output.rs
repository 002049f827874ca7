//! Comparing a saved output with the model's own output for the same picture.

use super::differences::is_unfilled;
use super::output_copy::{self, Nearness, max_error};
use super::{Difference, Explanation};
use crate::postprocess::Activation;
use crate::preprocess::Recipe;
use crate::tensor::{DType, Grid, Layout, Named, Saved, Stats, Tensor};
use crate::util::text;

/// A saved output of the reference's length, beside it.
struct Pair<'a> {
    saved: Tensor,
    values: Vec<f32>,
    reference: &'a Tensor,
    expected: Vec<f32>,
    layout: Layout,
    recipe: &'a Recipe,
}

/// `reference` is the model's output for the picture alone, and `layout` says where its channels
/// are. Returns `None` if the saved values are not that output's, and are not of its length either.
pub fn explain_output(
    saved: &Saved,
    reference: &Named,
    layout: Layout,
    recipe: &Recipe,
) -> Option<Explanation> {
    let pair = Pair::new(saved, reference, layout, recipe);
    let by_fault = |faults: &[fn(&Pair) -> Option<Explanation>]| {
        faults.iter().find_map(|fault| fault(pair.as_ref()?))
    };
    by_fault(&[non_finite, narrowed])
        .or_else(|| output_copy::explain(saved, reference, layout, recipe))
        .or_else(|| by_fault(&[softmaxed, partly_written, scaled, unmatched]))
}

/// ‖difference‖ / ‖reference‖, of a saved output that has the reference's length and order.
pub fn output_distance(saved: &Saved, reference: &Named) -> Option<f32> {
    let values = of_length(saved, reference)?;
    Some(Nearness::of(&values.to_f32(), &reference.tensor.to_f32()).relative_error)
}

fn of_length(saved: &Saved, reference: &Named) -> Option<Tensor> {
    let mut tensors = saved.interpretations(&reference.name, reference.tensor.dtype());
    tensors.find_map(|tensor| tensor.reshaped(reference.tensor.shape().to_vec()).ok())
}

impl<'a> Pair<'a> {
    fn new(
        saved: &Saved,
        reference: &'a Named,
        layout: Layout,
        recipe: &'a Recipe,
    ) -> Option<Self> {
        let saved = of_length(saved, reference).filter(|tensor| tensor.len() > 0)?;
        let [values, expected] = [&saved, &reference.tensor].map(|own| own.to_f32().into_owned());
        Some(Self { saved, values, reference: &reference.tensor, expected, layout, recipe })
    }

    /// Explains it by one difference, if the `mended` values are the `expected` ones.
    fn if_same(
        &self,
        mended: &[f32],
        expected: &[f32],
        difference: Difference,
    ) -> Option<Explanation> {
        let error = max_error(mended, expected);
        Nearness::of(mended, expected)
            .is_rounding()
            .then(|| Explanation::exact(self.recipe, self.saved.clone(), error, vec![difference]))
    }
}

fn non_finite(pair: &Pair) -> Option<Explanation> {
    let advice = "Float16 may have overflowed: compare the engine with its ONNX file.";
    let difference = Difference::of_non_finite(&pair.values, advice)?;
    let is_new = |(own, meant): (&f32, &f32)| !own.is_finite() && meant.is_finite();
    if !pair.values.iter().zip(&pair.expected).any(is_new) {
        return None;
    }
    // Integers' bytes that were read as floats are often NaN, and that is a fault of the copy.
    if !pair.reference.dtype().is_float() {
        return None;
    }
    let finite = |(&own, &meant): (&f32, &f32)| if own.is_finite() { own } else { meant };
    let rest = Vec::from_iter(pair.values.iter().zip(&pair.expected).map(finite));
    pair.if_same(&rest, &pair.expected, difference.clone())
        .or_else(|| Some(Explanation { differences: vec![difference], ..unmatched(pair)? }))
}

/// A generated image that was converted to 8 bits, with clamping or without.
fn narrowed(pair: &Pair) -> Option<Explanation> {
    if pair.saved.dtype() != DType::Uint8 || !pair.reference.dtype().is_float() {
        return None;
    }
    let grid = Grid::of(pair.reference.shape(), pair.layout)?;
    let other = Grid { layout: grid.layout.other(), ..grid };
    for values in [pair.values.clone(), other.transposed(&pair.values)] {
        for (scale, offset) in [(1.0, 0.0), (255.0, 0.0), (127.5, 127.5)] {
            let mut strays = 0;
            let mut wrapped = 0;
            for (own, meant) in values.iter().zip(&pair.expected) {
                let meant = meant * scale + offset;
                let is_near = |level: f32| (own - level).abs() <= 3.0;
                if is_near(meant.clamp(0.0, 255.0)) {
                    continue;
                }
                if is_near(meant - 256.0) || is_near(meant + 256.0) {
                    wrapped += 1;
                } else {
                    strays += 1;
                }
            }
            if strays > 0 || is_unfilled(&values) {
                continue;
            }
            let message = format!(
                "{} lay outside 0…255 and wrapped around in uint8, which leaves specks. Use \
                 np.clip(values, 0, 255) before the cast.",
                text::counted(wrapped, "value")
            );
            let differences =
                Vec::from_iter((wrapped > 0).then(|| Difference::new("arithmetic", message)));
            let in_range = Vec::from_iter(values.iter().map(|level| (level - offset) / scale));
            let item = Tensor::from_values(pair.reference.shape().to_vec(), &in_range).ok()?;
            let error = max_error(&in_range, &pair.expected);
            return Some(Explanation::exact(pair.recipe, item, error, differences));
        }
    }
    None
}

/// A softmax of logits is no mistake, but a softmax of probabilities is.
fn softmaxed(pair: &Pair) -> Option<Explanation> {
    let mut scores = pair.expected.clone();
    Activation::Softmax.apply(&mut scores);
    // The mean is subtracted first, since a second softmax leaves all scores nearly alike.
    let [own, meant] = [&pair.values, &scores]
        .map(|all| Vec::from_iter(all.iter().map(|score| score - 1.0 / all.len() as f32)));
    // A softmax makes its input's rounding several times larger.
    if !(0.0..=0.05).contains(&Nearness::of(&own, &meant).relative_error) {
        return None;
    }
    let error = max_error(&pair.values, &scores);
    if !Stats::of(&pair.expected).within(0.0, 1.0) {
        return Some(Explanation::exact(pair.recipe, pair.reference.clone(), error, Vec::new()));
    }
    let message = "Softmax was applied to values that are probabilities already, which flattens \
                   them. Use them as they are.";
    let differences = vec![Difference::new("normalize", message)];
    Some(Explanation::exact(pair.recipe, pair.saved.clone(), error, differences))
}

fn partly_written(pair: &Pair) -> Option<Explanation> {
    let blank = pair.values.chunk_by(|a, b| a == b).next_back()?.len();
    let written = pair.values.len() - blank;
    let dtype = pair.reference.dtype();
    let message = format!(
        "Only the first {} of its {} were written. Copy {} bytes: the values times {} for {dtype}.",
        text::grouped(written),
        text::counted(pair.values.len(), "value"),
        text::grouped(pair.reference.bytes().len()),
        dtype.size()
    );
    if blank < 2 || written * 16 < pair.values.len() || is_unfilled(&pair.values[..written]) {
        return None;
    }
    pair.if_same(
        &pair.values[..written],
        &pair.expected[..written],
        Difference::new("incomplete", message),
    )
}

fn scaled(pair: &Pair) -> Option<Explanation> {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum::<f64>();
    let factor = dot(&pair.values, &pair.expected) / dot(&pair.expected, &pair.expected);
    let mended = Vec::from_iter(pair.values.iter().map(|own| own / factor as f32));
    let [before, after] =
        [&pair.values, &mended].map(|own| Nearness::of(own, &pair.expected).relative_error);
    let how = match 100.0 * (factor - 1.0) {
        more @ 0.0..50.0 => format!("{more:.1}% too large"),
        less @ -50.0..0.0 => format!("{:.1}% too small", -less),
        _ => format!("{} times the model's", text::value(factor)),
    };
    let message =
        format!("Every value is {how}. Look for a scale that your program applies to the output.");
    // A few values are some multiple of any others, near enough.
    if pair.values.len() < 8 || 4.0 * after > before {
        return None;
    }
    pair.if_same(&mended, &pair.expected, Difference::new("normalize", message))
}

fn unmatched(pair: &Pair) -> Option<Explanation> {
    let explanation = |remark| Explanation::unmatched(pair.recipe, pair.saved.clone(), remark);
    if pair.values.len() > 1 && is_unfilled(&pair.values) {
        let message = format!(
            "Every value is {}, so it was never written. Check the result of the run and of the \
             copy, and wait for the stream before you read it.",
            text::value(pair.values[0].into())
        );
        let differences = vec![Difference::new("incomplete", message)];
        return Some(Explanation { differences, remark: None, ..explanation(String::new()) });
    }
    let error = Nearness::of(&pair.values, &pair.expected).relative_error;
    let [own, meant] = [&pair.values, &pair.expected].map(|values| Stats::of(values));
    let [own_range, meant_range] = [own, meant].map(|Stats { min, max, .. }| {
        format!("{} to {}", text::value(min.into()), text::value(max.into()))
    });
    let has_like_range = (0.33..3.0).contains(&((own.max - own.min) / (meant.max - meant.min)));
    let reading = if error <= 0.1 {
        "Float16, int8 or a slightly different input can do that"
    } else if has_like_range {
        "It looks like an output of this model, but for another input, such as the previous picture"
    } else {
        "It does not look like this model's"
    };
    Some(explanation(format!(
        "It has the output's length, but differs from it by {}. Its values run from {own_range}, \
         and here from {meant_range}. {reading}: save the input too.",
        text::percent(error.into())
    )))
}
