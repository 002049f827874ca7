//! Every page at two sizes: no control leaves its panel, and no number or shape is cut off.

use egui::{Event, Key, Modifiers, Vec2, vec2};

use super::driver::Window;
use super::replay::ReplayedEngine;
use crate::support::Workdir;

const SIZES: [Vec2; 2] = [vec2(1280.0, 720.0), vec2(1440.0, 900.0)];
/// Further than any list is long.
const TO_THE_END: f32 = 1e6;

const NORMALIZATIONS: [&str; 6] = [
    "Normalize: 0…1",
    "Normalize: 0…255",
    "Normalize: −1…1",
    "Normalize: ImageNet",
    "Normalize: CLIP",
    "Normalize: Caffe",
];

/// A walk through the window. It fails at its end, with the faults of all the pages on the way.
struct Tour<'a> {
    window: Window<'a>,
    faults: Vec<String>,
}

impl<'a> Tour<'a> {
    fn of(window: Window<'a>) -> Self {
        Self { window, faults: Vec::new() }
    }

    /// Checks what is on show at each size, and again with each long list scrolled to its end.
    #[track_caller]
    fn check(&mut self, page: &str) {
        for size in SIZES {
            let screen = self.window.resize(size).rest().screen();
            let mut faults = screen.faults();
            if page != "Code" {
                faults.extend(screen.readable_texts().into_iter().filter_map(terminal_wording));
            }
            for place in screen.places_to_scroll() {
                for fault in self.window.scroll(place, TO_THE_END).screen().faults() {
                    if !faults.contains(&fault) {
                        faults.push(fault);
                    }
                }
                self.window.scroll(place, -TO_THE_END);
            }
            for fault in faults {
                self.faults.push(format!("{page} at {}×{}: {fault}", size.x, size.y));
            }
        }
    }

    /// Waits for the model's result first.
    #[track_caller]
    fn check_result(&mut self, page: &str) {
        self.window.await_result();
        self.check(page);
    }

    /// Visits every page with a model and a picture, and ends on Speed.
    #[track_caller]
    fn check_every_page(&mut self) {
        self.check_result("Result");
        self.window.click("More options").see("Mean of R");
        self.check("Result with more options");

        for arrangement in ["Arrangement: Split", "Arrangement: Grid"] {
            self.window.click(arrangement);
            self.check(arrangement);
        }

        self.window.click("Page: Compare").see("Channel orders");
        self.check("Compare with no variants");
        self.window.click("Normalizations").see("Adopt Caffe");
        self.check("Compare as cards");
        for layer in ["Layer: Changes", "Layer: Output difference", "Layer: Input difference"] {
            self.window.click_if_there(layer);
            self.check(layer);
        }
        self.window.click("Scope: All pictures").see("Row of");
        self.check("Compare as a table");
        self.window.click("Scope: Scores");
        self.check("Scores with no truth");
        self.window
            .click("Scope: All pictures")
            .click("Vary")
            .click("Which choice matters most?")
            .see("Channels (BGR): ");
        self.check("Compare with each choice varied");

        self.window.click("Page: Debug").see("np.save(");
        self.check("Explain with no tensor");
        self.window.click("Page: Model").click("Section: Tensors").see("Strides");
        self.check("Tensors");
        self.window.click("Page: Code").see("def preprocess(");
        self.check("Code");
        self.window.click("Page: Model").see("Search the layers");
        self.check("Model");
        self.window.click("Section: Activations");
        if self.window.text().contains(".engine") {
            self.window.see("An engine shows only its outputs");
        } else {
            self.window.see("The outputs are finite");
            self.window.click("Compare with: As float16").see("This is a simulation").see("Zoom");
        }
        self.check("Activations");
        self.window.click("Page: Model").click("Section: Speed").see("after a warm-up");
        self.check("Speed");
    }
}

impl Drop for Tour<'_> {
    fn drop(&mut self) {
        let report = self.faults.join("\n");
        if std::thread::panicking() {
            eprintln!("{report}");
        } else {
            assert!(self.faults.is_empty(), "the layout has faults:\n{report}");
        }
    }
}

/// Backticks, flags and exponents such as `e0` belong to the command line.
fn terminal_wording(text: &str) -> Option<String> {
    let outside_commands = text.split(['“', '”']).step_by(2);
    let is_at_fault = |word: &str| {
        let mantissa = word.trim_end_matches(['.', ',']).strip_suffix("e0");
        word.contains('`')
            || word.starts_with("--")
            || mantissa.is_some_and(|own| own.parse::<f64>().is_ok())
    };
    let word = outside_commands.flat_map(str::split_whitespace).find(|word| is_at_fault(word))?;
    Some(format!("{text:?} has {word:?}"))
}

/// A workdir with `photo.png`. A replayed engine answers only for the sizes that were recorded.
pub fn workdir_with_photo(size: [u32; 2]) -> Workdir {
    let workdir = Workdir::new();
    workdir.paint("photo.png", size, |x, y| [x as u8, y as u8, (x + y) as u8]);
    workdir
}

#[test]
fn every_page_fits_with_classes() {
    let workdir = Workdir::new();
    Tour::of(Window::open(&workdir, "sample:classes")).check_every_page();
}

#[test]
fn every_page_fits_with_a_mask() {
    let workdir = workdir_with_photo([640, 480]);
    Tour::of(Window::open(&workdir, "^tests/fixtures/brightness.onnx ~photo.png"))
        .check_every_page();
}

#[test]
fn every_page_fits_with_boxes() {
    let workdir = workdir_with_photo([640, 480]);
    Tour::of(Window::open(&workdir, "^tests/fixtures/detector.onnx ~photo.png")).check_every_page();
}

#[test]
fn a_recording_and_its_dialog_fit() {
    let workdir = Workdir::new();
    let mut tour =
        Tour::of(Window::open(&workdir, "^tests/fixtures/formats/recording-1.recording"));
    tour.window.see("What the model gave");
    tour.check("A recording");
    tour.window.click("Record a program…").see("Folder to run it in");
    tour.check("Record a program");
}

#[test]
fn scores_fit_for_classes_and_for_boxes() {
    let workdir = crate::score::colour_folders(8);
    workdir.write("t.csv", "red0.png,red\nodd.png,red\ngreen0.png,green\nblue0.png,mauve");
    workdir.write("labels/odd.txt", "1 0.5 0.5 0.5 0.25\n0 0.8 0.8 0.1 0.1");
    for files in ["means_of_four.onnx ~set ~names.txt ~t.csv", "detector.onnx ~set ~labels"] {
        let mut tour = Tour::of(Window::open(&workdir, &format!("^tests/fixtures/{files}")));
        tour.check_result("Result with a truth");
        tour.window.click("Page: Compare").click("Normalizations").click("Scope: Scores");
        tour.window.see("Scored: odd.png");
        tour.check("Scores");
    }
}

#[test]
fn every_page_fits_with_an_engine_of_two_profiles() {
    let workdir = workdir_with_photo([192, 128]);
    let engine = ReplayedEngine::start(&workdir, "esrgan_slim_x4");
    let mut tour = Tour::of(engine.open(&workdir, "~photo.png"));
    tour.check_every_page();
    tour.window.press(Modifiers::COMMAND, Key::Comma).see("compute capability");
    tour.check("Runtimes with a GPU");
}

#[test]
fn every_page_fits_with_an_engine_of_two_inputs() {
    let workdir = workdir_with_photo([256, 256]);
    let engine = ReplayedEngine::start(&workdir, "multistyle26");
    let mut tour = Tour::of(engine.open(&workdir, "~photo.png"));
    tour.window.see("Values of style_weights");
    tour.check("Result with an input unset");
    tour.window.click("Set the first to 1");
    tour.check_every_page();
}

#[test]
fn every_page_fits_with_an_engine_of_a_vectorized_format() {
    let workdir = workdir_with_photo([640, 480]);
    let engine = ReplayedEngine::start(&workdir, "half_io_hwc8");
    let mut tour = Tour::of(engine.open(&workdir, "~photo.png"));
    tour.window.see("HWC8 · ");
    tour.check_every_page();
}

#[test]
fn every_number_of_both_profiles_is_beside_the_result_without_scrolling() {
    let workdir = workdir_with_photo([512, 256]);
    let engine = ReplayedEngine::start(&workdir, "esrgan_slim_x4");
    let mut tour = Tour::of(engine.open(&workdir, "~photo.png"));
    tour.check_result("Result");
    let expected =
        ["1×3×16×16", "1×3×128×192", "1×3×256×512", "1×3×16×16", "1×3×192×128", "2×3×512×256"];
    for size in SIZES {
        let screen = tour.window.resize(size).see("The image").screen();
        let readable = screen.readable_texts();
        let mut rest = readable.iter().map(|text| text.replace(' ', ""));
        for shape in expected {
            assert!(rest.any(|text| text == shape), "at {size:?}, no {shape} in {readable:#?}");
        }
    }
}

#[test]
fn each_kind_of_view_fits() {
    let workdir = Workdir::new();
    for (sample, canvas) in [("sample:mask", "The mask"), ("sample:image", "The image")] {
        let mut tour = Tour::of(Window::open(&workdir, sample));
        tour.window.see(canvas);
        tour.check_result(&format!("Result of {sample}"));
        tour.window.point(canvas, [0.5, 0.5]);
        tour.check(&format!("Result of {sample} under the pointer"));
        tour.window.event(Event::PointerGone).click("View").click("Tensor").see("The tensor");
        tour.check_result(&format!("Result of {sample} as a tensor"));
        tour.window.click("Layout: NHWC").click("Fit: Letterbox");
        tour.check_result(&format!("Result of {sample} with findings"));
    }
}

#[test]
fn no_normalization_moves_a_panel() {
    let workdir = workdir_with_photo([640, 480]);
    let mut tour = Tour::of(Window::open(&workdir, "^tests/fixtures/brightness.onnx ~photo.png"));
    tour.check_result("Result");
    let panel = tour.window.screen().panel_around("More options");
    tour.window.click("More options");
    for normalization in NORMALIZATIONS {
        tour.window.click(normalization).see("Mean of R");
        tour.check_result(&format!("More options with {normalization}"));
        assert_eq!(tour.window.screen().panel_around("More options"), panel, "{normalization}");
    }
    tour.window.click("Normalize: 0…255").see("\n0.003922\n");
}

#[test]
fn a_number_of_any_length_stays_in_its_field() {
    let workdir = workdir_with_photo([640, 480]);
    let line = "^tests/fixtures/brightness.onnx ~photo.png --view tensor";
    let mut tour = Tour::of(Window::open(&workdir, line));
    tour.window.await_result();
    tour.window.click("More options");
    tour.window.set("Mean of R", -123.456_789).set("Mean of G", -0.001_234_567);
    tour.window.set("Mean of B", 1.234_567e-12).set("Std of R", 1e-6);
    tour.window.set("Lowest colour", f32::MIN.into()).set("Highest colour", 123_456_789.0);
    tour.check_result("Long numbers");
    let rounded = tour.window.text();
    for shown in ["\n-123.457\n", "\n-0.00123\n", "\n1.23e-12\n", "\n1e-6\n"] {
        assert!(rounded.contains(shown), "no {shown} in {rounded}");
    }

    // Typing shows more digits, and leaving the field again keeps them.
    for _ in 0..2 {
        tour.window.focus("Mean of B").see("\n1.234567e-12\n");
        tour.check("A long number being typed");
        tour.window.press(Modifiers::NONE, Key::Enter).see("\n1.23e-12\n");
    }
}

#[test]
fn long_names_move_no_panel_and_cut_off_no_number() {
    let workdir = workdir_with_photo([256, 256]);
    let engine = ReplayedEngine::start(&workdir, "multistyle26");
    let mut usual = engine.open(&workdir, "~photo.png --input style_weights=1");
    usual.resize(SIZES[1]).await_result();
    let panels_of =
        |window: &Window| ["Inputs", "More options"].map(|name| window.screen().panel_around(name));
    let usual_panels = panels_of(&usual);

    let workdir = workdir_with_photo([256, 256]);
    let long = |name: &str| format!("StatefulPartitionedCall_{}{name}", "functional_1_".repeat(6));
    let picture = long("photo.png");
    workdir.write(&picture, workdir.read("photo.png"));
    let [input, weights, output] = ["input", "weights", "output"].map(long);
    let names = [("image", &*input), ("style_weights", &*weights), ("stylized", &*output)];
    let engine = ReplayedEngine::with_names_replaced(&workdir, "multistyle26", &names);
    let mut tour = Tour::of(engine.open(&workdir, &format!("~{picture} --input {weights}=1")));
    tour.check_result("Result");
    assert_eq!(panels_of(&tour.window), usual_panels);
    tour.check_every_page();
}

#[test]
fn explanations_rankings_and_two_models_fit() {
    let workdir = Workdir::new();
    let apple = "^assets/samples/classes/apple.jpg";
    workdir.json(&format!(
        "prepare {apple} -o mine.npy --model sample:classes --channels bgr --normalize caffe"
    ));
    let mut tour = Tour::of(Window::open(&workdir, "sample:classes ~mine.npy"));
    tour.window.see("The difference");
    tour.check("Explain with a tensor");
    tour.window
        .click("Page: Model")
        .click("Section: Tensors")
        .click("Show it reshaped, not transposed");
    tour.check("Tensors with the reshaped one");
    tour.window.click("Page: Compare").click("Channels: BGR").click("Find the recipe");
    tour.window.see("Scores are");
    tour.check("Compare with a ranking");
    tour.window
        .click("Page: Model")
        .click("Section: Speed")
        .click("Against")
        .click("Another model…");
    tour.window.pick("^assets/samples/classes.onnx", "Open it").see("times as long as");
    tour.check("Speed of two models");
}

#[test]
fn the_welcome_page_the_menus_and_the_dialogs_fit() {
    let workdir = Workdir::new();
    let mut tour = Tour::of(Window::open(&workdir, ""));
    tour.window.see("built-in ONNX");
    tour.check("Welcome");
    tour.window.drop_files("^assets/samples/classes.onnx").see("Drop pictures");
    tour.check("Result with no picture");

    for (menu, entry) in
        [("Open", "Close the model"), ("Save", "Save the session…"), ("Runtime", "Disconnect")]
    {
        tour.window.click(menu).see(entry);
        tour.check(&format!("The {menu} menu"));
        tour.window.press(Modifiers::NONE, Key::Escape).see_no(entry);
    }
    for (dialog, modifiers, key, words) in [
        ("Keys", Modifiers::NONE, Key::F1, "Flip to the reference"),
        ("The palette", Modifiers::COMMAND, Key::K, "Command to find"),
        ("Runtimes", Modifiers::COMMAND, Key::Comma, "For engines"),
        ("Build", Modifiers::COMMAND, Key::B, "Add a profile"),
        ("The file picker", Modifiers::COMMAND, Key::O, "Up one folder"),
    ] {
        tour.window.press(modifiers, key).see(words);
        tour.check(dialog);
        tour.window.press(Modifiers::NONE, Key::Escape).see_no(words);
    }
    tour.window.click("Runtime").click("Connect to another machine…");
    tour.window.fill("Command", "exit 255").click("Connect").see("No worker answered");
    tour.check("Connect");
}
