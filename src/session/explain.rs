//! Explaining a saved tensor, as a model's input or as one of its outputs.

use std::borrow::Borrow;

use super::{Outcome, Preprocessed, Preprocessor};
use crate::diagnose::{Explanation, Intent, explain_input, explain_output};
use crate::error::Result;
use crate::postprocess::guess_layout;
use crate::preprocess::{Fitting, InputTensor, Picture, PictureInput, RecipeEdits, Size};
use crate::tensor::{Grid, Named, Saved, Stats};
use crate::util::{Shared, text};

pub struct Explained {
    pub explanation: Explanation,
    /// The output that it is, unless it is the input.
    pub output: Option<String>,
    /// The user's choices in those parts of the recipe where ours are only defaults.
    pub perhaps_right: RecipeEdits,
}

impl Explained {
    /// `run` gives the model's own result, and is called only if the tensor is not plainly an input.
    /// Returns `None` if it is neither an input nor an output.
    pub fn new<O: Borrow<Outcome>>(
        saved: &Saved,
        picture: &Picture,
        preprocessor: &Preprocessor,
        run: impl FnOnce() -> Option<O>,
    ) -> Option<Self> {
        let picture = &picture.cut_to(preprocessor.recipe.region);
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
            let outcome = outcome.borrow();
            let mut outputs = outcome.inference.outputs.iter();
            outputs.find_map(|output| Self::of_output(saved, preprocessor, outcome, output))
        });
        as_output.or(as_input)
    }

    /// Explains it as the output that was decoded, and as nothing else.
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
            outcome.postprocessed.layout.value()
        } else {
            guess_layout(output.tensor.shape(), outcome.preprocessed.input.grid).value()
        };
        Some(Self {
            explanation: explain_output(saved, output, layout, &preprocessor.recipe)?,
            output: Some(output.name.clone()),
            perhaps_right: RecipeEdits::default(),
        })
    }

    pub fn verdict(found: Option<&Self>, picture: &str) -> String {
        let Some(Self { explanation, output, .. }) = found else {
            return format!(
                "No match: this is not an input made from {picture}, nor the output for it. Check \
                 the picture, and that the buffer was filled. If it is an output, your program fed \
                 another input or changed the result: save its input too."
            );
        };
        let what =
            output.as_ref().map_or("the input".to_owned(), |name| format!("the output \"{name}\""));
        let found = match explanation.differences.len() {
            0 if output.is_some() => "and it is the same as here".to_owned(),
            0 => "made as intended".to_owned(),
            count => format!("with {}", text::counted(count, "difference")),
        };
        let rough = if explanation.is_exact {
            ""
        } else {
            " No recipe gives it exactly, so another decoder or resizer may be at work too."
        };
        format!("This is {what} for {picture}, {found}.{rough}")
    }
}

/// The user's values in the intended shape if they are as many, and else in their own.
pub fn as_model_gets_it(
    explanation: &Explanation,
    picture: &Picture,
    input: &PictureInput,
    intended: &Preprocessed,
) -> Result<Preprocessed> {
    let Explanation { recipe, item, .. } = explanation;
    let own_fit = Fitting::new(picture, recipe, input).apply(picture)?;
    let size = own_fit.placement.input;
    let channels = recipe.channels.count();
    let (grid, shape) = if item.len() == intended.input.tensor.len() {
        (intended.input.grid, intended.input.tensor.shape().to_vec())
    } else {
        let grid = Grid { layout: recipe.layout, channels, height: size.height, width: size.width };
        (grid, input.shape(size, channels, recipe.layout))
    };
    let has_own_size = size == Size::new(grid.width, grid.height);
    let fitted = if has_own_size { Shared::new(own_fit) } else { intended.fitted.clone() };

    // It is drawn on the intended one's scale, unless it would then be too dim or too bright to see.
    let Stats { min, max, .. } = Stats::of(&item.to_f32());
    let [low, high] = intended.input.possible;
    let slack = (high - low) / 50.0;
    let is_alike = min >= low - slack && max <= high + slack && max - min > (high - low) / 4.0;
    let tensor = InputTensor {
        tensor: item.clone().reshaped(shape)?.into_type(input.tensor.dtype)?,
        grid,
        written: recipe.layout,
        channels: recipe.channels,
        possible: if is_alike { [low, high] } else { [min, max] },
    };
    Ok(intended.holding(fitted, tensor))
}

/// A difference from a default proves nothing, so its message is made to say so. Returns the
/// user's choices in those parts of the recipe.
fn doubt_defaults(explanation: &mut Explanation, preprocessor: &Preprocessor) -> RecipeEdits {
    let Explanation { recipe: actual, differences, .. } = explanation;
    let Preprocessor { recipe: intended, basis, .. } = preprocessor;
    let mut edits = RecipeEdits::default();
    for difference in differences {
        match difference.code {
            "size" if basis.size.is_default() => edits.size = actual.size,
            "fit" if basis.fit.is_default() => {
                edits.fit = Some(actual.fit);
                edits.crop_fraction = Some(actual.crop_fraction);
                edits.pad = Some(actual.pad);
                edits.pad_align = Some(actual.pad_align);
            }
            "resizer" if basis.resizer.is_default() => edits.resizer = Some(actual.resizer),
            "channels"
                if basis.channels.is_default()
                    && actual.channels.count() == intended.channels.count() =>
            {
                edits.channels = Some(actual.channels);
                edits.alpha = Some(actual.alpha);
            }
            "normalize" if basis.normalize.is_default() => {
                edits.normalize = Some(actual.normalize);
                edits.mean = actual.mean;
                edits.std = actual.std;
            }
            _ => continue,
        }
        difference.message +=
            " But that is only a default: if the model was trained your way, yours is right.";
    }
    edits
}
