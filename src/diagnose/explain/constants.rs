//! Naming a mean and deviation that were solved for: as intended, as a preset, or in few digits.

use super::trial::Trial;
use crate::preprocess::{Channels, Normalize, PerColour, Recipe};
use crate::util::choice::Choice;

/// Known constants may differ from the solved ones by this many 8-bit levels.
pub const KNOWN_WITHIN: f64 = 0.8;
/// Rounded constants may differ from the solved ones by this many 8-bit levels.
const ROUNDED_WITHIN: f64 = 0.05;

/// Returns the trial's recipe with the normalization that its lines show.
pub fn normalized(trial: &Trial, intended: &Recipe, known_within: f64) -> Recipe {
    let full_scale = f64::from(trial.fitted.pixels.full_scale());
    let solved = solve(trial, intended.constants(full_scale).1);
    let error = |recipe: &Recipe| error(trial, solved, recipe.constants(full_scale));
    let with = |normalize, mean, std| Recipe { normalize, mean, std, ..trial.recipe.clone() };

    let own = with(intended.normalize, intended.mean, intended.std);
    let presets = Normalize::ALL.iter().map(|&normalize| with(normalize, None, None));
    let known: Vec<_> = std::iter::once(own).chain(presets).collect();
    let altered = |change: fn(PerColour) -> PerColour| {
        known.iter().map(move |recipe| {
            let (mean, std) = recipe.constants(full_scale);
            with(recipe.normalize, Some(change(mean)), Some(change(std)))
        })
    };
    let mut named = known
        .iter()
        .cloned()
        .chain(altered(reversed))
        .chain(altered(undivided))
        .chain(altered(|own| undivided(reversed(own))))
        .chain(altered(divided_twice));
    let rounded = |digits| {
        with(intended.normalize, Some(round(solved.0, digits)), Some(round(solved.1, digits)))
    };
    named
        .find(|recipe| error(recipe) <= known_within)
        .or_else(|| (1..6).map(rounded).find(|recipe| error(recipe) <= ROUNDED_WITHIN))
        .unwrap_or_else(|| rounded(6))
}

/// Constants come out reversed when they are applied on the wrong side of a channel swap.
pub fn reversed(PerColour([red, green, blue]): PerColour) -> PerColour {
    PerColour([blue, green, red])
}

/// Constants for 0…1 come out 255 times smaller when they are applied to levels of 0…255.
pub fn undivided(PerColour(numbers): PerColour) -> PerColour {
    PerColour(numbers.map(|number| number / 255.0))
}

/// They come out 255 times larger when the levels are divided once too often.
fn divided_twice(PerColour(numbers): PerColour) -> PerColour {
    PerColour(numbers.map(|number| number * 255.0))
}

pub fn channel_of(colour: usize, channels: Channels) -> usize {
    if channels == Channels::Gray { 0 } else { channels.source_of(colour) }
}

/// A colour that never varies has no slope of its own, and borrows one. One with no values left
/// borrows a whole line.
fn solve(trial: &Trial, PerColour(usual_std): PerColour) -> (PerColour, PerColour) {
    let any_slope = trial.lines.iter().find_map(|line| line.slope());
    let solved = [0, 1, 2].map(|colour| {
        let line = trial.lines[channel_of(colour, trial.recipe.channels)];
        let line =
            [&line].into_iter().chain(&trial.lines).find(|own| own.count() > 0).unwrap_or(&line);
        let std = line
            .slope()
            .or(any_slope)
            .filter(|slope| slope.is_normal())
            .map_or(usual_std[colour], f64::recip);
        let [level, value] = line.means();
        (level - value * std, std)
    });
    (PerColour(solved.map(|(mean, _)| mean)), PerColour(solved.map(|(_, std)| std)))
}

/// Returns the most levels by which two normalizations differ, over the levels that the picture
/// has.
fn error(trial: &Trial, solved: (PerColour, PerColour), other: (PerColour, PerColour)) -> f64 {
    let channels = trial.recipe.channels;
    let of = |PerColour(numbers): PerColour, colour: usize| {
        if channels == Channels::Gray { numbers.iter().sum::<f64>() / 3.0 } else { numbers[colour] }
    };
    let errors = (0..3).flat_map(|colour| {
        let line = trial.lines[channel_of(colour, channels)];
        let [middle, _] = line.means();
        let reach = 1.7 * line.level_variance().sqrt();
        [middle - reach, middle + reach].map(|level| {
            let value = (level - of(solved.0, colour)) / of(solved.1, colour);
            (value * of(other.1, colour) + of(other.0, colour) - level).abs() * 255.0
        })
    });
    errors.fold(0.0, f64::max)
}

/// Rounds all three numbers to this many significant digits of the largest.
fn round(PerColour(numbers): PerColour, digits: i32) -> PerColour {
    let largest = numbers.iter().fold(1e-5_f64, |largest, number| largest.max(number.abs()));
    let decimals = (digits - 1 - largest.log10().floor() as i32).max(0) as usize;
    PerColour(numbers.map(|number| format!("{number:.decimals$}").parse().unwrap_or(number) + 0.0))
}
