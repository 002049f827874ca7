//! Optimization profiles, and whether a shape fits one.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{Axis, ModelInfo, TensorInfo};
use crate::error::{Error, ErrorKind, Result};
use crate::tensor::Named;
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
    pub fn named(&self) -> [(&'static str, &[usize]); 3] {
        [("min", &self.min), ("opt", &self.opt), ("max", &self.max)]
    }
}

impl ModelInfo {
    /// The profiles to consider: the one asked for, or all. ONNX counts as one without limits.
    pub fn candidate_profiles(&self, wanted: Option<usize>) -> Result<Vec<usize>> {
        let count = self.profiles.len().max(1);
        match wanted {
            None => Ok((0..count).collect()),
            Some(profile) if profile < count => Ok(vec![profile]),
            Some(profile) => Err(Error::new(
                ErrorKind::Model,
                format!(
                    "There is no profile {profile}: the model has {}.",
                    text::counted(self.profiles.len(), "profile")
                ),
                "Profiles are numbered from 0. Leave the choice out to get one that fits.",
            )),
        }
    }

    /// TensorRT 8 gives outputs' shapes as they are in profile 0, even where another profile differs.
    pub fn open_axes_that_other_profiles_vary(&mut self) {
        let [first, others @ ..] = &self.profiles[..] else { return };
        for input in self.inputs.iter().filter(|input| !input.is_shape_tensor) {
            let ends = |profile: &Profile, axis| {
                let range = profile.get(&input.name)?;
                Some([*range.min.get(axis)?, *range.max.get(axis)?])
            };
            let is_pinned_in_first_only = |axis| {
                ends(first, axis).is_some_and(|[min, max]| min == max)
                    && others.iter().any(|other| ends(other, axis) != ends(first, axis))
            };
            for output in &mut self.outputs {
                let alike_axes =
                    if output.shape.len() == input.shape.len() { input.shape.len() } else { 1 };
                let axes = output.shape.iter_mut().take(alike_axes).enumerate();
                axes.filter(|(axis, _)| is_pinned_in_first_only(*axis))
                    .for_each(|(_, size)| *size = Axis::Dynamic(None));
            }
        }
    }

    /// The sizes that one axis of an input may take in a profile.
    pub fn limits(&self, input: &TensorInfo, axis: usize, profile: usize) -> RangeInclusive<usize> {
        let range = self.profiles.get(profile).and_then(|profile| profile.get(&input.name));
        let bounds = range.and_then(|range| range.min.get(axis).zip(range.max.get(axis)));
        match (&input.shape[axis], bounds) {
            (Axis::Fixed(size), _) => *size..=*size,
            (Axis::Dynamic(_), Some((&min, &max))) => min..=max,
            (Axis::Dynamic(_), None) => 1..=usize::MAX,
        }
    }

    /// Whether a tensor's shape, or a shape tensor's values, fit its input in a profile.
    pub fn check_fit(&self, Named { name, tensor }: &Named, profile: usize) -> Result<()> {
        let input = self.input(name)?;
        let range = self
            .profiles
            .get(profile)
            .and_then(|ranges| ranges.get(name))
            .filter(|_| input.is_shape_tensor);
        let bounds =
            range.iter().flat_map(|range| range.min.iter().zip(&range.max)).take(tensor.len());
        let beyond = |(position, (&min, &max)): (usize, (&usize, &usize))| {
            let value = tensor.get(position);
            (!(min as f64..=max as f64).contains(&value)).then(|| {
                format!("value {position} is {value}, but profile {profile} takes {min} to {max}")
            })
        };
        let misfit = self
            .misfit(input, tensor.shape(), profile, |_| None)
            .or_else(|| bounds.enumerate().find_map(beyond));
        misfit.map_or(Ok(()), |why| {
            Err(Error::new(
                ErrorKind::Model,
                format!("{} does not fit \"{name}\": {why}.", text::shape(tensor.shape())),
                "Give it other values, or build the model for these.",
            ))
        })
    }

    /// Why `shape` does not fit `input` in a profile, naming the first axis that is out of bounds.
    /// `role` gives an axis its everyday name.
    pub fn misfit(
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
        model.open_axes_that_other_profiles_vary();
        assert_eq!(model.outputs[0].shape_text(), "?×3×?×?");
    }
}
