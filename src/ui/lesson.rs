//! The words that lead a new user through the sample with a mistake.

use egui::Ui;

use super::icons;
use super::theme::palette;
use super::widgets::banner;
use crate::app::{Dismissal, Workspace};

pub fn show(ui: &mut Ui, workspace: &Workspace) {
    let Some(setup) = workspace.setup().ok().filter(|_| workspace.is_in_lesson) else { return };
    let is_mended = setup.preprocessor.recipe.channels == setup.preprocessor.guess.recipe.channels;
    let (title, text) = if is_mended {
        (
            "Mended: the model gets red first, as it was trained to.",
            "This sample states its recipe. Where a model does not, Find the recipe on the Compare \
             page tries the likely ones, and Debug explains a tensor that your own code has saved. \
             Code has a program with the recipe in it. Now drop your own model here.",
        )
    } else {
        (
            "This model runs with no error, and takes an apple for a blueberry.",
            "It gets its pictures as OpenCV reads them, with blue first. The model's input shows \
             what that does, and the warning on the Result page has the mend.",
        )
    };
    let is_dismissed = banner(ui, icons::INFO, palette(ui).accent, |ui| {
        ui.strong(title);
        ui.label(text);
    });
    if is_dismissed {
        workspace.ask(Dismissal::Lesson);
    }
}
