use super::*;
use crate::model::nodes::written;
use crate::tensor::Tensor;

const INFINITE: f32 = f32::INFINITY;

/// Each node comes with its output's error, or with NaN if that was not compared.
fn diagnose(nodes: &[(&str, f32)]) -> Diagnosis {
    let graph = written::graph(&Vec::from_iter(nodes.iter().map(|(line, _)| *line)));
    let mut trace = Trace::default();
    for (node, (_, error)) in graph.nodes().iter().zip(nodes) {
        let tensor = |value: f32| {
            let tensor = Tensor::from_values(vec![1], &[value]).unwrap();
            tensor.into_type(graph.dtype(node.output()).unwrap()).unwrap()
        };
        let other = (!error.is_nan()).then(|| tensor(1.0 + error));
        trace.add(node.output(), Measured::new(&tensor(1.0), other.as_ref()));
    }
    Diagnosis::new(&graph, &trace, Limits::new(FLOAT16_TOLERANCE, false))
}

fn culprit(nodes: &[(&str, f32)]) -> Option<usize> {
    diagnose(nodes).culprit.map(|culprit| culprit.node)
}

#[test]
fn an_overflow_is_the_culprit_only_if_it_reaches_an_output() {
    let masked = [("a = Add x -1e9", INFINITE), ("b = Softmax a", 0.001)];
    assert_eq!(culprit(&[masked[0], masked[1], ("y = Neg b", 0.001)]), None);
    assert_eq!(
        culprit(&[masked[0], masked[1], ("c = Exp b", INFINITE), ("y = Div b c", 1.0)]),
        Some(2)
    );
}

#[test]
fn a_harmless_overflow_is_passed_over_on_the_way_to_an_earlier_jump() {
    let nodes = [
        ("a = Neg x", 0.1),
        ("b = Add a -1e9", INFINITE),
        ("c = Softmax b", 0.1),
        ("y = Neg c", 0.1),
    ];
    assert_eq!(culprit(&nodes), Some(0));
}

#[test]
fn an_error_that_grows_slowly_has_no_culprit() {
    let diagnosis = diagnose(&[("a = Neg x", 0.008), ("b = Neg a", 0.02), ("y = Neg b", 0.05)]);
    assert!(!diagnosis.agrees && diagnosis.culprit.is_none());
}

#[test]
fn nodes_that_were_not_compared_are_named_with_the_culprit() {
    let diagnosis = diagnose(&[("a = Neg x", 0.0), ("b = Neg a", f32::NAN), ("y = Neg b", 0.5)]);
    let Culprit { node, unseen, .. } = diagnosis.culprit.unwrap();
    assert_eq!((node, unseen), (2, vec![1]));
}

#[test]
fn a_selection_among_near_ties_is_no_fault_unless_its_inputs_are_equal() {
    let with_scores =
        |error| diagnose(&[("a = Neg x", error), ("b = ArgMax a", 1.0), ("y = Gather a b", 0.9)]);
    let rounded = with_scores(0.001);
    assert!(rounded.agrees && rounded.selection == Some(1));
    assert_eq!(with_scores(0.0).culprit.unwrap().node, 1);
}

#[test]
fn a_node_that_is_far_off_is_named_even_if_the_outputs_only_just_agree() {
    let diagnosis = diagnose(&[("a = Neg x", 1.0), ("y = Add x a", 0.02)]);
    assert!(diagnosis.agrees && diagnosis.culprit.unwrap().node == 0);
}

#[test]
fn a_twin_that_is_only_a_little_off_does_not_have_an_engines_overflow() {
    let off_by = |error| diagnose(&[("y = Neg x", error)]);
    assert!(off_by(0.9).has_fault_of(&off_by(INFINITE)));
    assert!(!off_by(0.04).has_fault_of(&off_by(INFINITE)));
    assert!(!off_by(0.02).has_fault_of(&off_by(0.04)));
}

#[test]
fn a_masks_infinity_is_no_fault_until_it_turns_into_nan() {
    let own_culprit = |last: f32| {
        let graph = written::graph(&["a = Add x -inf", "y = Softmax a"]);
        let mut trace = Trace::default();
        for (name, value) in [("-inf", -INFINITE), ("a", -INFINITE), ("y", last)] {
            trace.add(name, Measured::new(&Tensor::from_values(vec![1], &[value]).unwrap(), None));
        }
        Diagnosis::new(&graph, &trace, Limits::new(FLOAT16_TOLERANCE, false)).culprit
    };
    assert!(own_culprit(-INFINITE).is_none());
    assert_eq!(own_culprit(f32::NAN).unwrap().node, 1);
}
