//! The tabs that group the pages, and what a page needs before it has anything to show.

use egui::{Ui, vec2};

use super::command::Command;
use super::icons;
use super::theme::{GAP, ROW};
use super::widgets::{page_placeholder, segments};
use crate::app::{Request, Workspace};
use crate::session::Page;
use crate::util::choice::{Choice, choice};

const SECTION_WIDTH: f32 = 96.0;

choice! {
    /// Each tab answers one of the user's questions.
    Tab {
        /// What does the model make of my pictures?
        Result = ("result", "Result"),
        /// Which recipe or model is right?
        Compare = ("compare", "Compare"),
        /// What does my own code do differently?
        Debug = ("debug", "Debug"),
        /// What is in it, how do its tensors lie in memory, and how fast is it?
        Model = ("model", "Model"),
        /// Which program gives this result?
        Code = ("code", "Code"),
    }
}

impl Tab {
    pub fn of(page: Page) -> Self {
        match page {
            Page::Result => Self::Result,
            Page::Compare => Self::Compare,
            Page::Explain => Self::Debug,
            Page::Layers | Page::Activations | Page::Tensors | Page::Speed => Self::Model,
            Page::Code => Self::Code,
        }
    }

    pub fn pages(self) -> Vec<Page> {
        Page::ALL.iter().copied().filter(|&page| Self::of(page) == self).collect()
    }
}

pub fn needs_a_picture(page: Page) -> bool {
    matches!(page, Page::Activations | Page::Tensors | Page::Code)
}

pub fn has_the_choices(page: Page) -> bool {
    !matches!(page, Page::Layers | Page::Activations | Page::Speed)
}

/// The other pages of this one's tab, if it has any.
pub fn sections(ui: &mut Ui, workspace: &Workspace) {
    let mut page = workspace.page;
    let pages = Tab::of(page).pages();
    if pages.len() > 1 && !workspace.is_empty() {
        let size = vec2(SECTION_WIDTH * pages.len() as f32, ROW);
        ui.allocate_ui(size, |ui| segments(ui, "Section", &mut page, &pages));
        ui.add_space(GAP / 2.0);
    }
    if page != workspace.page {
        workspace.ask(Request::TurnTo(page));
    }
}

pub fn invite_pictures(ui: &mut Ui) {
    page_placeholder(ui, icons::IMAGE, "Drop pictures or a folder here", |ui| {
        ui.weak("Or paste one. The model runs at once.");
        ui.add_space(GAP);
        Command::AddPictures.primary_button(ui);
        Command::AddSamplePhotos.quiet_button(ui);
    });
}

pub fn invite_model(ui: &mut Ui) {
    page_placeholder(ui, icons::CUBE, "Drop an engine or an ONNX model here", |ui| {
        ui.weak("This page needs one.");
        ui.add_space(GAP);
        Command::Open.primary_button(ui);
    });
}
