//! The card above the result: what looks wrong, and how far the recipe can be trusted.

use egui::{Align, Button, Label, Layout, RichText, ScrollArea, Ui, vec2};

use super::check;
use crate::app::{Dismissal, Request, Workspace};
use crate::postprocess::Finding;
use crate::ui::icons;
use crate::ui::prose::for_window;
use crate::ui::theme::{self, GAP, ROW, palette};
use crate::ui::widgets::{card, icon_button, primary_button};
use crate::util::choice::Choice;
use crate::util::text;

const MOST_HEIGHT: f32 = 160.0;
/// Folded, the card has every warning, and other notices only up to so many lines in all.
const FOLDED_NOTICES: usize = 2;

/// In the order in which notices are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Warning,
    Unverified,
    Offer,
    Good,
    Note,
}

type Buttons<'a> = Box<dyn FnOnce(&mut Ui) + 'a>;

pub struct Notice<'a> {
    pub tone: Tone,
    pub headline: String,
    pub evidence: Option<String>,
    /// They are added from right to left.
    pub buttons: Buttons<'a>,
}

#[derive(Default)]
pub struct VerdictCard {
    is_unfolded: bool,
}

impl VerdictCard {
    pub fn ui(&mut self, ui: &mut Ui, workspace: &Workspace) {
        let Some(mut notices) = notices(workspace) else { return };
        let warnings = notices.iter().filter(|notice| notice.tone == Tone::Warning).count();
        // That the recipe is unverified is never folded away.
        let urgent = notices.iter().filter(|notice| notice.tone <= Tone::Unverified).count();
        let folded_away = notices.len().saturating_sub(urgent.max(FOLDED_NOTICES));
        let has_details = notices[warnings..].iter().any(|notice| notice.evidence.is_some());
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
                            self.fold_button(ui, folded_away);
                        }
                        notice.show(ui, self.is_unfolded);
                    });
                }
            });
        });
        ui.add_space(GAP / 2.0);
    }

    fn fold_button(&mut self, ui: &mut Ui, folded_away: usize) {
        let text = match folded_away {
            _ if self.is_unfolded => icons::CARET_UP.to_owned(),
            0 => icons::CARET_DOWN.to_owned(),
            count => format!("{count} more {}", icons::CARET_DOWN),
        };
        let button = ui.add(Button::new(theme::note(text)).frame_when_inactive(false));
        if button.accessible_name("Details").on_hover_text("The evidence, and any notes").clicked()
        {
            self.is_unfolded ^= true;
        }
    }
}

impl Notice<'_> {
    /// A warning always has its evidence, since that says how sure it is.
    fn show(self, ui: &mut Ui, is_unfolded: bool) {
        (self.buttons)(ui);
        let palette = palette(ui);
        let (icon, icon_colour, colour) = match self.tone {
            Tone::Warning => (icons::WARNING, palette.warning, palette.strong),
            Tone::Unverified => (icons::QUESTION, palette.warning, palette.text),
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
                    Some(evidence) if is_unfolded || self.tone == Tone::Warning => {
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

/// `None` while there is no result to judge.
fn notices(workspace: &Workspace) -> Option<Vec<Notice<'_>>> {
    let findings = workspace.findings()?.into_iter();
    let mut notices = Vec::from_iter(findings.map(|finding| of_finding(finding, workspace)));
    notices.extend(check::notice(workspace));
    if notices.iter().all(|notice| notice.tone == Tone::Note) {
        let headline = "No findings.".to_owned();
        notices.push(Notice {
            tone: Tone::Good,
            headline,
            evidence: None,
            buttons: Box::new(|_| {}),
        });
    }
    notices.extend(offered_labels(workspace));
    notices.sort_by_key(|notice| notice.tone);
    Some(notices)
}

fn of_finding(Finding { message, is_note, fix, .. }: Finding, workspace: &Workspace) -> Notice<'_> {
    let buttons = move |ui: &mut Ui| {
        let Some(fix) = fix else { return };
        let button = if is_note { ui.button(&fix.label) } else { primary_button(ui, &fix.label) };
        if button.on_hover_text("Make this change; Ctrl+Z takes it back").clicked() {
            workspace.choose(move |choices| choices.mend(&fix));
        }
    };
    let tone = if is_note { Tone::Note } else { Tone::Warning };
    Notice { tone, headline: message, evidence: None, buttons: Box::new(buttons) }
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
    Some(Notice { tone: Tone::Offer, headline, evidence: None, buttons: Box::new(buttons) })
}
