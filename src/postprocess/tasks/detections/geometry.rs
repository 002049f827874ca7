//! Boxes as left, top, right and bottom: getting them, moving them, and keeping the best.

use super::{BoxForm, BoxUnits, Detection};
use crate::preprocess::{Placement, Size};

/// The most that go into NMS, whose time grows with their square.
const MOST_CANDIDATES: usize = 5000;
const MOST_DETECTIONS: usize = 1000;

/// The column, row and stride of an anchor. Anchors run row by row, the finest map first.
pub fn cell_of(mut anchor: usize, strides: &[usize], input: Size) -> [f32; 3] {
    for &stride in strides {
        let map = input.map(|side| side.div_ceil(stride));
        if anchor < map.pixels() {
            return [anchor % map.width, anchor / map.width, stride].map(|number| number as f32);
        }
        anchor -= map.pixels();
    }
    [f32::NAN; 3]
}

/// `cell` gives the row's [`cell_of`], and is called only if the form needs it.
pub fn corners([a, b, c, d]: [f32; 4], form: BoxForm, cell: impl FnOnce() -> [f32; 3]) -> [f32; 4] {
    let around = |x: f32, y: f32, width: f32, height: f32| {
        [x - width / 2.0, y - height / 2.0, x + width / 2.0, y + height / 2.0]
    };
    match form {
        BoxForm::Centre => around(a, b, c, d),
        BoxForm::Corners => [a, b, c, d],
        BoxForm::CornersYFirst => [b, a, d, c],
        BoxForm::CornerAndSize => [a, b, a + c, b + d],
        BoxForm::Grid => {
            let [column, row, stride] = cell();
            around(column + a, row + b, c.exp(), d.exp()).map(|side| side * stride)
        }
    }
}

/// The box in the upright picture's pixels, cut to its edges. `None` if nothing of it is left.
pub fn on_picture(xyxy: [f32; 4], units: BoxUnits, placement: &Placement) -> Option<[f32; 4]> {
    let input = placement.input.to_f64();
    let picture = placement.picture.to_f64();
    let [[x1, y1], [x2, y2]] = [[xyxy[0], xyxy[1]], [xyxy[2], xyxy[3]]].map(|corner| {
        let corner = corner.map(f64::from);
        let corner = placement.picture_from_input(match units {
            BoxUnits::Input => corner,
            BoxUnits::Normalized => [corner[0] * input[0], corner[1] * input[1]],
            BoxUnits::Picture => placement.input_from_source(corner),
        });
        [0, 1].map(|axis| corner[axis].clamp(0.0, picture[axis]) as f32)
    });
    let xyxy = [x1.min(x2), y1.min(y2), x1.max(x2), y1.max(y2)];
    (area(xyxy) > 0.0).then_some(xyxy)
}

/// Non-maximum suppression within each class. Returns the best first.
pub fn suppress(mut candidates: Vec<Detection>, most_overlap: f32) -> Vec<Detection> {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut kept: Vec<Detection> = Vec::new();
    for candidate in candidates.into_iter().take(MOST_CANDIDATES) {
        let covers = |better: &Detection| {
            better.class == candidate.class && iou(better.xyxy, candidate.xyxy) > most_overlap
        };
        if kept.len() < MOST_DETECTIONS && !kept.iter().any(covers) {
            kept.push(candidate);
        }
    }
    kept
}

/// Intersection over union.
pub fn iou(a: [f32; 4], b: [f32; 4]) -> f32 {
    let shared = area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
    (shared / (area(a) + area(b) - shared)).min(1.0)
}

fn area([left, top, right, bottom]: [f32; 4]) -> f32 {
    (right - left).max(0.0) * (bottom - top).max(0.0)
}
