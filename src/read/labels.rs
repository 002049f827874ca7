//! Names for class numbers.

use std::path::Path;

use crate::error::{Error, Result};
use crate::model::ModelInfo;
use crate::util::files;

/// The metadata key under which a model may carry its own labels, one a line.
const LABELS_KEY: &str = "enginescope.labels";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels {
    names: Vec<String>,
    /// Where they came from, to show.
    pub origin: String,
}

impl Labels {
    /// A plain list: line 1 names class 0.
    pub fn load(path: &Path) -> Result<Self> {
        let labels =
            Self::parse(&files::read_text(path, "a list of labels")?, files::name_of(path));
        if labels.names.is_empty() {
            return Err(Error::new(
                format!("{} holds no labels.", path.display()),
                "Write one label on each line.",
            ));
        }
        Ok(labels)
    }

    /// Those in a model's metadata; none if it has none.
    pub fn of(model: &ModelInfo) -> Self {
        let embedded = model.metadata.get(LABELS_KEY);
        embedded.map(|text| Self::parse(text, "the model".into())).unwrap_or_default()
    }

    fn parse(text: &str, origin: String) -> Self {
        // A blank line in the middle keeps its number, so the classes after it keep theirs.
        let text = text.trim_end().replace("\r\n", "\n").replace('\r', "\n");
        Self { names: text.lines().map(|line| line.trim().to_owned()).collect(), origin }
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn get(&self, class: usize) -> Option<&str> {
        self.names.get(class).map(String::as_str).filter(|name| !name.is_empty())
    }

    /// The label, or else `class 7`.
    pub fn name(&self, class: usize) -> String {
        self.get(class).map_or_else(|| format!("class {class}"), str::to_owned)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_and_blank_lines_do_not_move_labels() {
        for text in ["cat\n\ndog", "cat\r\n\r\ndog \r\n\r\n", "cat\r\rdog\r"] {
            let labels = Labels::parse(text, String::new());
            assert_eq!(
                [0, 1, 2, 3].map(|class| labels.get(class)),
                [Some("cat"), None, Some("dog"), None]
            );
            assert_eq!(labels.count(), 3);
        }
    }
}
