//! Ranking recipes by what a model makes of the same pictures.
//!
//! Confidence alone misleads: a saturated model is sure of one class for everything. So a recipe
//! earns credit for each picture only by a prediction that is both sure and its own.

use crate::postprocess::RecipeEvidence;

/// Under this paired t statistic a recipe cannot be told from the best (one-sided, about 5%).
const PLAUSIBLE_BELOW: f64 = 1.7;
const HOPELESS_ABOVE: f64 = 5.0;
/// With fewer pictures than this, no recipe is dropped.
pub const FEWEST_PICTURES: usize = 8;

/// Each class's probability, averaged over all the pictures.
fn mean_distribution(evidence: &[RecipeEvidence]) -> Vec<f64> {
    let mut sums = Vec::new();
    let mut count = 0.0;
    let mut add = |shares: &[f32]| {
        sums.resize(sums.len().max(shares.len()), 0.0);
        for (sum, &share) in sums.iter_mut().zip(shares) {
            *sum += f64::from(share);
        }
        count += 1.0;
    };
    for evidence in evidence {
        match evidence {
            RecipeEvidence::Distribution { shares, .. } => add(shares),
            RecipeEvidence::Mirrored(places) => {
                for shares in places.iter().flatten() {
                    add(shares);
                }
            }
            RecipeEvidence::Score(_) => {}
        }
    }
    sums.into_iter().map(|sum| sum / count).collect()
}

/// One recipe's credit for each picture. For classes their mean is the mutual information between
/// picture and class, plus the true class's log-probability where that is known.
fn credits(evidence: &[RecipeEvidence]) -> Vec<f64> {
    let usual = mean_distribution(evidence);
    let surprise = |weights: &[f32], shares: &[f32]| {
        let mut sum = 0.0;
        for ((&weight, &share), usual) in weights.iter().zip(shares).zip(&usual) {
            if weight > 0.0 {
                let log_ratio = ((f64::from(share) + 1e-6) / (usual + 1e-6)).ln();
                sum += f64::from(weight) * log_ratio.max(-3.0);
            }
        }
        sum
    };
    let credit = |evidence: &RecipeEvidence| match evidence {
        RecipeEvidence::Distribution { shares, truth } => {
            // This is never negative, so that no result at all cannot beat a wrong one.
            let for_truth =
                truth.map_or(0.0, |class| (1.0 + 1000.0 * f64::from(shares[class])).ln());
            surprise(shares, shares) + for_truth
        }
        RecipeEvidence::Mirrored(places) => {
            let both_ways =
                |[own, mirrored]: &[Vec<f32>; 2]| surprise(own, mirrored) + surprise(mirrored, own);
            places.iter().map(both_ways).sum::<f64>() / (2 * places.len().max(1)) as f64
        }
        RecipeEvidence::Score(score) => *score,
    };
    evidence.iter().map(credit).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// How many standard errors the mean of paired differences is above 0.
fn t_statistic(gaps: &[f64]) -> f64 {
    let gap = mean(gaps);
    let count = gaps.len() as f64;
    // One picture decides nothing.
    if gap < 1e-9 || count < 2.0 {
        return 0.0;
    }
    let variance = gaps.iter().map(|each| (each - gap).powi(2)).sum::<f64>() / (count - 1.0);
    // Student's t has heavier tails with few pictures.
    gap / (variance / count).sqrt() / (1.0 + 3.0 / (count - 1.0).powi(2))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standing {
    pub score: f64,
    /// How many standard errors it is behind the best.
    behind: f64,
}

impl Standing {
    /// Each recipe's standing, from its evidence on the first so many pictures. One with less
    /// evidence than the rest is set against the best on the pictures that it had.
    pub fn of_all(evidence: &[Vec<RecipeEvidence>]) -> Vec<Self> {
        let most = evidence.iter().map(Vec::len).max().unwrap_or(0);
        let complete =
            evidence.iter().filter(|own| own.len() == most).map(|own| (mean(&credits(own)), own));
        let Some((best_score, best)) = complete.max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return Vec::new();
        };
        let standing = |own: &Vec<RecipeEvidence>| {
            let pairs = credits(&best[..own.len()]).into_iter().zip(credits(own));
            let gaps: Vec<_> = pairs.map(|(best, own)| best - own).collect();
            let was_dropped = own.len() < most;
            Self {
                score: best_score - mean(&gaps).max(0.0),
                behind: if was_dropped { f64::INFINITY } else { t_statistic(&gaps) },
            }
        };
        evidence.iter().map(standing).collect()
    }

    pub fn is_plausible(self) -> bool {
        self.behind < PLAUSIBLE_BELOW
    }

    pub fn is_hopeless(self) -> bool {
        self.behind > HOPELESS_ABOVE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Twelve pictures, each given `share` for the class that `class_of` names.
    fn predictions(share: f32, class_of: fn(usize) -> usize) -> Vec<RecipeEvidence> {
        let shares = |picture| {
            (0..4)
                .map(|class| if class == class_of(picture) { share } else { (1.0 - share) / 3.0 })
                .collect()
        };
        (0..12)
            .map(|picture| RecipeEvidence::Distribution { shares: shares(picture), truth: None })
            .collect()
    }

    #[test]
    fn being_sure_of_one_class_for_everything_earns_nothing() {
        let [saturated, varied] = Standing::of_all(&[
            predictions(1.0, |_| 2),
            predictions(0.7, |picture| picture % 4),
        ])[..] else {
            panic!()
        };
        // ln 4, less the entropy of (0.7, 0.1, 0.1, 0.1).
        assert!((varied.score - 0.4458).abs() < 1e-3 && saturated.score.abs() < 1e-3);
        assert!(varied.is_plausible() && saturated.is_hopeless());
    }

    #[test]
    fn a_lead_within_the_noise_or_from_one_picture_separates_nothing() {
        let plausible = |scores: [&[f64]; 2]| {
            let evidence =
                scores.map(|scores| scores.iter().copied().map(RecipeEvidence::Score).collect());
            Standing::of_all(&evidence).iter().filter(|standing| standing.is_plausible()).count()
        };
        assert_eq!(plausible([&[0.9, 0.1, 0.8, 0.3], &[0.2, 0.7, 0.4, 0.6]]), 2);
        assert_eq!(plausible([&[0.9], &[0.1]]), 2);
        assert_eq!(plausible([&[0.9, 0.8, 0.9, 0.7], &[0.2, 0.2, 0.1, 0.1]]), 1);
    }
}
