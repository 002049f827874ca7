//! The picture, and the picture as the model gets it.

use egui::{Rect, Sides, Ui};

use super::pane::{Footer, pane};
use crate::app::{DecodedPicture, InputPreview, LiveInput};
use crate::postprocess::readout;
use crate::preprocess::{InputTensor, Placement, Size};
use crate::ui::canvas::{Camera, Canvas, Surface, point};
use crate::ui::theme;
use crate::util::choice::Choice;
use crate::util::text;

const COLOURS: &str = "Channels 0, 1 and 2 are drawn as red, green and blue, on one scale. So BGR \
                       looks blue, and a mean that differs by channel, as ImageNet's does, gives a \
                       tint.";
const INPUT_TITLE: &str = "Model's input";

pub fn picture_pane(ui: &mut Ui, rect: Rect, camera: &mut Camera, input: Option<&LiveInput>) {
    let size = input.map(|input| input.picture.picture.size().to_string());
    pane(ui, rect, "Picture", &size.unwrap_or_default(), |ui| picture(ui, camera, input));
}

pub fn input_pane(ui: &mut Ui, rect: Rect, camera: &mut Camera, live: Option<&LiveInput>) {
    let shape = preview_of(live).map(|preview| format!("{:?}", preview.preprocessed.input.tensor));
    pane(ui, rect, INPUT_TITLE, &shape.unwrap_or_default(), |ui| input(ui, camera, live));
}

/// The whole input in small, whatever the zoom. Returns its values, if the pointer is on it.
pub fn inset(ui: &mut Ui, camera: &mut Camera, live: Option<&LiveInput>) -> Option<Footer> {
    let help = "Hold M to see the model's input in the result's place, and O for the picture with \
                nothing on it";
    Sides::new().height(16.0).show(
        ui,
        |ui| ui.label(theme::note(INPUT_TITLE).strong()).on_hover_text(COLOURS),
        |ui| ui.label(theme::note("hold M")).on_hover_text(help),
    );
    let is_pointed_at = ui.rect_contains_pointer(ui.max_rect());
    let footer = camera.with_overview(|camera| input(ui, camera, live));
    is_pointed_at.then_some(footer)
}

pub fn picture(ui: &mut Ui, camera: &mut Camera, input: Option<&LiveInput>) -> Footer {
    let Some(LiveInput { picture: decoded, preview, .. }) = input else { return Footer::None };
    let DecodedPicture { picture, drawable, .. } = &**decoded;
    let canvas = Canvas::new(ui, "The picture", camera, Surface::of_picture(picture.size()));
    canvas.picture(ui, drawable);
    if let Ok(preview) = preview {
        mark_crop(&canvas, &preview.preprocessed.fitted.placement);
    }
    let levels_at = |pixel| {
        let levels = picture.pixels.levels_at(pixel).into_iter();
        levels.map(|(name, level)| (name, text::value(level.into())))
    };
    canvas.annotate(|pixel| levels_at(pixel).map(|(_, level)| level).collect());
    Footer::of(canvas.pointed.map(|pixel| readout::sentence(pixel, levels_at(pixel))), || {
        let values = text::counted(picture.size().pixels() * picture.pixels.channels(), "value");
        match picture.exif_tag {
            1 => format!("{} · {values}", picture.stored_as),
            tag => format!("{} · EXIF orientation {tag} · {values}", picture.stored_as),
        }
    })
}

pub fn input(ui: &mut Ui, camera: &mut Camera, live: Option<&LiveInput>) -> Footer {
    let Some(InputPreview { preprocessed, drawable, .. }) = preview_of(live) else {
        return Footer::None;
    };
    let InputTensor { tensor, grid, written, channels, .. } = &*preprocessed.input;
    let placement = preprocessed.fitted.placement;
    let surface = Surface::of_input(Size::new(grid.width, grid.height), placement);
    let canvas = Canvas::new(ui, "The input tensor", camera, surface);
    canvas.picture(ui, drawable);
    canvas.annotate(|cell| readout::values_at(tensor, *grid, cell));
    let named = |cell| {
        let names = channels.names().iter().copied();
        readout::sentence(cell, names.zip(readout::values_at(tensor, *grid, cell)))
    };
    Footer::of(canvas.pointed.map(named), || {
        let values = text::counted(tensor.len(), "value");
        format!("{} {} · {} · {values}", channels.label(), written.label(), placing(&placement))
    })
}

fn preview_of(live: Option<&LiveInput>) -> Option<&InputPreview> {
    live?.preview.as_ref().ok()
}

/// Frames the part that the model gets, unless that is all of it.
pub fn mark_crop(canvas: &Canvas, placement: &Placement) {
    if placement.region.size != placement.picture {
        let [left, top, right, bottom] = placement.region.xyxy().map(|at| at as f32);
        let fed = canvas
            .screen_from_cell
            .transform_rect(Rect::from_x_y_ranges(left..=right, top..=bottom));
        canvas.dim_around(fed);
        canvas.outline(fed);
    }
    if placement.window().size() != placement.scaled {
        let corner = |in_input| {
            canvas.screen_from_cell * point(placement.picture_from_input(in_input)).to_pos2()
        };
        canvas
            .dashed_outline(Rect::from_two_pos(corner([0.0; 2]), corner(placement.input.to_f64())));
    }
}

/// `scale 0.5, offset 0, 69`
fn placing(placement: &Placement) -> String {
    let [across, down] =
        placement.scale().map(|scale| format!("{}", (scale * 100.0).round() / 100.0));
    let scale = if across == down {
        format!("scale {across}")
    } else {
        format!("scale {across} × {down}")
    };
    match placement.offset {
        [0, 0] => scale,
        [x, y] => format!("{scale}, offset {x}, {y}"),
    }
}
