//! Keypoints, text, embeddings, depth and flat masks: real models against an independent decoder's
//! values, and small ones whose results follow from arithmetic.

use serde_json::{Value, json};

use crate::support::{Workdir, assert_close, finding_codes, number};

const CHARACTERS: &str = "--labels @heads/labels/ppocr_v4_characters.txt";

fn photo(workdir: &Workdir, name: &str) -> String {
    let own = format!("@heads/photos/{name}");
    if workdir.path(&own).exists() { own } else { format!("@photos/{name}") }
}

fn real(model: &str) -> String {
    format!("@heads/models/{model}.onnx --recipe @heads/recipes/{model}.toml")
}

/// Gives `check` each line with its expected values: from the model, and from a copy that tells
/// as little as an engine does.
pub fn check_real(model: &str, view: &str, check: impl Fn(&Value, &Value)) {
    let workdir = Workdir::new();
    let expected = workdir.read(&format!("@heads/expected/{model}.json"));
    let expected: Value = serde_json::from_slice(&expected).unwrap();
    workdir.python(&format!("^tests/reference/make_heads.py @heads/models/{model}.onnx bare.onnx"));
    let labels = if view == "text" { CHARACTERS } else { "" };
    for model in [real(model), format!("bare.onnx --recipe @heads/recipes/{model}.toml {labels}")] {
        for (name, expected) in expected.as_object().unwrap() {
            let size = expected.get("width").map(|width| format!("--size {width}x48"));
            let line =
                format!("run {model} {} {}", photo(&workdir, name), size.unwrap_or_default());
            let found = workdir.json(&line).remove(0);
            assert_eq!(
                (found["view"].as_str(), finding_codes(&found)),
                (Some(view), vec![]),
                "{line}"
            );
            check(&found, expected);
        }
    }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("{list} is no list"))
}

/// A folder with the small models, and `ramp.png`, whose grey level is its column's number.
pub fn small_models() -> Workdir {
    let workdir = Workdir::new();
    workdir.python("^tests/reference/make_heads.py");
    workdir.paint("ramp.png", [100, 50], |x, _| [x as u8; 3]);
    workdir.paint("square.png", [512, 512], |x, y| [(x / 2) as u8, (y / 2) as u8, 0]);
    workdir.write("letters.txt", "abcdefghijklmnopqrstuvwxyz");
    workdir
}

#[test]
#[ignore = "needs Python and the test data"]
fn real_keypoints() {
    for model in ["posenet_mobilenet_075", "movenet_lightning", "face_landmark_468"] {
        check_real(model, "keypoints", |found, expected| {
            let [found, expected] = [&found["keypoints"], &expected["points"]].map(items);
            assert_eq!(found.len(), expected.len());
            for (found, expected) in found.iter().zip(expected) {
                assert_close(number(&found[0]), number(&expected[0]), 2.0);
                assert_close(number(&found[1]), number(&expected[1]), 2.0);
                match expected.get(2) {
                    Some(score) => assert_close(number(&found[2]), number(score), 0.03),
                    None => assert_eq!(found.get(2), Some(&Value::Null)),
                }
            }
        });
    }
}

#[test]
#[ignore = "needs Python and the test data"]
fn real_text() {
    check_real("ppocr_v4_rec", "text", |found, expected| {
        assert_eq!(found["text"], expected["text"]);
        assert_close(number(&found["score"]), number(&expected["score"]), 0.01);
    });
}

#[test]
#[ignore = "needs Python and the test data"]
fn real_masks() {
    for model in ["slimnet_portrait_512", "sinet_portrait", "u2netp", "deeplab_edgetpu_cityscapes"]
    {
        check_real(model, "mask", |found, expected| {
            let of_one_class = json!({"1": expected["share"]});
            for (class, share) in
                expected.get("shares").unwrap_or(&of_one_class).as_object().unwrap()
            {
                let row = items(&found["classes"])
                    .iter()
                    .find(|row| row["index"].as_u64() == class.parse().ok());
                assert_close(row.map_or(0.0, |row| number(&row["share"])), number(share), 0.01);
            }
        });
    }
}

#[test]
#[ignore = "needs Python and the test data"]
fn real_embeddings_and_their_cosines() {
    check_real("mobileface", "embedding", |found, expected| {
        assert_eq!(found["embedding"]["length"], 256);
        assert_close(number(&found["embedding"]["norm"]), number(&expected["length"]), 0.5);
    });

    let workdir = Workdir::new();
    let faces = ["astronaut", "hopper", "astronaut_changed"];
    let faces = faces.map(|face| format!("@heads/photos/face_{face}.png")).join(" ");
    let run = format!("run {} {faces} gone.png", real("mobileface"));
    workdir.write("gone.png", "no picture");
    let lines = workdir.call(&format!("{run} --nearest 2 --out . --json")).lines();
    let [changed, hopper] = items(&lines[0]["nearest"]) else { panic!("{}", lines[0]) };
    assert_eq!(
        [&changed["picture"], &hopper["picture"]],
        [&lines[2]["picture"], &lines[1]["picture"]]
    );
    assert_close(number(&changed["cosine"]), 0.85, 0.01);
    assert_close(number(&hopper["cosine"]), 0.13, 0.01);
    assert!(lines[3]["error"].is_string());

    let csv = String::from_utf8(workdir.read("cosines.csv")).unwrap();
    let first_row = csv.lines().nth(1).unwrap().split(',').skip(1);
    for (cell, expected) in first_row.zip([1.0, 0.13, 0.85]) {
        assert_close(cell.parse::<f64>().unwrap(), expected, 0.01);
    }
    let printed = workdir.call(&run).output;
    let [to_changed, to_hopper] = [changed, hopper].map(|near| number(&near["cosine"]));
    assert!(printed.contains(&format!("1.000   {to_hopper:.3}   {to_changed:.3}")), "{printed}");
}

#[test]
fn nearest_is_refused_for_a_result_that_is_no_embedding() {
    let called = Workdir::new().call("run sample:classes --nearest 1 --json");
    called.assert_fails(2, &["--nearest", "--view embedding"]);
}

#[test]
#[ignore = "needs Python and the test data"]
fn a_text_model_with_no_characters_gives_class_numbers_and_says_so() {
    let line = Workdir::cases().json("run ocr_softmax.onnx cat.png").remove(0);
    assert_eq!(
        (line["view"].as_str(), finding_codes(&line)),
        (Some("text"), vec!["no-characters"])
    );
    assert_eq!(line["text"].as_str().unwrap().matches('<').count(), 20);
}

#[test]
#[ignore = "needs Python"]
fn each_form_of_keypoints_is_placed_on_the_picture() {
    let workdir = small_models();
    for model in ["heat_maps", "simcc", "offset_pairs", "list_yx", "list_flat"] {
        let line = workdir.json(&format!("run {model}.onnx square.png --fit letterbox")).remove(0);
        assert_eq!(
            (line["view"].as_str(), finding_codes(&line)),
            (Some("keypoints"), vec![]),
            "{model}"
        );
        assert_eq!(items(&line["keypoints"]).len(), 17);
        for (index, point) in (0..).zip(items(&line["keypoints"])) {
            // The picture is scaled by 192 / 512, and has 32 rows of padding above it.
            assert_close(number(&point[0]), f64::from(40 + 4 * index) * 512.0 / 192.0, 0.01);
            assert_close(number(&point[1]), f64::from(12 * index - 16) * 512.0 / 192.0, 0.01);
            assert_close(number(&point[2]), 0.9, 0.001);
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn a_form_that_is_chosen_is_used_or_refused_with_the_cause() {
    let workdir = small_models();
    let swapped = workdir.json("run list_yx.onnx square.png --point-order xy").remove(0);
    assert_close(number(&swapped["keypoints"][0][0]), 512.0 * 16.0 / 256.0, 0.01);
    for (line, cause) in [
        ("heat_maps.onnx --point-form offsets", "no other output has two offsets"),
        ("heat_maps.onnx --point-form simcc", "no other output makes a pair"),
        ("simcc.onnx --point-order xy", "do not have the input's sides"),
        ("list_flat.onnx --point-columns z", "no list of 3 numbers"),
        ("heat_maps.onnx --view depth", "17 channels, not 1"),
        ("heat_maps.onnx --view text", "no table of steps"),
    ] {
        workdir.call(&format!("run {line} square.png")).assert_fails(1, &[cause]);
    }
}

#[test]
#[ignore = "needs Python"]
fn text_is_read_with_the_blank_last_and_lost_double_letters_are_noticed() {
    let workdir = small_models();
    let read =
        |flags: &str| workdir.json(&format!("run {flags} ramp.png --labels letters.txt")).remove(0);
    let line = read("blank_last.onnx");
    assert_eq!((line["text"].as_str(), finding_codes(&line)), (Some("hello"), vec![]));
    assert_close(number(&line["score"]), 1.0 / (1.0 + 26.0 * (-12.0_f64).exp()), 1e-5);
    assert_eq!(line["characters"][4]["step"], 11);

    let line = read("no_ctc.onnx");
    assert_eq!((line["text"].as_str(), finding_codes(&line)), (Some("leters"), vec!["repeats"]));
    assert_eq!(read("no_ctc.onnx --repeats keep")["text"], "letters");
}

#[test]
#[ignore = "needs Python"]
fn depth_is_scaled_by_percentiles_of_the_picture_alone() {
    let workdir = small_models();
    let depth = |flags: &str| {
        let line = workdir.json(&format!("run {flags} --out .")).remove(0);
        assert_eq!(
            (line["view"].as_str(), finding_codes(&line)),
            (Some("depth"), vec![]),
            "{flags}"
        );
        ["low", "high", "share"]
            .map(|key| line["depth"][key].as_f64().map(|at| (at * 1e3).round() / 1e3))
    };
    // The depth is a fifth of the column's number.
    assert_eq!(depth("depth.onnx ramp.png --percentile 10.5"), [Some(2.0), Some(17.8), None]);
    assert_eq!(
        depth("depth.onnx ramp.png --ends 0,10 --threshold 14.9"),
        [0.0, 10.0, 0.25].map(Some)
    );
    let levels = workdir.picture("ramp.depth.png").into_luma16();
    assert_eq!([0, 10, 80].map(|x| levels.get_pixel(x, 7).0[0]), [0, 65535 / 5, 65535]);

    workdir.paint("narrow.png", [50, 50], |x, _| [x as u8; 3]);
    let padded = "depth.onnx narrow.png --fit letterbox --pad 255 --percentile 0";
    assert_eq!(depth(padded), [Some(0.0), Some(9.8), None]);
    assert_eq!(depth("anomaly.onnx ramp.png --threshold 0.185"), [0.0, 0.194, 0.05].map(Some));
}

#[test]
#[ignore = "needs Python"]
fn a_flat_mask_is_folded_to_the_inputs_rows() {
    let workdir = small_models();
    workdir.paint("corner.png", [100, 50], |x, y| [255 * u8::from(x < 20 && y >= 25); 3]);
    assert_eq!(workdir.json("run flat_mask.onnx corner.png --out .")[0]["view"], "mask");
    let mask = workdir.picture("corner.mask.png").into_luma8();
    assert!(mask.enumerate_pixels().all(|(x, y, class)| class.0 == [u8::from(x < 20 && y >= 25)]));
}

#[test]
#[ignore = "needs Python and the test data"]
fn compare_measures_each_kind_in_its_own_terms() {
    let workdir = small_models();
    let result = |line: &str| {
        let report = workdir.json(&format!("compare {line}")).remove(0);
        report["pictures"][0]["results"][1]["comparison"]["result"].clone()
    };
    // Letterboxed, point k lies at y = 32 k − 42.67, and stretched at y = 24 k + 32.
    let points = result("heat_maps.onnx square.png --vary fit=stretch,letterbox");
    assert_close(number(&points["largest_distance"]), 74.667, 0.01);
    let depth = result("depth.onnx ramp.png --vary normalize=unit,raw");
    assert_close(number(&depth["correlation"]), 1.0, 1e-6);
    assert_close(number(&depth["mean_error"]), 49.5 / 5.0 * 254.0, 15.0);
    let text = result("blank_last.onnx ramp.png --against no_ctc.onnx --labels letters.txt");
    assert_eq!(text["same_text"], false);
    let face = format!("{} @heads/photos/face_hopper.png", real("mobileface"));
    let cosine = number(&result(&format!("{face} --vary channels=rgb,bgr"))["embedding_cosine"]);
    assert!((0.3..0.99).contains(&cosine), "{cosine}");
}

#[test]
#[ignore = "needs Python and the test data"]
fn exported_python_gives_the_apps_answer_and_cpp_says_that_it_does_not() {
    let workdir = small_models();
    let face = "@heads/photos/face_hopper.png";
    // This resizer gives the very same levels in both, so their maps can be held to each other.
    let small = |flags: &str| (format!("{flags} --resizer opencv-nearest"), "square.png");
    let cases = [
        (real("posenet_mobilenet_075"), "@heads/photos/squat.png"),
        (real("face_landmark_468"), face),
        (real("ppocr_v4_rec"), "@heads/photos/page_title.png"),
        (real("mobileface"), face),
        small("heat_maps.onnx --fit letterbox"),
        small("simcc.onnx --fit crop"),
        small("offset_pairs.onnx"),
        small("list_yx.onnx"),
        small("list_flat.onnx"),
        small("blank_last.onnx --labels letters.txt"),
        small("depth.onnx --fit letterbox --threshold 9"),
        small("anomaly.onnx --fit crop --ends 0.1,0.5"),
        small("flat_mask.onnx"),
    ];
    for (flags, picture) in cases {
        let app = workdir.json(&format!("run {flags} {picture} --out app")).remove(0);
        workdir.json(&format!("export {flags} --to python -o infer.py"));
        let printed = workdir.python(&format!("infer.py {picture}")).output;
        assert_same(&workdir, &app, &printed);
        workdir.python("-m ruff check --isolated --no-cache --select F infer.py");
    }
    let cpp = workdir.call("export simcc.onnx --to cpp");
    cpp.assert_fails(0, &["leaves out the decoding of its keypoints"]);
    assert!(cpp.output.contains("// Note: It runs the model, but leaves out"));
}

#[track_caller]
fn assert_same(workdir: &Workdir, app: &Value, printed: &str) {
    let numbers = |line: &str| {
        Vec::from_iter(
            line.split_whitespace()
                .filter_map(|word| word.trim_end_matches(',').parse::<f64>().ok()),
        )
    };
    let rows: Vec<_> = printed.lines().skip(1).map(numbers).collect();
    match app["view"].as_str().unwrap() {
        "keypoints" => {
            assert_eq!(rows.len(), items(&app["keypoints"]).len());
            for (row, point) in rows.iter().zip(items(&app["keypoints"])) {
                match point[2].as_f64() {
                    Some(score) => assert_close(row[1], score, 0.02),
                    None => assert!(row[1].is_nan()),
                }
                assert_close(row[2], number(&point[0]), 0.5);
                assert_close(row[3], number(&point[1]), 0.5);
            }
        }
        "text" => {
            assert!(printed.trim_end().ends_with(app["text"].as_str().unwrap()), "{printed}");
            assert_close(rows[0][0], number(&app["score"]), 0.01);
        }
        "embedding" => assert_close(rows[0][1], number(&app["embedding"]["norm"]), 0.1),
        view => {
            if view == "depth" {
                assert_close(rows[0][0], number(&app["depth"]["low"]), 1e-3);
                assert_close(rows[0][1], number(&app["depth"]["high"]), 1e-3);
            }
            if let Some(share) = app["depth"]["share"].as_f64() {
                assert_close(rows[1][0], share, 0.002);
            }
            let [own, expected] =
                [".", "app"].map(|folder| workdir.picture(&format!("{folder}/square.{view}.png")));
            assert_eq!(own.color(), expected.color());
            let [own, expected] = [own, expected].map(|picture| picture.into_luma16());
            let unlike =
                own.iter().zip(expected.iter()).filter(|(a, b)| a.abs_diff(**b) > 2).count();
            assert!(unlike * 200 <= own.len(), "{unlike} pixels differ for {app}");
        }
    }
}
