//! A task's part in an exported program or configuration. `export` adds the rest.

use serde_json::{Value, json};

use crate::tensor::{Grid, Layout};

pub struct Program {
    /// What the program gets from a picture, such as `its mask`.
    pub result: &'static str,
    /// The templates that define `show`, which decodes one picture's outputs.
    pub python: &'static str,
    /// `None` if the C++ leaves the decoding out.
    pub cpp: Option<&'static str>,
    /// An object whose keys those templates can use, beside those that `export` gives all.
    pub facts: Value,
    /// Whether `show` calls `label`.
    pub uses_labels: bool,
    /// Whether the Python saves a file, and so needs `Path`.
    pub saves_files: bool,
    /// Whether the result has places in the picture's pixels.
    pub is_placed: bool,
    /// What the result has and the program leaves out, each as a whole sentence.
    pub left_out: Vec<String>,
    /// `None` if DeepStream has no parser of its own for this output.
    pub deepstream: Option<DeepstreamParser>,
    /// What DeepStream wants between the labels in their file.
    pub label_separator: &'static str,
}

/// The keys and values that have nvinfer parse an output itself.
pub type DeepstreamParser = Vec<(&'static str, String)>;

impl Program {
    pub(super) fn python_only(result: &'static str, python: &'static str, facts: Value) -> Self {
        Self { cpp: None, ..Self::new(result, [python, ""], facts) }
    }

    pub(super) fn new(
        result: &'static str,
        [python, cpp]: [&'static str; 2],
        facts: Value,
    ) -> Self {
        Self {
            result,
            python,
            cpp: Some(cpp),
            facts,
            uses_labels: false,
            saves_files: false,
            is_placed: false,
            left_out: Vec::new(),
            deepstream: None,
            label_separator: "\n",
        }
    }
}

/// What the shared templates `cells.py` and `cells.cpp` need to find a cell's values in an output.
pub(super) fn grid_facts(grid: Grid, shape: &[usize]) -> Value {
    let is_folded = !shape.windows(2).any(|sides| sides == [grid.height, grid.width]);
    let has_channels_last =
        grid.layout == Layout::Nhwc && (is_folded || shape.ends_with(&grid.shape()));
    json!({
        "output_channels": grid.channels,
        "has_channels_last": has_channels_last,
        "is_folded": is_folded,
    })
}
