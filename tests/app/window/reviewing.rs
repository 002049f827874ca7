//! Looking through a folder: names, the filter, sorting and the grid.

use egui::{Key, Modifiers};

use super::driver::Window;
use crate::support::Workdir;

/// The model's score for each class is the mean of that channel.
fn open_folders(workdir: &Workdir) -> Window<'_> {
    workdir.paint("set/day/1.png", [8, 8], |_, _| [204, 0, 0]);
    workdir.paint("set/day/2.png", [8, 8], |_, _| [0, 102, 0]);
    workdir.paint("set/night/1.png", [8, 8], |_, _| [51, 0, 0]);
    workdir.write("set/night/broken.png", "no picture");
    workdir.write("names.txt", "red\ngreen\nblue");
    let mut window = Window::open(workdir, "^tests/fixtures/means_of_four.onnx ~set ~names.txt");
    window.click("Filter and sort").click("Highest score first").see("1 failed.");
    window
}

#[test]
fn pictures_of_one_name_are_told_apart_sorted_and_stepped_through_in_that_order() {
    let workdir = Workdir::new();
    let mut window = open_folders(&workdir);
    let text = window.click("Filter and sort").click("Lowest score first").rest().text();
    let places =
        ["night/1.png\nred 0.20", "2.png\ngreen 0.40", "day/1.png\nred 0.80", "broken.png"];
    assert!(places.map(|row| text.find(row).expect(row)).is_sorted(), "{text}");
    window.press(Modifiers::NONE, Key::ArrowUp).see("\n0.40\n");
}

#[test]
fn the_list_and_the_grid_are_filtered_by_class_failure_and_text() {
    let workdir = Workdir::new();
    let mut window = open_folders(&workdir);
    window.click("Arrangement: Grid").see("Result of 2.png");
    window.click("Filter and sort").click("Only: red").see("2 of 4 · red").see_no("2.png");
    window.fill("Filter by name", "NIGHT").see("1 of 4").see_no("day/1.png");
    window
        .click("Filter and sort")
        .click("Only: Failed")
        .see("Result of broken.png")
        .see_no("night/1.png");
    window.click("Clear the filter").click("Result of 2.png").see("\n0.40\n");
    assert!(window.is_chosen("Arrangement: Single"));
}
