//! How pictures become one model's inputs.

use std::time::Duration;

use super::Choices;
use super::extra_inputs::TensorCache;
use super::gpu_decoding::{Decoded, GpuDecoder};
use crate::basis::Basis;
use crate::error::Result;
use crate::model::ModelInfo;
use crate::postprocess::Finding;
use crate::preprocess::{
    Encoding, ExtraInput, Fitted, Fitting, InputTensor, Normalize, Picture, PictureInput,
    Placement, Recipe, RecipeBasis, RecipeEdits, RecipeGuess,
};
use crate::tensor::DType;
use crate::util::choice::Choice;
use crate::util::{Shared, text, timed};
use crate::worker::Cancel;
use crate::{diagnose, import};

#[derive(Clone, Debug, PartialEq)]
pub struct Preprocessor {
    pub input: PictureInput,
    /// The recipe if nothing were chosen.
    pub guess: RecipeGuess,
    pub recipe: Recipe,
    /// What each part of `recipe` rests on.
    pub basis: RecipeBasis,
    pub extra_inputs: Vec<ExtraInput>,
    /// How many pictures go in a run, if not as many as fit.
    pub batch: Option<usize>,
    pub(super) cache: TensorCache,
    pub(super) gpu_decoder: GpuDecoder,
}

/// One picture, ready to run.
#[derive(Debug)]
pub struct Preprocessed {
    pub fitted: Shared<Fitted>,
    pub input: Shared<InputTensor>,
    pub resize_time: Duration,
    pub normalize_time: Duration,
    fitting: Fitting,
    pub(super) encoding: Encoding,
    pub(super) decoded: Decoded,
}

impl Preprocessed {
    /// Says where the picture could not be treated as the recipe asks.
    pub fn findings(&self) -> impl Iterator<Item = Finding> + use<> {
        let on_cpu = (self.decoded == Decoded::Fallback).then(|| {
            let message = "This picture was decoded on the CPU: nvJPEG takes only grey or colour \
                           JPEGs, for an RGB or BGR input.";
            Finding::warning("cpu-decoder", message)
        });
        self.region_finding().into_iter().chain(on_cpu)
    }

    pub(super) fn decoded_by(self, decoded: Decoded) -> Self {
        Self { decoded, ..self }
    }

    fn region_finding(&self) -> Option<Finding> {
        let Placement { picture, region, .. } = self.fitted.placement;
        let wanted = self.fitting.cut_region()?;
        let message = format!(
            "The region {wanted} reaches beyond this picture of {picture}, so only {region} is fed."
        );
        Some(Finding::warning("region-cut", message))
    }

    /// A copy that holds a tensor that was made elsewhere.
    pub fn holding(&self, fitted: Shared<Fitted>, input: InputTensor) -> Self {
        Self {
            fitted,
            input: Shared::new(input),
            fitting: self.fitting.clone(),
            encoding: self.encoding.clone(),
            decoded: Decoded::Cpu,
            ..*self
        }
    }
}

impl Preprocessor {
    /// This needs only a description of the model, so the model need not be loaded.
    pub fn new(model: &ModelInfo, choices: &Choices) -> Result<Self> {
        let edits = &choices.recipe;
        for name in edits.input.keys() {
            model.input(name)?;
        }
        let input =
            PictureInput::of(model, choices.profile, |name| edits.input.contains_key(name))?;
        let others = model.inputs.iter().filter(|other| other.name != input.tensor.name);
        let extra_inputs = others.map(|other| ExtraInput::beside(&input.tensor, other)).collect();
        let mut guess = RecipeGuess::new(model, &input);
        if let Some(implied) = import::recipe_in_metadata(model) {
            let basis = Basis::Stated("Its Ultralytics metadata implies it.".into());
            guess = guess.with(&input.allowing(implied), &basis);
        }
        Ok(Self { extra_inputs, batch: choices.batch, ..Self::guessed(input, guess) }.with(edits))
    }

    pub fn without_model(dtype: DType, edits: &RecipeEdits) -> Self {
        let input = PictureInput::free(dtype);
        let guess = RecipeGuess::by_shape(&input);
        Self::guessed(input, guess).with(edits)
    }

    pub(super) fn guessed(input: PictureInput, guess: RecipeGuess) -> Self {
        let RecipeGuess { recipe, basis } = guess.clone();
        let cache = TensorCache::default();
        Self {
            input,
            guess,
            recipe,
            basis,
            extra_inputs: Vec::new(),
            batch: None,
            cache,
            gpu_decoder: GpuDecoder::None,
        }
    }

    /// A copy with those parts of the recipe replaced that `edits` sets.
    #[must_use]
    pub fn with(&self, edits: &RecipeEdits) -> Self {
        let mut recipe = self.recipe.clone();
        // An integer input gets bare levels only for want of a scale.
        if edits.input_scale.is_some_and(|scale| scale != 1.0) && self.basis.normalize.is_default()
        {
            recipe.normalize = Normalize::Unit;
        }
        Self {
            recipe: recipe.with(edits),
            basis: self.basis.clone().with(edits, &Basis::chosen()),
            cache: TensorCache::default(),
            ..self.clone()
        }
    }

    /// The parts of the recipe that matter most and that nothing has settled, by their flags'
    /// names.
    pub fn unverified(&self) -> Vec<&'static str> {
        self.defaults_in(&self.basis)
    }

    fn defaults_in(&self, basis: &RecipeBasis) -> Vec<&'static str> {
        let RecipeBasis { channels, normalize, fit, .. } = basis;
        // A picture that keeps its own size is the same under any fit.
        let is_resized = self.recipe.size.is_some() || self.input.has_profiles();
        let parts = [
            ("channels", channels.is_default()),
            ("normalize", normalize.is_default()),
            ("fit", fit.is_default() && is_resized),
        ];
        parts.into_iter().filter_map(|(name, is_default)| is_default.then_some(name)).collect()
    }

    /// The parts of the recipe that the user has chosen and the model says nothing of.
    pub fn resting_on_the_user(&self) -> Vec<&'static str> {
        let still_defaults = self.unverified();
        let mut parts = self.defaults_in(&self.guess.basis);
        parts.retain(|part| !still_defaults.contains(part));
        parts
    }

    /// What to say of the unverified parts, if there are any.
    pub fn unverified_sentence(&self) -> Option<String> {
        let Recipe { channels, normalize, fit, .. } = &self.recipe;
        let words = |part| match part {
            "channels" => format!("the channel order ({})", channels.label()),
            "normalize" => format!("the normalization ({})", normalize.label()),
            _ => format!("the fit ({})", fit.label()),
        };
        let parts: Vec<_> = self.unverified().into_iter().map(words).collect();
        let verb = if parts.len() == 1 { "is only a default" } else { "are only defaults" };
        (!parts.is_empty()).then(|| format!("Unverified: {} {verb}.", text::listed(&parts)))
    }

    /// What is wrong with a tensor that this has made, whatever the model makes of it.
    pub fn findings(&self, input: &InputTensor) -> Vec<Finding> {
        diagnose::input_findings(input, &self.recipe, self.input.inner_normalization())
    }

    /// `earlier` is the same picture by another recipe; what still holds of it is not done again.
    pub fn preprocess(
        &self,
        picture: &Picture,
        earlier: Option<&Preprocessed>,
    ) -> Result<Preprocessed> {
        let fitting = Fitting::new(picture, &self.recipe, &self.input);
        if let Some(earlier) = earlier.filter(|earlier| earlier.fitting == fitting) {
            return self.preprocess_like(earlier);
        }
        let mut decoded = Decoded::Cpu;
        if !self.recipe.decoder.is_cpu() {
            if let Some(file) = &picture.jpeg
                && let Some(done) = self
                    .preprocess_on_gpu(&[(file, fitting.clone())], &Cancel::default())
                    .remove(0)?
            {
                return Ok(done);
            }
            decoded = Decoded::Fallback;
        }
        let (fitted, resize_time) = timed(|| fitting.apply(picture));
        Ok(self.encode(Shared::new(fitted?), fitting, resize_time, None)?.decoded_by(decoded))
    }

    /// Starts from the very pixels that `other` was made of, which may be another model's.
    pub fn preprocess_like(&self, other: &Preprocessed) -> Result<Preprocessed> {
        let own = self.encode(
            other.fitted.clone(),
            other.fitting.clone(),
            other.resize_time,
            Some(other),
        )?;
        Ok(own.decoded_by(other.decoded))
    }

    pub(super) fn encode(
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
        Ok(Preprocessed {
            fitted,
            input: input?,
            resize_time,
            normalize_time,
            fitting,
            encoding,
            decoded: Decoded::Cpu,
        })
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
