//! From the classes of the output's cells to those of the picture's pixels.

use std::collections::BTreeMap;

use ndarray::Array2;
use rayon::prelude::*;

use crate::preprocess::{Placement, Raster, Size};

/// Stands where the model said nothing: outside a crop, or at a negative class number.
pub const NO_CLASS: u16 = u16::MAX;

const ROWS_FOR_A_CORE: usize = 128;

/// One channel of class numbers.
pub type ClassMap = Raster<u16>;

/// The class of each cell of an output that covers the input.
#[derive(Debug)]
pub struct CellClasses {
    /// Each cell's class, by row and column.
    classes: Array2<u16>,
    placement: Placement,
}

impl CellClasses {
    pub fn new(classes: Array2<u16>, placement: Placement) -> Self {
        Self { classes, placement }
    }

    pub fn has_a_cell_for_each_input_pixel(&self) -> bool {
        self.classes.dim() == (self.placement.input.height, self.placement.input.width)
    }

    pub fn picture_size(&self) -> Size {
        self.placement.picture
    }

    /// The classes over the whole upright picture, at `size`.
    pub fn over_picture(&self, size: Size) -> ClassMap {
        let turn = self.placement.upright_from_source;
        let [columns, rows] = self.cells_under(turn.turned(size));
        let over_source = Raster::from_rows(turn.turned(size), 1, |y, classes| {
            let Some(row) = rows[y] else { return classes.fill(NO_CLASS) };
            let cells = self.row(row);
            for (class, column) in classes.iter_mut().zip(&columns) {
                *class = column.map_or(NO_CLASS, |column| cells[column]);
            }
        });
        over_source.into_turned(turn)
    }

    /// The column and row of the cell under one pixel of the upright picture.
    pub fn cell_under(&self, pixel: [usize; 2]) -> Option<[usize; 2]> {
        let centre = pixel.map(|at| at as f64 + 0.5);
        if !self.placement.region.contains(centre) {
            return None;
        }
        let [x, y] = self.placement.input_from_picture(centre);
        Some([self.cell_along(0, x)?, self.cell_along(1, y)?])
    }

    pub fn class_at(&self, [column, row]: [usize; 2]) -> u16 {
        self.classes[[row, column]]
    }

    /// Each class's share of the picture that the model saw, padding left out, the largest first.
    ///
    /// Each cell is weighed by the pixels over it, so the cost does not grow with the picture's
    /// area.
    pub fn shares(&self) -> Vec<(usize, f64)> {
        let pixels_over = |under: &[Option<usize>], cells: usize| {
            let mut counts = vec![0_usize; cells];
            for &cell in under.iter().flatten() {
                counts[cell] += 1;
            }
            counts
        };
        let [columns, rows] =
            self.cells_under(self.placement.upright_from_source.turned(self.placement.picture));
        let widths = pixels_over(&columns, self.classes.ncols());
        let heights = pixels_over(&rows, self.classes.nrows());

        let add_row = |mut areas: BTreeMap<u16, usize>, (row, height): (usize, usize)| {
            let mut widths = &widths[..];
            for run in self.row(row).chunk_by(PartialEq::eq) {
                let (own, rest) = widths.split_at(run.len());
                *areas.entry(run[0]).or_default() += own.iter().sum::<usize>() * height;
                widths = rest;
            }
            areas
        };
        let rows = heights.into_par_iter().enumerate().with_min_len(ROWS_FOR_A_CORE);
        let parts: Vec<_> = rows.fold(BTreeMap::new, add_row).collect();
        let mut areas = BTreeMap::<u16, usize>::new();
        for (class, area) in parts.into_iter().flatten() {
            *areas.entry(class).or_default() += area;
        }
        let total = areas.values().sum::<usize>() as f64;
        let present = areas.into_iter().filter(|&(class, area)| class != NO_CLASS && area > 0);
        let mut shares: Vec<_> =
            present.map(|(class, area)| (usize::from(class), area as f64 / total)).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares
    }

    fn row(&self, row: usize) -> &[u16] {
        self.classes.row(row).to_slice().expect("the classes are stored row by row")
    }

    /// The column (axis 0) or row (axis 1) of the cells at a position in the input.
    fn cell_along(&self, axis: usize, position: f64) -> Option<usize> {
        let cells = [self.classes.ncols(), self.classes.nrows()][axis];
        let along = position / self.placement.input.to_f64()[axis];
        (0.0..1.0).contains(&along).then(|| ((along * cells as f64) as usize).min(cells - 1))
    }

    /// For each column and each row of the picture, turned as the source is and drawn at `size`,
    /// that of the cells under it.
    fn cells_under(&self, size: Size) -> [Vec<Option<usize>>; 2] {
        let whole = self.placement.upright_from_source.turned(self.placement.picture).to_f64();
        let source = self.placement.source().to_f64();
        let corner = self.placement.source_corner();
        [(0, size.width), (1, size.height)].map(|(axis, pixels)| {
            let cell_under = |pixel: usize| {
                // However large it is drawn, each of the picture's pixels has one class.
                let in_whole = ((pixel as f64 + 0.5) * whole[axis] / pixels as f64).floor() + 0.5;
                let in_source = in_whole - corner[axis];
                if !(0.0..source[axis]).contains(&in_source) {
                    return None;
                }
                self.cell_along(axis, self.placement.input_from_source([in_source; 2])[axis])
            };
            (0..pixels).map(cell_under).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::preprocess::PadAlign;

    const NO: u16 = NO_CLASS;

    #[test]
    fn padding_is_left_out_of_the_mask_and_the_shares() {
        let picture = Size::new(4, 2);
        let placement = Placement::pad(picture, Size::new(2, 1), Size::new(2, 3), PadAlign::Center);
        let classes = CellClasses::new(array![[7, 7], [1, 2], [7, 7]], placement);
        assert_eq!(classes.over_picture(picture).levels, [1, 1, 2, 2, 1, 1, 2, 2]);
        assert_eq!(classes.shares(), [(1, 0.5), (2, 0.5)]);
    }

    #[test]
    fn what_a_crop_cut_off_has_no_class() {
        let picture = Size::new(4, 2);
        let placement = Placement::crop(picture, Size::new(2, 2), 1.0);
        let classes = CellClasses::new(array![[1, 2], [3, 3]], placement);
        assert_eq!(classes.over_picture(picture).levels, [NO, 1, 2, NO, NO, 3, 3, NO]);
        assert_eq!(classes.shares(), [(3, 0.5), (1, 0.25), (2, 0.25)]);
    }
}
