//! Semantic segmentation: a class for each cell of the output, and so for each pixel.

mod changes;
mod class_map;
mod overlap;
mod prediction;
mod steadiness;
mod true_mask;

use std::ops::RangeInclusive;
use std::sync::Arc;

use ndarray::{Array2, ArrayView1, Axis, Zip};
use rayon::prelude::*;

use self::class_map::{CellClasses, NO_CLASS};
use self::prediction::Mask;
use super::{Detail, Recognition, Support, Task};
use crate::basis::Setting;
use crate::postprocess::output::Decodable;
use crate::postprocess::samples::Samples;
use crate::postprocess::{Activation, DecodingEdits, Judging, Prediction};
use crate::tensor::{Grid, Layout};
use crate::util::text;

/// An output with more channels than this is more likely a feature map.
const MOST_LIKELY_CLASSES: usize = 1024;
/// One core takes about so many values at a time.
const PIECE: usize = 1 << 16;

#[derive(Clone, Debug)]
pub struct MaskDecoding {
    pub layout: Layout,
    pub channels: usize,
    /// Whether there was nothing but 0 and 1, which scores and class numbers both could be.
    was_binary: bool,
    /// Whether the values look like class numbers, whatever has been chosen.
    pub looks_like_class_numbers: bool,
    pub activation: Setting<Activation>,
    /// The score that class 1 must pass, where there is one score for each cell.
    pub threshold: Setting<f32>,
    /// The thresholds that could make a difference.
    pub threshold_range: RangeInclusive<f32>,
}

/// How a cell gets its class.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Rule {
    /// Its one value is the class number.
    Numbers,
    /// It is class 1 if its one score passes the threshold.
    Threshold,
    /// It is the class with the highest score.
    Argmax,
}

impl MaskDecoding {
    fn rule(&self) -> Rule {
        // Whoever sets a threshold or an activation says that the values are scores.
        let is_said_to_hold_scores = self.threshold.chosen.is_some()
            || self.activation.chosen.is_some_and(|chosen| chosen != Activation::None);
        match self.channels {
            1 if self.looks_like_class_numbers && !is_said_to_hold_scores => Rule::Numbers,
            1 => Rule::Threshold,
            _ => Rule::Argmax,
        }
    }

    fn classes_of(&self, grid: Grid, values: &[f32]) -> Array2<u16> {
        let by_value = |class: &(dyn Fn(&[f32], &mut [u16]) + Sync)| {
            let mut classes = Array2::zeros((grid.height, grid.width));
            let flat = classes.as_slice_mut().expect("a new array is contiguous");
            values
                .par_chunks(PIECE)
                .zip(flat.par_chunks_mut(PIECE))
                .for_each(|(from, to)| class(from, to));
            classes
        };
        match self.rule() {
            Rule::Numbers => by_value(&|values, classes| {
                for (class, &value) in classes.iter_mut().zip(values) {
                    *class = if value >= 0.0 { value as u16 } else { NO_CLASS };
                }
            }),
            Rule::Threshold => {
                let limit = self.raw_threshold();
                by_value(&|values, classes| {
                    for (class, &value) in classes.iter_mut().zip(values) {
                        *class = u16::from(value > limit);
                    }
                })
            }
            Rule::Argmax => argmax(grid, values),
        }
    }

    /// Moving the threshold through the sigmoid spares every value the trip. A lone logit has
    /// nothing else to be weighed against, so softmax means the same.
    fn raw_threshold(&self) -> f32 {
        match self.activation.value() {
            Activation::Sigmoid | Activation::Softmax => {
                let score = self.threshold.value().clamp(0.0, 1.0);
                (score / (1.0 - score)).ln()
            }
            Activation::Auto | Activation::None => self.threshold.value(),
        }
    }
}

impl Task for MaskDecoding {
    fn recognize(samples: &Samples) -> Option<Recognition> {
        let output = samples.first();
        let grid = output.grid_over_input()?;
        let evidence = match grid.channels {
            1 if samples.hold_magnitudes() => return None,
            1 if samples.hold_class_numbers() => "It has a whole number for each pixel.",
            1 => "It has one score for each pixel.",
            3 | 4 if output.sums_to_one(grid) => "Its channels add up to 1 at each pixel.",
            ..=MOST_LIKELY_CLASSES => "It has a score for each class at each pixel.",
            _ => return None,
        };
        Some(Recognition::inferred(Support::Proportions, Detail::EachPixel, evidence))
    }

    fn settle(samples: &Samples, edits: &DecodingEdits) -> Result<Self, String> {
        let output = samples.first();
        let grid = output.grid()?;
        if grid.channels >= usize::from(NO_CLASS) {
            return Err(format!("{} classes are too many for a mask", grid.channels));
        }
        let activation =
            samples.activation(grid.channels).unless_chosen(edits.common.chosen_activation());
        let stats = samples.stats();
        let threshold_range = match activation.value() {
            Activation::None => stats.min.min(0.0).floor()..=stats.max.max(1.0).ceil(),
            _ => 0.0..=1.0,
        };
        Ok(Self {
            layout: grid.layout,
            channels: grid.channels,
            was_binary: output.tensor().dtype().is_float()
                && stats.within(0.0, 1.0)
                && samples.are_whole(),
            looks_like_class_numbers: grid.channels == 1 && samples.hold_class_numbers(),
            activation,
            threshold: Setting::by_default(0.5, "A half is usual.")
                .unless_chosen(edits.common.threshold),
            threshold_range,
        })
    }

    fn is_open(&self) -> bool {
        self.channels == 1 && self.was_binary
    }

    fn contradiction(&self, output: &Decodable) -> Option<String> {
        let channels = output.grid(self.layout).ok()?.channels;
        if channels != self.channels {
            let channels = text::counted(channels, "channel");
            return Some(format!("it has {channels}, not {}", self.channels));
        }
        match self.rule() {
            Rule::Threshold => self.activation.contradiction(output.stats),
            Rule::Numbers | Rule::Argmax => None,
        }
    }

    fn write(&self, edits: &mut DecodingEdits) {
        if self.rule() != Rule::Numbers {
            edits.common.activation = Some(self.activation.value());
        }
        if self.rule() == Rule::Threshold {
            edits.common.threshold = Some(self.threshold.value());
        }
    }

    fn decode(&self, output: &Decodable) -> Result<Arc<dyn Prediction>, String> {
        let grid = output.grid(self.layout)?;
        let classes = CellClasses::new(self.classes_of(grid, output.values), *output.placement);
        Ok(Arc::new(Mask::new(self.clone(), grid, classes, output)))
    }

    fn judging(&self) -> Judging {
        Judging::Ranks {
            threshold: None,
            yardstick: steadiness::YARDSTICK,
            advice: |_| Some("With no true masks, check it by eye."),
        }
    }

    fn has_classes(&self) -> bool {
        true
    }

    fn has_channel_axis(&self) -> bool {
        true
    }

    fn class_count(&self) -> Option<usize> {
        match self.rule() {
            Rule::Numbers => None,
            Rule::Threshold => Some(2),
            Rule::Argmax => Some(self.channels),
        }
    }

    fn activation(&self) -> Activation {
        self.activation.value()
    }
}

/// The first of equal scores wins, as in NumPy, and NaN never does.
fn argmax(grid: Grid, values: &[f32]) -> Array2<u16> {
    let best_of = |scores: ArrayView1<f32>| {
        let mut best = (0, f32::NEG_INFINITY);
        for (class, &score) in (0..).zip(&scores) {
            if score > best.1 {
                best = (class, score);
            }
        }
        best.0
    };
    let planes = grid.view(values);
    let mut classes = Array2::zeros((grid.height, grid.width));
    let rows: Vec<_> = classes.rows_mut().into_iter().zip(planes.axis_iter(Axis(1))).collect();
    rows.into_par_iter().for_each(|(row, scores)| {
        Zip::from(row).and(scores.columns()).for_each(|class, scores| *class = best_of(scores));
    });
    classes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_become_classes() {
        let classes = |layout, channels, values: &[f32], activation, threshold| {
            let decoding = MaskDecoding {
                layout,
                channels,
                was_binary: false,
                looks_like_class_numbers: false,
                activation: Setting::stated(activation, ""),
                threshold: Setting::stated(threshold, ""),
                threshold_range: 0.0..=1.0,
            };
            Vec::from_iter(
                decoding.classes_of(Grid { layout, channels, height: 1, width: 3 }, values),
            )
        };
        assert_eq!(classes(Layout::Nchw, 1, &[0.4, 0.5, 0.6], Activation::None, 0.5), [0, 0, 1]);
        // The sigmoid of 1 is 0.73, and of 2 is 0.88.
        assert_eq!(
            classes(Layout::Nchw, 1, &[-1.0, 1.0, 2.0], Activation::Sigmoid, 0.8),
            [0, 0, 1]
        );
        let planes = [9.0, 1.0, 1.0, 2.0, 8.0, 0.0];
        assert_eq!(classes(Layout::Nchw, 2, &planes, Activation::None, 0.5), [0, 1, 0]);
        let pixels = [1.0, 9.0, 1.0, 1.0, 0.0, 8.0];
        assert_eq!(classes(Layout::Nhwc, 2, &pixels, Activation::None, 0.5), [1, 0, 1]);
    }
}
