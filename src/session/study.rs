//! Pictures through several variants, each compared with the first.

use std::ops::ControlFlow;

use image::RgbaImage;
use rayon::prelude::*;

use super::{Model, Outcome, Preprocessed, Preprocessor, Truth, save};
use crate::diagnose::{Comparison, Totals};
use crate::error::{Result, catching_panics};
use crate::postprocess::Postprocessor;
use crate::postprocess::paint::MaskStyle;
use crate::preprocess::{Picture, PictureSource, Recipe, RecipeEdits};
use crate::util::{Shared, ahead};
use crate::worker::Cancel;

/// Each holds a result by every variant, and they share one worker.
const MOST_PICTURES_AT_ONCE: usize = 4;

/// One way to get a result.
#[derive(Clone, PartialEq)]
pub struct Variant {
    pub name: String,
    pub model: Shared<Model>,
    pub preprocessor: Preprocessor,
    pub postprocessor: Postprocessor,
    /// For another model: the earlier variant whose tensor it gets, and that it is compared with.
    pub twin_of: Option<usize>,
}

impl Variant {
    /// `model` on the very tensors of `variants[position]`.
    pub fn twin(variants: &[Self], position: usize, model: &Shared<Model>) -> Result<Self> {
        let original = &variants[position];
        let inputs = RecipeEdits {
            input: original.preprocessor.recipe.input.clone(),
            ..RecipeEdits::default()
        };
        let mut preprocessor = Preprocessor::new(model.info(), None, &inputs)?;
        let layout =
            if preprocessor.input.declared_layout == original.preprocessor.input.declared_layout {
                &original.preprocessor
            } else {
                &preprocessor
            }
            .recipe
            .layout;
        // A model that takes only another size cannot get the very tensor, and is named so.
        let own_size = preprocessor
            .input
            .fixed_size()
            .filter(|&size| original.preprocessor.recipe.size != Some(size));
        preprocessor.recipe = Recipe {
            layout,
            size: own_size.or(original.preprocessor.recipe.size),
            ..original.preprocessor.recipe.clone()
        };
        let which = if model.source == original.model.source {
            model.loaded.runtime.clone()
        } else {
            model.source.name()
        };
        let which = which + &own_size.map(|size| format!(" at {size}")).unwrap_or_default();
        let name = if variants.iter().filter(|variant| variant.twin_of.is_none()).count() > 1 {
            format!("{which}, {}", original.name)
        } else {
            which
        };
        Ok(Self {
            name,
            model: model.clone(),
            preprocessor,
            postprocessor: original.postprocessor.clone(),
            twin_of: Some(position),
        })
    }
}

pub struct Study<'a> {
    /// The first is the reference.
    pub variants: &'a [Variant],
    pub pictures: &'a [PictureSource],
    pub truth: &'a Truth,
    /// The longest side of each result's picture, if those are wanted.
    pub thumbnails: Option<usize>,
    pub cancel: &'a Cancel,
}

/// What is kept of one picture's result by one variant.
pub struct Cell {
    pub summary: String,
    /// `None` for the reference.
    pub comparison: Option<Comparison>,
    pub truth: Option<(&'static str, f64)>,
    pub thumbnail: Option<Shared<RgbaImage>>,
}

/// A cell for each variant.
pub type Row = Vec<Result<Cell>>;

/// Adds a row to each variant's totals.
pub fn add_up(totals: &mut Vec<Totals>, row: &Row) {
    totals.resize_with(row.len(), Totals::default);
    for (total, cell) in totals.iter_mut().zip(row) {
        cell.iter().flat_map(|cell| &cell.comparison).for_each(|comparison| total.add(comparison));
        cell.iter().flat_map(|cell| cell.truth).for_each(|truth| total.add_truth(truth));
    }
}

impl Study<'_> {
    /// Calls `report` with each picture's row, in order, until it breaks off.
    pub fn run(&self, mut report: impl FnMut(Row) -> ControlFlow<()>) -> Result<()> {
        std::thread::scope(|scope| {
            let threads = rayon::current_num_threads().min(MOST_PICTURES_AT_ONCE);
            for row in
                ahead(scope, threads, self.pictures, |source| catching_panics(|| self.row(source)))
            {
                self.cancel.check()?;
                let failed =
                    |error| self.variants.iter().map(|_| Err(Clone::clone(&error))).collect();
                if report(row.unwrap_or_else(failed)).is_break() {
                    break;
                }
            }
            Ok(())
        })
    }

    fn row(&self, source: &PictureSource) -> Result<Row> {
        self.cancel.check()?;
        let picture = Picture::decode(source)?;
        let outcomes = outcomes(self.variants, &picture, &[], self.cancel);
        let backdrop = self.thumbnails.map(|side| picture.pixels.preview(side)).transpose()?;
        let cell = |(position, outcome): (usize, &Result<Outcome>)| {
            let outcome = outcome.as_ref().map_err(Clone::clone)?;
            let thumbnail = backdrop
                .as_ref()
                .map(|backdrop| save::thumbnail(outcome, backdrop, MaskStyle::default()));
            Ok(Cell {
                summary: outcome.summary()?,
                comparison: comparison(self.variants, position, |position| {
                    outcomes[position].as_ref().ok()
                }),
                truth: self.truth.score(source, &outcome.answer)?,
                thumbnail: thumbnail.transpose()?.map(Shared::new),
            })
        };
        Ok(outcomes.par_iter().enumerate().map(cell).collect())
    }
}

/// One picture's result by each variant. All are read as the first is, so that a wrong recipe
/// cannot turn a mask into an image. `earlier` results for this picture are used again where they hold.
pub fn outcomes(
    variants: &[Variant],
    picture: &Picture,
    earlier: &[(&Variant, &Outcome)],
    cancel: &Cancel,
) -> Vec<Result<Outcome>> {
    let mut outcomes: Vec<Result<Outcome>> = Vec::new();
    for variant in variants {
        let Variant { model, preprocessor, postprocessor, twin_of, .. } = variant;
        let run = || {
            let last = outcomes.iter().rev().flatten().next().map(|outcome| &*outcome.preprocessed);
            let preprocessed = match twin_of
                .filter(|&original| {
                    variants[original].preprocessor.recipe.size == preprocessor.recipe.size
                })
                .map(|original| &outcomes[original])
            {
                Some(original) => preprocessor
                    .preprocess_like(&original.as_ref().map_err(Clone::clone)?.preprocessed)?,
                None => preprocessor.preprocess(picture, last)?,
            };
            let inference = model.infer_one(preprocessor, &preprocessed, cancel)?;
            Ok::<(Shared<Preprocessed>, _), _>((Shared::new(preprocessed), Shared::new(inference)))
        };
        let kept = earlier.iter().find(|(known, _)| {
            known.model == *model && known.preprocessor == *preprocessor && twin_of.is_none()
        });
        let ran = kept.map_or_else(run, |(_, outcome)| {
            Ok((outcome.preprocessed.clone(), outcome.inference.clone()))
        });
        let outcome =
            ran.and_then(|(preprocessed, inference)| match outcomes.iter().flatten().next() {
                Some(first) => {
                    let postprocessor = postprocessor.pinned_to(
                        &first.answer,
                        &first.output().name,
                        &inference.outputs,
                        twin_of.is_none(),
                    );
                    Outcome::read(preprocessed, inference, &postprocessor)
                }
                None => Outcome::read(preprocessed, inference, postprocessor),
            });
        outcomes.push(outcome);
    }
    outcomes
}

/// Of one variant with the reference, or of another model with its original.
pub fn comparison<'a>(
    variants: &[Variant],
    position: usize,
    outcome: impl Fn(usize) -> Option<&'a Outcome>,
) -> Option<Comparison> {
    let (reference, own) = (outcome(variants[position].twin_of.unwrap_or(0))?, outcome(position)?);
    (position > 0).then(|| {
        Comparison::new(reference.side(), own.side(), own.preprocessed.fitted.placement.picture)
    })
}
