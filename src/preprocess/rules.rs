//! The finer rules of fitting, in which libraries differ: scaling by edges, rounding and padding.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Channels, Size};
use crate::util::choice::choice;
use crate::util::text;

choice! {
    KeepRatio {
        /// Take the size as it is
        Off = ("off", "Off"),
        /// Scale to fit inside the size
        Inside = ("inside", "Inside"),
        /// Scale to cover the size
        Cover = ("cover", "Cover"),
        /// Match the side that changes least, and round each side to the multiple, as DPT does
        Closest = ("closest", "Closest"),
    }
}

choice! {
    Rounding {
        /// To nearest, and a half to even, as Python's round and OpenCV do
        Even = ("even", "Nearest, half to even"),
        /// To nearest, and a half up, as int(x + 0.5) does
        HalfUp = ("half-up", "Nearest, half up"),
        /// Down, as int(x) does
        Down = ("down", "Down"),
        /// The short side to nearest and the long side down, as DETR does
        LongDown = ("long-down", "Long side down"),
    }
}

choice! {
    CropRounding {
        /// To an even offset, as torchvision does
        Even = ("even", "Even"),
        /// An odd pixel is cut right or below, as Hugging Face does
        Down = ("down", "Down"),
        /// An odd pixel is cut left or above, as MMDeploy does
        Up = ("up", "Up"),
    }
}

choice! {
    MultipleRounding {
        /// To the nearest multiple
        Nearest = ("nearest", "Nearest"),
        /// Down to a multiple
        Down = ("down", "Down"),
        /// Up to a multiple
        Up = ("up", "Up"),
        /// Up to the next multiple, even from a multiple, as Swin2SR does
        Next = ("next", "Next"),
    }
}

impl Rounding {
    /// Rounds the sides that `source` has after scaling. None becomes zero.
    pub fn apply(self, source: Size, [width, height]: [f64; 2]) -> Size {
        let [width, height] = match self {
            Self::Even => [width, height].map(f64::round_ties_even),
            Self::HalfUp => [width, height].map(f64::round),
            Self::Down => [width, height],
            Self::LongDown => {
                let [source_short, source_long] = short_and_long(source);
                let short = width.min(height);
                // This order of operations is DETR's, whose long side can fall short of its limit.
                let long = short * source_long / source_short;
                match short.round_ties_even() {
                    short if short == source_short => source.to_f64(),
                    short if source.width < source.height => [short, long],
                    short => [long, short],
                }
            }
        };
        Size::new(width as usize, height as usize).map(|side| side.max(1))
    }
}

impl CropRounding {
    /// Where a side of `scaled` pixels starts, when it is centred on one of `input` pixels.
    pub fn offset(self, scaled: usize, input: usize) -> isize {
        let half = (input as f64 - scaled as f64) / 2.0;
        (match self {
            Self::Even if half < 0.0 => half.round_ties_even(),
            Self::Even | Self::Up => half.floor(),
            Self::Down => half.ceil(),
        }) as isize
    }
}

impl MultipleRounding {
    pub fn apply(self, side: usize, step: usize) -> usize {
        let added = match self {
            _ if step == 1 => 0,
            Self::Nearest => step / 2,
            Self::Down => 0,
            Self::Up => step - 1,
            Self::Next => step,
        };
        (side + added) / step * step
    }
}

/// What padding holds, if that is not one grey level.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum PadWith {
    /// The levels of red, green and blue.
    Colour([u8; 3]),
    /// The value 0 in the tensor, as when the padding is added after normalizing.
    Zero,
    /// The picture, mirrored at its edges.
    Mirror,
}

impl PadWith {
    /// A colour's level in each of these channels. Grey and alpha take the mean of the three.
    pub fn levels(colour: [u8; 3], channels: Channels) -> Vec<u8> {
        let mean = (colour.map(u16::from).iter().sum::<u16>() / 3) as u8;
        let level = |channel: usize| match channels {
            Channels::Gray => mean,
            _ => colour.get(channels.source_of(channel)).copied().unwrap_or(mean),
        };
        (0..channels.count()).map(level).collect()
    }
}

impl fmt::Display for PadWith {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Colour(levels) => f.write_str(&text::joined(levels, ",")),
            Self::Zero => f.write_str("zero"),
            Self::Mirror => f.write_str("mirror"),
        }
    }
}

impl FromStr for PadWith {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let levels: Option<Vec<u8>> =
            text.split(',').map(|part| part.trim().parse::<u8>().ok()).collect();
        match (text, levels.as_deref()) {
            ("zero", _) => Ok(Self::Zero),
            ("mirror", _) => Ok(Self::Mirror),
            (_, Some(&[red, green, blue])) => Ok(Self::Colour([red, green, blue])),
            _ => Err("write zero, mirror, or R,G,B in 0…255, such as 124,116,104"),
        }
    }
}

impl TryFrom<String> for PadWith {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<PadWith> for String {
    fn from(pad: PadWith) -> Self {
        pad.to_string()
    }
}

/// Each is unset in most recipes, and then the fit has its usual rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case")]
pub struct FitRules {
    /// Before the fit, scale the picture so that its short side is N
    #[arg(long, value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shortest_edge: Option<usize>,
    /// Before the fit, scale the picture so that its long side is N; with --shortest-edge, at
    /// most N
    #[arg(long, value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub longest_edge: Option<usize>,
    /// Before the fit, scale the picture to this size
    #[arg(long, value_name = "WIDTHxHEIGHT")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resize: Option<Size>,
    /// How --resize keeps the picture's proportions [default: off]
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep_ratio: Option<KeepRatio>,
    /// How scaled sides are rounded [default: even; for crop by a fraction, down]
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rounding: Option<Rounding>,
    /// How crop rounds its offset [default: even]
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crop_rounding: Option<CropRounding>,
    /// How a size is rounded to --multiple [default: nearest; with letterbox, up]
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub multiple_rounding: Option<MultipleRounding>,
    /// Pad with a colour, with zeros after normalizing, or with the mirrored picture
    #[arg(long, value_name = "R,G,B|zero|mirror")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pad_with: Option<PadWith>,
}

impl FitRules {
    pub const LONGEST_EDGE: usize = 65_536;

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn has_edges(&self) -> bool {
        self.shortest_edge.is_some() || self.longest_edge.is_some()
    }

    /// Whether the picture is scaled before the fit, which then only crops, pads or stretches it.
    pub fn scales_first(&self) -> bool {
        self.has_edges() || self.resize.is_some()
    }

    #[must_use]
    pub fn without_scaling(self) -> Self {
        Self { shortest_edge: None, longest_edge: None, resize: None, keep_ratio: None, ..self }
    }

    /// These rules, overridden by `later` ones. Edges and a size to resize to replace each other.
    #[must_use]
    pub fn with(self, later: Self) -> Self {
        let is_other_way = later.has_edges() && !self.has_edges()
            || later.resize.is_some() && self.resize.is_none();
        let earlier = if is_other_way { self.without_scaling() } else { self };
        Self {
            shortest_edge: later.shortest_edge.or(earlier.shortest_edge),
            longest_edge: later.longest_edge.or(earlier.longest_edge),
            resize: later.resize.or(earlier.resize),
            keep_ratio: later.keep_ratio.or(earlier.keep_ratio),
            rounding: later.rounding.or(earlier.rounding),
            crop_rounding: later.crop_rounding.or(earlier.crop_rounding),
            multiple_rounding: later.multiple_rounding.or(earlier.multiple_rounding),
            pad_with: later.pad_with.or(earlier.pad_with),
        }
    }

    pub(super) fn check(&self) -> Result<(), &'static str> {
        let is_out_of_range = |edge: usize| !(1..=Self::LONGEST_EDGE).contains(&edge);
        if self.shortest_edge.is_some_and(is_out_of_range) {
            Err("shortest-edge must be between 1 and 65536")
        } else if self.longest_edge.is_some_and(is_out_of_range) {
            Err("longest-edge must be between 1 and 65536")
        } else if self.has_edges() && self.resize.is_some() {
            Err("resize cannot go with shortest-edge or longest-edge: give one way of scaling")
        } else {
            Ok(())
        }
    }

    pub(super) fn scaled_by(&self, source: Size, factor: f64) -> Size {
        self.rounding.unwrap_or_default().apply(source, source.to_f64().map(|side| side * factor))
    }

    /// The picture's size before the fit, if it is scaled first.
    pub(super) fn scaled_first(&self, source: Size, multiple: usize) -> Option<Size> {
        let Some(size) = self.resize else { return self.scaled_to_edges(source) };
        let [across, down] = source.factors_to(size);
        Some(match self.keep_ratio.unwrap_or_default() {
            KeepRatio::Off => size,
            KeepRatio::Inside => self.scaled_by(source, across.min(down)),
            KeepRatio::Cover => self.scaled_by(source, across.max(down)),
            KeepRatio::Closest => {
                let factor = if (1.0 - across).abs() < (1.0 - down).abs() { across } else { down };
                let steps = source.to_f64().map(|side| side * factor / multiple as f64);
                Rounding::Even.apply(source, steps).map(|steps| steps * multiple)
            }
        })
    }

    fn scaled_to_edges(&self, source: Size) -> Option<Size> {
        let [short, long] = short_and_long(source);
        let by_short = self.shortest_edge.map(|edge| (edge as f64, short));
        let by_long = self.longest_edge.map(|edge| (edge as f64, long));
        let smaller = |a: &(f64, f64), b: &(f64, f64)| (a.0 / a.1).total_cmp(&(b.0 / b.1));
        let (edge, side) = by_short.into_iter().chain(by_long).min_by(smaller)?;
        // Multiplying first keeps the side that meets its edge whole.
        let sides = source.to_f64().map(|own| own * edge / side);
        Some(self.rounding.unwrap_or_default().apply(source, sides))
    }
}

fn short_and_long(size: Size) -> [f64; 2] {
    let [width, height] = size.to_f64();
    [width.min(height), width.max(height)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_edge_that_scales_less_decides() {
        let detr =
            FitRules { shortest_edge: Some(800), longest_edge: Some(1333), ..FitRules::default() };
        let scaled = |rounding, width, height| {
            let rules = FitRules { rounding: Some(rounding), ..detr };
            rules.scaled_first(Size::new(width, height), 1).unwrap().to_string()
        };
        assert_eq!(scaled(Rounding::Even, 600, 400), "1200×800");
        // 451 × 800 / 300 is 1202.7, and 300 × 1333 / 900 is 444.3.
        assert_eq!(scaled(Rounding::Even, 300, 451), "800×1203");
        assert_eq!(scaled(Rounding::Down, 300, 451), "800×1202");
        assert_eq!(scaled(Rounding::Down, 900, 300), "1333×444");
        // 100 × 1333 / 200 is 666.5.
        assert_eq!(scaled(Rounding::Even, 200, 100), "1333×666");
        assert_eq!(scaled(Rounding::HalfUp, 200, 100), "1333×667");
        assert_eq!(scaled(Rounding::Down, 50_000, 1), "1333×1");
    }

    #[test]
    fn an_odd_pixel_goes_where_each_library_puts_it() {
        let offsets = |rounding: CropRounding| [13, 15, 7].map(|side| rounding.offset(side, 10));
        assert_eq!(offsets(CropRounding::Even), [-2, -2, 1]);
        assert_eq!(offsets(CropRounding::Down), [-1, -2, 2]);
        assert_eq!(offsets(CropRounding::Up), [-2, -3, 1]);
    }
}
