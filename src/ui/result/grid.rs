//! The result of every picture that is listed, in small.

use egui::{Align, Layout, Rect, RichText, ScrollArea, Ui, vec2};

use crate::app::{OpenModel, Workspace};
use crate::ui::canvas::thumbnail;
use crate::ui::icons;
use crate::ui::prose::for_window;
use crate::ui::side::digest_line;
use crate::ui::theme::{self, GAP, RADIUS, palette};
use crate::ui::widgets::{line, name_line, next_row, placeholder, tile, within};
use crate::util::text;

const LEAST_WIDTH: f32 = 200.0;
const WORDS_HEIGHT: f32 = 36.0;

/// Returns the picture that was clicked.
pub fn show(ui: &mut Ui, workspace: &Workspace, open: &OpenModel) -> Option<usize> {
    let listed = workspace.review.listed();
    if listed.is_empty() {
        placeholder(ui, icons::FUNNEL_SIMPLE, None, |ui| {
            _ = ui.label("No picture passes the filter.")
        });
        return None;
    }
    let columns = ((ui.available_width() / LEAST_WIDTH) as usize).max(1);
    let width = (ui.available_width() + GAP) / columns as f32;
    let size = vec2(width, 0.8 * width + WORDS_HEIGHT);
    let mut clicked = None;
    ui.spacing_mut().item_spacing.y = 0.0;
    let area = ScrollArea::vertical().id_salt("grid").auto_shrink(false);
    area.show_rows(ui, size.y, listed.len().div_ceil(columns), |ui, rows| {
        for positions in listed.chunks(columns).take(rows.end).skip(rows.start) {
            let row = next_row(ui, size.y);
            for (column, &position) in positions.iter().enumerate() {
                let corner = row.min + vec2(column as f32 * width, 0.0);
                let rect = Rect::from_min_size(corner, size - vec2(GAP, GAP));
                if cell(ui, rect, workspace, open, position) {
                    clicked = Some(position);
                }
            }
            ui.advance_cursor_after_rect(row);
        }
    });
    clicked
}

/// Returns whether it was clicked.
fn cell(ui: &mut Ui, rect: Rect, workspace: &Workspace, open: &OpenModel, position: usize) -> bool {
    let gallery = &workspace.gallery;
    let name = &gallery.name(position).short;
    let result = open.result_tile(&gallery.pictures()[position]);
    ui.painter().rect_filled(rect, RADIUS, palette(ui).panel);
    let response =
        tile(ui, rect, &format!("Result of {name}"), position == gallery.position(), |ui| {
            let inner = ui.max_rect().shrink(GAP / 2.0);
            let (picture, words) =
                inner.split_top_bottom_at_y(inner.bottom() - WORDS_HEIGHT + GAP / 2.0);
            let mut words = within(ui, words, Layout::top_down(Align::Min));
            name_line(&mut words, name, theme::small());
            match &result {
                Some(Ok(result)) => {
                    thumbnail(
                        ui,
                        picture.with_max_y(picture.bottom() - GAP / 2.0),
                        &result.drawable,
                    );
                    line(&mut words, digest_line(ui, &result.digest));
                }
                Some(Err(_)) => {
                    _ = line(&mut words, RichText::new("Failed").small().color(palette(ui).error))
                }
                None => {
                    if let Some(Ok(plain)) = gallery.thumbnail(&gallery.pictures()[position]) {
                        ui.multiply_opacity(0.4);
                        thumbnail(ui, picture.with_max_y(picture.bottom() - GAP / 2.0), &plain);
                    }
                }
            }
        });
    let help = match &result {
        Some(Err(error)) => for_window(&error.to_string()),
        Some(Ok(result)) if !result.digest.warnings.is_empty() => {
            text::joined(result.digest.warnings.iter().map(|code| text::sentence_case(code)), ", ")
        }
        _ => "Show it large".to_owned(),
    };
    response.on_hover_text(help).clicked()
}
