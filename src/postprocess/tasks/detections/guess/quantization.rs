//! Noticing scores that were quantized together with pixels, in steps too coarse for them.

use std::collections::BTreeSet;

use super::survey::Survey;
use crate::postprocess::output::Output;

/// A finer step than this leaves scores that are of some use.
const COARSE: f32 = 0.2;
/// Eight bits span at most this many steps. Signed ones span half as many above zero.
const MOST_STEPS: usize = 255;
const FEWEST_STEPS: usize = 100;

/// The step of an output that holds both boxes and scores: the graph's, or else the values'.
pub fn coarse_step(output: &Output, survey: &Survey) -> Option<f32> {
    let stated = output.hints.graph.output(output.name()).quantization;
    let step = stated.map(|quantization| quantization.scale).or_else(|| step_of(survey));
    step.filter(|&step| step > COARSE)
}

/// The spacing of the values, if they all lie on one lattice of eight bits.
fn step_of(survey: &Survey) -> Option<f32> {
    let mut distinct = BTreeSet::new();
    for value in survey.rows().flatten().filter(|&&value| value != 0.0 && value.is_finite()) {
        distinct.insert(value.to_bits());
        if distinct.len() > MOST_STEPS {
            return None;
        }
    }
    let mut levels: Vec<_> = distinct.into_iter().map(f32::from_bits).chain([0.0]).collect();
    levels.sort_by(f32::total_cmp);
    let mut gaps: Vec<_> = levels.array_windows().map(|[low, high]| high - low).collect();
    gaps.sort_by(f32::total_cmp);
    let rough = *gaps.get(gaps.len() / 2)?;
    // Float16 moves each level by a little.
    let is_multiple = |gap: &f32| (gap / rough - (gap / rough).round().max(1.0)).abs() < 0.3;
    let steps: f32 = gaps.iter().map(|gap| (gap / rough).round()).sum();
    let step = gaps.iter().sum::<f32>() / steps;
    // A whole step is that of boxes on a grid of pixels, which calibration hardly gives.
    let is_lattice = gaps.iter().all(is_multiple) && step.fract() != 0.0;
    (is_lattice && (FEWEST_STEPS..=MOST_STEPS).contains(&(steps as usize))).then_some(step)
}
