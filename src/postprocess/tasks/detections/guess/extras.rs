//! What the columns that are neither box nor scores hold.

use std::f32::consts::TAU;

use super::CONFIDENT;
use super::survey::{Survey, is_real, share};
use crate::basis::Setting;
use crate::postprocess::tasks::detections::reader::Reader;
use crate::postprocess::tasks::detections::{
    BoxDecoding, BoxExtras, BoxForm, BoxUnits, PointFormat,
};
use crate::postprocess::{Activation, Head, Hints};

/// Keypoints may lie outside their box by this share of its longer side.
const MARGIN: f32 = 0.25;
/// Mask coefficients stay below this, and pixels do not.
const LEAST_PIXELS: f32 = 8.0;

pub fn guess(decoding: &mut BoxDecoding, survey: &Survey, hints: &Hints) {
    let count = decoding.other_columns.value();
    let columns = survey.width().saturating_sub(count)..survey.width();
    let [least, greatest] = survey.range(columns.clone());
    let thirds = columns.skip(2).step_by(3).map(|column| column..column + 1);
    decoding.points = PointFormat {
        stays_in_pixels: greatest > LEAST_PIXELS && !decoding.form.value().is_relative(),
        activation: if thirds.clone().all(|third| survey.holds_probabilities(third)) {
            Some(Activation::None)
        } else {
            // Logits are negative in places. Anything else, such as a depth, is no score.
            let ranges = thirds.map(|third| survey.range(third));
            let are_logits = ranges.clone().any(|[least, _]| least < 0.0)
                && ranges.flatten().all(|end| end.abs() < 32.0);
            are_logits.then_some(Activation::Sigmoid)
        },
    };

    let named = |extras| Setting::stated(extras, "The model's metadata names its head.");
    let is_angle = count == 1 && decoding.form.value() == BoxForm::Centre;
    let extras = if count == 0 {
        Setting::inferred(BoxExtras::Unknown, "There are none.")
    } else if decoding.prototype_count() == Some(count) {
        Setting::inferred(BoxExtras::Mask, format!("Another output has {count} prototype masks."))
    } else if is_angle && hints.head == Some(Head::Oriented) {
        named(BoxExtras::Angle)
    } else if is_angle && least >= -TAU && greatest <= TAU {
        Setting::inferred(BoxExtras::Angle, "One last number stays within a turn.")
    } else if let Some(points) = points_near_boxes(decoding, survey, greatest) {
        points
    } else if let (Some(Head::Pose), Some(&kind)) = (hints.head, kinds_of_points(decoding).first())
    {
        named(kind)
    } else {
        Setting::by_default(BoxExtras::Unknown, "They are no keypoints, mask or angle.")
    };
    decoding.extras.reguess(extras);
}

/// The kinds of keypoint that would fill the columns, the likelier first.
fn kinds_of_points(decoding: &BoxDecoding) -> Vec<BoxExtras> {
    let mut kinds = vec![BoxExtras::Points, BoxExtras::ScoredPoints];
    if decoding.points.activation == Some(Activation::None) {
        kinds.reverse();
    }
    let count = decoding.other_columns.value();
    kinds.retain(|kind| kind.values_per_point().is_some_and(|each| count.is_multiple_of(each)));
    kinds
}

fn points_near_boxes(
    decoding: &BoxDecoding,
    survey: &Survey,
    greatest: f32,
) -> Option<Setting<BoxExtras>> {
    let is_in_pixels =
        !decoding.form.value().is_relative() && decoding.point_units() != BoxUnits::Normalized;
    if decoding.other_columns.value() < 4 || is_in_pixels && greatest <= LEAST_PIXELS {
        return None;
    }
    kinds_of_points(decoding).into_iter().find_map(|kind| {
        let mut trial = decoding.clone();
        trial.extras.chosen = Some(kind);
        // Empty rows have keypoints too, but looser ones.
        let near = share_near_boxes(&trial, survey, CONFIDENT)
            .or_else(|| share_near_boxes(&trial, survey, f32::NEG_INFINITY))?;
        let evidence = format!("{:.0}% of such points lie at their boxes.", near * 100.0);
        (near > 0.7).then(|| Setting::inferred(kind, evidence))
    })
}

/// `None` if no row above the threshold has a point that would be drawn.
fn share_near_boxes(decoding: &BoxDecoding, survey: &Survey, threshold: f32) -> Option<f32> {
    let mut are_near = Vec::new();
    for sample in &survey.samples {
        let reader = Reader::new(decoding, sample.rows.count(), sample.input).ok()?;
        for candidate in reader.candidates(&sample.rows, threshold).0 {
            let numbers = sample.rows.get(candidate.row);
            if !is_real(&numbers[reader.columns.of_box.clone()]) {
                continue;
            }
            let [left, top, right, bottom] = candidate.bounds.xyxy();
            let margin = MARGIN * (right - left).max(bottom - top);
            let points = reader.keypoints(candidate.row, numbers);
            let drawn = points.iter().filter(|point| point.passes(CONFIDENT));
            are_near.extend(drawn.map(|point| candidate.bounds.surrounds(point.at, margin)));
        }
    }
    (!are_near.is_empty()).then(|| share(are_near.into_iter(), |is_near| is_near))
}
