//! The bar at the top: what is open, what runs it, and the menus.

use egui::{Align, Button, Frame, Layout, Margin, Panel, Popup, Rect, Response, Sense, Ui, vec2};

use super::command::Command;
use super::icons;
use super::page::Tab;
use super::theme::{self, palette};
use super::widgets::{line, name_line, segmented, within};
use crate::app::{Request, Workspace};
use crate::model::ModelSource;
use crate::samples::Sample;
use crate::util::choice::Choice;
use crate::util::{files, text};

const TAB_WIDTH: f32 = 72.0;

pub fn show(ui: &mut Ui, workspace: &Workspace) {
    let frame = Frame::new().fill(palette(ui).panel).inner_margin(Margin::symmetric(12, 8));
    Panel::top("top bar").frame(frame).show(ui, |ui| {
        let (bar, _) =
            ui.allocate_exact_size(vec2(ui.available_width(), theme::ROW), Sense::hover());
        let tabs = Rect::from_center_size(
            bar.center(),
            vec2(TAB_WIDTH * Tab::ALL.len() as f32, bar.height()),
        );
        let left = bar.with_max_x(tabs.left() - theme::GAP);
        title(&mut within(ui, left, Layout::left_to_right(Align::Center)), workspace);
        if !workspace.is_empty() {
            let mut tab = Tab::of(workspace.page);
            segmented(&mut within(ui, tabs, Layout::default()), "Page", &mut tab);
            if tab != Tab::of(workspace.page) {
                workspace.ask(Request::TurnTo(tab.pages()[0]));
            }
        }
        let [open, save, machine] =
            buttons(&mut within(ui, bar, Layout::right_to_left(Align::Center)), workspace);
        Popup::menu(&machine).show(|ui| {
            use Command::{Build, Connect, Disconnect, Runtimes};
            Command::menu(ui, workspace, &[&[Runtimes, Build], &[Connect, Disconnect]]);
        });
        Popup::menu(&open).show(|ui| open_menu(ui, workspace));
        Popup::menu(&save).show(|ui| {
            use Command::{
                SaveAll, SaveBarePicture, SaveInput, SaveOutput, SaveRecipe, SaveSession, SaveView,
            };
            Command::menu(
                ui,
                workspace,
                &[
                    &[SaveSession, Command::SaveReport],
                    &[Command::SaveScreen, SaveView, SaveBarePicture],
                    &[SaveOutput, SaveInput, SaveRecipe],
                    &[SaveAll],
                    &[Command::CopyScreen, Command::CopyPicture, Command::CopyText],
                ],
            );
        });
    });
}

fn title(ui: &mut Ui, workspace: &Workspace) {
    if !workspace.is_empty() {
        Command::FoldContents.icon_button(ui, icons::SIDEBAR_SIMPLE);
    }
    let Some(model) = workspace.model() else {
        ui.label(theme::title("enginescope"));
        return;
    };
    ui.allocate_ui(vec2(0.6 * ui.available_width(), theme::ROW), |ui| {
        name_line(ui, &model.source.name(), theme::semibold(theme::body().size))
            .on_hover_text(model.source.to_string())
    });
    if workspace.watcher.is_gone(model.source.path()) {
        line(ui, egui::RichText::new("Its file is gone").color(palette(ui).warning))
            .on_hover_text("It stays loaded, and is read again if the file comes back.");
    }
    line(ui, egui::RichText::new(model.runs_on()).weak());
}

/// Adds the buttons from right to left, and returns those that open a menu.
fn buttons(ui: &mut Ui, workspace: &Workspace) -> [Response; 3] {
    ui.spacing_mut().item_spacing.x = theme::GAP / 2.0;
    if !workspace.is_empty() {
        Command::FoldChoices.icon_button(ui, icons::SLIDERS_HORIZONTAL);
    }
    let other_theme = if ui.visuals().dark_mode { icons::SUN } else { icons::MOON };
    Command::SwitchTheme.icon_button(ui, other_theme);
    Command::Palette.icon_button(ui, icons::MAGNIFYING_GLASS);
    let mut menu = |icon, name, help| {
        ui.add(Button::new((icon, name)).frame_when_inactive(false))
            .accessible_name(name)
            .on_hover_text(help)
    };
    let machine = menu(icons::CPU, "Runtime", "Choose what runs the model, and where");
    let save =
        menu(icons::DOWNLOAD_SIMPLE, "Save", "Save or copy the session, results and tensors");
    [menu(icons::FOLDER_OPEN, "Open", "Open a model, pictures or other files"), save, machine]
}

fn open_menu(ui: &mut Ui, workspace: &Workspace) {
    use Command::{
        AddFolder, AddPictures, CloseModel, Open, OpenLabels, OpenRecipe, OpenTensor, Reload,
    };
    Command::menu(
        ui,
        workspace,
        &[
            &[Open, Reload, CloseModel],
            &[AddPictures, AddFolder, OpenLabels, OpenRecipe, OpenTensor],
            &[Command::Record],
            &[Command::OpenTruthFile, Command::OpenTruthFolder, Command::CloseTruth],
        ],
    );
    ui.separator();
    Command::menu(ui, workspace, &[&[Command::StartLesson]]);
    for sample in Sample::ALL {
        if ui.button(format!("{} sample", sample.label())).on_hover_text(sample.help()).clicked() {
            workspace.ask(Request::OpenModel((*sample).into()));
            ui.close();
        }
    }
    let recent = workspace.settings.recent_models.clone();
    if !recent.is_empty() {
        ui.separator();
    }
    for path in recent {
        let name = text::elided(&files::name_of(&path), 48);
        if ui.button(name).on_hover_text(path.display().to_string()).clicked() {
            workspace.ask(Request::OpenModel(ModelSource::File(path)));
            ui.close();
        }
    }
}
