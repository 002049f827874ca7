//! What the user has chosen for a model. The rest is guessed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::ModelInfo;
use crate::postprocess::{Change, DecodingEdits, Fix, Labels};
use crate::preprocess::{RecipeEdits, Variation};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Choices {
    pub profile: Option<usize>,
    pub batch: Option<usize>,
    /// The pin that the others are compared with, if that is not the current recipe.
    pub reference: Option<usize>,
    pub recipe: RecipeEdits,
    #[serde(rename = "reading")]
    pub decoding: DecodingEdits,
    /// The choices for the outputs that are not on show, by name.
    #[serde(rename = "other-readings", skip_serializing_if = "BTreeMap::is_empty")]
    pub other_decodings: BTreeMap<String, DecodingEdits>,
    /// Recipes to compare with the current one.
    #[serde(rename = "variants", skip_serializing_if = "Vec::is_empty")]
    pub pins: Vec<RecipeEdits>,
    pub labels: Option<Labels>,
}

impl Choices {
    /// Shows another output as it was last decoded.
    pub fn switch_output(&mut self, from: &str, to: String) {
        let mut edits = self.other_decodings.remove(&to).unwrap_or_default();
        edits.common.output = Some(to);
        self.other_decodings.insert(from.to_owned(), std::mem::replace(&mut self.decoding, edits));
    }

    pub fn mend(&mut self, fix: &Fix) {
        match &fix.change {
            Change::Recipe(edits) => self.recipe = self.recipe.with(edits),
            Change::Decoding(edits) => self.decoding = self.decoding.with(edits),
        }
    }

    /// New labels start from their own first class, not from the offset that suited the old ones.
    pub fn use_labels(&mut self, labels: Labels) {
        self.labels = Some(labels);
        self.decoding.common.label_offset = None;
    }

    /// Replaces the recipe, but keeps the extra inputs that `recipe` says nothing of.
    pub fn use_recipe(&mut self, recipe: &RecipeEdits) {
        let input = std::mem::take(&mut self.recipe.input);
        self.recipe = RecipeEdits { input, ..RecipeEdits::default() }.with(recipe);
    }

    pub fn pin(&mut self, recipe: RecipeEdits) {
        if !self.pins.contains(&recipe) {
            self.pins.push(recipe);
        }
    }

    /// Pins the current recipe. Unless there is a reference, later changes are measured from it.
    pub fn pin_current(&mut self) {
        self.pin(self.recipe.clone());
        self.reference =
            self.reference.or_else(|| self.pins.iter().position(|pin| *pin == self.recipe));
    }

    pub fn unpin(&mut self, pin: usize) {
        if pin < self.pins.len() {
            self.pins.remove(pin);
            let reference = self.reference.filter(|&reference| reference != pin);
            self.reference = reference.map(|at| at - usize::from(at > pin));
        }
    }

    /// Makes a recipe the current one. The old one is pinned, so that nothing is lost.
    pub fn adopt(&mut self, recipe: &RecipeEdits) {
        self.pin(self.recipe.clone());
        self.recipe = self.with_current_inputs(recipe);
    }

    /// Replaces the pins by the current recipe with each of one field's values.
    pub fn vary(&mut self, variation: &Variation) {
        self.pins = variation.applied_to(std::slice::from_ref(&self.recipe));
        self.reference = None;
    }

    /// A pinned recipe as it is run: all variants share the current recipe's extra inputs.
    pub fn with_current_inputs(&self, pinned: &RecipeEdits) -> RecipeEdits {
        RecipeEdits { input: self.recipe.input.clone(), ..pinned.clone() }
    }

    /// These choices, overridden by those that flags have made.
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

    /// Drops the choices that name what a model, perhaps rebuilt since, does not have. Returns a
    /// sentence for each. Those that `flags` has just asked for stay, to fail with their own error.
    pub fn repair_for(&mut self, model: &ModelInfo, flags: &Self) -> Vec<String> {
        let mut dropped = Vec::new();
        let is_missing = |profile: &mut usize| *profile >= model.profiles.len().max(1);
        if flags.profile.is_none()
            && let Some(profile) = self.profile.take_if(is_missing)
        {
            dropped.push(format!("The model has no profile {profile}, so one that fits is used."));
        }
        let is_missing =
            |name: &mut String| model.outputs.iter().all(|output| output.name != *name);
        if flags.decoding.common.output.is_none()
            && let Some(name) = self.decoding.common.output.take_if(is_missing)
        {
            dropped.push(format!("The model has no output \"{name}\", so another is shown."));
        }
        dropped
    }

    pub fn recipes_mut(&mut self) -> impl Iterator<Item = &mut RecipeEdits> {
        std::iter::once(&mut self.recipe).chain(&mut self.pins)
    }

    /// Refuses what the types alone cannot rule out, in a file that anyone may have edited.
    pub fn check(&self) -> Result<(), &'static str> {
        for recipe in std::iter::once(&self.recipe).chain(&self.pins) {
            recipe.check()?;
        }
        for decoding in std::iter::once(&self.decoding).chain(self.other_decodings.values()) {
            decoding.check()?;
        }
        if self.batch == Some(0) {
            return Err("batch must be 1 or more");
        }
        if self.reference.is_some_and(|pin| pin >= self.pins.len()) {
            return Err("reference must number one of the variants");
        }
        Ok(())
    }
}
