//! `explain`, on inputs and on outputs.

use serde_json::{Value, json};

use crate::support::{Workdir, number};

const PHOTO: &str = "^assets/samples/image/coffee.jpg";

pub fn codes(found: &Value) -> Vec<&str> {
    found["differences"]
        .as_array()
        .unwrap()
        .iter()
        .map(|each| each["code"].as_str().unwrap())
        .collect()
}

pub fn explain(workdir: &Workdir, line: &str) -> Value {
    workdir.json(&format!("explain {line}")).remove(0)
}

#[track_caller]
fn assert_says(found: &Value, code: &str, words: &str) {
    assert!(
        codes(found) == [code]
            && found["differences"][0]["message"].as_str().unwrap().contains(words),
        "{found}"
    );
}

#[test]
fn the_recipe_that_really_made_it_is_given_and_another_picture_is_no_match() {
    let workdir = Workdir::new();
    workdir.json(&format!(
        "prepare {PHOTO} -o mine.bin --size 120x90 --channels bgr --layout nhwc --normalize caffe"
    ));
    let found = explain(&workdir, &format!("mine.bin {PHOTO} --size 120x90"));
    assert_eq!(codes(&found), ["channels", "layout", "normalize"]);
    assert_eq!(
        json!([found["recipe"]["channels"], found["recipe"]["normalize"], found["max_error"]]),
        json!(["bgr", "caffe", 0.0])
    );

    let found = explain(&workdir, "mine.bin ^assets/samples/image/rocket.jpg --size 120x90");
    assert_eq!(
        json!([found["matched"], found["recipe"], found["differences"]]),
        json!([false, null, []])
    );
}

#[test]
fn recipes_that_give_the_same_tensor_are_no_difference() {
    let workdir = Workdir::new();
    workdir.paint("grey.png", [40, 40], |x, y| [(x * 3 + y * y / 16) as u8; 3]);
    workdir.json("prepare grey.png -o mine.npy --size 80x80 --channels bgr --fit letterbox --resizer opencv-linear --exif ignore --mean 0.5 --std 0.502");
    let found = explain(&workdir, "mine.npy grey.png --size 80x80 --normalize signed");
    assert!(found["matched"] == true && codes(&found).is_empty(), "{found}");
}

#[test]
fn a_forgotten_division_is_named_whatever_the_recipe() {
    let workdir = Workdir::new();
    workdir.json(&format!("prepare {PHOTO} -o mine.npy --size 120x90 --mean 0.001902,0.001788,0.001592 --std 0.000898,0.0008784,0.0008824"));
    let found = explain(&workdir, &format!("mine.npy {PHOTO} --size 120x90"));
    assert_says(&found, "normalize", "never divided by 255, though the mean and std of ImageNet");
}

#[test]
fn a_forgotten_conversion_from_bgr_has_one_cure() {
    let workdir = Workdir::new();
    // Blue comes first, and gets the constants that are listed first, which are red's.
    workdir.json("prepare sample:image/coffee.jpg -o mine.npy --size 120x90 --channels bgr --mean 0.406,0.456,0.485 --std 0.225,0.224,0.229");
    let found =
        explain(&workdir, "mine.npy sample:image/coffee.jpg --size 120x90 --normalize imagenet");
    assert_eq!(codes(&found), ["channels", "normalize"]);
    assert!(found.to_string().contains("leave the constants as they are"), "{found}");
}

#[test]
fn slips_with_the_constants_and_the_sides_are_named() {
    let workdir = Workdir::new();
    for (mistake, code, words) in [
        ("--size 90x120 --normalize imagenet", "size", "swapped"),
        (
            "--size 120x90 --mean 0.406,0.456,0.485 --std 0.225,0.224,0.229",
            "normalize",
            "other side of the channel swap",
        ),
        (
            "--size 120x90 --mean 0.001902,0.001788,0.001592 --std 0.000898,0.0008784,0.0008824",
            "normalize",
            "never divided by 255",
        ),
    ] {
        workdir.json(&format!("prepare {PHOTO} -o mine.npy {mistake}"));
        assert_says(
            &explain(&workdir, &format!("mine.npy {PHOTO} --size 120x90 --normalize imagenet")),
            code,
            words,
        );
    }
}

#[test]
fn an_empty_file_and_an_object_array_are_refused() {
    let workdir = Workdir::new();
    workdir.write("empty.bin", "");
    workdir.call(&format!("explain empty.bin {PHOTO}")).assert_fails(1, &["holds no values"]);
    workdir
        .call(&format!("explain ^tests/fixtures/arrays/objects.npy {PHOTO}"))
        .assert_fails(1, &["Python objects"]);
}

#[test]
#[ignore = "needs Python and the test data"]
fn nineteen_in_twenty_tensors_from_pillow_and_opencv_get_exactly_their_mistakes() {
    let workdir = Workdir::new();
    let photos = "@photos/astronaut.png @photos/chelsea.png @photos/coffee.png @photos/rocket.jpg";
    let cases = workdir.python(&format!("^tests/reference/mistaken.py 200 {photos}")).lines();
    let miss = |case: &Value| {
        let found = explain(&workdir, case["line"].as_str().unwrap());
        let mut codes = codes(&found);
        codes.sort_unstable();
        (found["matched"] == false || json!(codes) != case["codes"])
            .then(|| format!("{case}\n{found}"))
    };
    let misses: Vec<_> = cases.iter().filter_map(miss).collect();
    println!("{} of {} missed\n{}", misses.len(), cases.len(), misses.join("\n"));
    assert!(cases.len() == 200 && misses.len() <= 10);
}

#[test]
#[ignore = "needs the test data"]
fn a_photo_that_was_never_resized_is_explained_as_size() {
    let workdir = Workdir::new();
    workdir
        .picture(PHOTO)
        .resize_exact(1632, 1216, image::imageops::Triangle)
        .save(workdir.path("large.png"))
        .unwrap();
    workdir.json("prepare large.png -o mine.npy");
    let found = explain(&workdir, "mine.npy large.png --model @graphs/red_mask_1024.onnx");
    assert_says(&found, "size", "5,953,536 values, and the input, at 1024×1024, takes 3,145,728");
}

#[test]
#[ignore = "needs Python and the test data"]
fn mistakes_with_outputs_are_named() {
    let workdir = Workdir::new();
    for (graph, change, code, words) in [
        ("sepia_512", "a.reshape(512, 512, 3)", "layout", "reshaped, not transposed"),
        ("sepia_512", "a.ravel()[:a.size // 4]", "size", "only the first 196,608"),
        (
            "class_map_batch4",
            "np.concatenate([a] * 4 + [0 * a] * 12).reshape(4, -1)",
            "batch",
            "a batch of 4 twice over",
        ),
        (
            "class_map_batch4",
            "np.concatenate([a, 0 * a, 0 * a])",
            "batch",
            "the last 2 were never written",
        ),
        (
            "class_map_batch4",
            "a.view(np.float32)",
            "dtype",
            "int32, but its bytes were read as float32",
        ),
        ("sepia_512", "a[0].transpose(1, 2, 0)", "", ""),
    ] {
        workdir.json(&format!("run @graphs/{graph}.onnx {PHOTO} --out ."));
        workdir.write("change.py", format!("import numpy as np\na = np.load('coffee.output.npy')\nnp.save('mine.npy', {change})"));
        workdir.python("change.py");
        let found = explain(&workdir, &format!("mine.npy {PHOTO} --model @graphs/{graph}.onnx"));
        assert!(
            found["output"] == "output" && number(&found["max_error"]) == 0.0,
            "{change}: {found}"
        );
        if code.is_empty() {
            assert!(codes(&found).is_empty(), "{found}")
        } else {
            assert_says(&found, code, words)
        }
    }
}

#[test]
fn a_second_softmax_is_named() {
    let workdir = Workdir::new();
    workdir.paint("red.png", [8, 8], |_, _| [204, 0, 0]);
    // The output is 0.8, 0, 0, and e to the 0.8 is 2.2255.
    workdir.write(
        "mine.bin",
        [2.2255_f32, 1.0, 1.0].map(|power| (power / 4.2255).to_le_bytes()).concat(),
    );
    let found = explain(&workdir, "mine.bin red.png --model ^tests/fixtures/means_of_four.onnx");
    assert_says(&found, "normalize", "probabilities already");
}

#[test]
fn a_differences_effect_is_told_by_the_result_too() {
    let workdir = Workdir::new();
    let [model, apple] = ["--model sample:classes", "sample:classes/apple.jpg"];
    workdir.json(&format!("prepare {apple} -o mine.npy {model} --channels bgr --fit stretch"));
    // With red and blue swapped, the apple is blue.
    let found = explain(&workdir, &format!("mine.npy {apple} {model}"));
    assert_eq!(codes(&found), ["channels", "fit"]);
    let message = |at: usize| found["differences"][at]["message"].as_str().unwrap();
    assert!(message(0).contains("The result: top class now rank"), "{found}");
    assert!(message(1).contains("The result: same top class"), "{found}");

    workdir.json(&format!("prepare {apple} -o lone.npy {model} --fit stretch"));
    let lone = explain(&workdir, &format!("lone.npy {apple} {model}"));
    assert!(lone["differences"][0]["message"].to_string().contains("same top class"), "{lone}");
}
