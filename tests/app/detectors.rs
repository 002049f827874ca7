//! Detectors of each family: real ones against an independent decoder, and made ones by arithmetic.

use serde_json::Value;

use crate::faults::misleading_models;
use crate::heads::{check_real, items};
use crate::support::{Workdir, assert_close, finding_codes, number};

fn numbers(value: &Value) -> Vec<f64> {
    value
        .as_array()
        .map_or_else(|| vec![number(value)], |all| all.iter().flat_map(numbers).collect())
}

fn are_near(found: &Value, expected: &Value, pixels: f64) -> bool {
    numbers(found)
        .iter()
        .zip(numbers(expected))
        .all(|(found, expected)| (found - expected).abs() <= pixels)
}

/// `found` is cut to the picture, and `expected` is not.
fn iou(found: &Value, expected: &Value) -> f64 {
    let [a, b] = [found, expected].map(numbers);
    let area = |sides: &[f64]| (sides[2] - sides[0]).max(0.0) * (sides[3] - sides[1]).max(0.0);
    let shared = area(&[a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
    shared / (area(&a) + area(&b) - shared)
}

#[track_caller]
fn assert_detections(line: &Value, expected: &Value) {
    let [found, expected] = [&line["boxes"], &expected["detections"]].map(items);
    // Among hundreds, a few lie right at the threshold.
    let slack = expected.len() / 50;
    assert!(
        found.len().abs_diff(expected.len()) <= slack,
        "{} for {}: {line}",
        found.len(),
        expected.len()
    );
    let matches = |found: &Value, expected: &Value| {
        let is_placed = match expected.get("corners") {
            Some(corners) => are_near(&found["corners"], corners, 2.0),
            None => iou(&found["xyxy"], &expected["box"]) > 0.9,
        };
        let points = expected.get("points").map_or(&[][..], items);
        let has_point = |(at, point): (usize, &Value)| {
            (0..2).all(|axis| are_near(&found["keypoints"][at][axis], &point[axis], 2.0))
        };
        found["index"] == expected["class"]
            && is_placed
            && are_near(&found["score"], &expected["score"], 0.05)
            && points.iter().enumerate().all(has_point)
            && expected
                .get("mask")
                .is_none_or(|mask| are_near(&found["mask_share"], &mask["share"], 0.01))
    };
    let missed = Vec::from_iter(
        expected.iter().filter(|wanted| !found.iter().any(|own| matches(own, wanted))),
    );
    assert!(missed.len() <= slack, "{missed:?} in {line}");
}

#[test]
#[ignore = "needs Python and the test data"]
fn real_detectors_with_masks_keypoints_angles_and_strides() {
    for model in
        ["yolo11n_seg_320", "yolov8n_pose_320", "yolo26n_obb_1024", "yunet_n_320", "picodet_s_320"]
    {
        check_real(model, "boxes", assert_detections);
    }
}

const BLAZEFACE: &str =
    "--view boxes --box-form offsets --strides 8,16 --rows-per-cell 2,6 --threshold 0.5";

#[test]
#[ignore = "needs the test data"]
fn blazeface_is_decoded_once_its_strides_are_given() {
    let workdir = Workdir::new();
    let expected: Value =
        serde_json::from_slice(&workdir.read("@heads/expected/blazeface_short.json")).unwrap();
    let model = "@heads/models/blazeface_short.onnx --recipe @heads/recipes/blazeface_short.toml";
    let line = workdir.json(&format!("run {model} @photos/astronaut.png {BLAZEFACE}")).remove(0);
    assert_detections(&line, &expected["astronaut.png"]);
}

#[test]
#[ignore = "needs Python and the test data"]
fn each_form_of_table_gives_its_one_box() {
    let workdir = misleading_models();
    workdir.paint("square.png", [256, 256], |_, _| [9; 3]);
    let made = [70, 90, 170, 170];
    for (line, class, score, xyxy) in [
        ("scores_last.onnx cat.png", 1, 0.95, [113, 75, 338, 225]),
        ("rtdetr.onnx coffee.png", 41, 0.9, [150, 100, 450, 300]),
        ("class_first.onnx coffee.png", 41, 0.9, [150, 100, 450, 200]),
        ("told_size.onnx coffee.png", 41, 0.9, [150, 100, 450, 200]),
        ("distances.onnx square.png", 1, 0.9, made),
        ("bins.onnx square.png", 1, 0.9, made),
        ("anchored.onnx square.png --view boxes --anchors anchors.txt", 1, 0.9, made),
    ] {
        let found = workdir.json(&format!("run {line}")).remove(0);
        let [only] = items(&found["boxes"]) else { panic!("{line}: {found}") };
        assert!(
            only["index"] == class && are_near(&only["xyxy"], &xyxy.into(), 1.0),
            "{line}: {found}"
        );
        assert_close(number(&only["score"]), score, 0.01);
    }

    let line = workdir.json("run anchored.onnx square.png").remove(0);
    assert_eq!(
        (line["view"].as_str(), finding_codes(&line)),
        (Some("tensor"), vec!["unknown-output"])
    );
    assert!(line["findings"][0]["message"].as_str().unwrap().contains("--anchors"), "{line}");

    let line = workdir.json("run few_rows.onnx coffee.png").remove(0);
    let scores_and_points = |own: &Value| (number(&own["score"]), items(&own["keypoints"]).len());
    assert_eq!(
        Vec::from_iter(items(&line["boxes"]).iter().map(scores_and_points)),
        [(0.9, 17), (0.6, 17)]
    );
}
