//! Every command that can be done now, and the values of the main choices, found by typing.

use egui::{
    Align, Align2, Context, Frame, Id, Key, Layout, Modal, Modifiers, RichText, ScrollArea, Ui,
    vec2,
};

use super::palette_entries::{Action, Entry, matching};
use crate::app::Workspace;
use crate::ui::theme::{self, GAP};
use crate::ui::widgets::{entered, line, next_row, text_field, tile};

const WIDTH: f32 = 640.0;
const ROW_HEIGHT: f32 = 30.0;
const ROWS: f32 = 11.0;

#[derive(Default)]
pub struct Palette {
    typed: String,
    selected: usize,
}

impl Palette {
    /// Returns whether it has closed.
    pub fn ui(&mut self, ctx: &Context, workspace: &Workspace) -> bool {
        // The palette hangs from the top, so that the field stays still as the list shrinks.
        let id = Id::unique("palette");
        let area = Modal::default_area(id).anchor(Align2::CENTER_TOP, vec2(0.0, 96.0));
        let modal = Modal::new(id)
            .area(area)
            .frame(Frame::window(&ctx.global_style()).inner_margin(GAP))
            .show(ctx, |ui| self.contents(ui, workspace));
        let is_closed = modal.inner.is_some() || modal.should_close();
        if let Some(action) = modal.inner {
            action.perform(ctx, workspace);
        }
        if is_closed {
            *self = Self::default();
            ctx.memory_mut(egui::Memory::stop_text_input);
        }
        is_closed
    }

    fn contents(&mut self, ui: &mut Ui, workspace: &Workspace) -> Option<Action> {
        ui.set_width(WIDTH);
        let presses =
            |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as isize;
        let step = presses(Key::ArrowDown) - presses(Key::ArrowUp);
        let field = text_field(
            ui,
            "Command to find",
            &mut self.typed,
            "Type a command or a value, such as imagenet",
        );
        let is_entered = entered(&field);
        field.request_focus();

        let mut found = matching(&self.typed);
        found.retain(|entry| entry.action.is_available(workspace));
        self.selected = if field.changed() {
            0
        } else {
            self.selected.saturating_add_signed(step).min(found.len().saturating_sub(1))
        };
        let mut chosen = (is_entered && !found.is_empty()).then_some(self.selected);

        ui.add_space(GAP / 2.0);
        ui.spacing_mut().item_spacing.y = 0.0;
        let height = ROW_HEIGHT * ROWS.min(found.len().max(1) as f32);
        ScrollArea::vertical()
            .max_height(height)
            .min_scrolled_height(height)
            .auto_shrink(false)
            .show(ui, |ui| {
                for (position, entry) in found.iter().enumerate() {
                    let response = tile(
                        ui,
                        next_row(ui, ROW_HEIGHT),
                        &entry.label,
                        position == self.selected,
                        |ui| row(ui, entry),
                    );
                    if position == self.selected && (step != 0 || field.changed()) {
                        response.scroll_to_me(None);
                    }
                    chosen = chosen.or(response.clicked().then_some(position));
                }
                if found.is_empty() {
                    ui.horizontal_centered(|ui| {
                        ui.add_space(GAP);
                        ui.weak("Nothing that can be done now has those words.");
                    });
                }
            });
        chosen.map(|position| found.swap_remove(position).action)
    }
}

fn row(ui: &mut Ui, entry: &Entry) {
    ui.add_space(GAP / 2.0);
    ui.label(RichText::new(&entry.label).strong());
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        ui.add_space(GAP);
        if let Action::Command(command) = entry.action {
            ui.label(RichText::new(command.keys_text(ui.ctx())).small());
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            line(ui, theme::note(entry.help))
        });
    });
}
