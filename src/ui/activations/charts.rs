//! The largest value and the error of each node, along the graph.

use egui::{Align, Layout, Rect, Ui, Vec2b};
use egui_plot::{GridMark, HLine, Line, LineStyle, Points, VLine};

use crate::diagnose::layers::FLOAT16_MAX;
use crate::model::nodes::NodeId;
use crate::session::layers::{LayerRow, LayerStudy, Method};
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{card, line, plot, within};
use crate::util::text;

/// Smaller values, such as zero, are drawn at this power of ten.
const LEAST_POWER: f64 = -6.0;
const MOST_MARKS: f64 = 4.0;

struct Chart {
    title: &'static str,
    value: fn(&LayerRow) -> Option<f64>,
    /// A level to draw a line at, and what it is.
    limit: Option<(f64, &'static str)>,
}

pub fn show(ui: &mut Ui, rect: Rect, study: &LayerStudy, selected: &mut NodeId) {
    let range = Chart {
        title: "Largest magnitude",
        value: |row| {
            let stats = row.measured.filter(|own| own.dtype.is_float())?.stats;
            Some(if stats.non_finite > 0 { f64::INFINITY } else { stats.peak().into() })
        },
        limit: Some((FLOAT16_MAX.into(), "dashed: float16 ends")),
    };
    if study.method == Method::Ranges {
        return range.show(ui, rect, study, selected);
    }
    let (left, right) = rect.split_left_right_at_fraction(0.5);
    range.show(ui, left, study, selected);
    Chart { title: "Relative error", value: |row| row.error(), limit: None }
        .show(ui, right, study, selected);
}

impl Chart {
    fn show(&self, ui: &mut Ui, rect: Rect, study: &LayerStudy, selected: &mut NodeId) {
        let activations = study.rows().filter(|row| study.graph.is_activation(row.output));
        let values = activations.filter_map(|row| Some((row.id, (self.value)(&row)?)));
        let (finite, infinite): (Vec<_>, Vec<_>) = values.partition(|(_, value)| value.is_finite());
        let power = |value: f64| value.log10().max(LEAST_POWER);
        let points = Vec::from_iter(finite.iter().map(|&(id, value)| [id as f64, power(value)]));
        let limit = self.limit.map(|(level, _)| power(level));
        let powers = || points.iter().map(|[_, power]| *power).chain(limit);
        let bottom = powers().fold(0.0, f64::min).floor();
        let top = powers().fold(0.0, f64::max).ceil();
        let beyond = Vec::from_iter(infinite.iter().map(|&(id, _)| [id as f64, top + 0.5]));

        let palette = palette(ui);
        let mut ui = within(ui, rect.shrink(GAP / 2.0), Layout::top_down(Align::Min));
        card(&ui).inner_margin(GAP).show(&mut ui, |ui| {
            ui.spacing_mut().interact_size.y = 0.0;
            ui.horizontal(|ui| {
                ui.label(theme::title(self.title));
                let key = if beyond.is_empty() {
                    self.limit.map(|(_, key)| key)
                } else {
                    Some("red: not finite")
                };
                line(ui, theme::note(key.unwrap_or_default()));
            });
            let spacing = ((top - bottom) / MOST_MARKS).ceil().max(1.0) as usize;
            let marks = (bottom as i32..=top as i32).rev().step_by(spacing);
            let plot = plot(ui, self.title)
                .show_axes(Vec2b::new(false, true))
                .show_x(false)
                .show_y(false)
                .include_x(0.0)
                .include_x(study.graph.nodes().len() as f64 - 1.0)
                .include_y(bottom - 0.5)
                .include_y(top + 0.5)
                .x_grid_spacer(|_| Vec::new())
                .y_grid_spacer(|_| {
                    marks
                        .clone()
                        .map(|power| GridMark { value: power.into(), step_size: 1e3 })
                        .collect()
                })
                .y_axis_formatter(|mark, _| power_of_ten(mark.value as i32));
            let shown = plot.show(ui, |plot| {
                plot.vline(VLine::new("", *selected as f64).color(palette.weak).allow_hover(false));
                if let Some(limit) = limit {
                    plot.hline(
                        HLine::new("", limit)
                            .color(palette.warning)
                            .style(LineStyle::dashed_dense())
                            .allow_hover(false),
                    );
                }
                // A line across a node that is not finite would give that node a value.
                let has_no_gap = |[a, _]: &[f64; 2], [b, _]: &[f64; 2]| {
                    !beyond.iter().any(|[node, _]| (a..b).contains(&node))
                };
                for stretch in points.chunk_by(has_no_gap) {
                    plot.line(
                        Line::new("", stretch.to_vec()).color(palette.accent).allow_hover(false),
                    );
                }
                plot.points(
                    Points::new("", points.clone())
                        .color(palette.accent)
                        .radius(1.5)
                        .allow_hover(false),
                );
                plot.points(
                    Points::new("", beyond).color(palette.error).radius(2.5).allow_hover(false),
                );
                plot.pointer_coordinate()
            });
            let distance = |id: NodeId| shown.inner.map(|at| (at.x - id as f64).abs());
            let drawn =
                finite.iter().chain(&infinite).filter_map(|&(id, _)| Some((id, distance(id)?)));
            let response = shown.response.accessible_name(format!("{} by node", self.title));
            if let Some((nearest, _)) = drawn.min_by(|a, b| a.1.total_cmp(&b.1))
                && response.on_hover_text_at_pointer(study.graph.node(nearest).title()).clicked()
            {
                *selected = nearest;
            }
        });
    }
}

fn power_of_ten(power: i32) -> String {
    match usize::try_from(-power) {
        Ok(decimals) => format!("{:.decimals$}", 10_f64.powi(power)),
        Err(_) if power > 9 => format!("10^{power}"),
        Err(_) => text::grouped(10_usize.pow(power.unsigned_abs())),
    }
}
