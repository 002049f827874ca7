//! What is known to be true of a picture, and how near a prediction comes to it.

use std::path::PathBuf;
use std::sync::Arc;

use super::Metric;
use crate::error::{Error, ErrorKind, Result};
use crate::util::text;

/// More classes than this would not fit a line.
const CLASSES_NAMED: usize = 3;

/// Each task takes the part that it can score against.
#[derive(Debug, Default)]
pub struct PictureTruth {
    /// The name of the picture's folder, which may be that of its class.
    pub folder_name: Option<String>,
    /// The names of all the pictures' folders, this one's too.
    pub all_folder_names: Arc<[String]>,
    /// A picture of grey class numbers.
    pub mask_file: Option<PathBuf>,
}

/// How right one prediction is.
#[derive(Clone, Debug)]
pub struct Score {
    /// It runs from 0 to 1, and higher is better.
    pub metric: Metric,
    pub words: String,
    /// The true and the predicted class of a whole picture.
    pub confusion: Option<[usize; 2]>,
    pub by_class: Vec<ClassOverlap>,
}

/// How many pixels two masks both give to one class, and how many either does.
#[derive(Clone, Debug, PartialEq)]
pub struct ClassOverlap {
    pub class: usize,
    pub name: String,
    pub intersection: usize,
    pub union: usize,
}

impl PictureTruth {
    /// For a task that can do nothing with a true mask, which must not go unused in silence.
    pub fn refuse_mask(&self) -> Result<()> {
        if self.mask_file.is_none() {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Choice,
            "True masks were given, but this result is no mask.",
            "Choose the mask view, or leave the true masks out.",
        ))
    }
}

impl Score {
    /// Whether it is wrong, or clearly worse than the `best` score for the same picture.
    pub fn is_poor(&self, best: f64) -> bool {
        self.metric.is_right() == Some(false) || self.metric.value < best - 0.05
    }
}

impl ClassOverlap {
    pub fn iou(&self) -> f64 {
        self.intersection as f64 / self.union as f64
    }

    /// `0.93 for person, 0.97 for background`, with the largest classes first and the background last.
    pub fn in_words(classes: &[Self]) -> String {
        let mut ranked = Vec::from_iter(classes);
        ranked.sort_by_key(|own| (own.class == 0, std::cmp::Reverse(own.union)));
        let named = ranked
            .iter()
            .take(CLASSES_NAMED)
            .map(|own| format!("{:.2} for {}", own.iou(), own.name));
        let rest = classes.len().saturating_sub(CLASSES_NAMED);
        text::joined(named.chain((rest > 0).then(|| format!("{rest} more"))), ", ")
    }
}
