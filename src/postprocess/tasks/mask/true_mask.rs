//! A true mask's file as class numbers: from grey levels, a palette's indices, or colours.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use super::class_map::{ClassMap, NO_CLASS};
use crate::error::{Error, ErrorKind, Result};
use crate::postprocess::colours::Colour;
use crate::preprocess::{Picture, PictureSource, Pixels, Raster, Size};

/// Marks the pixels that do not count, in the usual data sets.
const VOID: u8 = 255;
const BLACK: Colour = [0; 3];
/// The colours of the 19 classes that Cityscapes evaluates. Black is its void.
const CITYSCAPES: [Colour; 19] = [
    [128, 64, 128],
    [244, 35, 232],
    [70, 70, 70],
    [102, 102, 156],
    [190, 153, 153],
    [153, 153, 153],
    [250, 170, 30],
    [220, 220, 0],
    [107, 142, 35],
    [152, 251, 152],
    [70, 130, 180],
    [220, 20, 60],
    [255, 0, 0],
    [0, 0, 142],
    [0, 0, 70],
    [0, 60, 100],
    [0, 80, 100],
    [0, 0, 230],
    [119, 11, 32],
];

type ClassByColour = HashMap<Colour, u16>;

/// `table` has the classes of the truth's own colours, if it lists any. `count` is the number of
/// the model's classes, if that is known.
pub fn read(path: &Path, table: &ClassByColour, count: Option<usize>) -> Result<ClassMap> {
    let picture = Picture::decode(&PictureSource::File(path.to_owned()))?;
    let size = picture.size();
    let map = |levels| Raster { size, channels: 1, levels };
    let raster = match &*picture.pixels {
        Pixels::U16(numbers) if numbers.channels == 1 => return Ok(map(numbers.levels.clone())),
        Pixels::U8(raster) => raster,
        _ => return Err(unusable(path, "holds neither class numbers nor 8-bit colours")),
    };
    let pixels = || raster.levels.chunks_exact(raster.channels);
    let colour_of =
        |pixel: &[u8]| if pixel.len() < 3 { [pixel[0]; 3] } else { [pixel[0], pixel[1], pixel[2]] };
    let mut colours = Vec::from_iter(pixels().map(colour_of));
    colours.dedup();
    let colours: HashSet<_> = colours.into_iter().collect();
    let covers = |table: &ClassByColour| colours.iter().all(|colour| table.contains_key(colour));
    let through =
        |table: &ClassByColour| map(pixels().map(|pixel| table[&colour_of(pixel)]).collect());

    let is_grey = |colour: &Colour| *colour == [colour[0]; 3];
    if covers(table) && (raster.channels >= 3 || table.keys().all(is_grey)) {
        return Ok(through(table));
    }
    if colours.iter().all(is_grey) {
        return Ok(map(from_levels(Vec::from_iter(pixels().map(|pixel| pixel[0])), count)));
    }
    if let Some(indices) = palette_indices(path, size).filter(|_| table.is_empty()) {
        return Ok(map(from_levels(indices, count)));
    }
    let usual = usual_tables(&colours, count);
    if let Some(table) = usual.iter().find(|own| table.is_empty() && covers(own)) {
        return Ok(through(table));
    }
    let known = if table.is_empty() { &usual[0] } else { table };
    let [red, green, blue] =
        colours.iter().filter(|own| !known.contains_key(*own)).min().copied().unwrap_or(BLACK);
    Err(unusable(
        path,
        &format!("has the colour {red}, {green}, {blue}, which stands for no known class"),
    ))
}

fn from_levels(levels: Vec<u8>, count: Option<usize>) -> Vec<u16> {
    let is_numbered =
        levels.contains(&1) && levels.iter().all(|level| matches!(*level, 0 | 1 | VOID));
    if count == Some(2) && !is_numbered {
        // A mask of one object is usually black and white, perhaps with soft edges.
        let half = levels.iter().max().map_or(0, |&white| if white > 127 { 127 } else { 0 });
        return levels.into_iter().map(|level| u16::from(level > half)).collect();
    }
    levels.into_iter().map(|level| if level == VOID { NO_CLASS } else { level.into() }).collect()
}

/// `None` unless the file is a PNG with a palette.
fn palette_indices(path: &Path, size: Size) -> Option<Vec<u8>> {
    let mut reader = png::Decoder::new(BufReader::new(File::open(path).ok()?)).read_info().ok()?;
    let mut packed = vec![0; reader.output_buffer_size()?];
    let frame = reader.next_frame(&mut packed).ok()?;
    if frame.color_type != png::ColorType::Indexed || frame.width as usize != size.width {
        return None;
    }
    let bits = frame.bit_depth as usize;
    let index = |row: &[u8], x: usize| {
        row[x * bits / 8] >> (8 - bits - x * bits % 8) & (u8::MAX >> (8 - bits))
    };
    Some(
        packed
            .chunks(frame.line_size)
            .flat_map(|row| (0..size.width).map(move |x| index(row, x)))
            .collect(),
    )
}

/// The tables that may be meant where none is given, of which the first is Pascal VOC's.
fn usual_tables(colours: &HashSet<Colour>, count: Option<usize>) -> Vec<ClassByColour> {
    let classes = 0..count.unwrap_or(usize::MAX).min(VOID.into()) as u8;
    let mut voc: ClassByColour = classes.map(|class| (voc_colour(class), class.into())).collect();
    voc.insert(voc_colour(VOID), NO_CLASS);
    let mut tables = vec![voc];
    if count.is_none_or(|count| count == CITYSCAPES.len()) {
        tables.push(CITYSCAPES.into_iter().zip(0..).chain([(BLACK, NO_CLASS)]).collect());
    }
    let others: Vec<_> = colours.iter().copied().filter(|colour| *colour != BLACK).collect();
    if let (Some(2), &[object]) = (count, others.as_slice()) {
        tables.push([(BLACK, 0), (object, 1)].into());
    }
    tables
}

/// The bits of the number go to red, green and blue in turn, from the highest bit of each down.
fn voc_colour(class: u8) -> Colour {
    [0, 1, 2].map(|channel| {
        (0..3)
            .map(|round| ((u16::from(class) >> (3 * round + channel)) as u8 & 1) << (7 - round))
            .sum()
    })
}

fn unusable(path: &Path, why: &str) -> Error {
    Error::new(
        ErrorKind::Format,
        format!("{} {why}.", path.display()),
        "Save true masks as PNGs of class numbers, or put a labelmap.txt beside them with a line \
         such as car:0,0,142 for each class.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn voc_has_its_published_colours() {
        let expected = [[0, 0, 0], [128, 0, 0], [192, 128, 128], [0, 64, 128], [224, 224, 192]];
        assert_eq!([0, 1, 15, 20, 255].map(voc_colour), expected);
    }

    #[test]
    fn white_is_the_object_of_two_classes_unless_the_mask_is_numbered() {
        assert_eq!(from_levels(vec![0, 3, 200, 255], Some(2)), [0, 0, 1, 1]);
        assert_eq!(from_levels(vec![0, 1, 255], Some(2)), [0, 1, NO_CLASS]);
        assert_eq!(from_levels(vec![0, 2, 255], Some(3)), [0, 2, NO_CLASS]);
    }
}
