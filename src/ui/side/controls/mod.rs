//! The controls for how an output is decoded and drawn. Each task's own are in its file here.

mod classes;
mod depth;
mod detections;
mod image;
mod keypoints;
mod mask;
mod tensor;
mod text;

use std::ops::RangeInclusive;

use egui::Ui;

use crate::app::{DrawnScene, LiveResult, Request, Workspace};
use crate::basis::Setting;
use crate::postprocess::{Activation, CommonEdits, Decoding, Overlay, OverlayStyle, Postprocessed};
use crate::session::{Choices, Outcome};
use crate::tensor::{Grid, Layout};
use crate::ui::theme;
use crate::ui::widgets::{Field, menu_entry, menu_of, section, segmented, segments, slider};
use crate::util::choice::Choice;

pub fn show(ui: &mut Ui, workspace: &Workspace, choices: &mut Choices) {
    section(ui, "Output", |_| {});
    let Some(result) = workspace.pipeline.result() else {
        ui.label(theme::note("Its controls appear with the first result."));
        return;
    };
    let LiveResult { outcome, drawing, .. } = &**result;
    let Postprocessed { view, decoding, .. } = &outcome.postprocessed;
    if outcome.inference.outputs.len() > 1 {
        output(ui, choices, outcome);
    }
    let edits = &mut choices.decoding;
    Field::new("View", "What the output is").choose_from_menu(ui, &mut edits.common.view, view);
    layout(ui, &mut edits.common, outcome);

    // The controls stay when decoding fails, since a wrong choice may be the cause.
    let Some(decoding) = decoding else { return };
    if decoding.task().has_classes() {
        super::labels::show(ui, choices, &outcome.postprocessed);
    }
    let edits = &mut choices.decoding;
    let scene = drawing.as_ref().ok().and_then(|drawing| drawing.scene.as_ref());
    match decoding {
        Decoding::Classes(decoding) => classes::show(ui, edits, decoding),
        Decoding::Mask(decoding) => mask::show(ui, edits, decoding),
        Decoding::Image(decoding) => image::show(ui, edits, decoding),
        Decoding::Boxes(decoding) => detections::show(ui, edits, decoding),
        Decoding::Keypoints(decoding) => keypoints::show(ui, edits, decoding),
        Decoding::Text(decoding) => text::show(ui, edits, decoding),
        Decoding::Embedding(_) => {}
        Decoding::Depth(decoding) => depth::show(ui, edits, decoding, scene),
        Decoding::Tensor(decoding) => {
            tensor::show(ui, edits, decoding, outcome.output().tensor.shape(), scene)
        }
    }
    if scene.is_some_and(has_fill) {
        overlay_style(ui, workspace);
    }
    keep(ui, choices, outcome);
}

/// Guesses are made anew each time, and only choices are saved and carry over to an engine.
fn keep(ui: &mut Ui, choices: &mut Choices, outcome: &Outcome) {
    let settled = outcome.decoding();
    let kept = settled.with(&choices.decoding);
    if kept != choices.decoding {
        let help = "Make what was inferred your choices, which are saved with the model";
        let button = ui.add_enabled(!outcome.is_draft, egui::Button::new("Keep this decoding"));
        if button.on_hover_text(help).clicked() {
            choices.decoding = kept;
        }
    }
}

fn output(ui: &mut Ui, choices: &mut Choices, outcome: &Outcome) {
    let shown = &outcome.output().name;
    let mut name = shown.clone();
    Field::new("Tensor", "The output to show").show(ui, false, |ui| {
        menu_of(ui, "Output tensor", shown, |ui| {
            for output in &outcome.inference.outputs {
                menu_entry(ui, &mut name, output.name.clone(), &output.name);
            }
        });
    });
    if name != *shown {
        choices.switch_output(shown, name);
    }
}

/// The layout is offered where it could make a difference, and where it may be why decoding failed.
fn layout(ui: &mut Ui, edits: &mut CommonEdits, outcome: &Outcome) {
    let Postprocessed { layout, decoding, .. } = &outcome.postprocessed;
    let sides = |layout| {
        Grid::of(outcome.output().tensor.shape(), layout).map(|grid| [grid.width, grid.height])
    };
    let is_used = decoding.as_ref().is_none_or(|decoding| decoding.task().has_channel_axis());
    if is_used && sides(Layout::Nchw) != sides(Layout::Nhwc) {
        Field::new("Axes", "Where the output's channels are").choose(
            ui,
            &mut edits.output_layout,
            layout,
        );
    }
}

fn activation(ui: &mut Ui, edits: &mut CommonEdits, activation: &Setting<Activation>) {
    Field::new("Activation", "What turns the values into probabilities")
        .based_on(activation.automatic.label(), &activation.basis)
        .edit(ui, &mut edits.activation, activation.automatic, |ui, name, value| {
            segments(ui, name, value, &Activation::ALL[1..]);
        });
}

fn threshold(
    ui: &mut Ui,
    edits: &mut CommonEdits,
    help: &str,
    threshold: &Setting<f32>,
    range: RangeInclusive<f32>,
) {
    Field::new("Threshold", help).edit(
        ui,
        &mut edits.threshold,
        threshold.automatic,
        |ui, name, value| {
            slider(ui, name, value, range);
        },
    );
}

fn has_fill(scene: &DrawnScene) -> bool {
    scene.overlays.iter().any(|overlay| matches!(overlay, Overlay::Fill(_)))
}

fn overlay_style(ui: &mut Ui, workspace: &Workspace) {
    let OverlayStyle { mut opacity, mut outline } = workspace.overlay_style;
    Field::new("Opacity", "How strongly the colours cover the picture")
        .show(ui, false, |ui| slider(ui, "Opacity", &mut opacity, 0.0..=1.0));
    Field::new("Outline", "A line around each area")
        .show(ui, false, |ui| segmented(ui, "Outline", &mut outline));
    let style = OverlayStyle { opacity, outline };
    if style != workspace.overlay_style {
        workspace.ask(Request::SetOverlayStyle(style));
    }
}
