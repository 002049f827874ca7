//! Pictures through several variants, each compared with its baseline.

use image::RgbaImage;
use rayon::prelude::*;

use super::{Outcome, Setup, Truth, Variant, mixing, save};
use crate::diagnose::{Comparison, ComparisonTotals, label_order};
use crate::error::{Error, Result, catching_panics};
use crate::postprocess::{ClassColours, Finding, Labels, Score};
use crate::preprocess::{Picture, PictureSource};
use crate::util::{Shared, ahead};
use crate::worker::Cancel;

/// Each picture in hand holds a result by every variant, and they all share one worker.
const MOST_PICTURES_AT_ONCE: usize = 4;

pub struct Study<'a> {
    /// The first is the reference.
    pub variants: &'a [Variant],
    pub pictures: &'a [PictureSource],
    pub truth: &'a Truth,
    /// The longest side of each result's thumbnail, if those are wanted.
    pub thumbnails: Option<usize>,
    pub cancel: &'a Cancel,
}

/// What is kept of one picture's result by one variant.
pub struct Cell {
    pub summary: String,
    pub brief: String,
    /// `None` for the reference.
    pub comparison: Option<Comparison>,
    /// How right it is, if the truth is known.
    pub score: Option<Score>,
    pub labels: Labels,
    /// Whether the result depends on the other pictures of its batch.
    pub mixing: Option<Finding>,
    pub thumbnail: Option<Shared<RgbaImage>>,
}

/// One picture's cell for each variant.
pub type Row = Vec<Result<Cell>>;

/// Adds a row to each variant's totals.
pub fn add_up(totals: &mut Vec<ComparisonTotals>, row: &Row) {
    totals.resize_with(row.len(), ComparisonTotals::default);
    for (total, cell) in totals.iter_mut().zip(row) {
        let Ok(cell) = cell else { continue };
        if let Some(comparison) = &cell.comparison {
            total.add(comparison);
        }
        if let Some(score) = &cell.score {
            total.add_score(score);
        }
    }
}

/// How far a row's variants are from their baselines, in all. A failure counts in full.
pub fn disagreement(row: &Row) -> f64 {
    let of_cell = |cell: &Result<Cell>| match cell {
        Ok(cell) => cell.comparison.as_ref().map_or(0.0, Comparison::disagreement),
        Err(_) => 1.0,
    };
    row.iter().map(of_cell).sum()
}

/// Frees a row's thumbnails, and keeps its numbers.
pub fn drop_thumbnails(row: &mut Row) {
    for cell in row.iter_mut().flatten() {
        cell.thumbnail = None;
    }
}

impl Study<'_> {
    /// Calls `report` with each picture's row, in order.
    pub fn run(&self, mut report: impl FnMut(Row)) -> Result<()> {
        let threads = rayon::current_num_threads().min(MOST_PICTURES_AT_ONCE);
        let batch = self.variants[0].setup.preprocessor.batch.unwrap_or(1);
        let groups = Vec::from_iter(self.pictures.chunks(batch));
        let rows_of = |group: &&[PictureSource]| {
            catching_panics(|| self.rows(group))
                .unwrap_or_else(|error| group.iter().map(|_| self.failed(&error)).collect())
        };
        std::thread::scope(|scope| {
            for rows in ahead(scope, threads, &groups, rows_of) {
                self.cancel.check()?;
                for row in rows {
                    report(row);
                }
            }
            Ok(())
        })
    }

    fn failed(&self, error: &Error) -> Row {
        self.variants.iter().map(|_| Err(error.clone())).collect()
    }

    /// The rows of pictures that are to share a batch.
    fn rows(&self, group: &[PictureSource]) -> Result<Vec<Row>> {
        self.cancel.check()?;
        let run = |source| {
            let picture = Picture::decode(source)?;
            let outcomes = outcomes(self.variants, &picture, &[], self.cancel);
            Ok((picture, outcomes))
        };
        let mut ran: Vec<Result<_>> = group.iter().map(run).collect();
        if group.len() > 1 {
            let mut rows = Vec::from_iter(ran.iter_mut().flatten().map(|(_, outcomes)| outcomes));
            for position in 0..self.variants.len() {
                self.run_together(position, &mut rows)?;
            }
        }
        let row = |(source, ran): (_, Result<(Picture, Vec<_>)>)| {
            let row = ran.and_then(|(picture, outcomes)| self.row(source, &picture, &outcomes));
            row.unwrap_or_else(|error| self.failed(&error))
        };
        Ok(group.iter().zip(ran).map(row).collect())
    }

    /// Replaces one variant's results by those that the same inputs give in batches.
    fn run_together(&self, position: usize, rows: &mut [&mut Vec<Result<Outcome>>]) -> Result<()> {
        let Some(row) = rows.first() else { return Ok(()) };
        let setup =
            decoding_like(&self.variants[position], row[..position].iter().flatten().next());
        let mut column =
            Vec::from_iter(rows.iter_mut().filter_map(|row| row[position].as_mut().ok()));
        let have_one_shape = |a: &&mut Outcome, b: &&mut Outcome| {
            a.preprocessed.input.tensor.shape() == b.preprocessed.input.tensor.shape()
        };
        for alike in column.chunk_by_mut(have_one_shape) {
            let capacity =
                setup.model()?.capacity(&setup.preprocessor, &alike[0].preprocessed.input)?;
            for batch in alike.chunks_mut(capacity).filter(|batch| batch.len() > 1) {
                let inputs = Vec::from_iter(batch.iter().map(|alone| alone.preprocessed.clone()));
                let mixing = setup.batch_mixing(
                    &Vec::from_iter(inputs.iter().map(|input| &**input)),
                    self.cancel,
                )?;
                for (alone, together) in
                    batch.iter_mut().zip(setup.finish_batch(&inputs, self.cancel)?)
                {
                    **alone = together?;
                    alone.findings.extend(mixing.clone());
                }
            }
        }
        Ok(())
    }

    fn row(
        &self,
        source: &PictureSource,
        picture: &Picture,
        outcomes: &[Result<Outcome>],
    ) -> Result<Row> {
        let backdrop = self.thumbnails.map(|side| picture.pixels.preview(side)).transpose()?;
        let truth = self.truth.of(source);
        let colours = colours_of(outcomes);
        let cell = |(position, outcome): (usize, &Result<Outcome>)| {
            let outcome = outcome.as_ref().map_err(Clone::clone)?;
            let thumbnail =
                backdrop.as_ref().map(|backdrop| save::thumbnail(outcome, backdrop, &colours));
            let pair = with_baseline(self.variants, outcomes, position);
            Ok(Cell {
                summary: outcome.summary()?,
                brief: outcome.brief()?,
                comparison: pair
                    .map(|[baseline, own]| Comparison::new(baseline.side(), own.side())),
                score: outcome.prediction()?.score(&truth)?,
                labels: outcome.postprocessed.labels.clone(),
                mixing: outcome
                    .findings
                    .iter()
                    .find(|finding| finding.code == mixing::CODE)
                    .cloned(),
                thumbnail: thumbnail.transpose()?.map(Shared::new),
            })
        };
        Ok(outcomes.par_iter().enumerate().map(cell).collect())
    }
}

/// One picture's result by each variant. All are decoded as the first is, so that a wrong recipe
/// cannot turn a mask into an image. `earlier` results for this picture are used again where they
/// hold.
pub fn outcomes(
    variants: &[Variant],
    picture: &Picture,
    earlier: &[(&Variant, &Outcome)],
    cancel: &Cancel,
) -> Vec<Result<Outcome>> {
    let mut outcomes: Vec<Result<Outcome>> = Vec::new();
    for variant in variants {
        let preprocessor = &variant.setup.preprocessor;
        let setup = decoding_like(variant, outcomes.iter().flatten().next());
        let is_unchanged = |(known, _): &&(&Variant, &Outcome)| {
            known.model == variant.model && known.setup.preprocessor == *preprocessor
        };
        let kept = earlier.iter().find(is_unchanged).map(|(_, outcome)| *outcome);
        let has_its_size = |&original: &usize| {
            variants[original].setup.preprocessor.recipe.size == preprocessor.recipe.size
        };
        let outcome =
            match variant.same_input_as.filter(has_its_size).map(|original| &outcomes[original]) {
                Some(Ok(original)) => preprocessor
                    .preprocess_like(&original.preprocessed)
                    .and_then(|preprocessed| setup.finish(Shared::new(preprocessed), kept, cancel)),
                Some(Err(error)) => Err(error.clone()),
                None => setup.run(picture, kept.or(outcomes.iter().flatten().next_back()), cancel),
            };
        outcomes.push(outcome);
    }
    outcomes
}

/// Colours that give a class the same look in each of one picture's results.
pub fn colours_of(outcomes: &[Result<Outcome>]) -> ClassColours {
    ClassColours::shared_by(outcomes.iter().flatten().filter_map(|own| own.prediction().ok()))
}

/// A variant's set-up, made to decode as the `first` result for the picture was decoded.
pub(super) fn decoding_like(variant: &Variant, first: Option<&Outcome>) -> Setup {
    let Some(first) = first else { return variant.setup.clone() };
    if variant.same_input_as.is_none() {
        return variant.setup.pinned_to(first);
    }
    // Another model may have other names and another layout, so only the view carries over.
    let name = first.output().name.as_str();
    let has_it = variant.model.info().outputs.iter().any(|output| output.name == name);
    let postprocessor =
        variant.setup.postprocessor.showing(&first.postprocessed, has_it.then_some(name));
    variant.setup.with_postprocessor(postprocessor)
}

/// What the rows show together: mixed batches, and labels that fit no variant's classes.
pub fn findings(rows: &[Shared<Row>], totals: &[ComparisonTotals]) -> Vec<Finding> {
    let cells = || rows.iter().flat_map(|row| row.iter().flatten());
    let mut findings = Vec::from_iter(cells().find_map(|cell| cell.mixing.clone()));
    let is_any_right = totals.iter().filter_map(ComparisonTotals::rightness).any(|own| own > 0.9);
    if !is_any_right
        && let Some(cell) = cells().next()
        && let Some(reference) = totals.first()
    {
        findings.extend(label_order(&reference.confusions, &cell.labels));
    }
    findings
}

/// The outcome of a variant's baseline and then its own, if it has a baseline and both ran.
pub fn with_baseline<'a>(
    variants: &[Variant],
    outcomes: &'a [Result<Outcome>],
    position: usize,
) -> Option<[&'a Outcome; 2]> {
    let baseline = variants[position].baseline(position)?;
    Some([outcomes[baseline].as_ref().ok()?, outcomes[position].as_ref().ok()?])
}
