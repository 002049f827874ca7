//! A recipe in the words of the window's controls, so that a choice has one name everywhere.

use std::collections::HashSet;
use std::fmt::Display;

use serde_json::{Map, Value};

use super::{
    Alpha, Channels, CropRounding, Exif, Fit, JpegDecoder, KeepRatio, MultipleRounding, Normalize,
    PadAlign, PerColour, Recipe, Resizer, Rounding,
};
use crate::tensor::Layout;
use crate::util::choice::Choice;
use crate::util::text;

const MOST_VARIED: usize = 2;

impl Recipe {
    /// For each, the choices in which any two of them differ: `BGR, ImageNet`. Where many choices
    /// vary, that would hide what sets one apart, so all but the first are labelled by how they
    /// differ from the first.
    pub fn labels(recipes: &[&Self]) -> Vec<String> {
        let all = Vec::from_iter(recipes.iter().map(|recipe| recipe.fields()));
        let varied: HashSet<_> =
            recipes.iter().flat_map(|own| own.differences_from(recipes[0])).collect();
        let label = |(position, own): (usize, &Map<String, Value>)| {
            let others =
                if position > 0 && varied.len() > MOST_VARIED { &all[..1] } else { &all[..] };
            let differing = own
                .iter()
                .filter(|(key, value)| others.iter().any(|other| other.get(*key) != Some(value)));
            let words = text::joined(differing.map(|(key, value)| in_words(key, value)), ", ");
            if words.is_empty() { "The usual".to_owned() } else { words }
        };
        all.iter().enumerate().map(label).collect()
    }

    /// `224×224, Crop, Pillow bilinear, RGB, NCHW, ImageNet`, and whatever else is unusual.
    pub fn in_words(&self) -> String {
        let usual = Self::default().fields();
        let is_told = |(key, value): &(String, Value)| {
            matches!(key.as_str(), "fit" | "resizer" | "channels" | "layout" | "normalize")
                || usual.get(key) != Some(value)
        };
        let told = self.fields().into_iter().filter(is_told);
        text::joined(told.map(|(key, value)| in_words(&key, &value)), ", ")
    }

    /// The controls at which it differs from another, each with those that only refine it.
    pub fn differences_from(&self, other: &Self) -> Vec<&'static str> {
        let [own, theirs] = [self, other].map(Self::fields);
        let keys = own.keys().chain(theirs.keys());
        let mut parts = Vec::from_iter(
            keys.filter(|key| own.get(*key) != theirs.get(*key)).map(|key| part_of(key)),
        );
        parts.sort_unstable();
        parts.dedup();
        parts
    }

    fn fields(&self) -> Map<String, Value> {
        match serde_json::to_value(self) {
            Ok(Value::Object(fields)) => fields,
            _ => Map::new(),
        }
    }
}

fn part_of(key: &str) -> &'static str {
    match key {
        "size" | "multiple" | "multiple-rounding" => "Size",
        "region" => "Region",
        "resizer" => "Resizer",
        "channels" => "Channels",
        "layout" => "Layout",
        "normalize" | "mean" | "std" | "input-scale" => "Normalize",
        "exif" => "EXIF",
        "alpha" => "Alpha",
        "decoder" => "Decoder",
        "input" => "Extra inputs",
        _ => "Fit",
    }
}

/// A value that names its control by itself stands alone.
fn in_words(key: &str, value: &Value) -> String {
    let word = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match key {
        "size" => word.replace('x', "×"),
        "fit" => label::<Fit>(&word),
        "resizer" => label::<Resizer>(&word),
        "channels" => label::<Channels>(&word),
        "layout" => label::<Layout>(&word),
        "normalize" => label::<Normalize>(&word),
        "decoder" => label::<JpegDecoder>(&word),
        "pad-align" => label::<PadAlign>(&word),
        "region" => format!("Region {}", word.replace(',', " ")),
        "multiple" => format!("Multiple {word}"),
        "crop-fraction" => format!("Keep {word}"),
        "pad" => format!("Padding {word}"),
        "pad-with" => format!("Pad with {word}"),
        "shortest-edge" => format!("Short edge {word}"),
        "longest-edge" => format!("Long edge {word}"),
        "resize" => format!("Resize {}", word.replace('x', "×")),
        "keep-ratio" => format!("Keep ratio: {}", label::<KeepRatio>(&word)),
        "rounding" => format!("Rounding: {}", label::<Rounding>(&word)),
        "crop-rounding" => format!("Crop offset: {}", label::<CropRounding>(&word)),
        "multiple-rounding" => format!("To multiple: {}", label::<MultipleRounding>(&word)),
        "mean" => format!("Mean {}", numbers(&word)),
        "std" => format!("Std {}", numbers(&word)),
        "input-scale" => format!("Input scale {word}"),
        "exif" => format!("EXIF: {}", label::<Exif>(&word)),
        "alpha" => format!("Alpha: {}", label::<Alpha>(&word)),
        _ => "its extra inputs".to_owned(),
    }
}

fn label<C: Choice + Display>(word: &str) -> String {
    let choice = C::ALL.iter().find(|choice| choice.to_string() == word);
    choice.map_or(word, |choice| choice.label()).to_owned()
}

fn numbers(word: &str) -> String {
    let Ok(PerColour(numbers)) = word.parse() else { return word.to_owned() };
    let count = if numbers == [numbers[0]; 3] { 1 } else { 3 };
    text::joined(numbers[..count].iter().map(|&number| text::rounded(number)), " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variants_are_labelled_as_the_controls_are() {
        let plain = Recipe::default();
        let other = Recipe {
            channels: Channels::Bgr,
            normalize: Normalize::Raw,
            mean: Some(PerColour([0.5; 3])),
            ..Recipe::default()
        };
        assert_eq!(Recipe::labels(&[&plain, &other]), ["RGB, 0…1", "BGR, 0…255, Mean 0.5"]);
        assert_eq!(plain.differences_from(&other), ["Channels", "Normalize"]);
        assert_eq!(plain.in_words(), "Stretch, Pillow bilinear, RGB, NCHW, 0…1");
    }
}
