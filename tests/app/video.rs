//! Videos, made by ffmpeg from frames whose colours are known.

use crate::score::MEANS;
use crate::support::{Called, Workdir, assert_close, number};

const FRAMES: u8 = 100;

/// The red of each frame tells its number.
fn red_of(frame: u8) -> u8 {
    20 + 2 * frame
}

/// Its frames are in `frames/`.
pub fn workdir_with_video(options: &str) -> Workdir {
    let workdir = Workdir::new();
    for frame in 0..FRAMES {
        workdir.paint(&format!("frames/{frame}.png"), [32, 16], |_, _| [red_of(frame), 60, 90]);
    }
    ffmpeg(&workdir, &format!("-i frames/%d.png {options}"));
    workdir
}

#[track_caller]
fn ffmpeg(workdir: &Workdir, options: &str) {
    let called = workdir.shell(&format!("ffmpeg -v error -y {options}"));
    assert_eq!(called.status, 0, "{options}: {}", called.errors);
}

/// Each line's frame, and the mean of its red from 0 to 255.
fn reds(workdir: &Workdir, arguments: &str) -> Vec<(u8, f64)> {
    let lines = workdir.json(&format!("run {MEANS} {arguments} --activation none"));
    let red = |line: &serde_json::Value| {
        let top = line["top"].as_array().unwrap();
        let red = top.iter().find(|class| class["index"] == 0).unwrap();
        (number(&line["frame"]) as u8, 255.0 * number(&red["score"]))
    };
    lines.iter().map(red).collect()
}

#[test]
#[ignore = "needs ffmpeg"]
fn each_frame_is_the_same_whether_it_is_read_in_sequence_skipped_to_or_sought() {
    let workdir = workdir_with_video("-c:v png exact.mov");
    for options in [
        "-c:v libx264rgb -qp 1 -g 30 -bf 3 reordered.mp4",
        "-vf 'setpts=(N+N*N/20)/25/TB' -vsync vfr -c:v png uneven.mkv",
        "-output_ts_offset 7 -c:v png late.mkv",
        "-c:v libx264rgb -qp 1 -g 30 -bf 3 stream.ts",
        "-c:v libx264rgb -qp 1 raw.h264",
    ] {
        let file = options.rsplit(' ').next().unwrap();
        ffmpeg(&workdir, &format!("-i exact.mov {options}"));
        let sought = [99, 61, 60, 59, 0].map(|frame| format!("{file}#{frame}")).join(" ");
        for (arguments, frames) in [
            (file.to_owned(), Vec::from_iter(0..FRAMES)),
            (format!("{file} --every 7"), Vec::from_iter((0..FRAMES).step_by(7))),
            (sought, vec![99, 61, 60, 59, 0]),
        ] {
            let found = reds(&workdir, &arguments);
            assert_eq!(Vec::from_iter(found.iter().map(|own| own.0)), frames, "{arguments}");
            for (frame, red) in found {
                assert!((red - f64::from(red_of(frame))).abs() < 1.1, "{arguments}: {frame} {red}");
            }
        }
    }
    workdir.call(&format!("run {MEANS} exact.mov#100")).assert_fails(1, &["has 100 frames"]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn the_stated_range_and_matrix_are_honoured() {
    for (range, matrix, stated) in [("tv", "bt601", "bt470bg"), ("pc", "bt709", "bt709")] {
        let workdir = workdir_with_video(&format!(
            "-vf scale=out_range={range}:out_color_matrix={matrix} -pix_fmt yuv444p \
             -color_range {range} -colorspace {stated} -c:v ffv1 clip.mkv"
        ));
        for (frame, red) in reds(&workdir, "clip.mkv --every 99") {
            assert_close(red, red_of(frame).into(), 2.0);
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_rotated_video_is_turned_upright() {
    let workdir = workdir_with_video("-c:v png wide.mov");
    // A track's matrix is in 16.16 numbers. This one turns by a quarter, as a phone's does.
    let mut bytes = workdir.read("wide.mov");
    let matrix = bytes.windows(4).position(|own| own == b"tkhd").unwrap() + 44;
    let turned = [0, 1 << 16, 0, -1 << 16, 0].map(i32::to_be_bytes).concat();
    bytes[matrix..matrix + turned.len()].copy_from_slice(&turned);
    workdir.write("tall.mov", bytes);
    workdir.json("run ^tests/fixtures/brightness.onnx tall.mov#3 --view mask --out out");
    let mask = workdir.picture("out/tall-000003.mask.png");
    assert_eq!([mask.width(), mask.height()], [16, 32]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn an_animated_gif_is_a_video_and_a_broken_video_is_an_error() {
    let workdir = workdir_with_video("-frames:v 5 clip.gif");
    assert_eq!(reds(&workdir, "clip.gif").len(), 5);
    workdir.write("broken.mp4", "no video");
    workdir.call(&format!("run {MEANS} broken.mp4")).assert_fails(1, &["ffmpeg cannot read"]);
}

#[test]
fn a_video_without_ffmpeg_says_what_to_install() {
    let workdir = Workdir::new();
    workdir.write("clip.mp4", "");
    let mut command = workdir.command(&format!("run {MEANS} clip.mp4"));
    command.env("PATH", workdir.path("~"));
    Called::of(command).assert_fails(1, &["clip.mp4 is a video", "install ffmpeg"]);
}
