//! A detector's outputs as one array, with a row for each box. Outputs for the same boxes are
//! joined side by side, and those for each stride are stacked, the finest first.

use ndarray::{Array2, CowArray, Ix2, s};
use serde::Serialize;

use crate::tensor::{Layout, Named, Tensor};
use crate::util::text;

/// The outputs that the rows are joined from. They hold for an input of any size.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Sources {
    /// From top to bottom, each with its parts from left to right.
    pub blocks: Vec<Vec<Part>>,
    /// The output that says how many rows are in use.
    pub count: Option<String>,
    pub prototypes: Option<Prototypes>,
    /// How many more values other outputs have for each row.
    pub unused_width: usize,
}

/// One output, as some of the rows' columns.
#[derive(Clone, Debug, Serialize)]
pub struct Part {
    pub name: String,
    pub width: usize,
    /// Whether it is stored column by column.
    pub is_transposed: bool,
    /// How many tables it holds one after another, as NCHW does for each of a cell's anchors.
    pub tables: usize,
}

/// The output with the planes that instance masks are mixed from.
#[derive(Clone, Debug, Serialize)]
pub struct Prototypes {
    pub name: String,
    pub layout: Layout,
    pub count: usize,
}

pub struct BoxRows<'a> {
    /// Always stored row by row.
    values: CowArray<'a, f32, Ix2>,
}

/// A tensor's two sides, if all its other axes are 1.
pub fn sides(tensor: &Tensor) -> Option<[usize; 2]> {
    match tensor.shape() {
        &[1, rows, 1, columns] => Some([rows, columns]),
        [ones @ .., rows, columns] if ones.iter().all(|&axis| axis == 1) => Some([*rows, *columns]),
        _ => None,
    }
}

pub fn find<'a>(outputs: &'a [Named], name: &str) -> Result<&'a Tensor, String> {
    let output = outputs.iter().find(|output| output.name == name);
    output.map(|output| &output.tensor).ok_or_else(|| format!("it needs the output \"{name}\" too"))
}

impl Part {
    pub fn new(name: &str, width: usize, is_transposed: bool) -> Self {
        Self { name: name.to_owned(), width, is_transposed, tables: 1 }
    }

    fn read<'a>(&self, outputs: &'a [Named]) -> Result<CowArray<'a, f32, Ix2>, String> {
        let tensor = find(outputs, &self.name)?;
        let Self { width, tables, .. } = *self;
        let misfit = || format!("\"{}\" has no rows of {width} numbers", self.name);
        let rows = tensor.len().checked_div(width).ok_or_else(misfit)?;
        let values = tensor.to_array();
        if !self.is_transposed {
            return values.into_shape_with_order([rows, width]).map_err(|_| misfit());
        }
        let stored = values.into_shape_with_order([tables, width, rows / tables]);
        let by_rows = stored.map_err(|_| misfit())?.permuted_axes([0, 2, 1]);
        let copy = by_rows.as_standard_layout().into_owned().into_shape_with_order([rows, width]);
        Ok(copy.map_err(|_| misfit())?.into())
    }
}

impl Sources {
    /// How many numbers each row has.
    pub fn width(&self) -> usize {
        self.parts().iter().map(|part| part.width).sum()
    }

    /// The parts of the first block. Those of the others are as wide.
    pub fn parts(&self) -> &[Part] {
        self.blocks.first().map_or(&[], Vec::as_slice)
    }

    pub fn include(&self, name: &str) -> bool {
        self.blocks.iter().flatten().any(|part| part.name == name)
    }

    pub fn join<'a>(&self, outputs: &'a [Named]) -> Result<BoxRows<'a>, String> {
        let read = |block: &Vec<Part>| block.iter().map(|part| part.read(outputs)).collect();
        let mut blocks: Vec<Vec<_>> = self.blocks.iter().map(read).collect::<Result<_, _>>()?;
        let mut values = match blocks.as_mut_slice() {
            [only] if only.len() == 1 => only.remove(0),
            _ => stacked(&blocks, self.width())?.into(),
        };
        if let Some(name) = &self.count {
            let count = find(outputs, name)?.to_f32().first().map_or(0, |&count| count as usize);
            values.slice_collapse(s![..count.min(values.nrows()), ..]);
        }
        Ok(BoxRows { values })
    }
}

fn stacked(blocks: &[Vec<CowArray<f32, Ix2>>], width: usize) -> Result<Array2<f32>, String> {
    let mut all = Array2::zeros([blocks.iter().map(|block| block[0].nrows()).sum(), width]);
    let mut top = 0;
    for block in blocks {
        let rows = block[0].nrows();
        let mut left = 0;
        for part in block {
            if part.nrows() != rows {
                let [first, other] = [rows, part.nrows()].map(text::grouped);
                return Err(format!("one of its outputs has {first} rows, and another {other}"));
            }
            all.slice_mut(s![top..top + rows, left..left + part.ncols()]).assign(part);
            left += part.ncols();
        }
        top += rows;
    }
    Ok(all)
}

impl BoxRows<'_> {
    pub fn count(&self) -> usize {
        self.values.nrows()
    }

    pub fn get(&self, row: usize) -> &[f32] {
        self.values.row(row).to_slice().expect("it is stored row by row")
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f32]> + Clone {
        let all = self.values.as_slice().expect("it is stored row by row");
        all.chunks_exact(self.values.ncols())
    }
}
