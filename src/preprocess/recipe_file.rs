//! Saved recipes: the recipe flags as TOML or JSON keys, and a format version.

use std::io::Write;
use std::path::Path;

use serde_json::{Map, Value};

use super::{InputSource, Recipe, RecipeEdits};
use crate::error::{Error, Result};
use crate::util::{files, writing};

/// Version 2 adds `region`, `input-scale`, `decoder` and the fields of `FitRules`. A recipe that
/// has none of them is still written as version 1.
const VERSION: u64 = 2;

impl Recipe {
    pub fn to_toml(&self) -> Result<String> {
        let fields = toml::to_string(self).map_err(Error::internal)?;
        let version = if self.needs_version_2() { VERSION } else { 1 };
        Ok(format!("# An enginescope recipe\nversion = {version}\n{fields}"))
    }

    fn needs_version_2(&self) -> bool {
        let has_newer_fields = |source: &InputSource| {
            let InputSource::File(_, edits) = source else { return false };
            edits.region.is_some() || edits.input_scale.is_some() || !edits.rules.is_empty()
        };
        self.region.is_some()
            || !self.decoder.is_cpu()
            || self.input_scale.is_some()
            || !self.rules.is_empty()
            || self.input.values().any(has_newer_fields)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let text = self.to_toml()?;
        writing::write(path, |file| file.write_all(text.as_bytes()))
    }
}

impl RecipeEdits {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut fields = Self::fields(text)?;
        if fields.is_empty() {
            return Err("it is empty".into());
        }
        match fields.remove("version").map_or(Some(VERSION), |version| version.as_u64()) {
            Some(1..=VERSION) => {}
            Some(newer) if newer > VERSION => {
                return Err(format!("it has format version {newer}, from a newer enginescope"));
            }
            _ => return Err(format!("its version should be 1 or {VERSION}")),
        }
        Self::from_fields(fields)
    }

    /// Returns the fields that are set.
    pub fn to_fields(&self) -> Map<String, Value> {
        let Ok(Value::Object(mut fields)) = serde_json::to_value(self) else { return Map::new() };
        fields.retain(|_, value| !value.is_null());
        fields
    }

    pub fn from_fields(fields: Map<String, Value>) -> Result<Self, String> {
        // Each key is first parsed alone, so that the message can name the one at fault.
        for (key, value) in &fields {
            let alone = Value::Object(Map::from_iter([(key.clone(), value.clone())]));
            serde_json::from_value::<Self>(alone).map_err(|error| format!("{key}: {error}"))?;
        }
        let edits: Self =
            serde_json::from_value(fields.into()).map_err(|error| error.to_string())?;
        edits.check()?;
        Ok(edits)
    }

    /// Whether a text is made of keys and values, as a recipe is and a list of labels is not.
    pub fn recognizes(text: &str) -> bool {
        Self::fields(text).is_ok_and(|fields| !fields.is_empty())
    }

    fn fields(text: &str) -> Result<Map<String, Value>, String> {
        if text.trim_start().starts_with('{') {
            return serde_json::from_str(text).map_err(|error| error.to_string());
        }
        toml::from_str(text).map_err(|error| files::describe_toml_error(text, &error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::preprocess::{Channels, Fit, Normalize, PerColour, Size};

    #[test]
    fn a_saved_recipe_comes_back_whole() {
        let recipe = Recipe {
            size: Some(Size::new(640, 480)),
            fit: Fit::Crop,
            crop_fraction: 0.875,
            channels: Channels::Bgr,
            mean: Some(PerColour([0.1, 0.2, 1.0 / 3.0])),
            ..Recipe::default()
        };
        let edits = RecipeEdits::parse(&recipe.to_toml().unwrap()).unwrap();
        assert_eq!(Recipe::default().with(&edits), recipe);
    }

    #[test]
    fn only_a_recipe_with_newer_fields_is_written_as_version_2() {
        let text = "shortest-edge = 800\nrounding = 'long-down'\npad-with = '1,2,3'";
        let recipe = Recipe::default().with(&RecipeEdits::parse(text).unwrap());
        let saved = recipe.to_toml().unwrap();
        assert!(saved.contains("version = 2\n") && saved.contains("shortest-edge = 800\n"));
        assert_eq!(Recipe::default().with(&RecipeEdits::parse(&saved).unwrap()), recipe);
        assert!(Recipe::default().to_toml().unwrap().contains("version = 1\n"));
    }

    #[test]
    fn a_later_choice_is_never_hidden_by_an_earlier_rule() {
        let edits = |text: &str| RecipeEdits::parse(text).unwrap();
        let earlier = edits("shortest-edge = 256\npad-with = 'zero'");
        for later in ["crop-fraction = 0.5\npad = 7", "resize = '8x8'\npad-with = 'mirror'"] {
            assert_eq!(earlier.with(&edits(later)), edits(later));
        }
        assert_eq!(earlier.with(&edits("longest-edge = 300")).rules.shortest_edge, Some(256));
    }

    #[test]
    fn constants_may_be_text_a_list_or_one_number() {
        for text in [r#"mean = "0.5, 0.5, 0.5""#, "mean = [0.5, 0.5, 0.5]", r#"{"mean": 0.5}"#] {
            assert_eq!(RecipeEdits::parse(text).unwrap().mean, Some(PerColour([0.5; 3])), "{text}");
        }
    }

    #[test]
    fn a_later_normalization_replaces_earlier_constants() {
        let earlier = Recipe { mean: Some(PerColour([0.5; 3])), ..Recipe::default() };
        let edits = RecipeEdits { normalize: Some(Normalize::Raw), ..RecipeEdits::default() };
        assert_eq!(earlier.with(&edits).mean, None);
        assert_eq!(earlier.with(&RecipeEdits::default()), earlier);
    }

    #[test]
    fn faults_are_named() {
        for (text, expected) in [
            ("version = 3\nnew-key = 1", "newer enginescope"),
            ("chanels = 'rgb'", "unknown field `chanels`"),
            ("fit = 'zoom'", "fit: unknown variant `zoom`"),
            ("pad = 300", "pad: invalid value"),
            ("pad-with = '1,2'", "pad-with: write zero, mirror"),
            ("shortest-edge = 0", "shortest-edge must be"),
            ("longest-edge = 9\nresize = '9x9'", "one way of scaling"),
            ("std = [1, 0, 1]", "std must not be 0"),
            ("fit = 'crop'\nsize 224", "line 2"),
        ] {
            let message = RecipeEdits::parse(text).unwrap_err();
            assert!(message.contains(expected), "{message}");
        }
    }

    #[test]
    fn version_1_is_read_whole() {
        let text = include_str!("../../tests/fixtures/formats/recipe-1.toml");
        assert_eq!(
            Recipe::default().with(&RecipeEdits::parse(text).unwrap()).to_toml().unwrap(),
            text
        );
    }
}
