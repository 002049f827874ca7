//! Class names: as users' files have them, and built in.

use serde_json::{Value, json};

use crate::support::{Workdir, finding_codes};

/// Every class's label, in the order of their numbers.
fn labels(workdir: &Workdir, arguments: &str) -> Vec<Value> {
    let line = workdir.json(&format!("run {arguments} --top 1001")).remove(0);
    assert!(!finding_codes(&line).contains(&"label-count"), "{arguments}: {}", line["findings"]);
    let mut top = line["top"].as_array().unwrap().clone();
    top.sort_by_key(|class| class["index"].as_u64());
    top.iter_mut().map(|class| class["label"].take()).collect()
}

#[test]
#[ignore = "needs Python and the test data"]
fn names_stay_as_written_and_go_by_their_ids() {
    let cases = Workdir::cases();
    for (arguments, expected) in [
        ("classes3.onnx cat.png --labels stars.txt", json!(["1 star", "2 star", "3 star"])),
        ("classes3.onnx cat.png --labels codes.yaml", json!(["007", "1.10", "1e3"])),
        ("classes3.onnx cat.png --labels label_map.pbtxt", json!([null, "nut", "bolt"])),
        ("classes3.onnx cat.png --labels triton/config.pbtxt", json!(["nut", "bolt", "washer"])),
        ("triton/1/model.onnx cat.png", json!(["nut", "bolt", "washer"])),
    ] {
        assert_eq!(json!(labels(&cases, arguments)), expected, "{arguments}");
    }
    let coral = labels(&cases, "classes90.onnx cat.png --labels @users/coral.coco_labels_old.txt");
    assert_eq!([&coral[0], &coral[11], &coral[89]], ["person", "n/a", "toothbrush"]);
}

#[test]
#[ignore = "needs Python and the test data"]
fn gaps_in_the_numbers_follow_the_models_count() {
    let cases = Workdir::cases();
    let file = "@users/panoptic_coco_categories.json";
    let categories: Vec<Value> = serde_json::from_slice(&cases.read(file)).unwrap();
    let in_order: Vec<_> = categories.iter().map(|category| category["name"].clone()).collect();
    assert_eq!(labels(&cases, &format!("classes133.onnx cat.png --labels {file}")), in_order);

    for list in ["@labels/coco80.txt", "builtin:coco", "@users/coral.coco_labels_old.txt"] {
        let called = cases.call(&format!("run coco91.onnx coffee.png --labels {list} --json"));
        let line = called.lines().remove(0);
        assert_eq!(line["boxes"][0]["label"], "cup", "{list}");
        assert!(!finding_codes(&line).contains(&"label-count"), "{list}");
        called.assert_fails(0, &["note: The model has 91 classes", "by their ids"]);
    }
}

#[test]
#[ignore = "needs the test data"]
fn built_in_names_are_hinted_at_and_used_only_when_asked_for() {
    let workdir = Workdir::new();
    for (model, flags, builtin, list) in [
        ("resnet18", "--normalize imagenet", "imagenet", "imagenet1000"),
        ("mobilenet_v1_050_160_nhwc", "--normalize signed", "imagenet", "imagenet1001_tf"),
        ("deeplabv3_dm05_voc_logits", "--normalize signed", "voc", "pascal_voc"),
        ("yolox_nano", "--normalize raw --channels bgr", "coco", "coco80"),
    ] {
        let run = format!("run @models/{model}.onnx @photos/chelsea.png {flags} --json");
        let best = |line: &Value| {
            ["top", "classes", "boxes"].iter().find_map(|key| line[key].get(0)).unwrap().clone()
        };
        let unasked = workdir.call(&run);
        unasked.assert_fails(0, &["note: The model has", &format!("--labels builtin:{builtin}")]);
        assert_eq!(best(&unasked.lines()[0])["label"], json!(null));

        let asked = workdir.call(&format!("{run} --labels builtin:{builtin}"));
        assert_eq!(asked.lines()[0]["findings"], unasked.lines()[0]["findings"]);
        let best = best(&asked.lines()[0]);
        let list = String::from_utf8(workdir.read(&format!("@labels/{list}.txt"))).unwrap();
        let expected = list.lines().nth(best["index"].as_u64().unwrap() as usize).unwrap();
        assert_eq!(best["label"], expected.split(',').next().unwrap(), "{model}");
    }
}

#[test]
fn built_in_names_reach_exports_and_an_unknown_one_lists_the_others() {
    let workdir = Workdir::new();
    let export = workdir.call("export sample:mask --to python --labels builtin:cityscapes");
    assert!(export.output.contains(r#""road", "sidewalk", "building""#), "{}", export.output);
    workdir
        .call("run sample:classes --labels builtin:mnist")
        .assert_fails(1, &["\"mnist\"", "builtin:imagenet, builtin:coco"]);
}

#[test]
fn a_triton_configuration_with_labels_for_each_output_is_not_guessed_from() {
    let workdir = Workdir::new();
    workdir.paint("green.png", [8, 8], |_, _| [0, 200, 0]);
    workdir.write("3/model.onnx", workdir.read("^tests/fixtures/means_of_four.onnx"));
    workdir.write("a.txt", "red\ngreen\nblue");
    workdir.write("config.pbtxt", "output [{label_filename: 'a.txt'}, {label_filename: 'b.txt'}]");
    assert_eq!(workdir.json("run 3/model.onnx green.png")[0]["top"][0]["label"], json!(null));
    workdir
        .call("run 3/model.onnx green.png --labels config.pbtxt")
        .assert_fails(1, &["Choose one of a.txt, b.txt"]);
}

#[test]
fn json_with_something_before_it_is_not_read_as_lines() {
    let workdir = Workdir::new();
    workdir.write("names.json", "// exported\n[\"nut\", \"bolt\"]");
    workdir
        .call("run sample:classes --labels names.json")
        .assert_fails(1, &["names.json", "does not start as JSON does"]);
}
