//! Instance masks, each a mix of the model's prototypes that is cut to its box.

use ndarray::{Array2, ArrayView3, s};

use super::geometry::{Bounds, Point};
use crate::preprocess::Placement;

/// An area is measured at no more than so many places along each side.
const SAMPLES_PER_SIDE: usize = 256;

#[derive(Clone, Debug)]
pub struct InstanceMask {
    /// The logits of the prototypes' cells that the box touches.
    logits: Array2<f32>,
    /// The column and row of the first of those cells.
    origin: [usize; 2],
    /// The prototypes' cells for each pixel of the input, across and down.
    cells_per_pixel: [f64; 2],
    placement: Placement,
    /// In the upright picture's pixels.
    bounds: Bounds,
    /// How much of the picture it covers, from 0 to 1.
    pub share: f64,
}

impl InstanceMask {
    /// `prototypes` cover the input, and `bounds` lie within the picture.
    pub fn new(
        prototypes: ArrayView3<f32>,
        coefficients: &[f32],
        bounds: Bounds,
        placement: Placement,
    ) -> Self {
        let (_, height, width) = prototypes.dim();
        let input = placement.input.to_f64();
        let cells_per_pixel = [width as f64 / input[0], height as f64 / input[1]];
        let in_input = |at: Point| placement.input_from_picture(at.map(f64::from));
        let xyxy = bounds.map(|at| in_input(at).map(|at| at as f32)).xyxy();
        let [columns, rows] = [(0, width), (1, height)].map(|(axis, length)| {
            let cell = |at: f32| (f64::from(at) * cells_per_pixel[axis]) as usize;
            let first = cell(xyxy[axis]).saturating_sub(1).min(length - 1);
            first..cell(xyxy[axis + 2]).saturating_add(2).clamp(first + 1, length)
        });
        let origin = [columns.start, rows.start];
        let mut logits = Array2::zeros([rows.len(), columns.len()]);
        let touched = prototypes.slice(s![.., rows, columns]);
        for (plane, &coefficient) in touched.outer_iter().zip(coefficients) {
            logits.scaled_add(coefficient, &plane);
        }
        let mask = Self { logits, origin, cells_per_pixel, placement, bounds, share: 0.0 };
        let share = area_within(bounds, |at| mask.covers(at)) / placement.picture.pixels() as f64;
        Self { share, ..mask }
    }

    /// The logit at a point of the picture, enlarged bilinearly. `None` outside the box.
    pub fn logit(&self, at: Point) -> Option<f32> {
        if !self.bounds.surrounds(at, 0.0) {
            return None;
        }
        let in_input = self.placement.input_from_picture(at.map(f64::from));
        let lengths = [self.logits.ncols(), self.logits.nrows()];
        let [(left, right, across), (top, bottom, down)] = [0, 1].map(|axis| {
            let last = lengths[axis] - 1;
            let cell = in_input[axis] * self.cells_per_pixel[axis] - 0.5 - self.origin[axis] as f64;
            let cell = cell.clamp(0.0, last as f64);
            (cell as usize, (cell as usize + 1).min(last), cell.fract() as f32)
        });
        let along = |y| self.logits[[y, left]] * (1.0 - across) + self.logits[[y, right]] * across;
        Some(along(top) * (1.0 - down) + along(bottom) * down)
    }

    pub fn covers(&self, at: Point) -> bool {
        self.logit(at).is_some_and(|logit| logit > 0.0)
    }

    /// Intersection over union with another mask, whose point for each of this one's is `theirs`.
    pub fn iou(&self, other: &Self, theirs: impl Fn(Point) -> Point) -> f64 {
        let shared = area_within(self.bounds, |at| self.covers(at) && other.covers(theirs(at)));
        let both = (self.share + other.share) * self.placement.picture.pixels() as f64;
        if both > 0.0 { (shared / (both - shared)).min(1.0) } else { 1.0 }
    }
}

/// The area of the part of a box where something holds.
fn area_within(bounds: Bounds, holds: impl Fn(Point) -> bool) -> f64 {
    let [left, top, right, bottom] = bounds.xyxy();
    let places = |start: f32, end: f32| {
        let count = ((end - start).ceil() as usize).clamp(1, SAMPLES_PER_SIDE);
        (0..count).map(move |step| start + (end - start) * (step as f32 + 0.5) / count as f32)
    };
    let [columns, rows] = [places(left, right), places(top, bottom)];
    let all = columns.len() * rows.len();
    let inside = rows.flat_map(|y| columns.clone().map(move |x| [x, y])).filter(|&at| holds(at));
    f64::from(bounds.area()) * inside.count() as f64 / all as f64
}
