//! The bar at the bottom: timings by stage, and whatever is going on.

use std::time::Duration;

use egui::{Frame, Margin, Panel, RichText, Sides, Ui};

use super::command::Command;
use super::is_noticeable;
use super::theme::{self, GAP, palette};
use super::widgets::{line, progress, spinner};
use crate::app::Workspace;
use crate::util::text;

const NEWS_LASTS: Duration = Duration::from_secs(6);

pub fn show(ui: &mut Ui, workspace: &Workspace) {
    let frame = Frame::new().fill(palette(ui).panel).inner_margin(Margin::symmetric(12, 2));
    Panel::bottom("status bar").exact_size(theme::ROW + 4.0).frame(frame).show(ui, |ui| {
        Sides::new().height(theme::ROW).shrink_right().show(
            ui,
            |ui| timings(ui, workspace),
            |ui| activity(ui, workspace),
        );
    });
}

fn timings(ui: &mut Ui, workspace: &Workspace) {
    let Some(result) = workspace.pipeline.result_unless_failed() else { return };
    let latency =
        workspace.pipeline.waited().is_none().then_some(("from change to result", result.latency));
    ui.spacing_mut().item_spacing.x = GAP / 2.0;
    for (stage, time) in [("decode", result.input.picture.time)]
        .into_iter()
        .chain(result.outcome.stage_times())
        .chain(latency)
    {
        ui.label(theme::note(stage));
        ui.label(RichText::new(text::duration(time)).small());
        ui.add_space(1.5 * GAP);
    }
}

/// Shows what is going on, from right to left.
fn activity(ui: &mut Ui, workspace: &Workspace) {
    if let Some(saving) = &workspace.saving {
        Command::Cancel.quiet_button(ui);
        progress(ui, 120.0, saving.share());
        let [done, total] = saving.progress().map(text::grouped);
        ui.label(theme::note(format!("Saved {done} of {total}")));
    } else if workspace.playback.is_none() && is_noticeable(ui, workspace.pipeline.waited()) {
        Command::Cancel.quiet_button(ui);
        let seconds = workspace.pipeline.waited().unwrap_or_default().as_secs_f32();
        ui.label(theme::note(format!("Running for {seconds:.1} s")));
        spinner(ui);
    } else if workspace.files.is_busy() {
        spinner(ui);
    } else if let Some((news, since)) = &workspace.messages.news
        && let Some(left) = NEWS_LASTS.checked_sub(since.elapsed())
    {
        line(ui, RichText::new(news).small().strong());
        ui.ctx().request_repaint_after(left);
    }
}
