//! The mean and std, on the scale that the user's own code has them in, and the formula they give.

use egui::{Id, Label, Ui};

use crate::preprocess::{Channels, PerColour, Recipe, RecipeEdits};
use crate::session::Preprocessor;
use crate::ui::theme;
use crate::ui::widgets::{Field, number, segmented};
use crate::util::choice::choice;
use crate::util::text;

choice! {
    Scale {
        /// As torchvision's Normalize takes them, such as a mean of 0.485
        Unit = ("unit", "0…1"),
        /// As OpenCV's blobFromImage and MMDetection take them, such as a mean of 123.675
        Levels = ("levels", "0…255"),
    }
}

impl Scale {
    /// The value of white.
    fn white(self) -> f64 {
        match self {
            Self::Unit => 1.0,
            Self::Levels => 255.0,
        }
    }
}

/// `full_scale` is the level of white in the picture on show.
pub fn show(ui: &mut Ui, edits: &mut RecipeEdits, preprocessor: &Preprocessor, full_scale: f64) {
    let id = Id::unique("scale of constants");
    let mut scale: Scale = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    Field::new(
        "Typed as",
        "The scale of the mean and std below. It changes no value of the input.",
    )
    .show(ui, false, |ui| segmented(ui, "Scale of mean and std", &mut scale));
    ui.data_mut(|data| data.insert_temp(id, scale));

    let unedited =
        preprocessor.guess.recipe.with(&RecipeEdits { mean: None, std: None, ..edits.clone() });
    let (mean, std) = unedited.constants(full_scale);
    let by_colour = |least: f64| {
        move |ui: &mut Ui, name: &str, PerColour(numbers): &mut PerColour| {
            for (position, (value, colour)) in
                numbers.iter_mut().zip(Channels::Rgb.names()).enumerate()
            {
                let white = scale.white();
                let mut shown = *value * white;
                number(
                    ui,
                    &format!("{name} of {colour}"),
                    &mut shown,
                    least * white..=255.0 * white,
                    3 - position,
                );
                // Going to the other scale and back may round, which must not count as a change.
                if shown != *value * white {
                    *value = shown / white;
                }
            }
        }
    };
    Field::new("Mean", "Subtracted from red, green and blue. Each number follows its colour.")
        .edit(ui, &mut edits.mean, mean, by_colour(-255.0));
    Field::new("Std", "Divides red, green and blue. Each number follows its colour.").edit(
        ui,
        &mut edits.std,
        std,
        by_colour(1e-6),
    );
    if !preprocessor.input.tensor.dtype.is_float() || edits.input_scale.is_some() {
        let help = "The size of one step of a quantized input, such as 0.007874 for int8 and −1…1. \
                    Normalized values are divided by it.";
        Field::new("Input scale", help).edit(ui, &mut edits.input_scale, 1.0, |ui, name, value| {
            number(ui, name, value, 1e-6..=255.0, 1);
        });
    }
    for (channel, formula) in
        formulas(&preprocessor.recipe, full_scale, scale).into_iter().enumerate()
    {
        let text = theme::note(format!("channel {channel} = {formula}"));
        ui.add(Label::new(text).wrap().selectable(true));
    }
}

/// What each channel of the input holds, such as `(R / 255 − 0.485) / 0.229`.
fn formulas(recipe: &Recipe, full_scale: f64, scale: Scale) -> Vec<String> {
    let white = scale.white();
    let formula = |(name, [mean, std]): (&&str, [f64; 2])| {
        let [divisor, mean, std] = [full_scale / white, mean * white, std * white];
        if mean == 0.0 {
            return divided(name.to_string(), divisor * std);
        }
        let sign = if mean < 0.0 { '+' } else { '−' };
        let shifted =
            format!("{} {sign} {}", divided(name.to_string(), divisor), text::rounded(mean.abs()));
        if text::rounded(std) == "1" { shifted } else { divided(format!("({shifted})"), std) }
    };
    recipe.channels.names().iter().zip(recipe.channel_constants(full_scale)).map(formula).collect()
}

fn divided(term: String, divisor: f64) -> String {
    match text::rounded(divisor).as_str() {
        "1" => term,
        _ if divisor.abs() < 0.01 => format!("{term} × {}", text::rounded(divisor.recip())),
        divisor => format!("{term} / {divisor}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::preprocess::Normalize;

    #[test]
    fn a_formula_is_written_as_code_on_that_scale_would_have_it() {
        for (normalize, channels, scale, expected) in [
            (Normalize::Unit, Channels::Rgb, Scale::Unit, "R / 255"),
            (Normalize::Raw, Channels::Bgr, Scale::Unit, "B"),
            (Normalize::Signed, Channels::Rgb, Scale::Levels, "(R − 127.5) / 127.5"),
            (Normalize::Imagenet, Channels::Bgr, Scale::Unit, "(B / 255 − 0.406) / 0.225"),
            (Normalize::Imagenet, Channels::Rgb, Scale::Levels, "(R − 123.675) / 58.395"),
            (Normalize::Caffe, Channels::Bgr, Scale::Levels, "B − 103.939"),
        ] {
            let recipe = Recipe { normalize, channels, ..Recipe::default() };
            assert_eq!(formulas(&recipe, 255.0, scale)[0], expected);
        }
    }
}
