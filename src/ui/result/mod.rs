//! The Result page: the verdict, and under it the model's result, as large as fits.

mod absent;
pub mod card;
pub mod change_key;
mod check;
pub mod colour_scale;
mod grid;
mod list;
pub mod pane;
mod ranking;
mod region;
pub mod scene;
mod similarity;
pub mod sources;
mod timeline;
pub mod verdict;

use egui::{Align, Align2, Key, Label, Layout, Rect, RichText, Ui, vec2};

use self::list::RowList;
use self::pane::{Footer, pane, with_aside, with_list};
use self::verdict::VerdictCard;
use super::canvas::{self, Camera, Canvas, Wipe, extent, zoom};
use super::command::Command;
use super::theme::{self, GAP, RADIUS, ROW, palette};
use super::widgets::{failure, is_held, segments, within};
use super::{is_noticeable, page};
use crate::app::{
    Drawing, DrawnBase, DrawnChanges, DrawnScene, GalleryRequest, LiveInput, LiveResult, TruthView,
    Workspace,
};
use crate::postprocess::Table;
use crate::preprocess::Size;
use crate::util::choice::{Choice, choice};
use crate::util::text;

/// A long caption takes two lines.
const BAR_HEIGHT: f32 = 30.0;
const ARRANGEMENT_WIDTH: f32 = 48.0;
/// The least room for a list in a split view.
const LIST_SIZE: egui::Vec2 = vec2(188.0, 4.0 * ROW);

choice! {
    Arrangement {
        /// The result as large as fits, with the model's input in small
        Single = ("single", "Single"),
        /// The picture, the model's input and the result, with linked zoom (S)
        Split = ("split", "Split"),
        /// The result of every picture in the list (G)
        Grid = ("grid", "Grid"),
    }
}

#[derive(Default)]
pub struct ResultPage {
    pub arrangement: Arrangement,
    pub is_drawing_region: bool,
    pub camera: Camera,
    /// The camera of a scene whose cells have no place in the picture.
    pub unlinked_camera: Camera,
    /// Zoom and pan carry over only to a picture of the same size.
    picture_size: Option<Size>,
    verdict: VerdictCard,
    wipe: Wipe,
    list: RowList,
}

/// A result that has a scene to draw.
#[derive(Clone, Copy)]
struct Drawn<'a> {
    result: &'a LiveResult,
    drawing: &'a Drawing,
    scene: &'a DrawnScene,
    /// If it is set, the scene is its own, and not the result's.
    against_truth: Option<&'a DrawnChanges>,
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
        let size = live_input(workspace).map(|input| input.picture.picture.size());
        if std::mem::replace(&mut self.picture_size, size) != size {
            self.camera = Camera::default();
        }
        let live = workspace.pipeline.result_unless_failed();
        let truth = workspace
            .comparing()
            .zip(live)
            .and_then(|(comparing, result)| comparing.truth_view(result));
        // Above a grid, one picture's score would be taken for that of them all.
        self.verdict.ui(
            ui,
            workspace,
            truth.as_ref().filter(|_| self.arrangement != Arrangement::Grid),
        );

        let all = ui.available_rect_before_wrap();
        let mut space = all.with_max_y(all.bottom() - BAR_HEIGHT - 2.0);
        if let Some(frames) = workspace.gallery.video_at(workspace.gallery.position()) {
            timeline::show(
                ui,
                space.with_min_y(space.bottom() - timeline::HEIGHT),
                workspace,
                &frames,
            );
            space.max.y -= timeline::HEIGHT + GAP;
        }
        let gridded = workspace.model.as_ref().filter(|_| workspace.tensor_on_show().is_none());
        let view = truth
            .as_ref()
            .filter(|own| self.verdict.shows_truth() && !matches!(own.current, Some(Err(_))));
        let against_truth = view.and_then(|own| Drawn::against_truth(own.latest.as_ref()?));
        let drawn =
            against_truth.or(current(workspace).and_then(Drawn::of)).filter(|_| has_picture);
        let footer = match (self.arrangement, drawn, gridded) {
            _ if self.is_drawing_region => {
                let mut ui = within(ui, space, Layout::default());
                let is_done = live_input(workspace)
                    .is_none_or(|input| region::drag(&mut ui, workspace, &mut self.camera, input));
                self.is_drawing_region = !is_done;
                Footer::None
            }
            (Arrangement::Grid, _, Some(open)) => {
                if let Some(position) =
                    grid::show(&mut within(ui, space, Layout::default()), workspace, open)
                {
                    workspace.ask(GalleryRequest::Select(position));
                    self.arrangement = Arrangement::Single;
                }
                Footer::Caption(text::counted(workspace.review.listed().len(), "picture"))
            }
            (Arrangement::Single, Some(drawn), _) => self.single(ui, space, workspace, drawn),
            _ => {
                self.split(ui, space, workspace, against_truth);
                Footer::None
            }
        };
        let bar = all.with_min_y(all.bottom() - BAR_HEIGHT);
        self.bar(
            &mut within(ui, bar, Layout::right_to_left(Align::Center)),
            footer,
            gridded.is_some(),
        );
        self.camera.end_frame(ui);
        self.unlinked_camera.end_frame(ui);
    }

    fn bar(&mut self, ui: &mut Ui, footer: Footer, has_grid: bool) {
        let options = &Arrangement::ALL[..if has_grid { 3 } else { 2 }];
        let size = vec2(ARRANGEMENT_WIDTH * options.len() as f32, ROW);
        ui.allocate_ui(size, |ui| segments(ui, "Arrangement", &mut self.arrangement, options));
        let is_unlinked = self.unlinked_camera.magnification().is_some();
        zoom::controls(ui, if is_unlinked { &self.unlinked_camera } else { &self.camera });
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| footer.show(ui));
    }

    /// The result in all the room, but for the inset and the list.
    fn single(
        &mut self,
        ui: &mut Ui,
        mut space: Rect,
        workspace: &Workspace,
        drawn: Drawn,
    ) -> Footer {
        if drawn.drawing.headline.is_some() {
            let mut top = within(ui, space, Layout::default());
            headline(&mut top, drawn.drawing);
            space.min.y = top.cursor().top();
        }
        let [main, aside] = with_aside(space, extent(drawn.scene.cells));
        let input = live_input(workspace);
        let mut main = within(ui, main, Layout::default());
        let (footer, pointed_row) = if is_held(ui, Key::M) {
            let draw = |ui: &mut Ui| sources::input(ui, &mut self.camera, input);
            (flipped(&mut main, "Model's input", draw), None)
        } else if is_held(ui, Key::O) {
            let draw = |ui: &mut Ui| sources::picture(ui, &mut self.camera, input);
            (flipped(&mut main, "Picture", draw), None)
        } else {
            dim_if_outdated(&mut main, workspace);
            self.scene(&mut main, workspace, drawn)
        };

        ui.painter().rect_filled(aside, RADIUS + 2, palette(ui).panel);
        let aside = aside.shrink(GAP);
        let (inset, key) = if aside.height() > aside.width() {
            aside.split_top_bottom_at_y(
                aside.top() + (aside.width() + ROW).min(aside.height() / 2.0),
            )
        } else {
            aside.split_left_right_at_x(aside.left() + aside.height().max(132.0) + GAP)
        };
        let gap = if aside.height() > aside.width() { vec2(0.0, GAP) } else { vec2(GAP, 0.0) };
        let inset = Rect::from_min_max(inset.min, inset.max - gap);
        let of_inset =
            sources::inset(&mut within(ui, inset, Layout::default()), &mut self.camera, input);
        let mut key = within(ui, key, Layout::default());
        dim_if_outdated(&mut key, workspace);
        self.key(&mut key, drawn, pointed_row);
        of_inset.unwrap_or(footer)
    }

    /// A result with no scene is always shown so, since it has no picture of its own.
    fn split(
        &mut self,
        ui: &mut Ui,
        space: Rect,
        workspace: &Workspace,
        against_truth: Option<Drawn>,
    ) {
        let [picture, input, mut rect] = pane::arrange(space, ui.ctx().content_rect().height());
        let has_picture = workspace.gallery.selected().is_some();
        if !has_picture {
            rect = rect.union(picture);
        }
        let result = current(workspace);
        let title =
            result.map_or("Result", |result| result.outcome.postprocessed.view.value().label());
        let output = result.map(|result| result.outcome.output());
        let detail = output.map(|output| format!("{} · {:?}", output.name, output.tensor));
        pane(ui, rect, title, &detail.unwrap_or_default(), |ui| {
            let Some(result) = result else {
                absent::show(ui, workspace);
                return Footer::None;
            };
            dim_if_outdated(ui, workspace);
            self.prediction(ui, result, workspace, against_truth)
        });
        if has_picture {
            sources::picture_pane(ui, picture, &mut self.camera, live_input(workspace));
            sources::input_pane(ui, input, &mut self.camera, live_input(workspace));
        }
    }

    fn prediction(
        &mut self,
        ui: &mut Ui,
        result: &LiveResult,
        workspace: &Workspace,
        against_truth: Option<Drawn>,
    ) -> Footer {
        let (Ok(drawing), Ok(prediction)) = (&result.drawing, result.outcome.prediction()) else {
            return Footer::None;
        };
        headline(ui, drawing);
        let Some(drawn) = against_truth.or(Drawn::of(result)) else {
            if prediction.direction().is_some() {
                return Footer::of(similarity::show(ui, workspace), || prediction.caption());
            }
            ranking::with_companions(ui, &result.outcome.output().name, drawing);
            return Footer::Caption(prediction.caption());
        };
        if !matches!(drawing.table, Table::List { .. }) && drawn.scene.colour_scale().is_none() {
            return self.scene(ui, workspace, drawn).0;
        }
        let [view, key] = with_list(ui.available_rect_before_wrap(), LIST_SIZE);
        let (footer, pointed_row) =
            self.scene(&mut within(ui, view, Layout::default()), workspace, drawn);
        self.key(&mut within(ui, key, Layout::default()), drawn, pointed_row);
        footer
    }

    /// Returns the line to go under it, and the row of the table that the pointer is on.
    fn scene(
        &mut self,
        ui: &mut Ui,
        workspace: &Workspace,
        drawn: Drawn,
    ) -> (Footer, Option<usize>) {
        let Drawn { result, drawing, scene, against_truth } = drawn;
        let Ok(prediction) = result.outcome.prediction() else { return (Footer::None, None) };
        let is_unlinked = matches!(scene.base, DrawnBase::Heat { covers_input: false, .. });
        let camera = if is_unlinked { &mut self.unlinked_camera } else { &mut self.camera };
        let name = format!("The {}", result.outcome.postprocessed.view.value());
        let surface = scene::surface(scene, result.outcome.preprocessed.fitted.placement);
        let canvas = Canvas::new(ui, &name, camera, surface);
        let rows = if against_truth.is_some() { &[] } else { drawing.table.rows() };
        let under_pointer = scene::pointed_row(&canvas, scene);
        let marked = under_pointer.or(self.list.pointed.filter(|&row| row < rows.len()));

        let paint = |canvas: &Canvas| {
            let picture = &result.input.picture.drawable;
            if against_truth.is_some() {
                scene::paint_changes(ui, canvas, scene, picture, workspace.overlay_style);
            } else {
                scene::paint(ui, canvas, scene, picture, workspace.overlay_style, marked);
            }
            let placement = &result.outcome.preprocessed.fitted.placement;
            if matches!(scene.base, DrawnBase::Picture) {
                sources::mark_crop(canvas, placement);
            }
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
        let detail = marked.and_then(|row| rows.get(row)).map(|row| row.detail.clone());
        let values = canvas.pointed.and_then(|cell| prediction.readout(cell));
        let parts = Vec::from_iter(detail.into_iter().chain(values));
        let pointed_at = (!parts.is_empty()).then(|| parts.join("     "));
        (Footer::of(pointed_at, || prediction.caption()), under_pointer)
    }

    /// The list of a scene's rows, or the key to its colours.
    fn key(&mut self, ui: &mut Ui, drawn: Drawn, pointed_row: Option<usize>) {
        if let Some(changes) = drawn.against_truth {
            self.list.pointed = None;
            return change_key::show(ui, changes);
        }
        if let Some(scale) = drawn.scene.colour_scale() {
            colour_scale::show(ui, scale);
        }
        let marked = pointed_row.or(self.list.pointed);
        self.list.ui(ui, &drawn.drawing.table, marked, pointed_row);
    }
}

impl<'a> Drawn<'a> {
    fn of(result: &'a LiveResult) -> Option<Self> {
        let drawing = result.drawing.as_ref().ok()?;
        Some(Self { result, drawing, scene: drawing.scene.as_ref()?, against_truth: None })
    }

    fn against_truth(view: &'a TruthView) -> Option<Self> {
        let changes = view.changes.as_ref()?;
        Some(Self {
            scene: &changes.scene,
            against_truth: Some(changes),
            ..Self::of(&view.result)?
        })
    }
}

fn current(workspace: &Workspace) -> Option<&LiveResult> {
    workspace.pipeline.result_unless_failed().map(|result| &**result)
}

fn live_input(workspace: &Workspace) -> Option<&LiveInput> {
    // While a video plays, the newest input is ahead of the result that is on show.
    let of_result =
        current(workspace).filter(|_| workspace.playback.is_some()).map(|result| &result.input);
    of_result.or(workspace.pipeline.input()).map(|input| &**input)
}

fn dim_if_outdated(ui: &mut Ui, workspace: &Workspace) {
    if workspace.playback.is_none() && is_noticeable(ui, workspace.pipeline.waited()) {
        ui.multiply_opacity(theme::OUTDATED_OPACITY);
    }
}

fn headline(ui: &mut Ui, drawing: &Drawing) {
    if let Some(headline) = &drawing.headline {
        let text = RichText::new(headline).font(theme::semibold(20.0)).strong();
        ui.add(Label::new(text).truncate().selectable(true));
    }
}

/// Draws something in the result's place, under a name that says what it is.
fn flipped(ui: &mut Ui, name: &str, draw: impl FnOnce(&mut Ui) -> Footer) -> Footer {
    let corner = ui.max_rect().center_top() + vec2(0.0, 1.5 * GAP);
    let footer = draw(ui);
    canvas::write(ui.painter(), corner, Align2::CENTER_TOP, name);
    footer
}
