//! How far two class maps overlap, class by class.

use std::collections::BTreeMap;

use super::class_map::NO_CLASS;
use crate::postprocess::{ClassOverlap, Labels};

/// Objects count as at least this share of the picture, or a few stray pixels on an empty picture
/// would disagree as much as a lost object.
const LEAST_AREA: f64 = 0.005;

/// Each class that either map has, over the pixels that both have a class for.
pub fn by_class(a: &[u16], b: &[u16], labels: &Labels) -> Vec<ClassOverlap> {
    let mut areas = BTreeMap::<u16, [usize; 2]>::new();
    let mut start = 0;
    // Masks have long runs of one class, and the map is looked up only once for each.
    for run_of_a in a.chunk_by(u16::eq) {
        for run in b[start..][..run_of_a.len()].chunk_by(u16::eq) {
            let [a, b] = [run_of_a[0], run[0]];
            if a == NO_CLASS || b == NO_CLASS {
                continue;
            }
            let [intersection, union] = areas.entry(a).or_default();
            *union += run.len();
            if a == b {
                *intersection += run.len();
            } else {
                areas.entry(b).or_default()[1] += run.len();
            }
        }
        start += run_of_a.len();
    }
    let overlap = |(class, [intersection, union]): (u16, [usize; 2])| ClassOverlap {
        class: class.into(),
        name: labels.name(class.into()),
        intersection,
        union,
    };
    areas.into_iter().map(overlap).collect()
}

pub fn mean_iou(classes: &[ClassOverlap]) -> f64 {
    classes.iter().map(ClassOverlap::iou).sum::<f64>() / classes.len().max(1) as f64
}

/// From 0 to 1. Each class counts by its area, so that a speck of another class weighs little, and
/// the background does not count, so that it cannot hide a small object that was lost.
pub fn disagreement(classes: &[ClassOverlap]) -> f64 {
    let objects = classes.iter().filter(|own| own.class != 0);
    let differing: usize = objects.clone().map(|own| own.union - own.intersection).sum();
    let area: usize = objects.map(|own| own.union).sum();
    // A pixel that differs lies in two classes' unions.
    let pixels = classes.iter().map(|own| own.union + own.intersection).sum::<usize>() / 2;
    differing as f64 / (area as f64).max(LEAST_AREA * pixels as f64).max(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_overlap_where_both_looked() {
        let classes = by_class(&[0, 0, 1, 1, 2], &[0, 1, 1, 1, NO_CLASS], &Labels::default());
        assert_eq!(mean_iou(&classes), (1.0 / 2.0 + 2.0 / 3.0) / 2.0);
        assert_eq!(disagreement(&classes), 1.0 / 3.0);
        assert_eq!(ClassOverlap::in_words(&classes), "0.67 for class 1, 0.50 for class 0");
    }

    #[test]
    fn a_speck_on_an_empty_picture_weighs_little_and_a_small_object_much() {
        let of_area = |area: usize| {
            let own = Vec::from_iter((0..100_000).map(|at| u16::from(at < area)));
            disagreement(&by_class(&vec![0; own.len()], &own, &Labels::default()))
        };
        assert_eq!([of_area(0), of_area(10), of_area(500)], [0.0, 0.02, 1.0]);
    }
}
