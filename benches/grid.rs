//! The Compare page's table at 1,000 pictures by 12 variants: the time to build a frame while it
//! scrolls, and the window's peak memory. It drives the real window, without a screen.

#![expect(dead_code, reason = "the tests' helpers are shared, and not all are used here")]

#[path = "../tests/app/window/driver.rs"]
mod driver;
#[path = "../tests/app/support.rs"]
mod support;

use std::time::Instant;

use egui::{Event, Modifiers, MouseWheelUnit, TouchPhase, vec2};

const PICTURES: u32 = 1000;
const FRAMES: usize = 600;

fn main() {
    let desk = support::Desk::new();
    for number in 0..PICTURES {
        desk.paint(&format!("pictures/{number}.png"), [160, 160], |x, y| {
            [(x + number) as u8, (x + y) as u8, (y * number) as u8]
        });
    }
    let mut window = driver::Window::open(&desk, "^tests/fixtures/brightness.onnx ~pictures");
    window.click("Page: Compare").click("Sweep").click("Resizers").click("Channels: BGR");
    for normalization in ["Normalize: −1…1", "Normalize: ImageNet", "Normalize: CLIP"] {
        window.click("Pin").click(normalization);
    }
    window
        .click("Scope: All pictures")
        .see("1,000 of 1,000 pictures")
        .click("Most disagreement first");
    let variants =
        window.text().matches("\npillow-").count() + window.text().matches("\nopencv-").count();

    let delta = vec2(0.0, -180.0);
    let scroll = Event::MouseWheel {
        unit: MouseWheelUnit::Point,
        delta,
        modifiers: Modifiers::NONE,
        phase: TouchPhase::Move,
        source: egui::MouseWheelSource::Wheel,
    };
    window.point_at([700.0, 600.0]);
    let time_frame = |_| {
        let start = Instant::now();
        window.event(scroll.clone()).step();
        start.elapsed()
    };
    let mut frames: Vec<_> = (0..FRAMES).map(time_frame).collect();
    frames.sort();
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let row = window.text().lines().find(|line| line.starts_with("Row of")).map(str::to_owned);
    println!("{PICTURES} pictures by {variants} variants, scrolled to {row:?}");
    println!(
        "a frame: median {:.1?}, 99th percentile {:.1?}",
        frames[FRAMES / 2],
        frames[FRAMES * 99 / 100]
    );
    println!("{}", status.lines().find(|line| line.starts_with("VmHWM")).unwrap());
}
