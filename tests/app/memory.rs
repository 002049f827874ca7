//! Memory that cannot be had is a refusal for that one item.

use crate::support::{Called, Workdir};

fn within_two_gib(workdir: &Workdir, line: &str) -> Called {
    workdir.shell(&format!("ulimit -v {} && exec $0 {line}", 2 << 20))
}

#[test]
#[ignore = "needs Python and the test data"]
fn a_picture_that_is_too_large_fails_alone() {
    let workdir = Workdir::cases();
    for flags in ["", "--out results"] {
        let run = format!("run spare.onnx cat.png huge.png coffee.png --json {flags}");
        let called = within_two_gib(&workdir, &run);
        called.assert_fails(1, &["huge.png", "there is not that much"]);
        let failed = Vec::from_iter(called.lines().iter().map(|line| line["error"].is_string()));
        assert_eq!(failed, [false, true, false]);
    }
}

#[test]
fn a_view_that_is_too_large_to_draw_fails_alone() {
    let workdir = Workdir::new();
    image::GrayImage::new(12_000, 12_000).save(workdir.path("large.png")).unwrap();
    workdir.paint("small.png", [8, 8], |_, _| [9; 3]);
    within_two_gib(&workdir, "run sample:mask large.png small.png --out o")
        .assert_fails(1, &["large.png", "there is not that much"]);
    assert!(workdir.path("o/small.view.png").exists());
}

#[test]
fn a_contact_sheet_that_is_too_large_leaves_the_numbers() {
    let workdir = Workdir::new();
    workdir.write("m.onnx", workdir.read("^tests/fixtures/means_of_four.onnx"));
    workdir.paint("a.png", [8, 8], |_, _| [9; 3]);
    let pictures = "a.png ".repeat(100);
    let pads = Vec::from_iter((0..64).map(|level| level.to_string())).join(",");
    let compare = format!("compare m.onnx {pictures} --vary pad={pads} --sheet s.png --csv r.csv");
    within_two_gib(&workdir, &compare).assert_fails(1, &["contact sheet", "not that much"]);
    assert_eq!(workdir.read("r.csv").iter().filter(|&&byte| byte == b'\n').count(), 6401);
}

#[test]
fn an_array_that_is_too_large_to_explain_is_refused() {
    let workdir = Workdir::new();
    workdir.paint("a.png", [8, 8], |_, _| [9; 3]);
    let header = format!(
        "{:117}\n",
        "{'descr': '|u1', 'fortran_order': False, 'shape': (1, 3, 12000, 12000)}"
    );
    workdir.write("big.npy", [b"\x93NUMPY\x01\0\x76\0", header.as_bytes()].concat());
    let file = std::fs::File::options().append(true).open(workdir.path("big.npy")).unwrap();
    file.set_len(128 + 432_000_000).unwrap();
    within_two_gib(&workdir, "explain big.npy a.png").assert_fails(1, &["there is not that much"]);
}
