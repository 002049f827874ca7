//! PaddleDetection's `infer_cfg.yml`.

use serde_json::{Map, Value};

use super::steps::{Followed, PadTo, Scale, Steps};
use super::{Imported, Keys, height_and_width, per_colour, text_of};
use crate::preprocess::{Channels, KeepRatio, MultipleRounding, PadAlign, Resizer, Rounding};

pub const TOOL: &str = "PaddleDetection";

pub fn read(document: &Map<String, Value>) -> Option<Result<Imported, String>> {
    let mut keys = Keys(document.clone());
    let Value::Array(list) = keys.0.shift_remove("Preprocess")? else { return None };
    // The names are read as labels, from the same file.
    keys.0.shift_remove("label_list");
    Some(keys.follow(TOOL, &list, Steps::new(Channels::Rgb), step))
}

fn step(name: &str, keys: &mut Keys, steps: &mut Steps) -> Result<Option<Followed>, String> {
    Ok(Some(match name {
        "Resize" => resize(keys, steps)?,
        "LetterBoxResize" => {
            let size = keys.require("target_size", height_and_width)?;
            steps.resizer = Some(Resizer::OpencvArea);
            steps
                .scale(Scale::KeepingRatio(size, KeepRatio::Inside, Rounding::Even))
                .and_then(|()| steps.pad(PadTo::Size(size), PadAlign::Center, [127.5; 3]))
        }
        "NormalizeImage" => {
            if keys.take("is_scale", Value::as_bool)? != Some(false) {
                steps.multiply(1.0 / 255.0);
            }
            let mean = keys.take("mean", per_colour)?.unwrap_or([0.0; 3]);
            let std = keys.take("std", per_colour)?.unwrap_or([1.0; 3]);
            if keys.take("norm_type", text_of)?.is_none_or(|kind| kind == "mean_std") {
                steps.normalize(mean, std);
            }
            Ok(())
        }
        "Pad" => {
            let size = keys.require("size", height_and_width)?;
            let values = keys.take("fill_value", per_colour)?.unwrap_or([114.0; 3]);
            steps.pad(PadTo::Size(size), PadAlign::TopLeft, values)
        }
        "PadStride" => {
            match keys.take("stride", |value| value.as_i64().filter(|&stride| stride <= 4096))? {
                Some(stride @ 2..) => {
                    let to = PadTo::Multiple(stride as usize, MultipleRounding::Up);
                    steps.pad(to, PadAlign::TopLeft, [0.0; 3])
                }
                _ => Ok(()),
            }
        }
        // The model's shape gives the layout.
        "Permute" => Ok(()),
        _ => return Ok(None),
    }))
}

fn resize(keys: &mut Keys, steps: &mut Steps) -> Result<Followed, String> {
    let size = keys.require("target_size", height_and_width)?;
    steps.resizer = match keys.take("interp", Value::as_i64)? {
        Some(0) => Some(Resizer::OpencvNearest),
        Some(1) | None => Some(Resizer::OpencvLinear),
        Some(2) => Some(Resizer::OpencvCubic),
        Some(3) => Some(Resizer::OpencvArea),
        Some(_) => {
            keys.mark_not_applied("interp", "there is no such resizer");
            None
        }
    };
    Ok(steps.scale(match keys.take("keep_ratio", Value::as_bool)? {
        Some(false) => Scale::Exact(size),
        Some(true) | None => Scale::either_way_round(size, Rounding::Even),
    }))
}
