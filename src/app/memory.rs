//! One tensor of the last run, drawn to be pointed at.

use super::{Drawable, LiveResult};
use crate::error::{Error, Result};
use crate::postprocess::{colours, guess_layout};
use crate::tensor::{Grid, Tensor};
use crate::util::Shared;

#[derive(Clone, PartialEq)]
pub struct MemoryKey {
    pub result: Shared<LiveResult>,
    /// The name of an input or an output.
    pub name: String,
    /// The channel to draw, unless there are three.
    pub channel: usize,
}

pub struct MemoryMap {
    pub key: MemoryKey,
    /// `None` if the tensor is empty.
    pub drawn: Option<DrawnTensor>,
}

pub struct DrawnTensor {
    /// It covers the whole tensor, so a tensor with no rows and columns is wrapped into some.
    pub grid: Grid,
    pub drawable: Drawable,
    /// The same bytes with the channels taken to be at the other end.
    pub reshaped: Option<Drawable>,
}

impl MemoryMap {
    pub fn tensor(&self) -> Option<&Tensor> {
        self.key.result.tensor(&self.key.name)
    }

    pub(super) fn new(key: MemoryKey) -> Result<Self> {
        let MemoryKey { result, name, channel } = &key;
        let tensor =
            result.tensor(name).ok_or_else(|| Error::internal("a tensor that is not there"))?;
        let outcome = &result.outcome;
        let input_grid = outcome.preprocessed.input.grid;
        let grid = if *name == result.setup.preprocessor.input.tensor.name {
            Some(input_grid)
        } else if *name == outcome.output().name {
            Grid::of(tensor.shape(), outcome.postprocessed.layout.value())
        } else {
            Grid::of(tensor.shape(), guess_layout(tensor.shape(), input_grid).value())
        };
        let grid = grid
            .filter(|grid| grid.height > 1 && grid.width > 1)
            .or_else(|| Grid::wrapping(tensor.len()));
        let drawn =
            grid.map(|grid| DrawnTensor::new(&tensor.to_f32(), grid, *channel)).transpose()?;
        Ok(Self { key, drawn })
    }
}

impl DrawnTensor {
    fn new(values: &[f32], grid: Grid, channel: usize) -> Result<Self> {
        let draw = |grid: Grid| Drawable::of_image(colours::glance(grid.view(values), channel));
        let reshaped =
            (grid.channels > 1).then(|| draw(Grid { layout: grid.layout.other(), ..grid }));
        Ok(Self { grid, drawable: draw(grid)?, reshaped: reshaped.transpose()? })
    }
}
