//! No command costs a file, and the exit status is true whoever listens.

use crate::support::Workdir;

/// A classifier, a mask model, and a red picture in a folder and beside it.
fn workdir() -> Workdir {
    let workdir = Workdir::new();
    workdir.write("m.onnx", workdir.read("^tests/fixtures/means_of_four.onnx"));
    workdir.write("mask.onnx", workdir.read("^assets/samples/mask.onnx"));
    for name in ["red.png", "album/cat.png"] {
        workdir.paint(name, [8, 8], |_, _| [204, 0, 0]);
    }
    workdir
}

#[track_caller]
fn assert_refused(workdir: &Workdir, line: &str, kept: &str, words: &str) {
    let before = workdir.read(kept);
    let called = workdir.call(line);
    called.assert_fails(2, &[words]);
    assert!(called.output.is_empty() && workdir.read(kept) == before, "{line}");
}

#[test]
fn no_input_is_replaced_however_it_is_spelled_and_whatever_the_flags() {
    let workdir = workdir();
    std::os::unix::fs::symlink("m.onnx", workdir.path("link.py")).unwrap();
    std::fs::hard_link(workdir.path("red.png"), workdir.path("twin.png")).unwrap();
    workdir.write("nv.labels.txt", "a\nb\nc");
    workdir.write("r.txt", "channels = 'bgr'");
    for name in ["outside_weights.onnx", "outside_weights.bin"] {
        workdir.write(name, workdir.read(&format!("^tests/fixtures/{name}")));
    }
    for (line, kept) in [
        ("export m.onnx --to python -o album/../m.onnx", "m.onnx"),
        ("export m.onnx --to python -o link.py", "m.onnx"),
        ("export m.onnx --to deepstream -o nv.txt --labels nv.labels.txt", "nv.labels.txt"),
        ("compare m.onnx red.png --csv m.onnx", "m.onnx"),
        ("compare m.onnx red.png --against mask.onnx --csv mask.onnx", "mask.onnx"),
        ("compare m.onnx red.png --sheet twin.png", "red.png"),
        ("compare m.onnx album --sheet album/cat.png", "album/cat.png"),
        ("compare m.onnx red.png --recipe r.txt --csv r.txt", "r.txt"),
        ("prepare red.png -o red.png", "red.png"),
        (
            "prepare red.png --model outside_weights.onnx -o outside_weights.bin",
            "outside_weights.bin",
        ),
        ("build m.onnx -o m.onnx", "m.onnx"),
    ] {
        assert_refused(&workdir, &format!("{line} --overwrite"), kept, "one of the inputs");
    }
    assert!(!workdir.path("nv.txt").exists());
}

#[test]
fn a_model_or_a_neighbouring_picture_needs_overwrite_and_an_earlier_result_does_not() {
    let workdir = workdir();
    workdir.write("weights", workdir.read("mask.onnx"));
    workdir.paint("forgotten.png", [4, 4], |_, _| [1, 2, 3]);
    workdir.paint("red.mask.png", [4, 4], |_, _| [1, 2, 3]);
    for (line, kept) in [
        ("export m.onnx --to python -o weights", "weights"),
        ("compare m.onnx --sheet forgotten.png red.png", "forgotten.png"),
        ("run mask.onnx red.png --out .", "red.mask.png"),
    ] {
        assert_refused(&workdir, line, kept, "--overwrite");
        assert!(!workdir.path("red.view.png").exists());
        let before = workdir.read(kept);
        workdir.json(&format!("{line} --overwrite"));
        assert!(workdir.read(kept) != before, "{line}");
        workdir.json(line);
    }
}

#[test]
fn an_ending_must_not_promise_another_format_and_a_bad_path_fails_before_the_work() {
    let workdir = workdir();
    for (line, usual) in [
        ("compare m.onnx red.png --sheet s.jpg", ".png"),
        ("compare m.onnx red.png --csv s.xlsx", ".csv"),
        ("prepare red.png -o x.npz", ".npy"),
        ("export m.onnx --to cpp -o infer.py", ".cpp"),
        ("build m.onnx -o new.onnx", ".engine"),
    ] {
        assert_refused(&workdir, line, "m.onnx", &format!("End its name in {usual}"));
    }
    for line in
        ["compare missing.onnx red.png --csv no/r.csv", "run missing.onnx red.png --out red.png/o"]
    {
        workdir.call(line).assert_fails(1, &["Cannot write"]);
    }
}

#[test]
fn results_are_not_read_as_pictures_unless_they_alone_are_named() {
    let workdir = workdir();
    workdir.paint("album/results/older.view.png", [4, 4], |_, _| [0; 3]);
    for out in ["album/results", "album/results", "album", "album"] {
        assert_eq!(workdir.json(&format!("run mask.onnx album --out {out}")).len(), 1, "{out}");
        _ = std::fs::remove_file(workdir.path("album/results/older.view.png"));
    }
    workdir.call("run m.onnx album").assert_fails(0, &["Passed over 4 files among saved results"]);
    assert_eq!(workdir.json("run m.onnx album/results").len(), 2);

    workdir.paint("album/cat.mask.png", [4, 4], |_, _| [9; 3]);
    assert_refused(&workdir, "run mask.onnx album --out album", "album/cat.mask.png", "inputs");
}

#[test]
fn standard_output_as_a_file_is_added_to() {
    let workdir = workdir();
    let compare = "$0 compare m.onnx red.png --csv /dev/stdout";
    let log = workdir.shell(&format!("echo earlier > log; {compare} >> log; cat log")).output;
    assert!(log.starts_with("earlier\nred.png\n") && log.contains("\npicture,variant,"), "{log}");
    let fresh = workdir.shell(&format!("{compare} > log; cat log")).output;
    assert_eq!(format!("earlier\n{fresh}"), log);
}

#[test]
fn output_that_nobody_takes_changes_neither_the_files_nor_a_failure() {
    for (listener, status_if_well) in [("| true", 0), ("> /dev/full", 1)] {
        let workdir = workdir();
        let status = |line: &str| workdir.shell(&format!("$0 {line} {listener}")).status;
        assert_eq!(status("compare m.onnx red.png --tolerance 0.01 --csv r.csv"), 1);
        assert_eq!(workdir.read("r.csv").iter().filter(|&&byte| byte == b'\n').count(), 3);
        assert_eq!(status("run m.onnx red.png album --out o"), status_if_well);
        assert!(workdir.path("o/cat.view.png").exists());
        assert_eq!(status("run m.onnx red.png missing.png"), 1);
    }
}

#[test]
fn a_flag_with_no_effect_is_named() {
    let workdir = workdir();
    for (line, words) in [
        (
            "run m.onnx red.png --crop-fraction 0.9",
            "--crop-fraction is not used without --fit crop",
        ),
        ("prepare red.png -o x.npy --pad 0", "--pad is not used without --fit letterbox"),
        ("compare m.onnx red.png --pad-align top-left", "--pad-align is not used"),
        ("run m.onnx red.png --backend builtin --device 1", "--device is not used"),
        ("export m.onnx --to python --backend builtin --plugin p.so", "--plugin is not used"),
    ] {
        workdir.call(line).assert_fails(0, &[words]);
    }
    let varied = workdir.call("compare m.onnx red.png --vary fit=stretch,crop --crop-fraction 0.9");
    assert!(!varied.errors.contains("not used"), "{}", varied.errors);
}

#[test]
fn two_models_of_one_name_are_told_apart_by_their_folders() {
    let workdir = workdir();
    for folder in ["old", "new"] {
        workdir.write(&format!("runs/{folder}/m.onnx"), workdir.read("m.onnx"));
    }
    let report =
        workdir.json("compare runs/old/m.onnx red.png --against runs/new/m.onnx").remove(0);
    assert_eq!([0, 1].map(|at| &report["variants"][at]["name"]), ["old/m.onnx", "new/m.onnx"]);
}

#[test]
fn an_int8_input_is_quantized_by_its_scale() {
    let workdir = workdir();
    let prepare = "prepare red.png -o x.npy --dtype int8";
    for (flags, [red, green]) in [("", [102, 0]), ("--normalize signed", [76, -127])] {
        let line = workdir.json(&format!("{prepare} --input-scale 0.007874 {flags}")).remove(0);
        assert_eq!(line["findings"], serde_json::json!([]));
        let values = workdir.npy::<i8>("x.npy").1;
        assert_eq!([values[0], values[64]], [red, green]);
    }
    assert!(workdir.call(prepare).output.contains("--input-scale"));
    workdir.call(&format!("{prepare} --input-scale 0")).assert_fails(2, &["above 0"]);
}
