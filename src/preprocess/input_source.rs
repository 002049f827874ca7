//! Where the values of an extra input come from. An extra input is any that does not take the
//! picture.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Placement, RecipeEdits};
use crate::util::choice::{Choice, choice};
use crate::util::text;

choice! {
    /// Two numbers that follow each picture.
    Measure {
        /// The upright picture's height and width
        PictureHw = ("picture-hw", "Picture height, width"),
        /// The upright picture's width and height
        PictureWh = ("picture-wh", "Picture width, height"),
        /// The input's height and width
        InputHw = ("fed-hw", "Input height, width"),
        /// The input's width and height
        InputWh = ("fed-wh", "Input width, height"),
        /// What the picture's height and width were multiplied by
        ScaleHw = ("scale-hw", "Scale down, across"),
    }
}

impl Measure {
    pub fn of(self, placement: &Placement) -> [f64; 2] {
        let swapped = |[across, down]: [f64; 2]| [down, across];
        match self {
            Self::PictureHw => swapped(placement.source().to_f64()),
            Self::PictureWh => placement.source().to_f64(),
            Self::InputHw => swapped(placement.input.to_f64()),
            Self::InputWh => placement.input.to_f64(),
            Self::ScaleHw => swapped(placement.scale()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub enum InputSource {
    /// Holds a number for each element, or one for all.
    Numbers(Vec<f64>),
    /// Holds the seed of values from the standard normal distribution.
    Noise(u64),
    Measure(Measure),
    /// A `.npy` file, bare bytes, or a picture and how its recipe differs from the first picture's.
    File(PathBuf, Box<RecipeEdits>),
}

impl InputSource {
    /// Recognizes an input whose name says what it takes, and also returns the reason.
    pub fn well_known(name: &str) -> Option<(Self, &'static str)> {
        Some(match name {
            "orig_target_sizes" => (
                Self::Measure(Measure::PictureWh),
                "RT-DETR and D-FINE expect this in an input of this name.",
            ),
            "target_sizes" | "image_shape" | "orig_im_size" => (
                Self::Measure(Measure::PictureHw),
                "Models usually expect this in an input of this name.",
            ),
            "im_shape" => (
                Self::Measure(Measure::InputHw),
                "PaddleDetection expects this in an input of this name.",
            ),
            "scale_factor" => (
                Self::Measure(Measure::ScaleHw),
                "PaddleDetection expects this in an input of this name.",
            ),
            "pixel_mask" => {
                (Self::Numbers(vec![1.0]), "DETR expects 1 for each pixel that is not padding.")
            }
            _ => return None,
        })
    }

    /// Resolves a relative path that was written in a file in `folder`.
    pub fn rebase(&mut self, folder: &Path) {
        if let Self::File(path, _) = self {
            *path = folder.join(&path);
        }
    }
}

impl FromStr for InputSource {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |part: &str| part.trim().parse().ok().filter(|value: &f64| value.is_finite());
        let is_numeric =
            |character: char| character.is_ascii_digit() || "+-.,; ".contains(character);
        if let Some(numbers) = text.split(',').map(number).collect() {
            Ok(Self::Numbers(numbers))
        } else if text.chars().all(is_numeric) {
            Err("write numbers with commas between them, such as 480,640".into())
        } else if let Some(seed) = text.strip_prefix("noise:") {
            seed.parse()
                .map(Self::Noise)
                .map_err(|_| "write a whole number after noise:, such as noise:1".into())
        } else if let Some(&measure) =
            Measure::ALL.iter().find(|measure| measure.to_string() == text)
        {
            Ok(Self::Measure(measure))
        } else {
            Ok(Self::File(text.into(), Box::default()))
        }
    }
}

impl fmt::Display for InputSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Numbers(numbers) => f.write_str(&text::joined(numbers, ",")),
            Self::Noise(seed) => write!(f, "noise:{seed}"),
            Self::Measure(measure) => measure.fmt(f),
            Self::File(path, _) => path.display().fmt(f),
        }
    }
}

/// A source is saved as the flag's value. A picture with a recipe of its own is saved as that
/// recipe with the key `picture`.
impl From<InputSource> for Value {
    fn from(source: InputSource) -> Self {
        match &source {
            InputSource::File(_, edits) if **edits != RecipeEdits::default() => {
                let mut fields = edits.to_fields();
                fields.insert("picture".into(), source.to_string().into());
                fields.into()
            }
            _ => source.to_string().into(),
        }
    }
}

impl TryFrom<Value> for InputSource {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::String(text) => text.parse(),
            Value::Object(mut fields) => match fields.remove("picture") {
                Some(Value::String(path)) => {
                    Ok(Self::File(path.into(), Box::new(RecipeEdits::from_fields(fields)?)))
                }
                _ => Err("a second picture needs the key `picture`".into()),
            },
            Value::Array(_) => {
                serde_json::from_value(value).map(Self::Numbers).map_err(|error| error.to_string())
            }
            other => other
                .as_f64()
                .map(|all| Self::Numbers(vec![all]))
                .ok_or(format!("{other} is not a value for an input")),
        }
    }
}
