//! A result with no list or key beside it, to be set among others.

use egui::Ui;

use super::{ranking, scene};
use crate::app::{Card, Drawable};
use crate::postprocess::OverlayStyle;
use crate::ui::canvas::{Camera, Canvas};

/// `None` for a result that has no scene, whose table has been shown instead.
pub fn canvas(ui: &mut Ui, name: &str, camera: &mut Camera, card: &Card) -> Option<Canvas> {
    let Some(drawn) = &card.drawing.scene else {
        ranking::show(ui, &card.drawing.table);
        return None;
    };
    let surface = scene::surface(drawn, card.outcome.preprocessed.fitted.placement);
    Some(Canvas::new(ui, name, camera, surface))
}

pub fn paint(ui: &Ui, canvas: &Canvas, card: &Card, picture: &Drawable) {
    if let Some(drawn) = &card.drawing.scene {
        scene::paint(ui, canvas, drawn, picture, OverlayStyle::default(), None);
    }
}
