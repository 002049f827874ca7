//! Results as files.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder, RgbaImage};

use super::Outcome;
use crate::error::{Error, Result};
use crate::postprocess::{Base, ClassColours, OverlayStyle, Scene, Similarities, render, sheet};
use crate::preprocess::{Picture, PictureSource, Pixels, Size};
use crate::tensor::{Saved, Tensor, npy};
use crate::util::{own_png, text, writing};

/// The picture beside a table is no larger than this.
const SHEET_SIDE: usize = 512;
const VIEW_ENDING: &str = "view.png";
pub const COSINES: &str = "cosines.csv";

/// Writes each raw output, the result's own picture if it has one, and the view, as `STEM.*`.
pub fn everything(
    outcome: &Outcome,
    picture: &Picture,
    style: OverlayStyle,
    folder: &Path,
    stem: &str,
) -> Result<()> {
    let path = |ending: &str| folder.join(format!("{stem}.{ending}"));
    for (output, ending) in outcome.inference.outputs.iter().zip(tensor_endings(outcome)) {
        tensor(&output.tensor, &path(&ending))?;
    }
    if let Some(ending) = bare_picture_ending(outcome) {
        bare_picture(outcome, &path(&ending))?;
    }
    view(outcome, picture, style, &path(VIEW_ENDING))
}

/// The files that saving writes in `folder` for pictures whose results are like this one.
pub fn paths_for(like: &Outcome, folder: &Path, stems: &[String]) -> Vec<PathBuf> {
    let mut endings = tensor_endings(like);
    endings.extend(bare_picture_ending(like));
    endings.push(VIEW_ENDING.into());
    let mut paths = Vec::new();
    for stem in stems {
        paths.extend(endings.iter().map(|ending| folder.join(format!("{stem}.{ending}"))));
    }
    if like.prediction().is_ok_and(|prediction| prediction.direction().is_some()) {
        paths.push(folder.join(COSINES));
    }
    paths
}

fn tensor_endings(outcome: &Outcome) -> Vec<String> {
    let names = distinct(outcome.inference.outputs.iter().map(|output| fit_for_file(&output.name)));
    names.into_iter().map(|name| name + ".npy").collect()
}

fn bare_picture_ending(outcome: &Outcome) -> Option<String> {
    outcome.prediction().ok()?.bare_picture().map(drop)?;
    Some(format!("{}.png", outcome.postprocessed.view.value()))
}

/// Writes `.npy`, or bare little-endian bytes if the name ends in `.bin` or the like.
pub fn tensor(tensor: &Tensor, path: &Path) -> Result<()> {
    let is_raw_bytes = Saved::is_named_as_bare(path);
    writing::write(path, |file| {
        if is_raw_bytes { file.write_all(tensor.bytes()) } else { npy::write(tensor, file) }
    })
}

/// Writes the cosines between the pictures' embeddings as a matrix, if there are several.
pub fn cosines(similarities: &Similarities, pictures: &[PictureSource], path: &Path) -> Result<()> {
    let positions = similarities.positions();
    if !(2..=Similarities::MOST_UNASKED).contains(&positions.len()) {
        return Ok(());
    }
    let name = |&position: &usize| text::as_cell(&pictures[position].to_string());
    writing::write(path, |file| {
        let mut csv = csv::Writer::from_writer(file);
        csv.write_record(["picture".to_owned()].into_iter().chain(positions.iter().map(name)))?;
        for first in &positions {
            let cosine = |&second| {
                similarities
                    .cosine(*first, second)
                    .map(|cosine| cosine.to_string())
                    .unwrap_or_default()
            };
            csv.write_record([name(first)].into_iter().chain(positions.iter().map(cosine)))?;
        }
        csv.flush()
    })
}

/// Writes the result's own picture, such as a mask, if it has one.
pub fn bare_picture(outcome: &Outcome, path: &Path) -> Result<()> {
    match outcome.prediction()?.bare_picture() {
        Some(make) => pixels(&make(), path),
        None => Ok(()),
    }
}

/// Writes a PNG with the pixels' own channels and depth, where PNG has those.
fn pixels(pixels: &Pixels, path: &Path) -> Result<()> {
    let (bytes, colours) = match (pixels, pixels.channels()) {
        (Pixels::U8(raster), 1) => (&raster.levels[..], ExtendedColorType::L8),
        (Pixels::U8(raster), 3) => (&raster.levels[..], ExtendedColorType::Rgb8),
        (Pixels::U16(raster), 1) => (bytemuck::cast_slice(&raster.levels), ExtendedColorType::L16),
        _ => return rgba(&pixels.preview(usize::MAX)?, path),
    };
    png(bytes, pixels.size(), colours, path)
}

pub fn view(outcome: &Outcome, picture: &Picture, style: OverlayStyle, path: &Path) -> Result<()> {
    match outcome.prediction()?.scene(picture.size(), &outcome.colours()) {
        Some(Scene { base: Base::Generated(generated), overlays }) if overlays.is_empty() => {
            pixels(&generated, path)
        }
        scene => rgba(&drawn_in_full(scene, outcome, picture, style)?, path),
    }
}

/// The result as the window shows it.
pub fn view_of(outcome: &Outcome, picture: &Picture, style: OverlayStyle) -> Result<RgbaImage> {
    drawn_in_full(
        outcome.prediction()?.scene(picture.size(), &outcome.colours()),
        outcome,
        picture,
        style,
    )
}

fn drawn_in_full(
    scene: Option<Scene>,
    outcome: &Outcome,
    picture: &Picture,
    style: OverlayStyle,
) -> Result<RgbaImage> {
    let Some(scene) = scene else {
        return sheet::with_table(
            &picture.pixels.preview(SHEET_SIDE)?,
            &outcome.prediction()?.table(),
        );
    };
    let mut view = scene.base.pixels().unwrap_or(&picture.pixels).preview(usize::MAX)?;
    render::draw(&mut view, &scene.overlays, 1.0, style)?;
    Ok(view)
}

/// As [`small_view`]. A result that is only a table is shown by what the model was given.
pub fn thumbnail(
    outcome: &Outcome,
    backdrop: &RgbaImage,
    colours: &ClassColours,
) -> Result<RgbaImage> {
    match small_view(outcome, backdrop, colours)? {
        Some(view) => Ok(view),
        None => {
            outcome.preprocessed.input.to_pixels().preview(size_of_image(backdrop).longest_side())
        }
    }
}

/// The result's scene, no larger than `backdrop`, which is a reduced copy of the picture.
pub fn small_view(
    outcome: &Outcome,
    backdrop: &RgbaImage,
    colours: &ClassColours,
) -> Result<Option<RgbaImage>> {
    let size = size_of_image(backdrop);
    let Some(scene) = outcome.prediction()?.scene(size, colours) else { return Ok(None) };
    let (mut view, full_size) = match scene.base.pixels() {
        Some(own) => (own.preview(size.longest_side())?, own.size()),
        None => (backdrop.clone(), outcome.preprocessed.fitted.placement.picture),
    };
    let scale = view.width() as f32 / full_size.width as f32;
    render::draw(&mut view, &scene.overlays, scale, OverlayStyle::default())?;
    Ok(Some(view))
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
    writing::write(path, |file| own_png::write_marked(&encoded, file))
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
