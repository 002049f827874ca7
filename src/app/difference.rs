//! A map of where two tensors differ.

use ndarray::{Axis, Zip};

use super::Drawable;
use crate::postprocess::colours::ColourMap;
use crate::preprocess::{InputTensor, Size};
use crate::session::Outcome;
use crate::tensor::{Grid, Tensor};

/// The largest difference among each cell's channels, from black for none to bright for `largest`.
pub struct Difference {
    pub drawable: Drawable,
    pub cells: Size,
    pub largest: f32,
}

impl Difference {
    pub(super) fn of_inputs(pair: [&InputTensor; 2]) -> Option<Self> {
        Self::new(pair.map(|input| (&input.tensor, input.grid)))
    }

    pub(super) fn of_outputs(pair: [&Outcome; 2]) -> Option<Self> {
        let [a, b] = pair
            .map(|outcome| Some((&outcome.output().tensor, outcome.prediction().ok()?.grid()?)));
        Self::new([a?, b?])
    }

    /// `None` unless the two have the same cells and channels, in whichever layouts.
    fn new([(a, a_grid), (b, b_grid)]: [(&Tensor, Grid); 2]) -> Option<Self> {
        let [a, b] = [a, b].map(Tensor::to_f32);
        let [a, b] = [a_grid.view(&a), b_grid.view(&b)];
        if a.dim() != b.dim() {
            return None;
        }
        // A NaN counts as larger than any number, so that it shows.
        let cells = Zip::from(a.lanes(Axis(0))).and(b.lanes(Axis(0))).map_collect(|a, b| {
            a.iter().zip(&b).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap_or(0.0)
        });
        let largest = cells.iter().copied().filter(|cell| cell.is_finite()).fold(0.0, f32::max);
        let drawable =
            Drawable::of_image(ColourMap::Magma.paint(cells.view(), [0.0, largest])).ok()?;
        Some(Self { drawable, cells: Size::new(a_grid.width, a_grid.height), largest })
    }
}
