//! Working out the element type of a tensor that the file states none for.

use super::index::Index;
use super::proto::element;

/// This is more than the depth of any real graph, and ends the walk in one with a cycle.
const MAX_DEPTH: usize = 100_000;

/// Returns `None` if the type depends on a subgraph or on an operator from outside the standard.
pub fn element_of<'a>(index: &'a Index, mut name: &'a str) -> Option<i32> {
    for _ in 0..MAX_DEPTH {
        if let Some(tensor) = index.declared(name) {
            return Some(tensor.element);
        }
        if let Some(weight) = index.weight(name) {
            return Some(weight.element);
        }
        let node = index.producer(name).filter(|node| matches!(&*node.domain, "" | "ai.onnx"))?;
        let position = node.outputs.iter().position(|output| output == name)?;
        let stated = ["dtype", "output_dtype"].into_iter().find_map(|key| node.integer(key));
        if let Some(element) = stated.filter(|&element| element != 0) {
            return element.try_into().ok();
        }
        let like_input = match (&*node.operator, position) {
            ("Cast", _) => return node.cast_type(),
            ("Constant" | "ConstantOfShape", _) => {
                let Some(value) = node.attributes.first() else { return Some(element::FLOAT32) };
                return value.element();
            }
            ("ArgMax" | "ArgMin" | "NonMaxSuppression" | "NonZero" | "Shape" | "Size", _)
            | ("MaxPool" | "TopK" | "Unique", 1..) => return Some(element::INT64),
            ("Equal" | "Greater" | "GreaterOrEqual" | "Less" | "LessOrEqual", _)
            | ("IsInf" | "IsNaN", _)
            | ("Dropout", 1) => return Some(element::BOOL),
            ("ConvInteger" | "MatMulInteger", _) => return Some(element::INT32),
            ("DynamicQuantizeLinear", 0 | 2) => return Some(element::UINT8),
            ("QuantizeLinear", _) if node.input(2).is_empty() => return Some(element::UINT8),
            ("If" | "Loop" | "Scan" | "Multinomial" | "SequenceLength", _) => return None,
            ("CastLike" | "DequantizeLinear" | "Where", _) => 1,
            ("OneHot" | "QuantizeLinear", _) => 2,
            ("QLinearConv" | "QLinearMatMul", _) => 7,
            _ => 0,
        };
        name = node.input(like_input);
    }
    None
}
