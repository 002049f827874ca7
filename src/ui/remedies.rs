use egui::Ui;

use super::command::Command;
use super::widgets::primary_button;
use crate::error::{Error, Remedy};
use crate::util::files;

/// A button for each way out of an error. `retry` is what tries the same thing again.
pub fn show(ui: &mut Ui, error: &Error, retry: Command) {
    for remedy in &error.remedies {
        let (label, command) = match remedy {
            Remedy::AllowHostCode(_) => ("I trust it: run its code".into(), Command::AllowHostCode),
            Remedy::ChooseRuntime => (Command::Runtimes.label().into(), Command::Runtimes),
            Remedy::Connect => (Command::Connect.label().into(), Command::Connect),
            Remedy::OpenOnnx(None) => ("Open its ONNX file…".to_owned(), Command::Open),
            Remedy::OpenOnnx(Some(path)) => {
                let button = primary_button(ui, &format!("Carry on with {}", files::name_of(path)));
                Command::OpenOnnxFile.send_if_clicked(&button);
                continue;
            }
            Remedy::FreshWorker | Remedy::ConvertToFloat16 => continue,
            Remedy::Reconnect => return retry.send_if_clicked(&primary_button(ui, "Reconnect")),
        };
        command.send_if_clicked(&ui.button(label));
    }
    if let Some(command) = error.next_step.split('`').nth(1)
        && ui.button("Copy the command").on_hover_text(command).clicked()
    {
        ui.ctx().copy_text(command.to_owned());
    }
    retry.send_if_clicked(&ui.button("Retry"));
}
