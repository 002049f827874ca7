//! timm's `config.json`.

use serde_json::{Map, Value};

use super::{Imported, Keys, number, numbers, per_colour, size};
use crate::preprocess::{Channels, Fit, RecipeEdits, Resizer};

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
    let mut edits = RecipeEdits::default();
    let input = keys.take("input_size", |value| {
        let [count, height, width] = numbers(value)?[..] else { return None };
        let channels = if count == 1.0 { Channels::Gray } else { Channels::Rgb };
        Some((channels, size(height, width)?))
    })?;
    (edits.channels, edits.size) = input.unzip();
    let fraction = keys.take("crop_pct", number)?;
    let fit = keys.take("crop_mode", |value| match value.as_str()? {
        "center" => Some(Fit::Crop),
        "squash" => Some(Fit::Stretch),
        "border" => Some(Fit::Letterbox),
        _ => None,
    })?;
    let fit = fit.unwrap_or(Fit::Crop);
    edits.fit = Some(fit);
    if fit == Fit::Crop {
        edits.crop_fraction = Some(fraction.unwrap_or(DEFAULT_CROP_FRACTION));
    } else if fraction.is_some_and(|fraction| fraction != 1.0) {
        keys.mark_not_applied("crop_pct", "a recipe crops only with the crop fit");
    }
    edits.resizer =
        keys.take("interpolation", |value| match value.as_str()?.to_lowercase().as_str() {
            "nearest" => Some(Resizer::PillowNearest),
            "bilinear" => Some(Resizer::PillowBilinear),
            "bicubic" => Some(Resizer::PillowBicubic),
            "lanczos" => Some(Resizer::PillowLanczos),
            _ => None,
        })?;
    let mean = keys.take("mean", per_colour)?;
    let std = keys.take("std", per_colour)?;
    if let (Some(mean), Some(std)) = (mean, std) {
        edits.set_normalization(mean, std);
    }
    Ok(keys.finish("timm", edits))
}
