//! How far apart two recipes' tensors for one picture are.

use ndarray::Zip;

use super::InputTensor;

/// Both differences are measured in 8-bit levels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    pub largest: f32,
    pub mean: f32,
}

impl Gap {
    /// The resizers are within 2 levels of the libraries that they stand for.
    pub const ROUNDING: f32 = 2.1;

    /// Returns `None` if their shapes differ.
    pub fn between(a: &InputTensor, b: &InputTensor) -> Option<Self> {
        if a.tensor.shape() != b.tensor.shape() {
            return None;
        }
        let [low, high] = a.possible;
        let levels_per_unit = 255.0 / (high - low);
        let mut largest = 0.0_f32;
        let mut sum = 0.0;
        Zip::from(&a.tensor.to_array()).and(&b.tensor.to_array()).for_each(|a, b| {
            let gap = (a - b).abs() * levels_per_unit;
            largest = largest.max(gap);
            sum += f64::from(gap);
        });
        Some(Self { largest, mean: (sum / a.tensor.len() as f64) as f32 })
    }

    pub fn is_rounding(self) -> bool {
        self.largest <= Self::ROUNDING
    }
}
