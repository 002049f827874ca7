//! Looking inside a model, finding the node where low precision fails, and mending it.

use serde_json::{Value, json};

use crate::support::{Workdir, assert_close, number};

const OVERFLOW: &str = "^tests/fixtures/overflow.onnx sample:image/coffee.jpg";
const PRECISION: &str = "^tests/reference/precision.py";

fn layers(workdir: &Workdir, line: &str) -> Value {
    workdir.json(&format!("layers {line}")).remove(0)
}

fn layer<'a>(found: &'a Value, node: &Value) -> &'a Value {
    found["layers"].as_array().unwrap().iter().find(|layer| layer["node"] == *node).unwrap()
}

fn says(found: &Value, words: &str) -> bool {
    found["message"].as_str().unwrap().contains(words)
}

/// The flag for ONNX Runtime, as the tests' Python has it.
fn onnxruntime() -> String {
    let python = crate::support::required("ENGINESCOPE_TEST_PYTHON");
    format!("--onnxruntime {}", python.ancestors().nth(2).unwrap().display())
}

#[test]
fn an_overflow_is_named_and_the_mended_file_gives_the_same_result() {
    let workdir = Workdir::new();
    let found = layers(&workdir, &format!("{OVERFLOW} --fp16 -o mended.onnx --report r.html"));
    assert_eq!(
        (&found["culprit"], &found["keep_float32"]),
        (&json!("grow"), &json!(["grow", "shrink"]))
    );
    assert!(number(&found["layers"][0]["max"]) > 65504.0 && found["layers"][0]["error"].is_null());
    assert!(String::from_utf8(workdir.read("r.html")).unwrap().contains("The culprit"));
    let compared = layers(&workdir, &format!("{OVERFLOW} --against mended.onnx"));
    assert!(compared["culprit"].is_null() && compared["agrees"] == true);

    let printed = workdir.call(&format!("layers {OVERFLOW} --fp16")).output;
    assert!(
        ["\"grow\" (Div) overflows", "simulation", "-o mended.onnx"]
            .iter()
            .all(|words| printed.contains(words)),
        "{printed}"
    );
}

#[test]
fn a_sound_model_has_no_culprit_and_becomes_half_as_large() {
    let workdir = Workdir::new();
    let found = layers(&workdir, "sample:classes --normalize imagenet -o half.onnx");
    assert_eq!((&found["culprit"], &found["keep_float32"]), (&Value::Null, &json!([])));
    let ratio = workdir.read("half.onnx").len() as f64
        / workdir.read("^assets/samples/classes.onnx").len() as f64;
    assert_close(ratio, 0.55, 0.1);
    let top = |model: &str| {
        workdir.json(&format!("run {model} sample:classes/plum.jpg --normalize imagenet"))[0]["top"]
            [0]
        .clone()
    };
    assert_eq!(top("half.onnx")["label"], top("sample:classes")["label"]);
}

#[test]
fn wrong_usage_is_refused_and_a_bad_picture_does_not_stop_the_others() {
    let workdir = Workdir::new();
    workdir.write("model.onnx", workdir.read("^tests/fixtures/overflow.onnx"));
    workdir.write("bad.png", "not a picture");
    for (line, status, words) in [
        ("model.onnx sample:image -o model.onnx", 2, "one of the inputs"),
        ("model.onnx sample:image --fp16 --against model.onnx", 2, "cannot be used with"),
        ("model.onnx sample:image --against sample:classes", 1, "different inputs"),
        ("model.onnx bad.png", 1, "bad.png"),
        ("model.onnx sample:image --fp16 --tolerance 0.1", 1, "within the tolerance"),
    ] {
        workdir.call(&format!("layers {line}")).assert_fails(status, &[words]);
    }
    let called = workdir.call("layers model.onnx bad.png sample:image --fp16 --json");
    called.assert_fails(1, &["bad.png"]);
    assert_eq!(called.lines()[0]["pictures"], 3);
}

#[test]
#[ignore = "needs ENGINESCOPE_TEST_DATA and ENGINESCOPE_TEST_PYTHON"]
fn the_known_cases_get_their_culprits_on_both_backends() {
    let workdir = Workdir::cases();
    for backend in ["--backend builtin".to_owned(), onnxruntime()] {
        let layers = |line: &str| layers(&workdir, &format!("{line} {backend}"));
        let norm = layers("norm_in_parts.onnx cat.png --fp16");
        assert_eq!(
            (&norm["culprit"], &norm["pattern"]),
            (&json!("square"), &json!("a layer normalization in parts"))
        );
        assert_eq!(layer(&norm, &json!("pool"))["error"], 1.0);
        assert_eq!(norm["keep_float32"], json!(["square", "variance", "root"]));

        assert_eq!(layers("@graphs/half_overflow.onnx cat.png --fp16")["culprit"], "x");

        let int8 = layers("resnet.onnx cat.png --normalize imagenet --against uncalibrated.onnx");
        let first_relu =
            int8["layers"].as_array().unwrap().iter().find(|layer| layer["op"] == "Relu").unwrap();
        assert_eq!(int8["culprit"], first_relu["node"]);
        assert!(
            number(&first_relu["max"]) > 4.0
                && number(&first_relu["clipped"]) > 0.0
                && says(&int8, "to 4")
        );

        let sound = layers("resnet.onnx cat.png --normalize imagenet --fp16");
        assert_eq!((&sound["culprit"], &sound["keep_float32"]), (&Value::Null, &json!([])));
    }
    let unrun = workdir.call(
        "layers @graphs/half_overflow.onnx cat.png --against @engines/half_overflow.engine --json",
    );
    unrun.assert_fails(0, &["was not run", "no builder", "simulation"]);
    assert_eq!(
        (&unrun.lines()[0]["culprit"], &unrun.lines()[0]["simulated"]),
        (&json!("x"), &json!(true))
    );
    assert!(unrun.lines()[0]["agrees"].is_null());
}

#[test]
#[ignore = "needs ENGINESCOPE_TEST_DATA and ENGINESCOPE_TEST_PYTHON"]
fn planted_overflows_are_found_and_mended_in_real_models() {
    let workdir = Workdir::new();
    for (model, recipe) in [
        ("resnet18", "--normalize imagenet"),
        ("selfie_segmentation", ""),
        ("yolox_nano", "--channels bgr --normalize raw --fit letterbox"),
    ] {
        workdir.json(&format!(
            "prepare @photos/astronaut.png -o in.npy --model @models/{model}.onnx {recipe}"
        ));
        for seed in 0..2 {
            workdir.python(&format!("{PRECISION} plant @models/{model}.onnx {seed} planted.onnx"));
            let line = format!(
                "planted.onnx @photos/astronaut.png {recipe} -o mended.onnx --overwrite {}",
                onnxruntime()
            );
            let found = layers(&workdir, &line);
            let first = ["planted_1", "planted_2"].into_iter().find(|name| {
                let own = layer(&found, &json!(name));
                number(&own["max"]).max(-number(&own["min"])) > 65520.0
            });
            assert_eq!(found["culprit"].as_str(), first, "{model}, seed {seed}");
            assert!(
                first.is_some() && found["keep_float32"].as_array().unwrap().len() <= 8,
                "{}",
                found["keep_float32"]
            );
            let checked = workdir
                .python(&format!("{PRECISION} check planted.onnx mended.onnx in.npy"))
                .lines()
                .remove(0);
            assert!(
                number(&checked["error"]) < 0.03 && number(&checked["half"]) > 0.9,
                "{model}: {checked}"
            );
        }
    }
}

#[test]
#[ignore = "needs ENGINESCOPE_TEST_DATA and ENGINESCOPE_TEST_PYTHON"]
fn each_range_is_that_of_onnx_runtime_running_the_whole_model() {
    let workdir = Workdir::new();
    let model = "@models/ultraface_rfb320.onnx";
    workdir.json(&format!(
        "prepare @photos/astronaut.png -o in.npy --model {model} --normalize signed"
    ));
    let expected = workdir.python(&format!("{PRECISION} ranges {model} in.npy")).lines().remove(0);
    let found = layers(
        &workdir,
        &format!("{model} @photos/astronaut.png --normalize signed --backend builtin"),
    );
    assert_eq!(found["layers"].as_array().unwrap().len(), expected.as_array().unwrap().len());
    for (layer, range) in
        found["layers"].as_array().unwrap().iter().zip(expected.as_array().unwrap())
    {
        assert_close(number(&layer["min"]), number(&range[0]), 1e-3);
        assert_close(number(&layer["max"]), number(&range[1]), 1e-3);
    }
}

#[test]
#[ignore = "needs ENGINESCOPE_TEST_DATA and ENGINESCOPE_TEST_PYTHON"]
fn a_relu_that_was_folded_into_its_quantizer_is_no_fault() {
    let workdir = Workdir::new();
    let flags = "@photos/chelsea.png --normalize imagenet";
    workdir.json(&format!("prepare {flags} -o in.npy --model @models/resnet18.onnx"));
    workdir.python(&format!("{PRECISION} quantize @models/resnet18.onnx in.npy int8.onnx"));
    let found = layers(
        &workdir,
        &format!("@models/resnet18.onnx {flags} --against int8.onnx {}", onnxruntime()),
    );
    let relus = found["layers"].as_array().unwrap().iter().filter(|layer| layer["op"] == "Relu");
    assert!(relus.map(|layer| number(&layer["error"])).all(|error| error < 0.3));
    let quantizers = found["quantizers"].as_array().unwrap().iter();
    let of_relus = quantizers.filter(|own| own["node"].as_str().unwrap().contains("Relu"));
    assert_eq!(of_relus.filter(|own| number(&own["clipped"]) < 0.001).count(), 17);
    assert_eq!(found["culprit"], Value::Null, "{}", found["message"]);

    // Raw levels lie far outside the calibration, so there is a culprit whose differences are told.
    let line = "@models/resnet18.onnx @photos/chelsea.png --normalize raw --against int8.onnx";
    let found = layers(&workdir, &format!("{line} {}", onnxruntime()));
    assert!(
        found["culprit"].is_string() && found["differences"] == json!([]),
        "{}",
        found["message"]
    );
    assert!(!says(&found, "The operator is"), "{}", found["message"]);
}

#[test]
#[ignore = "needs ENGINESCOPE_TEST_PYTHON"]
fn awkward_graphs_get_true_answers() {
    let workdir = Workdir::new();
    workdir.python(&format!("{PRECISION} awkward"));
    workdir.json("prepare sample:image/coffee.jpg -o in.npy --model tiny.onnx");
    let layers = |model: &str, flags: &str| {
        layers(&workdir, &format!("{model}.onnx sample:image/coffee.jpg {flags} {}", onnxruntime()))
    };
    for (model, culprit, words) in [
        ("tiny", json!("square"), "collapses"),
        ("outside", json!("grow"), "its weight \"k\" reaches 1,000,000"),
        ("masked", Value::Null, "No node goes wrong"),
        ("branching", Value::Null, "No node goes wrong"),
    ] {
        let found = layers(model, "-o mended.onnx --overwrite");
        assert!(
            found["culprit"] == culprit && says(&found, words),
            "{model}: {}",
            found["message"]
        );
        let checked = workdir.python(&format!("{PRECISION} check {model}.onnx mended.onnx in.npy"));
        assert!(number(&checked.lines()[0]["error"]) < 0.01, "{model}");
    }
    assert_eq!(layers("negative_root", "")["culprit"], "b");
    workdir
        .call("layers negative_root.onnx sample:image -o never.onnx")
        .assert_fails(1, &["even in float32"]);
    assert!(!workdir.path("never.onnx").exists());

    let changed = layers("leaky", "--against leakier.onnx");
    assert_eq!(changed["culprit"], "leak");
    assert_eq!(
        changed["differences"],
        json!(["The attribute alpha is 0.1 here, and 0.2 in leakier.onnx."])
    );
    assert!(!says(&changed, "also differ"));

    let twice = layers("sound", "--against twice_changed.onnx");
    assert_eq!(twice["culprit"], "scale");
    assert!(says(&twice, "grows most at \"leak\""), "{}", twice["message"]);
    assert!(says(&twice, "The attribute alpha is 0.1 here, and 0.9"));
}
