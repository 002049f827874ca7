//! A fault is a message, and the open pictures and the recipe stay.

use std::process::Command;

use super::driver::Window;
use crate::support::Workdir;

/// To the worker that wrote the file `pid`.
pub fn signal(workdir: &Workdir, name: &str) {
    let line = format!("kill -{name} {}", String::from_utf8(workdir.read("pid")).unwrap());
    assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
}

#[test]
fn a_wrong_file_leaves_the_model_pictures_and_recipe() {
    let workdir = Workdir::new();
    workdir.write("model.onnx", "version https://git-lfs.github.com/spec/v1");
    let mut window = Window::open(&workdir, "sample:classes --resizer opencv-area");
    window.see("apple 0.").click("Fit: Stretch").drop_files("model.onnx").see("git lfs pull");
    window.click("Dismiss").see_no("git lfs pull").see("apple 0.").see("OpenCV area");
    assert!(window.is_chosen("Fit: Stretch"));
}

#[test]
fn a_broken_picture_is_explained_and_retried_once_it_is_whole() {
    let workdir = Workdir::new();
    let lemon = workdir.read("^assets/samples/classes/lemon.jpg");
    workdir.write("lemon.jpg", &lemon[..20]);
    let mut window = Window::open(&workdir, "^assets/samples/classes.onnx ~lemon.jpg");
    window.see("batch × 3").see("Cannot decode").rest();
    workdir.write("lemon.jpg", lemon);
    window.click("Retry").see("lemon 0.");
}

#[test]
fn a_size_that_does_not_fit_names_the_axis_and_can_be_reset() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "sample:classes");
    window
        .see("apple 0.")
        .set("Height", 100.0)
        .see("axis 2 (height) is 100, but the model takes exactly 96");
    window.click("Reset size").see("apple 0.");
}

#[test]
fn a_crashed_worker_is_a_message_with_its_log_and_a_retry() {
    let workdir = Workdir::new();
    let mut window =
        Window::with_worker_after(&workdir, "echo $$ >pid; echo last words >&2", "sample:classes");
    window.see("5 pictures in 5 runs");
    signal(&workdir, "KILL");
    window.click("Channels: BGR").see("has stopped (signal: 9").click("Log").see("last words");
    window.click("Retry").see("blueberry 0.");
    assert!(window.is_chosen("Channels: BGR"));
}

#[test]
fn a_load_that_hangs_can_be_cancelled() {
    let workdir = Workdir::new();
    let mut window = Window::with_worker_after(&workdir, "exec sleep 600", "sample:mask");
    window.see("Loading sample:mask").click("Cancel").see_no("Loading").rest();
}

#[test]
fn a_worker_that_hangs_in_a_run_is_cancelled_and_replaced() {
    let workdir = Workdir::new();
    let mut window = Window::with_worker_after(&workdir, "echo $$ >pid", "sample:classes");
    window.see("5 pictures in 5 runs");
    signal(&workdir, "STOP");
    window
        .click("Channels: BGR")
        .see("Running for")
        .click("Cancel")
        .see("Cancelled")
        .click("Retry")
        .see("apple.jpg\nblueberry 0.");
}

#[test]
fn a_worker_that_sends_nonsense_is_a_message_and_a_retry() {
    let workdir = Workdir::new();
    let greeting = concat!("enginescope worker ", env!("CARGO_PKG_VERSION"));
    let once = format!(
        "mkdir lied 2>/dev/null && {{ printf '{greeting}\\n\\2\\0\\0\\0no'; exec cat >/dev/null; }}"
    );
    Window::with_worker_after(&workdir, &once, "sample:classes")
        .see("sent an invalid message")
        .click("Retry")
        .see("apple 0.");
}

#[test]
fn a_picture_wider_than_any_texture_is_shown() {
    let workdir = Workdir::new();
    workdir.paint("strip.png", [40_000, 64], |x, _| [(x / 200) as u8; 3]);
    let mut window = Window::open(&workdir, "~strip.png");
    window.see("40000×64").see("The input tensor");
    for _ in 0..20 {
        window.press(egui::Modifiers::NONE, egui::Key::Plus);
    }
    window.point("The picture", [0.5025, 0.5]).see("x 2000");
}
