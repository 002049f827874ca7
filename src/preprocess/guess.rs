//! The recipe to start from, and the reason for each part of it.

use super::{Channels, InputSource, Normalize, PictureInput, Recipe, RecipeEdits};
use crate::model::ModelInfo;

/// The metadata key under which a model may carry its own recipe.
const RECIPE_KEY: &str = "enginescope.recipe";

#[derive(Clone, Debug, PartialEq)]
pub struct RecipeGuess {
    pub recipe: Recipe,
    pub why: Reasons,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reasons {
    pub size: String,
    pub fit: String,
    pub resizer: String,
    pub channels: String,
    pub layout: String,
    pub normalize: String,
}

impl RecipeGuess {
    pub fn new(model: &ModelInfo, input: &PictureInput) -> Self {
        let mut guess = Self::by_shape(input);
        let others = model.inputs.iter().filter(|other| other.name != input.tensor.name);
        let known = others.filter_map(|other| {
            Some((other.name.clone(), InputSource::well_known(&other.name)?.0))
        });
        guess.recipe.input.extend(known);
        if let Some(Ok(mut stated)) =
            model.metadata.get(RECIPE_KEY).map(|text| RecipeEdits::parse(text))
        {
            // A model has no business naming files on this machine.
            stated.input.retain(|_, source| !matches!(source, InputSource::File(..)));
            guess.adopt(&stated, "From the model's metadata.");
        }
        guess
    }

    pub fn by_shape(input: &PictureInput) -> Self {
        let (shape, dtype) = (input.tensor.shape_text(), input.tensor.dtype);
        let (size, why_size) = match input.fixed_size() {
            Some(size) => (Some(size), "The model takes only this size.".to_owned()),
            None if !input.has_profiles() => {
                (None, "Any size fits, so each picture keeps its own.".into())
            }
            None => (None, "Each picture's own size, brought inside a profile.".into()),
        };
        let (channels, why_channels) = match input.channels() {
            Some(1) => (Channels::Gray, "The input has one channel."),
            Some(4) => (Channels::Rgba, "The input has four channels."),
            _ => (Channels::Rgb, "Most models take RGB; no shape tells."),
        };
        let why_layout = match input.declared_layout {
            Some(_) => format!("The channels sit there in {shape}."),
            None => "No shape says where the channels are.".to_owned(),
        };
        let (normalize, why_normalize) = if dtype.is_float() {
            (Normalize::Unit, "0…1 is common; no shape tells.".to_owned())
        } else {
            (Normalize::Raw, format!("The input is {dtype}, which holds no fractions."))
        };
        let layout = input.declared_layout.unwrap_or_default();
        Self {
            recipe: Recipe { size, channels, layout, normalize, ..Recipe::default() },
            why: Reasons {
                size: why_size,
                fit: "Stretching loses nothing; no shape tells.".into(),
                resizer: "What torchvision trains with by default.".into(),
                channels: why_channels.into(),
                layout: why_layout,
                normalize: why_normalize,
            },
        }
    }

    pub fn adopt(&mut self, stated: &RecipeEdits, because: &str) {
        self.recipe = self.recipe.with(stated);
        let why = &mut self.why;
        for (is_stated, reason) in [
            (stated.size.is_some(), &mut why.size),
            (stated.fit.is_some(), &mut why.fit),
            (stated.resizer.is_some(), &mut why.resizer),
            (stated.channels.is_some(), &mut why.channels),
            (stated.layout.is_some(), &mut why.layout),
            (stated.normalize.is_some(), &mut why.normalize),
        ] {
            if is_stated {
                because.clone_into(reason);
            }
        }
    }
}
