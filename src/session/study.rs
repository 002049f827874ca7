//! Pictures through several variants, each compared with its baseline.

use image::RgbaImage;
use rayon::prelude::*;

use super::{Outcome, Truth, Variant, save};
use crate::diagnose::{Comparison, ComparisonTotals};
use crate::error::{Result, catching_panics};
use crate::postprocess::Metric;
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
    /// `None` for the reference.
    pub comparison: Option<Comparison>,
    /// How right it is, if the truth is known.
    pub score: Option<Metric>,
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
        if let Some(score) = cell.score {
            total.add_score(score);
        }
    }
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
        std::thread::scope(|scope| {
            let threads = rayon::current_num_threads().min(MOST_PICTURES_AT_ONCE);
            let row_of = |source: &_| catching_panics(|| self.row(source));
            for row in ahead(scope, threads, self.pictures, row_of) {
                self.cancel.check()?;
                report(row.unwrap_or_else(|error| {
                    self.variants.iter().map(|_| Err(error.clone())).collect()
                }));
            }
            Ok(())
        })
    }

    fn row(&self, source: &PictureSource) -> Result<Row> {
        self.cancel.check()?;
        let picture = Picture::decode(source)?;
        let outcomes = outcomes(self.variants, &picture, &[], self.cancel);
        let backdrop = self.thumbnails.map(|side| picture.pixels.preview(side)).transpose()?;
        let truth = self.truth.of(source);
        let cell = |(position, outcome): (usize, &Result<Outcome>)| {
            let outcome = outcome.as_ref().map_err(Clone::clone)?;
            let thumbnail = backdrop.as_ref().map(|backdrop| save::thumbnail(outcome, backdrop));
            let pair = with_baseline(self.variants, &outcomes, position);
            Ok(Cell {
                summary: outcome.summary()?,
                comparison: pair
                    .map(|[baseline, own]| Comparison::new(baseline.side(), own.side())),
                score: outcome.prediction()?.score(&truth)?,
                thumbnail: thumbnail.transpose()?.map(Shared::new),
            })
        };
        Ok(outcomes.par_iter().enumerate().map(cell).collect())
    }
}

/// One picture's result by each variant. All are decoded as the first is, so that a wrong recipe
/// cannot turn a mask into an image. `earlier` results for this picture are used again where they hold.
pub fn outcomes(
    variants: &[Variant],
    picture: &Picture,
    earlier: &[(&Variant, &Outcome)],
    cancel: &Cancel,
) -> Vec<Result<Outcome>> {
    let mut outcomes: Vec<Result<Outcome>> = Vec::new();
    for variant in variants {
        let preprocessor = &variant.setup.preprocessor;
        let setup = match outcomes.iter().flatten().next() {
            None => variant.setup.clone(),
            Some(first) if variant.same_input_as.is_none() => variant.setup.pinned_to(first),
            // Another model may have other names and another layout, so only the view carries over.
            Some(first) => {
                let name = first.output().name.as_str();
                let has_it = variant.model.info().outputs.iter().any(|output| output.name == name);
                let postprocessor = &variant.setup.postprocessor;
                variant.setup.with_postprocessor(
                    postprocessor.showing(&first.postprocessed, has_it.then_some(name)),
                )
            }
        };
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

/// The outcome of a variant's baseline and then its own, if it has a baseline and both ran.
pub fn with_baseline<'a>(
    variants: &[Variant],
    outcomes: &'a [Result<Outcome>],
    position: usize,
) -> Option<[&'a Outcome; 2]> {
    let baseline = variants[position].baseline(position)?;
    Some([outcomes[baseline].as_ref().ok()?, outcomes[position].as_ref().ok()?])
}
