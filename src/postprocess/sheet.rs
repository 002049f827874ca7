//! Pictures with text beside them, for saving where there is no window to lay them out.

use ab_glyph::{Font, FontRef};
use image::{Rgba, RgbaImage, imageops};

use super::Table;
use super::colours::Colour;
use super::render::write_line;
use crate::error::{Error, Result};
use crate::util::{check_memory, fonts};

pub const TILE_SIDE: usize = 256;
const MARGIN: u32 = 24;
const LIST_WIDTH: u32 = 400;
const ROW_HEIGHT: u32 = 48;
const MAX_ROWS: usize = 20;

const PAPER: Rgba<u8> = Rgba([0x1b, 0x1c, 0x1f, 255]);
const TRACK: Rgba<u8> = Rgba([0x30, 0x32, 0x37, 255]);
const BAR: Rgba<u8> = Rgba([0x6b, 0xa3, 0xff, 255]);
const STRONG: Colour = [0xf0, 0xf1, 0xf3];
const WEAK: Colour = [0x92, 0x96, 0x9e];

/// The picture, and beside it each row's class, name, score and bar.
pub fn with_table(picture: &RgbaImage, table: &Table) -> Result<RgbaImage> {
    let font = FontRef::try_from_slice(fonts::REGULAR).map_err(Error::internal)?;
    let font = font.as_scaled(19.0);
    let rows = &table.rows()[..table.rows().len().min(MAX_ROWS)];
    let left = picture.width() + 2 * MARGIN;
    let right = left + LIST_WIDTH;
    let height = picture.height().max(rows.len() as u32 * ROW_HEIGHT) + 2 * MARGIN;
    let mut sheet = RgbaImage::from_pixel(right + MARGIN, height, PAPER);
    imageops::overlay(&mut sheet, picture, MARGIN.into(), MARGIN.into());
    if let Some(sentence) = table.sentence() {
        write_line(&mut sheet, &font, sentence, [left, MARGIN + 16], right, STRONG);
    }
    for (row, top) in rows.iter().zip((MARGIN..).step_by(ROW_HEIGHT as usize)) {
        let baseline = top + 16;
        if let Some(class) = row.class() {
            write_line(&mut sheet, &font, &class.to_string(), [left, baseline], left + 48, WEAK);
        }
        write_line(&mut sheet, &font, &row.name(), [left + 48, baseline], right - 72, STRONG);
        let Some((fraction, (_, number))) = row.fraction().zip(row.measure()) else { continue };
        write_line(&mut sheet, &font, &number, [right - 56, baseline], right + MARGIN, STRONG);
        let filled = (fraction.clamp(0.0, 1.0) * f64::from(LIST_WIDTH)) as u32;
        let bar = RgbaImage::from_fn(LIST_WIDTH, 6, |x, _| if x < filled { BAR } else { TRACK });
        imageops::replace(&mut sheet, &bar, left.into(), (top + 26).into());
    }
    Ok(sheet)
}

/// A picture with lines of text below it.
pub fn captioned(picture: &RgbaImage, lines: &[String], scale: f32) -> Result<RgbaImage> {
    let font = FontRef::try_from_slice(fonts::REGULAR).map_err(Error::internal)?;
    let font = font.as_scaled(15.0 * scale);
    let [margin, step] = [12.0, 20.0].map(|length| (length * scale) as u32);
    let (width, height) = picture.dimensions();
    let mut sheet =
        RgbaImage::from_pixel(width, height + margin + step * lines.len() as u32, PAPER);
    imageops::replace(&mut sheet, picture, 0, 0);
    for (line, number) in lines.iter().zip(1..) {
        let ink = if number == 1 { STRONG } else { WEAK };
        write_line(&mut sheet, &font, line, [margin, height + number * step], width, ink);
    }
    Ok(sheet)
}

/// One result in a contact sheet.
pub struct Tile<'a> {
    pub image: Option<&'a RgbaImage>,
    pub lines: [String; 2],
}

/// A column for each name, and a row of tiles for each picture.
pub fn contact(names: &[&str], rows: &[Vec<Tile>]) -> Result<RgbaImage> {
    let font = FontRef::try_from_slice(fonts::REGULAR).map_err(Error::internal)?;
    let images = rows.iter().flatten().filter_map(|tile| tile.image);
    let tallest = images.map(RgbaImage::height).max().unwrap_or(0);
    let side = TILE_SIDE as u32;
    let column_step = side + MARGIN;
    let row_step = tallest + ROW_HEIGHT + MARGIN / 2;
    let width = MARGIN + column_step * names.len() as u32;
    let height = ROW_HEIGHT + row_step * rows.len() as u32;
    // The second half is for its encoding.
    check_memory(2 * 4 * width as usize * height as usize, "The contact sheet")?;
    let mut sheet = RgbaImage::from_pixel(width, height, PAPER);

    let lefts = || (MARGIN..).step_by(column_step as usize);
    for (name, left) in names.iter().zip(lefts()) {
        write_line(&mut sheet, &font.as_scaled(19.0), name, [left, 32], left + side, STRONG);
    }
    let font = font.as_scaled(15.0);
    for (row, top) in rows.iter().zip((ROW_HEIGHT..).step_by(row_step as usize)) {
        let bottom = top + tallest;
        for (Tile { image, lines: [first, second] }, left) in row.iter().zip(lefts()) {
            if let Some(image) = image {
                imageops::overlay(
                    &mut sheet,
                    *image,
                    left.into(),
                    (bottom - image.height()).into(),
                );
            }
            write_line(&mut sheet, &font, first, [left, bottom + 20], left + side, STRONG);
            write_line(&mut sheet, &font, second, [left, bottom + 38], left + side, WEAK);
        }
    }
    Ok(sheet)
}
