//! `score`: against pycocotools and NumPy, with each truth as people have it.

use serde_json::Value;

use crate::support::{PROGRAM, Workdir, assert_close, finding_codes, number};

pub const MEANS: &str = "^tests/fixtures/means_of_four.onnx";

/// A data set of `scored_sets.py`, and the scores that it must get.
fn scored_set(kind: &str) -> (Workdir, Value) {
    let workdir = Workdir::new();
    let made = workdir.python(&format!("^tests/reference/scored_sets.py {kind} {PROGRAM}"));
    (workdir, made.lines().remove(0))
}

#[track_caller]
fn assert_scores(workdir: &Workdir, flags: &str, keys: &[&str], expected: &Value, tolerance: f64) {
    eprintln!("{flags}");
    let found = workdir.json(&format!("score model.onnx --labels names.txt {flags}")).remove(0);
    assert_eq!([&found["pictures"], &found["with_truth"]], [40, 40]);
    for key in keys {
        assert_close(number(&found[key]), number(&expected[key]), tolerance);
        for class in 0..3 {
            let [found, expected] = [&found, expected].map(|all| &all["classes"][class][key]);
            assert_close(number(found), number(expected), tolerance);
        }
    }
}

#[test]
#[ignore = "needs ENGINESCOPE_TEST_PYTHON"]
fn accuracy_is_numpys_from_folders_and_from_each_kind_of_table() {
    let (workdir, expected) = scored_set("classes");
    for truth in ["pictures", "named.csv", "numbered.txt", "stems.tsv", "excel.csv"] {
        let flags = format!("pictures --truth {truth}");
        assert_scores(&workdir, &flags, &["accuracy"], &expected, 1e-9);
    }
}

#[test]
#[ignore = "needs ENGINESCOPE_TEST_PYTHON"]
fn iou_is_numpys_over_the_whole_set_from_each_kind_of_mask() {
    let (workdir, expected) = scored_set("masks");
    for truth in ["grey", "palette", "colour", "cvat"] {
        let flags = format!("pictures --view mask --truth {truth}");
        assert_scores(&workdir, &flags, &["mean_iou"], &expected, 1e-9);
    }
}

#[test]
#[ignore = "needs ENGINESCOPE_TEST_PYTHON"]
fn map_is_pycocotools_from_each_format_of_boxes() {
    let (workdir, expected) = scored_set("boxes");
    assert!((0.2..0.8).contains(&number(&expected["map"])), "{expected}");
    let check = |truth: &str, expected: &Value| {
        let flags = format!("set/images/val --view boxes --box-scores classes {truth}");
        assert_scores(&workdir, &flags, &["map", "map50"], expected, 0.002);
    };
    for truth in ["coco.json", "other_ids.json", "set/data.yaml", "set/labels", "polygons", "voc"] {
        check(&format!("--truth {truth}"), &expected);
    }
    check("", &expected);
    check("--truth crowds.json", &expected["crowds"]);
}

/// `count` pictures of each colour in a folder of its name, and a blue one among the red.
pub fn colour_folders(count: u8) -> Workdir {
    let workdir = Workdir::new();
    for (channel, name) in ["red", "green", "blue"].into_iter().enumerate() {
        for number in 0..count {
            let colour = std::array::from_fn(|own| if own == channel { 200 + number } else { 9 });
            workdir.paint(&format!("set/{name}/{name}{number}.png"), [8, 8], |_, _| colour);
        }
    }
    workdir.paint("set/red/odd.png", [8, 8], |_, _| [9, 9, 200]);
    workdir.write("names.txt", "red\ngreen\nblue");
    workdir
}

#[test]
fn the_worst_picture_comes_first_and_a_score_that_is_too_low_fails() {
    let workdir = colour_folders(1);
    let line = format!("score {MEANS} set --truth set --labels names.txt");
    let scores = workdir.json(&format!("{line} --at-least 0.75")).remove(0);
    assert_eq!(scores["accuracy"], 0.75);
    assert_eq!(scores["classes"][0]["accuracy"], 0.5);
    assert_eq!(scores["worst"][0]["picture"], "set/red/odd.png");
    let cell = serde_json::json!({"truth": 0, "predicted": 2, "count": 1});
    assert!(scores["confusion"].as_array().unwrap().contains(&cell), "{scores}");
    workdir.call(&format!("{line} --at-least 0.76")).assert_fails(1, &["0.7500 is below 0.76"]);
    workdir.call(&format!("{line} --at-least 76")).assert_fails(2, &["from 0 to 1"]);
}

#[test]
fn a_difference_is_real_only_on_enough_pictures() {
    for (count, is_real) in [(2, false), (13, true)] {
        let line =
            format!("score {MEANS} set --truth set --labels names.txt --vary channels=rgb,bgr");
        let scores = colour_folders(count).json(&line).remove(0);
        let difference = &scores["variants"][1]["difference"];
        // Swapping loses the red and the blue ones, and gains the odd one.
        let count = f64::from(count);
        let expected = (1.0 - 2.0 * count) / (3.0 * count + 1.0);
        assert_close(number(&difference["value"]), expected, 1e-9);
        assert_eq!(difference["real"], is_real, "{difference}");
    }
}

#[test]
fn pictures_and_classes_that_match_nothing_are_named() {
    let workdir = colour_folders(1);
    workdir.write("some.csv", "red0.png,red\ngreen0.png,green\nblue0.png,mauve");
    let line = format!("score {MEANS} set --truth some.csv --labels names.txt");
    let scores = workdir.json(&line).remove(0);
    let codes = finding_codes(&scores);
    assert!(codes.contains(&"truth-missing") && codes.contains(&"truth-unmatched"), "{scores}");
    let findings = scores["findings"].to_string();
    assert!(findings.contains("odd.png") && findings.contains("mauve"), "{findings}");
}

#[test]
fn a_bad_truth_names_its_file_and_line() {
    let workdir = Workdir::new();
    workdir.paint("a.png", [32, 32], |_, _| [0; 3]);
    let detector = "^tests/fixtures/detector.onnx";
    for (model, file, text, fault) in [
        (MEANS, "t.csv", "file,class\r\n\r\na.png,\r\n", "line 3: it has no class"),
        (MEANS, "t.csv", "a.png,0\nb.png,1\na.png,2", "line 3: a.png has another class on line 1"),
        (detector, "t.json", "{\"images\": [],\n\"annotations\": [}", "line 2"),
        (
            detector,
            "yolo/a.txt",
            "0 .5 .5 .1 .1\n\n0 16 16 8 8",
            "line 3: its numbers must be shares",
        ),
        (detector, "yolo/a.txt", "0 .5 .5 nan .1", "line 1: \"nan\" is not a number"),
        (
            detector,
            "voc/a.xml",
            "<annotation>\n<object/></annotation>",
            "line 2: an object has no name",
        ),
    ] {
        workdir.write(file, text);
        let truth = file.split('/').next().unwrap();
        workdir
            .call(&format!("score {model} a.png --truth {truth}"))
            .assert_fails(1, &[file, fault]);
    }
}
