//! Numbered areas over a picture, such as the classes of a mask, and their edges.

use std::ops::Range;

use image::RgbaImage;

use super::Overlay;
use super::colours::{Colour, image_by_rows, opaque};
use crate::preprocess::{Raster, Size};
use crate::util::Shared;

/// An outline in a picture is this many times thinner than the picture is long.
const OUTLINES_PER_SIDE: usize = 400;

pub struct Areas {
    /// Each cell's area, counted from 1. Area `n` stands for row `n - 1` of the table.
    numbers: Raster<u16>,
    /// Each area's colour, from area 1 on.
    colours: Vec<Colour>,
}

/// One side of a cell, beyond which its area ends.
#[derive(Debug, PartialEq)]
pub struct Edge {
    pub cell: [usize; 2],
    /// The step to the cell beyond the edge.
    pub outwards: [isize; 2],
    pub colour: Colour,
}

impl Areas {
    /// The number of a cell that is in no area.
    pub const CLEAR: u16 = 0;
    /// The number of a cell that the model did not look at, which is filled with black.
    pub const UNSEEN: u16 = u16::MAX;

    pub fn new(numbers: Raster<u16>, colours: Vec<Colour>) -> Self {
        Self { numbers, colours }
    }

    pub fn size(&self) -> Size {
        self.numbers.size
    }

    /// The colour of the area that stands for a row of the table.
    pub fn colour_of_row(&self, row: usize) -> Option<Colour> {
        self.colours.get(row).copied()
    }

    /// The areas filled with their colours, under their outlines.
    pub fn into_overlays(self) -> Vec<Overlay> {
        let (fill, image) = rayon::join(|| self.fill(), || self.outline());
        let outline = Overlay::Outline { image: Shared::new(image), areas: Shared::new(self) };
        vec![Overlay::Fill(Shared::new(fill)), outline]
    }

    pub fn into_outline(self) -> Overlay {
        Overlay::Outline { image: Shared::new(self.outline()), areas: Shared::new(self) }
    }

    /// The edges of the cells in a part of the raster. Its own border is no edge.
    pub fn edges(&self, columns: Range<usize>, rows: Range<usize>) -> impl Iterator<Item = Edge> {
        let cells = rows.flat_map(move |y| columns.clone().map(move |x| [x, y]));
        cells.filter(|&cell| self.is_at_edge(cell, 1)).flat_map(move |cell| {
            let number = self.number_near(cell, [0, 0]);
            [[-1, 0], [1, 0], [0, -1], [0, 1]].into_iter().filter_map(move |outwards| {
                let edge = Edge { cell, outwards, colour: self.colour(number)? };
                (self.number_near(cell, outwards) != number).then_some(edge)
            })
        })
    }

    /// The area of a row of the table, as the columns that it has in each of these rows of cells.
    pub fn runs_of_row(
        &self,
        row: usize,
        rows: Range<usize>,
    ) -> impl Iterator<Item = (Range<usize>, usize)> {
        rows.flat_map(move |y| {
            let mut end = 0;
            self.numbers.row(y).chunk_by(PartialEq::eq).filter_map(move |run| {
                end += run.len();
                (usize::from(run[0]) == row + 1).then_some((end - run.len()..end, y))
            })
        })
    }

    fn colour(&self, number: u16) -> Option<Colour> {
        self.colour_of_row(usize::from(number).checked_sub(1)?)
    }

    /// The number of the cell a step away, or of the last one before the border.
    fn number_near(&self, [x, y]: [usize; 2], [across, down]: [isize; 2]) -> u16 {
        let Size { width, height } = self.size();
        let x = x.saturating_add_signed(across).min(width - 1);
        let y = y.saturating_add_signed(down).min(height - 1);
        self.numbers.levels[y * width + x]
    }

    fn is_at_edge(&self, cell: [usize; 2], reach: isize) -> bool {
        let number = self.number_near(cell, [0, 0]);
        let steps = [[-reach, 0], [reach, 0], [0, -reach], [0, reach]];
        number != Self::CLEAR && steps.map(|step| self.number_near(cell, step)) != [number; 4]
    }

    fn fill(&self) -> RgbaImage {
        image_by_rows(self.size(), |y, mut row| {
            for run in self.numbers.row(y).chunk_by(PartialEq::eq) {
                let (own, rest) = row.split_at_mut(run.len());
                let colour =
                    if run[0] == Self::UNSEEN { Some([0; 3]) } else { self.colour(run[0]) };
                own.fill(colour.map_or([0; 4], opaque));
                row = rest;
            }
        })
    }

    /// The inner edge of each area, as thick as suits the size.
    fn outline(&self) -> RgbaImage {
        let reach = self.size().longest_side().div_ceil(OUTLINES_PER_SIDE);
        image_by_rows(self.size(), |y, row| {
            let above = self.numbers.row(y.saturating_sub(reach));
            let below = self.numbers.row((y + reach).min(self.size().height - 1));
            let mut end = 0;
            for run in self.numbers.row(y).chunk_by(PartialEq::eq) {
                let (number, start) = (run[0], end);
                end += run.len();
                let Some(colour) = self.colour(number).map(opaque) else { continue };
                // Most cells are far from their run's ends, where only two neighbours can differ.
                let middle = start + reach..end.saturating_sub(reach);
                for x in start..end {
                    let is_at_edge = if middle.contains(&x) {
                        above[x] != number || below[x] != number
                    } else {
                        self.is_at_edge([x, y], reach as isize)
                    };
                    if is_at_edge {
                        row[x] = colour;
                    }
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_lie_between_areas_and_not_at_the_border() {
        const RED: Colour = [255, 0, 0];
        const BLUE: Colour = [0, 0, 255];
        let numbers = Raster { size: Size::new(4, 1), channels: 1, levels: vec![1, 1, 2, 0] };
        let areas = Areas::new(numbers, vec![RED, BLUE]);
        let edge = |x, across, colour| Edge { cell: [x, 0], outwards: [across, 0], colour };
        assert_eq!(
            Vec::from_iter(areas.edges(0..4, 0..1)),
            [edge(1, 1, RED), edge(2, -1, BLUE), edge(2, 1, BLUE)]
        );
        assert_eq!(Vec::from_iter(areas.runs_of_row(1, 0..1)), [(2..3, 0)]);
    }

    #[test]
    fn an_outline_is_the_inner_rim_of_its_area() {
        // At this width the rim is two cells thick.
        let size = Size::new(2 * OUTLINES_PER_SIDE, 12);
        let lies_in = |x: usize, y: usize, inset: usize| {
            (5 + inset..50 - inset).contains(&x) && (2 + inset..9 - inset).contains(&y)
        };
        let cells = || (0..size.height).flat_map(|y| (0..size.width).map(move |x| (x, y)));
        let levels = cells().map(|(x, y)| u16::from(lies_in(x, y, 0))).collect();
        let outline = Areas::new(Raster { size, channels: 1, levels }, vec![[255; 3]]).outline();
        for ((x, y), pixel) in cells().zip(outline.pixels()) {
            assert_eq!(pixel[3] > 0, lies_in(x, y, 0) && !lies_in(x, y, 2), "at {x}, {y}");
        }
    }
}
