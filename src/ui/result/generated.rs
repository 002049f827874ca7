use egui::Ui;

use super::pane::Footer;
use super::readout;
use crate::app::Drawable;
use crate::postprocess::{ColourOrder, Generated};
use crate::session::Outcome;
use crate::ui::canvas::{Camera, Canvas, Surface, Wipe};
use crate::util::choice::Choice;
use crate::util::text;

pub fn show(
    ui: &mut Ui,
    camera: &mut Camera,
    wipe: &mut Wipe,
    outcome: &Outcome,
    image: &Generated,
    [original, generated]: [&Drawable; 2],
) -> Footer {
    let decoding = &outcome.answer.decoding;
    let surface = Surface::of_input(image.pixels.size, outcome.preprocessed.fitted.placement);
    let canvas = Canvas::new(ui, "The generated image", camera, surface);
    let [before, after] = wipe.split(ui, &canvas);
    before.picture(ui, original);
    after.picture(ui, generated);
    let values_at = |cell| readout::values_at(&outcome.output().tensor, image.grid, cell);
    after.annotate(values_at);
    wipe.draw(&canvas, ["Before", "After"]);

    let names = match (image.grid.channels, decoding.colours) {
        (1, _) => ["Grey"; 4],
        (_, ColourOrder::Rgb) => ["R", "G", "B", "A"],
        (_, ColourOrder::Bgr) => ["B", "G", "R", "A"],
    };
    let named = |cell| readout::sentence(cell, names.into_iter().zip(values_at(cell)));
    Footer::of(canvas.pointed.map(named), || {
        let [min, max] =
            [outcome.answer.stats.min, outcome.answer.stats.max].map(|end| text::value(end.into()));
        format!(
            "{} · values from {min} to {max}, read as {}",
            image.pixels.size,
            decoding.range.label()
        )
    })
}
