//! A model is decoded in one way, whatever pictures it gets, and what is not known is said.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::support::{Workdir, assert_close, finding_codes, number};

#[test]
#[ignore = "needs Python and the test data"]
fn a_picture_gives_the_same_result_alone_in_any_order_and_in_any_company() {
    let workdir = Workdir::cases();
    let levels = [0, 20, 121, 134, 160, 255];
    for level in levels {
        workdir
            .paint(&format!("{level}.png"), [48, 32], |x, _| [level, level, level / 2 + x as u8]);
    }
    for model in [
        "one_logit.onnx",
        "identity.onnx --normalize signed",
        "any_size.onnx --normalize imagenet --batch 3",
        "sample:mask",
    ] {
        let run = |levels: &[u8]| {
            let pictures = Vec::from_iter(levels.iter().map(|level| format!("{level}.png")));
            let mut lines = workdir.json(&format!("run {model} {}", pictures.join(" ")));
            for line in &mut lines {
                line["batch"].take();
            }
            lines
        };
        let alone = levels.map(|level| run(&[level]).remove(0));
        assert!(alone.iter().all(|line| line["decoding"] == alone[0]["decoding"]), "{model}");

        let config = Config {
            cases: 6,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        };
        let companies = prop::collection::vec(0..levels.len(), 2..6);
        let holds = TestRunner::new(config).run(&companies, |company| {
            let lines = run(&Vec::from_iter(company.iter().map(|&at| levels[at])));
            prop_assert_eq!(lines, Vec::from_iter(company.iter().map(|&at| alone[at].clone())));
            Ok(())
        });
        holds.unwrap();
    }
}

#[test]
#[ignore = "needs Python and the test data"]
fn one_logit_is_always_activated_with_or_without_a_graph_to_tell() {
    let workdir = Workdir::cases();
    workdir.python("^tests/reference/make_heads.py one_logit.onnx bare.onnx");
    for model in ["one_logit.onnx", "bare.onnx"] {
        for (picture, expected) in [("grey121.png", 0.475), ("grey134.png", 0.525)] {
            let line = workdir.json(&format!("run {model} {picture}")).remove(0);
            assert_close(number(&line["top"][0]["score"]), expected, 0.001);
        }
    }
    for line in workdir.json("run identity.onnx cat.png bright.png --normalize signed") {
        assert_eq!(line["image"]["range"], "signed");
    }
}

#[test]
#[ignore = "needs Python and the test data"]
fn a_classifier_with_two_heads_gives_two_lists() {
    let line = Workdir::cases().json("run two_heads.onnx cat.png").remove(0);
    let other = &line["other_outputs"][0];
    let found = json!([
        line["view"],
        line["output"],
        line["top"][0]["index"],
        other["output"],
        other["top"][0]["index"]
    ]);
    assert_eq!(found, json!(["classes", "colour", 1, "kind", 3]));
}

#[test]
#[ignore = "needs the test data"]
fn an_output_that_nothing_fits_is_a_plain_tensor_and_says_so() {
    let workdir = Workdir::new();
    for model in ["blazeface_short", "fastestdet"] {
        let run = format!(
            "run @heads/models/{model}.onnx @photos/astronaut.png --recipe @heads/recipes/{model}.toml"
        );
        let line = workdir.json(&run).remove(0);
        assert_eq!(
            (line["view"].as_str(), finding_codes(&line)),
            (Some("tensor"), vec!["unknown-output"])
        );
        assert_eq!(finding_codes(&workdir.json(&format!("{run} --view tensor"))[0]), [""; 0]);
    }
}

#[test]
fn what_nothing_has_settled_is_unverified() {
    let workdir = Workdir::new();
    let run = "run ^tests/fixtures/means_of_four.onnx sample:image/coffee.jpg";
    let unverified =
        |flags: &str| -> Value { workdir.json(&format!("{run} {flags}"))[0]["unverified"].take() };
    assert_eq!(unverified(""), json!(["channels", "normalize", "fit"]));
    assert_eq!(unverified("--channels rgb --std 1"), json!(["fit"]));
    assert_eq!(unverified("--channels rgb --normalize unit --fit crop"), json!([]));
    workdir.call(run).assert_fails(0, &["Unverified: the channel order (RGB)", "enginescope find"]);
}

#[test]
#[ignore = "needs the test data"]
fn the_printed_decoding_gives_the_same_result_as_flags() {
    let workdir = Workdir::new();
    for model in
        ["yunet_n_320", "picodet_s_320", "yolov8n_pose_320", "movenet_lightning", "sinet_portrait"]
    {
        let run = format!(
            "run @heads/models/{model}.onnx @photos/astronaut.png --recipe @heads/recipes/{model}.toml"
        );
        let called = workdir.call(&format!("{run} --json"));
        let flags = called
            .errors
            .lines()
            .find_map(|line| line.strip_prefix("note: Decoded as by: "))
            .unwrap();
        assert_eq!(
            workdir.json(&format!("{run} {}", flags.replace('\'', ""))),
            called.lines(),
            "{model}"
        );
    }
}
