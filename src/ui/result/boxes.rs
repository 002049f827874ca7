//! Boxes on the picture, and a table of them. Pointing at one marks it in both.

use egui::{Align, Align2, Layout, Rect, RichText, ScrollArea, Stroke, StrokeKind, Ui, pos2, vec2};

use super::pane::{Footer, swatch, with_list};
use crate::app::Shown;
use crate::postprocess::{Boxes, Detection, Labels, paint};
use crate::ui::canvas::{Camera, Canvas, Surface};
use crate::ui::theme::{self, GAP, ROW, UNDER_MARK};
use crate::ui::widgets::{line, next_row, tile, within};
use crate::util::text;

const TABLE_WIDTH: f32 = 188.0;
/// More names than this would hide the picture.
const NAMED_BOXES: usize = 40;

#[derive(Default)]
pub struct BoxesView {
    /// The rank of the box that the pointer was on in the table, in the last frame.
    pointed_row: Option<usize>,
    scrolled_to: Option<usize>,
}

impl BoxesView {
    pub fn ui(&mut self, ui: &mut Ui, camera: &mut Camera, shown: &Shown, boxes: &Boxes) -> Footer {
        let (decoded, answer) = (&shown.staged.decoded, &shown.outcome.answer);
        let [view, table] =
            with_list(ui.available_rect_before_wrap(), vec2(TABLE_WIDTH, 4.0 * ROW));
        let surface = Surface::of_picture(decoded.picture.size());
        let canvas =
            Canvas::new(&mut within(ui, view, Layout::default()), "The boxes", camera, surface);
        canvas.picture(ui, &decoded.drawable);

        let under_pointer = canvas.pointed.and_then(|[x, y]| {
            let around = boxes
                .found
                .iter()
                .enumerate()
                .filter(|(_, found)| rect_of(found).contains(pos2(x as f32, y as f32)));
            around
                .min_by(|(_, a), (_, b)| rect_of(a).area().total_cmp(&rect_of(b).area()))
                .map(|(rank, _)| rank)
        });
        let marked = under_pointer.or(self.pointed_row).filter(|&rank| rank < boxes.found.len());
        for (rank, found) in boxes.found.iter().enumerate().rev() {
            let opacity = if marked.is_some() { 0.35 } else { 1.0 };
            draw(&canvas, found, (rank < NAMED_BOXES).then_some(&answer.labels), opacity);
        }
        marked.inspect(|&rank| draw(&canvas, &boxes.found[rank], Some(&answer.labels), 1.0));
        self.table(
            &mut within(ui, table, Layout::default()),
            boxes,
            &answer.labels,
            marked,
            under_pointer,
        );

        let described = |rank: usize| {
            let Detection { index, xyxy, row, .. } = boxes.found[rank];
            let corners = text::joined(xyxy.map(f32::round), ", ");
            format!(
                "{} (class {index})     corners {corners}     row {} of the output",
                answer.labels.name(index),
                text::grouped(row)
            )
        };
        Footer::of(marked.map(described), || {
            let undrawn = answer.guess.boxes.as_ref().and_then(|guess| guess.undrawn.as_ref());
            let undrawn = undrawn
                .map(|columns| format!(" · not drawn: {columns} in each row"))
                .unwrap_or_default();
            let [rows, passed, kept] =
                [boxes.rows, boxes.candidates, boxes.found.len()].map(text::grouped);
            format!(
                "{rows} rows · {passed} above {} · {kept} after NMS{undrawn}",
                answer.decoding.threshold
            )
        })
    }

    fn table(
        &mut self,
        ui: &mut Ui,
        boxes: &Boxes,
        labels: &Labels,
        marked: Option<usize>,
        revealed: Option<usize>,
    ) {
        if boxes.found.is_empty() {
            ui.weak(format!(
                "No boxes. The best score is {}.",
                text::percent(boxes.best_score.into())
            ));
            return;
        }
        let mut pointed = None;
        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().min_scrolled_height(0.0).auto_shrink(false).show_rows(
            ui,
            ROW,
            boxes.found.len(),
            |ui, ranks| {
                if let Some(rank) = revealed.filter(|_| self.scrolled_to != revealed) {
                    ui.scroll_to_rect(
                        next_row(ui, ROW)
                            .translate(vec2(0.0, (rank as f32 - ranks.start as f32) * ROW)),
                        None,
                    );
                }
                for rank in ranks {
                    let (found, name) = (&boxes.found[rank], labels.name(boxes.found[rank].index));
                    let response = tile(
                        ui,
                        next_row(ui, ROW),
                        &format!("Box {rank}"),
                        marked == Some(rank),
                        |ui| {
                            swatch(ui, Some(theme::colour(paint::box_colour(found.index))));
                            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                                ui.label(RichText::new(text::percent(found.score.into())).small());
                                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                                    ui.label(theme::note(found.index.to_string()));
                                    line(ui, RichText::new(name).small().strong());
                                });
                            });
                        },
                    );
                    pointed = pointed
                        .or((response.contains_pointer() || response.has_focus()).then_some(rank));
                }
            },
        );
        if pointed != self.pointed_row {
            ui.ctx().request_repaint();
        }
        (self.pointed_row, self.scrolled_to) = (pointed, revealed);
    }
}

fn rect_of(found: &Detection) -> Rect {
    let [left, top, right, bottom] = found.xyxy;
    Rect::from_min_max(pos2(left, top), pos2(right, bottom))
}

pub fn draw(canvas: &Canvas, found: &Detection, labels: Option<&Labels>, opacity: f32) {
    let (rect, fill) =
        (canvas.screen_from_cell.transform_rect(rect_of(found)), paint::box_colour(found.index));
    let mut painter = canvas.painter().clone();
    painter.multiply_opacity(opacity);
    painter.rect_stroke(
        rect.expand(0.5),
        2.0,
        Stroke::new(3.0, UNDER_MARK.gamma_multiply(0.5)),
        StrokeKind::Inside,
    );
    painter.rect_stroke(rect, 2.0, Stroke::new(2.0, theme::colour(fill)), StrokeKind::Inside);
    let Some(labels) = labels.filter(|_| rect.intersects(canvas.visible())) else { return };

    let ink = theme::colour(paint::ink_on(fill));
    let galley =
        painter.layout_no_wrap(found.caption(labels), theme::semibold(theme::small().size), ink);
    let tag = Align2::LEFT_BOTTOM
        .anchor_size(rect.left_top() + vec2(0.0, 2.0), galley.size() + vec2(GAP, GAP / 2.0));
    let corner = tag.min.min(canvas.visible().max - tag.size()).max(canvas.visible().min);
    painter.rect_filled(Rect::from_min_size(corner, tag.size()), 2.0, theme::colour(fill));
    painter.galley(corner + vec2(GAP, GAP / 2.0) / 2.0, galley, ink);
}
