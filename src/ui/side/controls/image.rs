use egui::Ui;

use crate::postprocess::DecodingEdits;
use crate::postprocess::tasks::image::{ImageDecoding, ValueRange};
use crate::ui::command::Command;
use crate::ui::widgets::{Field, segments};
use crate::util::choice::Choice;

pub fn show(ui: &mut Ui, edits: &mut DecodingEdits, decoding: &ImageDecoding) {
    let ImageDecoding { channels, range, colours, .. } = decoding;
    Field::new("Range", "The values of black and white")
        .based_on(range.automatic.label(), &range.basis)
        .edit(ui, &mut edits.image.range, range.automatic, |ui, name, value| {
            segments(ui, name, value, &ValueRange::ALL[1..]);
        });
    if *channels > 1 {
        Field::new("Colours", "The order of the image's channels").choose(
            ui,
            &mut edits.image.output_channels,
            colours,
        );
        Command::ShowReshaped.quiet_button(ui);
    }
}
