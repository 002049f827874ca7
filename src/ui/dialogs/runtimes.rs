//! What `doctor` tells, and the choice of GPU, runtime and plugins.

use std::path::PathBuf;

use egui::{Context, RichText, ScrollArea, Sides, Ui};

use crate::app::{Machine, MachineRequest, Workspace};
use crate::backend::{Backend, Runtime, Survey};
use crate::session::Verdict;
use crate::ui::icons;
use crate::ui::prose::for_window;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{
    dialog, entered, icon_button, inline_error, line, option, primary_button, spinner, text_field,
};
use crate::util::text;

#[derive(Default)]
pub struct RuntimesDialog {
    folder: String,
    plugin: String,
}

impl RuntimesDialog {
    /// Returns whether it has closed.
    pub fn ui(&mut self, ctx: &Context, workspace: &Workspace) -> bool {
        let survey = workspace.machine.close_survey();
        dialog(ctx, "Runtimes and GPUs", 600.0, |ui| {
            if let Some(command) = &workspace.machine.host.launcher.remote {
                line(ui, theme::note(format!("On the machine of “{command}”")));
            }
            let height = (ctx.content_rect().height() - 200.0).min(560.0);
            ScrollArea::vertical()
                .max_height(height)
                .min_scrolled_height(height)
                .auto_shrink([false, true])
                .show(ui, |ui| {
                    ui.spacing_mut().item_spacing.y = GAP / 2.0;
                    match &survey {
                        Some(Ok(survey)) => choices(ui, workspace, survey),
                        Some(Err(error)) => inline_error(ui, error),
                        None => {
                            ui.horizontal(|ui| {
                                spinner(ui);
                                ui.weak("Loading each runtime…");
                            });
                        }
                    }
                    self.paths(ui, workspace);
                });
            let test = |ui: &mut Ui| {
                let survey = survey.and_then(Result::ok).filter(|survey| {
                    !survey.runtimes.is_empty() && !workspace.machine.is_testing()
                });
                let button = ui.add_enabled(survey.is_some(), egui::Button::new("Self-test"));
                let button = button.on_hover_text(
                    "Build a sample with each runtime, run it, and compare it with the CPU",
                );
                if let Some(survey) = survey.filter(|_| button.clicked()) {
                    workspace.ask(MachineRequest::SelfTest(survey));
                }
                if ui.button("Look again").on_hover_text("Search for runtimes anew").clicked() {
                    workspace.ask(MachineRequest::SurveyAgain);
                }
                if workspace.machine.is_testing() {
                    spinner(ui);
                }
            };
            ui.spacing_mut().button_padding = egui::vec2(1.5 * GAP, 6.0);
            Sides::new()
                .height(28.0)
                .show(ui, test, |ui| {
                    primary_button(ui, "Done").on_hover_text("Close this").clicked()
                })
                .1
        })
    }

    fn paths(&mut self, ui: &mut Ui, workspace: &Workspace) {
        heading(ui, "More folders to search");
        let hint = "A folder of libraries, an unpacked TensorRT, or a Python environment";
        let machine = &workspace.machine;
        match path_list(ui, "folder", &machine.host.options.folders, &mut self.folder, hint) {
            Some(Change::Add(folder)) => workspace.ask(MachineRequest::AddFolder(folder)),
            Some(Change::Remove(folder)) => workspace.ask(MachineRequest::RemoveFolder(folder)),
            None => {}
        }

        heading(ui, "TensorRT plugins");
        let mut options = machine.host.options.clone();
        let hint = "A library that you trust: it runs with your rights";
        match path_list(ui, "plugin", &options.plugins, &mut self.plugin, hint) {
            Some(Change::Add(plugin)) => options.plugins.push(plugin),
            Some(Change::Remove(plugin)) => options.plugins.retain(|kept| *kept != plugin),
            None => return,
        }
        workspace.ask(MachineRequest::Configure(options, machine.onnx_backend));
    }
}

fn heading(ui: &mut Ui, title: &str) {
    ui.add_space(1.5 * GAP);
    ui.label(theme::title(title));
}

/// A change takes effect at once: the model is loaded again.
fn choices(ui: &mut Ui, workspace: &Workspace, survey: &Survey) {
    let machine = &workspace.machine;
    let mut options = machine.host.options.clone();
    ui.label(theme::title("GPU"));
    match &survey.driver {
        Ok(driver) => {
            for (number, gpu) in driver.gpus.iter().enumerate() {
                let detail = format!(
                    "compute capability {} · {} · driver {}",
                    gpu.compute_capability,
                    text::bytes(gpu.memory_bytes),
                    driver.title()
                );
                option(
                    ui,
                    &mut options.device,
                    number,
                    &format!("{number} · {}", gpu.name),
                    &detail,
                );
            }
        }
        Err(error) => _ = ui.weak(for_window(&error.to_string())),
    }

    let of = |backend| survey.runtimes.iter().filter(move |runtime| runtime.backend == backend);
    heading(ui, "For engines");
    match survey.advice_on(Backend::TensorRt) {
        Some(advice) => {
            _ = ui.add(egui::Label::new(RichText::new(for_window(&advice)).weak()).selectable(true))
        }
        None => option(ui, &mut options.tensorrt, None, "The version that built the engine", ""),
    }
    for found in of(Backend::TensorRt) {
        runtime(ui, machine, found, &mut options.tensorrt, Some(found.path.clone()));
    }

    heading(ui, "For ONNX");
    let mut onnx = (machine.onnx_backend, options.onnxruntime.clone());
    option(
        ui,
        &mut onnx,
        (Backend::Auto, None),
        "ONNX Runtime if it is found",
        &for_window(&survey.advice_on(Backend::OnnxRuntime).unwrap_or_default()),
    );
    for found in of(Backend::OnnxRuntime) {
        runtime(ui, machine, found, &mut onnx, (Backend::Auto, Some(found.path.clone())));
    }
    option(ui, &mut onnx, (Backend::Builtin, None), "Built-in", "on the CPU");
    let (onnx_backend, library) = onnx;
    options.onnxruntime = library;
    if options != machine.host.options || onnx_backend != machine.onnx_backend {
        options.backend = Backend::Auto;
        workspace.ask(MachineRequest::Configure(options, onnx_backend));
    }
}

fn runtime<T: PartialEq>(
    ui: &mut Ui,
    machine: &Machine,
    runtime: &Runtime,
    chosen: &mut T,
    value: T,
) {
    option(ui, chosen, value, &runtime.title(), &runtime.path.display().to_string());
    let palette = palette(ui);
    let (news, colour) = match (machine.verdict(&runtime.path), &runtime.problem) {
        (Some(verdict @ Verdict::Passed(_)), _) => (verdict.to_string(), palette.good),
        (Some(verdict @ Verdict::Unproven(_)), _) => (verdict.to_string(), palette.warning),
        (Some(verdict), _) => (for_window(&verdict.to_string()), palette.error),
        (None, Some(problem)) => (for_window(&problem.to_string()), palette.error),
        (None, None) => return,
    };
    ui.horizontal_top(|ui| {
        ui.add_space(3.5 * GAP);
        ui.add(egui::Label::new(theme::note(news).color(colour)).wrap());
    });
}

enum Change {
    Add(PathBuf),
    Remove(PathBuf),
}

/// Paths are typed rather than picked, because they may be on another machine.
fn path_list(
    ui: &mut Ui,
    noun: &str,
    paths: &[PathBuf],
    typed: &mut String,
    hint: &str,
) -> Option<Change> {
    let mut change = None;
    for path in paths {
        let remove =
            |ui: &mut Ui| icon_button(ui, icons::X, &format!("Remove this {noun}")).clicked();
        if Sides::new().shrink_left().show(ui, |ui| line(ui, path.display().to_string()), remove).1
        {
            change = Some(Change::Remove(path.clone()));
        }
    }
    let field = |ui: &mut Ui| entered(&text_field(ui, &format!("New {noun}"), typed, hint));
    let add = |ui: &mut Ui| {
        ui.button("Add")
            .accessible_name(format!("Add the {noun}"))
            .on_hover_text("Add the path at the left")
            .clicked()
    };
    let (is_entered, is_clicked) = Sides::new().shrink_left().show(ui, field, add);
    if (is_entered || is_clicked) && !typed.trim().is_empty() {
        change = Some(Change::Add(crate::util::files::typed_path(&std::mem::take(typed))));
    }
    change
}
