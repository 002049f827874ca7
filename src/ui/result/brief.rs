//! A result with no legend or table, to be set beside others.

use egui::Ui;

use super::{boxes, classes};
use crate::app::{Card, Drawable, Painted};
use crate::postprocess::Content;
use crate::postprocess::paint::MaskStyle;
use crate::preprocess::Size;
use crate::ui::canvas::{Camera, Canvas, Surface};

/// `None` for classes, which are no picture, and have been listed instead.
pub fn canvas(ui: &mut Ui, name: &str, camera: &mut Camera, card: &Card) -> Option<Canvas> {
    let placement = card.outcome.preprocessed.fitted.placement;
    let surface = match card.outcome.content().ok()? {
        Content::Classes(found) => {
            classes::show(ui, &card.outcome, found);
            return None;
        }
        Content::Mask(_) | Content::Boxes(_) => Surface::of_picture(placement.picture),
        Content::Image(image) => Surface::of_input(image.pixels.size, placement),
        Content::Tensor(plain) => {
            Surface::of_picture(Size::new(plain.width.max(1), plain.height.max(1)))
        }
    };
    Some(Canvas::new(ui, name, camera, surface))
}

pub fn paint(ui: &Ui, canvas: &Canvas, card: &Card, picture: &Drawable) {
    match &card.painted {
        Painted::Image { after: drawable, .. } | Painted::Heat(drawable) => {
            canvas.picture(ui, drawable)
        }
        Painted::Mask { fill, outline } => {
            canvas.picture(ui, picture);
            canvas.layer(fill, MaskStyle::default().opacity);
            canvas.layer(outline, 1.0);
        }
        Painted::Nothing => canvas.picture(ui, picture),
    }
    if let Ok(Content::Boxes(boxes)) = card.outcome.content() {
        for found in boxes.found.iter().rev() {
            boxes::draw(canvas, found, Some(&card.outcome.answer.labels), 1.0);
        }
    }
}
