//! Every picture by every variant. Only the rows on screen are drawn.

use egui::{Align, Layout, Rect, RichText, ScrollArea, Sense, Ui, vec2};

use crate::app::{Drawable, Session};
use crate::error::Result;
use crate::session::study::{Cell, Row};
use crate::ui::canvas::thumbnail;
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::theme::{self, GAP, RADIUS, palette};
use crate::ui::widgets::{card, line, progress, tile, within};
use crate::util::{files, text};

const NAME_WIDTH: f32 = 112.0;
const LEAST_CELL_WIDTH: f32 = 148.0;
const ROW_HEIGHT: f32 = 116.0;
const HEADER_HEIGHT: f32 = 76.0;

#[derive(Default)]
pub struct TableView {
    is_sorted: bool,
}

impl TableView {
    /// Returns the picture that was clicked.
    pub fn ui(&mut self, ui: &mut Ui, session: &Session) -> Option<usize> {
        let table = session.comparing.table()?;
        let (variants, done, mut clicked) = (&table.lineup.variants, table.rows(), None);
        let mut order: Vec<_> = done
            .rows
            .iter()
            .map(|row| if self.is_sorted { disagreement(row) } else { 0.0 })
            .enumerate()
            .collect();
        order.sort_by(|a, b| b.1.total_cmp(&a.1));
        card(ui).show(ui, |ui| {
            ui.set_min_size(ui.available_size());
            ui.horizontal(|ui| {
                ui.checkbox(&mut self.is_sorted, "Most disagreement first")
                    .on_hover_text("Sort the pictures by how far the variants differ");
                ui.label(theme::note(format!(
                    "{} of {}",
                    text::grouped(order.len()),
                    text::counted(table.pictures.len(), "picture")
                )));
                if table.is_running() {
                    progress(ui, 120.0, order.len() as f32 / table.pictures.len() as f32);
                    Command::Cancel.quiet_button(ui);
                }
            });
            let width =
                ((ui.available_width() - NAME_WIDTH) / variants.len() as f32).max(LEAST_CELL_WIDTH);
            let column = |row: Rect, at: usize| {
                Rect::from_min_size(
                    row.min + vec2(NAME_WIDTH + at as f32 * width, 0.0),
                    vec2(width, row.height()),
                )
                .shrink(GAP / 2.0)
            };
            let full_width = NAME_WIDTH + width * variants.len() as f32;
            // A bar that always shows, since nothing else tells of columns beyond the edge.
            ui.spacing_mut().scroll = egui::style::ScrollStyle::thin();
            ScrollArea::horizontal().auto_shrink(false).show(ui, |ui| {
                let (header, _) =
                    ui.allocate_exact_size(vec2(full_width, HEADER_HEIGHT), Sense::hover());
                for (at, variant) in variants.iter().enumerate() {
                    let mut ui = within(ui, column(header, at), Layout::top_down(Align::Center));
                    ui.spacing_mut().item_spacing.y = 2.0;
                    line(&mut ui, theme::title(&variant.name));
                    let words = (at == 0)
                        .then(|| "the reference".to_owned())
                        .into_iter()
                        .chain(done.totals.get(at).into_iter().flat_map(|totals| totals.words()));
                    words.take(3).for_each(|word| _ = line(&mut ui, theme::note(word)));
                }
                ui.spacing_mut().item_spacing.y = 0.0;
                ScrollArea::vertical().auto_shrink(false).show_rows(
                    ui,
                    ROW_HEIGHT,
                    order.len(),
                    |ui, rows| {
                        for &(position, _) in &order[rows] {
                            let (rect, name) = (
                                Rect::from_min_size(ui.cursor().min, vec2(full_width, ROW_HEIGHT)),
                                table.pictures[position].name(),
                            );
                            let response = tile(ui, rect, &format!("Row of {name}"), false, |ui| {
                                ui.set_max_width(NAME_WIDTH - GAP);
                                let folder = table.pictures[position]
                                    .path()
                                    .and_then(|path| path.parent())
                                    .map(files::name_of);
                                let lines = folder
                                    .map(|folder| folder + "/")
                                    .into_iter()
                                    .chain([name.clone()]);
                                ui.label(
                                    RichText::new(text::joined(
                                        lines.map(|line| text::elided(&line, 15)),
                                        "\n",
                                    ))
                                    .small(),
                                );
                            });
                            clicked = clicked.or(response
                                .on_hover_text("Show this picture by each variant")
                                .clicked()
                                .then_some(position));
                            done.rows[position]
                                .iter()
                                .enumerate()
                                .for_each(|(at, found)| cell(ui, column(rect, at), found));
                        }
                    },
                );
            });
        });
        clicked
    }
}

fn disagreement(row: &Row) -> f64 {
    row.iter()
        .map(|cell| {
            cell.as_ref().map_or(1.0, |cell| {
                cell.comparison.as_ref().map_or(0.0, |found| found.disagreement())
            })
        })
        .sum()
}

fn cell(ui: &mut Ui, rect: Rect, cell: &Result<Cell>) {
    let (picture, words) = rect.split_top_bottom_at_y(rect.bottom() - 34.0);
    let comparison = cell.as_ref().ok().and_then(|cell| cell.comparison.as_ref());
    if comparison.is_some_and(|comparison| comparison.disagreement() > 0.1) {
        ui.painter().rect_filled(rect, RADIUS, theme::wash(ui, palette(ui).warning));
    }
    let mut words = within(ui, words, Layout::top_down(Align::Center));
    words.spacing_mut().item_spacing.y = 2.0;
    match cell {
        Ok(cell) => {
            cell.thumbnail.iter().for_each(|image| {
                thumbnail(ui, picture.shrink(GAP / 2.0), &Drawable::opaque(image.clone()))
            });
            let summary = match cell.truth {
                Some(("accuracy", 0.0)) => {
                    RichText::new(format!("{} {}", icons::X, cell.summary)).color(palette(ui).error)
                }
                Some(("accuracy", _)) => {
                    RichText::new(format!("{} {}", icons::CHECK, cell.summary))
                        .color(palette(ui).good)
                }
                _ => RichText::new(&cell.summary).strong(),
            };
            line(&mut words, summary.small());
            comparison.map(|comparison| line(&mut words, theme::note(comparison.to_string())));
        }
        Err(error) => _ = line(&mut words, theme::note(error.to_string()).color(palette(ui).error)),
    }
}
