//! Messages above the page: a model that is loading or has failed, and other failures.

use egui::{RichText, Ui};

use super::icons;
use super::theme::{GAP, palette};
use super::widgets::{banner, card, error_text, line, spinner};
use crate::session::live::Session;

pub fn show(ui: &mut Ui, session: &mut Session) {
    loading(ui, session);
    let colour = palette(ui).error;
    session.complaints.retain(|error| {
        !ui.push_id(&error.cause, |ui| {
            banner(ui, icons::WARNING_CIRCLE, colour, |ui| error_text(ui, error))
        })
        .inner
    });
    let colour = palette(ui).accent;
    session.notices.retain(|notice| !banner(ui, icons::INFO, colour, |ui| _ = ui.label(notice)));
}

fn loading(ui: &mut Ui, session: &mut Session) {
    let Some(loading) = session.loading() else { return };
    let (mut is_abandoned, mut is_retried) = (false, false);
    if let Some(error) = &loading.error {
        is_abandoned = banner(ui, icons::WARNING_CIRCLE, palette(ui).error, |ui| {
            error_text(ui, error);
            ui.add_space(GAP / 2.0);
            is_retried = ui
                .button("Retry")
                .on_hover_text(format!("Load {} again", loading.source))
                .clicked();
        });
    } else if super::is_noticeable(ui, Some(loading.since.elapsed())) {
        let what = |ui: &mut Ui| {
            spinner(ui);
            line(ui, RichText::new(format!("Loading {}…", loading.source.name())).strong());
        };
        card(ui).show(ui, |ui| {
            is_abandoned = egui::Sides::new()
                .shrink_left()
                .show(ui, what, |ui| ui.button("Cancel").clicked())
                .1;
        });
        ui.add_space(GAP / 2.0);
    }
    if is_abandoned {
        session.abandon_loading();
    } else if is_retried {
        session.reload();
    }
}
