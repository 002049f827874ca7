//! Bad input gets its cause, a next step and the right exit status.

use serde_json::json;

use crate::support::Workdir;

/// The header of an engine by TensorRT 10.7.0.23, and `length` bytes in all by its own account.
pub fn engine_header(length: u64) -> Vec<u8> {
    [&b"ftrt"[..], &[0; 12], &length.to_le_bytes(), &[10, 7, 0, 23]].concat()
}

#[test]
fn a_file_that_is_no_model_is_named_for_what_it_is() {
    let workdir = Workdir::new();
    let onnx = workdir.read("^assets/samples/mask.onnx");
    for (contents, words) in [
        (&b""[..], ["is empty", "Download"]),
        (b"version https://git-lfs.github.com/spec/v1\n", ["Git LFS pointer", "git lfs pull"]),
        (b"\n<!DOCTYPE html><html>", ["saved web page", "raw file"]),
        (b"PK\x03\x04....archive/data.pkl", ["PyTorch checkpoint", "ONNX"]),
        (b"\x89PNG\r\n\x1a\n", ["a picture, not a model", "model first"]),
        (&onnx[..onnx.len() / 2], ["cut off", "again"]),
        (&engine_header(5000), ["28 of its 5,000 bytes", "again"]),
        (b"hello", ["neither a TensorRT engine nor an ONNX model", "Check"]),
    ] {
        workdir.write("model.engine", contents);
        workdir.call("run model.engine sample:mask").assert_fails(1, &words);
    }
}

#[test]
fn a_model_is_told_by_its_content_not_its_name() {
    let workdir = Workdir::new();
    workdir.write("model.engine", workdir.read("^assets/samples/classes.onnx"));
    assert_eq!(
        workdir.json("run model.engine sample:classes/lemon.jpg")[0]["top"][0]["label"],
        "lemon"
    );
}

#[test]
fn an_engine_that_cannot_be_loaded_still_tells_its_header() {
    let workdir = Workdir::new();
    workdir.write("model.engine", engine_header(28));
    let called = workdir.call("inspect model.engine --json");
    let info = called.lines().remove(0);
    assert_eq!(
        (called.status, &info["format"], &info["built_with"]),
        (1, &json!("tensorrt"), &json!("10.7.0.23"))
    );
    assert!(info["error"].is_string());
}

#[test]
fn what_was_asked_for_and_fails_is_an_error() {
    let workdir = Workdir::new();
    workdir.write("model.engine", engine_header(28));
    for (line, words) in [
        ("run model.engine sample:mask --tensorrt /nowhere", "no TensorRT library at /nowhere"),
        ("run model.engine sample:mask --backend builtin", "builtin backend cannot run"),
        ("run sample:mask --backend tensorrt", "TensorRT runs only engines"),
        (
            "run sample:mask --size 100x192",
            "axis 3 (width) is 100, but the model takes exactly 192",
        ),
        ("run sample:mask --channels gray", "takes 3 channels"),
        ("run sample:mask --output nothing", "no output \"nothing\""),
        ("run sample:classes --view mask", "The mask view cannot show"),
        ("run sample:masks sample:mask", "The samples are"),
    ] {
        workdir.call(line).assert_fails(1, &[words]);
    }
}

#[test]
fn wrong_usage_exits_with_two() {
    for (line, words) in [
        ("run sample:mask --size 0x5", "WIDTHxHEIGHT"),
        ("run sample:mask --std 1,0,1", "must not be 0"),
        ("run sample:mask --crop-fraction 2", "between 0.01 and 1"),
        ("run sample:mask --threshold nan", "write a number"),
        ("run model.onnx", "at least one picture"),
    ] {
        Workdir::new().call(line).assert_fails(2, &[words]);
    }
}

#[test]
fn the_user_hears_that_their_own_loader_must_skip_a_prefix() {
    let workdir = Workdir::new();
    let prefix = br#"{"task": "detect"}"#;
    let length = (prefix.len() as u32).to_le_bytes();
    workdir.write("model.engine", [&length[..], prefix, &engine_header(28)].concat());
    workdir.call("inspect model.engine").assert_fails(1, &["Your own loader must skip"]);
}
