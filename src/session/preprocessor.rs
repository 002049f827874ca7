//! How pictures are fed to one model.

use std::time::Duration;

use super::extra_inputs::Kept;
use crate::error::Result;
use crate::import;
use crate::model::ModelInfo;
use crate::preprocess::{
    Encoding, ExtraInput, Fitted, Fitting, InputTensor, Picture, PictureInput, Recipe, RecipeEdits,
    RecipeGuess,
};
use crate::tensor::DType;
use crate::util::{Shared, timed};

#[derive(Clone, Debug, PartialEq)]
pub struct Preprocessor {
    pub input: PictureInput,
    pub guess: RecipeGuess,
    pub recipe: Recipe,
    pub extra_inputs: Vec<ExtraInput>,
    /// Pictures in a run, if not as many as fit.
    pub batch: Option<usize>,
    pub kept: Kept,
}

/// One picture, ready to run.
#[derive(Debug)]
pub struct Preprocessed {
    pub fitted: Shared<Fitted>,
    pub input: Shared<InputTensor>,
    pub resize_time: Duration,
    pub normalize_time: Duration,
    fitting: Fitting,
    encoding: Encoding,
}

impl Preprocessed {
    /// With a tensor that was made elsewhere.
    pub fn holding(&self, fitted: Shared<Fitted>, input: InputTensor) -> Self {
        Self {
            fitted,
            input: Shared::new(input),
            fitting: self.fitting.clone(),
            encoding: self.encoding.clone(),
            ..*self
        }
    }
}

impl Preprocessor {
    /// The guessed way to feed a model, changed by `edits`, in any profile or in the one named.
    pub fn new(model: &ModelInfo, profile: Option<usize>, edits: &RecipeEdits) -> Result<Self> {
        edits.input.keys().try_for_each(|name| model.input(name).map(drop))?;
        let input = PictureInput::of(model, profile, |name| edits.input.contains_key(name))?;
        let others = model.inputs.iter().filter(|other| other.name != input.tensor.name);
        let extra_inputs = others.map(|other| ExtraInput::beside(&input.tensor, other)).collect();
        let mut guess = RecipeGuess::new(model, &input);
        if let Some(implied) = import::recipe_in_metadata(model) {
            guess.adopt(&input.allowing(implied), "What its Ultralytics metadata implies.");
        }
        Ok(Self::of(input, guess, extra_inputs, edits))
    }

    pub fn without_model(dtype: DType, edits: &RecipeEdits) -> Self {
        let input = PictureInput::free(dtype);
        let guess = RecipeGuess::by_shape(&input);
        Self::of(input, guess, Vec::new(), edits)
    }

    pub(super) fn of(
        input: PictureInput,
        guess: RecipeGuess,
        extra_inputs: Vec<ExtraInput>,
        edits: &RecipeEdits,
    ) -> Self {
        Self {
            recipe: guess.recipe.with(edits),
            input,
            guess,
            extra_inputs,
            batch: None,
            kept: Kept::default(),
        }
    }

    #[must_use]
    pub fn in_batches_of(self, batch: Option<usize>) -> Self {
        Self { batch, ..self }
    }

    /// `earlier` is the same picture by another recipe; what still holds of it is not done again.
    pub fn preprocess(
        &self,
        picture: &Picture,
        earlier: Option<&Preprocessed>,
    ) -> Result<Preprocessed> {
        let fitting = Fitting::new(picture, &self.recipe, &self.input);
        let earlier = earlier.filter(|earlier| earlier.fitting == fitting);
        let (fitted, resize_time) = match earlier {
            Some(earlier) => (Ok(earlier.fitted.clone()), earlier.resize_time),
            None => timed(|| fitting.apply(picture).map(Shared::new)),
        };
        self.encode(fitted?, fitting, resize_time, earlier)
    }

    /// The very pixels that another model got.
    pub fn preprocess_like(&self, other: &Preprocessed) -> Result<Preprocessed> {
        self.encode(other.fitted.clone(), other.fitting.clone(), other.resize_time, Some(other))
    }

    fn encode(
        &self,
        fitted: Shared<Fitted>,
        fitting: Fitting,
        resize_time: Duration,
        earlier: Option<&Preprocessed>,
    ) -> Result<Preprocessed> {
        let encoding = Encoding::new(&fitted, &self.recipe, &self.input);
        let (input, normalize_time) = match earlier.filter(|earlier| earlier.encoding == encoding) {
            Some(earlier) => (Ok(earlier.input.clone()), earlier.normalize_time),
            None => timed(|| encoding.apply(&fitted).map(Shared::new)),
        };
        Ok(Preprocessed { fitted, input: input?, resize_time, normalize_time, fitting, encoding })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::preprocess::{Normalize, PictureSource, Size};
    use crate::samples::Sample;

    #[test]
    fn a_stage_is_done_again_only_if_what_it_depends_on_has_changed() {
        let source = PictureSource::Sample(Sample::Classes.pictures().next().unwrap());
        let picture = Picture::decode(&source).unwrap();
        let preprocessor = Preprocessor::without_model(DType::Float32, &RecipeEdits::default());
        let first = preprocessor.preprocess(&picture, None).unwrap();
        let kept = |edits: RecipeEdits| {
            let next = Preprocessor::without_model(DType::Float32, &edits)
                .preprocess(&picture, Some(&first))
                .unwrap();
            (next.fitted == first.fitted, next.input == first.input)
        };
        assert_eq!(
            kept(RecipeEdits { crop_fraction: Some(0.5), ..RecipeEdits::default() }),
            (true, true)
        );
        assert_eq!(
            kept(RecipeEdits { normalize: Some(Normalize::Raw), ..RecipeEdits::default() }),
            (true, false)
        );
        assert_eq!(
            kept(RecipeEdits { size: Some(Size::new(8, 8)), ..RecipeEdits::default() }),
            (false, false)
        );
    }
}
