//! The forms of operators that `rten` gets wrong or refuses, and their equivalents.
//!
//! `tests/reference/check_operators.py` finds them, by running ONNX's own node tests.

use super::index::Index;
use super::proto::{Attribute, Node, element};
use super::types::element_of;

/// Finishes the sentence "Node X is a Resize …".
type Refusal = &'static str;

/// The nodes to run in place of one, or `None` if it runs as it is.
pub fn equivalent(node: &Node, index: &Index, opset: i64) -> Result<Option<Vec<Node>>, Refusal> {
    if !matches!(&*node.domain, "" | "ai.onnx") || node.outputs.is_empty() {
        return Ok(None);
    }
    let is_bool = |name| element_of(index, name) == Some(element::BOOL);
    Ok(Some(match &*node.operator {
        "Softmax" | "LogSoftmax" if opset < 13 && node.integer("axis") != Some(-1) => {
            over_flattened_axes(node)
        }
        "Cast" if node.cast_type() == Some(element::BOOL) => is_not_zero(node),
        "CastLike" if is_bool(node.input(1)) => is_not_zero(node),
        "Conv" | "ConvInteger" | "ConvTranspose" | "MaxPool" | "AveragePool" => {
            vec![with_window_spelled_out(node, index)?]
        }
        "Resize" | "Upsample" => vec![resize(node, opset)?],
        "QuantizeLinear" => vec![with_quantization_spelled_out(node)],
        "Dropout"
            if node.outputs[1..].iter().all(|mask| index.consumers(mask).is_empty())
                && node.input(2).is_empty() =>
        {
            vec![step(node, "Identity", &[node.input(0)], &node.outputs[0])]
        }
        _ => return Ok(None),
    }))
}

/// One of the nodes that stand for `whole`.
fn step(whole: &Node, operator: &str, inputs: &[&str], output: &str) -> Node {
    Node {
        inputs: inputs.iter().map(|&input| input.into()).collect(),
        outputs: vec![output.into()],
        name: whole.name.clone(),
        operator: operator.into(),
        ..Node::default()
    }
}

/// Names for the tensors between the steps that stand for a node.
fn inner_names<const N: usize>(node: &Node) -> [String; N] {
    std::array::from_fn(|number| format!("{} (step {number})", node.outputs[0]))
}

/// Before opset 13, a softmax runs over its axis and all later ones together.
fn over_flattened_axes(node: &Node) -> Vec<Node> {
    let [shape, flat, shares] = &inner_names(node);
    let axis = Attribute::of_integer("axis", node.integer("axis").unwrap_or(1));
    vec![
        step(node, "Shape", &[node.input(0)], shape),
        step(node, "Flatten", &[node.input(0)], flat).with(axis),
        step(node, &node.operator, &[flat], shares),
        step(node, "Reshape", &[shares, shape], &node.outputs[0]),
    ]
}

/// `rten` keeps a bool as an integer, and would cut a float down to one.
fn is_not_zero(node: &Node) -> Vec<Node> {
    let [real, zero, is_zero] = &inner_names(node);
    let to_float = Attribute::of_integer("to", element::FLOAT32.into());
    vec![
        step(node, "Cast", &[node.input(0)], real).with(to_float),
        step(node, "Constant", &[], zero).with(Attribute::of_float("value_float", 0.0)),
        step(node, "Equal", &[real, zero], is_zero),
        step(node, "Not", &[is_zero], &node.outputs[0]),
    ]
}

/// States the kernel, the strides and any padding that is larger at the start than at the end.
fn with_window_spelled_out(node: &Node, index: &Index) -> Result<Node, Refusal> {
    let of_weights = index.weight(node.input(1)).and_then(|weight| weight.shape.get(2..));
    let kernel = node.integers("kernel_shape").or(of_weights);
    // Only the length is used, so for computed weights any two sides will do.
    let sides = kernel.unwrap_or(&[1, 1]);
    let ones = vec![1; sides.len()];
    let strides = node.integers("strides").unwrap_or(&ones);
    let spelled = node
        .clone()
        .with(Attribute::of_integers("kernel_shape", sides))
        .with(Attribute::of_integers("strides", strides));

    let padding = node.text("auto_pad");
    if node.operator == "ConvTranspose" && padding.is_some_and(|kind| kind.starts_with("SAME")) {
        return Err("with automatic padding, which it would put on the wrong side");
    }
    if padding != Some("SAME_LOWER") {
        return Ok(spelled);
    }
    if kernel.is_none() || strides != ones {
        return Err("with strides and SAME_LOWER padding, which it would put on the wrong side");
    }
    let dilations = node.integers("dilations").unwrap_or(&ones);
    let totals = sides
        .iter()
        .zip(dilations)
        .map(|(side, dilation)| side.saturating_sub(1).saturating_mul(*dilation));
    let pads = Vec::from_iter(
        totals.clone().map(|total| total - total / 2).chain(totals.map(|total| total / 2)),
    );
    Ok(spelled
        .with(Attribute::of_text("auto_pad", "NOTSET"))
        .with(Attribute::of_integers("pads", &pads)))
}

fn resize(node: &Node, opset: i64) -> Result<Node, Refusal> {
    if node.text("mode") == Some("cubic") {
        return Err("in cubic mode, which it would compute as linear");
    }
    // Opset 10's Resize is Upsample under a new name.
    Ok(if opset == 10 {
        Node { operator: "Upsample".into(), ..node.clone() }
    } else {
        node.clone()
    })
}

fn with_quantization_spelled_out(node: &Node) -> Node {
    let spelled =
        node.clone().with(Attribute::of_integer("axis", node.integer("axis").unwrap_or(1)));
    if node.input(2).is_empty() && node.integer("output_dtype").unwrap_or(0) == 0 {
        return spelled.with(Attribute::of_integer("output_dtype", element::UINT8.into()));
    }
    spelled
}
