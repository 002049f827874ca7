//! The controls for how an output is read and drawn.

use egui::{Button, Ui};

use super::{box_format, slice};
use crate::app::Session;
use crate::postprocess::paint::MaskStyle;
use crate::postprocess::{Activation, Answer, Content, DecodingEdits, ValueRange, View};
use crate::session::{Choices, Outcome};
use crate::tensor::{Grid, Layout};
use crate::ui::command::Command;
use crate::ui::theme;
use crate::ui::widgets::{
    Field, menu_entry, menu_of, number, section, segmented, segments, slider,
};
use crate::util::choice::Choice;
use crate::util::text;

pub fn show(ui: &mut Ui, session: &mut Session) {
    section(ui, "Output", |_| {});
    let Some(shown) = session.pipeline.shown().cloned() else {
        ui.label(theme::note("How to read it is guessed from the first result."));
        return;
    };
    let outcome = &shown.outcome;
    let Answer { guess, decoding, content, .. } = &outcome.answer;
    if outcome.inference.outputs.len() > 1 {
        output(ui, &mut session.choices, outcome);
    }
    let edits = &mut session.choices.decoding;
    Field::new("View", "What the output is").choose(
        ui,
        &mut edits.view,
        guess.decoding.view,
        &guess.why_view,
    );
    let sides = |layout| {
        Grid::of(outcome.output().tensor.shape(), layout).map(|grid| (grid.width, grid.height))
    };
    if matches!(decoding.view, View::Mask | View::Image)
        && sides(Layout::Nchw) != sides(Layout::Nhwc)
    {
        Field::new("Axes", "Where the output's channels are").choose(
            ui,
            &mut edits.output_layout,
            guess.decoding.layout,
            &guess.why_layout,
        );
    }
    match content {
        Ok(Content::Classes(classes)) => {
            activation(ui, edits, &outcome.answer);
            Field::new("Top", "How many classes to list").edit(
                ui,
                &mut edits.top,
                guess.decoding.top,
                |ui, name, value| {
                    number(ui, name, value, 1..=classes.count, 1);
                },
            );
            labels(ui, session, outcome);
        }
        Ok(Content::Mask(mask)) => {
            if mask.grid.channels == 1 && !guess.decoding.class_numbers {
                activation(ui, edits, &outcome.answer);
                threshold(ui, edits, &outcome.answer);
            }
            mask_style(ui, &mut session.mask_style);
            labels(ui, session, outcome);
        }
        Ok(Content::Image(image)) => {
            Field::new("Range", "The values of black and white")
                .guessed(guess.decoding.range.label(), &guess.why_range)
                .edit(ui, &mut edits.range, guess.decoding.range, |ui, name, value| {
                    segments(ui, name, value, &ValueRange::ALL[1..])
                });
            if image.grid.channels > 1 {
                Field::new("Colours", "The order of the image's channels").choose(
                    ui,
                    &mut edits.output_channels,
                    guess.decoding.colours,
                    "The same as the input's.",
                );
                Command::ShowReshaped.quiet_button(ui);
            }
        }
        Ok(Content::Tensor(plain)) => {
            slice::show(ui, edits, &outcome.answer, outcome.output().tensor.shape(), plain)
        }
        // A wrong choice can be what fails, so the choices stay either way.
        Ok(Content::Boxes(_)) | Err(_) => {
            if let Some(boxes) = &guess.boxes {
                threshold(ui, edits, &outcome.answer);
                box_format::overlap(ui, &mut edits.boxes, boxes);
                labels(ui, session, outcome);
                box_format::show(ui, &mut session.choices.decoding.boxes, boxes);
                activation(ui, &mut session.choices.decoding, &outcome.answer);
            }
        }
    }
}

fn output(ui: &mut Ui, choices: &mut Choices, outcome: &Outcome) {
    let mut name = outcome.output().name.clone();
    Field::new("Tensor", "The output to show").show(ui, false, |ui| {
        menu_of(ui, "Output tensor", &outcome.output().name, |ui| {
            for output in &outcome.inference.outputs {
                menu_entry(ui, &mut name, output.name.clone(), &output.name);
            }
        });
    });
    if name != outcome.output().name {
        choices.switch_output(&outcome.output().name, name);
    }
}

fn activation(ui: &mut Ui, edits: &mut DecodingEdits, Answer { guess, .. }: &Answer) {
    Field::new("Activation", "What turns the values into probabilities")
        .guessed(guess.decoding.activation.label(), &guess.why_activation)
        .edit(ui, &mut edits.activation, guess.decoding.activation, |ui, name, value| {
            segments(ui, name, value, &Activation::ALL[1..]);
        });
}

fn threshold(
    ui: &mut Ui,
    edits: &mut DecodingEdits,
    Answer { guess, decoding, stats, .. }: &Answer,
) {
    let range = match decoding.activation {
        Activation::None if decoding.view == View::Mask => {
            stats.min.min(0.0).floor()..=stats.max.max(1.0).ceil()
        }
        _ => 0.0..=1.0,
    };
    Field::new("Threshold", "The score that a box, or a pixel of class 1, must pass").edit(
        ui,
        &mut edits.threshold,
        guess.decoding.threshold,
        |ui, name, value| slider(ui, name, value, range),
    );
}

fn mask_style(ui: &mut Ui, style: &mut MaskStyle) {
    Field::new("Opacity", "How strongly the mask covers the picture").show(ui, false, |ui| {
        slider(ui, "Opacity", &mut style.opacity, 0.0..=1.0);
    });
    Field::new("Outline", "A line around each class")
        .show(ui, false, |ui| segmented(ui, "Outline", &mut style.outline));
}

fn labels(ui: &mut Ui, session: &mut Session, outcome: &Outcome) {
    let shown = match outcome.answer.labels.count() {
        0 => "Choose a file…".to_owned(),
        count => format!("{} from {}", text::grouped(count), outcome.answer.labels.origin),
    };
    let field = Field::new(
        "Labels",
        "Names for the class numbers. A list can also be dropped on the window.",
    );
    let is_reset = field.show(ui, session.choices.labels.is_some(), |ui| {
        let button = Button::new(&shown).truncate().min_size(egui::vec2(ui.available_width(), 0.0));
        let response = ui.add(button).accessible_name(Command::OpenLabels.label());
        ui.ctx().accesskit_node_builder(response.id, |node| node.set_value(shown));
        Command::OpenLabels.send_if_clicked(&response);
    });
    session.choices.labels.take_if(|_| is_reset);
    let (labels, edit) = (&outcome.answer.labels, &mut session.choices.decoding.label_offset);
    if labels.count() > 0 || edit.is_some() {
        let natural = labels.natural_offset(outcome.content().ok().and_then(Content::class_count));
        Field::new("Offset", "The class that the first label names: 1 if the list lacks a background, −1 if the model does")
            .edit(ui, edit, natural, |ui, name, value| _ = number(ui, name, value, -1000..=1000, 1));
    }
}
