use egui::Ui;

use crate::postprocess::DecodingEdits;
use crate::postprocess::tasks::mask::MaskDecoding;

pub fn show(ui: &mut Ui, edits: &mut DecodingEdits, decoding: &MaskDecoding) {
    // With several channels the highest wins, whatever the activation.
    if decoding.channels == 1 && !decoding.looks_like_class_numbers {
        super::activation(ui, &mut edits.common, &decoding.activation);
        let help = "The score that a pixel must pass to be class 1";
        super::threshold(
            ui,
            &mut edits.common,
            help,
            &decoding.threshold,
            decoding.threshold_range.clone(),
        );
    }
}
