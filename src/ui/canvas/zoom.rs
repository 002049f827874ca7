//! The zoom, with the buttons that set it.

use egui::{Button, RichText, Ui};

use super::Camera;
use crate::ui::command::Command;
use crate::ui::theme::{self, GAP};

/// `ui` must lay out from right to left. Nothing is shown if the camera has no canvas.
pub fn controls(ui: &mut Ui, camera: &Camera) {
    let Some(magnification) = camera.magnification() else { return };
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        for (text, command) in [("Fit", Command::ZoomToFit), ("1:1", Command::ZoomToActualSize)] {
            let button = Button::new(RichText::new(text).small()).frame_when_inactive(false);
            command.send_if_clicked(&ui.add(button).accessible_name(command.label()));
        }
        ui.add_space(GAP / 2.0);
        ui.label(theme::note(format!("Zoom {:.0}%", 100.0 * magnification)))
            .on_hover_text("Scroll to zoom, drag to pan, and double click to fit");
    });
}
