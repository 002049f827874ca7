//! Recipes that differ in a few fields: making them, and naming them by what differs.

use std::str::FromStr;

use serde_json::{Map, Value};

use super::{Channels, Fit, Normalize, Recipe, RecipeEdits, Resizer};
use crate::tensor::DType;
use crate::util::choice::Choice;

/// `KEY=A,B`: some values for one field.
#[derive(Clone, Debug, PartialEq)]
pub struct Variation(pub Vec<RecipeEdits>);

impl FromStr for Variation {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, values) =
            text.split_once('=').ok_or("write KEY=A,B, such as channels=rgb,bgr")?;
        if matches!(key, "mean" | "std" | "input" | "region") {
            return Err(format!(
                "the values of {key} hold commas: give --recipe once for each instead"
            ));
        }
        if key == "pad-with" && values.contains(|character: char| character.is_ascii_digit()) {
            return Err("a colour holds commas: give --recipe once for each instead".into());
        }
        let edits = |value: &str| {
            let value = value.trim().parse().map_or_else(|_| value.trim().into(), Value::Number);
            RecipeEdits::from_fields(Map::from_iter([(key.to_owned(), value)]))
        };
        values.split(',').map(edits).collect::<Result<_, _>>().map(Self)
    }
}

impl Variation {
    /// The usual alternatives to a recipe, each of which changes one choice.
    pub fn one_at_a_time(input: DType, recipe: &Recipe) -> Self {
        let none = RecipeEdits::default;
        let mut all = Vec::new();
        if recipe.channels.count() == 3 {
            all.extend(
                [Channels::Rgb, Channels::Bgr]
                    .map(|own| RecipeEdits { channels: Some(own), ..none() }),
            );
        }
        if input.is_float() {
            let usual = [Normalize::Unit, Normalize::Raw, Normalize::Signed, Normalize::Imagenet];
            all.extend(usual.map(|own| RecipeEdits { normalize: Some(own), ..none() }));
        }
        all.extend(Fit::ALL.iter().map(|&own| RecipeEdits { fit: Some(own), ..none() }));
        let resizers = [Resizer::PillowBilinear, Resizer::OpencvLinear, Resizer::OpencvNearest];
        all.extend(resizers.map(|own| RecipeEdits { resizer: Some(own), ..none() }));
        Self(all)
    }

    /// Each of `bases` with each of these values.
    pub fn applied_to(&self, bases: &[RecipeEdits]) -> Vec<RecipeEdits> {
        bases.iter().flat_map(|base| self.0.iter().map(|edits| base.with(edits))).collect()
    }
}

impl Recipe {
    /// For each, the flags' values in which any two of them differ: `bgr, imagenet`.
    pub fn names(recipes: &[&Self]) -> Vec<String> {
        let all: Vec<_> =
            recipes.iter().map(|recipe| serde_json::to_value(recipe).unwrap_or_default()).collect();
        let name = |own: &Value| {
            let differing = own
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(key, value)| all.iter().any(|other| other[key] != **value));
            let mut words: Vec<_> = differing
                .map(|(key, value)| match (key.as_str(), value.as_str()) {
                    (
                        "size" | "fit" | "resizer" | "channels" | "layout" | "normalize",
                        Some(word),
                    ) => word.to_owned(),
                    (_, word) => {
                        format!("{key} {}", word.map_or_else(|| value.to_string(), str::to_owned))
                    }
                })
                .collect();
            // The usual decoder is not written, so it is not among the recipe's fields.
            if own.get("decoder").is_none()
                && all.iter().any(|other| other.get("decoder").is_some())
            {
                words.push("decoder cpu".into());
            }
            if words.is_empty() { "the recipe".to_owned() } else { words.join(", ") }
        };
        all.iter().map(name).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variations_multiply_and_are_named_by_what_differs() {
        let vary =
            |bases: Vec<_>, text: &str| text.parse::<Variation>().unwrap().applied_to(&bases);
        let edits = ["channels=rgb,bgr", "fit=letterbox", "pad=0,114"]
            .into_iter()
            .fold(vec![RecipeEdits::default()], vary);
        let recipes: Vec<_> = edits.iter().map(|edits| Recipe::default().with(edits)).collect();
        assert_eq!(
            Recipe::names(&recipes.iter().collect::<Vec<_>>()),
            ["pad 0, rgb", "pad 114, rgb", "pad 0, bgr", "pad 114, bgr"]
        );
    }
}
