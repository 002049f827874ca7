//! What the colours of changes, hits and misses mean.

use egui::Ui;

use super::pane::swatch;
use crate::app::DrawnChanges;
use crate::ui::theme::{self, GAP};
use crate::ui::widgets::line;

/// The entries follow one another as `ui` lays them out.
pub fn show(ui: &mut Ui, changes: &DrawnChanges) {
    for (kind, meaning) in changes.key {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = GAP / 2.0;
            swatch(ui, Some(theme::colour(kind.colour())));
            line(ui, theme::note(*meaning));
        });
    }
}
