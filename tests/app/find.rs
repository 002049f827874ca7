//! `find`.

use serde_json::{Value, json};

use crate::support::{Workdir, finding_codes};

const MEANS: &str = "^tests/fixtures/means_of_four.onnx";

fn find(workdir: &Workdir, line: &str) -> Value {
    let found = workdir.json(&format!("find {line}")).remove(0);
    assert_eq!(found["candidates"][0]["plausible"], true, "scripts count on this: {found}");
    found
}

fn plausible(found: &Value) -> Vec<String> {
    let candidates = found["candidates"].as_array().unwrap().iter();
    let name = |candidate: &Value| {
        let [channels, normalize] =
            ["channels", "normalize"].map(|key| candidate["recipe"][key].as_str().unwrap());
        format!("{channels} {normalize}")
    };
    candidates.filter(|candidate| candidate["plausible"] == true).map(name).collect()
}

#[track_caller]
fn assert_says(found: &Value, words: &str) {
    assert!(found["message"].as_str().unwrap().contains(words), "{words} in {found:#}");
}

/// Folders of pictures whose strongest colour is the folder's name.
pub fn workdir_with_swatches(each: u8) -> Workdir {
    let workdir = Workdir::new();
    for (channel, name) in ["red", "green", "blue"].into_iter().enumerate() {
        for number in 0..each {
            let mut colour = [10 + 3 * number, 40 - 2 * number, 20];
            colour[channel] += 200;
            workdir.paint(&format!("swatches/{name}/{number}.png"), [8, 8], |_, _| colour);
        }
    }
    workdir.write("names.txt", "red\ngreen\nblue");
    workdir
}

#[test]
fn labelled_folders_verify_only_what_they_tell_apart() {
    let workdir = workdir_with_swatches(4);
    let found = find(&workdir, &format!("{MEANS} swatches --labels names.txt --channels bgr"));
    // The strongest colour stays the strongest under any normalization and any fit.
    assert!(
        plausible(&found).len() == 5
            && plausible(&found).iter().all(|name| name.starts_with("rgb")),
        "{found:#}"
    );
    assert_eq!(
        json!([
            found["verified"],
            found["winner"],
            found["labelled"],
            found["candidates"][0]["truth"]
        ]),
        json!([["channels"], null, 12, {"accuracy": 1.0}])
    );
    assert_eq!(found["varied"], json!(["channels", "normalize", "fit", "resizer"]));
    assert!(found["unit"].as_str().unwrap().contains("true class"));

    let stated = find(&workdir, &format!("{MEANS} swatches --fit crop --resizer opencv-area"));
    assert_eq!(
        json!([stated["varied"], stated["verified"]]),
        json!([["channels", "normalize"], []])
    );
}

#[test]
fn a_model_that_makes_nothing_of_the_pictures_has_no_recipe_that_works() {
    let workdir = Workdir::new();
    for number in 0..8 {
        workdir.paint(&format!("reds/{number}.png"), [8, 8], |_, _| [250 - number, 0, 0]);
    }
    let found = find(&workdir, &format!("{MEANS} reds"));
    assert_eq!(
        json!([found["works"], found["winner"], found["verified"]]),
        json!([false, null, []])
    );
    assert_says(&found, "None of these works");
    assert!(!workdir.call(&format!("find {MEANS} reds")).output.contains("plausible"));
}

#[test]
fn a_truth_for_a_few_of_the_pictures_is_not_dropped_in_silence() {
    let workdir = workdir_with_swatches(4);
    workdir.write("one.txt", "red\nsecond\nthird");
    let found = find(&workdir, &format!("{MEANS} swatches --labels one.txt"));
    assert_eq!((finding_codes(&found), &found["labelled"]), (vec!["little-truth"], &json!(0)));
}

#[test]
fn one_picture_is_judged_by_its_crops_and_verifies_nothing() {
    let found = find(&Workdir::new(), "sample:classes sample:classes/apple.jpg");
    assert_says(&found, "6 crops and mirror images of 1 picture");
    assert_says(&found, "too few");
    assert_eq!(
        json!([found["pictures"], found["verified"], found["winner"]]),
        json!([1, [], null])
    );
}

#[test]
fn a_generated_image_tells_only_its_range() {
    let found = find(&Workdir::new(), "sample:image");
    let plausible = plausible(&found);
    assert!(
        plausible.contains(&"rgb unit".into()) && !plausible.contains(&"rgb raw".into()),
        "{found:#}"
    );
    assert_eq!(found["winner"], Value::Null);
}

#[test]
fn true_masks_find_the_mask_samples_recipe() {
    let found = find(
        &Workdir::new(),
        "sample:mask --channels bgr --normalize raw --truth ^assets/samples/truth",
    );
    assert_eq!((&*plausible(&found)[0], &found["labelled"]), ("rgb signed", &json!(3)));
}

#[test]
#[ignore = "needs the test data"]
fn a_real_classifiers_recipe_is_verified_from_unlabelled_pictures() {
    let found = find(&Workdir::new(), "@models/mobilenet_v1_050_160_nhwc.onnx @labelled");
    assert_eq!(plausible(&found), ["rgb signed"], "{found:#}");
    assert_eq!(
        json!([found["labelled"], found["verified"][0], found["verified"][1]]),
        json!([0, "channels", "normalize"])
    );
}

#[test]
#[ignore = "needs the test data"]
fn labels_that_lack_the_background_are_noticed_with_one_picture_a_folder() {
    let flags = "--labels @labels/imagenet1000.txt --label-offset 0 --fit stretch --resizer pillow-bilinear";
    let found =
        find(&Workdir::new(), &format!("@models/mobilenet_v1_050_160_nhwc.onnx @labelled {flags}"));
    assert_eq!(
        (finding_codes(&found), &*plausible(&found)[0]),
        (vec!["label-order"], "rgb signed")
    );
    assert!(found["findings"][0]["message"].as_str().unwrap().contains("1 place after"));
}

#[test]
#[ignore = "needs the test data and Python"]
fn a_normalization_that_is_no_preset_is_found() {
    let found = find(
        &Workdir::cases(),
        "odd_recipe.onnx shared/labelled --fit crop --resizer pillow-bicubic",
    );
    let best = &found["candidates"][0];
    assert_eq!(
        json!([best["name"], best["recipe"]["std"]]),
        json!(["RGB with ImageNet divided by 255 again", "58.395,57.12,57.375"])
    );
}

#[test]
#[ignore = "needs the test data and Python"]
fn labels_in_another_order_are_not_taken_for_another_channel_order() {
    let found = find(&Workdir::cases(), "colours.onnx swatches --labels rotated.txt");
    assert_eq!(finding_codes(&found), ["label-order"]);
    assert!(found["findings"][0]["message"].as_str().unwrap().contains("red comes out as green"));
    assert_eq!(json!([found["winner"], found["verified"]]), json!([null, []]));
    assert!(plausible(&found).contains(&"rgb unit".into()));
}

#[test]
#[ignore = "needs the test data"]
fn the_upscalers_true_recipe_is_read_in_its_own_range() {
    let workdir = Workdir::new();
    workdir.picture("@photos/chelsea.png").thumbnail(32, 32).save(workdir.path("cat.png")).unwrap();
    assert!(
        plausible(&find(&workdir, "@models/esrgan_slim_x4.onnx cat.png"))
            .contains(&"rgb raw".into())
    );
}

#[test]
#[ignore = "needs the test data"]
fn a_mask_with_no_truth_keeps_its_true_recipe_plausible_and_verifies_nothing() {
    let folders = ["Appenzeller", "banjo", "unicycle", "laptop"];
    let pictures = folders.map(|folder| format!("@labelled/{folder}/1.jpg")).join(" ");
    let found = find(&Workdir::new(), &format!("@models/selfie_segmentation.onnx {pictures}"));
    assert!(plausible(&found).contains(&"rgb unit".into()), "{found:#}");
    assert_eq!(found["verified"], json!([]));
}
