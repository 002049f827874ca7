//! What to build an engine for.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Axis, ModelInfo, Profile, ShapeRange, TensorInfo};
use crate::error::{Error, ErrorKind, Result};
use crate::util::text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BuildPlan {
    pub profiles: Vec<Profile>,
    pub fp16: bool,
}

impl BuildPlan {
    /// Each name's first range goes to profile 0, its second to profile 1, and so on. A dynamic
    /// input that a profile leaves out gets [`TensorInfo::suggested_range`].
    pub fn new(model: &ModelInfo, ranges: &[NamedRange], fp16: bool) -> Result<Self> {
        let mut profiles = vec![Profile::new()];
        for (position, NamedRange { name, range }) in ranges.iter().enumerate() {
            model.input(name)?.check_range(range).map_err(|reason| {
                Error::new(
                    ErrorKind::Choice,
                    format!("The profile for \"{name}\" {reason}."),
                    "Give its min, opt and max shape, such as 1x3x64x64, 1x3x512x512 and \
                     4x3x1024x1024.",
                )
            })?;
            let number = ranges[..position].iter().filter(|earlier| earlier.name == *name).count();
            profiles.resize_with(profiles.len().max(number + 1), Profile::new);
            profiles[number].insert(name.clone(), range.clone());
        }
        for profile in &mut profiles {
            for input in model.inputs.iter().filter(|input| input.is_dynamic()) {
                profile.entry(input.name.clone()).or_insert_with(|| input.suggested_range());
            }
        }
        profiles.retain(|profile| !profile.is_empty());
        Ok(Self { profiles, fp16 })
    }
}

impl TensorInfo {
    /// A few fixed integers may be a shape tensor, whose profile bounds values rather than sizes.
    pub fn may_hold_a_shape(&self) -> bool {
        !self.dtype.is_float() && matches!(self.shape[..], [] | [Axis::Fixed(..=8)])
    }

    /// Suggests a batch of one, three channels, and sides from 64 to 1024.
    pub fn suggested_range(&self) -> ShapeRange {
        let rank = self.shape.len();
        let has_channels = self.shape.iter().skip(1).any(|axis| axis.fixed().is_some());
        let sizes = |(position, axis): (usize, &Axis)| match (axis.fixed(), position) {
            (Some(size), _) => [size; 3],
            (None, 0) if rank != 3 || !has_channels => [1; 3],
            (None, 1) if rank == 4 && !has_channels => [3; 3],
            (None, _) => [64, 512, 1024],
        };
        let shape =
            |which: usize| self.shape.iter().enumerate().map(|axis| sizes(axis)[which]).collect();
        ShapeRange { min: shape(0), opt: shape(1), max: shape(2) }
    }

    fn check_range(&self, range: &ShapeRange) -> Result<(), String> {
        let values = self.shape.first().and_then(Axis::fixed).unwrap_or(1);
        let length = if self.may_hold_a_shape() { values } else { self.shape.len() };
        for (selector, shape) in range.named() {
            if shape.len() != length {
                let given = text::shape(shape);
                let wanted = self.shape_text();
                return Err(format!("has {given} for {selector}, but the input is {wanted}"));
            }
        }
        for axis in 0..length {
            let [min, opt, max] = range.named().map(|(_, shape)| shape[axis]);
            if !self.may_hold_a_shape()
                && let Some(size) = self.shape[axis].fixed()
                && [min, opt, max] != [size; 3]
            {
                return Err(format!("changes axis {axis}, which is fixed at {size}"));
            }
            if min > opt || opt > max {
                let sizes = format!("{min}, {opt} and {max}");
                return Err(format!("has {sizes} on axis {axis}, which are not in order"));
            }
        }
        Ok(())
    }
}

/// One input's range, which is written `NAME:MIN:OPT:MAX`.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedRange {
    pub name: String,
    pub range: ShapeRange,
}

impl FromStr for NamedRange {
    type Err = String;

    /// The text is split from the right, because names may hold colons.
    fn from_str(text: &str) -> Result<Self, String> {
        let [max, opt, min, name] = text.rsplitn(4, ':').collect::<Vec<_>>()[..] else {
            return Err(
                "write NAME:MIN:OPT:MAX, such as input:1x3x64x64:1x3x512x512:4x3x1024x1024".into(),
            );
        };
        Ok(Self { name: name.into(), range: ShapeRange::parse([min, opt, max])? })
    }
}

impl ShapeRange {
    pub fn parse(shapes: [&str; 3]) -> Result<Self, String> {
        let size = |size: &str| {
            size.trim().parse::<i32>().ok().and_then(|size| usize::try_from(size).ok())
        };
        let [min, opt, max] = shapes.map(|shape| {
            let sizes: Option<Vec<_>> = shape.split(['x', 'X', '×']).map(size).collect();
            sizes
                .filter(|sizes| sizes.len() <= 8)
                .ok_or(format!("\"{shape}\" is not a shape such as 1x3x224x224"))
        });
        Ok(Self { min: min?, opt: opt?, max: max? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(ranges: &[&str]) -> Result<Vec<Vec<usize>>> {
        let ranges: Vec<NamedRange> = ranges.iter().map(|range| range.parse().unwrap()).collect();
        let plan = BuildPlan::new(&ModelInfo::with_input(&[-1, 3, -1], &[]), &ranges, false)?;
        Ok(plan.profiles.iter().map(|profile| profile["input"].max.clone()).collect())
    }

    #[test]
    fn a_name_may_hold_colons() {
        let NamedRange { name, range } = "input_1:0:1x8:2x8:4x8".parse().unwrap();
        assert_eq!((&name[..], range.opt), ("input_1:0", vec![2, 8]));
    }

    #[test]
    fn a_repeated_name_starts_another_profile() {
        let maxima = plan(&["input:1x3x1:1x3x2:1x3x4", "input:1x3x1:1x3x1:8x3x1"]).unwrap();
        assert_eq!(maxima, [[1, 3, 4], [8, 3, 1]]);
    }

    #[test]
    fn a_range_that_cannot_be_built_is_refused_with_its_axis() {
        for (range, expected) in [
            ("image:1:1:1", "no input \"image\""),
            ("input:1x3:1x3:1x3", "1×3 for min, but the input is ?×3×?"),
            ("input:1x3x1:1x3x1:1x4x1", "axis 1, which is fixed at 3"),
            ("input:1x3x9:1x3x2:1x3x4", "9, 2 and 4 on axis 2"),
        ] {
            let error = plan(&[range]).unwrap_err();
            assert!(error.cause.contains(expected), "{error}");
        }
    }
}
