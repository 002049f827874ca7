//! A detector's outputs as one array: a row for each box, with its four numbers and then its scores.
//! Detectors that give those in separate outputs are joined into the same form.

use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2, concatenate, s};
use serde::Serialize;

use super::BoxAxes;
use crate::preprocess::Size;
use crate::tensor::{Named, Tensor};

/// The strides of YOLO's feature maps: the usual three, with a coarser or finer one, or tiny's two.
const STRIDE_SETS: [&[usize]; 4] = [&[8, 16, 32], &[8, 16, 32, 64], &[4, 8, 16, 32], &[16, 32]];

/// The strides at which an input has this many cells in all.
pub fn strides_for(cells: usize, input: Size) -> Option<&'static [usize]> {
    let cells_at = |stride: &usize| input.map(|side| side.div_ceil(*stride)).pixels();
    STRIDE_SETS.into_iter().find(|strides| strides.iter().map(cells_at).sum::<usize>() == cells)
}

/// Which outputs the rows were joined from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    OneOutput,
    /// One has the boxes, and another a score for each class.
    WithScores,
    /// They hold boxes, scores and class numbers, and perhaps how many rows are in use.
    WithClasses {
        has_float_count: bool,
    },
}

/// The outputs that the rows were joined from, for an export to join again.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// From left to right.
    pub parts: Vec<Part>,
    /// The output that says how many rows are in use.
    pub count: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Part {
    name: String,
    width: usize,
    is_transposed: bool,
}

pub struct BoxRows<'a> {
    pub origin: Origin,
    pub sources: Sources,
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

impl<'a> BoxRows<'a> {
    /// The rows whose boxes are in `outputs[position]`.
    pub fn new(outputs: &'a [Named], position: usize, axes: BoxAxes) -> Option<Self> {
        let boxes = Self::of(&outputs[position], axes)?;
        let mut others: Vec<_> = outputs.iter().collect();
        others.remove(position);
        match boxes.width() {
            ..4 => None,
            4 => boxes.with_classes(&others).or_else(|| boxes.with_scores(&others)),
            // MMDetection gives each box its score, and the class numbers apart.
            5 => boxes.with_classes(&others).or(Some(boxes)),
            _ => Some(boxes),
        }
    }

    pub fn count(&self) -> usize {
        self.values.nrows()
    }

    pub fn width(&self) -> usize {
        self.values.ncols()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f32]> + Clone {
        self.values.as_slice().expect("it is stored row by row").chunks_exact(self.width())
    }

    fn of(Named { name, tensor }: &'a Named, axes: BoxAxes) -> Option<Self> {
        let stored = tensor.to_array().into_shape_with_order(sides(tensor)?).ok()?;
        let is_transposed = axes == BoxAxes::Columns;
        let values = if is_transposed { row_by_row(stored.t()).into() } else { stored };
        let part = Part { name: name.clone(), width: values.ncols(), is_transposed };
        let sources = Sources { parts: vec![part], count: None };
        Some(Self { origin: Origin::OneOutput, sources, values })
    }

    fn with_scores(&self, others: &[&Named]) -> Option<Self> {
        let floats = others.iter().filter(|other| other.tensor.dtype().is_float());
        let scores = floats
            .flat_map(|other| [BoxAxes::Rows, BoxAxes::Columns].map(|axes| (other, axes)))
            .filter_map(|(other, axes)| BoxRows::of(other, axes))
            .find(|scores| scores.count() == self.count() && scores.width() > 0)?;
        self.joined(Origin::WithScores, self.count(), &[scores], None)
    }

    fn with_classes(&self, others: &[&Named]) -> Option<Self> {
        let is_list = |other: &&Named| {
            other.tensor.len() == self.count() && other.tensor.shape().contains(&self.count())
        };
        let is_whole =
            |other: &Named| other.tensor.to_f32().iter().all(|value| value.fract() == 0.0);
        // With nothing found both lists are all zeros, and then only a name can tell them apart.
        let likeness_to_classes = |other: &&Named| {
            (!other.tensor.dtype().is_float(), is_whole(other), !other.name.contains("score"))
        };
        let mut lists: Vec<&Named> = others.iter().copied().filter(is_list).collect();
        lists.sort_by_key(likeness_to_classes);
        let classes = lists.pop().filter(|classes| is_whole(classes))?;
        let scores = if self.width() == 4 { Some(*lists.first()?) } else { None };
        let columns =
            scores.into_iter().chain([classes]).map(BoxRows::column).collect::<Option<Vec<_>>>()?;

        let count = others.iter().find(|other| other.tensor.len() == 1 && self.count() > 1);
        let in_use =
            count.map_or(self.count(), |count| self.count().min(count.tensor.get(0) as usize));
        let has_float_count = count.is_some_and(|count| count.tensor.dtype().is_float());
        let count = count.map(|count| count.name.clone());
        self.joined(Origin::WithClasses { has_float_count }, in_use, &columns, count)
    }

    fn column(Named { name, tensor }: &'a Named) -> Option<Self> {
        let values = tensor.to_array().into_shape_with_order([tensor.len(), 1]).ok()?;
        let part = Part { name: name.clone(), width: 1, is_transposed: false };
        let sources = Sources { parts: vec![part], count: None };
        Some(Self { origin: Origin::OneOutput, sources, values })
    }

    /// The first `in_use` rows, with the columns of each of `added` at their right.
    fn joined(
        &self,
        origin: Origin,
        in_use: usize,
        added: &[BoxRows],
        count: Option<String>,
    ) -> Option<Self> {
        let mut pieces = vec![self.values.slice(s![..in_use, ..])];
        let mut parts = self.sources.parts.clone();
        for rows in added {
            pieces.push(rows.values.slice(s![..in_use, ..]));
            parts.extend_from_slice(&rows.sources.parts);
        }
        let values = row_by_row(concatenate(Axis(1), &pieces).ok()?.view()).into();
        Some(Self { origin, sources: Sources { parts, count }, values })
    }
}

fn row_by_row(array: ArrayView2<f32>) -> Array2<f32> {
    let mut copy = Array2::zeros(array.raw_dim());
    copy.assign(&array);
    copy
}
