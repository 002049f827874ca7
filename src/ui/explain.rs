//! The Explain page: the user's own tensor beside the intended one, and what differs.

use egui::{Label, Rect, RichText, ScrollArea, Sides, Ui};

use super::canvas::{Camera, Canvas, Surface};
use super::code::listing;
use super::command::Command;
use super::result::pane::{Footer, pane};
use super::result::{brief, readout};
use super::theme::{self, GAP, ROW, palette};
use super::widgets::{card, error_text, failure, line, page_placeholder, spinner};
use super::{icons, is_noticeable};
use crate::app::{Card, Examined, Seen, Session};
use crate::error::Result;
use crate::preprocess::Size;
use crate::session::Explained;
use crate::util::{files, text};

const CODE_WIDTH: f32 = 84.0;
const SAVING_LINES: [(&str, &str); 2] = [
    ("Python", r#"np.save("mine.npy", array)"#),
    ("C++", r#"std::ofstream("mine.bin", std::ios::binary).write((const char*)host, bytes);"#),
];

#[derive(Default)]
pub struct ExplainPage {
    pub camera: Camera,
}

impl ExplainPage {
    pub fn ui(&mut self, ui: &mut Ui, session: &mut Session) {
        session.explain();
        let Some(theirs) = &session.theirs else { return invite(ui) };
        let (name, waited) = (files::name_of(&theirs.saved.path), theirs.examined.waited());
        let has_picture = session.gallery.selected().is_some();
        let failure = theirs
            .examined
            .current()
            .and_then(Result::err)
            .or(session.pipeline.error().filter(|_| session.pipeline.staged().is_none()));
        let examined = theirs.examined.latest().filter(|_| has_picture && failure.is_none());

        card(ui).show(ui, |ui| {
            ui.set_width(ui.available_width());
            header(ui, &name);
            match (examined, failure) {
                (Some(examined), _) => {
                    differences(ui, examined);
                    if Command::AdoptExplained.is_available(session) {
                        Command::AdoptExplained.button(ui);
                    }
                }
                (None, Some(error)) => error_text(ui, error),
                (None, None) if has_picture => spinner(ui),
                (None, None) => {
                    ui.label("Now add the picture that it came from.");
                    Command::AddPictures.primary_button(ui);
                }
            }
        });
        ui.add_space(GAP / 2.0);
        ui.multiply_opacity(if is_noticeable(ui, waited) { 0.4 } else { 1.0 });
        examined.into_iter().for_each(|examined| self.panes(ui, examined));
        self.camera.end_frame(ui);
    }

    /// A row for the inputs and one for the results, of those that there are. The difference ends the first.
    fn panes(&mut self, ui: &mut Ui, examined: &Examined) {
        let space = ui.available_rect_before_wrap().expand(GAP / 2.0);
        let (mut inputs, mut results) = (space, space);
        if examined.inputs.is_some() && examined.results.is_some() {
            (inputs, results) = space.split_top_bottom_at_fraction(0.5);
        }
        let columns = |row: Rect, is_first: bool| {
            let count = if is_first && examined.difference.is_some() { 3.0 } else { 2.0 };
            let size = egui::vec2(row.width() / count, row.height());
            [0.0, 1.0, 2.0].map(|at| {
                Rect::from_min_size(row.min + egui::vec2(at * size.x, 0.0), size).shrink(GAP / 2.0)
            })
        };
        let (inputs, results) =
            (columns(inputs, true), columns(results, examined.inputs.is_none()));
        for (seen, (rect, title)) in examined
            .inputs
            .iter()
            .flatten()
            .zip(inputs.into_iter().zip(["Your tensor", "Intended"]))
        {
            self.input(ui, rect, title, seen);
        }
        for (card, (rect, title)) in examined
            .results
            .iter()
            .flatten()
            .zip(results.into_iter().zip(["Your result", "Intended result"]))
        {
            self.result(ui, rect, title, card, examined);
        }
        if let (Some(difference), Ok(fed)) = (&examined.difference, &examined.staged.fed) {
            pane(ui, inputs[2], "Difference", "", |ui| {
                let cells = Size::new(difference.grid.width, difference.grid.height);
                let surface = Surface::of_input(cells, fed.preprocessed.fitted.placement);
                Canvas::new(ui, "The difference", &mut self.camera, surface)
                    .layer(&difference.drawable, 1.0);
                Footer::Caption(format!(
                    "Black is none, the brightest {}",
                    text::value(difference.largest.into())
                ))
            });
        }
    }

    fn input(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        title: &str,
        Seen { preprocessed, drawable, stats }: &Seen,
    ) {
        let (tensor, grid) = (&preprocessed.input.tensor, preprocessed.input.grid);
        pane(ui, rect, title, &text::shape(tensor.shape()), |ui| {
            let surface = Surface::of_input(
                Size::new(grid.width, grid.height),
                preprocessed.fitted.placement,
            );
            let canvas = Canvas::new(ui, title, &mut self.camera, surface);
            canvas.picture(ui, drawable);
            canvas.annotate(|cell| readout::values_at(tensor, grid, cell));
            Footer::of(
                canvas.pointed.map(|cell| readout::values_at(tensor, grid, cell).join("    ")),
                || {
                    let [min, max] = [stats.min, stats.max].map(|end| text::value(end.into()));
                    format!("{} values, {min} to {max}", text::grouped(tensor.len()))
                },
            )
        });
    }

    fn result(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        title: &str,
        card: &Result<Card>,
        examined: &Examined,
    ) {
        pane(ui, rect, title, "", |ui| match card {
            Ok(card) => {
                let canvas = brief::canvas(ui, title, &mut self.camera, card);
                canvas.iter().for_each(|canvas| {
                    brief::paint(ui, canvas, card, &examined.staged.decoded.drawable)
                });
                Footer::Caption(card.outcome.summary().unwrap_or_default())
            }
            Err(error) => {
                failure(ui, error, |_| {});
                Footer::None
            }
        });
    }
}

fn header(ui: &mut Ui, name: &str) {
    Sides::new().height(ROW).shrink_left().show(
        ui,
        |ui| line(ui, theme::title(name)),
        |ui| {
            Command::CloseTensor.icon_button(ui, icons::X);
            Command::ShowTensor.quiet_button(ui);
            Command::OpenTensor.quiet_button(ui);
        },
    );
}

fn differences(ui: &mut Ui, examined: &Examined) {
    let (found, palette) = (examined.explained.as_ref(), palette(ui));
    let differences = found.map(|found| &found.explanation.differences[..]);
    let (icon, colour) = match differences {
        None => (icons::WARNING_CIRCLE, palette.error),
        Some([]) => (icons::CHECK, palette.good),
        Some(_) => (icons::WARNING, palette.warning),
    };
    ui.spacing_mut().interact_size.y = 0.0;
    ui.spacing_mut().item_spacing.y = GAP;
    ui.horizontal_top(|ui| {
        ui.label(RichText::new(icon).color(colour));
        ui.add(
            Label::new(
                RichText::new(Explained::verdict(found, &examined.staged.decoded.source.name()))
                    .strong(),
            )
            .wrap(),
        );
    });
    ScrollArea::vertical().max_height(ui.available_height() * 0.4).min_scrolled_height(0.0).show(
        ui,
        |ui| {
            for difference in differences.unwrap_or_default() {
                ui.horizontal_top(|ui| {
                    let width =
                        ui.label(theme::title(difference.code).color(palette.warning)).rect.width();
                    ui.add_space(CODE_WIDTH - width);
                    ui.add(Label::new(&difference.message).wrap().selectable(true));
                });
            }
        },
    );
}

fn invite(ui: &mut Ui) {
    page_placeholder(ui, icons::DETECTIVE, "What does your own code do differently?", |ui| {
        ui.weak("Save what it feeds the engine, or what it gets back. Then drop that file here, with the picture that it came from.");
        for (language, code) in SAVING_LINES {
            ui.add_space(GAP / 2.0);
            listing::snippet(ui, language, code);
        }
        ui.add_space(GAP);
        Command::OpenTensor.primary_button(ui);
    });
}
