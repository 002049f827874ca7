//! What a comparison has decided: the best recipe, and the choice that matters most.

use egui::{Label, RichText, Sides, Ui};

use crate::app::{CompareRequest, OpenModel, Workspace};
use crate::diagnose::layers::FLOAT16_TOLERANCE;
use crate::session::{Influence, Ranking};
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::prose::for_window;
use crate::ui::theme::{self, GAP, ROW, palette};
use crate::ui::widgets::{banner, card, line, primary_button};
use crate::util::text;

const CANDIDATES_LISTED: usize = 3;

pub fn show(ui: &mut Ui, workspace: &Workspace, ranking: &Ranking) {
    let has_warning = !ranking.works() || ranking.findings.iter().any(|finding| !finding.is_note);
    let colour = if has_warning { palette(ui).warning } else { palette(ui).accent };
    let is_dismissed = banner(ui, icons::MAGNIFYING_GLASS, colour, |ui| {
        for finding in &ranking.findings {
            ui.strong(for_window(&finding.message));
        }
        ui.strong(ranking.verdict());
        if !ranking.is_ranked() {
            return;
        }
        ui.horizontal_wrapped(|ui| {
            adopt(ui, workspace, ranking);
            for candidate in ranking.candidates().iter().take(CANDIDATES_LISTED) {
                let text = theme::note(format!("{}: {}", candidate.name(), candidate.result()));
                let is_bright = ranking.works() && candidate.standing.is_plausible();
                ui.add(Label::new(if is_bright { text.strong() } else { text }).extend())
                    .on_hover_text("Its score. The plausible ones are bright.");
                ui.add_space(GAP);
            }
        });
        ui.label(theme::note(format!("Scores are {}.", ranking.unit)));
    });
    if is_dismissed {
        workspace.ask(CompareRequest::DismissRanking);
    }
}

pub fn influence(ui: &mut Ui, influence: Option<&Influence>) {
    let Some(Influence { verdict, evidence, .. }) = influence else { return };
    card(ui).inner_margin(GAP).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().interact_size.y = 0.0;
        ui.horizontal_top(|ui| {
            ui.label(RichText::new(icons::SCALES).color(palette(ui).accent));
            ui.vertical(|ui| {
                ui.strong(verdict);
                for line in evidence {
                    ui.add(Label::new(theme::note(line)).wrap().selectable(true));
                }
            });
        });
    });
    ui.add_space(GAP / 2.0);
}

/// Leads on to the layer, if two forms of a model differ by more than float16 explains.
pub fn models_differ(ui: &mut Ui, workspace: &Workspace, error: f64, picture: &str) {
    let files = workspace.model.as_ref().and_then(OpenModel::onnx_file_and_other);
    if error <= FLOAT16_TOLERANCE || !matches!(files, Some((_, Some(_)))) {
        return;
    }
    let how = if error.is_finite() {
        format!("with a relative error of {}", text::error_size(error))
    } else {
        "in NaNs, names or shapes".to_owned()
    };
    card(ui).fill(theme::wash(ui, palette(ui).warning)).inner_margin(GAP).show(ui, |ui| {
        let words = |ui: &mut Ui| {
            let sentence = format!("The two models' outputs differ, {how}, on {picture}.");
            line(ui, RichText::new(sentence).strong())
        };
        Sides::new().height(ROW).shrink_left().show(ui, words, |ui| Command::FindLayer.button(ui));
    });
    ui.add_space(GAP / 2.0);
}

fn adopt(ui: &mut Ui, workspace: &Workspace, ranking: &Ranking) {
    let (Some(winner), Ok(setup)) = (ranking.winner(), workspace.setup()) else { return };
    let current = &setup.preprocessor.recipe;
    if current.with(&winner.edits) == *current {
        let text = format!("{}  The best is the current recipe.", icons::CHECK);
        ui.label(RichText::new(text).color(palette(ui).good));
    } else if primary_button(ui, "Adopt the best").on_hover_text(winner.recipe.in_words()).clicked()
    {
        let edits = winner.edits.clone();
        workspace.choose(move |choices| choices.adopt(&choices.recipe.with(&edits)));
    }
    ui.add_space(GAP);
}
