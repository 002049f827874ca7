//! Messages above the page: work that takes a while, and what has failed.

use std::time::Duration;

use egui::{RichText, Sides, Ui};

use super::command::Command;
use super::theme::{self, GAP, palette};
use super::widgets::{banner, card, error_text, line, log, primary_button, progress, spinner};
use super::{icons, is_noticeable, remedies};
use crate::app::Session;
use crate::import::Imported;
use crate::model::ModelSource;
use crate::util::files;

const LONG_SILENCE: Duration = Duration::from_secs(10);

pub fn show(ui: &mut Ui, session: &mut Session) {
    loading(ui, session);
    building(ui, session);
    silence(ui, session);
    let (error_colour, notice_colour) = (palette(ui).error, palette(ui).accent);
    session.complaints.retain(|error| {
        !ui.push_id(&error.cause, |ui| {
            banner(ui, icons::WARNING_CIRCLE, error_colour, |ui| error_text(ui, error))
        })
        .inner
    });
    offered_recipes(ui, session);
    saved_tensor(ui, session);
    session
        .notices
        .retain(|notice| !banner(ui, icons::INFO, notice_colour, |ui| _ = ui.label(notice)));
}

fn loading(ui: &mut Ui, session: &mut Session) {
    let Some(loading) = session.loading() else { return };
    let is_abandoned = match &loading.error {
        Some(error) => banner(ui, icons::WARNING_CIRCLE, palette(ui).error, |ui| {
            line(ui, theme::title(format!("{} did not load", loading.source.name())));
            error_text(ui, error);
            ui.add_space(GAP / 2.0);
            ui.horizontal_wrapped(|ui| remedies::show(ui, error, Command::Reload));
        }),
        None if is_noticeable(ui, Some(loading.since.elapsed())) => {
            working(ui, &format!("Loading {}…", loading.source.name()), |_| {})
        }
        None => false,
    };
    if is_abandoned {
        session.abandon_loading();
    }
}

fn building(ui: &mut Ui, session: &mut Session) {
    let Some(building) = session.building() else { return };
    let (name, mut is_opened) = (files::name_of(&building.out), false);
    let is_dismissed = match &building.built {
        Some(built) => banner(ui, icons::CHECK, palette(ui).good, |ui| {
            line(ui, theme::title(format!("{name} is ready")));
            ui.label(format!("{} It is at {}.", built.sentence(), building.out.display()));
            log(ui, &built.warnings);
            is_opened = primary_button(ui, "Open the engine")
                .on_hover_text("Open it with these pictures and this recipe")
                .clicked();
        }),
        None => working(ui, &format!("Building {name}…"), |ui| {
            let now = building.progress();
            if let Some(share) = now.share {
                progress(ui, 160.0, share);
            }
            line(ui, theme::note(format!("{} s · {now}", building.since.elapsed().as_secs())));
        }),
    };
    if is_opened {
        session.open_model(ModelSource::File(building.out.clone()));
    }
    if is_dismissed || is_opened {
        session.dismiss_building();
    }
}

fn silence(ui: &mut Ui, session: &mut Session) {
    let Some(waited) = session.pipeline.waited().filter(|waited| *waited > LONG_SILENCE) else {
        return;
    };
    let said = format!(
        "There has been no answer for {} s. If the model hangs, cancel and retry.",
        waited.as_secs()
    );
    if working(ui, &said, |_| {}) {
        session.cancel();
    }
}

fn offered_recipes(ui: &mut Ui, session: &mut Session) {
    if session.offered_recipes.is_empty() {
        return;
    }
    let mut taken = None;
    let is_dismissed = banner(ui, icons::INFO, palette(ui).accent, |ui| {
        ui.strong("Another tool's recipe lies beside the model.");
        ui.horizontal_wrapped(|ui| {
            let is_clicked = |recipe: &&Imported| {
                primary_button(ui, &format!("Use {}", files::name_of(&recipe.path)))
                    .on_hover_text("Apply its preprocessing")
                    .clicked()
            };
            taken = session.offered_recipes.iter().find(is_clicked).cloned();
        });
    });
    session.offered_recipes.retain(|_| !is_dismissed);
    session.adopt(taken, None);
}

fn saved_tensor(ui: &mut Ui, session: &mut Session) {
    let Some(theirs) = session.theirs.as_mut().filter(|theirs| theirs.is_on_show) else { return };
    let said = format!(
        "The result is your saved {}, not a model's. Dismiss this to go back.",
        files::name_of(&theirs.saved.path)
    );
    theirs.is_on_show = !banner(ui, icons::INFO, palette(ui).accent, |ui| _ = ui.label(said));
}

/// Returns whether it was cancelled.
fn working(ui: &mut Ui, title: &str, more: impl FnOnce(&mut Ui)) -> bool {
    let what = |ui: &mut Ui| {
        spinner(ui);
        line(ui, RichText::new(title).strong());
        more(ui);
    };
    let row = card(ui).show(ui, |ui| {
        Sides::new()
            .shrink_left()
            .show(ui, what, |ui| ui.button("Cancel").on_hover_text("Stop it").clicked())
            .1
    });
    ui.add_space(GAP / 2.0);
    row.inner
}
