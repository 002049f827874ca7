//! Controls that pick one of a few things. They take the width that is left.

use egui::{Align2, ComboBox, Rect, Response, RichText, Role, Sense, Stroke, Ui, WidgetInfo, vec2};

use super::field::{described, help_of_field};
use super::{focus_ring, line, next_row, tile};
use crate::ui::icons;
use crate::ui::theme::{self, RADIUS, ROW, palette};
use crate::util::choice::Choice;

/// More options than this wrap into rows of three, unless each can be `LEAST_WIDTH` wide.
const MOST_IN_A_ROW: usize = 4;
const LEAST_WIDTH: f32 = 56.0;
/// The least room beside an option's label, on both sides together.
const LEAST_PADDING: f32 = 8.0;

pub fn segmented<C: Choice>(ui: &mut Ui, name: &str, value: &mut C) {
    segments(ui, name, value, C::ALL);
}

pub fn segments<C: Choice>(ui: &mut Ui, name: &str, value: &mut C, options: &[C]) {
    let palette = palette(ui);
    let label_width = |option: &C| {
        ui.painter().layout_no_wrap(option.label().into(), theme::small(), palette.text).size().x
    };
    let mut widths: Vec<f32> = options.iter().map(label_width).collect();
    let columns = columns_for(&widths, ui.available_width());
    if columns < options.len() {
        // Several rows line up only if their options are equally wide.
        widths.fill(0.0);
    }
    let (id, track) =
        ui.allocate_space(vec2(ui.available_width(), ROW * options.len().div_ceil(columns) as f32));
    ui.painter().rect_filled(track, RADIUS, palette.control);

    // In one row the spare width is shared evenly, so that long labels get what they need.
    let spare = (track.width() - widths.iter().sum::<f32>()) / columns as f32;
    for (position, &option) in options.iter().enumerate() {
        let left: f32 = widths[..position % columns].iter().map(|width| width + spare).sum();
        let corner = track.min + vec2(left, (position / columns) as f32 * ROW);
        let rect = Rect::from_min_size(corner, vec2(widths[position] + spare, ROW));
        let response = ui.interact(rect, id.with(position), Sense::click());
        if response.clicked() {
            *value = option;
        }
        let is_chosen = *value == option;
        let spoken = || format!("{name}: {}", option.label());
        response.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, is_chosen, spoken()));
        if is_chosen || response.hovered() {
            let fill = if is_chosen { palette.chosen } else { palette.hovered };
            let edge = Stroke::new(
                1.0,
                if is_chosen { palette.hovered.lerp_to_gamma(palette.weak, 0.25) } else { fill },
            );
            ui.painter().rect(rect.shrink(2.0), RADIUS - 2, fill, edge, egui::StrokeKind::Inside);
        }
        let colour = if is_chosen { palette.strong } else { palette.text };
        ui.painter().text(
            rect.center(),
            Align2::CENTER_CENTER,
            option.label(),
            theme::small(),
            colour,
        );
        focus_ring(ui, &response);
        let field_help = help_of_field(ui).filter(|_| is_chosen);
        response.on_hover_ui(|ui| {
            ui.label(option.help());
            if let Some(help) = field_help {
                ui.weak(help);
            }
        });
    }
}

/// How many options with labels of these widths go in one row.
fn columns_for(label_widths: &[f32], available_width: f32) -> usize {
    let count = label_widths.len();
    let is_crowded = count > MOST_IN_A_ROW && available_width < LEAST_WIDTH * count as f32;
    let needed = label_widths.iter().sum::<f32>() + LEAST_PADDING * count as f32;
    if !is_crowded && needed <= available_width {
        return count;
    }
    let widest = label_widths.iter().copied().fold(0.0, f32::max);
    ((available_width / (widest + LEAST_PADDING)) as usize).clamp(1, 3)
}

pub fn dropdown<C: Choice>(ui: &mut Ui, name: &str, value: &mut C) {
    menu_of(ui, name, value.label(), |ui| {
        for &option in C::ALL {
            menu_entry(ui, value, option, option.label()).on_hover_text(option.help());
        }
    });
}

/// A dropdown whose entries the caller adds.
pub fn menu_of(ui: &mut Ui, name: &str, shown: &str, entries: impl FnOnce(&mut Ui)) {
    let caret = |ui: &Ui, rect: Rect, _: &_, _| {
        let font = theme::small();
        let colour = palette(ui).weak;
        ui.painter().text(rect.center(), Align2::CENTER_CENTER, icons::CARET_DOWN, font, colour);
    };
    let menu = ComboBox::from_id_salt(name).selected_text(shown).icon(caret).truncate();
    let response = menu.width(ui.available_width()).show_ui(ui, entries).response;
    response.ctx.accesskit_node_builder(response.id, |node| node.set_value(shown));
    described(ui, response, name);
}

/// One row of a list to choose from.
pub fn option<T: PartialEq>(ui: &mut Ui, chosen: &mut T, value: T, title: &str, detail: &str) {
    let is_chosen = *chosen == value;
    let response = tile(ui, next_row(ui, ROW + 4.0), title, is_chosen, |ui| {
        let (mark, _) = ui.allocate_exact_size(vec2(16.0, 16.0), Sense::hover());
        let (radius, width, colour) =
            if is_chosen { (3.0, 4.0, palette(ui).accent) } else { (6.0, 1.0, palette(ui).weak) };
        ui.painter().circle_stroke(mark.center(), radius, Stroke::new(width, colour));
        line(ui, RichText::new(title).strong());
        line(ui, theme::note(detail));
    });
    if response.on_hover_text(format!("Use this\n{detail}").trim_end()).clicked() {
        *chosen = value;
    }
}

/// One entry of a dropdown. egui closes that by itself only for a pointer, not for the keyboard.
pub fn menu_entry<T: PartialEq>(
    ui: &mut Ui,
    chosen: &mut T,
    value: T,
    label: impl Into<String>,
) -> Response {
    let response = ui.selectable_value(chosen, value, label.into());
    if response.clicked() {
        ui.close();
    }
    response
}
