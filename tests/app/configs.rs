//! Other tools' files, and the rules of fitting that they need, against what those tools make.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Called, Workdir, assert_close, number, required};

/// As in `tests/reference/make_processors.py`.
const SIZES: [[u32; 2]; 3] = [[83, 61], [50, 77], [301, 90]];
const PLACES: [[f64; 2]; 7] =
    [[0.0, 0.0], [0.02, 0.51], [0.3, 0.98], [0.47, 0.33], [0.62, 0.7], [0.97, 0.04], [1.0, 1.0]];
/// One level of 255 under ImageNet's normalization.
const IMAGENET_LEVEL: f64 = 1.0 / (255.0 * 0.224);

/// A folder with `0.png`, `1.png` and `2.png`.
fn with_pictures() -> Workdir {
    let workdir = Workdir::new();
    for (position, size) in SIZES.into_iter().enumerate() {
        workdir.paint(&format!("{position}.png"), size, |x, y| {
            [x * 37 + y * 91, x * x + y * 53, x * 71 + y * y].map(|level| level as u8)
        });
    }
    workdir
}

#[track_caller]
fn assert_same(workdir: &Workdir, [found, expected]: [&str; 2], tolerance: f64, case: &str) {
    let [found, expected] = [found, expected].map(|name| workdir.npy::<f32>(name));
    assert_eq!(found.0, expected.0, "{case}");
    let gaps = found.1.iter().zip(expected.1).map(|(a, b)| f64::from(a - b).abs());
    let unlike = gaps.filter(|gap| gap.is_nan() || *gap > tolerance).count();
    assert_eq!(unlike, 0, "values that differ for {case}");
}

#[test]
fn hugging_face_files_give_what_transformers_makes() {
    let workdir = with_pictures();
    for line in include_str!("../fixtures/processors.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let config = &case["config"];
        workdir.write("config.json", config.to_string());
        for (picture, expected) in case["tensors"].as_array().unwrap().iter().enumerate() {
            workdir.json(&format!("prepare {picture}.png -o x.npy --recipe config.json"));
            let (shape, values) = workdir.npy::<f32>("x.npy");
            assert_eq!(json!(shape[2..]), expected["shape"], "{config} on picture {picture}");
            let [height, width] = [shape[2] as usize, shape[3] as usize];
            let offsets = PLACES.iter().flat_map(|[down, across]| {
                let y = (down * (height - 1) as f64) as usize;
                let x = (across * (width - 1) as f64) as usize;
                (0..3).map(move |channel| (channel * height + y) * width + x)
            });
            for (offset, expected) in offsets.zip(expected["values"].as_array().unwrap()) {
                let found = f64::from(values[offset]) / number(&case["level"]);
                let is_close = (found - number(expected)).abs() <= 2.5;
                assert!(is_close, "{config} on picture {picture}: {found} is not {expected}");
            }
        }
    }
}

#[test]
fn a_nested_or_older_hugging_face_file_is_read_as_the_plain_one() {
    let workdir = with_pictures();
    let recipe = |config: Value| {
        workdir.write("config.json", config.to_string());
        workdir.json("prepare 0.png -o x.npy --recipe config.json").remove(0)["recipe"].take()
    };
    let plain = json!({"image_processor_type": "CLIPImageProcessor"});
    let expected = recipe(plain.clone());
    assert_eq!(expected["normalize"], "clip");
    for config in [
        json!({"processor_class": "CLIPProcessor", "image_processor": plain}),
        json!({"image_processor_type": "CLIPImageProcessorFast"}),
        json!({"feature_extractor_type": "CLIPFeatureExtractor", "size": 224, "crop_size": 224}),
    ] {
        assert_eq!(recipe(config), expected);
    }
}

#[test]
#[ignore = "needs Python and the test data"]
fn users_hugging_face_files_give_their_processors_tensors() {
    let cases = Workdir::cases();
    for (picture, config, expected) in [
        ("@photos/rocket.jpg", "convnext.json", "convnext.npy"),
        ("coffee.png", "depth.json", "depth.npy"),
        ("coffee.png", "@users/hf_sam-vit-base.preprocessor_config.json", "sam.npy"),
    ] {
        cases.json(&format!("prepare {picture} -o x.npy --recipe {config}"));
        assert_same(&cases, ["x.npy", expected], 3.1 * IMAGENET_LEVEL, config);
    }
    assert_eq!(cases.npy::<f32>("x.npy").1.last(), Some(&0.0));

    let prepare = |config: &str| {
        cases.json(&format!("prepare coffee.png -o x.npy --recipe {config}")).remove(0)
    };
    assert_eq!(prepare("no_mean.json")["recipe"]["normalize"], "signed");
    let detr = prepare("@users/hf_detr-resnet-50.preprocessor_config.json");
    assert_eq!(detr["shape"], json!([1, 3, 800, 1200]));
}

/// What each tool's own steps do to coffee.png, which is 600×400.
const DEPLOYED: &str = "
import cv2, numpy as np
bgr = cv2.imread('coffee.png')
rgb = bgr[..., ::-1]
def save(name, pixels): np.save(name, pixels.transpose(2, 0, 1)[None].astype('f4').copy())
cubic = cv2.resize(rgb, (320, 256), interpolation=cv2.INTER_CUBIC)
save('paddle', (cubic / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225])
padded = np.pad(cv2.resize(bgr, (256, 171)), [(0, 85), (0, 0), (0, 0)], constant_values=114)
save('mmdeploy', (padded - 127.5) / 127.5)
save('server', rgb / 255)
nearest = cv2.resize(rgb, (816, 544), interpolation=cv2.INTER_NEAREST)
save('preprocess', np.pad(nearest, [(0, 0), (72, 72), (0, 0)]) / 255)
";

#[test]
#[ignore = "needs Python and the test data"]
fn deployment_files_give_what_their_steps_make_in_opencv() {
    let cases = Workdir::cases();
    cases.write("deployed.py", DEPLOYED);
    cases.python("deployed.py");
    for (config, expected, level) in [
        ("infer_cfg.yml", "paddle.npy", IMAGENET_LEVEL),
        ("pipeline.json", "mmdeploy.npy", 2.0 / 255.0),
        ("@users/ds_nvinferserver_peoplenet.txt", "server.npy", 1.0 / 255.0),
        ("@users/ds_nvdspreprocess.txt", "preprocess.npy", 1.0 / 255.0),
    ] {
        cases.json(&format!("prepare coffee.png -o x.npy --recipe {config}"));
        assert_same(&cases, ["x.npy", expected], 2.1 * level, config);
    }
    let line = cases.json("run classes3.onnx coffee.png --recipe infer_cfg.yml --size 48x32");
    let is_named = |class: &Value| {
        ["nut", "bolt", "washer"][number(&class["index"]) as usize] == class["label"]
    };
    assert!(line[0]["top"].as_array().unwrap().iter().all(is_named));
}

#[test]
#[ignore = "needs Python and the test data"]
fn ultralytics_rt_detr_is_stretched() {
    let best = Workdir::cases().json("run rtdetr.onnx coffee.png").remove(0)["boxes"][0].take();
    assert_eq!(best["index"], 41);
    for (found, expected) in best["xyxy"].as_array().unwrap().iter().zip([150, 100, 450, 300]) {
        assert_close(number(found), expected.into(), 0.5);
    }
}

/// Between them these take every branch of the templates' fitting.
const RULES: [&str; 11] = [
    "--shortest-edge 70 --longest-edge 133 --rounding long-down --multiple 16 --multiple-rounding down",
    "--resize 70x70 --keep-ratio closest --multiple 14",
    "--longest-edge 64 --rounding half-up --size 80x70 --fit letterbox --pad-with zero --normalize imagenet",
    "--shortest-edge 64 --size 90x90 --fit letterbox --pad-with 9,99,199 --channels bgr",
    "--shortest-edge 40 --fit letterbox --multiple 32 --pad-with zero --mean 0.3 --layout nhwc",
    "--fit letterbox --multiple 10 --multiple-rounding next --pad-align top-left --pad-with mirror",
    "--size 64x64 --fit letterbox --rounding down --pad-with mirror",
    "--size 41x41 --fit crop --resize 48x48 --crop-rounding down",
    "--size 40x40 --fit crop --resize 47x47 --keep-ratio inside --pad-with 1,2,3",
    "--size 40x30 --fit crop --crop-fraction 0.9 --rounding even --crop-rounding up",
    "--size 33x33 --fit crop --resize 40x50 --keep-ratio cover --rounding down",
];

/// Exports a program for a model that takes any size. The app's tensors are `0.npy` and so on.
fn export_with(rules: &str, target: &str, file: &str) -> Workdir {
    let workdir = with_pictures();
    let model = "^tests/fixtures/blend.onnx";
    let flags = format!("{rules} --resizer opencv-linear --input second=1 --input gains=1");
    workdir.json(&format!("export {model} 0.png {flags} --to {target} -o {file}"));
    workdir.json(&format!("export {model} {flags} --to recipe -o recipe.toml"));
    for picture in 0..SIZES.len() {
        let flags = format!("--model {model} --recipe recipe.toml");
        workdir.json(&format!("prepare {picture}.png -o {picture}.npy {flags}"));
    }
    workdir
}

fn tolerance(rules: &str) -> f64 {
    2.1 * if rules.contains("imagenet") { IMAGENET_LEVEL } else { 1.0 / 255.0 }
}

#[test]
#[ignore = "needs Python"]
fn exported_python_follows_every_rule() {
    for rules in RULES {
        let workdir = export_with(rules, "python", "infer.py");
        let script = "import infer, numpy\n\
                      for n in range(3): numpy.save(f'own{n}', infer.preprocess(f'{n}.png'))";
        workdir.write("use.py", script);
        workdir.python("use.py");
        for picture in 0..SIZES.len() {
            let [own, app] = ["own", ""].map(|start| format!("{start}{picture}.npy"));
            assert_same(&workdir, [&own, &app], tolerance(rules), rules);
        }
    }
}

/// Writes the bare values of each picture's tensor.
const CPP_SAVE: &str = r#"
template <class Tensor, class Placement>
void save(Tensor (*preprocess)(const std::string&, Placement&), const std::string& folder) {
    for (const char* stem : {"/0", "/1", "/2"}) {
        Placement placement;
        const auto values = preprocess(folder + stem + ".png", placement).values;
        std::ofstream(folder + stem + ".bin").write((const char*)values.data(), 4 * values.size());
    }
}
"#;

#[test]
#[ignore = "needs OpenCV and TensorRT's headers"]
fn exported_cpp_follows_every_rule() {
    // Compiling OpenCV's headers takes most of the time, so all programs share one file.
    let workdirs = RULES.map(|rules| export_with(rules, "cpp", "infer.cpp"));
    let mut source = String::new();
    let mut calls = String::new();
    for (position, workdir) in workdirs.iter().enumerate() {
        let program = String::from_utf8(workdir.read("infer.cpp")).unwrap();
        let (includes, rest) = program.split_once("const std::string MODEL").unwrap();
        let (preprocessing, _) = rest.split_once("void append(").unwrap();
        source += &format!("{includes}namespace r{position} {{ auto MODEL{preprocessing} }}\n");
        calls += &format!("save(r{position}::preprocess, {:?});\n", workdir.path("."));
    }
    let workdir = Workdir::new();
    workdir.write("all.cpp", format!("{source}{CPP_SAVE}int main() {{ {calls} }}"));
    let mut compile = Command::new("g++");
    let flags = "-std=c++17 -Wall -Werror -isystem /usr/include/opencv4 all.cpp -lopencv_core \
                 -lopencv_imgproc -lopencv_imgcodecs -isystem";
    compile.current_dir(workdir.path(".")).args(flags.split(' '));
    compile.arg(required("ENGINESCOPE_TEST_HEADERS"));
    Called::of(compile).assert_fails(0, &[]);
    Called::of(Command::new(workdir.path("a.out"))).assert_fails(0, &[]);

    for (workdir, rules) in workdirs.iter().zip(RULES) {
        for picture in 0..SIZES.len() {
            let expected = workdir.npy::<f32>(&format!("{picture}.npy")).1;
            let bytes = workdir.read(&format!("{picture}.bin"));
            assert_eq!(bytes.len(), 4 * expected.len(), "{rules}");
            let is_close = |(bytes, expected): (&[u8; 4], f32)| {
                f64::from(f32::from_le_bytes(*bytes) - expected).abs() <= tolerance(rules)
            };
            assert!(bytes.as_chunks().0.iter().zip(expected).all(is_close), "{rules}");
        }
    }
}

#[test]
fn explain_knows_a_tensor_that_follows_the_rules_from_one_padded_otherwise() {
    let workdir = Workdir::new();
    let picture = "sample:image/coffee.jpg";
    let fit = "--size 96x96 --fit letterbox --longest-edge 80 --normalize imagenet";
    let differences = |made: &str| {
        workdir.json(&format!("prepare {picture} -o x.npy {fit} {made}"));
        let explain = format!("explain x.npy {picture} {fit} --pad-with zero");
        workdir.json(&explain).remove(0)["differences"].take()
    };
    assert_eq!(differences("--pad-with zero"), json!([]));
    let message = differences("--pad 0")[0]["message"].to_string();
    assert!(message.contains("on level 0") && message.contains("zeros after"), "{message}");
}

#[test]
fn a_rule_that_cannot_apply_is_said() {
    let workdir = with_pictures();
    workdir
        .call("prepare 0.png -o x.npy --model sample:classes --fit stretch --shortest-edge 800")
        .assert_fails(0, &["note: The recipe's scaling is not used"]);
    workdir
        .call("prepare 0.png -o x.npy --resize 8x8 --longest-edge 9")
        .assert_fails(2, &["one way of scaling"]);
}

#[test]
fn raw_bytes_feed_an_extra_input_and_a_wrong_type_is_named() {
    let workdir = with_pictures();
    let run = "run ^tests/fixtures/sizes.onnx 0.png --out . --input orig_target_sizes=sizes.bin";
    workdir.write("sizes.bin", [600_i64, 400].map(i64::to_le_bytes).concat());
    workdir.json(run);
    assert_eq!(workdir.npy::<f32>("0.sizes.npy").1, [600.0, 400.0]);
    for (bytes, words) in [
        ([600_i32, 400].map(i32::to_le_bytes).concat(), "They look like int32: 600, 400."),
        ([600_f32, 400.0].map(f32::to_le_bytes).concat(), "They look like float32: 600, 400."),
        ([600_f64, 400.0].map(f64::to_le_bytes).concat(), "They look like float64: 600, 400."),
        (vec![7; 5], "holds 5 bytes, where the 2 int64"),
        (vec![], "holds no values"),
    ] {
        workdir.write("sizes.bin", bytes);
        workdir.call(run).assert_fails(1, &[words]);
    }
}

#[test]
#[ignore = "needs Python and the test data"]
fn int64_sizes_for_an_int32_input_are_named_and_the_right_ones_reach_an_export() {
    let cases = Workdir::cases();
    cases
        .call("run told_size.onnx coffee.png --input orig_target_sizes=sizes_int64.bin")
        .assert_fails(1, &["16 bytes", "2 int32", "take 8", "look like int64: 600, 400"]);
    cases.write("sizes.bin", [600_i32, 400].map(i32::to_le_bytes).concat());
    let export =
        cases.call("export told_size.onnx --to python --input orig_target_sizes=sizes.bin");
    assert!(export.output.contains("np.reshape([600.0, 400.0]"), "{}", export.output);
}
