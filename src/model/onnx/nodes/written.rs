//! Small graphs for tests, written as lines such as `y = Mul x x`.

use prost::Message;

use super::{Graph, Model, Node, NodeGraph, element, stored};
use crate::model::ModelSource;
use crate::model::onnx::describe;
use crate::model::onnx::proto::{Opset, ValueInfo};
use crate::tensor::Tensor;

/// The input is `x` and the output is `y`. An operand that is a number becomes a weight.
pub fn graph(lines: &[&str]) -> NodeGraph {
    let mut graph = Graph {
        inputs: vec![ValueInfo::of("x", element::FLOAT32)],
        outputs: vec![ValueInfo::of("y", element::FLOAT32)],
        ..Graph::default()
    };
    for line in lines {
        let (outputs, call) = line.split_once(" = ").unwrap();
        let words = |text: &str| Vec::from_iter(text.split(' ').map(String::from));
        let mut inputs = words(call);
        let operator = inputs.remove(0);
        for (name, value) in
            inputs.iter().filter_map(|name| Some((name, name.parse::<f32>().ok()?)))
        {
            graph
                .weights
                .push(stored::encode(name, &Tensor::from_values(vec![], &[value]).unwrap()));
        }
        graph.nodes.push(Node { inputs, outputs: words(outputs), operator, ..Node::default() });
    }
    let opsets = vec![Opset { domain: String::new(), version: 17 }];
    let model = Model { ir_version: 8, graph: Some(graph), opsets, ..Model::default() };
    let info = describe(model.encode_to_vec()).unwrap().unwrap();
    NodeGraph::new(ModelSource::File("test.onnx".into()), info, model).unwrap()
}

fn lines(graph: &NodeGraph) -> Vec<String> {
    let line =
        |node: &Node| format!("{} = {} {}", node.output(), node.operator, node.inputs.join(" "));
    graph.nodes().iter().map(line).collect()
}

#[test]
fn nodes_that_are_out_of_order_are_sorted() {
    assert_eq!(lines(&graph(&["y = Relu a", "a = Neg x"])), ["a = Neg x", "y = Relu a"]);
}

#[test]
fn a_kept_node_gets_casts_and_the_ends_keep_their_types() {
    let mixed =
        graph(&["a = Mul x 2", "b = Exp a", "y = Div b 2"]).in_float16(&[1].into()).unwrap();
    let expected = [
        "x_as_float16 = Cast x",
        "a = Mul x_as_float16 2_as_float16",
        "a_as_float32 = Cast a",
        "b = Exp a_as_float32",
        "b_as_float16 = Cast b",
        "y_as_float16 = Div b_as_float16 2_as_float16",
        "y = Cast y_as_float16",
    ];
    assert_eq!(lines(&mixed), expected);
    assert!(!mixed.is_stored("2"));
}

#[test]
fn a_sequence_stays_inside_one_slice() {
    let graph =
        graph(&["s = SplitToSequence x", "a = Neg x", "b = ConcatFromSequence s", "y = Add a b"]);
    let slice = graph.slice_at(0).unwrap();
    assert_eq!((slice.nodes, slice.outputs), (0..3, vec!["a".to_owned(), "b".to_owned()]));
}

#[test]
fn a_node_is_known_as_a_part_of_its_pattern() {
    let graph = graph(&[
        "mean = ReduceMean x",
        "centred = Sub x mean",
        "square = Pow centred 2",
        "variance = ReduceMean square",
        "padded = Add variance 0.00001",
        "root = Sqrt padded",
        "normal = Div centred root",
        "y = Relu normal",
    ]);
    let pattern = graph.pattern_of(2).unwrap();
    assert_eq!(
        (pattern.name, pattern.nodes),
        ("a layer normalization in parts", Vec::from_iter(0..7))
    );
    assert_eq!(graph.pattern_of(7), None);
}
