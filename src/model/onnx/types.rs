//! Working out the element type of a tensor that the file states none for.

use super::index::Index;
use super::proto::{Attribute, Node, element};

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
        let node = index.producer(name)?;
        match output_type(node, node.outputs.iter().position(|output| output == name)?)? {
            OutputType::Fixed(element) => return Some(element),
            OutputType::LikeInput(position) => name = node.input(position),
        }
    }
    None
}

pub enum OutputType {
    Fixed(i32),
    LikeInput(usize),
}

/// Says where the type of a node's output at `position` comes from, if that is known.
pub fn output_type(node: &Node, position: usize) -> Option<OutputType> {
    use OutputType::{Fixed, LikeInput};

    if !node.is_standard() {
        return None;
    }
    let stated = ["dtype", "output_dtype"].into_iter().find_map(|key| node.integer(key));
    if let Some(element) = stated.filter(|&element| element != 0) {
        return element.try_into().ok().map(Fixed);
    }
    Some(match (&*node.operator, position) {
        ("Cast", _) => Fixed(node.cast_type()?),
        ("Constant" | "ConstantOfShape", _) => {
            Fixed(node.attributes.first().map_or(Some(element::FLOAT32), Attribute::element)?)
        }
        ("ArgMax" | "ArgMin" | "NonMaxSuppression" | "NonZero" | "Shape" | "Size", _)
        | ("MaxPool" | "TopK" | "Unique", 1..) => Fixed(element::INT64),
        ("Equal" | "Greater" | "GreaterOrEqual" | "Less" | "LessOrEqual", _)
        | ("IsInf" | "IsNaN", _)
        | ("Dropout", 1) => Fixed(element::BOOL),
        ("LayerNormalization", 1..) => Fixed(element::FLOAT32),
        ("ConvInteger" | "MatMulInteger", _) => Fixed(element::INT32),
        ("DynamicQuantizeLinear", 0 | 2) => Fixed(element::UINT8),
        ("QuantizeLinear", _) if node.input(2).is_empty() => Fixed(element::UINT8),
        ("If" | "Loop" | "Scan" | "Multinomial" | "SequenceLength", _) => return None,
        ("CastLike" | "DequantizeLinear" | "Where", _) => LikeInput(1),
        ("OneHot" | "QuantizeLinear", _) => LikeInput(2),
        ("QLinearConv" | "QLinearMatMul", _) => LikeInput(7),
        _ => LikeInput(0),
    })
}
