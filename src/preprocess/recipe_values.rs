//! The values that a recipe's fields can take.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::util::choice::choice;
use crate::util::text;

choice! {
    Fit {
        /// Scale each side to the input's, changing the proportions
        Stretch = ("stretch", "Stretch"),
        /// Scale to cover the input, and cut out the centre
        Crop = ("crop", "Crop"),
        /// Scale to fit inside the input, and pad the rest
        Letterbox = ("letterbox", "Letterbox"),
    }
}

choice! {
    JpegDecoder {
        /// The pixels that Pillow and OpenCV give, within a level or two
        Cpu = ("cpu", "CPU"),
        /// NVIDIA's decoder, as in DALI and DeepStream; it is faster, and its colours differ a little
        Nvjpeg = ("nvjpeg", "nvJPEG"),
    }
}

impl JpegDecoder {
    pub fn is_cpu(&self) -> bool {
        *self == Self::Cpu
    }
}

choice! {
    PadAlign {
        /// Pad both sides; an odd pixel goes right or below
        Center = ("center", "Centre"),
        /// Pad only right and below
        TopLeft = ("top-left", "Top left"),
    }
}

choice! {
    Resizer {
        /// Image.BILINEAR, antialiased; torchvision's default
        PillowBilinear = ("pillow-bilinear", "Pillow bilinear"),
        /// Image.BICUBIC, antialiased; Pillow's and timm's default
        PillowBicubic = ("pillow-bicubic", "Pillow bicubic"),
        /// Image.LANCZOS, antialiased
        PillowLanczos = ("pillow-lanczos", "Pillow Lanczos"),
        /// Image.NEAREST
        PillowNearest = ("pillow-nearest", "Pillow nearest"),
        /// INTER_LINEAR, not antialiased; OpenCV's default
        OpencvLinear = ("opencv-linear", "OpenCV linear"),
        /// INTER_CUBIC, not antialiased
        OpencvCubic = ("opencv-cubic", "OpenCV cubic"),
        /// INTER_AREA, the mean of the pixels covered
        OpencvArea = ("opencv-area", "OpenCV area"),
        /// INTER_NEAREST
        OpencvNearest = ("opencv-nearest", "OpenCV nearest"),
    }
}

impl Resizer {
    pub fn pillow_name(self) -> Option<&'static str> {
        match self {
            Self::PillowBilinear => Some("BILINEAR"),
            Self::PillowBicubic => Some("BICUBIC"),
            Self::PillowLanczos => Some("LANCZOS"),
            Self::PillowNearest => Some("NEAREST"),
            _ => None,
        }
    }

    pub fn opencv_name(self) -> Option<&'static str> {
        match self {
            Self::OpencvLinear => Some("INTER_LINEAR"),
            Self::OpencvCubic => Some("INTER_CUBIC"),
            Self::OpencvArea => Some("INTER_AREA"),
            Self::OpencvNearest => Some("INTER_NEAREST"),
            _ => None,
        }
    }
}

choice! {
    Channels {
        /// Red first, as Pillow reads pictures
        Rgb = ("rgb", "RGB"),
        /// Blue first, as OpenCV reads pictures
        Bgr = ("bgr", "BGR"),
        /// One channel of brightness
        Gray = ("gray", "Grey"),
        /// Red, green, blue and alpha
        Rgba = ("rgba", "RGBA"),
    }
}

impl Channels {
    /// The colour that each channel holds, in order.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Rgb => &["R", "G", "B"],
            Self::Bgr => &["B", "G", "R"],
            Self::Gray => &["Grey"],
            Self::Rgba => &["R", "G", "B", "A"],
        }
    }

    pub fn count(self) -> usize {
        self.names().len()
    }

    /// Which channel of an RGB, RGBA or grey pixel is put in `channel`.
    pub fn source_of(self, channel: usize) -> usize {
        if self == Self::Bgr { 2 - channel } else { channel }
    }
}

choice! {
    Normalize {
        /// 0…1
        Unit = ("unit", "0…1"),
        /// As stored: 0…255 for most pictures
        Raw = ("raw", "0…255"),
        /// −1…1
        Signed = ("signed", "−1…1"),
        /// ImageNet's mean and deviation, as in torchvision and timm
        Imagenet = ("imagenet", "ImageNet"),
        /// CLIP's mean and deviation
        Clip = ("clip", "CLIP"),
        /// 0…255 less ImageNet's mean, as in Caffe and Keras
        Caffe = ("caffe", "Caffe"),
    }
}

impl Normalize {
    /// Mean and deviation on the 0…1 scale, for a picture whose white is `full_scale`.
    pub fn mean_and_std(self, full_scale: f64) -> (PerColour, PerColour) {
        let (mean, std) = match self {
            Self::Unit => ([0.0; 3], [1.0; 3]),
            Self::Raw => ([0.0; 3], [1.0 / full_scale; 3]),
            Self::Signed => ([0.5; 3], [0.5; 3]),
            Self::Imagenet => ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
            Self::Clip => {
                ([0.48145466, 0.4578275, 0.40821073], [0.26862954, 0.26130258, 0.27577711])
            }
            Self::Caffe => ([123.68, 116.779, 103.939].map(|mean| mean / 255.0), [1.0 / 255.0; 3]),
        };
        (PerColour(mean), PerColour(std))
    }
}

choice! {
    Exif {
        /// Turn the picture upright, as OpenCV's imread does
        Apply = ("apply", "Apply"),
        /// Feed it as stored, as Pillow's open does
        Ignore = ("ignore", "Ignore"),
    }
}

choice! {
    Alpha {
        /// Keep the colour that is stored under transparent pixels
        Drop = ("drop", "Drop"),
        /// Lay the picture on white
        White = ("white", "White"),
        /// Lay the picture on black
        Black = ("black", "Black"),
    }
}

/// A number for each of red, green and blue, whatever order the channels are fed in.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "String")]
pub struct PerColour(pub [f64; 3]);

#[derive(Deserialize)]
#[serde(untagged, expecting = "three numbers, such as \"0.485,0.456,0.406\"")]
enum Written {
    Text(String),
    One(f64),
    List(Vec<f64>),
}

impl FromStr for PerColour {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |part: &str| part.trim().parse().ok().filter(|value: &f64| value.is_finite());
        match text.split(',').map(number).collect::<Option<Vec<_>>>().as_deref() {
            Some(&[red, green, blue]) => Ok(Self([red, green, blue])),
            Some(&[all]) => Ok(Self([all; 3])),
            _ => Err("write R,G,B on the 0…1 scale, such as 0.485,0.456,0.406".into()),
        }
    }
}

impl TryFrom<Written> for PerColour {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        match written {
            Written::Text(text) => text.parse(),
            Written::One(all) => all.to_string().parse(),
            Written::List(list) => text::joined(list, ",").parse(),
        }
    }
}

impl From<PerColour> for String {
    fn from(PerColour(numbers): PerColour) -> Self {
        text::joined(numbers, ",")
    }
}
