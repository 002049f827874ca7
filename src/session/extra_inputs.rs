//! The tensors of a model's extra inputs, which are all but the one that takes the picture.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Preprocessed, Preprocessor};
use crate::basis::Basis;
use crate::error::{Error, ErrorKind, Result};
use crate::preprocess::{
    Channels, ExtraInput, InputSource, Picture, PictureSource, Recipe, RecipeEdits, RecipeGuess,
    Size,
};
use crate::tensor::{Named, Tensor, npy};
use crate::util::{Shared, text};

/// The last tensor of each extra input, so that a file is read once for many pictures.
#[derive(Clone, Debug, Default)]
pub struct TensorCache(Arc<Mutex<HashMap<String, Cached>>>);

/// A tensor, with all that it was made from. Clones of a preprocessor share their cache, and a
/// second picture follows the first one's recipe, so the recipe is part of the key.
#[derive(Debug)]
struct Cached {
    recipe: Recipe,
    input_size: Size,
    tensor: Shared<Named>,
}

/// A cache changes no result.
impl PartialEq for TensorCache {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Preprocessor {
    /// An input with no value is an error: zeros would give a wrong result that looks like a right
    /// one.
    pub fn check_extra_inputs(&self) -> Result<()> {
        let is_unset = |input: &&ExtraInput| !self.recipe.input.contains_key(&input.tensor.name);
        let unset: Vec<_> = self.extra_inputs.iter().filter(is_unset).collect();
        let Some(first) = unset.first() else { return Ok(()) };
        let titles = text::joined(unset.iter().map(|input| input.title()), " and ");
        Err(Error::new(
            ErrorKind::Choice,
            format!("Besides the picture, the model needs {titles}."),
            format!(
                "Give numbers, a .npy file, a picture or a size, under Extra inputs in the window. \
                 On the command line: --input {}=VALUE",
                first.tensor.name
            ),
        ))
    }

    /// One picture's tensors, in the order of [`Self::extra_inputs`].
    pub fn extra_tensors(&self, preprocessed: &Preprocessed) -> Result<Vec<Shared<Named>>> {
        self.check_extra_inputs()?;
        self.extra_inputs.iter().map(|input| self.extra_tensor(input, preprocessed)).collect()
    }

    fn extra_tensor(
        &self,
        input: &ExtraInput,
        preprocessed: &Preprocessed,
    ) -> Result<Shared<Named>> {
        let name = &input.tensor.name;
        let placement = &preprocessed.fitted.placement;
        let input_size = placement.input;
        let source = &self.recipe.input[name];
        let is_same_for_each_picture = !matches!(source, InputSource::Measure(_));

        let mut cache = self.cache.0.lock();
        if let Some(cached) = cache.get(name)
            && is_same_for_each_picture
            && cached.input_size == input_size
            && cached.recipe == self.recipe
        {
            return Ok(cached.tensor.clone());
        }
        let tensor = match source {
            InputSource::Measure(measure) => {
                input.with_numbers(&measure.of(placement), input_size)?
            }
            InputSource::Numbers(numbers) => input.with_numbers(numbers, input_size)?,
            InputSource::Noise(seed) => input.with_noise(*seed, input_size)?,
            InputSource::File(path, _) if npy::recognizes(path) => {
                input.with_array(npy::load(path, name)?.tensor)?
            }
            InputSource::File(path, _) if ExtraInput::is_raw_file(path) => {
                input.with_raw_file(path, input_size)?
            }
            InputSource::File(path, edits) => self.second_picture(name, path, edits, input_size)?,
        };
        let tensor = Shared::new(Named { name: name.clone(), tensor });
        let cached = Cached { recipe: self.recipe.clone(), input_size, tensor: tensor.clone() };
        cache.insert(name.clone(), cached);
        Ok(tensor)
    }

    /// A picture for an extra input is preprocessed as the first is, as far as its shape allows.
    pub fn for_second_picture(&self, name: &str, edits: &RecipeEdits) -> Result<Self> {
        let input = self.input.sibling(name)?;
        let RecipeGuess { recipe: by_shape, mut basis } = RecipeGuess::by_shape(&input);
        let mut recipe = Recipe {
            region: None,
            size: by_shape.size,
            layout: by_shape.layout,
            input: by_shape.input,
            ..self.recipe.clone()
        };
        let as_first = Basis::Default("The same as the first picture's.".into());
        for part in [&mut basis.fit, &mut basis.resizer, &mut basis.exif, &mut basis.alpha] {
            part.clone_from(&as_first);
        }
        if recipe.size.is_none() {
            basis.size = as_first.clone();
        }
        let is_alike = input.channels() == self.input.channels()
            && input.tensor.dtype == self.input.tensor.dtype
            && by_shape.channels != Channels::Gray;
        if is_alike {
            basis.channels = as_first.clone();
            basis.normalize = as_first;
        } else {
            recipe.channels = by_shape.channels;
            recipe.normalize = by_shape.normalize;
            recipe.mean = None;
            recipe.std = None;
        }
        let own = Self::guessed(input, RecipeGuess { recipe, basis }).with(edits);
        Ok(Self { gpu_decoder: self.gpu_decoder.clone(), ..own })
    }

    fn second_picture(
        &self,
        name: &str,
        path: &Path,
        edits: &RecipeEdits,
        first_size: Size,
    ) -> Result<Tensor> {
        let picture = Picture::decode(&PictureSource::named(path))?;
        let mut preprocessor = self.for_second_picture(name, edits)?;
        preprocessor.recipe.size.get_or_insert(first_size);
        Ok(preprocessor.preprocess(&picture, None)?.input.tensor.clone())
    }
}
