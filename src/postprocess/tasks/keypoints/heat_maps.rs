//! A map for each point, as HRNet gives, perhaps with offsets from each cell, as PoseNet gives.

use ndarray::{ArrayView2, Axis};

use super::{AxisOrder, PointForm, USUAL_COUNTS, peak};
use crate::postprocess::Activation;
use crate::postprocess::output::Output;
use crate::postprocess::samples::Samples;
use crate::postprocess::skeleton::{Keypoint, Skeleton};
use crate::preprocess::Size;
use crate::tensor::{Grid, Layout, Named};

/// An output with more maps than this is more likely a feature map.
const MOST_MAPS: usize = 256;
/// A map that is high over more of its area than this marks a region, as a mask does.
const LARGEST_SPOT: f32 = 0.05;

/// The maps of an output of this shape, if they have the input's proportions.
pub fn grid(shape: &[usize], layout: Layout, input: Size) -> Option<Grid> {
    let grid = Grid::of(shape, layout).filter(|grid| grid.width.min(grid.height) >= 4)?;
    let [across, down] = strides(grid, input);
    ((0.8..1.25).contains(&(across / down)) && (1.0..=32.0).contains(&across)).then_some(grid)
}

/// The input's pixels from one cell to the next. An input of 16 n + 1 pixels has cells on both
/// edges.
pub fn strides(grid: Grid, input: Size) -> [f32; 2] {
    [(input.width, grid.width), (input.height, grid.height)].map(|(pixels, cells)| {
        let is_on_both_edges =
            !pixels.is_multiple_of(cells) && (pixels - 1).is_multiple_of(cells - 1);
        let edge = usize::from(is_on_both_edges);
        (pixels - edge) as f32 / (cells - edge) as f32
    })
}

/// The position of the output that has two values for each of the maps' own.
pub fn offsets_among(outputs: &[Named], maps: Grid) -> Option<usize> {
    let wanted = Grid { channels: 2 * maps.channels, ..maps };
    outputs.iter().position(|output| Grid::of(output.tensor.shape(), maps.layout) == Some(wanted))
}

/// The offsets from each cell to each point, in the input's pixels.
pub struct Offsets<'a> {
    pub values: &'a [f32],
    pub maps: Grid,
    pub form: PointForm,
    pub order: AxisOrder,
}

impl Offsets<'_> {
    fn at(&self, point: usize, [x, y]: [usize; 2]) -> [f32; 2] {
        let channels = match self.form {
            PointForm::OffsetPairs => [2 * point, 2 * point + 1],
            _ => [point, self.maps.channels + point],
        };
        let planes = Grid { channels: 2 * self.maps.channels, ..self.maps }.view(self.values);
        self.order.to_xy(channels).map(|channel| planes[[channel, y, x]])
    }
}

/// Each map's peak, in the input's pixels.
pub fn decode(
    grid: Grid,
    values: &[f32],
    offsets: Option<&Offsets>,
    activation: Activation,
    input: Size,
) -> Vec<Keypoint> {
    let strides = strides(grid, input);
    let point_of = |(point, map): (usize, ArrayView2<f32>)| {
        let Some((cell, score)) = peak(map.iter().copied(), activation) else {
            return Keypoint::NOWHERE;
        };
        let cell = [cell % grid.width, cell / grid.width];
        let offset = offsets.map_or([0.0; 2], |offsets| offsets.at(point, cell));
        let at = [0, 1].map(|axis| cell[axis] as f32 * strides[axis] + offset[axis]);
        Keypoint { at, score: Some(score) }
    };
    grid.view(values).axis_iter(Axis(0)).enumerate().map(point_of).collect()
}

/// The form and order in which the cells next to each peak point to the same place as the peak's
/// own, if one does so far better than the rest.
pub fn agreeing_offsets(samples: &Samples) -> Option<(PointForm, AxisOrder)> {
    let forms = [PointForm::Offsets, PointForm::OffsetPairs];
    let ways = forms.into_iter().flat_map(|form| [(form, AxisOrder::Yx), (form, AxisOrder::Xy)]);
    let mean_agreement = |(form, order)| {
        let each = samples.iter().filter_map(|output| agreement(output, form, order));
        (each.sum::<f32>() / samples.iter().count() as f32, (form, order))
    };
    let mut ranked: Vec<_> = ways.map(mean_agreement).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let [(best, way), (second, _), ..] = ranked[..] else { return None };
    (best > 0.1 && best > 1.5 * second).then_some(way)
}

/// How much of a step to the next cell the offsets take back: 1 for all, and 0 for none.
fn agreement(output: &Output, form: PointForm, order: AxisOrder) -> Option<f32> {
    let maps = grid_of(output)?;
    let values = output.all[offsets_among(output.all, maps)?].tensor.to_f32();
    let offsets = Offsets { values: &values, maps, form, order };
    let [across, down] = strides(maps, output.input_size());
    let mut sum = 0.0;
    for (point, map) in maps.view(&output.values).axis_iter(Axis(0)).enumerate() {
        let (cell, _) = peak(map.iter().copied(), Activation::None)?;
        let x = (cell % maps.width).min(maps.width - 2);
        let y = (cell / maps.width).min(maps.height - 2);
        let [own, right, below] = [[x, y], [x + 1, y], [x, y + 1]].map(|at| offsets.at(point, at));
        sum += (own[0] - right[0]) / across + (own[1] - below[1]) / down;
    }
    Some(sum / (2 * maps.channels) as f32)
}

pub fn grid_of(output: &Output) -> Option<Grid> {
    grid(output.tensor().shape(), output.layout.value(), output.input_size())
}

/// Whether the values are logits. Regressed maps dip below 0 too, but only a little.
pub fn are_logits(samples: &Samples) -> bool {
    samples.stats().min < -1.0
}

/// Why an output is heat maps, if it is. A mask has a class everywhere, but these are low nearly
/// everywhere.
pub fn evidence(samples: &Samples) -> Option<&'static str> {
    let first = samples.first();
    let grid = grid_of(first).filter(|grid| (2..=MOST_MAPS).contains(&grid.channels))?;
    let stats = samples.stats();
    let are_logits = are_logits(samples);
    if !are_logits && stats.max > 1.5 || is_of_a_detector(first, grid) {
        return None;
    }

    let activation = if are_logits { Activation::Sigmoid } else { Activation::None };
    let mut maps = Vec::new();
    for output in samples.iter() {
        let planes = grid_of(output)?.view(&output.values);
        maps.extend(planes.axis_iter(Axis(0)).map(|map| MapShape::of(map, activation)));
    }
    let most = |holds: fn(&MapShape) -> bool| {
        2 * maps.iter().filter(|map| holds(map)).count() > maps.len()
    };
    if maps.iter().any(MapShape::marks_a_region) || !most(MapShape::rises_from_zero) {
        return None;
    }

    // A mask with a sigmoid for each class is low too where it finds nothing, so more must speak
    // for points.
    let is_coarse = strides(grid, first.input_size())[0] >= 2.0;
    let has_usual_count = if are_logits {
        Skeleton::of(grid.channels).is_some()
    } else {
        USUAL_COUNTS.contains(&grid.channels)
    };
    if grid.channels >= 4 && offsets_among(first.all, grid).is_some() {
        Some("It is a map for each point, and another output has two offsets for each.")
    } else if most(MapShape::has_one_spot) {
        Some("Each of its maps is near 0 but for one small peak.")
    } else if is_coarse && (has_usual_count || !are_logits && stats.min < 0.0) {
        Some("Its maps are coarse, and near 0 but for small peaks.")
    } else {
        None
    }
}

/// Detectors have maps of centres too, but beside them the boxes' sizes, or maps of other strides.
fn is_of_a_detector(output: &Output, maps: Grid) -> bool {
    let grids = output.all.iter().filter_map(|other| Grid::of(other.tensor.shape(), maps.layout));
    let same_size = |other: &Grid| [other.width, other.height] == [maps.width, maps.height];
    let has_sizes = grids.clone().any(|other| {
        same_size(&other) && matches!(other.channels, 2 | 4) && other.channels != maps.channels
    });
    let levels = grids.filter(|other| other.channels == maps.channels && !same_size(other));
    has_sizes || levels.count() > 0
}

/// One map on one picture, after its activation.
struct MapShape {
    least: f32,
    median: f32,
    peak: f32,
    /// The share of the cells that pass a half.
    high: f32,
    /// The share of the cells in the upright rectangle around those that pass half the peak.
    spot: f32,
    /// The share that nine cells are, which is as small as a spot on a coarse map gets.
    nine_cells: f32,
}

impl MapShape {
    fn of(map: ArrayView2<f32>, activation: Activation) -> Self {
        // A mask at full size has millions of values, of which an even sample tells as much.
        let step = (map.len() / (128 * 128)).isqrt().max(1) as isize;
        let map = map.slice(ndarray::s![..;step, ..;step]);
        let mut values: Vec<f32> = map.iter().copied().collect();
        activation.apply(&mut values);
        let cells = values.len();
        let share = |count: usize| count as f32 / cells as f32;
        let peak = values.iter().copied().fold(f32::NEG_INFINITY, f32::max);

        let spot = (0..cells).filter(|&cell| values[cell] > peak / 2.0);
        let span = |along: &dyn Fn(usize) -> usize| {
            let places = spot.clone().map(along);
            places.clone().max().zip(places.min()).map_or(0, |(last, first)| last - first + 1)
        };
        let spot = share(span(&|cell| cell % map.ncols()) * span(&|cell| cell / map.ncols()));
        Self {
            least: values.iter().copied().fold(f32::INFINITY, f32::min),
            high: share(values.iter().filter(|&&value| value > 0.5).count()),
            median: *values.select_nth_unstable_by(cells / 2, f32::total_cmp).1,
            peak,
            spot,
            nine_cells: share(9),
        }
    }

    fn marks_a_region(&self) -> bool {
        self.high > LARGEST_SPOT.max(self.nine_cells)
    }

    /// Noise and features fall as far below their median as they rise above it.
    fn rises_from_zero(&self) -> bool {
        self.median.abs() < 0.1 && self.peak - self.median > 3.0 * (self.median - self.least)
    }

    fn has_one_spot(&self) -> bool {
        self.peak > 0.3 && self.spot <= LARGEST_SPOT.max(self.nine_cells)
    }
}
