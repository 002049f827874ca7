//! The controls for edges, rounding and padding.

use super::driver::Window;
use crate::support::Workdir;

#[test]
fn edges_from_a_file_show_in_the_controls_and_can_be_changed() {
    let workdir = Workdir::new();
    workdir.paint("wide.png", [60, 40], |_, _| [255; 3]);
    workdir.write("recipe.toml", "version = 2\nshortest-edge = 80\nlongest-edge = 200");
    let line = "^tests/fixtures/blend.onnx ~wide.png --input second=1 --input gains=1";
    let mut window = Window::open(&workdir, &format!("{line} --recipe ~recipe.toml"));
    window.see("120×80").set("Long edge", 90.0).see("90×60");
    window.click("Scale first").click("To a size").set("Resize width", 30.0).see("30×256");
    window.click("Keep ratio").click("Inside").see("30×20");
    window.click("Fit: Letterbox").set("Multiple", 16.0).see("32×32");
    window.click("Normalize: −1…1").set("Padding", 0.0).see("Values from -1 to 1");
    window.click("Pad with").click("Zeros, after normalizing").see("Values from 0 to 1");
}
