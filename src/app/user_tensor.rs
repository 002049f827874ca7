//! A tensor that the user saved from their own program.

use image::{Rgba, RgbaImage};

use crate::error::Result;
use crate::preprocess::{PictureSource, Size};
use crate::tensor::{DType, Grid, Layout, Named, Saved, Tensor};
use crate::util::Shared;

/// A saved batch is shown item by item, as far as this.
const MOST_ITEMS: usize = 64;
const BLANK_SIZE: Size = Size::new(640, 640);
const BLANK_COLOUR: Rgba<u8> = Rgba([64, 64, 64, 255]);

pub struct UserTensor {
    pub saved: Shared<Saved>,
    /// Whether the Result page shows it, in place of the model's output.
    pub is_on_show: bool,
    as_outputs: SavedOutputs,
}

/// Saved arrays, as if a model had just given them.
pub struct SavedOutputs {
    pub outputs: Shared<Vec<Named>>,
    /// The size of the largest, if it has rows and columns.
    pub size: Option<Size>,
    /// A picture to lay them over when there is no other.
    pub blank: PictureSource,
}

impl UserTensor {
    pub(super) fn new(saved: Saved) -> Result<Self> {
        let mut outputs = Vec::new();
        for Named { name, tensor } in &saved.arrays {
            if let &[items @ 2..=MOST_ITEMS, _, _, _] = tensor.shape() {
                for item in 0..items {
                    outputs.push(Named {
                        name: format!("{name}[{item}]"),
                        tensor: tensor.batch_item(item)?,
                    });
                }
            } else {
                let floats = tensor.reinterpreted(DType::Float32).filter(|_| saved.is_raw_bytes);
                outputs.push(Named {
                    name: name.clone(),
                    tensor: floats.unwrap_or_else(|| tensor.clone()),
                });
            }
        }
        let largest = outputs.iter().max_by_key(|output| output.tensor.len());
        let size = largest.and_then(|output| sides_of(&output.tensor));
        let Size { width, height } = size.unwrap_or(BLANK_SIZE);
        let image = Shared::new(RgbaImage::from_pixel(width as u32, height as u32, BLANK_COLOUR));
        let blank = PictureSource::Pasted { number: 0, image };
        let as_outputs = SavedOutputs { outputs: Shared::new(outputs), size, blank };
        Ok(Self { saved: Shared::new(saved), is_on_show: false, as_outputs })
    }

    pub(super) fn outputs_on_show(&self) -> Option<&SavedOutputs> {
        self.is_on_show.then_some(&self.as_outputs)
    }
}

/// With no input to go by, the channels are the shorter end, and a table of boxes is far from
/// square.
fn sides_of(tensor: &Tensor) -> Option<Size> {
    let grids = [Layout::Nchw, Layout::Nhwc]
        .into_iter()
        .filter_map(|layout| Grid::of(tensor.shape(), layout));
    let grid = grids.min_by_key(|grid| grid.channels)?;
    let size = Size::new(grid.width, grid.height);
    (size.longest_side() <= 8 * grid.width.min(grid.height)).then_some(size)
}
