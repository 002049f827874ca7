//! The search for the recipe that made an input tensor.

use super::survey::{Geometry, Survey};
use super::trial::Trial;
use super::{Explanation, constants, wording};
use crate::preprocess::{
    Alpha, Encoding, Fit, Fitting, Gap, InputTensor, Picture, PictureInput, Recipe, Resizer, Size,
};
use crate::tensor::{DType, Saved, Tensor};
use crate::util::choice::Choice;

/// A picture that leaves more of the tensor's variation unexplained is another picture.
const MOST_MISFIT: f64 = 0.04;
/// A wrong resizer leaves less than this, so a trial that leaves more has more wrong with it.
const WORTH_REFINING: f64 = 0.6;
/// No more than rounding leaves.
const CLOSE_ENOUGH: f64 = 1e-3;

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

    /// With the intended way of choosing the size, if that gives `size`.
    pub(super) fn sized(&self, recipe: Recipe, size: Size) -> Recipe {
        let usual = Recipe { size: self.recipe.size, multiple: self.recipe.multiple, ..recipe };
        if self.size_by(&usual) == size {
            usual
        } else {
            Recipe { size: Some(size), multiple: 1, ..usual }
        }
    }
}

/// `None` if the tensor is not of this picture.
pub fn explain_input(saved: &Saved, intent: &Intent) -> Option<Explanation> {
    let wanted = &intent.input.tensor;
    saved.readings(&wanted.name, wanted.dtype).find_map(|tensor| {
        let values = tensor.to_f32();
        let search = Search { values: &values, intent };
        let best = search.closest(tensor.shape()).filter(|best| best.misfit <= MOST_MISFIT)?;
        search.conclude(search.nearest_to_intent(best), &tensor, saved.is_bare)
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

    /// Stops at the first that is exact.
    fn best_of(
        &self,
        mut best: Option<Trial>,
        tries: impl Iterator<Item = (Geometry, Recipe)>,
    ) -> Option<Trial> {
        for (geometry, recipe) in tries {
            if best.as_ref().is_some_and(Trial::is_exact) {
                break;
            }
            best = best.into_iter().chain(self.trial(geometry, &recipe)).reduce(Trial::or);
        }
        best
    }

    fn closest(&self, claimed: &[usize]) -> Option<Trial> {
        let mut leads = Survey::new(self.values, self.intent).leads(claimed);
        leads.sort_by_key(|(geometry, _)| geometry.is_transposed);
        let channels = self.intent.recipe.channels.count();
        let (usual, others): (Vec<_>, Vec<_>) =
            leads.into_iter().partition(|(geometry, _)| geometry.grid.channels == channels);

        // The planes of an RGB picture pass for three grey items, so other channels must fit far better.
        let usual = self.closest_among(usual);
        let misfit = usual.as_ref().map_or(f64::INFINITY, |usual| usual.misfit);
        let other = if misfit < CLOSE_ENOUGH { None } else { self.closest_among(others) };
        other.filter(|other| 3.0 * other.misfit < misfit).or(usual)
    }

    fn closest_among(&self, leads: Vec<(Geometry, Vec<Recipe>)>) -> Option<Trial> {
        let firsts = leads
            .iter()
            .filter_map(|(geometry, placings)| Some((*geometry, placings.first()?.clone())));
        let first = self.best_of(None, firsts).filter(|first| first.misfit <= WORTH_REFINING)?;
        let (geometry, placings) =
            leads.into_iter().find(|(geometry, _)| *geometry == first.geometry)?;

        // The best placing depends on the resizer, and the other way round.
        let mut best = self.vary(
            first,
            Alpha::ALL.iter().filter(|_| self.intent.picture.has_alpha()),
            |alpha, recipe| Recipe { alpha: *alpha, ..recipe },
        );
        for round in 0..2 {
            let Recipe { resizer, alpha, .. } = best.recipe;
            let placed = placings
                .iter()
                .map(|placing| (geometry, Recipe { resizer, alpha, ..placing.clone() }));
            let before = best.fitted.placement;
            best = self.best_of(Some(best), placed)?;
            if round == 0 || best.fitted.placement != before {
                best = self.vary(best, Resizer::ALL.iter(), |resizer, recipe| Recipe {
                    resizer: *resizer,
                    ..recipe
                });
            }
        }
        Some(best)
    }

    fn vary<T>(
        &self,
        best: Trial,
        options: impl Iterator<Item = T>,
        change: impl Fn(T, Recipe) -> Recipe,
    ) -> Trial {
        let (geometry, recipe) = (best.geometry, best.recipe.clone());
        let others =
            options.map(|option| change(option, recipe.clone())).filter(|other| *other != recipe);
        self.best_of(Some(best.clone()), others.map(|other| (geometry, other))).unwrap_or(best)
    }

    /// Takes back each choice that makes no difference beyond rounding.
    fn nearest_to_intent(&self, mut best: Trial) -> Trial {
        type TakeBack = fn(Recipe, &Recipe) -> Recipe;
        let steps: [TakeBack; 4] = [
            |found, meant| Recipe { exif: meant.exif, ..found },
            |found, meant| Recipe {
                fit: meant.fit,
                crop_fraction: meant.crop_fraction,
                pad_align: meant.pad_align,
                ..found
            },
            |found, meant| Recipe { resizer: meant.resizer, ..found },
            |found, meant| Recipe { alpha: meant.alpha, ..found },
        ];
        for take_back in steps {
            let recipe = self
                .intent
                .sized(take_back(best.recipe.clone(), self.intent.recipe), best.geometry.size());
            let is_as_good = |other: &Trial| {
                let tensors =
                    self.tensor(&best, &best.recipe).zip(self.tensor(other, &best.recipe));
                other.fitted.placement.window() == best.fitted.placement.window()
                    && other.misfit <= 1.1 * best.misfit
                    || tensors.and_then(|(a, b)| Gap::between(&a, &b)).is_some_and(Gap::is_rounding)
            };
            if recipe != best.recipe
                && let Some(other) = self.trial(best.geometry, &recipe).filter(is_as_good)
            {
                best = other;
            }
        }
        best
    }

    /// The trial's pixels, encoded by `recipe`.
    fn tensor(&self, trial: &Trial, recipe: &Recipe) -> Option<InputTensor> {
        let input = PictureInput::free(DType::Float32);
        Encoding::new(&trial.fitted, recipe, &input).apply(&trial.fitted).ok()
    }

    fn conclude(&self, best: Trial, theirs: &Tensor, is_bare: bool) -> Option<Explanation> {
        let mut recipe = constants::normalized(&best, self.intent.recipe);
        let padding = self.padding(&best, &recipe);
        if let Some(levels) = padding.as_ref().filter(|_| recipe.fit == Fit::Letterbox) {
            let level = levels.iter().sum::<f64>() / levels.len() as f64;
            if (level - f64::from(recipe.pad)).abs() > Gap::ROUNDING.into() {
                recipe.pad = level.round() as u8;
            }
        }
        let padded =
            if recipe.pad == best.recipe.pad { best } else { self.trial(best.geometry, &recipe)? };
        let (geometry, ours) = (padded.geometry, self.tensor(&padded, &recipe)?);

        let (values, grid) = (ours.tensor.values::<f32>(), ours.grid);
        let errors = (0..grid.cells()).flat_map(|cell| {
            let their = move |channel| {
                self.values[geometry.offset([cell % grid.width, cell / grid.width], channel)]
            };
            (0..grid.channels)
                .map(move |channel| (values[grid.offset(cell, channel)] - their(channel)).abs())
        });
        let max_error = errors.fold(0.0, f32::max);
        let rounding = (Gap::ROUNDING + 1.0) * (ours.possible[1] - ours.possible[0]) / 255.0;

        let found = wording::Found {
            recipe: &recipe,
            trial: &padded,
            tensor: theirs,
            values: self.values,
            is_bare,
            padding: padding.as_deref(),
        };
        Some(Explanation {
            differences: wording::differences(&found, self.intent),
            max_error: max_error.into(),
            is_exact: max_error <= rounding,
            item: theirs.part(geometry.item, ours.tensor.shape().to_vec()).ok()?,
            recipe,
        })
    }

    /// The 8-bit level of each colour in the padding, if there is any padding.
    fn padding(&self, trial: &Trial, recipe: &Recipe) -> Option<Vec<f64>> {
        let (placement, size) = (trial.fitted.placement, trial.geometry.size());
        let (mean, std) = recipe.constants(trial.fitted.pixels.full_scale().into());
        let level = |channel: usize| {
            let value =
                self.values[trial.geometry.offset([size.width - 1, size.height - 1], channel)];
            let colour = recipe.channels.source_of(channel);
            (f64::from(value) * std.0[colour] + mean.0[colour]) * 255.0
        };
        (placement.window().size() != size)
            .then(|| (0..recipe.channels.count().min(3)).map(level).collect())
    }
}
