//! One tensor of the last run, drawn to be pointed at.

use image::DynamicImage;

use super::{Drawable, Session, Shown};
use crate::error::{Error, Result};
use crate::postprocess::{guess_layout, paint};
use crate::preprocess::Pixels;
use crate::tensor::{Grid, Layout, Tensor};
use crate::util::Shared;

/// A tensor by its name, and the channel to draw unless it has three.
pub type PlaneKey = (Shared<Shown>, String, usize);

pub struct Plane {
    pub key: PlaneKey,
    /// `None` if the tensor is empty.
    pub drawn: Option<Drawn>,
}

pub struct Drawn {
    /// It covers the whole tensor, so a tensor with no rows and columns is wrapped into some.
    pub grid: Grid,
    pub drawable: Drawable,
    /// The same bytes with the channels taken to be at the other end.
    pub reshaped: Option<Drawable>,
}

impl Plane {
    pub fn tensor(&self) -> Option<&Tensor> {
        self.key.0.tensor(&self.key.1)
    }

    fn new(key: PlaneKey) -> Result<Self> {
        let (shown, name, channel) = &key;
        let tensor =
            shown.tensor(name).ok_or_else(|| Error::internal("a tensor that is not there"))?;
        let (outcome, values) = (&shown.outcome, tensor.to_f32());
        let grid = match () {
            () if *name == shown.staged.preprocessor.input.tensor.name => {
                Some(outcome.preprocessed.input.grid)
            }
            () if *name == outcome.output().name => {
                Grid::of(tensor.shape(), outcome.answer.decoding.layout)
            }
            () => Grid::of(
                tensor.shape(),
                guess_layout(tensor.shape(), outcome.preprocessed.input.grid).0,
            ),
        };
        let grid =
            grid.filter(|grid| grid.height > 1 && grid.width > 1).or_else(|| wrapped(tensor.len()));
        let draw = |grid| {
            Drawable::of(&Shared::new(Pixels::from(DynamicImage::from(paint::glance(
                grid, &values, *channel,
            )))))
        };
        let drawn = |grid: Grid| {
            let other =
                (grid.channels > 1).then(|| draw(Grid { layout: grid.layout.other(), ..grid }));
            Ok::<_, Error>(Drawn { grid, drawable: draw(grid)?, reshaped: other.transpose()? })
        };
        Ok(Self { drawn: grid.map(drawn).transpose()?, key: key.clone() })
    }
}

/// As near to a square as the count divides.
fn wrapped(count: usize) -> Option<Grid> {
    let height = (1..=count.isqrt()).rfind(|&rows| count.is_multiple_of(rows))?;
    Some(Grid { layout: Layout::Nchw, channels: 1, height, width: count / height })
}

impl Session {
    /// The newest that has been drawn, which may still be of another tensor.
    pub fn plane(&mut self, name: &str, channel: usize) -> Option<Shared<Plane>> {
        let key = (self.pipeline.shown()?.clone(), name.to_owned(), channel);
        self.plane.follow(&self.jobs, key, |key, _, _| Plane::new(key));
        self.plane.latest().cloned()
    }
}
