//! Exported programs are run, and must give the app's own answer.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Called, Workdir, assert_close, number, required};

const COFFEE: &str = "@photos/coffee.png";

/// Each has its own way of fitting, feeding and decoding. C++ runs those with OpenCV's resizers.
const CASES: [(&str, &str, &str); 28] = [
    (
        "@models/resnet18.onnx",
        COFFEE,
        "--fit crop --crop-fraction 0.95 --resizer pillow-bicubic --normalize imagenet --labels @labels/imagenet1000.txt",
    ),
    (
        "@models/mobilenet_v1_050_160_nhwc.onnx",
        "@formats/exif/Landscape_6.jpg",
        "--normalize signed --resizer opencv-area --fit crop",
    ),
    (
        "^tests/fixtures/means_of_four.onnx",
        "@formats/made/chelsea_rgba.png",
        "--alpha white --channels bgr --normalize caffe --activation softmax --resizer opencv-nearest",
    ),
    (
        "@models/selfie_segmentation.onnx",
        "@photos/astronaut.png",
        "--fit crop --crop-fraction 0.8 --resizer pillow-nearest",
    ),
    (
        "@models/deeplabv3_dm05_voc_argmax.onnx",
        "@photos/chelsea.png",
        "--fit letterbox --resizer opencv-nearest",
    ),
    ("sample:mask", "^assets/samples/mask/citrus.jpg", "--resizer opencv-linear"),
    ("@graphs/red_mask_1024.onnx", COFFEE, "--threshold 0.7"),
    ("@graphs/sepia_512.onnx", COFFEE, "--channels bgr --resizer opencv-cubic"),
    ("@graphs/half_io.onnx", COFFEE, "--resizer pillow-lanczos"),
    (
        "^tests/fixtures/blend.onnx",
        COFFEE,
        "--multiple 32 --fit letterbox --resizer opencv-linear --input gains=0.1,0.2,0.3 --input second=sample.jpg",
    ),
    ("@graphs/shape_input.onnx", COFFEE, "--input size=fed-hw --view image"),
    (
        "@models/yolox_nano.onnx",
        COFFEE,
        "--channels bgr --normalize raw --fit letterbox --pad-align top-left --resizer opencv-linear",
    ),
    (
        "@models/ultraface_rfb320.onnx",
        "@photos/astronaut.png",
        "--normalize signed --resizer opencv-linear",
    ),
    ("^tests/fixtures/detector.onnx", COFFEE, "--resizer opencv-area"),
    ("@heads/models/yolo11n_seg_320.onnx", COFFEE, "--resizer opencv-linear"),
    ("@heads/models/yolov8n_pose_320.onnx", "@photos/astronaut.png", "--resizer opencv-linear"),
    (
        "@heads/models/yolo26n_obb_1024.onnx",
        "@heads/photos/aerial.jpg",
        "--resizer opencv-linear --threshold 0.94",
    ),
    (
        "@heads/models/yunet_n_320.onnx",
        "@photos/astronaut.png",
        "--recipe @heads/recipes/yunet_n_320.toml --resizer opencv-linear",
    ),
    (
        "@heads/models/picodet_s_320.onnx",
        COFFEE,
        "--recipe @heads/recipes/picodet_s_320.toml --resizer opencv-linear",
    ),
    (
        "@heads/models/blazeface_short.onnx",
        "@photos/astronaut.png",
        "--normalize signed --resizer opencv-area --view boxes --box-form offsets --strides 8,16 --rows-per-cell 2,6",
    ),
    (
        "@heads/models/slimnet_portrait_512.onnx",
        "@photos/astronaut.png",
        "--recipe @heads/recipes/slimnet_portrait_512.toml --resizer opencv-linear",
    ),
    (
        "@models/yolox_nano.onnx",
        COFFEE,
        "--channels bgr --normalize raw --fit letterbox --pad-align top-left --resizer opencv-linear --region 120,10,400,330",
    ),
    (
        "sample:mask",
        "^assets/samples/mask/citrus.jpg",
        "--resizer opencv-linear --region 40,30,200,160",
    ),
    (
        "@heads/models/yolo11n_seg_320.onnx",
        COFFEE,
        "--resizer opencv-linear --region 120,10,400,330",
    ),
    (
        "@heads/models/yolov8n_pose_320.onnx",
        "@photos/astronaut.png",
        "--resizer opencv-linear --region 20,10,400,900",
    ),
    ("distances.onnx", COFFEE, "--resizer opencv-linear"),
    ("bins.onnx", COFFEE, "--resizer opencv-linear --fit letterbox"),
    ("anchored.onnx", COFFEE, "--resizer opencv-linear --view boxes --anchors anchors.txt"),
];

/// What the app makes of a case, with its files in `app/`.
fn prepare(workdir: &Workdir, (model, picture, flags): (&str, &str, &str)) -> Value {
    if !model.contains(['/', ':']) {
        workdir.python("^tests/reference/make_misleading.py");
    }
    workdir.write("sample.jpg", workdir.read("^assets/samples/image/rocket.jpg"));
    workdir.json(&format!("run {model} {picture} {flags} --out app")).remove(0)
}

/// `printed` and the saved picture against the app's result.
#[track_caller]
fn assert_same(workdir: &Workdir, app: &Value, printed: &str) {
    let numbers = |line: &str| {
        line.split_whitespace().map_while(|word| word.parse().ok()).collect::<Vec<f64>>()
    };
    let rows: Vec<_> = printed.lines().map(numbers).filter(|row| !row.is_empty()).collect();
    let view = app["view"].as_str().unwrap();
    if let Some(expected) = app["top"].as_array().or(app["boxes"].as_array()) {
        assert!(!rows.is_empty() && rows.len() == expected.len(), "{printed} for {app}");
        for (row, expected) in rows.iter().zip(expected) {
            assert_eq!(row[0], number(&expected["index"]), "{printed} for {app}");
            assert_close(row[1], number(&expected["score"]), 0.02);
            let sides = expected["xyxy"].as_array().into_iter().flatten();
            for (side, found) in sides.zip(&row[2..]) {
                assert_close(*found, number(side), 1.5);
            }
        }
        assert_same_extras(expected, printed);
        return;
    }
    for class in app["classes"].as_array().into_iter().flatten() {
        let row = rows.iter().find(|row| row[0] == number(&class["index"]));
        assert_close(row.map_or(0.0, |row| row[1]), number(&class["share"]), 0.005);
    }
    let stem =
        std::path::Path::new(app["picture"].as_str().unwrap()).file_stem().unwrap().display();
    let [own, expected] =
        [".", "app"].map(|folder| workdir.picture(&format!("{folder}/{stem}.{view}.png")));
    assert_eq!(
        (own.width(), own.height(), own.color()),
        (expected.width(), expected.height(), expected.color()),
        "{app}"
    );
    let allowed = if view == "image" { 3 } else { 0 };
    let unlike = own
        .as_bytes()
        .iter()
        .zip(expected.as_bytes())
        .filter(|(a, b)| a.abs_diff(**b) > allowed)
        .count();
    assert!(unlike * 1000 <= own.as_bytes().len(), "{unlike} values differ for {app}");
}

/// The keypoints, corners or share that are printed under each box.
#[track_caller]
fn assert_same_extras(boxes: &[Value], printed: &str) {
    fn flat(value: &Value) -> Vec<Option<f64>> {
        value
            .as_array()
            .map_or_else(|| vec![value.as_f64()], |all| all.iter().flat_map(flat).collect())
    }
    for (key, tolerance) in [("keypoints", 1.0), ("corners", 1.0), ("mask_share", 0.005)] {
        let lines = printed.lines().filter_map(|line| line.trim().strip_prefix(key));
        let found = Vec::from_iter(
            lines.flat_map(str::split_whitespace).map(|word| word.parse::<f64>().unwrap()),
        );
        let expected = Vec::from_iter(boxes.iter().filter_map(|own| own.get(key)).flat_map(flat));
        assert_eq!(found.len(), expected.len(), "{printed}");
        for (found, expected) in found.into_iter().zip(expected) {
            match expected {
                Some(expected) => assert_close(found, expected, tolerance),
                None => assert!(found.is_nan()),
            }
        }
    }
}

#[test]
#[ignore = "needs Python and the test data"]
fn exported_python_gives_the_apps_classes_masks_images_and_boxes() {
    for case @ (model, picture, flags) in CASES {
        let workdir = Workdir::new();
        let app = prepare(&workdir, case);
        workdir.json(&format!("export {model} {flags} --to python -o infer.py"));
        assert_same(&workdir, &app, &workdir.python(&format!("infer.py {picture}")).output);
        let linted = workdir.python(
            "-m ruff check --isolated --no-cache --target-version py38 --select F,FA102 infer.py",
        );
        assert!(linted.output.contains("passed"));
    }
}

#[test]
#[ignore = "needs Python"]
fn exported_python_keeps_the_masks_of_pictures_that_share_a_name() {
    let workdir = Workdir::new();
    workdir.paint("a/1.png", [8, 6], |_, _| [255; 3]);
    workdir.paint("b/1.png", [4, 2], |_, _| [0; 3]);
    workdir.json("export ^tests/fixtures/brightness.onnx --to python -o infer.py");
    workdir.python("infer.py a/1.png b/1.png");
    let size_of = |name| image::image_dimensions(workdir.path(name)).unwrap();
    assert_eq!(["1.mask.png", "1-2.mask.png"].map(size_of), [(8, 6), (4, 2)]);
}

#[test]
#[ignore = "needs Python"]
fn exported_python_is_a_module_that_batches_and_keeps_text_as_text() {
    let workdir = Workdir::new();
    let labels = ["\"\"\"\\", "{x}'); exit(3) #", "猫 ${1}"];
    workdir.write("labels.json", json!(labels).to_string());
    workdir.write("a\"b\\.onnx", workdir.read("^tests/fixtures/means_of_four.onnx"));
    for number in 0..5 {
        workdir.paint(&format!("{number}.png"), [8, 8], |_, _| {
            std::array::from_fn(|colour| 51 * u8::from(colour == number % 3))
        });
    }
    workdir.json("export a\"b\\.onnx --to python -o infer.py --labels labels.json --top 1");
    let printed = workdir.python("infer.py 0.png 1.png 2.png 3.png 4.png").output;
    let expected = (0..5)
        .map(|number| format!("{number}.png\n{:6}  0.2000  {}\n", number % 3, labels[number % 3]));
    assert_eq!(printed, expected.collect::<String>());
    workdir.write(
        "use.py",
        "import infer\nx = infer.preprocess('1.png')\nprint(x.shape, x.dtype, x[0, :, 0, 0])",
    );
    assert_eq!(workdir.python("use.py").output, "(1, 3, 8, 8) float32 [0.  0.2 0. ]\n");
}

#[test]
#[ignore = "needs OpenCV, TensorRT's headers, Python and the test data"]
fn exported_cpp_compiles_and_prepares_and_reads_as_the_app_does() {
    for case @ (model, picture, flags) in
        CASES.into_iter().filter(|(.., flags)| flags.contains("opencv"))
    {
        let workdir = Workdir::new();
        let app = prepare(&workdir, case);
        workdir.json(&format!("export {model} {flags} --to cpp -o infer.cpp"));
        let mut compile = Command::new("g++");
        compile.current_dir(workdir.path(".")).args(workdir.arguments("-std=c++17 -Wall -Werror -I. -isystem /usr/include/opencv4 ^tests/reference/harness.cpp"));
        // What is never called is left out, and so needs no TensorRT to link.
        compile.args(workdir.arguments("-ffunction-sections -fdata-sections -Wl,--gc-sections -lopencv_core -lopencv_imgproc -lopencv_imgcodecs -isystem"));
        compile.arg(required("ENGINESCOPE_TEST_HEADERS"));
        let compiled = Called::of(compile);
        assert_eq!(compiled.status, 0, "{model}: {}", compiled.errors);

        let recipe = workdir.json(&format!("export {model} {flags} --to recipe -o recipe.toml"));
        workdir.json(&format!(
            "prepare {picture} -o input.npy --model {model} --recipe recipe.toml --dtype float32"
        ));
        workdir.write("flatten.py", FLATTEN);
        let mut harness = Command::new(workdir.path("a.out"));
        harness.current_dir(workdir.path(".")).arg(workdir.path(picture)).arg("input.bin");
        let outputs = workdir.json(&format!("inspect {model}")).remove(0)["outputs"].take();
        let names =
            outputs.as_array().unwrap().iter().map(|output| output["name"].as_str().unwrap());
        harness.args(
            workdir
                .python(&format!("flatten.py {}", names.collect::<Vec<_>>().join(" ")))
                .output
                .lines(),
        );
        assert_same(&workdir, &app, &Called::of(harness).output);

        let expected = workdir.npy::<f32>("input.npy").1;
        let bytes = workdir.read("input.bin");
        let own = bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes));
        let level =
            (expected.iter().fold(0.0, |most, value| value.abs().max(most)) / 127.0).min(1.0);
        assert!(
            own.len() == expected.len()
                && own.zip(&expected).all(|(a, b)| (a - b).abs() <= 2.0 * level),
            "{recipe:?}"
        );
    }
}

/// Saves each of the app's outputs as bare float32, and prints the harness's arguments for it.
const FLATTEN: &str = "
import glob, re, sys, numpy as np
for number, name in enumerate(sys.argv[1:]):
    array = np.load(glob.glob('app/*.' + re.sub('[/:]', '_', name) + '.npy')[0])
    array.astype('f4').tofile(f'{number}.bin')
    print(name, ' '.join(map(str, array.shape)), f'{number}.bin', sep='\\n')
";

#[test]
fn code_that_rests_on_defaults_is_called_unverified() {
    let export = "export ^tests/fixtures/brightness.onnx --to python";
    Workdir::new().call(export).assert_fails(0, &["Unverified: the channel order (RGB)"]);
    let chosen = format!("{export} --channels rgb --normalize unit --fit stretch");
    assert!(!Workdir::new().call(&chosen).errors.contains("Unverified"));
}

#[test]
fn a_resizer_that_cpp_lacks_is_named_with_its_error() {
    let called = Workdir::new().call("export sample:classes --to cpp --resizer pillow-lanczos");
    called.assert_fails(0, &["OpenCV has no Pillow Lanczos", "off by up to"]);
    assert!(called.output.contains("// Note: OpenCV has no Pillow Lanczos"));
}

#[test]
fn a_deepstream_file_reads_back_as_the_same_tensor_or_says_by_how_much_it_cannot() {
    let workdir = Workdir::new();
    let flags = "--normalize caffe --channels bgr --fit letterbox --pad 0 --resizer opencv-linear";
    let exported = workdir
        .json(&format!("export sample:classes {flags} --to deepstream -o nvinfer.txt"))
        .remove(0);
    assert!(
        exported["text"].as_str().unwrap().contains("offsets=103.939;116.779;123.68\n"),
        "{exported}"
    );
    let tensor = |flags: &str| {
        workdir.json(&format!(
            "prepare sample:image/coffee.jpg -o x.npy --model sample:classes {flags}"
        ));
        workdir.npy::<f32>("x.npy").1
    };
    assert!(
        tensor(flags).iter().zip(tensor("--recipe nvinfer.txt")).all(|(a, b)| (a - b).abs() < 1e-3)
    );

    // White is 2.249 by red's deviation and 2.279 by the mean one: under 2 levels.
    workdir.paint("white.png", [8, 8], |_, _| [255; 3]);
    workdir
        .call("export sample:classes white.png --to deepstream")
        .assert_fails(0, &["one deviation for all channels", "off by up to 2 levels"]);
}

#[test]
#[ignore = "needs Python and the test data"]
fn nvinfer_gets_only_the_masks_and_types_that_it_can_read() {
    let workdir = Workdir::cases();
    let export = |model: &str| workdir.call(&format!("export {model} --to deepstream")).output;
    let full_size = export("@models/selfie_segmentation.onnx");
    assert!(full_size.contains("network-type=2\nnum-detected-classes=1\n"), "{full_size}");
    for model in ["small_mask.onnx", "uint8_scores.onnx"] {
        assert!(export(model).contains("network-type=100\n"), "{model}");
    }
    assert!(export("@graphs/uint8_input.onnx").contains("nvinfer feeds only float32"));
}

#[test]
fn the_trtexec_command_comes_with_the_whole_batch_and_survives_any_path() {
    let workdir = Workdir::new();
    workdir.write("$(false)'.onnx", workdir.read("^tests/fixtures/sizes.onnx"));
    workdir.paint("red.png", [30, 20], |_, _| [255, 0, 0]);
    workdir.json("export $(false)'.onnx red.png --to trtexec -o go.sh");
    assert_eq!(
        workdir.read("go.input0.bin"),
        [[1.0_f32; 48], [0.0; 48], [0.0; 48]]
            .concat()
            .repeat(2)
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect::<Vec<_>>()
    );
    assert_eq!(workdir.read("go.input1.bin"), [30_i64, 20, 30, 20].map(i64::to_le_bytes).concat());

    let mut shell = Command::new("sh");
    shell
        .current_dir(workdir.path("."))
        .args(["-c", r#"trtexec() { printf '%s\n' "$@"; }; . ./go.sh"#]);
    let model = workdir.path("$(false)'.onnx");
    assert_eq!(
        Called::of(shell).output,
        format!(
            "--onnx={}\n--loadInputs=pixels:go.input0.bin,orig_target_sizes:go.input1.bin\n--exportOutput=go.outputs.json\n",
            model.display()
        )
    );
}
