//! One picture's result by each variant, in full.

use super::Lineup;
use crate::app::{DecodedPicture, Difference, Drawable, Drawing};
use crate::diagnose::Comparison;
use crate::error::Result;
use crate::postprocess::{PictureTruth, Score};
use crate::session::{Outcome, study};
use crate::util::Shared;
use crate::worker::Cancel;

pub struct Cards {
    pub picture: Shared<DecodedPicture>,
    pub lineup: Shared<Lineup>,
    pub cards: Vec<Result<Card>>,
}

pub struct Card {
    pub outcome: Outcome,
    pub drawing: Drawing,
    /// The input tensor as the model reads it.
    pub input: Drawable,
    /// `None` for the reference.
    pub contrast: Option<Contrast>,
    /// How right it is, if the truth is known.
    pub score: Option<Score>,
}

/// How a card differs from its baseline.
pub struct Contrast {
    pub comparison: Comparison,
    pub inputs: Option<Difference>,
    pub outputs: Option<Difference>,
}

impl Cards {
    pub(super) fn new(
        picture: Shared<DecodedPicture>,
        lineup: Shared<Lineup>,
        truth: &PictureTruth,
        earlier: Option<&Self>,
        cancel: &Cancel,
    ) -> Self {
        let mut reusable = Vec::new();
        if let Some(earlier) = earlier.filter(|earlier| earlier.picture == picture) {
            for (variant, card) in earlier.lineup.variants.iter().zip(&earlier.cards) {
                reusable.extend(card.as_ref().map(|card| (variant, &card.outcome)));
            }
        }
        let outcomes = study::outcomes(&lineup.variants, &picture.picture, &reusable, cancel);
        let contrast_at = |position| {
            study::with_baseline(&lineup.variants, &outcomes, position).map(Contrast::new)
        };
        let contrasts: Vec<_> = (0..outcomes.len()).map(contrast_at).collect();
        let card = |(outcome, contrast): (Result<Outcome>, _)| {
            let card = Card::of(outcome?)?;
            let score = card.outcome.prediction()?.score(truth)?;
            Ok(Card { contrast, score, ..card })
        };
        Self { cards: outcomes.into_iter().zip(contrasts).map(card).collect(), picture, lineup }
    }

    /// The highest score against the truth, if that is known.
    pub fn best_score(&self) -> Option<f64> {
        self.cards
            .iter()
            .flatten()
            .filter_map(|card| Some(card.score.as_ref()?.metric.value))
            .reduce(f64::max)
    }
}

impl Card {
    pub(in crate::app) fn of(outcome: Outcome) -> Result<Self> {
        let drawing = Drawing::of(&outcome)?;
        let input = Drawable::of(&Shared::new(outcome.preprocessed.input.to_pixels()))?;
        Ok(Self { outcome, drawing, input, contrast: None, score: None })
    }
}

impl Contrast {
    fn new(pair @ [baseline, own]: [&Outcome; 2]) -> Self {
        Self {
            comparison: Comparison::new(baseline.side(), own.side()),
            inputs: Difference::of_inputs(pair.map(|side| &*side.preprocessed.input)),
            outputs: Difference::of_outputs(pair),
        }
    }
}
