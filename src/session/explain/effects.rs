//! How much each difference in the input matters to the model.

use super::{Reference, part_of};
use crate::diagnose::Explanation;
use crate::preprocess::RecipeEdits;
use crate::session::{Inference, Preprocessed};
use crate::util::text;

impl Reference<'_> {
    /// Puts first the difference that alone changes the output most. Those that cannot be run
    /// alone, such as a wrong size or a partial copy, stay ahead of all the others.
    pub(super) fn rank_by_effect(&self, explanation: &mut Explanation) {
        let intended = &self.setup.preprocessor.recipe;
        let effect_of = |code: &str| {
            let edits = part_of(&explanation.recipe, code, intended).filter(|_| code != "size")?;
            let (_, inference) = self.infer_with(&edits)?;
            let own = &inference.outputs.get(self.outcome.postprocessed.output)?.tensor;
            let reference = &self.outcome.output().tensor;
            let effect = (own.shape() == reference.shape()).then(|| own.distance_from(reference));
            effect.filter(|effect| effect.is_finite())
        };
        let mut ranked = Vec::from_iter(
            explanation.differences.iter().map(|own| (effect_of(own.code), own.clone())),
        );
        ranked
            .sort_by(|a, b| b.0.unwrap_or(f64::INFINITY).total_cmp(&a.0.unwrap_or(f64::INFINITY)));
        for (effect, difference) in &mut ranked {
            if let Some(effect) = effect {
                difference.message +=
                    &format!(" Alone, it changes the output by {}.", text::percent(*effect));
            }
        }
        explanation.differences = ranked.into_iter().map(|(_, difference)| difference).collect();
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
