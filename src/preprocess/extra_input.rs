//! Turning an [`InputSource`](super::InputSource)'s values into the tensor that an input takes.

use std::f64::consts::TAU;

use super::Size;
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Axis, TensorInfo};
use crate::tensor::{DType, Tensor};
use crate::util::text;

/// An input that does not take the picture.
#[derive(Clone, Debug, PartialEq)]
pub struct ExtraInput {
    pub tensor: TensorInfo,
    /// Whether its first axis is the batch, so that each picture has an item of its own there.
    pub follows_batch: bool,
}

impl ExtraInput {
    pub fn beside(picture: &TensorInfo, tensor: &TensorInfo) -> Self {
        let follows_batch = match (&picture.shape[..], &tensor.shape[..]) {
            ([batch, _, _, ..], [first @ Axis::Dynamic(_), ..]) => {
                *batch != Axis::Fixed(1) && !first.is_named_unlike(batch)
            }
            ([batch, _, _, ..], [first, _, ..]) => first == batch,
            _ => false,
        };
        Self { tensor: tensor.clone(), follows_batch }
    }

    /// Returns one picture's part of the shape, with `None` for a dynamic axis.
    fn item_axes(&self) -> Vec<Option<usize>> {
        let mut axes: Vec<_> = self.tensor.shape.iter().map(Axis::fixed).collect();
        if self.follows_batch
            && let Some(batch) = axes.first_mut()
        {
            *batch = Some(1);
        }
        axes
    }

    /// Returns how many values one picture's part has, unless an axis is dynamic.
    pub fn fixed_count(&self) -> Option<usize> {
        self.item_axes().into_iter().try_fold(1, |count: usize, axis| count.checked_mul(axis?))
    }

    /// Chooses a shape for values that can fill any. If there are two dynamic axes or more, the
    /// last two are taken for the height and width of the picture's input.
    pub(super) fn default_shape(&self, input_size: Size) -> Vec<usize> {
        let mut axes = self.item_axes();
        let mut dynamic: Vec<_> = axes.iter_mut().filter(|axis| axis.is_none()).collect();
        if let [.., height, width] = &mut dynamic[..] {
            **height = Some(input_size.height);
            **width = Some(input_size.width);
        }
        axes.into_iter().map(|axis| axis.unwrap_or(1)).collect()
    }

    /// Returns how many values one picture's part has if each dynamic axis is 1.
    pub(super) fn least_count(&self) -> usize {
        self.item_axes().into_iter().flatten().fold(1, usize::saturating_mul).max(1)
    }

    /// Returns the shape that holds `count` values. The first dynamic axis takes up what the fixed
    /// ones leave.
    pub(super) fn shape_for(&self, count: usize) -> Option<Vec<usize>> {
        let mut axes = self.item_axes();
        let least = self.least_count();
        match axes.iter_mut().find(|axis| axis.is_none()) {
            Some(dynamic) if count.is_multiple_of(least) => *dynamic = Some(count / least),
            None if count == least => {}
            _ => return None,
        }
        Some(axes.into_iter().map(|axis| axis.unwrap_or(1)).collect())
    }

    pub fn with_numbers(&self, numbers: &[f64], input_size: Size) -> Result<Tensor> {
        if let &[number] = numbers {
            return self.cast_exactly(&filled(self.default_shape(input_size), || number)?);
        }
        let shaped = self.shape_for(numbers.len()).map(|shape| Tensor::from_values(shape, numbers));
        let Some(Ok(tensor)) = shaped else {
            let wanted = text::counted(self.least_count(), "number");
            return Err(Error::new(
                ErrorKind::Choice,
                format!("{} takes {wanted}, not {}.", self.title(), numbers.len()),
                "Give that many, or one number for all.",
            ));
        };
        self.cast_exactly(&tensor)
    }

    pub fn with_noise(&self, seed: u64, input_size: Size) -> Result<Tensor> {
        // SplitMix64 and Box–Muller are spelled out, so that a seed's values never change.
        let mut state = seed;
        let mut uniform = || {
            state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
            let mixed = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
            ((mixed ^ (mixed >> 31)) >> 11) as f64 / (1_u64 << 53) as f64
        };
        let normal = || (-2.0 * (1.0 - uniform()).ln()).sqrt() * (TAU * uniform()).cos();
        filled(self.default_shape(input_size), normal)?.into_type(self.tensor.dtype)
    }

    /// Axes of 1 that the array lacks in front are added.
    pub fn with_array(&self, array: Tensor) -> Result<Tensor> {
        let Some(missing) = self.tensor.shape.len().checked_sub(array.shape().len()) else {
            let cause =
                format!("{} cannot take an array of {}.", self.title(), text::shape(array.shape()));
            return Err(Error::new(
                ErrorKind::Choice,
                cause,
                "Save the array with the input's shape.",
            ));
        };
        let shape = [&vec![1; missing], array.shape()].concat();
        self.cast_exactly(&array.reshaped(shape)?)
    }

    /// Casts to the input's type. Fails if that would change a value by more than a float's
    /// rounding.
    fn cast_exactly(&self, values: &Tensor) -> Result<Tensor> {
        let dtype = self.tensor.dtype;
        let cast = values.cast(dtype)?;
        for offset in 0..values.len() {
            let given = values.get(offset);
            let held = cast.get(offset);
            let is_kept = if dtype.is_float() {
                held.is_finite() == given.is_finite()
            } else {
                held == given
            };
            if !is_kept {
                return Err(Error::new(
                    ErrorKind::Choice,
                    format!("{} cannot hold {given}.", self.title()),
                    format!("Give values that fit {dtype}."),
                ));
            }
        }
        Ok(cast.into_owned())
    }

    /// Returns a title such as `"style" (float32 1×26)`.
    pub fn title(&self) -> String {
        format!("\"{}\" ({} {})", self.tensor.name, self.tensor.dtype, self.tensor.shape_text())
    }
}

fn filled(shape: Vec<usize>, value: impl FnMut() -> f64) -> Result<Tensor> {
    let mut tensor = Tensor::zeros(DType::Float64, shape)?;
    tensor.values_mut().fill_with(value);
    Ok(tensor)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::Stats;

    const INPUT_SIZE: Size = Size::new(400, 300);

    fn info(dtype: DType, shape: &[i64]) -> TensorInfo {
        TensorInfo::linear("extra", dtype, shape.iter().copied().map(Axis::from_signed).collect())
    }

    fn input(dtype: DType, shape: &[i64]) -> ExtraInput {
        ExtraInput::beside(&info(dtype, &[4, 3, -1, -1]), &info(dtype, shape))
    }

    #[test]
    fn numbers_take_the_shape_of_one_picture() {
        for (shape, numbers, expected) in [
            (&[-1, 2][..], &[1.0, 2.0][..], &[1, 2][..]),
            (&[4, 2], &[1.0, 2.0], &[1, 2]),
            (&[1, -1, 2], &[1.0; 6], &[1, 3, 2]),
            (&[-1, -1, -1], &[1.0], &[1, 300, 400]),
            (&[], &[7.0], &[]),
        ] {
            assert_eq!(
                input(DType::Int64, shape).with_numbers(numbers, INPUT_SIZE).unwrap().shape(),
                expected
            );
        }
    }

    #[test]
    fn a_dynamic_first_axis_is_the_batch_only_where_the_picture_has_one() {
        let tensor = |shape: &[i64]| info(DType::Float32, shape);
        assert!(ExtraInput::beside(&tensor(&[-1, 3, 8, 8]), &tensor(&[-1])).follows_batch);
        let points = ExtraInput::beside(&tensor(&[1, 3, 8, 8]), &tensor(&[-1, 2]));
        assert_eq!(points.with_numbers(&[1.0; 4], INPUT_SIZE).unwrap().shape(), [2, 2]);
    }

    #[test]
    fn values_that_the_input_cannot_hold_are_refused_not_rounded() {
        for (dtype, numbers, expected) in [
            (DType::Int32, &[1.0, 2.0, 3.0][..], "takes 2 numbers, not 3"),
            (DType::Int32, &[0.5, 1.0], "cannot hold 0.5"),
            (DType::Int32, &[1.0, 3e9], "cannot hold 3000000000"),
            (DType::Float16, &[1.0, 1e5], "cannot hold 100000"),
        ] {
            let error = input(dtype, &[2]).with_numbers(numbers, INPUT_SIZE).unwrap_err();
            assert!(error.cause.contains(expected), "{error}");
        }
    }

    #[test]
    fn noise_is_standard_normal_and_follows_its_seed() {
        let noise =
            |seed| input(DType::Float32, &[1, 20_000]).with_noise(seed, INPUT_SIZE).unwrap();
        assert!(noise(1) == noise(1) && noise(1) != noise(2));
        let squares: Vec<f32> = noise(1).to_f32().iter().map(|value| value * value).collect();
        assert!(
            Stats::of(&noise(1).to_f32()).mean.abs() < 0.03
                && (Stats::of(&squares).mean - 1.0).abs() < 0.03
        );
    }
}
