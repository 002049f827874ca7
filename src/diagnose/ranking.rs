//! Ranking recipes by what a model makes of the same pictures.
//!
//! Confidence alone misleads: a saturated model is sure of one class for everything. So a recipe
//! earns credit for each picture only by a prediction that is both sure and its own.

use crate::postprocess::{Answer, Boxes, Content, Detection, Mask, overlap};
use crate::tensor::Tensor;

/// A paired t statistic: under this a recipe cannot be told from the best (one-sided, about 5%).
const PLAUSIBLE_BELOW: f64 = 1.7;
const HOPELESS_ABOVE: f64 = 5.0;
/// With fewer pictures than this, nothing is dropped.
pub const FEWEST_PICTURES: usize = 8;
/// A mask is judged at this many places along each side.
const LATTICE: usize = 24;
const BOXES_COUNTED: usize = 3;

/// What one recipe gave for one picture.
#[derive(Clone, Debug)]
pub enum Evidence {
    Classes {
        shares: Vec<f32>,
        truth: Option<usize>,
    },
    /// At each place, the classes' shares for the picture and for its mirror image.
    Mask(Vec<[Vec<f32>; 2]>),
    Score(f64),
}

impl Evidence {
    /// For a result that is no use at all, such as one with NaNs.
    pub const NONE: Self = Self::Score(0.0);

    pub fn of_classes(output: &Tensor, answer: &Answer, truth: Option<usize>) -> Self {
        let mut shares = output.to_f32().into_owned();
        answer.decoding.activation.apply(&mut shares);
        Self::Classes { shares: normalized(shares), truth }
    }

    pub fn of_masks(masks: [(&Tensor, &Answer, &Mask); 2], [width, height]: [usize; 2]) -> Self {
        let classes =
            masks.iter().map(|(.., mask)| mask.class_count.unwrap_or(256)).max().unwrap_or(2);
        let shares_at = |(output, answer, mask): (&Tensor, &Answer, &Mask), pixel| {
            let [column, row] = mask.cell_under(pixel)?;
            let value = |channel| {
                output.get(mask.grid.offset(row * mask.grid.width + column, channel)) as f32
            };
            let mut scores: Vec<f32> = (0..mask.grid.channels).map(value).collect();
            answer.decoding.activation.apply(&mut scores);
            Some(match scores[..] {
                _ if mask.class_count.is_none() => (0..classes)
                    .map(|class| f32::from(class == usize::from(mask.class_at([column, row]))))
                    .collect(),
                [score] => normalized(vec![1.0 - score, score]),
                _ => normalized(scores),
            })
        };
        let places = (0..LATTICE * LATTICE).filter_map(|place| {
            let (x, y) = (
                (2 * (place % LATTICE) + 1) * width / (2 * LATTICE),
                (2 * (place / LATTICE) + 1) * height / (2 * LATTICE),
            );
            Some([shares_at(masks[0], [x, y])?, shares_at(masks[1], [width - 1 - x, y])?])
        });
        Self::Mask(places.collect())
    }

    /// The scores of the best boxes that are found again in the mirror image.
    pub fn of_boxes(boxes: &Boxes, mirrored: &Boxes, width: f32) -> Self {
        let confirmed = boxes.found.iter().take(BOXES_COUNTED).filter_map(|found| {
            let [left, top, right, bottom] = found.xyxy;
            let is_twin = |twin: &&Detection| {
                twin.index == found.index
                    && overlap(twin.xyxy, [width - right, top, width - left, bottom]) > 0.5
            };
            mirrored.found.iter().find(is_twin).map(|twin| f64::from(found.score * twin.score))
        });
        Self::Score(confirmed.sum())
    }

    /// All that can be told of a generated image is whether it stays inside its range.
    pub fn of_image(content: &Content) -> Self {
        let Content::Image(image) = content else { return Self::NONE };
        let levels = &image.pixels.levels;
        let clipped = levels.iter().filter(|&&level| level <= 2 || level >= 253).count() as f64
            / levels.len() as f64;
        Self::Score(f64::from(clipped < 0.3))
    }
}

fn normalized(mut shares: Vec<f32>) -> Vec<f32> {
    shares.iter_mut().for_each(|share| *share = share.max(0.0));
    let sum = shares.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    shares.into_iter().map(|share| share / sum).collect()
}

fn mean_of<'a>(all: impl Iterator<Item = &'a Vec<f32>>) -> Vec<f64> {
    let (mut sums, mut count) = (Vec::new(), 0.0);
    for shares in all {
        sums.resize(sums.len().max(shares.len()), 0.0);
        sums.iter_mut().zip(shares).for_each(|(sum, &share)| *sum += f64::from(share));
        count += 1.0;
    }
    sums.into_iter().map(|sum| sum / count).collect()
}

/// One recipe's credit for each picture. For classes their mean is the mutual information between
/// picture and class, plus the true class's log-probability where that is known.
fn credits(evidence: &[Evidence]) -> Vec<f64> {
    let usual = mean_of(evidence.iter().flat_map(|evidence| match evidence {
        Evidence::Classes { shares, .. } => vec![shares],
        Evidence::Mask(places) => places.iter().flatten().collect(),
        Evidence::Score(_) => Vec::new(),
    }));
    let surprise = |weights: &[f32], shares: &[f32]| -> f64 {
        let terms =
            weights.iter().zip(shares).zip(&usual).filter(|((weight, _), _)| **weight > 0.0);
        terms
            .map(|((&weight, &share), usual)| {
                f64::from(weight) * ((f64::from(share) + 1e-6) / (usual + 1e-6)).ln().max(-3.0)
            })
            .sum()
    };
    let credit = |evidence: &Evidence| match evidence {
        // Counted from the floor, so that no result at all never beats a wrong one.
        Evidence::Classes { shares, truth } => {
            surprise(shares, shares)
                + truth.map_or(0.0, |class| (1.0 + 1000.0 * f64::from(shares[class])).ln())
        }
        Evidence::Mask(places) => {
            places
                .iter()
                .map(|[own, mirrored]| surprise(own, mirrored) + surprise(mirrored, own))
                .sum::<f64>()
                / (2 * places.len().max(1)) as f64
        }
        Evidence::Score(score) => *score,
    };
    evidence.iter().map(credit).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standing {
    pub score: f64,
    /// How many standard errors it is behind the best.
    behind: f64,
}

impl Standing {
    /// Each recipe's, from its evidence on the first so many pictures. One with less evidence than
    /// the rest is set against the best on the pictures that it had.
    pub fn of_all(evidence: &[Vec<Evidence>]) -> Vec<Self> {
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len().max(1) as f64;
        let most = evidence.iter().map(Vec::len).max().unwrap_or(0);
        let complete =
            evidence.iter().filter(|own| own.len() == most).map(|own| (mean(&credits(own)), own));
        let Some((best_score, best)) = complete.max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return Vec::new();
        };
        let standing = |own: &Vec<Evidence>| {
            let gaps: Vec<_> = credits(&best[..own.len()])
                .iter()
                .zip(credits(own))
                .map(|(best, own)| best - own)
                .collect();
            let (gap, count) = (mean(&gaps).max(0.0), gaps.len() as f64);
            let error =
                (gaps.iter().map(|each| (each - gap).powi(2)).sum::<f64>() / (count - 1.0) / count)
                    .sqrt();
            // Student's t has heavier tails with few pictures, and one picture decides nothing.
            let behind = if gap < 1e-9 || count < 2.0 {
                0.0
            } else {
                gap / error / (1.0 + 3.0 / (count - 1.0).powi(2))
            };
            Self {
                score: best_score - gap,
                behind: if own.len() < most { f64::INFINITY } else { behind },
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
    fn predictions(share: f32, class_of: fn(usize) -> usize) -> Vec<Evidence> {
        let shares = |picture| {
            (0..4)
                .map(|class| if class == class_of(picture) { share } else { (1.0 - share) / 3.0 })
                .collect()
        };
        (0..12).map(|picture| Evidence::Classes { shares: shares(picture), truth: None }).collect()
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
                scores.map(|scores| scores.iter().copied().map(Evidence::Score).collect());
            Standing::of_all(&evidence).iter().filter(|standing| standing.is_plausible()).count()
        };
        assert_eq!(plausible([&[0.9, 0.1, 0.8, 0.3], &[0.2, 0.7, 0.4, 0.6]]), 2);
        assert_eq!(plausible([&[0.9], &[0.1]]), 2);
        assert_eq!(plausible([&[0.9, 0.8, 0.9, 0.7], &[0.2, 0.2, 0.1, 0.1]]), 1);
    }
}
