//! Guessing what an output is from its shape, type and values. Never from a name.

use super::{
    Activation, BoxEdits, BoxGuess, ColourOrder, Decoding, DecodingEdits, Hints, Slice, ValueRange,
    View,
};
use crate::error::{Error, ErrorKind, Result};
use crate::preprocess::{Channels, InputTensor, Size};
use crate::tensor::{DType, Grid, Layout, Named, Stats, Tensor};
use crate::util::text;

/// Room for float16 and quantized outputs to overshoot an exact bound.
const SLACK: f32 = 0.002;
/// Cells enough to judge by, whatever the output's size.
const SAMPLES_PER_SIDE: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub struct DecodingGuess {
    pub decoding: Decoding,
    pub why_view: String,
    pub why_layout: String,
    pub why_activation: String,
    pub why_range: String,
    /// If it could be read as boxes at all.
    pub boxes: Option<BoxGuess>,
}

/// One picture's outputs, and what else there is to go by.
pub struct Outputs<'a> {
    pub outputs: &'a [Named],
    pub input: &'a InputTensor,
    pub hints: &'a Hints,
}

impl Outputs<'_> {
    /// The output that was asked for; else the first that suits the view asked for; else the first
    /// with boxes, the first picture-like one, the first list of classes, or the first of all.
    pub fn choose(&self, edits: &DecodingEdits) -> Result<usize> {
        let outputs = self.outputs;
        if let Some(name) = &edits.output {
            return outputs.iter().position(|output| output.name == *name).ok_or_else(|| {
                let names =
                    text::joined(outputs.iter().map(|output| format!("\"{}\"", output.name)), ", ");
                Error::new(
                    ErrorKind::Choice,
                    format!("The model has no output \"{name}\"."),
                    format!("Choose from {names}."),
                )
            });
        }
        let rank = |&output: &usize| {
            let values = outputs[output].tensor.to_f32();
            let guess = self.guess(output, &values, &Stats::of(&values), &DecodingEdits::default());
            let rank = match guess.decoding.view {
                view if Some(view) == edits.view => 0,
                View::Boxes => 1,
                View::Mask | View::Image => 2,
                View::Classes => 3,
                View::Tensor => 4,
            };
            // Three classes and a background are four numbers too, but theirs add up to 1.
            (rank, guess.boxes.is_none_or(|boxes| !boxes.is_likeliest))
        };
        match outputs {
            [] => Err(Error::new(
                ErrorKind::Choice,
                "The model gave no output.",
                "Build it with at least one.",
            )),
            [_] => Ok(0),
            _ => Ok((0..outputs.len()).min_by_key(rank).unwrap_or(0)),
        }
    }

    /// Each part is guessed given the `edits` of the parts before it.
    pub fn guess(
        &self,
        output: usize,
        values: &[f32],
        stats: &Stats,
        edits: &DecodingEdits,
    ) -> DecodingGuess {
        let (tensor, input) = (&self.outputs[output].tensor, self.input);
        let evidence = Evidence { tensor, values, stats, input };
        let (layout, why_layout) = guess_layout(tensor.shape(), input.grid);
        let boxes_by = |edits: &BoxEdits| {
            BoxGuess::new(
                self.outputs,
                output,
                edits,
                Size::new(input.grid.width, input.grid.height),
                self.hints,
            )
        };
        let (view, why_view) = match evidence.view(Grid::of(tensor.shape(), layout)) {
            (View::Tensor | View::Classes, _)
                if boxes_by(&BoxEdits::default()).is_some_and(|boxes| boxes.is_plausible) =>
            {
                (View::Boxes, "It is a table of boxes with scores.".into())
            }
            other => other,
        };
        let (shown_view, shown_layout) =
            (edits.view.unwrap_or(view), edits.output_layout.unwrap_or(layout));
        let boxes = boxes_by(&edits.boxes).filter(|_| shown_view == View::Boxes);
        let (activation, why_activation) = match (&boxes, Grid::of(tensor.shape(), shown_layout)) {
            (Some(BoxGuess { activation: Activation::None, .. }), _) => {
                (Activation::None, "The scores lie in 0…1.".into())
            }
            (Some(boxes), _) => (boxes.activation, "The scores are logits.".into()),
            (None, Some(grid)) if shown_view == View::Mask => evidence.activation(grid.channels),
            (None, _) => evidence.activation(values.len()),
        };
        let (range, why_range) = evidence.range();
        let usual = Decoding::default();
        let decoding = Decoding {
            view,
            layout,
            activation,
            threshold: boxes.as_ref().map_or(usual.threshold, |boxes| boxes.threshold),
            class_numbers: evidence.holds_class_numbers(),
            range,
            colours: if input.channels == Channels::Bgr {
                ColourOrder::Bgr
            } else {
                ColourOrder::Rgb
            },
            boxes: boxes.as_ref().map_or(usual.boxes, |boxes| boxes.format),
            slice: Slice::guess(tensor.shape(), shown_layout),
            ..usual
        };
        DecodingGuess { decoding, why_view, why_layout, why_activation, why_range, boxes }
    }
}

pub fn guess_layout(shape: &[usize], input: Grid) -> (Layout, String) {
    let misfit = |layout| {
        let grid = Grid::of(shape, layout).filter(|&grid| covers(grid, input));
        grid.map_or(f32::INFINITY, |grid| distortion(grid, input))
    };
    let (layout, why) = match (misfit(Layout::Nchw), misfit(Layout::Nhwc), shape) {
        (nchw, nhwc, _) if nchw != nhwc => (
            if nchw < nhwc { Layout::Nchw } else { Layout::Nhwc },
            "Read so, it has the input's proportions.",
        ),
        (.., [.., first, _, last]) if first.min(last) <= &4 && first != last => (
            if first < last { Layout::Nchw } else { Layout::Nhwc },
            "The shortest axis is likely the channels.",
        ),
        _ => (input.layout, "The same as the input's."),
    };
    (layout, why.to_owned())
}

/// Whether a grid has the input's proportions, give or take a stride's rounding or a thin border.
fn covers(grid: Grid, input: Grid) -> bool {
    let rounding = 1.0 / grid.width as f32 + 1.0 / grid.height as f32;
    distortion(grid, input) <= rounding.min(0.25) + 0.02
}

fn distortion(grid: Grid, input: Grid) -> f32 {
    ((grid.width * input.height) as f32 / (grid.height * input.width) as f32).ln().abs()
}

struct Evidence<'a> {
    tensor: &'a Tensor,
    values: &'a [f32],
    stats: &'a Stats,
    input: &'a InputTensor,
}

impl Evidence<'_> {
    fn view(&self, grid: Option<Grid>) -> (View, String) {
        let (shape, dtype) = (self.tensor.shape(), self.tensor.dtype());
        let is_list = shape.iter().filter(|&&axis| axis != 1).count() <= 1;
        // Anything coarser than this is a feature map.
        let is_fine = |grid: &Grid| grid.width * 16 >= self.input.grid.width;
        match grid.filter(|grid| covers(*grid, self.input.grid) && is_fine(grid)) {
            _ if self.values.is_empty() => (View::Tensor, "It is empty.".into()),
            _ if is_list && (dtype.is_float() || matches!(dtype, DType::Uint8 | DType::Int8)) => (
                View::Classes,
                format!("It is one list of {}.", text::counted(self.values.len(), "score")),
            ),
            Some(grid) if !is_list => {
                let (view, why) = self.spatial_view(grid);
                (view, why.into())
            }
            _ if grid.is_some_and(|grid| grid.channels == 3 && self.likeness(grid) > 0.8) => {
                (View::Image, "Its channels look like the picture.".into())
            }
            _ => (View::Tensor, "It is neither a list nor shaped like the input.".into()),
        }
    }

    fn spatial_view(&self, grid: Grid) -> (View, &'static str) {
        let enlarged = 2 * grid.width >= 3 * self.input.grid.width;
        match grid.channels {
            1 | 3 | 4 if enlarged => {
                (View::Image, "It is larger than the input, as an upscaler's is.")
            }
            1 if self.input.grid.channels == 1 && self.likeness(grid) > 0.95 => {
                (View::Image, "It looks like the grey input.")
            }
            1 if self.holds_class_numbers() => {
                (View::Mask, "It has a whole number for each pixel.")
            }
            1 if self.stats.min >= 0.0 && self.stats.max > 1.0 + SLACK => {
                (View::Tensor, "Its values are positive and pass 1, as a depth map's do.")
            }
            1 => (View::Mask, "It has one score for each pixel."),
            3 | 4 if self.sums_to_one(grid) => {
                (View::Mask, "Its channels add up to 1 at each pixel.")
            }
            3 | 4 if self.likeness(grid) > 0.6 => {
                (View::Image, "Its channels look like the picture.")
            }
            3 if self.stats.within(-1.5, 1.5)
                || self.stats.mean > 20.0 && self.stats.within(-130.0, 390.0) =>
            {
                (View::Image, "It has three channels in the range of a picture.")
            }
            ..=1024 => (View::Mask, "It has a score for each class at each pixel."),
            _ => (View::Tensor, "It has too many channels to be a mask."),
        }
    }

    fn activation(&self, classes: usize) -> (Activation, String) {
        let found = self.found_range();
        if self.stats.within(-SLACK, 1.0 + SLACK) {
            (Activation::None, format!("{found}, so they are probabilities already."))
        } else {
            let activation = if classes == 1 { Activation::Sigmoid } else { Activation::Softmax };
            (activation, format!("{found}, so they are logits."))
        }
    }

    /// By where most values lie, since generators overshoot at edges.
    fn range(&self) -> (ValueRange, String) {
        let share = |test: fn(f32) -> bool| {
            let sampled = self.values.iter().step_by((self.values.len() / 20_000) | 1);
            sampled.clone().filter(|&&value| test(value)).count() as f32 / sampled.count() as f32
        };
        let range = if !self.tensor.dtype().is_float() || share(|value| value.abs() > 4.0) > 0.05 {
            ValueRange::Raw
        } else if share(|value| value < -0.1) > 0.02 {
            ValueRange::Signed
        } else {
            ValueRange::Unit
        };
        (range, format!("{}.", self.found_range()))
    }

    fn found_range(&self) -> String {
        let [min, max] = [self.stats.min, self.stats.max].map(|end| text::value(end.into()));
        format!("Values run from {min} to {max}")
    }

    /// Some exporters cast a class map to float. All zeros and ones reads the same either way.
    fn holds_class_numbers(&self) -> bool {
        !self.tensor.dtype().is_float()
            || self.stats.min >= 0.0
                && self.stats.max > 1.0
                && self.values.iter().all(|v| v.fract() == 0.0)
    }

    fn sums_to_one(&self, grid: Grid) -> bool {
        let sum = |cell| grid.cell(self.values, cell).sum::<f32>();
        self.stats.min >= 0.0 && sample_cells(grid).all(|cell| (sum(cell) - 1.0).abs() < 0.02)
    }

    /// How well the colour channel that is least like the input correlates with it.
    fn likeness(&self, grid: Grid) -> f64 {
        let input = self.input;
        let likeness_of = |channel: usize| {
            let fed = |cell| {
                input.tensor.get(input.grid.offset(cell, channel.min(input.grid.channels - 1)))
            };
            let given = |cell| f64::from(self.values[grid.offset(cell, channel)]);
            correlation(sample_cells(input.grid).map(fed).zip(sample_cells(grid).map(given)))
        };
        (0..grid.channels.min(3)).map(likeness_of).fold(1.0, f64::min)
    }
}

/// The same lattice of places in a grid of any size.
fn sample_cells(grid: Grid) -> impl Iterator<Item = usize> {
    let at = |step: usize, side: usize| (2 * step + 1) * side / (2 * SAMPLES_PER_SIDE);
    (0..SAMPLES_PER_SIDE.pow(2)).map(move |place| {
        at(place / SAMPLES_PER_SIDE, grid.height) * grid.width
            + at(place % SAMPLES_PER_SIDE, grid.width)
    })
}

/// Pearson's, and 0 where it is not defined.
fn correlation(pairs: impl Iterator<Item = (f64, f64)>) -> f64 {
    let [count, a, b, aa, bb, ab] = pairs.fold([0.0; 6], |sums, (a, b)| {
        let terms = [1.0, a, b, a * a, b * b, a * b];
        std::array::from_fn(|i| sums[i] + terms[i])
    });
    let correlation = (count * ab - a * b) / ((count * aa - a * a) * (count * bb - b * b)).sqrt();
    if correlation.is_finite() { correlation } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CELLS: usize = 48 * 64;

    /// The brightness of a 64×48 picture at one cell, 0…1.
    fn shade(cell: usize) -> f32 {
        (cell % 64 + cell / 64) as f32 / 110.0
    }

    /// −1…1, and nothing like the picture.
    fn noise(offset: usize) -> f32 {
        (offset * offset * 7919 % 2001) as f32 / 1000.0 - 1.0
    }

    fn tensor(shape: &[usize], value: impl Fn(usize) -> f32) -> Tensor {
        let values: Vec<f32> = (0..shape.iter().product()).map(value).collect();
        Tensor::from_values(shape.to_vec(), &values).unwrap()
    }

    fn guess(output: &Tensor) -> Decoding {
        let input = InputTensor {
            tensor: tensor(&[1, 3, 48, 64], |offset| shade(offset % CELLS)),
            grid: Grid { layout: Layout::Nchw, channels: 3, height: 48, width: 64 },
            written: Layout::Nchw,
            channels: Channels::Rgb,
            possible: [0.0, 1.0],
        };
        let values = output.to_f32();
        let outputs = &[Named { name: "output".into(), tensor: output.clone() }];
        let all = Outputs { outputs, input: &input, hints: &Hints::default() };
        all.guess(0, &values, &Stats::of(&values), &DecodingEdits::default()).decoding
    }

    #[test]
    fn lists_are_classes_and_only_logits_are_activated() {
        for (output, activation) in [
            (tensor(&[1, 1000], |i| noise(i) * 9.0), Activation::Softmax),
            (tensor(&[1, 1000, 1, 1], |_| 0.001), Activation::None),
            (tensor(&[1, 4], |_| 0.9), Activation::None),
            (tensor(&[1, 1], |_| -3.0), Activation::Sigmoid),
        ] {
            let decoding = guess(&output);
            assert_eq!(
                (decoding.view, decoding.activation),
                (View::Classes, activation),
                "{output:?}"
            );
        }
    }

    #[test]
    fn masks_are_told_in_either_layout() {
        for (output, layout) in [
            (tensor(&[1, 1, 48, 64], |i| noise(i) * 6.0), Layout::Nchw),
            (tensor(&[1, 21, 12, 16], |i| noise(i) * 6.0), Layout::Nchw),
            (tensor(&[1, 12, 16, 21], |i| noise(i) * 6.0), Layout::Nhwc),
            (tensor(&[1, 3, 48, 64], |i| noise(i) * 6.0), Layout::Nchw),
            (tensor(&[1, 48, 64, 3], |i| [0.2, 0.3, 0.5][i % 3]), Layout::Nhwc),
        ] {
            let decoding = guess(&output);
            assert_eq!((decoding.view, decoding.layout), (View::Mask, layout), "{output:?}");
            assert!(!decoding.class_numbers);
        }
        assert!(guess(&tensor(&[1, 48, 64], |i| (i % 5) as f32)).class_numbers);
    }

    #[test]
    fn images_are_told_with_their_range() {
        for (output, range) in [
            (tensor(&[1, 3, 48, 64], |i| shade(i % CELLS) * 1.1 - 0.05), ValueRange::Unit),
            (tensor(&[1, 48, 64, 3], |i| shade(i / 3) * 2.0 - 1.0), ValueRange::Signed),
            (tensor(&[1, 3, 96, 128], |i| noise(i) * 140.0 + 128.0), ValueRange::Raw),
        ] {
            let decoding = guess(&output);
            assert_eq!((decoding.view, decoding.range), (View::Image, range), "{output:?}");
        }
    }

    #[test]
    fn anything_else_is_a_plain_tensor() {
        for shape in
            [&[1, 84, 8400][..], &[1, 32, 53, 8], &[2, 0], &[1, 512, 2, 2], &[2, 3, 4, 5, 6]]
        {
            assert_eq!(guess(&tensor(shape, noise)).view, View::Tensor, "{shape:?}");
        }
        assert_eq!(guess(&tensor(&[1, 48, 64], |i| shade(i) * 80.0)).view, View::Tensor);
    }
}
