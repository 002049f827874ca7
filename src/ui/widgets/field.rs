//! A labelled control. Its tooltip says what its value rests on, and a mere default is marked.

use egui::{Align, Key, Layout, Response, RichText, TextEdit, Ui, UiBuilder, UiStackInfo, vec2};

use super::{bare_icon_button, dropdown, icon_button, line, next_row, segmented, within};
use crate::basis::{Basis, Setting};
use crate::ui::icons;
use crate::ui::theme::{GAP, ROW, palette};
use crate::util::choice::Choice;
use crate::util::text;

const LABEL_WIDTH: f32 = 90.0;
/// The tag under which a field leaves its help for the controls inside it.
const HELP: &str = "help";

pub struct Field<'a> {
    label: &'a str,
    help: &'a str,
    /// The value that it has when nothing is chosen, in words, and what that rests on.
    automatic: Option<(String, Basis)>,
}

#[derive(PartialEq)]
enum Action {
    Reset,
    /// Takes a default for a choice.
    Confirm,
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
        self,
        ui: &mut Ui,
        edit: &mut Option<T>,
        automatic: T,
        control: impl FnOnce(&mut Ui, &str, &mut T),
    ) {
        let before = edit.clone().unwrap_or_else(|| automatic.clone());
        // Choosing what is only the default says something, so that choice is kept, and shown.
        let is_only_default = self.is_only_default();
        let mut value = before.clone();
        let name = self.label;
        let is_chosen = before != automatic || is_only_default && edit.is_some();
        match self.draw(ui, is_chosen, true, |ui| control(ui, name, &mut value)) {
            Some(Action::Reset) => *edit = None,
            Some(Action::Confirm) => *edit = Some(value),
            None if value != before => {
                *edit = (is_only_default || value != automatic).then_some(value)
            }
            None => {}
        }
    }

    pub fn choose<C: Choice>(self, ui: &mut Ui, edit: &mut Option<C>, setting: &Setting<C>) {
        let field = self.based_on(setting.automatic.label(), &setting.basis);
        field.edit(ui, edit, setting.automatic, segmented);
    }

    /// As [`Self::choose`], for options that are too many or too long to stand in a row.
    pub fn choose_from_menu<C: Choice>(
        self,
        ui: &mut Ui,
        edit: &mut Option<C>,
        setting: &Setting<C>,
    ) {
        let field = self.based_on(setting.automatic.label(), &setting.basis);
        field.edit(ui, edit, setting.automatic, dropdown);
    }

    /// Returns whether it is to be reset.
    pub fn show(self, ui: &mut Ui, is_changed: bool, control: impl FnOnce(&mut Ui)) -> bool {
        self.draw(ui, is_changed, false, control) == Some(Action::Reset)
    }

    fn is_only_default(&self) -> bool {
        self.automatic.as_ref().is_some_and(|(_, basis)| basis.is_default())
    }

    fn draw(
        self,
        ui: &mut Ui,
        is_changed: bool,
        can_confirm: bool,
        control: impl FnOnce(&mut Ui),
    ) -> Option<Action> {
        let basis = self
            .automatic
            .as_ref()
            .map(|(automatic, basis)| basis_in_words(automatic, basis, is_changed));
        let help = text::joined([self.help].into_iter().chain(basis.as_deref()), "\n");
        let mut action = None;
        let label_rect = next_row(ui, ROW).with_max_x(ui.cursor().left() + LABEL_WIDTH);
        let mut label_ui = within(ui, label_rect, Layout::right_to_left(Align::Center));
        label_ui.spacing_mut().item_spacing.x = 0.0;
        if is_changed {
            let name = format!("Reset {}", self.label.to_lowercase());
            let reset = icon_button(&mut label_ui, icons::ARROW_COUNTER_CLOCKWISE, &name);
            action = reset.clicked().then_some(Action::Reset);
        } else if self.is_only_default() {
            let icon = RichText::new(icons::QUESTION).color(palette(ui).warning);
            let mark =
                bare_icon_button(&mut label_ui, icon, &format!("{} is only a default", self.label));
            let offer = if can_confirm { "\nClick if you know that it is right." } else { "" };
            let help = basis.unwrap_or_default() + offer;
            action = mark.on_hover_text(help).clicked().then_some(Action::Confirm);
        }
        label_ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            let colour = if is_changed { palette(ui).accent } else { palette(ui).text };
            line(ui, RichText::new(self.label).color(colour)).on_hover_text(&help);
        });

        // The row takes only its height from the control, which therefore cannot widen the panel.
        let row = next_row(ui, ui.available_height().max(ROW));
        let mut control_ui = ui.new_child(
            UiBuilder::new()
                .max_rect(row.with_min_x(label_rect.right()))
                .layout(Layout::left_to_right(Align::Min))
                .ui_stack_info(UiStackInfo::default().with_tag_value(HELP, help)),
        );
        control_ui.spacing_mut().item_spacing.x = GAP / 2.0;
        control(&mut control_ui);
        let height = control_ui.min_rect().height().max(ROW);
        ui.advance_cursor_after_rect(row.with_max_y(row.top() + height));

        action
    }
}

fn basis_in_words(automatic: &str, basis: &Basis, is_changed: bool) -> String {
    match basis {
        Basis::Stated(_) if is_changed => format!("The model says {automatic}."),
        Basis::Inferred(_) if is_changed => format!("{automatic} was inferred."),
        Basis::Default(_) if is_changed => format!("The default is {automatic}."),
        Basis::Stated(reason) => reason.clone(),
        Basis::Inferred(evidence) => format!("Inferred: {}", text::uncapitalized(evidence)),
        Basis::Default(reason) => format!("Default: {}", text::uncapitalized(reason)),
    }
}

/// The help of the field that `ui` is in, with what its value rests on.
pub(super) fn help_of_field(ui: &Ui) -> Option<&String> {
    ui.stack().iter().find_map(|level| level.tags().get_downcast::<String>(HELP))
}

/// Names a control, and gives it a tooltip: that name, and the help of any field that it is in.
pub(super) fn described(ui: &Ui, control: Response, name: &str) -> Response {
    let help = help_of_field(ui);
    control.accessible_name(name).on_hover_ui(|ui| {
        ui.strong(name);
        if let Some(help) = help {
            ui.label(help);
        }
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
