//! The Tensors page: how each input and output lies in memory, and where any one value is.

mod bytes;
mod facts;

use egui::{Align, Frame, Layout, Margin, Panel, Rect, ScrollArea, Ui, vec2};

use super::canvas::{Camera, Canvas, Surface};
use super::icons;
use super::result::pane::{Footer, pane};
use super::theme::GAP;
use super::widgets::{
    Field, card, error_text, menu_entry, menu_of, page_placeholder, placeholder, slider, spinner,
    within,
};
use crate::app::{DrawnTensor, MemoryMap, OpenModel, Workspace};
use crate::model::TensorInfo;
use crate::postprocess::readout;
use crate::preprocess::Size;
use crate::tensor::{Addressing, Tensor};
use crate::util::text;

const FACTS_WIDTH: f32 = 320.0;
/// The slider's end where the model sets none.
const USUAL_BATCH_LIMIT: usize = 64;

#[derive(Default)]
pub struct MemoryPage {
    pub camera: Camera,
    name: String,
    channel: usize,
    batch: Option<usize>,
    shows_reshaped: bool,
    /// It stays when the pointer leaves, so that the formula can be read and copied.
    cell: Option<[usize; 2]>,
}

/// One tensor at the batch that is asked about, and the value that is pointed at.
struct Located<'a> {
    info: &'a TensorInfo,
    /// The selected picture's item.
    tensor: &'a Tensor,
    drawn: &'a DrawnTensor,
    addressing: Addressing,
    /// The selected picture's place in the batch, if the tensor has one.
    item: Option<usize>,
    cell: [usize; 2],
    channel_names: Vec<String>,
}

impl MemoryPage {
    pub fn show_reshaped(&mut self, name: &str) {
        *self = Self { name: name.to_owned(), shows_reshaped: true, ..Self::default() };
    }

    pub fn ui(&mut self, ui: &mut Ui, workspace: &Workspace, open: &OpenModel) {
        let info = open.model.info();
        let all = || info.inputs.iter().chain(&info.outputs);
        if all().all(|tensor| tensor.name != self.name) {
            self.name = workspace
                .setup()
                .map(|setup| setup.preprocessor.input.tensor.name.clone())
                .unwrap_or_default();
        }
        let pipeline = &workspace.pipeline;
        if let Some(error) =
            workspace.setup().err().or(pipeline.error()).filter(|_| pipeline.result().is_none())
        {
            return page_placeholder(
                ui,
                icons::WARNING_CIRCLE,
                "There is no run to look into",
                |ui| error_text(ui, error),
            );
        }
        let map =
            pipeline.result().and_then(|result| open.memory_map(result, &self.name, self.channel));
        let Some((map, tensor)) = map
            .as_ref()
            .and_then(|map| Some((map, all().find(|tensor| tensor.name == map.key.name)?)))
        else {
            return placeholder(ui, "", None, spinner);
        };
        let batches = batches(map);
        let usual = workspace
            .choices()
            .batch
            .unwrap_or(workspace.gallery.pictures().len())
            .clamp(batches[0], batches[1]);
        let batch = self.batch.unwrap_or(usual).clamp(batches[0], batches[1]);
        let located = self.locate(map, tensor, batch, workspace.gallery.position() % batch);

        if let Some(located) = &located {
            let frame = Frame::new().inner_margin(Margin { top: GAP as i8, ..Margin::ZERO });
            Panel::bottom("bytes").frame(frame).show_separator_line(false).show(ui, |ui| {
                card(ui).show(ui, |ui| bytes::show(ui, located, self.channel));
            });
        }
        let space = ui.available_rect_before_wrap();
        let (left, right) =
            space.split_left_right_at_x(space.left() + FACTS_WIDTH.min(space.width() * 0.55));
        card(ui).show(&mut within(ui, left, Layout::top_down(Align::Min)), |ui| {
            ui.set_min_size(ui.available_size());
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                self.choose_tensor(ui, all());
                if batches[0] < batches[1] {
                    Field::new("Batch", "The batch to work the offsets out for").edit(
                        ui,
                        &mut self.batch,
                        usual,
                        |ui, name, value| {
                            slider(ui, name, value, batches[0]..=batches[1]);
                        },
                    );
                }
                if let Some(located) = &located {
                    self.options(ui, located);
                    facts::show(ui, located, info, map.key.result.outcome.inference.profile);
                }
            });
        });
        self.canvases(ui, right.with_min_x(right.left() + GAP), located.as_ref());
        self.camera.end_frame(ui);
    }

    fn locate<'a>(
        &self,
        map: &'a MemoryMap,
        info: &'a TensorInfo,
        batch: usize,
        item: usize,
    ) -> Option<Located<'a>> {
        let tensor = map.tensor()?;
        let drawn = map.drawn.as_ref()?;
        let preprocessor = &map.key.result.setup.preprocessor;
        let first = info
            .shape
            .first()
            .filter(|_| preprocessor.input.has_batch_axis() && tensor.shape().first() == Some(&1));
        let is_batched = first.is_some_and(|first| {
            first.fixed().is_none() || *first == preprocessor.input.tensor.shape[0]
        });
        let mut shape = tensor.shape().to_vec();
        if is_batched {
            shape[0] = batch;
        }
        let [x, y] = self.cell.unwrap_or([20, 10]);
        let grid = drawn.grid;
        let channel_names = if info.name == preprocessor.input.tensor.name {
            preprocessor.recipe.channels.names().iter().map(ToString::to_string).collect()
        } else {
            (0..grid.channels).map(|channel| channel.to_string()).collect()
        };
        Some(Located {
            info,
            tensor,
            drawn,
            addressing: Addressing { dtype: info.dtype, shape, format: info.format },
            item: is_batched.then_some(item),
            cell: [x.min(grid.width - 1), y.min(grid.height - 1)],
            channel_names,
        })
    }

    fn choose_tensor<'a>(&mut self, ui: &mut Ui, all: impl Iterator<Item = &'a TensorInfo>) {
        let before = self.name.clone();
        Field::new("Tensor", "The input or output to look into").show(ui, false, |ui| {
            menu_of(ui, "Tensor", &before, |ui| {
                for tensor in all {
                    menu_entry(ui, &mut self.name, tensor.name.clone(), &tensor.name);
                }
            });
        });
        if self.name != before {
            self.camera = Camera::default();
            self.channel = 0;
        }
    }

    fn options(&mut self, ui: &mut Ui, located: &Located) {
        let channels = located.drawn.grid.channels;
        if channels > 1 && channels != 3 {
            Field::new("Channel", "The channel to draw")
                .show(ui, false, |ui| slider(ui, "Channel", &mut self.channel, 0..=channels - 1));
        }
        if channels > 1 {
            ui.checkbox(&mut self.shows_reshaped, "Show it reshaped, not transposed")
                .on_hover_text(
                    "What a program sees that takes the channels to be at the other end",
                );
        }
    }

    fn canvases(&mut self, ui: &mut Ui, rect: Rect, located: Option<&Located>) {
        let Some(Located { tensor, drawn, info, .. }) = located else {
            return pane(ui, rect, &self.name, "", |_| {
                Footer::Caption("It is empty for this picture.".into())
            });
        };
        let grid = drawn.grid;
        let reshaped = drawn.reshaped.as_ref().filter(|_| self.shows_reshaped);
        let surface = Surface::of_picture(Size::new(grid.width, grid.height));
        let (first, second) = match reshaped {
            None => (rect, rect),
            Some(_) if rect.aspect_ratio() > 1.0 => rect.split_left_right_at_fraction(0.5),
            Some(_) => rect.split_top_bottom_at_fraction(0.5),
        };
        let gap = if rect.aspect_ratio() > 1.0 { vec2(GAP, 0.0) } else { vec2(0.0, GAP) };
        pane(ui, first, &text::elided(&info.name, 24), &text::shape(tensor.shape()), |ui| {
            let canvas = Canvas::new(ui, "The values", &mut self.camera, surface);
            canvas.layer(&drawn.drawable, 1.0);
            canvas.annotate(|cell| readout::values_at(tensor, grid, cell));
            self.cell = canvas.pointed.or(self.cell);
            Footer::Caption("Point at a value to see where it is.".into())
        });
        if let Some(reshaped) = reshaped {
            let claimed =
                text::shape(&crate::tensor::Grid { layout: grid.layout.other(), ..grid }.shape());
            pane(
                ui,
                Rect::from_min_max(second.min + gap, second.max),
                "Reshaped",
                &claimed,
                |ui| {
                    Canvas::new(ui, "The reshaped values", &mut self.camera, surface)
                        .layer(reshaped, 1.0);
                    Footer::Caption("The same bytes, only given another shape.".into())
                },
            );
        }
    }
}

/// The least and the most pictures in a run, within the profile that was used.
fn batches(map: &MemoryMap) -> [usize; 2] {
    let preprocessor = &map.key.result.setup.preprocessor;
    let inference = &map.key.result.outcome.inference;
    let profiles = preprocessor.input.limits(preprocessor.recipe.layout);
    let limits = profiles.into_iter().find(|limits| limits.profile == inference.profile);
    let most = limits.map(|limits| *limits.batch.end()).filter(|&most| most != usize::MAX);
    [inference.batch, most.unwrap_or(USUAL_BATCH_LIMIT).max(inference.batch)]
}
