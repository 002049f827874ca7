//! The recipe to start from, and what each part of it rests on.

use super::{
    Channels, InputSource, Normalize, PictureInput, Recipe, RecipeEdits, inner_normalization,
};
use crate::basis::Basis;
use crate::model::ModelInfo;
use crate::tensor::DType;

/// The metadata key under which a model may carry its own recipe.
const RECIPE_KEY: &str = "enginescope.recipe";

#[derive(Clone, Debug, PartialEq)]
pub struct RecipeGuess {
    pub recipe: Recipe,
    pub basis: RecipeBasis,
}

/// The basis of each part of a recipe. A part covers the fields that only refine it: `fit` has the
/// crop and the padding, and `normalize` the mean and the deviation.
#[derive(Clone, Debug, PartialEq)]
pub struct RecipeBasis {
    pub size: Basis,
    pub fit: Basis,
    pub resizer: Basis,
    pub channels: Basis,
    pub layout: Basis,
    pub normalize: Basis,
    pub exif: Basis,
    pub alpha: Basis,
}

impl RecipeBasis {
    /// Gives `basis` to each part that `edits` sets.
    #[must_use]
    pub fn with(mut self, edits: &RecipeEdits, basis: &Basis) -> Self {
        let has_constants = edits.mean.is_some() || edits.std.is_some();
        let has_size =
            edits.size.is_some() || edits.multiple.is_some() || edits.rules.scales_first();
        for (is_set, part) in [
            (has_size, &mut self.size),
            (edits.fit.is_some(), &mut self.fit),
            (edits.resizer.is_some(), &mut self.resizer),
            (edits.channels.is_some(), &mut self.channels),
            (edits.layout.is_some(), &mut self.layout),
            (edits.normalize.is_some() || has_constants, &mut self.normalize),
            (edits.exif.is_some(), &mut self.exif),
            (edits.alpha.is_some(), &mut self.alpha),
        ] {
            if is_set {
                part.clone_from(basis);
            }
        }
        self
    }
}

impl RecipeGuess {
    pub fn new(model: &ModelInfo, input: &PictureInput) -> Self {
        let mut guess = Self::by_shape(input);
        if let Some(affine) = input.inner_normalization()
            && let Some(expected) = inner_normalization::expected_by(affine)
        {
            guess.recipe.normalize = expected;
            guess.basis.normalize = Basis::Inferred(format!("The graph itself computes {affine}."));
        }
        for other in model.inputs.iter().filter(|other| other.name != input.tensor.name) {
            if let Some((source, _)) = InputSource::well_known(&other.name) {
                guess.recipe.input.insert(other.name.clone(), source);
            }
        }
        let Some(Ok(mut stated)) =
            model.metadata.get(RECIPE_KEY).map(|text| RecipeEdits::parse(text))
        else {
            return guess;
        };
        // A model has no business naming files on this machine.
        stated.input.retain(|_, source| !matches!(source, InputSource::File(..)));
        guess.with(&stated, &Basis::Stated("The model's metadata says so.".into()))
    }

    pub fn by_shape(input: &PictureInput) -> Self {
        let stated = |reason: &str| Basis::Stated(reason.into());
        let by_default = |reason: &str| Basis::Default(reason.into());
        let not_said = by_default("The model does not say.");

        let size = input.fixed_size();
        let size_basis = match size {
            Some(_) => stated("The model takes only this size."),
            None if input.has_profiles() => by_default("Each picture's size, within a profile."),
            None => by_default("Any size fits, so each picture keeps its own."),
        };
        let (channels, channels_basis) = match input.channels() {
            Some(1) => (Channels::Gray, stated("The input has one channel.")),
            Some(4) => (Channels::Rgba, stated("The input has four channels.")),
            _ => (Channels::Rgb, not_said.clone()),
        };
        let layout_basis = match input.declared_layout {
            Some(_) => stated("The input's shape shows where the channels are."),
            None => not_said.clone(),
        };
        let (normalize, normalize_basis) = match input.tensor.dtype {
            dtype if dtype.is_float() => (Normalize::Unit, not_said.clone()),
            DType::Uint8 => {
                (Normalize::Raw, Basis::Inferred("The input is uint8, as pixels are.".into()))
            }
            dtype => (Normalize::Raw, by_default(&format!("The input is {dtype}, with no scale."))),
        };
        let layout = input.declared_layout.unwrap_or_default();
        Self {
            recipe: Recipe { size, channels, layout, normalize, ..Recipe::default() },
            basis: RecipeBasis {
                size: size_basis,
                fit: not_said.clone(),
                resizer: not_said.clone(),
                channels: channels_basis,
                layout: layout_basis,
                normalize: normalize_basis,
                exif: not_said.clone(),
                alpha: not_said,
            },
        }
    }

    /// Takes over `edits`, which rest on `basis`.
    #[must_use]
    pub fn with(self, edits: &RecipeEdits, basis: &Basis) -> Self {
        Self { recipe: self.recipe.with(edits), basis: self.basis.with(edits, basis) }
    }
}
