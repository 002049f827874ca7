//! The spread of the input tensor's values, channel by channel.

use egui::{Mesh, Pos2, Sense, Shape, Sides, Stroke, Ui, vec2};

use crate::app::InputPreview;
use crate::ui::theme::{self, RADIUS, palette};
use crate::ui::widgets::line;
use crate::util::text;

const HEIGHT: f32 = 48.0;

pub fn show(ui: &mut Ui, preview: Option<&InputPreview>) {
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::hover());
    let palette = palette(ui);
    ui.painter().rect_filled(rect, RADIUS, palette.backdrop);
    let Some(InputPreview { preprocessed, stats, histograms, .. }) = preview else {
        ui.label(theme::note(" "));
        return;
    };
    // Heights are square roots, so that a spike of padding does not flatten the rest.
    let height_of = |count: &u32| (*count as f32).sqrt();
    let tallest = histograms.iter().flatten().map(height_of).fold(1.0, f32::max);
    let plot = rect.shrink(4.0);
    for (counts, name) in histograms.iter().zip(preprocessed.input.channels.names()) {
        let primary = ["R", "G", "B"].iter().position(|primary| primary == name);
        let colour = primary.map_or(palette.weak, |primary| palette.red_green_blue[primary]);
        let point = |(bin, count): (usize, &u32)| {
            plot.lerp_inside(vec2(
                bin as f32 / (counts.len() - 1) as f32,
                1.0 - height_of(count) / tallest,
            ))
        };
        let points: Vec<Pos2> = counts.iter().enumerate().map(point).collect();
        ui.painter().add(area_under(&points, plot.bottom(), colour.gamma_multiply(0.16)));
        ui.painter().add(Shape::line(points, Stroke::new(1.0, colour)));
    }
    let [low, high] = preprocessed.input.possible.map(|end| text::value(end.into()));
    response.on_hover_text(format!(
        "The input's values, from {low} to {high}: all that any picture could get"
    ));
    let [min, mean, max] =
        [stats.min, stats.mean, stats.max].map(|number| text::value(number.into()));
    Sides::new().height(14.0).shrink_left().show(
        ui,
        |ui| line(ui, theme::note(format!("Values from {min} to {max}"))),
        |ui| ui.label(theme::note(format!("mean {mean}"))),
    );
}

fn area_under(points: &[Pos2], floor: f32, colour: egui::Color32) -> Mesh {
    let mut mesh = Mesh::default();
    for (&point, top) in points.iter().zip((0..).step_by(2)) {
        mesh.colored_vertex(point, colour);
        mesh.colored_vertex(Pos2::new(point.x, floor), colour);
        if top > 0 {
            mesh.add_triangle(top - 2, top - 1, top);
            mesh.add_triangle(top - 1, top, top + 1);
        }
    }
    mesh
}
