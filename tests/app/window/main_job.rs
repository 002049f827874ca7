//! Open, drop, change the recipe, read the result.

use egui::{Color32, ColorImage, Event, Key, Modifiers};

use super::driver::Window;
use crate::support::{Workdir, eventually};

const MEANS: &str = "^tests/fixtures/means_of_four.onnx";
const BRIGHTNESS: &str = "^tests/fixtures/brightness.onnx";

#[test]
fn a_sample_is_one_click_away_and_goes_wrong_with_the_channel_order() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "");
    window
        .click("Classes sample")
        .see("apple 0.")
        .see("batch × 3 × 96 × 96")
        .see("5 pictures in 5 runs");
    window
        .click("Channels: BGR")
        .see("Channels is BGR, but should be RGB.")
        .see("blueberry 0.")
        .see_no("apple 0.");
    window.click("Reset channels").see("apple 0.").rest();
}

#[test]
fn a_dropped_model_picture_and_labels_give_named_classes() {
    let workdir = Workdir::new();
    workdir.paint("orange.png", [30, 20], |_, _| [204, 102, 0]);
    workdir.write("names.txt", "redness\ngreenness\nblueness");
    let mut window = Window::open(&workdir, "");
    window.drop_files(MEANS).see("Drop pictures").see("4 × 3 × 8 × 8").see("linear · 3 KiB");
    window
        .drop_files("orange.png")
        .see("class 0: 0.80")
        .drop_files("names.txt")
        .see("redness 0.80");
    window.click("Channels: BGR").see("blueness 0.80");
    window.click("Normalize: −1…1").see("Values from -1 to 0.600");
}

#[test]
fn arrow_keys_step_through_a_folder_and_pictures_can_be_pasted() {
    let workdir = Workdir::new();
    workdir.paint("folder/2.png", [20, 10], |_, _| [255, 0, 0]);
    workdir.paint("folder/10.png", [30, 10], |_, _| [0, 255, 0]);
    let mut window = Window::open(&workdir, &format!("{MEANS} ~folder"));
    window.see("\n20×10\n").press(Modifiers::NONE, Key::ArrowRight).see("\n30×10\n");
    window.press(Modifiers::NONE, Key::ArrowLeft).see("\n20×10\n");
    let blue = ColorImage::filled([7, 5], Color32::BLUE);
    window.event(Event::PasteImage(blue.into())).see("\n7×5\n").see("class 2: 1.00");
}

#[test]
fn a_mask_has_a_legend_a_threshold_and_linked_values_under_the_pointer() {
    let workdir = Workdir::new();
    workdir.paint("bands.png", [16, 16], |x, _| [[204, 153, 51, 51][x as usize / 4]; 3]);
    let mut window = Window::open(&workdir, &format!("{BRIGHTNESS} ~bands.png"));
    window
        .see("class 1 covers 50.0%")
        .set("Threshold", 0.7)
        .see("class 1 covers 25.0%")
        .see("\n75.0%\n");
    window.point("The mask", [0.51, 0.51]).see("x 8, y 8     class 0, from 0.200");
    window
        .click("Arrangement: Split")
        .point("The mask", [0.51, 0.51])
        .see("x 8, y 8     R 51    G 51    B 51");
    window.see("x 8, y 8     R 0.200").see("x 8, y 8     class 0, from 0.200");
}

#[test]
fn a_layout_that_contradicts_the_shape_is_a_finding() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "sample:mask");
    window.see("No findings.").click("Layout: NHWC").see("the model sees a scrambled picture");
}

#[test]
fn a_generated_image_has_a_wipe_and_a_range_to_override() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "sample:image");
    window.see("read as 0…1").see("Wipe").click("Range: 0…255").see("read as 0…255");
    window.click("View").click("Tensor").see("whole tensor");
}

#[test]
fn results_and_the_recipe_are_saved_through_the_picker() {
    let workdir = Workdir::new();
    workdir.paint("left.png", [32, 16], |x, _| [if x < 8 { 255 } else { 0 }; 3]);
    let mut window = Window::open(&workdir, "~left.png --fit crop");
    window.see("float32 1×3×16×32").click("Open a model…").pick(BRIGHTNESS, "Open it");
    window.click("Fit: Stretch").see("class 1 covers 25.0%").click("Channels: BGR").rest();
    for (command, file) in [
        ("Save the mask or image alone…", "mask.png"),
        ("Save the output as .npy…", "output.npy"),
        ("Save the recipe…", "recipe.toml"),
    ] {
        window.click("Save").click(command).pick(file, "Save here").see(&format!("{file}."));
    }
    assert!(
        workdir
            .picture("mask.png")
            .into_luma8()
            .enumerate_pixels()
            .all(|(x, _, class)| class[0] == u8::from(x < 8))
    );
    assert_eq!(workdir.npy::<f32>("output.npy").0, [1, 1, 16, 16]);
    assert_eq!(
        workdir.json("prepare left.png -o in.npy --recipe recipe.toml")[0]["recipe"]["channels"],
        "bgr"
    );

    workdir.write("kept.png", "mine");
    window
        .click("Save")
        .click("Save the result at full size…")
        .fill("Path", workdir.path("kept.png").to_str().unwrap());
    window.press(Modifiers::NONE, Key::Enter).see("That file is there already.").click("Cancel");
    assert_eq!(workdir.read("kept.png"), b"mine");

    window
        .click("Save")
        .click("Save every picture's results…")
        .pick("all", "Choose this folder")
        .see("Saved in");
    assert_eq!(workdir.read("all/left.mask.png"), workdir.read("mask.png"));
}

#[test]
fn a_model_is_in_the_recent_list_at_the_next_launch() {
    let workdir = Workdir::new();
    Window::open(&workdir, BRIGHTNESS).see("Drop pictures");
    assert!(eventually(|| workdir.path("config/enginescope/settings.toml").exists()));
    Window::open(&workdir, "").click("brightness.onnx").see("1 × 16 × 16 × 3");
}
