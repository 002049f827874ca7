use egui::{Context, Ui};

use crate::app::{MachineRequest, Workspace};
use crate::ui::theme;
use crate::ui::widgets::{dialog, dialog_buttons, entered, inline_error, spinner, text_field};

/// The last lines that the command has printed show while it keeps the user waiting.
const SHOWN_LINES: usize = 4;

#[derive(Default)]
pub struct ConnectDialog {
    /// `None` until it is filled from the last connection.
    command: Option<String>,
    model: String,
    is_awaiting: bool,
}

impl ConnectDialog {
    /// Returns whether it has closed.
    pub fn ui(&mut self, ctx: &Context, workspace: &Workspace) -> bool {
        if !workspace.machine.is_connecting()
            && std::mem::take(&mut self.is_awaiting)
            && workspace.machine.connection_error.is_none()
        {
            return true;
        }
        let is_closed =
            dialog(ctx, "Connect to another machine", 520.0, |ui| self.contents(ui, workspace));
        self.is_awaiting &= !is_closed;
        is_closed
    }

    fn contents(&mut self, ui: &mut Ui, workspace: &Workspace) -> bool {
        let last = || {
            workspace
                .machine
                .host
                .launcher
                .remote
                .clone()
                .unwrap_or_else(|| workspace.settings.last_remote_command.clone())
        };
        let command = self.command.get_or_insert_with(last);
        ui.label(
            "The window and your pictures stay here, and the model runs there. That machine needs \
             the same enginescope, and no screen.",
        );
        ui.add_space(theme::GAP / 2.0);
        ui.strong("Command that starts a worker");
        let mut is_entered =
            entered(&text_field(ui, "Command", command, "ssh jetson enginescope worker"));
        ui.label(theme::note(
            "It must need no password. For a container: docker exec -i NAME enginescope worker",
        ));
        ui.add_space(theme::GAP / 2.0);
        ui.strong("Model on that machine");
        is_entered |= entered(&text_field(
            ui,
            "Model on that machine",
            &mut self.model,
            "/home/me/model.engine",
        ));
        ui.label(theme::note("Leave it empty to send models from this machine."));

        if workspace.machine.is_connecting() {
            ui.horizontal(|ui| {
                spinner(ui);
                ui.weak("Waiting for the worker to answer…");
            });
            let printed =
                workspace.machine.long_wait().map(|wait| wait.printed).unwrap_or_default();
            for line in printed.iter().rev().take(SHOWN_LINES).rev() {
                ui.monospace(line);
            }
        } else if let Some(error) = &workspace.machine.connection_error {
            inline_error(ui, error);
        }
        let is_ready = !command.trim().is_empty() && !workspace.machine.is_connecting();
        let answer = dialog_buttons(ui, "Connect", is_ready);
        if is_ready && (is_entered || answer == Some(true)) {
            let model = Some(self.model.trim()).filter(|path| !path.is_empty());
            workspace.ask(MachineRequest::Connect {
                command: command.trim().to_owned(),
                model: model.map(Into::into),
            });
            self.is_awaiting = true;
        }
        answer == Some(false)
    }
}
