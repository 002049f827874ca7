//! Ranking recipes by what a model makes of the same pictures.
//!
//! Confidence alone misleads: a saturated model is sure of one class for everything. So a recipe
//! earns credit for a picture only by a prediction that is right, or both sure and its own.

use crate::postprocess::{Direction, RecipeEvidence};

/// Under this paired t statistic a recipe cannot be told from the best (one-sided, about 5%).
const PLAUSIBLE_BELOW: f64 = 1.7;
/// A lead of this much is relied on with nobody looking (about 1%).
const CLEAR_ABOVE: f64 = 2.5;
const HOPELESS_ABOVE: f64 = 5.0;
/// These are shares of the way from what chance would score to the most that can be scored.
const WEAK_FROM: f64 = 0.15;
const SOUND_FROM: f64 = 0.5;
/// A true class that is less likely than one in so many is no more wrong for it.
const LONGEST_ODDS: f64 = 1000.0;

/// What a recipe's credit for a picture comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scoring {
    Truth,
    /// The results for different pictures, with no truth.
    Pictures,
    /// The results for this many crops of each of a very few pictures.
    Crops(usize),
}

/// What one recipe gave.
#[derive(Clone, Copy, Default)]
pub struct Record<'a> {
    /// There is one for each picture or crop, in an order that all recipes share.
    pub evidence: &'a [RecipeEvidence],
    /// What it gave for some unrelated photos, which only [`Scoring::Crops`] needs.
    pub unrelated: &'a [RecipeEvidence],
}

/// How far a recipe works, whatever its rivals do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Merit {
    Useless,
    /// The model responds, but perhaps not as it would to its own recipe.
    Weak,
    Sound,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standing {
    pub score: f64,
    /// How many standard errors it is behind the best.
    behind: f64,
}

impl Record<'_> {
    #[must_use]
    pub fn first(self, count: usize) -> Self {
        Self { evidence: &self.evidence[..count.min(self.evidence.len())], ..self }
    }

    /// The true and the predicted class of each picture that has both.
    pub fn confusions(self) -> Vec<[usize; 2]> {
        let pair = |evidence: &RecipeEvidence| match evidence {
            RecipeEvidence::Distribution { truth, .. } => Some([(*truth)?, top_class(evidence)?]),
            RecipeEvidence::Directions(_) | RecipeEvidence::Score(_) => None,
        };
        self.evidence.iter().filter_map(pair).collect()
    }

    /// `None` if its results are not classes.
    pub fn class_count(self) -> Option<usize> {
        self.evidence.iter().filter_map(shares_of).map(<[f32]>::len).max()
    }
}

impl Scoring {
    pub fn score(self, record: Record) -> f64 {
        self.in_units(mean(&self.credits(record)), record)
    }

    /// What a score is, where that does not depend on the kind of result.
    pub fn unit(self, record: Record) -> Option<&'static str> {
        record.class_count()?;
        match self {
            Self::Truth => Some(
                "the true class's probability (geometric mean, on each picture and its middle)",
            ),
            Self::Pictures => None,
            Self::Crops(_) => {
                Some("the chance that two crops get one class, and other photos do not")
            }
        }
    }

    /// A mean [`RecipeEvidence::Score`] must reach `works_above`.
    pub fn merit(self, record: Record, works_above: f64) -> Merit {
        let score = self.score(record);
        let count = record.evidence.len() as f64;
        let classes = record.class_count().map(|classes| classes as f64);
        // This runs from 0, for what chance would give, to 1.
        let strength = match (self, classes) {
            (Self::Truth, Some(classes)) => {
                let confusions = record.confusions();
                let right = confusions.iter().filter(|[truth, top]| truth == top).count();
                let strength = (right as f64 / count * classes - 1.0) / (classes - 1.0);
                // If all pictures are of one class, a model that is stuck on it gets them all
                // right.
                let is_varied = confusions.windows(2).any(|pair| pair[0][0] != pair[1][0]);
                if is_varied { strength } else { strength.min(WEAK_FROM) }
            }
            (Self::Pictures, Some(classes)) => score / count.min(classes).log2(),
            _ if score < works_above => return Merit::Useless,
            _ => return Merit::Sound,
        };
        match strength {
            SOUND_FROM.. => Merit::Sound,
            WEAK_FROM.. => Merit::Weak,
            _ => Merit::Useless,
        }
    }

    /// Each recipe's standing. One with less evidence than the rest was dropped as hopeless, and is
    /// set against the best on the pictures that it had. Of equals, the first is taken as the best.
    pub fn standings(self, records: &[Record]) -> Vec<Standing> {
        let most = records.iter().map(|record| record.evidence.len()).max().unwrap_or(0);
        let complete = records.iter().rev().filter(|record| record.evidence.len() == most);
        let scored = complete.map(|&record| (mean(&self.credits(record)), record));
        let Some((best_credit, best)) = scored.max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return Vec::new();
        };
        let standing = |&own: &Record| {
            let gap = mean(&self.gaps(best.first(own.evidence.len()), own)).max(0.0);
            let was_dropped = own.evidence.len() < most;
            Standing {
                score: self.in_units((best_credit - gap).max(0.0), best),
                behind: if was_dropped { f64::INFINITY } else { self.lead(best, own) },
            }
        };
        records.iter().map(standing).collect()
    }

    /// Whether `first` leads by so much that it can take the place of `second` unasked.
    pub fn is_clearly_ahead(self, first: Record, second: Record) -> bool {
        self.lead(first, second) >= CLEAR_ABOVE
    }

    /// How many standard errors `first` is ahead of `second`, or 0 if it is not.
    fn lead(self, first: Record, second: Record) -> f64 {
        let gaps = self.gaps(first, second);
        // A larger input makes a shallow model surer of the very same answers, and no more right.
        let pairs = first.evidence.iter().zip(second.evidence);
        let changes =
            pairs.filter(|(a, b)| top_class(a).is_none_or(|top| Some(top) != top_class(b)));
        let gives_same_classes = changes.count() < 2;
        let [first_score, second_score] = [first, second].map(|record| self.score(record));
        match self {
            _ if mean(&gaps) < 1e-9 => 0.0,
            // Crops of one picture err together, so no statistic can make a small lead count.
            Self::Crops(_) if second_score > first_score / 2.0 => 0.0,
            Self::Crops(_) => t_statistic(&gaps),
            _ if gives_same_classes => 0.0,
            // Labels are coarse, so the label-free score may widen their lead. It never overturns
            // it.
            Self::Truth if first.class_count().is_some() => {
                t_statistic(&gaps).max(t_statistic(&Self::Pictures.gaps(first, second)))
            }
            Self::Truth | Self::Pictures => t_statistic(&gaps),
        }
    }

    fn gaps(self, first: Record, second: Record) -> Vec<f64> {
        self.credits(first).into_iter().zip(self.credits(second)).map(|(a, b)| a - b).collect()
    }

    /// A recipe's credit for each picture. It is never negative for a wrong class, so that no
    /// result at all cannot beat that.
    fn credits(self, record: Record) -> Vec<f64> {
        let usual = mean_distribution(record.evidence.iter());
        let credit = |(position, evidence): (usize, &RecipeEvidence)| {
            let (shares, truth) = match evidence {
                RecipeEvidence::Distribution { shares, truth } => (shares, truth),
                RecipeEvidence::Directions(pair) => return distinctness(pair, record, position),
                RecipeEvidence::Score(score) => return *score,
            };
            match self {
                Self::Truth => {
                    let share = truth.and_then(|class| shares.get(class));
                    share.map_or(0.0, |&share| (LONGEST_ODDS * f64::from(share)).ln_1p())
                }
                Self::Pictures => information(shares, &usual),
                Self::Crops(each) => agreement_of_crops(shares, record, position, each),
            }
        };
        record.evidence.iter().enumerate().map(credit).collect()
    }

    fn in_units(self, credit: f64, record: Record) -> f64 {
        if self == Self::Truth && record.class_count().is_some() {
            credit.exp_m1() / LONGEST_ODDS
        } else {
            credit
        }
    }
}

impl Standing {
    pub fn is_plausible(self) -> bool {
        self.behind < PLAUSIBLE_BELOW
    }

    pub fn is_ruled_out(self) -> bool {
        self.behind >= CLEAR_ABOVE
    }

    pub fn is_hopeless(self) -> bool {
        self.behind > HOPELESS_ABOVE
    }
}

fn shares_of(evidence: &RecipeEvidence) -> Option<&[f32]> {
    match evidence {
        RecipeEvidence::Distribution { shares, .. } => Some(shares),
        RecipeEvidence::Directions(_) | RecipeEvidence::Score(_) => None,
    }
}

fn top_class(evidence: &RecipeEvidence) -> Option<usize> {
    let shares = shares_of(evidence)?.iter().enumerate();
    shares.rev().max_by(|a, b| a.1.total_cmp(b.1)).map(|(class, _)| class)
}

/// Each class's probability, averaged over some pictures.
fn mean_distribution<'a>(evidence: impl Iterator<Item = &'a RecipeEvidence>) -> Vec<f64> {
    let mut sums = Vec::new();
    let mut count = 0.0;
    for shares in evidence.filter_map(shares_of) {
        sums.resize(sums.len().max(shares.len()), 0.0);
        for (sum, &share) in sums.iter_mut().zip(shares) {
            *sum += f64::from(share);
        }
        count += 1.0;
    }
    sums.into_iter().map(|sum| sum / count).collect()
}

/// In bits. Its mean over the pictures is the mutual information between picture and class.
fn information(shares: &[f32], usual: &[f64]) -> f64 {
    let of_class = |(&share, usual): (&f32, &f64)| {
        let share = f64::from(share);
        share * ((share + 1e-6) / (usual + 1e-6)).ln().max(-3.0)
    };
    shares.iter().zip(usual).map(of_class).sum::<f64>() / std::f64::consts::LN_2
}

/// The chance that a crop and another of its picture get one class, which unrelated photos do not.
fn agreement_of_crops(shares: &[f32], record: Record, position: usize, each: usize) -> f64 {
    let is_sibling = |other: usize| other != position && other / each == position / each;
    let siblings = record.evidence.iter().enumerate().filter(|(other, _)| is_sibling(*other));
    let usual = mean_distribution(siblings.map(|(_, evidence)| evidence));
    let of_class = |(class, (&share, usual)): (usize, (&f32, f64))| {
        let unrelated = record.unrelated.iter().filter_map(|photo| shares_of(photo)?.get(class));
        let mut elsewhere = Vec::from_iter(unrelated.copied());
        elsewhere.sort_by(|a, b| b.total_cmp(a));
        // One of those photos may well show the same thing, so the second highest counts.
        f64::from(share) * usual * f64::from(1.0 - elsewhere.get(1).unwrap_or(&0.0))
    };
    shares.iter().zip(usual).enumerate().map(of_class).sum()
}

/// How much nearer a picture's embedding is to its mirror image's than to the other pictures'.
fn distinctness([own, mirrored]: &[Direction; 2], record: Record, position: usize) -> f64 {
    let to_other = |(other, evidence): (usize, &RecipeEvidence)| match evidence {
        RecipeEvidence::Directions([theirs, _]) if other != position => own.cosine(theirs),
        _ => None,
    };
    let others = record.evidence.iter().enumerate().filter_map(to_other);
    let usual = mean(&Vec::from_iter(others.map(f64::from)));
    own.cosine(mirrored).map_or(0.0, |cosine| (f64::from(cosine) - usual).max(0.0))
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// How many standard errors the mean of paired differences is above 0.
fn t_statistic(gaps: &[f64]) -> f64 {
    let gap = mean(gaps);
    let count = gaps.len() as f64;
    // One picture decides nothing, and neither does rounding.
    if gap < 1e-5 || count < 2.0 {
        return 0.0;
    }
    let variance = gaps.iter().map(|each| (each - gap).powi(2)).sum::<f64>() / (count - 1.0);
    // Student's t has heavier tails with few pictures.
    gap / (variance / count).sqrt() / (1.0 + 3.0 / (count - 1.0).powi(2))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Twelve pictures of four true classes in turn, each given `share` for the class that
    /// `class_of` names.
    fn predictions(share: f32, class_of: fn(usize) -> usize) -> Vec<RecipeEvidence> {
        let evidence = |picture: usize| {
            let of_class =
                |class| if class == class_of(picture) { share } else { (1.0 - share) / 3.0 };
            RecipeEvidence::Distribution {
                shares: (0..4).map(of_class).collect(),
                truth: Some(picture % 4),
            }
        };
        (0..12).map(evidence).collect()
    }

    fn record(evidence: &[RecipeEvidence]) -> Record<'_> {
        Record { evidence, unrelated: &[] }
    }

    fn standings(scoring: Scoring, both: &[Vec<RecipeEvidence>; 2]) -> [Standing; 2] {
        scoring.standings(&both.each_ref().map(|own| record(own))).try_into().unwrap()
    }

    #[test]
    fn being_sure_of_one_class_for_everything_earns_nothing() {
        let both = [predictions(1.0, |_| 2), predictions(0.7, |picture| picture % 4)];
        let [saturated, varied] = standings(Scoring::Pictures, &both);
        // 2 bits, less the entropy of (0.7, 0.1, 0.1, 0.1).
        assert!((varied.score - 0.6432).abs() < 1e-3 && saturated.score.abs() < 1e-3);
        assert!(varied.is_plausible() && saturated.is_hopeless());
        for scoring in [Scoring::Pictures, Scoring::Truth] {
            assert_eq!(scoring.merit(record(&both[0]), 0.0), Merit::Useless);
        }
    }

    #[test]
    fn the_truth_outweighs_confidence() {
        let both = [
            predictions(1.0, |picture| (picture + 1) % 4),
            predictions(0.7, |picture| picture % 4),
        ];
        let [sure, right] = standings(Scoring::Truth, &both);
        assert!((right.score - 0.7).abs() < 1e-6 && sure.score == 0.0 && sure.is_ruled_out());
    }

    #[test]
    fn being_surer_of_the_same_answers_is_no_lead() {
        let both = [1.0, 0.7].map(|share| predictions(share, |picture| picture % 4));
        for scoring in [Scoring::Pictures, Scoring::Truth] {
            assert!(standings(scoring, &both).iter().all(|standing| standing.is_plausible()));
        }
    }

    #[test]
    fn crops_earn_by_a_class_that_they_share_and_unrelated_photos_lack() {
        let score = |crops, unrelated| {
            let [evidence, unrelated] =
                [crops, unrelated].map(|class_of| predictions(1.0, class_of));
            Scoring::Crops(4).score(Record { evidence: &evidence, unrelated: &unrelated })
        };
        assert_eq!(score(|crop| crop / 4, |photo| if photo == 0 { 0 } else { 3 }), 1.0);
        assert_eq!(score(|crop| crop % 4, |_| 3), 0.0);
        assert_eq!(score(|_| 3, |_| 3), 0.0);
    }

    #[test]
    fn a_lead_within_the_noise_or_from_one_picture_separates_nothing() {
        let plausible = |scores: [&[f64]; 2]| {
            let both =
                scores.map(|scores| scores.iter().copied().map(RecipeEvidence::Score).collect());
            standings(Scoring::Pictures, &both)
                .iter()
                .filter(|standing| standing.is_plausible())
                .count()
        };
        assert_eq!(plausible([&[0.9, 0.1, 0.8, 0.3], &[0.2, 0.7, 0.4, 0.6]]), 2);
        assert_eq!(plausible([&[0.9], &[0.1]]), 2);
        assert_eq!(plausible([&[0.9, 0.8, 0.9, 0.7], &[0.2, 0.2, 0.1, 0.1]]), 1);
    }
}
