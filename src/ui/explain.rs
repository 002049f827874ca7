//! The Explain page: the user's own tensor beside the intended one, and what differs.

use egui::{Label, Rect, RichText, ScrollArea, Sides, Ui};

use super::canvas::{Camera, Canvas, Surface};
use super::code::listing;
use super::command::Command;
use super::prose::for_window;
use super::result::card as result_card;
use super::result::pane::{Footer, pane};
use super::theme::{self, GAP, ROW, palette};
use super::widgets::{card, error_text, failure, line, page_placeholder, spinner};
use super::{icons, is_noticeable};
use crate::app::{Card, Examination, InputPreview, Workspace};
use crate::error::Result;
use crate::postprocess::readout;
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
    pub fn ui(&mut self, ui: &mut Ui, workspace: &Workspace) {
        let Some(tensor) = &workspace.user_tensor else { return invite(ui) };
        let name = files::name_of(&tensor.saved.path);
        let has_picture = workspace.gallery.selected().is_some();
        let snapshot = workspace.pipeline.examination(tensor);
        let failure = match &snapshot {
            Some(snapshot) => snapshot.current.as_ref().and_then(|current| current.as_ref().err()),
            None => workspace.setup().err().or(workspace.pipeline.error()),
        };
        let examination = snapshot.as_ref().and_then(|snapshot| snapshot.latest.as_ref());
        let examination = examination.filter(|_| has_picture && failure.is_none());
        let waited = snapshot.as_ref().and_then(|snapshot| snapshot.waited);
        card(ui).show(ui, |ui| {
            ui.set_width(ui.available_width());
            header(ui, &name);
            match (examination, failure) {
                (Some(examination), _) => {
                    differences(ui, examination);
                    if Command::AdoptExplained.is_available(workspace) {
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
        if let Some(examination) = examination {
            self.panes(ui, examination);
        }
        self.camera.end_frame(ui);
    }

    /// A row for the inputs and one for the results, of those that there are. The difference ends the first.
    fn panes(&mut self, ui: &mut Ui, examination: &Examination) {
        let space = ui.available_rect_before_wrap().expand(GAP / 2.0);
        let has_both = examination.inputs.is_some() && examination.results.is_some();
        let (inputs, results) =
            if has_both { space.split_top_bottom_at_fraction(0.5) } else { (space, space) };
        let columns = |row: Rect, is_first: bool| {
            let count = if is_first && examination.difference.is_some() { 3.0 } else { 2.0 };
            let size = egui::vec2(row.width() / count, row.height());
            [0.0, 1.0, 2.0].map(|at| {
                Rect::from_min_size(row.min + egui::vec2(at * size.x, 0.0), size).shrink(GAP / 2.0)
            })
        };
        let inputs = columns(inputs, true);
        let results = columns(results, examination.inputs.is_none());
        if let Some([user, intended]) = &examination.inputs {
            self.input(ui, inputs[0], "Your tensor", user);
            self.input(ui, inputs[1], "Intended", intended);
        }
        if let Some([user, intended]) = &examination.results {
            self.result(ui, results[0], "Your result", user, examination);
            self.result(ui, results[1], "Intended result", intended, examination);
        }
        if let (Some(difference), Ok(preview)) =
            (&examination.difference, &examination.input.preview)
        {
            pane(ui, inputs[2], "Difference", "", |ui| {
                let surface =
                    Surface::of_input(difference.cells, preview.preprocessed.fitted.placement);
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
        InputPreview { preprocessed, drawable, stats, .. }: &InputPreview,
    ) {
        let tensor = &preprocessed.input.tensor;
        let grid = preprocessed.input.grid;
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
        examination: &Examination,
    ) {
        pane(ui, rect, title, "", |ui| match card {
            Ok(card) => {
                if let Some(canvas) = result_card::canvas(ui, title, &mut self.camera, card) {
                    result_card::paint(ui, &canvas, card, &examination.input.picture.drawable);
                }
                Footer::Caption(card.outcome.brief().unwrap_or_default())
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

fn differences(ui: &mut Ui, examination: &Examination) {
    let found = examination.explained.as_ref();
    let palette = palette(ui);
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
                RichText::new(Explained::verdict(found, &examination.input.picture.source.name()))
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
                    let width = ui
                        .label(
                            theme::title(text::sentence_case(difference.code))
                                .color(palette.warning),
                        )
                        .rect
                        .width();
                    ui.add_space(CODE_WIDTH - width);
                    ui.add(Label::new(for_window(&difference.message)).wrap().selectable(true));
                });
            }
        },
    );
}

fn invite(ui: &mut Ui) {
    page_placeholder(ui, icons::DETECTIVE, "What does your own code do differently?", |ui| {
        ui.weak(
"Save what it feeds the engine, or what it gets back. Then drop that file here, with the \
             picture that it came from.",
);
        for (language, code) in SAVING_LINES {
            ui.add_space(GAP / 2.0);
            listing::snippet(ui, language, code);
        }
        ui.add_space(GAP);
        Command::OpenTensor.primary_button(ui);
    });
}
