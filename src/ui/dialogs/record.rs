use egui::{Context, Ui};

use crate::app::{RecordingRequest, Workspace};
use crate::ui::theme;
use crate::ui::widgets::{dialog, dialog_buttons, entered, text_field};
use crate::util::files;

#[derive(Default)]
pub struct RecordDialog {
    line: String,
    /// `None` until it is filled with the folder that the window was started in.
    folder: Option<String>,
}

impl RecordDialog {
    /// Returns whether it has closed.
    pub fn ui(&mut self, ctx: &Context, workspace: &Workspace) -> bool {
        dialog(ctx, "Record a program", 520.0, |ui| self.contents(ui, workspace))
    }

    fn contents(&mut self, ui: &mut Ui, workspace: &Workspace) -> bool {
        let here = || std::env::current_dir().unwrap_or_default().display().to_string();
        let folder = self.folder.get_or_insert_with(here);
        ui.label(
            "It runs unchanged, on this machine. What it feeds TensorRT, or Python's ONNX Runtime, \
             is then held to the recipe here.",
        );
        ui.add_space(theme::GAP / 2.0);
        ui.strong("Command");
        let field = text_field(ui, "Command", &mut self.line, "python infer.py cat.jpg");
        let mut is_entered = entered(&field);
        if self.line.is_empty() && ui.memory(|memory| memory.focused().is_none()) {
            field.request_focus();
        }
        ui.add_space(theme::GAP / 2.0);
        ui.strong("Folder to run it in");
        is_entered |= entered(&text_field(ui, "Folder to run it in", folder, ""));

        let line = self.line.trim();
        let answer = dialog_buttons(ui, "Record", !line.is_empty());
        let starts = !line.is_empty() && (is_entered || answer == Some(true));
        if starts {
            workspace.ask(RecordingRequest::Start {
                line: line.to_owned(),
                folder: files::typed_path(folder),
            });
        }
        starts || answer == Some(false)
    }
}
