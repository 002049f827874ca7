//! The `QuantizeLinear` nodes that activations pass, and the values that each can hold.

use super::{NodeGraph, NodeId};
use crate::tensor::DType;

#[derive(Clone, Debug, PartialEq)]
pub struct Quantizer {
    pub node: NodeId,
    pub input: String,
    pub range: [f32; 2],
    step: f32,
}

impl Quantizer {
    /// A quantizer that begins at zero often stands for a ReLU, so it clips only at its top.
    pub fn clips(&self, value: f32) -> bool {
        let [low, high] = self.range;
        value > high + self.step / 2.0 || low != 0.0 && value < low - self.step / 2.0
    }
}

impl NodeGraph {
    pub fn is_quantized(&self) -> bool {
        let marks = ["Quantize", "Dequantize", "QLinear"];
        self.nodes().iter().any(|node| marks.iter().any(|mark| node.operator.contains(mark)))
    }

    /// Lists those that have one stored scale for a whole activation, as TensorRT requires.
    pub fn quantizers(&self) -> Vec<Quantizer> {
        (0..self.nodes().len()).filter_map(|id| self.quantizer(id)).collect()
    }

    fn quantizer(&self, id: NodeId) -> Option<Quantizer> {
        let node = self.node(id);
        if node.operator != "QuantizeLinear" || !self.is_activation(node.input(0)) {
            return None;
        }
        let scalar = |name: &str| self.stored_scalar(self.before(name, &["Cast", "Identity"]));
        let step = scalar(node.input(1))?;
        let zero = if node.input(2).is_empty() { 0.0 } else { scalar(node.input(2))? };
        let levels = match self.dtype(node.output())? {
            DType::Int8 => [-128.0, 127.0],
            DType::Uint8 => [0.0, 255.0],
            DType::Int16 => [-32768.0, 32767.0],
            DType::Uint16 => [0.0, 65535.0],
            _ => return None,
        };
        let range = levels.map(|level| ((level - zero) * step) as f32);
        Some(Quantizer { node: id, input: node.input(0).into(), range, step: step as f32 })
    }
}
