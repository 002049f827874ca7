//! Inputs besides the picture.

use serde_json::json;

use crate::support::Workdir;

const BLEND: &str = "run ^tests/fixtures/blend.onnx black.png --normalize raw --out .";
const SIZES: &str = "run ^tests/fixtures/sizes.onnx wide.png tall.png wide.png --out .";

fn workdir() -> Workdir {
    let workdir = Workdir::new();
    workdir.paint("black.png", [2, 2], |_, _| [0; 3]);
    workdir.paint("colour.png", [9, 5], |_, _| [10, 20, 30]);
    workdir.paint("wide.png", [16, 3], |_, _| [0; 3]);
    workdir.paint("tall.png", [4, 12], |_, _| [0; 3]);
    workdir
}

/// The first value of each channel of `second × gains`.
fn blended(workdir: &Workdir, flags: &str) -> Vec<f32> {
    workdir.json(&format!("{BLEND} {flags}"));
    workdir.npy::<f32>("black.sum.npy").1.into_iter().step_by(4).collect()
}

#[test]
fn an_unset_input_is_asked_for_and_never_left_at_zero() {
    workdir()
        .call(&format!("{BLEND} --input second=1"))
        .assert_fails(1, &["needs \"gains\" (float32 1×3×1×1)", "--input gains="]);
}

#[test]
fn a_second_picture_follows_the_first_recipe_unless_it_has_its_own() {
    let workdir = workdir();
    assert_eq!(
        blended(&workdir, "--input second=colour.png --input gains=1,2,3"),
        [10.0, 40.0, 90.0]
    );
    workdir.write(
        "saved/recipe.toml",
        "[input]\ngains = [1, 1, 1]\nsecond = { picture = '../colour.png', channels = 'bgr' }",
    );
    assert_eq!(blended(&workdir, "--recipe saved/recipe.toml"), [30.0, 20.0, 10.0]);
}

#[test]
fn arrays_are_read_as_numpy_saves_them() {
    let workdir = workdir();
    let arrays = workdir.path("^tests/fixtures/arrays");
    for name in ["big_f8", "f2", "u4", "big_i2", "fortran", "objects"] {
        std::fs::copy(arrays.join(format!("{name}.npy")), workdir.path(&format!("{name}.npy")))
            .unwrap();
    }
    for name in ["big_f8", "f2", "u4", "big_i2"] {
        assert_eq!(
            blended(&workdir, &format!("--input second=2 --input gains={name}.npy")),
            [2.0, 4.0, 6.0],
            "{name}"
        );
    }
    blended(&workdir, "--input second=fortran.npy --input gains=1");
    assert!(workdir.npy::<f32>("black.sum.npy").1.into_iter().eq((0..12_u8).map(f32::from)));
    workdir
        .call(&format!("{BLEND} --input second=1 --input gains=objects.npy"))
        .assert_fails(1, &["objects.npy cannot be read"]);
}

#[test]
fn sizes_follow_each_picture_of_a_batch_in_the_order_asked_for() {
    let workdir = workdir();
    for (flags, expected) in [
        ("", [[16.0, 3.0], [4.0, 12.0]]),
        ("--input orig_target_sizes=picture-hw", [[3.0, 16.0], [12.0, 4.0]]),
        ("--input orig_target_sizes=fed-hw", [[6.0, 8.0]; 2]),
        ("--input orig_target_sizes=fed-wh", [[8.0, 6.0]; 2]),
        ("--input orig_target_sizes=5,7", [[5.0, 7.0]; 2]),
    ] {
        assert_eq!(workdir.json(&format!("{SIZES} {flags}"))[0]["batch"], json!(2));
        assert_eq!(
            ["wide", "tall"].map(|stem| workdir.npy::<f32>(&format!("{stem}.sizes.npy")).1),
            expected,
            "{flags}"
        );
    }
}

#[test]
fn wrong_values_are_explained() {
    let workdir = workdir();
    for (flags, status, words) in [
        ("--input orig_target_sizes=scale-hw", 1, "cannot hold 0.5"),
        ("--input orig_target_sizes=1,2,3", 1, "takes 2 numbers, not 3"),
        ("--input orig_target_sizes=wide.png", 1, "cannot take a picture"),
        ("--input sizes=1", 1, "no input \"sizes\""),
        ("--input orig_target_sizes=1,,2", 2, "commas"),
        ("--input orig_target_sizes", 2, "NAME=VALUE"),
    ] {
        workdir.call(&format!("{SIZES} {flags}")).assert_fails(status, &[words]);
    }
}
