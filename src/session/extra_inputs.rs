//! The tensors of a model's further inputs, for each picture.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Preprocessed, Preprocessor};
use crate::error::{Error, ErrorKind, Result};
use crate::preprocess::{
    Channels, ExtraInput, InputSource, Picture, PictureSource, Recipe, RecipeEdits, RecipeGuess,
    Size,
};
use crate::tensor::{Named, Tensor, npy};
use crate::util::{Shared, text};

/// Tensors that are the same for every picture of one input size, so that a file is read once.
#[derive(Clone, Debug, Default)]
pub struct Kept(Arc<Mutex<HashMap<String, AtSize>>>);

type AtSize = (Size, Shared<Named>);

/// It is only a cache.
impl PartialEq for Kept {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Preprocessor {
    /// An input with no value is an error: zeros would give a wrong result that looks like a right one.
    pub fn check_extra_inputs(&self) -> Result<()> {
        let is_unset = |input: &&ExtraInput| !self.recipe.input.contains_key(&input.tensor.name);
        let unset: Vec<_> = self.extra_inputs.iter().filter(is_unset).collect();
        let Some(first) = unset.first() else { return Ok(()) };
        Err(Error::new(
            ErrorKind::Choice,
            format!(
                "Besides the picture, the model needs {}.",
                text::joined(unset.iter().map(|input| input.title()), " and ")
            ),
            format!(
                "Give numbers, a .npy file, a picture or a size: with --input {}=VALUE, or under Further inputs in the window.",
                first.tensor.name
            ),
        ))
    }

    /// In the order of [`Self::extra_inputs`].
    pub fn extra_tensors(&self, preprocessed: &Preprocessed) -> Result<Vec<Shared<Named>>> {
        self.check_extra_inputs()?;
        let (placement, fed) =
            (&preprocessed.fitted.placement, preprocessed.fitted.placement.input);
        let tensor_of = |input: &ExtraInput| {
            let (name, mut kept) = (&input.tensor.name, self.kept.0.lock());
            let named = |tensor| Shared::new(Named { name: name.clone(), tensor });
            let tensor = match (&self.recipe.input[name], kept.get(name)) {
                (InputSource::Measure(measure), _) => {
                    return input.with_numbers(&measure.of(placement), fed).map(named);
                }
                (_, Some((size, tensor))) if *size == fed => return Ok(tensor.clone()),
                (InputSource::Numbers(numbers), _) => input.with_numbers(numbers, fed)?,
                (InputSource::Noise(seed), _) => input.with_noise(*seed, fed)?,
                (InputSource::File(path, _), _) if npy::is_meant(path) => {
                    input.with_array(npy::load(path, name)?.tensor)?
                }
                (InputSource::File(path, edits), _) => {
                    self.second_picture(name, path, edits, fed)?
                }
            };
            Ok(kept.entry(name.clone()).insert_entry((fed, named(tensor))).get().1.clone())
        };
        self.extra_inputs.iter().map(tensor_of).collect()
    }

    /// How a picture is fed to a further input: as the first picture is, as far as its shape allows.
    pub fn for_second_picture(&self, name: &str, edits: &RecipeEdits) -> Result<Self> {
        let input = self.input.sibling(name)?;
        let RecipeGuess { recipe: own, mut why } = RecipeGuess::by_shape(&input);
        let is_alike = input.channels() == self.input.channels()
            && input.tensor.dtype == self.input.tensor.dtype;
        let (first, same) = (&self.recipe, "The same as the first picture's.");
        let placed = Recipe {
            size: own.size,
            layout: own.layout,
            input: own.input.clone(),
            ..first.clone()
        };
        let recipe = if is_alike && own.channels != Channels::Gray {
            (why.channels, why.normalize) = (same.into(), same.into());
            placed
        } else {
            Recipe {
                channels: own.channels,
                normalize: own.normalize,
                mean: None,
                std: None,
                ..placed
            }
        };
        (why.fit, why.resizer) = (same.into(), same.into());
        if recipe.size.is_none() {
            why.size = same.into();
        }
        Ok(Self::of(input, RecipeGuess { recipe, why }, Vec::new(), edits))
    }

    fn second_picture(
        &self,
        name: &str,
        path: &Path,
        edits: &RecipeEdits,
        fed: Size,
    ) -> Result<Tensor> {
        let picture = Picture::decode(&PictureSource::named(path))?;
        let mut preprocessor = self.for_second_picture(name, edits)?;
        preprocessor.recipe.size.get_or_insert(fed);
        Ok(preprocessor.preprocess(&picture, None)?.input.tensor.clone())
    }
}
