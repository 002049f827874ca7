//! Pictures and arrays as people save them, and the limits on them.

use std::process::Command;

use crate::bad_input::engine_header;
use crate::support::{Called, Desk, PROGRAM};

#[test]
#[ignore = "needs Python and the test data"]
fn every_picture_gives_the_pixels_that_pillow_gives() {
    let desk = Desk::new();
    let listed = desk.python("^tests/reference/pictures.py @photos/chelsea.png @formats").output;
    assert!(listed.lines().count() > 300);
    for (number, path) in listed.lines().enumerate() {
        let mut prepare =
            desk.command("prepare -o own.npy --normalize raw --channels rgba --layout nhwc");
        prepare.arg(path);
        let called = Called::of(prepare);
        if path.ends_with(".avif") {
            called.assert_fails(1, &["AVIF format", "avifdec"]);
            continue;
        }
        assert_eq!(called.status, 0, "{}", called.errors);
        let ((shape, own), (expected_shape, expected)) =
            (desk.npy::<f32>("own.npy"), desk.npy::<f32>(&format!("{number}.npy")));
        assert_eq!(shape[1..3], expected_shape[..2], "{path}");
        let (channels, allowed) = match path.rsplit('/').next() {
            // Pillow compares 4-bit grey's transparent level before it scales it, and so finds none.
            Some("tbbn0g04.png") => (3, 0.0),
            // `image` rounds CMYK the other way.
            Some("tiff_strip_cmyk_jpeg.tif") => (4, 1.0),
            _ => (4, 0.0),
        };
        for (own, expected) in own.chunks(4).zip(expected.chunks(expected_shape[2] as usize)) {
            assert!(
                own[..channels].iter().zip(expected).all(|(a, b)| (a - b).abs() <= allowed),
                "{path}: {own:?} for {expected:?}"
            );
        }
    }
}

#[test]
fn a_cut_off_jpeg_and_a_heic_are_named() {
    let desk = Desk::new();
    let whole = desk.read("^assets/samples/image/coffee.jpg");
    desk.write("half.jpg", &whole[..whole.len() / 2]);
    desk.write("trailer.jpg", [&whole[..], b"\xff\xda a motion photo's video"].concat());
    desk.write("phone.jpg", b"\0\0\0\x18ftypheic\0\0\0\0");
    desk.call("prepare half.jpg -o x.npy").assert_fails(1, &["cut off"]);
    desk.call("prepare phone.jpg -o x.npy").assert_fails(1, &["HEIC", "heif-convert"]);
    assert_eq!(desk.call("prepare trailer.jpg -o x.npy").status, 0);
}

#[test]
fn folders_sort_naturally_and_count_what_is_no_picture() {
    let desk = Desk::new();
    let names = ["all/1/x.PNG", "all/2.png", "all/10.png", "all/猫.png"];
    names.iter().for_each(|name| desk.paint(name, [8, 8], |_, _| [0; 3]));
    ["all/notes.txt", "all/1/Thumbs.db", "all/.hidden.png"]
        .iter()
        .for_each(|name| desk.write(name, "text"));
    let called = desk.call("run ^tests/fixtures/means_of_four.onnx all --json");
    called.assert_fails(0, &["Passed over 2 files"]);
    assert!(called.lines().iter().map(|line| &line["picture"]).eq(names));
}

#[test]
fn an_archive_gives_the_array_of_the_inputs_name() {
    let desk = Desk::new();
    desk.paint("white.png", [2, 2], |_, _| [255; 3]);
    let line = "run ^tests/fixtures/blend.onnx white.png --input second=1 --out . --input";
    for archive in ["plain", "compressed"] {
        desk.write("all.npz", desk.read(&format!("^tests/fixtures/arrays/{archive}.npz")));
        desk.json(&format!("{line} gains=all.npz"));
        assert!(desk.npy::<f32>("white.sum.npy").1.into_iter().step_by(4).eq([2.0, 3.0, 4.0]));
    }
    desk.call("run ^tests/fixtures/blend.onnx white.png --input second=all.npz --input gains=1")
        .assert_fails(1, &["holds other, gains, but no \"second\""]);
}

/// A BMP's header, with no pixels after it.
fn bmp_header(side: i32) -> Vec<u8> {
    let numbers = [0, 0, 54, 40, side, side, 1 | 32 << 16, 0, 0, 0, 0, 0, 0];
    [b"BM".to_vec(), numbers.map(i32::to_le_bytes).concat()].concat()
}

#[test]
fn what_is_beyond_a_limit_is_refused_within_two_gibibytes() {
    let desk = Desk::new();
    desk.write("huge.bmp", bmp_header(20_000));
    desk.write("deep.ppm", "P6 16000 16000 65535 ");
    desk.write("huge.engine", engine_header(28));
    desk.write("huge.onnx", desk.read("^tests/fixtures/blend.onnx"));
    desk.write("huge.bin", "");
    for (name, length) in [("huge.engine", 65 << 30), ("huge.onnx", 3 << 30), ("huge.bin", 9 << 30)]
    {
        std::fs::File::options()
            .write(true)
            .open(desk.path(name))
            .unwrap()
            .set_len(length)
            .unwrap();
    }
    let header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1000000, 1000), }\n";
    desk.write(
        "huge.npy",
        [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()].concat(),
    );
    for (line, words) in [
        ("prepare huge.bmp -o x.npy", "268 megapixels"),
        ("prepare deep.ppm -o x.npy", "there is not that much"),
        (
            "prepare sample:mask/citrus.jpg -o x.npy --size 16000x16000 --resizer opencv-nearest",
            "there is not that much",
        ),
        ("inspect huge.engine", "over the limit of 64 GiB"),
        ("inspect huge.onnx", "over the limit of 2 GiB"),
        ("explain huge.bin sample:mask/citrus.jpg", "over the limit of 8 GiB"),
        ("explain huge.npy sample:mask/citrus.jpg", "cut off"),
    ] {
        let mut capped = Command::new("sh");
        capped
            .args(["-c", &format!("ulimit -d 2097152 && exec '{PROGRAM}' {line}")])
            .current_dir(desk.path("."));
        Called::of(capped).assert_fails(1, &[words]);
    }
}

#[test]
fn a_full_disk_is_reported_and_a_failed_write_leaves_the_old_file() {
    let desk = Desk::new();
    desk.call("prepare sample:mask/citrus.jpg -o /dev/full").assert_fails(1, &["Free some space"]);
    desk.write("x.npy", "old");
    let mut capped = Command::new("sh");
    let line = format!(
        "trap '' XFSZ; ulimit -f 8 && exec '{PROGRAM}' prepare sample:mask/citrus.jpg -o x.npy"
    );
    capped
        .args(["-c", &line])
        .current_dir(desk.path("."))
        .env("XDG_CONFIG_HOME", desk.path("config"));
    Called::of(capped).assert_fails(1, &["Cannot write x.npy"]);
    assert_eq!(
        (desk.read("x.npy"), desk.path(".").read_dir().unwrap().count()),
        (b"old".to_vec(), 1)
    );
}
