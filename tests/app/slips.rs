//! `explain`, on mistakes that no recipe describes. Pillow, OpenCV and NumPy made the tensors.

use serde_json::Value;

use crate::explain::{codes, explain};
use crate::support::Workdir;

const RESNET: &str = "--model resnet.onnx --normalize imagenet";

/// The arguments, where `R` stands for [`RESNET`]; all the codes; and words of the first message.
#[rustfmt::skip]
const CASES: [(&str, &[&str], &str); 24] = [
    ("region.npy region.png R", &["pitch"], "600 pixels apart, not 400"),
    ("pitched_rows.bin cat.png R", &["pitch"], "256 values apart, not 224"),
    ("pitched_whole.bin cat.png R", &["pitch"], "256 values apart, not 224"),
    ("upside_down.npy cat.png R", &["flip"], "upside down"),
    ("quarter.bin cat.png R", &["incomplete"], "a quarter was copied"),
    ("two_frames.npy cat.png R", &["incomplete"], "second half"),
    ("freed.bin cat.png R", &["incomplete"], "first 8 of"),
    ("cycling.npy cat.png R", &["normalize"], "cycle along each row"),
    ("divided_twice.npy cat.png R", &["normalize"], "divided by 255 twice"),
    ("bgr_not_divided.npy cat.png R", &["normalize", "channels", "resizer"], "never divided by 255"),
    ("saturated.npy cat.png --model resnet.onnx --normalize signed", &["arithmetic"], "128 is subtracted"),
    ("wrapped.npy cat.png --model resnet.onnx --normalize signed", &["arithmetic"], "128 is subtracted"),
    ("clipped.npy deep.png --model resnet.onnx", &["dtype"], "12 bits were clipped"),
    ("cut_to_8.npy deep.png --model resnet.onnx", &["dtype"], "cut to 16 levels"),
    ("short_side.npy coffee.png --model yolo.onnx --resizer opencv-linear", &["fit"], "426 rows, not 427"),
    ("top_left.npy cat.png R --fit crop", &["fit"], "cropped at the corner"),
    ("yuv_matrix.npy coffee.png R", &["channels"], "BT.709 video with BT.601"),
    ("nan_output.npy cat.png R", &["non-finite"], "250 of its 1,000"),
    ("off_output.npy cat.png R", &["normalize"], "4.5% too large"),
    ("reshaped.npy coffee.png --model yolo.onnx", &["layout"], "reshaped, not transposed"),
    ("other_resizer.npy coffee.png --model yolox.onnx --recipe yolox.toml", &["resizer"], "OpenCV linear"),
    ("unclamped.npy small.png --model @models/esrgan_slim_x4.onnx --normalize raw", &["arithmetic"], "wrapped around"),
    ("padding_kept.npy coffee.png --model yolo.onnx", &["boxes"], "was not taken off"),
    ("scale_kept.npy coffee.png --model yolo.onnx", &["boxes"], "scale was not undone"),
];

fn says(message: &Value, words: &str) -> bool {
    message.as_str().is_some_and(|message| message.contains(words))
}

#[test]
#[ignore = "needs Python and the test data"]
fn each_slip_is_named_with_its_numbers() {
    let workdir = Workdir::cases();
    let miss = |(line, expected, words): (&str, &[&str], &str)| {
        let found = explain(&workdir, &line.replace(" R", &format!(" {RESNET}")));
        let is_right =
            codes(&found) == expected && says(&found["differences"][0]["message"], words);
        (found["matched"] == false || !is_right).then(|| format!("{line}: {found}"))
    };
    let misses = Vec::from_iter(CASES.into_iter().filter_map(miss));
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
#[ignore = "needs Python and the test data"]
fn a_blank_or_stale_output_is_no_match_and_a_folder_shows_whose_it_is() {
    let workdir = Workdir::cases();
    let blank = explain(&workdir, &format!("zero_output.npy cat.png {RESNET}"));
    assert!(
        blank["matched"] == false && says(&blank["differences"][0]["message"], "never written"),
        "{blank}"
    );
    let stale = explain(&workdir, &format!("stale_output.npy cat.png {RESNET}"));
    assert!(stale["matched"] == false && says(&stale["message"], "for another input"), "{stale}");
    let found = explain(&workdir, &format!("stale_output.npy @photos {RESNET}"));
    assert!(says(&found["picture"], "coffee.png") && codes(&found).is_empty(), "{found}");
}

#[test]
fn the_picture_of_an_input_is_found_in_a_folder() {
    let workdir = Workdir::new();
    workdir
        .json("prepare ^assets/samples/image/rocket.jpg -o mine.bin --size 96x64 --channels bgr");
    let found = explain(&workdir, "mine.bin ^assets/samples --size 96x64");
    assert!(says(&found["picture"], "rocket.jpg") && codes(&found) == ["channels"], "{found}");
}

#[test]
fn mistakes_in_final_boxes_are_named() {
    let workdir = Workdir::new();
    // It is letterboxed at half its size, 8 rows down. The model's best box is 16×8 about 16, 16
    // of the input, and NMS removes one that is a pixel to its right.
    workdir.paint("wide.png", [64, 32], |x, y| [x as u8, y as u8, 0]);
    let row = |xyxy: [f32; 4], score: f32, class: f32| [&xyxy[..], &[score, class]].concat();
    let right = row([16.0, 8.0, 48.0, 24.0], 0.9, 1.0);
    for (rows, words) in [
        (vec![right.clone()], ""),
        (vec![row([8.0, 12.0, 24.0, 20.0], 0.9, 1.0)], "still in the input's pixels"),
        (vec![row([16.0, 24.0, 48.0, 40.0], 0.9, 1.0)], "use x / 0.5 and (y − 8) / 0.5"),
        (vec![row([32.0, 16.0, 32.0, 16.0], 0.9, 1.0)], "a centre and a size"),
        (vec![row([16.0, 8.0, 48.0, 24.0], 0.9, 2.0)], "the model's +1"),
        (vec![right, row([18.0, 8.0, 50.0, 24.0], 0.8, 1.0)], "NMS would remove 1 of the 2"),
    ] {
        workdir.write(
            "mine.bin",
            Vec::from_iter(rows.concat().into_iter().flat_map(f32::to_le_bytes)),
        );
        let found = explain(&workdir, "mine.bin wide.png --model ^tests/fixtures/detector.onnx");
        let expected = if words.is_empty() { &[][..] } else { &["boxes"] };
        assert!(found["matched"] == true && codes(&found) == expected, "{words}: {found}");
        assert!(words.is_empty() || says(&found["differences"][0]["message"], words), "{found}");
    }
}
