//! The rows of every sample, and what can be measured on them before their meaning is known.

use std::ops::Range;

use super::CONFIDENT;
use crate::postprocess::choices::sigmoid;
use crate::postprocess::output::Output;
use crate::postprocess::samples::Samples;
use crate::postprocess::tasks::detections::rows::{BoxRows, Sources};
use crate::preprocess::Size;
use crate::tensor::Stats;

/// Room for float16 and quantized scores to overshoot 0 and 1.
const SLACK: f32 = 0.01;
/// About so many rows of a sample tell what most rows are like.
const TYPICAL_ROWS: usize = 500;

pub struct Sample<'a> {
    pub rows: BoxRows<'a>,
    pub input: Size,
}

pub struct Survey<'a> {
    pub samples: Vec<Sample<'a>>,
    /// Each column's least and greatest value, without the rows that are padding.
    ranges: Vec<[f32; 2]>,
    /// The highest that a probability can be, which coarse rounding raises.
    pub ceiling: f32,
}

/// A summary of any of the model's outputs, over all the samples.
pub fn stats_of(samples: &Samples, position: usize) -> Stats {
    let each = samples.iter().map(|output| Stats::of(&output.all[position].tensor.to_f32()));
    each.reduce(Stats::merged).expect("there is a sample")
}

/// NaN rules nothing out.
pub fn is_probability(value: f32) -> bool {
    !value.is_finite() || (-SLACK..=1.0 + SLACK).contains(&value)
}

pub fn are_probabilities(stats: Stats) -> bool {
    is_probability(stats.min) && is_probability(stats.max)
}

/// Whether a box's numbers are neither padding nor broken.
pub fn is_real(numbers: &[f32]) -> bool {
    numbers.iter().all(|value| value.is_finite()) && !is_padding(numbers)
}

fn is_padding(numbers: &[f32]) -> bool {
    numbers.iter().all(|&value| value == 0.0 || value == -1.0)
}

/// The share of some items for which something holds, and 1 if there are none.
pub fn share<T>(items: impl Iterator<Item = T>, holds: impl Fn(T) -> bool) -> f32 {
    let count = |(hits, all): (u32, u32), item| (hits + u32::from(holds(item)), all + 1);
    match items.fold((0, 0), count) {
        (_, 0) => 1.0,
        (hits, all) => hits as f32 / all as f32,
    }
}

pub fn highest(values: &[f32]) -> f32 {
    values.iter().copied().fold(f32::NEG_INFINITY, f32::max)
}

impl Sample<'_> {
    /// Evenly spread rows, with their numbers. The step shares no factor with a cell's rows.
    pub fn typical_rows(&self) -> impl Iterator<Item = (usize, &[f32])> + Clone {
        self.rows.iter().enumerate().step_by(self.rows.count() / TYPICAL_ROWS / 6 * 6 + 1)
    }
}

impl<'a> Survey<'a> {
    pub fn new(samples: &Samples<'a>, sources: &Sources) -> Option<Self> {
        let sample = |output: &Output<'a>| {
            Some(Sample { rows: sources.join(output.all).ok()?, input: output.input_size() })
        };
        let samples: Vec<_> = samples.iter().map(sample).collect::<Option<_>>()?;
        let mut ranges = vec![[f32::INFINITY, f32::NEG_INFINITY]; sources.width()];
        let rows = samples.iter().flat_map(|sample| sample.rows.iter());
        for row in rows.filter(|row| !is_padding(row)) {
            for ([least, greatest], &value) in ranges.iter_mut().zip(row) {
                if value.is_finite() {
                    *least = least.min(value);
                    *greatest = greatest.max(value);
                }
            }
        }
        Some(Self { samples, ranges, ceiling: 1.0 })
    }

    pub fn width(&self) -> usize {
        self.ranges.len()
    }

    pub fn rows(&self) -> impl Iterator<Item = &[f32]> + Clone {
        self.samples.iter().flat_map(|sample| sample.rows.iter())
    }

    pub fn typical_rows(&self) -> impl Iterator<Item = &[f32]> + Clone {
        self.samples.iter().flat_map(Sample::typical_rows).map(|(_, row)| row)
    }

    /// The four numbers from a column on, in the rows where they are real.
    pub fn boxes(&self, column: usize) -> impl Iterator<Item = [f32; 4]> + Clone {
        let four = move |row: &[f32]| row.get(column..)?.first_chunk().copied();
        self.rows().filter_map(four).filter(|numbers| is_real(numbers))
    }

    /// The least and the greatest value in some columns, the wrong way round if there is none.
    pub fn range(&self, columns: Range<usize>) -> [f32; 2] {
        let each = self.ranges.get(columns).unwrap_or_default().iter();
        each.fold([f32::INFINITY, f32::NEG_INFINITY], |all, own| {
            [all[0].min(own[0]), all[1].max(own[1])]
        })
    }

    pub fn mean(&self, columns: Range<usize>) -> f32 {
        let values = self.typical_rows().flat_map(|row| &row[columns.clone()]);
        let finite = values.filter(|value| value.is_finite());
        let (sum, count) =
            finite.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
        sum / f32::max(count, 1.0)
    }

    pub fn holds_probabilities(&self, columns: Range<usize>) -> bool {
        let [least, greatest] = self.range(columns);
        least >= -SLACK && greatest <= self.ceiling + SLACK
    }

    /// The first of some columns that leaves 0…1, or their end.
    pub fn end_of_probabilities(&self, columns: Range<usize>) -> usize {
        let is_other = |&column: &usize| !self.holds_probabilities(column..column + 1);
        columns.clone().find(is_other).unwrap_or(columns.end)
    }

    pub fn holds_class_numbers(&self, column: usize) -> bool {
        self.range(column..column + 1)[0] >= -1.0
            && self.rows().all(|row| row[column].fract() == 0.0 || row[column].is_nan())
    }

    /// Whether one of the scores is the highest in most rows, as a background class is.
    pub fn mostly_wins(&self, column: usize, scores: Range<usize>) -> bool {
        let wins = |row: &[f32]| row[column] >= highest(&row[scores.clone()]).max(0.5);
        let mut rows = self.typical_rows().filter(|row| !is_padding(row)).peekable();
        rows.peek().is_some() && share(rows, wins) > 0.5
    }

    /// What shows that the first of the scores is objectness, if anything does.
    pub fn sign_of_objectness(&self, scores: Range<usize>, is_dense: bool) -> Option<&'static str> {
        let are_logits = !self.holds_probabilities(scores.clone());
        let probability = |value| if are_logits { sigmoid(value) } else { value };
        let best_class = |row: &[f32]| probability(highest(&row[scores.start + 1..scores.end]));
        // After objectness, class scores say only which class, so every row has a fair one.
        if is_dense && share(self.typical_rows(), |row| best_class(row) > 0.02) > 0.5 {
            return Some("Even empty rows favour some class.");
        }
        let mut high =
            self.rows().filter(|row| probability(row[scores.start]) > CONFIDENT).peekable();
        let is_never_alone = high.peek().is_some() && high.all(|row| best_class(row) > CONFIDENT);
        is_never_alone.then_some("A high first score never stands alone.")
    }
}
