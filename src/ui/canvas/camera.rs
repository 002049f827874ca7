//! Zoom, pan and pointer, shared by canvases that show one picture at different sizes and crops.
//!
//! Three spaces meet here: *link* is the upright picture from 0 to 1, *cell* is a canvas's own
//! pixels or values, and *screen* is egui's.

use egui::emath::RectTransform;
use egui::{PointerButton, Pos2, Rect, Response, Ui, Vec2, pos2, vec2};

use crate::preprocess::{Placement, Size};

/// A cell can be made this many points wide, which is room for its values.
const LARGEST_CELL: f32 = 160.0;
/// A surface is stretched to this many points, where a long table would be a hairline.
const THINNEST: f32 = 24.0;
const ZOOM_PER_SCROLLED_POINT: f32 = 1.0 / 200.0;

/// What a canvas shows.
#[derive(Clone, Copy)]
pub struct Surface {
    pub cells: Size,
    /// This is set if the surface covers the model's input rather than the picture.
    placement: Option<Placement>,
}

impl Surface {
    pub fn of_picture(cells: Size) -> Self {
        Self { cells, placement: None }
    }

    pub fn of_input(cells: Size, placement: Placement) -> Self {
        Self { cells, placement: Some(placement) }
    }

    pub fn rect(&self) -> Rect {
        Rect::from_min_size(Pos2::ZERO, extent(self.cells))
    }

    pub fn cell_from_link(&self, link: Pos2) -> Pos2 {
        let along = self.placement.map_or(link.to_vec2(), |placement| {
            let in_picture = link.to_vec2() * extent(placement.picture);
            point(placement.input_from_picture(numbers(in_picture))) / extent(placement.input)
        });
        (along * extent(self.cells)).to_pos2()
    }

    fn link_from_cell(&self, cell: Pos2) -> Pos2 {
        let along = cell.to_vec2() / extent(self.cells);
        let link = self.placement.map_or(along, |placement| {
            let in_input = along * extent(placement.input);
            point(placement.picture_from_input(numbers(in_input))) / extent(placement.picture)
        });
        link.to_pos2()
    }
}

pub fn extent(size: Size) -> Vec2 {
    vec2(size.width as f32, size.height as f32)
}

pub fn point([x, y]: [f64; 2]) -> Vec2 {
    vec2(x as f32, y as f32)
}

fn numbers(point: Vec2) -> [f64; 2] {
    [point.x.into(), point.y.into()]
}

pub struct Camera {
    /// 1 fits each surface into its canvas.
    zoom: f32,
    is_fixed: bool,
    /// The centre and the pointers are in link space.
    centre: Pos2,
    /// This is the last frame's, so that canvases drawn before the hovered one have it too.
    pointer: Option<Pos2>,
    next_pointer: Option<Pos2>,
    /// The screen's pixels for each cell when zoomed to fit, in the first canvas of the last frame.
    fitted_scale: Option<f32>,
    next_fitted_scale: Option<f32>,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            zoom: 1.0,
            is_fixed: false,
            centre: pos2(0.5, 0.5),
            pointer: None,
            next_pointer: None,
            fitted_scale: None,
            next_fitted_scale: None,
        }
    }
}

impl Camera {
    /// The screen's pixels for each cell, if a canvas is on show.
    pub fn magnification(&self) -> Option<f32> {
        Some(self.fitted_scale? * self.zoom)
    }

    /// Zooming out stops at the fit, or at the actual size if that is smaller.
    pub fn zoom_by(&mut self, factor: f32) {
        let least = self.fitted_scale.map_or(1.0, |scale| scale.recip().min(1.0));
        self.zoom = (self.zoom * factor).clamp(least.min(self.zoom), 1e4);
    }

    pub fn zoom_to_actual_size(&mut self) {
        self.zoom = self.fitted_scale.map_or(self.zoom, f32::recip);
    }

    /// Lends a camera that shows the whole of each surface, and shares only this one's pointer.
    pub fn with_overview<T>(&mut self, draw: impl FnOnce(&mut Self) -> T) -> T {
        let mut overview = Self { pointer: self.pointer, is_fixed: true, ..Self::default() };
        let drawn = draw(&mut overview);
        self.next_pointer = self.next_pointer.or(overview.next_pointer);
        drawn
    }

    /// Moves the view by a fifth of its size.
    pub fn pan(&mut self, direction: Vec2) {
        let margin = Vec2::splat(0.5 / self.zoom.max(1.0));
        self.centre = (self.centre + 0.2 * direction / self.zoom)
            .clamp(margin.to_pos2() / 2.0, pos2(1.0, 1.0) - margin / 2.0);
    }

    /// Call this after the last canvas of a frame.
    pub fn end_frame(&mut self, ui: &Ui) {
        if self.pointer != self.next_pointer || self.fitted_scale != self.next_fitted_scale {
            ui.ctx().request_repaint();
        }
        self.pointer = self.next_pointer.take();
        self.fitted_scale = self.next_fitted_scale.take();
    }

    /// The cell under the pointer, whichever linked canvas that is over.
    pub(super) fn pointed_cell(&self, surface: &Surface) -> Option<[usize; 2]> {
        let cell = surface.cell_from_link(self.pointer?);
        let Size { width, height } = surface.cells;
        let is_inside = cell.min(Pos2::ZERO) == Pos2::ZERO
            && (cell.x as usize) < width
            && (cell.y as usize) < height;
        is_inside.then_some([cell.x as usize, cell.y as usize])
    }

    /// The surface never leaves the canvas, and is centred along a side where it is the smaller.
    pub(super) fn screen_from_cell(&self, surface: &Surface, canvas: Rect) -> RectTransform {
        let cells = extent(surface.cells);
        let scale = Vec2::splat((canvas.size() / cells).min_elem() * self.zoom)
            .max(Vec2::splat(THINNEST) / cells);
        let margin = (canvas.size() / scale).min(cells) / 2.0;
        let centre = surface
            .cell_from_link(self.centre)
            .max(margin.to_pos2())
            .min((cells - margin).to_pos2());
        let on_screen =
            Rect::from_min_size(canvas.center() - centre.to_vec2() * scale, cells * scale);
        RectTransform::from_to(surface.rect(), on_screen)
    }

    pub(super) fn steer(&mut self, ui: &Ui, response: &Response, surface: &Surface) {
        let fitted = (response.rect.size() / extent(surface.cells)).min_elem();
        self.next_fitted_scale.get_or_insert(fitted * ui.pixels_per_point());
        let Some(pointer) = response.hover_pos().or(response.interact_pointer_pos()) else {
            return;
        };
        let screen_from_cell = self.screen_from_cell(surface, response.rect);
        let held = screen_from_cell.inverse() * pointer;
        let scale = screen_from_cell.scale();
        self.next_pointer = Some(surface.link_from_cell(held));

        if self.is_fixed {
            return;
        }
        let is_panned = response.dragged_by(PointerButton::Primary)
            || response.dragged_by(PointerButton::Middle);
        let moved = if is_panned { response.drag_delta() } else { Vec2::ZERO };
        let wanted = ui.input(|input| {
            input.zoom_delta() * (input.smooth_scroll_delta().y * ZOOM_PER_SCROLLED_POINT).exp()
        });
        if response.double_clicked() {
            *self = Self::default();
        } else if wanted != 1.0 || moved != Vec2::ZERO {
            let before = self.zoom;
            self.zoom_by(wanted.min((LARGEST_CELL / scale.min_elem()).max(1.0)));
            let from_centre = pointer + moved - response.rect.center();
            self.centre = surface.link_from_cell(held - from_centre / (scale * self.zoom / before));
            ui.ctx().request_repaint();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_of_the_picture_is_found_in_a_crop_of_it() {
        let placement = Placement::crop(Size::new(400, 200), Size::new(100, 100), 1.0);
        let surface = Surface::of_input(Size::new(50, 50), placement);
        let pointed =
            |x, y| Camera { pointer: Some(pos2(x, y)), ..Camera::default() }.pointed_cell(&surface);
        // The crop keeps x from 100 to 300, so 250 is three quarters of the way across.
        assert_eq!([pointed(0.625, 0.5), pointed(0.2, 0.5)], [Some([37, 25]), None]);
        assert_eq!(surface.link_from_cell(pos2(37.5, 25.0)), pos2(0.625, 0.5));
    }

    #[test]
    fn a_surface_cannot_be_panned_out_of_its_canvas() {
        let surface = Surface::of_picture(Size::new(200, 100));
        let canvas = Rect::from_min_size(Pos2::ZERO, vec2(400.0, 400.0));
        let shown = |zoom| {
            let camera = Camera { zoom, centre: pos2(9.0, -9.0), ..Camera::default() };
            *camera.screen_from_cell(&surface, canvas).to()
        };
        assert_eq!(shown(1.0), Rect::from_x_y_ranges(0.0..=400.0, 100.0..=300.0));
        assert_eq!(shown(4.0), Rect::from_x_y_ranges(-1200.0..=400.0, 0.0..=800.0));
    }
}
