//! One output as the tasks see it, with the measurements that several of them judge it by.

use std::borrow::Cow;

use ndarray::{Array1, ArrayView2, Axis};

use super::{Hints, Labels};
use crate::basis::Setting;
use crate::preprocess::{InputTensor, Placement, Size};
use crate::tensor::{Grid, Layout, Named, Stats, Tensor};

/// So many cells along each side are enough to judge by, whatever the output's size.
const SAMPLES_PER_SIDE: usize = 32;
/// A list of no more values than this may match the number of pixels by chance.
const LONGEST_LIST: usize = 4096;

/// All that there is to go by in working out what an output is.
pub struct Output<'a> {
    /// All of the model's outputs, since a detector may spread one result over several.
    pub all: &'a [Named],
    pub position: usize,
    pub values: Cow<'a, [f32]>,
    pub stats: Stats,
    pub layout: Setting<Layout>,
    pub input: &'a InputTensor,
    pub hints: &'a Hints,
}

/// All that decoding needs once its choices are settled. It has neither a picture nor an input,
/// because saved outputs come with none.
pub struct Decodable<'a> {
    pub all: &'a [Named],
    pub position: usize,
    pub values: &'a [f32],
    pub stats: Stats,
    pub placement: &'a Placement,
    pub labels: &'a Labels,
}

impl Decodable<'_> {
    pub fn tensor(&self) -> &Tensor {
        &self.all[self.position].tensor
    }

    /// The output's rows, columns and channels, which may be more or fewer for each picture.
    pub fn grid(&self, layout: Layout) -> Result<Grid, String> {
        grid_of(self.tensor().shape(), layout, self.placement.input)
    }
}

impl<'a> Output<'a> {
    pub fn new(
        all: &'a [Named],
        position: usize,
        input: &'a InputTensor,
        hints: &'a Hints,
    ) -> Self {
        let tensor = &all[position].tensor;
        let values = tensor.to_f32();
        let stats = Stats::of(&values);
        let layout = guess_layout(tensor.shape(), input.grid);
        Self { all, position, values, stats, layout, input, hints }
    }

    #[must_use]
    pub fn in_layout(self, chosen: Option<Layout>) -> Self {
        Self { layout: self.layout.unless_chosen(chosen), ..self }
    }

    pub fn tensor(&self) -> &'a Tensor {
        &self.all[self.position].tensor
    }

    pub fn name(&self) -> &str {
        &self.all[self.position].name
    }

    pub fn input_size(&self) -> Size {
        Size::new(self.input.grid.width, self.input.grid.height)
    }

    /// Whether it has at most one axis that is longer than 1.
    pub fn is_list(&self) -> bool {
        long_axes(self.tensor().shape()).len() <= 1
    }

    /// The output's rows, columns and channels, for a task that cannot do without them.
    pub fn grid(&self) -> Result<Grid, String> {
        grid_of(self.tensor().shape(), self.layout.value(), self.input_size())
    }

    /// Its grid, if that has the input's proportions and is finer than a feature map.
    pub fn grid_over_input(&self) -> Option<Grid> {
        let input = self.input.grid;
        let grid = self.grid().ok()?;
        let is_fine = grid.width * 16 >= input.width;
        (covers(grid, input) && is_fine && grid.width.min(grid.height) > 1).then_some(grid)
    }

    /// Whether the channels add up to 1 in each cell, as the probabilities of classes do.
    pub fn sums_to_one(&self, grid: Grid) -> bool {
        let planes = grid.view(&self.values);
        let is_one =
            |[x, y]: [usize; 2]| (planes.slice(ndarray::s![.., y, x]).sum() - 1.0).abs() < 0.02;
        self.stats.min >= 0.0 && lattice(grid.width, grid.height).all(is_one)
    }

    /// How well the colour channel that is least like the input correlates with it.
    pub fn likeness_to_input(&self, grid: Grid) -> f64 {
        let input_values = self.input.tensor.to_f32();
        let input_planes = self.input.grid.view(&input_values);
        let planes = grid.view(&self.values);
        let likeness_of = |channel: usize| {
            let input_channel = channel.min(self.input.grid.channels - 1);
            correlation([
                on_lattice(input_planes.index_axis(Axis(0), input_channel)),
                on_lattice(planes.index_axis(Axis(0), channel)),
            ])
        };
        (0..grid.channels.min(3)).map(likeness_of).fold(1.0, f64::min)
    }
}

/// The axes whose length is not 1.
pub fn long_axes(shape: &[usize]) -> Vec<usize> {
    shape.iter().copied().filter(|&axis| axis != 1).collect()
}

/// The grid of an output that has all the input's pixels, or every second one, along one axis.
fn folded(shape: &[usize], input: Size) -> Option<Grid> {
    let fold = |cells: usize, layout, channels| {
        let sizes = [1, 2].map(|stride| input.map(|side| side.div_ceil(stride)));
        let Size { width, height } = sizes.into_iter().find(|size| size.pixels() == cells)?;
        (cells > LONGEST_LIST).then_some(Grid { layout, channels, height, width })
    };
    match long_axes(shape)[..] {
        [cells] => fold(cells, Layout::Nchw, 1),
        [first, last] => fold(first, Layout::Nhwc, last).or(fold(last, Layout::Nchw, first)),
        _ => None,
    }
}

fn grid_of(shape: &[usize], layout: Layout, input: Size) -> Result<Grid, String> {
    folded(shape, input)
        .or(Grid::of(shape, layout).filter(|_| !matches!(shape, [1, _])))
        .ok_or_else(|| "it has no rows and columns".to_owned())
}

/// Where the channels of an output of this shape are.
pub fn guess_layout(shape: &[usize], input: Grid) -> Setting<Layout> {
    let misfit = |layout| {
        let grid = Grid::of(shape, layout).filter(|&grid| covers(grid, input));
        grid.map_or(f32::INFINITY, |grid| distortion(grid, input))
    };
    let channels_first_if = |holds| if holds { Layout::Nchw } else { Layout::Nhwc };
    let [as_nchw, as_nhwc] = [Layout::Nchw, Layout::Nhwc].map(misfit);
    if as_nchw != as_nhwc {
        let layout = channels_first_if(as_nchw < as_nhwc);
        return Setting::inferred(layout, "This way it has the input's proportions.");
    }
    match *shape {
        [.., first, _, last] if first.min(last) <= 4 && first != last => Setting::inferred(
            channels_first_if(first < last),
            "The shortest axis is likely the channels.",
        ),
        _ => Setting::by_default(input.layout, "The same as the input's."),
    }
}

/// Whether a grid has the input's proportions, give or take a stride's rounding or a thin border.
fn covers(grid: Grid, input: Grid) -> bool {
    let rounding = 1.0 / grid.width as f32 + 1.0 / grid.height as f32;
    distortion(grid, input) <= rounding.min(0.25) + 0.02
}

fn distortion(grid: Grid, input: Grid) -> f32 {
    ((grid.width * input.height) as f32 / (grid.height * input.width) as f32).ln().abs()
}

/// The column and row of the same evenly spread places, in a plane of any size.
fn lattice(width: usize, height: usize) -> impl Iterator<Item = [usize; 2]> {
    let along = |side: usize| {
        (0..SAMPLES_PER_SIDE).map(move |step| (2 * step + 1) * side / (2 * SAMPLES_PER_SIDE))
    };
    along(height).flat_map(move |y| along(width).map(move |x| [x, y]))
}

/// A plane's values at the places of the lattice.
fn on_lattice(plane: ArrayView2<f32>) -> Array1<f64> {
    lattice(plane.ncols(), plane.nrows()).map(|[x, y]| f64::from(plane[[y, x]])).collect()
}

/// Pearson's correlation, and 0 where it is not defined.
pub fn correlation(sides: [Array1<f64>; 2]) -> f64 {
    let [a, b] = sides.map(|side| &side - side.mean().unwrap_or_default());
    let correlation = a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt();
    if correlation.is_finite() { correlation } else { 0.0 }
}
