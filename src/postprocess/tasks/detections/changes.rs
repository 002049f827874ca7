//! The boxes that were lost, gained or moved between two results for one picture.

use std::ptr;

use super::prediction::{Detection, Detections};
use super::{comparing, drawing};
use crate::postprocess::{ChangeKind, Changes};

/// A matched box has moved if it overlaps its counterpart by less than this.
const MOVED_BELOW: f32 = 0.9;
const KEY: [(ChangeKind, &str); 4] = [
    (ChangeKind::Lost, "Lost"),
    (ChangeKind::Gained, "Gained"),
    (ChangeKind::Altered, "Moved (IoU under 0.9)"),
    (ChangeKind::Same, "In place, or where it was"),
];

pub fn between(reference: &Detections, own: &Detections) -> Changes {
    let pairs = comparing::matches(&own.kept, &reference.kept);
    let is_matched = |detection: &&Detection| {
        pairs.iter().any(|&(own, theirs)| ptr::eq(own, *detection) || ptr::eq(theirs, *detection))
    };
    let lost = Vec::from_iter(reference.kept.iter().filter(|theirs| !is_matched(theirs)));
    let gained = Vec::from_iter(own.kept.iter().filter(|own| !is_matched(own)));
    let (moved, in_place): (Vec<_>, Vec<_>) = pairs
        .iter()
        .copied()
        .partition(|(own, theirs)| own.bounds.iou(theirs.bounds) < MOVED_BELOW);

    let tagged = |detection: &Detection, kind: ChangeKind, verb: &str| {
        let Detection { class, score, bounds, .. } = *detection;
        let title = own.labels.with_confidence(class, score, drawing::LONGEST_NAME);
        (bounds, kind, Some(format!("{verb} {title}")))
    };
    let mut drawn = Vec::new();
    drawn.extend(lost.iter().map(|theirs| tagged(theirs, ChangeKind::Lost, "lost")));
    drawn.extend(gained.iter().map(|own| tagged(own, ChangeKind::Gained, "gained")));
    drawn.extend(moved.iter().map(|(own, _)| tagged(own, ChangeKind::Altered, "moved")));
    drawn.extend(moved.iter().map(|(_, theirs)| (theirs.bounds, ChangeKind::Same, None)));
    drawn.extend(in_place.iter().map(|(own, _)| (own.bounds, ChangeKind::Same, None)));

    let [lost, gained, moved, in_place] = [lost.len(), gained.len(), moved.len(), in_place.len()];
    let words = format!("{lost} lost, {gained} gained, {moved} moved, {in_place} in place");
    Changes { scene: drawing::scene_of_changes(drawn), words, key: &KEY }
}
