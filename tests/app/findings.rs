//! What looks wrong is said, and a correct run raises no warning.

use crate::support::{Workdir, finding_codes};

#[test]
fn each_mistake_raises_its_own_finding() {
    let workdir = Workdir::new();
    workdir.paint("dark.png", [16, 16], |x, y| [(x + y) as u8; 3]);
    workdir.paint("flat.png", [16, 16], |_, _| [90; 3]);
    for (line, expected) in [
        ("sample:classes", &[][..]),
        ("sample:mask", &[]),
        ("sample:image", &[]),
        ("^tests/fixtures/detector.onnx dark.png", &[]),
        ("^tests/fixtures/brightness.onnx dark.png", &["one-class"]),
        ("^tests/fixtures/brightness.onnx flat.png", &["constant-output"]),
        ("^tests/fixtures/brightness.onnx dark.png --std 1e-44", &["non-finite"]),
        ("^tests/fixtures/means_of_four.onnx sample:mask --activation softmax", &["activation"]),
        (
            "^tests/fixtures/outside_weights.onnx sample:mask --view image --range unit",
            &["out-of-range"],
        ),
    ] {
        for result in workdir.json(&format!("run {line}")) {
            assert_eq!(finding_codes(&result), expected, "{line}");
        }
    }
}

#[test]
fn the_same_answer_for_every_picture_and_the_batch_limit_are_told_after_the_run() {
    let workdir = Workdir::new();
    let said = |line: &str| workdir.call(&format!("run {line}")).errors;
    assert!(
        said("sample:classes --std 1e9")
            .contains("warning (same-answer): All 5 pictures gave the same output")
    );
    assert!(!said("sample:classes").contains("same-answer"));
    assert!(
        said("^tests/fixtures/means_of_four.onnx sample:classes")
            .contains("note (batch-limit): The model takes at most 4 pictures at once")
    );
}
