//! Trying the likely channel orders and normalizations on the user's pictures.

use std::cell::LazyCell;

use super::{Outcome, Setup, Truth};
use crate::backend::Progress;
use crate::diagnose::{FEWEST_PICTURES, Standing};
use crate::error::{Error, ErrorKind, Result};
use crate::postprocess::{Activation, Judging, RecipeEvidence, Trial, View};
use crate::preprocess::{Channels, Normalize, Picture, PictureSource, Recipe, RecipeEdits};
use crate::util::choice::Choice;
use crate::util::text;
use crate::worker::Cancel;

/// More pictures would add time and little else.
const MOST_PICTURES: usize = 64;
const ENOUGH_PICTURES: usize = 24;
/// Hopeless recipes are dropped after every so many pictures.
const PICTURES_A_ROUND: usize = 4;
/// CLIP's constants are too near ImageNet's for any pictures to separate them.
const NORMALIZATIONS: [Normalize; 5] =
    [Normalize::Unit, Normalize::Imagenet, Normalize::Signed, Normalize::Raw, Normalize::Caffe];

pub struct Finder<'a> {
    /// All of its recipe is kept but the channels and the normalization.
    pub setup: &'a Setup,
    pub pictures: &'a [PictureSource],
    pub truth: &'a Truth,
    pub cancel: &'a Cancel,
}

pub struct Candidate {
    pub edits: RecipeEdits,
    pub recipe: Recipe,
    pub standing: Standing,
}

pub struct Ranking {
    /// The best comes first.
    pub candidates: Vec<Candidate>,
    pub pictures: usize,
    /// How many of the pictures had a known truth.
    pub labelled: usize,
    pub view: View,
    judging: Judging,
    /// Why the pictures that were left out failed.
    pub errors: Vec<Error>,
}

/// The one way in which every candidate's results are decoded and judged.
struct CommonDecoding {
    /// The user's set-up, pinned to that way.
    setup: Setup,
    view: View,
    judging: Judging,
}

impl Finder<'_> {
    pub fn run(&self, mut report: impl FnMut(Progress)) -> Result<Ranking> {
        self.setup.preprocessor.check_extra_inputs()?;
        let recipes = self.recipes();
        let mut evidence = vec![Vec::new(); recipes.len()];
        let mut alive = Vec::from_iter(0..recipes.len());
        let mut common = None;
        let mut setups = Vec::new();
        let mut errors = Vec::new();
        let mut judged = 0_usize;
        let mut labelled = 0;

        let count = self.pictures.len().min(MOST_PICTURES);
        for step in 0..count {
            // The pictures are spread over the list, which may be sorted by class.
            let source = &self.pictures[step * self.pictures.len() / count];
            let doing = format!("Trying {}", text::counted(alive.len(), "recipe"));
            report(Progress { doing, share: Some(step as f32 / count as f32) });
            let found = Picture::decode(source).and_then(|picture| {
                if common.is_none() {
                    let decoding = common.insert(self.common_decoding(&picture, &recipes)?);
                    setups = recipes
                        .iter()
                        .map(|edits| decoding.setup.with_recipe_edits(edits))
                        .collect();
                }
                self.judge(source, &picture, alive.iter().map(|&candidate| &setups[candidate]))
            });
            self.cancel.check()?;
            let (found, has_truth) = match found {
                Ok(found) => found,
                Err(error) => {
                    errors.push(error);
                    continue;
                }
            };
            for (&candidate, found) in alive.iter().zip(found) {
                evidence[candidate].push(found);
            }
            judged += 1;
            labelled += usize::from(has_truth);
            if judged >= FEWEST_PICTURES && judged.is_multiple_of(PICTURES_A_ROUND) {
                let standings = Standing::of_all(&evidence);
                alive.retain(|&candidate| !standings[candidate].is_hopeless());
            }
        }

        let Some(CommonDecoding { view, judging, .. }) = common.filter(|_| judged > 0) else {
            let no_pictures =
                || Error::new(ErrorKind::Choice, "There are no pictures to try.", "Add some.");
            return Err(errors.into_iter().next().unwrap_or_else(no_pictures));
        };
        let candidates = self.ranked(recipes, &evidence);
        Ok(Ranking { candidates, pictures: judged, labelled, view, judging, errors })
    }

    fn recipes(&self) -> Vec<RecipeEdits> {
        let preprocessor = &self.setup.preprocessor;
        let own = [preprocessor.recipe.channels];
        let orders = if own[0].count() == 3 { &[Channels::Rgb, Channels::Bgr][..] } else { &own };
        let takes_floats = preprocessor.input.tensor.dtype.is_float();
        let normalizations = if takes_floats { &NORMALIZATIONS[..] } else { &[Normalize::Raw] };
        let mut recipes = Vec::new();
        for &channels in orders {
            for &normalize in normalizations {
                recipes.push(RecipeEdits {
                    channels: Some(channels),
                    normalize: Some(normalize),
                    ..RecipeEdits::default()
                });
            }
        }
        recipes
    }

    fn ranked(
        &self,
        recipes: Vec<RecipeEdits>,
        evidence: &[Vec<RecipeEvidence>],
    ) -> Vec<Candidate> {
        let candidate = |(edits, standing)| Candidate {
            recipe: self.setup.preprocessor.recipe.with(&edits),
            edits,
            standing,
        };
        let mut candidates: Vec<_> =
            recipes.into_iter().zip(Standing::of_all(evidence)).map(candidate).collect();
        candidates.sort_by(|a, b| {
            let by_score = b.standing.score.total_cmp(&a.standing.score);
            by_score.then(b.standing.is_plausible().cmp(&a.standing.is_plausible()))
        });
        candidates
    }

    /// A wrong recipe can spoil the guess of what an output is, so all the recipes get a vote.
    /// Logits are logits if any recipe shows them so.
    fn common_decoding(
        &self,
        picture: &Picture,
        recipes: &[RecipeEdits],
    ) -> Result<CommonDecoding> {
        let run = |edits| self.setup.with_recipe_edits(edits).run(picture, None, self.cancel);
        let outcomes = recipes.iter().map(run).collect::<Result<Vec<_>>>()?;
        let view_of = |outcome: &Outcome| outcome.postprocessed.view.value();
        let mut best = None;
        for outcome in &outcomes {
            let Some(task) =
                outcome.postprocessed.decoding.as_ref().map(|decoding| decoding.task())
            else {
                continue;
            };
            let votes = outcomes.iter().filter(|other| view_of(other) == view_of(outcome)).count();
            let merit = (votes, task.activation() != Activation::None, outcome.findings.is_empty());
            let can_judge = !matches!(task.judging(), Judging::Impossible);
            if can_judge && best.is_none_or(|(best_merit, _, _)| merit > best_merit) {
                best = Some((merit, outcome, task.judging()));
            }
        }
        let Some((_, outcome, judging)) = best else {
            if let Some(first) = outcomes.first() {
                first.prediction()?;
            }
            return Err(Error::new(
                ErrorKind::Choice,
                "A plain tensor gives nothing to judge a recipe by.",
                "Choose an output or a view of classes, a mask or boxes.",
            ));
        };
        let setup = if let Judging::Ranks { threshold, .. } = judging {
            let mut setup = self.setup.pinned_to(outcome);
            let common = &mut setup.postprocessor.edits.common;
            common.threshold = threshold.or(common.threshold);
            setup
        } else {
            // A result that follows its input, as an image's range does, is guessed anew each time.
            let name = Some(outcome.output().name.as_str());
            self.setup
                .with_postprocessor(self.setup.postprocessor.showing(&outcome.postprocessed, name))
        };
        Ok(CommonDecoding { setup, view: view_of(outcome), judging })
    }

    /// Each set-up's evidence on one picture, and whether the truth about it was known.
    fn judge<'s>(
        &self,
        source: &PictureSource,
        picture: &Picture,
        setups: impl Iterator<Item = &'s Setup>,
    ) -> Result<(Vec<RecipeEvidence>, bool)> {
        let truth = self.truth.of(source);
        let mirror_image = LazyCell::new(|| picture.mirrored());
        let mut evidence = Vec::new();
        let mut has_truth = false;
        let mut last = None;
        for setup in setups {
            let outcome = setup.run(picture, last.as_ref(), self.cancel)?;
            let mirrored =
                || Ok(setup.run(&mirror_image, None, self.cancel)?.postprocessed.prediction.ok());
            let mut found = RecipeEvidence::NONE;
            if let Ok(prediction) = outcome.prediction() {
                has_truth = has_truth || prediction.score(&truth)?.is_some();
                if outcome.postprocessed.stats.non_finite == 0 {
                    found = prediction.evidence(&Trial { truth: &truth, mirrored: &mirrored })?;
                }
            }
            evidence.push(found);
            last = Some(outcome);
        }
        Ok((evidence, has_truth))
    }
}

impl Candidate {
    /// `BGR with ImageNet (or CLIP)`
    pub fn name(&self) -> String {
        let also = if self.recipe.normalize == Normalize::Imagenet { " (or CLIP)" } else { "" };
        format!("{} with {}{also}", self.recipe.channels.label(), self.recipe.normalize.label())
    }
}

impl Ranking {
    pub fn plausible(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter().filter(|candidate| candidate.standing.is_plausible())
    }

    /// How sure the ranking is, and what would make it surer.
    pub fn verdict(&self) -> String {
        let plausible = self.plausible().count();
        let advice = match self.judging {
            Judging::RulesOut { verdict } => return verdict(plausible, self.candidates.len()),
            _ if self.pictures < ENOUGH_PICTURES => {
                Some("That is too few to be sure: give 24 or more, with varied subjects.")
            }
            Judging::Ranks { advice, .. } if self.labelled == 0 => advice(plausible > 1),
            Judging::Ranks { .. } | Judging::Impossible => None,
        };
        let best = self.candidates[0].name();
        let pictures = text::counted(self.pictures, "picture");
        let found = match plausible - 1 {
            0 => format!("On {pictures}, {best} is clearly ahead."),
            _ if plausible == self.candidates.len() => {
                format!("{pictures} cannot tell the recipes apart.")
            }
            1 | 2 => {
                let rivals =
                    text::joined(self.plausible().skip(1).map(Candidate::name), " or from ");
                format!("{best} leads, but {pictures} cannot tell it from {rivals}.")
            }
            rivals => format!("{best} leads, but {pictures} cannot tell it from {rivals} others."),
        };
        match advice {
            Some(advice) => format!("{found} {advice}"),
            None => found,
        }
    }
}
