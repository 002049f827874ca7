//! Keypoints, text, embeddings and depth in the window.

use super::driver::Window;
use crate::heads::small_models;
use crate::support::Workdir;

#[test]
#[ignore = "needs Python"]
fn keypoints_are_linked_to_their_list_and_follow_their_controls() {
    let workdir = small_models();
    let mut window = Window::open(&workdir, "~list_yx.onnx ~square.png");
    window.see("17 points, joined as a body · 17 above 0.3");
    window.point("Point 0", [0.5, 0.5]).see("nose     x 106.7, y 32.0");
    window.click("Order: x, y").point("Point 0", [0.5, 0.5]).see("nose     x 32.0, y 106.7");
    window.point("Open", [0.5, 0.5]).set("Threshold", 0.95).see("0 above 0.95");
}

#[test]
#[ignore = "needs Python"]
fn text_is_written_out_with_the_scores_of_the_step_under_the_pointer() {
    let workdir = small_models();
    let mut window = Window::open(&workdir, "~no_ctc.onnx ~ramp.png --labels ~letters.txt");
    window.see("leters").click("Keep repeats").see("letters").see("7 characters in 16 steps");
    window.point("The text", [0.52, 0.5]).see("step 8     blank ");
}

#[test]
#[ignore = "needs Python"]
fn a_depth_map_has_a_range_a_threshold_and_values_under_the_pointer() {
    let workdir = small_models();
    let mut window = Window::open(&workdir, "~depth.onnx ~ramp.png");
    window.see("percentiles 2 to 98").set("Percentile", 0.0).see("0 to 19.80, all values");
    window.set("Threshold", 14.9).see("25.0% above 14.9");
    window.click("Place: Over").see("Opacity");
    window.point("The depth", [0.505, 0.5]).see("value 10");
}

#[test]
fn any_list_can_be_shown_as_an_embedding_among_the_other_pictures() {
    let workdir = Workdir::new();
    for (name, colour) in [("red", [255, 0, 0]), ("blue", [0, 0, 255]), ("rust", [204, 153, 0])] {
        workdir.paint(&format!("{name}.png"), [8, 8], |_, _| colour);
    }
    let mut window = Window::open(&workdir, "^tests/fixtures/means_of_four.onnx ~red.png");
    window.click("View").click("Embedding").see("3 values, norm 1").see("Add more pictures");
    // The cosine between red and (0.8, 0.6, 0) is 0.8.
    window.drop_files("~rust.png ~blue.png").see("Nearest, by cosine").see("0.800");
    window.click("Near: blue.png").see_no("0.800");
    window.point("The cosines", [0.62, 0.37]).see("red.png and rust.png     cosine 0.8000");
}
