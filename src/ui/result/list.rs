//! A prediction's table beside its scene. Pointing at a row marks it in both.

use egui::{Align, Layout, Rect, RichText, ScrollArea, Ui, vec2};

use super::pane::swatch;
use crate::postprocess::{Row, Swatch, Table};
use crate::ui::theme::{self, GAP, ROW};
use crate::ui::widgets::{line, next_row, tile, within};

const ENTRY_WIDTH: f32 = 200.0;
const WIDEST_ENTRY: f32 = 280.0;
const COLUMN_GAP: f32 = 3.0 * GAP;
const HEADING_HEIGHT: f32 = 16.0;

#[derive(Default)]
pub struct RowList {
    /// The row that the pointer was on in the last frame.
    pub pointed: Option<usize>,
    scrolled_to: Option<usize>,
}

impl RowList {
    /// The rows fill as many columns as there is room for. `revealed` is scrolled into view.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        table: &Table,
        marked: Option<usize>,
        revealed: Option<usize>,
    ) {
        let Table::List { noun, rows, .. } = table else {
            self.pointed = None;
            return;
        };
        if let Some(sentence) = table.sentence() {
            ui.weak(sentence);
        }
        // A second column is begun only when the first is full.
        let lines = (((ui.available_height() - HEADING_HEIGHT - GAP) / ROW) as usize).max(1);
        let columns =
            ((ui.available_width() / ENTRY_WIDTH) as usize).min(rows.len().div_ceil(lines)).max(1);
        ui.set_max_width(ui.available_width().min(columns as f32 * WIDEST_ENTRY));
        if let Some((measure, _)) = rows.first().and_then(Row::measure) {
            let row = next_row(ui, HEADING_HEIGHT);
            let first = row.with_max_x(
                row.left() + row.width() / columns as f32
                    - if columns > 1 { COLUMN_GAP } else { 0.0 },
            );
            let first = first.shrink2(vec2(GAP / 2.0, 0.0));
            within(ui, first, Layout::right_to_left(Align::Center)).label(theme::note(measure));
            ui.advance_cursor_after_rect(row);
        }
        let mut pointed = None;
        ui.spacing_mut().item_spacing.y = 0.0;
        let area = ScrollArea::vertical().min_scrolled_height(0.0).auto_shrink(false);
        area.show_rows(ui, ROW, rows.len().div_ceil(columns), |ui, lines| {
            if let Some(position) = revealed.filter(|_| self.scrolled_to != revealed) {
                let below = ((position / columns) as f32 - lines.start as f32) * ROW;
                ui.scroll_to_rect(next_row(ui, ROW).translate(vec2(0.0, below)), None);
            }
            for first in lines.map(|line| line * columns) {
                let space = next_row(ui, ROW);
                let step = space.width() / columns as f32;
                let size = vec2(if columns > 1 { step - COLUMN_GAP } else { step }, ROW);
                for (column, row) in rows[first..].iter().take(columns).enumerate() {
                    let position = first + column;
                    let rect =
                        Rect::from_min_size(space.min + vec2(column as f32 * step, 0.0), size);
                    let name = format!("{noun} {position}");
                    let response =
                        tile(ui, rect, &name, marked == Some(position), |ui| entry(ui, row));
                    if response.contains_pointer() || response.has_focus() {
                        pointed = Some(position);
                    }
                }
            }
        });
        if pointed != self.pointed {
            ui.ctx().request_repaint();
        }
        self.pointed = pointed;
        self.scrolled_to = revealed;
    }
}

fn entry(ui: &mut Ui, row: &Row) {
    let colour = match row.swatch {
        Swatch::Solid(colour) => Some(theme::colour(colour)),
        Swatch::Clear => None,
    };
    ui.spacing_mut().item_spacing.x = 6.0;
    swatch(ui, colour);
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        if let Some((_, number)) = row.measure() {
            ui.label(RichText::new(number).small());
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            // With no label, the name holds the number already.
            if let (Some(class), Some(_)) = (row.class(), row.label()) {
                ui.label(theme::note(class.to_string()));
            }
            line(ui, RichText::new(row.name()).small().strong());
        });
    });
}
