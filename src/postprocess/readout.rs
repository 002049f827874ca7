//! The raw values under the pointer, in words.

use crate::tensor::{Grid, Tensor};
use crate::util::text;

/// More channels than this are cut short.
const MOST_CHANNELS: usize = 4;

/// One cell's value in each of the first channels. There are none outside the grid.
pub fn values_at(tensor: &Tensor, grid: Grid, [x, y]: [usize; 2]) -> Vec<String> {
    if x >= grid.width || y >= grid.height {
        return Vec::new();
    }
    tensor.cell(grid, [x, y]).into_iter().take(MOST_CHANNELS).map(text::value).collect()
}

/// `x 10, y 20   R 0.5   G 0.2   B 0.1`
pub fn sentence(
    [x, y]: [usize; 2],
    values: impl IntoIterator<Item = (impl AsRef<str>, String)>,
) -> String {
    let values = values.into_iter().map(|(name, value)| format!("{} {value}", name.as_ref()));
    format!("x {x}, y {y}     {}", text::joined(values, "    "))
}
