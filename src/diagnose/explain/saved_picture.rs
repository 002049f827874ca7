//! A picture that a program has saved of a model's output.

use super::Difference;
use super::regression::{Regression, residual};
use crate::preprocess::{Picture, Pixels};
use crate::tensor::{Grid, Layout, Tensor};
use crate::util::text;

/// Clamping and JPEG leave less than this between an output and its picture.
const MAX_RESIDUAL: f64 = 0.05;

/// Names a picture that holds a planar output's values in the order of their memory. Its scale is
/// the program's own affair.
pub fn explain_saved_picture(name: &str, picture: &Picture, output: &Tensor) -> Option<Difference> {
    let Pixels::U8(raster) = &*picture.pixels else { return None };
    let grid = Grid::of(output.shape(), Layout::Nchw).filter(|grid| grid.channels == 3)?;
    if raster.channels != 3 || raster.levels.len() != output.len() {
        return None;
    }
    let unexplained = |values: &[f32]| {
        let by_order = [[0, 1, 2], [2, 1, 0]].map(|order| {
            let mut line = Regression::default();
            for (at, &value) in values.iter().enumerate() {
                line.add(value, raster.levels[at / 3 * 3 + order[at % 3]].into());
            }
            residual(&[line])
        });
        by_order[0].min(by_order[1])
    };
    let values = output.to_f32();
    let reshaped = unexplained(&values);
    let transposed = unexplained(&grid.transposed(&values));
    let shape = text::shape(&grid.shape());
    let message = format!(
        "Your program saved {name} from the output reshaped, not transposed, which gives a 3×3 \
         grid of grey copies. The values lie as {shape}: use transpose(1, 2, 0)."
    );
    (reshaped < MAX_RESIDUAL && transposed > 4.0 * reshaped.max(0.01))
        .then(|| Difference::new("layout", message))
}
