use std::time::Duration;

use egui::{Ui, Vec2b};
use egui_plot::{Bar, BarChart, GridMark, HoverPosition, Line, Points};

use super::colours;
use crate::session::speed::{Speed, Spread};
use crate::ui::result::pane::Footer;
use crate::ui::theme;
use crate::ui::widgets::{placeholder, plot};
use crate::util::text;

const BINS: usize = 48;

/// From the fastest run to the slowest 99th percentile, with a spread for each model that has one.
pub fn histogram(ui: &mut Ui, spreads: &[Option<&Spread>]) {
    let colours = colours(ui);
    let at = |percent| spreads.iter().flatten().map(move |spread| spread.percentile(percent));
    let ends = [at(0).min(), at(99).max()].map(Option::unwrap_or_default);
    let [low, high] = ends.map(|end| end.as_secs_f64() * 1000.0);
    let width = (high - low).max(1e-4) / BINS as f64;
    let plot = plot(ui, "histogram")
        .show_axes(Vec2b::new(true, false))
        .show_grid(false)
        .show_x(false)
        .show_y(false)
        .x_grid_spacer(|_| {
            [0.1, 0.5, 0.9]
                .map(|along| GridMark { value: low + along * (high - low), step_size: 1e9 })
                .into()
        })
        .x_axis_formatter(|mark, _| {
            text::milliseconds(Duration::from_secs_f64(mark.value / 1000.0))
        });
    let shown = plot.show(ui, |plot| {
        for (model, spread) in
            spreads.iter().enumerate().filter_map(|(model, spread)| Some((model, (*spread)?)))
        {
            let bar = |(bin, count): (usize, u32)| {
                Bar::new(low + (bin as f64 + 0.5) * width, count.into())
                    .width(0.8 * width)
                    .fill(colours[model])
            };
            let bars = spread
                .histogram(ends, BINS)
                .into_iter()
                .enumerate()
                .filter(|(_, count)| *count > 0)
                .map(bar);
            plot.bar_chart(BarChart::new("", bars.collect()).allow_hover(false));
        }
    });
    shown
        .response
        .accessible_name("Histogram of the runs")
        .on_hover_text("How many runs took each time");
}

pub fn throughput(ui: &mut Ui, speeds: &[Speed]) -> Footer {
    let colours = colours(ui);
    let all = || speeds.iter().flat_map(|speed| &speed.batches);
    let Some(best) = all().max_by(|a, b| a.per_second().total_cmp(&b.per_second())) else {
        return Footer::None;
    };
    if all().all(|at| at.batch == best.batch) {
        placeholder(ui, "", None, |ui| {
            for (model, at) in all().enumerate() {
                ui.label(
                    egui::RichText::new(text::rate(at.per_second()))
                        .font(theme::semibold(32.0))
                        .color(colours[model]),
                );
            }
        });
        return Footer::Caption(format!(
            "Only a batch of {} was timed: no other fits, or it is too slow.",
            best.batch
        ));
    }

    // Batches double, so the axis counts doublings.
    let place = |batch: usize| (batch as f64).log2();
    let plot = plot(ui, "throughput")
        .set_margin_fraction(egui::vec2(0.05, 0.08))
        .x_grid_spacer(|_| {
            let batches: std::collections::BTreeSet<_> = all().map(|at| at.batch).collect();
            batches.into_iter().map(|at| GridMark { value: place(at), step_size: 100.0 }).collect()
        })
        .x_axis_formatter(|mark, _| mark.value.exp2().round().to_string())
        .y_axis_formatter(|mark, _| {
            if mark.value >= 1000.0 {
                text::rate(mark.value)
            } else {
                (mark.value as f32).to_string()
            }
        })
        .label_formatter(|hovered| match hovered {
            HoverPosition::NearDataPoint { position, .. } => Some(format!(
                "{} a second in batches of {}",
                text::rate(position.y),
                position.x.exp2().round()
            )),
            HoverPosition::Elsewhere { .. } => None,
        });
    let shown = plot.show(ui, |plot| {
        for (model, speed) in speeds.iter().enumerate() {
            let points: Vec<_> =
                speed.batches.iter().map(|at| [place(at.batch), at.per_second()]).collect();
            plot.line(
                Line::new("", points.clone()).color(colours[model]).width(2.0).allow_hover(false),
            );
            plot.points(Points::new("", points).color(colours[model]).radius(3.5));
        }
    });
    shown.response.accessible_name("Pictures a second by batch size");
    let owner = speeds
        .iter()
        .find(|speed| speeds.len() > 1 && speed.batches.iter().any(|at| at.time == best.time));
    let owner = owner.map(|speed| format!(", by {}", speed.name)).unwrap_or_default();
    Footer::Caption(format!(
        "At best {} a second, in batches of {}{owner}",
        text::rate(best.per_second()),
        best.batch
    ))
}
