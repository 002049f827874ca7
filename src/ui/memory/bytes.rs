//! The pointed value's offset, worked out, and a drawing of the buffer coloured by channel.

use egui::{Align2, Color32, Label, Rect, RichText, Sense, Stroke, Ui, pos2, vec2};

use super::Located;
use crate::postprocess::colours;
use crate::tensor::Layout;
use crate::ui::theme::{self, GAP, palette};
use crate::util::text;

const CHANNELS_LISTED: usize = 3;
const BOX_WIDTH: f32 = 28.0;
/// With more runs of one channel than this, the whole buffer is drawn as stripes.
const MOST_RUNS: usize = 128;

pub(super) fn show(ui: &mut Ui, located: &Located, channel: usize) {
    ui.set_width(ui.available_width());
    ui.spacing_mut().interact_size.y = 0.0;
    let count = located.drawn.grid.channels;
    let first = channel.min(count.saturating_sub(CHANNELS_LISTED));
    let [x, y] = located.cell;
    ui.label(theme::title(format!("The value at x {x}, y {y}")));
    egui::ScrollArea::horizontal().show(ui, |ui| {
        egui::Grid::new("formulas")
            .min_col_width(0.0)
            .min_row_height(0.0)
            .spacing(vec2(2.0 * GAP, GAP / 2.0))
            .show(ui, |ui| {
                for title in ["Index", "Offset: each index × its stride", "Byte", "Value"] {
                    ui.label(theme::note(title));
                }
                ui.end_row();
                for channel in (first..count).take(CHANNELS_LISTED) {
                    formula(ui, located, channel);
                }
            });
    });
    ui.add_space(GAP);
    first_elements(ui, located);
    whole_buffer(ui, located, located.addressing.offset(&located.index(first)));
}

impl Located<'_> {
    fn flat(&self, channel: usize) -> usize {
        self.drawn.grid.offset(self.cell[1] * self.drawn.grid.width + self.cell[0], channel)
    }

    fn index(&self, channel: usize) -> Vec<usize> {
        let mut index = self.tensor.index_of(self.flat(channel));
        if let Some(item) = self.item {
            index[0] = item;
        }
        index
    }

    fn channel_axis(&self) -> Option<usize> {
        let grid = self.drawn.grid;
        let rank = self.addressing.shape.len();
        (grid.channels > 1).then(|| if grid.layout == Layout::Nchw { rank - 3 } else { rank - 1 })
    }

    /// `None` for padding.
    fn channel_at(&self, offset: usize) -> Option<usize> {
        self.channel_axis().map_or(Some(0), |axis| self.addressing.position_at(axis, offset))
    }

    fn colour(&self, ui: &Ui, channel: Option<usize>) -> Color32 {
        let Some(channel) = channel else { return palette(ui).control };
        let name = self.channel_names.get(channel).map(String::as_str);
        let primary = ["R", "G", "B"].iter().position(|primary| Some(*primary) == name);

        let primary = primary.or((self.drawn.grid.channels == 3).then_some(channel));
        primary.map_or(theme::colour(colours::class_colour(channel)), |primary| {
            palette(ui).red_green_blue[primary]
        })
    }
}

fn formula(ui: &mut Ui, located: &Located, channel: usize) {
    let index = located.index(channel);
    let addressing = &located.addressing;
    let cells = [
        RichText::new(format!("{index:?}")).color(located.colour(ui, Some(channel))),
        RichText::new(addressing.formula(&index)).strong(),
        RichText::new(text::grouped(addressing.offset(&index) * addressing.dtype.size())),
        RichText::new(text::value(located.tensor.get(located.flat(channel)))),
    ];
    for cell in cells {
        ui.add(Label::new(cell).extend().selectable(true));
    }
    ui.end_row();
}

fn first_elements(ui: &mut Ui, located: &Located) {
    let size = located.addressing.dtype.size();
    let count =
        ((ui.available_width() / BOX_WIDTH) as usize).min(located.addressing.byte_count() / size);
    ui.label(theme::note(format!("The first {}, by channel", text::counted(count * size, "byte"))));
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 38.0), Sense::hover());
    for offset in 0..count {
        let corner = rect.min + vec2(offset as f32 * BOX_WIDTH, 0.0);
        let own = Rect::from_min_size(corner, vec2(BOX_WIDTH - 2.0, 22.0));
        let channel = located.channel_at(offset);
        let colour = located.colour(ui, channel);
        ui.painter().rect_filled(own, 3.0, colour.gamma_multiply(0.28));
        let byte_width = (own.width() + 1.0) / size as f32;
        for byte in 0..size {
            let left = own.left() + byte as f32 * byte_width;
            ui.painter().rect_filled(
                Rect::from_min_size(pos2(left, own.bottom() - 3.0), vec2(byte_width - 1.0, 3.0)),
                0.0,
                colour,
            );
        }
        // A box has room only for the G of "Grey".
        let name = channel
            .and_then(|channel| located.channel_names.get(channel))
            .map_or("–", |name| name.trim_end_matches("rey"));
        ui.painter().text(
            own.center() - vec2(0.0, 1.0),
            Align2::CENTER_CENTER,
            name,
            theme::small(),
            palette(ui).strong,
        );
        if offset % 3 == 0 {
            ui.painter().text(
                own.left_bottom() + vec2(0.0, 2.0),
                Align2::LEFT_TOP,
                offset * size,
                theme::small(),
                palette(ui).weak,
            );
        }
    }
}

fn whole_buffer(ui: &mut Ui, located: &Located, pointed: usize) {
    let addressing = &located.addressing;
    let bytes = located.addressing.byte_count();
    let length = bytes / addressing.dtype.size();
    let is_planar = addressing.format.channel_axis(addressing.shape.len()).is_none();
    let run = located
        .channel_axis()
        .map_or(length, |axis| if is_planar { addressing.strides()[axis] } else { 1 });
    let runs = (length / run).min(MOST_RUNS);
    ui.label(theme::note(format!("All {}, with the value marked", text::counted(bytes, "byte"))));
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 14.0), Sense::hover());
    let along = |share: f32| rect.left() + share * rect.width();
    for number in 0..runs {
        let span =
            along(number as f32 / runs as f32)..=along((number + 1) as f32 / runs as f32) - 1.0;
        let colour = located.colour(ui, located.channel_at(number * run)).gamma_multiply(0.7);
        ui.painter().rect_filled(
            Rect::from_x_y_ranges(span, rect.y_range().shrink(3.0)),
            1.0,
            colour,
        );
    }
    ui.painter().vline(
        along(pointed as f32 / length as f32),
        rect.y_range(),
        Stroke::new(2.0, palette(ui).strong),
    );
}
