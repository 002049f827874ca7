//! The findings that can be made before the model has run.

use crate::basis::Basis;
use crate::model::Affine;
use crate::postprocess::Finding;
use crate::preprocess::{
    Alpha, Channels, InputTensor, Normalize, PerColour, Recipe, RecipeEdits, RecipeGuess,
    inner_normalization,
};
use crate::tensor::DType;
use crate::util::choice::Choice;
use crate::util::text;

/// `inner` is the normalization that the graph does itself.
pub fn input_findings(
    input: &InputTensor,
    recipe: &Recipe,
    inner: Option<&Affine>,
) -> Vec<Finding> {
    let doubled = inner.and_then(|inner| double_normalization(input, inner));
    [
        layout(input),
        clipping(input).or_else(|| wrong_scale(input)).or_else(|| undivided(input, recipe)),
        doubled,
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// A finding for each of the channel order, normalization and fit that was chosen against what the
/// model states.
pub fn contradictions(recipe: &Recipe, guess: &RecipeGuess) -> Vec<Finding> {
    let RecipeGuess { recipe: stated, basis } = guess;
    let none = RecipeEdits::default;
    let Recipe { channels, normalize, mean, std, fit, .. } = *stated;
    let parts = [
        ("Channels", &basis.channels, RecipeEdits { channels: Some(channels), ..none() }),
        (
            "Normalize",
            &basis.normalize,
            RecipeEdits { normalize: Some(normalize), mean, std, ..none() },
        ),
        ("Fit", &basis.fit, RecipeEdits { fit: Some(fit), ..none() }),
    ];
    let finding = |(part, basis, edits): (&str, &Basis, RecipeEdits)| {
        let Basis::Stated(reason) = basis else { return None };
        let mended = recipe.with(&edits);
        let is_same = (mended.channels, mended.fit, mended.constants(255.0))
            == (recipe.channels, recipe.fit, recipe.constants(255.0));
        if is_same {
            return None;
        }
        let [chosen, right] = Recipe::labels(&[recipe, &mended]).try_into().ok()?;
        let message = format!("{part} is {chosen}, but should be {right}. {reason}");
        Some(
            Finding::warning("contradicts-model", message)
                .fixed_by_recipe(format!("Use {right}"), edits),
        )
    };
    parts.into_iter().filter_map(finding).collect()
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

/// Constants that were meant for 0…255 leave every value nearly the same. A narrow range about
/// zero is no fault, since some models were trained on one.
fn wrong_scale(input: &InputTensor) -> Option<Finding> {
    let [low, high] = input.possible;
    let is_nearly_constant = 4.0 * (high - low) < low.abs().max(high.abs());
    let message = "The picture hardly changes the input. Mean and std are on the 0…1 scale: \
                   divide those for 0…255 by 255.";
    is_nearly_constant.then(|| Finding::warning("scale", message))
}

fn undivided(input: &InputTensor, recipe: &Recipe) -> Option<Finding> {
    let message = format!(
        "A white pixel would become {:.0}, as when a mean and std for 0…1 are applied to levels of \
         0…255. Unless the model expects that, divide the levels by 255 first.",
        input.possible[1]
    );
    recipe.looks_undivided().then(|| Finding::warning("scale", message))
}

/// An integer tensor cannot hold what lies beyond its type's range, or between two whole numbers.
fn clipping(input: &InputTensor) -> Option<Finding> {
    let dtype = input.tensor.dtype();
    let [least, greatest] = match dtype {
        DType::Uint8 => [0.0, 255.0],
        DType::Int8 => [-128.0, 127.0],
        _ => return None,
    };
    let [low, high] = input.possible;
    let is_clipped = |&&value: &&f32| {
        value == least && low < least - 0.5 || value == greatest && high > greatest + 0.5
    };
    let values = input.tensor.to_f32();
    let clipped = values.iter().filter(is_clipped).count();

    let [from, to] = [low, high].map(|end| text::value(end.into()));
    let loss = if high - low < 16.0 {
        "only whole numbers, so nearly all of the picture is rounded away".to_owned()
    } else if clipped > 0 {
        let share = text::percent(clipped as f64 / values.len() as f64);
        format!("only {least} to {greatest}, so {share} of them are clipped")
    } else {
        return None;
    };
    let mut message =
        format!("The recipe gives values from {from} to {to}, but {dtype} holds {loss}.");
    if dtype == DType::Int8 {
        message += " If the input is quantized, give its scale (--input-scale).";
    }
    let whole_range = RecipeEdits {
        normalize: Some(Normalize::Unit),
        mean: Some(PerColour([f64::from(least).abs() / 255.0; 3])),
        std: Some(PerColour([1.0 / 255.0; 3])),
        input_scale: (dtype == DType::Int8).then_some(1.0),
        ..RecipeEdits::default()
    };
    let finding = Finding::warning("clipped-input", message);
    Some(finding.fixed_by_recipe(format!("Feed {least}…{greatest}"), whole_range))
}

fn double_normalization(input: &InputTensor, inner: &Affine) -> Option<Finding> {
    let expected = inner_normalization::expected_by(inner)?;
    let [low, high] = input.possible;
    let is_scaled_down = expected == Normalize::Raw && high < 16.0;
    let is_centred_twice = low < -0.1 && inner.offset.iter().any(|&offset| offset != 0.0);
    if !is_scaled_down && !is_centred_twice {
        return None;
    }
    let expected_range = expected.label();
    let message = format!(
        "The graph itself computes {inner}, so it expects {expected_range}. The recipe normalizes \
         the picture before that too."
    );
    let edits = RecipeEdits { normalize: Some(expected), ..RecipeEdits::default() };
    Some(
        Finding::warning("double-normalization", message)
            .fixed_by_recipe(format!("Feed {expected_range}"), edits),
    )
}
