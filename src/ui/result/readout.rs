//! The raw values under the pointer, in words.

use crate::tensor::{Grid, Tensor};
use crate::util::text;

/// More channels than this are cut short.
const MOST_CHANNELS: usize = 4;

/// One cell's value in each of the first channels.
pub fn values_at(tensor: &Tensor, grid: Grid, [x, y]: [usize; 2]) -> Vec<String> {
    let value = |channel| text::value(tensor.get(grid.offset(y * grid.width + x, channel)));
    (0..grid.channels.min(MOST_CHANNELS)).map(value).collect()
}

/// `x 10, y 20   R 0.5   G 0.2   B 0.1`
pub fn sentence<'a>(
    [x, y]: [usize; 2],
    values: impl IntoIterator<Item = (&'a str, String)>,
) -> String {
    let values = values.into_iter().map(|(name, value)| format!("{name} {value}"));
    format!("x {x}, y {y}     {}", text::joined(values, "    "))
}
