//! The cell and the anchor that each row of an undecoded detector is measured from.

use super::{Anchors, Counts, RowOrder};
use crate::basis::Setting;
use crate::preprocess::Size;
use crate::util::text;

/// The strides of usual feature maps: YOLO's three, with coarser or finer ones, or tiny's two.
pub const STRIDE_SETS: [&[usize]; 5] =
    [&[8, 16, 32], &[8, 16, 32, 64], &[4, 8, 16, 32], &[16, 32], &[8, 16, 32, 64, 128]];

/// How the rows stand for the cells of feature maps.
#[derive(Clone, Debug)]
pub struct Cells {
    /// Empty if they are not known.
    pub strides: Setting<Counts>,
    /// One number for all strides, or one for each.
    pub rows_per_cell: Setting<Counts>,
    pub order: Setting<RowOrder>,
    /// Where in its cell a box is measured from, from 0 to 1.
    pub offset: Setting<f32>,
    pub anchors: Option<Anchors>,
}

/// One feature map.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Level {
    pub stride: usize,
    pub rows_per_cell: usize,
}

/// What one row is measured from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Prior {
    /// In the input's pixels.
    pub point: [f32; 2],
    /// The anchor's width and height, and zeros if there is none.
    pub size: [f32; 2],
    /// `None` if only the anchors are known.
    pub cell: Option<Cell>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    pub stride: usize,
    /// Column and row.
    pub at: [usize; 2],
    /// Which of the cell's rows this is.
    pub anchor: usize,
}

/// How a list of anchors lines up with the rows.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum AnchorLayout {
    /// A width and a height for each of a cell's rows, at each stride.
    Sizes,
    /// For each row a centre, and with four values a size too.
    EachRow { values: usize, is_normalized: bool },
}

/// The priors of the rows for one input.
pub struct Priors {
    levels: Vec<Level>,
    order: RowOrder,
    offset: f32,
    input: Size,
    anchors: Option<(Anchors, AnchorLayout)>,
}

/// The size of the feature map at a stride.
pub fn map_at(stride: usize, input: Size) -> Size {
    input.map(|side| side.div_ceil(stride))
}

pub fn count_at(strides: &[usize], input: Size) -> usize {
    strides.iter().map(|&stride| map_at(stride, input).pixels()).sum()
}

impl Level {
    pub fn rows(self, input: Size) -> usize {
        map_at(self.stride, input).pixels() * self.rows_per_cell
    }

    /// `None` if there is neither one number of rows nor one for each stride.
    pub fn list(strides: &[usize], rows_per_cell: &[usize]) -> Option<Vec<Self>> {
        let level = |(&stride, &rows_per_cell)| Self { stride, rows_per_cell };
        (rows_per_cell.len() == 1 || rows_per_cell.len() == strides.len())
            .then(|| strides.iter().zip(rows_per_cell.iter().cycle()).map(level).collect())
    }
}

impl Cells {
    pub fn levels(&self) -> Result<Vec<Level>, String> {
        Level::list(&self.strides.value().0, &self.rows_per_cell.value().0).ok_or_else(|| {
            "the rows a cell must be one number, or one for each of the strides".to_owned()
        })
    }

    pub fn priors(&self, rows: usize, input: Size) -> Result<Priors, String> {
        let levels = self.levels()?;
        let expected: usize = levels.iter().map(|level| level.rows(input)).sum();
        if !levels.is_empty() && expected != rows {
            return Err(format!(
                "it has {}, but strides {} with {} a cell make {} of a {input} input",
                text::counted(rows, "row"),
                self.strides.value(),
                self.rows_per_cell.value(),
                text::grouped(expected)
            ));
        }
        let anchors = match &self.anchors {
            Some(anchors) => Some((anchors.clone(), layout_of(anchors, &levels, rows)?)),
            None if levels.is_empty() => {
                return Err(format!(
                    "its {} are the cells of no usual strides on a {input} input, so it needs \
                     --strides and --rows-per-cell, or --anchors",
                    text::counted(rows, "row")
                ));
            }
            None => None,
        };
        let order = self.order.value();
        Ok(Priors { levels, order, offset: self.offset.value(), input, anchors })
    }
}

fn layout_of(anchors: &Anchors, levels: &[Level], rows: usize) -> Result<AnchorLayout, String> {
    let given = anchors.numbers.len();
    let sizes: usize = levels.iter().map(|level| 2 * level.rows_per_cell).sum();
    if given == sizes {
        return Ok(AnchorLayout::Sizes);
    }
    if let Some(values) = [2, 4].into_iter().find(|values| values * rows == given) {
        let is_normalized = anchors.numbers.iter().all(|number| number.abs() <= 2.0);
        return Ok(AnchorLayout::EachRow { values, is_normalized });
    }
    let for_each_row = format!("{} for a centre and a size in each row", text::grouped(4 * rows));
    let needed = match sizes {
        0 => format!("strides too, or {for_each_row}"),
        _ => format!("{sizes} for the widths and heights at its strides, or {for_each_row}"),
    };
    Err(format!("the anchors are {}, but it needs {needed}", text::counted(given, "number")))
}

impl Priors {
    pub fn anchor_layout(&self) -> Option<AnchorLayout> {
        self.anchors.as_ref().map(|(_, layout)| *layout)
    }

    pub fn have_cells(&self) -> bool {
        !self.levels.is_empty()
    }

    pub fn have_sizes(&self) -> bool {
        !matches!(self.anchor_layout(), None | Some(AnchorLayout::EachRow { values: 2, .. }))
    }

    pub fn of(&self, row: usize) -> Prior {
        let mut prior = Prior::default();
        let mut anchor_number = 0;
        if let Some((cell, finer_anchors)) = self.cell_of(row) {
            prior.point = cell.at.map(|at| (at as f32 + self.offset) * cell.stride as f32);
            prior.cell = Some(cell);
            anchor_number = finer_anchors + cell.anchor;
        }
        match self.anchors.as_ref().map(|(anchors, layout)| (&anchors.numbers, *layout)) {
            Some((numbers, AnchorLayout::Sizes)) => {
                prior.size = numbers.as_chunks().0[anchor_number];
            }
            Some((numbers, AnchorLayout::EachRow { values, is_normalized })) => {
                let scale = if is_normalized { self.input.to_f64() } else { [1.0; 2] };
                let pair = |at: usize| [0, 1].map(|axis| numbers[at + axis] * scale[axis] as f32);
                prior.point = pair(row * values);
                prior.size = if values == 4 { pair(row * values + 2) } else { [0.0; 2] };
            }
            None => {}
        }
        prior
    }

    /// A row's cell, and how many anchors the finer strides have.
    fn cell_of(&self, mut row: usize) -> Option<(Cell, usize)> {
        let mut finer_anchors = 0;
        for level @ &Level { stride, rows_per_cell } in &self.levels {
            if row < level.rows(self.input) {
                let map = map_at(stride, self.input);
                let (cell, anchor) = match self.order {
                    RowOrder::Cells => (row / rows_per_cell, row % rows_per_cell),
                    RowOrder::Anchors => (row % map.pixels(), row / map.pixels()),
                };
                let at = [cell % map.width, cell / map.width];
                return Some((Cell { stride, at, anchor }, finer_anchors));
            }
            row -= level.rows(self.input);
            finer_anchors += rows_per_cell;
        }
        None
    }
}
