//! The Activations page, and the ways that lead to it.

use super::driver::Window;
use crate::support::Workdir;

#[test]
fn an_overflow_is_found_looked_at_and_mended() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "^tests/fixtures/overflow.onnx sample:image");
    window.await_result();
    window.click("Page: Model").click("Section: Activations").see("The outputs are finite");
    window.see("and float16 ends at 65504. Simulate float16");
    window.see("3 channels").click("Draw: Over the picture").see("The largest absolute value");
    window
        .click("Compare with: As float16")
        .see("\"grow\" (Div) overflows in float16")
        .see("simulation");
    window.click("Go to shrink").see("Mul · float32 1×3×16×16");
    window.click("Mend it for float16").see("Keep 2 nodes in float32").see("On 3 pictures");
    window.see("no float16 at all. Build the original, without the FP16 switch.");
    window.click("Save the mended model…").pick("~mended.onnx", "Save here").see("Saved").rest();
    let line = "compare ^tests/fixtures/overflow.onnx sample:image --against mended.onnx --tolerance 0.001";
    assert_eq!(workdir.call(line).status, 0);
}

#[test]
fn two_models_that_differ_lead_to_the_layer_in_one_click() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "^tests/fixtures/leaky.onnx sample:image/coffee.jpg");
    window.await_result();
    window.click("Page: Compare").click("Against").click("Another model…");
    window.pick("^tests/fixtures/leakier.onnx", "Open it").see("The two models' outputs differ");
    window.click("Find the layer").see("first jumps at \"leak\"").see("alpha is 0.1 here").rest();
}

#[test]
fn a_model_that_is_opened_from_the_page_is_compared_at_once() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "^tests/fixtures/leaky.onnx sample:image/coffee.jpg");
    window.await_result();
    window.click("Page: Model").click("Section: Activations").click("Another model…");
    window.pick("^tests/fixtures/leakier.onnx", "Open it").see("first jumps at \"leak\"").rest();
}

#[test]
fn nan_leads_to_the_node_where_it_begins() {
    let workdir = Workdir::new();
    let mut window =
        Window::open(&workdir, "^tests/fixtures/negative_root.onnx sample:image/coffee.jpg");
    window.see("are NaN or infinite").click("Find the layer").see("begin at \"b\" (Sqrt)").rest();
}
