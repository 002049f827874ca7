//! What the search for the recipe has found, above the candidates.

use egui::{Label, RichText, Ui};

use crate::app::{CompareRequest, Workspace};
use crate::session::Ranking;
use crate::ui::icons;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{banner, primary_button};

const CANDIDATES_LISTED: usize = 3;

pub fn show(ui: &mut Ui, workspace: &Workspace, ranking: &Ranking) {
    let has_warning = !ranking.works() || ranking.findings.iter().any(|finding| !finding.is_note);
    let colour = if has_warning { palette(ui).warning } else { palette(ui).accent };
    let is_dismissed = banner(ui, icons::MAGNIFYING_GLASS, colour, |ui| {
        for finding in &ranking.findings {
            ui.strong(&finding.message);
        }
        ui.strong(ranking.verdict());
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

fn adopt(ui: &mut Ui, workspace: &Workspace, ranking: &Ranking) {
    let (Some(winner), Ok(setup)) = (ranking.winner(), workspace.setup()) else { return };
    let current = &setup.preprocessor.recipe;
    if current.with(&winner.edits) == *current {
        let text = format!("{}  The best is the current recipe.", icons::CHECK);
        ui.label(RichText::new(text).color(palette(ui).good));
    } else if primary_button(ui, "Adopt the best").on_hover_text(winner.flags()).clicked() {
        let edits = winner.edits.clone();
        workspace.choose(move |choices| choices.adopt(&choices.recipe.with(&edits)));
    }
    ui.add_space(GAP);
}
