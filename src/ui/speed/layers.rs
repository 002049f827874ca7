//! Each layer's time, by TensorRT's profiler.

use std::cmp::Reverse;

use egui::{Align, Layout, Rect, RichText, ScrollArea, Ui, vec2};

use super::time_bar;
use crate::session::speed::Speed;
use crate::ui::result::pane::Footer;
use crate::ui::theme::{self, ROW};
use crate::ui::widgets::{line, placeholder, segmented, within};
use crate::util::choice::choice;
use crate::util::text;

const ROW_HEIGHT: f32 = 22.0;
const TIME_WIDTH: f32 = 160.0;

choice! {
    Order {
        /// The slowest layer first
        Time = ("time", "Time"),
        /// In the order of running
        Running = ("running", "Order"),
        /// By name
        Name = ("name", "Name"),
    }
}

#[derive(Default)]
pub struct LayerTable {
    order: Order,
}

impl LayerTable {
    pub fn ui(&mut self, ui: &mut Ui, speeds: &[Speed]) -> Footer {
        let numbered = speeds.iter().enumerate().flat_map(|(model, speed)| {
            speed.layers.iter().enumerate().map(move |(number, layer)| (model, number, layer))
        });
        let mut rows: Vec<_> = numbered.collect();
        let Some(longest) = rows.iter().map(|(.., layer)| layer.mean).max() else {
            placeholder(ui, "", None, |ui| {
                _ = ui.weak("Layers are timed by TensorRT's profiler, so this needs an engine.")
            });
            return Footer::None;
        };
        let corner = ui.max_rect().right_top() - vec2(TIME_WIDTH, ROW + 4.0);
        segmented(
            &mut within(ui, Rect::from_min_size(corner, vec2(TIME_WIDTH, ROW)), Layout::default()),
            "Sort by",
            &mut self.order,
        );
        match self.order {
            Order::Time => rows.sort_by_key(|(.., layer)| Reverse(layer.mean)),
            Order::Name => rows.sort_by_key(|(.., layer)| &layer.name),
            Order::Running => {}
        }

        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().auto_shrink(false).show_rows(
            ui,
            ROW_HEIGHT,
            rows.len(),
            |ui, shown| {
                for &(model, number, layer) in &rows[shown] {
                    let row = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT)).1;
                    let (words, time) = row.split_left_right_at_x(row.right() - TIME_WIDTH);
                    let (place, name) = words.split_left_right_at_x(words.left() + 32.0);
                    within(ui, place, Layout::left_to_right(Align::Center))
                        .label(theme::note(number.to_string()));
                    line(
                        &mut within(ui, name, Layout::left_to_right(Align::Center)),
                        RichText::new(&layer.name).small(),
                    );
                    time_bar(ui, time, layer.mean, longest, model);
                }
            },
        );
        let sums = speeds.iter().filter(|speed| !speed.layers.is_empty()).map(|speed| {
            format!(
                "{} in {}",
                text::counted(speed.layers.len(), "layer"),
                text::milliseconds(speed.layer_time())
            )
        });
        Footer::Caption(format!("{}, slowed by the profiler", text::joined(sums, " and ")))
    }
}
