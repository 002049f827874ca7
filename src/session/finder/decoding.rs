//! The one way in which every candidate's results are decoded and judged.

use super::{Finder, candidates};
use crate::error::{Error, ErrorKind, Result};
use crate::postprocess::{Activation, Judging};
use crate::preprocess::{Picture, RecipeEdits};
use crate::session::{Outcome, Setup};

pub struct CommonDecoding {
    /// The user's set-up, pinned to that way.
    pub setup: Setup,
    pub judging: Judging,
    /// One result that was decoded so.
    pub outcome: Outcome,
}

impl CommonDecoding {
    /// A wrong recipe can spoil the guess of what an output is, so each normalization gets a vote.
    /// Logits are logits if any of them shows them so.
    pub fn new(finder: &Finder, geometry: &RecipeEdits, picture: &Picture) -> Result<Self> {
        let mut outcomes = Vec::new();
        for normalization in candidates::normalizations(&finder.setup.preprocessor) {
            let setup = finder.setup.with_recipe_edits(&geometry.with(&normalization));
            outcomes.push(finder.run_one(&setup, picture, outcomes.last())?);
        }
        let views =
            Vec::from_iter(outcomes.iter().map(|outcome| outcome.postprocessed.view.value()));
        let undecodable = outcomes[0].prediction().err();
        let judge = |outcome: Outcome| {
            let task = outcome.postprocessed.decoding.as_ref()?.task();
            let votes = views.iter().filter(|&&view| view == outcome.postprocessed.view.value());
            let merit =
                (votes.count(), task.activation() != Activation::None, outcome.findings.is_empty());
            let judging = task.judging();
            (!matches!(judging, Judging::Impossible)).then_some((merit, judging, outcome))
        };
        let best = outcomes.into_iter().rev().filter_map(judge).max_by_key(|(merit, ..)| *merit);
        let Some((_, judging, outcome)) = best else {
            return Err(undecodable.unwrap_or_else(|| {
                Error::new(
                    ErrorKind::Choice,
                    "This kind of result gives nothing to judge a recipe by.",
                    "Choose an output or a view of classes, a mask or boxes.",
                )
            }));
        };
        let mut setup = finder.setup.pinned_to(&outcome);
        if let Judging::Ranks { threshold, .. } = judging {
            let common = &mut setup.postprocessor.edits.common;
            common.threshold = threshold.or(common.threshold);
        }
        Ok(Self { setup, judging, outcome })
    }
}
