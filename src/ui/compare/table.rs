//! Every picture by every variant. Only the rows on screen are drawn.

use egui::{Align, Layout, Rect, RichText, ScrollArea, Sense, Ui, vec2};

use crate::app::{Drawable, ResultTable};
use crate::diagnose::ComparisonTotals;
use crate::error::Result;
use crate::preprocess::PictureSource;
use crate::session::study::{self, Cell, Row};
use crate::session::{Influence, Truth, Variant};
use crate::ui::canvas::thumbnail;
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::prose::for_window;
use crate::ui::theme::{self, GAP, RADIUS, palette};
use crate::ui::widgets::{card, last_line, line, progress, tile, within};
use crate::util::{files, text};

const NAME_WIDTH: f32 = 112.0;
const LEAST_CELL_WIDTH: f32 = 148.0;
const ROW_HEIGHT: f32 = 142.0;
/// A cell has a line for its result, and three for how that compares.
const WORDS_HEIGHT: f32 = 60.0;
const HEADER_HEIGHT: f32 = 88.0;

#[derive(Default)]
pub struct TableView {
    is_sorted: bool,
}

/// The variants' columns, which follow that of the names.
#[derive(Clone, Copy)]
struct Columns {
    count: usize,
    width: f32,
}

impl Columns {
    fn full_width(self) -> f32 {
        NAME_WIDTH + self.width * self.count as f32
    }

    fn cell(self, row: Rect, column: usize) -> Rect {
        let corner = row.min + vec2(NAME_WIDTH + column as f32 * self.width, 0.0);
        Rect::from_min_size(corner, vec2(self.width, row.height())).shrink(GAP / 2.0)
    }
}

impl TableView {
    /// Returns the picture that was clicked.
    pub fn ui(&mut self, ui: &mut Ui, table: &ResultTable, truth: &Truth) -> Option<usize> {
        let variants = &table.lineup.variants;
        let done = table.rows();
        let sort_key = |row| if self.is_sorted { study::disagreement(row) } else { 0.0 };
        let mut order: Vec<_> = done.rows.iter().map(|row| sort_key(row)).enumerate().collect();
        order.sort_by(|a, b| b.1.total_cmp(&a.1));

        if table.is_complete() {
            super::verdict::influence(ui, Influence::of(variants, &done.totals).as_ref());
        }
        let mut clicked = None;
        card(ui).show(ui, |ui| {
            ui.set_min_size(ui.available_size());
            ui.horizontal(|ui| self.toolbar(ui, table, order.len()));
            if !table.is_running() {
                for finding in study::findings(&done.rows, &done.totals)
                    .into_iter()
                    .chain(truth.finding(&table.pictures))
                {
                    ui.colored_label(
                        palette(ui).warning,
                        format!("{}  {}", icons::WARNING, for_window(&finding.message)),
                    );
                }
            }
            let width =
                ((ui.available_width() - NAME_WIDTH) / variants.len() as f32).max(LEAST_CELL_WIDTH);
            let columns = Columns { count: variants.len(), width };
            // The bar always shows, since nothing else tells of columns beyond the edge.
            ui.spacing_mut().scroll = egui::style::ScrollStyle::thin();
            ScrollArea::horizontal().auto_shrink(false).show(ui, |ui| {
                header(ui, columns, variants, &done.totals);
                ui.spacing_mut().item_spacing.y = 0.0;
                ScrollArea::vertical().auto_shrink(false).show_rows(
                    ui,
                    ROW_HEIGHT,
                    order.len(),
                    |ui, shown| {
                        for &(position, _) in &order[shown] {
                            if row(ui, columns, &table.pictures[position], &done.rows[position]) {
                                clicked = Some(position);
                            }
                        }
                    },
                );
            });
        });
        clicked
    }

    fn toolbar(&mut self, ui: &mut Ui, table: &ResultTable, done: usize) {
        ui.checkbox(&mut self.is_sorted, "Most disagreement first")
            .on_hover_text("Sort the pictures by how far the variants differ");
        let total = table.pictures.len();
        ui.label(theme::note(format!(
            "{} of {}",
            text::grouped(done),
            text::counted(total, "picture")
        )));
        if table.is_running() {
            progress(ui, 120.0, done as f32 / total as f32);
            Command::Cancel.quiet_button(ui);
        } else {
            line(
                ui,
                theme::note(
                    "Amber is a disagreement above 0.1, or a poor result against the truth",
                ),
            );
        }
    }
}

fn header(ui: &mut Ui, columns: Columns, variants: &[Variant], totals: &[ComparisonTotals]) {
    let (rect, _) =
        ui.allocate_exact_size(vec2(columns.full_width(), HEADER_HEIGHT), Sense::hover());
    for (column, variant) in variants.iter().enumerate() {
        let mut ui = within(
            ui,
            columns.cell(rect, column).shrink2(vec2(GAP / 2.0, 0.0)),
            Layout::top_down(Align::Min),
        );
        ui.spacing_mut().item_spacing.y = 2.0;
        let mut name = theme::title(&variant.label);
        if ComparisonTotals::best(totals) == Some(column) {
            name = theme::title(format!("{} Best: {}", icons::CHECK, variant.label))
                .color(palette(&ui).good);
        }
        line(&mut ui, name);
        let lines = match totals.get(column) {
            Some(own) if own.rightness().is_some() => {
                [vec!["vs the truth".into()], own.truth_words()].concat()
            }
            _ if column == 0 => vec!["the reference".into()],
            Some(own) => {
                let numbers = if variant.same_input_as.is_some() {
                    own.baseline_words()
                } else {
                    own.result_words()
                };
                [vec![format!("vs {}", variant.baseline_name())], numbers].concat()
            }
            None => Vec::new(),
        };
        if let Some((against, numbers)) = lines.split_first() {
            line(&mut ui, theme::note(against));
            last_line(&mut ui, theme::note(numbers[..numbers.len().min(3)].join(", ")));
        }
    }
}

/// Returns whether it was clicked.
fn row(ui: &mut Ui, columns: Columns, picture: &PictureSource, cells: &Row) -> bool {
    let rect = Rect::from_min_size(ui.cursor().min, vec2(columns.full_width(), ROW_HEIGHT));
    let name = picture.name();
    let response = tile(ui, rect, &format!("Row of {name}"), false, |ui| {
        ui.set_max_width(NAME_WIDTH - GAP);
        let folder = picture.path().and_then(|path| path.parent()).map(files::name_of);
        let lines = folder.map(|folder| folder + "/").into_iter().chain([name.clone()]);
        let text = text::joined(lines.map(|line| text::elided(&line, 15)), "\n");
        ui.label(RichText::new(text).small());
    });
    let scores = cells.iter().flatten().filter_map(|cell| cell.score.as_ref());
    let best = scores.map(|score| score.metric.value).fold(0.0, f64::max);
    for (column, found) in cells.iter().enumerate() {
        cell(ui, columns.cell(rect, column), found, best);
    }
    response.on_hover_text("Show this picture by each variant").clicked()
}

/// `best` is the highest score against the truth in its row.
fn cell(ui: &mut Ui, rect: Rect, cell: &Result<Cell>, best: f64) {
    let (picture, words) = rect.split_top_bottom_at_y(rect.bottom() - WORDS_HEIGHT);
    // Where the truth is known, differing from the reference is no fault.
    let measure = match cell {
        Ok(Cell { score: Some(score), .. }) => Some((score.words.clone(), score.is_poor(best))),
        Ok(Cell { comparison: Some(own), .. }) => Some((own.to_string(), own.disagreement() > 0.1)),
        _ => None,
    };
    if matches!(measure, Some((_, true))) {
        ui.painter().rect_filled(rect, RADIUS, theme::wash(ui, palette(ui).warning));
    }
    let mut words = within(ui, words.shrink2(vec2(GAP / 2.0, 0.0)), Layout::top_down(Align::Min));
    words.spacing_mut().item_spacing.y = 2.0;
    let cell = match cell {
        Ok(cell) => cell,
        Err(error) => {
            line(&mut words, theme::note(for_window(&error.to_string())).color(palette(ui).error));
            return;
        }
    };
    if let Some(image) = &cell.thumbnail {
        thumbnail(ui, picture.shrink(GAP / 2.0), &Drawable::plain(image.clone()));
    }
    if let (Some(comparison), None) = (&cell.comparison, &cell.score) {
        let words = format!("disagreement {:.2}", comparison.disagreement());
        let words =
            theme::note(words).color(theme::OVER_PICTURE).background_color(theme::UNDER_MARK);
        within(ui, picture.shrink(GAP / 2.0), Layout::bottom_up(Align::Center)).label(words);
    }
    let marked = |icon, colour| RichText::new(format!("{icon} {}", cell.brief)).color(colour);
    let summary = match cell.score.as_ref().and_then(|score| score.metric.is_right()) {
        Some(true) => marked(icons::CHECK, palette(ui).good),
        Some(false) => marked(icons::X, palette(ui).error),
        None => RichText::new(&cell.brief).strong(),
    };
    line(&mut words, summary.small());
    if let Some((measure, _)) = measure {
        last_line(&mut words, theme::note(measure));
    }
}
