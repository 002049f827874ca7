//! The Result page: the picture, the picture as the model sees it, and what the model made of it.

mod boxes;
pub mod brief;
mod classes;
mod findings;
mod generated;
mod mask;
pub mod pane;
mod plain;
pub mod readout;
mod sources;

use std::time::Duration;

use egui::{Align, Frame, Layout, Margin, Panel, Rect, Ui};

use self::pane::{Footer, pane};
use super::canvas::{Camera, Wipe};
use super::command::Command;
use super::theme::GAP;
use super::widgets::{failure, placeholder, spinner, within};
use super::{icons, is_noticeable, page, remedies};

use crate::app::{Painted, Session, Shown};
use crate::postprocess::Content;
use crate::preprocess::Size;
use crate::util::choice::Choice;

const OUTDATED_OPACITY: f32 = 0.4;

#[derive(Default)]
pub struct ResultPage {
    pub camera: Camera,
    /// For a plain tensor, whose cells have no place in the picture.
    pub tensor_camera: Camera,
    /// Zoom and pan carry over only to a picture of the same size.
    picture_size: Option<Size>,
    wipe: Wipe,
    boxes: boxes::BoxesView,
}

impl ResultPage {
    pub fn ui(&mut self, ui: &mut Ui, session: &mut Session) {
        if let Err(error) = session.setup() {
            return failure(ui, error, |ui| {
                if Command::ResetRecipe.is_available(session) {
                    Command::ResetRecipe.button(ui)
                }
            });
        }
        let has_picture = session.gallery.selected().is_some();
        if !has_picture && session.tensor_on_show().is_none() {
            return page::invite_pictures(ui);
        }
        let frame = Frame::new().inner_margin(Margin { top: GAP as i8, ..Margin::ZERO });
        Panel::bottom("findings").frame(frame).show_separator_line(false).show(ui, |ui| {
            if let Some(fix) = findings::show(ui, session.findings().as_deref()) {
                session.choices.mend(&fix);
            }
        });
        let pipeline = &session.pipeline;
        let shown = pipeline.shown().filter(|_| pipeline.error().is_none());

        let [picture, input, result] =
            pane::arrange(ui.available_rect_before_wrap(), ui.ctx().content_rect().height());
        let staged = pipeline.staged().map(|staged| &**staged);
        let size = staged.map(|staged| staged.decoded.picture.size());
        if std::mem::replace(&mut self.picture_size, size) != size {
            self.camera = Camera::default();
        }
        if has_picture {
            sources::picture(ui, picture, &mut self.camera, staged);
            sources::input(
                ui,
                input,
                &mut self.camera,
                staged.and_then(|staged| staged.fed.as_ref().ok()),
            );
        }
        let result = if has_picture { result } else { result.union(picture) };
        self.result(ui, result, session, shown.map(|shown| &**shown));
        if self.camera.is_zoomed() || self.tensor_camera.is_zoomed() {
            let header =
                result.with_max_y(result.top() + pane::HEADER).with_min_x(result.left() + 72.0);
            Command::ZoomToFit.quiet_button(&mut within(
                ui,
                header,
                Layout::left_to_right(Align::Center),
            ));
        }
        self.camera.end_frame(ui);
        self.tensor_camera.end_frame(ui);
    }

    fn result(&mut self, ui: &mut Ui, rect: Rect, session: &Session, shown: Option<&Shown>) {
        let title = shown.map_or("Result", |shown| shown.outcome.answer.decoding.view.label());
        let output = shown.map(|shown| shown.outcome.output());
        let detail = output.map(|output| format!("{} · {:?}", output.name, output.tensor));
        let waited = session.pipeline.waited();
        pane(ui, rect, title, &detail.unwrap_or_default(), |ui| {
            match (shown, session.pipeline.error()) {
                (Some(shown), _) => {
                    if is_noticeable(ui, waited) {
                        ui.multiply_opacity(OUTDATED_OPACITY);
                    }
                    return self.content(ui, session, shown);
                }
                (None, Some(error))
                    if session.setup().is_ok_and(|setup| {
                        setup.preprocessor.check_extra_inputs().as_ref() == Err(error)
                    }) =>
                {
                    placeholder(ui, icons::INFO, None, |ui| {
                        ui.strong(&error.cause);
                        ui.label("Give values under Further inputs, at the right.");
                    });
                }
                (None, Some(error))
                    if session.pipeline.shown().is_some_and(|shown| {
                        shown.outcome.content().as_ref().err() == Some(error)
                    }) =>
                {
                    failure(ui, error, |ui| {
                        Command::ResetDecoding.button(ui);
                        if session.choices.decoding.output_layout.is_some() {
                            Command::ShowReshaped.quiet_button(ui);
                        }
                    })
                }
                (None, Some(error)) => {
                    failure(ui, error, |ui| remedies::show(ui, error, Command::Retry))
                }
                (None, None) if session.model().is_none() && session.tensor_on_show().is_none() => {
                    invite_model(ui, session)
                }
                (None, None) => first_run(ui, waited),
            }
            Footer::None
        });
    }

    fn content(&mut self, ui: &mut Ui, session: &Session, shown: &Shown) -> Footer {
        let outcome = &shown.outcome;
        match (&outcome.answer.content, &shown.painted) {
            (Ok(Content::Classes(found)), _) => classes::show(ui, outcome, found),
            (Ok(Content::Mask(found)), Painted::Mask { fill, outline }) => {
                mask::show(ui, &mut self.camera, shown, found, [fill, outline], session.mask_style)
            }
            (Ok(Content::Image(found)), Painted::Image { before, after }) => generated::show(
                ui,
                &mut self.camera,
                &mut self.wipe,
                outcome,
                found,
                [before, after],
            ),
            (Ok(Content::Boxes(found)), _) => self.boxes.ui(ui, &mut self.camera, shown, found),
            (Ok(Content::Tensor(found)), Painted::Heat(heat)) => {
                plain::show(ui, [&mut self.camera, &mut self.tensor_camera], outcome, found, heat)
            }
            _ => Footer::None,
        }
    }
}

fn invite_model(ui: &mut Ui, session: &Session) {
    if session.loading().is_none_or(|loading| loading.error.is_some()) {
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
