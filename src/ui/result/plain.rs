use egui::{Align, Layout, Rect, Sense, Ui, pos2, vec2};

use super::pane::Footer;
use crate::app::Drawable;
use crate::postprocess::{Plain, paint};
use crate::preprocess::Size;
use crate::session::Outcome;
use crate::ui::canvas::{Camera, Canvas, Surface};
use crate::ui::icons;
use crate::ui::theme::{self, GAP};
use crate::ui::widgets::{placeholder, within};
use crate::util::text;

const SCALE_SIZE: egui::Vec2 = vec2(256.0, 32.0);

/// A plane that covers the input, as a depth map does, follows the `linked` camera.
pub fn show(
    ui: &mut Ui,
    [linked, own]: [&mut Camera; 2],
    outcome: &Outcome,
    plain: &Plain,
    heat: &Drawable,
) -> Footer {
    let (tensor, placement) = (&outcome.output().tensor, outcome.preprocessed.fitted.placement);
    if plain.plane.is_empty() {
        placeholder(ui, icons::CUBE, None, |ui| {
            _ = ui.label("This output is empty for this picture.")
        });
        return Footer::None;
    }
    let space = ui.available_rect_before_wrap();
    let (view, below) = space.split_top_bottom_at_y(space.bottom() - SCALE_SIZE.y - GAP);
    let cells = Size::new(plain.width, plain.height);
    let (camera, surface) =
        if cells.scaled(placement.input.width as f64 / cells.width as f64) == placement.input {
            (linked, Surface::of_input(cells, placement))
        } else {
            (own, Surface::of_picture(cells))
        };
    let canvas =
        Canvas::new(&mut within(ui, view, Layout::default()), "The tensor", camera, surface);
    canvas.layer(heat, 1.0);
    let value_at = |cell| text::value(tensor.get(plain.offset(cell)));
    canvas.annotate(|cell| vec![value_at(cell)]);
    scale(&mut within(ui, below, Layout::right_to_left(Align::Max)), plain);

    let located = |cell| {
        let offset = plain.offset(cell);
        format!(
            "{:?} at offset {}     {}",
            tensor.index_of(offset),
            text::grouped(offset),
            value_at(cell)
        )
    };
    Footer::of(canvas.pointed.map(located), || {
        let summary = |stats: crate::tensor::Stats| {
            let [min, mean, max] =
                [stats.min, stats.mean, stats.max].map(|number| text::value(number.into()));
            format!("{min} to {max}, mean {mean}")
        };
        let whole = (plain.plane.len() < tensor.len())
            .then(|| format!(" · whole tensor: {}", summary(outcome.answer.stats)));
        format!(
            "This plane, {} down by {} across: {}{}",
            plain.height,
            plain.width,
            summary(plain.stats),
            whole.unwrap_or_default()
        )
    })
}

/// The plane's histogram, each bar in the colour that its values are drawn in. From right to left.
fn scale(ui: &mut Ui, plain: &Plain) {
    ui.label(theme::note(text::value(plain.stats.max.into())));
    let (rect, response) = ui.allocate_exact_size(SCALE_SIZE, Sense::hover());
    let (bins, tallest) =
        (plain.histogram.len() as f32, plain.histogram.iter().max().copied().unwrap_or(1) as f32);
    for (bin, &count) in plain.histogram.iter().enumerate() {
        let [from, to] = [bin, bin + 1].map(|edge| edge as f32 / bins);
        let colour =
            paint::heat(plain, egui::lerp(plain.stats.min..=plain.stats.max, (from + to) / 2.0));
        let height = 6.0 + (count as f32 / tallest).sqrt() * (rect.height() - 6.0);
        let bar = Rect::from_min_max(
            pos2(rect.left() + from * rect.width(), rect.bottom() - height),
            pos2(rect.left() + to * rect.width(), rect.bottom()),
        );
        ui.painter().rect_filled(bar, 0.0, theme::colour(colour));
    }
    response.on_hover_text("How many of the plane's values have each colour");
    ui.label(theme::note(text::value(plain.stats.min.into())));
}
