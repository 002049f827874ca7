use egui::Ui;

use crate::postprocess::DecodingEdits;
use crate::postprocess::tasks::classes::ClassesDecoding;
use crate::ui::widgets::{Field, number};

pub fn show(ui: &mut Ui, edits: &mut DecodingEdits, decoding: &ClassesDecoding) {
    super::activation(ui, &mut edits.common, &decoding.activation);
    Field::new("Top", "How many classes to list").edit(
        ui,
        &mut edits.classes.top,
        decoding.top.automatic,
        |ui, name, value| {
            number(ui, name, value, 1..=decoding.class_count, 1);
        },
    );
}
