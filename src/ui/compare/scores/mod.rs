//! Scores against the truth: by variant, by class, and by picture with the worst first.

mod charts;
mod lists;

use egui::{Align, Label, Layout, RichText, ScrollArea, Ui};

use super::Scope;
use crate::app::{CompareRequest, Comparing, GalleryRequest, Request, ScoreRun, Workspace};
use crate::diagnose::scores::PictureScore;
use crate::error::Error;
use crate::session::{Page, Scorecard};
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::prose::for_window;
use crate::ui::result::pane::{Footer, pane};
use crate::ui::theme::{self, GAP, ROW, palette};
use crate::ui::widgets::{
    card, error_text, failure, line, next_row, page_placeholder, progress, tile, within,
};
use crate::util::text;

/// The share of the page that the variants and the findings may take.
const SUMMARY_SHARE: f32 = 0.35;

#[derive(Default)]
pub struct ScoresView {
    /// The variant whose classes and pictures are listed.
    variant: usize,
    only: Option<Only>,
}

/// Which pictures are listed.
#[derive(Clone, Copy, PartialEq)]
enum Only {
    Class(usize),
    /// A true class, and the one that the model gave.
    Cell([usize; 2]),
}

impl Only {
    fn holds_for(self, picture: &PictureScore) -> bool {
        match self {
            Self::Class(class) => picture.classes.contains(&class),
            Self::Cell(pair) => picture.confusion == Some(pair),
        }
    }

    /// A second click takes it back.
    fn toggle(self, current: &mut Option<Self>) {
        *current = (*current != Some(self)).then_some(self);
    }
}

impl ScoresView {
    /// A click on another variant's picture sets `scope`, since only the cards show that result.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        workspace: &Workspace,
        comparing: &Comparing,
        scope: &mut Scope,
    ) {
        let run = match comparing.scores(workspace.choices()) {
            Ok(run) => run,
            Err(error) => return failure(ui, &error, |_| {}),
        };
        match run.card() {
            Some(Ok(card)) => {
                let Some(position) = self.card(ui, workspace, &run, card) else { return };
                workspace.ask(GalleryRequest::Select(position));
                if self.variant == run.lineup.current {
                    workspace.ask(Request::TurnTo(Page::Result));
                } else {
                    *scope = Scope::One;
                }
            }
            Some(Err(error)) => invite(ui, workspace, error),
            None => page_placeholder(ui, icons::TARGET, "Scoring", |ui| {
                progress(ui, 200.0, run.share());
                Command::Cancel.quiet_button(ui);
            }),
        }
    }

    /// Returns the picture that was clicked.
    fn card(
        &mut self,
        ui: &mut Ui,
        workspace: &Workspace,
        run: &ScoreRun,
        scorecard: &Scorecard,
    ) -> Option<usize> {
        self.variant = self.variant.min(scorecard.variants.len() - 1);
        let most_height = SUMMARY_SHARE * ui.available_height();
        card(ui).show(ui, |ui| {
            ui.set_width(ui.available_width());
            let area = ScrollArea::vertical().id_salt("summary").max_height(most_height);
            area.min_scrolled_height(most_height).show(ui, |ui| self.summary(ui, run, scorecard));
        });
        ui.add_space(GAP / 2.0);

        let scores = &scorecard.variants[self.variant].scores;
        let (left, right) = ui.available_rect_before_wrap().split_left_right_at_fraction(0.55);
        let mut classes = left.with_max_x(left.right() - GAP);
        if scores.curve.is_some() || !scores.confusion.is_empty() {
            let (chart, rest) = classes.split_top_bottom_at_fraction(0.62);
            charts::show(
                ui,
                chart.with_max_y(chart.bottom() - GAP),
                workspace,
                scorecard,
                scores,
                &mut self.only,
            );
            classes = rest;
        }
        let detail = text::joined(scores.names.iter().map(|name| name.label), " · ");
        pane(ui, classes, "Classes, worst first", &detail, |ui| {
            lists::classes(ui, scorecard, scores, &mut self.only);
            Footer::Caption("Click a class to list only its pictures".into())
        });
        let mut clicked = None;
        pane(ui, right, "Pictures, worst first", "", |ui| {
            lists::pictures(ui, workspace, run, scorecard, scores, &mut self.only, &mut clicked)
        });
        clicked
    }

    fn summary(&mut self, ui: &mut Ui, run: &ScoreRun, card: &Scorecard) {
        for (position, (variant, own)) in run.lineup.variants.iter().zip(&card.variants).enumerate()
        {
            let is_listed = card.variants.len() > 1 && position == self.variant;
            let response = tile(
                ui,
                next_row(ui, ROW + GAP),
                &format!("Scores of {}", variant.label),
                is_listed,
                |ui| {
                    for (name, value) in own.scores.names.iter().zip(&own.scores.values) {
                        ui.label(
                            RichText::new(format!("{value:.3}"))
                                .font(theme::semibold(17.0))
                                .strong(),
                        );
                        ui.label(theme::note(name.label));
                        ui.add_space(GAP);
                    }
                    let rest = ui.available_rect_before_wrap();
                    let mut ui = within(ui, rest, Layout::right_to_left(Align::Center));
                    if let Some(difference) = &own.difference {
                        let colour = match difference.value {
                            _ if !difference.is_real => palette(&ui).weak,
                            ..0.0 => palette(&ui).warning,
                            _ => palette(&ui).good,
                        };
                        let help = format!(
                            "The difference from {}, and where it would lie 19 times in 20 on \
                             other pictures like these",
                            variant.baseline_name()
                        );
                        ui.label(theme::note(difference.in_words()).color(colour))
                            .on_hover_text(help);
                    }
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        line(ui, &variant.label)
                    });
                },
            );
            if response.clicked() {
                self.variant = position;
            }
        }
        ui.label(theme::note(card.sentence()));
        let failures = card.errors.first().map(|first| {
            format!("{}. {}", text::counted(card.errors.len(), "failure"), first.cause)
        });
        let findings =
            card.findings.iter().map(|finding| (finding.message.clone(), finding.is_note));
        for (message, is_note) in
            failures.map(|message| (message, false)).into_iter().chain(findings)
        {
            let colour = if is_note { palette(ui).weak } else { palette(ui).warning };
            ui.add(
                Label::new(theme::note(for_window(&message)).color(colour)).wrap().selectable(true),
            );
        }
    }
}

fn invite(ui: &mut Ui, workspace: &Workspace, error: &Error) {
    page_placeholder(ui, icons::TARGET, "How much worse, and on which pictures?", |ui| {
        if error.is_cancellation() {
            if ui.button("Score them").on_hover_text("It was stopped").clicked() {
                workspace.ask(CompareRequest::ScoreAgain);
            }
            return;
        }
        error_text(ui, error);
        ui.weak(
            "Drop COCO's JSON, YOLO's data.yaml, a CSV of classes, or a folder of masks or of \
             VOC's XML here.",
        );
        Command::OpenTruthFile.primary_button(ui);
        Command::OpenTruthFolder.quiet_button(ui);
    });
}
