//! Detections against the true boxes, matched as pycocotools matches them.

use std::collections::HashMap;

use super::drawing;
use super::geometry::Bounds;
use super::prediction::Detections;
use crate::error::Result;
use crate::postprocess::tasks::Task;
use crate::postprocess::truth::{
    BoxMatches, IOU_STEPS, MatchedBox, Role, TrueBox, Units, check_proportions,
};
use crate::postprocess::{Annotation, ChangeKind, Changes, Counts, Measure, PictureTruth, Score};
use crate::util::text;

/// COCO counts no more boxes of one class in one picture.
const MOST_OF_A_CLASS: usize = 100;
const F1: Measure = Measure::mean("f1", |f1| format!("mean F1 {f1:.3} with the truth"));
const KEY: [(ChangeKind, &str); 4] = [
    (ChangeKind::Lost, "Miss"),
    (ChangeKind::Gained, "False alarm"),
    (ChangeKind::Hit, "Hit (IoU of 0.5 or more)"),
    (ChangeKind::Same, "Its true box, or not scored"),
];

pub struct Matched<'a> {
    detections: &'a Detections,
    /// Their classes are the model's, and their corners are in the picture's pixels. Those that
    /// count come first.
    truths: Vec<TrueBox>,
    /// For each detection that is scored, the true box that it takes at each overlap.
    taken: Vec<Option<[Option<usize>; IOU_STEPS]>>,
}

impl<'a> Matched<'a> {
    /// `None` unless the truth has boxes.
    pub fn new(detections: &'a Detections, truth: &PictureTruth) -> Result<Option<Self>> {
        let Some(Annotation::Boxes(given)) = &truth.annotation else { return truth.unused() };
        let picture = detections.picture;
        let scale = match given.units {
            Units::Shares => picture.to_f64(),
            Units::Pixels(None) => [1.0; 2],
            Units::Pixels(Some(size)) => {
                check_proportions("The picture of the true boxes", size, picture)?;
                size.factors_to(picture)
            }
        };
        let matching =
            truth.classes.matching(&detections.labels, detections.decoding.class_count());
        let placed = |own: &TrueBox| {
            let xyxy = [0, 1, 2, 3].map(|at| own.xyxy[at] * scale[at % 2]);
            let centre = [0, 1].map(|axis| xyxy[axis].midpoint(xyxy[axis + 2]));
            let is_fed = detections.region.size == picture || detections.region.contains(centre);
            let role = if is_fed || own.role == Role::Crowd { own.role } else { Role::Ignored };
            Some(TrueBox { class: matching.model_class(own.class)?, xyxy, role })
        };
        let mut truths = Vec::from_iter(given.boxes.iter().filter_map(placed));
        truths.sort_by_key(|own| own.role != Role::Counted);

        let mut is_taken = vec![[false; IOU_STEPS]; truths.len()];
        let mut counts = HashMap::<usize, usize>::new();
        let mut taken = Vec::new();
        for detection in &detections.kept {
            let count = counts.entry(detection.class).or_default();
            *count += 1;
            // The truth says nothing of a class that it does not have.
            let is_scored =
                *count <= MOST_OF_A_CLASS && matching.true_class(detection.class).is_some();
            let xyxy = detection.bounds.xyxy().map(f64::from);
            taken.push(is_scored.then(|| take(detection.class, xyxy, &truths, &mut is_taken)));
        }
        Ok(Some(Self { detections, truths, taken }))
    }

    pub fn score(&self) -> Score {
        let matches = self.matches();
        let counts = matches.counts_above(f32::NEG_INFINITY);
        Score {
            metric: F1.of(BoxMatches::f1(counts)),
            words: BoxMatches::in_words(counts),
            counts: Counts::Boxes(matches),
        }
    }

    pub fn changes(&self) -> Changes {
        let name =
            |class| text::shortened(&self.detections.labels.name(class), drawing::LONGEST_NAME);
        let mut drawn = Vec::new();
        for (place, own) in self.truths.iter().enumerate() {
            let is_found = self.taken.iter().flatten().any(|taken| taken[0] == Some(place));
            let bounds = Bounds::Upright(own.xyxy.map(|at| at as f32));
            drawn.push(match own.role {
                Role::Counted if !is_found => {
                    (bounds, ChangeKind::Lost, Some(format!("missed {}", name(own.class))))
                }
                _ => (bounds, ChangeKind::Same, None),
            });
        }
        for (own, taken) in self.detections.kept.iter().zip(&self.taken) {
            let title =
                self.detections.labels.with_confidence(own.class, own.score, drawing::LONGEST_NAME);
            drawn.push(match taken.map(|taken| taken[0].map(|place| self.truths[place].role)) {
                Some(Some(Role::Counted)) => (own.bounds, ChangeKind::Hit, Some(title)),
                Some(None) => (own.bounds, ChangeKind::Gained, Some(format!("false {title}"))),
                Some(Some(_)) | None => (own.bounds, ChangeKind::Same, None),
            });
        }
        drawn.sort_by_key(|(_, kind, _)| KEY.iter().position(|(listed, _)| listed == kind));
        Changes { scene: drawing::scene_of_changes(drawn), words: self.score().words, key: &KEY }
    }

    fn matches(&self) -> BoxMatches {
        let counts = |place: usize| self.truths[place].role == Role::Counted;
        let mut detections = Vec::new();
        for (detection, taken) in self.detections.kept.iter().zip(&self.taken) {
            let Some(taken) = taken else { continue };
            let bits = |is_counted| {
                let steps =
                    (0..IOU_STEPS).filter(|&step| taken[step].map(counts) == Some(is_counted));
                steps.map(|step| 1 << step).sum()
            };
            detections.push(MatchedBox {
                class: detection.class,
                score: detection.score,
                hits: bits(true),
                ignored: bits(false),
            });
        }
        let counted = self.truths.iter().filter(|own| own.role == Role::Counted);
        BoxMatches { truths: counted.map(|own| own.class).collect(), detections }
    }
}

/// At each overlap, a detection takes the free true box of its class that it overlaps most. It
/// takes one that does not count only if it finds none that does.
fn take(
    class: usize,
    xyxy: [f64; 4],
    truths: &[TrueBox],
    is_taken: &mut [[bool; IOU_STEPS]],
) -> [Option<usize>; IOU_STEPS] {
    let of_class = truths.iter().enumerate().filter(|(_, own)| own.class == class);
    let overlaps = Vec::from_iter(of_class.map(|(place, own)| (place, overlap(xyxy, own))));
    std::array::from_fn(|step| {
        let least = 0.5 + 0.05 * step as f64;
        let is_free = |place: usize| !is_taken[place][step] || truths[place].role == Role::Crowd;
        let rank =
            |&(place, overlap): &(usize, f64)| (truths[place].role == Role::Counted, overlap);
        let found = overlaps.iter().filter(|&&(place, overlap)| overlap >= least && is_free(place));
        let &(place, _) =
            found.reduce(|best, next| if rank(next) >= rank(best) { next } else { best })?;
        is_taken[place][step] = true;
        Some(place)
    })
}

/// Intersection over union. For a crowd, it is the share of the detection that lies inside.
fn overlap(own: [f64; 4], truth: &TrueBox) -> f64 {
    let area =
        |[left, top, right, bottom]: [f64; 4]| (right - left).max(0.0) * (bottom - top).max(0.0);
    let other = truth.xyxy;
    let shared = area([
        own[0].max(other[0]),
        own[1].max(other[1]),
        own[2].min(other[2]),
        own[3].min(other[3]),
    ]);
    shared / if truth.role == Role::Crowd { area(own) } else { area(own) + area(other) - shared }
}
