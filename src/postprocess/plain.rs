//! Any tensor, one plane at a time.

use serde::{Deserialize, Serialize};

use crate::tensor::{Layout, Stats, histogram};
use crate::util::choice::choice;

const HISTOGRAM_BINS: usize = 64;

choice! {
    ColourMap {
        /// Dark blue to yellow
        Viridis = ("viridis", "Viridis"),
        /// Black through red to pale yellow, which suits depth
        Magma = ("magma", "Magma"),
        /// Black to white
        Grey = ("grey", "Grey"),
        /// Blue below the middle of the range, and red above it
        Diverging = ("diverging", "Signed"),
    }
}

/// Which two axes are drawn, and where the others stand.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    /// Of a shape that has been given at least two axes, by ones in front.
    pub rows: usize,
    pub columns: usize,
    pub at: Vec<usize>,
}

impl Slice {
    pub fn at_least_two_axes(shape: &[usize]) -> Vec<usize> {
        [&vec![1; 2_usize.saturating_sub(shape.len())], shape].concat()
    }

    pub(super) fn guess(shape: &[usize], layout: Layout) -> Self {
        let shape = Self::at_least_two_axes(shape);
        let has_channels_last =
            layout == Layout::Nhwc && shape.len() >= 3 && shape[..shape.len() - 2] != [1];
        let columns = shape.len() - 1 - usize::from(has_channels_last);
        Self { rows: columns - 1, columns, at: vec![0; shape.len()] }
    }

    pub fn suits(&self, rank: usize) -> bool {
        self.at.len() == rank && self.rows != self.columns && self.rows.max(self.columns) < rank
    }
}

#[derive(Debug)]
pub struct Plain {
    pub width: usize,
    pub height: usize,
    /// Row by row.
    pub plane: Vec<f32>,
    pub stats: Stats,
    /// Over the plane's own range.
    pub histogram: Vec<u32>,
    /// The values at the two ends of the colour map.
    pub ends: [f32; 2],
    pub colour_map: ColourMap,
    /// The flat offset of the first cell, and the steps to the next column and row.
    start: usize,
    steps: [usize; 2],
}

impl Plain {
    pub(super) fn read(shape: &[usize], values: &[f32], decoding: &super::Decoding) -> Self {
        let (shape, Slice { rows, columns, at }) =
            (Slice::at_least_two_axes(shape), &decoding.slice);
        let step = |axis: usize| shape[axis + 1..].iter().product::<usize>();
        let others = (0..shape.len()).filter(|axis| axis != rows && axis != columns);
        let start =
            others.map(|axis| at[axis].min(shape[axis].saturating_sub(1)) * step(axis)).sum();
        let (width, height, steps) = (shape[*columns], shape[*rows], [step(*columns), step(*rows)]);
        let mut plane = Vec::new();
        for y in (0..height).filter(|_| !values.is_empty()) {
            plane.extend((0..width).map(|x| values[start + x * steps[0] + y * steps[1]]));
        }

        let stats = Stats::of(&plane);
        let reach = stats.min.abs().max(stats.max.abs());
        let natural = if decoding.colour_map == ColourMap::Diverging {
            [-reach, reach]
        } else {
            [stats.min, stats.max]
        };
        let histogram = histogram(plane.iter().copied(), [stats.min, stats.max], HISTOGRAM_BINS);
        let (ends, colour_map) = (decoding.ends.unwrap_or(natural), decoding.colour_map);
        Self { width, height, plane, stats, histogram, ends, colour_map, start, steps }
    }

    /// Where a cell is in the tensor.
    pub fn offset(&self, [x, y]: [usize; 2]) -> usize {
        self.start + x * self.steps[0] + y * self.steps[1]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::postprocess::Decoding;

    fn plane(shape: &[usize], slice: Slice) -> Vec<f32> {
        let values: Vec<f32> =
            (0..shape.iter().product()).map(|offset: usize| offset as f32).collect();
        Plain::read(shape, &values, &Decoding { slice, ..Decoding::default() }).plane
    }

    #[test]
    fn any_two_axes_can_be_drawn_at_any_place_of_the_rest() {
        assert_eq!(
            plane(&[2, 2, 3], Slice { rows: 2, columns: 0, at: vec![0, 1, 0] }),
            [3.0, 9.0, 4.0, 10.0, 5.0, 11.0]
        );
        assert_eq!(
            plane(&[1, 2, 2, 3], Slice::guess(&[1, 2, 2, 3], Layout::Nhwc)),
            [0.0, 3.0, 6.0, 9.0]
        );
        for shape in [&[][..], &[3], &[2, 0], &[0, 2, 2]] {
            assert_eq!(
                plane(shape, Slice::guess(shape, Layout::Nchw)).len(),
                shape.iter().product::<usize>()
            );
        }
    }
}
