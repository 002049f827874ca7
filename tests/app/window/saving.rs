//! The window asks before it replaces or abandons anything, and shares its settings fairly.

use egui::{Key, Modifiers};

use super::driver::Window;
use crate::support::{Workdir, children_of, eventually, has_ended};

const MEANS: &str = "^tests/fixtures/means_of_four.onnx";

fn workdir_with_red() -> Workdir {
    let workdir = Workdir::new();
    workdir.paint("red.png", [8, 8], |_, _| [204, 0, 0]);
    workdir
}

fn save_all<'a, 'b>(window: &'a mut Window<'b>) -> &'a mut Window<'b> {
    window.click("Save").click("Save every picture's results…").pick("all", "Choose this folder")
}

#[test]
fn results_replace_files_only_after_a_question_and_never_an_open_picture() {
    let workdir = workdir_with_red();
    workdir.write("all/red.view.png", "mine");
    let mut window = Window::open(&workdir, &format!("{MEANS} ~red.png"));
    save_all(window.see("class 0: 0.80")).see("Replace 1 file?").see("red.view.png");
    window.click("Cancel").see_no("Replace 1 file?");
    assert_eq!(workdir.read("all/red.view.png"), b"mine");
    save_all(&mut window).see("Replace 1 file?").click("Replace").see("Saved in");
    assert!(workdir.read("all/red.view.png").starts_with(b"\x89PNG"));

    let before = workdir.read("red.png");
    window.click("Save").click("Save the result at full size…").pick("red.png", "Replace");
    window.see("would replace one of the inputs");
    assert_eq!(workdir.read("red.png"), before);
}

#[test]
fn quitting_during_a_save_asks_first() {
    let workdir = workdir_with_red();
    let mut window =
        Window::with_worker_after(&workdir, "echo $$ >> pids", &format!("{MEANS} ~red.png"));
    window.see("class 0: 0.80").rest();
    let signal = |name: &str| workdir.shell(&format!("kill -{name} $(cat pids)"));
    signal("STOP");
    save_all(&mut window)
        .see("Saved 0 of 1")
        .press(Modifiers::COMMAND, Key::Q)
        .see("Quit before it is done?");
    window.press(Modifiers::NONE, Key::Escape).see_no("Quit before it is done?");
    signal("CONT");
    window.see("Saved in");
}

#[test]
fn a_remote_commands_prompt_shows_and_the_command_ends_with_the_window() {
    let workdir = Workdir::new();
    let pid = workdir.path("pid");
    let command = format!("echo $$ >> '{}'; printf Password: >&2; sleep 600; true", pid.display());
    let mut window = Window::with_remote(&workdir, &command, "sample:classes");
    window.see("It has printed: Password:");
    // The list of the far machine's runtimes is asked for by a command of its own.
    let shells = std::fs::read_to_string(pid).unwrap();
    let shells = Vec::from_iter(shells.lines().map(|line| line.parse().unwrap()));
    let sleeps = Vec::from_iter(shells.iter().map(|&shell| children_of(shell)[0]));
    drop(window);
    assert!(eventually(|| shells.iter().chain(&sleeps).all(|&process| has_ended(process))));
}

#[test]
fn two_windows_on_one_model_keep_each_others_choices() {
    let workdir = workdir_with_red();
    let open = || Window::open(&workdir, &format!("{MEANS} ~red.png"));
    let [mut first, mut second] = [open(), open()];
    second.see("class 0: 0.80");
    first
        .see("class 0: 0.80")
        .click("Channels: BGR")
        .press(Modifiers::NONE, Key::P)
        .see("class 2: 0.80");
    second.click("Fit: Crop").press(Modifiers::NONE, Key::P).step();
    drop([first, second]);
    let mut window = open();
    assert!(window.see("class 2: 0.80").is_chosen("Fit: Crop"));
    window.click("Page: Compare").see("Adopt Stretch, BGR").see("Adopt Crop, RGB");
}

#[test]
fn a_session_leaves_the_models_remembered_choices_alone() {
    let workdir = workdir_with_red();
    let open = || Window::open(&workdir, &format!("{MEANS} ~red.png"));
    let mut window = open();
    window.see("class 0: 0.80").press(Modifiers::COMMAND, Key::S);
    window.pick("work.enginescope", "Save here").see("work.enginescope.");
    window.click("Channels: BGR").see("class 2: 0.80");
    drop(window);
    Window::open(&workdir, "~work.enginescope").see("class 0: 0.80");
    open().see("class 2: 0.80");
}

#[test]
fn damaged_settings_are_reported_and_choices_are_still_remembered() {
    let workdir = workdir_with_red();
    workdir.write("config/enginescope/settings.toml", "theme = [");
    let open = || Window::open(&workdir, &format!("{MEANS} ~red.png"));
    open().see("class 0: 0.80").see("is damaged").click("Channels: BGR").see("class 2: 0.80");
    open().see("class 2: 0.80");
    assert_eq!(workdir.read("config/enginescope/settings.toml"), b"theme = [");
}

#[test]
fn a_picture_pasted_after_a_restart_does_not_replace_the_first() {
    let workdir = Workdir::new();
    for (line, level, verb) in [(MEANS, 102, "Save here"), ("~work.enginescope", 153, "Replace")] {
        let mut window = Window::open(&workdir, line);
        let green = egui::ColorImage::filled([8, 8], egui::Color32::from_rgb(0, level, 0));
        window.see("Inputs").event(egui::Event::PasteImage(green.into()));
        window.see(&format!("class 1: 0.{}", u32::from(level) * 100 / 255));
        window
            .press(Modifiers::COMMAND, Key::S)
            .pick("work.enginescope", verb)
            .see("work.enginescope.");
    }
    let green_of = |name| workdir.picture(name).to_rgb8()[(0, 0)][1];
    assert_eq!(["work.pasted-1.png", "work.pasted-2.png"].map(green_of), [102, 153]);
}
