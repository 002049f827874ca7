//! The card above the result: what looks wrong, and how far the recipe can be trusted.

use std::cell::Cell;

use egui::{Align, Button, Label, Layout, RichText, ScrollArea, Ui, vec2};

use super::check;
use crate::app::{Dismissal, Request, Snapshot, TruthView, Workspace};
use crate::postprocess::Finding;
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::prose::for_window;
use crate::ui::theme::{self, GAP, ROW, palette};
use crate::ui::widgets::{card, icon_button, primary_button};
use crate::util::choice::Choice;
use crate::util::text;

const MOST_HEIGHT: f32 = 160.0;
/// Folded, the card has every warning, and other notices only up to so many lines in all.
const FOLDED_NOTICES: usize = 2;

/// Notices are listed in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Warning,
    Unverified,
    Truth,
    Offer,
    Good,
    Note,
}

type Buttons<'a> = Box<dyn FnOnce(&mut Ui) + 'a>;

pub struct Notice<'a> {
    pub tone: Tone,
    pub headline: String,
    pub evidence: Option<String>,
    /// Whether the evidence is an answer that the user is waiting for.
    pub was_asked_for: bool,
    /// They are added from right to left.
    pub buttons: Buttons<'a>,
}

#[derive(Default)]
pub struct VerdictCard {
    is_unfolded: bool,
    hides_truth: Cell<bool>,
}

impl VerdictCard {
    /// Whether hits and misses are to be drawn in place of the plain result.
    pub fn shows_truth(&self) -> bool {
        !self.hides_truth.get()
    }

    pub fn ui(&mut self, ui: &mut Ui, workspace: &Workspace, truth: Option<&Snapshot<TruthView>>) {
        let Some(mut notices) = notices(workspace) else { return };
        notices.extend(truth.and_then(|truth| of_truth(truth, &self.hides_truth)));
        notices.sort_by_key(|notice| notice.tone);
        let warnings = notices.iter().filter(|notice| notice.tone == Tone::Warning).count();
        // That the recipe is unverified is never folded away, and nor is the truth.
        let urgent = notices.iter().filter(|notice| notice.tone <= Tone::Truth).count();
        let folded_away = notices.len().saturating_sub(urgent.max(FOLDED_NOTICES));
        let has_details =
            notices.iter().any(|notice| notice.evidence.is_some() && !notice.always_has_evidence());
        if !self.is_unfolded {
            notices.truncate(notices.len() - folded_away);
        }

        let palette = palette(ui);
        let fill = if warnings > 0 { theme::wash(ui, palette.warning) } else { palette.panel };
        card(ui).fill(fill).inner_margin(vec2(GAP, GAP / 2.0)).show(ui, |ui| {
            ui.set_width(ui.available_width());
            ui.spacing_mut().item_spacing.y = 2.0;
            let area = ScrollArea::vertical().id_salt("verdict");
            area.max_height(MOST_HEIGHT).min_scrolled_height(MOST_HEIGHT).show(ui, |ui| {
                for (position, notice) in notices.into_iter().enumerate() {
                    ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                        if position == 0 && (folded_away > 0 || has_details) {
                            fold_button(ui, &mut self.is_unfolded, folded_away);
                        }
                        notice.show(ui, self.is_unfolded);
                    });
                }
            });
        });
        ui.add_space(GAP / 2.0);
    }
}

fn fold_button(ui: &mut Ui, is_unfolded: &mut bool, folded_away: usize) {
    let text = match folded_away {
        _ if *is_unfolded => icons::CARET_UP.to_owned(),
        0 => icons::CARET_DOWN.to_owned(),
        count => format!("{count} more {}", icons::CARET_DOWN),
    };
    let button = ui.add(Button::new(theme::note(text)).frame_when_inactive(false));
    if button.accessible_name("Details").on_hover_text("The evidence, and any notes").clicked() {
        *is_unfolded ^= true;
    }
}

impl<'a> Notice<'a> {
    pub fn new(tone: Tone, headline: String, buttons: impl FnOnce(&mut Ui) + 'a) -> Self {
        Self { tone, headline, evidence: None, was_asked_for: false, buttons: Box::new(buttons) }
    }

    /// A warning's evidence says how sure it is.
    fn always_has_evidence(&self) -> bool {
        self.tone == Tone::Warning || self.was_asked_for
    }

    fn show(self, ui: &mut Ui, is_unfolded: bool) {
        let has_evidence = is_unfolded || self.always_has_evidence();
        (self.buttons)(ui);
        let palette = palette(ui);
        let (icon, icon_colour, colour) = match self.tone {
            Tone::Warning => (icons::WARNING, palette.warning, palette.strong),
            Tone::Unverified => (icons::QUESTION, palette.warning, palette.text),
            Tone::Truth => (icons::TARGET, palette.accent, palette.text),
            Tone::Offer => (icons::INFO, palette.accent, palette.text),
            Tone::Good => (icons::CHECK, palette.good, palette.text),
            Tone::Note => (icons::INFO, palette.weak, palette.weak),
        };
        ui.with_layout(Layout::left_to_right(Align::Min), |ui| {
            ui.add_sized([2.0 * GAP, ROW], Label::new(RichText::new(icon).color(icon_colour)));
            ui.vertical(|ui| {
                ui.add_space(GAP / 2.0);
                let headline = RichText::new(for_window(&self.headline)).color(colour);
                let headline = ui.add(Label::new(headline).wrap().selectable(true));
                match self.evidence {
                    Some(evidence) if has_evidence => {
                        ui.add(Label::new(theme::note(evidence)).wrap().selectable(true));
                    }
                    Some(evidence) => _ = headline.on_hover_text(evidence),
                    None => {}
                }
                ui.add_space(2.0);
            });
        });
    }
}

/// The first warning about the current recipe's own result, for a page that goes by that recipe.
pub fn recipe_warning(ui: &mut Ui, workspace: &Workspace) {
    let mut findings = workspace.findings().into_iter().flatten();
    let Some(finding) = findings.find(|finding| !finding.is_note) else { return };
    let notice = of_finding(finding, workspace);
    let headline = format!("The intended result is in doubt too. {}", notice.headline);
    ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
        Notice { headline, ..notice }.show(ui, false);
    });
}

/// `None` while there is no result to judge.
fn notices(workspace: &Workspace) -> Option<Vec<Notice<'_>>> {
    let findings = workspace.findings()?.into_iter();
    let mut notices = Vec::from_iter(findings.map(|finding| of_finding(finding, workspace)));
    let has_warning = notices.iter().any(|notice| notice.tone == Tone::Warning);
    // Only a recipe that the model states or that evidence has confirmed earns a tick.
    match check::notice(workspace) {
        Some(check) if check.tone == Tone::Note && !has_warning => {
            notices.insert(
                0,
                Notice { headline: format!("No findings. {}", check.headline), ..check },
            );
        }
        Some(check) => notices.push(check),
        None if has_warning => {}
        None => notices.push(Notice::new(Tone::Good, "No findings.".into(), |_| {})),
    }
    notices.extend(offered_labels(workspace));
    Some(notices)
}

fn of_finding(
    Finding { code, message, is_note, fix }: Finding,
    workspace: &Workspace,
) -> Notice<'_> {
    let buttons = move |ui: &mut Ui| {
        if code == "non-finite" && workspace.tensor_on_show().is_none() && workspace.model.is_some()
        {
            Command::FindLayer.button(ui);
        }
        let Some(fix) = fix else { return };
        let button = if is_note { ui.button(&fix.label) } else { primary_button(ui, &fix.label) };
        if button.on_hover_text("Make this change; Ctrl+Z takes it back").clicked() {
            workspace.choose(move |choices| choices.mend(&fix));
        }
    };
    let tone = if is_note { Tone::Note } else { Tone::Warning };
    Notice::new(tone, message, buttons)
}

fn of_truth<'a>(truth: &Snapshot<TruthView>, is_hidden: &'a Cell<bool>) -> Option<Notice<'a>> {
    if let Some(Err(error)) = &truth.current {
        return Some(Notice::new(Tone::Warning, error.to_string(), |ui| {
            Command::CloseTruth.button(ui)
        }));
    }
    let view = truth.latest.as_ref()?;
    let can_be_drawn = view.changes.is_some();
    let buttons = move |ui: &mut Ui| {
        Command::ShowScores.button(ui);
        let mut is_shown = !is_hidden.get();
        if can_be_drawn {
            ui.checkbox(&mut is_shown, "Draw it")
                .on_hover_text("Draw hits, misses and false alarms");
        }
        is_hidden.set(!is_shown);
    };
    Some(Notice::new(
        Tone::Truth,
        format!("Against the truth, {}.", view.score.as_ref()?.words),
        buttons,
    ))
}

fn offered_labels(workspace: &Workspace) -> Option<Notice<'_>> {
    if workspace.choices().labels.is_some() || workspace.model.as_ref()?.has_declined_labels {
        return None;
    }
    let result = &workspace.pipeline.result()?.outcome.postprocessed;
    let builtin = result.labels.offer(result.class_count())?;
    let classes = text::counted(result.class_count()?, "class");
    let data_set = builtin.label();
    let buttons = move |ui: &mut Ui| {
        if icon_button(ui, icons::X, "Dismiss").clicked() {
            workspace.ask(Dismissal::OfferedLabels);
        }
        let button = ui.button(format!("Use {data_set}'s names"));
        if button.on_hover_text("They are right only if it was trained on that").clicked() {
            workspace.ask(Request::UseLabels(builtin.into()));
        }
    };
    let headline = format!("The model has {classes} with no names, as many as {data_set}.");
    Some(Notice::new(Tone::Offer, headline, buttons))
}
