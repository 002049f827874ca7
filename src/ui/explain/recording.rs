//! A recorded program: its runs, each with what the model really got and gave.

use egui::{Label, RichText, ScrollArea, Ui};

use super::{ExplainPage, Verdict, header};
use crate::app::{OpenRecording, RunningProgram, Workspace};
use crate::session::recording::ReviewedRun;
use crate::ui::command::Command;
use crate::ui::prose::for_window;
use crate::ui::theme::{self, GAP, ROW, palette};
use crate::ui::widgets::{card, error_text, log, page_placeholder, spinner};
use crate::ui::{icons, is_noticeable};

pub fn running(ui: &mut Ui, program: &RunningProgram) {
    page_placeholder(ui, icons::DETECTIVE, "Recording", |ui| {
        ui.monospace(&program.line);
        ui.weak("Its runs are explained as soon as it has ended.");
        ui.add_space(GAP);
        spinner(ui);
        Command::StopRecording.button(ui);
    });
}

impl ExplainPage {
    pub(super) fn recording(&mut self, ui: &mut Ui, workspace: &Workspace, open: &OpenRecording) {
        let recording = &open.recording;
        let snapshot = open.reviews(workspace);
        let reviews = snapshot.latest.filter(|reviews| !reviews.is_empty());
        self.run = self.run.min(recording.runs.len().saturating_sub(1));
        card(ui).show(ui, |ui| {
            ui.set_width(ui.available_width());
            header(
                ui,
                &recording.command,
                Command::CloseRecording,
                [Command::SaveRecording, Command::Record],
            );
            match (&reviews, &snapshot.current) {
                _ if recording.runs.is_empty() => {
                    let differences = open.unfed_picture.as_slice();
                    Verdict { words: &recording.sentence(), is_match: false, differences }.show(ui);
                }
                (_, Some(Err(error))) => error_text(ui, error),
                (None, _) => spinner(ui),
                (Some(reviews), _) => {
                    self.runs(ui, reviews);
                    let ReviewedRun { verdict, differences, is_match, setup, .. } =
                        &reviews[self.run];
                    ui.label(theme::note(recording.describe(&recording.runs[self.run])));
                    Verdict { words: verdict, is_match: *is_match, differences }.show(ui);
                    if let Some(setup) = setup {
                        ui.label(theme::note(format!(
                            "Intended: {}.",
                            setup.preprocessor.recipe.in_words()
                        )));
                    }
                }
            }
            let failure =
                (recording.status != 0 && !recording.runs.is_empty()).then(|| recording.sentence());
            for note in failure.iter().chain(&recording.notes) {
                ui.add(Label::new(theme::note(for_window(note))).wrap());
            }
            if recording.status != 0 || recording.runs.is_empty() {
                log(ui, &open.log);
            }
        });
        ui.add_space(GAP / 2.0);
        if let Some(reviews) = reviews {
            let examination = open.examination(&workspace.jobs, reviews, self.run);
            let is_stale = is_noticeable(ui, snapshot.waited.or(examination.waited));
            if is_stale {
                ui.multiply_opacity(theme::OUTDATED_OPACITY);
            }
            match (&examination.current, examination.latest.as_deref()) {
                (Some(Err(error)), _) => error_text(ui, error),
                (_, Some(Some(examination))) => self.panes(ui, examination),
                _ => {}
            }
        }
    }

    /// A button for each run, marked by how it came out.
    fn runs(&mut self, ui: &mut Ui, reviews: &[ReviewedRun]) {
        if reviews.len() == 1 {
            return;
        }
        ScrollArea::vertical().id_salt("runs").max_height(3.0 * ROW).show(ui, |ui| {
            ui.horizontal_wrapped(|ui| {
                for (place, ReviewedRun { differences, is_match, .. }) in reviews.iter().enumerate()
                {
                    let (icon, colour) =
                        Verdict { words: "", is_match: *is_match, differences }.mark(palette(ui));
                    let name = format!("Run {}", place + 1);
                    let button = ui.selectable_label(
                        place == self.run,
                        (RichText::new(icon).color(colour), &name),
                    );
                    if button.accessible_name(name).clicked() {
                        self.run = place;
                    }
                }
            });
        });
    }
}
