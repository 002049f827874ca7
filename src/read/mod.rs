//! From output tensors to classes, a mask, an image or a plain tensor.

mod classes;
mod generated;
mod guess;
mod labels;
mod mask;
pub mod paint;
mod plain;
mod reading;
mod sheet;

pub use classes::{Classes, Ranked};
pub use generated::Generated;
pub use guess::ReadingGuess;
pub use labels::Labels;
pub use mask::{ClassMap, Mask};
pub use plain::Plain;
pub use reading::{Activation, ColourOrder, Reading, ReadingEdits, ValueRange, View};
pub use sheet::classes_sheet;

use crate::error::{Error, Result};
use crate::prepare::{InputTensor, Placement};
use crate::tensor::{Grid, Named, Stats, Tensor};
use crate::util::text;

/// What an output says.
#[derive(Debug)]
pub enum Content {
    Classes(Classes),
    Mask(Mask),
    Image(Generated),
    Tensor(Plain),
}

/// One output, read.
#[derive(Debug)]
pub struct Answer {
    /// Its position among the outputs.
    pub output: usize,
    pub stats: Stats,
    pub guess: ReadingGuess,
    pub reading: Reading,
    pub content: Result<Content>,
}

impl Answer {
    /// Fails only if there is no such output. A view that does not suit it is an error in
    /// `content`, so that the reading is still there to be changed.
    pub fn read(
        outputs: &[Named],
        edits: &ReadingEdits,
        input: &InputTensor,
        placement: &Placement,
    ) -> Result<Self> {
        let output = guess::choose_output(outputs, edits, input)?;
        let Named { name, tensor } = &outputs[output];
        let values = tensor.to_f32();
        let stats = Stats::of(&values);
        let guess = ReadingGuess::new(tensor, &values, &stats, edits, input);
        let reading = guess.reading.with(edits);
        let grid = || {
            let is_row = matches!(tensor.shape(), [1, _]);
            let grid = Grid::of(tensor.shape(), reading.layout).filter(|_| !is_row);
            grid.ok_or("it has no rows and columns".to_owned())
        };
        let content = match reading.view {
            View::Classes => Classes::read(tensor.shape(), &values, &reading).map(Content::Classes),
            View::Mask => grid()
                .and_then(|grid| Mask::read(grid, &values, &reading, placement))
                .map(Content::Mask),
            View::Image => {
                grid().and_then(|grid| Generated::read(grid, &values, &reading)).map(Content::Image)
            }
            View::Tensor => Ok(Content::Tensor(Plain::read(tensor.shape(), &values, &reading))),
        };
        let content = content.map_err(|why| unsuited(name, tensor, reading.view, &why));
        Ok(Self { output, stats, guess, reading, content })
    }
}

fn unsuited(name: &str, tensor: &Tensor, view: View, why: &str) -> Error {
    let shape = text::shape(tensor.shape());
    Error::new(
        format!("The {view} view cannot show \"{name}\" ({shape}): {why}."),
        "Choose another view, layout or output. The tensor view shows anything.",
    )
}
