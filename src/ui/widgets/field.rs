//! A labelled control, with a line on what its value rests on.

use egui::{Align, Key, Layout, Response, RichText, TextEdit, Ui, UiBuilder, UiStackInfo, vec2};

use super::{icon_button, line, next_row, segmented, within};
use crate::basis::{Basis, Setting};
use crate::ui::icons;
use crate::ui::theme::{self, GAP, ROW, palette};
use crate::util::choice::Choice;
use crate::util::text;

const LABEL_WIDTH: f32 = 92.0;
/// The tag under which a field leaves its help for the controls inside it.
const HELP: &str = "help";

pub struct Field<'a> {
    label: &'a str,
    help: &'a str,
    /// The value that it has when nothing is chosen, in words, and what that rests on.
    automatic: Option<(String, Basis)>,
}

impl<'a> Field<'a> {
    pub fn new(label: &'a str, help: &'a str) -> Self {
        Self { label, help, automatic: None }
    }

    #[must_use]
    pub fn based_on(self, automatic: impl Into<String>, basis: &Basis) -> Self {
        Self { automatic: Some((automatic.into(), basis.clone())), ..self }
    }

    /// `control` gets the field's name and its current value, which is `automatic` while `edit` is
    /// `None`.
    pub fn edit<T: Clone + PartialEq>(
        mut self,
        ui: &mut Ui,
        edit: &mut Option<T>,
        automatic: T,
        control: impl FnOnce(&mut Ui, &str, &mut T),
    ) {
        let before = edit.clone().unwrap_or_else(|| automatic.clone());
        // Choosing what is only the default says something, so that choice is kept, and shown.
        let mut is_only_default = false;
        if let Some((_, basis)) = self.automatic.as_mut().filter(|(_, basis)| basis.is_default()) {
            is_only_default = true;
            if edit.as_ref() == Some(&automatic) {
                *basis = Basis::chosen();
            }
        }
        let mut value = before.clone();
        let name = self.label;
        if self.show(ui, before != automatic, |ui| control(ui, name, &mut value)) {
            *edit = None;
        } else if value != before {
            *edit = (is_only_default || value != automatic).then_some(value);
        }
    }

    pub fn choose<C: Choice>(self, ui: &mut Ui, edit: &mut Option<C>, setting: &Setting<C>) {
        self.based_on(setting.automatic.label(), &setting.basis).edit(
            ui,
            edit,
            setting.automatic,
            segmented,
        );
    }

    /// Returns whether it is to be reset.
    pub fn show(self, ui: &mut Ui, is_changed: bool, control: impl FnOnce(&mut Ui)) -> bool {
        let mut is_reset = false;
        let label_rect = next_row(ui, ROW).with_max_x(ui.cursor().left() + LABEL_WIDTH);
        let mut label_ui = within(ui, label_rect, Layout::right_to_left(Align::Center));
        label_ui.spacing_mut().item_spacing.x = 0.0;
        if is_changed {
            let name = format!("Reset {}", self.label.to_lowercase());
            is_reset = icon_button(&mut label_ui, icons::ARROW_COUNTER_CLOCKWISE, &name).clicked();
        }
        label_ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            let colour = if is_changed { palette(ui).accent } else { palette(ui).text };
            line(ui, RichText::new(self.label).color(colour)).on_hover_text(self.help);
        });

        // The row takes only its height from the control, which therefore cannot widen the panel.
        let row = next_row(ui, ui.available_height().max(ROW));
        let mut control_ui = ui.new_child(
            UiBuilder::new()
                .max_rect(row.with_min_x(label_rect.right()))
                .layout(Layout::left_to_right(Align::Min))
                .ui_stack_info(UiStackInfo::default().with_tag_value(HELP, self.help.to_owned())),
        );
        control_ui.spacing_mut().item_spacing.x = GAP / 2.0;
        control(&mut control_ui);
        let height = control_ui.min_rect().height().max(ROW);
        ui.advance_cursor_after_rect(row.with_max_y(row.top() + height));

        if let Some((automatic, basis)) = &self.automatic {
            line(ui, theme::note(basis_in_words(automatic, basis, is_changed)));
        }
        ui.add_space(GAP / 2.0);
        is_reset
    }
}

fn basis_in_words(automatic: &str, basis: &Basis, is_changed: bool) -> String {
    match basis {
        Basis::Stated(_) if is_changed => format!("The model says {automatic}."),
        Basis::Inferred(_) if is_changed => format!("The guess was {automatic}."),
        Basis::Default(_) if is_changed => format!("The default is {automatic}."),
        Basis::Stated(reason) => reason.clone(),
        Basis::Inferred(evidence) => format!("Guess: {}", text::uncapitalized(evidence)),
        Basis::Default(reason) => format!("Default: {}", text::uncapitalized(reason)),
    }
}

/// Names a control, and gives it a tooltip: that name, and the help of any field that it is in.
pub(super) fn described(ui: &Ui, control: Response, name: &str) -> Response {
    let help = ui.stack().iter().find_map(|level| level.tags().get_downcast::<String>(HELP));
    control.accessible_name(name).on_hover_ui(|ui| {
        ui.strong(name);
        help.map(|help| ui.label(help));
    })
}

/// One line of text, in the rest of the row.
pub fn text_field(ui: &mut Ui, name: &str, text: &mut String, hint: &str) -> Response {
    let field = TextEdit::singleline(text).hint_text(hint).margin(vec2(GAP, GAP / 2.0));
    let response = ui.add(field.id_salt(name).desired_width(ui.available_width()));
    described(ui, response, name)
}

pub fn entered(field: &Response) -> bool {
    field.lost_focus() && field.ctx.input(|input| input.key_pressed(Key::Enter))
}
