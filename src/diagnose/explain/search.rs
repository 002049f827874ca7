//! The search for the recipe that made an input tensor.

use ndarray::{Zip, s};

use super::coarse_search::{Candidate, CoarseSearch};
use super::constants::{self, KNOWN_WITHIN};
use super::differences::{self, Observed, Stored};
use super::geometry::Geometry;
use super::trial::Trial;
use super::{Difference, Intent, Match, remainder};
use crate::preprocess::{
    Alpha, Encoding, Fit, Gap, InputTensor, PadWith, PictureInput, Placement, Recipe, Resizer, Size,
};
use crate::tensor::{DType, Grid, Layout};
use crate::util::Shared;
use crate::util::choice::Choice;

/// A picture that leaves a larger residual is another picture.
const MAX_RESIDUAL: f64 = 0.04;
/// A wrong resizer leaves less than this, so a trial that leaves more has more wrong with it.
const MAX_RESIDUAL_TO_REFINE: f64 = 0.6;
/// Rounding alone leaves less than this.
const ROUNDING_RESIDUAL: f64 = 1e-3;

/// A resizer that is not known blurs more or less, which moves the solved constants by this many
/// levels.
const KNOWN_WITHIN_IF_CLOSE: f64 = 6.0;

/// A resizer that is not known may shift the picture's edge by this many cells.
const MOST_SHIFT: f64 = 1.5;

/// The recipe that comes nearest to the values.
#[derive(Clone)]
pub struct Found {
    pub matched: Match,
    pub recipe: Recipe,
    pub geometry: Geometry,
    pub placement: Placement,
    /// The recipe's own tensor.
    pub expected: Shared<InputTensor>,
    pub max_error: f64,
    pub differences: Vec<Difference>,
}

impl Found {
    /// Whether its mean and deviation are a preset's or the intended ones.
    pub fn has_known_constants(&self, intent: &Intent) -> bool {
        self.recipe.mean.is_none() || self.recipe.mean == intent.recipe.mean
    }
}

/// Values that are not finite are passed over.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    values: &'a [f32],
    intent: &'a Intent<'a>,
    stored: Stored,
    /// Where the picture lies, if not where a recipe puts it.
    placement: Option<Placement>,
}

impl<'a> Search<'a> {
    pub fn new(values: &'a [f32], intent: &'a Intent, stored: Stored) -> Self {
        Self { values, intent, stored, placement: None }
    }

    /// Looks for the picture at any size and in any item, whatever shape the values claim.
    pub fn anywhere(&self, claimed_shape: &[usize]) -> Option<Found> {
        let best = self.as_intended().or_else(|| self.closest(claimed_shape))?;
        // A picture of one colour is a match only if all its values bear that out.
        if !best.is_informative() && self.values.iter().any(|value| !value.is_finite()) {
            return None;
        }
        self.conclude(self.nearest_to_intent(best.if_near(MAX_RESIDUAL)?))
    }

    /// Takes the values for one picture of this size, with the intended number of channels.
    pub fn at_size(&self, size: Size) -> Option<Found> {
        let coarse = CoarseSearch::new(self.values, self.intent);
        let layout = self.intent.recipe.layout;
        let mut candidates = Vec::new();
        for geometry in [layout, layout.other()].map(|layout| self.one_item(size, layout)) {
            let intended = self.intent.with_size(self.intent.recipe.clone(), size);
            candidates.push(Candidate { geometry, recipes: vec![intended] });
            candidates.push(Candidate { geometry, recipes: coarse.recipes_for(geometry) });
        }
        let best = self.closest_among(&candidates).filter(Trial::is_informative)?;
        self.conclude(self.nearest_to_intent(best.if_near(MAX_RESIDUAL)?))
    }

    /// Takes the values for one picture by this recipe, but in one of these placements.
    pub fn among_placements(&self, recipe: &Recipe, placements: &[Placement]) -> Option<Found> {
        let geometry = self.one_item(placements.first()?.input, recipe.layout);
        let at = |placement: Placement| Self { placement: Some(placement), ..*self };
        let best_placed = |recipe: &Recipe| {
            let trials = placements.iter().filter_map(|&own| at(own).trial(geometry, recipe));
            trials.reduce(Trial::or_better)?.if_near(MAX_RESIDUAL_TO_REFINE)
        };
        let first = best_placed(recipe)?;
        let mut best = at(first.fitted.placement)
            .try_each(first, |recipe, resizer: Resizer| Recipe { resizer, ..recipe });
        if best.recipe.resizer != recipe.resizer {
            best = best_placed(&best.recipe)?;
        }
        at(best.fitted.placement)
            .conclude(best.if_near(MAX_RESIDUAL).filter(Trial::is_informative)?)
    }

    /// The first item at the intended size and placement, if that is exact. A tiny input fits so
    /// many other ways that a search could miss this one.
    fn as_intended(&self) -> Option<Trial> {
        let Intent { recipe, .. } = self.intent;
        let item = self.one_item(self.intent.size(), recipe.layout);
        let items = self.values.len().checked_div(item.item_len())?;
        if items == 0 || items * item.item_len() != self.values.len() {
            return None;
        }
        self.trial(Geometry { items, ..item }, recipe)
            .filter(|own| own.is_exact() && own.is_informative())
    }

    fn one_item(&self, Size { width, height }: Size, layout: Layout) -> Geometry {
        let grid = Grid { layout, channels: self.intent.recipe.channels.count(), height, width };
        Geometry { items: 1, item: 0, grid, is_transposed: false }
    }

    fn trial(&self, geometry: Geometry, recipe: &Recipe) -> Option<Trial> {
        Trial::new(self.values, geometry, recipe, self.intent, self.placement)
    }

    /// Tries other recipes in the same geometry, and stops at the first that is exact.
    fn improve(&self, mut best: Trial, recipes: impl Iterator<Item = Recipe>) -> Trial {
        for recipe in recipes {
            if best.is_exact() {
                break;
            }
            if let Some(trial) = self.trial(best.geometry, &recipe) {
                best = best.or_better(trial);
            }
        }
        best
    }

    /// Tries each value of one of the recipe's fields.
    fn try_each<T: Choice>(&self, best: Trial, set: impl Fn(Recipe, T) -> Recipe) -> Trial {
        let start = best.recipe.clone();
        let recipes = T::ALL.iter().map(|&value| set(start.clone(), value));
        self.improve(best, recipes.filter(|recipe| *recipe != start))
    }

    fn closest(&self, claimed_shape: &[usize]) -> Option<Trial> {
        let mut candidates = CoarseSearch::new(self.values, self.intent).candidates(claimed_shape);
        candidates.sort_by_key(|candidate| candidate.geometry.is_transposed);
        let channels = self.intent.recipe.channels.count();
        let (as_intended, others): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|each| each.geometry.grid.channels == channels);

        let best = self.closest_among(&as_intended);
        let residual = best.as_ref().map_or(f64::INFINITY, |best| best.residual);
        if residual < ROUNDING_RESIDUAL {
            return best;
        }
        // The planes of an RGB picture pass for three grey items, so another number of channels
        // must fit far better.
        self.closest_among(&others).filter(|other| 3.0 * other.residual < residual).or(best)
    }

    /// Tries each candidate's likeliest recipe, and stops at the first that is exact.
    fn best_first_trial<'c>(&self, candidates: &'c [Candidate]) -> Option<(Trial, &'c Candidate)> {
        let mut best: Option<(Trial, &Candidate)> = None;
        for candidate @ Candidate { geometry, recipes } in candidates {
            if best.as_ref().is_some_and(|(best, _)| best.is_exact()) {
                break;
            }
            if let Some(trial) = recipes.first().and_then(|recipe| self.trial(*geometry, recipe))
                && best.as_ref().is_none_or(|(best, _)| trial.is_better_than(best))
            {
                best = Some((trial, candidate));
            }
        }
        best
    }

    fn closest_among(&self, candidates: &[Candidate]) -> Option<Trial> {
        let (mut best, candidate) = self
            .best_first_trial(candidates)
            .filter(|(first, _)| first.residual <= MAX_RESIDUAL_TO_REFINE)?;
        if self.intent.picture.has_alpha() {
            best = self.try_each(best, |recipe, alpha: Alpha| Recipe { alpha, ..recipe });
        }
        // The best placement depends on the resizer, and the other way round.
        for round in 0..2 {
            let Recipe { resizer, alpha, .. } = best.recipe;
            let placement_before = best.fitted.placement;
            let recipes = candidate.recipes.iter().cloned();
            best = self.improve(best, recipes.map(|recipe| Recipe { resizer, alpha, ..recipe }));
            if round == 0 || best.fitted.placement != placement_before {
                best = self.try_each(best, |recipe, resizer: Resizer| Recipe { resizer, ..recipe });
            }
        }
        // OpenCV's nearest neighbour shifts the picture, so a slightly other placement may have
        // looked better than the true one.
        let Recipe { alpha, .. } = best.recipe;
        let usual = CoarseSearch::new(self.values, self.intent).usual_recipes(best.geometry.size());
        let shifted = |recipe| Recipe { resizer: Resizer::OpencvNearest, alpha, ..recipe };
        Some(self.improve(best, usual.into_iter().map(shifted)))
    }

    /// Reverts to the intended value each choice that makes no difference beyond rounding.
    fn nearest_to_intent(&self, mut best: Trial) -> Trial {
        type Revert = fn(Recipe, &Recipe) -> Recipe;
        let reverts: [Revert; 4] = [
            |found, intended| Recipe { exif: intended.exif, ..found },
            |found, intended| Recipe {
                fit: intended.fit,
                crop_fraction: intended.crop_fraction,
                pad_align: intended.pad_align,
                rules: intended.rules,
                ..found
            },
            |found, intended| Recipe { resizer: intended.resizer, ..found },
            |found, intended| Recipe { alpha: intended.alpha, ..found },
        ];
        for revert in reverts {
            let recipe = revert(best.recipe.clone(), self.intent.recipe);
            let recipe = self.intent.with_size(recipe, best.geometry.size());
            if recipe != best.recipe
                && let Some(other) = self.trial(best.geometry, &recipe)
                && is_as_good(&other, &best)
            {
                best = other;
            }
        }
        best
    }

    fn conclude(&self, trial: Trial) -> Option<Found> {
        let exact = self.normalized(trial.clone(), KNOWN_WITHIN)?;
        if exact.matched == Match::Exact {
            return Some(exact);
        }
        let mut found = self.normalized(trial, KNOWN_WITHIN_IF_CLOSE)?;
        // Constants that were solved for can make a bent curve look like this too.
        if found.has_known_constants(self.intent)
            && remainder::is_of_resampling(&found.expected, found.geometry.view(self.values))
        {
            found.matched = Match::Close;
            let may_be_intended = may_be_intended_crop(&found, self.intent.recipe);
            found.differences.retain(|own| own.code != "resizer");
            found.differences.retain(|own| own.code != "fit" || !may_be_intended);
            found.differences.push(differences::unknown_resizer(&found.recipe, self.intent));
        } else if found.matched != Match::Exact {
            found.differences.clear();
        }
        Some(found)
    }

    /// Completes a trial's recipe with its normalization and its padding.
    fn normalized(&self, mut trial: Trial, known_within: f64) -> Option<Found> {
        let mut recipe = constants::normalized(&trial, self.intent.recipe, known_within);
        if recipe.rules.pad_with.is_some() && !self.matches_padding(&trial, &recipe) {
            recipe.rules.pad_with = None;
        }
        if recipe.fit == Fit::Letterbox
            && recipe.rules.pad_with.is_none()
            && let Some(levels) = self.padding_levels(&trial, &recipe)
        {
            let level = levels.iter().sum::<f64>() / 3.0;
            if levels.iter().any(|own| (own - level).abs() > Gap::ROUNDING.into()) {
                recipe.rules.pad_with = Some(PadWith::Zero);
                if !self.matches_padding(&trial, &recipe) {
                    recipe.rules.pad_with =
                        Some(PadWith::Colour(levels.map(|own| own.round() as u8)));
                }
            } else if (level - f64::from(recipe.pad)).abs() > Gap::ROUNDING.into() {
                recipe.pad = level.round() as u8;
            }
        }
        if recipe.pad != trial.recipe.pad || recipe.rules != trial.recipe.rules {
            trial = self.trial(trial.geometry, &recipe)?;
        }

        let expected = encode(&trial, &recipe)?;
        let max_error = Zip::from(expected.grid.view(expected.tensor.values::<f32>()))
            .and(trial.geometry.view(self.values))
            .fold(0.0_f32, |largest, expected, found| {
                if found.is_finite() { largest.max((expected - found).abs()) } else { largest }
            });
        let observed =
            Observed { recipe: &recipe, trial: &trial, values: self.values, stored: self.stored };
        Some(Found {
            matched: if max_error <= remainder::rounding_of(&expected) {
                Match::Exact
            } else {
                Match::None
            },
            differences: differences::list(&observed, self.intent),
            max_error: max_error.into(),
            geometry: trial.geometry,
            placement: trial.fitted.placement,
            expected: Shared::new(expected),
            recipe,
        })
    }

    /// Whether the last cell, which is padding if any is, holds what `recipe` puts there.
    fn matches_padding(&self, trial: &Trial, recipe: &Recipe) -> bool {
        let Some(expected) = encode(trial, recipe) else { return false };
        let [low, high] = expected.possible;
        let last = s![.., -1, -1];
        Zip::from(expected.grid.view(expected.tensor.values::<f32>()).slice(last))
            .and(trial.geometry.view(self.values).slice(last))
            .all(|expected, found| (expected - found).abs() * 255.0 <= Gap::ROUNDING * (high - low))
    }

    /// Returns the 8-bit level of each colour in the padding, if there is any padding.
    fn padding_levels(&self, trial: &Trial, recipe: &Recipe) -> Option<[f64; 3]> {
        let size = trial.geometry.size();
        if trial.fitted.placement.window().size() == size {
            return None;
        }
        let planes = trial.geometry.view(self.values);
        let (mean, std) = recipe.constants(trial.fitted.pixels.full_scale().into());
        Some([0, 1, 2].map(|colour| {
            // The last cell is padding under every alignment.
            let channel = constants::channel_of(colour, recipe.channels);
            let value = planes[[channel, size.height - 1, size.width - 1]];
            let colour = recipe.channels.source_of(channel);
            (f64::from(value) * std.0[colour] + mean.0[colour]) * 255.0
        }))
    }
}

/// Whether a crop differs from the intended one by no more than a resizer could shift it.
fn may_be_intended_crop(found: &Found, intended: &Recipe) -> bool {
    let zoom = found.recipe.crop_fraction / intended.crop_fraction;
    let shift = (zoom - 1.0).abs() * found.geometry.size().longest_side() as f64 / 2.0;
    [found.recipe.fit, intended.fit] == [Fit::Crop; 2] && shift <= MOST_SHIFT
}

/// Encodes the trial's pixels by `recipe`.
fn encode(trial: &Trial, recipe: &Recipe) -> Option<InputTensor> {
    let input = PictureInput::free(DType::Float32);
    Encoding::new(&trial.fitted, recipe, &input).apply(&trial.fitted).ok()
}

fn is_as_good(other: &Trial, best: &Trial) -> bool {
    let has_same_window = other.fitted.placement.window() == best.fitted.placement.window();
    if has_same_window && other.residual <= 1.1 * best.residual {
        return true;
    }
    let [Some(a), Some(b)] = [best, other].map(|trial| encode(trial, &best.recipe)) else {
        return false;
    };
    Gap::between(&a, &b).is_some_and(Gap::is_rounding)
}
