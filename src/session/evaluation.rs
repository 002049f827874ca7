//! Every picture that has a truth through each variant, and the scores that come of it.

use super::scorecard::{ClassNames, Scorecard, VariantScores};
use super::{Batch, Outcome, Setup, Truth, Variant, study};
use crate::diagnose::label_order;
use crate::diagnose::scores::{ScoreDifference, Scores};
use crate::error::{Error, ErrorKind, Result};
use crate::postprocess::{Finding, Score};
use crate::preprocess::PictureSource;
use crate::util::text;
use crate::worker::Cancel;

/// Average precision needs the doubtful boxes too.
const LOWEST_CONFIDENCE: f32 = 0.001;

pub struct Evaluation<'a> {
    pub variants: &'a [Variant],
    pub pictures: &'a [PictureSource],
    pub truth: &'a Truth,
    pub cancel: &'a Cancel,
}

impl Evaluation<'_> {
    /// Calls `advance` with the share that is done.
    pub fn run(&self, advance: &dyn Fn(f32)) -> Result<Scorecard> {
        let positions = Vec::from_iter(
            (0..self.pictures.len()).filter(|&at| self.truth.annotates(&self.pictures[at])),
        );
        let pictures = Vec::from_iter(positions.iter().map(|&at| self.pictures[at].clone()));
        let mut first: Option<Outcome> = None;
        let mut errors = Vec::new();
        let mut findings = Vec::from_iter(self.truth.finding(self.pictures));
        let mut columns = Vec::new();
        for variant in self.variants {
            let setup = self.with_doubtful_boxes(study::decoding_like(variant, first.as_ref()));
            let mut column = Vec::new();
            let mut refusal = None;
            let batch =
                Batch { setup: &setup, pictures: &pictures, out: None, cancel: self.cancel };
            let tally = batch.run_while(|place, outcome| {
                let score = outcome.and_then(|outcome| {
                    let score = outcome.prediction()?.score(&self.truth.of(&pictures[place]));
                    first.get_or_insert(outcome);
                    if let Err(error) = &score
                        && error.kind == ErrorKind::Choice
                    {
                        refusal = Some(error.clone());
                    }
                    score
                });
                column.push(score.unwrap_or_else(|error| {
                    errors.push(error.about(&pictures[place].to_string()));
                    None
                }));
                advance(
                    (columns.len() * pictures.len() + column.len()) as f32
                        / (self.variants.len() * pictures.len()) as f32,
                );
                refusal.is_none()
            })?;
            if let Some(refusal) = refusal {
                return Err(refusal);
            }
            findings.extend(tally.mixing());
            columns.push(column);
        }
        let Some(first) = first else {
            return Err(errors.pop().unwrap_or_else(|| self.nothing_to_score(&[])));
        };
        self.conclude(&first, &positions, &columns, findings, errors)
    }

    fn with_doubtful_boxes(&self, setup: Setup) -> Setup {
        let mut postprocessor = setup.postprocessor.clone();
        if self.truth.has_boxes() {
            postprocessor.edits.common.threshold.get_or_insert(LOWEST_CONFIDENCE);
        }
        setup.with_postprocessor(postprocessor)
    }

    /// `columns` has each variant's score for each of the pictures at `positions`.
    fn conclude(
        &self,
        first: &Outcome,
        positions: &[usize],
        columns: &[Vec<Option<Score>>],
        mut findings: Vec<Finding>,
        mut errors: Vec<Error>,
    ) -> Result<Scorecard> {
        let labels = &first.postprocessed.labels;
        let classes = self.truth.classes();
        let matching = classes.matching(labels, first.postprocessed.class_count());
        let named = classes
            .all
            .iter()
            .enumerate()
            .filter_map(|(place, own)| Some((matching.model_class(place)?, own.name.clone()?)));
        let names = ClassNames { labels: labels.clone(), of_truth: named.collect() };

        let places = Vec::from_iter(
            (0..positions.len())
                .filter(|&place| columns.iter().all(|column| column[place].is_some())),
        );
        let shared = Vec::from_iter(columns.iter().map(|column| {
            Vec::from_iter(places.iter().filter_map(|&place| column[place].as_ref()))
        }));
        let mut variants = Vec::new();
        for (position, (variant, own)) in self.variants.iter().zip(&shared).enumerate() {
            let placed = Vec::from_iter(
                places.iter().map(|&place| positions[place]).zip(own.iter().copied()),
            );
            let Some(scores) = Scores::new(&placed, &|class| names.of(class)) else {
                return Err(errors
                    .pop()
                    .filter(|_| places.is_empty())
                    .unwrap_or_else(|| self.nothing_to_score(&matching.findings)));
            };
            let difference = variant
                .baseline(position)
                .and_then(|baseline| ScoreDifference::new(&shared[baseline], own));
            variants.push(VariantScores { scores, difference });
        }

        findings.extend(matching.findings.iter().cloned());
        findings.extend(self.caveats(first, &variants[0].scores));
        if variants.iter().all(|own| own.scores.values[0] < 0.9) {
            findings.extend(label_order(
                &Vec::from_iter(shared[0].iter().filter_map(|own| own.confusion())),
                labels,
            ));
        }
        errors.dedup();
        let truth_origin = self.truth.origin();
        Ok(Scorecard {
            pictures: self.pictures.len(),
            with_truth: places.len(),
            truth_origin,
            variants,
            findings,
            errors,
            names,
        })
    }

    /// What makes these scores other than those of the usual tools.
    fn caveats(&self, first: &Outcome, scores: &Scores) -> Vec<Finding> {
        let setup = &self.variants[0].setup;
        let mut caveats =
            Vec::from_iter(setup.preprocessor.unverified_sentence().map(|sentence| {
                Finding::note(
                    "unverified",
                    format!("{sentence} A low score may be the recipe's fault, not the model's."),
                )
            }));
        if let Some(threshold) = setup.postprocessor.edits.common.threshold
            && self.truth.has_boxes()
            && threshold > LOWEST_CONFIDENCE
        {
            let message = format!(
                "Boxes at or below the chosen threshold of {threshold} are left out, so mAP is \
                 lower than it is usually given."
            );
            caveats.push(Finding::note("threshold", message));
        }
        if first.preprocessed.fitted.placement.leaves_some_out() && scores.confusion.is_empty() {
            let message = "The model gets only a part of each picture. Pixels outside that part \
                           are not scored, and nor are true boxes outside a region.";
            caveats.push(Finding::note("partly-seen", message));
        }
        let count = first.postprocessed.class_count().unwrap_or(usize::MAX);
        let beyond = Vec::from_iter(
            scores.classes.iter().map(|own| own.class).filter(|&class| class >= count),
        );
        if let Some(lowest) = beyond.iter().min() {
            let message = format!(
                "The truth has {} that the model's {count} lack, from {lowest} on. Each scores 0.",
                text::counted(beyond.len(), "class")
            );
            caveats.push(Finding::warning("truth-unmatched", message));
        }
        caveats
    }

    fn nothing_to_score(&self, findings: &[Finding]) -> Error {
        let why = match (&self.truth.path, findings.last()) {
            (Some(_), Some(finding)) => finding.message.clone(),
            (Some(path), None) => format!(
                "{} has nothing that this kind of result can be scored against.",
                path.display()
            ),
            (None, _) => {
                "No truth was given or found, and the pictures' folders are not named for the \
                 model's classes."
                    .into()
            }
        };
        let next_step =
            "Give a truth with --truth, and labels that name the model's classes as it does.";
        Error::new(ErrorKind::Choice, format!("There is nothing to score. {why}"), next_step)
    }
}
