//! Labels and recipes that come with a model: inside it, or in its folder.

use serde_json::json;

use crate::support::Workdir;

fn workdir() -> Workdir {
    let workdir = Workdir::new();
    workdir.write("model/means.onnx", workdir.read("^tests/fixtures/means_of_four.onnx"));
    workdir.write("model/requirements.txt", "numpy\nonnx\npillow");
    workdir.write("model/means.yaml", "depth: 0.33\nwidth: 0.5\nlayers: 3");
    workdir.paint("green.png", [8, 8], |_, _| [0, 200, 50]);
    workdir
}

#[test]
fn labels_beside_the_model_are_found_without_asking() {
    let label = |workdir: &Workdir| {
        workdir.json("run model/means.onnx green.png")[0]["top"][0]["label"].clone()
    };
    assert_eq!(label(&workdir()), json!(null));
    for (name, contents) in [
        ("labels.txt", &b"rouge\r\nv\xe9g\xe9tal\r\nbleu\r\n\r\n"[..]),
        ("means_labels.csv", "\u{feff}id;name\n0;rouge\n1;végétal\n2;bleu".as_bytes()),
        ("colours.names", "rouge\nvégétal\nbleu".as_bytes()),
        ("config.json", r#"{"id2label": {"0": "rouge", "1": "végétal", "2": "bleu"}}"#.as_bytes()),
        ("metadata.yaml", "task: classify\nnames:\n  0: rouge\n  1: végétal\n  2: bleu".as_bytes()),
    ] {
        let workdir = workdir();
        workdir.write(&format!("model/{name}"), contents);
        assert_eq!(label(&workdir), "végétal", "{name}");
    }
}

#[test]
fn a_deepstream_file_is_offered_and_then_brings_its_recipe_and_labels() {
    let workdir = workdir();
    workdir.write("model/config_infer.txt", "[property]\r\nnet-scale-factor=0.004\r\nmodel-color-format=1\r\nlabelfile-path=../names.txt\r\ngpu-id=0\r\n");
    workdir.write("names.txt", "first;second;third");
    assert!(workdir.call("run model/means.onnx green.png").errors.contains("config_infer.txt"));
    let called = workdir
        .call("run model/means.onnx green.png --recipe model/config_infer.txt --json --out .");
    assert!(called.errors.contains("(DeepStream). Not applied: gpu-id."), "{}", called.errors);
    assert_eq!(called.lines()[0]["top"][1]["label"], "first");
    let means =
        workdir.npy::<f32>("green.means_0.npy").1.into_iter().map(|mean| (mean * 1000.0).round());
    assert!(means.eq([200.0, 800.0, 0.0]));
}

#[test]
fn ultralytics_metadata_gives_the_letterbox_and_the_names() {
    let workdir = Workdir::new();
    workdir.paint("wide.png", [128, 64], |_, _| [0; 3]);
    let line = workdir.json("run ^tests/fixtures/detector.onnx wide.png --out .").remove(0);
    // The picture is quartered, and lies 8 pixels down.
    let expected = json!([
        {"index": 1, "label": "cat's toy", "score": 0.9, "xyxy": [32.0, 16.0, 96.0, 48.0]},
        {"index": 0, "label": "pea", "score": 0.4, "xyxy": [16.0, 8.0, 32.0, 24.0]},
    ]);
    assert_eq!((&line["view"], &line["boxes"]), (&json!("boxes"), &expected));
    let view = workdir.picture("wide.view.png").into_rgb8();
    assert!(view[(64, 47)].0 != [0; 3] && view[(64, 40)].0 == [0; 3]);
}
