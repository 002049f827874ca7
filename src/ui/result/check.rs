//! Whether the recipe is verified, and the better one if the search has found one.

use egui::{Align, Color32, Label, Layout, RichText, Ui, vec2};

use crate::app::{CompareRequest, Comparing, Workspace};
use crate::session::{Candidate, Preprocessor, Ranking};
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{card, primary_button, progress};
use crate::util::text;

const PROGRESS_WIDTH: f32 = 64.0;

/// What there is to say of the current recipe.
struct Notice<'a> {
    state: State,
    headline: String,
    evidence: Option<String>,
    offer: Option<Offer<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// The evidence speaks against the recipe.
    Doubted,
    Unverified,
    /// Something states all of it, and the evidence neither confirms nor doubts that.
    Stated,
    Verified,
}

enum Offer<'a> {
    Check,
    Use(&'a Candidate),
    Compare,
}

/// Returns whether the recipe is in doubt, so that nothing beside it may show a tick.
pub fn show(ui: &mut Ui, workspace: &Workspace) -> bool {
    let (Some(comparing), Ok(setup)) = (workspace.comparing(), workspace.setup()) else {
        return false;
    };
    if workspace.tensor_on_show().is_some() {
        return false;
    }
    let notice = match comparing.search.ranking() {
        Some(ranking) => Notice::checked(ranking, &setup.preprocessor),
        None => match Notice::unchecked(&setup.preprocessor) {
            Some(notice) => notice,
            None => return false,
        },
    };
    let palette = palette(ui);
    let (icon, colour) = match notice.state {
        State::Doubted => (icons::WARNING, palette.warning),
        State::Unverified | State::Stated => (icons::MAGNIFYING_GLASS, palette.weak),
        State::Verified => (icons::CHECK, palette.good),
    };
    let fill = if notice.state == State::Doubted { theme::wash(ui, colour) } else { palette.panel };
    card(ui).fill(fill).inner_margin(vec2(1.5 * GAP, GAP)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().interact_size.y = 0.0;
        ui.spacing_mut().button_padding.y = 2.0;
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            notice.action(ui, workspace, comparing);
            ui.with_layout(Layout::left_to_right(Align::Min), |ui| notice.words(ui, icon, colour));
        });
    });
    matches!(notice.state, State::Doubted | State::Unverified)
}

impl<'a> Notice<'a> {
    fn unchecked(preprocessor: &Preprocessor) -> Option<Self> {
        Some(Self {
            state: State::Unverified,
            headline: format!("{} The result may be wrong.", preprocessor.unverified_sentence()?),
            evidence: None,
            offer: Some(Offer::Check),
        })
    }

    fn checked(ranking: &'a Ranking, preprocessor: &Preprocessor) -> Self {
        let recipe = &preprocessor.recipe;
        let own = ranking.candidate_like(recipe);
        let best = &ranking.candidates()[0];
        let doubted = |headline: String, offer| {
            let scores = own.filter(|own| own.recipe != best.recipe).map(|own| {
                let unit = &ranking.unit;
                format!(
                    " The best scores {}, and {} scores {}. Scores are {unit}.",
                    best.result(),
                    own.name(),
                    own.result()
                )
            });
            let evidence = Some(ranking.verdict() + &scores.unwrap_or_default());
            Self { state: State::Doubted, headline, evidence, offer }
        };
        if let Some(winner) =
            ranking.winner().filter(|winner| recipe.with(&winner.edits) != *recipe)
        {
            return doubted("Another recipe does better.".into(), Some(Offer::Use(winner)));
        }
        if ranking.works() && own.is_some_and(|own| !own.standing.is_plausible()) {
            return doubted("Other recipes do better.".into(), Some(Offer::Compare));
        }

        let unverified = ranking.applied_to(preprocessor).unverified_sentence();
        let verified = ranking.verified(recipe);
        let (state, headline) = match (unverified, in_words(&verified)) {
            (Some(unverified), None) => (State::Unverified, unverified),
            (Some(unverified), Some(parts)) => {
                (State::Unverified, format!("Checked: {parts}. {unverified}"))
            }
            (None, Some(parts)) => (State::Verified, format!("Checked: {parts}.")),
            (None, None) => (
                State::Stated,
                "The check neither confirms the recipe nor finds a better one.".into(),
            ),
        };
        // The user has since chosen constants that the search did not try.
        let offer = if own.is_none() { Offer::Check } else { Offer::Compare };
        let offer = Some(offer).filter(|_| state != State::Verified);
        Self { state, headline, evidence: Some(ranking.verdict()), offer }
    }

    fn words(&self, ui: &mut Ui, icon: &str, colour: Color32) {
        ui.label(RichText::new(icon).color(colour));
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = GAP / 2.0;
            let headline = RichText::new(&self.headline);
            let headline = if self.state == State::Doubted { headline.strong() } else { headline };
            for line in [headline].into_iter().chain(self.evidence.as_ref().map(theme::note)) {
                ui.add(Label::new(line).wrap().selectable(true));
            }
        });
    }

    fn action(&self, ui: &mut Ui, workspace: &Workspace, comparing: &Comparing) {
        if let Some(share) = comparing.search.share() {
            if comparing.search.is_asked_for() {
                Command::Cancel.quiet_button(ui);
            }
            ui.allocate_ui_with_layout(
                vec2(PROGRESS_WIDTH, 0.0),
                Layout::top_down(Align::Min),
                |ui| {
                    ui.add(Label::new(theme::note("Checking…")).extend());
                    progress(ui, PROGRESS_WIDTH, share);
                },
            );
            return;
        }
        match self.offer {
            Some(Offer::Check) => {
                let button = primary_button(ui, "Check it");
                if button.on_hover_text("Try the likely recipes on the open pictures").clicked() {
                    workspace.ask(CompareRequest::CheckRecipe);
                }
            }
            Some(Offer::Use(winner)) => {
                let button = primary_button(ui, "Use it");
                if button.on_hover_text(winner.flags()).clicked() {
                    let edits = winner.edits.clone();
                    workspace.choose(move |choices| choices.recipe = choices.recipe.with(&edits));
                }
            }
            Some(Offer::Compare) => Command::ShowCandidates.button(ui),
            None => {}
        }
    }
}

/// `the channel order and the fit`
fn in_words(fields: &[&str]) -> Option<String> {
    let words = |&field: &&str| match field {
        "channels" => "the channel order",
        "normalize" => "the normalization",
        _ => "the fit",
    };
    (!fields.is_empty()).then(|| text::listed(&Vec::from_iter(fields.iter().map(words))))
}
