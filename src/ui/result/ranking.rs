//! A prediction's table as large bars, for a result that has no scene.

use egui::{Align, Layout, Rect, RichText, ScrollArea, Sense, Ui, vec2};

use crate::app::Drawing;
use crate::postprocess::{Row, Table};
use crate::ui::icons;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{bar, line, placeholder, within};

const ROW_HEIGHT: f32 = 48.0;
const MOST_WIDTH: f32 = 720.0;
const INDEX_WIDTH: f32 = 44.0;
/// A row that is narrower than this makes all the room it can for its label.
const NARROW: f32 = 300.0;
const ROOM_FOR_DETAIL: f32 = 360.0;

/// Each head of a classifier with several gets a column, under its output's name.
pub fn with_companions(ui: &mut Ui, name: &str, drawing: &Drawing) {
    if drawing.companions.is_empty() {
        return show(ui, &drawing.table);
    }
    let others = drawing.companions.iter().map(|(name, table)| (name.as_str(), table));
    let heads = Vec::from_iter([(name, &drawing.table)].into_iter().chain(others));
    ScrollArea::horizontal().auto_shrink(false).show(ui, |ui| {
        let width = (ui.available_width() / heads.len() as f32).max(NARROW + 2.0 * GAP);
        let (_, space) = ui.allocate_space(vec2(width * heads.len() as f32, ui.available_height()));
        for (column, (name, table)) in heads.into_iter().enumerate() {
            let corner = space.min + vec2(width * column as f32, 0.0);
            let rect = Rect::from_min_size(corner, vec2(width, space.height()));
            ui.push_id(column, |ui| {
                let mut ui = within(ui, rect, Layout::top_down(Align::Center));
                line(&mut ui, theme::title(name));
                show(&mut ui, table);
            });
        }
    });
}

pub fn show(ui: &mut Ui, table: &Table) {
    if let Some(sentence) = table.sentence() {
        return placeholder(ui, icons::CUBE, None, |ui| _ = ui.label(sentence));
    }
    let rows = table.rows();
    let space = ui.available_rect_before_wrap();
    let width = (space.width() - 4.0 * GAP).clamp(NARROW, MOST_WIDTH).min(space.width());
    let height = (ROW_HEIGHT * rows.len() as f32).min(space.height());
    let list = Rect::from_center_size(space.center(), vec2(width, height));
    let mut ui = within(ui, list, Layout::top_down(Align::Min));
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().auto_shrink(false).show_rows(
        &mut ui,
        ROW_HEIGHT,
        rows.len(),
        |ui, ranks| {
            for rank in ranks {
                entry(ui, &rows[rank], rank == 0);
            }
        },
    );
}

fn entry(ui: &mut Ui, row: &Row, is_best: bool) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
    let is_narrow = rect.width() < NARROW;
    let index_width = if is_narrow { 28.0 } else { INDEX_WIDTH };
    let score_width = if is_narrow { 40.0 } else { 68.0 };
    let (words, below) = rect.split_top_bottom_at_y(rect.top() + 28.0);
    let (index, words) = words.split_left_right_at_x(words.left() + index_width);
    let emphasized = |text: String| {
        let text = RichText::new(text).strong();
        if is_narrow {
            text.small()
        } else if is_best {
            text.font(theme::semibold(17.0))
        } else {
            text.size(14.0)
        }
    };

    if let Some(class) = row.class() {
        let font = if is_narrow { theme::small() } else { theme::body() };
        within(ui, index, Layout::left_to_right(Align::Center))
            .label(RichText::new(class.to_string()).weak().font(font))
            .on_hover_text("The model's own class number");
    }
    let mut words = within(ui, words, Layout::right_to_left(Align::Center));
    if let Some((fraction, (measure, number))) = row.fraction().zip(row.measure()) {
        words.allocate_ui_with_layout(
            vec2(score_width, 28.0),
            Layout::right_to_left(Align::Center),
            |ui| {
                ui.set_min_width(score_width);
                ui.label(emphasized(number)).on_hover_text(measure);
            },
        );
        let track = Rect::from_min_max(
            below.min + vec2(index_width, 2.0),
            below.right_top() + vec2(0.0, 8.0),
        );
        let accent = palette(ui).accent;
        bar(ui, track, fraction as f32, if is_best { accent } else { accent.gamma_multiply(0.6) });
    }
    if !row.detail.is_empty() && rect.width() > ROOM_FOR_DETAIL {
        words.label(theme::note(&row.detail));
    }
    words.with_layout(Layout::left_to_right(Align::Center), |ui| line(ui, emphasized(row.name())));
}
