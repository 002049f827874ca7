//! One plane of a tensor of any rank.

use ndarray::{ArrayView2, ArrayViewD, Axis};
use serde::{Deserialize, Serialize};

use crate::tensor::Layout;

/// Which two axes are drawn, and where the others stand. It counts the axes of
/// [`Slice::at_least_two_axes`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    pub rows: usize,
    pub columns: usize,
    pub at: Vec<usize>,
}

impl Slice {
    /// A scalar or a list gets axes of 1 in front.
    pub fn at_least_two_axes(shape: &[usize]) -> Vec<usize> {
        [&vec![1; 2_usize.saturating_sub(shape.len())], shape].concat()
    }

    /// The plane of the first channel.
    pub(super) fn first(shape: &[usize], layout: Layout) -> Self {
        let has_channels_last =
            layout == Layout::Nhwc && shape.len() >= 3 && shape[..shape.len() - 2] != [1];
        let columns = shape.len() - 1 - usize::from(has_channels_last);
        Self { rows: columns - 1, columns, at: vec![0; shape.len()] }
    }

    pub fn suits(&self, rank: usize) -> bool {
        self.at.len() == rank && self.rows != self.columns && self.rows.max(self.columns) < rank
    }

    /// The index in the tensor of one cell of the plane. A place beyond an axis is taken as its
    /// last.
    pub(super) fn index(&self, shape: &[usize], [x, y]: [usize; 2]) -> Vec<usize> {
        let mut index: Vec<_> =
            self.at.iter().zip(shape).map(|(&at, length)| at.min(length - 1)).collect();
        index[self.rows] = y;
        index[self.columns] = x;
        index
    }

    /// The tensor must not be empty.
    pub(super) fn of<'a>(&self, mut tensor: ArrayViewD<'a, f32>) -> ArrayView2<'a, f32> {
        let corner = self.index(tensor.shape(), [0, 0]);
        // The last axis goes first, so that the numbers of the others stay as they are.
        for (axis, at) in corner.into_iter().enumerate().rev() {
            if axis != self.rows && axis != self.columns {
                tensor = tensor.index_axis_move(Axis(axis), at);
            }
        }
        let plane: ArrayView2<f32> = tensor.into_dimensionality().expect("two axes are left");
        if self.rows < self.columns { plane } else { plane.reversed_axes() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plane(shape: &[usize], slice: &Slice) -> Vec<f32> {
        let values: Vec<f32> =
            (0..shape.iter().product()).map(|offset: usize| offset as f32).collect();
        slice.of(ArrayViewD::from_shape(shape, &values).unwrap()).iter().copied().collect()
    }

    #[test]
    fn any_two_axes_can_be_drawn_at_any_place_of_the_rest() {
        let turned = Slice { rows: 2, columns: 0, at: vec![0, 1, 0] };
        assert_eq!(plane(&[2, 2, 3], &turned), [3.0, 9.0, 4.0, 10.0, 5.0, 11.0]);
        let first_channel = Slice::first(&[1, 2, 2, 3], Layout::Nhwc);
        assert_eq!(plane(&[1, 2, 2, 3], &first_channel), [0.0, 3.0, 6.0, 9.0]);
    }
}
