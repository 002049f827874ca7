//! The stages of the search. Each varies a few fields, and keeps what the earlier ones found.

use super::candidates;
use super::ranking::Candidate;
use super::trials::Trials;
use crate::diagnose::{Scoring, Standing};
use crate::error::Result;
use crate::preprocess::RecipeEdits;
use crate::session::Preprocessor;
use crate::util::choice::Choice;
use crate::util::text;

/// Constants that are no preset are refined by at most so many steps.
const MOST_STEPS: usize = 3;

pub struct Search<'a, 'b> {
    pub trials: &'a mut Trials<'b>,
    pub preprocessor: &'a Preprocessor,
    pub may_crop: bool,
    /// The size, fit and resizer that have done better than the user's.
    pub geometry: RecipeEdits,
}

pub struct Found {
    /// These differ in channel order and normalization. The best comes first.
    pub candidates: Vec<Candidate>,
    /// The fields that were varied, by their flags' names.
    pub varied: Vec<&'static str>,
    /// Whether the best's fit did clearly better than every other that was tried.
    pub tells_fit: bool,
    /// What the stages after the first have shown, in sentences.
    pub notes: Vec<String>,
}

impl Search<'_, '_> {
    /// The first stage alone.
    pub fn presets(&mut self) -> Result<Found> {
        self.trials.stage = ("channel orders and normalizations", 0.05..0.55);
        let candidates = self.colours(&candidates::normalizations(self.preprocessor))?;
        let best = &candidates[0].recipe;
        let mut varied = Vec::new();
        if candidates.iter().any(|other| other.recipe.channels != best.channels) {
            varied.push("channels");
        }
        if candidates.iter().any(|other| other.recipe.normalize != best.normalize) {
            varied.push("normalize");
        }
        Ok(Found { candidates, varied, tells_fit: false, notes: Vec::new() })
    }

    pub fn all_stages(&mut self) -> Result<Found> {
        let mut found = self.presets()?;
        let mut normalizations = candidates::normalizations(self.preprocessor);
        self.trials.stage = ("other scales and means", 0.55..0.65);
        let unusual = self.unusual_normalizations(&found.candidates[0].edits)?;
        if !unusual.is_empty() {
            normalizations.extend(unusual);
            found.candidates = self.colours(&normalizations)?;
        }

        // Crops have proportions and sizes of their own, so they say nothing of the picture's.
        if !matches!(self.trials.scoring, Scoring::Crops(_)) {
            let before = self.geometry.clone();
            self.trials.stage = ("sizes", 0.65..0.7);
            self.replace("size", candidates::sizes(self.preprocessor), &mut found)?;
            // A picture that keeps its own size is the same under any fit and any resizer.
            let size = self.geometry.size.or(self.preprocessor.recipe.size);
            if size.is_some() || self.preprocessor.input.has_profiles() {
                self.trials.stage = ("fits", 0.7..0.8);
                self.fit(&mut found)?;
                self.trials.stage = ("resizers", 0.8..0.85);
                self.replace("resizer", candidates::resizers(self.preprocessor), &mut found)?;
            }
            if self.geometry != before {
                self.trials.stage = ("the best of them together", 0.85..1.0);
                found.candidates = self.colours(&normalizations)?;
            }
        }
        Ok(found)
    }

    fn colours(&mut self, normalizations: &[RecipeEdits]) -> Result<Vec<Candidate>> {
        let colours = candidates::in_each_order(&self.preprocessor.recipe, normalizations);
        let recipes = Vec::from_iter(colours.iter().map(|edits| self.geometry.with(edits)));
        let standings = self.trials.race(&recipes)?;
        let candidate = |(edits, standing): (RecipeEdits, Standing)| Candidate {
            recipe: self.preprocessor.recipe.with(&edits),
            against_truth: self.trials.totals(&edits),
            edits,
            standing,
        };
        let mut candidates = Vec::from_iter(recipes.into_iter().zip(standings).map(candidate));
        candidates.sort_by(|a, b| {
            let by_score = b.standing.score.total_cmp(&a.standing.score);
            by_score.then(b.standing.is_plausible().cmp(&a.standing.is_plausible()))
        });
        Ok(candidates)
    }

    /// Those that do much better than the best preset. A preset is far more likely to be the truth,
    /// so one that does about as well stays.
    fn unusual_normalizations(&mut self, best: &RecipeEdits) -> Result<Vec<RecipeEdits>> {
        let like_best = |all: Vec<RecipeEdits>| all.iter().map(|edits| best.with(edits)).collect();
        let rivals = like_best(candidates::unusual_normalizations(self.preprocessor));
        let mut better = self.trials.challenge(best, rivals)?;
        for _ in 0..MOST_STEPS {
            let Some(leader) = better.first() else { break };
            let rivals = like_best(candidates::neighbours(&self.preprocessor.recipe.with(leader)));
            let Some(next) = self.trials.challenge(leader, rivals)?.into_iter().next() else {
                break;
            };
            better.retain(|known| *known != next);
            better.insert(0, next);
        }
        let normalization = |RecipeEdits { normalize, mean, std, .. }| RecipeEdits {
            normalize,
            mean,
            std,
            ..RecipeEdits::default()
        };
        Ok(better.into_iter().map(normalization).collect())
    }

    /// Takes the best of some other values of one field, if it does much better than this one.
    fn replace(
        &mut self,
        field: &'static str,
        values: Vec<RecipeEdits>,
        found: &mut Found,
    ) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        found.varied.push(field);
        let holder = found.candidates[0].edits.with(&self.geometry);
        let rivals = values.iter().map(|value| holder.with(value)).collect();
        let better = self.trials.challenge(&holder, rivals)?;
        if let Some(value) = values.iter().find(|value| Some(&holder.with(value)) == better.first())
        {
            let name =
                text::joined(value.to_fields().values().filter_map(|value| value.as_str()), " ");
            found.notes.push(format!("The {field} {name} {}.", self.gain(&better[0], &holder)));
            self.geometry = self.geometry.with(value);
        }
        Ok(())
    }

    /// Fits run to the end, since one that loses is evidence too.
    fn fit(&mut self, found: &mut Found) -> Result<()> {
        let mut values = candidates::fits(self.preprocessor, self.may_crop);
        if values.is_empty() {
            return Ok(());
        }
        values.insert(0, RecipeEdits::default());
        found.varied.push("fit");
        let holder = found.candidates[0].edits.with(&self.geometry);
        let recipes = Vec::from_iter(values.iter().map(|value| holder.with(value)));
        let standings = self.trials.race(&recipes)?;
        let fit_at = |position: usize| values[position].fit.unwrap_or(self.preprocessor.recipe.fit);

        let mut kept = 0;
        if standings[0].is_ruled_out() {
            let by_score =
                |a: &usize, b: &usize| standings[*a].score.total_cmp(&standings[*b].score);
            kept = (1..values.len()).rev().max_by(by_score).unwrap_or(0);
            let gain = self.gain(&recipes[kept], &holder);
            found.notes.push(format!("The fit {} {gain}.", fit_at(kept)));
            self.geometry = self.geometry.with(&values[kept]);
        }
        let is_rival =
            |&other: &usize| fit_at(other) != fit_at(kept) && !standings[other].is_ruled_out();
        let rival = (0..values.len()).find(is_rival);
        found.tells_fit = rival.is_none();
        if let Some(rival) = rival {
            let [own, other] =
                [kept, rival].map(|position| fit_at(position).label().to_lowercase());
            found.notes.push(format!("The pictures cannot tell {own} from {other}."));
        }
        Ok(())
    }

    fn gain(&self, better: &RecipeEdits, worse: &RecipeEdits) -> String {
        let worse = self.trials.record(worse);
        let better = self.trials.record(better).first(worse.evidence.len());
        let [to, from] = [better, worse].map(|record| self.trials.scoring.score(record));
        format!("raises the score from {from:.2} to {to:.2}")
    }
}
