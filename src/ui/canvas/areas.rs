//! Areas drawn as shapes, for when an image of them would be too coarse or would show them all.

use std::ops::Range;

use egui::emath::RectTransform;
use egui::{Mesh, Pos2, Rect, Vec2, pos2, vec2};

use super::{Canvas, extent, spans, square};
use crate::postprocess::Areas;
use crate::ui::theme;

const LINE_WIDTH: f32 = 1.5;
/// From this many points a cell, the outline's own image would hide the edge that it marks.
const THIN_FROM: f32 = 0.9;
/// A mask with more edges in view is noise, and drawing them would slow each frame.
const MOST_EDGES: usize = 60_000;

impl Canvas {
    /// Draws the edges as thin lines just inside their areas, if the view is zoomed in far enough
    /// for that. Returns whether it has.
    pub fn thin_outline(&self, areas: &Areas) -> bool {
        let (screen_from_area, [columns, rows]) = self.visible_part(areas);
        if screen_from_area.scale().x < THIN_FROM {
            return false;
        }
        let mut mesh = Mesh::default();
        for (count, edge) in areas.edges(columns, rows).enumerate() {
            if count == MOST_EDGES {
                return false;
            }
            let cell = screen_from_area.transform_rect(square(edge.cell, 1));
            let outwards = vec2(edge.outwards[0] as f32, edge.outwards[1] as f32);
            let centre = cell.center() + outwards * (cell.size() - Vec2::splat(LINE_WIDTH)) / 2.0;
            let size = LINE_WIDTH * outwards.abs() + cell.size() * outwards.abs().yx();
            mesh.add_colored_rect(Rect::from_center_size(centre, size), theme::colour(edge.colour));
        }
        self.painter.add(mesh);
        true
    }

    /// Fills only the area that stands for one row of the table.
    pub fn area_of_row(&self, areas: &Areas, row: usize, opacity: f32) {
        let Some(colour) = areas.colour_of_row(row) else { return };
        let colour = theme::colour(colour).gamma_multiply(opacity);
        let (screen_from_area, [_, rows]) = self.visible_part(areas);
        let mut mesh = Mesh::default();
        for (columns, y) in areas.runs_of_row(row, rows) {
            let run = Rect::from_min_size(
                pos2(columns.start as f32, y as f32),
                vec2(columns.len() as f32, 1.0),
            );
            mesh.add_colored_rect(screen_from_area.transform_rect(run), colour);
        }
        self.painter.add(mesh);
    }

    fn visible_part(&self, areas: &Areas) -> (RectTransform, [Range<usize>; 2]) {
        let whole = Rect::from_min_size(Pos2::ZERO, extent(areas.size()));
        let screen_from_area = RectTransform::from_to(whole, *self.screen_from_cell.to());
        let visible = screen_from_area.inverse().transform_rect(self.visible());
        (screen_from_area, spans(visible, areas.size(), 1))
    }
}
