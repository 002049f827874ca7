//! Explaining a saved tensor, as a model's input or as one of its outputs.

use super::{Feed, Outcome};
use crate::diagnose::{Explanation, Intent, explain_input, explain_output};
use crate::prepare::Picture;
use crate::read::guess_layout;
use crate::tensor::{Named, Saved};

pub struct Explained {
    pub explanation: Explanation,
    /// The output that it is, unless it is the input.
    pub output: Option<String>,
}

impl Explained {
    /// `run` gives the model's own result, and is called only if the tensor is not plainly an input.
    /// `None` if it is neither.
    pub fn new(
        saved: &Saved,
        picture: &Picture,
        feed: &Feed,
        run: impl FnOnce() -> Option<Outcome>,
    ) -> Option<Self> {
        let intent = Intent { picture, recipe: &feed.recipe, input: &feed.input };
        let as_input =
            explain_input(saved, &intent).map(|explanation| Self { explanation, output: None });
        if as_input.as_ref().is_some_and(|found| found.explanation.is_exact) {
            return as_input;
        }
        // A generated image is much like its picture, and would pass for a rough input.
        let as_output = run().and_then(|outcome| {
            outcome
                .inference
                .outputs
                .iter()
                .find_map(|output| Self::of_output(saved, feed, &outcome, output))
        });
        as_output.or(as_input)
    }

    /// As the output that was read, and nothing else.
    pub fn as_output(saved: &Saved, feed: &Feed, outcome: &Outcome) -> Option<Self> {
        Self::of_output(saved, feed, outcome, outcome.output())
    }

    fn of_output(saved: &Saved, feed: &Feed, outcome: &Outcome, output: &Named) -> Option<Self> {
        let layout = if output.name == outcome.output().name {
            outcome.answer.reading.layout
        } else {
            guess_layout(output.tensor.shape(), outcome.prepared.input.grid).0
        };
        let explanation = explain_output(saved, output, layout, &feed.recipe)?;
        Some(Self { explanation, output: Some(output.name.clone()) })
    }

    pub fn verdict(found: Option<&Self>, picture: &str) -> String {
        let Some(Self { explanation, output }) = found else {
            return format!(
                "No match: this tensor was not made from {picture}. Check that it is the same picture, and that the buffer was filled when it was saved."
            );
        };
        let what =
            output.as_ref().map_or("the input".to_owned(), |name| format!("the output \"{name}\""));
        let found = match explanation.differences.len() {
            0 if output.is_some() => "and it is the same as here".to_owned(),
            0 => "made as intended".to_owned(),
            count => format!("with {}", crate::util::text::counted(count, "difference")),
        };
        let rough = if explanation.is_exact {
            ""
        } else {
            " No recipe gives it exactly, so another decoder or resizer may be at work too."
        };
        format!("This is {what} for {picture}, {found}.{rough}")
    }
}
