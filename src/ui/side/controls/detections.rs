use egui::Ui;

use crate::postprocess::DecodingEdits;
use crate::postprocess::tasks::detections::BoxDecoding;
use crate::ui::widgets::{Field, dropdown, number, slider};
use crate::util::choice::Choice;

pub fn show(ui: &mut Ui, edits: &mut DecodingEdits, decoding: &BoxDecoding) {
    let BoxDecoding { axes, form, units, scores, other_columns, iou, .. } = decoding;
    let boxes = &mut edits.detections.boxes;
    super::threshold(
        ui,
        &mut edits.common,
        "The score that a box must pass",
        &decoding.threshold,
        0.0..=1.0,
    );
    let help = "Of two boxes of a class that overlap by more than this (IoU), only the better is \
                kept. 1 keeps all.";
    Field::new("NMS", help).edit(ui, &mut boxes.iou, iou.automatic, |ui, name, value| {
        slider(ui, name, value, 0.0..=1.0)
    });

    Field::new("Axes", "How the table of boxes lies in its tensor").choose(
        ui,
        &mut boxes.box_axes,
        axes,
    );
    Field::new("Form", "What a box's four numbers are")
        .based_on(form.automatic.label(), &form.basis)
        .edit(ui, &mut boxes.box_form, form.automatic, dropdown);
    Field::new("Units", "What they are measured in").choose(ui, &mut boxes.box_units, units);
    Field::new("Scores", "What follows them")
        .based_on(scores.automatic.label(), &scores.basis)
        .edit(ui, &mut boxes.box_scores, scores.automatic, dropdown);
    let help = "How many columns at the end of a row are not scores, but keypoints or the like";
    Field::new("Extra columns", help).edit(
        ui,
        &mut boxes.other_columns,
        other_columns.automatic,
        |ui, name, value| {
            number(ui, name, value, 0..=10_000, 1);
        },
    );
    super::activation(ui, &mut edits.common, &decoding.activation);
}
