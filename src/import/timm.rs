//! timm's `config.json`.

use serde_json::{Map, Value};

use super::{Imported, Keys, crop_share, numbers, per_colour, size};
use crate::preprocess::{Channels, Fit, KeepRatio, Normalize, PadWith, RecipeEdits, Resizer};

/// timm uses this where `crop_pct` is missing.
const DEFAULT_CROP_FRACTION: f64 = 0.875;

pub fn read(document: &Map<String, Value>) -> Option<Result<Imported, String>> {
    let mut outer = document.clone();
    let keys = match outer.shift_remove("pretrained_cfg") {
        Some(Value::Object(inner)) => inner.into_iter().chain(outer).collect(),
        _ if outer.contains_key("input_size") && outer.contains_key("interpolation") => outer,
        _ => return None,
    };
    Some(apply(Keys(keys)))
}

fn apply(mut keys: Keys) -> Result<Imported, String> {
    let input = keys.take("input_size", |value| {
        let [count, height, width] = numbers(value)?[..] else { return None };
        let channels = if count == 1.0 { Channels::Gray } else { Channels::Rgb };
        Some((channels, size(height, width)?))
    })?;
    let (channels, size) = input.unzip();
    let resizer =
        keys.take("interpolation", |value| match value.as_str()?.to_lowercase().as_str() {
            "nearest" => Some(Resizer::PillowNearest),
            "bilinear" => Some(Resizer::PillowBilinear),
            "bicubic" => Some(Resizer::PillowBicubic),
            "lanczos" => Some(Resizer::PillowLanczos),
            _ => None,
        })?;
    let resizer = resizer.or(Some(Resizer::PillowBicubic));
    let mut edits = RecipeEdits { channels, size, resizer, ..RecipeEdits::default() };

    let (usual_mean, usual_std) = Normalize::Imagenet.mean_and_std(255.0);
    let mean = keys.take("mean", per_colour)?.unwrap_or(usual_mean.0);
    edits.set_normalization(mean, keys.take("std", per_colour)?.unwrap_or(usual_std.0));
    apply_fit(&mut keys, &mut edits)?;
    if edits.fit == Some(Fit::Letterbox) || edits.rules.keep_ratio == Some(KeepRatio::Inside) {
        let colour = mean.map(|mean| (255.0 * mean).round_ties_even() as u8);
        edits.rules.pad_with = Some(PadWith::Colour(colour));
    }
    Ok(keys.finish("timm", edits))
}

/// Each mode scales to the input's size divided by `crop_pct`, and then takes the centre.
fn apply_fit(keys: &mut Keys, edits: &mut RecipeEdits) -> Result<(), String> {
    let fraction = keys.take("crop_pct", crop_share)?.unwrap_or(DEFAULT_CROP_FRACTION);
    let mode = keys.take("crop_mode", |value| match value.as_str()? {
        "center" => Some((Fit::Crop, KeepRatio::Cover)),
        "squash" => Some((Fit::Stretch, KeepRatio::Off)),
        "border" => Some((Fit::Letterbox, KeepRatio::Inside)),
        _ => None,
    })?;
    let (fit, keep_ratio) = mode.unwrap_or((Fit::Crop, KeepRatio::Cover));
    edits.fit = Some(fit);
    let is_square = edits.size.is_none_or(|size| size.width == size.height);
    match edits.size {
        _ if fit == Fit::Crop && is_square && fraction <= 1.0 => {
            edits.crop_fraction = Some(fraction)
        }
        _ if fit != Fit::Crop && fraction == 1.0 => {}
        Some(size) => {
            edits.fit = Some(Fit::Crop);
            edits.pad = (fraction > 1.0).then_some(0);
            edits.rules.resize = Some(size.map(|side| ((side as f64 / fraction) as usize).max(1)));
            edits.rules.keep_ratio = Some(keep_ratio).filter(|&how| how != KeepRatio::Off);
        }
        None => keys.mark_not_applied("crop_pct", "there is no input_size"),
    }
    Ok(())
}
