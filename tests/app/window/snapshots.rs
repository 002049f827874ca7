//! A few panels, pixel by pixel. `docs/testing.md` says how to update them.
//!
//! Only the side panels are compared, because the rest of the window shows timings and paths.

use egui::vec2;
use egui_kittest::{SnapshotOptions, image_snapshot_options};

use super::driver::Window;
use super::layout::workdir_with_photo;
use super::replay::ReplayedEngine;
use crate::support::own;

/// Compares the panel that holds `label` with `tests/snapshots/NAME.png`.
#[track_caller]
fn assert_panel_is_unchanged(window: &mut Window, label: &str, name: &str) {
    // Mesa's backends differ by a pixel here and there.
    let backend = std::env::var("WGPU_BACKEND");
    assert_eq!(backend.as_deref(), Ok("vulkan"), "set WGPU_BACKEND: see docs/testing.md");

    window.resize(vec2(1280.0, 720.0)).await_result();
    let panel = window.rest().screen().panel_around(label);
    let [left, top, width, height] =
        [panel.left(), panel.top(), panel.width(), panel.height()].map(|points| points as u32);
    let pixels = image::imageops::crop_imm(&window.render(), left, top, width, height).to_image();
    image_snapshot_options(
        &pixels,
        name,
        &SnapshotOptions::new().output_path(own("tests/snapshots")),
    );
}

#[test]
#[ignore = "needs Mesa"]
fn the_left_panel_with_two_profiles() {
    let workdir = workdir_with_photo([512, 256]);
    let engine = ReplayedEngine::start(&workdir, "esrgan_slim_x4");
    let mut window = engine.open(&workdir, "~photo.png");
    assert_panel_is_unchanged(&mut window, "Inputs", "two_profiles");
}

#[test]
#[ignore = "needs Mesa"]
fn the_left_panel_with_two_inputs_in_the_light_theme() {
    let workdir = workdir_with_photo([256, 256]);
    let engine = ReplayedEngine::start(&workdir, "multistyle26");
    let mut window = engine.open(&workdir, "~photo.png --input style_weights=1");
    window.click("Switch between light and dark");
    assert_panel_is_unchanged(&mut window, "Inputs", "two_inputs_light");
}

#[test]
#[ignore = "needs Mesa"]
fn the_right_panel_with_raw_values_and_more_options() {
    let workdir = workdir_with_photo([16, 16]);
    let mut window =
        Window::open(&workdir, "^tests/fixtures/brightness.onnx ~photo.png --normalize raw");
    window.await_result();
    window.click("More options").see("Mean of R");
    assert_panel_is_unchanged(&mut window, "More options", "more_options");
}
