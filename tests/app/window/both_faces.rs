//! The window and the commands give the same answers for the same job.

use std::collections::BTreeMap;
use std::ffi::OsString;

use egui::{Key, Modifiers};
use serde_json::Value;

use super::driver::Window;
use crate::support::{Workdir, eventually};

const MEANS: &str = "^tests/fixtures/means_of_four.onnx";

/// A model for each kind of result, with flags that change the result.
const JOBS: [&str; 7] = [
    "^assets/samples/classes.onnx --fit crop --resizer opencv-area --top 3",
    "^assets/samples/mask.onnx --fit letterbox --normalize signed",
    "^assets/samples/image.onnx --size 48x32 --range signed",
    "^tests/fixtures/detector.onnx --threshold 0.5",
    "^tests/fixtures/brightness.onnx --view tensor",
    "^tests/fixtures/sizes.onnx",
    "^tests/fixtures/blend.onnx --view image --input gains=0.5 --input second=SECOND",
];

/// A folder of two pictures, and another picture for models that take two.
fn workdir_with_pictures() -> Workdir {
    let workdir = Workdir::new();
    workdir.paint("pictures/a.png", [40, 30], |x, y| [6 * x as u8, 8 * y as u8, 40]);
    workdir.paint("pictures/b.png", [24, 36], |x, y| [200, 10 * x as u8, 7 * y as u8]);
    workdir.paint("second.png", [20, 20], |x, _| [250, 12 * x as u8, 0]);
    workdir
}

/// The arguments that both faces get.
fn arguments(workdir: &Workdir, job: &str) -> String {
    let job = job.replace("SECOND", workdir.path("second.png").to_str().unwrap());
    format!("{job} ~pictures")
}

fn files_in(workdir: &Workdir, folder: &str) -> BTreeMap<OsString, Vec<u8>> {
    let entries = workdir.path(folder).read_dir().unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name(), std::fs::read(entry.path()).unwrap())).collect()
}

/// Saves the Compare page's table of all pictures, as JSON and as CSV.
fn save_comparison(window: &mut Window) {
    window.click("Scope: All pictures").see("2 of 2 pictures");
    for (command, file) in [
        ("Save their numbers as JSON…", "window.json"),
        ("Save their numbers as CSV…", "window.csv"),
    ] {
        window.click("Comparison menu").click(command).pick(file, "Save here");
        window.see(&format!("{file}."));
    }
}

#[track_caller]
fn assert_same_comparison(workdir: &Workdir, command: &str) {
    let printed = workdir.json(&format!("compare {command} --csv command.csv")).remove(0);
    let saved: Value = serde_json::from_slice(&workdir.read("window.json")).unwrap();
    assert_eq!(saved["variants"], printed["variants"], "{command}");
    assert_eq!(saved["pictures"], printed["pictures"], "{command}");
    assert_eq!(workdir.read("window.csv"), workdir.read("command.csv"), "{command}");
}

#[test]
fn every_kind_of_result_is_shown_and_saved_as_run_saves_it() {
    for job in JOBS {
        let workdir = workdir_with_pictures();
        let arguments = arguments(&workdir, job);
        workdir.json(&format!("run {arguments} --out command"));

        let mut window = Window::open(&workdir, &arguments);
        window.await_result();
        window.click("Save").click("Save the result at full size…").pick("shown.png", "Save here");
        window.see("shown.png.");
        assert!(workdir.read("shown.png") == workdir.read("command/a.view.png"), "{job}");

        window.click("Save").click("Save every picture's results…");
        window.pick("window", "Choose this folder").see("Saved in");
        assert!(files_in(&workdir, "window") == files_in(&workdir, "command"), "{job}");
    }
}

/// The scores are logits by the first normalization, and probabilities by the second.
#[test]
fn a_new_normalization_does_not_keep_the_last_ones_decoding() {
    let workdir = workdir_with_pictures();
    let job = "^tests/fixtures/brightness.onnx ~pictures --view mask";
    workdir.json(&format!("run {job} --normalize unit --out command"));

    let mut window = Window::open(&workdir, &format!("{job} --normalize signed"));
    window.await_result();
    window.click("Normalize: 0…1").await_result();
    window.click("Save").click("Save the result at full size…").pick("shown.png", "Save here");
    window.see("shown.png.");
    assert!(workdir.read("shown.png") == workdir.read("command/a.view.png"));
}

#[test]
fn every_kind_of_result_is_compared_as_compare_does_it() {
    for job in JOBS {
        let workdir = workdir_with_pictures();
        let arguments = arguments(&workdir, job);
        let mut window = Window::open(&workdir, &arguments);
        save_comparison(window.click("Page: Compare").click("Channel orders"));
        assert_same_comparison(&workdir, &format!("{arguments} --vary channels=rgb,bgr"));
    }
}

#[test]
fn each_variant_preprocesses_the_second_picture_by_its_own_recipe() {
    let workdir = workdir_with_pictures();
    let mut window = Window::open(&workdir, &arguments(&workdir, JOBS[6]));
    // Blending treats all channels alike, so swapping them going in and coming out changes nothing.
    window.click("Page: Compare").click("Channel orders").see("the same image");
}

#[test]
fn another_model_is_run_on_every_variants_tensor() {
    let workdir = workdir_with_pictures();
    workdir.write("copy.onnx", workdir.read(MEANS));
    let mut window = Window::open(&workdir, &format!("{MEANS} ~pictures"));
    window.click("Page: Compare").click("Channel orders").click("Against").click("Another model…");
    window.pick("copy.onnx", "Open it").see("copy.onnx, BGR");
    save_comparison(&mut window);
    assert_same_comparison(
        &workdir,
        &format!("{MEANS} ~pictures --vary channels=rgb,bgr --against ~copy.onnx"),
    );
}

#[test]
fn the_code_page_shows_what_export_writes() {
    for job in &JOBS[..4] {
        let workdir = workdir_with_pictures();
        std::fs::create_dir(workdir.path("window")).unwrap();
        workdir.json(&format!("export {job} ~pictures/a.png --to python -o infer.py"));
        let mut window = Window::open(&workdir, &format!("{job} ~pictures/a.png"));
        window.click("Page: Code").click("Save…").pick("window/infer.py", "Save here");
        window.see("infer.py.");
        assert!(workdir.read("window/infer.py") == workdir.read("infer.py"), "{job}");
    }
}

#[test]
fn flags_override_a_recipe_file_and_a_session() {
    let workdir = Workdir::new();
    workdir.paint("red.png", [8, 8], |_, _| [204, 0, 0]);
    workdir.write("recipe.toml", "version = 1\nchannels = \"rgb\"\nfit = \"crop\"");
    let mut window =
        Window::open(&workdir, &format!("{MEANS} ~red.png ~recipe.toml --channels bgr"));
    assert!(window.see("class 2: 0.80").is_chosen("Fit: Crop"));

    window.press(Modifiers::COMMAND, Key::S).pick("work.enginescope", "Save here");
    window.see("work.enginescope.");
    let mut window = Window::open(&workdir, "~work.enginescope --channels rgb");
    assert!(window.see("class 0: 0.80").is_chosen("Fit: Crop"));
}

#[test]
fn an_output_that_the_model_lacks_is_the_same_error() {
    let workdir = Workdir::new();
    let error = "The model has no output \"nope\".";
    workdir.call("run sample:classes sample:classes --output nope").assert_fails(1, &[error]);
    Window::open(&workdir, "sample:classes --output nope").see(error).see_no("apple 0.");
}

#[test]
fn labels_follow_their_file_while_it_is_open_and_when_they_are_remembered() {
    let workdir = Workdir::new();
    workdir.paint("red.png", [8, 8], |_, _| [204, 0, 0]);
    workdir.write("names.txt", "first\nsecond\nthird");
    let mut window = Window::open(&workdir, &format!("{MEANS} ~red.png ~names.txt"));
    window.see("first 0.80");
    workdir.write("names.txt", "changed\nsecond\nthird");
    window.see("changed 0.80");
    drop(window);

    workdir.write("names.txt", "changed again\nsecond\nthird");
    Window::open(&workdir, &format!("{MEANS} ~red.png")).see("changed again 0.80");
}

#[test]
fn the_other_model_is_watched_and_its_worker_ends_with_it() {
    let workdir = workdir_with_pictures();
    workdir.write("other.onnx", workdir.read(MEANS));
    let mut window =
        Window::with_worker_after(&workdir, "echo $$ >pid", &format!("{MEANS} ~pictures"));
    window.await_result();
    window.click("Page: Compare").click("Against").click("Another model…");
    window.pick("other.onnx", "Open it").see("same top class");

    let worker_is_gone = |window: &mut Window, process: Vec<u8>| {
        let status = format!("/proc/{}/status", String::from_utf8(process).unwrap().trim());
        eventually(|| {
            window.step();
            !std::fs::exists(&status).unwrap()
        })
    };
    let first_worker = workdir.read("pid");
    workdir.write("other.onnx", workdir.read("^assets/samples/classes.onnx"));
    window.see("other.onnx at 96×96");
    assert!(worker_is_gone(&mut window, first_worker));

    let second_worker = workdir.read("pid");
    window.click("Stop comparing with this model");
    assert!(worker_is_gone(&mut window, second_worker));
}

#[test]
#[ignore = "needs Python"]
fn a_session_keeps_the_other_models_backend() {
    let workdir = workdir_with_pictures();
    let flags = format!("--onnxruntime {}", crate::runtimes::environment().display());
    let mut window = Window::open(&workdir, &format!("{MEANS} ~pictures {flags}"));
    window.click("Page: Compare").click("Against").click("The same file, on Built-in");
    window.see("same top class").press(Modifiers::COMMAND, Key::S);
    window.pick("work.enginescope", "Save here").see("work.enginescope.");
    Window::open(&workdir, &format!("~work.enginescope {flags}"))
        .click("Page: Compare")
        .see("\nBuilt-in\n");
}

#[test]
fn only_a_choice_that_nobody_made_is_called_a_default() {
    let workdir = workdir_with_pictures();
    workdir.json(&format!("prepare pictures/a.png -o mine.npy --model {MEANS} --channels bgr"));
    for (flags, is_default) in [("", true), ("--channels rgb", false)] {
        let command = format!("explain mine.npy pictures/a.png --model {MEANS} {flags}");
        let message = workdir.json(&command)[0]["differences"][0]["message"].to_string();
        assert_eq!(message.contains("only a default"), is_default, "{message}");

        let mut window =
            Window::open(&workdir, &format!("{MEANS} ~pictures/a.png ~mine.npy {flags}"));
        let shown = window.see("BGR, not RGB").text();
        assert_eq!(
            shown.contains("But the intended choice is only a default"),
            is_default,
            "{shown}"
        );
    }
}
