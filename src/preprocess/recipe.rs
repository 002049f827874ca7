//! Every choice between a picture file and the input tensor, as plain data.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    Alpha, Channels, Exif, Fit, FitRules, InputSource, JpegDecoder, MultipleRounding, Normalize,
    PadAlign, PerColour, Region, Resizer, Size,
};
use crate::tensor::Layout;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Recipe {
    /// `None` feeds the whole picture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<Region>,
    /// `None` takes each picture's own size, brought inside the model's limits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<Size>,
    pub fit: Fit,
    pub multiple: usize,
    pub crop_fraction: f64,
    pub pad: u8,
    pub pad_align: PadAlign,
    #[serde(flatten)]
    pub rules: FitRules,
    pub resizer: Resizer,
    pub channels: Channels,
    pub layout: Layout,
    pub normalize: Normalize,
    /// Replaces the mean of `normalize`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean: Option<PerColour>,
    /// Replaces the deviation of `normalize`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub std: Option<PerColour>,
    /// The size of one step of a quantized input. Normalized values are divided by it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_scale: Option<f64>,
    pub exif: Exif,
    pub alpha: Alpha,
    #[serde(skip_serializing_if = "JpegDecoder::is_cpu")]
    pub decoder: JpegDecoder,
    /// The source of each extra input, by the input's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub input: BTreeMap<String, InputSource>,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            region: None,
            size: None,
            fit: Fit::default(),
            multiple: 1,
            crop_fraction: 1.0,
            pad: 114,
            pad_align: PadAlign::default(),
            rules: FitRules::default(),
            resizer: Resizer::default(),
            channels: Channels::default(),
            layout: Layout::default(),
            normalize: Normalize::default(),
            mean: None,
            std: None,
            input_scale: None,
            exif: Exif::default(),
            alpha: Alpha::default(),
            decoder: JpegDecoder::default(),
            input: BTreeMap::new(),
        }
    }
}

/// The fields of a [`Recipe`] that someone has chosen: by flag, in a file or in the window.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct RecipeEdits {
    /// Feed only this part of the upright picture; results stay in the whole picture's pixels
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT")]
    pub region: Option<Region>,
    /// Input size [default: the model's, else the picture's own, brought inside the profile]
    #[arg(long, value_name = "WIDTHxHEIGHT")]
    pub size: Option<Size>,
    /// How the picture gets the input's proportions [default: stretch]
    #[arg(long)]
    pub fit: Option<Fit>,
    /// Round a size taken from the picture to a multiple of N; with letterbox, pad only that far
    #[arg(long, value_name = "N")]
    pub multiple: Option<usize>,
    /// The share of the short side that crop keeps [default: 1]
    #[arg(long, value_name = "X")]
    pub crop_fraction: Option<f64>,
    /// The grey level of letterbox padding, 0…255 [default: 114]
    #[arg(long, value_name = "LEVEL")]
    pub pad: Option<u8>,
    /// Where letterbox puts the picture [default: center]
    #[arg(long)]
    pub pad_align: Option<PadAlign>,
    #[command(flatten)]
    #[serde(flatten)]
    pub rules: FitRules,
    /// Whose resizing to reproduce [default: pillow-bilinear]
    #[arg(long)]
    pub resizer: Option<Resizer>,
    /// Colour channels and their order [default: rgb, or by the model's channel count]
    #[arg(long)]
    pub channels: Option<Channels>,
    /// The order of the bytes [default: by the model's shape, else nchw]
    #[arg(long)]
    pub layout: Option<Layout>,
    /// The range of the values [default: unit, or raw for integer inputs]
    #[arg(long)]
    pub normalize: Option<Normalize>,
    /// Subtract this instead, on the 0…1 scale; each number follows its colour
    #[arg(long, value_name = "R,G,B", allow_hyphen_values = true)]
    pub mean: Option<PerColour>,
    /// Divide by this instead, on the 0…1 scale; each number follows its colour
    #[arg(long, value_name = "R,G,B", allow_hyphen_values = true)]
    pub std: Option<PerColour>,
    /// The size of one step of an int8 input, such as 0.007874 for −1…1; normalized values are
    /// divided by it
    #[arg(long, value_name = "X")]
    pub input_scale: Option<f64>,
    /// What to do with a camera's orientation tag [default: apply]
    #[arg(long)]
    pub exif: Option<Exif>,
    /// What to do with transparency [default: drop]
    #[arg(long)]
    pub alpha: Option<Alpha>,
    /// What decodes, resizes and normalizes a JPEG [default: cpu]
    #[arg(long)]
    pub decoder: Option<JpegDecoder>,
    #[arg(skip)]
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub input: BTreeMap<String, InputSource>,
}

impl RecipeEdits {
    /// These choices, overridden by `later` ones.
    #[must_use]
    pub fn with(&self, later: &Self) -> Self {
        Self {
            region: later.region.or(self.region),
            size: later.size.or(self.size),
            fit: later.fit.or(self.fit),
            multiple: later.multiple.or(self.multiple),
            crop_fraction: later.crop_fraction.or(self.crop_fraction),
            pad: later.pad.or(self.pad),
            pad_align: later.pad_align.or(self.pad_align),
            rules: later.rules_over(self.rules),
            resizer: later.resizer.or(self.resizer),
            channels: later.channels.or(self.channels),
            layout: later.layout.or(self.layout),
            normalize: later.normalize.or(self.normalize),
            mean: later.mean.or(later.inherit(self.mean)),
            std: later.std.or(later.inherit(self.std)),
            input_scale: later.input_scale.or(self.input_scale),
            exif: later.exif.or(self.exif),
            alpha: later.alpha.or(self.alpha),
            decoder: later.decoder.or(self.decoder),
            input: self.input.clone().into_iter().chain(later.input.clone()).collect(),
        }
    }

    /// An earlier mean or deviation, unless it would hide the normalization chosen here.
    fn inherit(&self, earlier: Option<PerColour>) -> Option<PerColour> {
        earlier.filter(|_| self.normalize.is_none())
    }

    /// These rules over earlier ones, less those that would hide the crop or pad level chosen here.
    fn rules_over(&self, mut earlier: FitRules) -> FitRules {
        if self.crop_fraction.is_some() {
            earlier = earlier.without_scaling();
        }
        if self.pad.is_some() {
            earlier.pad_with = None;
        }
        earlier.with(self.rules)
    }

    /// Refuses the values that the types alone cannot rule out.
    pub fn check(&self) -> Result<(), &'static str> {
        let is_finite = |PerColour(numbers): PerColour| numbers.into_iter().all(f64::is_finite);
        if self.multiple.is_some_and(|multiple| !(1..=4096).contains(&multiple)) {
            Err("multiple must be between 1 and 4096")
        } else if self.crop_fraction.is_some_and(|fraction| !(0.01..=1.0).contains(&fraction)) {
            Err("crop-fraction must be between 0.01 and 1, such as 0.875")
        } else if self.input_scale.is_some_and(|scale| !scale.is_normal() || scale < 0.0) {
            Err("input-scale must be above 0, such as 0.007874")
        } else if self.std.is_some_and(|PerColour(std)| std.contains(&0.0)) {
            Err("std must not be 0, since values are divided by it")
        } else if !self.mean.is_none_or(is_finite) || !self.std.is_none_or(is_finite) {
            Err("mean and std must be finite")
        } else {
            self.rules.check()
        }
    }
}

impl Recipe {
    pub fn multiple_rounding(&self) -> MultipleRounding {
        let usual = match self.fit {
            Fit::Letterbox => MultipleRounding::Up,
            Fit::Stretch | Fit::Crop => MultipleRounding::Nearest,
        };
        self.rules.multiple_rounding.unwrap_or(usual)
    }

    /// A sentence on a rule that has no effect, as when a file for a model of any size meets an
    /// export of one size.
    pub fn unused_rule(&self) -> Option<String> {
        if self.rules.keep_ratio.is_some() && self.rules.resize.is_none() {
            return Some("keep-ratio is not used, because there is no size to resize to.".into());
        }
        let size = self.size.filter(|_| self.fit == Fit::Stretch && self.rules.scales_first())?;
        Some(format!(
            "The recipe's scaling is not used, because the picture is stretched to {size}. \
             Letterbox keeps its proportions."
        ))
    }

    /// A sentence for each choice that only another fit would use.
    pub fn unused_by_fit(&self) -> Vec<String> {
        let usual = Self::default();
        let pads = self.fit == Fit::Letterbox || self.fit == Fit::Crop && !self.rules.is_empty();
        let choices = [
            (
                "crop-fraction",
                self.crop_fraction != usual.crop_fraction && self.fit != Fit::Crop,
                Fit::Crop,
            ),
            ("pad", self.pad != usual.pad && !pads, Fit::Letterbox),
            (
                "pad-align",
                self.pad_align != usual.pad_align && self.fit != Fit::Letterbox,
                Fit::Letterbox,
            ),
        ];
        let sentence = |(flag, _, fit)| format!("--{flag} is not used without --fit {fit}.");
        choices.into_iter().filter(|(_, is_unused, _)| *is_unused).map(sentence).collect()
    }

    /// The mean and deviation that apply, for a picture whose white is `full_scale`.
    pub fn constants(&self, full_scale: f64) -> (PerColour, PerColour) {
        let (mean, std) = self.normalize.mean_and_std(full_scale);
        (self.mean.unwrap_or(mean), self.std.unwrap_or(std))
    }

    /// Whether constants for 0…1, whose std is from 0.1 to 0.6, are applied to levels of 0…255.
    pub fn looks_undivided(&self) -> bool {
        let (PerColour(mean), PerColour(std)) = self.constants(255.0);
        mean.iter().all(|mean| (0.0..1.0).contains(&(mean * 255.0)))
            && std.iter().all(|std| (0.1..=0.6).contains(&(std * 255.0)))
    }

    /// The mean and deviation for each channel of the tensor.
    pub fn channel_constants(&self, full_scale: f64) -> Vec<[f64; 2]> {
        let (PerColour(mean), PerColour(std)) = self.constants(full_scale);
        let channels = self.channels;
        let of = |channel, numbers: [f64; 3], neutral: f64| match channels.source_of(channel) {
            _ if channels == Channels::Gray => numbers.iter().sum::<f64>() / 3.0,
            colour @ 0..3 => numbers[colour],
            // Alpha is no colour: it shares only the constants that all colours share.
            _ if numbers == [numbers[0]; 3] => numbers[0],
            _ => neutral,
        };
        (0..channels.count())
            .map(|channel| {
                [of(channel, mean, 0.0), of(channel, std, 1.0) * self.input_scale.unwrap_or(1.0)]
            })
            .collect()
    }

    #[must_use]
    pub fn with(&self, edits: &RecipeEdits) -> Self {
        Self {
            region: edits.region.or(self.region),
            size: edits.size.or(self.size),
            fit: edits.fit.unwrap_or(self.fit),
            multiple: edits.multiple.unwrap_or(self.multiple),
            crop_fraction: edits.crop_fraction.unwrap_or(self.crop_fraction),
            pad: edits.pad.unwrap_or(self.pad),
            pad_align: edits.pad_align.unwrap_or(self.pad_align),
            rules: edits.rules_over(self.rules),
            resizer: edits.resizer.unwrap_or(self.resizer),
            channels: edits.channels.unwrap_or(self.channels),
            layout: edits.layout.unwrap_or(self.layout),
            normalize: edits.normalize.unwrap_or(self.normalize),
            mean: edits.mean.or(edits.inherit(self.mean)),
            std: edits.std.or(edits.inherit(self.std)),
            input_scale: edits.input_scale.or(self.input_scale).filter(|&scale| scale != 1.0),
            exif: edits.exif.unwrap_or(self.exif),
            alpha: edits.alpha.unwrap_or(self.alpha),
            decoder: edits.decoder.unwrap_or(self.decoder),
            input: self.input.clone().into_iter().chain(edits.input.clone()).collect(),
        }
    }
}
