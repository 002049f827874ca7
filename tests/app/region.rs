//! Feeding a part of the picture, with results in the whole picture's pixels.

use serde_json::json;

use crate::support::{Workdir, finding_codes};

const DETECTOR: &str = "^tests/fixtures/detector.onnx";

fn workdir_with_ramps() -> Workdir {
    let workdir = Workdir::new();
    workdir.paint("whole.png", [200, 100], |x, y| [x as u8, y as u8, 255]);
    workdir
}

#[test]
fn a_region_feeds_what_a_cropped_file_would_and_is_saved_in_the_recipe() {
    let workdir = workdir_with_ramps();
    workdir.paint("part.png", [64, 48], |x, y| [x as u8 + 100, y as u8 + 20, 255]);
    workdir.json(&format!("export {DETECTOR} --region 100,20,64,48 --to recipe -o part.toml"));
    workdir.json(&format!("prepare whole.png --model {DETECTOR} --recipe part.toml -o found.npy"));
    workdir.json(&format!("prepare part.png --model {DETECTOR} -o expected.npy"));
    assert_eq!(workdir.npy::<f32>("found.npy"), workdir.npy::<f32>("expected.npy"));
}

#[test]
fn boxes_and_masks_are_in_the_whole_pictures_pixels() {
    let workdir = workdir_with_ramps();
    // The model's best box is from 8, 12 to 24, 20 of an input of 32 pixels.
    let line = workdir.json(&format!("run {DETECTOR} whole.png --region 100,20,64,64")).remove(0);
    assert_eq!(line["boxes"][0]["xyxy"], json!([116.0, 44.0, 148.0, 60.0]));

    let model = "^tests/fixtures/brightness.onnx";
    workdir.json(&format!("run {model} whole.png --view mask --region 150,20,32,16 --out out"));
    let mask = workdir.picture("out/whole.mask.png").into_luma8();
    assert_eq!(mask.dimensions(), (200, 100));
    for (x, y, class) in mask.enumerate_pixels() {
        let is_inside = (150..182).contains(&x) && (20..36).contains(&y);
        assert_eq!(class.0[0], u8::from(is_inside), "{x}, {y}");
    }
}

#[test]
fn a_region_that_leaves_the_picture_is_told_of() {
    let workdir = workdir_with_ramps();
    let run = |region: &str| format!("run {DETECTOR} whole.png --region {region}");
    assert!(finding_codes(&workdir.json(&run("150,0,100,50"))[0]).contains(&"region-cut"));
    workdir.call(&run("200,0,100,50")).assert_fails(1, &["region", "200×100"]);
    workdir.call(&run("0,0,0,50")).assert_fails(2, &["X,Y,WIDTH,HEIGHT"]);
}
