//! A depth or anomaly map in the terms that all tasks share.

use image::RgbaImage;
use ndarray::{Array1, Array2, Axis, s};
use serde_json::json;

use super::{DepthDecoding, MapPlace};
use crate::error::Result;
use crate::postprocess::colours::{image_by_rows, opaque};
use crate::postprocess::output::{Decodable, correlation};
use crate::postprocess::program::grid_facts;
use crate::postprocess::{
    Agreement, Areas, Base, Cell, ClassColours, ColourScale, Measure, Overlay, Prediction, Program,
    RecipeEvidence, Scene, Table, Trial, json_number, readout,
};
use crate::preprocess::{Alteration, Pixels, Placement, Raster, Size};
use crate::tensor::{Grid, Stats, histogram};
use crate::util::{Shared, text};

const HISTOGRAM_BINS: usize = 64;
/// Two maps are compared at this many places along each side of the picture.
const COMPARED_PLACES: usize = 96;
/// The colour of the outline around what passes the threshold. No colour map holds it.
const OUTLINE: [u8; 3] = [0, 255, 255];

const CORRELATION: Measure =
    Measure::mean("correlation", |correlation| format!("correlation {correlation:.3}"));
/// The mean absolute difference, in the output's own units.
const MEAN_ERROR: Measure =
    Measure::mean("mean_error", |error| format!("mean error {}", text::value(error)));

#[derive(Debug)]
pub struct DepthMap {
    decoding: DepthDecoding,
    grid: Grid,
    shape: Vec<usize>,
    /// By row and column, over the whole input.
    values: Array2<f32>,
    /// It counts only the cells over the picture, so that padding does not stretch the colours.
    scale: ColourScale,
    /// The share of those cells that pass the threshold, if there is one.
    share_above: Option<f64>,
    placement: Placement,
}

impl DepthMap {
    pub fn new(decoding: DepthDecoding, grid: Grid, output: &Decodable) -> Self {
        let placement = *output.placement;
        let values = grid.view(output.values).index_axis(Axis(0), 0).to_owned();
        let [columns, rows] = cells_over_picture(grid, &placement);
        let over_picture = values.slice(s![rows, columns]);
        let mut seen: Vec<f32> =
            over_picture.iter().copied().filter(|value| value.is_finite()).collect();

        let Stats { min, max, .. } = Stats::of(&seen);
        let lowest = decoding.percentile.value();
        let by_percentiles = || [lowest, 100.0 - lowest].map(|rank| percentile(&mut seen, rank));
        let ends = decoding.ends.unwrap_or_else(by_percentiles);
        let scale = ColourScale {
            map: decoding.colour_map.value(),
            ends,
            range: [min, max],
            histogram: histogram(seen.iter().copied(), [min, max], HISTOGRAM_BINS),
        };
        let share_above = decoding.threshold.map(|threshold| {
            seen.iter().filter(|&&value| value > threshold).count() as f64
                / seen.len().max(1) as f64
        });
        let shape = output.tensor().shape().to_vec();
        Self { decoding, grid, shape, values, scale, share_above, placement }
    }

    /// The column and row of the cell under a pixel of the picture, when that is drawn at `size`.
    fn cell_under(&self, [x, y]: [usize; 2], size: Size) -> Option<[usize; 2]> {
        let [picture, size] = [self.placement.picture, size].map(Size::to_f64);
        let in_picture =
            [0, 1].map(|axis| ([x, y][axis] as f64 + 0.5) * picture[axis] / size[axis]);
        if !self.placement.region.contains(in_picture) {
            return None;
        }
        let [x, y] = self.placement.input_from_picture(in_picture);
        let along = |at: f64, pixels: usize, cells: usize| {
            let share = at / pixels as f64;
            (0.0..1.0).contains(&share).then(|| ((share * cells as f64) as usize).min(cells - 1))
        };
        let input = self.placement.input;
        Some([along(x, input.width, self.grid.width)?, along(y, input.height, self.grid.height)?])
    }

    /// `None` where the model did not look.
    fn value_at(&self, pixel: [usize; 2], size: Size) -> Option<f32> {
        self.cell_under(pixel, size).map(|[column, row]| self.values[[row, column]])
    }

    /// Black where the model did not look.
    fn colours(&self, size: Size) -> RgbaImage {
        let cells = self.scale.map.paint(self.values.view(), self.scale.ends);
        image_by_rows(size, |y, row| {
            for (x, pixel) in row.iter_mut().enumerate() {
                *pixel = self.cell_under([x, y], size).map_or(opaque([0; 3]), |[column, row]| {
                    cells.get_pixel(column as u32, row as u32).0
                });
            }
        })
    }

    /// The area whose values pass the threshold.
    fn area_above(&self, threshold: f32, size: Size) -> Areas {
        let numbers = Raster::from_rows(size, 1, |y, row| {
            for (x, number) in row.iter_mut().enumerate() {
                *number = self.value_at([x, y], size).is_some_and(|value| value > threshold).into();
            }
        });
        Areas::new(numbers, vec![OUTLINE])
    }

    /// This map's and another's values at the same places of the picture, or at mirrored ones.
    fn paired_with(&self, other: &Self, is_mirrored: bool) -> [Array1<f64>; 2] {
        let size = Size::new(COMPARED_PLACES, COMPARED_PLACES);
        let pair_at = |place: usize| {
            let [x, y] = [place % size.width, place / size.width];
            let other_x = if is_mirrored { size.width - 1 - x } else { x };
            let pair = [self.value_at([x, y], size)?, other.value_at([other_x, y], size)?];
            pair.iter().all(|value| value.is_finite()).then(|| pair.map(f64::from))
        };
        let pairs: Vec<_> = (0..size.pixels()).filter_map(pair_at).collect();
        [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).collect())
    }

    fn range_in_words(&self) -> String {
        let [low, high] = self.scale.ends.map(|end| text::value(end.into()));
        format!("{low} to {high}")
    }

    fn share_in_words(&self) -> Option<String> {
        let (share, threshold) = self.share_above.zip(self.decoding.threshold)?;
        Some(format!("{} above {threshold}", text::percent(share)))
    }
}

impl Prediction for DepthMap {
    fn summary(&self) -> String {
        self.share_in_words().unwrap_or_else(|| self.range_in_words())
    }

    fn caption(&self) -> String {
        let lowest = self.decoding.percentile.value();
        let range = match self.decoding.ends {
            Some(_) => self.range_in_words(),
            None if lowest == 0.0 => format!("{}, all values", self.range_in_words()),
            None => {
                format!("{}, percentiles {lowest} to {}", self.range_in_words(), 100.0 - lowest)
            }
        };
        let cells = format!("{}×{} cells", self.grid.width, self.grid.height);
        let parts = [Some(cells), Some(format!("colours from {range}")), self.share_in_words()];
        text::joined(parts.into_iter().flatten(), " · ")
    }

    fn table(&self) -> Table {
        let [low, high] = self.scale.ends.map(Cell::Number);
        let mut facts = vec![("low", low), ("high", high)];
        facts.extend(self.share_above.map(|share| ("share", Cell::Share(share))));
        Table::Facts { key: "depth", facts, sentence: self.caption() }
    }

    fn scene(&self, size: Size, _: &ClassColours) -> Option<Scene> {
        let colours = Shared::new(self.colours(size));
        let mut overlays = vec![match self.decoding.place.value() {
            MapPlace::Beside => Overlay::Cover(colours),
            MapPlace::Over => Overlay::Fill(colours),
        }];
        if let Some(threshold) = self.decoding.threshold {
            overlays.push(self.area_above(threshold, size).into_outline());
        }
        overlays.push(Overlay::Key(self.scale.clone()));
        Some(Scene { base: Base::Picture, overlays })
    }

    fn values_at(&self, pixel: [usize; 2]) -> Vec<String> {
        let value = self.value_at(pixel, self.placement.picture);
        Vec::from_iter(value.map(|value| text::value(value.into())))
    }

    fn readout(&self, pixel: [usize; 2]) -> Option<String> {
        let cell = self.cell_under(pixel, self.placement.picture)?;
        Some(readout::sentence(cell, ["value"].into_iter().zip(self.values_at(pixel))))
    }

    fn grid(&self) -> Option<Grid> {
        Some(self.grid)
    }

    /// Relative depths have any scale, so the correlation decides how far two maps disagree.
    fn compare(&self, reference: &dyn Prediction) -> Option<Agreement> {
        let [own, theirs] = self.paired_with(reference.of_kind::<Self>()?, false);
        let error = (&own - &theirs).mapv(f64::abs).mean()?;
        let correlation = if error == 0.0 { 1.0 } else { correlation([own, theirs]) };
        Some(Agreement {
            metrics: vec![CORRELATION.of(correlation), MEAN_ERROR.of(error)],
            words: format!("correlation {correlation:.3}, mean error {}", text::value(error)),
            disagreement: (1.0 - correlation).clamp(0.0, 1.0),
        })
    }

    /// A recipe earns what the mirror image's map has in common with this one once it is turned
    /// back, beyond what it has anyway. A model that sees nothing gives every picture one slope.
    fn evidence(&self, trial: &Trial) -> Result<RecipeEvidence> {
        let mirrored = (trial.altered)(Alteration::MIRROR)?;
        let Some(mirrored) = mirrored.as_deref().and_then(<dyn Prediction>::of_kind::<Self>) else {
            return Ok(RecipeEvidence::NONE);
        };
        let [turned_back, as_it_is] =
            [true, false].map(|is_mirrored| correlation(self.paired_with(mirrored, is_mirrored)));
        Ok(RecipeEvidence::Score((turned_back - as_it_is.max(0.0)).max(0.0)))
    }

    /// 16-bit grey at the picture's size, from black at the low end to white at the high.
    fn bare_picture(&self) -> Option<Box<dyn FnOnce() -> Pixels + '_>> {
        let size = self.placement.picture;
        let [low, high] = self.scale.ends;
        let level = move |value: f32| ((value - low) / (high - low) * 65535.0).round() as u16;
        Some(Box::new(move || {
            Pixels::U16(Raster::from_rows(size, 1, |y, row| {
                for (x, pixel) in row.iter_mut().enumerate() {
                    *pixel = self.value_at([x, y], size).map_or(0, level);
                }
            }))
        }))
    }

    fn program(&self) -> Program {
        let mut facts = grid_facts(self.grid, &self.shape);
        facts["percentile"] = json_number(self.decoding.percentile.value());
        facts["ends"] = json!(self.decoding.ends.map(|ends| ends.map(json_number)));
        facts["threshold"] = json!(self.decoding.threshold.map(json_number));
        Program {
            saves_files: true,
            is_placed: true,
            ..Program::python_only("its depth map", include_str!("show.py.jinja"), facts)
        }
    }
}

/// The columns and the rows of the cells that reach over the picture.
fn cells_over_picture(grid: Grid, placement: &Placement) -> [std::ops::Range<usize>; 2] {
    let [left, top] = placement.corner();
    let Size { width, height } = placement.window().size();
    let span = |start: usize, length: usize, pixels: usize, cells: usize| {
        start * cells / pixels..((start + length) * cells).div_ceil(pixels)
    };
    let input = placement.input;
    [span(left, width, input.width, grid.width), span(top, height, input.height, grid.height)]
}

/// The value whose place in order is nearest to `rank` percent, or NaN if there is none.
fn percentile(values: &mut [f32], rank: f32) -> f32 {
    let Some(last) = values.len().checked_sub(1) else { return f32::NAN };
    let place = (f64::from(rank) / 100.0 * last as f64).round_ties_even() as usize;
    *values.select_nth_unstable_by(place, f32::total_cmp).1
}
