//! Optimization profiles, and whether a shape fits one.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{Axis, ModelInfo, TensorInfo};
use crate::error::{Error, ErrorKind, Result};
use crate::tensor::{Named, Tensor};
use crate::util::text;

/// The shapes that each input may take, by name.
pub type Profile = BTreeMap<String, ShapeRange>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShapeRange {
    pub min: Vec<usize>,
    pub opt: Vec<usize>,
    pub max: Vec<usize>,
}

impl ShapeRange {
    /// Returns the range that holds just one shape.
    pub fn only(shape: &[usize]) -> Self {
        Self { min: shape.to_vec(), opt: shape.to_vec(), max: shape.to_vec() }
    }

    pub fn named(&self) -> [(&'static str, &[usize]); 3] {
        [("min", &self.min), ("opt", &self.opt), ("max", &self.max)]
    }
}

impl ModelInfo {
    /// Returns the profile that was asked for, or else all. An ONNX model counts as having one
    /// profile without limits.
    pub fn candidate_profiles(&self, wanted: Option<usize>) -> Result<Vec<usize>> {
        let count = self.profiles.len().max(1);
        match wanted {
            None => Ok((0..count).collect()),
            Some(profile) if profile < count => Ok(vec![profile]),
            Some(profile) => Err(Error::new(
                ErrorKind::Choice,
                format!(
                    "There is no profile {profile}: the model has {}.",
                    text::counted(self.profiles.len(), "profile")
                ),
                "Profiles are numbered from 0. Leave the choice out to get one that fits.",
            )),
        }
    }

    /// TensorRT 8 gives outputs' shapes as they are in profile 0, even where another profile
    /// differs. This marks such axes as dynamic.
    pub fn mark_output_axes_that_vary_by_profile(&mut self) {
        let [first, others @ ..] = &self.profiles[..] else { return };
        for input in self.inputs.iter().filter(|input| !input.is_shape_tensor) {
            let bounds = |profile: &Profile, axis| {
                let range = profile.get(&input.name)?;
                Some([*range.min.get(axis)?, *range.max.get(axis)?])
            };
            let is_fixed_in_first_only = |axis| {
                bounds(first, axis).is_some_and(|[min, max]| min == max)
                    && others.iter().any(|other| bounds(other, axis) != bounds(first, axis))
            };
            for output in &mut self.outputs {
                let corresponding_axes =
                    if output.shape.len() == input.shape.len() { input.shape.len() } else { 1 };
                for (axis, size) in output.shape.iter_mut().take(corresponding_axes).enumerate() {
                    if is_fixed_in_first_only(axis) {
                        *size = Axis::Dynamic(None);
                    }
                }
            }
        }
    }

    /// Returns the sizes that one axis of an input may take in a profile.
    pub fn limits(&self, input: &TensorInfo, axis: usize, profile: usize) -> RangeInclusive<usize> {
        let range = self.profiles.get(profile).and_then(|profile| profile.get(&input.name));
        let bounds = range.and_then(|range| range.min.get(axis).zip(range.max.get(axis)));
        match (&input.shape[axis], bounds) {
            (Axis::Fixed(size), _) => *size..=*size,
            (Axis::Dynamic(_), Some((&min, &max))) => min..=max,
            (Axis::Dynamic(_), None) => 1..=usize::MAX,
        }
    }

    /// Checks that a tensor's shape, and a shape tensor's values, fit its input in a profile.
    pub fn check_fit(&self, Named { name, tensor }: &Named, profile: usize) -> Result<()> {
        let input = self.input(name)?;
        let reason = self
            .shape_mismatch(input, tensor.shape(), profile, |_| None)
            .or_else(|| self.value_mismatch(input, tensor, profile));
        let Some(reason) = reason else { return Ok(()) };
        Err(Error::new(
            ErrorKind::Choice,
            format!("{} does not fit \"{name}\": {reason}.", text::shape(tensor.shape())),
            "Give it other values, or build the model for these.",
        ))
    }

    /// Names the first value of a shape tensor that is outside a profile's bounds.
    fn value_mismatch(
        &self,
        input: &TensorInfo,
        tensor: &Tensor,
        profile: usize,
    ) -> Option<String> {
        if !input.is_shape_tensor {
            return None;
        }
        let range = self.profiles.get(profile)?.get(&input.name)?;
        let bounds = range.min.iter().zip(&range.max).take(tensor.len());
        for (position, (&min, &max)) in bounds.enumerate() {
            let value = tensor.get(position);
            if !(min as f64..=max as f64).contains(&value) {
                return Some(format!(
                    "value {position} is {value}, but profile {profile} takes {min} to {max}"
                ));
            }
        }
        None
    }

    /// Names the first axis of `shape` that is outside a profile's bounds for `input`. `role` gives
    /// an axis its everyday name.
    pub fn shape_mismatch(
        &self,
        input: &TensorInfo,
        shape: &[usize],
        profile: usize,
        role: impl Fn(usize) -> Option<&'static str>,
    ) -> Option<String> {
        shape.iter().enumerate().find_map(|(axis, &size)| {
            let limit = match self.limits(input, axis, profile).into_inner() {
                (min, max) if (min..=max).contains(&size) => return None,
                (min, max) if min == max => format!("exactly {min}"),
                (min, _) if size < min => format!("at least {min}"),
                (_, max) => format!("at most {max}"),
            };
            let owner = match input.shape[axis] {
                Axis::Dynamic(_) if !self.profiles.is_empty() => format!("profile {profile}"),
                _ => "the model".to_owned(),
            };
            let role = role(axis).map(|role| format!(" ({role})")).unwrap_or_default();
            Some(format!("axis {axis}{role} is {size}, but {owner} takes {limit}"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outputs_batch_is_dynamic_if_any_profile_takes_more_than_the_first() {
        let profiles = [[[1, 3, 16, 16], [1, 3, 256, 512]], [[1, 3, 16, 16], [2, 3, 512, 256]]];
        let mut model = ModelInfo::with_input(&[-1, 3, -1, -1], &profiles);
        model.outputs = ModelInfo::with_input(&[1, 3, -1, -1], &[]).inputs;
        model.mark_output_axes_that_vary_by_profile();
        assert_eq!(model.outputs[0].shape_text(), "?×3×?×?");
    }
}
