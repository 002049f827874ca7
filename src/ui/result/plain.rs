use egui::{Align, Color32, Layout, Sense, Ui, vec2};

use super::pane::Footer;
use crate::prepare::Size;
use crate::read::{Plain, paint};
use crate::session::Outcome;
use crate::session::live::Drawable;
use crate::ui::canvas::{Camera, Canvas, Surface};
use crate::ui::icons;
use crate::ui::theme::{self, ROW};
use crate::ui::widgets::{placeholder, within};
use crate::util::text;

const SCALE_WIDTH: usize = 160;

pub fn show(
    ui: &mut Ui,
    camera: &mut Camera,
    outcome: &Outcome,
    plain: &Plain,
    heat: &Drawable,
) -> Footer {
    let (tensor, grid) = (&outcome.output().tensor, plain.grid);
    if plain.plane.is_empty() {
        placeholder(ui, icons::CUBE, None, |ui| {
            _ = ui.label("This output is empty for this picture.")
        });
        return Footer::None;
    }
    let space = ui.available_rect_before_wrap();
    let (view, below) = space.split_top_bottom_at_y(space.bottom() - ROW);
    let surface = Surface::of_picture(Size::new(grid.width, grid.height));
    let canvas =
        Canvas::new(&mut within(ui, view, Layout::default()), "The tensor", camera, surface);
    canvas.layer(heat, 1.0);
    let offset_of = |[x, y]: [usize; 2]| grid.offset(y * grid.width + x, plain.channel);
    let value_at = |cell| text::value(tensor.get(offset_of(cell)));
    canvas.annotate(|cell| vec![value_at(cell)]);
    scale(&mut within(ui, below, Layout::right_to_left(Align::Max)), plain);

    let located = |cell| {
        let offset = offset_of(cell);
        format!(
            "{:?} at offset {}     {}",
            tensor.index_of(offset),
            text::grouped(offset),
            value_at(cell)
        )
    };
    Footer::of(canvas.pointed.map(located), || {
        let mean = text::value(plain.stats.mean.into());
        format!(
            "Plane {} of {} · {}×{} · mean {mean}",
            plain.channel, grid.channels, grid.width, grid.height
        )
    })
}

/// From right to left: the highest value, the colours, the lowest.
fn scale(ui: &mut Ui, plain: &Plain) {
    ui.label(theme::note(text::value(plain.stats.max.into())));
    let (rect, _) = ui.allocate_exact_size(vec2(SCALE_WIDTH as f32, 14.0), Sense::hover());
    for step in 0..SCALE_WIDTH {
        let [red, green, blue] = paint::heat(step as f32 / SCALE_WIDTH as f32);
        let stripe = rect.shrink2(vec2(0.0, 3.0)).with_min_x(rect.left() + step as f32);
        ui.painter().rect_filled(stripe, 0.0, Color32::from_rgb(red, green, blue));
    }
    ui.label(theme::note(text::value(plain.stats.min.into())));
}
