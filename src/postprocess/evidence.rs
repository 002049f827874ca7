//! What a prediction tells the recipe finder. `diagnose::ranking` weighs it.

use std::sync::Arc;

use super::{Direction, PictureTruth, Prediction};
use crate::error::Result;
use crate::preprocess::{Alteration, Picture};

/// How far a kind of result can judge recipes.
#[derive(Clone, Copy)]
pub enum Judging {
    /// The result gives nothing to judge a recipe by.
    Impossible,
    /// It can rule recipes out, but cannot rank the rest. `verdict` says so, given how many recipes
    /// are left and how many were tried.
    RulesOut { verdict: fn(usize, usize) -> String },
    /// It can rank them.
    Ranks {
        /// A lower threshold to use, so that weak results count too.
        threshold: Option<f32>,
        yardstick: Yardstick,
        /// What to add to a verdict that no truth went into, given whether the best has rivals.
        advice: fn(bool) -> Option<&'static str>,
    },
}

/// What a task's score means where no truth goes into it.
#[derive(Clone, Copy)]
pub struct Yardstick {
    /// What the score measures, to follow "Scores are".
    pub unit: &'static str,
    /// A recipe whose mean [`RecipeEvidence::Score`] is lower than this does not work at all.
    pub works_above: f64,
    /// Whether a clear lead verifies a recipe. That needs measuring on real models.
    pub can_verify: bool,
}

impl Yardstick {
    /// A score that points to a recipe, but has not been shown to verify one.
    pub const fn hint(unit: &'static str) -> Self {
        Self { unit, works_above: 0.01, can_verify: false }
    }
}

/// What a prediction may draw on in judging its recipe.
pub struct Trial<'a> {
    pub truth: &'a PictureTruth,
    pub picture: &'a Picture,
    /// Runs a changed copy of the picture with the same recipe. `None` if that cannot be decoded.
    pub altered: &'a dyn Fn(Alteration) -> Result<Option<Arc<dyn Prediction>>>,
}

/// What one recipe gave for one picture.
#[derive(Clone, Debug)]
pub enum RecipeEvidence {
    /// Each class's probability, and the true class if it is known.
    Distribution { shares: Vec<f32>, truth: Option<usize> },
    /// The embeddings of the picture and of its mirror image.
    Directions([Direction; 2]),
    /// Higher is better, and 0 is no use at all.
    Score(f64),
}

impl RecipeEvidence {
    pub const NONE: Self = Self::Score(0.0);
}

/// The scores as shares that add up to 1.
pub(super) fn as_distribution(scores: &[f32]) -> Vec<f32> {
    let positive = || scores.iter().map(|score| score.max(0.0));
    let sum = positive().sum::<f32>().max(f32::MIN_POSITIVE);
    positive().map(|score| score / sum).collect()
}
