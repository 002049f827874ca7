//! One variant's classes and pictures, each with the worst first.

use egui::{Align, Layout, RichText, ScrollArea, Sense, Ui, Vec2, vec2};

use super::Only;
use crate::app::{ScoreRun, Workspace};
use crate::diagnose::scores::Scores;
use crate::session::Scorecard;
use crate::ui::canvas::thumbnail;
use crate::ui::result::pane::Footer;
use crate::ui::theme::{self, GAP, ROW, palette};
use crate::ui::widgets::{bar, line, name_line, next_row, tile, within};
use crate::util::text;

const PICTURE_HEIGHT: f32 = 48.0;
const BAR_WIDTH: f32 = 56.0;

pub fn classes(ui: &mut Ui, card: &Scorecard, scores: &Scores, only: &mut Option<Only>) {
    ui.spacing_mut().item_spacing.y = 0.0;
    let area = ScrollArea::vertical().min_scrolled_height(0.0).auto_shrink(false);
    area.show_rows(ui, ROW, scores.classes.len(), |ui, rows| {
        for own in &scores.classes[rows] {
            let name = card.class_name(own.class);
            let filter = Only::Class(own.class);
            let response = tile(
                ui,
                next_row(ui, ROW),
                &format!("Class: {name}"),
                *only == Some(filter),
                |ui| {
                    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                        for value in own.values.iter().rev() {
                            ui.label(RichText::new(format!("{value:.3}")).small().strong());
                        }
                        let (track, _) =
                            ui.allocate_exact_size(vec2(BAR_WIDTH, 4.0), Sense::hover());
                        bar(ui, track, own.values[0] as f32, palette(ui).accent);
                        ui.label(theme::note(scores.counted(own.count)));
                        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                            line(ui, RichText::new(&name).small())
                        });
                    });
                },
            );
            if response.clicked() {
                filter.toggle(only);
            }
        }
    });
}

pub fn pictures(
    ui: &mut Ui,
    workspace: &Workspace,
    run: &ScoreRun,
    card: &Scorecard,
    scores: &Scores,
    only: &mut Option<Only>,
    clicked: &mut Option<usize>,
) -> Footer {
    let listed = Vec::from_iter(
        scores.pictures.iter().filter(|picture| only.is_none_or(|only| only.holds_for(picture))),
    );
    if let Some(filter) = *only {
        let what = match filter {
            Only::Class(class) => card.class_name(class),
            Only::Cell(pair) => {
                pair.map(|class| text::shortened(&card.class_name(class), 20)).join(" taken for ")
            }
        };
        let response = tile(ui, next_row(ui, ROW), "List all pictures", true, |ui| {
            line(
                ui,
                RichText::new(format!("{} with {what}", text::counted(listed.len(), "picture")))
                    .small()
                    .strong(),
            );
        });
        if response.on_hover_text("List all pictures again").clicked() {
            *only = None;
        }
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    let area = ScrollArea::vertical().min_scrolled_height(0.0).auto_shrink(false);
    area.show_rows(ui, PICTURE_HEIGHT, listed.len(), |ui, rows| {
        for picture in &listed[rows] {
            let name = &workspace.gallery.name(picture.position).short;
            let response =
                tile(ui, next_row(ui, PICTURE_HEIGHT), &format!("Scored: {name}"), false, |ui| {
                    let (square, _) =
                        ui.allocate_exact_size(Vec2::splat(PICTURE_HEIGHT - GAP), Sense::hover());
                    if let Some(Ok(drawable)) =
                        workspace.gallery.thumbnail(&run.pictures[picture.position])
                    {
                        thumbnail(ui, square, &drawable);
                    }
                    let words = ui.available_rect_before_wrap().shrink2(vec2(0.0, GAP / 2.0));
                    let mut ui = within(ui, words, Layout::top_down(Align::Min));
                    name_line(&mut ui, name, theme::body());
                    line(&mut ui, theme::note(&picture.words));
                });
            if response.on_hover_text("Show it against the truth").clicked() {
                *clicked = Some(picture.position);
            }
        }
    });
    match &scores.curve {
        Some(curve) => {
            Footer::Caption(format!("Counted at a threshold of {}", curve.best.threshold))
        }
        None => Footer::Caption("Click a picture to see it".into()),
    }
}
