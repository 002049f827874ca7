//! The Compare page.

use super::driver::Window;
use crate::support::Workdir;

#[test]
fn a_wrong_result_becomes_the_right_recipe_in_four_clicks() {
    let workdir = Workdir::new();
    for fruit in ["apple", "blueberry", "lemon", "orange", "plum"] {
        workdir.write(
            &format!("fruit/{fruit}/{fruit}.jpg"),
            workdir.read(&format!("^assets/samples/classes/{fruit}.jpg")),
        );
    }
    let mut window = Window::open(
        &workdir,
        "^assets/samples/classes.onnx ~fruit --channels bgr --normalize raw",
    );
    window.see("5 pictures in 5 runs").see_no("% apple");
    window
        .click("Page: Compare")
        .click("Find the recipe")
        .see("No winner")
        .click("Adopt rgb, imagenet")
        .click("Page: Result");
    assert!(window.see("% apple").see("% lemon").see("% orange").is_chosen("Channels: RGB"));
}

#[test]
fn every_normalization_is_compared_wiped_mapped_and_adopted() {
    let workdir = Workdir::new();
    workdir.paint("bands.png", [16, 16], |x, _| [[230, 153, 0, 0][x as usize / 4]; 3]);
    let mut window =
        Window::open(&workdir, "^tests/fixtures/brightness.onnx ~bands.png --activation none");
    window
        .click("Page: Compare")
        .click("Normalizations")
        .see("IoU 0.50 for class 1, 0.67 for class 0")
        .see("Canvas of caffe");
    window.click("Arrangement").click("Wipe: signed").see_no("Canvas of caffe").see("\nWipe\n");
    window.click("Layer: Input difference").see("the brightest 1\n");
    window.click("Arrangement").click("Side by side").click("Adopt signed").see("Adopt unit");
    assert!(window.is_chosen("Normalize: −1…1"));
}

#[test]
fn a_pinned_recipe_and_a_changed_one_fill_a_table_that_sorts_and_saves() {
    let workdir = Workdir::new();
    workdir.paint("pictures/a-green.png", [8, 8], |_, _| [0, 204, 0]);
    workdir.paint("pictures/b-red.png", [8, 8], |_, _| [204, 102, 0]);
    let mut window = Window::open(&workdir, "^tests/fixtures/means_of_four.onnx ~pictures");
    window.click("Page: Compare").click("Pin").click("Channels: BGR").click("Scope: All pictures");
    window
        .see("2 of 2 pictures")
        .see("50.0% same top class")
        .click("Most disagreement first")
        .rest();
    let text = window.text();
    let place_of = |row| text.find(row).unwrap();
    assert!(place_of("Row of b-red.png") < place_of("Row of a-green.png"));
    window
        .click("Comparison menu")
        .click("Save their numbers as CSV…")
        .pick("all.csv", "Save here")
        .see("all.csv.");
    assert_eq!(String::from_utf8(workdir.read("all.csv")).unwrap().lines().count(), 5);
}

#[test]
fn another_model_is_compared_on_the_same_tensor() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "sample:classes");
    window
        .click("Page: Compare")
        .click("Against")
        .click("Another model…")
        .pick("^assets/samples/classes.onnx", "Open it");
    window
        .see("same top class, 0 rank changes")
        .click("Stop comparing with this model")
        .see("Set choices side by side");
}
