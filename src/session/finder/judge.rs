//! What one recipe gives on one picture.

use std::cell::RefCell;

use super::Finder;
use crate::diagnose::Scoring;
use crate::error::{ErrorKind, Result};
use crate::postprocess::{Metric, PictureTruth, RecipeEvidence, Trial};
use crate::preprocess::{Alteration, Picture};
use crate::session::{Outcome, Setup};
use crate::util::Shared;

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub finder: &'a Finder<'a>,
    pub scoring: Scoring,
    /// Whether the model gives each picture one class.
    pub are_classified: bool,
}

/// One picture, with the last outcome of each copy of it, since recipes often share its resizing.
pub struct Subject {
    picture: Shared<Picture>,
    truth: PictureTruth,
    copies: RefCell<Vec<AlteredCopy>>,
}

type AlteredCopy = (Alteration, Picture, Option<Shared<Outcome>>);

impl Judge<'_> {
    /// A recipe's evidence on one picture, and how right it is if the truth is in use.
    pub fn evidence(
        &self,
        setup: &Setup,
        subject: &Subject,
    ) -> Result<(RecipeEvidence, Option<Metric>)> {
        let altered = |alteration| {
            let outcome = self.outcome(setup, subject, alteration)?;
            let finite = outcome.filter(|outcome| outcome.postprocessed.stats.non_finite == 0);
            Ok(finite.and_then(|outcome| outcome.postprocessed.prediction.clone().ok()))
        };
        let Some(prediction) = altered(Alteration::NONE)? else {
            return Ok((RecipeEvidence::NONE, None));
        };
        let truth = &subject.truth;
        let metric = if self.scoring == Scoring::Truth {
            prediction.score(truth)?.map(|score| score.metric)
        } else {
            None
        };
        if let Some(metric) = metric.filter(|_| !self.are_classified) {
            return Ok((RecipeEvidence::Score(metric.value), Some(metric)));
        }

        let trial = Trial { truth, picture: &subject.picture, altered: &altered };
        let mut evidence = prediction.evidence(&trial)?;
        // A wrong recipe's classes waver more, so averaging with a second view sets it back.
        if let RecipeEvidence::Distribution { shares, .. } = &mut evidence
            && !matches!(self.scoring, Scoring::Crops(_))
            && let Some(zoomed) = altered(Alteration::ZOOM)?
            && let RecipeEvidence::Distribution { shares: others, .. } = zoomed.evidence(&trial)?
        {
            for (share, other) in shares.iter_mut().zip(others) {
                *share = share.midpoint(other);
            }
        }
        Ok((evidence, metric))
    }

    /// `None` if the model refuses what this recipe makes, as it may a size.
    fn outcome(
        &self,
        setup: &Setup,
        subject: &Subject,
        alteration: Alteration,
    ) -> Result<Option<Shared<Outcome>>> {
        let mut copies = subject.copies.borrow_mut();
        let position =
            copies.iter().position(|(own, ..)| *own == alteration).unwrap_or_else(|| {
                copies.push((alteration, alteration.apply(&subject.picture), None));
                copies.len() - 1
            });
        let (_, picture, last) = &mut copies[position];
        *last = match self.finder.run_one(setup, picture, last.as_deref()) {
            Ok(outcome) => Some(Shared::new(outcome)),
            Err(error)
                if matches!(
                    error.kind,
                    ErrorKind::Choice | ErrorKind::Model | ErrorKind::Memory
                ) =>
            {
                None
            }
            Err(error) => return Err(error),
        };
        Ok(last.clone())
    }
}

impl Subject {
    pub fn new(picture: Shared<Picture>, truth: PictureTruth) -> Self {
        Self { picture, truth, copies: RefCell::default() }
    }
}
