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
    window.see("5 pictures in 5 runs").see_no("apple 0.");
    window
        .click("Page: Compare")
        .click("Find the recipe")
        .see("No winner")
        .click("Adopt RGB, ImageNet")
        .click("Page: Result");
    assert!(window.see("apple 0.").see("lemon 0.").see("orange 0.").is_chosen("Channels: RGB"));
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
        .see("Canvas of Caffe");
    window.click("Arrangement").click("Wipe: −1…1").see_no("Canvas of Caffe").see("\nWipe\n");
    window.click("Layer: Input difference").see("Largest difference 1\n");
    window.click("Arrangement").click("Side by side").click("Adopt −1…1").see("Adopt 0…1");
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

#[test]
fn the_pixels_that_changed_class_are_counted_and_maps_share_one_scale() {
    let workdir = Workdir::new();
    workdir.paint("bands.png", [16, 16], |x, _| [[230, 153, 0, 0][x as usize / 4]; 3]);
    let mut window =
        Window::open(&workdir, "^tests/fixtures/brightness.onnx ~bands.png --activation none");
    // On −1…1 the band of 153 falls from 0.6 to 0.2, below the threshold.
    window.click("Page: Compare").click("Normalizations").click("Layer: Changes");
    window
        .see("25.0% changed: 25.0% lost\n")
        .see("No pixel has changed class")
        .see("Lost to the background");
    // The brightest band is 230 as stored, and 0.902 on 0…1.
    window.click("Layer: Input difference").see("Largest difference 1\n").see("\n229.1\nOne scale");
}

#[test]
fn the_choice_that_matters_most_is_named() {
    let workdir = Workdir::new();
    workdir.paint("pictures/red.png", [8, 8], |_, _| [204, 102, 0]);
    workdir.paint("pictures/blue.png", [8, 8], |_, _| [0, 102, 204]);
    let mut window = Window::open(&workdir, "^tests/fixtures/means_of_four.onnx ~pictures");
    // Scaling all channels alike leaves the brightest on top, and swapping them does not.
    window.see("Top 3").click("Page: Compare").click("Which choice matters most?");
    window
        .see("Channels matters most on these 2 pictures.")
        .see("Channels (BGR): 0.0% same top class");
}

#[test]
fn boxes_that_were_lost_or_gained_are_counted() {
    let workdir = Workdir::new();
    workdir.paint("wide.png", [128, 64], |_, _| [0; 3]);
    let mut window = Window::open(&workdir, "^tests/fixtures/detector.onnx ~wide.png");
    // The model gives the same two boxes for any input, 16 and 8 of its rows high. Without the 16
    // rows of padding above, neither overlaps its counterpart.
    window.see("2 after NMS").click("Page: Compare").click("Pin").click("Align: Top left");
    window.click("Layer: Changes").see("2 lost, 2 gained, 0 moved, 0 in place");
    window
        .click("Align: Centre")
        .click("Channels: BGR")
        .see("0 lost, 0 gained, 0 moved, 2 in place");
}

#[test]
fn a_box_that_still_overlaps_its_counterpart_has_moved() {
    let workdir = Workdir::new();
    workdir.paint("wide.png", [64, 60], |_, _| [0; 3]);
    let mut window = Window::open(&workdir, "^tests/fixtures/detector.onnx ~wide.png");
    // Two rows of padding leave the boxes an IoU of 14/18 and 6/10.
    window.see("2 after NMS").click("Page: Compare").click("Pin").click("Align: Top left");
    window.click("Layer: Changes").see("0 lost, 0 gained, 2 moved, 0 in place");
    // 1 − (14/18 + 6/10) / 2
    window.click("Scope: All pictures").see("disagreement 0.31");
}

#[test]
fn a_top_class_that_loses_its_confidence_disagrees() {
    let workdir = Workdir::new();
    workdir.paint("red.png", [8, 8], |_, _| [255, 0, 0]);
    let line = "^tests/fixtures/means_of_four.onnx ~red.png --activation softmax";
    let mut window = Window::open(&workdir, line);
    // The softmax of [1, 0, 0] starts with 0.576, and that of [1, −1, −1] with 0.787.
    window.see("Top 3").click("Page: Compare").click("Pin").click("Normalize: −1…1");
    window.see("confidence 0.21 apart").click("Scope: All pictures").see("disagreement 0.21");
}

#[test]
fn outputs_that_lie_differently_on_the_picture_are_not_subtracted() {
    let workdir = Workdir::new();
    workdir.paint("wide.png", [32, 16], |x, _| [8 * x as u8; 3]);
    let mut window = Window::open(&workdir, "^tests/fixtures/brightness.onnx ~wide.png");
    window.see("The mask").click("Page: Compare").click("Pin").click("Normalize: −1…1");
    window.click("Layer: Output difference").see("Largest difference");
    window.click("Pin").click("Fit: Letterbox").see("No map");
}
