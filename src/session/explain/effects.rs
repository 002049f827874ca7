//! How much each difference in the input matters to the model.

use super::{Reference, part_of};
use crate::diagnose::Explanation;
use crate::postprocess::Agreement;
use crate::preprocess::{Recipe, RecipeEdits};
use crate::session::{Inference, Preprocessed};
use crate::util::{Shared, text};

/// What one difference does by itself.
struct Effect {
    /// The raw output's relative error.
    distance: f64,
    agreement: Option<Agreement>,
}

impl Effect {
    /// Logits that share a large offset hardly move when their top class does, so the result's
    /// change is told too.
    fn in_words(&self) -> String {
        let result = self.agreement.as_ref().map(|own| format!(" The result: {}.", own.words));
        let distance = text::percent(self.distance);
        format!(" Alone, it changes the raw output by {distance}.{}", result.unwrap_or_default())
    }
}

impl Reference<'_> {
    /// Puts first the difference that alone changes the output most. Those that cannot be run
    /// alone, such as a wrong size or a partial copy, stay ahead of all the others.
    pub(super) fn rank_by_effect(&self, explanation: &mut Explanation) {
        let mut ranked = Vec::new();
        for mut difference in std::mem::take(&mut explanation.differences) {
            let effect = self.effect_of(difference.code, &explanation.recipe);
            if let Some(effect) = &effect {
                difference.message += &effect.in_words();
            }
            ranked.push((effect.map_or(f64::INFINITY, |effect| effect.distance), difference));
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        explanation.differences = ranked.into_iter().map(|(_, difference)| difference).collect();
    }

    /// Runs the intended recipe with one part of `found` in it.
    fn effect_of(&self, code: &str, found: &Recipe) -> Option<Effect> {
        let preprocessor = &self.setup.preprocessor;
        let edits = part_of(found, code, &preprocessor.recipe).filter(|_| code != "size")?;
        let setup =
            self.setup.with_preprocessor(preprocessor.with(&edits)).pinned_to(&self.outcome);
        let earlier = Some(&*self.outcome.preprocessed);
        let input = setup.preprocessor.preprocess(self.picture, earlier).ok()?;
        let outcome = setup.finish(Shared::new(input), None, self.cancel).ok()?;
        let [own, reference] = [&outcome, &self.outcome].map(|own| &own.output().tensor);
        let distance = (own.shape() == reference.shape()).then(|| own.distance_from(reference));
        let predictions = outcome.prediction().ok().zip(self.outcome.prediction().ok());
        Some(Effect {
            distance: distance.filter(|distance| distance.is_finite())?,
            agreement: predictions.and_then(|(own, reference)| own.compare(reference)),
        })
    }

    /// `None` if the model does not take the picture by that recipe.
    pub(super) fn infer_with(&self, edits: &RecipeEdits) -> Option<(Preprocessed, Inference)> {
        let preprocessor = self.setup.preprocessor.with(edits);
        let input = preprocessor.preprocess(self.picture, Some(&self.outcome.preprocessed)).ok()?;
        let inference =
            self.setup.model().ok()?.infer(&preprocessor, &[&input], self.cancel).ok()?.pop()?;
        Some((input, inference))
    }
}
