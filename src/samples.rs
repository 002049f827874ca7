//! The built-in models and their pictures. `scripts/samples/train.py` makes them.

use std::ffi::OsStr;

use crate::util::choice::{Choice, choice};

choice! {
    Sample {
        /// Tells seven kinds of fruit apart
        Classes = ("classes", "Classes"),
        /// Finds each fruit, pixel by pixel
        Mask = ("mask", "Mask"),
        /// Restores a faded photo
        Image = ("image", "Image"),
    }
}

macro_rules! pictures {
    ($folder:literal: $($name:literal),+) => {
        &[$(($name, include_bytes!(concat!("../assets/samples/", $folder, "/", $name)))),+]
    };
}

impl Sample {
    /// The sample that an argument such as `sample:mask` names.
    pub fn named(argument: &OsStr) -> Option<Self> {
        let name = argument.to_str()?.strip_prefix("sample:")?;
        Self::ALL.iter().copied().find(|sample| sample.to_string() == name)
    }

    pub fn model(self) -> &'static [u8] {
        match self {
            Self::Classes => include_bytes!("../assets/samples/classes.onnx"),
            Self::Mask => include_bytes!("../assets/samples/mask.onnx"),
            Self::Image => include_bytes!("../assets/samples/image.onnx"),
        }
    }

    pub fn pictures(self) -> impl Iterator<Item = SamplePicture> {
        (0..self.files().len()).map(move |index| SamplePicture { sample: self, index })
    }

    pub fn first_picture(self) -> SamplePicture {
        SamplePicture { sample: self, index: 0 }
    }

    fn files(self) -> &'static [(&'static str, &'static [u8])] {
        match self {
            Self::Classes => {
                pictures!(
                    "classes": "apple.jpg", "blueberry.jpg", "lemon.jpg", "orange.jpg", "plum.jpg"
                )
            }
            Self::Mask => pictures!("mask": "breakfast.jpg", "citrus.jpg", "orchard.jpg"),
            Self::Image => pictures!("image": "coffee.jpg", "chelsea.jpg", "rocket.jpg"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SamplePicture {
    pub sample: Sample,
    index: usize,
}

impl SamplePicture {
    /// The picture that an argument such as `sample:mask/citrus.jpg` names.
    pub fn named(argument: &OsStr) -> Option<Self> {
        let (sample, name) = argument.to_str()?.split_once('/')?;
        Sample::named(sample.as_ref())?.pictures().find(|picture| picture.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.sample.files()[self.index].0
    }

    pub fn bytes(self) -> &'static [u8] {
        self.sample.files()[self.index].1
    }
}
