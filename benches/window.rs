//! The real window, driven without a screen. `docs/performance.md` has the figures.
//!
//! Usage: cargo bench --bench window -- [table] [frames] [edits] [runs] [reloads] [MODEL [FLAGS...]]
//!
//! The last three take a model that gives a one-channel mask.

#![expect(dead_code, reason = "the tests' helpers are shared, and not all are used here")]

#[path = "../tests/app/window/driver.rs"]
mod driver;
#[path = "../tests/app/window/layout_faults.rs"]
mod layout_faults;
#[path = "../tests/app/support.rs"]
mod support;

use std::process::Command;
use std::time::{Duration, Instant};

use driver::Window;
use egui::{Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, TouchPhase, vec2};
use support::{Workdir, children_of, status_of};

const SMALL_MODEL: &str = "^tests/fixtures/brightness.onnx";
const PICTURES: u32 = 1000;
const FRAMES: usize = 600;
const EDITS: usize = 60;
const FRAME: Duration = Duration::from_millis(16);

/// It gets a folder to work in, and the model with its flags.
type Benchmark = fn(&Workdir, &str);

const BENCHMARKS: [(&str, Benchmark); 5] =
    [("table", table), ("frames", frames), ("edits", edits), ("runs", runs), ("reloads", reloads)];

fn main() {
    let is_name = |word: &String| BENCHMARKS.iter().any(|(name, _)| name == word);
    let (named, model): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).filter(|word| word != "--bench").partition(is_name);
    let model = if model.is_empty() { SMALL_MODEL.to_owned() } else { model.join(" ") };
    for (name, benchmark) in BENCHMARKS {
        if named.is_empty() || named.iter().any(|wanted| wanted == name) {
            println!("{name}");
            benchmark(&Workdir::new(), &model);
        }
    }
}

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort();
    let at = |percent: usize| times[(times.len() - 1) * percent / 100];
    println!("  {what}: median {:.1?}, p90 {:.1?}, p99 {:.1?}", at(50), at(90), at(99));
}

fn paint_many(workdir: &Workdir) {
    for number in 0..PICTURES {
        workdir.paint(&format!("pictures/{number}.png"), [160, 160], |x, y| {
            [(x + number) as u8, (x + y) as u8, (y * number) as u8]
        });
    }
}

/// The time to build each frame, while the wheel turns at a place.
fn scroll(window: &mut Window, place: [f32; 2], points: f32) -> Vec<Duration> {
    let wheel = Event::MouseWheel {
        unit: MouseWheelUnit::Point,
        delta: vec2(0.0, -points),
        modifiers: Modifiers::NONE,
        phase: TouchPhase::Move,
        source: MouseWheelSource::Wheel,
    };
    window.point_at(place);
    let frame = |_| {
        std::thread::sleep(FRAME);
        let start = Instant::now();
        window.event(wheel.clone()).step();
        start.elapsed()
    };
    (0..FRAMES).map(frame).collect()
}

/// The Compare page's table, at 1,000 pictures by 12 variants.
fn table(workdir: &Workdir, _: &str) {
    paint_many(workdir);
    let mut window = Window::open(workdir, &format!("{SMALL_MODEL} ~pictures"));
    window.click("Page: Compare").click("Vary").click("Resizers").click("Channels: BGR");
    for normalization in ["Normalize: −1…1", "Normalize: ImageNet", "Normalize: CLIP"] {
        window.click("Pin").click(normalization);
    }
    window
        .click("Scope: All pictures")
        .see("1,000 of 1,000 pictures")
        .click("Most disagreement first");
    report("a frame", scroll(&mut window, [700.0, 600.0], 180.0));
    println!("  peak memory: {} MiB", status_of(std::process::id(), "VmHWM").unwrap() / 1024);
}

/// Scrolling through 1,000 pictures while they all run and their thumbnails are made.
fn frames(workdir: &Workdir, _: &str) {
    paint_many(workdir);
    let mut window = Window::open(workdir, "sample:image ~pictures");
    window
        .see("The image")
        .click("Fit: Letterbox")
        .set("Width", 512.0)
        .press(Modifiers::COMMAND, Key::Enter)
        .see(" of 1,003");
    report("a frame", scroll(&mut window, [100.0, 800.0], 60.0));
    window.see(" of 1,003");
}

/// From a change until its mask is ready to draw, as the status bar tells, on 12 megapixels.
fn edits(workdir: &Workdir, model: &str) {
    let photo = image::open(workdir.path("^assets/samples/image/coffee.jpg")).unwrap();
    photo
        .resize_exact(4000, 3000, image::imageops::FilterType::Triangle)
        .save(workdir.path("large.jpg"))
        .unwrap();
    let mut window = Window::open(workdir, &format!("{model} ~large.jpg --view mask"));
    window.see("The mask").click("More options").see("Mean of R");
    for (what, control) in [("a new normalization", "Mean of R"), ("a new threshold", "Threshold")]
    {
        let latency = |step| {
            window.set_at_once(control, 0.1 + step as f64 / 1000.0);
            // No frames are drawn meanwhile, as in a real window, and the caches cool as in a person's pause.
            std::thread::sleep(Duration::from_millis(150));
            window.await_result()
        };
        report(what, (0..EDITS).map(latency).collect());
    }
    let frame = |step| {
        let start = Instant::now();
        window.set_at_once("Opacity", step as f64 / 100.0);
        start.elapsed()
    };
    report("a frame with a new opacity", (0..EDITS).map(frame).collect());
}

/// Memory and open files over 10,000 runs with changing recipes.
fn runs(workdir: &Workdir, model: &str) {
    let mut window = Window::open(workdir, &format!("{model} sample:mask/citrus.jpg --view mask"));
    window.see("The mask").click("More options").see("Mean of R");
    for run in 1..=10_000 {
        window.set_at_once("Mean of R", f64::from(run) / 20_000.0).await_result();
        if [1000, 5000, 10_000].contains(&run) {
            println!("  {run} runs: {}", resources());
        }
    }
}

/// The same over 200 reloads of the model.
fn reloads(workdir: &Workdir, model: &str) {
    let mut window = Window::open(workdir, &format!("{model} sample:mask/citrus.jpg --view mask"));
    window.see("The mask");
    for reload in 1..=200 {
        let before = children_of(std::process::id());
        window.press(Modifiers::COMMAND, Key::R);
        window
            .until("a new worker", |_| {
                !children_of(std::process::id()).iter().any(|child| before.contains(child))
            })
            .see("The mask");
        if [20, 100, 200].contains(&reload) {
            println!("  {reload} reloads: {}", resources());
        }
    }
}

fn resources() -> String {
    let of = |process: u32| {
        let files = std::fs::read_dir(format!("/proc/{process}/fd")).map_or(0, Iterator::count);
        format!("{} MiB and {files} files", status_of(process, "VmRSS").unwrap_or(0) / 1024)
    };
    let workers: Vec<_> = children_of(std::process::id()).into_iter().map(of).collect();
    let gpu = Command::new("nvidia-smi")
        .args(["--query-gpu=memory.used", "--format=csv,noheader"])
        .output();
    let gpu =
        gpu.map_or("none".into(), |said| String::from_utf8_lossy(&said.stdout).trim().to_owned());
    format!("the window {}; workers {}; GPU {gpu}", of(std::process::id()), workers.join(", "))
}
