//! Hugging Face's `preprocessor_config.json`.

use serde_json::{Map, Value};

use super::{Imported, Keys, height_and_width, number, per_colour, size};
use crate::preprocess::{Channels, Fit, RecipeEdits, Resizer, Size};

/// A file with any of these keys is Hugging Face's.
const IDENTIFYING_KEYS: [&str; 8] = [
    "image_processor_type",
    "feature_extractor_type",
    "image_mean",
    "do_resize",
    "do_normalize",
    "do_rescale",
    "do_center_crop",
    "rescale_factor",
];
/// These keys say nothing that a recipe could follow or miss.
const IGNORED_KEYS: [&str; 4] =
    ["image_processor_type", "feature_extractor_type", "processor_class", "do_convert_rgb"];
/// From this size up, ConvNeXt's processor stretches instead of cropping.
const CONVNEXT_STRETCHES_FROM: usize = 384;

enum Resize {
    Exact(Size),
    ShortSide(usize),
    /// One number, which means a square unless a crop follows.
    Side(usize),
    /// Any other rule, such as a longest edge alone.
    Other,
}

pub fn read(document: &Map<String, Value>) -> Option<Result<Imported, String>> {
    let is_recognized = IDENTIFYING_KEYS.iter().any(|key| document.contains_key(*key));
    is_recognized.then(|| apply(Keys(document.clone())))
}

fn apply(mut keys: Keys) -> Result<Imported, String> {
    keys.0.retain(|key, _| !IGNORED_KEYS.contains(&key.as_str()));
    let mut edits = RecipeEdits::default();
    apply_resizing(&mut keys, &mut edits)?;
    apply_normalization(&mut keys, &mut edits)?;
    Ok(keys.finish("Hugging Face", edits))
}

fn exact(value: &Value) -> Option<Size> {
    height_and_width(value).or_else(|| size(number(&value["height"])?, number(&value["width"])?))
}

fn apply_resizing(keys: &mut Keys, edits: &mut RecipeEdits) -> Result<(), String> {
    let side =
        |value: &Value| number(value).and(height_and_width(value)).map(|square| square.width);
    let resize = keys.take("size", |value| {
        let short = side(&value["shortest_edge"]).map(Resize::ShortSide);
        side(value)
            .map(Resize::Side)
            .or(short)
            .or(exact(value).map(Resize::Exact))
            .or(value.is_object().then_some(Resize::Other))
    })?;
    let resize = if keys.take("do_resize", Value::as_bool)? == Some(false) { None } else { resize };
    let crops = keys.take("do_center_crop", Value::as_bool)?;
    let crop = keys.take("crop_size", exact)?.filter(|_| crops != Some(false));
    let square = |side| Size::new(side, side);

    let (size, fraction) = match (resize, crop, keys.take("crop_pct", number)?) {
        (Some(Resize::Side(short) | Resize::ShortSide(short)), Some(crop), _) => {
            (Some(crop), Some(fraction_for(crop.width.min(crop.height), short)))
        }
        (Some(Resize::Side(side) | Resize::ShortSide(side)), None, Some(fraction)) => {
            (Some(square(side)), (side < CONVNEXT_STRETCHES_FROM).then_some(fraction))
        }
        (Some(Resize::Exact(size)), Some(crop), _) if size != crop => {
            keys.mark_not_applied(
                "size",
                "a recipe cannot stretch and then crop, so it only crops",
            );
            (Some(crop), Some(fraction_for(crop.height, size.height)))
        }
        (Some(Resize::Exact(size)), ..) => (Some(size), None),
        (Some(Resize::Side(side)), None, None) if !keys.0.contains_key("max_size") => {
            (Some(square(side)), None)
        }
        (Some(_), ..) => {
            keys.mark_not_applied("size", "a recipe has no rule for edges without a crop");
            (None, None)
        }
        (None, crop, _) => {
            if crop.is_some() {
                keys.mark_not_applied("crop_size", "a recipe cannot crop without resizing");
            }
            (None, None)
        }
    };
    edits.size = size;
    edits.crop_fraction = fraction;
    edits.fit = size.map(|_| if fraction.is_some() { Fit::Crop } else { Fit::Stretch });
    edits.multiple = keys.take("size_divisor", Value::as_u64)?.map(|multiple| multiple as usize);
    edits.resizer = match keys.take("resample", Value::as_u64)? {
        Some(0) => Some(Resizer::PillowNearest),
        Some(1) => Some(Resizer::PillowLanczos),
        Some(2) => Some(Resizer::PillowBilinear),
        Some(3) => Some(Resizer::PillowBicubic),
        Some(_) => {
            keys.mark_not_applied("resample", "there is no such resizer");
            None
        }
        None => None,
    };
    Ok(())
}

/// Returns the fraction that gives `short` back when `kept` is divided by it and rounded down.
fn fraction_for(kept: usize, short: usize) -> f64 {
    let fraction = kept as f64 / short as f64;
    if ((kept as f64 / fraction) as usize) < short { fraction.next_down() } else { fraction }
}

fn apply_normalization(keys: &mut Keys, edits: &mut RecipeEdits) -> Result<(), String> {
    let is_flipped = keys
        .take("do_flip_channel_order", Value::as_bool)?
        .or(keys.take("do_flip_channels", Value::as_bool)?);
    edits.channels =
        is_flipped.map(|is_flipped| if is_flipped { Channels::Bgr } else { Channels::Rgb });
    let factor =
        keys.take("rescale_factor", |value| number(value).filter(|&factor| factor != 0.0))?;
    let white = if keys.take("do_rescale", Value::as_bool)? == Some(false) {
        255.0
    } else {
        factor.map_or(1.0, |factor| factor * 255.0)
    };
    let normalizes = keys.take("do_normalize", Value::as_bool)? != Some(false);
    let mean = keys.take("image_mean", per_colour)?.filter(|_| normalizes).unwrap_or([0.0; 3]);
    let std = keys.take("image_std", per_colour)?.filter(|_| normalizes).unwrap_or([1.0; 3]);
    edits.set_normalization(mean.map(|mean| mean / white), std.map(|std| std / white));
    Ok(())
}
