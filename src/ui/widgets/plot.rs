use egui::{TextStyle, Ui};
use egui_plot::Plot;

use crate::ui::theme::{self, palette};

/// A plot that fills the space that is left, and cannot be dragged or zoomed.
pub fn plot<'a>(ui: &mut Ui, name: &str) -> Plot<'a> {
    ui.style_mut().text_styles.insert(TextStyle::Body, theme::small());
    Plot::new(name)
        .min_size(egui::Vec2::splat(1.0))
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_drag(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .show_background(false)
        .show_crosshair(false)
        .grid_color(palette(ui).hovered)
        .include_y(0.0)
}
