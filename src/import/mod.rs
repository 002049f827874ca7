//! Recipes from other tools' configuration files. Whatever is not applied is listed, never dropped.

pub mod beside;
mod deepstream;
mod hugging_face;
mod timm;
mod ultralytics;

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

pub use self::ultralytics::recipe_in_metadata;
use crate::error::{Error, ErrorKind, Result};
use crate::postprocess::Labels;
use crate::preprocess::{Normalize, PerColour, RecipeEdits, Size};
use crate::util::choice::Choice;
use crate::util::{document, files, text};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Imported {
    pub edits: RecipeEdits,
    /// The tool that wrote it, unless that was enginescope.
    pub tool: Option<&'static str>,
    pub not_applied: Vec<String>,
    /// The labels that the file holds, or that are in a file which it names.
    pub labels: Option<Labels>,
    labels_file: Option<PathBuf>,
    pub path: PathBuf,
}

impl Imported {
    pub fn load(path: &Path) -> Result<Self> {
        let text = files::read_text(path, "a recipe")?;
        let mut imported = Self::parse(&text).map_err(|reason| {
            Error::new(
                ErrorKind::Format,
                format!("{} cannot be used as a recipe: {reason}.", path.display()),
                "Use a saved recipe, or the preprocessing file of Hugging Face, timm, DeepStream \
                 or Ultralytics.",
            )
        })?;
        path.clone_into(&mut imported.path);
        let folder = path.parent().unwrap_or(path);
        for source in imported.edits.input.values_mut() {
            source.rebase(folder);
        }
        if let Some(file) = &imported.labels_file {
            match Labels::load(&folder.join(file)) {
                Ok(labels) => imported.labels = Some(labels),
                Err(error) => {
                    let reason = error.cause.trim_end_matches('.');
                    imported.not_applied.push(format!("labelfile-path ({reason})"));
                }
            }
        } else if imported.tool.is_some() && Labels::are_inside(&text) {
            imported.labels = Labels::load(path).ok();
        }
        Ok(imported)
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let Some(imported) = Self::from_other_tool(text) else {
            return Ok(Self { edits: RecipeEdits::parse(text)?, ..Self::default() });
        };
        imported
    }

    /// Whether a text is a recipe rather than labels.
    pub fn recognizes(text: &str) -> bool {
        Self::from_other_tool(text).is_some()
            || RecipeEdits::recognizes(text) && !Labels::are_inside(text)
    }

    /// Returns `None` if the text is in no other tool's format.
    fn from_other_tool(text: &str) -> Option<Result<Self, String>> {
        let document = deepstream::as_document(text).or_else(|| document::parse(text).ok())?;
        let readers = [deepstream::read, timm::read, hugging_face::read, ultralytics::read];
        let imported = readers.iter().find_map(|read| read(document.as_object()?))?;
        Some(imported.and_then(|imported| {
            imported.edits.check()?;
            Ok(imported)
        }))
    }

    /// Tells the user which tool's file was used, and which of its keys were not applied.
    pub fn notice(&self) -> Option<String> {
        let used = format!("The recipe is from {} ({}).", files::name_of(&self.path), self.tool?);
        Some(match &self.not_applied[..] {
            [] => used,
            keys => format!("{used} Not applied: {}.", text::joined(keys, ", ")),
        })
    }
}

/// A file's keys, each of which is taken out as it is applied.
struct Keys(Map<String, Value>);

impl Keys {
    /// Returns `None` if the key is absent or null, and an error if `read` rejects its value.
    fn take<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let Some(value) = self.0.shift_remove(key).filter(|value| !value.is_null()) else {
            return Ok(None);
        };
        read(&value).map(Some).ok_or_else(|| format!("{key} cannot be {value}"))
    }

    /// Lists a key that was taken, but that a recipe cannot follow, as not applied.
    fn mark_not_applied(&mut self, key: &str, reason: &str) {
        self.0.insert(format!("{key} ({reason})"), Value::Bool(true));
    }

    fn finish(self, tool: &'static str, edits: RecipeEdits) -> Imported {
        let not_applied =
            self.0.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, _)| key).collect();
        Imported { edits, tool: Some(tool), not_applied, ..Imported::default() }
    }
}

/// Reads a number, a list of them, or text with `;` or `,` between them.
fn numbers(value: &Value) -> Option<Vec<f64>> {
    let numbers: Option<Vec<f64>> = match value {
        Value::Array(items) => items.iter().map(number).collect(),
        Value::String(text) => text
            .split([';', ','])
            .filter(|part| !part.trim().is_empty())
            .map(|part| part.trim().parse().ok())
            .collect(),
        other => other.as_f64().map(|number| vec![number]),
    };
    numbers.filter(|numbers| numbers.iter().all(|number| number.is_finite()))
}

fn number(value: &Value) -> Option<f64> {
    <[f64; 1]>::try_from(numbers(value)?).ok().map(|[number]| number)
}

fn per_colour(value: &Value) -> Option<[f64; 3]> {
    number(value).map(|all| [all; 3]).or_else(|| numbers(value)?.try_into().ok())
}

fn size(height: f64, width: f64) -> Option<Size> {
    format!("{width}x{height}").parse().ok()
}

/// Reads one number for a square, or height and then width.
fn height_and_width(value: &Value) -> Option<Size> {
    match numbers(value)?[..] {
        [side] => size(side, side),
        [height, width] => size(height, width),
        _ => None,
    }
}

impl RecipeEdits {
    /// Sets a preset if the constants match one. Both constants are on the 0…1 scale.
    fn set_normalization(&mut self, mean: [f64; 3], std: [f64; 3]) {
        let is_near = |PerColour(named): PerColour, found: [f64; 3]| {
            named.iter().zip(found).all(|(a, b)| (a - b).abs() <= 2e-6 * a.abs())
        };
        let named = Normalize::ALL.iter().copied().find(|named| {
            let (named_mean, named_std) = named.mean_and_std(255.0);
            is_near(named_mean, mean) && is_near(named_std, std)
        });
        self.normalize = named.or(Some(Normalize::Unit));
        self.mean = named.is_none().then_some(PerColour(mean));
        self.std = named.is_none().then_some(PerColour(std));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `expected` is a recipe in TOML, with `; ` between its lines.
    #[track_caller]
    fn check(text: &str, expected: &str, not_applied: &[&str]) {
        let imported = Imported::from_other_tool(text).unwrap().unwrap();
        assert_eq!(imported.edits, RecipeEdits::parse(&expected.replace("; ", "\n")).unwrap());
        assert_eq!(imported.not_applied, not_applied);
    }

    #[test]
    fn hugging_face() {
        check(
            r#"{"image_processor_type": "CLIPImageProcessor", "size": {"shortest_edge": 256},
                "do_center_crop": true, "crop_size": {"height": 224, "width": 224}, "resample": 3,
                "image_mean": [0.48145466, 0.4578275, 0.40821073],
                "image_std": [0.26862954, 0.26130258, 0.27577711],
                "rescale_factor": 0.00392156862745098, "do_reduce_labels": false}"#,
            "size = '224x224'; fit = 'crop'; crop-fraction = 0.875; resizer = 'pillow-bicubic'; \
             normalize = 'clip'",
            &["do_reduce_labels"],
        );
        check(
            r#"{"size": {"height": 96, "width": 128}, "do_rescale": false, "image_mean": 51,
                "image_std": 255, "do_flip_channel_order": true}"#,
            "size = '128x96'; fit = 'stretch'; channels = 'bgr'; normalize = 'unit'; mean = 0.2; \
             std = 1",
            &[],
        );
        check(
            r#"{"size": {"longest_edge": 1333}, "do_normalize": false}"#,
            "normalize = 'unit'",
            &["size (a recipe has no rule for edges without a crop)"],
        );
    }

    #[test]
    fn a_crop_fraction_gives_back_the_short_side_that_it_came_from() {
        for short in 224..600 {
            let text = format!(r#"{{"size": {short}, "do_center_crop": true, "crop_size": 224}}"#);
            let fraction =
                Imported::from_other_tool(&text).unwrap().unwrap().edits.crop_fraction.unwrap();
            assert_eq!((224.0 / fraction) as usize, short);
        }
    }

    #[test]
    fn timm() {
        check(
            r#"{"architecture": "resnet18", "pretrained_cfg": {"input_size": [3, 224, 192],
                "interpolation": "bicubic", "crop_pct": 0.95, "test_crop_pct": 1.0,
                "mean": [0.5, 0.5, 0.5], "std": [0.5, 0.5, 0.5]}}"#,
            "size = '192x224'; fit = 'crop'; crop-fraction = 0.95; resizer = 'pillow-bicubic'; \
             channels = 'rgb'; normalize = 'signed'",
            &["test_crop_pct", "architecture"],
        );
    }

    #[test]
    fn deepstream_offsets_are_in_the_models_order_of_channels() {
        let expected = "size = '640x480'; fit = 'letterbox'; pad = 0; pad-align = 'top-left'; \
                        channels = 'bgr'; normalize = 'caffe'";
        check(
            "# detector\n[property]\ngpu-id=0\nnet-scale-factor = 1.0\n\
             offsets=103.939;116.779;123.68\nmodel-color-format=1 # BGR\n\
             infer-dims=3;480;640\nmaintain-aspect-ratio=1\n\n[class-attrs-all]\ntopk=20",
            expected,
            &["gpu-id", "class-attrs-all"],
        );
        check(
            "property:\n  offsets: 103.939;116.779;123.68\n  model-color-format: 1\n  \
             infer-dims: 3;480;640\n  maintain-aspect-ratio: 1",
            expected,
            &[],
        );
        check(
            "[property]\nnet-scale-factor=0.0039215697906911373",
            "fit = 'stretch'; channels = 'rgb'; normalize = 'unit'",
            &[],
        );
    }

    #[test]
    fn ultralytics() {
        check(
            "task: detect\nstride: 32\nimgsz:\n- 384\n- 640\nbatch: 1\nnames:\n  0: person",
            "size = '640x384'; fit = 'letterbox'; pad = 114; pad-align = 'center'; \
             resizer = 'opencv-linear'; channels = 'rgb'; normalize = 'unit'",
            &["stride", "batch"],
        );
    }

    #[test]
    fn a_value_that_makes_no_sense_is_named_by_its_key() {
        for (text, expected) in [
            (r#"{"do_resize": true, "image_mean": [1, 2]}"#, "image_mean cannot be [1,2]"),
            ("[property]\nnet-scale-factor=0", "net-scale-factor cannot be"),
            (r#"{"pretrained_cfg": {"input_size": [3, 0, 5]}}"#, "input_size cannot be"),
        ] {
            let why = Imported::from_other_tool(text).unwrap().unwrap_err();
            assert!(why.contains(expected), "{why}");
        }
    }
}
