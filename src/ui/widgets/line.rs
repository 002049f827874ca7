//! Text in a place that may be too narrow for it. Words give way, but numbers and shapes never do.

use std::sync::Arc;

use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align, FontId, FontSelection, Galley, Label, Layout, Response, RichText, Ui, UiKind, WidgetText,
};

use super::{FIXED_RECT, within};
use crate::ui::theme::palette;
use crate::util::text;

/// Words are not shortened to fewer characters than this, so that a unit stays with its number.
const FEWEST_KEPT_CHARACTERS: usize = 4;

/// Text on one line, whose end is cut off if there is no room for it. If that would lose a number,
/// it wraps instead, and where it cannot, the words between the numbers are shortened. A tooltip
/// has all of a text that was cut.
pub fn line(ui: &mut Ui, text: impl Into<WidgetText>) -> Response {
    let job = text.into().into_layout_job(ui.style(), FontSelection::Default, ui.text_valign());
    let width = ui.available_width();
    let truncated = lay_out(ui, &job, TextWrapping::truncate_at_width(width));
    if !truncated.elided || shows_every_number(&truncated) {
        return ui.add(Label::new(job).truncate());
    }

    let wrapped = lay_out(ui, &job, TextWrapping::wrap_at_width(width));
    if wrapped.size().y <= height_to_wrap_in(ui) + 0.5 && shows_every_number(&wrapped) {
        return ui.add(Label::new(job).wrap());
    }

    let Some(shortened) = shortened_to_fit(ui, &job, width) else {
        return ui.add(Label::new(job).truncate());
    };
    let response = ui.add(Label::new(shortened).wrap());
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_value(job.text.as_str()));
    response.on_hover_text(job.text.as_str())
}

/// As [`line`], with all the height that is left in a fixed rectangle to wrap in.
pub fn last_line(ui: &mut Ui, text: impl Into<WidgetText>) {
    let rest = ui.available_rect_before_wrap();
    let mut ui = within(ui, rest, Layout::left_to_right(Align::Min));
    let job = text.into().into_layout_job(ui.style(), FontSelection::Default, ui.text_valign());
    let wrapped = lay_out(&ui, &job, TextWrapping::wrap_at_width(rest.width()));
    if wrapped.size().y <= rest.height() + 0.5 && shows_every_number(&wrapped) {
        ui.add(Label::new(job).wrap());
    } else {
        line(&mut ui, job);
    }
}

/// As [`line`], but cut in the middle, because names that are alike tend to differ at their ends.
pub fn name_line(ui: &mut Ui, name: &str, font: FontId) -> Response {
    let fits = |text: &str| {
        let galley = ui.painter().layout_no_wrap(text.to_owned(), font.clone(), palette(ui).strong);
        galley.size().x <= ui.available_width()
    };
    if fits(name) {
        return ui.add(Label::new(RichText::new(name).font(font).strong()).truncate());
    }
    let kept = most_that_fits(0, name.chars().count(), |kept| fits(&text::elided(name, kept)));
    let shown = RichText::new(text::elided(name, kept.unwrap_or(0))).font(font).strong();
    ui.add(Label::new(shown).truncate()).on_hover_text(name)
}

fn lay_out(ui: &Ui, job: &LayoutJob, wrap: TextWrapping) -> Arc<Galley> {
    ui.painter().layout_job(LayoutJob { wrap, ..job.clone() })
}

/// A row has its own height. A column may grow as far as it likes, unless it is in a fixed
/// rectangle, whose room the lines below may need.
fn height_to_wrap_in(ui: &Ui) -> f32 {
    if ui.layout().is_horizontal() {
        return ui.available_height();
    }
    for level in ui.stack().iter() {
        if level.kind() == Some(UiKind::ScrollArea) {
            break;
        }
        if level.tags().contains(FIXED_RECT) {
            return 0.0;
        }
    }
    f32::INFINITY
}

fn shows_every_number(galley: &Galley) -> bool {
    let shown = text::joined(galley.rows.iter().map(|row| row.text()), " ");
    let mut shown_words = shown.split_whitespace();
    let mut numbers = galley.text().split_whitespace().filter(|word| must_show(word));
    numbers.all(|number| shown_words.any(|word| word == number))
}

/// Without the name of its measure, a number would look like a confidence.
fn must_show(word: &str) -> bool {
    is_number_or_shape(word) || matches!(word, "IoU" | "mAP" | "PSNR" | "SSIM")
}

/// `0.5,`, `(12%)`, `1e-5` and `batch×3` are, but `float32` and `conv_1` are names.
fn is_number_or_shape(word: &str) -> bool {
    let is_in_names = |character: char| {
        character.is_alphabetic() && character != 'e' || matches!(character, '_' | '/')
    };
    let has_digit = word.contains(|character: char| character.is_ascii_digit());
    word.contains('×') || has_digit && !word.contains(is_in_names)
}

/// `None` if even the numbers alone do not fit, or if the text has several styles.
fn shortened_to_fit(ui: &Ui, job: &LayoutJob, width: f32) -> Option<LayoutJob> {
    let [section] = &job.sections[..] else { return None };
    let shortened = |kept: usize| {
        LayoutJob::single_section(with_words_shortened(&job.text, kept), section.format.clone())
    };
    let fits = |kept: usize| {
        let wrapped = lay_out(ui, &shortened(kept), TextWrapping::wrap_at_width(width));
        let has_room = wrapped.rows.len() == 1 || wrapped.size().y <= height_to_wrap_in(ui) + 0.5;
        has_room && shows_every_number(&wrapped)
    };
    most_that_fits(FEWEST_KEPT_CHARACTERS, job.text.chars().count(), fits).map(shortened)
}

/// Cuts each run of words between numbers after `kept` characters.
fn with_words_shortened(text: &str, kept: usize) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    let mut runs = Vec::new();
    for run in words.chunk_by(|a, b| must_show(a) == must_show(b)) {
        let joined = run.join(" ");
        if must_show(run[0]) {
            runs.push(joined);
        } else {
            runs.push(text::shortened(&joined, kept));
        }
    }
    runs.join(" ")
}

/// The largest count from `least` to `most` that fits, found by halving.
fn most_that_fits(least: usize, most: usize, fits: impl Fn(usize) -> bool) -> Option<usize> {
    if !fits(least) {
        return None;
    }
    let mut fitting = least;
    let mut too_many = most + 1;
    while fitting + 1 < too_many {
        let middle = fitting.midpoint(too_many);
        if fits(middle) {
            fitting = middle;
        } else {
            too_many = middle;
        }
    }
    Some(fitting)
}
