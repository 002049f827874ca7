//! The Result page: the picture, the picture as the model sees it, and what the model made of it.

pub mod card;
mod check;
mod colour_scale;
mod findings;
mod list;
pub mod pane;
mod ranking;
mod scene;
mod similarity;
mod sources;

use std::time::Duration;

use egui::{Align, Frame, Label, Layout, Margin, Panel, Rect, RichText, Ui, vec2};

use self::list::RowList;
use self::pane::{Footer, pane, with_list};
use super::canvas::{Camera, Canvas, Wipe};
use super::command::Command;
use super::theme::{self, GAP, ROW};
use super::widgets::{failure, placeholder, spinner, within};
use super::{icons, is_noticeable, page, remedies};
use crate::app::{DrawnBase, DrawnScene, LiveResult, Workspace};
use crate::error::{Error, ErrorKind};
use crate::postprocess::{OverlayStyle, Table};
use crate::preprocess::Size;
use crate::util::choice::Choice;

const OUTDATED_OPACITY: f32 = 0.4;
/// A list below the scene has room for so many lines.
const LIST_LINES: f32 = 3.0;

#[derive(Default)]
pub struct ResultPage {
    pub camera: Camera,
    /// The camera of a scene whose cells have no place in the picture.
    pub unlinked_camera: Camera,
    /// Zoom and pan carry over only to a picture of the same size.
    picture_size: Option<Size>,
    wipe: Wipe,
    list: RowList,
}

impl ResultPage {
    pub fn ui(&mut self, ui: &mut Ui, workspace: &Workspace) {
        if let Err(error) = workspace.setup() {
            return failure(ui, error, |ui| {
                if Command::ResetRecipe.is_available(workspace) {
                    Command::ResetRecipe.button(ui);
                }
            });
        }
        let has_picture = workspace.gallery.selected().is_some();
        if !has_picture && workspace.tensor_on_show().is_none() {
            return page::invite_pictures(ui);
        }
        let frame = Frame::new().inner_margin(Margin { top: GAP as i8, ..Margin::ZERO });
        Panel::bottom("findings").frame(frame).show_separator_line(false).show(ui, |ui| {
            let findings = workspace.findings();
            let is_in_doubt = findings.is_some() && check::show(ui, workspace);
            if is_in_doubt && findings.as_ref().is_some_and(Vec::is_empty) {
                return;
            }
            if let Some(fix) = findings::show(ui, findings.as_deref()) {
                workspace.choose(move |choices| choices.mend(&fix));
            }
        });

        let live_input = workspace.pipeline.input().map(|input| &**input);
        let size = live_input.map(|input| input.picture.picture.size());
        if std::mem::replace(&mut self.picture_size, size) != size {
            self.camera = Camera::default();
        }
        let [picture, input, mut result] =
            pane::arrange(ui.available_rect_before_wrap(), ui.ctx().content_rect().height());
        if has_picture {
            sources::picture(ui, picture, &mut self.camera, live_input);
            sources::input(
                ui,
                input,
                &mut self.camera,
                live_input.and_then(|input| input.preview.as_ref().ok()),
            );
        } else {
            result = result.union(picture);
        }
        self.result(ui, result, workspace);

        if self.camera.is_zoomed() || self.unlinked_camera.is_zoomed() {
            let header =
                result.with_max_y(result.top() + pane::HEADER).with_min_x(result.left() + 72.0);
            Command::ZoomToFit.quiet_button(&mut within(
                ui,
                header,
                Layout::left_to_right(Align::Center),
            ));
        }
        self.camera.end_frame(ui);
        self.unlinked_camera.end_frame(ui);
    }

    fn result(&mut self, ui: &mut Ui, rect: Rect, workspace: &Workspace) {
        let pipeline = &workspace.pipeline;
        let result = pipeline.result().filter(|_| pipeline.error().is_none());
        let title =
            result.map_or("Result", |result| result.outcome.postprocessed.view.value().label());
        let output = result.map(|result| result.outcome.output());
        let detail = output.map(|output| format!("{} · {:?}", output.name, output.tensor));
        pane(ui, rect, title, &detail.unwrap_or_default(), |ui| {
            if let Some(result) = result {
                if is_noticeable(ui, pipeline.waited()) {
                    ui.multiply_opacity(OUTDATED_OPACITY);
                }
                return self.prediction(ui, result, workspace);
            }
            if let Some(error) = pipeline.error() {
                explain_failure(ui, workspace, error);
            } else if workspace.model().is_none() && workspace.tensor_on_show().is_none() {
                invite_model(ui, workspace);
            } else {
                first_run(ui, pipeline.waited());
            }
            Footer::None
        });
    }

    fn prediction(&mut self, ui: &mut Ui, result: &LiveResult, workspace: &Workspace) -> Footer {
        let (Ok(drawing), Ok(prediction)) = (&result.drawing, result.outcome.prediction()) else {
            return Footer::None;
        };
        if let Some(headline) = &drawing.headline {
            let text = RichText::new(headline).font(theme::semibold(20.0)).strong();
            ui.add(Label::new(text).truncate().selectable(true));
        }
        let pointed_at = match &drawing.scene {
            Some(scene) => self.scene(ui, result, scene, &drawing.table, workspace.overlay_style),
            None if prediction.direction().is_some() => similarity::show(ui, workspace),
            None => {
                ranking::with_companions(ui, &result.outcome.output().name, drawing);
                None
            }
        };
        Footer::of(pointed_at, || prediction.caption())
    }

    /// Draws a scene with its list or its key. Returns a line about what the pointer is on.
    fn scene(
        &mut self,
        ui: &mut Ui,
        result: &LiveResult,
        scene: &DrawnScene,
        table: &Table,
        style: OverlayStyle,
    ) -> Option<String> {
        let prediction = result.outcome.prediction().ok()?;
        let mut space = ui.available_rect_before_wrap();
        let mut list_space = None;
        if let Table::List { .. } = table {
            let [rest, list] = with_list(space, vec2(list::ENTRY_WIDTH, LIST_LINES * ROW));
            space = rest;
            list_space = Some(list);
        }
        if let Some(scale) = scene.colour_scale() {
            let (rest, below) =
                space.split_top_bottom_at_y(space.bottom() - colour_scale::SIZE.y - GAP);
            space = rest;
            colour_scale::show(&mut within(ui, below, Layout::right_to_left(Align::Max)), scale);
        }

        let is_unlinked = matches!(scene.base, DrawnBase::Heat { covers_input: false, .. });
        let camera = if is_unlinked { &mut self.unlinked_camera } else { &mut self.camera };
        let name = format!("The {}", result.outcome.postprocessed.view.value());
        let surface = scene::surface(scene, result.outcome.preprocessed.fitted.placement);
        let canvas = Canvas::new(&mut within(ui, space, Layout::default()), &name, camera, surface);
        let under_pointer = scene::pointed_row(&canvas, scene);
        let in_list =
            self.list.pointed.filter(|&row| list_space.is_some() && row < table.rows().len());
        let marked = under_pointer.or(in_list);

        let paint = |canvas: &Canvas| {
            scene::paint(ui, canvas, scene, &result.input.picture.drawable, style, marked);
            canvas.annotate(|cell| prediction.values_at(cell));
        };
        if let DrawnBase::Generated { before, .. } = &scene.base {
            let [left, right] = self.wipe.split(ui, &canvas);
            left.picture(ui, before);
            paint(&right);
            self.wipe.draw(&canvas, ["Before", "After"]);
        } else {
            paint(&canvas);
        }
        if let Some(list_space) = list_space {
            self.list.ui(
                &mut within(ui, list_space, Layout::default()),
                table,
                marked,
                under_pointer,
            );
        }
        let marked_row = marked.and_then(|row| table.rows().get(row));
        let detail = marked_row.map(|row| row.detail.clone());
        let values = canvas.pointed.and_then(|cell| prediction.readout(cell));
        let parts = Vec::from_iter(detail.into_iter().chain(values));
        (!parts.is_empty()).then(|| parts.join("     "))
    }
}

fn explain_failure(ui: &mut Ui, workspace: &Workspace, error: &Error) {
    let unset_inputs =
        workspace.setup().ok().and_then(|setup| setup.preprocessor.check_extra_inputs().err());
    if unset_inputs.as_ref() == Some(error) {
        return placeholder(ui, icons::INFO, None, |ui| {
            ui.strong(&error.cause);
            ui.label("Give values under Extra inputs, at the right.");
        });
    }
    // The picture has become a tensor, so a choice that fails after that is one of decoding.
    let has_input = workspace.pipeline.input().is_some_and(|input| input.preview.is_ok());
    let is_in_decoding = error.kind == ErrorKind::Choice
        && has_input
        && Command::ResetDecoding.is_available(workspace);
    failure(ui, error, |ui| {
        if !is_in_decoding {
            return remedies::show(ui, error, Command::Retry);
        }
        Command::ResetDecoding.button(ui);
        if workspace.choices().decoding.common.output_layout.is_some() {
            Command::ShowReshaped.quiet_button(ui);
        }
    });
}

fn invite_model(ui: &mut Ui, workspace: &Workspace) {
    if workspace.loader.loading().is_none_or(|loading| loading.error.is_some()) {
        placeholder(ui, icons::CUBE, None, |ui| {
            ui.label("Drop a TensorRT engine or an ONNX model here to see its result.");
            Command::Open.primary_button(ui);
        });
    }
}

fn first_run(ui: &mut Ui, waited: Option<Duration>) {
    if is_noticeable(ui, waited) {
        placeholder(ui, "", None, |ui| {
            spinner(ui);
            ui.weak("Running the model…");
        });
    }
}
