//! Explaining a saved tensor: as a model's input, as one of its outputs, or as final boxes.

mod effects;
mod outputs;
mod pictures;

pub use self::pictures::{likeliest_input_picture, likeliest_output_picture};
use super::{Outcome, Preprocessed, Preprocessor, Setup};
use crate::diagnose::{Explanation, Intent, Match, explain_input};
use crate::error::Result;
use crate::preprocess::{Fitting, InputTensor, Picture, PictureInput, Recipe, RecipeEdits, Size};
use crate::tensor::{Grid, Saved, Stats};
use crate::util::{Shared, text};
use crate::worker::Cancel;

/// What the saved values are.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Input,
    Output(String),
    /// Rows of x1, y1, x2, y2, score and class.
    Boxes,
}

pub struct Explained {
    pub explanation: Explanation,
    pub subject: Subject,
    /// The user's choices in those parts of the recipe where ours are only defaults.
    pub perhaps_right: RecipeEdits,
}

/// The model, with its own result for the picture.
pub struct Reference<'a> {
    pub setup: Setup,
    pub picture: &'a Picture,
    pub outcome: Outcome,
    pub cancel: &'a Cancel,
}

impl Explained {
    /// `reference` is called only if the model has something to add. Returns `None` if the tensor
    /// has neither the picture in it, nor the length of the input or of an output.
    pub fn new<'a>(
        saved: &Saved,
        picture: &Picture,
        preprocessor: &Preprocessor,
        reference: impl FnOnce() -> Option<Reference<'a>>,
    ) -> Option<Self> {
        let mut as_input = Self::as_input(saved, picture, preprocessor);
        if let Some(Self { explanation, .. }) = &mut as_input
            && explanation.is_exact()
        {
            if !explanation.differences.is_empty()
                && let Some(reference) = reference()
            {
                reference.rank_by_effect(explanation);
            }
            return as_input;
        }
        let Some(reference) = reference() else { return as_input };
        let outputs = reference.outcome.inference.outputs.iter();
        let as_outputs = outputs.filter_map(|output| reference.explain_output(saved, output));
        // A generated image is much like its picture, and would pass for a close input.
        let rank = |own: &Self| match (own.explanation.matched, &own.subject) {
            (Match::Exact, _) => 0,
            (Match::Close, _) => 1,
            (Match::None, Subject::Input) => 2,
            (Match::None, _) => 3,
        };
        as_outputs.chain(reference.explain_boxes(saved)).chain(as_input).min_by_key(rank)
    }

    pub fn as_input(saved: &Saved, picture: &Picture, preprocessor: &Preprocessor) -> Option<Self> {
        let explanation =
            with_intent(picture, preprocessor, |intent| explain_input(saved, intent))?;
        Some(Self::of(explanation, Subject::Input, preprocessor))
    }

    /// A difference from a default proves nothing, so its message is made to say so.
    fn of(mut explanation: Explanation, subject: Subject, preprocessor: &Preprocessor) -> Self {
        let Preprocessor { recipe: intended, basis, .. } = preprocessor;
        let mut perhaps_right = RecipeEdits::default();
        for difference in &mut explanation.differences {
            let is_default = match difference.code {
                "size" => basis.size.is_default(),
                "fit" => basis.fit.is_default(),
                "resizer" => basis.resizer.is_default(),
                "channels" => {
                    basis.channels.is_default()
                        && explanation.recipe.channels.count() == intended.channels.count()
                }
                // Nobody trains a model so on purpose, and taking it for the recipe would hide a bug.
                "normalize" => {
                    basis.normalize.is_default() && !explanation.recipe.looks_undivided()
                }
                _ => false,
            };
            if is_default
                && let Some(edits) = part_of(&explanation.recipe, difference.code, intended)
            {
                perhaps_right = perhaps_right.with(&edits);
                difference.message = doubted(&difference.message);
            }
        }
        Self { explanation, subject, perhaps_right }
    }

    pub fn is_match(&self) -> bool {
        self.explanation.is_match()
    }

    /// It starts with "No match" unless the differences account for the values.
    pub fn verdict(found: Option<&Self>, saved: &Saved, picture: &str) -> String {
        let Some(Self { explanation, subject, .. }) = found else {
            let tensor = saved.array("");
            let held = if saved.is_raw_bytes {
                text::counted(tensor.len(), "byte")
            } else {
                format!("{} {}", tensor.dtype(), text::shape(tensor.shape()))
            };
            return format!(
                "No match: it holds {held}, which is the length of neither the input nor an \
                 output, and {picture} is not in it. Check the picture, and what was saved."
            );
        };
        let what = match subject {
            Subject::Input => "the input".to_owned(),
            Subject::Output(name) => format!("the output \"{name}\""),
            Subject::Boxes => "the final boxes".to_owned(),
        };
        if !explanation.is_match() {
            let remark =
                explanation.remark.as_ref().map(|own| format!(" {own}")).unwrap_or_default();
            return format!(
                "No match: nothing that was tried makes this {what} for {picture}.{remark}"
            );
        }
        let found = match (explanation.differences.len(), subject) {
            (0, Subject::Input) => "made as intended".to_owned(),
            (0, _) => "the same as here within rounding".to_owned(),
            (count, _) => format!("with {}", text::counted(count, "difference")),
        };
        let this_is = if *subject == Subject::Boxes { "These are" } else { "This is" };
        format!("{this_is} {what} for {picture}, {found}.")
    }
}

/// Puts the doubt between a difference's first sentence and its advice, which nobody should follow
/// before they have read it.
fn doubted(message: &str) -> String {
    let doubt = "But the intended choice is only a default, so yours may be right.";
    match message.split_once(". ") {
        Some((fact, advice)) => {
            format!("{fact}. {doubt} Otherwise, {}", text::uncapitalized(advice))
        }
        None => format!("{message} {doubt}"),
    }
}

/// Calls `ask` with what the preprocessor is meant to make of the picture's region.
fn with_intent<T>(
    picture: &Picture,
    preprocessor: &Preprocessor,
    ask: impl FnOnce(&Intent) -> T,
) -> T {
    let picture = &picture.cut_to(preprocessor.recipe.region);
    ask(&Intent { picture, recipe: &preprocessor.recipe, input: &preprocessor.input })
}

/// The part of `actual` that a difference's code stands for. `None` if that part is as intended,
/// because the difference is none that a recipe can hold.
fn part_of(actual: &Recipe, code: &str, intended: &Recipe) -> Option<RecipeEdits> {
    let mut edits = RecipeEdits::default();
    match code {
        "size" => edits.size = actual.size,
        "fit" => {
            edits.fit = Some(actual.fit);
            edits.crop_fraction = Some(actual.crop_fraction);
            edits.pad = Some(actual.pad);
            edits.pad_align = Some(actual.pad_align);
            edits.rules = actual.rules;
        }
        "resizer" => edits.resizer = Some(actual.resizer),
        "channels" => {
            edits.channels = Some(actual.channels);
            edits.alpha = Some(actual.alpha);
        }
        "layout" => edits.layout = Some(actual.layout),
        "normalize" => {
            edits.normalize = Some(actual.normalize);
            edits.mean = actual.mean;
            edits.std = actual.std;
        }
        "orientation" => edits.exif = Some(actual.exif),
        _ => {}
    }
    (intended.with(&edits) != *intended).then_some(edits)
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

    // It is drawn on the intended one's scale, unless it would then be too dim or too bright to
    // see.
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
