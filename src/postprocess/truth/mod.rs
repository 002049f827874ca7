//! What is known to be true of a picture, and how near a prediction comes to it.

mod classes;
mod score;

use std::path::PathBuf;

pub use self::classes::{Numbering, TrueClass, TrueClasses};
pub use self::score::{BoxMatches, ClassOverlap, Counts, IOU_STEPS, MatchedBox, Score};
use crate::error::{Error, ErrorKind, Result};
use crate::preprocess::Size;
use crate::util::Shared;

#[derive(Clone, Debug, Default)]
pub struct PictureTruth {
    pub annotation: Option<Annotation>,
    /// The classes that the annotation counts in.
    pub classes: Shared<TrueClasses>,
    /// Whether the user named this truth, so that it must not go unused in silence.
    pub is_given: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Annotation {
    /// The whole picture's class, by its place among the truth's classes.
    Class(usize),
    /// A picture of class numbers or colours.
    Mask(PathBuf),
    Boxes(Shared<TrueBoxes>),
}

#[derive(Debug, PartialEq)]
pub struct TrueBoxes {
    pub boxes: Vec<TrueBox>,
    pub units: Units,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Units {
    /// Shares of the picture's sides.
    Shares,
    /// Pixels of the picture, whose size the file may state.
    Pixels(Option<Size>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrueBox {
    /// Its place among the truth's classes.
    pub class: usize,
    pub xyxy: [f64; 4],
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Counted,
    /// To find it is neither right nor wrong.
    Ignored,
    /// It stands for many objects, so any number of boxes inside it are ignored.
    Crowd,
}

impl Annotation {
    /// What a truth of such annotations holds.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Class(_) => "classes",
            Self::Mask(_) => "masks",
            Self::Boxes(_) => "boxes",
        }
    }
}

impl PictureTruth {
    /// What a task answers if it can do nothing with this truth.
    pub fn unused<T>(&self) -> Result<Option<T>> {
        let Some(annotation) = self.annotation.as_ref().filter(|_| self.is_given) else {
            return Ok(None);
        };
        let (is_not, view) = match annotation {
            Annotation::Class(_) => ("is no list of classes", "classes"),
            Annotation::Mask(_) => ("is no mask", "mask"),
            Annotation::Boxes(_) => ("has no boxes", "boxes"),
        };
        Err(Error::new(
            ErrorKind::Choice,
            format!("True {} were given, but this result {is_not}.", annotation.kind()),
            format!("Choose the {view} view, or leave that truth out."),
        ))
    }
}

/// An error unless a truth was made for the picture, or for a scaled copy of it.
pub(super) fn check_proportions(what: &str, given: Size, picture: Size) -> Result<()> {
    // A copy that was scaled has its sides rounded.
    let rounding = given.longest_side().max(picture.longest_side());
    if (given.width * picture.height).abs_diff(given.height * picture.width) <= rounding {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Format,
        format!("{what} is {given}, but its picture is {picture}, which has other proportions."),
        "Give the truth at its pictures' sizes, turned as those are shown.",
    ))
}
