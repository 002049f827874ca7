//! The control for the part of the picture that is fed.

use egui::{Button, Ui};

use crate::preprocess::Region;
use crate::ui::command::Command;
use crate::ui::theme::{GAP, ROW};
use crate::ui::widgets::{Field, number};

/// No picture has a longer side.
const FURTHEST: usize = 1 << 20;

/// `stated` is the region if none were chosen.
pub fn show(ui: &mut Ui, edit: &mut Option<Region>, stated: Option<Region>) {
    let help = "Feed only this part of each picture: its left, top, width and height in pixels";
    let before = edit.or(stated);
    let mut region = before;
    let is_reset = Field::new("Region", help).show(ui, edit.is_some(), |ui| {
        let Some(Region { corner: [x, y], size }) = &mut region else {
            let button =
                ui.add_sized([ui.available_width(), ROW], Button::new("All of it. Drag one…"));
            return Command::DrawRegion
                .send_if_clicked(&button.accessible_name(Command::DrawRegion.label()));
        };
        ui.spacing_mut().item_spacing.x = GAP / 4.0;
        number(ui, "Region's left", x, 0..=FURTHEST, 4);
        number(ui, "Region's top", y, 0..=FURTHEST, 3);
        number(ui, "Region's width", &mut size.width, 1..=FURTHEST, 2);
        number(ui, "Region's height", &mut size.height, 1..=FURTHEST, 1);
    });
    if is_reset || region != before {
        *edit = region.filter(|_| !is_reset);
    }
}
