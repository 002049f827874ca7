//! Detections as things to draw.

use image::RgbaImage;

use super::geometry::Point;
use super::prediction::{Detection, Detections};
use crate::postprocess::colours::{class_colour, image_by_rows, opaque};
use crate::postprocess::{Base, Overlay, Scene, skeleton};
use crate::preprocess::{Pixels, Raster, Size};
use crate::util::{Shared, text};

/// With more boxes than this, tags would hide the objects, so each class gets just one.
const MOST_TAGS: usize = 20;

pub fn scene(detections: &Detections, size: Size) -> Scene {
    let mut overlays = Vec::new();
    if detections.has_masks() {
        let instances = instance_map(detections, size);
        let colours: Vec<_> =
            detections.kept.iter().map(|kept| opaque(class_colour(kept.class))).collect();
        overlays.push(Overlay::Fill(Shared::new(painted(&instances, &colours, |_| true))));
        let edges = painted(&instances, &colours, |at| is_at_edge(&instances, at));
        overlays.push(Overlay::Outline(Shared::new(edges)));
    }
    // The best is drawn last, so that it lies on top, and no box runs through a tag.
    let worst_first = || detections.kept.iter().enumerate().rev();
    let point_threshold = detections.decoding.point_threshold.value();
    for (row, detection) in worst_first() {
        let points = detection.bounds.corners().into();
        let colour = class_colour(detection.class);
        overlays.push(Overlay::Path { points, is_closed: true, colour, row });
        overlays.extend(skeleton::overlays(&detection.keypoints, point_threshold, |_| row));
    }
    overlays.extend(worst_first().filter_map(|(row, _)| tag(detections, row)));
    Scene { base: Base::Picture, overlays }
}

fn tag(Detections { kept, labels, .. }: &Detections, row: usize) -> Option<Overlay> {
    let Detection { class, score, bounds, .. } = kept[row];
    let is_of_class = |other: &&Detection| other.class == class;
    let is_crowded = kept.len() > MOST_TAGS;
    if is_crowded && kept[..row].iter().any(|better| is_of_class(&better)) {
        return None;
    }
    let name = text::shortened(&labels.name(class), 24);
    let text = match kept.iter().filter(is_of_class).count() {
        count @ 2.. if is_crowded => format!("{name} · best of {count}"),
        _ => format!("{name} · {:.0}%", score * 100.0),
    };
    let higher = |a: Point, b: Point| if b[1] < a[1] { b } else { a };
    let at = bounds.corners().into_iter().reduce(higher)?;
    Some(Overlay::Tag { at, text, colour: class_colour(class), row })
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

fn painted(
    instances: &Raster<u16>,
    colours: &[[u8; 4]],
    is_painted: impl Fn([usize; 2]) -> bool + Sync,
) -> RgbaImage {
    image_by_rows(instances.size, |y, row| {
        for (x, &number) in instances.row(y).iter().enumerate() {
            if number > 0 && is_painted([x, y]) {
                row[x] = colours[usize::from(number) - 1];
            }
        }
    })
}

fn is_at_edge(instances: &Raster<u16>, [x, y]: [usize; 2]) -> bool {
    let Size { width, height } = instances.size;
    let reach = instances.size.longest_side().div_ceil(400);
    let around = [
        [x.saturating_sub(reach), y],
        [(x + reach).min(width - 1), y],
        [x, y.saturating_sub(reach)],
        [x, (y + reach).min(height - 1)],
    ];
    around.into_iter().any(|at| instances.pixel(at) != instances.pixel([x, y]))
}
