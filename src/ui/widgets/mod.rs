//! Small controls in the window's own style.
//!
//! A control takes the width that it is given, whatever its value, and cuts off no number or shape.

mod choice;
mod dialog;
mod field;
mod line;
mod message;
mod number;
mod plot;

use egui::{
    Align, Button, Frame, Label, Layout, Rect, Response, RichText, Sense, Sides, Spinner, Stroke,
    StrokeKind, Ui, UiBuilder, UiStackInfo, vec2,
};

pub use self::choice::{dropdown, menu_entry, menu_of, option, segmented, segments};
pub use self::dialog::{dialog, dialog_buttons};
pub use self::field::{Field, entered, text_field};
pub use self::line::{last_line, line, name_line};
pub use self::message::{
    banner, error_text, failure, inline_error, log, page_placeholder, placeholder,
};
pub use self::number::{number, slider};
pub use self::plot::plot;
use super::icons;
use super::theme::{self, GAP, RADIUS, ROW, palette};

/// The tag of a `Ui` whose contents must keep to its rectangle.
const FIXED_RECT: &str = "fixed rect";

/// A panel's heading, with any buttons at its right.
pub fn section(ui: &mut Ui, title: &str, buttons: impl FnOnce(&mut Ui)) {
    Sides::new().height(ROW).show(
        ui,
        |ui| ui.label(theme::title(title)),
        |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            buttons(ui);
        },
    );
}

pub fn heading(ui: &mut Ui, title: &str) {
    ui.add_space(2.0 * GAP);
    ui.label(theme::title(title));
}

pub fn fact(ui: &mut Ui, name: &str, value: &str) {
    ui.horizontal_top(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        let width = ui.weak(name).rect.width();
        ui.add_space((104.0 - width).max(0.0));
        ui.add(Label::new(RichText::new(value).strong()).wrap().selectable(true));
    });
}

pub fn divider(ui: &mut Ui) {
    ui.add(egui::Separator::default().spacing(2.0 * GAP).grow(theme::PANEL_MARGIN.leftf()));
}

pub fn icon_button(ui: &mut Ui, icon: &str, name: &str) -> Response {
    bare_icon_button(ui, icon, name).on_hover_text(name)
}

/// An icon button with no tooltip, for a caller that has a better one than its name.
pub fn bare_icon_button(ui: &mut Ui, icon: impl Into<RichText>, name: &str) -> Response {
    let button = Button::new(icon.into()).frame_when_inactive(false).min_size(vec2(ROW, ROW));
    let padded = ui.scope(|ui| {
        ui.spacing_mut().button_padding.x = GAP / 2.0;
        ui.add(button)
    });
    padded.inner.accessible_name(name)
}

pub fn primary_button(ui: &mut Ui, text: &str) -> Response {
    let palette = palette(ui);
    let text =
        RichText::new(text).font(theme::semibold(theme::body().size)).color(palette.on_accent);
    let response = ui.add(Button::new(text).fill(palette.accent));
    focus_ring(ui, &response);
    response
}

/// Rare controls, folded away until they are asked for.
pub fn fold(ui: &mut Ui, title: &str, starts_open: bool, contents: impl FnOnce(&mut Ui)) {
    let id = ui.make_persistent_id(title);
    let is_open = ui.data(|data| data.get_temp(id)).unwrap_or(starts_open);
    let caret = if is_open { icons::CARET_DOWN } else { icons::CARET_RIGHT };
    let button = Button::new(theme::note(format!("{caret}  {title}"))).frame(false);
    let response = ui.add(button).accessible_name(title);
    focus_ring(ui, &response);
    if response
        .on_hover_cursor(egui::CursorIcon::PointingHand)
        .on_hover_text(if is_open { "Fold it away" } else { "Unfold it" })
        .clicked()
    {
        ui.data_mut(|data| data.insert_temp(id, !is_open));
    }
    if is_open {
        contents(ui);
    }
}

pub fn spinner(ui: &mut Ui) {
    ui.add(Spinner::new().size(14.0).color(palette(ui).weak));
}

/// A thin bar, filled to a share of 0…1.
pub fn bar(ui: &Ui, rect: Rect, share: f32, colour: egui::Color32) {
    let radius = rect.height() / 2.0;
    ui.painter().rect_filled(rect, radius, palette(ui).control);
    if share > 0.0 {
        let width = (rect.width() * share.min(1.0)).max(2.0);
        ui.painter().rect_filled(rect.with_max_x(rect.left() + width), radius, colour);
    }
}

pub fn progress(ui: &mut Ui, width: f32, share: f32) {
    let (rect, _) = ui.allocate_exact_size(vec2(width, 4.0), Sense::hover());
    bar(ui, rect, share, palette(ui).accent);
}

pub fn card(ui: &Ui) -> Frame {
    Frame::new().fill(palette(ui).panel).corner_radius(RADIUS + 2).inner_margin(theme::PANEL_MARGIN)
}

/// A clickable area whose contents the caller lays out. It takes `rect` whatever they need.
pub fn tile(
    ui: &mut Ui,
    rect: Rect,
    name: &str,
    is_selected: bool,
    contents: impl FnOnce(&mut Ui),
) -> Response {
    let response = ui.allocate_rect(rect, Sense::click());
    response
        .widget_info(|| egui::WidgetInfo::selected(egui::Role::Button, true, is_selected, name));
    if is_selected || response.contains_pointer() {
        let fill = if is_selected { ui.visuals().selection.bg_fill } else { palette(ui).control };
        ui.painter().rect_filled(rect, RADIUS, fill);
    }
    focus_ring(ui, &response);
    contents(&mut within(ui, rect.shrink(GAP / 2.0), Layout::left_to_right(Align::Center)));
    response
}

/// A `Ui` for one rectangle, which takes no room from its parent.
pub fn within(ui: &mut Ui, rect: Rect, layout: Layout) -> Ui {
    let tag = UiStackInfo::default().with_tag(FIXED_RECT);
    ui.new_child(UiBuilder::new().max_rect(rect).layout(layout).ui_stack_info(tag))
}

/// The next `height` of the full width.
pub fn next_row(ui: &Ui, height: f32) -> Rect {
    Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), height))
}

/// Whether a plain key is down, and is not meant for a text field.
pub fn is_held(ui: &Ui, key: egui::Key) -> bool {
    !ui.ctx().text_edit_focused()
        && ui.input(|input| input.key_down(key) && input.modifiers.is_none())
}

pub fn focus_ring(ui: &Ui, response: &Response) {
    if response.has_focus() {
        let stroke = Stroke::new(1.5, palette(ui).accent);
        ui.painter().rect_stroke(response.rect, RADIUS, stroke, StrokeKind::Outside);
    }
}
