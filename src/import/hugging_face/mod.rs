//! Hugging Face's `preprocessor_config.json`, and the `processor_config.json` that nests it.

mod classes;

use serde_json::{Map, Value};

use self::classes::Kind;
use super::steps::{PadTo, Scale, Steps};
use super::{
    Imported, Keys, crop_share, height_and_width, number, per_colour, side, size, text_of,
};
use crate::preprocess::{
    Channels, CropRounding, Fit, KeepRatio, MultipleRounding, PadAlign, Resizer, Rounding, Size,
};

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
const IGNORED_KEYS: [&str; 3] = ["processor_class", "do_convert_rgb", "_valid_processor_keys"];
/// From this size up, ConvNeXt's processor stretches instead of cropping.
const CONVNEXT_STRETCHES_FROM: usize = 384;

pub fn read(document: &Map<String, Value>) -> Option<Result<Imported, String>> {
    let nested = document.get("image_processor").and_then(Value::as_object);
    let is_recognized =
        nested.is_some() || IDENTIFYING_KEYS.iter().any(|key| document.contains_key(*key));
    is_recognized.then(|| apply(Keys(nested.unwrap_or(document).clone())))
}

fn apply(mut keys: Keys) -> Result<Imported, String> {
    keys.0.retain(|key, _| !IGNORED_KEYS.contains(&key.as_str()));
    let older_name = keys.take("feature_extractor_type", text_of)?;
    let name = keys.take("image_processor_type", text_of)?.or(older_name);
    let class = name.as_deref().and_then(classes::find);
    let is_known = class.is_some();
    let states_values = keys.has("image_mean") && keys.has("image_std")
        || keys.0.get("do_normalize") == Some(&Value::Bool(false));
    let (kind, defaults) = class.unwrap_or_else(|| implied_by(&keys));
    let defaults = Keys(defaults.as_object().cloned().unwrap_or_default());

    let mut processor =
        Processor { kind, is_known, keys, defaults, steps: Steps::new(Channels::Rgb) };
    processor.resize()?;
    processor.crop()?;
    processor.normalize()?;
    processor.pad()?;
    let mut imported = processor.keys.finish_steps("Hugging Face", processor.steps);
    if is_known {
        return Ok(imported);
    }

    // What only a class's defaults could settle is left open.
    let edits = &mut imported.edits;
    let is_fit_open = name.is_some() || edits.size.is_none();
    edits.fit.take_if(|fit| *fit == Fit::Stretch && is_fit_open);
    edits.channels.take_if(|channels| *channels == Channels::Rgb);
    if !states_values {
        edits.normalize = None;
        edits.mean = None;
        edits.std = None;
    }
    let class = name.map_or("It names no processor class".into(), |name| {
        format!("{name} is not a known class")
    });
    let values = if states_values { "" } else { " The normalization is not applied." };
    imported.caveat =
        Some(format!("{class}, so its defaults and any steps of its own are missing.{values}"));
    Ok(imported)
}

/// With no class to go by, the keys that a file has tell what its others mean.
fn implied_by(keys: &Keys) -> (Kind, Value) {
    let has_fraction = keys.has("crop_pct") && !keys.has("crop_size");
    let crops = keys.has("crop_size") && keys.0.get("do_center_crop") != Some(&Value::Bool(false));
    let is_edge = has_fraction || crops || keys.has("max_size");
    let kind = if has_fraction { Kind::ConvNext } else { Kind::Plain };
    (kind, serde_json::json!({"default_to_square": !is_edge, "do_center_crop": crops}))
}

fn exact(value: &Value) -> Option<Size> {
    height_and_width(value).or_else(|| size(number(&value["height"])?, number(&value["width"])?))
}

struct Processor {
    kind: Kind,
    is_known: bool,
    keys: Keys,
    defaults: Keys,
    steps: Steps,
}

impl Processor {
    fn take<T>(
        &mut self,
        key: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        Ok(self.keys.take(key, &read)?.or(self.defaults.take(key, &read)?))
    }

    fn is_on(&mut self, key: &str, usually: bool) -> Result<bool, String> {
        Ok(self.take(key, Value::as_bool)?.unwrap_or(usually))
    }

    fn divisor(&mut self) -> Result<Option<usize>, String> {
        let divisor =
            self.take("size_divisor", |value| side(value).or(value.as_u64().map(|_| 1)))?;
        Ok(divisor.filter(|&divisor| divisor > 1))
    }

    fn crop_pct(&mut self) -> Result<f64, String> {
        Ok(self.take("crop_pct", crop_share)?.unwrap_or(1.0))
    }

    fn stated_size(&mut self) -> Result<Option<Scale>, String> {
        let is_square = self.is_on("default_to_square", true)?;
        let is_one_number = self.keys.0.get("size").is_some_and(Value::is_number);
        let max_size =
            if is_one_number && !is_square { self.take("max_size", side)? } else { None };
        self.take("size", |value| {
            let [shortest, longest] = match side(value) {
                Some(edge) if !is_square => [Some(edge), max_size],
                _ => ["shortest_edge", "longest_edge"].map(|key| side(&value[key])),
            };
            let rounding = match (shortest, longest) {
                (Some(_), Some(_)) => Rounding::LongDown,
                (Some(_), None) => Rounding::Down,
                (None, Some(_)) => Rounding::HalfUp,
                (None, None) if value["max_height"].is_null() => {
                    return exact(value).map(Scale::Exact);
                }
                (None, None) => {
                    let most = size(number(&value["max_height"])?, number(&value["max_width"])?)?;
                    return Some(Scale::KeepingRatio(most, KeepRatio::Inside, Rounding::Down));
                }
            };
            Some(Scale::Edges { shortest, longest, rounding })
        })
    }

    fn resize(&mut self) -> Result<(), String> {
        let resizers = [
            Resizer::PillowNearest,
            Resizer::PillowLanczos,
            Resizer::PillowBilinear,
            Resizer::PillowBicubic,
        ];
        if let Some(code) = self.take("resample", Value::as_u64)? {
            self.steps.resizer = resizers.get(code as usize).copied();
            if self.steps.resizer.is_none() {
                self.keys.mark_not_applied("resample", "there is no such resizer");
            }
        }
        // These two have no use for a size, even if their file has one.
        let has_size = !matches!(self.kind, Kind::Glpn | Kind::Swin2Sr);
        let stated = if has_size { self.stated_size()? } else { None };
        if !self.is_on("do_resize", true)? {
            return Ok(());
        }
        if let Some(stated) = stated {
            self.scale(stated)?;
        }
        let multiple = match self.kind {
            Kind::Glpn => self.divisor()?.zip(Some(MultipleRounding::Down)),
            Kind::MaskFormer => self.divisor()?.zip(Some(MultipleRounding::Up)),
            Kind::Yolos if matches!(stated, Some(Scale::Edges { .. })) => {
                Some((16, MultipleRounding::Down))
            }
            _ => None,
        };
        if let Some((multiple, rounding)) = multiple {
            self.steps.round_to(multiple, rounding);
        }
        Ok(())
    }

    /// Follows the `size` key, as the class reads it.
    fn scale(&mut self, stated: Scale) -> Result<(), String> {
        let enlarged = |side: usize, share: f64| ((side as f64 / share) as usize).max(1);
        let followed = match (self.kind, stated) {
            (Kind::ConvNext, Scale::Edges { shortest: Some(side), .. }) => {
                let square = Size::new(side, side);
                let short_side = Scale::short_side(enlarged(side, self.crop_pct()?));
                let stretches = side >= CONVNEXT_STRETCHES_FROM;
                let scale = if stretches { Scale::Exact(square) } else { short_side };
                self.steps.scale(scale).and_then(|()| self.steps.crop(square, CropRounding::Down))
            }
            (Kind::Levit, Scale::Edges { shortest: Some(side), .. }) => {
                self.steps.scale(Scale::short_side((256.0 / 224.0 * side as f64) as usize))
            }
            (Kind::PoolFormer, Scale::Exact(size)) if size.width != size.height => {
                let share = self.crop_pct()?;
                self.steps.scale(Scale::Exact(size.map(|side| enlarged(side, share))))
            }
            (
                Kind::PoolFormer,
                Scale::Exact(Size { width: side, .. }) | Scale::Edges { shortest: Some(side), .. },
            ) => {
                let share = self.crop_pct()?;
                self.steps.scale(Scale::short_side(enlarged(side, share)))
            }
            (Kind::Dpt, Scale::Exact(size)) => {
                let multiple = self.take("ensure_multiple_of", side)?.unwrap_or(1);
                let rounded = |side: usize| {
                    ((side as f64 / multiple as f64).round_ties_even() as usize).max(1) * multiple
                };
                let scale = if self.is_on("keep_aspect_ratio", false)? {
                    Scale::KeepingRatio(size, KeepRatio::Closest, Rounding::Even)
                } else {
                    Scale::Exact(size.map(rounded))
                };
                let followed = self.steps.scale(scale);
                self.steps.round_to(multiple, MultipleRounding::Nearest);
                followed
            }
            _ => self.steps.scale(stated),
        };
        self.keys.mark_unless("size", followed);
        Ok(())
    }

    fn crop(&mut self) -> Result<(), String> {
        let size = self.take("crop_size", exact)?;
        match (self.is_on("do_center_crop", false)?, size) {
            (true, Some(size)) => {
                self.keys.mark_unless("crop_size", self.steps.crop(size, CropRounding::Down));
            }
            (true, None) => self.keys.mark_not_applied("do_center_crop", "there is no crop_size"),
            (false, _) => {}
        }
        Ok(())
    }

    fn normalize(&mut self) -> Result<(), String> {
        let factor = self.take("rescale_factor", |value| number(value).filter(|&by| by != 0.0))?;
        let is_offset = self.kind == Kind::EfficientNet && self.is_on("rescale_offset", false)?;
        if self.is_on("do_rescale", true)? {
            self.steps.multiply(factor.unwrap_or(1.0 / 255.0));
            self.steps.normalize([f64::from(is_offset); 3], [1.0; 3]);
        }
        if self.kind != Kind::MobileVit {
            let means = self.keys.0.get("image_mean").and_then(Value::as_array);
            if means.is_some_and(|means| means.len() == 1) {
                self.steps.channels = Channels::Gray;
            }
            let mean = self.take("image_mean", per_colour)?.unwrap_or([0.0; 3]);
            let std = self.take("image_std", per_colour)?.unwrap_or([1.0; 3]);
            if self.is_on("do_normalize", true)? {
                self.steps.normalize(mean, std);
            }
            if self.kind == Kind::EfficientNet && self.is_on("include_top", true)? {
                self.steps.normalize([0.0; 3], std);
            }
        }
        let by_older_key = self.keys.take("do_flip_channels", Value::as_bool)?;
        let by_newer_key = self.keys.take("do_flip_channel_order", Value::as_bool)?;
        let usually = self.is_on("do_flip_channel_order", false)?;
        if by_newer_key.or(by_older_key).unwrap_or(usually) {
            self.steps.channels = Channels::Bgr;
        }
        Ok(())
    }

    fn pad(&mut self) -> Result<(), String> {
        let padding = match self.kind {
            Kind::Swin2Sr => {
                let older = self.keys.take("pad_size", side)?;
                let step = if self.keys.has("size_divisor") { None } else { older };
                let to = |step| PadTo::Multiple(step, MultipleRounding::Next);
                step.or(self.divisor()?).map(to).zip(Some(PadAlign::TopLeft))
            }
            Kind::Dpt => {
                let to = |step| PadTo::Multiple(step, MultipleRounding::Up);
                self.divisor()?.map(to).zip(Some(PadAlign::Center))
            }
            // With no size, a known class pads only to the largest picture of a batch.
            _ if self.is_known || self.keys.has("pad_size") => {
                let size = self.take("pad_size", exact)?;
                size.map(PadTo::Size).zip(Some(PadAlign::TopLeft))
            }
            _ => return Ok(()),
        };
        let pads = self.is_on("do_pad", false)?;
        let Some((to, align)) = padding.filter(|_| pads) else { return Ok(()) };
        self.keys.mark_unless("do_pad", self.steps.pad(to, align, [0.0; 3]));
        if self.kind == Kind::Swin2Sr {
            self.steps.mirror_padding();
        }
        Ok(())
    }
}
