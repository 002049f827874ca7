//! MMDeploy's `pipeline.json`, as its SDK reads it. Pictures start as BGR.

use serde_json::{Map, Value};

use super::steps::{Followed, PadTo, Scale, Steps};
use super::{Imported, Keys, height_and_width, numbers, per_colour, side, text_of};
use crate::preprocess::{
    Channels, CropRounding, KeepRatio, MultipleRounding, PadAlign, Resizer, Rounding, Size,
};

pub fn read(document: &Map<String, Value>) -> Option<Result<Imported, String>> {
    let tasks = document.get("pipeline")?["tasks"].as_array()?;
    let position = tasks.iter().position(|task| task["transforms"].is_array())?;
    let mut keys = Keys(Map::new());
    for (_, task) in tasks.iter().enumerate().filter(|(other, _)| *other != position) {
        if let Some(name) = task["name"].as_str().filter(|_| task["module"] != "Net") {
            keys.0.insert(name.into(), task.clone());
        }
    }
    let list = flattened(&tasks[position]);
    Some(keys.follow("MMDeploy", &list, Steps::new(Channels::Bgr), step))
}

fn flattened(step: &Value) -> Vec<Value> {
    match step["transforms"].as_array() {
        Some(inner)
            if matches!(step["type"].as_str(), None | Some("Task" | "Compose" | "Lift")) =>
        {
            inner.iter().flat_map(flattened).collect()
        }
        _ => vec![step.clone()],
    }
}

fn step(name: &str, keys: &mut Keys, steps: &mut Steps) -> Result<Option<Followed>, String> {
    Ok(Some(match name {
        "LoadImageFromFile" => {
            match keys.take("color_type", text_of)?.as_deref() {
                None | Some("color" | "color_ignore_orientation") => {}
                Some("RGB") => steps.channels = Channels::Rgb,
                Some(_) => steps.channels = Channels::Gray,
            }
            Ok(())
        }
        "Resize" => resize(keys, steps)?,
        "LetterResize" => letter_resize(keys, steps)?,
        "CenterCrop" => steps.crop(keys.require("crop_size", height_and_width)?, CropRounding::Up),
        "Pad" => pad(keys, steps)?,
        "Normalize" => {
            if keys.take("to_rgb", Value::as_bool)? != Some(false) {
                steps.channels = match steps.channels {
                    Channels::Bgr => Channels::Rgb,
                    Channels::Rgb => Channels::Bgr,
                    other => other,
                };
            }
            steps.normalize(keys.require("mean", per_colour)?, keys.require("std", per_colour)?);
            Ok(())
        }
        // These only pack the values, and the model's shape gives the layout.
        "ImageToTensor" | "DefaultFormatBundle" | "Collect" => {
            keys.0.clear();
            Ok(())
        }
        _ => return Ok(None),
    }))
}

fn width_and_height(value: &Value) -> Option<Size> {
    height_and_width(value).map(|swapped| Size::new(swapped.height, swapped.width))
}

fn take_resizer(keys: &mut Keys) -> Result<Option<Resizer>, String> {
    Ok(match keys.take("interpolation", text_of)?.as_deref() {
        Some("nearest") => Some(Resizer::OpencvNearest),
        Some("bilinear") | None => Some(Resizer::OpencvLinear),
        Some("bicubic") => Some(Resizer::OpencvCubic),
        Some("area") => Some(Resizer::OpencvArea),
        Some(_) => {
            keys.mark_not_applied("interpolation", "there is no such resizer");
            None
        }
    })
}

/// The SDK pads every channel with the first value.
fn take_padding(keys: &mut Keys) -> Result<[f64; 3], String> {
    let first = |value: &Value| numbers(value.get("img").unwrap_or(value))?.first().copied();
    Ok([keys.take("pad_val", first)?.unwrap_or(0.0); 3])
}

fn resize(keys: &mut Keys, steps: &mut Steps) -> Result<Followed, String> {
    steps.resizer = take_resizer(keys)?;
    let keeps_ratio = keys.take("keep_ratio", Value::as_bool)? == Some(true);
    let scale = keys.require("size", |value| {
        if value[1] == -1 {
            return side(&value[0]).map(Scale::short_side);
        }
        let size = width_and_height(value)?;
        Some(if keeps_ratio {
            Scale::either_way_round(size, Rounding::HalfUp)
        } else {
            Scale::Exact(size)
        })
    })?;
    Ok(steps.scale(scale))
}

fn letter_resize(keys: &mut Keys, steps: &mut Steps) -> Result<Followed, String> {
    let size = keys.require("scale", height_and_width)?;
    let values = take_padding(keys)?;
    let resizer = take_resizer(keys)?;
    let may_enlarge = keys.take("allow_scale_up", Value::as_bool)? != Some(false);
    let pads_least = keys.take("use_mini_pad", Value::as_bool)? == Some(true);
    // MMYOLO scales in a step before this one, which then only pads.
    if may_enlarge || !steps.is_scaled() {
        if !may_enlarge {
            keys.mark_not_applied("allow_scale_up", "a recipe enlarges small pictures too");
        }
        steps.resizer = resizer;
        let followed = steps.scale(Scale::KeepingRatio(size, KeepRatio::Inside, Rounding::HalfUp));
        keys.mark_unless("scale", followed);
    }
    let to = if pads_least { PadTo::Multiple(32, MultipleRounding::Up) } else { PadTo::Size(size) };
    Ok(steps.pad(to, PadAlign::Center, values))
}

fn pad(keys: &mut Keys, steps: &mut Steps) -> Result<Followed, String> {
    let values = take_padding(keys)?;
    let size = keys.take("size", width_and_height)?.map(PadTo::Size);
    let step = keys.take("size_divisor", side)?.filter(|&step| step > 1);
    if keys.take("padding_mode", text_of)?.is_some_and(|mode| mode != "constant") {
        keys.mark_not_applied("padding_mode", "the padding is constant");
    }
    if keys.take("pad_to_square", Value::as_bool)? == Some(true) {
        return Ok(steps.pad_to_square(values));
    }
    let to = size.or(step.map(|step| PadTo::Multiple(step, MultipleRounding::Up)));
    Ok(to.map_or(Ok(()), |to| steps.pad(to, PadAlign::TopLeft, values)))
}
