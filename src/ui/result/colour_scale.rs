//! The key to a heat map: its histogram, with each bar in the colour that its values are drawn in.

use egui::{Rect, Sense, Sides, Ui, Vec2, pos2, vec2};

use crate::postprocess::ColourScale;
use crate::postprocess::colours::ColourMap;
use crate::ui::theme;
use crate::util::text;

const SIZE: Vec2 = vec2(256.0, 32.0);
const LEAST_BAR: f32 = 6.0;

pub fn show(ui: &mut Ui, scale: &ColourScale) {
    let [min, max] = scale.range;
    ui.set_max_width(ui.available_width().min(SIZE.x));
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), SIZE.y), Sense::hover());
    let bins = scale.histogram.len() as f32;
    let tallest = scale.histogram.iter().max().copied().unwrap_or(1) as f32;
    for (bin, &count) in scale.histogram.iter().enumerate() {
        let [from, to] = [bin, bin + 1].map(|edge| edge as f32 / bins);
        let colour = scale.map.colour(egui::lerp(min..=max, (from + to) / 2.0), scale.ends);
        let height = LEAST_BAR + (count as f32 / tallest).sqrt() * (rect.height() - LEAST_BAR);
        let bar = Rect::from_min_max(
            pos2(rect.left() + from * rect.width(), rect.bottom() - height),
            pos2(rect.left() + to * rect.width(), rect.bottom()),
        );
        ui.painter().rect_filled(bar, 0.0, theme::colour(colour));
    }
    response.on_hover_text("How many of the plane's values have each colour");
    let end = |value: f32| move |ui: &mut Ui| ui.label(theme::note(text::value(value.into())));
    Sides::new().height(14.0).show(ui, end(min), end(max));
}

/// A plain bar from 0 to `brightest`, in a row.
pub fn bar(ui: &mut Ui, map: ColourMap, brightest: f32) {
    const STEPS: u16 = 64;
    ui.label(theme::note("0"));
    let (rect, _) = ui.allocate_exact_size(vec2(2.0 * f32::from(STEPS), 10.0), Sense::hover());
    for step in (0..STEPS).map(f32::from) {
        let colour = map.colour(step, [0.0, f32::from(STEPS - 1)]);
        let piece = Rect::from_min_size(rect.min + vec2(2.0 * step, 0.0), vec2(2.0, rect.height()));
        ui.painter().rect_filled(piece, 0.0, theme::colour(colour));
    }
    ui.label(theme::note(text::value(brightest.into())));
}
