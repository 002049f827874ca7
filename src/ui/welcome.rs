//! The window with nothing open: a drop target, the samples and recent models.

use egui::epaint::RoundedRect;
use egui::epaint::tessellator::path::rounded_rectangle;
use egui::{Align, Layout, Rect, RichText, ScrollArea, Sense, Shape, Stroke, Ui, Vec2, vec2};

use super::canvas::thumbnail;
use super::command::Command;
use super::icons;
use super::prose::for_window;
use super::theme::{self, GAP, RADIUS, palette};
use super::widgets::{line, next_row, placeholder, tile, within};
use crate::app::{Request, Workspace};
use crate::backend::{Backend, Runtime};
use crate::model::ModelSource;
use crate::preprocess::PictureSource;
use crate::samples::Sample;
use crate::util::choice::Choice;
use crate::util::{files, text};

const WIDTH: f32 = 760.0;
const USUAL_HEIGHT: f32 = 620.0;
const SAMPLE_HEIGHT: f32 = 80.0;
const SHOWN_RECENT: usize = 5;

pub fn show(ui: &mut Ui, workspace: &Workspace) {
    let margin = ((ui.available_size() - vec2(WIDTH, USUAL_HEIGHT)) / 2.0).max(Vec2::splat(GAP));
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.horizontal_top(|ui| {
            ui.add_space(margin.x);
            ui.vertical(|ui| {
                ui.set_width(ui.available_width() - margin.x);
                ui.add_space(margin.y * 0.8);
                purpose(ui);
                drop_target(ui);
                samples(ui, workspace);
                recent(ui, workspace);
                machine(ui, workspace);
            });
        });
    });
}

fn purpose(ui: &mut Ui) {
    let question = "Does your engine load, but give wrong results?";
    ui.label(RichText::new(question).font(theme::semibold(24.0)).strong());
    ui.label(
        "See what a TensorRT engine or an ONNX model makes of your pictures, find the \
         preprocessing that it needs, learn what your own code does differently, and leave with \
         code that is right.",
    );
    ui.add_space(2.0 * GAP);
}

fn drop_target(ui: &mut Ui) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 204.0), Sense::hover());
    ui.painter().rect_filled(rect, 2 * RADIUS, palette(ui).panel);
    let mut path = Vec::new();
    rounded_rectangle(&mut path, RoundedRect::new(rect.shrink(GAP), f32::from(RADIUS)));
    path.push(path[0]);
    ui.painter().extend(Shape::dashed_line(&path, Stroke::new(1.0, palette(ui).hovered), 6.0, 4.0));
    placeholder(&mut within(ui, rect, Layout::default()), icons::TRAY_ARROW_DOWN, None, |ui| {
        ui.label(
            RichText::new("Drop an engine or an ONNX model here")
                .font(theme::semibold(17.0))
                .strong(),
        );
        ui.weak("Add pictures, and see what it does with them.");
        ui.add_space(GAP);
        ui.spacing_mut().button_padding = vec2(2.0 * GAP, GAP);
        Command::Open.primary_button(ui);
        Command::Record.quiet_button(ui);
    });
}

fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(3.0 * GAP);
    ui.label(theme::title(text));
    ui.add_space(GAP / 2.0);
}

fn samples(ui: &mut Ui, workspace: &Workspace) {
    heading(ui, "Or try a sample");
    lesson(ui);
    let row = next_row(ui, SAMPLE_HEIGHT);
    let step = (row.width() + GAP) / Sample::ALL.len() as f32;
    for (position, &sample) in Sample::ALL.iter().enumerate() {
        let rect = Rect::from_min_size(
            row.min + vec2(position as f32 * step, 0.0),
            vec2(step - GAP, SAMPLE_HEIGHT),
        );
        ui.painter().rect_filled(rect, RADIUS, palette(ui).panel);
        let source = PictureSource::Sample(sample.first_picture());
        let picture = workspace.gallery.thumbnail(&source);
        let response = tile(ui, rect, &format!("{} sample", sample.label()), false, |ui| {
            let (square, _) =
                ui.allocate_exact_size(Vec2::splat(SAMPLE_HEIGHT - GAP), Sense::hover());
            if let Some(Ok(picture)) = &picture {
                thumbnail(ui, square.shrink(GAP / 2.0), picture);
            }
            let words = ui.available_rect_before_wrap().shrink2(vec2(0.0, 1.5 * GAP));
            let mut ui = within(ui, words, Layout::top_down(Align::Min));
            ui.label(theme::title(sample.label()));
            ui.label(theme::note(sample.help()));
        });
        if response.on_hover_text("Open this built-in model with its pictures").clicked() {
            workspace.ask(Request::OpenModel(sample.into()));
        }
    }
}

fn lesson(ui: &mut Ui) {
    let rect = next_row(ui, 40.0);
    ui.painter().rect_filled(rect, RADIUS, palette(ui).panel);
    let response = tile(ui, rect, Command::StartLesson.label(), false, |ui| {
        ui.add_space(GAP);
        ui.label(RichText::new(icons::DETECTIVE).color(palette(ui).accent));
        ui.label(theme::title(Command::StartLesson.label()).color(palette(ui).accent));
        line(ui, theme::note("Why does this model take an apple for a blueberry?"));
    });
    Command::StartLesson.send_if_clicked(&response);
    ui.add_space(GAP / 2.0);
}

fn recent(ui: &mut Ui, workspace: &Workspace) {
    let paths = workspace.settings.recent_models.clone();
    if !paths.is_empty() {
        heading(ui, "Recent");
    }
    for path in paths.into_iter().take(SHOWN_RECENT) {
        let name = files::name_of(&path);
        let response = tile(ui, next_row(ui, theme::ROW), &name, false, |ui| {
            ui.weak(icons::CUBE);
            line(ui, RichText::new(&name).strong());
            line(ui, theme::note(path.parent().unwrap_or(&path).display().to_string()));
        });
        if response.on_hover_text("Open it with the choices that it last had").clicked() {
            workspace.ask(Request::OpenModel(ModelSource::File(path)));
        }
    }
}

fn machine(ui: &mut Ui, workspace: &Workspace) {
    let remote = workspace
        .machine
        .host
        .launcher
        .remote
        .as_ref()
        .map(|command| format!("On the machine of “{command}”"));
    heading(ui, remote.as_deref().unwrap_or("On this machine"));
    // With a model on its way, this page is about to go.
    let is_opening = workspace.files.is_busy()
        || workspace.loader.loading().is_some_and(|loading| loading.error.is_none());
    let found = match if is_opening { None } else { workspace.machine.survey() } {
        Some(Ok(survey)) => {
            let gpus =
                survey.driver.iter().flat_map(|driver| &driver.gpus).map(|gpu| gpu.name.clone());
            let gpus = gpus.chain((!survey.has_gpu()).then(|| "No NVIDIA GPU".to_owned()));
            let no_tensorrt = survey.advice_on(Backend::TensorRt).map(|_| "no TensorRT".to_owned());
            let runtimes =
                no_tensorrt.into_iter().chain(survey.runtimes.iter().map(Runtime::title));
            text::joined(gpus.chain(runtimes).chain(["built-in ONNX".to_owned()]), " · ")
        }
        Some(Err(error)) => for_window(&error.cause),
        None => "Looking…".to_owned(),
    };
    ui.weak(found);
    ui.add_space(GAP);
    ui.visuals_mut().widgets.inactive.weak_bg_fill = palette(ui).panel;
    ui.horizontal(|ui| {
        for command in [Command::Runtimes, Command::Connect, Command::Keys] {
            command.button(ui);
        }
    });
}
