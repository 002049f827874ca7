//! The classes view as a picture, for saving where there is no window to draw it.

use ab_glyph::{Font, FontRef, ScaleFont, point};
use image::{Pixel, Rgba, RgbaImage, imageops};

use super::{Classes, Labels};
use crate::error::{Error, Result};
use crate::util::{fonts, text};

const MARGIN: u32 = 24;
const LIST_WIDTH: u32 = 400;
const ROW_HEIGHT: u32 = 48;
const MAX_ROWS: usize = 20;

const PAPER: Rgba<u8> = Rgba([0x1b, 0x1c, 0x1f, 255]);
const TRACK: Rgba<u8> = Rgba([0x30, 0x32, 0x37, 255]);
const BAR: Rgba<u8> = Rgba([0x6b, 0xa3, 0xff, 255]);
const STRONG: [u8; 3] = [0xf0, 0xf1, 0xf3];
const WEAK: [u8; 3] = [0x92, 0x96, 0x9e];

/// The picture, and beside it each class's index, label, score and bar.
pub fn classes_sheet(picture: &RgbaImage, classes: &Classes, labels: &Labels) -> Result<RgbaImage> {
    let font = FontRef::try_from_slice(fonts::REGULAR).map_err(Error::internal)?;
    let rows = &classes.top[..classes.top.len().min(MAX_ROWS)];
    let left = picture.width() + 2 * MARGIN;
    let height = picture.height().max(rows.len() as u32 * ROW_HEIGHT) + 2 * MARGIN;
    let mut sheet = RgbaImage::from_pixel(left + LIST_WIDTH + MARGIN, height, PAPER);
    imageops::overlay(&mut sheet, picture, MARGIN.into(), MARGIN.into());

    for (class, top) in rows.iter().zip((MARGIN..).step_by(ROW_HEIGHT as usize)) {
        let mut write = |text: &str, from: u32, to: u32, colour| {
            write_line(&mut sheet, &font, text, [left + from, top + 16], left + to, colour);
        };
        write(&class.index.to_string(), 0, 48, WEAK);
        write(&labels.name(class.index), 48, LIST_WIDTH - 72, STRONG);
        write(&text::percent(class.score.into()), LIST_WIDTH - 56, LIST_WIDTH + MARGIN, STRONG);
        let filled = (class.score.clamp(0.0, 1.0) * LIST_WIDTH as f32) as u32;
        let bar = RgbaImage::from_fn(LIST_WIDTH, 6, |x, _| if x < filled { BAR } else { TRACK });
        imageops::replace(&mut sheet, &bar, left.into(), (top + 26).into());
    }
    Ok(sheet)
}

/// Writes from a point on the baseline, and stops before `right`.
fn write_line(
    sheet: &mut RgbaImage,
    font: &FontRef,
    text: &str,
    [x, y]: [u32; 2],
    right: u32,
    colour: [u8; 3],
) {
    let font = font.as_scaled(19.0);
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
                sheet.get_pixel_mut_checked(corner.x as u32 + x, corner.y as u32 + y)
            {
                pixel.blend(&Rgba([colour[0], colour[1], colour[2], (coverage * 255.0) as u8]));
            }
        });
    }
}
