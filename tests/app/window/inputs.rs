//! The editors for extra inputs.

use super::driver::Window;
use crate::support::Workdir;

#[test]
fn unset_inputs_are_asked_for_and_take_numbers_and_a_picture_with_its_own_recipe() {
    let workdir = Workdir::new();
    workdir.paint("black.png", [8, 8], |_, _| [0; 3]);
    workdir.paint("red.png", [8, 8], |_, _| [255, 0, 0]);
    let mut window = Window::open(
        &workdir,
        "^tests/fixtures/blend.onnx ~black.png --view image --resizer opencv-area",
    );
    window.see("needs \"second\" (float32 1×3×height×width) and \"gains\"");
    window.fill("Values of gains", "0.5, 1, 0.25").see_no("and \"gains\"");
    window.click("Source of second").click("A .npy file or a picture").pick("red.png", "Open it");
    window
        .see("values from 0 to 0.500")
        .click("Its recipe")
        .point("Resizer is only a default", [0.5, 0.5])
        .see("Default: the same as the first picture's.");
}

#[test]
fn a_well_known_input_is_prefilled_in_plain_sight() {
    let workdir = Workdir::new();
    workdir.paint("wide.png", [16, 3], |_, _| [0; 3]);
    let mut window = Window::open(&workdir, "^tests/fixtures/sizes.onnx ~wide.png");
    window
        .see("Fed as int64 1×2: 16, 3")
        .point("Source of orig_target_sizes", [0.5, 0.5])
        .see("RT-DETR");
    window
        .click("Source of orig_target_sizes")
        .click("Picture height, width")
        .see("Fed as int64 1×2: 3, 16");
}
