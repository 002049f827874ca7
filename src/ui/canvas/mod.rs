//! A picture or a plane of values, to be zoomed, panned and pointed at.

mod areas;
mod camera;
pub mod textures;
mod wipe;
pub mod zoom;

use std::ops::Range;

use egui::emath::RectTransform;
use egui::{
    Align2, Color32, Painter, Pos2, Rect, Response, Role, Sense, Stroke, StrokeKind, Ui, Vec2,
    WidgetInfo, pos2, vec2,
};

pub use self::camera::{Camera, Surface, extent, point};
use self::textures::{TILE, texture};
pub use self::wipe::Wipe;
use super::theme::{self, OVER_PICTURE, UNDER_MARK, palette};
use crate::app::Drawable;
use crate::preprocess::Size;

const WHOLE: Rect = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
/// From this many points a pixel, pixels are drawn as squares.
const SHARP_FROM: f32 = 3.0;
/// From this many points a cell, values are written in the cells.
const VALUES_FROM: f32 = 52.0;
const CHECKER: f32 = 8.0;

#[derive(Clone)]
pub struct Canvas {
    painter: Painter,
    cells: Size,
    pub screen_from_cell: RectTransform,
    pub response: Response,
    /// The cell under the pointer, here or in a linked canvas.
    pub pointed: Option<[usize; 2]>,
}

impl Canvas {
    /// Takes all the space that is left in `ui`.
    pub fn new(ui: &mut Ui, name: &str, camera: &mut Camera, surface: Surface) -> Self {
        let size = ui.available_size().max(Vec2::splat(1.0));
        let (rect, response) = ui.allocate_exact_size(size, Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
        camera.steer(ui, &response, &surface);
        let screen_from_cell = camera.screen_from_cell(&surface, rect);
        let painter = ui.painter_at(rect.intersect(*screen_from_cell.to()));
        let pointed = camera.pointed_cell(&surface);
        Self { painter, cells: surface.cells, screen_from_cell, response, pointed }
    }

    /// The part of the screen that the surface covers.
    pub fn visible(&self) -> Rect {
        self.painter.clip_rect()
    }

    pub fn painter(&self) -> &Painter {
        &self.painter
    }

    #[must_use]
    pub fn clipped(&self, rect: Rect) -> Self {
        Self { painter: self.painter.with_clip_rect(rect), ..self.clone() }
    }

    /// Draws a picture over the whole surface, on a checkerboard if it lets one through.
    pub fn picture(&self, ui: &Ui, drawable: &Drawable) {
        if drawable.has_transparency {
            self.checkerboard(ui);
        }
        self.layer(drawable, 1.0);
    }

    pub fn layer(&self, drawable: &Drawable, opacity: f32) {
        let ctx = self.painter.ctx();
        let on_screen = *self.screen_from_cell.to();
        let tint = Color32::WHITE.gamma_multiply(opacity);
        let points_per_pixel = on_screen.width() / drawable.preview.width() as f32;
        let needs_tiles = points_per_pixel * ctx.pixels_per_point() > 1.5;
        let Some(full) = drawable.full_size().filter(|_| needs_tiles) else {
            let texture = texture(ctx, drawable, None, points_per_pixel >= SHARP_FROM);
            self.painter.image(texture, on_screen, WHOLE, tint);
            return;
        };
        let pixels = Rect::from_min_size(Pos2::ZERO, extent(full));
        let screen_from_pixel = RectTransform::from_to(pixels, on_screen);
        let is_sharp = screen_from_pixel.scale().x >= SHARP_FROM;
        let [columns, rows] =
            spans(screen_from_pixel.inverse().transform_rect(self.visible()), full, TILE);
        for tile in rows.flat_map(|row| columns.clone().map(move |column| [column, row])) {
            let rect = screen_from_pixel.transform_rect(square(tile, TILE).intersect(pixels));
            self.painter.image(texture(ctx, drawable, Some(tile), is_sharp), rect, WHOLE, tint);
        }
    }

    fn checkerboard(&self, ui: &Ui) {
        let rect = self.visible();
        let palette = palette(ui);
        self.painter.rect_filled(rect, 0.0, palette.control);
        let count = (rect.size() / CHECKER).ceil();
        for row in 0..count.y as usize {
            for column in (row % 2..count.x as usize).step_by(2) {
                let checker = square([column, row], CHECKER as usize).translate(rect.min.to_vec2());
                self.painter.rect_filled(checker, 0.0, palette.chosen);
            }
        }
    }

    /// Writes each cell's values in it if there is room, and marks the cell that is pointed at.
    pub fn annotate(&self, values: impl Fn([usize; 2]) -> Vec<String>) {
        let scale = self.screen_from_cell.scale().min_elem();
        let on_screen = |cell| self.screen_from_cell.transform_rect(square(cell, 1));
        if scale >= VALUES_FROM {
            let visible = self.screen_from_cell.inverse().transform_rect(self.visible());
            let [columns, rows] = spans(visible, self.cells, 1);
            for cell in rows.flat_map(|row| columns.clone().map(move |column| [column, row])) {
                self.write(
                    on_screen(cell).center(),
                    Align2::CENTER_CENTER,
                    &values(cell).join("\n"),
                );
            }
        }
        if let Some(cell) = self.pointed.filter(|_| scale >= SHARP_FROM || !self.response.hovered())
        {
            let rect = on_screen(cell);
            self.outline(Rect::from_center_size(rect.center(), rect.size().max(Vec2::splat(7.0))));
        }
    }

    /// A frame that shows on any picture.
    pub fn outline(&self, rect: Rect) {
        self.painter.rect_stroke(rect, 0.0, Stroke::new(3.0, UNDER_MARK), StrokeKind::Middle);
        self.painter.rect_stroke(rect, 0.0, Stroke::new(1.0, OVER_PICTURE), StrokeKind::Middle);
    }

    /// Marks a border that must not be taken for a detected box.
    pub fn dashed_outline(&self, rect: Rect) {
        const DASH: f32 = 5.0;
        // Zoomed in, a whole side would have thousands of dashes.
        let rect = rect.intersect(self.visible().expand(DASH));
        if !rect.is_positive() {
            return;
        }
        let corners = [rect.left_top(), rect.right_top(), rect.right_bottom(), rect.left_bottom()];
        let path = [&corners[..], &corners[..1]].concat();
        for stroke in [Stroke::new(3.0, UNDER_MARK), Stroke::new(1.0, OVER_PICTURE)] {
            self.painter.extend(egui::Shape::dashed_line(&path, stroke, DASH, DASH));
        }
    }

    /// Darkens all of the picture but `rect`.
    pub fn dim_around(&self, rect: Rect) {
        let all = self.visible();
        let band = all.with_min_y(rect.top()).with_max_y(rect.bottom());
        let sides = [
            all.with_max_y(rect.top()),
            all.with_min_y(rect.bottom()),
            band.with_max_x(rect.left()),
            band.with_min_x(rect.right()),
        ];
        for side in sides.into_iter().filter(|side| side.is_positive()) {
            self.painter.rect_filled(side, 0.0, UNDER_MARK.gamma_multiply(0.6));
        }
    }

    pub fn write(&self, at: Pos2, anchor: Align2, text: &str) {
        write(&self.painter, at, anchor, text);
    }
}

/// Text that shows on any picture.
pub fn write(painter: &Painter, at: Pos2, anchor: Align2, text: &str) {
    let galley = painter.layout_no_wrap(text.to_owned(), theme::small(), OVER_PICTURE);
    let rect = anchor.anchor_size(at, galley.size());
    painter.rect_filled(rect.expand2(vec2(4.0, 2.0)), 4.0, UNDER_MARK);
    painter.galley(rect.min, galley, OVER_PICTURE);
}

fn square([column, row]: [usize; 2], side: usize) -> Rect {
    Rect::from_min_size(pos2((column * side) as f32, (row * side) as f32), Vec2::splat(side as f32))
}

/// The columns and rows of squares that `rect` touches, in a surface of `size`.
fn spans(rect: Rect, size: Size, side: usize) -> [Range<usize>; 2] {
    let span = |from: f32, to: f32, length: usize| {
        from as usize / side..(to.ceil() as usize).min(length).div_ceil(side)
    };
    [span(rect.left(), rect.right(), size.width), span(rect.top(), rect.bottom(), size.height)]
}

/// A small picture, as large as fits in `rect`.
pub fn thumbnail(ui: &Ui, rect: Rect, drawable: &Drawable) {
    let size = vec2(drawable.preview.width() as f32, drawable.preview.height() as f32);
    let rect = Rect::from_center_size(rect.center(), size * (rect.size() / size).min_elem());
    let shape = egui::epaint::RectShape::filled(rect, 4.0, Color32::WHITE);
    ui.painter().add(shape.with_texture(texture(ui.ctx(), drawable, None, false), WHOLE));
}
