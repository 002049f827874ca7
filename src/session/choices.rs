//! What the user has chosen for a model. The rest is guessed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::diagnose::{Change, Fix};
use crate::model::ModelInfo;
use crate::postprocess::{DecodingEdits, Labels};
use crate::preprocess::RecipeEdits;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Choices {
    pub profile: Option<usize>,
    pub batch: Option<usize>,
    /// The pin that the others are set against, if not the recipe in force.
    pub reference: Option<usize>,
    pub recipe: RecipeEdits,
    #[serde(rename = "reading")]
    pub decoding: DecodingEdits,
    /// Those of the outputs that are not on show, by name.
    #[serde(rename = "other-readings", skip_serializing_if = "BTreeMap::is_empty")]
    pub other_decodings: BTreeMap<String, DecodingEdits>,
    /// Recipes to compare with the one in force.
    #[serde(rename = "variants", skip_serializing_if = "Vec::is_empty")]
    pub pins: Vec<RecipeEdits>,
    pub labels: Option<Labels>,
}

impl Choices {
    /// Shows another output as it was last read.
    pub fn switch_output(&mut self, from: &str, to: String) {
        let edits = DecodingEdits {
            output: Some(to.clone()),
            ..self.other_decodings.remove(&to).unwrap_or_default()
        };
        self.other_decodings.insert(from.to_owned(), std::mem::replace(&mut self.decoding, edits));
    }

    pub fn mend(&mut self, fix: &Fix) {
        match &fix.change {
            Change::Recipe(edits) => self.recipe = self.recipe.with(edits),
            Change::Decoding(edits) => self.decoding = self.decoding.with(edits),
        }
    }

    /// These, overridden by what flags can choose.
    #[must_use]
    pub fn with(self, flags: &Self) -> Self {
        Self {
            profile: flags.profile.or(self.profile),
            batch: flags.batch.or(self.batch),
            recipe: self.recipe.with(&flags.recipe),
            decoding: self.decoding.with(&flags.decoding),
            labels: flags.labels.clone().or(self.labels),
            ..self
        }
    }

    /// Drops those that name what a model, perhaps rebuilt since, does not have.
    pub fn repair_for(&mut self, model: &ModelInfo) {
        self.profile.take_if(|profile| *profile >= model.profiles.len().max(1));
        self.decoding
            .output
            .take_if(|name| model.outputs.iter().all(|output| output.name != *name));
    }

    pub fn recipes_mut(&mut self) -> impl Iterator<Item = &mut RecipeEdits> {
        std::iter::once(&mut self.recipe).chain(&mut self.pins)
    }

    /// What the types alone cannot rule out, in a file that anyone may have edited.
    pub fn check(&self) -> Result<(), &'static str> {
        std::iter::once(&self.recipe).chain(&self.pins).try_for_each(RecipeEdits::check)?;
        std::iter::once(&self.decoding)
            .chain(self.other_decodings.values())
            .try_for_each(DecodingEdits::check)?;
        match self {
            Self { batch: Some(0), .. } => Err("batch must be 1 or more"),
            Self { reference: Some(pin), pins, .. } if *pin >= pins.len() => {
                Err("reference must number one of the variants")
            }
            _ => Ok(()),
        }
    }
}
