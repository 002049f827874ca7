//! Pictures and arrays as people save them, and the limits on them.

use std::process::Command;

use crate::bad_input::engine_header;
use crate::support::{Called, PROGRAM, Workdir};

#[test]
#[ignore = "needs Python and the test data"]
fn every_picture_gives_the_pixels_that_pillow_gives() {
    let workdir = Workdir::new();
    let listed = workdir.python("^tests/reference/pictures.py @photos/chelsea.png @formats").output;
    assert!(listed.lines().count() > 300);
    for (number, path) in listed.lines().enumerate() {
        let mut prepare =
            workdir.command("prepare -o own.npy --normalize raw --channels rgba --layout nhwc");
        prepare.arg(path);
        let called = Called::of(prepare);
        if path.ends_with(".avif") {
            called.assert_fails(1, &["AVIF format", "avifdec"]);
            continue;
        }
        assert_eq!(called.status, 0, "{}", called.errors);
        let ((shape, own), (expected_shape, expected)) =
            (workdir.npy::<f32>("own.npy"), workdir.npy::<f32>(&format!("{number}.npy")));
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
    let workdir = Workdir::new();
    let whole = workdir.read("^assets/samples/image/coffee.jpg");
    workdir.write("half.jpg", &whole[..whole.len() / 2]);
    workdir.write("trailer.jpg", [&whole[..], b"\xff\xda a motion photo's video"].concat());
    workdir.write("phone.jpg", b"\0\0\0\x18ftypheic\0\0\0\0");
    workdir.call("prepare half.jpg -o x.npy").assert_fails(1, &["cut off"]);
    workdir.call("prepare phone.jpg -o x.npy").assert_fails(1, &["HEIC", "heif-convert"]);
    assert_eq!(workdir.call("prepare trailer.jpg -o x.npy").status, 0);
}

#[test]
fn folders_sort_naturally_and_count_what_is_no_picture() {
    let workdir = Workdir::new();
    let names = ["all/1/x.PNG", "all/2.png", "all/10.png", "all/猫.png"];
    for name in names {
        workdir.paint(name, [8, 8], |_, _| [0; 3]);
    }
    for name in ["all/notes.txt", "all/1/Thumbs.db", "all/.hidden.png"] {
        workdir.write(name, "text");
    }
    let called = workdir.call("run ^tests/fixtures/means_of_four.onnx all --json");
    called.assert_fails(0, &["Passed over 2 files"]);
    assert!(called.lines().iter().map(|line| &line["picture"]).eq(names));
}

#[test]
fn an_archive_gives_the_array_of_the_inputs_name() {
    let workdir = Workdir::new();
    workdir.paint("white.png", [2, 2], |_, _| [255; 3]);
    let line = "run ^tests/fixtures/blend.onnx white.png --input second=1 --out . --input";
    for archive in ["plain", "compressed"] {
        workdir.write("all.npz", workdir.read(&format!("^tests/fixtures/arrays/{archive}.npz")));
        workdir.json(&format!("{line} gains=all.npz"));
        assert!(workdir.npy::<f32>("white.sum.npy").1.into_iter().step_by(4).eq([2.0, 3.0, 4.0]));
    }
    workdir
        .call("run ^tests/fixtures/blend.onnx white.png --input second=all.npz --input gains=1")
        .assert_fails(1, &["holds other, gains, but no \"second\""]);
}

/// A BMP's header, with no pixels after it.
fn bmp_header(side: i32) -> Vec<u8> {
    let numbers = [0, 0, 54, 40, side, side, 1 | 32 << 16, 0, 0, 0, 0, 0, 0];
    [b"BM".to_vec(), numbers.map(i32::to_le_bytes).concat()].concat()
}

#[test]
fn what_is_beyond_a_limit_is_refused_within_two_gibibytes() {
    let workdir = Workdir::new();
    workdir.write("huge.bmp", bmp_header(20_000));
    workdir.write("deep.ppm", "P6 16000 16000 65535 ");
    workdir.write("huge.engine", engine_header(28));
    workdir.write("huge.onnx", workdir.read("^tests/fixtures/blend.onnx"));
    workdir.write("huge.bin", "");
    for (name, length) in [("huge.engine", 65 << 30), ("huge.onnx", 3 << 30), ("huge.bin", 9 << 30)]
    {
        std::fs::File::options()
            .write(true)
            .open(workdir.path(name))
            .unwrap()
            .set_len(length)
            .unwrap();
    }
    let header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1000000, 1000), }\n";
    workdir.write(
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
            .current_dir(workdir.path("."));
        Called::of(capped).assert_fails(1, &[words]);
    }
}

#[test]
fn a_full_disk_is_reported_and_a_failed_write_leaves_the_old_file() {
    let workdir = Workdir::new();
    workdir
        .call("prepare sample:mask/citrus.jpg -o /dev/full")
        .assert_fails(1, &["Free some space"]);
    workdir.write("x.npy", "old");
    let mut capped = Command::new("sh");
    let line = format!(
        "trap '' XFSZ; ulimit -f 8 && exec '{PROGRAM}' prepare sample:mask/citrus.jpg -o x.npy"
    );
    capped
        .args(["-c", &line])
        .current_dir(workdir.path("."))
        .env("XDG_CONFIG_HOME", workdir.path("config"));
    Called::of(capped).assert_fails(1, &["Cannot write x.npy"]);
    assert_eq!(
        (workdir.read("x.npy"), workdir.path(".").read_dir().unwrap().count()),
        (b"old".to_vec(), 1)
    );
}
