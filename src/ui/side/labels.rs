//! The controls for the names of a model's classes.

use egui::{Button, Popup, Ui};

use crate::postprocess::{Builtin, Postprocessed};
use crate::session::Choices;
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::theme::{self, ROW};
use crate::ui::widgets::{Field, icon_button, number};
use crate::util::choice::Choice;
use crate::util::text;

pub fn show(ui: &mut Ui, choices: &mut Choices, result: &Postprocessed) {
    let labels = &result.labels;
    let shown = match labels.count() {
        0 => "Choose a file…".to_owned(),
        count => format!("{} from {}", text::grouped(count), labels.origin),
    };
    let help = "Names for the class numbers. A list can also be dropped on the window.";
    let is_reset = Field::new("Labels", help).show(ui, choices.labels.is_some(), |ui| {
        file_button(ui, shown);
        builtin_menu(ui, choices);
    });
    if is_reset {
        choices.labels = None;
    }
    if let Some(remark) = &labels.remark {
        ui.label(theme::note(remark));
    }
    let offset = &mut choices.decoding.common.label_offset;
    if labels.count() > 0 || offset.is_some() {
        let help = "The class that the first label names: 1 if the list lacks a background, −1 if \
                    the model does";
        let natural = labels.natural_offset(result.class_count());
        Field::new("Offset", help).edit(ui, offset, natural, |ui, name, value| {
            number(ui, name, value, -1000..=1000, 1);
        });
    }
}

/// Takes the row but for the room of the menu's button.
fn file_button(ui: &mut Ui, shown: String) {
    let size = egui::vec2(ui.available_width() - ROW - ui.spacing().item_spacing.x, ROW);
    let response = ui.add_sized(size, Button::new(&shown).truncate());
    let response = response.accessible_name(Command::OpenLabels.label());
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_value(shown));
    Command::OpenLabels.send_if_clicked(&response);
}

fn builtin_menu(ui: &mut Ui, choices: &mut Choices) {
    Popup::menu(&icon_button(ui, icons::CARET_DOWN, "Built-in names")).show(|ui| {
        for &builtin in Builtin::ALL {
            if ui.button(builtin.label()).on_hover_text(builtin.help()).clicked() {
                choices.use_labels(builtin.into());
                ui.close();
            }
        }
    });
}
