use egui::{
    Align, Color32, Layout, RichText, ScrollArea, Sense, Stroke, StrokeKind, Ui, Vec2, vec2,
};

use super::pane::Footer;
use super::readout;
use crate::read::Mask;
use crate::read::paint::{self, MaskStyle};
use crate::session::Outcome;
use crate::session::live::{Drawable, Shown};
use crate::ui::canvas::{Camera, Canvas, Surface};
use crate::ui::theme::{self, GAP, palette};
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
    let (space, decoded) = (ui.available_rect_before_wrap(), &shown.staged.decoded);
    let (view, legend_rect) = if space.aspect_ratio() > 1.4 {
        let (view, rest) = space.split_left_right_at_x(space.right() - LEGEND_ENTRY.x - 2.0 * GAP);
        (view, rest.with_min_x(rest.left() + 2.0 * GAP))
    } else {
        let (view, rest) =
            space.split_top_bottom_at_y(space.bottom() - 2.0 * LEGEND_ENTRY.y - 2.0 * GAP);
        (view, rest.with_min_y(rest.top() + GAP))
    };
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
        let reading = &shown.outcome.answer.reading;
        let rule = match mask.grid.channels {
            1 if reading.class_numbers => "class numbers".to_owned(),
            1 => format!("class 1 above {}", reading.threshold),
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
        1 => vec![(format!("{}, from", outcome.labels.name(mask.class_at(cell).into())), value(0))],
        _ => classes
            .iter()
            .take(RIVALS)
            .map(|&class| (outcome.labels.name(class), value(class)))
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
            swatch(&mut row, class);
            row.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.label(RichText::new(text::percent(share)).small());
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    if outcome.labels.get(class).is_some() {
                        ui.label(theme::note(class.to_string()));
                    }
                    line(ui, RichText::new(outcome.labels.name(class)).small().strong());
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

/// Hollow for the background, which is left clear.
fn swatch(ui: &mut Ui, class: usize) {
    let (rect, _) = ui.allocate_exact_size(Vec2::splat(10.0), Sense::hover());
    match paint::class_colour(class) {
        Some([red, green, blue]) => {
            ui.painter().rect_filled(rect, 3.0, Color32::from_rgb(red, green, blue))
        }
        None => ui.painter().rect_stroke(
            rect,
            3.0,
            Stroke::new(1.0, palette(ui).weak),
            StrokeKind::Inside,
        ),
    };
}
