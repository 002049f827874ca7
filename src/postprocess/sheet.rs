//! The views that hold text, as pictures, for saving where there is no window to draw them.

use ab_glyph::{Font, FontRef, PxScaleFont, ScaleFont, point};
use image::{Pixel, Rgba, RgbaImage, imageops};

use super::{Boxes, Classes, Labels, paint};
use crate::error::{Error, Result};
use crate::util::{fonts, text};

pub const TILE_SIDE: usize = 256;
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
pub fn classes(picture: &RgbaImage, classes: &Classes, labels: &Labels) -> Result<RgbaImage> {
    let font = FontRef::try_from_slice(fonts::REGULAR).map_err(Error::internal)?;
    let rows = &classes.top[..classes.top.len().min(MAX_ROWS)];
    let left = picture.width() + 2 * MARGIN;
    let height = picture.height().max(rows.len() as u32 * ROW_HEIGHT) + 2 * MARGIN;
    let mut sheet = RgbaImage::from_pixel(left + LIST_WIDTH + MARGIN, height, PAPER);
    imageops::overlay(&mut sheet, picture, MARGIN.into(), MARGIN.into());

    for (class, top) in rows.iter().zip((MARGIN..).step_by(ROW_HEIGHT as usize)) {
        let mut write = |text: &str, from: u32, to: u32, colour| {
            write_line(
                &mut sheet,
                &font.as_scaled(19.0),
                text,
                [left + from, top + 16],
                left + to,
                colour,
            );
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

/// Draws each box with its label and score, the best on top, on a picture that has been scaled.
pub fn draw_boxes(
    picture: &mut RgbaImage,
    boxes: &Boxes,
    labels: &Labels,
    scale: f32,
) -> Result<()> {
    let font = FontRef::try_from_slice(fonts::SEMIBOLD).map_err(Error::internal)?;
    let (width, height) = picture.dimensions();
    let thickness = (width.max(height) / 400).max(2);
    let (font, tag_height) = (font.as_scaled(8.0 * thickness as f32), 9 * thickness);
    for found in boxes.found.iter().rev() {
        let (colour, caption) = (paint::box_colour(found.index), found.caption(labels));
        let mut fill = |[left, top, right, bottom]: [u32; 4]| {
            for y in top..bottom.min(height) {
                (left..right.min(width))
                    .for_each(|x| picture.put_pixel(x, y, image::Rgb(colour).to_rgba()));
            }
        };
        let [left, top, right, bottom] = found.xyxy.map(|side| (side * scale).round() as u32);
        fill([left, top, right, top + thickness]);
        fill([left, bottom.saturating_sub(thickness), right, bottom]);
        fill([left, top, left + thickness, bottom]);
        fill([right.saturating_sub(thickness), top, right, bottom]);

        if width.max(height) < TILE_SIDE as u32 && scale < 1.0 {
            continue;
        }
        let tag_width =
            caption.chars().map(|character| font.h_advance(font.glyph_id(character))).sum::<f32>()
                as u32
                + 4 * thickness;
        let (x, y) = (left.min(width.saturating_sub(tag_width)), top.saturating_sub(tag_height));
        fill([x, y, x + tag_width, y + tag_height]);
        write_line(
            picture,
            &font,
            &caption,
            [x + 2 * thickness, y + 7 * thickness],
            width,
            paint::ink_on(colour),
        );
    }
    Ok(())
}

/// One result in a contact sheet.
pub struct Tile<'a> {
    pub image: Option<&'a RgbaImage>,
    pub lines: [String; 2],
}

/// A column for each name, and a row of tiles for each picture.
pub fn contact(names: &[&str], rows: &[Vec<Tile>]) -> Result<RgbaImage> {
    let font = FontRef::try_from_slice(fonts::REGULAR).map_err(Error::internal)?;
    let tallest = rows
        .iter()
        .flatten()
        .filter_map(|tile| tile.image)
        .map(RgbaImage::height)
        .max()
        .unwrap_or(0);
    let (side, step) =
        (TILE_SIDE as u32, [TILE_SIDE as u32 + MARGIN, tallest + ROW_HEIGHT + MARGIN / 2]);
    let mut sheet = RgbaImage::from_pixel(
        MARGIN + step[0] * names.len() as u32,
        ROW_HEIGHT + step[1] * rows.len() as u32,
        PAPER,
    );
    let lefts = || (MARGIN..).step_by(step[0] as usize);
    for (name, left) in names.iter().zip(lefts()) {
        write_line(&mut sheet, &font.as_scaled(19.0), name, [left, 32], left + side, STRONG);
    }
    for (row, top) in rows.iter().zip((ROW_HEIGHT..).step_by(step[1] as usize)) {
        for (Tile { image, lines }, left) in row.iter().zip(lefts()) {
            image.iter().for_each(|image| {
                imageops::overlay(
                    &mut sheet,
                    *image,
                    left.into(),
                    (top + tallest - image.height()).into(),
                )
            });
            for ((text, colour), below) in lines.iter().zip([STRONG, WEAK]).zip([20, 38]) {
                write_line(
                    &mut sheet,
                    &font.as_scaled(15.0),
                    text,
                    [left, top + tallest + below],
                    left + side,
                    colour,
                );
            }
        }
    }
    Ok(sheet)
}

/// Writes from a point on the baseline, and stops before `right`.
fn write_line(
    sheet: &mut RgbaImage,
    font: &PxScaleFont<&FontRef>,
    text: &str,
    [x, y]: [u32; 2],
    right: u32,
    colour: [u8; 3],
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
                sheet.get_pixel_mut_checked(corner.x as u32 + x, corner.y as u32 + y)
            {
                pixel.blend(&Rgba([colour[0], colour[1], colour[2], (coverage * 255.0) as u8]));
            }
        });
    }
}
