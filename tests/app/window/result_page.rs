//! The Result page's room, zoom and verdict, the quiet controls, and the first minute.

use egui::{Event, Key, Modifiers, OutputCommand, vec2};

use super::driver::Window;
use super::layout::workdir_with_photo;
use crate::support::Workdir;

const BRIGHTNESS: &str = "^tests/fixtures/brightness.onnx ~photo.png";

#[test]
fn a_square_result_is_700_points_high_under_its_verdict_and_grows_as_panels_fold() {
    let workdir = workdir_with_photo([512, 512]);
    let mut window = Window::open(&workdir, BRIGHTNESS);
    window.resize(vec2(1440.0, 900.0)).see("Unverified").see("The mask");
    let canvas = window.rect_of("The mask");
    assert!(canvas.size().min_elem() >= 700.0, "{canvas:?}");
    assert!(window.rect_of("Details").bottom() < canvas.top());

    window.click("Left panel").see_no("Inputs").click("Right panel").see_no("More options");
    assert!(window.rect_of("The mask").width() > canvas.width() + 300.0);
}

#[test]
fn the_zoom_is_shown_and_goes_to_the_actual_size_and_back() {
    let workdir = workdir_with_photo([200, 200]);
    let mut window = Window::open(&workdir, BRIGHTNESS);
    window.see("Unverified").rest();
    let fitted = format!("Zoom {:.0}%", window.rect_of("The mask").size().min_elem() / 2.0);
    window.see(&fitted).click("Actual size").see("Zoom 100%").click("Zoom to fit").see(&fitted);
}

#[test]
fn a_held_key_flips_to_the_input_or_the_picture() {
    let workdir = workdir_with_photo([200, 100]);
    let mut window = Window::open(&workdir, BRIGHTNESS);
    for (key, caption) in [(Key::M, "RGB NHWC · scale"), (Key::O, "PNG, 8-bit RGB")] {
        let event = |pressed| Event::Key {
            key,
            physical_key: None,
            pressed,
            repeat: false,
            modifiers: Modifiers::NONE,
        };
        window.see("The mask").event(event(true)).see(caption).see_no("The mask");
        window.event(event(false)).see_no(caption);
    }
}

#[test]
fn what_is_changed_most_is_in_view_in_a_small_window() {
    let workdir = workdir_with_photo([640, 480]);
    let line = "^tests/fixtures/detector.onnx ~photo.png --fit letterbox --labels builtin:coco";
    let mut window = Window::open(&workdir, line);
    window.resize(vec2(1280.0, 720.0)).await_result();
    let screen = window.rest().screen();
    for control in ["Fit", "Channels", "Layout", "Normalize", "View", "Labels", "Threshold", "NMS"]
    {
        assert!(screen.readable_texts().contains(&control), "{control} is out of view");
    }
}

#[test]
fn only_a_default_is_marked_and_its_mark_confirms_it() {
    let workdir = workdir_with_photo([64, 64]);
    let mut window = Window::open(&workdir, &format!("{BRIGHTNESS} --fit crop --normalize raw"));
    window.see("Unverified: the channel order (RGB) is only").see_no("Layout is only a default");
    window.click("Channels is only a default").see_no("Unverified");
    window.click("Reset channels").see("Unverified: the channel order");
}

#[test]
fn a_mean_and_std_can_be_typed_as_levels() {
    let workdir = Workdir::new();
    workdir.paint("red.png", [8, 8], |_, _| [204, 0, 0]);
    let mut window =
        Window::open(&workdir, "^tests/fixtures/means_of_four.onnx ~red.png --activation none");
    window.click("More options").see("channel 0 = R / 255").click("Scale of mean and std: 0…255");
    window.set("Mean of R", 102.0).see("(R − 102) / 255").set("Std of R", 204.0);
    window.see("(R − 102) / 204").see("class 0: 0.50");
    window.click("Scale of mean and std: 0…1").see("(R / 255 − 0.4) / 0.8");
}

#[test]
fn the_palette_sets_a_value() {
    let workdir = workdir_with_photo([64, 64]);
    let mut window = Window::open(&workdir, BRIGHTNESS);
    window.see("The mask").press(Modifiers::COMMAND, Key::K).see("Command to find").step();
    window.event(Event::Text("imagenet".into())).see("Labels: ImageNet");
    window.press(Modifiers::NONE, Key::Enter).see_no("Command to find");
    assert!(window.is_chosen("Normalize: ImageNet"));
}

#[test]
fn a_sample_shows_a_mistake_being_found_and_mended() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "");
    window.see("give wrong results?").click("See a mistake found and mended");
    window.see("apple.jpg\nblueberry 0.9").see("Channels is BGR, but should be RGB.");
    window.click("Use RGB").see("Mended").see("apple.jpg\napple ").see("No findings.");
}

#[test]
fn a_session_reopens_on_its_page() {
    let workdir = workdir_with_photo([64, 64]);
    let mut window = Window::open(&workdir, BRIGHTNESS);
    window.see("The mask").click("Page: Model").click("Section: Tensors").see("Strides");
    window
        .press(Modifiers::COMMAND, Key::S)
        .pick("work.enginescope", "Save here")
        .see("work.enginescope.");
    assert!(Window::open(&workdir, "~work.enginescope").see("Strides").is_chosen("Page: Model"));
}

#[test]
fn the_model_picker_lists_models_whatever_their_names() {
    let workdir = workdir_with_photo([8, 8]);
    workdir.write("weights", workdir.read("^tests/fixtures/brightness.onnx"));
    let mut window = Window::open(&workdir, "");
    window.click("Open a model…").fill("Path", workdir.path("").to_str().unwrap());
    window.click("Open it").see("\nweights\n").see_no("photo.png");
    window.click("All files").see("photo.png");
}

#[test]
#[ignore = "needs Mesa"]
fn the_view_is_copied_as_it_is_zoomed() {
    let workdir = Workdir::new();
    let in_middle = |at| (96..104).contains(&at);
    workdir.paint("photo.png", [200, 200], |x, y| {
        [0, 0, if in_middle(x) && in_middle(y) { 255 } else { 0 }]
    });
    let mut window = Window::open(&workdir, BRIGHTNESS);
    let blue_in_copy = |window: &mut Window| {
        window.rest().click("Save").click("Copy the view").copied(|command| match command {
            OutputCommand::CopyImage(image) => {
                Some(image.pixels().iter().filter(|pixel| **pixel == egui::Color32::BLUE).count())
            }
            _ => None,
        })
    };
    // The inset has the square too, at about its own size.
    window.see("The mask").click("Actual size");
    assert!(blue_in_copy(&mut window) < 200);
    for _ in 0..6 {
        window.press(Modifiers::NONE, Key::Plus);
    }
    let side = 8.0 * 1.5_f32.powi(6);
    assert!((blue_in_copy(&mut window) as f32 / (side * side) - 1.0).abs() < 0.05);
}
