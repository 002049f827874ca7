use egui::{Button, Ui};

use crate::basis::Setting;
use crate::postprocess::DecodingEdits;
use crate::postprocess::tasks::detections::{
    BoxDecoding, BoxEdits, BoxExtras, BoxForm, Cells, Counts,
};
use crate::ui::command::Command;
use crate::ui::theme::ROW;
use crate::ui::widgets::{Field, number, slider, text_field};
use crate::util::text;

pub fn show(ui: &mut Ui, edits: &mut DecodingEdits, decoding: &BoxDecoding) {
    let BoxDecoding { axes, form, units, scores, extras, .. } = decoding;
    let boxes = &mut edits.detections.boxes;

    super::threshold(
        ui,
        &mut edits.common,
        "The confidence that a box must pass",
        &decoding.threshold,
        0.0..=1.0,
    );
    let help = "Of two boxes of a class that overlap by more than this (IoU), only the better is \
                kept. 1 keeps all.";
    share(ui, Field::new("NMS", help), &mut boxes.iou, &decoding.iou);
    if extras.value() == BoxExtras::ScoredPoints {
        let field = Field::new("Points", "The score that a keypoint must pass to be drawn");
        share(ui, field, &mut boxes.point_threshold, &decoding.point_threshold);
    }

    Field::new("Axes", "How the table of boxes lies in its tensor").choose(
        ui,
        &mut boxes.box_axes,
        axes,
    );
    Field::new("Form", "What a box's four numbers are").choose_from_menu(
        ui,
        &mut boxes.box_form,
        form,
    );
    if form.value() == BoxForm::Bins {
        count(
            ui,
            Field::new("Bins", "How many columns each distance has"),
            &mut boxes.box_bins,
            &decoding.bins,
        );
    }
    match &decoding.cells {
        Some(own) if form.value().is_relative() => cells(ui, boxes, own, form.value()),
        _ => {
            Field::new("Units", "What they are measured in").choose(ui, &mut boxes.box_units, units)
        }
    }
    Field::new("Scores", "What a box's scores are").choose_from_menu(
        ui,
        &mut boxes.box_scores,
        scores,
    );

    let help = "How many columns at the end of a row are not scores, but keypoints or the like";
    count(ui, Field::new("Extra columns", help), &mut boxes.other_columns, &decoding.other_columns);
    if decoding.other_columns.value() > 0 || boxes.box_extras.is_some() {
        Field::new("Extras", "What those columns are").choose_from_menu(
            ui,
            &mut boxes.box_extras,
            extras,
        );
    }
    super::activation(ui, &mut edits.common, &decoding.activation);
}

/// The controls for rows that are measured from cells or anchors.
fn cells(ui: &mut Ui, boxes: &mut BoxEdits, cells: &Cells, form: BoxForm) {
    let field = Field::new("Strides", "The strides of the feature maps, the finest first");
    counts(ui, field, &mut boxes.strides, &cells.strides);
    let field = Field::new("Rows a cell", "One number, or one for each stride");
    counts(ui, field, &mut boxes.rows_per_cell, &cells.rows_per_cell);
    if cells.rows_per_cell.value().0 != [1] {
        Field::new("Row order", "The order of the rows").choose_from_menu(
            ui,
            &mut boxes.row_order,
            &cells.order,
        );
    }
    let field =
        Field::new("Cell offset", "Where in its cell a box is measured from: 0.5 is the centre");
    share(ui, field, &mut boxes.cell_offset, &cells.offset);

    if form.needs_anchors() || form == BoxForm::Offsets || boxes.anchors.is_some() {
        let shown = match &boxes.anchors {
            Some(anchors) => text::counted(anchors.numbers.len(), "number"),
            None => "Choose a file…".to_owned(),
        };
        let field =
            Field::new("Anchors", "Numbers as text or .npy, YOLOv5's YAML, or Darknet's cfg");
        let is_reset = field.show(ui, boxes.anchors.is_some(), |ui| {
            let button = ui.add_sized([ui.available_width(), ROW], Button::new(shown).truncate());
            Command::OpenAnchors
                .send_if_clicked(&button.accessible_name(Command::OpenAnchors.label()));
        });
        if is_reset {
            boxes.anchors = None;
        }
    }
}

fn share(ui: &mut Ui, field: Field, edit: &mut Option<f32>, setting: &Setting<f32>) {
    field.edit(ui, edit, setting.automatic, |ui, name, value| slider(ui, name, value, 0.0..=1.0));
}

fn count(ui: &mut Ui, field: Field, edit: &mut Option<usize>, setting: &Setting<usize>) {
    field.edit(ui, edit, setting.automatic, |ui, name, value| {
        number(ui, name, value, 0..=10_000, 1);
    });
}

/// A list is taken when its field is left, since half of one would be refused.
fn counts(ui: &mut Ui, field: Field, edit: &mut Option<Counts>, setting: &Setting<Counts>) {
    let automatic = if edit.is_some() { Counts::default() } else { setting.automatic.clone() };
    field.edit(ui, edit, automatic, |ui, name, value| {
        let id = egui::Id::unique(("typed counts", name));
        let mut typed = ui.data(|data| data.get_temp(id)).unwrap_or_else(|| value.to_string());
        let response = text_field(ui, name, &mut typed, "Numbers with commas");
        match typed.parse::<Counts>() {
            Ok(counts) if response.lost_focus() => {
                *value = counts;
                ui.data_mut(|data| data.remove::<String>(id));
            }
            parsed => {
                if response.changed() {
                    ui.data_mut(|data| data.insert_temp(id, typed.clone()));
                }
                if parsed.is_err() && !typed.is_empty() {
                    let stroke = (1.0, ui.visuals().error_fg_color);
                    ui.painter().rect_stroke(response.rect, 4.0, stroke, egui::StrokeKind::Inside);
                }
            }
        }
    });
}
