//! The palette, the sheet of keys, and the clipboard.

use egui::{Event, Key, Modifiers, OutputCommand};

use super::driver::Window;
use crate::support::Workdir;

#[test]
fn a_command_is_found_by_its_help_and_run_from_the_keyboard() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "sample:classes");
    window.see("apple 0.").press(Modifiers::COMMAND, Key::K).see("Command to find").step();
    window
        .event(Event::Text("python".into()))
        .see_no("Open a model…")
        .press(Modifiers::NONE, Key::Enter)
        .see("def preprocess(");
    window
        .press(Modifiers::SHIFT, Key::Questionmark)
        .see("Flip to the reference")
        .press(Modifiers::NONE, Key::Escape)
        .see_no("Flip to the reference");
}

#[test]
fn a_result_is_copied_as_text_and_as_a_picture() {
    let workdir = Workdir::new();
    workdir.paint("a.png", [40, 10], |x, _| [if x < 10 { 255 } else { 0 }; 3]);
    workdir.write("names.txt", "dark\n=bright");
    let mut window = Window::open(&workdir, "^tests/fixtures/brightness.onnx ~a.png ~names.txt");
    let text =
        window.see("=bright covers 25.0%").event(Event::Copy).copied(|command| match command {
            OutputCommand::CopyText(text) => Some(text.clone()),
            _ => None,
        });
    assert_eq!(text, "index\tlabel\tshare\n0\tdark\t0.7500\n1\t'=bright\t0.2500\n");
    let size =
        window.click("Save").click("Copy the result at full size").copied(
            |command| match command {
                OutputCommand::CopyImage(image) => Some([image.width(), image.height()]),
                _ => None,
            },
        );
    assert_eq!(size, [40, 10]);
}

#[test]
fn tabbing_through_every_control_changes_nothing() {
    let workdir = Workdir::new();
    let mut window = Window::open(
        &workdir,
        "^tests/fixtures/means_of_four.onnx sample:mask/citrus.jpg --normalize clip",
    );
    window.see("Top 3 of 3").click("More options").see("Mean of R");
    for _ in 0..120 {
        window.press(Modifiers::NONE, Key::Tab).step();
    }
    assert_eq!(window.text().matches("\nReset ").count(), 1, "{}", window.text());
}
