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
    if !node.is_standard() || node.outputs.is_empty() {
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
        "DynamicQuantizeLinear" if node.outputs.len() == 3 => quantized_by_division(node),
        "Dropout" if node.input(2).is_empty() => dropping_nothing(node),
        "ArgMax" | "ArgMin" if node.integer("select_last_index").unwrap_or(0) == 0 => {
            first_of_equals(node)
        }
        "Sign" => sign_with_zero(node),
        "MatMul" if index.weight(node.input(1)).is_some_and(|right| right.shape.len() == 1) => {
            times_a_vector(node)
        }
        "NonMaxSuppression" => {
            return Err("node, of which it would keep other boxes than ONNX does");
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

fn constant(whole: &Node, name: &str, value: f32) -> Node {
    step(whole, "Constant", &[], name).with(Attribute::of_float("value_float", value))
}

fn list_of_one(whole: &Node, name: &str, value: i64) -> Node {
    step(whole, "Constant", &[], name).with(Attribute::of_integers("value_ints", &[value]))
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
        constant(node, zero, 0.0),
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
    let is_by_half_pixels =
        node.text("coordinate_transformation_mode").is_none_or(|mode| mode.ends_with("half_pixel"));
    if node.text("mode").is_none_or(|mode| mode == "nearest")
        && matches!(node.text("nearest_mode"), Some("floor" | "ceil"))
        && is_by_half_pixels
        && !node.input(3).is_empty()
    {
        return Err("that rounds half pixels up or down, where it may take a neighbour");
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

/// `rten` multiplies by the scale's inverse, which rounds halves the other way, and gives an input
/// of zeros a scale of 0.
fn quantized_by_division(node: &Node) -> Vec<Node> {
    let [unused, found, zero, is_zero, shape, scales, steps, one] = &inner_names(node);
    let [quantized, scale, zero_point] = [0, 1, 2].map(|position| &node.outputs[position]);
    vec![
        Node { outputs: vec![unused.clone(), found.clone(), zero_point.clone()], ..node.clone() },
        constant(node, zero, 0.0),
        constant(node, one, 1.0),
        step(node, "Equal", &[found, zero], is_zero),
        step(node, "Where", &[is_zero, one, found], scale),
        // Its division by a single number is a multiplication too.
        step(node, "Shape", &[node.input(0)], shape),
        step(node, "Expand", &[scale, shape], scales),
        step(node, "Div", &[node.input(0), scales], steps),
        step(node, "QuantizeLinear", &[steps, one, zero_point], quantized),
    ]
}

/// Outside training, the mask keeps every value.
fn dropping_nothing(node: &Node) -> Vec<Node> {
    let values = node.input(0);
    let mask = node.outputs.get(1).filter(|mask| !mask.is_empty());
    let mut nodes = vec![step(node, "Identity", &[values], &node.outputs[0])];
    nodes.extend(mask.map(|mask| step(node, "Equal", &[values, values], mask)));
    nodes
}

/// `rten` takes the last of equal values, and its `TopK` takes the first, as ONNX does.
fn first_of_equals(node: &Node) -> Vec<Node> {
    let [one, values, positions, axes] = &inner_names(node);
    let axis = node.integer("axis").unwrap_or(0);
    let top = Node {
        outputs: vec![values.clone(), positions.clone()],
        ..step(node, "TopK", &[node.input(0), one], positions)
    };
    let largest = Attribute::of_integer("largest", (node.operator == "ArgMax").into());
    let last = match node.integer("keepdims") {
        Some(0) => step(node, "Squeeze", &[positions, axes], &node.outputs[0]),
        _ => step(node, "Identity", &[positions], &node.outputs[0]),
    };
    vec![
        list_of_one(node, one, 1),
        list_of_one(node, axes, axis),
        top.with(Attribute::of_integer("axis", axis)).with(largest),
        last,
    ]
}

/// `rten` gives 1 as the sign of 0.
fn sign_with_zero(node: &Node) -> Vec<Node> {
    let [zeros, is_zero, sign] = &inner_names(node);
    let values = node.input(0);
    vec![
        step(node, "Sub", &[values, values], zeros),
        step(node, "Equal", &[values, zeros], is_zero),
        step(node, "Sign", &[values], sign),
        step(node, "Where", &[is_zero, zeros, sign], &node.outputs[0]),
    ]
}

/// `rten` would drop the wrong axis from the product of a stack of matrices and a vector.
fn times_a_vector(node: &Node) -> Vec<Node> {
    let [last, column, product] = &inner_names(node);
    vec![
        list_of_one(node, last, -1),
        step(node, "Unsqueeze", &[node.input(1), last], column),
        step(node, "MatMul", &[node.input(0), column], product),
        step(node, "Squeeze", &[product, last], &node.outputs[0]),
    ]
}
