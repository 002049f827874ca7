//! The model's inputs, outputs and profiles.

use egui::text::LayoutJob;
use egui::{RichText, Sides, TextFormat, Ui};

use crate::app::Workspace;
use crate::model::{Axis, ModelInfo, TensorInfo};
use crate::session::{Model, Outcome};
use crate::tensor::Tensor;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{line, name_line, section};
use crate::util::choice::Choice;
use crate::util::text;

pub fn show(ui: &mut Ui, workspace: &Workspace, model: &Model) {
    let (info, outcome) = (model.info(), workspace.pipeline.result().map(|result| &result.outcome));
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
    if !info.profiles.is_empty() {
        section(ui, "Profiles", |_| {});
        profiles(ui, info, outcome);
    }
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
    let (palette, mut job) = (palette(ui), LayoutJob::default());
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
        ui.horizontal(|ui| {
            ui.strong(format!("Profile {number}"));
            if outcome.is_some_and(|outcome| outcome.inference.profile == number) {
                ui.label(theme::note("in use").color(palette(ui).accent));
            }
        });
        for (name, range) in profile {
            if profile.len() > 1 {
                line(ui, RichText::new(name).small());
            }
            egui::Grid::new((number, name)).min_col_width(0.0).show(ui, |ui| {
                for (which, shape) in range.named() {
                    ui.label(theme::note(which));
                    line(ui, RichText::new(text::shape(shape)).small());
                    ui.end_row();
                }
            });
        }
        ui.add_space(GAP);
    }
}
