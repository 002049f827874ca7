//! Panes with a title and a caption, and where they go.

use egui::{Align, Color32, Layout, Rect, RichText, Sense, Stroke, StrokeKind, Ui, Vec2};

use crate::ui::theme::{self, GAP, RADIUS, palette};
use crate::ui::widgets::{line, within};

const HEADER: f32 = 32.0;
const FOOTER: f32 = 28.0;
/// The share of the space that the picture and the input get together.
const SMALL_PANES: f32 = 0.4;
/// The least and the most room for the inset and the list, beside the result and below it.
const ASIDE_WIDTH: [f32; 2] = [164.0, 280.0];
const ASIDE_HEIGHT: [f32; 2] = [132.0, 220.0];

/// The result's place, and that of the inset and the list. Those go beside it or below it,
/// whichever leaves a result of these proportions larger.
pub fn with_aside(space: Rect, proportions: Vec2) -> [Rect; 2] {
    let scale_in = |room: Vec2| (room / proportions).min_elem();
    let beside = scale_in(space.size() - Vec2::X * (ASIDE_WIDTH[0] + GAP));
    let below = scale_in(space.size() - Vec2::Y * (ASIDE_HEIGHT[0] + GAP));
    let spare = space.size() - beside.max(below) * proportions - Vec2::splat(GAP);
    if beside >= below {
        let left = space.right() - spare.x.clamp(ASIDE_WIDTH[0], ASIDE_WIDTH[1]);
        [space.with_max_x(left - GAP), space.with_min_x(left)]
    } else {
        let top = space.bottom() - spare.y.clamp(ASIDE_HEIGHT[0], ASIDE_HEIGHT[1]);
        [space.with_max_y(top - GAP), space.with_min_y(top)]
    }
}

/// Places the panes of the picture, the input and the result. It goes by the window alone, so that
/// nothing jumps for a portrait picture or a message.
pub fn arrange(space: Rect, window_height: f32) -> [Rect; 3] {
    let space = space.expand(GAP / 2.0);
    let panes = if space.width() > 1.1 * window_height {
        let (small, result) = space.split_left_right_at_fraction(SMALL_PANES);
        let (picture, input) = small.split_top_bottom_at_fraction(0.5);
        [picture, input, result]
    } else {
        let (small, result) = space.split_top_bottom_at_fraction(SMALL_PANES);
        let (picture, input) = small.split_left_right_at_fraction(0.5);
        [picture, input, result]
    };
    panes.map(|pane| pane.shrink(GAP / 2.0))
}

/// The line under a pane.
pub enum Footer {
    None,
    Caption(String),
    /// The values under the pointer.
    Values(String),
}

impl Footer {
    pub fn show(self, ui: &mut Ui) {
        match self {
            Self::None => {}
            Self::Caption(text) => _ = line(ui, theme::note(text)),
            Self::Values(text) => _ = line(ui, RichText::new(text).small().strong()),
        }
    }

    pub fn of(values: Option<String>, caption: impl FnOnce() -> String) -> Self {
        values.map_or_else(|| Self::Caption(caption()), Self::Values)
    }
}

pub fn pane(
    ui: &mut Ui,
    rect: Rect,
    title: &str,
    detail: &str,
    body: impl FnOnce(&mut Ui) -> Footer,
) {
    ui.painter().rect_filled(rect, RADIUS + 2, palette(ui).panel);
    let inner = rect.shrink2(egui::vec2(theme::PANEL_MARGIN.leftf(), 0.0));
    let (header, rest) = inner.split_top_bottom_at_y(inner.top() + HEADER);
    let (middle, footer) = rest.split_top_bottom_at_y(rest.bottom() - FOOTER);

    let mut header = within(ui, header, Layout::left_to_right(Align::Center));
    header.label(theme::title(title));
    header.with_layout(Layout::right_to_left(Align::Center), |ui| line(ui, theme::note(detail)));

    let mut middle = ui.new_child(egui::UiBuilder::new().id_salt(title).max_rect(middle));
    body(&mut middle).show(&mut within(ui, footer, Layout::left_to_right(Align::Center)));
}

/// Splits a pane into its canvas and a list: beside it at the list's width where there is room, and
/// otherwise below it at the list's height.
pub fn with_list(space: Rect, list: Vec2) -> [Rect; 2] {
    if space.aspect_ratio() > 1.4 && space.width() > 2.8 * list.x {
        let (view, rest) = space.split_left_right_at_x(space.right() - list.x - 2.0 * GAP);
        [view, rest.with_min_x(rest.left() + 2.0 * GAP)]
    } else {
        let (view, rest) =
            space.split_top_bottom_at_y(space.bottom() - list.y.min(space.height() / 4.0) - GAP);
        [view, rest.with_min_y(rest.top() + GAP)]
    }
}

/// Draws a small square of colour, which is hollow for a class that is left clear.
pub fn swatch(ui: &mut Ui, colour: Option<Color32>) {
    let (rect, _) = ui.allocate_exact_size(Vec2::splat(10.0), Sense::hover());
    match colour {
        Some(colour) => ui.painter().rect_filled(rect, 3.0, colour),
        None => ui.painter().rect_stroke(
            rect,
            3.0,
            Stroke::new(1.0, palette(ui).weak),
            StrokeKind::Inside,
        ),
    };
}
