//! DeepStream's files for nvinfer, nvdspreprocess and nvinferserver. The input of each is
//! `scale × (level − offset)`.

use serde_json::{Map, Value};

use super::{Imported, Keys, number, numbers, per_colour, side, size, text_of};
use crate::preprocess::{Channels, Fit, PadAlign, RecipeEdits, Resizer, Size};
use crate::tensor::Layout;
use crate::util::textproto;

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
    if let Some(config) = sections.shift_remove("infer_config") {
        return Some(inference_server(config.as_object()?));
    }
    let Value::Object(properties) = sections.shift_remove("property")? else { return None };
    let mut keys = Keys(properties.into_iter().chain(sections).collect());
    if !keys.has("network-input-shape") && !keys.has("processing-width") {
        return Some(nvinfer(keys));
    }
    if let Some(Value::Object(own)) = keys.0.shift_remove("user-configs") {
        keys.0.extend(own);
    }
    Some(nvdspreprocess(keys))
}

/// What the three plugins have in common, under whichever keys.
struct Input {
    channels: Option<Channels>,
    layout: Option<Layout>,
    size: Option<Size>,
    fit: Option<Fit>,
    align: Option<PadAlign>,
    resizer: Option<Resizer>,
    scale: Option<f64>,
    /// In the order of the model's channels.
    offsets: Option<[f64; 3]>,
}

impl Input {
    fn edits(self) -> RecipeEdits {
        let is_padded = self.fit == Some(Fit::Letterbox);
        let mut edits = RecipeEdits {
            channels: self.channels.or(Some(Channels::Rgb)),
            layout: self.layout,
            size: self.size,
            fit: self.fit.or(Some(Fit::Stretch)),
            pad: is_padded.then_some(0),
            pad_align: is_padded.then_some(self.align.unwrap_or(PadAlign::TopLeft)),
            resizer: self.resizer,
            ..RecipeEdits::default()
        };
        let mut offsets = self.offsets.unwrap_or_default();
        if self.channels == Some(Channels::Bgr) {
            offsets.reverse();
        }
        let std = 1.0 / (255.0 * self.scale.unwrap_or(1.0));
        edits.set_normalization(offsets.map(|offset| offset / 255.0), [std; 3]);
        edits
    }
}

const COLOURS: [Channels; 3] = [Channels::Rgb, Channels::Bgr, Channels::Gray];
const LAYOUTS: [Layout; 2] = [Layout::Nchw, Layout::Nhwc];
const FITS: [Fit; 2] = [Fit::Stretch, Fit::Letterbox];
const ALIGNMENTS: [PadAlign; 2] = [PadAlign::TopLeft, PadAlign::Center];

fn one_of<T: Copy>(options: &[T]) -> impl Fn(&Value) -> Option<T> {
    |value| options.get(number(value).filter(|&number| number >= 0.0)? as usize).copied()
}

fn factor(value: &Value) -> Option<f64> {
    number(value).filter(|&scale| scale != 0.0)
}

/// Reads a shape whose last three axes are a picture's, with its channels first or last.
fn sides(value: &Value) -> Option<Size> {
    match numbers(value)?[..] {
        [.., channels, height, width] if channels <= 4.0 => size(height, width),
        [.., height, width, _] => size(height, width),
        _ => None,
    }
}

fn take_filter(
    keys: &mut Keys,
    key: &str,
    usual: Option<Resizer>,
) -> Result<Option<Resizer>, String> {
    Ok(match keys.take(key, number)? {
        // The filter that is called the default is nearest.
        Some(0.0 | 6.0) => Some(Resizer::OpencvNearest),
        Some(1.0) => Some(Resizer::OpencvLinear),
        Some(_) => {
            keys.mark_not_applied(key, "it depends on the hardware");
            None
        }
        None => usual,
    })
}

fn nvinfer(mut keys: Keys) -> Result<Imported, String> {
    let input = Input {
        channels: keys.take("model-color-format", one_of(&COLOURS))?,
        layout: keys.take("network-input-order", one_of(&LAYOUTS))?,
        size: keys.take("infer-dims", sides)?,
        fit: keys.take("maintain-aspect-ratio", one_of(&FITS))?,
        align: keys.take("symmetric-padding", one_of(&ALIGNMENTS))?,
        resizer: take_filter(&mut keys, "scaling-filter", Some(Resizer::OpencvNearest))?,
        scale: keys.take("net-scale-factor", factor)?,
        offsets: keys.take("offsets", per_colour)?,
    };
    let caveat = (keys.take("input-tensor-from-meta", number)? == Some(1.0)).then(|| {
        "With input-tensor-from-meta, nvinfer skips this: use nvdspreprocess's file.".to_owned()
    });
    let labels_file = keys.take("labelfile-path", text_of)?.map(Into::into);
    Ok(Imported { labels_file, caveat, ..keys.finish("DeepStream", input.edits()) })
}

fn nvdspreprocess(mut keys: Keys) -> Result<Imported, String> {
    let width = keys.take("processing-width", side)?;
    let height = keys.take("processing-height", side)?;
    let processed = width.zip(height).map(|(width, height)| Size::new(width, height));
    let input = Input {
        channels: keys.take("network-color-format", one_of(&COLOURS))?,
        layout: keys.take("network-input-order", one_of(&LAYOUTS))?,
        size: processed.or(keys.take("network-input-shape", sides)?),
        fit: keys.take("maintain-aspect-ratio", one_of(&FITS))?,
        align: keys.take("symmetric-padding", one_of(&ALIGNMENTS))?,
        resizer: take_filter(&mut keys, "scaling-filter", Some(Resizer::OpencvNearest))?,
        scale: keys.take("pixel-normalization-factor", factor)?,
        offsets: keys.take("offsets", per_colour)?,
    };
    Ok(keys.finish("DeepStream", input.edits()))
}

fn inference_server(config: &Map<String, Value>) -> Result<Imported, String> {
    let block = |name: &str| config.get(name).unwrap_or(&Value::Null);
    let mut keys = Keys(block("preprocess").as_object().cloned().unwrap_or_default());
    if let Some(Value::Object(constants)) = keys.0.shift_remove("normalize") {
        keys.0.extend(constants);
    }
    let inputs = textproto::repeated(&block("backend")["inputs"]);
    let input = Input {
        channels: keys.take("network_format", |value| match value.as_str()? {
            "IMAGE_FORMAT_RGB" | "MEDIA_FORMAT_NONE" => Some(Channels::Rgb),
            "IMAGE_FORMAT_BGR" => Some(Channels::Bgr),
            "IMAGE_FORMAT_GRAY" => Some(Channels::Gray),
            _ => None,
        })?,
        layout: keys
            .take("tensor_order", |value| match value.as_str()? {
                "TENSOR_ORDER_LINEAR" => Some(Some(Layout::Nchw)),
                "TENSOR_ORDER_NHWC" => Some(Some(Layout::Nhwc)),
                "TENSOR_ORDER_NONE" => Some(None),
                _ => None,
            })?
            .flatten(),
        size: inputs.iter().find_map(|input| sides(&input["dims"])),
        fit: keys.take("maintain_aspect_ratio", one_of(&FITS))?,
        align: keys.take("symmetric_padding", one_of(&ALIGNMENTS))?,
        resizer: take_filter(&mut keys, "frame_scaling_filter", None)?,
        scale: keys.take("scale_factor", factor)?,
        offsets: keys.take("channel_offsets", per_colour)?,
    };
    let mut postprocess = block("postprocess").as_object().cloned().unwrap_or_default();
    let labels_file = postprocess.shift_remove("labelfile_path").as_ref().and_then(text_of);
    keys.0.extend(postprocess);
    let is_read = |name: &str| matches!(name, "preprocess" | "postprocess" | "backend");
    keys.0.extend(config.clone().into_iter().filter(|(name, _)| !is_read(name)));
    let imported = keys.finish("DeepStream", input.edits());
    Ok(Imported { labels_file: labels_file.map(Into::into), ..imported })
}
