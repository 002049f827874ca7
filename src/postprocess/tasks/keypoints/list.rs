//! A few numbers for each point, as a table or as one flat list.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use super::{AxisOrder, PointColumns, PointUnits, USUAL_COUNTS};
use crate::postprocess::Activation;
use crate::postprocess::choices::sigmoid;
use crate::postprocess::output::long_axes;
use crate::postprocess::samples::Samples;
use crate::postprocess::skeleton::Keypoint;
use crate::preprocess::Size;

/// A longer table is a detector's.
const MOST_POINTS: usize = 1000;
/// On a smaller input, logits are as large as pixels.
const LEAST_SIDE_FOR_PIXELS: usize = 48;

#[derive(Clone, Copy, Debug)]
pub struct ListFormat {
    pub columns: PointColumns,
    pub units: PointUnits,
}

impl ListFormat {
    /// Each point in the input's pixels. `values` must fill whole rows.
    pub fn decode(
        self,
        values: &[f32],
        order: AxisOrder,
        activation: Activation,
        input: Size,
    ) -> Vec<Keypoint> {
        // A lone logit has nothing to be weighed against, so softmax means the sigmoid.
        let score_of = |value| if activation == Activation::None { value } else { sigmoid(value) };
        let point_of = |row: &[f32]| Keypoint {
            at: self.units.place(order.to_xy([row[0], row[1]]), input),
            score: self.columns.score_column().map(|column| score_of(row[column])),
        };
        values.chunks_exact(self.columns.count()).map(point_of).collect()
    }
}

/// The points of all the probes, one below the other, if the output divides into such rows.
pub struct Rows {
    values: Array2<f32>,
    /// How many points one picture has.
    count: usize,
    is_flat: bool,
    input: Size,
}

impl Rows {
    pub fn new(samples: &Samples, width: usize) -> Option<Self> {
        let first = samples.first();
        let (count, is_flat) = match long_axes(first.tensor().shape())[..] {
            [length] if length.is_multiple_of(width) => (length / width, true),
            [count, own_width] if own_width == width => (count, false),
            _ => return None,
        };
        let alike = samples.iter().filter(|output| output.values.len() == count * width);
        let values: Vec<f32> = alike.flat_map(|output| output.values.iter().copied()).collect();
        let values = Array2::from_shape_vec((values.len() / width, width), values).ok()?;
        (count > 0).then(|| Self { values, count, is_flat, input: first.input_size() })
    }

    /// Each way to divide the output, the widest rows first.
    fn all(samples: &Samples) -> impl Iterator<Item = Self> {
        (2..=5).rev().filter_map(|width| Self::new(samples, width))
    }

    pub fn holds_probabilities(&self, column: usize) -> bool {
        self.values.column(column).iter().all(|value| (-0.01..=1.01).contains(value))
    }

    fn columns(&self) -> PointColumns {
        match self.values.ncols() {
            2 => PointColumns::Place,
            3 if self.holds_probabilities(2) => PointColumns::Score,
            3 => PointColumns::Z,
            4 => PointColumns::ZScore,
            _ => PointColumns::ZScorePresence,
        }
    }

    /// The units in which the first two columns lie on the input, about its middle.
    pub fn units(&self) -> Option<PointUnits> {
        let fits = |&units: &PointUnits| {
            (0..2).all(|column| self.holds_coordinates(self.values.column(column), units))
        };
        [PointUnits::Normalized, PointUnits::Signed, PointUnits::Input].into_iter().find(fits)
    }

    /// Limbs may reach out of the picture, so only most of the values need lie on it.
    fn holds_coordinates(&self, column: ArrayView1<f32>, units: PointUnits) -> bool {
        let side = self.input.longest_side();
        let along = column.mapv(|value| units.to_pixels(value, side) / side as f32);
        let inside = along.iter().filter(|along| (-0.05..=1.05).contains(*along)).count();
        let least_mean = if units == PointUnits::Input { 0.15 } else { 0.2 };
        5 * inside >= 4 * along.len()
            && along.mean().is_some_and(|mean| (least_mean..0.85).contains(&mean))
    }

    /// Whether each point lies near the next, as along the contours of a face.
    fn follows_contours(&self) -> bool {
        let is_smooth = |column: ArrayView1<f32>| {
            let steps = column.windows(2).into_iter().map(|pair| (pair[1] - pair[0]).abs());
            steps.sum::<f32>() < 0.75 * column.std(0.0) * (column.len() - 1) as f32
        };
        let first_picture: ArrayView2<f32> = self.values.slice(ndarray::s![..self.count, ..2]);
        first_picture.axis_iter(Axis(1)).all(is_smooth)
    }

    /// The format, if the values can be nothing but points.
    fn plausible_format(&self) -> Option<ListFormat> {
        let units = self.units()?;
        let width = self.values.ncols();
        let has_usual_count = USUAL_COUNTS.contains(&self.count);
        let is_varied = self.values.columns().into_iter().take(2).all(|column| {
            let side = self.input.longest_side();
            column.mapv(|value| units.to_pixels(value, side) / side as f32).std(0.0) > 0.02
        });
        let are_shares = self.values.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 0.02);
        // Four or five numbers are a box too.
        let may_be_boxes = width > 3 && !has_usual_count;
        if !(4..=MOST_POINTS).contains(&self.count) || !is_varied || are_shares || may_be_boxes {
            return None;
        }

        let is_further_coordinate =
            |column| self.holds_coordinates(self.values.column(column), units);
        let is_plausible = match units {
            PointUnits::Input => {
                self.input.longest_side() >= LEAST_SIDE_FOR_PIXELS
                    && !(2..width).any(is_further_coordinate)
            }
            PointUnits::Normalized if !self.is_flat => width <= 3 || self.holds_probabilities(3),
            // Probabilities, logits and embeddings have such values too.
            PointUnits::Normalized => has_usual_count && (width == 3 || self.follows_contours()),
            PointUnits::Signed => has_usual_count && self.follows_contours(),
        };
        is_plausible.then_some(ListFormat { columns: self.columns(), units })
    }
}

/// The format in which an output is plainly a list of points, if there is one.
pub fn recognize(samples: &Samples) -> Option<ListFormat> {
    let first = samples.first();
    if first.values.len() > 5 * MOST_POINTS || first.hints.label_count == first.values.len() {
        return None;
    }
    let is_beside_boxes = |rows: &Rows| {
        let mut others = first.all.iter().enumerate().filter(|(at, _)| *at != first.position);
        others.any(|(_, other)| long_axes(other.tensor.shape()) == [rows.count, 4])
    };
    Rows::all(samples)
        .filter(|rows| !is_beside_boxes(rows))
        .find_map(|rows| rows.plausible_format())
}

/// The likeliest columns for an output that the user says is a list.
pub fn likeliest_columns(samples: &Samples) -> PointColumns {
    let merit = |rows: &Rows| (USUAL_COUNTS.contains(&rows.count), rows.units().is_some());
    Rows::all(samples).max_by_key(merit).map_or(PointColumns::Place, |rows| rows.columns())
}
