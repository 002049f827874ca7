//! Dragging a rectangle over the picture, to feed only that part.

use egui::{Align2, CursorIcon, Id, Key, Pos2, Rect, Sense, Ui, WidgetInfo, vec2};

use super::sources;
use crate::app::{LiveInput, Workspace};
use crate::preprocess::{Region, Size};
use crate::ui::canvas::{Camera, Canvas, Surface, extent};
use crate::ui::theme::GAP;

/// A smaller rectangle on the screen is a slip of the hand.
const LEAST_SIDE: f32 = 4.0;

/// Returns whether the user is done, with a region or without.
pub fn drag(ui: &mut Ui, workspace: &Workspace, camera: &mut Camera, input: &LiveInput) -> bool {
    let size = input.picture.picture.size();
    let canvas = Canvas::new(ui, "The picture", camera, Surface::of_picture(size));
    canvas.picture(ui, &input.picture.drawable);
    if let Ok(preview) = &input.preview {
        sources::mark_crop(&canvas, &preview.preprocessed.fitted.placement);
    }
    let top = canvas.visible().center_top() + vec2(0.0, 1.5 * GAP);
    canvas.write(top, Align2::CENTER_TOP, "Drag over the part to feed. Esc leaves it as it is.");

    let id = Id::unique("region");
    let response =
        ui.interact(canvas.response.rect, id, Sense::DRAG).on_hover_cursor(CursorIcon::Crosshair);
    response.widget_info(|| WidgetInfo::labeled(egui::Role::Canvas, true, "The region"));
    // The place where a press began is forgotten as the button comes up.
    if let Some(start) = ui.input(|input| input.pointer.press_origin()) {
        ui.data_mut(|data| data.insert_temp(id, start));
    }
    let start: Option<Pos2> = ui.data(|data| data.get_temp(id));
    if let Some((start, end)) = start.zip(response.interact_pointer_pos()) {
        let on_screen = Rect::from_two_pos(start, end);
        canvas.outline(on_screen);
        let region = pixels_in(canvas.screen_from_cell.inverse().transform_rect(on_screen), size);
        if let Some(region) =
            region.filter(|_| response.drag_stopped() && on_screen.size().min_elem() >= LEAST_SIDE)
        {
            workspace.choose(move |choices| choices.recipe.region = Some(region));
            return true;
        }
    }
    ui.input(|input| input.key_pressed(Key::Escape))
}

fn pixels_in(rect: Rect, picture: Size) -> Option<Region> {
    let [min, max] = [rect.min, rect.max]
        .map(|corner| corner.round().clamp(Pos2::ZERO, extent(picture).to_pos2()));
    let size = Size::new((max.x - min.x) as usize, (max.y - min.y) as usize);
    Region { corner: [min.x as usize, min.y as usize], size }.inside(picture)
}
