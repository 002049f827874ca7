//! How a GPU is to resize and normalize a picture, as plain tables that cross to the worker.

use serde::{Deserialize, Serialize};

use super::{DType, Layout, Tensor};
use crate::error::Result;

/// Makes RGB pixels at an input's size from those that a JPEG file stores. It goes with
/// [`taps_table`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resampling {
    /// The width and height that the file stores.
    pub stored: [usize; 2],
    /// The source is a part of those pixels, perhaps turned. This is the offset of its first one,
    /// and `steps` lead to the next across and down. All count pixels.
    pub origin: i32,
    pub steps: [i32; 2],
    pub source_height: usize,
    /// The width and height of the result.
    pub size: [usize; 2],
    /// Whether levels are rounded between the two directions, as Pillow does.
    pub rounds_between: bool,
    /// The colour of a column or a row that has no taps.
    pub pad: [u8; 3],
}

/// Packs the source positions and weights of each column and then each row into one int32 tensor.
///
/// It begins with where each one's taps start in it, and where the last one's end. A tap is a
/// position, followed by the bits of its weight.
pub fn taps_table(all: &[Vec<(usize, f32)>]) -> Result<Tensor> {
    let mut table = vec![0; all.len() + 1];
    for (position, taps) in all.iter().enumerate() {
        table[position] = table.len() as i32;
        table.extend(
            taps.iter().flat_map(|&(at, weight)| [at as i32, weight.to_bits().cast_signed()]),
        );
    }
    table[all.len()] = table.len() as i32;
    Tensor::from_values(vec![table.len()], &table)
}

/// An input that is made from pixels which are still on the GPU. It goes with a tensor of 3×256,
/// which has each channel's value for each level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeptInput {
    pub name: String,
    pub dtype: DType,
    pub shape: Vec<usize>,
    /// The worker's number for the pixels of each item of the batch.
    pub tickets: Vec<u64>,
    pub layout: Layout,
    pub is_bgr: bool,
}
