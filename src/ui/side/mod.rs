//! The panels at the sides: what is open at the left, and the choices at the right.

mod gallery;
mod histogram;
mod reading;
mod recipe;
mod tensors;

use egui::{Frame, Panel, ScrollArea, Ui};

use super::theme::{self, palette};
use super::widgets::divider;
use crate::session::live::Session;

/// The share of the left panel that tensors may take from the pictures.
const TENSORS_SHARE: f32 = 0.55;

#[derive(Default)]
pub struct Sides {
    gallery: gallery::GalleryList,
}

impl Sides {
    pub fn ui(&mut self, ui: &mut Ui, session: &mut Session) {
        let frame = Frame::new().fill(palette(ui).panel);
        let padded = Frame::new().inner_margin(theme::PANEL_MARGIN);
        Panel::left("contents").frame(frame).default_size(248.0).size_range(200.0..=420.0).show(
            ui,
            |ui| {
                if let Some(model) = session.model() {
                    let scroll =
                        ScrollArea::vertical().max_height(ui.available_height() * TENSORS_SHARE);
                    scroll
                        .id_salt("tensors")
                        .show(ui, |ui| padded.show(ui, |ui| tensors::show(ui, session, model)));
                    ui.add(egui::Separator::default().spacing(0.0));
                }
                padded.show(ui, |ui| self.gallery.ui(ui, session));
            },
        );
        Panel::right("choices").frame(frame).resizable(false).exact_size(320.0).show(ui, |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                padded.show(ui, |ui| {
                    recipe::show(ui, session);
                    if session.model().is_some() {
                        divider(ui);
                        reading::show(ui, session);
                    }
                });
            });
        });
    }
}
