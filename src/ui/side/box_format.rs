//! The controls for reading a detector's table.

use egui::Ui;

use crate::postprocess::{BoxEdits, BoxGuess};
use crate::ui::widgets::{Field, dropdown, number, slider};
use crate::util::choice::Choice;

pub fn overlap(ui: &mut Ui, edits: &mut BoxEdits, guess: &BoxGuess) {
    Field::new("NMS", "Of two boxes of a class that overlap by more than this (IoU), only the better is kept. 1 keeps all.")
        .edit(ui, &mut edits.iou, guess.format.iou, |ui, name, value| slider(ui, name, value, 0.0..=1.0));
}

pub fn show(ui: &mut Ui, edits: &mut BoxEdits, guess: &BoxGuess) {
    let format = guess.format;
    Field::new("Axes", "How the table of boxes lies in its tensor").choose(
        ui,
        &mut edits.box_axes,
        format.axes,
        &guess.why_axes,
    );
    Field::new("Form", "What a box's four numbers are")
        .guessed(format.form.label(), guess.why_form)
        .edit(ui, &mut edits.box_form, format.form, dropdown);
    Field::new("Units", "What they are measured in").choose(
        ui,
        &mut edits.box_units,
        format.units,
        guess.why_units,
    );
    Field::new("Scores", "What follows them")
        .guessed(format.scores.label(), guess.why_scores)
        .edit(ui, &mut edits.box_scores, format.scores, dropdown);
    Field::new(
        "Not scores",
        "How many columns at the end of a row are something else, such as keypoints",
    )
    .edit(ui, &mut edits.other_columns, format.other_columns, |ui, name, value| {
        _ = number(ui, name, value, 0..=10_000, 1)
    });
}
