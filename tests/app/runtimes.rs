//! Finding and using real runtimes, with no GPU.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use npyz::NpyFile;
use serde_json::{Value, json};

use crate::support::{Called, Workdir, assert_close, number, required};

/// The Python environment that has ONNX Runtime's wheel.
pub fn environment() -> PathBuf {
    required("ENGINESCOPE_TEST_PYTHON").ancestors().nth(2).unwrap().to_owned()
}

fn without_gpu(workdir: &Workdir, line: &str) -> Command {
    let mut command = workdir.command(line);
    command.env("CUDA_VISIBLE_DEVICES", "");
    command
}

fn in_environment(workdir: &Workdir, line: &str) -> Value {
    let mut command = workdir.command(&format!("{line} --json"));
    command.env("VIRTUAL_ENV", environment());
    let called = Called::of(command);
    assert_eq!(called.status, 0, "{line}: {}", called.errors);
    called.lines().remove(0)
}

#[test]
fn weights_in_another_file_are_listed_used_and_missed() {
    let workdir = Workdir::new();
    workdir.paint("grey.png", [8, 8], |_, _| [5; 3]);
    let info = workdir.json("inspect ^tests/fixtures/outside_weights.onnx").remove(0);
    let found = json!([info["external_data"], info["opsets"], info["operators"]]);
    assert_eq!(found, json!([["outside_weights.bin"], ["ai.onnx 17"], {"Mul": 1}]));
    let flags = "--normalize raw --out . --backend builtin";
    workdir.json(&format!("run ^tests/fixtures/outside_weights.onnx grey.png {flags}"));
    assert!(workdir.npy::<f32>("grey.y.npy").1.into_iter().step_by(64).eq([10.0, 15.0, 20.0]));

    workdir.write("alone.onnx", workdir.read("^tests/fixtures/outside_weights.onnx"));
    workdir
        .call("run alone.onnx grey.png --backend builtin")
        .assert_fails(1, &["outside_weights.bin, which is not there"]);
}

#[test]
fn a_runtime_that_was_named_and_fails_is_not_replaced() {
    let workdir = Workdir::new();
    workdir.write("libonnxruntime.so", "not a library");
    workdir
        .call("run sample:mask --onnxruntime libonnxruntime.so")
        .assert_fails(1, &["Cannot use", "pip install"]);
}

#[test]
fn a_broken_runtime_in_a_folder_from_the_settings_is_listed_and_passed_over() {
    let workdir = Workdir::new();
    workdir.write("libraries/libonnxruntime.so.1.2.3", "not a library");
    workdir.write(
        "config/enginescope/settings.toml",
        format!("runtime-folders = ['{}']", workdir.path("libraries").display()),
    );
    let listed = workdir.json("doctor").remove(0);
    let listed = listed["runtimes"]
        .as_array()
        .unwrap()
        .iter()
        .find(|runtime| runtime["version"] == "1.2.3")
        .unwrap();
    assert!(listed["error"].is_string());
    let called = workdir.call("run sample:classes --json");
    assert_eq!((called.status, &called.lines()[0]["backend"]), (0, &json!("builtin")));
    assert!(called.errors.contains("The built-in backend runs it instead"));
}

#[test]
#[ignore = "needs Python"]
fn auto_prefers_onnx_runtime_from_the_active_environment_and_it_passes_the_self_test() {
    let workdir = Workdir::new();
    let [auto, builtin] = ["", "--backend builtin"]
        .map(|flags| in_environment(&workdir, &format!("run sample:classes {flags}")));
    assert_eq!([&auto["backend"], &builtin["backend"]], ["onnxruntime", "builtin"]);
    assert_close(number(&auto["top"][0]["score"]), number(&builtin["top"][0]["score"]), 1e-4);

    let doctor = in_environment(&workdir, "doctor --self-test");
    let tested = doctor["runtimes"]
        .as_array()
        .unwrap()
        .iter()
        .find(|runtime| runtime["backend"] == "onnxruntime");
    assert_eq!(tested.unwrap()["self_test"]["status"], "passed");
}

/// An array from a `.npy` file, with its values widened to float64.
struct SavedArray {
    dtype: String,
    shape: Vec<u64>,
    values: Vec<f64>,
}

/// Loads every `.npy` file in a folder, by name.
fn arrays_in(folder: &Path) -> BTreeMap<String, SavedArray> {
    fn widened<T: npyz::Deserialize>(file: NpyFile<&[u8]>, widen: fn(T) -> f64) -> Vec<f64> {
        file.into_vec().unwrap().into_iter().map(widen).collect()
    }

    let mut arrays = BTreeMap::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|ending| ending != "npy") {
            continue;
        }
        let bytes = std::fs::read(&path).unwrap();
        let file = NpyFile::new(&bytes[..]).unwrap();
        let dtype = file.dtype().descr().trim_matches(['\'', '<', '|']).to_owned();
        let shape = file.shape().to_vec();
        let values = match dtype.as_str() {
            "f4" => widened::<f32>(file, f64::from),
            "f2" => widened::<half::f16>(file, f64::from),
            "u1" => widened::<u8>(file, f64::from),
            "i4" => widened::<i32>(file, f64::from),
            "i8" => widened::<i64>(file, |value| value as f64),
            "b1" => widened::<bool>(file, f64::from),
            other => panic!("{} holds {other}", path.display()),
        };
        let name = path.file_name().unwrap().to_string_lossy().into_owned();
        arrays.insert(name, SavedArray { dtype, shape, values });
    }
    arrays
}

#[test]
#[ignore = "needs Python and the test data"]
fn both_onnx_backends_agree_on_every_kind_of_tensor() {
    for (graph, flags, output_count) in [
        ("half_io", "", 1),
        ("uint8_input", "", 1),
        ("two_outputs", "", 2),
        ("bright_points", "", 1),
        ("bright_points", "--mean 1", 1),
        ("shape_input", "--input size=20,30", 1),
    ] {
        let workdir = Workdir::new();
        let line = format!("run @graphs/{graph}.onnx @photos/coffee.png --view tensor {flags}");
        let [builtin, reference] = ["builtin", "onnxruntime"].map(|backend| {
            let result =
                in_environment(&workdir, &format!("{line} --backend {backend} --out {backend}"));
            assert_eq!(result["backend"], backend);
            arrays_in(&workdir.path(backend))
        });
        assert_eq!(reference.len(), output_count, "{graph}");
        assert!(builtin.keys().eq(reference.keys()), "{graph}");

        for (name, expected) in &reference {
            let found = &builtin[name];
            assert_eq!(found.dtype, expected.dtype, "{graph}: {name}");
            assert_eq!(found.shape, expected.shape, "{graph}: {name}");
            let tolerance = match expected.dtype.as_str() {
                "f2" => 1e-3,
                "f4" => 1e-5,
                _ => 0.0,
            };
            for (offset, (a, b)) in found.values.iter().zip(&expected.values).enumerate() {
                let is_close = (a - b).abs() <= tolerance * b.abs().max(1.0);
                assert!(is_close, "{graph}: {name} has {a} at {offset}, not {b}");
            }
        }
    }
}

#[test]
#[ignore = "needs NVIDIA's libraries"]
fn rtx_builds_an_engine_with_no_gpu() {
    let workdir = Workdir::new();
    let profiles = "--profile image:1x3x96x96:2x3x96x96:4x3x96x96 \
                    --profile image:8x3x96x96:8x3x96x96:8x3x96x96";
    let built = Called::of(without_gpu(
        &workdir,
        &format!("build sample:classes -o fruit.engine {profiles} --tensorrt %rtx-1.6 --json"),
    ));
    assert_eq!(built.status, 0, "{}", built.errors);
    assert_eq!(
        (&built.lines()[0]["device"], &built.lines()[0]["profiles"][1]["image"]["min"][0]),
        (&json!(null), &json!(8))
    );
    let header = Called::of(without_gpu(&workdir, "inspect fruit.engine --json")).lines().remove(0);
    assert_eq!([&header["format"], &header["built_with"]], ["tensorrt-rtx", "1.6.1.120"]);
    assert_eq!(header["file_bytes"], workdir.read("fruit.engine").len());
}

#[test]
#[ignore = "needs NVIDIA's libraries"]
fn a_builder_with_no_fp16_switch_gets_a_converted_file() {
    let workdir = Workdir::new();
    let line = "build ^tests/fixtures/overflow.onnx --fp16 -o a.engine --tensorrt %rtx-1.6 --json";
    let called = Called::of(without_gpu(&workdir, line));
    assert_eq!(called.status, 0, "{}", called.errors);
    assert_eq!(called.lines()[0]["keep_float32"], json!(["grow", "shrink"]));
}

#[test]
#[ignore = "needs NVIDIA's libraries"]
fn a_failed_build_says_why_and_leaves_the_old_engine() {
    let workdir = Workdir::new();
    workdir.write("old.engine", "old");
    for (line, words) in [
        (
            "^tests/fixtures/unknown_operator.onnx --tensorrt %rtx-1.6",
            "node 1, \"glitter\" (Sparkle)",
        ),
        ("sample:classes --fp16 --picture nothing.png --tensorrt %rtx-1.6", "nothing.png"),
        (
            "sample:classes --plugin nothing.so --tensorrt %rtx-1.6",
            "Cannot load the plugin library",
        ),
        ("sample:classes --tensorrt %lean-10", "full runtime with its ONNX parser"),
    ] {
        Called::of(without_gpu(&workdir, &format!("build {line} -o old.engine")))
            .assert_fails(1, &[words]);
        assert_eq!(workdir.read("old.engine"), b"old");
    }
}

#[test]
#[ignore = "needs NVIDIA's libraries"]
fn a_plugin_library_is_loaded_and_asked_for_its_plugins() {
    let workdir = Workdir::new();
    workdir.write(
        "plugin.c",
        "#include <stdio.h>\nvoid setLoggerFinder(void *finder) {}\n\
         void *getCreators(int *count) { fclose(fopen(\"asked\", \"w\")); *count = 0; return 0; }",
    );
    let compiled = Command::new("cc")
        .args(workdir.arguments("-shared -fPIC ~plugin.c -o ~plugin.so"))
        .status();
    assert!(compiled.unwrap().success());
    workdir.json("build sample:classes -o fruit.engine --plugin plugin.so --tensorrt %rtx-1.6");
    assert!(workdir.path("asked").exists());
}

#[test]
#[ignore = "needs NVIDIA's libraries and the test data"]
fn lean_runtimes_tell_their_versions_and_fail_cleanly_with_no_gpu() {
    let workdir = Workdir::new();
    for (runtime, version) in [("lean-10", "10.16.1"), ("lean-11", "11.4.0")] {
        let listed =
            workdir.json(&format!("doctor --tensorrt %{runtime}")).remove(0)["runtimes"][0].clone();
        assert_eq!(
            json!([listed["name"], listed["version"], listed["error"]]),
            json!(["TensorRT lean", version, null])
        );
        let called = Called::of(without_gpu(
            &workdir,
            &format!("run @engines/tint.engine sample:mask --tensorrt %{runtime}"),
        ));
        called.assert_fails(1, &["NVIDIA driver", "pip install \"tensorrt==8.6.0.*\""]);
    }
}
