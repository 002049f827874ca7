//! A check that checked nothing fails, and with a truth all is measured against it.

use image::{GrayImage, Luma};
use serde_json::{Value, json};

use crate::faults::misleading_models;
use crate::support::{Workdir, assert_close, finding_codes, number};

/// Its class 1 is where a picture is red.
pub const RED_MASK: &str = "@graphs/red_mask_1024.onnx";

/// Saves a picture of 40×20 that is red as far as a column, and its true mask.
pub fn red_until(workdir: &Workdir, column: u32, picture: &str, mask: &str) {
    workdir.paint(picture, [40, 20], |x, _| if x < column { [255, 0, 0] } else { [0, 0, 255] });
    workdir.write(mask, "");
    GrayImage::from_fn(40, 20, |x, _| Luma([u8::from(x < column)]))
        .save(workdir.path(mask))
        .unwrap();
}

#[test]
#[ignore = "needs Python and the test data"]
fn a_tolerance_fails_and_says_what_it_left_out() {
    let workdir = misleading_models();
    workdir.write("empty/.keep", "");
    workdir.json("compare nans.onnx cat.png --against nans.onnx --tolerance 0");
    for (line, left_out) in [
        ("classes3.onnx empty --against spare.onnx", "no pictures in empty"),
        ("classes3.onnx cat.png --vary channels=rgb", "only one variant"),
        (
            "one_head.onnx cat.png --against two_heads.onnx",
            "Only two_heads.onnx has the output \"kind\"",
        ),
    ] {
        let called = workdir.call(&format!("compare {line} --tolerance 1 --json"));
        called.assert_fails(1, &["not all was checked", left_out]);
        let report = called.lines().remove(0);
        assert_eq!(report["within_tolerance"], false);
        assert!(report["not_checked"][0].as_str().unwrap().contains(left_out), "{report}");
    }
}

#[test]
fn a_folder_that_cannot_be_read_fails_a_tolerance() {
    let workdir = Workdir::new();
    workdir.paint("album/red.png", [8, 8], |_, _| [255, 0, 0]);
    // Even root cannot read a folder whose path is too long.
    let mut nest = std::process::Command::new("bash");
    nest.current_dir(workdir.path("album"))
        .args(["-c", "n=$(printf %0250d 0); for _ in {1..18}; do mkdir $n && cd $n; done"]);
    assert!(nest.status().unwrap().success());
    workdir
        .call("compare sample:classes album --against sample:classes --tolerance 1")
        .assert_fails(1, &["not all was checked", "album/000"]);
}

#[test]
#[ignore = "needs Python and the test data"]
fn a_truth_that_does_not_fit_is_an_error() {
    let workdir = Workdir::cases();
    red_until(&workdir, 10, "red.png", "masks/red.png");
    workdir.paint("square/red.png", [40, 40], |_, _| [0; 3]);
    for command in ["compare", "find"] {
        for (line, cause) in [
            (format!("{RED_MASK} red.png --truth unrelated_truth"), "No mask in unrelated_truth"),
            ("classes3.onnx red.png --truth masks".into(), "this result is no mask"),
            (format!("{RED_MASK} red.png --truth square"), "other proportions"),
        ] {
            workdir.call(&format!("{command} {line}")).assert_fails(1, &[cause]);
        }
    }
}

#[test]
#[ignore = "needs the test data"]
fn pictures_with_one_name_each_get_their_own_mask_and_the_best_variant_is_marked() {
    let workdir = Workdir::new();
    red_until(&workdir, 10, "a/0001.png", "nested/a/0001.png");
    red_until(&workdir, 30, "b/0001.png", "nested/b/0001.png");
    workdir.json(&format!("run {RED_MASK} a b --out saved"));
    let compare = format!("compare {RED_MASK} a b --vary channels=bgr,rgb --truth");
    for truth in ["nested", "saved"] {
        let report = workdir.json(&format!("{compare} {truth}")).remove(0);
        assert_eq!(report["best"], 1);
        for picture in report["pictures"].as_array().unwrap() {
            let [wrong, right] = [0, 1].map(|variant| &picture["results"][variant]["truth"]);
            assert_close(number(&wrong["mean_iou"]), 0.0, 0.01);
            assert_close(number(&right["classes"][1]["iou"]), 1.0, 0.01);
        }
    }
    let printed = workdir.call(&format!("{compare} nested")).output;
    assert!(
        printed.contains("the best") && printed.contains("vs the truth: IoU 1.00 for class 1"),
        "{printed}"
    );

    workdir.write("flat/0001.png", workdir.read("nested/a/0001.png"));
    workdir.call(&format!("{compare} flat")).assert_fails(1, &["the truth of both"]);
    let partly =
        workdir.json(&format!("compare {RED_MASK} a sample:image/coffee.jpg --truth flat"));
    assert_eq!(finding_codes(&partly[0]), ["truth-missing"]);
}

#[test]
fn one_numbered_folder_is_no_class() {
    let workdir = Workdir::new();
    workdir.paint("shoot/2/red.png", [8, 8], |_, _| [255, 0, 0]);
    let accuracy = || -> Value {
        workdir.json("compare ^tests/fixtures/means_of_four.onnx shoot")[0]["variants"][0]["summary"]["accuracy"].take()
    };
    assert_eq!(accuracy(), Value::Null);
    workdir.paint("shoot/0/red.png", [8, 8], |_, _| [255, 0, 0]);
    assert_eq!(accuracy(), json!(0.5));
}
