//! What stands in the result's place while there is none.

use std::time::Duration;

use egui::Ui;

use crate::app::Workspace;
use crate::error::{Error, ErrorKind};
use crate::ui::command::Command;
use crate::ui::widgets::{failure, placeholder, spinner};
use crate::ui::{icons, is_noticeable, remedies};

pub fn show(ui: &mut Ui, workspace: &Workspace) {
    if let Some(error) = workspace.pipeline.error() {
        explain_failure(ui, workspace, error);
    } else if workspace.model().is_none() && workspace.tensor_on_show().is_none() {
        invite_model(ui, workspace);
    } else {
        first_run(ui, workspace.pipeline.waited());
    }
}

fn explain_failure(ui: &mut Ui, workspace: &Workspace, error: &Error) {
    let unset_inputs =
        workspace.setup().ok().and_then(|setup| setup.preprocessor.check_extra_inputs().err());
    if unset_inputs.as_ref() == Some(error) {
        return placeholder(ui, icons::INFO, None, |ui| {
            ui.strong(&error.cause);
            ui.label("Give values under Extra inputs, at the right.");
        });
    }
    // The picture has become a tensor, so a choice that fails after that is one of decoding.
    let has_input = workspace.pipeline.input().is_some_and(|input| input.preview.is_ok());
    let is_in_decoding = error.kind == ErrorKind::Choice
        && has_input
        && Command::ResetDecoding.is_available(workspace);
    failure(ui, error, |ui| {
        if !is_in_decoding {
            return remedies::show(ui, error, Command::Retry);
        }
        Command::ResetDecoding.button(ui);
        if workspace.choices().decoding.common.output_layout.is_some() {
            Command::ShowReshaped.quiet_button(ui);
        }
    });
}

fn invite_model(ui: &mut Ui, workspace: &Workspace) {
    if workspace.loader.loading().is_none_or(|loading| loading.error.is_some()) {
        placeholder(ui, icons::CUBE, None, |ui| {
            ui.label("Drop a TensorRT engine or an ONNX model here to see its result.");
            Command::Open.primary_button(ui);
        });
    }
}

fn first_run(ui: &mut Ui, waited: Option<Duration>) {
    if is_noticeable(ui, waited) {
        placeholder(ui, "", None, |ui| {
            spinner(ui);
            ui.weak("Running the model…");
        });
    }
}
