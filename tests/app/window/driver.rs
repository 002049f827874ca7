//! Using the window as a person would: by the names of its controls.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Key, Modifiers, OutputCommand, Pos2, Role, Vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};

use super::layout_faults::Screen;
use crate::support::{PROGRAM, Workdir, eventually};

struct Boxed(Box<dyn eframe::App>);

impl eframe::App for Boxed {
    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        self.0.ui(ui, frame);
    }
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

pub struct Window<'a> {
    workdir: &'a Workdir,
    harness: Harness<'static, Boxed>,
}

impl<'a> Window<'a> {
    pub fn open(workdir: &'a Workdir, line: &str) -> Self {
        Self::with_worker(workdir, PROGRAM.as_ref(), &workdir.arguments(line))
    }

    /// With the worker that a shell command starts, as for `--remote`.
    pub fn with_remote(workdir: &'a Workdir, command: &str, line: &str) -> Self {
        let mut arguments = workdir.arguments(line);
        arguments.extend(["--remote".into(), command.into()]);
        Self::with_worker(workdir, PROGRAM.as_ref(), &arguments)
    }

    /// With a worker that first runs a line of shell in the workdir's folder.
    pub fn with_worker_after(workdir: &'a Workdir, shell: &str, line: &str) -> Self {
        let script = workdir.path("worker.sh");
        // By a child, so that no other test's fork can hold the script open for writing.
        let text = format!(
            "#!/bin/sh\ncd \"$(dirname \"$0\")\" || exit\n{shell}\nexec '{PROGRAM}' \"$@\"\n"
        );
        workdir.write("worker.txt", text);
        assert!(
            std::process::Command::new("cp")
                .arg(workdir.path("worker.txt"))
                .arg(&script)
                .status()
                .unwrap()
                .success()
        );
        std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o755)).unwrap();
        Self::with_worker(workdir, &script, &workdir.arguments(line))
    }

    fn with_worker(workdir: &'a Workdir, worker: &Path, arguments: &[OsString]) -> Self {
        let settings = workdir.path("config/enginescope");
        let harness = Harness::builder().with_size([1440.0, 1000.0]).build_eframe(|creation| {
            Boxed(
                enginescope::window_under_test(&creation.egui_ctx, worker, &settings, arguments)
                    .unwrap(),
            )
        });
        Self { workdir, harness }
    }

    /// Every name and text on show, each on a line.
    pub fn text(&self) -> String {
        let words =
            |node: Node| [node.accesskit_node().label(), node.value()].into_iter().flatten();
        let all: Vec<_> = self.harness.root().children_recursive().flat_map(words).collect();
        format!("\n{}\n", all.join("\n"))
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, is_true: impl Fn(&Self) -> bool) -> &mut Self {
        let came_true = eventually(|| {
            self.harness.step();
            is_true(self)
        });
        assert!(came_true, "waited in vain for {what} in:{}", self.text());
        self
    }

    /// Waits for some words.
    #[track_caller]
    pub fn see(&mut self, words: &str) -> &mut Self {
        self.until(words, |window| window.text().contains(words))
    }

    /// Waits for the words that end some long work, for up to ten times as long as [`Self::see`].
    #[track_caller]
    pub fn see_at_leisure(&mut self, words: &str) -> &mut Self {
        let deadline = Instant::now() + Duration::from_secs(540);
        while !self.step().text().contains(words) && Instant::now() < deadline {
            // Drawing frames without a pause would take a core from that work.
            std::thread::sleep(Duration::from_millis(200));
        }
        self.see(words)
    }

    #[track_caller]
    pub fn see_no(&mut self, words: &str) -> &mut Self {
        self.until(&format!("the end of {words}"), |window| !window.text().contains(words))
    }

    /// The frontmost control of this name that is enabled.
    fn find(&self, name: &'static str) -> Option<Node<'_>> {
        let is_usable = |node: &Node| {
            node.accesskit_node().role() != Role::Label && !node.accesskit_node().is_disabled()
        };
        self.harness.query_all_by_label(name).rfind(is_usable)
    }

    /// Waits until the control is there and has stopped moving.
    #[track_caller]
    fn control(&mut self, name: &'static str) -> Node<'_> {
        self.until(name, |window| window.find(name).is_some()).harness.run_steps(3);
        self.until(name, |window| window.find(name).is_some());
        self.find(name).unwrap()
    }

    /// Sends an action to a control. Actions are addressed by id, and egui renumbers a panel when
    /// something appears in it, such as a model that has just loaded. An action that is sent in
    /// that very frame reaches no control of this name, so it is sent again.
    #[track_caller]
    fn act_on(&mut self, name: &'static str, action: impl Fn(&Node)) -> &mut Self {
        loop {
            let control = self.control(name);
            let id = control.accesskit_node().id();
            action(&control);
            self.step();
            let has_kept_id =
                self.harness.query_all_by_label(name).any(|node| node.accesskit_node().id() == id);
            if has_kept_id || self.find(name).is_none() {
                return self;
            }
        }
    }

    #[track_caller]
    pub fn click(&mut self, name: &'static str) -> &mut Self {
        self.act_on(name, |control| control.click_accesskit())
    }

    pub fn click_if_there(&mut self, name: &'static str) -> &mut Self {
        if let Some(control) = self.find(name) {
            control.click_accesskit();
        }
        self.step()
    }

    #[track_caller]
    pub fn set(&mut self, name: &'static str, value: f64) -> &mut Self {
        self.act_on(name, |control| control.set_value_accesskit(value))
    }

    /// In one frame, without waiting for anything.
    pub fn set_at_once(&mut self, name: &'static str, value: f64) -> &mut Self {
        let is_control = |node: &Node| node.accesskit_node().role() != Role::Label;
        self.harness.query_all_by_label(name).rfind(is_control).unwrap().set_value_accesskit(value);
        self.step()
    }

    /// Replaces the text in a field.
    #[track_caller]
    pub fn fill(&mut self, name: &'static str, text: &str) -> &mut Self {
        self.act_on(name, |control| control.set_text_value_accesskit(text))
    }

    /// Gives a control the keyboard, which opens a number for typing.
    #[track_caller]
    pub fn focus(&mut self, name: &'static str) -> &mut Self {
        self.control(name).focus();
        self.step()
    }

    /// Answers the file picker.
    #[track_caller]
    pub fn pick(&mut self, word: &str, verb: &'static str) -> &mut Self {
        let path = self.workdir.path(word);
        self.fill("Path", path.to_str().unwrap()).click(verb).see_no("Up one folder")
    }

    #[track_caller]
    pub fn is_chosen(&mut self, name: &'static str) -> bool {
        self.control(name).accesskit_node().toggled() == Some(egui::accesskit::Toggled::True)
    }

    #[track_caller]
    pub fn rect_of(&mut self, name: &'static str) -> egui::Rect {
        self.control(name).rect()
    }

    /// Points at a place in a canvas, each way from 0 to 1.
    #[track_caller]
    pub fn point(&mut self, name: &'static str, [x, y]: [f32; 2]) -> &mut Self {
        let place = self.control(name).rect().lerp_inside(egui::vec2(x, y));
        self.point_at(place.into())
    }

    pub fn point_at(&mut self, place: [f32; 2]) -> &mut Self {
        self.harness.hover_at(place.into());
        self
    }

    pub fn step(&mut self) -> &mut Self {
        self.harness.step();
        self
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) -> &mut Self {
        self.harness.key_press_modifiers(modifiers, key);
        self.step()
    }

    pub fn event(&mut self, event: egui::Event) -> &mut Self {
        self.harness.event(event);
        self
    }

    pub fn drop_files(&mut self, line: &str) -> &mut Self {
        let files = line.split(' ').map(|word| Arc::new(Dropped(self.workdir.path(word))) as _);
        self.harness.input_mut().dropped_files.extend(files);
        self.step()
    }

    /// The clipboard's next contents, as `take` finds them.
    #[track_caller]
    pub fn copied<T>(&mut self, take: impl Fn(&OutputCommand) -> Option<T>) -> T {
        let find =
            |window: &Self| window.harness.output().platform_output.commands.iter().find_map(&take);
        find(self).or_else(|| find(self.until("a copy", |window| find(window).is_some()))).unwrap()
    }

    /// Waits for the result of the last change, and returns how long the status bar says that it took.
    #[track_caller]
    pub fn await_result(&mut self) -> Duration {
        let latency = |window: &Self| {
            let text = window.text();
            let (number, unit) =
                text.split_once("\nfrom change to result\n")?.1.lines().next()?.split_once(' ')?;
            Some(Duration::from_secs_f64(
                number.parse::<f64>().ok()? / if unit == "ms" { 1000.0 } else { 1.0 },
            ))
        };
        latency(self.step().until("a result", |window| latency(window).is_some())).unwrap()
    }

    /// Draws a few frames at the new size, since some layouts go by the frame before.
    pub fn resize(&mut self, size: Vec2) -> &mut Self {
        self.harness.set_size(size).run_steps(3);
        self
    }

    /// Turns the wheel over a place, downwards for a positive distance, and takes the pointer away.
    pub fn scroll(&mut self, place: Pos2, distance: f32) -> &mut Self {
        self.harness.hover_at(place);
        self.harness.event(egui::Event::MouseWheel {
            unit: egui::MouseWheelUnit::Point,
            delta: egui::vec2(0.0, -distance),
            phase: egui::TouchPhase::Move,
            source: egui::MouseWheelSource::Trackpad,
            modifiers: Modifiers::NONE,
        });
        self.harness.run_steps(2);
        self.harness.remove_cursor();
        self.harness.run_steps(2);
        self
    }

    /// The last frame, as rectangles and texts.
    pub fn screen(&self) -> Screen {
        Screen::of(&self.harness)
    }

    /// The last frame, as pixels. This needs Mesa.
    pub fn render(&mut self) -> image::RgbaImage {
        self.harness.render().unwrap()
    }

    /// Waits until the window asks for no more frames.
    #[track_caller]
    pub fn rest(&mut self) -> &mut Self {
        self.until("rest", |window| !window.harness.ctx.has_requested_repaint())
    }
}
