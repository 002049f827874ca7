//! What looks wrong about a run, how two runs differ, which recipe does best, and how a tensor was
//! made. Pure functions, which `session` feeds.

mod across;
mod comparison;
mod explain;
mod ranking;
mod similarity;
mod single;

use std::fmt;

use serde::Serialize;

pub use self::across::{Answers, batch_limit};
pub use self::comparison::{Comparison, Side, Totals};
pub use self::explain::{Explanation, Intent, explain_input, explain_output};
pub use self::ranking::{Evidence, FEWEST_PICTURES, Standing};
pub use self::similarity::mean_iou;
pub use self::single::{findings, input_findings, transparency};
use crate::postprocess::DecodingEdits;
use crate::preprocess::RecipeEdits;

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

/// A change of choices that mends a finding.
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
    fn warning(code: &'static str, message: String) -> Self {
        Self { code, message, is_note: false, fix: None }
    }

    fn note(code: &'static str, message: String) -> Self {
        Self { is_note: true, ..Self::warning(code, message) }
    }

    fn fixed_by_recipe(self, label: impl Into<String>, edits: RecipeEdits) -> Self {
        Self {
            fix: Some(Fix { label: label.into(), change: Change::Recipe(edits.into()) }),
            ..self
        }
    }

    fn fixed_by_decoding(self, label: impl Into<String>, edits: DecodingEdits) -> Self {
        Self {
            fix: Some(Fix { label: label.into(), change: Change::Decoding(edits.into()) }),
            ..self
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} ({}): {}",
            if self.is_note { "note" } else { "warning" },
            self.code,
            self.message
        )
    }
}
