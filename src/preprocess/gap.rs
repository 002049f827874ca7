//! How far apart two recipes' tensors for one picture are.

use super::InputTensor;

/// In 8-bit levels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    pub largest: f32,
    pub mean: f32,
}

impl Gap {
    /// The resizers are within 2 levels of the libraries that they stand for.
    pub const ROUNDING: f32 = 2.1;

    /// `None` if their shapes differ.
    pub fn between(a: &InputTensor, b: &InputTensor) -> Option<Self> {
        (a.tensor.shape() == b.tensor.shape()).then(|| {
            let levels_per_unit = 255.0 / (a.possible[1] - a.possible[0]);
            let (a, b) = (a.tensor.to_f32(), b.tensor.to_f32());
            let gaps = a.iter().zip(b.iter()).map(|(a, b)| (a - b).abs() * levels_per_unit);
            let (largest, sum) = gaps.fold((0.0_f32, 0.0), |(largest, sum), gap| {
                (largest.max(gap), sum + f64::from(gap))
            });
            Self { largest, mean: (sum / a.len() as f64) as f32 }
        })
    }

    pub fn is_rounding(self) -> bool {
        self.largest <= Self::ROUNDING
    }
}
