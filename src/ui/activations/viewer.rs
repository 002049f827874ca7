//! The selected node: its neighbours, and its values as a picture.

use egui::{Align, Button, Layout, Rect, RichText, Ui, vec2};

use crate::app::{ChannelView, DrawnActivation, Inside};
use crate::model::nodes::NodeId;
use crate::session::layers::LayerStudy;
use crate::ui::canvas::{Camera, Canvas, Surface, zoom};
use crate::ui::result::colour_scale;
use crate::ui::theme::{self, GAP, ROW};
use crate::ui::widgets::{
    card, failure, line, name_line, placeholder, segmented, slider, spinner, within,
};
use crate::util::choice::choice;
use crate::util::text;

const MOST_NEIGHBOURS: usize = 3;
const NEIGHBOUR_CHARACTERS: usize = 26;
const HEAT_OPACITY: f32 = 0.65;
const KEY_HEIGHT: f32 = 52.0;

choice! {
    Arrangement {
        /// Every channel side by side, on one scale
        Channels = ("channels", "Channels"),
        /// One heat map over the picture that the model got
        OverPicture = ("over", "Over the picture"),
    }
}

#[derive(Default)]
pub struct Viewer {
    pub camera: Camera,
    arrangement: Arrangement,
    channel: Option<usize>,
}

impl Viewer {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        inside: &Inside,
        study: &LayerStudy,
        selected: &mut NodeId,
    ) {
        let row = study.row(*selected);
        card(ui).show(&mut within(ui, rect, Layout::top_down(Align::Min)), |ui| {
            ui.set_min_size(ui.available_size());
            ui.spacing_mut().item_spacing.y = GAP / 2.0;
            name_line(ui, row.node.title(), theme::semibold(theme::body().size));
            let tensor =
                row.measured.map(|own| format!(" · {} {}", own.dtype, text::shape(&own.shape)));
            line(ui, theme::note(format!("{}{}", row.node.operator, tensor.unwrap_or_default())));
            neighbours(ui, "Reads", study, study.graph.nodes_before(row.id).collect(), selected);
            neighbours(ui, "Feeds", study, study.graph.nodes_after(row.id).collect(), selected);
            if row.measured.is_some_and(|own| own.stats.count == 0) {
                return placeholder(ui, "", None, |ui| {
                    _ = ui.weak("It is empty for this picture.")
                });
            }

            let view = match self.arrangement {
                Arrangement::Channels => ChannelView::Grid,
                Arrangement::OverPicture => ChannelView::OverPicture(self.channel),
            };
            match inside.activation(row.output, view) {
                Some(Ok(snapshot)) => match (snapshot.current, snapshot.latest) {
                    (Some(Err(error)), _) => failure(ui, &error, |_| {}),
                    (_, Some(drawn)) if drawn.activation.name == row.output => {
                        self.values(ui, &drawn)
                    }
                    _ => placeholder(ui, "", None, spinner),
                },
                Some(Err(error)) => failure(ui, &error, |_| {}),
                None => placeholder(ui, "", None, spinner),
            }
        });
    }

    fn values(&mut self, ui: &mut Ui, drawn: &DrawnActivation) {
        if drawn.covers_input {
            self.controls(ui, drawn.grid.channels);
        }
        let space = ui.available_rect_before_wrap();
        let (view, rest) = space.split_top_bottom_at_y(space.bottom() - KEY_HEIGHT - ROW);
        let (caption, key) = rest.split_top_bottom_at_y(rest.top() + ROW);

        let mut view = ui.new_child(egui::UiBuilder::new().max_rect(view));
        let canvas = Canvas::new(
            &mut view,
            "The activation",
            &mut self.camera,
            Surface::of_picture(drawn.size),
        );
        if drawn.view == ChannelView::Grid {
            canvas.layer(&drawn.heat, 1.0);
        } else {
            canvas.layer(&drawn.picture, 1.0);
            canvas.layer(&drawn.heat, HEAT_OPACITY);
        }
        let tensor = &drawn.activation.tensor;
        canvas.annotate(|cell| {
            Vec::from_iter(drawn.offset_at(cell).map(|at| text::value(tensor.get(at))))
        });

        let mut caption = within(ui, caption, Layout::right_to_left(Align::Center));
        zoom::controls(&mut caption, &self.camera);
        caption.with_layout(Layout::left_to_right(Align::Center), |ui| {
            match canvas.pointed.and_then(|cell| drawn.offset_at(cell)) {
                Some(at) => {
                    let readout =
                        format!("{:?}   {}", tensor.index_of(at), text::value(tensor.get(at)));
                    line(ui, RichText::new(readout).small().strong())
                }
                None => line(ui, theme::note(description(drawn))),
            }
        });
        if drawn.scale.range[0].is_finite() {
            colour_scale::show(&mut within(ui, key, Layout::top_down(Align::Min)), &drawn.scale);
        }
    }

    fn controls(&mut self, ui: &mut Ui, channels: usize) {
        let before = self.arrangement;
        ui.allocate_ui(vec2(ui.available_width().min(260.0), ROW), |ui| {
            segmented(ui, "Draw", &mut self.arrangement)
        });
        if self.arrangement != before {
            self.camera = Camera::default();
        }
        if self.arrangement == Arrangement::OverPicture && channels > 1 {
            ui.horizontal(|ui| {
                let mut is_one = self.channel.is_some();
                ui.checkbox(&mut is_one, "One channel")
                    .on_hover_text("Draw one channel, and not the strongest at each place");
                let mut channel = self.channel.unwrap_or(0).min(channels - 1);
                if is_one {
                    slider(ui, "Channel", &mut channel, 0..=channels - 1);
                }
                self.channel = is_one.then_some(channel);
            });
        }
    }
}

fn description(drawn: &DrawnActivation) -> String {
    let channels = drawn.grid.channels;
    let noun = if drawn.covers_input { "channel" } else { "plane" };
    match drawn.view {
        ChannelView::Grid if drawn.shown < channels => {
            format!("{} of {}", drawn.shown, text::counted(channels, noun))
        }
        ChannelView::Grid => text::counted(channels, noun),
        ChannelView::OverPicture(Some(channel)) => format!("Channel {}", channel.min(channels - 1)),
        ChannelView::OverPicture(None) => "The largest absolute value".to_owned(),
    }
}

fn neighbours(
    ui: &mut Ui,
    title: &str,
    study: &LayerStudy,
    nodes: Vec<NodeId>,
    selected: &mut NodeId,
) {
    if nodes.is_empty() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = GAP / 2.0;
        ui.label(theme::note(title));
        for &id in nodes.iter().take(MOST_NEIGHBOURS) {
            let name = study.graph.node(id).title();
            let button = ui
                .add(Button::new(RichText::new(text::elided(name, NEIGHBOUR_CHARACTERS)).small()));
            if button.accessible_name(format!("Go to {name}")).on_hover_text(name).clicked() {
                *selected = id;
            }
        }
        if let more @ 1.. = nodes.len().saturating_sub(MOST_NEIGHBOURS) {
            ui.label(theme::note(format!("and {more} more")));
        }
    });
}
