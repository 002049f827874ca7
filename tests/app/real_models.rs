//! Trained models give what ONNX Runtime gives with their true recipes, with no reading flags.

use serde_json::Value;

use crate::support::{Desk, assert_close, finding_codes, number};

fn run(desk: &Desk, model: &str, photo: &str, recipe: &str, view: &str) -> Value {
    let line = desk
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
    let desk = Desk::new();
    let best = |model, photo, recipe| run(&desk, model, photo, recipe, "classes")["top"][0].clone();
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
    let desk = Desk::new();
    assert_close(
        share_of(&run(&desk, "selfie_segmentation", "astronaut", "", "mask"), 1),
        0.55,
        0.01,
    );
    for (model, recipe) in
        [("deeplabv3_dm05_voc_argmax", ""), ("deeplabv3_dm05_voc_logits", "--normalize signed")]
    {
        assert_close(share_of(&run(&desk, model, "chelsea", recipe, "mask"), CAT), 0.7785, 0.002);
    }
}

#[test]
#[ignore = "needs the test data"]
fn upscaler() {
    let desk = Desk::new();
    assert_eq!(
        run(&desk, "esrgan_slim_x4", "chelsea", "--normalize raw", "image")["image"]["range"],
        "raw"
    );
    let (photo, large) =
        (desk.picture("@photos/chelsea.png").into_rgb8(), desk.picture("chelsea.image.png"));
    assert_eq!((large.width(), large.height()), (4 * photo.width(), 4 * photo.height()));
    let reduced = large.thumbnail_exact(photo.width(), photo.height()).into_rgb8();
    let differences = reduced.iter().zip(photo.iter()).map(|(a, b)| f64::from(a.abs_diff(*b)));
    assert_close(differences.sum::<f64>() / photo.len() as f64, 0.0, 4.0);
}
