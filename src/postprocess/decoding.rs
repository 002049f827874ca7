//! Every choice between an output tensor and what is shown, as plain data.

use serde::{Deserialize, Serialize};

use super::boxes::BoxFormat;
use super::{BoxEdits, ColourMap, Slice};
use crate::tensor::Layout;
use crate::util::choice::choice;

choice! {
    View {
        /// The highest scores of a list
        Classes = ("classes", "Classes"),
        /// A class for each pixel, laid over the picture
        Mask = ("mask", "Mask"),
        /// A picture that the model made
        Image = ("image", "Image"),
        /// Objects, drawn on the picture
        Boxes = ("boxes", "Boxes"),
        /// The values as they are
        Tensor = ("tensor", "Tensor"),
    }
}

choice! {
    Activation {
        /// Activate only values that are not probabilities already
        Auto = ("auto", "Auto"),
        /// The values are probabilities
        None = ("none", "None"),
        /// The values are logits of classes that exclude each other
        Softmax = ("softmax", "Softmax"),
        /// The values are logits, each on its own
        Sigmoid = ("sigmoid", "Sigmoid"),
    }
}

impl Activation {
    pub fn apply(self, values: &mut [f32]) {
        match self {
            Self::Auto | Self::None => {}
            Self::Sigmoid => values.iter_mut().for_each(|value| *value = sigmoid(*value)),
            Self::Softmax => {
                let max = values.iter().copied().fold(f32::NEG_INFINITY, f32::max);
                values.iter_mut().for_each(|value| *value = (*value - max).exp());
                let sum = values.iter().copied().map(f64::from).sum::<f64>() as f32;
                values.iter_mut().for_each(|value| *value /= sum);
            }
        }
    }
}

fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

choice! {
    ValueRange {
        /// Whichever range holds the values
        Auto = ("auto", "Auto"),
        /// Black is 0 and white is 1
        Unit = ("unit", "0…1"),
        /// Black is −1 and white is 1
        Signed = ("signed", "−1…1"),
        /// Black is 0 and white is 255
        Raw = ("raw", "0…255"),
    }
}

impl ValueRange {
    /// The values of black and white.
    pub fn ends(self) -> [f32; 2] {
        match self {
            Self::Auto | Self::Unit => [0.0, 1.0],
            Self::Signed => [-1.0, 1.0],
            Self::Raw => [0.0, 255.0],
        }
    }
}

choice! {
    ColourOrder {
        /// Red first
        Rgb = ("rgb", "RGB"),
        /// Blue first
        Bgr = ("bgr", "BGR"),
    }
}

/// Nothing in a reading is `Auto`: the guess has settled those.
#[derive(Clone, Debug, PartialEq)]
pub struct Decoding {
    pub view: View,
    pub layout: Layout,
    pub top: usize,
    pub activation: Activation,
    pub threshold: f32,
    /// Whether a one-channel mask holds class numbers rather than scores.
    pub class_numbers: bool,
    pub range: ValueRange,
    pub colours: ColourOrder,
    pub boxes: BoxFormat,
    pub slice: Slice,
    pub colour_map: ColourMap,
    /// The values at the two ends of the colour map, if not the plane's own.
    pub ends: Option<[f32; 2]>,
}

/// The fields of a [`Decoding`] that someone has chosen, and of which output.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct DecodingEdits {
    /// What to show [default: guessed from the output's shape and values]
    #[arg(long)]
    pub view: Option<View>,
    /// The output to show [default: the most telling one]
    #[arg(long, value_name = "NAME")]
    pub output: Option<String>,
    /// How many classes to list [default: 5]
    #[arg(long, value_name = "K", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    pub top: Option<usize>,
    /// What turns values into probabilities [default: auto]
    #[arg(long)]
    pub activation: Option<Activation>,
    /// The score that a box, or a one-channel mask's class 1, must pass [default: 0.5; for boxes
    /// with no background class, 0.25]
    #[arg(long, value_name = "X", allow_negative_numbers = true, value_parser = finite)]
    pub threshold: Option<f32>,
    /// The values of a generated image [default: auto]
    #[arg(long)]
    pub range: Option<ValueRange>,
    /// Where a mask's or an image's channels are [default: guessed from the shape]
    #[arg(long, value_name = "LAYOUT")]
    pub output_layout: Option<Layout>,
    /// A generated image's channel order [default: the recipe's]
    #[arg(long, value_name = "ORDER")]
    pub output_channels: Option<ColourOrder>,
    /// The first label names this class: 1 if the list lacks a background, -1 if the model does
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = clap::builder::RangedI64ValueParser::<isize>::new().range(-1000..=1000))]
    pub label_offset: Option<isize>,
    #[command(flatten)]
    #[serde(skip_serializing_if = "BoxEdits::is_empty")]
    pub boxes: BoxEdits,
    /// The colours of a plain tensor [default: viridis]
    #[arg(long, value_name = "MAP")]
    pub colour_map: Option<ColourMap>,
    #[arg(skip)]
    pub slice: Option<Slice>,
    #[arg(skip)]
    pub ends: Option<[f32; 2]>,
}

impl DecodingEdits {
    /// These choices, overridden by `later` ones.
    #[must_use]
    pub fn with(&self, later: &Self) -> Self {
        Self {
            view: later.view.or(self.view),
            output: later.output.clone().or(self.output.clone()),
            top: later.top.or(self.top),
            activation: later.activation.or(self.activation),
            threshold: later.threshold.or(self.threshold),
            range: later.range.or(self.range),
            output_layout: later.output_layout.or(self.output_layout),
            output_channels: later.output_channels.or(self.output_channels),
            label_offset: later.label_offset.or(self.label_offset),
            boxes: if later.boxes.is_empty() { &self.boxes } else { &later.boxes }.clone(),
            colour_map: later.colour_map.or(self.colour_map),
            slice: later.slice.clone().or(self.slice.clone()),
            ends: later.ends.or(self.ends),
        }
    }

    /// What the flags' parsers rule out, for choices from a file.
    pub fn check(&self) -> Result<(), &'static str> {
        let mut numbers =
            self.threshold.iter().chain(&self.boxes.iou).chain(self.ends.iter().flatten());
        match () {
            () if self.top == Some(0) => Err("top must be 1 or more"),
            () if self.label_offset.is_some_and(|offset| offset.unsigned_abs() > 1000) => {
                Err("label-offset must be between -1000 and 1000")
            }
            () if numbers.any(|number| !number.is_finite()) => {
                Err("threshold, iou and ends must be finite")
            }
            () => Ok(()),
        }
    }
}

fn finite(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value: &f32| value.is_finite()).ok_or("write a number, such as 0.5")
}

impl Default for Decoding {
    fn default() -> Self {
        Self {
            view: View::Tensor,
            layout: Layout::Nchw,
            top: 5,
            activation: Activation::None,
            threshold: 0.5,
            class_numbers: false,
            range: ValueRange::Unit,
            colours: ColourOrder::Rgb,
            boxes: BoxFormat::default(),
            slice: Slice::default(),
            colour_map: ColourMap::default(),
            ends: None,
        }
    }
}

impl Decoding {
    #[must_use]
    pub fn with(&self, edits: &DecodingEdits) -> Self {
        let activation = edits.activation.filter(|&chosen| chosen != Activation::Auto);
        Self {
            view: edits.view.unwrap_or(self.view),
            layout: edits.output_layout.unwrap_or(self.layout),
            top: edits.top.unwrap_or(self.top),
            activation: activation.unwrap_or(self.activation),
            threshold: edits.threshold.unwrap_or(self.threshold),
            // Whoever sets a threshold or an activation says that the values are scores.
            class_numbers: self.class_numbers
                && edits.threshold.is_none()
                && activation.is_none_or(|chosen| chosen == Activation::None),
            range: edits.range.filter(|&chosen| chosen != ValueRange::Auto).unwrap_or(self.range),
            colours: edits.output_channels.unwrap_or(self.colours),
            boxes: self.boxes.with(&edits.boxes),
            slice: edits
                .slice
                .as_ref()
                .filter(|slice| slice.suits(self.slice.at.len()))
                .unwrap_or(&self.slice)
                .clone(),
            colour_map: edits.colour_map.unwrap_or(self.colour_map),
            ends: edits.ends,
        }
    }
}
