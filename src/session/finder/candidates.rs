//! The recipes that each stage of the search tries, as edits of the user's.

use crate::preprocess::{
    Channels, Fit, Normalize, PadAlign, PerColour, Recipe, RecipeEdits, Resizer, Size,
};
use crate::session::Preprocessor;
use crate::util::choice::Choice;
use crate::util::text;

/// Models that were trained with one of these, and then a second division by 255, are not rare.
const DIVIDED_AGAIN: [Normalize; 3] = [Normalize::Imagenet, Normalize::Signed, Normalize::Unit];
/// Means and deviations between the presets. A model bears a scale that is off by a factor of two,
/// so steps of four leave no gap.
const BETWEEN_PRESETS: [[f64; 2]; 6] =
    [[0.5, 1.0], [0.5, 4.0], [0.5, 16.0], [0.5, 1.0 / 16.0], [0.5, 1.0 / 64.0], [0.0, 0.25]];
const USUAL_SIDES: [usize; 5] = [224, 320, 416, 512, 640];

/// The current normalization, and then the presets.
pub fn normalizations(preprocessor: &Preprocessor) -> Vec<RecipeEdits> {
    let Recipe { normalize, mean, std, .. } = preprocessor.recipe;
    let mut all = vec![RecipeEdits { mean, std, ..preset(normalize) }];
    if preprocessor.input.tensor.dtype.is_float() {
        // CLIP's constants are too near ImageNet's for any pictures to separate them.
        let twin = if normalize == Normalize::Clip { Normalize::Imagenet } else { Normalize::Clip };
        let is_other = |edits: &RecipeEdits| edits.normalize != Some(twin) && *edits != all[0];
        let others = Vec::from_iter(Normalize::ALL.iter().copied().map(preset).filter(is_other));
        all.extend(others);
    }
    all
}

/// Each normalization in each channel order, the current order first.
pub fn in_each_order(recipe: &Recipe, normalizations: &[RecipeEdits]) -> Vec<RecipeEdits> {
    let orders = match recipe.channels {
        Channels::Rgb => vec![Channels::Rgb, Channels::Bgr],
        Channels::Bgr => vec![Channels::Bgr, Channels::Rgb],
        only => vec![only],
    };
    let ordered = |channels| {
        normalizations
            .iter()
            .map(move |edits| RecipeEdits { channels: Some(channels), ..edits.clone() })
    };
    orders.into_iter().flat_map(ordered).collect()
}

/// Normalizations that are no preset.
pub fn unusual_normalizations(preprocessor: &Preprocessor) -> Vec<RecipeEdits> {
    if !preprocessor.input.tensor.dtype.is_float() {
        return Vec::new();
    }
    let again =
        |normalize| RecipeEdits { std: Some(divided_again(normalize)), ..preset(normalize) };
    DIVIDED_AGAIN.into_iter().map(again).chain(BETWEEN_PRESETS.map(constants)).collect()
}

/// Normalizations that are one step in scale or in mean from a recipe's.
pub fn neighbours(recipe: &Recipe) -> Vec<RecipeEdits> {
    let (mean, std) = recipe.constants(255.0);
    let [mean, std] =
        [mean, std].map(|PerColour(numbers)| rounded(numbers.iter().sum::<f64>() / 3.0));
    let other_mean = if mean < 0.25 { 0.5 } else { 0.0 };
    [[mean, std / 2.0], [mean, std * 2.0], [other_mean, std]].map(constants).into()
}

/// The other fits, unless something states the fit. A crop hides part of the picture, so it can be
/// set against the rest only where the result is about the picture as a whole.
pub fn fits(preprocessor: &Preprocessor, may_crop: bool) -> Vec<RecipeEdits> {
    if !preprocessor.basis.fit.is_default() {
        return Vec::new();
    }
    let fit = |fit| RecipeEdits { fit: Some(fit), ..RecipeEdits::default() };
    let top_left = RecipeEdits { pad_align: Some(PadAlign::TopLeft), ..fit(Fit::Letterbox) };
    vec![fit(Fit::Letterbox), if may_crop { fit(Fit::Crop) } else { top_left }]
}

/// One resizer of each sort that pictures might tell from the default, unless something states it.
pub fn resizers(preprocessor: &Preprocessor) -> Vec<RecipeEdits> {
    if !preprocessor.basis.resizer.is_default() {
        return Vec::new();
    }
    let edits = |resizer| RecipeEdits { resizer: Some(resizer), ..RecipeEdits::default() };
    [Resizer::OpencvLinear, Resizer::OpencvNearest].map(edits).into()
}

/// The usual sizes that a dynamic model takes, unless something states its size.
pub fn sizes(preprocessor: &Preprocessor) -> Vec<RecipeEdits> {
    if !preprocessor.basis.size.is_default() {
        return Vec::new();
    }
    let profiles = preprocessor.input.limits(preprocessor.recipe.layout);
    let fits = |side: &usize| {
        profiles.iter().any(|limits| limits.width.contains(side) && limits.height.contains(side))
    };
    let edits = |side| RecipeEdits { size: Some(Size::new(side, side)), ..RecipeEdits::default() };
    USUAL_SIDES.into_iter().filter(fits).map(edits).collect()
}

/// `BGR with ImageNet (or CLIP)`
pub fn colour_name(recipe: &Recipe) -> String {
    let preset = recipe.normalize.label();
    let normalization = if has_own_constants(recipe) {
        let (mean, std) = recipe.constants(255.0);
        format!("mean {} and std {}", brief(mean), brief(std))
    } else if recipe.std.is_some() {
        format!("{preset} divided by 255 again")
    } else if recipe.normalize == Normalize::Imagenet {
        format!("{preset} (or CLIP)")
    } else {
        preset.to_owned()
    };
    format!("{} with {normalization}", recipe.channels.label())
}

/// Whether no preset's name describes its normalization.
pub fn has_own_constants(recipe: &Recipe) -> bool {
    recipe.mean.is_some() || recipe.std.is_some_and(|std| std != divided_again(recipe.normalize))
}

fn preset(normalize: Normalize) -> RecipeEdits {
    RecipeEdits { normalize: Some(normalize), ..RecipeEdits::default() }
}

fn constants([mean, std]: [f64; 2]) -> RecipeEdits {
    RecipeEdits {
        mean: Some(PerColour([mean; 3])),
        std: Some(PerColour([std; 3])),
        ..preset(Normalize::Unit)
    }
}

fn divided_again(normalize: Normalize) -> PerColour {
    let (_, PerColour(std)) = normalize.mean_and_std(255.0);
    PerColour(std.map(|std| rounded(std * 255.0)))
}

/// Keeps the noise of floating point out of a number that the user will read.
fn rounded(number: f64) -> f64 {
    (number * 1e6).round() / 1e6
}

fn brief(PerColour(numbers): PerColour) -> String {
    let count = if numbers == [numbers[0]; 3] { 1 } else { 3 };
    text::joined(numbers[..count].iter().copied().map(rounded), ",")
}
