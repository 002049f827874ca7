//! An embedding among those of the other open pictures: a matrix of cosines, and the nearest.

use egui::{Align, Align2, Layout, Rect, RichText, ScrollArea, Sense, Ui, Vec2, WidgetInfo, vec2};

use super::pane::with_list;
use crate::app::{GalleryRequest, Workspace};
use crate::postprocess::Similarities;
use crate::postprocess::colours::{self, ColourMap};
use crate::preprocess::PictureSource;
use crate::ui::canvas::thumbnail;
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::theme::{self, GAP, ROW, palette};
use crate::ui::widgets::{line, name_line, next_row, placeholder, progress, tile, within};
use crate::util::text;

/// Of more pictures than this, the matrix has the selected one and its nearest.
const MOST_IN_MATRIX: usize = 16;
const MOST_LISTED: usize = 50;
const LIST_SIZE: Vec2 = vec2(220.0, 4.0 * ENTRY_HEIGHT);
const ENTRY_HEIGHT: f32 = 36.0;
const LARGEST_CELL: f32 = 72.0;
/// A smaller cell has no room for its number.
const ROOM_FOR_NUMBER: f32 = 32.0;

/// Returns a line about what the pointer is on.
pub fn show(ui: &mut Ui, workspace: &Workspace) -> Option<String> {
    let similarities = match workspace.batch_run().and_then(|run| run.ending()) {
        Some(Ok(tally)) if workspace.gallery.pictures().len() > 1 => &tally.similarities,
        _ => {
            invite(ui, workspace);
            return None;
        }
    };
    let nearest = similarities.nearest(workspace.gallery.position(), MOST_LISTED);
    let [matrix_space, list_space] = with_list(ui.available_rect_before_wrap(), LIST_SIZE);
    list(&mut within(ui, list_space, Layout::default()), workspace, &nearest);

    let mut shown = similarities.positions();
    if shown.len() > MOST_IN_MATRIX {
        let others = nearest.iter().map(|&(position, _)| position);
        shown = [workspace.gallery.position()].into_iter().chain(others).collect();
        shown.truncate(MOST_IN_MATRIX);
    }
    matrix(ui, matrix_space, workspace, similarities, &shown)
}

fn invite(ui: &mut Ui, workspace: &Workspace) {
    placeholder(ui, icons::COLUMNS, None, |ui| match workspace.batch_run() {
        _ if workspace.gallery.pictures().len() < 2 => {
            ui.label("An embedding means something only beside others. Add more pictures.");
            Command::AddPictures.primary_button(ui);
        }
        Some(run) if run.ending().is_none() => {
            let [done, total] = run.progress().map(text::grouped);
            ui.weak(format!("Running the pictures: {done} of {total}"));
            progress(ui, 160.0, run.share());
        }
        _ => {
            ui.label("Run all the pictures to see which are alike.");
            if Command::RunAll.is_available(workspace) {
                Command::RunAll.primary_button(ui);
            }
        }
    });
}

fn list(ui: &mut Ui, workspace: &Workspace, nearest: &[(usize, f32)]) {
    let mut heading = within(ui, next_row(ui, ROW), Layout::left_to_right(Align::Center));
    line(&mut heading, theme::note("Nearest, by cosine"));
    ui.add_space(ROW);
    ui.spacing_mut().item_spacing.y = 0.0;
    let area = ScrollArea::vertical().min_scrolled_height(0.0).auto_shrink(false);
    area.show_rows(ui, ENTRY_HEIGHT, nearest.len(), |ui, ranks| {
        for &(position, cosine) in &nearest[ranks] {
            let source = &workspace.gallery.pictures()[position];
            let name = &workspace.gallery.name(position).short;
            let spoken = format!("Near: {name}");
            let response = tile(ui, next_row(ui, ENTRY_HEIGHT), &spoken, false, |ui| {
                let (rect, _) =
                    ui.allocate_exact_size(Vec2::splat(ENTRY_HEIGHT - GAP), Sense::hover());
                picture(ui, rect, workspace, source);
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    ui.label(RichText::new(format!("{cosine:.3}")).strong());
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        name_line(ui, name, theme::small());
                    });
                });
            });
            if response.on_hover_text("Select this picture").clicked() {
                workspace.ask(GalleryRequest::Select(position));
            }
        }
    });
}

/// The pictures head its rows and columns. A click selects the picture of a row.
fn matrix(
    ui: &mut Ui,
    space: Rect,
    workspace: &Workspace,
    similarities: &Similarities,
    shown: &[usize],
) -> Option<String> {
    let pictures = workspace.gallery.pictures();
    let count = shown.len() as f32 + 1.0;
    let side = (space.size().min_elem() / count).clamp(1.0, LARGEST_CELL);
    let whole = Rect::from_center_size(space.center(), Vec2::splat(side * count));
    let cell = |column: usize, row: usize| {
        let corner = whole.min + side * vec2(column as f32, row as f32);
        Rect::from_min_size(corner, Vec2::splat(side)).shrink(1.0)
    };
    let response = ui.interact(whole, ui.scope_id().with("cosines"), Sense::CLICK);
    response.widget_info(|| WidgetInfo::labeled(egui::Role::Image, true, "The cosines"));

    let mut pointed = None;
    for (row, &first) in (1..).zip(shown) {
        for heading in [cell(0, row), cell(row, 0)] {
            picture(ui, heading.shrink(2.0), workspace, &pictures[first]);
        }
        for (column, &second) in (1..).zip(shown) {
            let rect = cell(column, row);
            let cosine = similarities.cosine(first, second).unwrap_or(f32::NAN);
            let colour = ColourMap::Viridis.colour(cosine, [0.0, 1.0]);
            ui.painter().rect_filled(rect, 3.0, theme::colour(colour));
            if side >= ROOM_FOR_NUMBER {
                let ink = theme::colour(colours::ink_on(colour));
                let number = format!("{cosine:.2}");
                ui.painter().text(
                    rect.center(),
                    Align2::CENTER_CENTER,
                    number,
                    theme::small(),
                    ink,
                );
            }
            if response.hover_pos().is_some_and(|pointer| rect.expand(1.0).contains(pointer)) {
                pointed = Some((first, second, cosine));
            }
        }
        if first == workspace.gallery.position() {
            let own_row = cell(0, row).union(cell(shown.len(), row));
            let stroke = egui::Stroke::new(2.0, palette(ui).accent);
            ui.painter().rect_stroke(own_row, 4.0, stroke, egui::StrokeKind::Outside);
        }
    }

    let (first, second, cosine) = pointed?;
    if response.clicked() {
        workspace.ask(GalleryRequest::Select(first));
    }
    Some(format!(
        "{} and {}     cosine {cosine:.4}",
        workspace.gallery.name(first).short,
        workspace.gallery.name(second).short
    ))
}

fn picture(ui: &Ui, rect: Rect, workspace: &Workspace, source: &PictureSource) {
    if let Some(Ok(drawable)) = workspace.gallery.thumbnail(source) {
        thumbnail(ui, rect, &drawable);
    }
}
