//! The confusion matrix, and precision against recall.

use egui::{
    Align, Align2, Layout, Rect, Role, Sense, Stroke, StrokeKind, Ui, Vec2, WidgetInfo, vec2,
};
use egui_plot::{HoverPosition, Line, Points};

use super::Only;
use crate::app::Workspace;
use crate::diagnose::scores::{Curve, CurvePoint, Scores};
use crate::session::Scorecard;
use crate::ui::result::pane::{Footer, pane};
use crate::ui::theme::{self, GAP, ROW, palette};
use crate::ui::widgets::{line, plot, within};

const NAME_WIDTH: f32 = 132.0;
const CELL_SIDES: [f32; 2] = [22.0, 44.0];

pub fn show(
    ui: &mut Ui,
    rect: Rect,
    workspace: &Workspace,
    card: &Scorecard,
    scores: &Scores,
    only: &mut Option<Only>,
) {
    match &scores.curve {
        Some(own) => pane(ui, rect, "Precision against recall", "all classes, IoU 0.5", |ui| {
            curve(ui, workspace, own)
        }),
        None => pane(ui, rect, "Confusion", "rows are the truth", |ui| {
            confusion(ui, card, scores, only)
        }),
    }
}

fn curve(ui: &mut Ui, workspace: &Workspace, curve: &Curve) -> Footer {
    let best = curve.best;
    let button = ui.button(format!("Use the best threshold, {}", best.threshold));
    if button.on_hover_text(curve.sentence()).clicked() {
        workspace.choose(move |choices| choices.decoding.common.threshold = Some(best.threshold));
    }
    let palette = palette(ui);
    let plot =
        plot(ui, "curve").include_y(1.0).include_x(0.0).include_x(1.0).label_formatter(|hovered| {
            let HoverPosition::NearDataPoint { position, .. } = hovered else { return None };
            let is_it = |point: &&_| [position.x, position.y] == place(point);
            let point = curve.points.iter().chain([&best]).find(is_it)?;
            Some(format!(
                "threshold {}: precision {:.2}, recall {:.2}",
                point.threshold, point.precision, point.recall
            ))
        });
    let shown = plot.show(ui, |plot| {
        // As one line, the curve's hairpin turns would be drawn as broad wedges.
        for pair in curve.points.windows(2) {
            plot.line(
                Line::new("", Vec::from_iter(pair.iter().map(place)))
                    .color(palette.accent)
                    .width(2.0),
            );
        }
        plot.points(Points::new("", place(&best)).color(palette.strong).radius(4.0));
    });
    shown.response.accessible_name("The curve");
    Footer::Caption(format!(
        "At best: precision {:.2} (up), recall {:.2} (across), F1 {:.2}",
        best.precision, best.recall, best.f1
    ))
}

fn place(point: &CurvePoint) -> [f64; 2] {
    [point.recall, point.precision]
}

/// The columns are headed by the numbers that stand before the rows' names.
fn confusion(ui: &mut Ui, card: &Scorecard, scores: &Scores, only: &mut Option<Only>) -> Footer {
    let space = ui.available_rect_before_wrap();
    let room = (space.size() - vec2(NAME_WIDTH, ROW)).max(Vec2::ZERO);
    let classes = scores.confused_classes((room.min_elem() / CELL_SIDES[0]) as usize);
    let size = (room / classes.len().max(1) as f32).min(Vec2::splat(CELL_SIDES[1]));
    let cell = |column: usize, row: usize| {
        Rect::from_min_size(
            space.min + vec2(NAME_WIDTH, ROW) + size * vec2(column as f32, row as f32),
            size,
        )
    };
    let palette = palette(ui);
    let count_at = |pair| scores.confusion.get(&pair).copied().unwrap_or(0);
    let mut pointed = None;
    for (row, &truth) in classes.iter().enumerate() {
        let heading = cell(row, 0).center_top() - vec2(0.0, GAP / 2.0);
        ui.painter().text(heading, Align2::CENTER_BOTTOM, row + 1, theme::small(), palette.weak);
        let name =
            cell(0, row).with_min_x(space.left()).with_max_x(space.left() + NAME_WIDTH - GAP);
        let mut name = within(ui, name, Layout::left_to_right(Align::Center));
        name.label(theme::note((row + 1).to_string()));
        line(&mut name, egui::RichText::new(card.class_name(truth)).small());

        let of_class: usize =
            scores.confusion.range([truth, 0]..=[truth, usize::MAX]).map(|(_, count)| count).sum();
        for (column, &predicted) in classes.iter().enumerate() {
            let rect = cell(column, row).shrink(1.0);
            let count = count_at([truth, predicted]);
            if count == 0 {
                ui.painter().rect_filled(rect, 3.0, palette.control.gamma_multiply(0.4));
                continue;
            }
            let words =
                format!("{} taken for {}", card.class_name(truth), card.class_name(predicted));
            let response =
                ui.interact(rect, ui.scope_id().with((truth, predicted)), Sense::click());
            response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &words));
            let colour = if truth == predicted { palette.good } else { palette.error };
            let strength = 0.15 + 0.4 * count as f32 / of_class as f32;
            ui.painter().rect_filled(rect, 3.0, palette.panel.lerp_to_gamma(colour, strength));
            let number =
                ui.painter().layout_no_wrap(count.to_string(), theme::small(), palette.strong);
            if number.size().x <= rect.width() {
                ui.painter().galley(rect.center() - number.size() / 2.0, number, palette.strong);
            }
            let filter = Only::Cell([truth, predicted]);
            if response.hovered() || response.has_focus() || *only == Some(filter) {
                ui.painter().rect_stroke(
                    rect,
                    3.0,
                    Stroke::new(1.5, palette.strong),
                    StrokeKind::Inside,
                );
            }
            pointed =
                pointed.or(response.hovered().then(|| format!("{count} of {of_class}: {words}")));
            if response.clicked() {
                filter.toggle(only);
            }
        }
    }
    Footer::of(pointed, || {
        scores.mistakes_shown(&classes).unwrap_or("Click a cell to list only its pictures".into())
    })
}
