//! Reading [`GraphFacts`] from the nodes next to a graph's inputs and outputs.
//!
//! A pattern that is not known gives no fact, never a guess.

use std::collections::HashSet;

use super::index::{Index, MAX_STEPS, is_cast_to_float, is_rearrangement};
use super::proto::{Graph, Node, element};
use crate::model::{
    Affine, Axis, Ending, GraphFacts, InputFacts, OutputFacts, Quantization, TensorInfo,
};

/// A picture has no more channels than this.
const MAX_CHANNELS: usize = 4;
/// A constant up to this size only guards a division against zero.
const MAX_EPSILON: f64 = 1e-4;

pub fn read(
    graph: &Graph,
    index: &Index,
    inputs: &[TensorInfo],
    outputs: &[TensorInfo],
) -> GraphFacts {
    let of_input = |input: &TensorInfo| (input.name.clone(), input_facts(index, input));
    let of_output = |output: &TensorInfo| (output.name.clone(), output_facts(index, output));
    GraphFacts {
        inputs: inputs.iter().map(of_input).collect(),
        outputs: outputs.iter().map(of_output).collect(),
        has_float16: Some(graph.with_subgraphs().into_iter().any(has_float16)),
    }
}

fn has_float16(graph: &Graph) -> bool {
    let declared = graph.declared_values().filter_map(|value| Some(value.tensor()?.element));
    let stored = graph.all_weights().map(|weight| weight.element);
    let cast = graph.nodes.iter().filter_map(Node::cast_type);
    declared.chain(stored).chain(cast).any(|element| element == element::FLOAT16)
}

/// Reads the scale and zero point of a `QuantizeLinear` or `DequantizeLinear` that has one of each.
fn quantization(index: &Index, node: &Node) -> Option<Quantization> {
    let scale = index.scalar(node.input(1))? as f32;
    let zero_point = if node.input(2).is_empty() { 0.0 } else { index.scalar(node.input(2))? };
    (scale.is_finite() && scale > 0.0)
        .then_some(Quantization { scale, zero_point: zero_point as i32 })
}

fn input_facts(index: &Index, input: &TensorInfo) -> InputFacts {
    let mut name = input.name.as_str();
    let mut is_float = input.dtype.is_float();
    let mut arithmetic = Arithmetic::default();
    let mut first_quantization = None;
    for _ in 0..MAX_STEPS {
        let reads_values = |node: &&&Node| !matches!(&*node.operator, "Shape" | "Size");
        let mut consumers = index.consumers(name).iter().filter(reads_values);
        let (Some(node), None) = (consumers.next(), consumers.next()) else { break };
        match &*node.operator {
            "Add" | "Sub" | "Mul" | "Div" if is_float => {
                if arithmetic.append(index, node, name, &input.shape).is_none() {
                    break;
                }
            }
            _ if node.input(0) != name => break,
            "QuantizeLinear" | "DequantizeLinear" => {
                // After arithmetic, a step would not be in the input's own units.
                if arithmetic.is_identity() {
                    first_quantization = first_quantization.or(quantization(index, node));
                }
                is_float = node.operator == "DequantizeLinear";
            }
            "Cast" if is_cast_to_float(node) => is_float = true,
            "Resize" => {}
            _ if is_rearrangement(node) => {}
            _ => break,
        }
        let Some(output) = node.outputs.first() else { break };
        name = output;
    }
    InputFacts { affine: arithmetic.affine(), quantization: first_quantization }
}

/// The scale and the offset so far, for all channels or for each.
struct Arithmetic(Vec<(f64, f64)>);

impl Default for Arithmetic {
    fn default() -> Self {
        Self(vec![(1.0, 0.0)])
    }
}

impl Arithmetic {
    /// Appends a node that combines the tensor `name` with a constant. Returns `None`, and changes
    /// nothing, if the result is not a scale and an offset.
    fn append(&mut self, index: &Index, node: &Node, name: &str, shape: &[Axis]) -> Option<()> {
        let is_first = node.input(0) == name;
        let constant = index.values(node.input(usize::from(is_first)))?;
        let count = constant.len().max(self.0.len());
        let is_for_each_channel = constant.len() == count
            && count <= MAX_CHANNELS
            && shape.contains(&Axis::Fixed(count))
            && [1, count].contains(&self.0.len());
        if constant.len() != 1 && !is_for_each_channel {
            return None;
        }
        let step = |(&(scale, offset), &value): (&(f64, f64), &f64)| match &*node.operator {
            "Add" => Some((scale, offset + value)),
            "Sub" if is_first => Some((scale, offset - value)),
            "Sub" => Some((-scale, value - offset)),
            "Mul" => Some((scale * value, offset * value)),
            "Div" if is_first => Some((scale / value, offset / value)),
            _ => None,
        };
        let channels = self.0.iter().cycle().zip(constant.iter().cycle()).take(count);
        self.0 = channels.map(step).collect::<Option<_>>()?;
        Some(())
    }

    fn is_identity(&self) -> bool {
        self.0.iter().all(|(scale, offset)| (scale - 1.0).abs() < 1e-6 && offset.abs() < 1e-6)
    }

    fn affine(&self) -> Option<Affine> {
        let (scale, offset): (Vec<_>, Vec<_>) =
            self.0.iter().map(|&(scale, offset)| (scale as f32, offset as f32)).unzip();
        let is_usable = scale.iter().all(|scale| scale.is_normal())
            && offset.iter().all(|offset| offset.is_finite());
        (is_usable && !self.is_identity()).then_some(Affine { scale, offset })
    }
}

fn output_facts(index: &Index, output: &TensorInfo) -> OutputFacts {
    let last = index.producer(index.origin(&output.name, keeps_values));
    let last = |operator: &str| last.filter(|node| node.operator == operator);
    if output.dtype.is_float() {
        OutputFacts {
            ending: ending(index, &output.name),
            quantization: last("DequantizeLinear").and_then(|node| quantization(index, node)),
        }
    } else if let Some(node) = last("QuantizeLinear")
        && let Some(quantization) = quantization(index, node)
    {
        OutputFacts { ending: ending(index, node.input(0)), quantization: Some(quantization) }
    } else {
        OutputFacts::default()
    }
}

fn keeps_values(node: &Node) -> bool {
    is_rearrangement(node) || is_cast_to_float(node)
}

/// Returns the name of the tensor whose values this one has, apart from their order and rounding.
fn source<'a>(index: &'a Index, mut name: &'a str) -> &'a str {
    for _ in 0..MAX_STEPS {
        name = index.origin(name, keeps_values);
        let quantizer = index
            .producer(name)
            .filter(|node| node.operator == "DequantizeLinear")
            .and_then(|node| index.producer(index.origin(node.input(0), is_rearrangement)))
            .filter(|node| node.operator == "QuantizeLinear");
        let Some(quantizer) = quantizer else { break };
        name = quantizer.input(0);
    }
    name
}

fn ending(index: &Index, name: &str) -> Option<Ending> {
    let maker = |name: &str| index.producer(source(index, name));
    let is_made_by = |name, operator| maker(name).is_some_and(|node| node.operator == operator);
    let node = maker(name)?;
    let (first, second) = (node.input(0), node.input(1));
    match &*node.operator {
        "Softmax" => Some(Ending::Softmax),
        "LogSoftmax" => Some(Ending::LogSoftmax),
        "Log" if is_made_by(first, "Softmax") => Some(Ending::LogSoftmax),
        "LpNormalization" if node.integer("p").unwrap_or(2) == 2 => Some(Ending::UnitLength),
        "Div" if is_norm_of(index, second, first) => Some(Ending::UnitLength),
        "Div" if is_made_by(first, "Exp") => {
            let sum = maker(second).filter(|node| node.operator == "ReduceSum")?;
            (source(index, sum.input(0)) == source(index, first)).then_some(Ending::Softmax)
        }
        "Mul" if is_made_by(second, "Reciprocal") => {
            is_norm_of(index, maker(second)?.input(0), first).then_some(Ending::UnitLength)
        }
        _ => [Ending::Sigmoid, Ending::Linear]
            .into_iter()
            .find(|&ending| do_all_parts_end_in(index, name, ending)),
    }
}

/// A sigmoid and a linear layer say something of each value alone, which stays true when tensors
/// are cut, joined, resized or averaged.
fn do_all_parts_end_in(index: &Index, name: &str, ending: Ending) -> bool {
    let is_linear = ending == Ending::Linear;
    let mut seen = HashSet::new();
    let mut left = vec![name];
    let mut has_found_one = false;
    while let Some(name) = left.pop() {
        let name = source(index, name);
        if !seen.insert(name) {
            continue;
        }
        let Some(node) = index.producer(name) else { return false };
        let (first, second) = (node.input(0), node.input(1));
        match &*node.operator {
            "Sigmoid" if ending == Ending::Sigmoid => has_found_one = true,
            "Conv" | "ConvTranspose" | "Gemm" | "MatMul"
                if is_linear && index.is_constant(second) =>
            {
                has_found_one = true
            }
            "Concat" => left.extend(node.inputs.iter().map(String::as_str)),
            "Slice" | "Split" | "GlobalAveragePool" | "ReduceMean" => left.push(first),
            // A cubic filter overshoots, so it does not keep a range.
            "Resize" | "Upsample" if is_linear || node.text("mode") != Some("cubic") => {
                left.push(first);
            }
            "BatchNormalization" if is_linear => left.push(first),
            "Add" | "Mul" if is_linear && index.is_constant(second) => left.push(first),
            "Add" | "Mul" if is_linear && index.is_constant(first) => left.push(second),
            _ => return false,
        }
    }
    has_found_one
}

/// Whether `norm` is the L2 norm of `vector`, in any of the ways that exporters write it.
fn is_norm_of(index: &Index, norm: &str, vector: &str) -> bool {
    let only_guards = |node: &Node| match &*node.operator {
        "Expand" => true,
        "Clip" => node.input(2).is_empty() && node.attribute("max").is_none(),
        "Max" | "Add" => index.scalar(node.input(1)).is_some_and(|value| value <= MAX_EPSILON),
        _ => keeps_values(node),
    };
    let maker = |name: &str| index.producer(index.origin(name, only_guards));
    let is_vector = |name: &str| source(index, name) == source(index, vector);
    let is_square = |node: &Node| match &*node.operator {
        "Pow" => is_vector(node.input(0)) && index.scalar(node.input(1)) == Some(2.0),
        "Mul" => is_vector(node.input(0)) && is_vector(node.input(1)),
        _ => false,
    };
    let is_sum_of_squares = |node: &Node| match &*node.operator {
        "ReduceSumSquare" => is_vector(node.input(0)),
        "ReduceSum" => maker(node.input(0)).is_some_and(is_square),
        _ => false,
    };
    maker(norm).is_some_and(|node| match &*node.operator {
        "ReduceL2" => is_vector(node.input(0)),
        "Sqrt" => maker(node.input(0)).is_some_and(is_sum_of_squares),
        _ => false,
    })
}
