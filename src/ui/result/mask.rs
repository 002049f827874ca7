use egui::{Align, Layout, RichText, ScrollArea, Sense, Ui, Vec2, vec2};

use super::pane::{Footer, swatch, with_list};
use super::readout;
use crate::app::{Drawable, Shown};
use crate::postprocess::Mask;
use crate::postprocess::paint::{self, MaskStyle};
use crate::session::Outcome;
use crate::ui::canvas::{Camera, Canvas, Surface};
use crate::ui::theme::{self, GAP};
use crate::ui::widgets::{line, within};
use crate::util::text;

const LEGEND_ENTRY: Vec2 = vec2(164.0, 20.0);
const LEGEND_ENTRIES: usize = 100;
/// How many classes' values are read out at a pixel.
const RIVALS: usize = 3;

pub fn show(
    ui: &mut Ui,
    camera: &mut Camera,
    shown: &Shown,
    mask: &Mask,
    [fill, outline]: [&Drawable; 2],
    style: MaskStyle,
) -> Footer {
    let decoded = &shown.staged.decoded;
    let [view, legend_rect] =
        with_list(ui.available_rect_before_wrap(), LEGEND_ENTRY + vec2(0.0, LEGEND_ENTRY.y + GAP));
    let surface = Surface::of_picture(decoded.picture.size());
    let canvas = Canvas::new(&mut within(ui, view, Layout::default()), "The mask", camera, surface);
    canvas.picture(ui, &decoded.drawable);
    canvas.layer(fill, style.opacity);
    if style.outline {
        canvas.layer(outline, 1.0);
    }
    let class_at = |pixel| mask.cell_under(pixel).map(|cell| mask.class_at(cell).to_string());
    canvas.annotate(|pixel| class_at(pixel).into_iter().collect());
    legend(&mut within(ui, legend_rect, Layout::default()), &shown.outcome, mask);

    let cell = canvas.pointed.and_then(|pixel| mask.cell_under(pixel));
    Footer::of(cell.map(|cell| scores_at(&shown.outcome, mask, cell)), || {
        let decoding = &shown.outcome.answer.decoding;
        let rule = match mask.grid.channels {
            1 if decoding.class_numbers => "class numbers".to_owned(),
            1 => format!("class 1 above {}", decoding.threshold),
            channels => format!("the highest of {channels} scores"),
        };
        format!("{}×{} cells · {rule}", mask.grid.width, mask.grid.height)
    })
}

/// The class at one cell of the output, and the raw values that decided it.
fn scores_at(outcome: &Outcome, mask: &Mask, cell: [usize; 2]) -> String {
    let (tensor, grid) = (&outcome.output().tensor, mask.grid);
    let value = |channel| tensor.get(grid.offset(cell[1] * grid.width + cell[0], channel));
    let mut classes: Vec<usize> = (0..grid.channels).collect();
    classes.sort_by(|&a, &b| value(b).total_cmp(&value(a)));
    let rivals: Vec<_> = match grid.channels {
        1 => vec![(
            format!("{}, from", outcome.answer.labels.name(mask.class_at(cell).into())),
            value(0),
        )],
        _ => classes
            .iter()
            .take(RIVALS)
            .map(|&class| (outcome.answer.labels.name(class), value(class)))
            .collect(),
    };
    readout::sentence(cell, rivals.iter().map(|(name, value)| (name.as_str(), text::value(*value))))
}

fn legend(ui: &mut Ui, outcome: &Outcome, mask: &Mask) {
    let entries = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 3.0 * GAP;
        for &(class, share) in mask.shares.iter().take(LEGEND_ENTRIES) {
            let (rect, _) = ui.allocate_exact_size(LEGEND_ENTRY, Sense::hover());
            let mut row = within(ui, rect, Layout::left_to_right(Align::Center));
            row.spacing_mut().item_spacing.x = GAP;
            swatch(&mut row, paint::class_colour(class).map(theme::colour));
            row.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.label(RichText::new(text::percent(share)).small());
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    if outcome.answer.labels.get(class).is_some() {
                        ui.label(theme::note(class.to_string()));
                    }
                    line(ui, RichText::new(outcome.answer.labels.name(class)).small().strong());
                });
            });
        }
        if let Some(more @ 1..) = mask.shares.len().checked_sub(LEGEND_ENTRIES) {
            ui.label(theme::note(format!("and {} more", text::grouped(more))));
        }
    };
    ui.spacing_mut().interact_size.y = LEGEND_ENTRY.y;
    ScrollArea::vertical()
        .auto_shrink(false)
        .min_scrolled_height(0.0)
        .show(ui, |ui| ui.horizontal_wrapped(entries));
}
