//! The Compare page: one picture or all of them, across recipes and models.

mod cards;
mod table;
mod toolbar;

use egui::{Label, RichText, Ui};

use self::cards::CardsView;
use self::table::TableView;
pub use self::toolbar::{against_menu, close_other_button};
use super::canvas::Camera;
use super::command::Command;
use super::icons;
use super::theme::{self, GAP, palette};
use super::widgets::{banner, failure, page_placeholder, primary_button};
use crate::app::{CompareRequest, Comparing, GalleryRequest, OpenModel, Workspace};
use crate::session::Ranking;
use crate::util::choice::choice;

const CANDIDATES_LISTED: usize = 3;

choice! {
    Scope {
        /// The selected picture by each variant
        One = ("one", "This picture"),
        /// Every picture by every variant
        All = ("all", "All pictures"),
    }
}

#[derive(Default)]
pub struct ComparePage {
    pub camera: Camera,
    /// The pinned recipe that the side panel edits, instead of the current one.
    pub edited_pin: Option<usize>,
    scope: Scope,
    cards: CardsView,
    table: TableView,
}

impl ComparePage {
    pub fn ui(&mut self, ui: &mut Ui, workspace: &Workspace, open: &OpenModel) {
        toolbar::show(ui, workspace, &open.comparing, &mut self.scope);
        ui.add_space(GAP / 2.0);
        if let Some(ranking) = &open.comparing.ranking {
            verdict(ui, workspace, ranking);
        }
        self.variants(ui, workspace, &open.comparing);
        self.camera.end_frame(ui);
    }

    fn variants(&mut self, ui: &mut Ui, workspace: &Workspace, comparing: &Comparing) {
        let lineup = match comparing.lineup(workspace.choices()) {
            Ok(lineup) => lineup,
            Err(error) => return failure(ui, &error, |ui| Command::ClearVariants.button(ui)),
        };
        let gallery = &workspace.gallery;
        if lineup.variants.len() < 2 || gallery.selected().is_none() {
            return invite(ui, workspace);
        }
        match self.scope {
            Scope::One => {
                if let Some(cards) = comparing.cards(&lineup, gallery) {
                    self.cards.ui(ui, workspace, &cards, &mut self.camera, &mut self.edited_pin);
                }
            }
            Scope::All => {
                if let Some(position) = self.table.ui(ui, &comparing.table(&lineup, gallery)) {
                    workspace.ask(GalleryRequest::Select(position));
                    self.scope = Scope::One;
                }
            }
        }
    }
}

fn verdict(ui: &mut Ui, workspace: &Workspace, ranking: &Ranking) {
    let best = &ranking.candidates[0];
    let is_current = workspace.setup().is_ok_and(|setup| setup.preprocessor.recipe == best.recipe);
    let is_dismissed = banner(ui, icons::MAGNIFYING_GLASS, palette(ui).accent, |ui| {
        ui.strong(ranking.verdict());
        ui.horizontal_wrapped(|ui| {
            if is_current {
                let text = format!("{}  The best is the current recipe.", icons::CHECK);
                ui.label(RichText::new(text).color(palette(ui).good));
            } else if primary_button(ui, "Adopt the best")
                .on_hover_text("Make it the current recipe")
                .clicked()
            {
                let edits = best.edits.clone();
                workspace.choose(move |choices| choices.adopt(&choices.recipe.with(&edits)));
            }
            for candidate in ranking.candidates.iter().take(CANDIDATES_LISTED) {
                let text =
                    theme::note(format!("{}: {:.2}", candidate.name(), candidate.standing.score));
                let text = if candidate.standing.is_plausible() { text.strong() } else { text };
                ui.add_space(GAP);
                ui.add(Label::new(text).extend())
                    .on_hover_text("Its score. The plausible ones are bright.");
            }
        });
    });
    if is_dismissed {
        workspace.ask(CompareRequest::DismissRanking);
    }
}

fn invite(ui: &mut Ui, workspace: &Workspace) {
    page_placeholder(ui, icons::COLUMNS, "Set choices side by side", |ui| {
        if workspace.gallery.selected().is_none() {
            Command::AddPictures.primary_button(ui);
        } else if workspace.choices().pins.is_empty() {
            ui.weak(
                "Vary one field in a click, pin the recipe and then change it, or have the likely \
                 recipes tried on your pictures.",
            );
            ui.add_space(GAP);
            toolbar::variations(ui, workspace, 2);
        } else {
            ui.weak("The recipe is pinned. Change it at the right, and both appear here.");
        }
    });
}
