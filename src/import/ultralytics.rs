//! Ultralytics' metadata: in a model, or in the `metadata.yaml` beside an export.

use serde_json::{Map, Value};

use super::{Imported, Keys, height_and_width, text_of};
use crate::model::ModelInfo;
use crate::preprocess::{Channels, Fit, Normalize, PadAlign, RecipeEdits, Resizer};

const TASKS: [&str; 7] = ["detect", "segment", "semantic", "depth", "classify", "pose", "obb"];

pub fn read(document: &Map<String, Value>) -> Option<Result<Imported, String>> {
    let has_task =
        document.get("task").and_then(Value::as_str).is_some_and(|task| TASKS.contains(&task));
    let is_recognized = has_task
        || document.contains_key("imgsz")
        || document.contains_key("stride") && document.contains_key("names");
    is_recognized.then(|| apply(Keys(document.clone())))
}

fn apply(mut keys: Keys) -> Result<Imported, String> {
    let is_grey = keys.take("channels", Value::as_u64)? == Some(1);
    let common = RecipeEdits {
        size: keys.take("imgsz", height_and_width)?,
        channels: Some(if is_grey { Channels::Gray } else { Channels::Rgb }),
        normalize: Some(Normalize::Unit),
        ..RecipeEdits::default()
    };
    // The names are read as labels, from the same file.
    keys.0.shift_remove("names");
    let task = keys.take("task", text_of)?;
    let is_rt_detr = match keys.take("head", text_of)? {
        Some(head) => head == "RTDETRDecoder",
        // Older exports name the architecture only in their description.
        None => keys.0.get("description").and_then(text_of).is_some_and(|description| {
            description.to_lowercase().replace('-', "").starts_with("ultralytics rtdetr")
        }),
    };
    let edits = match task.as_deref() {
        Some("classify") => {
            RecipeEdits { fit: Some(Fit::Crop), resizer: Some(Resizer::PillowBilinear), ..common }
        }
        Some(task) if !TASKS.contains(&task) => {
            keys.mark_not_applied("task", &format!("how {task} fits a picture is not known"));
            common
        }
        task if is_rt_detr || task == Some("depth") => {
            RecipeEdits { fit: Some(Fit::Stretch), resizer: Some(Resizer::OpencvLinear), ..common }
        }
        _ => RecipeEdits {
            fit: Some(Fit::Letterbox),
            pad: Some(114),
            pad_align: Some(PadAlign::Center),
            resizer: Some(Resizer::OpencvLinear),
            ..common
        },
    };
    Ok(keys.finish("Ultralytics", edits))
}

/// Returns the recipe that a model's own metadata implies.
pub fn recipe_in_metadata(model: &ModelInfo) -> Option<RecipeEdits> {
    let keys = ["task", "head", "description", "imgsz", "stride", "names", "channels"].into_iter();
    let document: Map<_, _> =
        keys.filter_map(|key| Some((key.to_owned(), model.metadata_value(key)?))).collect();
    let edits = read(&document)?.ok()?.edits;
    // With dynamic sides, Ultralytics pads only to the next multiple of the stride.
    let has_dynamic_sides = model
        .inputs
        .first()
        .is_some_and(|input| input.shape.iter().skip(1).any(|axis| axis.fixed().is_none()));
    let stride =
        document.get("stride").and_then(Value::as_u64).filter(|stride| (1..=4096).contains(stride));
    let multiple = (has_dynamic_sides && edits.fit == Some(Fit::Letterbox))
        .then_some(stride.unwrap_or(32) as usize);
    Some(RecipeEdits { multiple, ..edits })
}
