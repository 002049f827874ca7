//! The panels at the sides: what is open at the left, and the choices at the right.

mod constants;
mod controls;
mod extra_inputs;
mod filter;
mod fit_rules;
mod gallery;
mod histogram;
mod labels;
mod recipe;
mod region;
mod tensors;

use egui::{Frame, Panel, ScrollArea, Ui};

pub use self::gallery::{GalleryList, digest_line};
use super::files::FileDialogs;
use super::theme::{self, palette};
use super::widgets::divider;
use crate::app::Workspace;

/// The share of the left panel that tensors may take from the pictures.
const TENSORS_SHARE: f32 = 0.55;
const PADDED: Frame = Frame { inner_margin: theme::PANEL_MARGIN, ..Frame::NONE };

pub fn contents(ui: &mut Ui, workspace: &Workspace, gallery: &mut GalleryList) {
    let panel = Panel::left("contents").frame(Frame::new().fill(palette(ui).panel));
    panel.default_size(224.0).size_range(200.0..=420.0).show(ui, |ui| {
        if let Some(model) = workspace.model() {
            let scroll = ScrollArea::vertical()
                .id_salt("tensors")
                .max_height(ui.available_height() * TENSORS_SHARE);
            scroll.show(ui, |ui| PADDED.show(ui, |ui| tensors::show(ui, workspace, model)));
            ui.add(egui::Separator::default().spacing(0.0));
        }
        PADDED.show(ui, |ui| gallery.ui(ui, workspace));
    });
}

pub fn choices(
    ui: &mut Ui,
    workspace: &Workspace,
    files: &mut FileDialogs,
    edited_pin: &mut Option<usize>,
) {
    let panel = Panel::right("choices").frame(Frame::new().fill(palette(ui).panel));
    // The controls edit a copy, and the workspace is asked to take it over if they have changed it.
    let mut choices = workspace.choices().clone();
    panel.resizable(false).exact_size(308.0).show(ui, |ui| {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            PADDED.show(ui, |ui| {
                if edited_pin.is_some() {
                    return recipe::pinned(ui, workspace, &mut choices, edited_pin);
                }
                extra_inputs::show(ui, workspace, &mut choices.recipe, files);
                recipe::show(ui, workspace, &mut choices);
                if workspace.model().is_some() || workspace.tensor_on_show().is_some() {
                    divider(ui);
                    controls::show(ui, workspace, &mut choices);
                }
            });
        });
    });
    if choices != *workspace.choices() {
        workspace.choose(|current| *current = choices);
    }
}
