//! Keypoints of one subject, such as the joints of a body or the landmarks of a face.

mod format;
mod heat_maps;
mod list;
mod prediction;
mod simcc;

use std::sync::Arc;

pub use self::format::{AxisOrder, KeypointEdits, PointColumns, PointForm, PointUnits};
use self::heat_maps::Offsets;
use self::list::{ListFormat, Rows};
use self::prediction::Keypoints;
use super::{Detail, Recognition, Support, Task};
use crate::basis::Setting;
use crate::postprocess::output::{Decodable, long_axes};
use crate::postprocess::samples::Samples;
use crate::postprocess::skeleton::{Keypoint, Skeleton};
use crate::postprocess::{Activation, DecodingEdits, Judging, Prediction, Yardstick};
use crate::preprocess::Size;
use crate::tensor::{Grid, Layout, Named};
use crate::util::text;

/// The numbers of points in the common data sets of bodies, hands and faces.
const USUAL_COUNTS: [usize; 13] = [14, 16, 17, 21, 26, 33, 39, 68, 98, 106, 133, 468, 478];

#[derive(Clone, Debug)]
pub struct KeypointDecoding {
    pub form: Setting<PointForm>,
    pub order: Setting<AxisOrder>,
    pub columns: Setting<PointColumns>,
    pub units: Setting<PointUnits>,
    pub activation: Setting<Activation>,
    /// The score that a point must pass to be drawn.
    pub threshold: Setting<f32>,
    layout: Layout,
}

/// The points of one picture in the input's pixels, and where they were read.
struct Decoded {
    points: Vec<Keypoint>,
    maps: Option<Grid>,
    /// The positions of the outputs that were read: for SimCC, that of x and then that of y.
    sources: Vec<usize>,
}

impl KeypointDecoding {
    pub fn has_scores(&self) -> bool {
        self.form.value() != PointForm::List || self.columns.value().score_column().is_some()
    }

    fn read(&self, outputs: &[Named], position: usize, input: Size) -> Result<Decoded, String> {
        let tensor = &outputs[position].tensor;
        let values = tensor.to_f32();
        let order = self.order.value();
        let activation = self.activation.value();
        match self.form.value() {
            PointForm::List => {
                let format =
                    ListFormat { columns: self.columns.value(), units: self.units.value() };
                let width = format.columns.count();
                let fills_rows = match long_axes(tensor.shape())[..] {
                    [length] => length.is_multiple_of(width),
                    [.., last] => last == width,
                    [] => false,
                };
                if !fills_rows || values.is_empty() {
                    return Err(format!(
                        "it is no list of {} a point",
                        text::counted(width, "number")
                    ));
                }
                let points = format.decode(&values, order, activation, input);
                Ok(Decoded { points, maps: None, sources: vec![position] })
            }
            PointForm::Simcc => {
                let pair = simcc::Pair::find(outputs, position, input).ok_or(
                    "no other output makes a pair with it that has the input's proportions",
                )?;
                if !pair.fits(order, input) {
                    return Err(
                        "in this order the two outputs do not have the input's sides".into()
                    );
                }
                let points = pair.decode(outputs, order, activation, input);
                Ok(Decoded { points, maps: None, sources: order.to_xy(pair.outputs).into() })
            }
            form @ (PointForm::HeatMaps | PointForm::Offsets | PointForm::OffsetPairs) => {
                let maps = heat_maps::grid(tensor.shape(), self.layout, input)
                    .ok_or("it has no maps with the input's proportions")?;
                let mut sources = vec![position];
                if form != PointForm::HeatMaps {
                    let offsets = heat_maps::offsets_among(outputs, maps);
                    sources.push(offsets.ok_or("no other output has two offsets for each value")?);
                }
                let offsets = sources.get(1).map(|&position| outputs[position].tensor.to_f32());
                let offsets =
                    offsets.as_deref().map(|values| Offsets { values, maps, form, order });
                let points = heat_maps::decode(maps, &values, offsets.as_ref(), activation, input);
                Ok(Decoded { points, maps: Some(maps), sources })
            }
        }
    }

    /// The points on each probe that can be read.
    fn points_on(&self, samples: &Samples) -> Vec<Vec<Keypoint>> {
        let each = samples.iter().map(|each| self.read(each.all, each.position, each.input_size()));
        each.flatten().map(|decoded| decoded.points).collect()
    }

    /// Whatever it is shown, a model of bodies leans to an upright one. `self` must read x first.
    fn upright_order(&self, samples: &Samples) -> Option<Setting<AxisOrder>> {
        let mut spine = [0.0; 2];
        for points in self.points_on(samples) {
            let skeleton = Skeleton::of(points.len())?;
            let at = |name| Some(points[skeleton.point(name)?].at);
            let [nose, left, right] = [at("nose")?, at("left hip")?, at("right hip")?];
            for (axis, length) in spine.iter_mut().enumerate() {
                *length += (left[axis] + right[axis]) / 2.0 - nose[axis];
            }
        }
        // Shares of an oblong input are stretched when they are read along the wrong axis.
        if self.form.value() == PointForm::List && self.units.value() != PointUnits::Input {
            let [width, height] = samples.first().input_size().to_f64();
            spine[1] *= (width / height) as f32;
        }
        let order = match spine {
            [across, down] if down > 2.0 * across.abs() => AxisOrder::Xy,
            [across, down] if across > 2.0 * down.abs() => AxisOrder::Yx,
            _ => return None,
        };
        Some(Setting::inferred(order, "This way the bodies that it finds are upright."))
    }

    /// The order in which fewer points fall outside an oblong input. `self` must read x first.
    fn fitting_order(&self, samples: &Samples) -> Option<Setting<AxisOrder>> {
        let points = self.points_on(samples).concat();
        let sides = samples.first().input_size().to_f64().map(|side| side as f32);
        let outside = |order: AxisOrder| {
            let [width, height] = order.to_xy(sides);
            points.iter().filter(|point| point.at[0] > width || point.at[1] > height).count()
        };
        let order = match (outside(AxisOrder::Xy), outside(AxisOrder::Yx)) {
            (0, 1..) => AxisOrder::Xy,
            (1.., 0) if self.units.value() == PointUnits::Input => AxisOrder::Yx,
            _ => return None,
        };
        Some(Setting::inferred(order, "This way the points lie inside the input."))
    }

    /// `self` must read x first.
    fn guess_order(&self, samples: &Samples) -> Setting<AxisOrder> {
        let first = samples.first();
        let usual = Setting::by_default(AxisOrder::Xy, "Nothing tells, and x first is usual.");
        match self.form.value() {
            PointForm::HeatMaps => usual,
            PointForm::Offsets | PointForm::OffsetPairs => {
                match heat_maps::agreeing_offsets(samples) {
                    Some((_, order)) => {
                        Setting::inferred(order, "This way neighbouring cells point to one place.")
                    }
                    None => Setting::by_default(AxisOrder::Yx, "PoseNet has y first."),
                }
            }
            PointForm::Simcc => {
                let input = first.input_size();
                let pair = simcc::Pair::find(first.all, first.position, input);
                let fits = |order| pair.is_some_and(|pair| pair.fits(order, input));
                match [AxisOrder::Xy, AxisOrder::Yx].map(fits) {
                    [true, false] => Setting::stated(AxisOrder::Xy, "The rows' lengths tell."),
                    [false, true] => Setting::stated(AxisOrder::Yx, "The rows' lengths tell."),
                    _ => self.upright_order(samples).unwrap_or(usual),
                }
            }
            PointForm::List => {
                let is_like_movenet = first.tensor().shape() == [1, 1, 17, 3]
                    && self.units.value() == PointUnits::Normalized;
                let usual = if is_like_movenet {
                    Setting::by_default(AxisOrder::Yx, "MoveNet has this shape, and y first.")
                } else {
                    usual
                };
                self.fitting_order(samples).or_else(|| self.upright_order(samples)).unwrap_or(usual)
            }
        }
    }
}

impl Task for KeypointDecoding {
    fn recognize(samples: &Samples) -> Option<Recognition> {
        if !samples.first().tensor().dtype().is_float() {
            return None;
        }
        if let Some(evidence) = heat_maps::evidence(samples).or_else(|| simcc::evidence(samples)) {
            return Some(Recognition::inferred(Support::Likeness, Detail::EachPoint, evidence));
        }
        let format = list::recognize(samples)?;
        let count = samples.first().values.len() / format.columns.count();
        let evidence = format!("It is {} that lie on the input.", text::counted(count, "point"));
        let recognition = Recognition::inferred(Support::Proportions, Detail::EachPoint, evidence);
        // Beside points in pixels, such values are more likely the same points in metres.
        Some(Recognition { is_doubtful: format.units == PointUnits::Signed, ..recognition })
    }

    fn settle(samples: &Samples, edits: &DecodingEdits) -> Result<Self, String> {
        let KeypointEdits { point_form, point_order, point_columns, point_units } = edits.keypoints;
        let form = guess_form(samples).unless_chosen(point_form);
        let columns = match list::recognize(samples) {
            Some(format) => Setting::inferred(format.columns, "This way they lie on the input."),
            None => Setting::by_default(list::likeliest_columns(samples), "The length allows it."),
        };
        let columns = columns.unless_chosen(point_columns);
        let rows = Rows::new(samples, columns.value().count());
        let units = match rows.as_ref().and_then(Rows::units) {
            Some(units) => Setting::inferred(units, "This way they lie on the input."),
            None => Setting::by_default(PointUnits::Input, "No units put them on the input."),
        };
        let are_logits = match form.value() {
            PointForm::List => rows
                .zip(columns.value().score_column())
                .is_some_and(|(rows, column)| !rows.holds_probabilities(column)),
            // SimCC's peaks are taken for its scores as they are, as its makers do.
            PointForm::Simcc => false,
            _ => heat_maps::are_logits(samples),
        };
        let activation = if are_logits {
            Setting::inferred(Activation::Sigmoid, "The scores pass 0…1, as logits do.")
        } else {
            Setting::inferred(Activation::None, "The peaks are scores as they are.")
        };

        let mut decoding = Self {
            form,
            order: Setting::by_default(AxisOrder::Xy, ""),
            columns,
            units: units.unless_chosen(point_units),
            activation: activation.unless_chosen(edits.common.chosen_activation()),
            threshold: Setting::by_default(0.3, "It is usual for keypoints."),
            layout: samples.first().layout.value(),
        };
        decoding.order = decoding.guess_order(samples).unless_chosen(point_order);
        if decoding.form.value() != PointForm::List && is_spread(samples, &decoding) {
            decoding.threshold = Setting::inferred(0.0, "Each point's scores add up to 1.");
        }
        decoding.threshold.chosen = edits.common.threshold;
        Ok(decoding)
    }

    fn decode(&self, output: &Decodable) -> Result<Arc<dyn Prediction>, String> {
        let decoded = self.read(output.all, output.position, output.placement.input)?;
        Ok(Arc::new(Keypoints::new(self.clone(), decoded, output)))
    }

    fn write(&self, edits: &mut DecodingEdits) {
        let form = self.form.value();
        edits.keypoints = KeypointEdits {
            point_form: Some(form),
            point_order: (form != PointForm::HeatMaps).then(|| self.order.value()),
            point_columns: (form == PointForm::List).then(|| self.columns.value()),
            point_units: (form == PointForm::List).then(|| self.units.value()),
        };
        if self.has_scores() {
            edits.common.activation = Some(self.activation.value());
            edits.common.threshold = Some(self.threshold.value());
        }
    }

    fn judging(&self) -> Judging {
        let advice = |_| Some("Give pictures that each show one subject, and check it by eye.");
        let yardstick =
            Yardstick::hint("the share of the points that are found again in the mirror image");
        Judging::Ranks { threshold: None, yardstick, advice }
    }

    fn has_channel_axis(&self) -> bool {
        !matches!(self.form.value(), PointForm::List | PointForm::Simcc)
    }

    fn activation(&self) -> Activation {
        self.activation.value()
    }
}

fn guess_form(samples: &Samples) -> Setting<PointForm> {
    let first = samples.first();
    if simcc::Pair::find(first.all, first.position, first.input_size()).is_some() {
        return Setting::inferred(
            PointForm::Simcc,
            "Two outputs have rows as long as the input's sides.",
        );
    }
    let Some(maps) = heat_maps::grid_of(first) else {
        return Setting::inferred(PointForm::List, "It has no maps with the input's proportions.");
    };
    if heat_maps::offsets_among(first.all, maps).is_none() {
        return Setting::inferred(PointForm::HeatMaps, "It has the input's proportions.");
    }
    let form = heat_maps::agreeing_offsets(samples).map_or(PointForm::Offsets, |(form, _)| form);
    Setting::inferred(form, "Another output has two values for each of its own.")
}

/// Whether each point's scores are shares of 1, so that even a sure peak is low.
fn is_spread(samples: &Samples, decoding: &KeypointDecoding) -> bool {
    let points = decoding.points_on(samples).first().map_or(0, Vec::len);
    let sums_to_one_each = samples.iter().all(|output| {
        let sum = output.stats.mean * output.values.len() as f32;
        output.stats.min >= 0.0 && (sum / points as f32 - 1.0).abs() < 0.02
    });
    sums_to_one_each || decoding.activation.value() == Activation::Softmax
}

/// The position of the first highest value, and its score. `None` if every value is NaN.
fn peak(values: impl Iterator<Item = f32>, activation: Activation) -> Option<(usize, f32)> {
    let mut values: Vec<f32> = values.collect();
    let numbers = (0..values.len()).filter(|&at| !values[at].is_nan());
    let best = numbers.reduce(|best, at| if values[at] > values[best] { at } else { best })?;
    activation.apply(&mut values);
    Some((best, values[best]))
}
