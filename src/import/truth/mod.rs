//! The truth in other tools' files. Each parser takes text, and names the line at fault.

pub mod class_table;
pub mod coco;
pub mod colour_table;
pub mod voc;
pub mod yolo;

use std::collections::HashMap;

use crate::postprocess::Annotation;
use crate::postprocess::truth::{Numbering, TrueClass};
use crate::preprocess::Size;

/// What one file says of many pictures.
#[derive(Debug)]
pub struct Annotations {
    /// Each picture's name or relative path, as the file has it.
    pub entries: Vec<(String, Annotation)>,
    pub classes: Vec<TrueClass>,
    pub numbering: Numbering,
}

/// Classes in the order in which annotations first name them.
#[derive(Default)]
pub struct ClassList {
    pub classes: Vec<TrueClass>,
    places: HashMap<String, usize>,
}

impl ClassList {
    /// The place of the class with this name or number, which is added if it is new.
    pub fn place_of(&mut self, word: &str) -> usize {
        *self.places.entry(word.to_owned()).or_insert_with(|| {
            self.classes.push(TrueClass::named(word));
            self.classes.len() - 1
        })
    }
}

/// Each line that is neither blank nor a comment, with its number.
fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..)
        .zip(text.lines().map(str::trim))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// Some tools write 0 for a size that they do not know.
fn stated_size((width, height): (f32, f32)) -> Option<Size> {
    let is_possible = [width, height].iter().all(|side| (1.0..1e6).contains(side));
    is_possible.then(|| Size::new(width as usize, height as usize))
}
