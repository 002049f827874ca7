//! The Speed page, and what a change costs.

use super::driver::Window;
use crate::support::Workdir;

const MEANS: &str = "^tests/fixtures/means_of_four.onnx";

#[test]
fn the_speed_page_times_the_model_unasked_and_then_a_second_one_beside_it() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, MEANS);
    window
        .click("Page: Model")
        .click("Section: Speed")
        .see("300 runs after a warm-up")
        .see("Only a batch of 4")
        .see("needs an engine");
    window.click("Against").click("Another model…").pick("^assets/samples/classes.onnx", "Open it");
    window.see("times as long as").click("Histogram of compute").rest();
}

#[test]
fn a_new_threshold_or_opacity_needs_no_worker() {
    let workdir = Workdir::new();
    workdir.paint("ramp.png", [100, 10], |x, _| [(x * 255 / 99) as u8; 3]);
    let mut window = Window::with_worker_after(
        &workdir,
        "echo $$ >>pid",
        "^tests/fixtures/brightness.onnx ~ramp.png",
    );
    window.see("class 1 covers 50.0%").await_result();
    super::faults::signal(&workdir, "KILL");
    window.set("Opacity", 0.2).set("Threshold", 0.75).see("class 1 covers 25.0%").rest();
    assert_eq!(String::from_utf8(workdir.read("pid")).unwrap().lines().count(), 1);
}
