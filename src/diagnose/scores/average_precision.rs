//! COCO's average precision, and precision against recall.

use std::collections::BTreeMap;

use serde::Serialize;

use super::ClassScore;
use crate::postprocess::truth::{BoxMatches, IOU_STEPS, MatchedBox};

/// Precision is read at the recalls 0, 0.01 and so on to 1.
const RECALL_STEPS: usize = 101;
const MOST_CURVE_POINTS: usize = 200;

pub struct RankedBoxes(BTreeMap<usize, ClassBoxes>);

#[derive(Default)]
struct ClassBoxes {
    /// The picture of each true box.
    truths: Vec<usize>,
    /// Each detection with its picture, the most confident first.
    detections: Vec<(usize, MatchedBox)>,
}

/// All classes together, at an IoU of 0.5.
#[derive(Debug)]
pub struct Curve {
    /// From the highest threshold down.
    pub points: Vec<CurvePoint>,
    /// The point with the highest F1.
    pub best: CurvePoint,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct CurvePoint {
    pub threshold: f32,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
}

impl Curve {
    pub fn sentence(&self) -> String {
        let CurvePoint { threshold, precision, recall, f1 } = self.best;
        format!(
            "The best threshold on these pictures is {threshold}: precision {precision:.3}, recall \
             {recall:.3} and F1 {f1:.3}, at an IoU of 0.5."
        )
    }
}

impl RankedBoxes {
    pub fn new(pictures: &[(usize, &BoxMatches)]) -> Self {
        let mut classes = BTreeMap::<usize, ClassBoxes>::new();
        for &(picture, matches) in pictures {
            for &class in &matches.truths {
                classes.entry(class).or_default().truths.push(picture);
            }
            for &detection in &matches.detections {
                classes.entry(detection.class).or_default().detections.push((picture, detection));
            }
        }
        for class in classes.values_mut() {
            class.detections.sort_by(|a, b| b.1.score.total_cmp(&a.1.score));
        }
        Self(classes)
    }

    pub fn classes(&self, weights: &[usize]) -> Vec<ClassScore> {
        let score = |(&class, boxes): (&usize, &ClassBoxes)| {
            let count = boxes.truths.iter().map(|&picture| weights[picture]).sum();
            let each = boxes.average_precisions(weights, count)?;
            Some(ClassScore {
                class,
                values: vec![each.iter().sum::<f64>() / IOU_STEPS as f64, each[0]],
                count,
            })
        };
        self.0.iter().filter_map(score).collect()
    }

    /// `None` if there is no detection.
    pub fn curve(&self) -> Option<Curve> {
        let truths: usize = self.0.values().map(|class| class.truths.len()).sum();
        let all = self.0.values().flat_map(|class| &class.detections).map(|(_, own)| own);
        let mut counted = Vec::from_iter(all.filter(|own| own.ignored & 1 == 0));
        counted.sort_by(|a, b| b.score.total_cmp(&a.score));

        let mut points = Vec::new();
        let mut hits = 0;
        for (place, detection) in counted.iter().enumerate() {
            hits += usize::from(detection.hits & 1);
            let next = counted.get(place + 1).map_or(0.0, |next| next.score);
            if next < detection.score {
                let passed = place + 1;
                points.push(CurvePoint {
                    threshold: short_number_between(next, detection.score),
                    precision: hits as f64 / passed as f64,
                    recall: hits as f64 / truths.max(1) as f64,
                    f1: BoxMatches::f1([hits, truths - hits, passed - hits]),
                });
            }
        }
        let best =
            *points.iter().reduce(|best, next| if next.f1 > best.f1 { next } else { best })?;
        Some(Curve { points: thinned(points), best })
    }
}

impl ClassBoxes {
    /// The average precision at each overlap. `None` if there is no true box to find.
    fn average_precisions(&self, weights: &[usize], truths: usize) -> Option<[f64; IOU_STEPS]> {
        if truths == 0 {
            return None;
        }
        // Only a hit can raise the recall or the precision, so only those need a point.
        let mut points: [Vec<[f64; 2]>; IOU_STEPS] = Default::default();
        let mut passed = 0;
        let mut hits = [0; IOU_STEPS];
        let mut ignored = [0; IOU_STEPS];
        for &(picture, detection) in &self.detections {
            let weight = weights[picture];
            passed += weight;
            if weight == 0 || detection.hits | detection.ignored == 0 {
                continue;
            }
            for step in 0..IOU_STEPS {
                ignored[step] += weight * usize::from(detection.ignored >> step & 1);
                if detection.hits >> step & 1 == 1 {
                    hits[step] += weight;
                    let found = hits[step] as f64;
                    points[step]
                        .push([found / truths as f64, found / (passed - ignored[step]) as f64]);
                }
            }
        }
        Some(points.map(average_precision))
    }
}

/// The mean over the recalls of the highest precision that reaches each. The points are recalls
/// with their precisions, by rising recall.
fn average_precision(mut points: Vec<[f64; 2]>) -> f64 {
    let mut highest = 0.0_f64;
    let mut sum = 0.0;
    for recall in (0..RECALL_STEPS).rev().map(|step| step as f64 * 0.01) {
        while let Some([_, precision]) = points.pop_if(|[reached, _]| *reached >= recall) {
            highest = highest.max(precision);
        }
        sum += highest;
    }
    sum / RECALL_STEPS as f64
}

/// A threshold that `high` passes and `low` does not, with as few digits as can be.
fn short_number_between(low: f32, high: f32) -> f32 {
    let rounded = [1e2, 1e3, 1e4, 1e5].map(|steps| (low.midpoint(high) * steps).round() / steps);
    rounded.into_iter().find(|number| (low..high).contains(number)).unwrap_or(low)
}

/// Keeps the points that lie apart, since most are in the long tail of false alarms.
fn thinned(mut points: Vec<CurvePoint>) -> Vec<CurvePoint> {
    let least = 2.0 / MOST_CURVE_POINTS as f64;
    points.dedup_by(|next, kept| {
        (next.recall - kept.recall) + (next.precision - kept.precision).abs() < least
    });
    points
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(truths: usize, hits: &[bool]) -> BoxMatches {
        let detection = |(place, &is_hit): (usize, &bool)| MatchedBox {
            class: 0,
            score: 0.9 - 0.1 * place as f32,
            hits: if is_hit { 0x3ff } else { 0 },
            ignored: 0,
        };
        BoxMatches {
            truths: vec![0; truths],
            detections: hits.iter().enumerate().map(detection).collect(),
        }
    }

    #[test]
    fn precision_is_read_at_101_recalls_and_the_best_threshold_lies_between_scores() {
        let matches = matches(4, &[true, false, true, false, false]);
        let ranked = RankedBoxes::new(&[(0, &matches)]);
        // 26 recalls up to 0.25 have a precision of 1, and the next 25 of 2/3.
        let expected = (26.0 + 25.0 * 2.0 / 3.0) / 101.0;
        for weight in [1, 3] {
            assert!((ranked.classes(&[weight])[0].values[1] - expected).abs() < 1e-12);
        }
        let best = ranked.curve().unwrap().best;
        assert_eq!((best.threshold, best.recall, best.f1), (0.65, 0.5, 4.0 / 7.0));
    }
}
