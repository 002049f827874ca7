//! Finding the picture that a tensor came from.

use super::{Explained, with_intent};
use crate::diagnose::{output_distance, unlikeness};
use crate::error::Result;
use crate::preprocess::{Picture, PictureSource};
use crate::session::{Preprocessor, Setup};
use crate::tensor::Saved;
use crate::worker::Cancel;

/// A quick look ranks all the pictures, and so many of the best are explained in full.
const SHORTLIST: usize = 3;
/// An output that is further than this from every picture's is of none of them.
const FURTHEST_OUTPUT: f32 = 0.3;

/// The place of the picture that an input was made from. The first picture is tried before any
/// search, so put the likeliest there. Pictures that cannot be read are passed over.
pub fn likeliest_input_picture(
    saved: &Saved,
    pictures: &[PictureSource],
    preprocessor: &Preprocessor,
    cancel: &Cancel,
) -> Result<Option<usize>> {
    let explain = |place: usize| {
        let picture = Picture::decode(pictures.get(place)?).ok()?;
        Some(Explained::as_input(saved, &picture, preprocessor)?.explanation)
            .filter(|own| own.is_match())
    };
    let first = explain(0);
    if pictures.len() == 1
        || first.as_ref().is_some_and(|own| own.is_exact() && own.differences.is_empty())
    {
        return Ok(first.map(|_| 0));
    }

    let mut ranked = Vec::new();
    for (place, source) in pictures.iter().enumerate().skip(1) {
        cancel.check()?;
        let Ok(picture) = Picture::decode(source) else { continue };
        ranked
            .push((with_intent(&picture, preprocessor, |intent| unlikeness(saved, intent)), place));
    }
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let others =
        ranked.into_iter().take(SHORTLIST).filter_map(|(_, place)| Some((place, explain(place)?)));
    // Half of a neighbouring frame may match too, so the fewest differences decide.
    let best = first
        .map(|own| (0, own))
        .into_iter()
        .chain(others)
        .min_by_key(|(_, own)| (!own.is_exact(), own.differences.len()));
    Ok(best.map(|(place, _)| place))
}

/// The place of the picture whose output is nearest, if the tensor has an output's length.
pub fn likeliest_output_picture(
    saved: &Saved,
    pictures: &[PictureSource],
    setup: &Setup,
    cancel: &Cancel,
) -> Result<Option<usize>> {
    let mut nearest = (FURTHEST_OUTPUT, None);
    for (place, source) in pictures.iter().enumerate() {
        cancel.check()?;
        let Ok(outcome) = Picture::decode(source).and_then(|own| setup.run(&own, None, cancel))
        else {
            continue;
        };
        let distances =
            outcome.inference.outputs.iter().filter_map(|output| output_distance(saved, output));
        match distances.reduce(f32::min) {
            Some(distance) if distance < nearest.0 => nearest = (distance, Some(place)),
            Some(_) => {}
            None => break,
        }
    }
    Ok(nearest.1)
}
