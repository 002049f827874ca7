//! Findings about one picture's run that hold for any kind of result. Each task adds its own.

use crate::postprocess::{Finding, Postprocessed};
use crate::preprocess::{Alpha, Channels, InputTensor, Normalize, Recipe, RecipeEdits};
use crate::tensor::{Named, Stats};
use crate::util::choice::Choice;
use crate::util::text;

/// The findings that can be made before the model has run.
pub fn input_findings(input: &InputTensor) -> Vec<Finding> {
    layout(input).into_iter().chain(wrong_scale(input)).collect()
}

pub fn findings(input: &InputTensor, outputs: &[Named], result: &Postprocessed) -> Vec<Finding> {
    let mut findings = input_findings(input);
    for (position, output) in outputs.iter().enumerate() {
        let is_known_to_be_finite = position == result.output && result.stats.non_finite == 0;
        if output.tensor.dtype().is_float() && !is_known_to_be_finite {
            findings.extend(non_finite(output, input));
        }
    }
    let Ok(prediction) = &result.prediction else { return findings };
    if !prediction.may_be_constant() {
        findings.extend(constant(&outputs[result.output].name, result.stats));
    }
    if findings.is_empty() {
        findings.extend(prediction.blankness(input));
    }
    findings.extend(prediction.findings());
    findings.extend(result.doubts.clone());
    findings
}

/// The finding for a picture that has transparent pixels.
pub fn transparency(recipe: &Recipe) -> Option<Finding> {
    if recipe.alpha != Alpha::Drop || recipe.channels == Channels::Rgba {
        return None;
    }
    let message = "The picture has transparent parts, and the model gets the colours that are \
                   stored under them.";
    let edits = RecipeEdits { alpha: Some(Alpha::White), ..RecipeEdits::default() };
    Some(Finding::note("transparency", message).fixed_by_recipe("Lay it on white", edits))
}

fn non_finite(Named { name, tensor }: &Named, input: &InputTensor) -> Option<Finding> {
    let values = tensor.to_f32();
    let first = tensor.index_of(values.iter().position(|value| !value.is_finite())?);
    let [count, all] = [Stats::of(&values).non_finite, values.len()].map(text::grouped);
    let warning = |advice: &str| {
        let found = format!("{count} of the {all} values of \"{name}\" are NaN or infinite");
        Finding::warning("non-finite", format!("{found}, the first at {first:?}. {advice}"))
    };
    Some(if input.possible[1] > 16.0 && input.tensor.dtype().is_float() {
        let edits = RecipeEdits { normalize: Some(Normalize::Unit), ..RecipeEdits::default() };
        warning("Inputs as large as these can overflow, above all in float16.")
            .fixed_by_recipe("Feed 0…1", edits)
    } else {
        warning("If its ONNX file gives none, a layer overflows in float16: build it in float32.")
    })
}

fn layout(input: &InputTensor) -> Option<Finding> {
    if input.written == input.grid.layout || input.grid.channels == 1 {
        return None;
    }
    let [written, expected] = [input.written, input.grid.layout].map(Choice::label);
    let message = format!(
        "The bytes are in {written} order, but {} is {expected}, so the model sees a scrambled \
         picture.",
        text::shape(input.tensor.shape())
    );
    let edits = RecipeEdits { layout: Some(input.grid.layout), ..RecipeEdits::default() };
    Some(Finding::warning("layout", message).fixed_by_recipe(format!("Use {expected}"), edits))
}

/// Constants that were meant for 0…255 leave every value nearly the same.
fn wrong_scale(input: &InputTensor) -> Option<Finding> {
    let [low, high] = input.possible;
    let is_nearly_constant = 4.0 * (high - low) < low.abs().max(high.abs()).max(0.2);
    let message = "The picture hardly changes the input. Mean and deviation are on the 0…1 scale: \
                   divide those for 0…255 by 255.";
    is_nearly_constant.then(|| Finding::warning("scale", message))
}

fn constant(name: &str, stats: Stats) -> Option<Finding> {
    if stats.count - stats.non_finite < 2 || stats.min != stats.max {
        return None;
    }
    let value = text::value(stats.min.into());
    let message =
        format!("Every value of \"{name}\" is {value}. Check the normalization and the picture.");
    Some(Finding::warning("constant-output", message))
}
