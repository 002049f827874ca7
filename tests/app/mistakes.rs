//! Mistakes that people make, each on a graph that invites it.

use serde_json::json;

use crate::support::{Workdir, assert_close, finding_codes, number};

#[test]
#[ignore = "needs the test data"]
fn a_photo_that_was_never_resized_just_works() {
    let workdir = Workdir::new();
    workdir.paint("large.png", [1632, 1216], |x, _| if x < 408 { [255, 0, 0] } else { [90; 3] });
    let line = workdir.json("run @graphs/red_mask_1024.onnx large.png --out .").remove(0);
    assert_eq!(line["input_shape"], json!([1, 3, 1024, 1024]));
    assert_close(number(&line["classes"][1]["share"]), 0.25, 0.002);
    assert_eq!(workdir.picture("large.mask.png").width(), 1632);
}

#[test]
#[ignore = "needs the test data"]
fn a_generated_image_is_transposed_not_reshaped_into_grey_copies() {
    let workdir = Workdir::new();
    workdir.paint("grey.png", [64, 64], |x, _| [if x < 32 { 102 } else { 0 }; 3]);
    workdir.json("run @graphs/sepia_512.onnx grey.png --out .");
    let image = workdir.picture("grey.image.png").into_rgb8();
    // tanh(2 × 0.4 × row / 1.35), for sepia's rows that sum to 1.35, 1.21 and 0.93.
    assert_eq!([image[(100, 400)].0, image[(400, 100)].0], [[169, 157, 128], [0; 3]]);
}

#[test]
#[ignore = "needs the test data"]
fn a_batch_of_four_gives_four_masks() {
    let workdir = Workdir::new();
    for (class, colour) in [[90; 3], [255, 0, 0], [0, 255, 0], [0, 0, 255]].into_iter().enumerate()
    {
        workdir.paint(&format!("pictures/{class}.png"), [32, 32], |_, _| colour);
    }
    let lines = workdir.json("run @graphs/class_map_batch4.onnx pictures --batch 4");
    let found: Vec<_> =
        lines.iter().map(|line| json!([line["batch"], line["classes"][0]["index"]])).collect();
    assert_eq!(json!(found), json!([[4, 0], [4, 1], [4, 2], [4, 3]]));
}

#[test]
#[ignore = "needs the test data"]
fn a_feature_map_is_shown_as_a_tensor_of_its_real_shape() {
    let line = Workdir::new()
        .json("run @graphs/nhwc_features.onnx @photos/coffee.png --size 342x386")
        .remove(0);
    let found = json!([line["view"], line["input_shape"], line["output_shape"]]);
    assert_eq!(found, json!(["tensor", [1, 386, 342, 3], [1, 32, 53, 8]]));
}

#[test]
#[ignore = "needs the test data"]
fn a_hundred_pictures_for_a_batch_of_one_give_a_hundred_results() {
    let workdir = Workdir::new();
    for number in 0..100 {
        workdir.paint(&format!("pictures/{number}.png"), [4, 4], |_, _| {
            [[200, 0, 0], [0, 0, 200]][number % 2]
        });
    }
    let line = "run @graphs/nhwc_two_classes.onnx pictures --normalize raw --json";
    let called = workdir.call(line);
    assert!(
        called.errors.contains("100 pictures in 100 runs: the model's limit is 1 picture a run")
    );
    assert!(
        called
            .lines()
            .iter()
            .map(|line| number(&line["top"][0]["index"]))
            .eq([0.0, 1.0].repeat(50))
    );
    assert!(
        finding_codes(&workdir.call(&format!("{line} --layout nchw")).lines()[0])
            .contains(&"layout")
    );
}

#[test]
#[ignore = "needs the test data"]
fn a_thousand_labels_for_1001_outputs_are_noticed_and_an_offset_mends_them() {
    let workdir = Workdir::new();
    let best = |flags: &str| {
        let line = workdir.json(&format!("run @models/mobilenet_v1_050_160_nhwc.onnx @photos/chelsea.png --normalize signed --labels {flags}")).remove(0);
        json!([line["top"][0]["index"], line["top"][0]["label"], finding_codes(&line)])
    };
    assert_eq!(best("@labels/imagenet1000.txt")[2], json!(["label-count"]));
    assert_eq!(
        best("@labels/imagenet1000.txt --label-offset 1"),
        best("@labels/imagenet1001_tf.txt")
    );
    assert_eq!(best("@labels/imagenet1001_tf.txt"), json!([286, "Egyptian cat", []]));
}

#[test]
#[ignore = "needs the test data"]
fn outputs_are_taken_by_name_and_an_empty_one_has_its_real_shape() {
    let workdir = Workdir::new();
    workdir.paint("dark.png", [20, 20], |_, _| [0, 51, 102]);
    let line =
        workdir.json("run @graphs/two_outputs.onnx dark.png --output channel_means").remove(0);
    assert_eq!(json!([line["view"], line["top"][0]["index"]]), json!(["classes", 2]));
    assert_eq!(
        workdir.json("run @graphs/bright_points.onnx dark.png")[0]["output_shape"],
        json!([2, 0])
    );
}

#[test]
#[ignore = "needs the test data"]
fn a_class_map_keeps_its_classes_in_a_comparison() {
    let line =
        "compare @graphs/class_map_batch4.onnx @photos/astronaut.png --vary exif=apply,ignore";
    let results = &Workdir::new().json(line)[0]["pictures"][0]["results"];
    assert_eq!(results[1]["comparison"]["result"]["iou"], 1.0);
}

#[test]
fn constants_for_0_to_255_are_noticed() {
    let line =
        "prepare sample:mask/citrus.jpg -o x.npy --mean 123.7,116.3,103.5 --std 58.4,57.1,57.4";
    assert_eq!(finding_codes(&Workdir::new().json(line)[0]), ["scale"]);
}

#[test]
fn constants_for_0_to_1_on_undivided_levels_are_noticed() {
    let workdir = Workdir::new();
    let prepared = |flags: &str| {
        workdir.json(&format!("prepare sample:mask/citrus.jpg -o x.npy {flags}")).remove(0)
    };
    // These are 0.45 and 0.225, each divided by 255.
    let undivided = prepared("--mean 0.001765,0.001765,0.001765 --std 0.000882,0.000882,0.000882");
    assert_eq!(finding_codes(&undivided), ["scale"]);
    assert!(finding_codes(&prepared("--normalize raw")).is_empty());
}
