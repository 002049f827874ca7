//! Whether the recipe is verified, and the better one if the search has found one.

use egui::Ui;

use super::verdict::{Notice, Tone};
use crate::app::{CompareRequest, Comparing, Workspace};
use crate::session::{Candidate, Preprocessor, Ranking};
use crate::ui::command::Command;
use crate::ui::theme::{self, ROW};
use crate::ui::widgets::{primary_button, progress};
use crate::util::text;

const PROGRESS_WIDTH: f32 = 48.0;

/// What there is to say of the current recipe.
struct Check<'a> {
    tone: Tone,
    headline: String,
    evidence: Option<String>,
    offer: Option<Offer<'a>>,
}

enum Offer<'a> {
    Check,
    Use(&'a Candidate),
    Compare,
}

pub fn notice(workspace: &Workspace) -> Option<Notice<'_>> {
    let comparing = workspace.comparing().filter(|_| workspace.tensor_on_show().is_none())?;
    let preprocessor = &workspace.setup().ok()?.preprocessor;
    let Check { tone, headline, evidence, offer } = match comparing.search.ranking() {
        Some(ranking) => Check::checked(ranking, preprocessor),
        None => Check::unchecked(preprocessor)?,
    };
    let was_asked_for = comparing.search.is_asked_for()
        && comparing.search.ranking().is_some()
        && tone != Tone::Good;
    let notice = Notice::new(tone, headline, move |ui| buttons(ui, workspace, comparing, offer));
    Some(Notice { evidence, was_asked_for, ..notice })
}

impl<'a> Check<'a> {
    fn unchecked(preprocessor: &Preprocessor) -> Option<Self> {
        let Some(headline) = preprocessor.unverified_sentence() else {
            let headline = "Nothing has checked the recipe that you chose.".into();
            let check =
                Self { tone: Tone::Note, headline, evidence: None, offer: Some(Offer::Check) };
            return (!preprocessor.resting_on_the_user().is_empty()).then_some(check);
        };
        Some(Self {
            tone: Tone::Unverified,
            headline,
            evidence: Some(
                "The model does not say what it needs, so the result may be wrong.".into(),
            ),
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
            Self { tone: Tone::Warning, headline, evidence, offer }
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
        let mut unconfirmed = preprocessor.resting_on_the_user();
        unconfirmed.retain(|part| !verified.contains(part));
        let (tone, headline) = match (unverified, in_words(&verified)) {
            (Some(unverified), None) => (Tone::Unverified, unverified),
            (Some(unverified), Some(parts)) => {
                (Tone::Unverified, format!("Checked: {parts}. {unverified}"))
            }
            (None, Some(parts)) => match in_words(&unconfirmed) {
                Some(rest) => (
                    Tone::Note,
                    format!("Checked: {parts}. Nothing confirms {rest} that you chose."),
                ),
                None => (Tone::Good, format!("Checked: {parts}.")),
            },
            (None, None) => {
                (Tone::Note, "The check neither confirms the recipe nor finds a better one.".into())
            }
        };
        // The user has since chosen constants that the search did not try.
        let offer = if own.is_none() { Offer::Check } else { Offer::Compare };
        let offer = Some(offer).filter(|_| tone != Tone::Good);
        Self { tone, headline, evidence: Some(ranking.verdict()), offer }
    }
}

fn buttons(ui: &mut Ui, workspace: &Workspace, comparing: &Comparing, offer: Option<Offer>) {
    if let Some(share) = comparing.search.share() {
        if comparing.search.is_asked_for() {
            Command::Cancel.quiet_button(ui);
        }
        let layout = egui::Layout::right_to_left(egui::Align::Center);
        ui.allocate_ui_with_layout(egui::vec2(2.0 * PROGRESS_WIDTH, ROW), layout, |ui| {
            progress(ui, PROGRESS_WIDTH, share);
            ui.label(theme::note("Checking…"));
        });
        return;
    }
    match offer {
        Some(Offer::Check) => {
            let button = ui.button("Check it");
            if button.on_hover_text("Try the likely recipes on the open pictures").clicked() {
                workspace.ask(CompareRequest::CheckRecipe);
            }
        }
        Some(Offer::Use(winner)) => {
            let button = primary_button(ui, "Use it");
            if button.on_hover_text(winner.recipe.in_words()).clicked() {
                let edits = winner.edits.clone();
                workspace.choose(move |choices| choices.recipe = choices.recipe.with(&edits));
            }
        }
        Some(Offer::Compare) => Command::ShowCandidates.send_if_clicked(
            &ui.button("Compare").accessible_name(Command::ShowCandidates.label()),
        ),
        None => {}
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
