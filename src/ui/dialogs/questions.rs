//! What is asked before something would be lost.

use egui::Context;

use crate::app::{Replacement, Request, Workspace};
use crate::ui::theme;
use crate::ui::widgets::{dialog, dialog_buttons, name_line};
use crate::util::{files, text};

const WIDTH: f32 = 420.0;
const NAMED_FILES: usize = 5;

pub fn replace(
    ctx: &Context,
    workspace: &Workspace,
    Replacement { files: paths, .. }: &Replacement,
) {
    let mut answer = None;
    let title = format!("Replace {}?", text::counted(paths.len(), "file"));
    let is_closed = dialog(ctx, &title, WIDTH, |ui| {
        if let Some(folder) = paths.first().and_then(|path| path.parent()) {
            ui.label(format!("Already in {}:", folder.display()));
        }
        for path in paths.iter().take(NAMED_FILES) {
            name_line(ui, &files::name_of(path), theme::body());
        }
        if paths.len() > NAMED_FILES {
            ui.weak(format!("and {} more", text::grouped(paths.len() - NAMED_FILES)));
        }
        answer = dialog_buttons(ui, "Replace", true);
        answer.is_some()
    });
    if is_closed {
        workspace.ask(Request::Replace(answer == Some(true)));
    }
}

/// Whether to quit, once the user has said.
pub fn quit(ctx: &Context, unfinished: &str) -> Option<bool> {
    let mut answer = None;
    let is_closed = dialog(ctx, "Quit before it is done?", WIDTH, |ui| {
        ui.label(unfinished);
        answer = dialog_buttons(ui, "Quit anyway", true);
        answer.is_some()
    });
    is_closed.then_some(answer == Some(true))
}
