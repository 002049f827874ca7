//! Errors, and places with nothing in them yet.

use egui::{Align, Color32, Label, Layout, RichText, ScrollArea, Ui, UiBuilder, vec2};

use super::{card, fold, icon_button};
use crate::error::Error;
use crate::ui::icons;
use crate::ui::prose::for_window;
use crate::ui::theme::{self, GAP, ROW, palette};

const MEASURE: f32 = 460.0;

fn copyable(ui: &mut Ui, text: RichText) {
    ui.add(Label::new(text).wrap().selectable(true));
}

/// The cause, the next step, and the log one click away. All of it can be selected and copied.
pub fn error_text(ui: &mut Ui, error: &Error) {
    copyable(ui, RichText::new(for_window(&error.cause)).strong());
    copyable(ui, RichText::new(for_window(&error.next_step)));
    log(ui, &error.log);
}

pub fn log(ui: &mut Ui, lines: &[String]) {
    if !lines.is_empty() {
        fold(ui, "Log", false, |ui| {
            ScrollArea::vertical().max_height(160.0).show(ui, |ui| {
                ui.with_layout(Layout::top_down(Align::Min), |ui| {
                    copyable(ui, RichText::new(lines.join("\n")).monospace().weak())
                });
            });
        });
    }
}

pub fn inline_error(ui: &mut Ui, error: &Error) {
    card(ui).fill(theme::wash(ui, palette(ui).error)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing.y = GAP / 2.0;
        error_text(ui, error);
    });
}

/// A message across the page. Returns whether it was dismissed.
pub fn banner(ui: &mut Ui, icon: &str, colour: Color32, contents: impl FnOnce(&mut Ui)) -> bool {
    let row = |ui: &mut Ui| {
        let widgets = &mut ui.visuals_mut().widgets;
        widgets.inactive.weak_bg_fill = colour.gamma_multiply(0.18);
        widgets.hovered.weak_bg_fill = colour.gamma_multiply(0.3);
        ui.label(RichText::new(icon).color(colour));
        ui.vertical(|ui| {
            ui.set_width(ui.available_width() - ROW - GAP);
            contents(ui);
        });
        icon_button(ui, icons::X, "Dismiss").clicked()
    };
    let frame = card(ui).fill(theme::wash(ui, colour));
    let is_dismissed = frame.show(ui, |ui| ui.horizontal_top(row).inner).inner;
    ui.add_space(GAP / 2.0);
    is_dismissed
}

/// An icon over a narrow column, in the middle of the space that is left.
pub fn placeholder(
    ui: &mut Ui,
    icon: &str,
    colour: Option<Color32>,
    contents: impl FnOnce(&mut Ui),
) {
    // Centring needs the height, which only the last frame knows.
    let space = ui.available_rect_before_wrap();
    let id = ui.make_persistent_id(("placeholder", icon));
    let height: f32 = ui.data(|data| data.get_temp(id)).unwrap_or(120.0);
    let margin = vec2((space.width() - MEASURE).max(0.0), (space.height() - height).max(0.0)) / 2.0;
    let column = space.shrink2(margin).with_max_y(space.bottom());
    let mut ui =
        ui.new_child(UiBuilder::new().max_rect(column).layout(Layout::top_down(Align::Center)));
    ui.shrink_clip_rect(space);
    ui.spacing_mut().item_spacing.y = GAP;
    ui.label(RichText::new(icon).size(26.0).color(colour.unwrap_or(palette(&ui).weak)));
    contents(&mut ui);
    let found = ui.min_rect().height();
    if (found - height).abs() > 1.0 {
        ui.data_mut(|data| data.insert_temp(id, found));
        ui.ctx().request_repaint();
    }
}

/// An error in the middle of the space that is left, with any ways out of it.
pub fn failure(ui: &mut Ui, error: &Error, buttons: impl FnOnce(&mut Ui)) {
    placeholder(ui, icons::WARNING_CIRCLE, Some(palette(ui).error), |ui| {
        error_text(ui, error);
        buttons(ui);
    });
}

/// A whole page with nothing in it yet.
pub fn page_placeholder(ui: &mut Ui, icon: &str, title: &str, contents: impl FnOnce(&mut Ui)) {
    ui.painter().rect_filled(ui.available_rect_before_wrap(), theme::RADIUS + 2, palette(ui).panel);
    placeholder(ui, icon, None, |ui| {
        ui.heading(RichText::new(title).strong());
        contents(ui);
    });
}
