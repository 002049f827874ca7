//! The controls that filter and sort the list of pictures.

use egui::{Align, Button, Layout, Popup, RichText, ScrollArea, Ui, vec2};

use crate::app::{Criterion, Filter, Order, Request, Workspace};
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::theme::{self, GAP, ROW, palette};
use crate::ui::widgets::{bare_icon_button, icon_button, line, menu_entry, text_field};
use crate::util::choice::Choice;
use crate::util::text;

pub fn show(ui: &mut Ui, workspace: &Workspace) {
    let mut filter = workspace.review.filter.clone();
    row(ui, |ui| {
        let colour = if filter.needs_results() { palette(ui).accent } else { palette(ui).text };
        let button = bare_icon_button(
            ui,
            RichText::new(icons::FUNNEL_SIMPLE).color(colour),
            "Filter and sort",
        );
        Popup::menu(&button.on_hover_text("Filter by class or finding, and sort by score"))
            // The rows above come and go as pictures run, which must not close the menu.
            .id(egui::Id::unique("filter menu"))
            .show(|ui| menu(ui, workspace, &mut filter));
        text_field(ui, "Filter by name", &mut filter.text, "Filter by name");
    });
    if filter != Filter::default() {
        row(ui, |ui| {
            if icon_button(ui, icons::X, "Clear the filter").clicked() {
                filter = Filter::default();
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                line(ui, theme::note(in_words(workspace, &filter)).color(palette(ui).accent));
            });
        });
    }
    if filter != workspace.review.filter {
        workspace.ask(Request::SetFilter(filter));
    }
}

fn row(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let layout = Layout::right_to_left(Align::Center);
    ui.allocate_ui_with_layout(vec2(ui.available_width(), ROW), layout, |ui| {
        ui.spacing_mut().item_spacing.x = GAP / 2.0;
        contents(ui);
    });
}

fn menu(ui: &mut Ui, workspace: &Workspace, filter: &mut Filter) {
    for &order in Order::ALL {
        menu_entry(ui, &mut filter.order, order, order.label()).on_hover_text(order.help());
    }
    ui.separator();
    menu_entry(ui, &mut filter.criterion, None, "Any result");
    let Some(run) = workspace.batch_run() else {
        ui.label(theme::note("Classes and findings are listed once the pictures have run."));
        return Command::menu(ui, workspace, &[&[Command::RunAll]]);
    };
    ScrollArea::vertical().max_height(320.0).show(ui, |ui| {
        for (criterion, count) in Criterion::counted_in(run) {
            let name = name_of(&criterion);
            let is_chosen = filter.criterion.as_ref() == Some(&criterion);
            let entry = Button::selectable(is_chosen, &name).shortcut_text(text::grouped(count));
            if ui.add(entry).accessible_name(format!("Only: {name}")).clicked() {
                filter.criterion = Some(criterion);
                ui.close();
            }
        }
    });
}

fn name_of(criterion: &Criterion) -> String {
    match criterion {
        Criterion::Failed => "Failed".into(),
        Criterion::Wrong => "Wrong class".into(),
        Criterion::Finding(code) => format!("Finding: {}", code.replace('-', " ")),
        Criterion::NothingFound => "Nothing found".into(),
        Criterion::Class(name) => text::shortened(name, 32),
    }
}

/// `3 of 50 · cat · Lowest score first`
fn in_words(workspace: &Workspace, filter: &Filter) -> String {
    let mut parts = Vec::new();
    if filter.hides_pictures() {
        let counts = [workspace.review.listed().len(), workspace.gallery.pictures().len()];
        let [listed, all] = counts.map(text::grouped);
        let is_complete = matches!(workspace.batch_run().and_then(|run| run.ending()), Some(Ok(_)));
        let so_far = if filter.criterion.is_some() && !is_complete { " so far" } else { "" };
        parts.push(format!("{listed} of {all}{so_far}"));
    }
    parts.extend(filter.criterion.as_ref().map(name_of));
    if filter.order != Order::Added {
        parts.push(filter.order.label().to_owned());
    }
    parts.join(" · ")
}
