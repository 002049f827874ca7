//! The one way from choices to a set-up, and the one way from a picture to its result.

use rayon::prelude::*;

use super::gpu_decoding::GpuDecoder;
use super::settled::{Probed, Settled, SettledCache};
use super::{Choices, Inference, Model, Outcome, Preprocessed, Preprocessor};
use crate::diagnose;
use crate::error::{Error, ErrorKind, Result, catching_panics};
use crate::model::ModelInfo;
use crate::postprocess::{Finding, Hints, Labels, Postprocessor, Run};
use crate::preprocess::{Picture, RecipeEdits};
use crate::tensor::{DType, Named};
use crate::util::{Shared, timed};
use crate::worker::Cancel;

/// Where outputs come from.
#[derive(Clone, PartialEq)]
pub enum OutputSource {
    Model(Shared<Model>),
    /// Tensors that the user saved, which stand for the outputs of every picture.
    Saved(Shared<Vec<Named>>),
    /// Pictures can only be preprocessed.
    None,
}

/// All that turns a picture into a result.
#[derive(Clone, PartialEq)]
pub struct Setup {
    pub preprocessor: Preprocessor,
    pub source: OutputSource,
    pub postprocessor: Postprocessor,
    /// Another recipe's probes, which settle the decoding in place of this one's own.
    pub(super) pinned: Option<Probed>,
    pub(super) cache: SettledCache,
}

impl Setup {
    /// The labels are the chosen ones, else the model's own, else those that lie beside it.
    pub fn new(model: &Shared<Model>, choices: &Choices) -> Result<Self> {
        let gpu_decoder = GpuDecoder::OfModel(model.downgrade());
        let preprocessor =
            Preprocessor { gpu_decoder, ..Preprocessor::new(model.info(), choices)? };
        let labels = choices.labels.clone().or_else(|| Labels::of(model.info()));
        let labels = labels.or_else(|| model.beside.labels.clone()).unwrap_or_default();
        let hints = Hints::new(model.info(), &preprocessor.recipe, &labels);
        let postprocessor = Postprocessor { edits: choices.decoding.clone(), labels, hints };
        Ok(Self::of(preprocessor, OutputSource::Model(model.clone()), postprocessor))
    }

    /// One that gives the outputs which were recorded of a model that is not here.
    pub fn of_recorded(model: &ModelInfo, preprocessor: Preprocessor, outputs: Vec<Named>) -> Self {
        let labels = Labels::of(model).unwrap_or_default();
        let hints = Hints::new(model, &preprocessor.recipe, &labels);
        let source = if outputs.is_empty() {
            OutputSource::None
        } else {
            OutputSource::Saved(Shared::new(outputs))
        };
        Self::of(preprocessor, source, Postprocessor { edits: Default::default(), labels, hints })
    }

    pub fn without_model(choices: &Choices) -> Self {
        let preprocessor = Preprocessor::without_model(DType::default(), &choices.recipe);
        let postprocessor = Postprocessor {
            edits: choices.decoding.clone(),
            labels: choices.labels.clone().unwrap_or_default(),
            hints: Hints::default(),
        };
        Self::of(preprocessor, OutputSource::None, postprocessor)
    }

    fn of(preprocessor: Preprocessor, source: OutputSource, postprocessor: Postprocessor) -> Self {
        Self { preprocessor, source, postprocessor, pinned: None, cache: SettledCache::default() }
    }

    /// A copy with those parts of the recipe replaced that `edits` sets.
    #[must_use]
    pub fn with_recipe_edits(&self, edits: &RecipeEdits) -> Self {
        self.with_preprocessor(self.preprocessor.with(edits))
    }

    #[must_use]
    pub fn with_preprocessor(&self, preprocessor: Preprocessor) -> Self {
        Self { preprocessor, cache: SettledCache::default(), ..self.clone() }
    }

    /// A comparison makes the same copy for each picture, so the copies share what has been
    /// settled.
    #[must_use]
    pub fn with_postprocessor(&self, postprocessor: Postprocessor) -> Self {
        Self { postprocessor, ..self.clone() }
    }

    /// A copy that decodes every result as `outcome` was decoded, so that a wrong recipe cannot
    /// change the decoding too. What follows the recipe, or was left open, is still its own.
    #[must_use]
    pub fn pinned_to(&self, outcome: &Outcome) -> Self {
        let showing =
            self.postprocessor.showing(&outcome.postprocessed, Some(&outcome.output().name));
        Self {
            pinned: outcome.has_a_lasting_decoding().then(|| outcome.settled.probed.clone()),
            ..self.with_postprocessor(showing)
        }
    }

    /// A copy that takes `outputs` for the model's, and decodes them as `outcome` was decoded.
    #[must_use]
    pub fn with_saved_outputs(&self, outputs: Vec<Named>, outcome: &Outcome) -> Self {
        let edits = self.postprocessor.edits.with(&outcome.decoding());
        let postprocessor = Postprocessor { edits, ..self.postprocessor.clone() };
        Self::of(
            self.preprocessor.clone(),
            OutputSource::Saved(Shared::new(outputs)),
            postprocessor,
        )
    }

    pub fn model(&self) -> Result<&Shared<Model>> {
        match &self.source {
            OutputSource::Model(model) => Ok(model),
            OutputSource::Saved(_) | OutputSource::None => Err(Error::new(
                ErrorKind::Choice,
                "This needs a model's own result, and there is none.",
                "Open a model, and show its result in place of any saved tensor.",
            )),
        }
    }

    /// Takes one picture all the way. `earlier` is a result for the same picture, perhaps by
    /// another set-up, and whatever still holds of it is not done again.
    pub fn run(
        &self,
        picture: &Picture,
        earlier: Option<&Outcome>,
        cancel: &Cancel,
    ) -> Result<Outcome> {
        let reusable = earlier.map(|earlier| &*earlier.preprocessed);
        let preprocessed = self.preprocessor.preprocess(picture, reusable)?;
        self.finish(Shared::new(preprocessed), earlier, cancel)
    }

    /// Infers and postprocesses. The model does not run if it got the very same inputs for
    /// `earlier`.
    pub fn finish(
        &self,
        preprocessed: Shared<Preprocessed>,
        earlier: Option<&Outcome>,
        cancel: &Cancel,
    ) -> Result<Outcome> {
        let inference = self.inference_for(&preprocessed, earlier, cancel)?;
        self.postprocess(preprocessed, inference, self.settled(cancel)?)
    }

    /// As [`Self::finish`], but if only the encoding differs from `earlier`'s, the outcome may be a
    /// draft. That is decoded as `earlier` was, and so does not wait for this recipe's probes.
    pub fn draft(
        &self,
        preprocessed: Shared<Preprocessed>,
        earlier: &Outcome,
        cancel: &Cancel,
    ) -> Result<Outcome> {
        let inference = self.inference_for(&preprocessed, Some(earlier), cancel)?;
        // A new finding might be due to the borrowed decoding alone, so no draft shows one.
        let is_known = |own: &Finding| earlier.findings.iter().any(|old| old.code == own.code);
        if earlier.preprocessed.fitted == preprocessed.fitted
            && earlier.has_a_lasting_decoding()
            && let Ok(draft) =
                self.postprocess(preprocessed.clone(), inference.clone(), earlier.settled.clone())
            && draft.findings.iter().all(is_known)
            && draft.prediction().is_ok()
        {
            return Ok(Outcome { is_draft: true, ..draft });
        }
        self.postprocess(preprocessed, inference, self.settled(cancel)?)
    }

    /// Infers pictures of one shape as a batch, and postprocesses each on its own.
    pub fn finish_batch(
        &self,
        batch: &[Shared<Preprocessed>],
        cancel: &Cancel,
    ) -> Result<Vec<Result<Outcome>>> {
        let inferences = self.infer(&Vec::from_iter(batch.iter().map(|item| &**item)), cancel)?;
        let settled = self.settled(cancel)?;
        let postprocess = |(item, inference): (&Shared<Preprocessed>, Inference)| {
            catching_panics(|| {
                self.postprocess(item.clone(), Shared::new(inference), settled.clone())
            })
        };
        Ok(batch.par_iter().zip(inferences).map(postprocess).collect())
    }

    fn inference_for(
        &self,
        preprocessed: &Preprocessed,
        earlier: Option<&Outcome>,
        cancel: &Cancel,
    ) -> Result<Shared<Inference>> {
        if let Some(earlier) = earlier
            && self.would_infer_as(earlier, preprocessed)?
        {
            return Ok(earlier.inference.clone());
        }
        let inference = self.infer(&[preprocessed], cancel)?.pop();
        inference.map(Shared::new).ok_or_else(|| Error::internal("no result"))
    }

    fn would_infer_as(&self, earlier: &Outcome, preprocessed: &Preprocessed) -> Result<bool> {
        if earlier.source != self.source || earlier.preprocessed.input != preprocessed.input {
            return Ok(false);
        }
        let extra_inputs = match self.source {
            OutputSource::Model(_) => self.preprocessor.extra_tensors(preprocessed)?,
            OutputSource::Saved(_) | OutputSource::None => Vec::new(),
        };
        let earlier_inputs = earlier.inference.extra_inputs.iter().map(|input| &**input);
        Ok(earlier_inputs.eq(extra_inputs.iter().map(|input| &**input)))
    }

    fn infer(&self, batch: &[&Preprocessed], cancel: &Cancel) -> Result<Vec<Inference>> {
        if let OutputSource::Saved(outputs) = &self.source {
            return Ok(batch.iter().map(|_| Inference::of(outputs.to_vec())).collect());
        }
        self.model()?.infer(&self.preprocessor, batch, cancel)
    }

    fn postprocess(
        &self,
        preprocessed: Shared<Preprocessed>,
        inference: Shared<Inference>,
        settled: Shared<Settled>,
    ) -> Result<Outcome> {
        let input = &preprocessed.input;
        let placement = &preprocessed.fitted.placement;
        let run = Run { input, outputs: &inference.outputs };
        let (postprocessed, postprocess_time) =
            timed(|| settled.decode(&self.postprocessor, run, placement));
        let postprocessed = postprocessed?;
        let graph = &self.postprocessor.hints.graph;
        let mut findings = self.preprocessor.findings(input);
        findings.extend(preprocessed.findings());
        diagnose::add_output_findings(&mut findings, run, &postprocessed, graph);
        findings.extend(
            settled
                .first_probe()
                .and_then(|probe| diagnose::ignored_size(run, probe, &postprocessed)),
        );
        tracing::debug!(
            input = ?input.tensor,
            output = ?inference.outputs[postprocessed.output].tensor,
            view = %postprocessed.view.value(),
            basis = ?postprocessed.view.basis,
            findings = findings.len(),
            "postprocessed"
        );
        let source = self.source.clone();
        Ok(Outcome {
            source,
            preprocessed,
            inference,
            settled,
            postprocessed,
            findings,
            postprocess_time,
            is_draft: false,
        })
    }
}
