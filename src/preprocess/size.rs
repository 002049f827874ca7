use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

impl Size {
    /// The most pixels in a picture or an input.
    pub const MAX_PIXELS: usize = 1 << 28;

    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height }
    }

    pub fn pixels(self) -> usize {
        self.width.saturating_mul(self.height)
    }

    pub fn longest_side(self) -> usize {
        self.width.max(self.height)
    }

    #[must_use]
    pub fn map(self, side: impl Fn(usize) -> usize) -> Self {
        Self::new(side(self.width), side(self.height))
    }

    /// Each side is rounded as Python rounds, but never to zero.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Self {
        self.map(|side| ((side as f64 * factor).round_ties_even() as usize).max(1))
    }

    /// Scales the size so that the longest side is between `min` and `max`.
    #[must_use]
    pub fn with_longest_side_in(self, min: usize, max: usize) -> Self {
        let longest = self.longest_side();
        self.scaled(longest.max(min).min(max) as f64 / longest as f64)
    }

    /// What the width and the height are multiplied by to give `other`'s.
    pub fn factors_to(self, other: Self) -> [f64; 2] {
        [other.width as f64 / self.width as f64, other.height as f64 / self.height as f64]
    }

    pub fn fits_inside(self, other: Self) -> bool {
        self.width <= other.width && self.height <= other.height
    }

    pub fn to_f64(self) -> [f64; 2] {
        [self.width as f64, self.height as f64]
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}×{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let side = |side: &str| side.trim().parse().ok().filter(|&side: &usize| side > 0);
        let sides = text.split_once(['x', 'X', '×']);
        match sides.and_then(|(width, height)| Some(Self::new(side(width)?, side(height)?))) {
            Some(size) if size.pixels() <= Self::MAX_PIXELS => Ok(size),
            Some(_) => Err(format!("the limit is {} megapixels", Self::MAX_PIXELS / 1_000_000)),
            None => Err("write WIDTHxHEIGHT, both above 0, such as 640x480".into()),
        }
    }
}

impl TryFrom<String> for Size {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Size> for String {
    fn from(size: Size) -> Self {
        format!("{}x{}", size.width, size.height)
    }
}
