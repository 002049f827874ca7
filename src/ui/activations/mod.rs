//! The Activations page: each node's values, and the one at which float16 or another model departs.

mod charts;
mod list;
mod verdict;
mod viewer;

use egui::{Sides, Ui, vec2};

use self::list::NodeList;
use self::viewer::Viewer;
use super::command::Command;
use super::compare::close_other_button;
use super::theme::{self, GAP, ROW};
use super::widgets::{card, error_text, line, page_placeholder, progress, segments, spinner};
use super::{icons, remedies};
use crate::app::{Comparand, Inside, InsideRequest, OpenModel, Workspace};
use crate::model::ModelSource;
use crate::model::nodes::NodeId;
use crate::session::layers::LayerStudy;
use crate::util::Shared;
use crate::util::choice::Choice;

const SEGMENT_WIDTH: f32 = 100.0;
const CHARTS_HEIGHT: [f32; 2] = [128.0, 190.0];
/// The list of nodes gets this share of the width.
const LIST_SHARE: f32 = 0.56;

#[derive(Default)]
pub struct ActivationsPage {
    pub viewer: Viewer,
    list: NodeList,
    /// The selection was made in this study.
    study: Option<Shared<LayerStudy>>,
    selected: NodeId,
}

impl ActivationsPage {
    pub fn ui(&mut self, ui: &mut Ui, workspace: &Workspace, open: &OpenModel) {
        let Some(subject) = open.inside_subject(workspace.choices(), &workspace.gallery) else {
            return invite_onnx_file(ui, open);
        };
        let inside = &open.inside;
        toolbar(ui, workspace, open, &subject.onnx_file, subject.other.as_ref());
        ui.add_space(GAP / 2.0);
        let Some(job) = inside.job().filter(|_| inside.is_current(Some(&subject))) else {
            return workspace.ask(InsideRequest::Run);
        };
        match job.result() {
            Some(Ok(study)) => self.results(ui, inside, study),
            Some(Err(error)) => {
                page_placeholder(ui, icons::WARNING_CIRCLE, "The nodes were not run", |ui| {
                    error_text(ui, error);
                    remedies::show(ui, error, Command::RetryLayers);
                })
            }
            None => page_placeholder(ui, icons::CPU, "Looking inside", |ui| {
                let now = job.progress();
                match now.share {
                    Some(share) => progress(ui, 200.0, share),
                    None => spinner(ui),
                }
                ui.weak(now.doing);
                Command::Cancel.quiet_button(ui);
            }),
        }
        self.viewer.camera.end_frame(ui);
    }

    fn results(&mut self, ui: &mut Ui, inside: &Inside, study: &Shared<LayerStudy>) {
        verdict::show(ui, inside, study);
        let Some(last) = study.graph.nodes().len().checked_sub(1) else { return };
        if self.study.replace(study.clone()).as_ref() != Some(study) {
            let is_computed =
                |id: &NodeId| study.graph.is_activation(study.graph.node(*id).output());
            let kept = (self.selected..=last).find(is_computed);
            self.selected = study.culprit().or(kept).unwrap_or(0);
            self.list.reveal();
        }

        let space = ui.available_rect_before_wrap().expand(GAP / 2.0);
        let height = (space.height() * 0.28).clamp(CHARTS_HEIGHT[0], CHARTS_HEIGHT[1]);
        let (left, viewer) = space.split_left_right_at_fraction(LIST_SHARE);
        let (charts, list) = left.split_top_bottom_at_y(space.top() + height);
        let before = self.selected;
        charts::show(ui, charts, study, &mut self.selected);
        self.viewer.ui(ui, viewer.shrink(GAP / 2.0), inside, study, &mut self.selected);
        if self.selected != before {
            self.list.reveal();
        }
        self.list.ui(ui, list.shrink(GAP / 2.0), study, &mut self.selected);
        if self.selected != before {
            self.viewer.camera = Default::default();
            ui.ctx().request_repaint();
        }
    }
}

fn toolbar(
    ui: &mut Ui,
    workspace: &Workspace,
    open: &OpenModel,
    onnx_file: &ModelSource,
    other: Option<&ModelSource>,
) {
    let available = Vec::from_iter(
        Comparand::ALL.iter().copied().filter(|&own| own != Comparand::Other || other.is_some()),
    );
    let current =
        Some(open.inside.comparand).filter(|own| available.contains(own)).unwrap_or_default();
    let left = |ui: &mut Ui| {
        let mut comparand = current;
        let size = vec2(SEGMENT_WIDTH * available.len() as f32, ROW);
        ui.allocate_ui(size, |ui| segments(ui, "Compare with", &mut comparand, &available));
        if comparand != current {
            workspace.ask(InsideRequest::CompareWith(comparand));
        }
        let against = other.filter(|_| current == Comparand::Other);
        let against = against.map(|other| format!(", against {}", other.name_beside(onnx_file)));
        line(
            ui,
            theme::note(format!(
                "The nodes of {}{}",
                onnx_file.name(),
                against.unwrap_or_default()
            )),
        );
    };
    let right = |ui: &mut Ui| {
        if open.comparing.other_model().is_some() {
            close_other_button(ui, workspace);
        }
        Command::CompareAgainst.button(ui);
    };
    card(ui)
        .inner_margin(GAP)
        .show(ui, |ui| Sides::new().height(ROW).shrink_left().show(ui, left, right));
}

fn invite_onnx_file(ui: &mut Ui, open: &OpenModel) {
    page_placeholder(ui, icons::CUBE, "An engine shows only its outputs", |ui| {
        ui.weak("To look inside, open the ONNX file that it was built from as the other model.");
        ui.add_space(GAP);
        if open.comparing.is_loading() {
            spinner(ui);
        } else {
            Command::CompareAgainst.primary_button(ui);
        }
    });
}
