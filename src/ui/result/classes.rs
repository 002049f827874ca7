use egui::{Align, Layout, Rect, RichText, ScrollArea, Sense, Ui, vec2};

use super::pane::Footer;
use crate::postprocess::{Activation, Classes, Ranked};
use crate::session::Outcome;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{bar, line, within};
use crate::util::text;

const ROW_HEIGHT: f32 = 48.0;
const MOST_WIDTH: f32 = 720.0;
const INDEX_WIDTH: f32 = 44.0;
/// In less than this, a row makes all the room it can for its label.
const NARROW: f32 = 300.0;

pub fn show(ui: &mut Ui, outcome: &Outcome, classes: &Classes) -> Footer {
    let activation = outcome.answer.decoding.activation;
    let space = ui.available_rect_before_wrap();
    let height = (ROW_HEIGHT * classes.top.len() as f32).min(space.height());
    let list = Rect::from_center_size(
        space.center(),
        vec2((space.width() - 4.0 * GAP).clamp(NARROW, MOST_WIDTH).min(space.width()), height),
    );
    let mut ui = within(ui, list, Layout::top_down(Align::Min));
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().auto_shrink(false).show_rows(
        &mut ui,
        ROW_HEIGHT,
        classes.top.len(),
        |ui, ranks| {
            for rank in ranks {
                let class = classes.top[rank];
                row(ui, class, &outcome.answer.labels.name(class.index), rank == 0, activation);
            }
        },
    );
    let scores = match activation {
        Activation::Auto | Activation::None => "scores as the model gave them".to_owned(),
        activation => format!("scores after {activation}"),
    };
    Footer::Caption(format!(
        "Top {} of {} · {scores}",
        classes.top.len(),
        text::counted(classes.count, "class")
    ))
}

fn row(ui: &mut Ui, class: Ranked, label: &str, is_best: bool, activation: Activation) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
    let is_narrow = rect.width() < NARROW;
    let (index_width, score_width) = if is_narrow { (28.0, 36.0) } else { (INDEX_WIDTH, 68.0) };
    let (words, below) = rect.split_top_bottom_at_y(rect.top() + 28.0);
    let (index, words) = words.split_left_right_at_x(words.left() + index_width);
    let emphasized = |text: String| {
        let text = RichText::new(text).strong();
        match () {
            () if is_narrow => text.small(),
            () if is_best => text.font(theme::semibold(17.0)),
            () => text.size(14.0),
        }
    };
    within(ui, index, Layout::left_to_right(Align::Center))
        .label(RichText::new(class.index.to_string()).weak().font(if is_narrow {
            theme::small()
        } else {
            theme::body()
        }))
        .on_hover_text("The model's own class number");

    let mut words = within(ui, words, Layout::right_to_left(Align::Center));
    words.allocate_ui_with_layout(
        vec2(score_width, 28.0),
        Layout::right_to_left(Align::Center),
        |ui| {
            ui.set_min_width(score_width);
            ui.label(emphasized(text::percent(class.score.into())));
        },
    );
    if activation != Activation::None && rect.width() > 360.0 {
        words.label(theme::note(format!("raw {}", text::value(class.raw.into()))));
    }
    words.with_layout(Layout::left_to_right(Align::Center), |ui| {
        line(ui, emphasized(label.to_owned()))
    });

    let track =
        Rect::from_min_max(below.min + vec2(index_width, 2.0), below.right_top() + vec2(0.0, 8.0));
    let accent = palette(ui).accent;
    bar(ui, track, class.score, if is_best { accent } else { accent.gamma_multiply(0.6) });
}
