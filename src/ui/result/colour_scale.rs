//! The key to a heat map: its histogram, with each bar in the colour that its values are drawn in.

use egui::{Rect, Sense, Ui, Vec2, pos2, vec2};

use crate::postprocess::ColourScale;
use crate::ui::theme;
use crate::util::text;

pub const SIZE: Vec2 = vec2(256.0, 32.0);
const LEAST_BAR: f32 = 6.0;

/// `ui` must lay out from right to left.
pub fn show(ui: &mut Ui, scale: &ColourScale) {
    let [min, max] = scale.range;
    ui.label(theme::note(text::value(max.into())));
    let (rect, response) = ui.allocate_exact_size(SIZE, Sense::hover());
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
    ui.label(theme::note(text::value(min.into())));
}
