//! Nothing is lost: remembered choices, sessions, undo, and files that change.

use egui::{Key, Modifiers};

use super::driver::Window;
use crate::support::{Workdir, eventually};

const MEANS: &str = "^tests/fixtures/means_of_four.onnx";

fn remembered(workdir: &Workdir) -> Option<std::path::PathBuf> {
    let files = workdir
        .path("config/enginescope/models")
        .read_dir()
        .ok()?
        .flatten()
        .map(|entry| entry.path());
    files.into_iter().find(|path| path.extension().is_some_and(|ending| ending == "enginescope"))
}

fn workdir_with_red() -> Workdir {
    let workdir = Workdir::new();
    workdir.paint("red.png", [8, 8], |_, _| [204, 0, 0]);
    workdir.write("names.txt", "first\nsecond\nthird");
    workdir
}

#[test]
fn a_models_choices_come_back_though_the_window_never_closed() {
    let workdir = workdir_with_red();
    let mut window = Window::open(&workdir, &format!("{MEANS} ~red.png ~names.txt"));
    window.see("first 0.80").press(Modifiers::NONE, Key::P).click("Channels: BGR").set("Top", 2.0);
    let is_saved = || {
        remembered(&workdir)
            .is_some_and(|file| std::fs::read_to_string(file).unwrap().contains("top = 2"))
    };
    assert!(eventually(|| window.step().text().contains("third") && is_saved()));
    // As after kill -9, nothing more of it runs.
    std::mem::forget(window);

    let mut window = Window::open(&workdir, &format!("{MEANS} ~red.png --fit crop"));
    window.see("third 0.80").see("Top 2 of 3").click("Page: Compare").see("Adopt Stretch, RGB");
}

#[test]
fn a_newer_file_of_choices_is_reported_and_left_untouched() {
    let workdir = workdir_with_red();
    Window::open(&workdir, &format!("{MEANS} ~red.png"))
        .see("class 0: 0.80")
        .click("Channels: BGR");
    let file = remembered(&workdir).unwrap();
    let newer = "kind = \"enginescope-session\"\nversion = 99";
    std::fs::write(&file, newer).unwrap();
    Window::open(&workdir, &format!("{MEANS} ~red.png"))
        .see("from a newer enginescope")
        .click("Fit: Crop")
        .see("class 0: 0.80");
    assert_eq!(std::fs::read_to_string(file).unwrap(), newer);
}

#[test]
fn a_session_opens_from_a_folder_that_has_moved_with_its_pasted_picture() {
    let workdir = workdir_with_red();
    let colleague = Workdir::new();
    workdir.write("models/means.onnx", workdir.read(MEANS));
    let mut window =
        Window::open(&workdir, "~models/means.onnx ~red.png ~names.txt --channels bgr");
    let green = egui::ColorImage::filled([8, 8], egui::Color32::from_rgb(0, 102, 0));
    window.see("third 0.80").event(egui::Event::PasteImage(green.into())).see("second 0.40");
    window
        .press(Modifiers::COMMAND, Key::S)
        .pick("work.enginescope", "Save here")
        .see("work.enginescope.");
    for name in ["work.enginescope", "work.pasted-1.png", "red.png", "models/means.onnx"] {
        colleague.write(&format!("theirs/{name}"), workdir.read(name));
    }
    drop(window);
    drop(workdir);
    Window::open(&colleague, "~theirs/work.enginescope").see("\n0.40\n").see("third 0.80");
}

#[test]
fn files_of_format_version_1_open() {
    let workdir = Workdir::new();
    workdir.write(
        "config/enginescope/settings.toml",
        workdir.read("^tests/fixtures/formats/settings-1.toml"),
    );
    Window::open(&workdir, "")
        .see("yolo.engine")
        .click("Connect to another machine…")
        .see("ssh jetson enginescope worker");
    let mut window = Window::open(&workdir, "^tests/fixtures/formats/session-1.enginescope");
    assert!(
        window
            .see("Top 2 of 3")
            .see("\nedges.png")
            .see("from labels.txt")
            .is_chosen("Align: Top left")
    );
}

#[test]
#[ignore = "needs the test data"]
fn the_session_and_the_recipe_that_release_0_1_0_saved_open() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "@released/0.1.0/yolox_nano.enginescope");
    window.see("above 0.4 ").see("80 from coco80.txt").see("cup").see("\nastronaut.png");
    assert!(window.is_chosen("Align: Top left"));
    window.click("Page: Compare").see("The recipe is pinned.");

    let run = "run @models/yolox_nano.onnx @photos/astronaut.png";
    let flags = "--channels bgr --normalize raw --fit letterbox --pad-align top-left";
    let by_file = workdir.json(&format!("{run} --recipe @released/0.1.0/yolox.toml"));
    assert_eq!(by_file, workdir.json(&format!("{run} {flags} --resizer opencv-linear")));
}

#[test]
fn edits_are_undone_and_redone_and_hundreds_end_on_the_last() {
    let workdir = workdir_with_red();
    let mut window =
        Window::open(&workdir, &format!("{MEANS} ~red.png --mean 0 --activation none"));
    window.see("class 0: 0.80");
    for step in 1..=300 {
        window.set_at_once("Mean of R", f64::from(step) / 1000.0);
    }
    window.see("class 0: 0.50").click("Channels: BGR").see("class 2: 0.50");
    window
        .press(Modifiers::COMMAND, Key::Z)
        .see("class 0: 0.50")
        .press(Modifiers::COMMAND, Key::Z)
        .see("R / 255 − 0.299\n");
    window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z).see("R / 255 − 0.3\n");
}

#[test]
fn rewritten_files_are_read_again_once_whole_and_vanished_ones_are_marked() {
    let workdir = workdir_with_red();
    workdir.write("model.onnx", workdir.read(MEANS));
    let mut window = Window::open(&workdir, "~model.onnx ~red.png --channels bgr");
    window.see("third 0.80");
    workdir.paint("red.png", [8, 8], |_, _| [0, 102, 0]);
    window.see("second 0.40");

    let rebuilt = workdir.read("^tests/fixtures/brightness.onnx");
    workdir.write("model.onnx", &rebuilt[..rebuilt.len() / 2]);
    window.see("cut off").see("second 0.40");
    workdir.write("model.onnx", rebuilt);
    assert!(window.see("The mask").see_no("cut off").is_chosen("Channels: BGR"));

    for name in ["model.onnx", "red.png"] {
        std::fs::remove_file(workdir.path(name)).unwrap();
    }
    window.see("Its file is gone").see("The file is gone").see("The mask");
}
