//! What a task makes of one picture's outputs, in the terms that all tasks share.

use std::any::Any;
use std::fmt::Debug;

use serde_json::Value;

use super::{
    Agreement, Changes, ClassColours, Direction, Finding, PictureTruth, Program, RecipeEvidence,
    Scene, Score, Table, Trial,
};
use crate::error::Result;
use crate::preprocess::{InputTensor, Pixels, Size};
use crate::tensor::Grid;

/// The window, saved pictures, comparisons and the command line know a result only by this trait.
/// A task implements the methods that apply to it.
pub trait Prediction: Any + Debug + Send + Sync {
    /// The result in a few words, as the terminal, CSV and JSON have it.
    fn summary(&self) -> String;

    /// The same for the window and pictures, where a confidence is a decimal and only an area is
    /// a percentage.
    fn brief(&self) -> String {
        self.summary()
    }

    /// The classes that it has found. The first have the first claim to their usual colours.
    fn classes(&self) -> Vec<usize> {
        Vec::new()
    }

    /// One line on how the result came about, to go under it.
    fn caption(&self) -> String;

    /// The result itself, where it is text that can be written out large.
    fn headline(&self) -> Option<String> {
        None
    }

    fn table(&self) -> Table;

    /// Its keys in a line of `run --json`.
    fn to_json(&self) -> Vec<(&'static str, Value)> {
        vec![self.table().to_json()]
    }

    /// A vector that says how alike this picture and others are.
    fn direction(&self) -> Option<&Direction> {
        None
    }

    /// What to draw, unless the table is all there is. A raster over the picture is painted at
    /// `size`, which has the picture's proportions.
    fn scene(&self, _size: Size, _colours: &ClassColours) -> Option<Scene> {
        None
    }

    /// The values to write in one cell of the scene, when it is zoomed far in.
    fn values_at(&self, _cell: [usize; 2]) -> Vec<String> {
        Vec::new()
    }

    /// A line about the cell of the scene that is under the pointer.
    fn readout(&self, _cell: [usize; 2]) -> Option<String> {
        None
    }

    /// What the output holds that the scene and the table leave out, such as `51 keypoint values`.
    fn not_drawn(&self) -> Option<String> {
        None
    }

    /// What looks wrong about the result.
    fn findings(&self) -> Vec<Finding> {
        Vec::new()
    }

    /// A finding for a result that is suspiciously blank. It is asked for only if nothing about
    /// the input or the raw output explains that better.
    fn blankness(&self, _input: &InputTensor) -> Option<Finding> {
        None
    }

    /// Whether an output of all equal values can be a proper result.
    fn may_be_constant(&self) -> bool {
        false
    }

    /// The class of the whole picture, to notice a model that gives every picture the same.
    fn top_class(&self) -> Option<TopClass> {
        None
    }

    /// The output's rows, columns and channels, if a map of its differences means anything.
    fn grid(&self) -> Option<Grid> {
        None
    }

    /// How it agrees with another prediction for the same picture. `None` if that is of another
    /// kind, or if only the raw values can be compared.
    fn compare(&self, _reference: &dyn Prediction) -> Option<Agreement> {
        None
    }

    /// Where it differs from another prediction of its kind, with any raster painted at `size`.
    /// `None` if a map of the differences between the outputs says all that there is to say.
    fn changes(&self, _reference: &dyn Prediction, _size: Size) -> Option<Changes> {
        None
    }

    /// How right it is. `None` if the truth is not known, and an error if it is for another kind of
    /// result.
    fn score(&self, truth: &PictureTruth) -> Result<Option<Score>> {
        truth.unused()
    }

    /// Its hits, misses and false alarms, with any raster painted at `size`. `None` if there is
    /// nothing to draw.
    fn against_truth(&self, _truth: &PictureTruth, _size: Size) -> Result<Option<Changes>> {
        Ok(None)
    }

    /// What it says for the recipe that led to it.
    fn evidence(&self, _trial: &Trial) -> Result<RecipeEvidence> {
        Ok(RecipeEvidence::NONE)
    }

    /// The result as a picture file of its own, with nothing drawn on it. The pixels are made only
    /// when the function is called.
    fn bare_picture(&self) -> Option<Box<dyn FnOnce() -> Pixels + '_>> {
        None
    }

    /// How an exported program gets the same result.
    fn program(&self) -> Program;
}

impl dyn Prediction {
    /// The prediction as its own type, for a task that meets another of its kind.
    pub fn of_kind<T: Prediction>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }
}

pub struct TopClass {
    pub name: String,
    /// Whether it scores no more than it would if all classes scored the same.
    pub is_at_chance: bool,
}
