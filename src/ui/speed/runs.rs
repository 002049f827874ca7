//! Each stage's percentiles, and a histogram of the one that is chosen.

use egui::{Align, Layout, Rect, RichText, Ui, vec2};

use super::{colours, plots};
use crate::session::speed::{Speed, Spread, Timings};
use crate::ui::prose::for_window;
use crate::ui::result::pane::Footer;
use crate::ui::theme::{self, GAP, ROW};
use crate::ui::widgets::{next_row, tile, within};
use crate::util::text;

const NAME_WIDTH: f32 = 76.0;
const ROW_HEIGHT: f32 = 22.0;

#[derive(Default)]
pub struct RunTable {
    as_graph: bool,
    /// The total, until another is chosen.
    stage: Option<&'static str>,
}

impl RunTable {
    pub fn ui(&mut self, ui: &mut Ui, speeds: &[Speed]) -> Footer {
        let graphs = || speeds.iter().filter_map(|speed| speed.graph.as_ref());
        if graphs().next().is_some() {
            let header = Rect::from_min_size(
                ui.cursor().min + vec2(NAME_WIDTH, -ROW - 4.0),
                vec2(140.0, ROW),
            );
            within(ui, header, Layout::left_to_right(Align::Center))
                .checkbox(&mut self.as_graph, "CUDA graph")
                .on_hover_text("Launch all the engine's kernels in one call");
        }
        let all: Vec<&Timings> = speeds
            .iter()
            .map(|speed| {
                speed.graph.iter().flatten().find(|_| self.as_graph).unwrap_or(&speed.plain)
            })
            .collect();

        ui.spacing_mut().item_spacing.y = 0.0;
        let colours = colours(ui);
        let titles = (0..all.len()).flat_map(|model| {
            Spread::PERCENTILES.map(|(name, _)| theme::note(name).color(colours[model]))
        });
        let header = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT)).1;
        cells(ui, header, titles.collect());
        let stages = all.iter().map(|timings| &timings.0).max_by_key(|stages| stages.len());
        for &(stage, _) in stages.into_iter().flatten() {
            self.row(ui, stage, &all);
        }
        ui.add_space(GAP);
        let stage = self.stage.unwrap_or(Timings::TOTAL);
        plots::histogram(ui, &all.iter().map(|timings| timings.stage(stage)).collect::<Vec<_>>());

        let graph_error = graphs().find_map(|graph| graph.as_ref().err()).filter(|_| self.as_graph);
        Footer::Caption(match (graph_error, speeds) {
            (Some(error), _) => for_window(&error.to_string()),
            (None, [own, other]) => own.beside(other),
            (None, _) => {
                format!("{} after a warm-up", text::counted(all[0].total().times().len(), "run"))
            }
        })
    }

    fn row(&mut self, ui: &mut Ui, stage: &'static str, all: &[&Timings]) {
        let rect = next_row(ui, ROW_HEIGHT);
        let is_chosen = stage == self.stage.unwrap_or(Timings::TOTAL);
        let times = all.iter().flat_map(|timings| {
            Spread::PERCENTILES.map(|(_, percent)| {
                timings.stage(stage).map(|spread| text::milliseconds(spread.percentile(percent)))
            })
        });
        let response = tile(ui, rect, &format!("Histogram of {stage}"), is_chosen, |ui| {
            ui.label(stage);
            cells(
                ui,
                rect,
                times
                    .map(|time| RichText::new(time.unwrap_or("–".into())).small().strong())
                    .collect(),
            );
        });
        if response.on_hover_text("Show its histogram").clicked() {
            self.stage = Some(stage);
        }
    }
}

fn cells(ui: &mut Ui, row: Rect, texts: Vec<RichText>) {
    let width = (row.width() - NAME_WIDTH - GAP) / texts.len() as f32;
    for (column, text) in texts.into_iter().enumerate() {
        let cell = Rect::from_min_size(
            row.min + vec2(NAME_WIDTH + column as f32 * width, 0.0),
            vec2(width, row.height()),
        );
        within(ui, cell, Layout::right_to_left(Align::Center)).label(text);
    }
}
