//! One picture's result by each variant, in full.

use super::Lineup;
use crate::app::{DecodedPicture, Difference, Drawable, Drawing, DrawnChanges};
use crate::diagnose::{Comparison, ComparisonTotals};
use crate::error::Result;
use crate::postprocess::{ClassColours, PictureTruth, Score};
use crate::session::{Influence, Outcome, study};
use crate::util::Shared;
use crate::worker::Cancel;

pub struct Cards {
    pub picture: Shared<DecodedPicture>,
    pub lineup: Shared<Lineup>,
    pub cards: Vec<Result<Card>>,
    pub influence: Option<Influence>,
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
    pub against_truth: Option<DrawnChanges>,
}

/// How a card differs from its baseline.
pub struct Contrast {
    pub comparison: Comparison,
    pub changes: Option<DrawnChanges>,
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
        let colours = study::colours_of(&outcomes);
        let contrasts = Contrast::of_each(&lineup, &outcomes);
        let mut totals = vec![ComparisonTotals::default(); outcomes.len()];
        for (totals, contrast) in totals.iter_mut().zip(&contrasts) {
            if let Some(contrast) = contrast {
                totals.add(&contrast.comparison);
            }
        }
        let card = |(outcome, contrast): (Result<Outcome>, _)| {
            let card = Card::of(outcome?, &colours)?;
            let score = card.outcome.prediction()?.score(truth)?;
            let against_truth = DrawnChanges::against_truth(&card.outcome, truth)?;
            Ok(Card { contrast, score, against_truth, ..card })
        };
        let cards = outcomes.into_iter().zip(contrasts).map(card).collect();
        Self { cards, influence: Influence::of(&lineup.variants, &totals), picture, lineup }
    }

    /// Returns the second model's worst relative error, or 0 if there is no second model.
    pub fn error_between_models(&self) -> f64 {
        let cards = self.lineup.variants.iter().zip(&self.cards);
        let of_other = cards.filter(|(variant, _)| variant.same_input_as.is_some());
        let contrasts = of_other.filter_map(|(_, card)| card.as_ref().ok()?.contrast.as_ref());
        contrasts.map(|contrast| contrast.comparison.worst_error()).fold(0.0, f64::max)
    }

    pub fn contrasts(&self) -> impl Iterator<Item = &Contrast> {
        self.cards.iter().flatten().filter_map(|card| card.contrast.as_ref())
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
    pub(in crate::app) fn of(outcome: Outcome, colours: &ClassColours) -> Result<Self> {
        let drawing = Drawing::of(&outcome, colours)?;
        let input = Drawable::of(&Shared::new(outcome.preprocessed.input.to_pixels()))?;
        Ok(Self { outcome, drawing, input, contrast: None, score: None, against_truth: None })
    }
}

impl Contrast {
    fn of_each(lineup: &Lineup, outcomes: &[Result<Outcome>]) -> Vec<Option<Self>> {
        let pair_at = |position| study::with_baseline(&lineup.variants, outcomes, position);
        let pairs = Vec::from_iter((0..outcomes.len()).map(pair_at));
        let inputs =
            pairs.iter().map(|pair| pair.map(|pair| pair.map(|side| &*side.preprocessed.input)));
        let maps = Difference::of_inputs(&Vec::from_iter(inputs))
            .into_iter()
            .zip(Difference::of_outputs(&pairs));
        let contrast = |(pair, (inputs, outputs)): (&Option<[&Outcome; 2]>, _)| {
            let [baseline, own] = (*pair)?;
            let comparison = Comparison::new(baseline.side(), own.side());
            Some(Self {
                comparison,
                changes: DrawnChanges::between(baseline, own),
                inputs,
                outputs,
            })
        };
        pairs.iter().zip(maps).map(contrast).collect()
    }
}
