//! Choosing profiles, precision and a runtime to build the open ONNX model with.

use std::path::PathBuf;

use egui::{Context, ScrollArea, Sides, Ui};

use crate::app::{Workspace, Writing};
use crate::backend::{Runtime, Survey};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{BuildPlan, ModelInfo, ModelSource, NamedRange, ShapeRange, TensorInfo};
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::theme::{self, GAP};
use crate::ui::widgets::{
    Field, dialog, dialog_buttons, icon_button, inline_error, line, menu_entry, menu_of, segmented,
    spinner, text_field,
};
use crate::util::{files, text};

const BOUNDS: [&str; 3] = ["min", "opt", "max"];

#[derive(Default)]
pub struct BuildDialog {
    /// The model that the fields were filled for.
    source: Option<ModelSource>,
    profiles: Vec<Vec<Row>>,
    library: Option<PathBuf>,
    fp16: bool,
    out: String,
}

/// One input's shapes, as typed.
#[derive(Clone)]
struct Row {
    input: TensorInfo,
    shapes: [String; 3],
}

impl BuildDialog {
    /// Returns whether it has closed.
    pub fn ui(&mut self, ctx: &Context, workspace: &Workspace) -> bool {
        let survey = workspace.machine.survey();
        let Some(model) = workspace.model() else { return true };
        if self.source.as_ref() != Some(&model.source) {
            self.fill_for(&model.source, model.info());
        }
        dialog(ctx, "Build an engine", 600.0, |ui| {
            let mut runtime = None;
            match &survey {
                Some(Ok(survey)) => runtime = self.runtime(ui, survey),
                Some(Err(error)) => inline_error(ui, error),
                None => spinner(ui),
            }
            ScrollArea::vertical().max_height(280.0).show(ui, |ui| self.profiles(ui));
            Field::new(
                "Save as",
                "The engine's file. It is written only once the build has succeeded.",
            )
            .show(ui, false, |ui| _ = text_field(ui, "Save as", &mut self.out, "model.engine"));
            let plan = self.plan(model.info());
            if let Err(error) = &plan {
                inline_error(ui, error);
            }
            let ready = plan.ok().zip(runtime).filter(|_| !self.out.trim().is_empty());
            let answer = dialog_buttons(ui, "Build", ready.is_some());
            if let Some((plan, runtime)) = ready.filter(|_| answer == Some(true)) {
                let out = files::typed_path(&self.out);
                workspace.ask(Writing::Engine { plan, library: runtime.path.clone(), out });
            }
            answer.is_some()
        })
    }

    fn fill_for(&mut self, source: &ModelSource, model: &ModelInfo) {
        let row = |input: &TensorInfo| {
            let range = input.suggested_range();
            let typed = |(_, shape): (_, &[usize])| {
                if input.is_dynamic() { text::joined(shape, "x") } else { String::new() }
            };
            Row { input: input.clone(), shapes: range.named().map(typed) }
        };
        let rows: Vec<_> = model
            .inputs
            .iter()
            .filter(|input| input.is_dynamic() || input.may_hold_a_shape())
            .map(row)
            .collect();
        self.profiles = if rows.is_empty() { Vec::new() } else { vec![rows] };
        let out = match source {
            ModelSource::File(path) => path.clone(),
            _ => files::typed_path(&source.name().replace(':', "-")),
        };
        self.out = out.with_extension("engine").display().to_string();
        self.source = Some(source.clone());
    }

    fn runtime<'a>(&mut self, ui: &mut Ui, survey: &'a Survey) -> Option<&'a Runtime> {
        let is_able = |runtime: &&Runtime| {
            runtime.can_build && (survey.has_gpu() || runtime.builds_without_gpu())
        };
        let able = || survey.runtimes.iter().filter(is_able);
        let Some(chosen) =
            able().find(|runtime| Some(&runtime.path) == self.library.as_ref()).or(able().next())
        else {
            let next_step = survey.platform.how_to_install();
            inline_error(
                ui,
                &Error::new(ErrorKind::Runtime, "No runtime here can build an engine.", next_step),
            );
            ui.horizontal(|ui| {
                Command::Runtimes.button(ui);
                Command::Connect.button(ui);
            });
            return None;
        };
        Field::new("Runtime", "An engine loads only in the version that built it").show(
            ui,
            false,
            |ui| {
                menu_of(ui, "Runtime", &chosen.title(), |ui| {
                    for runtime in able() {
                        menu_entry(
                            ui,
                            &mut self.library,
                            Some(runtime.path.clone()),
                            runtime.title(),
                        )
                        .on_hover_text(runtime.path.display().to_string());
                    }
                });
            },
        );
        Field::new("FP16", "Let layers run in float16 where that is faster").show(
            ui,
            false,
            |ui| segmented(ui, "FP16", &mut self.fp16),
        );
        if self.fp16 && !chosen.has_fp16_switch() {
            ui.weak(
                "This runtime has no FP16 switch, so the model is converted first. The open \
                 pictures and the recipe decide which nodes stay in float32.",
            );
        }
        Some(chosen)
    }

    fn profiles(&mut self, ui: &mut Ui) {
        let Some(last) = self.profiles.last().cloned() else {
            ui.weak("Every shape is fixed, so it needs no profile.");
            return;
        };
        let is_only = self.profiles.len() == 1;
        let mut removed = None;
        ui.spacing_mut().item_spacing.y = GAP / 2.0;
        for (number, rows) in self.profiles.iter_mut().enumerate() {
            let remove = |ui: &mut Ui| {
                !is_only && icon_button(ui, icons::X, &format!("Remove profile {number}")).clicked()
            };
            if Sides::new()
                .show(ui, |ui| ui.label(theme::title(format!("Profile {number}"))), remove)
                .1
            {
                removed = Some(number);
            }
            for Row { input, shapes } in rows {
                let what = if input.is_dynamic() {
                    input.shape_text()
                } else {
                    "its values, if they are sizes; else leave it empty".into()
                };
                ui.horizontal(|ui| {
                    line(ui, &input.name);
                    line(ui, theme::note(what));
                });
                ui.columns(3, |columns| {
                    for ((ui, bound), shape) in columns.iter_mut().zip(BOUNDS).zip(shapes) {
                        ui.horizontal(|ui| {
                            ui.label(theme::note(bound));
                            text_field(
                                ui,
                                &format!("Profile {number}: {} {bound}", input.name),
                                shape,
                                "",
                            );
                        });
                    }
                });
            }
            ui.add_space(GAP / 2.0);
        }
        if let Some(number) = removed {
            self.profiles.remove(number);
        }
        if ui
            .button((icons::PLUS, "Add a profile"))
            .accessible_name("Add a profile")
            .on_hover_text("Let the engine take another range of shapes")
            .clicked()
        {
            self.profiles.push(last);
        }
        ui.add_space(GAP);
    }

    fn plan(&self, model: &ModelInfo) -> Result<BuildPlan> {
        let is_used = |row: &&Row| {
            row.input.is_dynamic() || row.shapes.iter().any(|shape| !shape.trim().is_empty())
        };
        let ranges = self.profiles.iter().flatten().filter(is_used).map(|Row { input, shapes }| {
            let range = ShapeRange::parse(shapes.each_ref().map(String::as_str));
            let range = range.map_err(|why| {
                Error::new(
                    ErrorKind::Choice,
                    format!("{why}."),
                    "Write each size, with x between them.",
                )
            })?;
            Ok(NamedRange { name: input.name.clone(), range })
        });
        BuildPlan::new(model, &ranges.collect::<Result<Vec<_>>>()?, self.fp16)
    }
}
