//! A detector's outputs as one table: a row for each box, with its four numbers and then its scores.
//! Detectors that give those in separate outputs are joined into the same form.

use std::borrow::Cow;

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

/// How a table came about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    OneOutput,
    /// Boxes, and a score for each class.
    WithScores,
    /// Boxes, scores and class numbers, and perhaps how many rows are in use.
    WithClasses {
        has_float_count: bool,
    },
}

/// The outputs that a table was joined from, for an export to join again.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// From left to right.
    pub parts: Vec<Part>,
    /// The one that says how many rows are in use.
    pub count: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Part {
    name: String,
    width: usize,
    is_transposed: bool,
}

pub struct Table<'a> {
    pub origin: Origin,
    pub sources: Sources,
    pub rows: usize,
    pub columns: usize,
    /// Row by row.
    values: Cow<'a, [f32]>,
}

/// A tensor's two sides, if it has no others but of 1.
pub fn sides(tensor: &Tensor) -> Option<[usize; 2]> {
    match tensor.shape() {
        &[1, rows, 1, columns] => Some([rows, columns]),
        [ones @ .., rows, columns] if ones.iter().all(|&axis| axis == 1) => Some([*rows, *columns]),
        _ => None,
    }
}

impl<'a> Table<'a> {
    /// The table whose boxes are in `outputs[boxes]`.
    pub fn new(outputs: &'a [Named], boxes: usize, axes: BoxAxes) -> Option<Self> {
        let table = Self::of(&outputs[boxes], axes)?;
        let others: Vec<_> = outputs
            .iter()
            .enumerate()
            .filter(|(at, _)| *at != boxes)
            .map(|(_, other)| other)
            .collect();
        match table.columns {
            ..4 => None,
            4 => table.with_classes(&others).or_else(|| table.with_scores(&others)),
            // MMDetection gives each box its score, and the class numbers apart.
            5 => table.with_classes(&others).or(Some(table)),
            _ => Some(table),
        }
    }

    fn of(Named { name, tensor }: &'a Named, axes: BoxAxes) -> Option<Self> {
        let ([first, last], values) = (sides(tensor)?, tensor.to_f32());
        let (rows, columns, values) = match axes {
            BoxAxes::Rows => (first, last, values),
            BoxAxes::Columns => (
                last,
                first,
                (0..values.len()).map(|at| values[at % first * last + at / first]).collect(),
            ),
        };
        let part =
            Part { name: name.clone(), width: columns, is_transposed: axes == BoxAxes::Columns };
        Some(Self {
            origin: Origin::OneOutput,
            sources: Sources { parts: vec![part], count: None },
            rows,
            columns,
            values,
        })
    }

    fn with_scores(&self, others: &[&Named]) -> Option<Self> {
        let tables = others
            .iter()
            .filter(|other| other.tensor.dtype().is_float())
            .flat_map(|other| [BoxAxes::Rows, BoxAxes::Columns].map(|axes| Table::of(other, axes)));
        let scores =
            tables.flatten().find(|scores| scores.rows == self.rows && scores.columns > 0)?;
        Some(self.joined(Origin::WithScores, self.rows, scores.sources.clone(), |row| {
            scores.row(row).to_vec()
        }))
    }

    fn with_classes(&self, others: &[&Named]) -> Option<Self> {
        let is_list = |other: &&&Named| {
            other.tensor.len() == self.rows && other.tensor.shape().contains(&self.rows)
        };
        let is_whole =
            |other: &Named| other.tensor.to_f32().iter().all(|value| value.fract() == 0.0);
        // With nothing found both lists are all zeros, and then only a name can tell them apart.
        let likeness_to_classes = |other: &&Named| {
            (!other.tensor.dtype().is_float(), is_whole(other), !other.name.contains("score"))
        };
        let mut lists: Vec<&Named> = others.iter().filter(is_list).copied().collect();
        lists.sort_by_key(likeness_to_classes);
        let classes = lists.pop().filter(|classes| is_whole(classes))?;
        let scores = if self.columns == 4 { Some(*lists.first()?) } else { None };
        let count = others.iter().find(|other| other.tensor.len() == 1 && self.rows > 1);
        let rows = count.map_or(self.rows, |count| self.rows.min(count.tensor.get(0) as usize));
        let origin = Origin::WithClasses {
            has_float_count: count.is_some_and(|count| count.tensor.dtype().is_float()),
        };
        let added = || scores.into_iter().chain([classes]);
        let part = |list: &Named| Part { name: list.name.clone(), width: 1, is_transposed: false };
        let sources = Sources {
            parts: added().map(part).collect(),
            count: count.map(|count| count.name.clone()),
        };
        Some(self.joined(origin, rows, sources, |row| {
            added().map(|list| list.tensor.get(row) as f32).collect()
        }))
    }

    fn joined(
        &self,
        origin: Origin,
        rows: usize,
        added: Sources,
        rest: impl Fn(usize) -> Vec<f32>,
    ) -> Self {
        let values =
            (0..rows).flat_map(|row| self.row(row).iter().copied().chain(rest(row))).collect();
        let sources =
            Sources { parts: [self.sources.parts.clone(), added.parts].concat(), ..added };
        Self {
            origin,
            rows,
            columns: sources.parts.iter().map(|part| part.width).sum(),
            sources,
            values,
        }
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    pub fn all_rows(&self) -> impl Iterator<Item = &[f32]> + Clone {
        self.values.chunks_exact(self.columns)
    }
}
