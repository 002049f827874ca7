//! Noticing labels that are in another order than the model's classes.

use std::collections::{BTreeMap, BTreeSet};

use crate::postprocess::{Finding, Labels};
use crate::util::text;

const CODE: &str = "label-order";
/// Fewer pictures than this may well share a wrong class by chance.
const FEWEST_IN_A_FOLDER: usize = 3;
const FEWEST_SHIFTED: usize = 6;
/// A folder "always" gets a class if this share of its pictures do.
const NEARLY_ALL: f64 = 0.8;
const FOLDERS_NAMED: usize = 3;

/// `confusions` has each picture's true class, which its folder names, and its predicted class.
pub fn label_order(confusions: &[[usize; 2]], labels: &Labels) -> Option<Finding> {
    exchanged(confusions, labels).or_else(|| shifted(confusions, labels))
}

/// The model tells the folders apart, but gives some of them each other's labels.
fn exchanged(confusions: &[[usize; 2]], labels: &Labels) -> Option<Finding> {
    let mut folders = BTreeMap::<usize, Vec<usize>>::new();
    for &[truth, predicted] in confusions {
        folders.entry(truth).or_default().push(predicted);
    }
    let mut usual_classes = Vec::new();
    for (&folder, classes) in &folders {
        let (class, count) = commonest(classes.iter().copied())?;
        if classes.len() >= FEWEST_IN_A_FOLDER && count as f64 >= NEARLY_ALL * classes.len() as f64
        {
            usual_classes.push((folder, class));
        }
    }
    // A model that gives several folders one class cannot tell them apart, whatever the labels.
    let distinct = BTreeSet::from_iter(usual_classes.iter().map(|(_, class)| class));
    let moved = Vec::from_iter(usual_classes.iter().filter(|(folder, class)| folder != class));
    if distinct.len() < usual_classes.len() || moved.len() < 2 {
        return None;
    }
    let pairs = moved.iter().take(FOLDERS_NAMED).map(|&&(folder, class)| {
        format!("{} comes out as {}", labels.name(folder), labels.name(class))
    });
    let message = format!(
        "Each of {} gets one other label: {}. The labels are likely in another order than the \
         model's classes. Training often numbers the folders in alphabetical order.",
        text::counted(moved.len(), "folder"),
        text::joined(pairs, ", ")
    );
    Some(Finding::warning(CODE, message))
}

/// Most predictions are the same few places from the truth, which shows with one picture a folder.
fn shifted(confusions: &[[usize; 2]], labels: &Labels) -> Option<Finding> {
    let shift_of = |&[truth, predicted]: &[usize; 2]| predicted as isize - truth as isize;
    let (shift, count) = commonest(confusions.iter().map(shift_of))?;
    let shifted = confusions.iter().filter(|pair| shift_of(pair) == shift);
    let folders = BTreeSet::from_iter(shifted.map(|[truth, _]| truth));
    if shift == 0 || folders.len() < FEWEST_SHIFTED || 3 * count < confusions.len() {
        return None;
    }
    let message = format!(
        "{count} of {} get the label that is {} {} their folder's. The labels are likely shifted, \
         as by a background class.",
        text::counted(confusions.len(), "picture"),
        text::counted(shift.unsigned_abs(), "place"),
        if shift > 0 { "after" } else { "before" }
    );
    let offset = labels.offset() + shift;
    let finding = Finding::warning(CODE, message);
    if offset.abs() > 1000 {
        return Some(finding);
    }
    Some(
        finding.fixed_by_decoding("Shift the labels", |edits| {
            edits.common.label_offset = Some(offset)
        }),
    )
}

/// For a model that tells the pictures apart well, though hardly ever as their folders say.
pub fn labels_unrelated() -> Finding {
    let message = "The model gives the pictures distinct classes, but no recipe gives them their \
                   folders'. The labels may be in another order than its classes, or another \
                   model's.";
    Finding::warning(CODE, message)
}

/// The value that comes most often, and how often.
fn commonest<T: Ord>(values: impl Iterator<Item = T>) -> Option<(T, usize)> {
    let mut counts = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|(_, count)| *count)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(folders: usize, each: usize, class_of: fn(usize) -> usize) -> Option<String> {
        let pair = |picture: usize| [picture % folders, class_of(picture % folders)];
        let confusions = Vec::from_iter((0..folders * each).map(pair));
        label_order(&confusions, &Labels::default()).map(|finding| finding.message)
    }

    #[test]
    fn exchanged_and_shifted_labels_are_noticed() {
        let swapped = message(5, 3, |folder| [0, 3, 2, 1, 4][folder]).unwrap();
        assert!(swapped.contains("class 1 comes out as class 3, class 3 comes out as class 1"));
        let shifted = message(20, 1, |folder| folder + 1).unwrap();
        assert!(shifted.starts_with("20 of 20 pictures get the label that is 1 place after"));
    }

    #[test]
    fn a_right_a_saturated_or_a_confused_model_is_not_blamed_on_its_labels() {
        assert_eq!(message(8, 4, |folder| folder), None);
        assert_eq!(message(8, 4, |_| 2), None);
        assert_eq!(message(8, 4, |folder| folder / 2 * 2), None);
        assert_eq!(message(2, 2, |folder| 1 - folder), None);
    }
}
