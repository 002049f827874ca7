//! `prepare`, against Pillow, OpenCV and arithmetic.

use std::process::Command;

use serde_json::json;

use crate::support::{Called, Workdir, assert_close, finding_codes, own, required};

/// In the order of `tests/reference/resize.py`.
const RESIZERS: [&str; 8] = [
    "pillow-bilinear",
    "pillow-bicubic",
    "pillow-lanczos",
    "pillow-nearest",
    "opencv-linear",
    "opencv-cubic",
    "opencv-area",
    "opencv-nearest",
];

fn assert_resizers_match(workdir: &Workdir, picture: &str, size: &str, references: &str) {
    let references = workdir.picture(references).into_rgb8();
    for (resizer, reference) in
        RESIZERS.iter().zip(references.chunks(references.len() / RESIZERS.len()))
    {
        let flags = format!("--size {size} --resizer {resizer} --layout nhwc --dtype uint8");
        workdir.json(&format!("prepare {picture} -o resized.bin {flags}"));
        let found = workdir.read("resized.bin");
        assert_eq!(found.len(), reference.len());
        let worst = found.iter().zip(reference).map(|(a, b)| a.abs_diff(*b)).max().unwrap();
        assert!(worst <= 2, "{resizer} is {worst} levels off for {picture} at {size}");
    }
}

#[test]
fn all_resizers_are_within_two_levels_at_sharp_edges() {
    for size in ["24x20", "17x13", "7x5", "47x39", "77x59", "96x80", "70x15"] {
        let references = format!("^tests/fixtures/resize/{size}.png");
        assert_resizers_match(
            &Workdir::new(),
            "^tests/fixtures/resize/edges.png",
            size,
            &references,
        );
    }
}

#[test]
#[ignore = "needs Python"]
fn all_resizers_are_within_two_levels_on_photos() {
    let workdir = Workdir::new();
    for photo in ["chelsea", "astronaut", "camera"] {
        let photo = format!("^scripts/samples/photos/{photo}.png");
        for size in ["224x224", "64x48", "1024x700", "640x160"] {
            let mut python = Command::new(required("ENGINESCOPE_TEST_PYTHON"));
            python
                .arg(own("tests/reference/resize.py"))
                .args(workdir.arguments(&format!("{photo} {size} ~all.png")));
            assert!(python.status().unwrap().success());
            assert_resizers_match(&workdir, &photo, size, "all.png");
        }
    }
}

fn one_pixel(flags: &str) -> Vec<f32> {
    let workdir = Workdir::new();
    workdir.paint("pixel.png", [1, 1], |_, _| [255, 51, 0]);
    workdir.json(&format!("prepare pixel.png -o pixel.npy {flags}"));
    workdir.npy("pixel.npy").1
}

#[test]
fn each_normalization_follows_its_formula() {
    for (flags, expected) in [
        ("", &[1.0, 0.2, 0.0][..]),
        ("--normalize raw", &[255.0, 51.0, 0.0]),
        ("--normalize signed", &[1.0, -0.6, -1.0]),
        ("--normalize imagenet", &[0.515 / 0.229, -0.256 / 0.224, -0.406 / 0.225]),
        ("--normalize clip", &[1.930_336, -0.986_701, -1.480_220]),
        ("--normalize caffe", &[255.0 - 123.68, 51.0 - 116.779, -103.939]),
        ("--normalize signed --mean 0,0.1,0.2", &[2.0, 0.2, -0.4]),
        ("--channels gray --normalize raw", &[106.0]),
        ("--channels rgba", &[1.0, 0.2, 0.0, 1.0]),
    ] {
        let found = one_pixel(flags);
        assert_eq!(found.len(), expected.len(), "{flags}");
        for (found, expected) in found.iter().zip(expected) {
            assert_close(*found, *expected, 1e-4);
        }
    }
}

#[test]
fn mean_and_deviation_follow_their_colour_through_the_swap() {
    let mut swapped = one_pixel("--normalize imagenet --channels bgr");
    swapped.reverse();
    assert_eq!(swapped, one_pixel("--normalize imagenet"));
}

#[test]
fn crop_and_letterbox_place_the_picture() {
    let workdir = Workdir::new();
    workdir.paint("wide.png", [4, 2], |x, _| [10 * (x as u8 + 1); 3]);
    for (flags, expected) in [
        ("--size 2x2 --fit crop", &[20, 30, 20, 30][..]),
        ("--size 4x3 --fit letterbox", &[10, 20, 30, 40, 10, 20, 30, 40, 114, 114, 114, 114]),
        ("--size 6x2 --fit letterbox --pad 0", &[0, 10, 20, 30, 40, 0, 0, 10, 20, 30, 40, 0]),
        (
            "--size 5x2 --fit letterbox --pad-align top-left",
            &[10, 20, 30, 40, 114, 10, 20, 30, 40, 114],
        ),
    ] {
        workdir.json(&format!("prepare wide.png -o out.bin --dtype uint8 --channels gray {flags}"));
        assert_eq!(workdir.read("out.bin"), expected, "{flags}");
    }
}

#[test]
fn the_model_gives_size_and_layout_and_a_contradiction_is_a_finding() {
    let workdir = Workdir::new();
    workdir.paint("red.png", [5, 9], |_, _| [255, 0, 0]);
    let line = "prepare red.png -o red.npy --model ^tests/fixtures/brightness.onnx";
    let right = workdir.json(line).remove(0);
    assert_eq!(
        (&right["shape"], &right["recipe"]["layout"]),
        (&json!([1, 16, 16, 3]), &json!("nhwc"))
    );
    assert_eq!(workdir.npy::<f32>("red.npy").1[..4], [1.0, 0.0, 0.0, 1.0]);

    assert_eq!(finding_codes(&workdir.json(&format!("{line} --layout nchw"))[0]), ["layout"]);
    let (shape, values) = workdir.npy::<f32>("red.npy");
    assert_eq!((&shape[..], &values[254..258]), (&[1, 16, 16, 3][..], &[1.0, 1.0, 0.0, 0.0][..]));
}

#[test]
fn flags_override_a_saved_recipe() {
    let workdir = Workdir::new();
    workdir.paint("pixel.png", [1, 1], |_, _| [1, 2, 3]);
    workdir.write("recipe.toml", "version = 1\nchannels = 'bgr'\nnormalize = 'signed'");
    workdir.json("prepare pixel.png -o out.npy --recipe recipe.toml --normalize raw");
    assert_eq!(workdir.npy::<f32>("out.npy"), (vec![1, 3, 1, 1], vec![3.0, 2.0, 1.0]));
}

#[test]
fn nvjpeg_is_never_replaced_in_silence() {
    let workdir = Workdir::new();
    let mut with_no_gpu =
        workdir.command("run sample:classes sample:classes/apple.jpg --decoder nvjpeg");
    with_no_gpu.env("CUDA_VISIBLE_DEVICES", "");
    Called::of(with_no_gpu).assert_fails(1, &["nvJPEG needs an NVIDIA GPU"]);

    workdir.paint("plain.png", [32, 32], |x, y| [x as u8 * 8, y as u8 * 8, 0]);
    let line = workdir.json("run sample:classes plain.png --decoder nvjpeg").remove(0);
    assert!(finding_codes(&line).contains(&"cpu-decoder"));
    let compared =
        workdir.json("compare sample:classes plain.png --vary decoder=cpu,nvjpeg").remove(0);
    let names = [0, 1].map(|position| compared["variants"][position]["name"].clone());
    assert_eq!(names, ["decoder cpu", "decoder nvjpeg"]);
}
