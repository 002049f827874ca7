//! The part of a picture that is fed, as for a model that runs on another's detections.

use std::fmt;
use std::str::FromStr;

use ndarray::s;
use serde::{Deserialize, Serialize};

use super::Size;
use super::raster::{Level, Raster};

/// A rectangle in the upright picture's pixels. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Region {
    pub corner: [usize; 2],
    pub size: Size,
}

impl Region {
    pub fn all_of(picture: Size) -> Self {
        Self { corner: [0, 0], size: picture }
    }

    /// The part of it that lies in a picture, if any does.
    pub fn inside(self, picture: Size) -> Option<Self> {
        let [x, y] = self.corner;
        let width = self.size.width.min(picture.width.saturating_sub(x));
        let height = self.size.height.min(picture.height.saturating_sub(y));
        (width > 0 && height > 0).then(|| Self { size: Size::new(width, height), ..self })
    }

    /// Left, top, right and bottom.
    pub fn xyxy(self) -> [f64; 4] {
        let [x, y] = self.corner;
        [x, y, x + self.size.width, y + self.size.height].map(|at| at as f64)
    }

    pub fn contains(self, [x, y]: [f64; 2]) -> bool {
        let [left, top, right, bottom] = self.xyxy();
        (left..right).contains(&x) && (top..bottom).contains(&y)
    }

    /// It must lie inside the raster.
    pub(super) fn cut_from<T: Level>(self, raster: &Raster<T>) -> Raster<T> {
        let [left, top, right, bottom] = self.xyxy().map(|at| at as usize);
        Raster::from_view(raster.view().slice(s![top..bottom, left..right, ..]))
    }
}

impl FromStr for Region {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |part: &str| part.trim().parse::<u32>().ok().map(|number| number as usize);
        match text.split(',').map(number).collect::<Option<Vec<_>>>().as_deref() {
            Some(&[x, y, width, height]) if width > 0 && height > 0 => {
                Ok(Self { corner: [x, y], size: Size::new(width, height) })
            }
            _ => Err("write X,Y,WIDTH,HEIGHT in whole pixels, such as 100,50,320,240"),
        }
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y] = self.corner;
        write!(f, "{x},{y},{},{}", self.size.width, self.size.height)
    }
}

impl TryFrom<String> for Region {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Region> for String {
    fn from(region: Region) -> Self {
        region.to_string()
    }
}
