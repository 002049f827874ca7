//! Results as files.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::Path;

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{DynamicImage, ExtendedColorType, ImageEncoder, RgbaImage};

use super::Outcome;
use crate::error::{Error, Result};
use crate::postprocess::paint::{self, MaskStyle};
use crate::postprocess::{Content, Generated, Mask, sheet};
use crate::preprocess::{Picture, PictureSource, Pixels, Size};
use crate::tensor::{Saved, Tensor, npy};
use crate::util::files;

/// The picture beside a list of classes is no larger than this.
const SHEET_SIDE: usize = 512;

/// Writes each raw output, the mask or image if there is one, and the view, as `STEM.*`.
pub fn everything(
    outcome: &Outcome,
    picture: &Picture,
    style: MaskStyle,
    folder: &Path,
    stem: &str,
) -> Result<()> {
    let path = |ending: &str| folder.join(format!("{stem}.{ending}"));
    let outputs = &outcome.inference.outputs;
    for (output, name) in
        outputs.iter().zip(distinct(outputs.iter().map(|output| fit_for_file(&output.name))))
    {
        tensor(&output.tensor, &path(&format!("{name}.npy")))?;
    }
    match outcome.content()? {
        Content::Mask(found) => mask(found, picture.size(), &path("mask.png"))?,
        Content::Image(found) => image(found, &path("image.png"))?,
        Content::Classes(_) | Content::Boxes(_) | Content::Tensor(_) => {}
    }
    view(outcome, picture, style, &path("view.png"))
}

/// As `.npy`, or as bare little-endian bytes if the name ends in `.bin` or the like.
pub fn tensor(tensor: &Tensor, path: &Path) -> Result<()> {
    let is_bare = Saved::is_named_as_bare(path);
    files::write_atomically(path, |file| {
        if is_bare { file.write_all(tensor.bytes()) } else { npy::write(tensor, file) }
    })
}

/// Grey class numbers, 16-bit past 256 classes. Where the model did not look is class 0.
pub fn mask(mask: &Mask, size: Size, path: &Path) -> Result<()> {
    let mut classes = mask.over_picture(size).levels;
    classes.iter_mut().filter(|class| **class == Mask::NO_CLASS).for_each(|class| *class = 0);
    if mask.class_count.is_some_and(|count| count > 256) || classes.iter().any(|&class| class > 255)
    {
        return png(bytemuck::cast_slice(&classes), size, ExtendedColorType::L16, path);
    }
    let classes: Vec<u8> = classes.into_iter().map(|class| class as u8).collect();
    png(&classes, size, ExtendedColorType::L8, path)
}

pub fn image(image: &Generated, path: &Path) -> Result<()> {
    let colours = match image.pixels.channels {
        1 => ExtendedColorType::L8,
        3 => ExtendedColorType::Rgb8,
        _ => ExtendedColorType::Rgba8,
    };
    png(&image.pixels.levels, image.pixels.size, colours, path)
}

pub fn view(outcome: &Outcome, picture: &Picture, style: MaskStyle, path: &Path) -> Result<()> {
    match outcome.content()? {
        Content::Image(generated) => image(generated, path),
        _ => rgba(&view_of(outcome, picture, style)?, path),
    }
}

/// The result as the window shows it.
pub fn view_of(outcome: &Outcome, picture: &Picture, style: MaskStyle) -> Result<RgbaImage> {
    match outcome.content()? {
        Content::Classes(classes) => {
            sheet::classes(&picture.pixels.preview(SHEET_SIDE)?, classes, &outcome.answer.labels)
        }
        Content::Image(generated) => Pixels::U8(generated.pixels.clone()).preview(usize::MAX),
        Content::Tensor(plain) => Ok(paint::heat_map(plain)),
        Content::Mask(_) | Content::Boxes(_) => {
            drawn_on(picture.pixels.preview(usize::MAX)?, outcome, style)
        }
    }
}

/// The result, no larger than `backdrop`, which is a reduced copy of the picture.
pub fn thumbnail(outcome: &Outcome, backdrop: &RgbaImage, style: MaskStyle) -> Result<RgbaImage> {
    let side = backdrop.width().max(backdrop.height()) as usize;
    match outcome.content()? {
        // A list of classes has no picture, so this shows what was asked of the model.
        Content::Classes(_) => outcome.preprocessed.input.as_seen().preview(side),
        Content::Image(generated) => Pixels::U8(generated.pixels.clone()).preview(side),
        Content::Tensor(plain) => {
            Pixels::from(DynamicImage::from(paint::heat_map(plain))).preview(side)
        }
        Content::Mask(_) | Content::Boxes(_) => drawn_on(backdrop.clone(), outcome, style),
    }
}

fn drawn_on(mut picture: RgbaImage, outcome: &Outcome, style: MaskStyle) -> Result<RgbaImage> {
    let size = size_of_image(&picture);
    match outcome.content()? {
        Content::Mask(mask) => paint::overlay(&mut picture, &mask.over_picture(size), style),
        Content::Boxes(boxes) => {
            let scale =
                size.width as f32 / outcome.preprocessed.fitted.placement.picture.width as f32;
            sheet::draw_boxes(&mut picture, boxes, &outcome.answer.labels, scale)?;
        }
        Content::Classes(_) | Content::Image(_) | Content::Tensor(_) => {}
    }
    Ok(picture)
}

fn size_of_image(image: &RgbaImage) -> Size {
    Size::new(image.width() as usize, image.height() as usize)
}

pub fn rgba(image: &RgbaImage, path: &Path) -> Result<()> {
    png(image, size_of_image(image), ExtendedColorType::Rgba8, path)
}

fn png(bytes: &[u8], size: Size, colours: ExtendedColorType, path: &Path) -> Result<()> {
    let mut encoded = Vec::new();
    PngEncoder::new_with_quality(&mut encoded, CompressionType::Fast, FilterType::Adaptive)
        .write_image(bytes, size.width as u32, size.height as u32, colours)
        .map_err(|error| Error::unwritable(path, &io::Error::other(error)))?;
    files::write_atomically(path, |file| file.write_all(&encoded))
}

pub fn fit_for_file(name: &str) -> String {
    name.replace(|character: char| character.is_control() || "/\\:*?\"<>|".contains(character), "_")
}

/// A stem for each picture, such that no two share their files.
pub fn distinct_stems(pictures: &[PictureSource]) -> Vec<String> {
    distinct(pictures.iter().map(PictureSource::stem))
}

/// Numbers the repeats, never into a name that is there already. Case is ignored, as some disks do.
fn distinct(names: impl Iterator<Item = String> + Clone) -> Vec<String> {
    let given: HashSet<String> = names.clone().map(|name| name.to_lowercase()).collect();
    let mut last_numbers = std::collections::HashMap::new();
    let make_distinct = |name: String| {
        let number = last_numbers.entry(name.to_lowercase()).or_insert(0);
        loop {
            *number += 1;
            let numbered = format!("{name}-{number}");
            match *number {
                1 => return name,
                _ if !given.contains(&numbered.to_lowercase()) => return numbered,
                _ => {}
            }
        }
    };
    names.map(make_distinct).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_names_never_collide() {
        let names = ["cat", "Cat", "cat-2", "dog", "cat", "cat-2"].map(String::from);
        assert_eq!(
            distinct(names.into_iter()),
            ["cat", "Cat-3", "cat-2", "dog", "cat-4", "cat-2-2"]
        );
    }

    #[test]
    fn a_tensor_name_cannot_leave_the_folder() {
        assert_eq!(fit_for_file("../model/Identity:0"), ".._model_Identity_0");
    }
}
