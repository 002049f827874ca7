//! One way to see flat values as a batch of pictures.

use ndarray::ArrayView3;

use crate::preprocess::Size;
use crate::tensor::Grid;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometry {
    /// The size of the batch.
    pub items: usize,
    /// The item that may show the picture.
    pub item: usize,
    /// The grid has the picture's own width and height, even where they are stored swapped.
    pub grid: Grid,
    /// Whether the picture is stored column by column, as `transpose(2, 1, 0)` leaves it.
    pub is_transposed: bool,
}

impl Geometry {
    pub fn size(&self) -> Size {
        Size::new(self.grid.width, self.grid.height)
    }

    pub fn item_len(&self) -> usize {
        self.grid.cells() * self.grid.channels
    }

    /// Views the item's values by channel, and by the picture's row and column.
    pub fn view<'a>(&self, values: &'a [f32]) -> ArrayView3<'a, f32> {
        let item = &values[self.item * self.item_len()..];
        if self.is_transposed {
            let stored = Grid { width: self.grid.height, height: self.grid.width, ..self.grid };
            stored.view(item).permuted_axes([0, 2, 1])
        } else {
            self.grid.view(item)
        }
    }
}
