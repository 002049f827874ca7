//! DeepStream's nvinfer configuration, as INI or YAML. Its input is `scale × (level − offset)`.

use serde_json::{Map, Value};

use super::{Imported, Keys, number, numbers, per_colour, size};
use crate::preprocess::{Channels, Fit, PadAlign, RecipeEdits, Resizer};
use crate::tensor::Layout;

/// Parses the INI form into the structure that the YAML form has, with every value as text.
pub fn as_document(text: &str) -> Option<Value> {
    let lines =
        text.split(['\n', '\r']).map(|line| line.split('#').next().unwrap_or_default().trim());
    if !lines.clone().any(|line| line == "[property]") {
        return None;
    }
    let mut document = Value::Object(Map::new());
    let mut section = "";
    for line in lines {
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            section = name;
        } else if let Some((key, value)) = line.split_once('=') {
            document[section][key.trim()] = value.trim().into();
        }
    }
    Some(document)
}

pub fn read(document: &Map<String, Value>) -> Option<Result<Imported, String>> {
    let mut sections = document.clone();
    let Value::Object(properties) = sections.shift_remove("property")? else { return None };
    Some(apply(Keys(properties.into_iter().chain(sections).collect())))
}

fn apply(mut keys: Keys) -> Result<Imported, String> {
    fn one_of<T: Copy>(options: &[T]) -> impl Fn(&Value) -> Option<T> {
        |value| options.get(number(value).filter(|&number| number >= 0.0)? as usize).copied()
    }
    let mut edits = RecipeEdits {
        channels: keys
            .take("model-color-format", one_of(&[Channels::Rgb, Channels::Bgr, Channels::Gray]))?
            .or(Some(Channels::Rgb)),
        layout: keys.take("network-input-order", one_of(&[Layout::Nchw, Layout::Nhwc]))?,
        fit: keys
            .take("maintain-aspect-ratio", one_of(&[Fit::Stretch, Fit::Letterbox]))?
            .or(Some(Fit::Stretch)),
        size: keys.take("infer-dims", |value| match numbers(value)?[..] {
            [channels, height, width] if channels <= 4.0 => size(height, width),
            [height, width, _] => size(height, width),
            _ => None,
        })?,
        ..RecipeEdits::default()
    };
    let align = keys.take("symmetric-padding", one_of(&[PadAlign::TopLeft, PadAlign::Center]))?;
    if edits.fit == Some(Fit::Letterbox) {
        edits.pad = Some(0);
        edits.pad_align = Some(align.unwrap_or(PadAlign::TopLeft));
    }
    match keys.take("scaling-filter", number)? {
        Some(0.0) => edits.resizer = Some(Resizer::OpencvNearest),
        Some(1.0) => edits.resizer = Some(Resizer::OpencvLinear),
        Some(_) => keys.mark_not_applied("scaling-filter", "it depends on the hardware"),
        None => {}
    }
    let scale = keys
        .take("net-scale-factor", |value| number(value).filter(|&scale| scale != 0.0))?
        .unwrap_or(1.0);
    let mut offsets = keys.take("offsets", per_colour)?.unwrap_or_default();
    if edits.channels == Some(Channels::Bgr) {
        offsets.reverse();
    }
    edits.set_normalization(offsets.map(|offset| offset / 255.0), [1.0 / (255.0 * scale); 3]);
    let labels_file = keys.take("labelfile-path", |value| value.as_str().map(Into::into))?;
    Ok(Imported { labels_file, ..keys.finish("DeepStream", edits) })
}
