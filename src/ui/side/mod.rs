//! The panels at the sides: what is open at the left, and the choices at the right.

mod box_format;
mod decoding;
mod extra_inputs;
mod gallery;
mod histogram;
mod recipe;
mod slice;
mod tensors;

use egui::{Frame, Panel, ScrollArea, Ui};

pub use self::gallery::GalleryList;
use super::files::FileDialogs;
use super::theme::{self, palette};
use super::widgets::divider;
use crate::app::Session;

/// The share of the left panel that tensors may take from the pictures.
const TENSORS_SHARE: f32 = 0.55;
const PADDED: Frame = Frame { inner_margin: theme::PANEL_MARGIN, ..Frame::NONE };

pub fn contents(ui: &mut Ui, session: &mut Session, gallery: &mut GalleryList) {
    let panel = Panel::left("contents").frame(Frame::new().fill(palette(ui).panel));
    panel.default_size(248.0).size_range(200.0..=420.0).show(ui, |ui| {
        if let Some(model) = session.model() {
            let scroll = ScrollArea::vertical()
                .id_salt("tensors")
                .max_height(ui.available_height() * TENSORS_SHARE);
            scroll.show(ui, |ui| PADDED.show(ui, |ui| tensors::show(ui, session, model)));
            ui.add(egui::Separator::default().spacing(0.0));
        }
        PADDED.show(ui, |ui| gallery.ui(ui, session));
    });
}

pub fn choices(
    ui: &mut Ui,
    session: &mut Session,
    files: &mut FileDialogs,
    edited_pin: &mut Option<usize>,
) {
    let panel = Panel::right("choices").frame(Frame::new().fill(palette(ui).panel));
    panel.resizable(false).exact_size(320.0).show(ui, |ui| {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            PADDED.show(ui, |ui| {
                if edited_pin.is_some() {
                    return recipe::pinned(ui, session, edited_pin);
                }
                extra_inputs::show(ui, session, files);
                recipe::show(ui, session);
                if session.model().is_some() || session.tensor_on_show().is_some() {
                    divider(ui);
                    decoding::show(ui, session);
                }
            });
        });
    });
}
