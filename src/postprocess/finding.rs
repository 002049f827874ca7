//! Something that looks wrong, and the change of choices that would mend it.

use std::fmt;

use serde::Serialize;

use super::{DecodingEdits, Labels};
use crate::preprocess::RecipeEdits;
use crate::util::text;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub code: &'static str,
    pub message: String,
    /// A note is worth knowing, but is true of correct runs too.
    #[serde(skip)]
    pub is_note: bool,
    #[serde(skip)]
    pub fix: Option<Fix>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub label: String,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Recipe(Box<RecipeEdits>),
    Decoding(Box<DecodingEdits>),
}

impl Finding {
    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), is_note: false, fix: None }
    }

    pub fn note(code: &'static str, message: impl Into<String>) -> Self {
        Self { is_note: true, ..Self::warning(code, message) }
    }

    #[must_use]
    pub fn fixed_by_recipe(self, label: impl Into<String>, edits: RecipeEdits) -> Self {
        self.fixed_by(label.into(), Change::Recipe(edits.into()))
    }

    /// `set` gets empty edits, and sets those that the fix is to change.
    #[must_use]
    pub fn fixed_by_decoding(
        self,
        label: impl Into<String>,
        set: impl FnOnce(&mut DecodingEdits),
    ) -> Self {
        let mut edits = Box::<DecodingEdits>::default();
        set(&mut edits);
        self.fixed_by(label.into(), Change::Decoding(edits))
    }

    fn fixed_by(self, label: String, change: Change) -> Self {
        Self { fix: Some(Fix { label, change }), ..self }
    }

    /// A finding if there are labels, and they are not as many as the classes. Where the model's
    /// shape does not give the `class_count`, the classes that were `found` set a least number.
    pub(super) fn label_count(
        labels: &Labels,
        class_count: Option<usize>,
        found: impl Iterator<Item = usize>,
    ) -> Option<Self> {
        let given = labels.count();
        let (classes, at_least) = match class_count {
            Some(count) => (count, ""),
            None => (found.max().filter(|&highest| highest >= given)? + 1, "at least "),
        };
        if given == 0 || classes == given {
            return None;
        }
        let counts = format!(
            "The model has {at_least}{}, but the list has {}.",
            text::counted(classes, "class"),
            text::counted(given, "label")
        );
        let warning = |advice: &str| Self::warning("label-count", format!("{counts} {advice}"));
        let shift = |by: isize| {
            move |edits: &mut DecodingEdits| edits.common.label_offset = Some(labels.offset() + by)
        };
        Some(if classes == given + 1 {
            warning("If class 0 is the background, every label is off by one.")
                .fixed_by_decoding("Start the labels at class 1", shift(1))
        } else if classes + 1 == given {
            warning(
                "If the first label is a background that the model lacks, every label is off by \
                 one.",
            )
            .fixed_by_decoding("Skip the first label", shift(-1))
        } else {
            warning("Check that they are this model's labels.")
        })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.is_note { "note" } else { "warning" };
        write!(f, "{severity} ({}): {}", self.code, self.message)
    }
}
