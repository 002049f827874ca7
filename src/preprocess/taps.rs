//! Which source pixels make one resized pixel, along one axis, by each library's own rule.

use std::f64::consts::PI;

use super::Resizer;

const PILLOW_SHARPNESS: f64 = -0.5;
const OPENCV_SHARPNESS: f64 = -0.75;

/// Source positions and their weights.
pub type Taps = Vec<(usize, f32)>;

#[derive(Clone, Copy)]
pub enum Rule {
    /// Holds how far the filter reaches, and the filter. It widens as a picture shrinks.
    PillowFilter(f64, fn(f64) -> f64),
    PillowNearest,
    OpencvNearest,
    OpencvLinear,
    OpencvCubic,
    OpencvArea,
    /// `INTER_AREA` follows this rule on both axes as soon as either one grows.
    OpencvAreaGrowing,
}

impl Rule {
    /// `grows` says whether either side of the picture does.
    pub fn of(resizer: Resizer, grows: bool) -> Self {
        match resizer {
            Resizer::PillowBilinear => Self::PillowFilter(1.0, |distance| 1.0 - distance),
            Resizer::PillowBicubic => {
                Self::PillowFilter(2.0, |distance| cubic(distance, PILLOW_SHARPNESS))
            }
            Resizer::PillowLanczos => {
                Self::PillowFilter(3.0, |distance| sinc(distance) * sinc(distance / 3.0))
            }
            Resizer::PillowNearest => Self::PillowNearest,
            Resizer::OpencvLinear => Self::OpencvLinear,
            Resizer::OpencvCubic => Self::OpencvCubic,
            Resizer::OpencvArea if grows => Self::OpencvAreaGrowing,
            Resizer::OpencvArea => Self::OpencvArea,
            Resizer::OpencvNearest => Self::OpencvNearest,
        }
    }

    /// Returns the taps of the `wanted` positions when `from` pixels become `to`.
    pub fn taps(self, from: usize, to: usize, wanted: std::ops::Range<usize>) -> Vec<Taps> {
        let growth = to as f64 / from as f64;
        // The two libraries reach the step differently, which decides ties between two pixels.
        let pillow_step = from as f64 / to as f64;
        let step = 1.0 / growth;
        let clamped = |position: f64| (position.max(0.0) as usize).min(from - 1);
        let weighted = |first: f64, weights: &[f64]| -> Taps {
            let taps = weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
            taps.map(|(tap, &weight)| (clamped(first + tap as f64), weight as f32)).collect()
        };
        // Pillow adds its step up pixel by pixel, rounding errors included.
        let mut pillow_positions =
            std::iter::successors(Some(pillow_step / 2.0), |at| Some(at + pillow_step))
                .skip(wanted.start);

        let taps_at = |position: usize| {
            let position = position as f64;
            let centre = (position + 0.5) * step - 0.5;
            let left = centre.floor();
            let past = centre - left;
            let start = position * step;
            let end = ((position + 1.0) * step).min(from as f64);
            match self {
                Self::PillowFilter(reach, filter) => {
                    let widening = pillow_step.max(1.0);
                    let distance = |pixel: usize| (pixel as f64 - centre).abs() / widening;
                    let near = clamped(centre - reach * widening)
                        ..=clamped(centre + reach * widening + 1.0);
                    let near = near.filter(|&pixel| distance(pixel) < reach);
                    let weights =
                        Vec::from_iter(near.map(|pixel| (pixel, filter(distance(pixel)))));
                    let sum: f64 = weights.iter().map(|(_, weight)| weight).sum();
                    weights
                        .into_iter()
                        .map(|(pixel, weight)| (pixel, (weight / sum) as f32))
                        .collect()
                }
                Self::PillowNearest => weighted(pillow_positions.next().unwrap_or(0.0), &[1.0]),
                Self::OpencvNearest => weighted(start, &[1.0]),
                Self::OpencvLinear => weighted(left, &[1.0 - past, past]),
                Self::OpencvCubic => {
                    let distances = [1.0 + past, past, 1.0 - past, 2.0 - past];
                    weighted(
                        left - 1.0,
                        &distances.map(|distance| cubic(distance, OPENCV_SHARPNESS)),
                    )
                }
                Self::OpencvArea => {
                    let covered = (start as usize..end.ceil() as usize).map(|pixel| {
                        (end.min(pixel as f64 + 1.0) - start.max(pixel as f64)) / (end - start)
                    });
                    weighted(start.floor(), &covered.collect::<Vec<_>>())
                }
                Self::OpencvAreaGrowing => {
                    let spill = (position + 1.0 - (start.floor() + 1.0) * growth) as f32;
                    let spill = f64::from(spill.max(0.0).fract());
                    weighted(start.floor(), &[1.0 - spill, spill])
                }
            }
        };
        wanted.map(taps_at).collect()
    }
}

/// This is Keys' kernel, with its constant `a`.
fn cubic(distance: f64, a: f64) -> f64 {
    if distance <= 1.0 {
        ((a + 2.0) * distance - (a + 3.0)) * distance * distance + 1.0
    } else {
        ((a * distance - 5.0 * a) * distance + 8.0 * a) * distance - 4.0 * a
    }
}

fn sinc(distance: f64) -> f64 {
    if distance == 0.0 { 1.0 } else { (PI * distance).sin() / (PI * distance) }
}
