//! Drawing a scene into a picture, for files and the clipboard.

use ab_glyph::{Font, FontRef, PxScaleFont, ScaleFont, point};
use image::{Pixel, Rgba, RgbaImage, imageops};
use tiny_skia::{FillRule, Paint, PathBuilder, PixmapMut, Stroke, Transform};

use super::clutter::{self, Bounds};
use super::colours::{self, Colour};
use super::{Overlay, OverlayStyle};
use crate::error::{Error, Result};
use crate::util::fonts;

/// On a reduced picture that is smaller than this, tags would hide everything else.
const LEAST_SIDE_FOR_TAGS: u32 = 256;

/// Draws overlays on a copy of their base that has been scaled by `scale`. Fills and outlines must
/// have been painted at the copy's size.
pub fn draw(
    base: &mut RgbaImage,
    overlays: &[Overlay],
    scale: f32,
    style: OverlayStyle,
) -> Result<()> {
    let longest_side = base.width().max(base.height());
    let thickness = (longest_side / 400).max(2);
    let drawn_at = |point: [f32; 2]| point.map(|at| at * scale);
    let dot_radius = clutter::dot_radius(overlays, scale, 1.5 * thickness as f32);
    for overlay in overlays {
        match overlay {
            Overlay::Fill(layer) => lay_over(base, layer, style.opacity),
            Overlay::Cover(layer) => lay_over(base, layer, 1.0),
            Overlay::Outline { image, .. } if style.outline => lay_over(base, image, 1.0),
            Overlay::Path { points, is_closed, colour, .. } => {
                let points: Vec<_> = points.iter().copied().map(drawn_at).collect();
                let width = clutter::line_width(&points, *is_closed, thickness as f32);
                draw_path(base, &points, *is_closed, *colour, width, dot_radius);
            }
            Overlay::Key(_) | Overlay::Outline { .. } | Overlay::Tag { .. } => {}
        }
    }
    if longest_side >= LEAST_SIDE_FOR_TAGS || scale >= 1.0 {
        draw_tags(base, overlays, drawn_at, thickness)?;
    }
    Ok(())
}

fn lay_over(base: &mut RgbaImage, layer: &RgbaImage, opacity: f32) {
    for (under, &Rgba([red, green, blue, alpha])) in base.pixels_mut().zip(layer.pixels()) {
        under.blend(&Rgba([red, green, blue, (f32::from(alpha) * opacity) as u8]));
    }
}

fn draw_path(
    base: &mut RgbaImage,
    points: &[[f32; 2]],
    is_closed: bool,
    [red, green, blue]: Colour,
    thickness: f32,
    dot_radius: f32,
) {
    let (width, height) = base.dimensions();
    let Some(mut pixmap) = PixmapMut::from_bytes(base, width, height) else { return };
    // Opaque paint with hard edges replaces whole pixels, so it does not matter that tiny-skia
    // takes the picture's alpha to be premultiplied.
    let mut paint = Paint { anti_alias: false, ..Paint::default() };
    paint.set_color_rgba8(red, green, blue, u8::MAX);
    match *points {
        [] => {}
        [[x, y]] => {
            if let Some(dot) = PathBuilder::from_circle(x, y, dot_radius) {
                pixmap.fill_path(&dot, &paint, FillRule::Winding, Transform::identity(), None);
            }
        }
        [[x, y], ref rest @ ..] => {
            let mut path = PathBuilder::new();
            path.move_to(x, y);
            for &[x, y] in rest {
                path.line_to(x, y);
            }
            if is_closed {
                path.close();
            }
            if let Some(path) = path.finish() {
                let stroke = Stroke { width: thickness, ..Stroke::default() };
                pixmap.stroke_path(&path, &paint, &stroke, Transform::identity(), None);
            }
        }
    }
}

/// A tag's lower left corner is at its point, unless it would then leave the picture.
fn draw_tags(
    base: &mut RgbaImage,
    overlays: &[Overlay],
    drawn_at: impl Fn([f32; 2]) -> [f32; 2],
    thickness: u32,
) -> Result<()> {
    let font = FontRef::try_from_slice(fonts::SEMIBOLD).map_err(Error::internal)?;
    let font = font.as_scaled(8.0 * thickness as f32);
    let bounds =
        |corners: [[u32; 2]; 2]| Bounds::around(corners.map(|corner| corner.map(|at| at as f32)));

    let mut tags = Vec::new();
    for overlay in overlays {
        let Overlay::Tag { at, text, colour, row } = overlay else { continue };
        let [left, bottom] = drawn_at(*at).map(|at| at.round() as u32);
        let width = width_of(&font, text) + 4 * thickness;
        let height = 9 * thickness;
        let left = left.saturating_sub(thickness / 2).min(base.width().saturating_sub(width));
        let top = bottom.min(base.height()).saturating_sub(height);
        tags.push((*row, bounds([[left, top], [left + width, top + height]]), (text, *colour)));
    }

    let view = bounds([[0, 0], base.dimensions().into()]);
    for (place, (text, colour)) in clutter::legible_tags(tags, overlays, drawn_at, view) {
        let [width, height] = [0, 1].map(|axis| (place.max[axis] - place.min[axis]) as u32);
        let mut tag = RgbaImage::from_pixel(width, height, Rgba(colours::opaque(colour)));
        let start = [2 * thickness, 7 * thickness];
        write_line(&mut tag, &font, text, start, width, colours::ink_on(colour));
        imageops::replace(base, &tag, place.min[0] as i64, place.min[1] as i64);
    }
    Ok(())
}

pub(super) fn width_of(font: &PxScaleFont<&FontRef>, text: &str) -> u32 {
    text.chars().map(|character| font.h_advance(font.glyph_id(character))).sum::<f32>() as u32
}

/// Writes from a point on the baseline, and stops before `right`.
pub(super) fn write_line(
    image: &mut RgbaImage,
    font: &PxScaleFont<&FontRef>,
    text: &str,
    [x, y]: [u32; 2],
    right: u32,
    [red, green, blue]: Colour,
) {
    let mut pen = point(x as f32, y as f32);
    for character in text.chars() {
        let mut glyph = font.scaled_glyph(character);
        glyph.position = pen;
        pen.x += font.h_advance(glyph.id);
        if pen.x > right as f32 {
            return;
        }
        let Some(outline) = font.outline_glyph(glyph) else { continue };
        let corner = outline.px_bounds().min;
        outline.draw(|x, y, coverage| {
            if let Some(pixel) =
                image.get_pixel_mut_checked(corner.x as u32 + x, corner.y as u32 + y)
            {
                pixel.blend(&Rgba([red, green, blue, (coverage * 255.0) as u8]));
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_polygon_a_line_and_a_dot_are_drawn_where_the_scale_puts_them() {
        const RED: Colour = [255, 0, 0];
        let path = |points: &[[f32; 2]], is_closed| Overlay::Path {
            points: points.to_vec(),
            is_closed,
            colour: RED,
            row: 0,
        };
        let overlays = [
            path(&[[10.0, 10.0], [50.0, 10.0], [50.0, 50.0], [10.0, 50.0]], true),
            path(&[[70.0, 10.0], [110.0, 10.0], [110.0, 50.0], [70.0, 50.0]], false),
            path(&[[30.0, 80.0]], false),
        ];
        let mut base = RgbaImage::from_pixel(64, 64, Rgba([0, 0, 255, 128]));
        draw(&mut base, &overlays, 0.5, OverlayStyle::default()).unwrap();
        let is_red = |[x, y]: [u32; 2]| base.get_pixel(x, y).0 == colours::opaque(RED);
        assert_eq!([[5, 15], [25, 15], [55, 15], [15, 40]].map(is_red), [true; 4]);
        // The polygon is hollow, the line has no fourth side, and the rest is untouched.
        for [x, y] in [[15, 15], [35, 15], [60, 60]] {
            assert_eq!(base.get_pixel(x, y).0, [0, 0, 255, 128]);
        }
    }
}
