//! A line across a canvas, with one picture on each side of it.

use egui::{Align2, CursorIcon, Key, Rect, Sense, Stroke, Ui, WidgetInfo, pos2, vec2};

use super::Canvas;
use crate::ui::icons;
use crate::ui::theme::{self, GAP, OVER_PICTURE, UNDER_MARK};

const KNOB: f32 = 13.0;

pub struct Wipe {
    /// From 0 at the left of what is visible to 1 at its right.
    along: f32,
}

impl Default for Wipe {
    fn default() -> Self {
        Self { along: 0.35 }
    }
}

impl Wipe {
    /// Lets the user move the line, and returns the canvas to its left and to its right.
    pub fn split(&mut self, ui: &Ui, canvas: &Canvas) -> [Canvas; 2] {
        let visible = canvas.visible();
        let grip = Rect::from_center_size(self.knob(canvas), vec2(2.0 * KNOB, visible.height()));
        let response = ui.interact(grip, canvas.response.id.with("wipe"), Sense::drag());
        response.widget_info(|| WidgetInfo::slider(true, self.along.into(), "Wipe"));
        if let Some(pointer) = response.interact_pointer_pos() {
            self.along = (pointer.x - visible.left()) / visible.width();
        }
        if response.has_focus() {
            let presses = |key| ui.input(|input| input.num_presses(key)) as f32;
            self.along += 0.05 * (presses(Key::ArrowRight) - presses(Key::ArrowLeft));
            let filter = egui::EventFilter { horizontal_arrows: true, ..Default::default() };
            ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, filter));
        }
        response.on_hover_cursor(CursorIcon::ResizeHorizontal);
        self.along = self.along.clamp(0.0, 1.0);
        let (left, right) = visible.split_left_right_at_fraction(self.along);
        [canvas.clipped(left), canvas.clipped(right)]
    }

    pub fn draw(&self, canvas: &Canvas, [left_name, right_name]: [&str; 2]) {
        let visible = canvas.visible();
        let knob = self.knob(canvas);
        let painter = canvas.painter();
        let (left, right) = visible.split_left_right_at_x(knob.x);
        let inset = visible.shrink(1.5 * GAP);
        canvas.clipped(left).write(inset.left_top(), Align2::LEFT_TOP, left_name);
        canvas.clipped(right).write(inset.right_top(), Align2::RIGHT_TOP, right_name);
        painter.vline(knob.x, visible.y_range(), Stroke::new(1.5, OVER_PICTURE));
        painter.circle(knob, KNOB, OVER_PICTURE, Stroke::new(1.0, UNDER_MARK));
        painter.text(
            knob,
            Align2::CENTER_CENTER,
            icons::ARROWS_LEFT_RIGHT,
            theme::body(),
            UNDER_MARK.to_opaque(),
        );
    }

    fn knob(&self, canvas: &Canvas) -> egui::Pos2 {
        let visible = canvas.visible();
        pos2(visible.left() + self.along * visible.width(), visible.center().y)
    }
}
