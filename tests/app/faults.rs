//! Faults that are not the recipe's, and advice that fits them.

use serde_json::Value;

use crate::support::{PROGRAM, Workdir, assert_close, finding_codes, number};

/// The awkward cases, and more models of their kinds.
pub fn misleading_models() -> Workdir {
    let workdir = Workdir::cases();
    workdir.python("^tests/reference/make_misleading.py");
    workdir
}

fn message_of<'a>(line: &'a Value, code: &str) -> &'a str {
    let finding = line["findings"].as_array().unwrap().iter().find(|found| found["code"] == code);
    finding.unwrap_or_else(|| panic!("no {code} in {line}"))["message"].as_str().unwrap()
}

#[test]
#[ignore = "needs Python and the test data"]
fn each_fault_is_named_and_its_sound_twin_is_not() {
    let workdir = misleading_models();
    for (code, faulty, sound) in [
        (
            "clipped-input",
            "run int8_input.onnx cat.png",
            "run int8_input.onnx cat.png --mean 0.50196 --view tensor",
        ),
        (
            "clipped-input",
            "prepare cat16.png --dtype uint8 -o 1.npy",
            "prepare cat.png --dtype uint8 -o 2.npy",
        ),
        (
            "clipped-input",
            "prepare cat.png --dtype uint8 --normalize unit -o 3.npy",
            "prepare cat.png -o 4.npy",
        ),
        (
            "double-normalization",
            "run normalizes.onnx cat.png --normalize imagenet",
            "run normalizes.onnx cat.png",
        ),
        (
            "double-normalization",
            "run divides.onnx cat.png --normalize unit",
            "run divides.onnx cat.png",
        ),
        (
            "batch-mixing",
            "run batch_mixed.onnx swatches --batch 3",
            "run colours.onnx swatches --batch 3",
        ),
        (
            "batch-mixing",
            "run mixes_two.onnx cat.png",
            "run keeps_two_apart.onnx cat.png coffee.png",
        ),
        (
            "batch-mixing",
            "compare batch_mixed.onnx swatches --batch 3",
            "compare colours.onnx swatches --batch 3",
        ),
        (
            "label-order",
            "compare colours.onnx swatches --labels rotated.txt",
            "compare colours.onnx swatches",
        ),
        ("quantized-output", "run yolo_int8.onnx coffee.png", "run yolo.onnx coffee.png"),
        ("output-size", "run traced.onnx coffee.png", "run identity.onnx coffee.png"),
    ] {
        assert!(finding_codes(&workdir.json(faulty)[0]).contains(&code), "{faulty}");
        let line = workdir.json(sound).remove(0);
        assert_eq!(finding_codes(&line), [""; 0], "{sound}");
    }
}

#[test]
#[ignore = "needs Python and the test data"]
fn quantized_scores_are_restored_in_the_app_and_in_exported_python() {
    let workdir = Workdir::cases();
    let flags = "uint8_scores.onnx --normalize signed";
    let line = workdir.json(&format!("run {flags} cat.png")).remove(0);
    assert_eq!((number(&line["top"][0]["index"]), finding_codes(&line)), (286.0, vec![]));
    assert_close(number(&line["top"][0]["score"]), 0.82, 0.02);
    workdir.json(&format!("export {flags} --to python -o infer.py"));
    assert!(workdir.python("infer.py cat.png").output.contains("286  0.8"));

    let line = workdir.json("run yolo_int8.onnx coffee.png").remove(0);
    assert!(message_of(&line, "quantized-output").contains("step of 2.5"));
}

#[test]
#[ignore = "needs Python and the test data"]
fn float16_is_not_blamed_in_a_graph_that_has_none() {
    let line = Workdir::cases().json("run nans.onnx cat.png").remove(0);
    assert!(!message_of(&line, "non-finite").contains("float16"));
}

#[test]
#[ignore = "needs Python and the test data"]
fn the_builtin_backend_gives_onnx_runtimes_values_or_names_the_node() {
    let workdir = Workdir::cases();
    for model in ["softmax11", "to_bool", "no_strides", "weights_apart", "untyped_output"] {
        let against = format!("--against {model}.onnx --against-backend builtin --tolerance 1e-5");
        let mut compare = workdir
            .command(&format!("compare {model}.onnx cat.png --backend onnxruntime {against}"));
        let compared = crate::support::Called::of({
            compare.env("VIRTUAL_ENV", crate::runtimes::environment());
            compare
        });
        assert_eq!(compared.status, 0, "{model}: {}", compared.errors);
    }
    for (model, operator) in [("same_lower", "Conv"), ("cubic", "Resize")] {
        workdir
            .call(&format!("run {model}.onnx cat.png --backend builtin"))
            .assert_fails(1, &["node \"y\"", operator]);
    }
}

#[test]
#[ignore = "needs Python"]
fn the_builtin_backend_passes_or_refuses_each_of_onnxs_node_tests() {
    let printed =
        Workdir::new().python(&format!("^tests/reference/check_operators.py {PROGRAM}")).output;
    let counts =
        Vec::from_iter(printed.split_whitespace().filter_map(|word| word.parse::<usize>().ok()));
    let [right, refused, 0] = counts[..] else { panic!("{printed}") };
    assert!(right > 1000 && right > 3 * refused, "{printed}");
}
