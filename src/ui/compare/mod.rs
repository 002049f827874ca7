//! The Compare page: one picture or all of them, across recipes and models.

mod cards;
mod layer;
mod scores;
mod table;
mod toolbar;
mod verdict;

use egui::Ui;

use self::cards::CardsView;
use self::scores::ScoresView;
use self::table::TableView;
pub use self::toolbar::{against_menu, close_other_button};
use super::canvas::Camera;
use super::command::Command;
use super::icons;
use super::theme::GAP;
use super::widgets::{failure, page_placeholder, spinner};
use crate::app::{CompareRequest, Comparing, GalleryRequest, OpenModel, Workspace};
use crate::preprocess::Variation;
use crate::util::choice::choice;

choice! {
    Scope {
        /// The selected picture by each variant
        One = ("one", "This picture"),
        /// Every picture by every variant
        All = ("all", "All pictures"),
        /// Accuracy, IoU or mAP against the truth
        Scores = ("scores", "Scores"),
    }
}

#[derive(Default)]
pub struct ComparePage {
    pub camera: Camera,
    /// The pinned recipe that the side panel edits, instead of the current one.
    pub edited_pin: Option<usize>,
    pub scope: Scope,
    scores: ScoresView,
    cards: CardsView,
    table: TableView,
}

impl ComparePage {
    pub fn ui(&mut self, ui: &mut Ui, workspace: &Workspace, open: &OpenModel) {
        toolbar::show(ui, workspace, &open.comparing, &mut self.scope);
        ui.add_space(GAP / 2.0);
        if let Some(ranking) = open.comparing.ranking_on_show() {
            verdict::show(ui, workspace, ranking);
        }
        self.variants(ui, workspace, &open.comparing);
        self.camera.end_frame(ui);
    }

    pub fn vary_each_choice(&mut self, workspace: &Workspace) {
        let Ok(setup) = workspace.setup() else { return };
        let variation = Variation::one_at_a_time(
            setup.preprocessor.input.tensor.dtype,
            &setup.preprocessor.recipe,
        );
        workspace.choose(move |choices| choices.vary(&variation));
        workspace.ask(CompareRequest::DismissRanking);
        self.scope = if workspace.gallery.pictures().len() > 1 { Scope::All } else { Scope::One };
    }

    fn variants(&mut self, ui: &mut Ui, workspace: &Workspace, comparing: &Comparing) {
        let lineup = match comparing.lineup(workspace.choices()) {
            Ok(lineup) => lineup,
            Err(error) => return failure(ui, &error, |ui| Command::ClearVariants.button(ui)),
        };
        if let Some(error) = &comparing.truth().error {
            return failure(ui, error, |ui| Command::CloseTruth.button(ui));
        }
        let gallery = &workspace.gallery;
        let is_searching = comparing.search.is_asked_for() && comparing.search.share().is_some();
        if is_searching && lineup.variants.len() < 2 && self.scope != Scope::Scores {
            return page_placeholder(
                ui,
                icons::MAGNIFYING_GLASS,
                "Trying the likely recipes",
                spinner,
            );
        }
        if lineup.variants.len() < 2 && self.scope != Scope::Scores || gallery.selected().is_none()
        {
            return invite(ui, workspace);
        }
        match self.scope {
            Scope::One => {
                if let Some(cards) = comparing.cards(&lineup, gallery) {
                    self.cards.ui(ui, workspace, &cards, &mut self.camera, &mut self.edited_pin);
                }
            }
            Scope::Scores => self.scores.ui(ui, workspace, comparing, &mut self.scope),
            Scope::All => {
                let table = comparing.table(&lineup, gallery);
                verdict::models_differ(
                    ui,
                    workspace,
                    table.error_between_models(),
                    "the worst picture",
                );
                if let Some(position) = self.table.ui(ui, &table, comparing.truth()) {
                    workspace.ask(GalleryRequest::Select(position));
                    self.scope = Scope::One;
                }
            }
        }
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
            Command::VaryEachChoice.button(ui);
            toolbar::variations(ui, workspace, 2);
        } else {
            ui.weak("The recipe is pinned. Change it at the right, and both appear here.");
        }
    });
}
