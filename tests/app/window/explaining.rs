//! The Explain, Tensors and Code pages.

use super::driver::Window;
use crate::support::Workdir;

const APPLE: &str = "^assets/samples/classes/apple.jpg";

#[test]
fn a_dropped_tensor_is_explained_beside_the_intended_one_with_both_results() {
    let workdir = Workdir::new();
    workdir.json(&format!("prepare {APPLE} -o mine.npy --model sample:classes --channels bgr"));
    let mut window = Window::open(&workdir, "sample:classes");
    window
        .click("Page: Debug")
        .see("np.save(")
        .drop_files("mine.npy")
        .see("with 1 difference")
        .see("BGR, not RGB");
    window.see("Your result").see("blueberry 0.").see("The difference");
    window.click("Channels: BGR").see("made as intended").click("lemon.jpg").see("No match");
}

#[test]
fn a_tensor_that_cannot_fit_says_so_in_numbers() {
    let workdir = Workdir::new();
    workdir.json(&format!(
        "prepare {APPLE} -o large.bin --size 100x100 --fit crop --normalize imagenet"
    ));
    Window::open(&workdir, "sample:classes ~large.bin")
        .see("It is 100×100, not 96×96")
        .see("30,000 values will not go into 27,648");
}

#[test]
fn a_saved_output_opens_with_no_model_and_no_picture() {
    let workdir = Workdir::new();
    workdir.json("run sample:mask sample:mask/citrus.jpg --out .");
    let file = std::fs::read_dir(workdir.path("."))
        .unwrap()
        .flatten()
        .map(|entry| entry.path())
        .find(|path| path.extension().is_some_and(|ending| ending == "npy"));
    std::fs::rename(file.unwrap(), workdir.path("mine.npy")).unwrap();
    Window::open(&workdir, "~mine.npy")
        .see("The mask")
        .see("your saved mine.npy")
        .click("View")
        .click("Tensor")
        .see("The tensor");
}

#[test]
fn the_tensors_page_works_out_the_pointed_values_offset_in_a_batch() {
    let workdir = Workdir::new();
    workdir.paint("a.png", [8, 8], |_, _| [0; 3]);
    workdir.paint("b.png", [8, 8], |_, _| [0, 51, 0]);
    let mut window = Window::open(&workdir, "^tests/fixtures/means_of_four.onnx ~a.png ~b.png");
    window
        .click("b.png")
        .click("Page: Model")
        .click("Section: Tensors")
        .see("4 items of 768 bytes")
        .see("at byte 2,304");
    window
        .point("The values", [0.51, 0.51])
        .see("[1, 1, 4, 4]\n")
        .see("1×192 + 1×64 + 4×8 + 4 = 292\n")
        .see("1,168\n")
        .see("0.200\n");
    window.click("Show it reshaped, not transposed").see("The reshaped values");
}

#[test]
fn the_code_follows_the_recipe_and_is_saved_with_what_it_names() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "sample:classes");
    window
        .click("Page: Code")
        .see("def preprocess(")
        .click("Channels: BGR")
        .see("pixels[..., ::-1]");
    window
        .click("Target: trtexec")
        .see("--loadInputs")
        .click("Save…")
        .pick("go.sh", "Save here")
        .see("go.sh.");
    assert_eq!(workdir.read("go.input0.bin").len(), 3 * 96 * 96 * 4);
}

#[test]
fn a_difference_from_a_mere_default_says_so_and_can_be_adopted() {
    let workdir = Workdir::new();
    let model = "^tests/fixtures/brightness.onnx";
    workdir.json(&format!("prepare {APPLE} -o mine.npy --model {model} --normalize signed"));
    let mut window = Window::open(&workdir, &format!("{model} {APPLE} ~mine.npy"));
    assert!(
        window
            .see("only a default")
            .click("Take my tensor's recipe")
            .see("made as intended")
            .is_chosen("Normalize: −1…1")
    );
}

#[test]
fn undivided_levels_are_a_fault_even_beside_a_default() {
    let workdir = Workdir::new();
    let model = "^tests/fixtures/brightness.onnx";
    // Each constant is 0.5 divided by 255.
    let halves = ["0.00196078"; 3].join(",");
    let flags = format!("--model {model} --mean {halves} --std {halves}");
    workdir.json(&format!("prepare {APPLE} -o mine.npy {flags}"));
    Window::open(&workdir, &format!("{model} {APPLE} ~mine.npy"))
        .see("never divided by 255")
        .see_no("yours is right")
        .see_no("Take my tensor's recipe")
        .click("Normalize: −1…1")
        .see("A mistake that both make is not listed");
}

#[test]
fn a_fault_of_the_intended_recipe_is_shown_with_its_fix() {
    let workdir = Workdir::new();
    let model = "^tests/fixtures/brightness.onnx";
    workdir.json(&format!("prepare {APPLE} -o mine.npy --model {model} --layout nchw"));
    Window::open(&workdir, &format!("{model} {APPLE} ~mine.npy --layout nchw"))
        .see("made as intended")
        .see("The intended result is in doubt too")
        .click("Use NHWC")
        .see("The values are in NCHW order")
        .see_no("in doubt too");
}

#[test]
fn a_generated_image_can_be_seen_reshaped_in_one_click() {
    let workdir = Workdir::new();
    Window::open(&workdir, "sample:image")
        .click("See it reshaped, not transposed")
        .see("The reshaped values");
}
