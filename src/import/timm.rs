//! timm's `config.json`

use serde_json::{Map, Value};

use super::{Imported, Keys, number, numbers, per_colour, size};
use crate::preprocess::{Channels, Fit, RecipeEdits, Resizer};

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
    let input = keys.take("input_size", |value| match numbers(value)?[..] {
        [channels, height, width] => Some((
            if channels == 1.0 { Channels::Gray } else { Channels::Rgb },
            size(height, width)?,
        )),
        _ => None,
    });
    (edits.channels, edits.size) = input?.unzip();
    let fraction = keys.take("crop_pct", number)?;
    let fit = keys.take("crop_mode", |value| match value.as_str()? {
        "center" => Some(Fit::Crop),
        "squash" => Some(Fit::Stretch),
        "border" => Some(Fit::Letterbox),
        _ => None,
    });
    match *edits.fit.insert(fit?.unwrap_or(Fit::Crop)) {
        // This is timm's own default.
        Fit::Crop => edits.crop_fraction = fraction.or(Some(0.875)),
        _ if fraction.is_some_and(|fraction| fraction != 1.0) => {
            keys.leave("crop_pct", "a recipe crops only with the crop fit")
        }
        _ => {}
    }
    edits.resizer =
        keys.take("interpolation", |value| match value.as_str()?.to_lowercase().as_str() {
            "nearest" => Some(Resizer::PillowNearest),
            "bilinear" => Some(Resizer::PillowBilinear),
            "bicubic" => Some(Resizer::PillowBicubic),
            "lanczos" => Some(Resizer::PillowLanczos),
            _ => None,
        })?;
    if let (Some(mean), Some(std)) = (keys.take("mean", per_colour)?, keys.take("std", per_colour)?)
    {
        edits.normalize_by(mean, std);
    }
    Ok(keys.finish("timm", edits))
}
