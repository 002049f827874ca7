//! Integer outputs that stand for real numbers, which the tasks get as those.

use std::borrow::Cow;

use super::output::long_axes;
use super::{Hints, Run};
use crate::model::Quantization;
use crate::tensor::{DType, Named, Tensor};

/// The quantized outputs, by name.
#[derive(Clone, Debug, Default)]
pub struct Dequantization(pub Vec<(String, Quantization)>);

impl Dequantization {
    /// The scales are the graph's. With no graph, only a softmax shows its own.
    pub(super) fn new(runs: &[Run], hints: &Hints) -> Self {
        let quantized = |(position, Named { name, tensor }): (usize, &Named)| {
            if !matches!(tensor.dtype(), DType::Uint8 | DType::Int8) {
                return None;
            }
            let mut each = runs.iter().map(|run| of_softmax(&run.outputs[position].tensor));
            let by_values = each.next().flatten().filter(|_| each.all(|own| own.is_some()));
            Some((name.clone(), hints.graph.output(name).quantization.or(by_values)?))
        };
        Self(runs[0].outputs.iter().enumerate().filter_map(quantized).collect())
    }

    pub fn of(&self, name: &str) -> Option<Quantization> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, quantization)| *quantization)
    }

    pub(super) fn apply<'a>(&self, outputs: &'a [Named]) -> Cow<'a, [Named]> {
        if self.0.is_empty() {
            return outputs.into();
        }
        let restored = |Named { name, tensor }: &Named| {
            let Quantization { scale, zero_point } = self.of(name)?;
            let real = |level: &f32| (level - zero_point as f32) * scale;
            let values = Vec::from_iter(tensor.to_f32().iter().map(real));
            let tensor = Tensor::from_values(tensor.shape().to_vec(), &values).ok()?;
            Some(Named { name: name.clone(), tensor })
        };
        outputs.iter().map(|output| restored(output).unwrap_or_else(|| output.clone())).collect()
    }
}

/// A quantized softmax has steps of 1/256, so its levels add up to about 256. Of many classes, the
/// faint ones are rounded away.
fn of_softmax(tensor: &Tensor) -> Option<Quantization> {
    let [classes] = long_axes(tensor.shape())[..] else { return None };
    let zero_point = if tensor.dtype() == DType::Int8 { -128 } else { 0 };
    let sum: f32 = tensor.to_f32().iter().map(|level| level - zero_point as f32).sum();
    let slack = (classes as f32 / 2.0 + 1.0).min(96.0);
    ((sum - 256.0).abs() <= slack).then_some(Quantization { scale: 1.0 / 256.0, zero_point })
}
