//! Explaining a saved tensor, as a model's input or as one of its outputs.

use super::{Outcome, Preprocessor};
use crate::diagnose::{Explanation, Intent, explain_input, explain_output};
use crate::postprocess::guess_layout;
use crate::preprocess::{Picture, RecipeEdits, RecipeGuess};
use crate::tensor::{Named, Saved};

pub struct Explained {
    pub explanation: Explanation,
    /// The output that it is, unless it is the input.
    pub output: Option<String>,
    /// Their choices in the fields that differ from nothing better than a default.
    pub perhaps_right: RecipeEdits,
}

impl Explained {
    /// `run` gives the model's own result, and is called only if the tensor is not plainly an input.
    /// `None` if it is neither.
    pub fn new(
        saved: &Saved,
        picture: &Picture,
        preprocessor: &Preprocessor,
        run: impl FnOnce() -> Option<Outcome>,
    ) -> Option<Self> {
        let intent = Intent { picture, recipe: &preprocessor.recipe, input: &preprocessor.input };
        let as_input = explain_input(saved, &intent).map(|mut explanation| Self {
            perhaps_right: doubt_defaults(&mut explanation, preprocessor),
            explanation,
            output: None,
        });
        if as_input.as_ref().is_some_and(|found| found.explanation.is_exact) {
            return as_input;
        }
        // A generated image is much like its picture, and would pass for a rough input.
        let as_output = run().and_then(|outcome| {
            outcome
                .inference
                .outputs
                .iter()
                .find_map(|output| Self::of_output(saved, preprocessor, &outcome, output))
        });
        as_output.or(as_input)
    }

    /// As the output that was read, and nothing else.
    pub fn as_output(
        saved: &Saved,
        preprocessor: &Preprocessor,
        outcome: &Outcome,
    ) -> Option<Self> {
        Self::of_output(saved, preprocessor, outcome, outcome.output())
    }

    fn of_output(
        saved: &Saved,
        preprocessor: &Preprocessor,
        outcome: &Outcome,
        output: &Named,
    ) -> Option<Self> {
        let layout = if output.name == outcome.output().name {
            outcome.answer.decoding.layout
        } else {
            guess_layout(output.tensor.shape(), outcome.preprocessed.input.grid).0
        };
        let explanation = explain_output(saved, output, layout, &preprocessor.recipe)?;
        Some(Self {
            explanation,
            output: Some(output.name.clone()),
            perhaps_right: RecipeEdits::default(),
        })
    }

    pub fn verdict(found: Option<&Self>, picture: &str) -> String {
        let Some(Self { explanation, output, .. }) = found else {
            return format!(
                "No match: this is not an input made from {picture}, nor the output for it. Check the picture, and that the buffer was \
                 filled. If it is an output, your program fed another input or changed the result: save its input too."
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

/// No shape tells how a model was trained, so a difference from a default proves nothing, and is made to
/// say so. Returns their choices in those fields.
fn doubt_defaults(
    Explanation { recipe: own, differences, .. }: &mut Explanation,
    preprocessor: &Preprocessor,
) -> RecipeEdits {
    let (meant, RecipeGuess { recipe: usual, why }) =
        (&preprocessor.recipe, RecipeGuess::by_shape(&preprocessor.input));
    let mut edits = RecipeEdits::default();
    // A recipe that the model itself states is no default.
    for difference in differences.iter_mut().filter(|_| preprocessor.guess.why == why) {
        match difference.code {
            "size" if meant.size.is_none() => edits.size = own.size,
            "fit" if meant.fit == usual.fit => {
                (edits.fit, edits.crop_fraction) = (Some(own.fit), Some(own.crop_fraction));
                (edits.pad, edits.pad_align) = (Some(own.pad), Some(own.pad_align));
            }
            "resizer" if meant.resizer == usual.resizer => edits.resizer = Some(own.resizer),
            "channels"
                if meant.channels == usual.channels
                    && own.channels.count() == usual.channels.count() =>
            {
                (edits.channels, edits.alpha) = (Some(own.channels), Some(own.alpha));
            }
            "normalize"
                if (meant.normalize, meant.mean, meant.std) == (usual.normalize, None, None) =>
            {
                (edits.normalize, edits.mean, edits.std) = (Some(own.normalize), own.mean, own.std);
            }
            _ => continue,
        }
        difference.message +=
            " But that is only a default: if the model was trained your way, yours is right.";
    }
    edits
}
