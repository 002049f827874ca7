//! Graphs are written a node to a line, as `y = Softmax x`. The input is `x` and the output `y`.

use prost::Message;

use super::proto::{
    Attribute, Dimension, Graph, Model, Node, Shape, TensorKind, ValueInfo, ValueKind, element,
};
use crate::model::{Affine, Ending, ModelInfo, Quantization};
use crate::tensor::DType;

/// A word of numbers with commas is a constant, and `Cast` is followed by ONNX's number for a type.
fn described(input_element: i32, text: &str) -> ModelInfo {
    let mut nodes = Vec::new();
    for line in text.split(';') {
        let words: Vec<String> = line.split_whitespace().map(str::to_owned).collect();
        let [output, _, operator, inputs @ ..] = &words[..] else { panic!("{line}") };
        let mut node = node(operator, inputs, output);
        if operator == "Cast" {
            let integer = node.inputs.remove(0).parse().unwrap();
            node.attributes.push(Attribute::of_integer("to", integer));
        }
        nodes.extend(node.inputs.iter().filter_map(|word| constant(word)));
        nodes.push(node);
    }
    let axes = [1, 3, 8, 8].map(|size| Dimension { size: Some(size), name: None }).into();
    let tensor = Some(TensorKind { element: input_element, shape: Some(Shape { axes }) });
    let inputs = vec![ValueInfo {
        name: "x".into(),
        kind: Some(ValueKind { tensor, ..ValueKind::default() }),
    }];
    let outputs = vec![ValueInfo { name: "y".into(), kind: None }];
    let graph = Some(Graph { nodes, inputs, outputs, ..Graph::default() });
    super::describe(Model { graph, ..Model::default() }.encode_to_vec()).unwrap().unwrap()
}

fn node(operator: &str, inputs: &[String], output: &str) -> Node {
    let outputs = vec![output.to_owned()];
    Node { operator: operator.into(), inputs: inputs.to_vec(), outputs, ..Node::default() }
}

fn constant(word: &str) -> Option<Node> {
    let floats = word.split(',').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let value = Attribute { name: "value_floats".into(), floats, ..Attribute::default() };
    Some(Node { attributes: vec![value], ..node("Constant", &[], word) })
}

#[test]
fn an_ending_is_seen_through_what_keeps_its_meaning_and_through_nothing_else() {
    use Ending::{Linear, LogSoftmax, Sigmoid, Softmax, UnitLength};

    for (graph, expected) in [
        ("a = Softmax x; b = Transpose a; c = Cast 10 b; y = Reshape c 1", Some(Softmax)),
        ("a = Softmax x; b = QuantizeLinear a 0.5; y = DequantizeLinear b 0.5", Some(Softmax)),
        ("a = Exp x; b = ReduceSum a; y = Div a b", Some(Softmax)),
        ("a = Softmax x; y = Log a", Some(LogSoftmax)),
        ("a = Sigmoid x; b = Resize a; y = Concat a b", Some(Sigmoid)),
        ("a = MatMul x 1,2; y = Add 3,4 a", Some(Linear)),
        ("a = Conv x 1,2; y = Resize a", Some(Linear)),
        ("y = LpNormalization x", Some(UnitLength)),
        ("a = ReduceL2 x; b = Clip a 1e-12; c = Expand b 1; y = Div x c", Some(UnitLength)),
        (
            "a = Mul x x; b = ReduceSum a; c = Max b 1e-12; d = Sqrt c; e = Reciprocal d; \
             y = Mul x e",
            Some(UnitLength),
        ),
        ("a = Softmax x; y = Slice a", None),
        ("a = Softmax x; y = Cast 6 a", None),
        ("a = Softmax x; b = QuantizeLinear a 0.5; y = Cast 1 b", None),
        ("a = Softmax x; y = QuantizeLinear a 0.5,0.25", None),
        ("a = Sigmoid x; y = Mul a 255", None),
        ("a = Sigmoid x; b = Conv x 1; y = Concat a b", None),
        ("a = Conv x 1; y = Relu a", None),
        ("a = Conv x 1; y = Add a x", None),
        ("a = Relu x; b = ReduceL2 a; y = Div x b", None),
        ("a = ReduceL2 x; b = Add a 1; y = Div x b", None),
    ] {
        assert_eq!(
            described(element::FLOAT32, graph).graph.output("y").ending,
            expected,
            "{graph}"
        );
    }
}

#[test]
fn arithmetic_on_an_input_is_composed_up_to_the_first_layer() {
    let affine =
        |scale: &[f32], offset: &[f32]| Affine { scale: scale.into(), offset: offset.into() };
    for (graph, expected) in [
        (
            "a = Sub x 1,2,3; b = Div a 2; y = Conv b 1",
            Some(affine(&[0.5; 3], &[-0.5, -1.0, -1.5])),
        ),
        ("a = Mul 4 x; b = Transpose a; y = Sub 1 b", Some(affine(&[-4.0], &[1.0]))),
        ("s = Shape x; a = Add x 2; b = Relu a; y = Mul b 9", Some(affine(&[1.0], &[2.0]))),
        ("a = Mul x 2; y = Div a 2", None),
        ("a = Mul x 2; y = Add a x", None),
        ("y = Div 2 x", None),
        ("y = Div x 0", None),
        ("y = Mul x 1,2,3,4,5,6,7,8", None),
    ] {
        assert_eq!(described(element::FLOAT32, graph).graph.input("x").affine, expected, "{graph}");
    }
    let facts = described(element::UINT8, "a = Cast 1 x; b = Sub a 127.5; y = Div b 128").graph;
    assert_eq!(facts.described(), [("x", "The graph computes (x − 127.5) / 128.".into())]);
}

#[test]
fn quantization_is_given_only_in_the_tensors_own_units() {
    let steps = |scale, zero_point| Some(Quantization { scale, zero_point });
    for (input, graph, expected) in [
        (element::INT8, "a = DequantizeLinear x 0.5 -3; y = Relu a", [steps(0.5, -3), None]),
        (element::FLOAT32, "a = Relu x; y = QuantizeLinear a 0.25", [None, steps(0.25, 0)]),
        (
            element::FLOAT32,
            "a = Mul x 2; b = QuantizeLinear a 4 7; c = DequantizeLinear b 4 7; y = Flatten c",
            [None, steps(4.0, 7)],
        ),
        (element::FLOAT32, "a = QuantizeLinear x 2; y = Cast 1 a", [steps(2.0, 0), None]),
        (element::FLOAT32, "y = QuantizeLinear x NaN", [None, None]),
    ] {
        let facts = described(input, graph).graph;
        assert_eq!(
            [facts.input("x").quantization, facts.output("y").quantization],
            expected,
            "{graph}"
        );
    }
}

#[test]
fn an_output_without_a_type_gets_the_one_that_its_nodes_give() {
    for (graph, dtype, has_float16) in [
        ("a = Relu x; y = ReduceMean a", DType::Float32, false),
        ("a = Cast 10 x; b = ArgMax a; y = Reshape b 1", DType::Int64, true),
        ("a = Greater x 0; y = Not a", DType::Bool, false),
        ("a = Greater x 0; y = Where a x x", DType::Float32, false),
    ] {
        let info = described(element::FLOAT32, graph);
        assert_eq!((info.outputs[0].dtype, info.graph.has_float16), (dtype, Some(has_float16)));
    }
}

#[test]
fn a_cycle_gives_no_facts_and_no_hang() {
    let info = described(element::FLOAT32, "a = Identity b; b = Concat a a; y = Cast 1 b");
    assert_eq!(info.graph.described(), []);
}
