//! A class for each cell of the output, and from there for each pixel of the picture.

use rayon::prelude::*;

use super::{Activation, Decoding};
use crate::preprocess::{Placement, Raster, Size};
use crate::tensor::Grid;

/// One channel of class numbers.
pub type ClassMap = Raster<u16>;

#[derive(Debug)]
pub struct Mask {
    pub grid: Grid,
    /// The class of each cell of the grid.
    pub cells: Vec<u16>,
    /// Each class's share of the picture that the model saw, padding left out. Largest first.
    pub shares: Vec<(usize, f64)>,
    /// How many classes the model has, where its shape tells.
    pub class_count: Option<usize>,
    placement: Placement,
}

impl Mask {
    /// Stands where the model said nothing: outside a crop, or at a negative class number.
    pub const NO_CLASS: u16 = u16::MAX;

    pub(super) fn read(
        grid: Grid,
        values: &[f32],
        decoding: &Decoding,
        placement: &Placement,
    ) -> Result<Self, String> {
        let (cells, class_count) = match grid.channels {
            1 if decoding.class_numbers => {
                let class = |&value: &f32| if value >= 0.0 { value as u16 } else { Self::NO_CLASS };
                (values.iter().map(class).collect(), None)
            }
            1 => (above_threshold(values, decoding), Some(2)),
            channels if channels < usize::from(Self::NO_CLASS) => {
                (argmax(grid, values), Some(channels))
            }
            channels => return Err(format!("{channels} classes are too many for a mask")),
        };
        let mut mask = Self { grid, cells, shares: Vec::new(), class_count, placement: *placement };
        mask.shares = mask.count_shares();
        Ok(mask)
    }

    /// The classes over the whole upright picture, at `size`.
    pub fn over_picture(&self, size: Size) -> ClassMap {
        let turn = self.placement.upright_from_source;
        let [columns, rows] = self.cells_under(turn.turned(size));
        let over_source = Raster::from_rows(turn.turned(size), 1, |y, classes| {
            for (class, column) in classes.iter_mut().zip(&columns) {
                let cell = rows[y].zip(*column).map(|(row, column)| row * self.grid.width + column);
                *class = cell.map_or(Self::NO_CLASS, |cell| self.cells[cell]);
            }
        });
        over_source.turned(turn).into_owned()
    }

    /// The column and row of the grid under one pixel of the upright picture.
    pub fn cell_under(&self, pixel: [usize; 2]) -> Option<[usize; 2]> {
        let in_input = self.placement.input_from_picture(pixel.map(|at| at as f64 + 0.5));
        Some([self.cell_along(0, in_input[0])?, self.cell_along(1, in_input[1])?])
    }

    pub fn class_at(&self, [column, row]: [usize; 2]) -> u16 {
        self.cells[row * self.grid.width + column]
    }

    /// The grid's column (axis 0) or row (axis 1) at a position in the input.
    fn cell_along(&self, axis: usize, position: f64) -> Option<usize> {
        let cells = [self.grid.width, self.grid.height][axis];
        let along = position / self.placement.input.to_f64()[axis];
        (0.0..1.0).contains(&along).then(|| ((along * cells as f64) as usize).min(cells - 1))
    }

    /// For each column and each row of the source, drawn at `size`, the grid's that lies under it.
    fn cells_under(&self, size: Size) -> [Vec<Option<usize>>; 2] {
        let source = self.placement.source().to_f64();
        [(0, size.width), (1, size.height)].map(|(axis, pixels)| {
            let cell_under = |pixel: usize| {
                let in_source = (pixel as f64 + 0.5) * source[axis] / pixels as f64;
                self.cell_along(axis, self.placement.input_from_source([in_source; 2])[axis])
            };
            (0..pixels).map(cell_under).collect()
        })
    }

    /// Weighs each cell by the pixels over it, so the cost does not grow with the picture's area.
    fn count_shares(&self) -> Vec<(usize, f64)> {
        let [columns, rows] = self.cells_under(self.placement.source());
        let pixels_over = |under: &[Option<usize>], cells: usize| {
            let mut counts = vec![0_usize; cells];
            under.iter().flatten().for_each(|&cell| counts[cell] += 1);
            counts
        };
        let (widths, heights) =
            (pixels_over(&columns, self.grid.width), pixels_over(&rows, self.grid.height));
        let mut areas = vec![0_usize; usize::from(Self::NO_CLASS) + 1];
        for (classes, height) in self.cells.chunks_exact(self.grid.width).zip(heights) {
            let mut start = 0;
            for run in classes.chunk_by(PartialEq::eq) {
                areas[usize::from(run[0])] +=
                    widths[start..][..run.len()].iter().sum::<usize>() * height;
                start += run.len();
            }
        }
        let total = areas.iter().sum::<usize>() as f64;
        areas.pop();
        let present = areas.into_iter().enumerate().filter(|&(_, area)| area > 0);
        let mut shares: Vec<_> =
            present.map(|(class, area)| (class, area as f64 / total)).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares
    }
}

fn above_threshold(values: &[f32], decoding: &Decoding) -> Vec<u16> {
    // Moving the threshold through the sigmoid spares every value the trip. A lone logit has
    // nothing else to be weighed against, so softmax means the same.
    let limit = match decoding.activation {
        Activation::Sigmoid | Activation::Softmax => {
            let score = decoding.threshold.clamp(0.0, 1.0);
            (score / (1.0 - score)).ln()
        }
        Activation::Auto | Activation::None => decoding.threshold,
    };
    values.par_iter().with_min_len(1 << 16).map(|&value| u16::from(value > limit)).collect()
}

/// The first of equal scores wins, as in NumPy.
fn argmax(grid: Grid, values: &[f32]) -> Vec<u16> {
    let best_at = |cell| {
        let scores = grid.cell(values, cell).zip(0..);
        scores
            .fold((f32::NEG_INFINITY, 0), |best, next| if next.0 > best.0 { next } else { best })
            .1
    };
    (0..grid.cells()).into_par_iter().with_min_len(4096).map(best_at).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::preprocess::PadAlign;
    use crate::tensor::Layout;

    const NO: u16 = Mask::NO_CLASS;

    fn grid(layout: Layout, channels: usize, [width, height]: [usize; 2]) -> Grid {
        Grid { layout, channels, height, width }
    }

    fn class_map(values: &[f32], size: [usize; 2], placement: &Placement) -> Mask {
        let decoding = Decoding { class_numbers: true, ..Decoding::default() };
        Mask::read(grid(Layout::Nchw, 1, size), values, &decoding, placement).unwrap()
    }

    #[test]
    fn scores_become_classes() {
        let placement = Placement::stretch(Size::new(3, 1), Size::new(3, 1));
        let cells = |layout, channels, values: &[f32], activation, threshold| {
            let decoding = Decoding { activation, threshold, ..Decoding::default() };
            Mask::read(grid(layout, channels, [3, 1]), values, &decoding, &placement).unwrap().cells
        };
        assert_eq!(cells(Layout::Nchw, 1, &[0.4, 0.5, 0.6], Activation::None, 0.5), [0, 0, 1]);
        // The sigmoid of 1 is 0.73, and of 2 is 0.88.
        assert_eq!(cells(Layout::Nchw, 1, &[-1.0, 1.0, 2.0], Activation::Sigmoid, 0.8), [0, 0, 1]);
        let scores = [9.0, 1.0, 1.0, 2.0, 8.0, 0.0];
        assert_eq!(cells(Layout::Nchw, 2, &scores, Activation::None, 0.5), [0, 1, 0]);
        assert_eq!(
            cells(Layout::Nhwc, 2, &[1.0, 9.0, 1.0, 1.0, 0.0, 8.0], Activation::None, 0.5),
            [1, 0, 1]
        );
    }

    #[test]
    fn padding_is_left_out_of_the_mask_and_the_shares() {
        let picture = Size::new(4, 2);
        let placement = Placement::pad(picture, Size::new(2, 1), Size::new(2, 3), PadAlign::Center);
        let mask = class_map(&[7.0, 7.0, 1.0, 2.0, 7.0, 7.0], [2, 3], &placement);
        assert_eq!(mask.over_picture(picture).levels, [1, 1, 2, 2, 1, 1, 2, 2]);
        assert_eq!(mask.shares, [(1, 0.5), (2, 0.5)]);
    }

    #[test]
    fn what_a_crop_cut_off_has_no_class() {
        let picture = Size::new(4, 2);
        let mask = class_map(
            &[1.0, 2.0, 3.0, 3.0],
            [2, 2],
            &Placement::crop(picture, Size::new(2, 2), 1.0),
        );
        assert_eq!(mask.over_picture(picture).levels, [NO, 1, 2, NO, NO, 3, 3, NO]);
        assert_eq!(mask.shares, [(3, 0.5), (1, 0.25), (2, 0.25)]);
    }
}
