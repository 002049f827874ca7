//! `inspect` and `run`, on graphs whose results are plain arithmetic.

use serde_json::json;

use crate::support::{Workdir, assert_close, finding_codes, number};

const MEANS: &str = "^tests/fixtures/means_of_four.onnx";
const BRIGHTNESS: &str = "^tests/fixtures/brightness.onnx";

#[test]
fn inspect_lists_tensors_with_dynamic_axes_as_minus_one() {
    let info = Workdir::new().json("inspect sample:classes").remove(0);
    assert_eq!(
        (&info["format"], &info["built_with"], &info["profiles"]),
        (&json!("onnx"), &json!(null), &json!([]))
    );
    assert_eq!(
        (&info["inputs"][0]["dtype"], &info["inputs"][0]["shape"]),
        (&json!("float32"), &json!([-1, 3, 96, 96]))
    );
    assert_eq!(info["outputs"][0]["shape"], json!([-1, 7]));
}

#[test]
fn a_fixed_batch_is_padded_and_each_picture_gets_its_own_result_in_order() {
    let workdir = Workdir::new();
    for number in 1..=10 {
        workdir.paint(&format!("pictures/{number}.png"), [8, 8], |_, _| [20 * number, 0, 0]);
    }
    workdir.write("pictures/notes.txt", "not a picture");
    let called = workdir.call(&format!("run {MEANS} pictures --json --out out"));
    assert!(called.errors.contains("10 pictures in 3 runs"), "{}", called.errors);
    assert_eq!(called.lines().len(), 10);
    for (line, picture) in called.lines().iter().zip(1..) {
        assert_eq!(
            (&line["picture"], &line["batch"]),
            (&json!(format!("pictures/{picture}.png")), &json!(4))
        );
        assert_close(number(&line["top"][0]["score"]), f64::from(20 * picture) / 255.0, 1e-5);
    }
    assert_eq!(workdir.npy::<f32>("out/10.means_0.npy").0, [1, 3]);
}

#[test]
fn a_mask_is_saved_at_the_pictures_size_through_padding() {
    let workdir = Workdir::new();
    workdir.paint("left.png", [64, 32], |x, _| [if x < 16 { 255 } else { 0 }; 3]);
    let line = workdir
        .json(&format!("run {BRIGHTNESS} left.png --fit letterbox --pad 255 --out out"))
        .remove(0);
    assert_eq!((&line["view"], &line["classes"][1]["share"]), (&json!("mask"), &json!(0.25)));
    let mask = workdir.picture("out/left.mask.png").into_luma8();
    assert_eq!(mask.dimensions(), (64, 32));
    assert!(mask.enumerate_pixels().all(|(x, _, class)| class[0] == u8::from(x < 16)));
    assert_eq!(workdir.picture("out/left.view.png").width(), 64);
}

#[test]
fn one_bad_picture_does_not_stop_the_others() {
    let workdir = Workdir::new();
    workdir.paint("good.png", [8, 8], |_, _| [0, 200, 0]);
    workdir.write("cut.png", &workdir.read("good.png")[..40]);
    let called = workdir.call(&format!("run {MEANS} good.png cut.png gone.png good.png --json"));
    let errors: Vec<_> = called.lines().iter().map(|line| line["error"].is_string()).collect();
    assert_eq!((called.status, errors), (1, vec![false, true, true, false]));
}

#[test]
fn pictures_with_one_stem_keep_their_own_files() {
    let workdir = Workdir::new();
    workdir.paint("a/cat.png", [8, 8], |_, _| [255, 0, 0]);
    workdir.paint("b/cat.png", [8, 8], |_, _| [0, 0, 255]);
    workdir.json(&format!("run {MEANS} a b --out out"));
    assert_eq!(workdir.npy::<f32>("out/cat.means_0.npy").1, [1.0, 0.0, 0.0]);
    assert_eq!(workdir.npy::<f32>("out/cat-2.means_0.npy").1, [0.0, 0.0, 1.0]);
}

#[test]
fn labels_name_the_classes_and_a_wrong_count_is_a_finding_not_a_failure() {
    let workdir = Workdir::new();
    workdir.paint("green.png", [8, 8], |_, _| [0, 200, 50]);
    workdir.write("labels.txt", "red\ngreen\n");
    let line =
        workdir.json(&format!("run {MEANS} green.png --labels labels.txt --top 2")).remove(0);
    let top: Vec<_> = line["top"]
        .as_array()
        .unwrap()
        .iter()
        .map(|class| json!([class["index"], class["label"]]))
        .collect();
    assert_eq!(top, [json!([1, "green"]), json!([2, null])]);
    assert_eq!(finding_codes(&line), ["label-count"]);
}

#[test]
fn rows_that_happen_to_number_as_many_as_the_batch_stay_with_their_picture() {
    let workdir = Workdir::new();
    workdir.paint("two.png", [6, 6], |_, y| [if y < 2 { 255 } else { 0 }, 0, 0]);
    workdir.paint("none.png", [6, 6], |_, _| [0; 3]);
    let lines = workdir.json("run ^tests/fixtures/rows_by_data.onnx two.png none.png --batch 2");
    assert_eq!(
        json!([lines[0]["output_shape"], lines[1]["output_shape"]]),
        json!([[2, 6], [0, 6]])
    );
}
