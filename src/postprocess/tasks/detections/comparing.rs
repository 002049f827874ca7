//! Setting one picture's detections against others of the same picture, or of its mirror image.

use super::geometry::Point;
use super::prediction::{Detection, Detections};
use crate::postprocess::skeleton::Keypoint;
use crate::postprocess::{Agreement, Measure};

/// Two boxes of one class that overlap by this much are taken for the same object.
const SAME_OBJECT: f32 = 0.5;
/// A recipe is judged by so many of the best boxes.
const BOXES_JUDGED: usize = 3;
/// Keypoints this far apart, as a share of their box's size, have nothing in common.
const FAR_APART: f32 = 0.25;

const MATCHED: Measure = Measure::count("matched", |count| format!("{count} matched"));
const LOST: Measure = Measure::count("lost", |count| format!("{count} lost"));
const NEW: Measure = Measure::count("new", |count| format!("{count} gained"));
const BOX_IOU: Measure = Measure::mean("box_iou", |iou| format!("box IoU {iou:.3}"));
const MASK_IOU: Measure = Measure::mean("mask_iou", |iou| format!("mask IoU {iou:.3}"));
const KEYPOINT_SHIFT: Measure =
    Measure::mean("keypoint_shift", |pixels| format!("keypoints {pixels:.1} px apart"));

pub fn agreement(own: &Detections, reference: &Detections) -> Agreement {
    let pairs = matches(&own.kept, &reference.kept);
    let matched = pairs.len();
    let lost = reference.kept.len() - matched;
    let new = own.kept.len() - matched;
    let mut metrics = vec![MATCHED.of(matched as f64), LOST.of(lost as f64), NEW.of(new as f64)];

    let threshold = reference.decoding.point_threshold.value();
    let box_iou = mean_of(pairs.iter().map(|(a, b)| a.bounds.iou(b.bounds).into()));
    let mask_iou = mean_of(pairs.iter().filter_map(|(a, b)| mask_iou(a, b, |at| at)));
    let shifts = pairs.iter().filter_map(|&(a, b)| Some((keypoint_shift(a, b, threshold)?, b)));
    let shift = mean_of(shifts.clone().map(|(shift, _)| shift));
    metrics.extend(box_iou.map(|iou| BOX_IOU.of(iou)));
    metrics.extend(mask_iou.map(|iou| MASK_IOU.of(iou)));
    metrics.extend(shift.map(|shift| KEYPOINT_SHIFT.of(shift)));

    let in_words = metrics.iter().filter_map(|metric| {
        metric.measure.total.as_ref().map(|total| (total.words)(metric.value))
    });
    // A matched box counts as far as its mask, its keypoints or its bounds agree.
    let point_likeness = mean_of(shifts.map(|(shift, theirs)| nearness(shift, theirs)));
    let agreeing = matched as f64 * mask_iou.or(point_likeness).or(box_iou).unwrap_or(1.0);
    let all = (matched + lost + new) as f64;
    let agreement = Agreement {
        words: Vec::from_iter(in_words).join(", "),
        metrics,
        disagreement: (all - agreeing) / all.max(1.0),
    };
    let change = |(a, b): &(&Detection, &Detection)| (a.score - b.score).abs().min(1.0).into();
    agreement.with_confidence_change(mean_of(pairs.iter().map(change)).unwrap_or(0.0))
}

/// The scores of the best boxes that are found again in the mirror image, each as far as its mask
/// or its keypoints are found again too.
pub fn confirmed_score(own: &Detections, mirrored: &Detections) -> f64 {
    let width = own.picture.width as f32;
    let reflect = |[x, y]: Point| [width - x, y];
    let threshold = own.decoding.point_threshold.value();
    let confirmed = |detection: &Detection| {
        let reflected = detection.bounds.map(reflect);
        let other = mirrored.kept.iter().find(|other| {
            other.class == detection.class && other.bounds.iou(reflected) > SAME_OBJECT
        })?;
        // Left and right change places in a mirror, so each point takes the nearest.
        let to_nearest = |point: &Keypoint| {
            let reflected = Keypoint { at: reflect(point.at), ..*point };
            other.keypoints.iter().map(|other| other.distance_to(reflected)).reduce(f32::min)
        };
        let drawn = detection.keypoints.iter().filter(|point| point.passes(threshold));
        let shift = mean_of(drawn.filter_map(to_nearest).map(f64::from));
        let likeness =
            mask_iou(detection, other, reflect).or(shift.map(|shift| nearness(shift, detection)));
        Some(f64::from(detection.score * other.score) * likeness.unwrap_or(1.0))
    };
    own.kept.iter().take(BOXES_JUDGED).filter_map(confirmed).sum()
}

/// Each of the reference's boxes, the best first, takes the free box of its class that it overlaps
/// most.
pub fn matches<'a>(
    own: &'a [Detection],
    reference: &'a [Detection],
) -> Vec<(&'a Detection, &'a Detection)> {
    let mut free: Vec<_> = own.iter().collect();
    let mut pairs = Vec::new();
    for wanted in reference {
        let of_its_class = free.iter().enumerate().filter(|(_, own)| own.class == wanted.class);
        let closest = of_its_class
            .map(|(position, own)| (position, wanted.bounds.iou(own.bounds)))
            .filter(|&(_, overlap)| overlap >= SAME_OBJECT)
            .max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((position, _)) = closest {
            pairs.push((free.swap_remove(position), wanted));
        }
    }
    pairs
}

fn mask_iou(own: &Detection, other: &Detection, theirs: impl Fn(Point) -> Point) -> Option<f64> {
    Some(own.mask.as_ref()?.iou(other.mask.as_ref()?, theirs))
}

/// The mean distance between the two's keypoints, of those that the reference draws.
fn keypoint_shift(own: &Detection, reference: &Detection, threshold: f32) -> Option<f64> {
    let pairs = own.keypoints.iter().zip(&reference.keypoints);
    let drawn = pairs.filter(|(_, theirs)| theirs.passes(threshold));
    let shift = mean_of(drawn.map(|(own, theirs)| own.distance_to(*theirs).into()));
    shift.filter(|_| own.keypoints.len() == reference.keypoints.len())
}

/// From 1 for keypoints that have not moved, down to 0.
fn nearness(shift: f64, detection: &Detection) -> f64 {
    (1.0 - shift / f64::from(FAR_APART * detection.bounds.area().sqrt())).max(0.0)
}

fn mean_of(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0_u32), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}
