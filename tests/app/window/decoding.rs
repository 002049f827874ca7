//! Boxes, any tensor, findings and their fixes, and other tools' recipes.

use super::driver::Window;
use crate::support::Workdir;

const DETECTOR: &str = "^tests/fixtures/detector.onnx ~square.png";

fn workdir() -> Workdir {
    let workdir = Workdir::new();
    workdir.paint("square.png", [64, 64], |x, _| [4 * x as u8, 102, 0]);
    workdir
}

#[test]
fn boxes_follow_the_threshold_and_nms_and_their_table_is_linked_to_the_drawing() {
    let workdir = workdir();
    let mut window = Window::open(&workdir, DETECTOR);
    window
        .see("20 rows · 3 above 0.25 · 2 after NMS")
        .point("Fit: Letterbox", [0.5, 0.5])
        .see("Its Ultralytics metadata implies it.");
    window.point("Box 1", [0.5, 0.5]).see("pea (class 0)     corners 8, 20, 16, 28");
    window.point("The boxes", [0.5, 0.5]).see("cat's toy (class 1)     corners 16, 24, 48, 40");
    assert!(window.is_chosen("Box 0"));
    window
        .point("Open", [0.5, 0.5])
        .set("NMS", 1.0)
        .see("3 after NMS")
        .set("Threshold", 0.85)
        .see("1 above 0.85");
    window
        .click("Axes: Box by box")
        .see("6 rows")
        .see("axes are likely swapped")
        .click("Reset axes")
        .see("20 rows");
}

#[test]
fn each_output_keeps_its_own_decoding() {
    let workdir = workdir();
    let mut window = Window::open(&workdir, DETECTOR);
    window
        .click("View")
        .click("Tensor")
        .see("This plane, 6 down by 20 across")
        .click("Output tensor")
        .click("mean")
        .see("Top 1 of 1 class");
    window.click("Output tensor").click("boxes").see("This plane, 6 down by 20 across");
}

#[test]
fn any_two_axes_of_a_tensor_can_be_drawn() {
    let workdir = workdir();
    let mut window =
        Window::open(&workdir, "^tests/fixtures/outside_weights.onnx ~square.png --view tensor");
    window.set("Axis 1", 1.0).see("This plane, 8 down by 8 across: 1.200 to 1.200");
    window.point("The tensor", [0.51, 0.51]).see("[0, 1, 4, 4] at offset 100     1.200");
    window
        .point("Open", [0.5, 0.5])
        .click("Rows")
        .click("Axis 1, of 3")
        .see("This plane, 3 down by 8 across");
}

#[test]
fn a_finding_is_mended_with_one_click() {
    let workdir = workdir();
    workdir.write("short.txt", "apple\nbanana\nblueberry\nlemon\nlime\norange\nplum");
    let mut window = Window::open(&workdir, "sample:mask --layout nhwc --labels ~short.txt");
    window
        .click("Use NCHW")
        .see_no("scrambled")
        .see("banana covers")
        .see("8 classes, but the list has 7 labels");
    window.click("Start the labels at class 1").see("No findings.").see("apple covers 7.0%");
}

#[test]
fn a_recipe_beside_the_model_is_offered_and_its_unused_keys_are_listed() {
    let workdir = workdir();
    workdir.write("means.onnx", workdir.read("^tests/fixtures/means_of_four.onnx"));
    workdir.write(
        "preprocessor_config.json",
        r#"{"image_mean": 0.5, "image_std": 0.5, "do_pad": true}"#,
    );
    let mut window = Window::open(&workdir, "~means.onnx ~square.png");
    window
        .click("Use preprocessor_config.json")
        .see("Not applied: do_pad.")
        .see("Values from -1 to");
    assert!(window.is_chosen("Normalize: −1…1"));
}

#[test]
#[ignore = "needs the test data"]
fn every_graph_and_model_shows_its_view_with_no_decoding_flags() {
    let workdir = Workdir::new();
    let style = format!("--multiple 4 --input style_weights=1{}", ",0".repeat(25));
    for (model, recipe, view) in [
        ("graphs/bright_points", "", "View: Tensor"),
        ("graphs/class_map_batch4", "", "View: Mask"),
        ("graphs/half_io", "", "View: Image"),
        ("graphs/half_overflow", "", "View: Image"),
        ("graphs/nhwc_features", "", "View: Tensor"),
        ("graphs/nhwc_two_classes", "--normalize raw", "View: Classes"),
        ("graphs/red_mask_1024", "", "View: Mask"),
        ("graphs/sepia_512", "", "View: Image"),
        ("graphs/shape_input", "--input size=48,96", "View: Image"),
        ("graphs/tint", "", "View: Image"),
        ("graphs/two_outputs", "", "View: Mask"),
        ("graphs/uint8_input", "--normalize raw", "View: Image"),
        ("models/deeplabv3_dm05_voc_argmax", "--normalize raw", "View: Mask"),
        ("models/deeplabv3_dm05_voc_logits", "--normalize signed", "View: Mask"),
        ("models/esrgan_slim_x4", "--normalize raw --size 96x96", "View: Image"),
        ("models/mobilenet_v1_050_160_nhwc", "--normalize signed", "View: Classes"),
        ("models/multistyle26", &style, "View: Image"),
        ("models/resnet18", "--recipe @configs/resnet18.timm.json", "View: Classes"),
        ("models/selfie_segmentation", "", "View: Mask"),
        ("models/ultraface_rfb320", "--normalize signed", "View: Boxes"),
        (
            "models/yolox_nano",
            "--channels bgr --normalize raw --fit letterbox --pad-align top-left",
            "View: Boxes",
        ),
    ] {
        let mut flags = recipe.to_owned();
        // Only a recipe that is stated in full gets a tick.
        for (flag, usual) in [("--channels", "rgb"), ("--normalize", "unit"), ("--fit", "stretch")]
        {
            if !recipe.contains(flag) && !recipe.contains("--recipe") {
                flags = format!("{flags} {flag} {usual}");
            }
        }
        let mut window =
            Window::open(&workdir, &format!("@{model}.onnx @photos/astronaut.png {flags}"));
        let verdict = if view == "View: Tensor" { "I cannot tell how" } else { "No findings." };
        window.see(verdict).see(&view.replace(": ", "\n"));
    }
}
