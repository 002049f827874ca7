//! Numbers to drag or type. A long one gets smaller type, then fewer digits, but never more room.

use std::ops::RangeInclusive;

use egui::emath::{Numeric, format_with_decimals_in_range};
use egui::{Direction, DragValue, Layout, Response, Sense, TextStyle, Ui, vec2};

use super::field::described;
use super::{bar, focus_ring, within};
use crate::ui::theme::{ROW, palette};

/// The least room on each side of a number.
const PADDING: f32 = 3.0;
const USUAL_DECIMALS: RangeInclusive<usize> = 3..=6;

/// A number to drag or type, as one of `shared_by` in the rest of the row.
pub fn number<T: Numeric>(
    ui: &mut Ui,
    name: &str,
    value: &mut T,
    range: RangeInclusive<T>,
    shared_by: usize,
) -> Response {
    let gaps = ui.spacing().item_spacing.x * (shared_by - 1) as f32;
    let (_, rect) = ui.allocate_space(vec2((ui.available_width() - gaps) / shared_by as f32, ROW));
    let mut ui = within(ui, rect, Layout::centered_and_justified(Direction::LeftToRight));
    let room = rect.width() - 2.0 * PADDING;

    let before = value.to_f64();
    let fits_usually = width_of(&ui, &in_full::<T>(before), &TextStyle::Body) <= room;
    let style = if fits_usually { TextStyle::Body } else { TextStyle::Small };
    ui.style_mut().drag_value_text_style = style.clone();
    ui.spacing_mut().button_padding.x = PADDING;

    // While it is being typed into, it has all its digits, and scrolls like any text field.
    let id = ui.next_auto_id();
    let ctx = ui.ctx().clone();
    let painter = ui.painter().clone();
    let font = style.resolve(ui.style());
    let format = move |value: f64, _| {
        let is_typed_into = ctx.memory(|memory| memory.has_focus(id));
        longest_that_fits::<T>(value, |text| {
            let galley = painter.layout_no_wrap(text.to_owned(), font.clone(), Default::default());
            is_typed_into || galley.size().x <= room
        })
    };
    // Tabbing through it parses its own text, which must not round or clamp the value.
    let parse = move |text: &str| {
        let typed: f64 = text.trim().replace('−', "-").parse().ok()?;
        (typed.is_finite() && text != in_full::<T>(before)).then_some(typed)
    };

    let mut drag = DragValue::new(value)
        .range(range)
        .clamp_existing_to_range(false)
        .custom_formatter(format)
        .custom_parser(parse)
        .update_while_editing(false)
        .min_size(rect.size())
        .clip_text(true);
    if !T::INTEGRAL {
        drag = drag.speed(0.002).min_decimals(0).max_decimals(*USUAL_DECIMALS.end());
    }
    let response = ui.add(drag);
    described(&ui, response, name)
}

/// A track to drag along, and the number beside it.
pub fn slider<T: Numeric>(ui: &mut Ui, name: &str, value: &mut T, range: RangeInclusive<T>) {
    const LEAST_NUMBER_WIDTH: f32 = 52.0;
    const KNOB: f32 = 6.0;
    let low = range.start().to_f64();
    let high = range.end().to_f64();
    // The ends decide the number's width, so that the track stays still while it is dragged.
    let width_at = |end: f64| width_of(ui, &in_full::<T>(end), &TextStyle::Body) + 2.0 * PADDING;
    let number_width =
        width_at(low).max(width_at(high)).min(ui.available_width() / 2.0).max(LEAST_NUMBER_WIDTH);
    let size = vec2(ui.available_width() - number_width - ui.spacing().item_spacing.x, ROW);
    // The keyboard and screen readers are served by the number.
    let (rect, response) = ui.allocate_exact_size(size, Sense::CLICK | Sense::DRAG);
    let track = rect.shrink2(vec2(KNOB + 2.0, ROW / 2.0 - 2.0));
    if let Some(pointer) = response.interact_pointer_pos() {
        let along = f64::from(((pointer.x - track.left()) / track.width()).clamp(0.0, 1.0));
        let steps_per_unit = if T::INTEGRAL { 1.0 } else { 100.0 };
        *value =
            T::from_f64(((low + along * (high - low)) * steps_per_unit).round() / steps_per_unit);
    }
    let along = ((value.to_f64() - low) / (high - low).max(f64::EPSILON)).clamp(0.0, 1.0) as f32;
    bar(ui, track, along, palette(ui).accent);
    ui.painter().circle_filled(track.lerp_inside(vec2(along, 0.5)), KNOB, palette(ui).accent);
    response.on_hover_text(name);
    let number = number(ui, name, value, range, 1);
    focus_ring(ui, &number);
}

fn width_of(ui: &Ui, text: &str, style: &TextStyle) -> f32 {
    let font = style.resolve(ui.style());
    ui.painter().layout_no_wrap(text.to_owned(), font, palette(ui).text).size().x
}

/// The text for a field with room to spare.
fn in_full<T: Numeric>(value: f64) -> String {
    if T::INTEGRAL {
        format!("{value:.0}")
    } else if value == 0.0 || (1e-4..1e9).contains(&value.abs()) {
        format_with_decimals_in_range(value, USUAL_DECIMALS)
    } else {
        format!("{:e}", value as f32)
    }
}

/// Rounds to ever fewer significant digits, until the text fits or one digit is left.
fn longest_that_fits<T: Numeric>(value: f64, fits: impl Fn(&str) -> bool) -> String {
    let mut text = in_full::<T>(value);
    for digits_after_first in (0..6).rev() {
        if fits(&text) {
            break;
        }
        let scientific = format!("{value:.digits_after_first$e}");
        let rounded: f64 = scientific.parse().unwrap_or(value);
        // Rounded digits before the point would pass for exact ones, as in 123000 for 123456.
        let keeps_whole_part = value.abs() < 10_f64.powi(digits_after_first as i32 + 1);
        text = format!("{rounded:e}");
        if keeps_whole_part && rounded.to_string().len() <= text.len() + 1 {
            text = rounded.to_string();
        }
    }
    text
}
