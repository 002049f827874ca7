//! Detections as things to draw.

use super::geometry::{Bounds, Point};
use super::prediction::{Detection, Detections};
use crate::postprocess::colours::Colour;
use crate::postprocess::{Areas, Base, ChangeKind, ClassColours, Overlay, Scene, skeleton};
use crate::preprocess::{Pixels, Raster, Size};
use crate::util::text;

/// With more boxes than this, tags would hide the objects, so each class gets just one.
const MOST_TAGS: usize = 20;
pub const LONGEST_NAME: usize = 24;

pub fn scene(detections: &Detections, size: Size, colours: &ClassColours) -> Scene {
    let mut overlays = Vec::new();
    if detections.has_masks() {
        let colours = detections.kept.iter().map(|kept| colours.of(kept.class)).collect();
        overlays = Areas::new(instance_map(detections, size), colours).into_overlays();
    }
    // The best is drawn last, so that it lies on top, and no box runs through a tag.
    let worst_first = || detections.kept.iter().enumerate().rev();
    let point_threshold = detections.decoding.point_threshold.value();
    for (row, detection) in worst_first() {
        let points = detection.bounds.corners().into();
        let colour = colours.of(detection.class);
        overlays.push(Overlay::Path { points, is_closed: true, colour, row });
        overlays.extend(skeleton::overlays(&detection.keypoints, point_threshold, |_| row));
    }
    overlays.extend(worst_first().filter_map(|(row, _)| tag(detections, row, colours)));
    Scene { base: Base::Picture, overlays }
}

fn tag(
    Detections { kept, labels, .. }: &Detections,
    row: usize,
    colours: &ClassColours,
) -> Option<Overlay> {
    let Detection { class, score, bounds, .. } = kept[row];
    let is_of_class = |other: &&Detection| other.class == class;
    let is_crowded = kept.len() > MOST_TAGS;
    if is_crowded && kept[..row].iter().any(|better| is_of_class(&better)) {
        return None;
    }
    let name = text::shortened(&labels.name(class), LONGEST_NAME);
    let text = match kept.iter().filter(is_of_class).count() {
        count @ 2.. if is_crowded => format!("{name} · best of {count}"),
        _ => labels.with_confidence(class, score, LONGEST_NAME),
    };
    Some(tag_on(bounds, text, colours.of(class), row))
}

/// Boxes in the colours of their changes, some with a tag. The first is drawn last, so that it lies
/// on top.
pub fn scene_of_changes(boxes: Vec<(Bounds, ChangeKind, Option<String>)>) -> Scene {
    let mut overlays = Vec::new();
    for (row, (bounds, kind, text)) in boxes.into_iter().enumerate().rev() {
        let colour = kind.colour();
        let points = bounds.corners().into();
        overlays.push(Overlay::Path { points, is_closed: true, colour, row });
        overlays.extend(text.map(|text| tag_on(bounds, text, colour, row)));
    }
    Scene { base: Base::Picture, overlays }
}

/// A tag on a box's highest corner.
fn tag_on(bounds: Bounds, text: String, colour: Colour, row: usize) -> Overlay {
    let corners = bounds.corners();
    let higher = |a: Point, b: Point| if b[1] < a[1] { b } else { a };
    Overlay::Tag { at: corners.into_iter().fold(corners[0], higher), text, colour, row }
}

/// A picture of grey numbers: 0 where there is no mask, 1 for the best box's, and so on.
pub fn instance_numbers(detections: &Detections) -> Pixels {
    let map = instance_map(detections, detections.picture);
    if detections.kept.len() > u8::MAX.into() {
        return Pixels::U16(map);
    }
    let levels = map.levels.into_iter().map(|number| number as u8).collect();
    Pixels::U8(Raster { size: map.size, channels: 1, levels })
}

/// Where masks overlap the smaller wins, so that a cup shows on its table.
fn instance_map(detections: &Detections, size: Size) -> Raster<u16> {
    let numbered = detections.kept.iter().zip(1_u16..);
    let mut masks: Vec<_> = numbered
        .filter_map(|(kept, number)| Some((number, kept.bounds.xyxy(), kept.mask.as_ref()?)))
        .collect();
    masks.sort_by(|(.., a), (.., b)| b.share.total_cmp(&a.share));
    let picture = detections.picture;
    let across = picture.width as f32 / size.width as f32;
    let down = picture.height as f32 / size.height as f32;
    Raster::from_rows(size, 1, |y, row| {
        let y = (y as f32 + 0.5) * down;
        for &(number, [left, top, right, bottom], mask) in &masks {
            if !(top..=bottom).contains(&y) {
                continue;
            }
            let columns = row.iter_mut().enumerate().take((right / across) as usize + 1);
            for (x, owner) in columns.skip((left / across) as usize) {
                if mask.covers([(x as f32 + 0.5) * across, y]) {
                    *owner = number;
                }
            }
        }
    })
}
