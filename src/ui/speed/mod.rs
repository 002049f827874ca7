//! The Speed page: how long the model takes, and where the time goes.

mod layers;
mod plots;
mod runs;

use std::time::Duration;

use egui::{Align, Color32, Layout, Rect, RichText, Sides, Ui, vec2};

use self::layers::LayerTable;
use super::command::Command;
use super::compare::{against_menu, close_other_button};
use super::result::pane::{Footer, pane, swatch};
use super::theme::{self, GAP, ROW, palette};
use super::widgets::{bar, card, error_text, line, page_placeholder, progress, within};
use super::{icons, remedies};
use crate::app::{OpenModel, Request, Workspace};
use crate::session::speed::Speed;
use crate::util::text;

#[derive(Default)]
pub struct SpeedPage {
    runs: runs::RunTable,
    layers: LayerTable,
}

impl SpeedPage {
    pub fn ui(&mut self, ui: &mut Ui, workspace: &Workspace, open: &OpenModel) {
        if let Err(error) = workspace.setup() {
            return page_placeholder(ui, icons::WARNING_CIRCLE, "There is nothing to time", |ui| {
                error_text(ui, error)
            });
        }
        toolbar(ui, workspace, open);
        ui.add_space(GAP / 2.0);
        let is_current = open.is_timing_current(workspace.choices(), &workspace.gallery);
        let Some(timing) = open.timing.as_ref().filter(|_| is_current) else {
            if workspace.is_busy() {
                return page_placeholder(ui, icons::CPU, "Waiting for other runs to end", |ui| {
                    ui.weak("They would slow the model down.");
                    Command::Cancel.quiet_button(ui);
                });
            }
            return workspace.ask(Request::Measure);
        };
        match timing.speeds() {
            Some(Ok(speeds)) => self.panes(ui, speeds, &timing.subject.picture.name()),
            Some(Err(error)) => {
                page_placeholder(ui, icons::WARNING_CIRCLE, "It was not timed", |ui| {
                    error_text(ui, error);
                    remedies::show(ui, error, Command::Measure);
                })
            }
            // There is no spinner, because its frames would slow what is being timed.
            None => page_placeholder(ui, icons::CPU, "Measuring", |ui| {
                let now = timing.progress();
                progress(ui, 200.0, now.share.unwrap_or_default());
                ui.weak(now.doing);
                Command::Cancel.quiet_button(ui);
            }),
        }
    }

    fn panes(&mut self, ui: &mut Ui, speeds: &[Speed], picture: &str) {
        let (top, bottom) =
            ui.available_rect_before_wrap().expand(GAP / 2.0).split_top_bottom_at_fraction(0.5);
        let halves = |row: Rect| {
            <[Rect; 2]>::from(row.split_left_right_at_fraction(0.5))
                .map(|half| half.shrink(GAP / 2.0))
        };
        let [runs, batches] = halves(top);
        let [stages, layers] = halves(bottom);
        let mut shapes: Vec<_> = speeds.iter().map(|speed| text::shape(&speed.shape)).collect();
        shapes.dedup();
        pane(ui, runs, "One run", &shapes.join(" and "), |ui| self.runs.ui(ui, speeds));
        pane(ui, batches, "Pictures a second", "by batch size", |ui| plots::throughput(ui, speeds));
        pane(ui, stages, "From picture to result", picture, |ui| whole_way(ui, speeds));
        pane(ui, layers, "Time by layer", "", |ui| self.layers.ui(ui, speeds));
    }
}

/// The colours of the open model and of the other.
fn colours(ui: &Ui) -> [Color32; 2] {
    [palette(ui).accent, palette(ui).warning]
}

fn toolbar(ui: &mut Ui, workspace: &Workspace, open: &OpenModel) {
    let other = open.comparing.other_model();
    let models = [Some(&open.model), other];
    let legend = |ui: &mut Ui| {
        let width = ui.available_width() / models.iter().flatten().count() as f32;
        for (position, model) in models.iter().flatten().enumerate() {
            ui.allocate_ui(vec2(width - GAP, ROW), |ui| {
                ui.add_space(GAP / 2.0);
                swatch(ui, Some(colours(ui)[position]));
                line(ui, theme::title(model.source.name()));
                line(ui, theme::note(model.runs_on()));
            });
        }
    };
    let buttons = |ui: &mut Ui| {
        Command::Measure.button(ui);
        against_menu(ui, workspace);
        if other.is_some() {
            close_other_button(ui, workspace);
        }
    };
    card(ui)
        .inner_margin(GAP)
        .show(ui, |ui| Sides::new().height(ROW).shrink_left().show(ui, legend, buttons));
}

fn whole_way(ui: &mut Ui, speeds: &[Speed]) -> Footer {
    let names: Vec<_> = speeds
        .iter()
        .map(|speed| &speed.stages)
        .max_by_key(|stages| stages.len())
        .into_iter()
        .flatten()
        .map(|(name, _)| *name)
        .collect();

    let longest = speeds
        .iter()
        .flat_map(|speed| &speed.stages)
        .map(|(_, time)| *time)
        .max()
        .unwrap_or_default();
    let space = ui.available_rect_before_wrap();
    let height = (space.height() / names.len() as f32).min(1.5 * ROW);
    for (position, name) in names.into_iter().enumerate() {
        let row = Rect::from_min_size(
            space.min + vec2(0.0, position as f32 * height),
            vec2(space.width(), height),
        );
        let (label, mut rest) = row.split_left_right_at_x(row.left() + 76.0);
        let label = within(ui, label, Layout::left_to_right(Align::Center)).label(name);
        if name == "worker" {
            label.on_hover_text(
                "Handing tensors to the process that runs the model, and back. Your own program \
                 has no such cost.",
            );
        }
        let width = rest.width() / speeds.len() as f32;
        for (model, speed) in speeds.iter().enumerate() {
            let own;
            (own, rest) = rest.split_left_right_at_x(rest.left() + width);
            if let Some(&(_, time)) = speed.stages.iter().find(|(stage, _)| *stage == name) {
                time_bar(ui, own, time, longest, model);
            }
        }
    }
    Footer::Caption(format!(
        "{} in all",
        text::joined(speeds.iter().map(|speed| text::milliseconds(speed.whole_time())), " and ")
    ))
}

/// A time, and after it a bar that is full at `longest`.
fn time_bar(ui: &mut Ui, rect: Rect, time: Duration, longest: Duration, model: usize) {
    let (number, track) = rect.split_left_right_at_x(rect.left() + 64.0);
    within(ui, number, Layout::right_to_left(Align::Center))
        .label(RichText::new(text::milliseconds(time)).small().color(palette(ui).strong));
    bar(
        ui,
        Rect::from_center_size(track.center(), vec2(track.width() - 2.0 * GAP, 6.0)),
        time.div_duration_f32(longest),
        colours(ui)[model],
    );
}
