//! The Compare page: one picture or all of them, across recipes and models.

mod cards;
mod table;
mod toolbar;

use egui::{Label, RichText, Ui};

use self::cards::Cards;
use self::table::TableView;
pub use self::toolbar::against_menu;
use super::canvas::Camera;
use super::command::Command;
use super::icons;
use super::theme::{self, GAP, palette};
use super::widgets::{banner, page_placeholder, primary_button};
use crate::app::Session;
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
    /// The pinned recipe that the side panel edits, instead of the one in force.
    pub edited_pin: Option<usize>,
    scope: Scope,
    cards: Cards,
    table: TableView,
}

impl ComparePage {
    pub fn ui(&mut self, ui: &mut Ui, session: &mut Session) {
        toolbar::show(ui, session, &mut self.scope);
        ui.add_space(GAP / 2.0);
        verdict(ui, session);
        match session.compare(self.scope == Scope::All) {
            Some(lineup) if lineup.variants.len() > 1 => match self.scope {
                Scope::One => self.cards.ui(ui, session, &mut self.camera, &mut self.edited_pin),
                Scope::All => {
                    if let Some(position) = self.table.ui(ui, session) {
                        session.gallery.select(position);
                        self.scope = Scope::One;
                    }
                }
            },
            lineup => invite(ui, session, lineup.is_some()),
        }
        self.camera.end_frame(ui);
    }
}

fn verdict(ui: &mut Ui, session: &mut Session) {
    let Some(ranking) = &session.comparing.ranking else { return };
    let (best, mut is_adopted) = (&ranking.candidates[0], false);
    let is_in_force = session.setup().is_ok_and(|setup| setup.preprocessor.recipe == best.recipe);
    let is_dismissed = banner(ui, icons::MAGNIFYING_GLASS, palette(ui).accent, |ui| {
        ui.strong(ranking.verdict());
        ui.horizontal_wrapped(|ui| {
            if is_in_force {
                ui.label(
                    RichText::new(format!("{}  The best is in force.", icons::CHECK))
                        .color(palette(ui).good),
                );
            } else {
                is_adopted = primary_button(ui, "Adopt the best")
                    .on_hover_text("Make it the recipe in force")
                    .clicked();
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
    if is_adopted {
        let adopted = session.choices.recipe.with(&best.edits);
        let old = std::mem::replace(&mut session.choices.recipe, adopted);
        session.pin(old);
    }
    session.comparing.ranking.take_if(|_| is_dismissed);
}

fn invite(ui: &mut Ui, session: &mut Session, has_picture: bool) {
    page_placeholder(ui, icons::COLUMNS, "Set choices side by side", |ui| {
        if !has_picture {
            Command::AddPictures.primary_button(ui);
        } else if session.choices.pins.is_empty() {
            ui.weak("Sweep one field in a click, pin the recipe and then change it, or have the likely recipes tried on your pictures.");
            ui.add_space(GAP);
            toolbar::sweeps(ui, session, 2);
        } else {
            ui.weak("The recipe is pinned. Change it at the right, and both appear here.");
        }
    });
}
