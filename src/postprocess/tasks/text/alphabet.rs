//! The character that each class stands for.

use super::Blank;
use crate::postprocess::{Finding, Labels};
use crate::util::text;

/// Lists of characters usually leave out the blank, and often a last space as well.
#[derive(Debug)]
pub struct Alphabet {
    /// By class, as far as the list reaches.
    characters: Vec<String>,
    /// How many characters the list has.
    listed: usize,
    classes: usize,
}

impl Alphabet {
    pub fn new(labels: &Labels, classes: usize, blank: Blank) -> Self {
        let mut characters: Vec<String> = match (labels.count(), labels.get(0)) {
            // All of them may be written on one line.
            (1, Some(line)) => line.chars().map(String::from).collect(),
            // A line that holds only a space is read as an empty one.
            (count, _) => (0..count).map(|class| labels.get(class).unwrap_or(" ").into()).collect(),
        };
        let listed = characters.len();
        let names_classes_itself = listed == classes || labels.offset() != 0;
        if blank == Blank::First && listed > 0 && !names_classes_itself {
            characters.insert(0, String::new());
        }
        if listed > 0 && characters.len() + 1 + usize::from(blank == Blank::Last) == classes {
            characters.push(" ".into());
        }
        Self { characters, listed, classes }
    }

    /// A class that the list does not reach is written as its number, such as `<12>`.
    pub fn character(&self, class: usize) -> String {
        self.characters.get(class).cloned().unwrap_or_else(|| format!("<{class}>"))
    }

    pub fn characters(&self) -> &[String] {
        &self.characters
    }

    pub fn finding(&self) -> Option<Finding> {
        if self.listed == 0 {
            let message = "There is no list of characters, so the text is written as class \
                           numbers. Give the model's list as labels, with one character on each \
                           line.";
            return Some(Finding::note("no-characters", message));
        }
        let message = format!(
            "The model has {} and a blank, but the list has {}. Check that it is this model's.",
            text::counted(self.classes - 1, "character"),
            text::grouped(self.listed)
        );
        (!(self.listed..=self.listed + 2).contains(&self.classes))
            .then(|| Finding::warning("label-count", message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_may_leave_out_the_blank_and_a_last_space() {
        for (list, classes, blank, expected) in [
            ("a\nb\nc", 4, Blank::First, "|a|b|c"),
            ("a\nb\nc", 5, Blank::First, "|a|b|c| "),
            ("_\nb\nc", 3, Blank::First, "_|b|c"),
            ("abc", 4, Blank::First, "|a|b|c"),
            ("a\n \nc", 4, Blank::Last, "a| |c|<3>"),
            ("a\nb\nc", 5, Blank::Last, "a|b|c| |<4>"),
        ] {
            let alphabet =
                Alphabet::new(&Labels::parse(list, String::new()).unwrap(), classes, blank);
            assert_eq!(
                text::joined((0..classes).map(|class| alphabet.character(class)), "|"),
                expected
            );
            assert_eq!(alphabet.finding(), None);
        }
    }
}
