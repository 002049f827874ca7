//! Upright and rotated boxes: how much they overlap, and keeping the best.

pub type Point = [f32; 2];

/// The most that go into NMS, whose time grows with their square.
const MOST_CANDIDATES: usize = 5000;
const MOST_DETECTIONS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bounds {
    /// Left, top, right and bottom.
    Upright([f32; 4]),
    /// The corners, in order around the box.
    Rotated([Point; 4]),
}

/// A row that has passed the threshold.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// The model's own class number.
    pub class: usize,
    pub score: f32,
    pub bounds: Bounds,
    pub row: usize,
}

impl Bounds {
    /// An upright box turned about its centre, clockwise on the screen.
    pub fn rotated(xyxy: [f32; 4], radians: f32) -> Self {
        let upright = Self::Upright(xyxy);
        let [centre_x, centre_y] = upright.centre();
        let (sin, cos) = radians.sin_cos();
        Self::Rotated(upright.corners().map(|[x, y]| {
            let [x, y] = [x - centre_x, y - centre_y];
            [centre_x + x * cos - y * sin, centre_y + x * sin + y * cos]
        }))
    }

    /// The box with its corners moved. An upright one stays so, even if that flips it.
    #[must_use]
    pub fn map(self, moved: impl Fn(Point) -> Point) -> Self {
        let corners = Self::Rotated(self.corners().map(moved));
        if let Self::Upright(_) = self { Self::Upright(corners.xyxy()) } else { corners }
    }

    pub fn corners(self) -> [Point; 4] {
        match self {
            Self::Upright([left, top, right, bottom]) => {
                [[left, top], [right, top], [right, bottom], [left, bottom]]
            }
            Self::Rotated(corners) => corners,
        }
    }

    /// Left, top, right and bottom of the upright box that encloses it.
    pub fn xyxy(self) -> [f32; 4] {
        match self {
            Self::Upright(xyxy) => xyxy,
            Self::Rotated([[x, y], others @ ..]) => {
                others.into_iter().fold([x, y, x, y], |[left, top, right, bottom], [x, y]| {
                    [left.min(x), top.min(y), right.max(x), bottom.max(y)]
                })
            }
        }
    }

    pub fn centre(self) -> Point {
        let [left, top, right, bottom] = self.xyxy();
        [left.midpoint(right), top.midpoint(bottom)]
    }

    pub fn is_finite(self) -> bool {
        self.corners().as_flattened().iter().all(|at| at.is_finite())
    }

    pub fn area(self) -> f32 {
        match self {
            Self::Upright([left, top, right, bottom]) => {
                (right - left).max(0.0) * (bottom - top).max(0.0)
            }
            Self::Rotated(corners) => signed_area(&corners).abs(),
        }
    }

    /// Whether a point is in the enclosing box, once that has grown by `margin` on each side.
    pub fn surrounds(self, [x, y]: Point, margin: f32) -> bool {
        let [left, top, right, bottom] = self.xyxy();
        (left - margin..=right + margin).contains(&x)
            && (top - margin..=bottom + margin).contains(&y)
    }

    /// The part of the enclosing box that lies in an upright one.
    #[must_use]
    pub fn cut_to(self, [left, top, right, bottom]: [f32; 4]) -> Self {
        let own = self.xyxy();
        Self::Upright([own[0].max(left), own[1].max(top), own[2].min(right), own[3].min(bottom)])
    }

    /// Intersection over union.
    pub fn iou(self, other: Self) -> f32 {
        let enclosed = self.cut_to(other.xyxy()).area();
        let shared = match (self, other) {
            _ if enclosed <= 0.0 => return 0.0,
            (Self::Upright(_), Self::Upright(_)) => enclosed,
            _ if self == other => return 1.0,
            _ => shared_area(self.corners(), other.corners()),
        };
        (shared / (self.area() + other.area() - shared).max(f32::MIN_POSITIVE)).min(1.0)
    }
}

/// Non-maximum suppression within each class. Returns the best first.
pub fn suppress(mut candidates: Vec<Candidate>, most_overlap: f32) -> Vec<Candidate> {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut kept: Vec<Candidate> = Vec::new();
    for candidate in candidates.into_iter().take(MOST_CANDIDATES) {
        let covers = |better: &Candidate| {
            better.class == candidate.class && better.bounds.iou(candidate.bounds) > most_overlap
        };
        if kept.len() < MOST_DETECTIONS && !kept.iter().any(covers) {
            kept.push(candidate);
        }
    }
    kept
}

/// Clips one convex polygon by each side of another, as Sutherland and Hodgman do.
fn shared_area(subject: [Point; 4], clip: [Point; 4]) -> f32 {
    let winding = signed_area(&clip).signum();
    let mut polygon = subject.to_vec();
    for (start, end) in sides(&clip) {
        let depth = |point| winding * cross(start, end, point);
        let mut inside = Vec::new();
        for (from, to) in sides(&polygon) {
            if depth(from) >= 0.0 {
                inside.push(from);
            }
            if (depth(from) >= 0.0) != (depth(to) >= 0.0) {
                let along = depth(from) / (depth(from) - depth(to));
                inside.push([0, 1].map(|axis| from[axis] + along * (to[axis] - from[axis])));
            }
        }
        polygon = inside;
    }
    signed_area(&polygon).abs()
}

fn sides(polygon: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    polygon.iter().copied().zip(polygon.iter().copied().cycle().skip(1))
}

fn signed_area(polygon: &[Point]) -> f32 {
    sides(polygon).map(|(from, to)| cross(polygon[0], from, to)).sum::<f32>() / 2.0
}

fn cross(origin: Point, a: Point, b: Point) -> f32 {
    (a[0] - origin[0]) * (b[1] - origin[1]) - (a[1] - origin[1]) * (b[0] - origin[0])
}

#[cfg(test)]
mod tests {
    use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4};

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn rotated_boxes_overlap_by_their_own_areas() {
        let iou = |xyxy, a, b| Bounds::rotated(xyxy, a).iou(Bounds::rotated(xyxy, b));
        // A square and itself turned by 45° share a regular octagon.
        assert!((iou([0.0, 0.0, 8.0, 8.0], 0.0, FRAC_PI_4) - FRAC_1_SQRT_2).abs() < 1e-5);
        // Two bars of 10×2 that cross share 2×2, though their enclosing boxes are the same.
        assert!((iou([0.0, 4.0, 10.0, 6.0], FRAC_PI_4, -FRAC_PI_4) - 4.0 / 36.0).abs() < 1e-5);
    }

    proptest! {
        #![proptest_config(crate::util::seeded())]

        #[test]
        fn turning_or_mirroring_both_boxes_keeps_their_overlap(
            numbers in prop::array::uniform2(prop::array::uniform4(1.0..50.0_f32)),
            radians in -FRAC_PI_2..FRAC_PI_2,
        ) {
            let [a, b] = numbers.map(|[x, y, w, h]| Bounds::Upright([x, y, x + w, y + h]));
            let (sin, cos) = radians.sin_cos();
            let moved = |[x, y]: Point| [y * sin - x * cos, x * sin + y * cos];
            let [turned_a, turned_b] = [a, b].map(|own| Bounds::Rotated(own.corners()).map(moved));
            prop_assert!((turned_a.iou(turned_b) - a.iou(b)).abs() < 1e-3);
        }
    }
}
