use egui::{Align, Context, Frame, Id, Layout, Modal, RichText, Ui, vec2};

use super::primary_button;
use crate::ui::theme::GAP;

/// A dialog over the window. Returns whether to close it: because `contents` says so, or on Escape
/// or a click outside.
pub fn dialog(
    ctx: &Context,
    title: &str,
    width: f32,
    contents: impl FnOnce(&mut Ui) -> bool,
) -> bool {
    let modal =
        Modal::new(Id::unique(title)).frame(Frame::window(&ctx.global_style())).show(ctx, |ui| {
            ui.set_width(width);
            ui.spacing_mut().item_spacing.y = GAP;
            ui.heading(RichText::new(title).strong());
            contents(ui)
        });
    modal.inner || modal.should_close()
}

/// `true` for the verb, and `false` for Cancel.
pub fn dialog_buttons(ui: &mut Ui, verb: &str, is_ready: bool) -> Option<bool> {
    ui.add_space(GAP / 2.0);
    let row = vec2(ui.available_width(), 28.0);
    let buttons = ui.allocate_ui_with_layout(row, Layout::right_to_left(Align::Center), |ui| {
        ui.spacing_mut().button_padding = vec2(1.5 * GAP, 6.0);
        let is_confirmed = ui
            .add_enabled_ui(is_ready, |ui| {
                primary_button(ui, verb).on_hover_text("Go ahead").clicked()
            })
            .inner;
        let is_cancelled = ui.button("Cancel").on_hover_text("Close this (Esc)").clicked();
        (is_confirmed || is_cancelled).then_some(is_confirmed)
    });
    buttons.inner
}
