use super::Reading;
use crate::tensor::{Grid, Layout, Stats};

/// One plane of any tensor, to be drawn as a heat map.
#[derive(Debug)]
pub struct Plain {
    pub grid: Grid,
    pub channel: usize,
    pub plane: Vec<f32>,
    pub stats: Stats,
}

impl Plain {
    pub(super) fn read(shape: &[usize], values: &[f32], reading: &Reading) -> Self {
        // With no better idea, the last two axes are the plane and all others count as channels.
        let grid = Grid::of(shape, reading.layout).unwrap_or_else(|| {
            let mut axes = shape.iter().rev().copied();
            let (width, height) = (axes.next().unwrap_or(1), axes.next().unwrap_or(1));
            Grid { layout: Layout::Nchw, channels: axes.product(), height, width }
        });
        let channel = reading.channel.min(grid.channels.saturating_sub(1));
        let plane =
            if values.is_empty() { Vec::new() } else { grid.plane(values, channel).collect() };
        Self { grid, channel, stats: Stats::of(&plane), plane }
    }
}
