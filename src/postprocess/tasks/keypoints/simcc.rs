//! SimCC, as in RTMPose: one output scores each point's columns, and another its rows.

use ndarray::{ArrayView1, ArrayView2};

use super::{AxisOrder, peak};
use crate::postprocess::Activation;
use crate::postprocess::output::long_axes;
use crate::postprocess::samples::Samples;
use crate::postprocess::skeleton::Keypoint;
use crate::preprocess::Size;
use crate::tensor::Named;

/// The positions of two outputs with a row for each point, in the model's order.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub outputs: [usize; 2],
    pub points: usize,
    /// How many bins each has in a row.
    bins: [usize; 2],
}

impl Pair {
    /// The first pair that has the same number of bins for each of the input's pixels, with the
    /// output at `position` in it.
    pub fn find(outputs: &[Named], position: usize, input: Size) -> Option<Self> {
        let table = |position: usize| match long_axes(outputs[position].tensor.shape())[..] {
            [points, bins] if points > 0 => Some((points, bins)),
            _ => None,
        };
        let pair_with = |other: usize| {
            let outputs = [position.min(other), position.max(other)];
            let [(points, first), (other_points, second)] =
                [table(outputs[0])?, table(outputs[1])?];
            let pair = Self { outputs, points, bins: [first, second] };
            let fits = [AxisOrder::Xy, AxisOrder::Yx].iter().any(|&order| pair.fits(order, input));
            (points == other_points && fits).then_some(pair)
        };
        (0..outputs.len()).filter(|&other| other != position).find_map(pair_with)
    }

    pub fn fits(self, order: AxisOrder, input: Size) -> bool {
        let [columns, rows] = order.to_xy(self.bins);
        columns * input.height == rows * input.width
            && (input.width / 2..=4 * input.width).contains(&columns)
    }

    /// Each point in the input's pixels. Its score is the lower of its two peaks.
    pub fn decode(
        self,
        outputs: &[Named],
        order: AxisOrder,
        activation: Activation,
        input: Size,
    ) -> Vec<Keypoint> {
        let values = self.outputs.map(|position| outputs[position].tensor.to_f32());
        let [across, down] = order.to_xy([0, 1]).map(|axis| values[axis].chunks(self.bins[axis]));
        let point_of = |(across, down): (&[f32], &[f32])| {
            let along = |bins: &[f32], side: usize| {
                let (bin, score) = peak(bins.iter().copied(), activation)?;
                Some(((bin * side) as f32 / bins.len() as f32, score))
            };
            let (x, x_score) = along(across, input.width)?;
            let (y, y_score) = along(down, input.height)?;
            Some(Keypoint { at: [x, y], score: Some(x_score.min(y_score)) })
        };
        across.zip(down).map(|rows| point_of(rows).unwrap_or(Keypoint::NOWHERE)).collect()
    }
}

/// Why an output is one of SimCC's two, if it is.
pub fn evidence(samples: &Samples) -> Option<&'static str> {
    let first = samples.first();
    let pair = Pair::find(first.all, first.position, first.input_size())?;
    // Two planes with a row for each of the input's are pictures, such as a mask's side outputs.
    let input = first.input_size();
    if pair.bins[0] == pair.bins[1] && pair.points * input.width == pair.bins[0] * input.height {
        return None;
    }
    // Two outputs of one shape may be anything, such as a transformer's tokens.
    if pair.bins[0] == pair.bins[1] {
        let rows = ArrayView2::from_shape((pair.points, pair.bins[0]), &first.values).ok()?;
        if 2 * rows.rows().into_iter().filter(|&row| is_a_curve(row)).count() <= pair.points {
            return None;
        }
    }
    Some("It and another output have a row for each point, as long as the input's sides.")
}

/// Whether neighbouring bins are alike, or one stands far above the rest.
fn is_a_curve(row: ArrayView1<f32>) -> bool {
    let centred = &row - row.mean().unwrap_or_default();
    let energy = centred.dot(&centred);
    let with_next: f32 = centred.iter().zip(centred.iter().skip(1)).map(|(a, b)| a * b).sum();
    let peak = centred.fold(0.0_f32, |most, &value| most.max(value));
    with_next > 0.5 * energy || peak * peak > 0.8 * energy
}
