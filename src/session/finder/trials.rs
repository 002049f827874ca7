//! Running recipes on the same pictures, each no further than it stays in the running.

use std::ops::Range;
use std::thread;

use super::Finder;
use super::judge::{Judge, Subject};
use super::pictures::Pictures;
use crate::backend::Progress;
use crate::diagnose::{Record, Scoring, Standing};
use crate::error::Result;
use crate::postprocess::{Metric, PictureTruth, RecipeEvidence, Totals};
use crate::preprocess::{Picture, PictureSource, RecipeEdits};
use crate::samples::Sample;
use crate::session::Setup;
use crate::util::{Shared, ahead};

/// Recipes are dropped after every so many pictures, which are worked on side by side.
const PICTURES_A_ROUND: usize = 4;
/// With fewer pictures than this, no recipe is dropped as hopeless.
pub const FEWEST_PICTURES: usize = 8;
/// A challenger must score so many times as much as the recipe that it would replace.
const LEAST_GAIN: f64 = 1.1;
const UNRELATED_PHOTOS: usize = 5;

pub struct Trials<'a> {
    finder: &'a Finder<'a>,
    /// The user's set-up, with the decoding that all recipes share.
    setup: Setup,
    pictures: Pictures,
    pub scoring: Scoring,
    tried: Vec<Tried>,
    report: &'a dyn Fn(Progress),
    /// What is being tried, and which part of the whole search that is.
    pub stage: (&'static str, Range<f32>),
}

/// What one recipe has given so far.
struct Tried {
    setup: Setup,
    evidence: Vec<RecipeEvidence>,
    unrelated: Vec<RecipeEvidence>,
    against_truth: Vec<Metric>,
}

impl<'a> Trials<'a> {
    pub fn new(
        finder: &'a Finder,
        setup: Setup,
        pictures: Pictures,
        report: &'a dyn Fn(Progress),
    ) -> Self {
        let scoring = pictures.scoring();
        Self { finder, setup, pictures, scoring, tried: Vec::new(), report, stage: ("", 0.0..1.0) }
    }

    /// Each recipe's standing, once all but the hopeless have had every picture.
    pub fn race(&mut self, recipes: &[RecipeEdits]) -> Result<Vec<Standing>> {
        let mut seen = vec![0; recipes.len()];
        let mut alive = Vec::from_iter(0..recipes.len());
        let mut standings = Vec::new();
        for count in self.rounds() {
            self.run(alive.iter().map(|&position| &recipes[position]), count)?;
            for &position in &alive {
                seen[position] = count;
            }
            let records =
                recipes.iter().zip(&seen).map(|(edits, &seen)| self.record(edits).first(seen));
            standings = self.scoring.standings(&Vec::from_iter(records));
            if count >= FEWEST_PICTURES {
                alive.retain(|&position| !standings[position].is_hopeless());
            }
        }
        Ok(standings)
    }

    /// Those of `rivals` that do clearly and much better than `holder`, the best first.
    pub fn challenge(
        &mut self,
        holder: &RecipeEdits,
        mut rivals: Vec<RecipeEdits>,
    ) -> Result<Vec<RecipeEdits>> {
        for count in self.rounds() {
            self.run(rivals.iter().chain([holder]), count)?;
            let score = |edits: &RecipeEdits| self.scoring.score(self.record(edits).first(count));
            // The bar starts low, since a few pictures can be unkind to the right recipe too.
            let bar = (0.5 + 0.025 * count as f64).min(LEAST_GAIN) * score(holder);
            rivals.retain(|rival| score(rival) >= bar);
        }
        let score = |edits: &RecipeEdits| self.scoring.score(self.record(edits));
        rivals.retain(|rival| {
            score(rival) > LEAST_GAIN * score(holder)
                && self.scoring.is_clearly_ahead(self.record(rival), self.record(holder))
        });
        rivals.sort_by(|a, b| score(b).total_cmp(&score(a)));
        Ok(rivals)
    }

    /// Has a recipe run on every picture.
    pub fn complete(&mut self, edits: &RecipeEdits) -> Result<Record<'_>> {
        self.run([edits].into_iter(), self.pictures.example_count())?;
        Ok(self.record(edits))
    }

    pub fn record(&self, edits: &RecipeEdits) -> Record<'_> {
        let Some(position) = self.position_of(edits) else { return Record::default() };
        let Tried { evidence, unrelated, .. } = &self.tried[position];
        Record { evidence, unrelated }
    }

    /// How right a recipe was. That is left empty unless it has had every picture.
    pub fn totals(&self, edits: &RecipeEdits) -> Totals {
        let mut totals = Totals::default();
        if let Some(position) = self.position_of(edits)
            && self.scoring == Scoring::Truth
            && self.tried[position].against_truth.len() == self.pictures.example_count()
        {
            for &metric in &self.tried[position].against_truth {
                totals.add(metric);
            }
        }
        totals
    }

    /// How many pictures have been seen at the end of each round.
    fn rounds(&self) -> impl Iterator<Item = usize> + use<> {
        let all = self.pictures.example_count();
        (PICTURES_A_ROUND..all).step_by(PICTURES_A_ROUND).chain([all])
    }

    fn position_of(&self, edits: &RecipeEdits) -> Option<usize> {
        let recipe = self.setup.preprocessor.recipe.with(edits);
        self.tried.iter().position(|tried| tried.setup.preprocessor.recipe == recipe)
    }

    /// Brings each recipe's evidence up to the first `count` pictures.
    fn run<'r>(
        &mut self,
        recipes: impl Iterator<Item = &'r RecipeEdits>,
        count: usize,
    ) -> Result<()> {
        let mut positions = recipes.map(|edits| self.enter(edits)).collect::<Result<Vec<_>>>()?;
        // Two edits may come to one recipe.
        positions.sort_unstable();
        positions.dedup();
        let (judge, pictures, tried) = (self.judge(), &self.pictures, &self.tried);
        let first = positions.iter().map(|&position| tried[position].evidence.len()).min();
        let examples = Vec::from_iter(first.unwrap_or(count)..count);
        let judge_all_on = |&example: &usize| -> Result<Vec<_>> {
            let (picture, source) = pictures.example(example)?;
            let subject = Subject::new(picture, judge.finder.truth.of(source));
            positions
                .iter()
                .filter(|&&position| tried[position].evidence.len() <= example)
                .map(|&position| Ok((position, judge.evidence(&tried[position].setup, &subject)?)))
                .collect()
        };

        let (doing, Range { start, end }) = self.stage;
        let threads = rayon::current_num_threads().min(PICTURES_A_ROUND);
        let judged = thread::scope(|scope| -> Result<Vec<_>> {
            let each = ahead(scope, threads, &examples, judge_all_on).zip(&examples);
            each.map(|(judged, &example)| {
                let share =
                    start + (end - start) * example as f32 / pictures.example_count() as f32;
                (self.report)(Progress { doing: format!("Trying {doing}"), share: Some(share) });
                judged
            })
            .collect()
        })?;
        for (position, (evidence, metric)) in judged.into_iter().flatten() {
            self.tried[position].evidence.push(evidence);
            self.tried[position].against_truth.extend(metric);
        }
        Ok(())
    }

    /// The recipe's position among those tried, where it is added if it is new.
    fn enter(&mut self, edits: &RecipeEdits) -> Result<usize> {
        if let Some(position) = self.position_of(edits) {
            return Ok(position);
        }
        let setup = self.setup.with_recipe_edits(edits);
        let mut unrelated = Vec::new();
        if matches!(self.scoring, Scoring::Crops(_)) && self.pictures.are_classified {
            for photo in
                Sample::Image.pictures().chain(Sample::Mask.pictures()).take(UNRELATED_PHOTOS)
            {
                let picture = Shared::new(Picture::decode(&PictureSource::Sample(photo))?.whole());
                unrelated.push(
                    self.judge()
                        .evidence(&setup, &Subject::new(picture, PictureTruth::default()))?
                        .0,
                );
            }
        }
        self.tried.push(Tried {
            setup,
            evidence: Vec::new(),
            unrelated,
            against_truth: Vec::new(),
        });
        Ok(self.tried.len() - 1)
    }

    fn judge(&self) -> Judge<'a> {
        let are_classified = self.pictures.are_classified;
        Judge { finder: self.finder, scoring: self.scoring, are_classified }
    }
}
