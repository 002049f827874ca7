//! The list of pictures, each with its result in a few words.

use egui::{Align, Align2, Layout, Popup, Rect, ScrollArea, Sense, Ui, Vec2, vec2};

use crate::app::Session;
use crate::error::Error;
use crate::preprocess::PictureSource;
use crate::ui::canvas::thumbnail;
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{icon_button, line, name_line, next_row, progress, section, tile, within};
use crate::util::text;

const ROW_HEIGHT: f32 = 48.0;
/// Room for two lines, so that the list below stays still.
const TALLY_HEIGHT: f32 = 30.0;

#[derive(Default)]
pub struct GalleryList {
    /// To scroll only when the selection has moved.
    scrolled_to: Option<PictureSource>,
}

impl GalleryList {
    pub fn ui(&mut self, ui: &mut Ui, session: &mut Session) {
        section(ui, "Pictures", |ui| {
            Popup::menu(&icon_button(ui, icons::PLUS, "Add or remove pictures")).show(|ui| {
                use Command::{
                    AddFolder, AddPictures, AddSamplePhotos, RemoveAllPictures, RemovePicture,
                };
                Command::menu(
                    ui,
                    session,
                    &[
                        &[AddPictures, AddFolder, AddSamplePhotos],
                        &[RemovePicture, RemoveAllPictures],
                    ],
                );
            });
        });
        let pictures = session.gallery.pictures().clone();
        if pictures.len() != 1 {
            tally(ui, session);
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.add_space(GAP / 2.0);
        let area = ScrollArea::vertical().id_salt("pictures").auto_shrink(false);
        area.show_rows(ui, ROW_HEIGHT, pictures.len(), |ui, rows| {
            if self.scrolled_to.as_ref() != session.gallery.selected() {
                self.scrolled_to = session.gallery.selected().cloned();
                let below = (session.gallery.position() as f32 - rows.start as f32) * ROW_HEIGHT;
                ui.scroll_to_rect(next_row(ui, ROW_HEIGHT).translate(vec2(0.0, below)), None);
            }
            rows.for_each(|position| row(ui, session, position, &pictures[position]));
        });
    }
}

/// One line or two on how far all the pictures have been run.
fn tally(ui: &mut Ui, session: &Session) {
    let count = session.gallery.pictures().len();
    let Some(sweep) = session.sweep().filter(|sweep| !matches!(sweep.ending(), Some(Err(_))))
    else {
        ui.horizontal(|ui| {
            ui.set_min_height(TALLY_HEIGHT);
            ui.label(theme::note(if count == 0 {
                "None yet".to_owned()
            } else {
                text::counted(count, "picture")
            }));
            if Command::RunAll.is_available(session) && session.pipeline.waited().is_none() {
                Command::RunAll.quiet_button(ui);
            }
        });
        return;
    };
    ui.horizontal(|ui| {
        ui.set_min_height(TALLY_HEIGHT);
        if let Some(Ok(tally)) = sweep.ending() {
            ui.add(egui::Label::new(theme::note(tally.sentence())).wrap());
        } else {
            let [done, total] = sweep.progress().map(text::grouped);
            ui.label(theme::note(format!("{done} of {total}")));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if icon_button(ui, icons::X, "Stop running all").clicked() {
                    sweep.cancel();
                }
                progress(ui, ui.available_width(), sweep.share());
            });
        }
    });
}

fn row(ui: &mut Ui, session: &mut Session, position: usize, source: &PictureSource) {
    let (name, is_selected) = (source.name(), position == session.gallery.position());
    let shown = session.pipeline.shown().filter(|shown| shown.staged.decoded.source == *source);
    let live = shown
        .filter(|_| is_selected && session.pipeline.error().is_none())
        .map(|shown| shown.outcome.summary());
    let summary = live.or_else(|| session.sweep()?.summary(position));
    let picture = session.gallery.thumbnail(&session.jobs, source).cloned();
    let failure: Option<&Error> = picture.as_ref().and_then(|picture| picture.as_ref().err());
    let failure = failure.or(summary.as_ref().and_then(|summary| summary.as_ref().err()));

    let is_gone = session.is_gone(source.path());
    let response = tile(ui, next_row(ui, ROW_HEIGHT), &name, is_selected, |ui| {
        let (rect, _) = ui.allocate_exact_size(Vec2::splat(ROW_HEIGHT - GAP), Sense::hover());
        if let Some(Ok(picture)) = &picture {
            thumbnail(ui, rect, picture);
        } else {
            ui.painter().text(
                rect.center(),
                Align2::CENTER_CENTER,
                icons::IMAGE,
                theme::body(),
                palette(ui).weak,
            );
        }
        let second_line = match (failure, &summary) {
            _ if is_gone => Some(theme::note("The file is gone").color(palette(ui).warning)),
            (Some(_), _) => Some(theme::note("Failed").color(palette(ui).error)),
            (None, Some(Ok(summary))) => Some(theme::note(summary)),
            _ => None,
        };
        let space = ui.available_rect_before_wrap();
        let words = Rect::from_center_size(
            space.center(),
            vec2(space.width(), if second_line.is_some() { 32.0 } else { 16.0 }),
        );
        let mut ui = within(ui, words, Layout::top_down(Align::Min));
        name_line(&mut ui, &name, theme::body());
        second_line.map(|text| line(&mut ui, text));
    });
    if response.clicked() || response.secondary_clicked() {
        session.gallery.select(position);
    }
    response.context_menu(|ui| {
        Command::menu(ui, session, &[&[Command::RemovePicture, Command::RemoveAllPictures]])
    });
    response.on_hover_text(failure.map_or_else(|| source.to_string(), ToString::to_string));
}
