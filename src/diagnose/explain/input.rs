//! The search for the recipe that made an input tensor.

use ndarray::{Zip, s};

use super::coarse_search::{Candidate, CoarseSearch};
use super::differences::{self, Observed};
use super::geometry::Geometry;
use super::trial::Trial;
use super::{Explanation, constants};
use crate::preprocess::{
    Alpha, Encoding, Fit, Fitting, Gap, InputTensor, Picture, PictureInput, Recipe, Resizer, Size,
};
use crate::tensor::{DType, Saved, Tensor};
use crate::util::choice::Choice;

/// A picture that leaves a larger residual is another picture.
const MAX_RESIDUAL: f64 = 0.04;
/// A wrong resizer leaves less than this, so a trial that leaves more has more wrong with it.
const MAX_RESIDUAL_TO_REFINE: f64 = 0.6;
/// Rounding alone leaves less than this.
const ROUNDING_RESIDUAL: f64 = 1e-3;

/// What the user meant to do.
pub struct Intent<'a> {
    pub picture: &'a Picture,
    pub recipe: &'a Recipe,
    pub input: &'a PictureInput,
}

impl Intent<'_> {
    pub(super) fn size(&self) -> Size {
        self.size_by(self.recipe)
    }

    fn size_by(&self, recipe: &Recipe) -> Size {
        Fitting::new(self.picture, recipe, self.input).placement.input
    }

    /// Makes a recipe give `size`, by the intended way of choosing a size if that gives it.
    pub(super) fn with_size(&self, recipe: Recipe, size: Size) -> Recipe {
        let as_intended =
            Recipe { size: self.recipe.size, multiple: self.recipe.multiple, ..recipe };
        if self.size_by(&as_intended) == size {
            as_intended
        } else {
            Recipe { size: Some(size), multiple: 1, ..as_intended }
        }
    }
}

/// Returns `None` if the tensor is not of this picture.
pub fn explain_input(saved: &Saved, intent: &Intent) -> Option<Explanation> {
    let input = &intent.input.tensor;
    saved.interpretations(&input.name, input.dtype).find_map(|tensor| {
        let values = tensor.to_f32();
        let search = Search { values: &values, intent };
        let best = search.closest(tensor.shape()).filter(|best| best.residual <= MAX_RESIDUAL)?;
        search.explain(search.nearest_to_intent(best), &tensor, saved.is_raw_bytes)
    })
}

struct Search<'a> {
    values: &'a [f32],
    intent: &'a Intent<'a>,
}

impl Search<'_> {
    fn trial(&self, geometry: Geometry, recipe: &Recipe) -> Option<Trial> {
        Trial::new(self.values, geometry, recipe, self.intent)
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
        let mut best: Option<Trial> = None;
        for Candidate { geometry, recipes } in candidates {
            if best.as_ref().is_some_and(Trial::is_exact) {
                break;
            }
            if let Some(trial) = recipes.first().and_then(|recipe| self.trial(*geometry, recipe)) {
                best = Some(match best {
                    Some(best) => best.or_better(trial),
                    None => trial,
                });
            }
        }
        let best = best?;
        let candidate = candidates.iter().find(|candidate| candidate.geometry == best.geometry)?;
        Some((best, candidate))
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
        Some(best)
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

    fn explain(&self, mut trial: Trial, saved: &Tensor, is_raw_bytes: bool) -> Option<Explanation> {
        let mut recipe = constants::normalized(&trial, self.intent.recipe);
        let padding = self.padding_levels(&trial, &recipe);
        if recipe.rules.pad_with.is_some() && !self.matches_padding(&trial, &recipe) {
            recipe.rules.pad_with = None;
        }
        if recipe.fit == Fit::Letterbox
            && recipe.rules.pad_with.is_none()
            && let Some(levels) = &padding
        {
            let level = levels.iter().sum::<f64>() / levels.len() as f64;
            if (level - f64::from(recipe.pad)).abs() > Gap::ROUNDING.into() {
                recipe.pad = level.round() as u8;
            }
        }
        if recipe.pad != trial.recipe.pad || recipe.rules != trial.recipe.rules {
            trial = self.trial(trial.geometry, &recipe)?;
        }

        let expected = encode(&trial, &recipe)?;
        let max_error = Zip::from(expected.grid.view(expected.tensor.values::<f32>()))
            .and(trial.geometry.view(self.values))
            .fold(0.0_f32, |largest, expected, found| largest.max((expected - found).abs()));
        let [low, high] = expected.possible;
        let rounding = (Gap::ROUNDING + 1.0) * (high - low) / 255.0;

        let observed = Observed {
            recipe: &recipe,
            trial: &trial,
            tensor: saved,
            values: self.values,
            is_raw_bytes,
            padding: padding.as_deref(),
        };
        Some(Explanation {
            differences: differences::list(&observed, self.intent),
            max_error: max_error.into(),
            is_exact: max_error <= rounding,
            item: saved.part(trial.geometry.item, expected.tensor.shape().to_vec()).ok()?,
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
    fn padding_levels(&self, trial: &Trial, recipe: &Recipe) -> Option<Vec<f64>> {
        let size = trial.geometry.size();
        if trial.fitted.placement.window().size() == size {
            return None;
        }
        let planes = trial.geometry.view(self.values);
        let (mean, std) = recipe.constants(trial.fitted.pixels.full_scale().into());
        let level = |channel: usize| {
            // The last cell is padding under every alignment.
            let value = planes[[channel, size.height - 1, size.width - 1]];
            let colour = recipe.channels.source_of(channel);
            (f64::from(value) * std.0[colour] + mean.0[colour]) * 255.0
        };
        Some((0..recipe.channels.count().min(3)).map(level).collect())
    }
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
