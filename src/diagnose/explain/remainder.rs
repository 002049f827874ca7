//! What is left between a recipe's tensor and the saved one: where it lies, and what it looks like.

use ndarray::{ArrayView3, s};

use crate::preprocess::{Gap, InputTensor};
use crate::tensor::Stats;
use crate::util::text;

/// The border is this share of each side.
const BORDER: usize = 8;
const MOST_SAMPLES: usize = 20_000;

/// The size of one 8-bit level among a tensor's values.
pub fn level_of(tensor: &InputTensor) -> f32 {
    let [low, high] = tensor.possible;
    (high - low) / 255.0
}

/// Values that are nearer than this differ only by rounding.
pub fn rounding_of(tensor: &InputTensor) -> f32 {
    (Gap::ROUNDING + 1.0) * level_of(tensor)
}

/// Says where `found` differs: in a channel, a rectangle, at the border or everywhere.
pub fn describe(expected: &InputTensor, found: ArrayView3<f32>) -> String {
    let planes = expected.grid.view(expected.tensor.values::<f32>());
    let (channel_count, height, width) = planes.dim();
    let rounding = rounding_of(expected);
    let is_inner = |at: usize, side: usize| (side / BORDER..side - side / BORDER).contains(&at);

    let mut count = 0;
    let mut is_only_border = true;
    let mut channels = vec![false; channel_count];
    let [mut left, mut top, mut right, mut bottom] = [width, height, 0, 0];
    for ((channel, y, x), value) in planes.indexed_iter() {
        if (found[[channel, y, x]] - value).abs() <= rounding {
            continue;
        }
        count += 1;
        channels[channel] = true;
        is_only_border &= !(is_inner(x, width) && is_inner(y, height));
        [left, top, right, bottom] = [left.min(x), top.min(y), right.max(x), bottom.max(y)];
    }
    if count == 0 {
        return "No value differs by more than rounding.".to_owned();
    }

    let mut places = Vec::new();
    let channels = Vec::from_iter((0..channel_count).filter(|&channel| channels[channel]));
    if channels.len() < channel_count {
        places.push(format!("in channel {}", text::listed(&channels)));
    }
    if 2 * (right + 1 - left) * (bottom + 1 - top) <= width * height {
        places.push(format!("in columns {left} to {right} of rows {top} to {bottom}"));
    } else if is_only_border {
        places.push("near the border".to_owned());
    }
    let place = match &places[..] {
        [] => "all over it".to_owned(),
        _ => format!("only {}", places.join(", ")),
    };
    let [own, meant] = [found, planes].map(|values| {
        let Stats { min, max, .. } = Stats::of(&Vec::from_iter(values.iter().copied()));
        format!("{} to {}", text::value(min.into()), text::value(max.into()))
    });
    let [count, all] = [count, planes.len()].map(text::grouped);
    format!(
        "{count} of {all} values differ, {place}. Yours run from {own}, and these from {meant}."
    )
}

/// Whether the two differ as two resizers do: all along the picture's edges, by no more than the
/// contrast there, and hardly at all where it is flat.
pub fn is_of_resampling(expected: &InputTensor, found: ArrayView3<f32>) -> bool {
    let planes = expected.grid.view(expected.tensor.values::<f32>());
    let (_, height, width) = planes.dim();
    let level = level_of(expected);
    let step = (planes.len() / MOST_SAMPLES) | 1;
    let contrast_and_error = |((channel, y, x), value): ((usize, usize, usize), &f32)| {
        let [rows, columns] =
            [(y, height), (x, width)].map(|(at, side)| at.saturating_sub(1)..side.min(at + 2));
        let around = planes.slice(s![channel, rows, columns]);
        let contrast = around.fold(0.0_f32, |most, other| most.max((other - value).abs()));
        [contrast / level, (found[[channel, y, x]] - value).abs() / level]
    };
    let mut samples = Vec::from_iter(planes.indexed_iter().step_by(step).map(contrast_and_error));
    samples.sort_by(|a, b| a[0].total_cmp(&b[0]));

    let quarter = samples.len() / 4;
    let median_error = |samples: &[[f32; 2]]| {
        let mut errors = Vec::from_iter(samples.iter().map(|[_, error]| *error));
        errors.sort_by(f32::total_cmp);
        errors.get(errors.len() / 2).copied().unwrap_or(f32::NAN)
    };
    let flat = median_error(&samples[..quarter]);
    let busy = median_error(&samples[3 * quarter..]);
    let beyond = samples.iter().filter(|[contrast, error]| *error > 2.0 * contrast + 8.0).count();
    flat <= Gap::ROUNDING && busy >= 3.0 * flat.max(0.2) && beyond * 500 <= samples.len()
}
