//! `compare`.

use serde_json::{Value, json};

use crate::support::{Workdir, assert_close, number};

const MEANS: &str = "^tests/fixtures/means_of_four.onnx";

fn compare(workdir: &Workdir, line: &str) -> Value {
    workdir.json(&format!("compare {line}")).remove(0)
}

#[test]
fn classes_are_compared_with_the_first_variant_and_with_their_folders() {
    let workdir = Workdir::new();
    workdir.paint("pictures/0/red.png", [8, 8], |_, _| [204, 102, 0]);
    workdir.paint("pictures/green/green.png", [8, 8], |_, _| [0, 204, 0]);
    workdir.write("labels.txt", "=red\ngreen\nblue");
    let found = compare(
        &workdir,
        &format!("{MEANS} pictures --labels labels.txt --csv all.csv --sheet all.png"),
    );
    let [rgb, bgr] = [0, 1].map(|variant| &found["variants"][variant]);
    assert_eq!(
        json!([
            rgb["name"],
            rgb["summary"]["accuracy"],
            bgr["summary"]["accuracy"],
            bgr["summary"]["top1_agreement"]
        ]),
        json!(["rgb", 1.0, 0.5, 0.5])
    );

    // (0.8, 0.4, 0) against (0, 0.4, 0.8).
    let red = &found["pictures"][0]["results"][1]["comparison"];
    assert_eq!(red["result"], json!({"same_top": false, "rank": 3, "rank_changes": 2}));
    assert_close(number(&red["outputs"][0]["max_error"]), 0.8, 1e-5);
    assert_close(number(&red["outputs"][0]["cosine"]), 0.2, 1e-5);
    let csv = String::from_utf8(workdir.read("all.csv")).unwrap();
    assert!(
        csv.lines().nth(2).unwrap().starts_with("pictures/0/red.png,bgr,80.0% blue,,false,3,2,"),
        "{csv}"
    );
    assert!(workdir.picture("all.png").width() > 2 * 256);
}

#[test]
fn masks_get_iou_with_the_reference_and_with_the_truth() {
    let workdir = Workdir::new();
    workdir.paint("bands.png", [16, 16], |x, _| [[230, 153, 0, 0][x as usize / 4]; 3]);
    workdir.write("truth/bands.png", "");
    image::GrayImage::from_fn(16, 16, |x, _| [if x < 8 { 255 } else { 0 }].into())
        .save(workdir.path("truth/bands.png"))
        .unwrap();
    let found = compare(
        &workdir,
        "^tests/fixtures/brightness.onnx bands.png --vary normalize=unit,signed --activation none --truth truth",
    );
    // Signed, only the first band passes 0.5: class 1 keeps half, and class 0 two thirds.
    assert_eq!(found["variants"][0]["summary"]["mean_iou"], 1.0);
    for measure in ["iou", "mean_iou"] {
        assert_close(
            number(&found["variants"][1]["summary"][measure]),
            (1.0 / 2.0 + 2.0 / 3.0) / 2.0,
            1e-9,
        );
    }
}

#[test]
fn masks_are_compared_at_each_of_the_pictures_pixels() {
    let workdir = Workdir::new();
    // Of the 16 cells across, the first three lie under 73 pixels, and the first five under 122.
    workdir.paint("bands.png", [390, 16], |x, _| match x {
        ..73 => [230; 3],
        73..122 => [153; 3],
        _ => [0; 3],
    });
    let flags = "--vary normalize=unit,signed --activation none --resizer pillow-nearest";
    let found = compare(&workdir, &format!("^tests/fixtures/brightness.onnx bands.png {flags}"));
    let iou = number(&found["variants"][1]["summary"]["iou"]);
    assert_close(iou, (73.0 / 122.0 + 268.0 / 317.0) / 2.0, 1e-9);
}

#[test]
fn boxes_are_matched_lost_and_new_and_recipe_files_are_variants() {
    let workdir = Workdir::new();
    workdir.paint("wide.png", [128, 64], |_, _| [0; 3]);
    workdir.write("a.toml", "mean = 0.1");
    workdir.write("b.toml", "mean = 0.2");
    workdir.write("c.toml", "mean = 0.2\npad-align = 'top-left'");
    let found = compare(
        &workdir,
        "^tests/fixtures/detector.onnx wide.png --recipe a.toml --recipe b.toml --recipe c.toml",
    );
    let result =
        |variant: usize| found["pictures"][0]["results"][variant]["comparison"]["result"].clone();
    assert_eq!(
        [result(1), result(2)],
        [
            json!({"matched": 2, "lost": 0, "new": 0, "box_iou": 1.0}),
            json!({"matched": 0, "lost": 2, "new": 2})
        ]
    );
}

#[test]
fn another_model_gets_the_same_tensor_and_fails_beyond_the_tolerance() {
    let workdir = Workdir::new();
    workdir.paint("grey.png", [8, 8], |_, _| [20; 3]);
    workdir
        .write("other/outside_weights.onnx", workdir.read("^tests/fixtures/outside_weights.onnx"));
    let status = |gains: [f32; 3], tolerance: &str| {
        workdir.write("other/outside_weights.bin", gains.map(f32::to_le_bytes).concat());
        workdir.call(&format!("compare ^tests/fixtures/outside_weights.onnx grey.png --against other/outside_weights.onnx --tolerance {tolerance}")).status
    };
    // The gains are 2, 3 and 4, so this is off by 0.5 / √29 = 0.0928.
    assert_eq!([status([2.0, 3.0, 4.5], "0.093"), status([2.0, 3.0, 4.5], "0.092")], [0, 1]);
    assert_eq!([status([2.0, 3.0, 4.0], "0"), status([2.0, 3.0, f32::NAN], "100")], [0, 1]);
}

#[test]
fn a_field_that_cannot_be_varied_is_wrong_usage() {
    for (vary, words) in [
        ("mean=0,1", "--recipe"),
        ("colour=rgb", "unknown field"),
        ("fit=zoom", "unknown variant"),
        ("fit", "KEY=A,B"),
    ] {
        Workdir::new()
            .call(&format!("compare sample:mask --vary {vary}"))
            .assert_fails(2, &[words]);
    }
}
