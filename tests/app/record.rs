//! `record`, on programs that use ONNX Runtime. `scripts/check_record.py` has those for TensorRT.

use serde_json::{Value, json};

use crate::explain::codes;
use crate::support::{Called, Workdir, required};

const DETECTOR: &str = "^tests/fixtures/detector.onnx";
const COFFEE: &str = "^assets/samples/image/coffee.jpg";
const ROCKET: &str = "^assets/samples/image/rocket.jpg";

fn record(workdir: &Workdir, flags: &str, arguments: &str) -> (Called, Value) {
    let mut command = workdir.command(&format!("record --json {flags} --"));
    command.arg(required("ENGINESCOPE_TEST_PYTHON"));
    command.args(workdir.arguments(&format!("^tests/reference/recorded.py {arguments}")));
    let called = Called::of(command);
    let json = called.lines().pop().unwrap_or_else(|| panic!("{}", called.errors));
    (called, json)
}

fn pictures_of(recording: &Value) -> Vec<&str> {
    let runs = recording["runs"].as_array().unwrap().iter();
    runs.map(|run| run["picture"].as_str().unwrap().rsplit('/').next().unwrap()).collect()
}

#[test]
#[ignore = "needs ENGINESCOPE_TEST_PYTHON"]
fn a_program_runs_unchanged_and_its_recording_opens_with_none_of_its_files() {
    let workdir = Workdir::new();
    for (name, source) in [("m.onnx", DETECTOR), ("a.jpg", COFFEE), ("b.jpg", ROCKET)] {
        workdir.write(name, workdir.read(source));
    }
    let mut alone = std::process::Command::new(required("ENGINESCOPE_TEST_PYTHON"));
    alone
        .current_dir(workdir.path("~"))
        .args(workdir.arguments("^tests/reference/recorded.py bgr m.onnx a.jpg b.jpg"));
    let alone = Called::of(alone);

    let (called, recording) = record(
        &workdir,
        "-o mine.recording --fit stretch --resizer pillow-bilinear",
        "bgr m.onnx a.jpg b.jpg",
    );
    assert_eq!((called.status, &recording["status"]), (0, &json!(alone.status)));
    assert!(
        !alone.output.is_empty() && called.errors.starts_with(&alone.output),
        "{}",
        called.errors
    );
    assert_eq!(pictures_of(&recording), ["a.jpg", "b.jpg"]);
    let run = &recording["runs"][1];
    assert_eq!(codes(run), ["channels"]);
    assert_eq!(
        run["inputs"],
        json!([{"name": "pixels", "dtype": "float32", "shape": [1, 3, 32, 32]}])
    );
    assert_eq!(run["outputs"][0]["shape"], json!([1, 6, 20]));
    assert!(run["model"].as_str().unwrap().ends_with("/m.onnx"), "{run}");

    let elsewhere = Workdir::new();
    elsewhere.write("mine.recording", workdir.read("mine.recording"));
    drop(workdir);
    assert_eq!(elsewhere.json("explain mine.recording"), [recording]);
    assert!(
        codes(&elsewhere.json("explain mine.recording --channels bgr")[0]["runs"][0]).is_empty()
    );
}

#[test]
#[ignore = "needs ENGINESCOPE_TEST_PYTHON"]
fn threads_and_children_are_seen_and_the_runs_are_bounded() {
    let workdir = Workdir::new();
    let (_, recording) = record(
        &workdir,
        "--fit stretch --resizer pillow-bilinear",
        &format!("in-threads {DETECTOR} {COFFEE} {ROCKET}"),
    );
    let mut pictures = pictures_of(&recording);
    pictures.sort_unstable();
    assert_eq!(pictures, ["coffee.jpg", "rocket.jpg"]);
    assert!(codes(&recording["runs"][0]).is_empty() && recording["runs"][0]["matched"] == true);

    let (called, recording) =
        record(&workdir, "--runs 1", &format!("in-a-child {DETECTOR} {COFFEE} {ROCKET}"));
    assert_eq!(pictures_of(&recording), ["coffee.jpg"]);
    assert!(called.errors.contains("went on after"), "{}", called.errors);
}

#[test]
#[ignore = "needs Python and the test data"]
fn mistakes_before_in_and_after_the_run_are_shown() {
    let workdir = Workdir::new();
    let four = format!("{COFFEE} {ROCKET} @photos/chelsea.png @photos/astronaut.png");
    for (arguments, expected) in [
        (format!("never-resized @graphs/red_mask_1024.onnx {COFFEE}"), &["size"][..]),
        (format!("reshaped @graphs/sepia_512.onnx {COFFEE}"), &["layout"]),
        (format!("none @graphs/sepia_512.onnx {COFFEE}"), &[]),
        (format!("one-item ^tests/fixtures/means_of_four.onnx {four}"), &["batch"]),
        (format!("none ^tests/fixtures/means_of_four.onnx {four}"), &[]),
    ] {
        let (_, recording) = record(&workdir, "", &arguments);
        assert_eq!(codes(&recording["runs"][0]), expected, "{arguments}: {recording}");
    }
    let (called, recording) =
        record(&workdir, "", "fails-first @graphs/red_mask_1024.onnx @photos/coffee.png");
    called.assert_fails(1, &["1×3×1024×1024", "coffee.png, is 600×400 and has 720,000 values"]);
    assert_eq!(codes(&recording), ["size"]);
}

#[test]
fn a_program_that_runs_no_model_keeps_its_output_and_is_told_why() {
    let workdir = Workdir::new();
    let called =
        workdir.shell(r#"echo in | "$0" record -- sh -c 'cat; echo "$0" > out.txt' "a b""#);
    called.assert_fails(1, &["exited with 0", "not seen to load a model", "statically"]);
    assert_eq!((called.output.as_str(), workdir.read("out.txt")), ("in\n", b"a b\n".to_vec()));
    let called = workdir.shell(r#""$0" record --json -- sh -c 'echo noise; kill -9 $$'"#);
    assert_eq!(called.lines()[0]["status"], 137);
    workdir.call("record -- ./nothing").assert_fails(1, &["Cannot start ./nothing"]);
    workdir.call("record -o out.txt -- cat out.txt").assert_fails(2, &["one of the inputs"]);
}

#[test]
fn a_recording_of_format_version_1_opens_and_a_damaged_one_is_refused() {
    let workdir = Workdir::new();
    let recording = workdir
        .json("explain ^tests/fixtures/formats/recording-1.recording --report r.html")
        .remove(0);
    assert_eq!(pictures_of(&recording), ["coffee.png", "rocket.png"]);
    assert_eq!(codes(&recording["runs"][0]), ["channels"]);
    assert!(String::from_utf8(workdir.read("r.html")).unwrap().contains("The channels are BGR"));
    workdir.write(
        "cut.recording",
        &workdir.read("^tests/fixtures/formats/recording-1.recording")[..900],
    );
    workdir.call("explain cut.recording").assert_fails(1, &["cannot be opened as a recording"]);
}
