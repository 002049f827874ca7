use egui::Ui;

use crate::postprocess::DecodingEdits;
use crate::postprocess::tasks::text::TextDecoding;
use crate::ui::widgets::Field;

pub fn show(ui: &mut Ui, edits: &mut DecodingEdits, decoding: &TextDecoding) {
    let TextDecoding { axes, blank, repeats, activation } = decoding;
    let text = &mut edits.text;
    Field::new("Blank", "The class of a step with no character").choose(ui, &mut text.blank, blank);
    Field::new("Repeats", "What one class at neighbouring steps means").choose(
        ui,
        &mut text.repeats,
        repeats,
    );
    Field::new("Axes", "How the steps lie in their tensor").choose(ui, &mut text.text_axes, axes);
    super::activation(ui, &mut edits.common, activation);
}
