use egui::Ui;

use crate::postprocess::DecodingEdits;
use crate::postprocess::tasks::keypoints::{KeypointDecoding, PointForm};
use crate::ui::widgets::Field;

pub fn show(ui: &mut Ui, edits: &mut DecodingEdits, decoding: &KeypointDecoding) {
    let KeypointDecoding { form, order, columns, units, activation, threshold, .. } = decoding;
    if decoding.has_scores() {
        let help = "The score that a point must pass to be drawn";
        super::threshold(ui, &mut edits.common, help, threshold, 0.0..=1.0);
    }
    let points = &mut edits.keypoints;
    Field::new("Form", "How the output holds the points").choose_from_menu(
        ui,
        &mut points.point_form,
        form,
    );
    if form.value() != PointForm::HeatMaps {
        Field::new("Order", "Which axis comes first").choose(ui, &mut points.point_order, order);
    }
    if form.value() == PointForm::List {
        Field::new("Numbers", "What each point's numbers are").choose_from_menu(
            ui,
            &mut points.point_columns,
            columns,
        );
        Field::new("Units", "What they are measured in").choose(ui, &mut points.point_units, units);
    }
    if decoding.has_scores() {
        super::activation(ui, &mut edits.common, activation);
    }
}
