//! Finding the recipe that a model was trained with, by trying recipes on the user's pictures.

mod candidates;
mod decoding;
mod judge;
mod pictures;
mod ranking;
mod search;
mod trials;

use self::decoding::CommonDecoding;
use self::pictures::{CROPPED_UP_TO, MOST_PICTURES, Pictures};
pub use self::ranking::{Candidate, Ranking};
use self::search::{Found, Search};
use self::trials::Trials;
use super::{Outcome, Setup, Truth};
use crate::backend::Progress;
use crate::diagnose::{self, Merit, Scoring};
use crate::error::{Error, ErrorKind, Result};
use crate::postprocess::{Finding, Judging, Labels};
use crate::preprocess::{Picture, PictureSource, RecipeEdits};
use crate::util::text;
use crate::worker::Cancel;

/// A recipe that agrees with the truth by less than this, on a scale of 0…1, does not work.
const LEAST_AGREEMENT: f64 = 0.05;

pub struct Finder<'a> {
    /// Its channels and normalization are always searched, and its size, fit and resizer where
    /// nothing states them.
    pub setup: &'a Setup,
    pub pictures: &'a [PictureSource],
    pub truth: &'a Truth,
    pub cancel: &'a Cancel,
    /// This is called before each run of the model, and may wait while other work needs it.
    pub give_way: &'a (dyn Fn() + Sync),
}

impl Finder<'_> {
    /// About how often a search of so many pictures runs the model.
    pub fn likely_runs(pictures: usize) -> usize {
        match pictures {
            ..=CROPPED_UP_TO => 100 * (pictures + 1),
            _ => 200 + 20 * pictures.min(MOST_PICTURES),
        }
    }

    pub fn run(&self, report: &dyn Fn(Progress)) -> Result<Ranking> {
        let preprocessor = &self.setup.preprocessor;
        preprocessor.check_extra_inputs()?;
        if let Some(error) = &self.truth.error {
            return Err(error.clone());
        }
        let (geometry, mut pictures) = self.survey(report)?;
        let errors = Vec::from_iter(pictures.failures.drain(..).map(|(_, error)| error));
        if pictures.count() == 0 {
            let no_pictures =
                || Error::new(ErrorKind::Choice, "There are no pictures to try.", "Add some.");
            return Err(errors.into_iter().next().unwrap_or_else(no_pictures));
        }
        let CommonDecoding { setup, judging, outcome } =
            CommonDecoding::new(self, &geometry, &pictures.example(0)?.0)?;
        let count = pictures.count();
        let metric = pictures.metric();
        let may_crop = pictures.are_classified;
        let mut findings = Vec::from_iter(unused_truths(pictures.unused_truths, count));
        findings.extend(self.truth.finding(self.pictures));

        let mut trials = Trials::new(self, setup, pictures, report);
        let mut search = Search { trials: &mut trials, preprocessor, may_crop, geometry };
        let found = match judging {
            Judging::Ranks { .. } => {
                let (found, finding) = doubting_labels(&mut search, &outcome.postprocessed.labels)?;
                findings.extend(finding);
                found
            }
            Judging::RulesOut { .. } | Judging::Impossible => search.presets()?,
        };

        let scoring = trials.scoring;
        let best = trials.record(&found.candidates[0].edits);
        let (unit, works_above) = match (metric.filter(|_| scoring == Scoring::Truth), judging) {
            (Some(metric), _) => {
                (format!("{} against the truth", metric.measure.key), LEAST_AGREEMENT)
            }
            (None, Judging::Ranks { yardstick, .. }) => {
                (yardstick.unit.into(), yardstick.works_above)
            }
            (None, _) => {
                ("the share of the pictures on which a recipe does not fail outright".into(), 0.5)
            }
        };
        Ok(Ranking {
            pictures: count,
            labelled: if scoring == Scoring::Truth { count } else { 0 },
            view: outcome.postprocessed.view.value(),
            unit: scoring.unit(best).map_or(unit, str::to_owned),
            merit: scoring.merit(best, works_above),
            found,
            findings,
            errors,
            judging,
            scoring,
        })
    }

    /// The pictures, and a size to start from if a dynamic model refuses some picture's own.
    fn survey(&self, report: &dyn Fn(Progress)) -> Result<(RecipeEdits, Pictures)> {
        let pictures = Pictures::survey(self, self.setup, report)?;
        let refused = pictures.failures.iter().find(|(_, error)| error.kind == ErrorKind::Model);
        if let Some((source, _)) = refused {
            let picture = Picture::decode(source)?;
            for size in candidates::sizes(&self.setup.preprocessor) {
                let setup = self.setup.with_recipe_edits(&size);
                if self.run_one(&setup, &picture, None).is_ok() {
                    return Ok((size, Pictures::survey(self, &setup, report)?));
                }
            }
        }
        Ok((RecipeEdits::default(), pictures))
    }

    fn run_one(
        &self,
        setup: &Setup,
        picture: &Picture,
        earlier: Option<&Outcome>,
    ) -> Result<Outcome> {
        (self.give_way)();
        self.cancel.check()?;
        setup.run(picture, earlier, self.cancel)
    }
}

/// Searches, and does so again without the folders' labels if it is those that look wrong. A wrong
/// recipe that happens to undo part of their order would otherwise win.
fn doubting_labels(search: &mut Search, labels: &Labels) -> Result<(Found, Option<Finding>)> {
    let start = search.geometry.clone();
    let labelled = search.all_stages()?;
    let best = search.trials.record(&labelled.candidates[0].edits);
    if search.trials.scoring != Scoring::Truth || best.class_count().is_none() {
        return Ok((labelled, None));
    }
    let order_with_best = diagnose::label_order(&best.confusions(), labels);
    if order_with_best.is_none() && Scoring::Truth.merit(best, LEAST_AGREEMENT) != Merit::Useless {
        return Ok((labelled, None));
    }

    search.trials.scoring = Scoring::Pictures;
    search.geometry = start.clone();
    let unlabelled = search.all_stages()?;
    // The user can see the current recipe's results, so those describe the order best.
    let order_with_current =
        diagnose::label_order(&search.trials.complete(&start)?.confusions(), labels);
    let best = search.trials.record(&unlabelled.candidates[0].edits);
    let is_sound = Scoring::Pictures.merit(best, LEAST_AGREEMENT) == Merit::Sound;
    let finding = order_with_current
        .or_else(|| diagnose::label_order(&best.confusions(), labels))
        .or(order_with_best);
    if finding.is_some() {
        return Ok((unlabelled, finding));
    }
    search.trials.scoring = Scoring::Truth;
    Ok((labelled, is_sound.then(diagnose::labels_unrelated)))
}

fn unused_truths(unused: usize, pictures: usize) -> Option<Finding> {
    let message = format!(
        "The truth is known for only {unused} of {}, which is too few to score by.",
        text::counted(pictures, "picture")
    );
    (unused > 0).then(|| Finding::note("little-truth", message))
}
