//! The pages, and what each needs before it has anything to show.

use egui::Ui;

use super::command::Command;
use super::icons;
use super::theme::GAP;
use super::widgets::page_placeholder;
use crate::util::choice::choice;

choice! {
    Page {
        /// The picture, the input and the model's result
        Result = ("result", "Result"),
        /// Recipes or models side by side
        Compare = ("compare", "Compare"),
        /// What your own code does differently
        Explain = ("explain", "Explain"),
        /// Sizes, strides, and where each value lies in memory
        Tensors = ("tensors", "Tensors"),
        /// A program that gives this result
        Code = ("code", "Code"),
        /// What is in the file, down to its layers
        Model = ("model", "Model"),
        /// How long it takes, and where the time goes
        Speed = ("speed", "Speed"),
    }
}

impl Page {
    pub fn needs_a_picture(self) -> bool {
        matches!(self, Self::Tensors | Self::Code)
    }

    pub fn has_the_choices(self) -> bool {
        !matches!(self, Self::Model | Self::Speed)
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
