//! Messages above the page: work that takes a while, and what has failed.

use std::time::Duration;

use egui::{RichText, Sides, Ui};

use super::command::Command;
use super::prose::for_window;
use super::theme::{self, GAP, palette};
use super::widgets::{banner, card, error_text, line, log, primary_button, progress, spinner};
use super::{icons, is_noticeable, lesson, remedies};
use crate::app::{Dismissal, Request, Workspace};
use crate::model::ModelSource;
use crate::util::files;

const LONG_SILENCE: Duration = Duration::from_secs(10);

pub fn show(ui: &mut Ui, workspace: &Workspace) {
    loading(ui, workspace);
    building(ui, workspace);
    silence(ui, workspace);
    for error in &workspace.messages.errors {
        let show = |ui: &mut Ui| {
            banner(ui, icons::WARNING_CIRCLE, palette(ui).error, |ui| error_text(ui, error))
        };
        if ui.push_id(&error.cause, show).inner {
            workspace.ask(Dismissal::Error(error.clone()));
        }
    }
    offered_recipes(ui, workspace);
    lesson::show(ui, workspace);
    saved_tensor(ui, workspace);
    for text in &workspace.messages.notices {
        if notice(ui, text) {
            workspace.ask(Dismissal::Notice(text.clone()));
        }
    }
}

fn loading(ui: &mut Ui, workspace: &Workspace) {
    let Some(loading) = workspace.loader.loading() else { return };
    let is_abandoned = match &loading.error {
        Some(error) => banner(ui, icons::WARNING_CIRCLE, palette(ui).error, |ui| {
            line(ui, theme::title(format!("{} did not load", loading.source.name())));
            error_text(ui, error);
            ui.add_space(GAP / 2.0);
            ui.horizontal_wrapped(|ui| remedies::show(ui, error, Command::Reload));
        }),
        None if is_noticeable(ui, Some(loading.since.elapsed())) => {
            working(ui, &format!("Loading {}…", loading.source.name()), |ui| {
                if let Some(wait) = loading.long_wait() {
                    let printed =
                        wait.printed.last().map(|last| format!(" It has printed: {last}"));
                    let all = wait.printed.join("\n");
                    let shown = line(
                        ui,
                        theme::note(for_window(&wait.sentence) + &printed.unwrap_or_default()),
                    );
                    if !all.is_empty() {
                        shown.on_hover_text(all);
                    }
                }
            })
        }
        None => false,
    };
    if is_abandoned {
        workspace.ask(Dismissal::Loading);
    }
}

fn building(ui: &mut Ui, workspace: &Workspace) {
    let Some(building) = &workspace.building else { return };
    let name = files::name_of(&building.out);
    let is_dismissed = match building.built() {
        Some(built) => banner(ui, icons::CHECK, palette(ui).good, |ui| {
            line(ui, theme::title(format!("{name} is ready")));
            ui.label(format!("{} It is at {}.", built.sentence(), building.out.display()));
            log(ui, &built.warnings);
            let open = primary_button(ui, "Open the engine");
            if open.on_hover_text("Open it with these pictures and this recipe").clicked() {
                workspace.ask(Request::OpenModel(ModelSource::File(building.out.clone())));
                workspace.ask(Dismissal::Building);
            }
        }),
        None => working(ui, &format!("Building {name}…"), |ui| {
            let now = building.progress();
            if let Some(share) = now.share {
                progress(ui, 160.0, share);
            }
            line(ui, theme::note(format!("{} s · {now}", building.since.elapsed().as_secs())));
        }),
    };
    if is_dismissed {
        workspace.ask(Dismissal::Building);
    }
}

fn silence(ui: &mut Ui, workspace: &Workspace) {
    let Some(waited) = workspace.pipeline.waited().filter(|waited| *waited > LONG_SILENCE) else {
        return;
    };
    let text = format!(
        "There has been no answer for {} s. If the model hangs, cancel and retry.",
        waited.as_secs()
    );
    if working(ui, &text, |_| {}) {
        workspace.ask(Request::Cancel);
    }
}

fn offered_recipes(ui: &mut Ui, workspace: &Workspace) {
    let Some(open) = workspace.model.as_ref().filter(|open| !open.offered_recipes.is_empty())
    else {
        return;
    };
    let is_dismissed = banner(ui, icons::INFO, palette(ui).accent, |ui| {
        ui.strong("Another tool's recipe lies beside the model.");
        ui.horizontal_wrapped(|ui| {
            for recipe in &open.offered_recipes {
                let button = primary_button(ui, &format!("Use {}", files::name_of(&recipe.path)));
                if button.on_hover_text("Apply its preprocessing").clicked() {
                    workspace.ask(Request::UseRecipe(Box::new(recipe.clone())));
                }
            }
        });
    });
    if is_dismissed {
        workspace.ask(Dismissal::OfferedRecipes);
    }
}

fn saved_tensor(ui: &mut Ui, workspace: &Workspace) {
    let Some(tensor) = workspace.tensor_on_show() else { return };
    let name = files::name_of(&tensor.saved.path);
    if notice(
        ui,
        &format!("The result is your saved {name}, not a model's. Dismiss this to go back."),
    ) {
        workspace.ask(Request::ShowTensor(false));
    }
}

/// Returns whether it was dismissed.
fn notice(ui: &mut Ui, text: &str) -> bool {
    banner(ui, icons::INFO, palette(ui).accent, |ui| _ = ui.label(for_window(text)))
}

/// Returns whether it was cancelled.
fn working(ui: &mut Ui, title: &str, more: impl FnOnce(&mut Ui)) -> bool {
    let what = |ui: &mut Ui| {
        spinner(ui);
        line(ui, RichText::new(title).strong());
        more(ui);
    };
    let cancel = |ui: &mut Ui| ui.button("Cancel").on_hover_text("Stop it").clicked();
    let row = card(ui).show(ui, |ui| Sides::new().shrink_left().show(ui, what, cancel).1);
    ui.add_space(GAP / 2.0);
    row.inner
}
