//! The Debug page: the user's own tensor or recorded run beside the intended one, and what differs.

mod recording;

use egui::{Color32, Label, Rect, RichText, ScrollArea, Sides, Ui};

use super::canvas::{Camera, Canvas, Surface};
use super::code::listing;
use super::command::Command;
use super::prose::for_window;
use super::result::card as result_card;
use super::result::pane::{Footer, pane};
use super::result::verdict::recipe_warning;
use super::theme::{self, GAP, ROW, palette};
use super::widgets::{card, error_text, failure, line, page_placeholder, spinner};
use super::{icons, is_noticeable};
use crate::app::{Card, Examination, InputPreview, UserTensor, Workspace};
use crate::diagnose::Difference;
use crate::error::Result;
use crate::postprocess::readout;
use crate::preprocess::Size;
use crate::util::{files, text};

const CODE_WIDTH: f32 = 84.0;
const SAVING_LINES: [(&str, &str); 2] = [
    ("Python", r#"np.save("mine.npy", array)"#),
    ("C++", r#"std::ofstream("mine.bin", std::ios::binary).write((const char*)host, bytes);"#),
];

#[derive(Default)]
pub struct ExplainPage {
    pub camera: Camera,
    /// The recorded run that is on show.
    run: usize,
}

impl ExplainPage {
    pub fn ui(&mut self, ui: &mut Ui, workspace: &Workspace) {
        match (&workspace.program, &workspace.user_tensor, &workspace.recording) {
            (Some(program), ..) => recording::running(ui, program),
            (_, Some(tensor), _) => self.tensor(ui, workspace, tensor),
            (.., Some(open)) => self.recording(ui, workspace, open),
            (None, None, None) => invite(ui),
        }
        self.camera.end_frame(ui);
    }

    fn tensor(&mut self, ui: &mut Ui, workspace: &Workspace, tensor: &UserTensor) {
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
        if is_noticeable(ui, waited) {
            ui.multiply_opacity(theme::OUTDATED_OPACITY);
        }
        card(ui).show(ui, |ui| {
            ui.set_width(ui.available_width());
            header(ui, &name, Command::CloseTensor, [Command::ShowTensor, Command::OpenTensor]);
            match (examination, failure) {
                (Some(examination), _) => {
                    let Examination { verdict, is_match, differences, .. } = &**examination;
                    Verdict { words: verdict, is_match: *is_match, differences }.show(ui);
                    if *is_match && examination.inputs.is_some() {
                        doubt_recipe(ui, workspace, differences);
                        recipe_warning(ui, workspace);
                    }
                    if Command::AdoptExplained.is_available(workspace) {
                        Command::AdoptExplained.button(ui);
                    } else if !is_match && Command::FindTensorPicture.is_available(workspace) {
                        Command::FindTensorPicture.button(ui);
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
        if let Some(examination) = examination {
            self.panes(ui, examination);
        }
    }

    /// Shows a row of inputs and a row of results, if there are any. The map of the difference
    /// ends the first row.
    fn panes(&mut self, ui: &mut Ui, examination: &Examination) {
        let space = ui.available_rect_before_wrap().expand(GAP / 2.0);
        let has_both = examination.inputs.is_some() && !examination.results.is_empty();
        let (inputs, results) =
            if has_both { space.split_top_bottom_at_fraction(0.5) } else { (space, space) };
        let columns = |row: Rect, is_first: bool| {
            let count = if is_first && examination.difference.is_some() { 3.0 } else { 2.0 };
            let size = egui::vec2(row.width() / count, row.height());
            [0.0, 1.0, 2.0].map(|at| {
                Rect::from_min_size(row.min + egui::vec2(at * size.x, 0.0), size).shrink(GAP / 2.0)
            })
        };
        let whole_row = results.shrink(GAP / 2.0);
        let inputs = columns(inputs, true);
        let results = columns(results, examination.inputs.is_none());
        if let Some([user, intended]) = &examination.inputs {
            self.input(ui, inputs[0], "Your tensor", user);
            self.input(ui, inputs[1], "Intended", intended);
        }
        let is_alone = examination.results.len() == 1 && examination.boxes.is_empty();
        let mut places = if is_alone { [whole_row; 3] } else { results }.into_iter();
        if !examination.boxes.is_empty()
            && let Some(rect) = places.next()
        {
            self.boxes(ui, rect, examination);
        }
        for ((title, card), rect) in examination.results.iter().zip(places) {
            self.result(ui, rect, title, card, examination);
        }
        if let Some(difference) = &examination.difference {
            pane(ui, inputs[2], "Difference", "", |ui| {
                let surface = Surface::of_input(difference.cells, examination.placement);
                Canvas::new(ui, "The difference", &mut self.camera, surface)
                    .layer(&difference.drawable, 1.0);
                let largest = text::value(difference.largest.into());
                Footer::Caption(if examination.is_match && examination.differences.is_empty() {
                    format!("Only rounding, at most {largest}")
                } else {
                    format!("Black is none, the brightest {largest}")
                })
            });
        }
    }

    fn boxes(&mut self, ui: &mut Ui, rect: Rect, examination: &Examination) {
        pane(ui, rect, "Your boxes", "", |ui| {
            let surface = Surface::of_picture(examination.placement.picture);
            let canvas = Canvas::new(ui, "Your boxes", &mut self.camera, surface);
            canvas.picture(ui, &examination.picture);
            for &[left, top, right, bottom] in &examination.boxes {
                let own = Rect::from_two_pos(egui::pos2(left, top), egui::pos2(right, bottom));
                canvas.outline(canvas.screen_from_cell.transform_rect(own));
            }
            Footer::Caption(text::counted(examination.boxes.len(), "box"))
        });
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
                    result_card::paint(ui, &canvas, card, &examination.picture);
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

/// The verdict is only as good as the recipe that the tensor is held to.
fn doubt_recipe(ui: &mut Ui, workspace: &Workspace, differences: &[Difference]) {
    let Some(setup) = workspace.setup().ok().filter(|_| workspace.model.is_some()) else { return };
    let preprocessor = &setup.preprocessor;
    if preprocessor.resting_on_the_user().is_empty() && preprocessor.unverified().is_empty() {
        return;
    }
    let doubt = if differences.is_empty() {
        "That shows only that it follows the recipe at the right, which the model does not confirm."
    } else {
        "It is compared with the recipe at the right, which the model does not confirm. A mistake \
         that both make is not listed."
    };
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new(icons::QUESTION).color(palette(ui).warning));
        ui.label(doubt);
        Command::FindRecipe.quiet_button(ui);
    });
}

fn header(ui: &mut Ui, name: &str, close: Command, others: [Command; 2]) {
    Sides::new().height(ROW).shrink_left().show(
        ui,
        |ui| line(ui, theme::title(name)),
        |ui| {
            close.icon_button(ui, icons::X);
            for command in others {
                command.quiet_button(ui);
            }
        },
    );
}

/// A sentence on the tensor, with each difference under it.
struct Verdict<'a> {
    words: &'a str,
    is_match: bool,
    differences: &'a [Difference],
}

impl Verdict<'_> {
    fn mark(&self, palette: &theme::Palette) -> (&'static str, Color32) {
        match (self.is_match, self.differences) {
            (true, []) => (icons::CHECK, palette.good),
            (false, []) => (icons::QUESTION, palette.warning),
            _ => (icons::WARNING, palette.warning),
        }
    }

    fn show(&self, ui: &mut Ui) {
        let palette = palette(ui);
        let (icon, colour) = self.mark(palette);
        ui.spacing_mut().interact_size.y = 0.0;
        ui.spacing_mut().item_spacing.y = GAP;
        ui.horizontal_top(|ui| {
            ui.label(RichText::new(icon).color(colour));
            ui.add(Label::new(RichText::new(for_window(self.words)).strong()).wrap());
        });
        ScrollArea::vertical()
            .max_height(ui.available_height() * 0.4)
            .min_scrolled_height(0.0)
            .show(ui, |ui| {
                for difference in self.differences {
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
            });
    }
}

fn invite(ui: &mut Ui) {
    page_placeholder(ui, icons::DETECTIVE, "What does your own code do differently?", |ui| {
        ui.weak("Have it recorded as it is, in Python or C++. Nothing in it needs to change.");
        ui.add_space(GAP / 2.0);
        Command::Record.primary_button(ui);
        ui.add_space(2.0 * GAP);
        ui.weak("Or save its input, output or boxes, and drop that here with the picture.");
        for (language, code) in SAVING_LINES {
            ui.add_space(GAP / 2.0);
            listing::snippet(ui, language, code);
        }
        ui.add_space(GAP);
        Command::OpenTensor.button(ui);
    });
}
