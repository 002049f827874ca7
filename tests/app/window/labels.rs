//! Built-in class names.

use super::driver::Window;
use crate::support::{Workdir, eventually};

#[test]
fn built_in_names_can_be_chosen_for_any_model() {
    let workdir = Workdir::new();
    let mut window = Window::open(&workdir, "sample:classes");
    window.click("Built-in names").click("Cityscapes").see("19 from Cityscapes");
    window.see("but the list has 19 labels");
}

#[test]
#[ignore = "needs the test data"]
fn names_are_offered_for_a_count_that_fits_and_are_remembered() {
    let workdir = Workdir::new();
    let line = "@models/mobilenet_v1_050_160_nhwc.onnx @photos/chelsea.png --normalize signed";
    let mut window = Window::open(&workdir, line);
    window.see("1,001 classes with no names").see("class 286").click("Use ImageNet's names");
    window.see("Egyptian cat").see_no("with no names");
    assert!(eventually(|| {
        window.step();
        let saved = std::fs::read_dir(workdir.path("config/enginescope/models"));
        let mut texts = saved.into_iter().flatten().flatten().map(|file| file.path());
        texts.any(|path| std::fs::read_to_string(path).is_ok_and(|text| text.contains("builtin")))
    }));
    Window::open(&workdir, line).see("1,001 from ImageNet").see("Egyptian cat");
}
