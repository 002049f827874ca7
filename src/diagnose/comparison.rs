//! How two results for one picture differ, in numbers that suit their kind.

use std::fmt;

use serde::Serialize;

use super::similarity;
use crate::postprocess::{Answer, Boxes, Classes, Content, overlap};
use crate::preprocess::Size;
use crate::tensor::{Named, Tensor};
use crate::util::text;

/// Masks are compared over the picture at this size, whatever their own.
const MASK_SIDE: usize = 384;
const SAME_BOX: f32 = 0.5;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// For each of the reference's outputs, matched by name.
    pub outputs: Vec<TensorDifference>,
    /// `None` for a plain tensor, or results of two kinds.
    pub result: Option<Agreement>,
}

/// Its numbers are NaN where the other has no such output, or one of another shape.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TensorDifference {
    pub name: String,
    pub max_error: f64,
    /// ‖difference‖ / ‖reference‖
    pub relative_error: f64,
    pub cosine: f64,
    /// How many values are NaN or infinite in one of the two only.
    pub non_finite: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Agreement {
    /// `rank` is that of the reference's best class, from 1; `rank_changes` is of its top classes.
    Classes {
        same_top: bool,
        rank: usize,
        rank_changes: usize,
    },
    Mask {
        iou: f64,
    },
    Image {
        psnr: f64,
        ssim: f64,
    },
    Boxes {
        matched: usize,
        lost: usize,
        new: usize,
    },
}

/// One picture's outputs, and the one that was read.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub outputs: &'a [Named],
    pub answer: &'a Answer,
}

impl Comparison {
    pub fn new(reference: Side, other: Side, picture: Size) -> Self {
        let twin = |output: &Named| {
            // With one output each, a change of name is no obstacle.
            let only = other
                .outputs
                .first()
                .filter(|_| reference.outputs.len() == 1 && other.outputs.len() == 1);
            other
                .outputs
                .iter()
                .find(|twin| twin.name == output.name)
                .or(only)
                .map(|twin| &twin.tensor)
        };
        let result = match (&reference.answer.content, &other.answer.content) {
            (Ok(Content::Classes(a)), Ok(Content::Classes(b))) => {
                Some(classes(a, b, &other.outputs[other.answer.output].tensor))
            }
            (Ok(Content::Mask(a)), Ok(Content::Mask(b))) => {
                let [a, b] = [a, b]
                    .map(|mask| mask.over_picture(picture.with_longest_side_in(1, MASK_SIDE)));
                Some(Agreement::Mask { iou: similarity::mean_iou(&a.levels, &b.levels) })
            }
            (Ok(Content::Image(a)), Ok(Content::Image(b))) => {
                similarity::psnr_and_ssim(&a.pixels, &b.pixels)
                    .map(|[psnr, ssim]| Agreement::Image { psnr, ssim })
            }
            (Ok(Content::Boxes(a)), Ok(Content::Boxes(b))) => Some(boxes(a, b)),
            _ => None,
        };
        Self {
            outputs: reference
                .outputs
                .iter()
                .map(|output| TensorDifference::new(output, twin(output)))
                .collect(),
            result,
        }
    }

    /// Of any output; infinite if one cannot be compared.
    pub fn worst_error(&self) -> f64 {
        let error = |output: &TensorDifference| {
            if output.non_finite > 0 || output.relative_error.is_nan() {
                f64::INFINITY
            } else {
                output.relative_error
            }
        };
        self.outputs.iter().map(error).fold(0.0, f64::max)
    }

    pub fn non_finite(&self) -> usize {
        self.outputs.iter().map(|output| output.non_finite).sum()
    }

    /// From 0 for the same result to 1 for nothing in common.
    pub fn disagreement(&self) -> f64 {
        match self.result {
            _ if self.non_finite() > 0 => 1.0,
            Some(Agreement::Classes { rank, .. }) => 1.0 - 1.0 / rank as f64,
            Some(Agreement::Mask { iou }) => 1.0 - iou,
            Some(Agreement::Image { ssim, .. }) => (1.0 - ssim).min(1.0),
            Some(Agreement::Boxes { matched, lost, new }) => {
                (lost + new) as f64 / (matched + lost + new).max(1) as f64
            }
            None => self.worst_error().min(1.0),
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.result {
            _ if self.non_finite() > 0 => {
                write!(f, "{} NaN or infinite", text::counted(self.non_finite(), "value"))
            }
            Some(Agreement::Classes { same_top: true, rank_changes, .. }) => {
                write!(f, "same top class, {}", text::counted(rank_changes, "rank change"))
            }
            Some(Agreement::Classes { rank, .. }) => {
                write!(f, "top class now rank {rank}")
            }
            Some(Agreement::Mask { iou }) => write!(f, "IoU {iou:.3}"),
            Some(Agreement::Image { psnr, ssim }) => write!(f, "PSNR {psnr:.1} dB, SSIM {ssim:.3}"),
            Some(Agreement::Boxes { matched, lost, new }) => {
                write!(f, "{matched} matched, {lost} lost, {new} new")
            }
            None => match self
                .outputs
                .iter()
                .max_by(|a, b| a.relative_error.total_cmp(&b.relative_error))
            {
                Some(worst) if !worst.max_error.is_nan() => write!(
                    f,
                    "largest error {}, cosine {:.4}",
                    text::value(worst.max_error),
                    worst.cosine
                ),
                _ => f.write_str("the outputs differ in name or shape"),
            },
        }
    }
}

impl TensorDifference {
    fn new(Named { name, tensor }: &Named, other: Option<&Tensor>) -> Self {
        let name = name.clone();
        let Some(other) = other.filter(|other| other.shape() == tensor.shape()) else {
            return Self {
                name,
                max_error: f64::NAN,
                relative_error: f64::NAN,
                cosine: f64::NAN,
                non_finite: 0,
            };
        };
        let (mut max_error, mut non_finite, [mut aa, mut bb, mut ab, mut dd]) =
            (0.0_f64, 0, [0.0_f64; 4]);
        for (&a, &b) in tensor.to_f32().iter().zip(other.to_f32().iter()) {
            let (a, b) = (f64::from(a), f64::from(b));
            if a.is_finite() && b.is_finite() {
                max_error = max_error.max((a - b).abs());
                [aa, bb, ab, dd] = [aa + a * a, bb + b * b, ab + a * b, dd + (a - b).powi(2)];
            } else {
                non_finite += usize::from(a != b);
            }
        }
        let (relative_error, cosine) =
            if dd == 0.0 { (0.0, 1.0) } else { ((dd / aa).sqrt(), ab / (aa * bb).sqrt()) };
        Self { name, max_error, relative_error, cosine, non_finite }
    }
}

fn classes(reference: &Classes, other: &Classes, scores: &Tensor) -> Agreement {
    let (best, scores) = (reference.top[0].index, scores.to_f32());
    let same_top = other.top[0].index == best;
    let above = scores
        .get(best)
        .map_or(scores.len(), |own| scores.iter().filter(|score| *score > own).count());
    let rank_changes =
        reference.top.iter().zip(&other.top).filter(|(a, b)| a.index != b.index).count();
    Agreement::Classes { same_top, rank: if same_top { 1 } else { above.max(1) + 1 }, rank_changes }
}

/// Best first, each takes the free box of its class that it overlaps most.
fn boxes(reference: &Boxes, other: &Boxes) -> Agreement {
    let mut free = other.found.clone();
    for found in &reference.found {
        let overlaps = free
            .iter()
            .enumerate()
            .filter(|(_, other)| other.index == found.index)
            .map(|(at, other)| (at, overlap(found.xyxy, other.xyxy)));
        if let Some((at, _)) =
            overlaps.filter(|&(_, iou)| iou >= SAME_BOX).max_by(|a, b| a.1.total_cmp(&b.1))
        {
            free.swap_remove(at);
        }
    }
    let matched = other.found.len() - free.len();
    Agreement::Boxes { matched, lost: reference.found.len() - matched, new: free.len() }
}

/// One variant's comparisons over many pictures.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    compared: usize,
    /// Sums, by the name of the measure.
    sums: Vec<(&'static str, f64)>,
    pub worst_error: f64,
    pub non_finite: usize,
    truth: Option<(&'static str, f64, usize)>,
}

impl Totals {
    pub fn add(&mut self, comparison: &Comparison) {
        self.compared += 1;
        self.worst_error = self.worst_error.max(comparison.worst_error());
        self.non_finite += comparison.non_finite();
        let terms = match comparison.result {
            Some(Agreement::Classes { same_top, .. }) => {
                vec![("top1_agreement", f64::from(same_top))]
            }
            Some(Agreement::Mask { iou }) => vec![("iou", iou)],
            Some(Agreement::Image { psnr, ssim }) => vec![("psnr", psnr), ("ssim", ssim)],
            Some(Agreement::Boxes { matched, lost, new }) => {
                vec![("matched", matched as f64), ("lost", lost as f64), ("new", new as f64)]
            }
            None => Vec::new(),
        };
        for (name, term) in terms {
            match self.sums.iter_mut().find(|(known, _)| *known == name) {
                Some((_, sum)) => *sum += term,
                None => self.sums.push((name, term)),
            }
        }
    }

    pub fn add_truth(&mut self, (name, score): (&'static str, f64)) {
        let (_, sum, count) = self.truth.get_or_insert((name, 0.0, 0));
        (*sum, *count) = (*sum + score, *count + 1);
    }

    /// Counts of boxes are totals, and the rest are means.
    pub fn measures(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let is_count = |name| matches!(name, "matched" | "lost" | "new");
        let means = self.sums.iter().map(move |&(name, sum)| {
            (name, if is_count(name) { sum } else { sum / self.compared as f64 })
        });
        self.truth.map(|(name, sum, count)| (name, sum / count as f64)).into_iter().chain(means)
    }

    pub fn words(&self) -> Vec<String> {
        let word = |(name, value): (&str, f64)| match name {
            "accuracy" => format!("{} right", text::percent(value)),
            "mean_iou" => format!("mean IoU {value:.3} with the truth"),
            "top1_agreement" => format!("{} same top class", text::percent(value)),
            "iou" => format!("IoU {value:.3}"),
            "psnr" => format!("PSNR {value:.1} dB"),
            "ssim" => format!("SSIM {value:.3}"),
            _ => format!("{value} {name}"),
        };
        let error = match self.non_finite {
            _ if self.compared == 0 => None,
            0 => self
                .worst_error
                .is_finite()
                .then(|| format!("relative error {:.1e}", self.worst_error)),
            count => Some(format!("{} NaN or infinite", text::counted(count, "value"))),
        };
        self.measures().map(word).chain(error).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn difference(a: &[f32], b: &[f32]) -> TensorDifference {
        let [tensor, other] =
            [a, b].map(|values| Tensor::from_values(vec![values.len()], values).unwrap());
        TensorDifference::new(&Named { name: String::new(), tensor }, Some(&other))
    }

    #[test]
    fn tensors_differ_by_their_finite_values_and_the_others_are_counted() {
        let found =
            difference(&[3.0, 4.0, 1.0, f32::INFINITY], &[3.0, 0.0, f32::NAN, f32::INFINITY]);
        assert_eq!(
            (found.max_error, found.relative_error, found.cosine, found.non_finite),
            (4.0, 0.8, 0.6, 1)
        );
        assert_eq!(difference(&[0.0], &[0.0]).relative_error, 0.0);
        assert!(difference(&[0.0], &[0.0, 0.0]).relative_error.is_nan());
    }
}
