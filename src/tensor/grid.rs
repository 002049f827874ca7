use std::ops::Range;

use ndarray::ArrayView3;

use crate::util::choice::choice;

choice! {
    /// The order of a picture's values in memory.
    Layout {
        /// One whole plane for each channel, as PyTorch has it
        Nchw = ("nchw", "NCHW"),
        /// Each pixel's channels together, as TensorFlow and OpenCV have it
        Nhwc = ("nhwc", "NHWC"),
    }
}

impl Layout {
    #[must_use]
    pub fn other(self) -> Self {
        if self == Self::Nchw { Self::Nhwc } else { Self::Nchw }
    }
}

/// A flat run of values seen as rows and columns of cells with channels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub layout: Layout,
    pub channels: usize,
    pub height: usize,
    pub width: usize,
}

impl Grid {
    /// Reads the last three axes by `layout`, or two as one channel. Any before them must be 1.
    pub fn of(shape: &[usize], layout: Layout) -> Option<Self> {
        let (channels, height, width) = match (shape, layout) {
            (&[1, _, _, _, ..], _) => return Self::of(&shape[1..], layout),
            (&[height, width] | &[1, height, width], _) => (1, height, width),
            (&[channels, height, width], Layout::Nchw)
            | (&[height, width, channels], Layout::Nhwc) => (channels, height, width),
            _ => return None,
        };
        (channels * height * width > 0).then_some(Self { layout, channels, height, width })
    }

    /// Wraps a list into rows, as near to a square as its length divides.
    pub fn wrapping(count: usize) -> Option<Self> {
        let height = (1..=count.isqrt()).rfind(|&rows| count.is_multiple_of(rows))?;
        Some(Self { layout: Layout::Nchw, channels: 1, height, width: count / height })
    }

    pub fn shape(self) -> [usize; 3] {
        match self.layout {
            Layout::Nchw => [self.channels, self.height, self.width],
            Layout::Nhwc => [self.height, self.width, self.channels],
        }
    }

    /// Views the values by channel, row and column, whatever their order in memory.
    ///
    /// Values beyond the grid are left out, and there must not be too few.
    pub fn view<T>(self, values: &[T]) -> ArrayView3<'_, T> {
        let stored = ArrayView3::from_shape(self.shape(), values).expect("values fill their grid");
        match self.layout {
            Layout::Nchw => stored,
            Layout::Nhwc => stored.permuted_axes([2, 0, 1]),
        }
    }

    /// Copies the values into the other layout.
    pub fn transposed(self, values: &[f32]) -> Vec<f32> {
        let planes = self.view(values);
        let reordered = match self.layout {
            Layout::Nchw => planes.permuted_axes([1, 2, 0]),
            Layout::Nhwc => planes,
        };
        reordered.iter().copied().collect()
    }

    pub fn cells(self) -> usize {
        self.width * self.height
    }

    /// Returns the flat offset of one value. Cells are numbered row by row.
    pub fn offset(self, cell: usize, channel: usize) -> usize {
        match self.layout {
            Layout::Nchw => channel * self.cells() + cell,
            Layout::Nhwc => cell * self.channels + channel,
        }
    }

    /// Returns one channel's value in some cells. For a row, this is faster than slicing a view.
    pub fn run(
        self,
        values: &[f32],
        channel: usize,
        cells: Range<usize>,
    ) -> impl Iterator<Item = f32> + Clone {
        let from = values.get(self.offset(cells.start, channel)..).unwrap_or_default();
        from.iter().step_by(self.offset(1, 0)).take(cells.len()).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_become_grids() {
        let sizes = |shape: &[usize], layout| {
            Grid::of(shape, layout).map(|grid| [grid.channels, grid.height, grid.width])
        };
        assert_eq!(sizes(&[1, 32, 53, 8], Layout::Nhwc), Some([8, 32, 53]));
        assert_eq!(sizes(&[1, 32, 53, 8], Layout::Nchw), Some([32, 53, 8]));
        assert_eq!(sizes(&[1, 513, 257], Layout::Nhwc), Some([1, 513, 257]));
        assert_eq!(sizes(&[1, 1, 20, 30], Layout::Nhwc), Some([1, 20, 30]));
        assert_eq!(sizes(&[2, 3, 8, 8], Layout::Nchw), None);
        assert_eq!(sizes(&[2, 0], Layout::Nchw), None);
    }

    #[test]
    fn offsets_follow_the_layout() {
        let grid = |layout| Grid { layout, channels: 3, height: 386, width: 342 };
        let cell = 10 * 342 + 20;
        assert_eq!(grid(Layout::Nhwc).offset(cell, 2), (10 * 342 + 20) * 3 + 2);
        assert_eq!(grid(Layout::Nchw).offset(cell, 2), (2 * 386 + 10) * 342 + 20);
    }
}
