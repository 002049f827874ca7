//! The list of pictures, each with its result in a few words.

use egui::{Align, Align2, Layout, Popup, Rect, RichText, ScrollArea, Sense, Ui, Vec2, vec2};

use crate::app::{Digest, Filter, GalleryRequest, Request, Workspace};
use crate::error::Error;
use crate::preprocess::PictureSource;
use crate::ui::canvas::thumbnail;
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::prose::for_window;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{icon_button, line, name_line, next_row, progress, section, tile, within};
use crate::util::text;

const ROW_HEIGHT: f32 = 48.0;
/// Room for two lines, so that the list below stays still.
const TALLY_HEIGHT: f32 = 30.0;

#[derive(Default)]
pub struct GalleryList {
    /// The list scrolls only when the selection has moved from this.
    scrolled_to: Option<PictureSource>,
}

impl GalleryList {
    pub fn ui(&mut self, ui: &mut Ui, workspace: &Workspace) {
        section(ui, "Pictures", |ui| {
            Popup::menu(&icon_button(ui, icons::PLUS, "Add or remove pictures")).show(|ui| {
                use Command::{
                    AddFolder, AddPictures, AddSamplePhotos, RemoveAllPictures, RemovePicture,
                };
                Command::menu(
                    ui,
                    workspace,
                    &[
                        &[AddPictures, AddFolder, AddSamplePhotos],
                        &[RemovePicture, RemoveAllPictures],
                    ],
                );
            });
        });
        let pictures = workspace.gallery.pictures().clone();
        if pictures.len() != 1 {
            tally(ui, workspace);
        }
        if pictures.len() > 1 || workspace.review.filter != Filter::default() {
            super::filter::show(ui, workspace);
        }
        let listed = workspace.review.listed();
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.add_space(GAP / 2.0);
        let area = ScrollArea::vertical().id_salt("pictures").auto_shrink(false);
        area.show_rows(ui, ROW_HEIGHT, listed.len(), |ui, rows| {
            if self.scrolled_to.as_ref() != workspace.gallery.selected() {
                self.scrolled_to = workspace.gallery.selected().cloned();
                if let Some(place) = workspace.review.place_of_selected(&workspace.gallery) {
                    let below = (place as f32 - rows.start as f32) * ROW_HEIGHT;
                    ui.scroll_to_rect(next_row(ui, ROW_HEIGHT).translate(vec2(0.0, below)), None);
                }
            }
            for &position in &listed[rows] {
                row(ui, workspace, position, &pictures[position]);
            }
        });
    }
}

/// One line or two on how far all the pictures have been run.
fn tally(ui: &mut Ui, workspace: &Workspace) {
    let count = workspace.gallery.pictures().len();
    let Some(run) = workspace.batch_run().filter(|run| !matches!(run.ending(), Some(Err(_))))
    else {
        ui.horizontal(|ui| {
            ui.set_min_height(TALLY_HEIGHT);
            ui.label(theme::note(if count == 0 {
                "None yet".to_owned()
            } else {
                text::counted(count, "picture")
            }));
            if Command::RunAll.is_available(workspace) && workspace.pipeline.waited().is_none() {
                Command::RunAll.quiet_button(ui);
            }
        });
        return;
    };
    ui.horizontal(|ui| {
        ui.set_min_height(TALLY_HEIGHT);
        if let Some(Ok(tally)) = run.ending() {
            ui.add(egui::Label::new(theme::note(tally.sentence())).wrap());
        } else {
            let [done, total] = run.progress().map(text::grouped);
            ui.label(theme::note(format!("{done} of {total}")));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if icon_button(ui, icons::X, "Stop running all").clicked() {
                    workspace.ask(Request::StopRunningAll);
                }
                progress(ui, ui.available_width(), run.share());
            });
        }
    });
}

fn row(ui: &mut Ui, workspace: &Workspace, position: usize, source: &PictureSource) {
    let entry = workspace.review.entry_of(&workspace.gallery, position);
    let name = workspace.gallery.name(position).short.as_str();
    let name = name.rsplit_once('#').filter(|_| entry.len() > 1).map_or(name, |(video, _)| video);
    let is_selected = entry.contains(&workspace.gallery.position());
    let result = workspace.pipeline.result_unless_failed();
    let live = result.filter(|result| is_selected && result.input.picture.source == *source);
    let truth =
        workspace.comparing().map(|comparing| comparing.truth().of(source)).unwrap_or_default();
    let digest = live
        .map(|result| Digest::of(&result.outcome, &truth))
        .or_else(|| workspace.batch_run()?.digest(position));
    let picture = workspace.gallery.thumbnail(source);
    let failure: Option<&Error> = picture.as_ref().and_then(|picture| picture.as_ref().err());
    let failure = failure.or(digest.as_ref().and_then(|digest| digest.as_ref().err()));

    let is_gone = workspace.watcher.is_gone(source.path());
    let response = tile(ui, next_row(ui, ROW_HEIGHT), name, is_selected, |ui| {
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
        let second_line = match (failure, &digest) {
            _ if is_gone => Some(theme::note("The file is gone").color(palette(ui).warning)),
            _ if entry.len() > 1 => Some(theme::note(text::counted(entry.len(), "frame"))),
            (Some(_), _) => Some(theme::note("Failed").color(palette(ui).error)),
            (None, Some(Ok(digest))) => Some(digest_line(ui, digest)),
            _ => None,
        };
        let space = ui.available_rect_before_wrap();
        let words = Rect::from_center_size(
            space.center(),
            vec2(space.width(), if second_line.is_some() { 32.0 } else { 16.0 }),
        );
        let mut ui = within(ui, words, Layout::top_down(Align::Min));
        name_line(&mut ui, name, theme::body());
        if let Some(text) = second_line {
            line(&mut ui, text);
        }
    });
    if (response.clicked() || response.secondary_clicked()) && !is_selected {
        workspace.ask(GalleryRequest::Select(position));
    }
    response.context_menu(|ui| {
        Command::menu(ui, workspace, &[&[Command::RemovePicture, Command::RemoveAllPictures]])
    });
    response.on_hover_text(
        failure.map_or_else(|| source.to_string(), |error| for_window(&error.to_string())),
    );
}

/// A result in a few words, marked if it is right or wrong or has a finding.
pub fn digest_line(ui: &Ui, digest: &Digest) -> RichText {
    let palette = palette(ui);
    let (icon, colour) = match digest.is_right {
        Some(false) => (icons::X, palette.error),
        _ if !digest.warnings.is_empty() => (icons::WARNING, palette.warning),
        Some(true) => (icons::CHECK, palette.good),
        None => return theme::note(&digest.brief),
    };
    theme::note(format!("{icon} {}", digest.brief)).color(colour)
}
