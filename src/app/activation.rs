//! An inner tensor, drawn as a grid of its channels or as one heat map for over the picture.

use image::{RgbaImage, imageops};
use ndarray::{Array2, Axis};

use super::Drawable;
use crate::error::Result;
use crate::postprocess::ColourScale;
use crate::postprocess::colours::ColourMap;
use crate::preprocess::Size;
use crate::session::layers::Activation;
use crate::tensor::{Grid, Layout, Stats, histogram};
use crate::util::Shared;

const HISTOGRAM_BINS: usize = 64;
/// The grid shows only as many channels as fit in this many pixels.
const MOST_PIXELS: usize = 16 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ChannelView {
    #[default]
    Grid,
    /// Holds a channel, or `None` for the largest absolute value of any channel at each place.
    OverPicture(Option<usize>),
}

pub struct DrawnActivation {
    pub activation: Shared<Activation>,
    /// This is [`ChannelView::Grid`] for a tensor that does not lie over the picture.
    pub view: ChannelView,
    pub grid: Grid,
    pub covers_input: bool,
    /// How many channels are drawn, and how many of them stand side by side.
    pub shown: usize,
    columns: usize,
    pub heat: Drawable,
    pub size: Size,
    pub scale: ColourScale,
    pub picture: Drawable,
}

impl DrawnActivation {
    /// The tensor must not be empty.
    pub(super) fn new(activation: Shared<Activation>, view: ChannelView) -> Result<Self> {
        let input = activation.may_have_places.then_some(activation.input.placement.input);
        let (grid, covers_input) = grid_of(activation.tensor.shape(), input);
        let view = if covers_input { view } else { ChannelView::Grid };
        let values = activation.tensor.to_f32();
        let planes = grid.view(&values);
        let planes: Vec<Array2<f32>> = match view {
            ChannelView::Grid => planes
                .outer_iter()
                .take((MOST_PIXELS / grid.cells()).max(1))
                .map(|plane| plane.to_owned())
                .collect(),
            ChannelView::OverPicture(Some(channel)) => {
                vec![planes.index_axis(Axis(0), channel.min(grid.channels - 1)).to_owned()]
            }
            ChannelView::OverPicture(None) => {
                // Unlike `max`, this keeps a NaN.
                let larger =
                    |a: &f32, b: &f32| if a.is_nan() || *a > b.abs() { *a } else { b.abs() };
                vec![planes.fold_axis(Axis(0), 0.0, larger)]
            }
        };
        let drawn = Vec::from_iter(planes.iter().flatten().copied());
        let Stats { min, max, .. } = Stats::of(&drawn);
        let range = [min, max];
        let histogram = histogram(drawn.into_iter(), range, HISTOGRAM_BINS);
        let scale = ColourScale { map: ColourMap::default(), ends: range, range, histogram };

        let shown = planes.len();
        let columns = (shown * grid.height).div_ceil(grid.width).isqrt().clamp(1, shown);
        // A clear line of one pixel lies between the channels.
        let size = Size::new(
            columns * (grid.width + 1) - 1,
            shown.div_ceil(columns) * (grid.height + 1) - 1,
        );
        let mut image = RgbaImage::new(size.width as u32, size.height as u32);
        for (position, plane) in planes.iter().enumerate() {
            let x = position % columns * (grid.width + 1);
            let y = position / columns * (grid.height + 1);
            imageops::replace(
                &mut image,
                &scale.map.paint(plane.view(), range),
                x as i64,
                y as i64,
            );
        }
        let heat = Drawable::of_image(image)?;
        let picture = Drawable::of(&activation.input.pixels)?;
        Ok(Self {
            activation: activation.clone(),
            view,
            grid,
            covers_input,
            shown,
            columns,
            heat,
            size,
            scale,
            picture,
        })
    }

    /// Returns the flat offset of the value that one pixel of the heat map shows.
    pub fn offset_at(&self, [x, y]: [usize; 2]) -> Option<usize> {
        let Grid { width, height, channels, .. } = self.grid;
        let [column, row] = [x % (width + 1), y % (height + 1)];
        let offset = |channel: usize| self.grid.offset(row * width + column, channel);
        let magnitude = |offset: &usize| self.activation.tensor.get(*offset).abs();
        match self.view {
            _ if column == width || row == height => None,
            ChannelView::Grid => Some(y / (height + 1) * self.columns + x / (width + 1))
                .filter(|&channel| channel < self.shown)
                .map(offset),
            ChannelView::OverPicture(Some(channel)) => Some(offset(channel.min(channels - 1))),
            ChannelView::OverPicture(None) => {
                (0..channels).map(offset).max_by(|a, b| magnitude(a).total_cmp(&magnitude(b)))
            }
        }
    }
}

/// Returns the tensor's planes, and whether they have the input's proportions. If they have, they
/// are only those of the batch's first item.
fn grid_of(shape: &[usize], input: Option<Size>) -> (Grid, bool) {
    if let (&[_, a, b, c], Some(input)) = (shape, input) {
        let grids = [Layout::Nchw, Layout::Nhwc].map(|layout| Grid::of(&[1, a, b, c], layout));
        let has_proportions = |grid: &Grid| {
            let width = grid.height as f64 * input.width as f64 / input.height as f64;
            grid.width > 1
                && grid.height > 1
                && (grid.width as f64 - width).abs() <= 1.0 + 0.02 * width
        };
        if let Some(grid) = grids.into_iter().flatten().find(has_proportions) {
            return (grid, true);
        }
    }
    let sizes = Vec::from_iter(shape.iter().copied().filter(|&size| size != 1));
    let grid = match sizes[..] {
        [ref outer @ .., height, width] => {
            Grid { layout: Layout::Nchw, channels: outer.iter().product(), height, width }
        }
        _ => Grid::wrapping(sizes.iter().product()).expect("the tensor is not empty"),
    };
    (grid, false)
}
