use super::{ColourOrder, Decoding};
use crate::preprocess::{Raster, Size};
use crate::tensor::Grid;

/// A picture that the model made.
#[derive(Debug)]
pub struct Generated {
    pub grid: Grid,
    /// Grey, RGB or RGBA. Values beyond the range are clamped, never wrapped.
    pub pixels: Raster<u8>,
    /// The share of values that were beyond it by more than rounding.
    pub out_of_range: f64,
}

impl Generated {
    pub(super) fn read(grid: Grid, values: &[f32], decoding: &Decoding) -> Result<Self, String> {
        if !matches!(grid.channels, 1 | 3 | 4) {
            return Err(format!("it has {} channels, not 1, 3 or 4", grid.channels));
        }
        let [black, white] = decoding.range.ends();
        let level = |value: f32| (value - black) * (255.0 / (white - black));
        let swapped = decoding.colours == ColourOrder::Bgr && grid.channels >= 3;
        let size = Size::new(grid.width, grid.height);
        let pixels = Raster::from_rows(size, grid.channels, |y, row: &mut [u8]| {
            for (x, pixel) in row.chunks_exact_mut(grid.channels).enumerate() {
                let pairs = pixel.iter_mut().zip(grid.cell(values, y * grid.width + x));
                pairs.for_each(|(to, value)| *to = (level(value) + 0.5) as u8);
                if swapped {
                    pixel.swap(0, 2);
                }
            }
        });
        let beyond = values.iter().filter(|&&value| (level(value) - 127.5).abs() > 128.0).count();
        Ok(Self { grid, pixels, out_of_range: beyond as f64 / values.len() as f64 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::postprocess::ValueRange;
    use crate::tensor::Layout;

    fn read(
        layout: Layout,
        values: [f32; 6],
        range: ValueRange,
        colours: ColourOrder,
    ) -> Generated {
        let grid = Grid { layout, channels: 3, height: 1, width: 2 };
        Generated::read(grid, &values, &Decoding { range, colours, ..Decoding::default() }).unwrap()
    }

    #[test]
    fn planes_are_transposed_not_reshaped() {
        let values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
        let levels = |layout, colours| read(layout, values, ValueRange::Raw, colours).pixels.levels;
        assert_eq!(levels(Layout::Nchw, ColourOrder::Rgb), [1, 3, 5, 2, 4, 6]);
        assert_eq!(levels(Layout::Nhwc, ColourOrder::Bgr), [3, 2, 1, 6, 5, 4]);
    }

    #[test]
    fn values_outside_the_range_are_clamped_not_wrapped_into_specks() {
        let image = read(
            Layout::Nhwc,
            [-1.2, -1.0, 0.0, 0.5, 1.0, 1.1],
            ValueRange::Signed,
            ColourOrder::Rgb,
        );
        assert_eq!(image.pixels.levels, [0, 0, 128, 191, 255, 255]);
        assert_eq!(image.out_of_range, 2.0 / 6.0);
    }
}
