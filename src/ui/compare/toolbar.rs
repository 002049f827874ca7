//! Adding variants.

use egui::{Align, Button, Layout, Popup, Response, Ui};

use super::Scope;
use crate::app::{CompareRequest, Comparing, Workspace};
use crate::backend::Backend;
use crate::model::Format;
use crate::preprocess::{
    Channels, Exif, Fit, JpegDecoder, Normalize, RecipeEdits, Resizer, Variation,
};
use crate::tensor::Layout as TensorLayout;
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::theme::{GAP, ROW};
use crate::ui::widgets::{card, icon_button, progress, segmented, spinner};
use crate::util::choice::Choice;

pub fn show(ui: &mut Ui, workspace: &Workspace, comparing: &Comparing, scope: &mut Scope) {
    card(ui).inner_margin(GAP).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.horizontal_wrapped(|ui| {
            ui.allocate_ui_with_layout(
                egui::vec2(232.0, ROW),
                Layout::left_to_right(Align::Center),
                |ui| segmented(ui, "Scope", scope),
            );
            Popup::menu(&menu_button(ui, "Vary", "Try every value of one field")).show(|ui| {
                variations(ui, workspace, usize::MAX);
                ui.separator();
                Command::menu(ui, workspace, &[&[Command::VaryEachChoice]]);
            });
            Command::Pin.button(ui);
            against_menu(ui, workspace);
            Popup::menu(&icon_button(ui, icons::DOTS_THREE, "Comparison menu")).show(|ui| {
                use Command::{
                    ClearVariants, CloseTruth, OpenTruthFile, OpenTruthFolder, SaveCsv, SaveJson,
                    SaveReport, SaveSheet,
                };
                Command::menu(
                    ui,
                    workspace,
                    &[
                        &[OpenTruthFile, OpenTruthFolder, CloseTruth],
                        &[SaveReport, SaveSheet, SaveCsv, SaveJson],
                        &[ClearVariants],
                    ],
                );
            });
            if let Some(share) =
                comparing.search.share().filter(|_| comparing.search.is_asked_for())
            {
                progress(ui, 96.0, share);
                Command::Cancel.quiet_button(ui);
            } else if comparing.is_loading() {
                spinner(ui);
                Command::Cancel.quiet_button(ui);
            } else {
                Command::FindRecipe.primary_button(ui);
            }
        });
    });
}

/// A button for each of the first `count` fields that can be varied.
pub fn variations(ui: &mut Ui, workspace: &Workspace, count: usize) {
    fn over<C: Copy>(values: &[C], field: fn(&mut RecipeEdits) -> &mut Option<C>) -> Variation {
        let edits = |&value: &C| {
            let mut edits = RecipeEdits::default();
            *field(&mut edits) = Some(value);
            edits
        };
        Variation(values.iter().map(edits).collect())
    }
    let has_colours =
        workspace.setup().is_ok_and(|setup| setup.preprocessor.recipe.channels.count() == 3);
    let fields = [
        ("Channel orders", over(&[Channels::Rgb, Channels::Bgr], |edits| &mut edits.channels)),
        ("Normalizations", over(Normalize::ALL, |edits| &mut edits.normalize)),
        ("Layouts", over(TensorLayout::ALL, |edits| &mut edits.layout)),
        ("Fits", over(Fit::ALL, |edits| &mut edits.fit)),
        ("Resizers", over(Resizer::ALL, |edits| &mut edits.resizer)),
        ("EXIF applied or ignored", over(Exif::ALL, |edits| &mut edits.exif)),
        ("JPEG decoders", over(JpegDecoder::ALL, |edits| &mut edits.decoder)),
    ];
    for (name, variation) in fields.into_iter().skip(usize::from(!has_colours)).take(count) {
        if ui.button(name).on_hover_text("Set each of them side by side").clicked() {
            workspace.choose(move |choices| choices.vary(&variation));
            if egui::containers::menu::is_in_menu(ui) {
                ui.close();
            }
        }
    }
}

fn menu_button(ui: &mut Ui, name: &str, help: &str) -> Response {
    ui.add(Button::new((name, icons::CARET_DOWN))).accessible_name(name).on_hover_text(help)
}

pub fn against_menu(ui: &mut Ui, workspace: &Workspace) {
    Popup::menu(&menu_button(ui, "Against", "Set another model or backend beside this one"))
        .show(|ui| against(ui, workspace));
}

pub fn close_other_button(ui: &mut Ui, workspace: &Workspace) {
    if icon_button(ui, icons::X, "Stop comparing with this model").clicked() {
        workspace.ask(CompareRequest::CloseOther);
    }
}

fn against(ui: &mut Ui, workspace: &Workspace) {
    Command::menu(ui, workspace, &[&[Command::CompareAgainst]]);
    let Some(model) = workspace.model().filter(|model| model.info().format == Format::Onnx) else {
        return;
    };
    let other = if model.loaded.backend == Backend::Builtin {
        Backend::OnnxRuntime
    } else {
        Backend::Builtin
    };
    if ui
        .button(format!("The same file, on {}", other.label()))
        .on_hover_text("Run it with the other ONNX backend too")
        .clicked()
    {
        workspace.ask(CompareRequest::Against(model.source.clone(), other));
        ui.close();
    }
}
