//! The model's inputs, outputs and profiles.

use egui::text::LayoutJob;
use egui::{Label, Sides, TextFormat, Ui};

use crate::app::Workspace;
use crate::model::{Axis, ModelInfo, ShapeRange, TensorInfo};
use crate::session::{Model, Outcome};
use crate::tensor::Tensor;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{name_line, section};
use crate::util::choice::Choice;
use crate::util::text;

/// Room for `min`, `opt` or `max` before a shape.
const BOUND_WIDTH: f32 = 32.0;

pub fn show(ui: &mut Ui, workspace: &Workspace, model: &Model) {
    let info = model.info();
    let outcome = workspace.pipeline.result().map(|result| &result.outcome);
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.spacing_mut().interact_size.y = 0.0;
    for (title, tensors) in [("Inputs", &info.inputs), ("Outputs", &info.outputs)] {
        section(ui, title, |_| {});
        for tensor in tensors {
            entry(
                ui,
                tensor,
                workspace
                    .pipeline
                    .result()
                    .and_then(|result| result.tensor(&tensor.name))
                    .map(Tensor::shape),
            );
            ui.add_space(GAP);
        }
    }
    profiles(ui, info, outcome);
}

/// `now` is the shape in the last run, which gives a dynamic tensor its size.
fn entry(ui: &mut Ui, tensor: &TensorInfo, now: Option<&[usize]>) {
    let dtype = |ui: &mut Ui| ui.label(theme::note(tensor.dtype.label()));
    Sides::new().height(16.0).shrink_left().show(
        ui,
        |ui| name_line(ui, &tensor.name, theme::body()),
        dtype,
    );
    let has_dynamic_axis = tensor.is_dynamic();
    let shape = ui.label(shape(ui, &tensor.shape));
    if has_dynamic_axis {
        shape.on_hover_text("The coloured axes are dynamic.");
    }
    let bytes = tensor.bytes().or(now.map(|now| tensor.bytes_at(now)));
    let size = match (bytes, now.filter(|_| has_dynamic_axis)) {
        (Some(bytes), Some(now)) => format!("{} at {}", text::bytes(bytes), text::shape(now)),
        (Some(bytes), None) => text::bytes(bytes),
        (None, _) => "size depends on the shape".to_owned(),
    };
    let exact =
        bytes.map(|bytes| format!("\n{}", text::counted(bytes, "byte"))).unwrap_or_default();
    ui.label(theme::note(format!("{} · {size}", tensor.format.label())))
        .on_hover_text(format!("{}{exact}", tensor.format.help()));
}

fn shape(ui: &Ui, axes: &[Axis]) -> LayoutJob {
    let palette = palette(ui);
    let mut job = LayoutJob::default();
    let mut write =
        |text: &str, colour| job.append(text, 0.0, TextFormat::simple(theme::body(), colour));
    for (position, axis) in axes.iter().enumerate() {
        write(if position == 0 { "" } else { " × " }, palette.weak);
        let colour = if axis.fixed().is_some() { palette.text } else { palette.accent };
        write(&text::shortened(&axis.to_string(), 10), colour);
    }
    write(if axes.is_empty() { "scalar" } else { "" }, palette.text);
    job
}

fn profiles(ui: &mut Ui, info: &ModelInfo, outcome: Option<&Outcome>) {
    for (number, profile) in info.profiles.iter().enumerate() {
        if number > 0 {
            ui.add_space(GAP / 2.0);
        }
        section(ui, &format!("Profile {number}"), |ui| {
            if outcome.is_some_and(|outcome| outcome.inference.profile == number) {
                ui.label(theme::note("in use").color(palette(ui).accent));
            }
        });
        for input in &info.inputs {
            let Some(range) = profile.get(&input.name) else { continue };
            if info.inputs.len() > 1 {
                name_line(ui, &input.name, theme::small());
            }
            shape_range(ui, range);
        }
    }
}

/// A row for each bound, or a single row if the input takes only one shape.
fn shape_range(ui: &mut Ui, range: &ShapeRange) {
    let mut rows = range.named().to_vec();
    if range.min == range.max {
        rows = vec![("only", &range.min[..])];
    }
    for (bound, shape) in rows {
        ui.horizontal_top(|ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            let width = ui.label(theme::note(bound)).rect.width();
            ui.add_space(BOUND_WIDTH - width);
            ui.add(Label::new(aligned_shape(ui, shape, range)).wrap());
        });
    }
}

/// One of a range's shapes, with each axis as wide as its maximum, so that the rows form columns.
/// The axes that vary are the strong ones.
fn aligned_shape(ui: &Ui, shape: &[usize], range: &ShapeRange) -> LayoutJob {
    let palette = palette(ui);
    let format = |colour| TextFormat::simple(theme::small(), colour);
    let width_of = |size: usize| {
        ui.painter().layout_no_wrap(size.to_string(), theme::small(), palette.text).size().x
    };
    let mut job = LayoutJob::default();
    for (axis, (&size, (&min, &max))) in
        shape.iter().zip(range.min.iter().zip(&range.max)).enumerate()
    {
        if axis > 0 {
            job.append(" × ", 0.0, format(palette.weak));
        }
        let colour = if min == max { palette.weak } else { palette.strong };
        job.append(&size.to_string(), (width_of(max) - width_of(size)).max(0.0), format(colour));
    }
    if shape.is_empty() {
        job.append("scalar", 0.0, format(palette.weak));
    }
    job
}
