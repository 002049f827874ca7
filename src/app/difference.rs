//! Maps of where two tensors differ.

use ndarray::{Array2, Axis, Zip};

use super::Drawable;
use crate::postprocess::colours::ColourMap;
use crate::preprocess::{InputTensor, Size};
use crate::session::Outcome;
use crate::tensor::{Grid, Tensor};

/// The largest difference among each cell's channels.
pub struct Difference {
    pub drawable: Drawable,
    pub cells: Size,
    pub largest: f32,
    /// The difference that is drawn brightest. No difference is drawn black.
    pub brightest: f32,
    values: Array2<f32>,
}

impl Difference {
    pub const COLOURS: ColourMap = ColourMap::Magma;

    /// A map for each pair of inputs. All have one scale, so that they can be set side by side.
    pub(super) fn of_inputs(pairs: &[Option<[&InputTensor; 2]>]) -> Vec<Option<Self>> {
        let values = |pair: &Option<[&InputTensor; 2]>| {
            differences((*pair)?.map(|input| (&input.tensor, input.grid)))
        };
        Self::on_one_scale(pairs.iter().map(values).collect())
    }

    /// Makes a map for each pair of decoded outputs, likewise on one scale. Under two fits, one
    /// cell shows two different parts of the picture, so such a pair gets no map.
    pub(super) fn of_outputs(pairs: &[Option<[&Outcome; 2]>]) -> Vec<Option<Self>> {
        let values = |pair: &Option<[&Outcome; 2]>| {
            let pair = (*pair)?;
            if pair[0].preprocessed.fitted.placement != pair[1].preprocessed.fitted.placement {
                return None;
            }
            let [a, b] =
                pair.map(|own| Some((&own.output().tensor, own.prediction().ok()?.grid()?)));
            differences([a?, b?])
        };
        Self::on_one_scale(pairs.iter().map(values).collect())
    }

    pub fn at(&self, [column, row]: [usize; 2]) -> Option<f32> {
        self.values.get([row, column]).copied()
    }

    fn on_one_scale(maps: Vec<Option<Array2<f32>>>) -> Vec<Option<Self>> {
        let largest_of = |values: &Array2<f32>| {
            values.iter().copied().filter(|value| value.is_finite()).fold(0.0, f32::max)
        };
        let brightest = maps.iter().flatten().map(largest_of).fold(0.0, f32::max);
        let paint = |values: Array2<f32>| {
            // On an even scale, one large difference would leave all the others black.
            let colours =
                Self::COLOURS.paint(values.mapv(f32::cbrt).view(), [0.0, brightest.cbrt()]);
            let drawable = Drawable::of_image(colours).ok()?;
            let cells = Size::new(values.ncols(), values.nrows());
            Some(Self { drawable, cells, largest: largest_of(&values), brightest, values })
        };
        maps.into_iter().map(|values| values.and_then(paint)).collect()
    }
}

/// `None` unless the two have the same cells and channels, in whichever layouts.
fn differences([(a, a_grid), (b, b_grid)]: [(&Tensor, Grid); 2]) -> Option<Array2<f32>> {
    let [a, b] = [a, b].map(Tensor::to_f32);
    let [a, b] = [a_grid.view(&a), b_grid.view(&b)];
    // A NaN counts as larger than any number, so that it shows.
    (a.dim() == b.dim()).then(|| {
        Zip::from(a.lanes(Axis(0))).and(b.lanes(Axis(0))).map_collect(|a, b| {
            a.iter().zip(&b).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap_or(0.0)
        })
    })
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn a_difference_has_the_same_colour_in_every_map() {
        let maps = Difference::on_one_scale(vec![
            Some(array![[1.0, 0.0]]),
            None,
            Some(array![[1.0, 4.0]]),
        ]);
        let [Some(small), None, Some(large)] = &maps[..] else { panic!("a map is missing") };
        assert_eq!([small.largest, small.brightest, large.largest], [1.0, 4.0, 4.0]);
        let colour = |map: &Difference, x| *map.drawable.preview.get_pixel(x, 0);
        assert_eq!(colour(small, 0), colour(large, 0));
        assert_ne!(colour(small, 0), colour(large, 1));
    }
}
