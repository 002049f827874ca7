//! Trained models give what ONNX Runtime gives with their true recipes, with no decoding flags.

use serde_json::Value;

use crate::support::{Workdir, assert_close, finding_codes, number};

fn run(workdir: &Workdir, model: &str, photo: &str, recipe: &str, view: &str) -> Value {
    let line = workdir
        .json(&format!("run @models/{model}.onnx @photos/{photo}.png --out . {recipe}"))
        .remove(0);
    assert_eq!((line["view"].as_str(), finding_codes(&line)), (Some(view), vec![]), "{model}");
    line
}

fn share_of(line: &Value, class: u64) -> f64 {
    number(
        &line["classes"].as_array().unwrap().iter().find(|found| found["index"] == class).unwrap()
            ["share"],
    )
}

#[test]
#[ignore = "needs the test data"]
fn classifiers() {
    let workdir = Workdir::new();
    let best =
        |model, photo, recipe| run(&workdir, model, photo, recipe, "classes")["top"][0].clone();
    let timm = "--fit crop --crop-fraction 0.95 --resizer pillow-bicubic --normalize imagenet";
    let found = ["chelsea", "coffee", "camera"].map(|photo| best("resnet18", photo, timm));
    assert_eq!(found.each_ref().map(|class| number(&class["index"])), [285.0, 967.0, 872.0]);
    assert_close(number(&found[0]["score"]), 0.96, 0.01);
    assert_eq!(best("mobilenet_v1_050_160_nhwc", "chelsea", "--normalize signed")["index"], 286);
}

#[test]
#[ignore = "needs the test data"]
fn masks() {
    const CAT: u64 = 8;
    let workdir = Workdir::new();
    assert_close(
        share_of(&run(&workdir, "selfie_segmentation", "astronaut", "", "mask"), 1),
        0.55,
        0.01,
    );
    for (model, recipe) in
        [("deeplabv3_dm05_voc_argmax", ""), ("deeplabv3_dm05_voc_logits", "--normalize signed")]
    {
        assert_close(
            share_of(&run(&workdir, model, "chelsea", recipe, "mask"), CAT),
            0.7785,
            0.002,
        );
    }
}

#[test]
#[ignore = "needs the test data"]
fn upscaler() {
    let workdir = Workdir::new();
    assert_eq!(
        run(&workdir, "esrgan_slim_x4", "chelsea", "--normalize raw", "image")["image"]["range"],
        "raw"
    );
    let photo = workdir.picture("@photos/chelsea.png").into_rgb8();
    let large = workdir.picture("chelsea.image.png");
    assert_eq!((large.width(), large.height()), (4 * photo.width(), 4 * photo.height()));
    let reduced = large.thumbnail_exact(photo.width(), photo.height()).into_rgb8();
    let differences = reduced.iter().zip(photo.iter()).map(|(a, b)| f64::from(a.abs_diff(*b)));
    assert_close(differences.sum::<f64>() / photo.len() as f64, 0.0, 4.0);
}

#[test]
#[ignore = "needs the test data"]
fn detectors() {
    let workdir = Workdir::new();
    let yolox = "--channels bgr --normalize raw --fit letterbox --pad-align top-left --labels @labels/coco80.txt";
    let cup = run(&workdir, "yolox_nano", "coffee", yolox, "boxes")["boxes"][0].clone();
    assert_eq!(cup["label"], "cup");
    assert_close(number(&cup["score"]), 0.90, 0.02);
    assert_eq!(
        finding_codes(&workdir.json("run @models/yolox_nano.onnx @photos/coffee.png")[0]),
        ["no-boxes"]
    );
    let faces =
        run(&workdir, "ultraface_rfb320", "astronaut", "--normalize signed", "boxes")["boxes"]
            .clone();
    assert_eq!((faces.as_array().unwrap().len(), number(&faces[0]["index"])), (1, 1.0));
    for (found, expected) in
        [(&cup, [162.0, 15.0, 422.0, 293.0]), (&faces[0], [180.0, 62.0, 268.0, 174.0])]
    {
        for (side, expected) in expected.into_iter().enumerate() {
            assert_close(number(&found["xyxy"][side]), expected, 3.0);
        }
    }
}

#[test]
#[ignore = "needs the test data"]
fn painter_with_a_style_input() {
    let style = format!("--input style_weights=0,1{}", ",0".repeat(24));
    let line =
        run(&Workdir::new(), "multistyle26", "chelsea", &format!("--multiple 4 {style}"), "image");
    assert_eq!(line["image"], serde_json::json!({"width": 452, "height": 300, "range": "unit"}));
}

#[test]
#[ignore = "needs the test data"]
fn other_tools_files_give_the_true_recipe() {
    let workdir = Workdir::new();
    let best = run(
        &workdir,
        "resnet18",
        "chelsea",
        "--recipe @configs/resnet18.timm.json",
        "classes",
    )["top"][0]
        .clone();
    assert_close(number(&best["score"]), 0.96, 0.01);
    let called = workdir.call("prepare @photos/coffee.png -o x.npy --json --recipe @configs/detr-resnet-50.preprocessor_config.json");
    assert_eq!(called.lines()[0]["recipe"]["normalize"], "imagenet");
    assert!(called.errors.contains("Not applied: format."), "{}", called.errors);
}
