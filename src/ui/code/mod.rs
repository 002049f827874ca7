//! The Code page: a program or a configuration for what is on show.

pub mod listing;

use egui::{Align, Label, Layout, RichText, Ui, vec2};

use super::command::Command;
use super::icons;
use super::prose::for_window;
use super::theme::{self, GAP, ROW, palette};
use super::widgets::{card, failure, placeholder, primary_button, segmented, spinner};
use crate::app::{OpenModel, Request, Workspace};
use crate::export::Target;

#[derive(Default)]
pub struct CodePage {
    pub target: Target,
}

impl CodePage {
    pub fn ui(&mut self, ui: &mut Ui, workspace: &Workspace, open: &OpenModel) {
        let code = match workspace.setup().err().or(workspace.pipeline.error()) {
            Some(error) => Some(Err(error.clone())),
            None => workspace.pipeline.result().and_then(|result| open.code(result, self.target)),
        };
        card(ui).show(ui, |ui| {
            ui.set_min_size(ui.available_size());
            ui.horizontal(|ui| {
                let width = (ui.available_width() - 150.0).min(400.0);
                ui.allocate_ui(vec2(width, ROW), |ui| segmented(ui, "Target", &mut self.target));
                let Some(Ok(export)) = &code else { return };
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    if primary_button(ui, "Copy")
                        .on_hover_text("Copy all of it to the clipboard")
                        .clicked()
                    {
                        ui.ctx().copy_text(export.text.clone());
                        workspace.ask(Request::Announce("Copied.".into()));
                    }
                    Command::SaveCode.send_if_clicked(&ui.button("Save…"));
                });
            });
            ui.add_space(GAP / 2.0);
            match &code {
                Some(Ok(export)) => {
                    for text in unverified(workspace, open).iter().chain(&export.caveats) {
                        caveat(ui, text);
                    }
                    listing::show(ui, &export.text);
                }
                Some(Err(error)) => failure(ui, error, |_| {}),
                None => placeholder(ui, "", None, spinner),
            }
        });
    }
}

/// The code is only as right as its recipe.
fn unverified(workspace: &Workspace, open: &OpenModel) -> Option<String> {
    let preprocessor = &workspace.setup().ok()?.preprocessor;
    match open.comparing.search.ranking() {
        Some(ranking) => ranking.applied_to(preprocessor).unverified_sentence(),
        None => preprocessor.unverified_sentence(),
    }
}

fn caveat(ui: &mut Ui, text: &str) {
    let colour = palette(ui).warning;
    card(ui).fill(theme::wash(ui, colour)).inner_margin(GAP).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().interact_size.y = 0.0;
        ui.horizontal_top(|ui| {
            ui.label(RichText::new(icons::WARNING).color(colour));
            ui.add(Label::new(for_window(text)).wrap().selectable(true));
        });
    });
}
