//! The controls for a recipe's finer rules of fitting.

use egui::Ui;

use crate::preprocess::{Channels, Fit, FitRules, PadWith, Recipe, RecipeEdits, Rounding, Size};
use crate::ui::theme::{self, palette};
use crate::ui::widgets::{Field, dropdown, fold, menu_entry, menu_of, number, segmented, slider};

/// `recipe` is the one in use, and `guess` the one if nothing were chosen.
pub fn show(ui: &mut Ui, edits: &mut RecipeEdits, recipe: &Recipe, guess: &Recipe) {
    let has_rules = !FitRules { pad_with: None, ..recipe.rules }.is_empty();
    fold(ui, "Edges and rounding", has_rules, |ui| {
        scaling(ui, &mut edits.rules, recipe, guess.rules);
        if let Some(unused) = recipe.unused_rule() {
            ui.label(theme::note(unused).color(palette(ui).warning));
        }
        rounding(ui, &mut edits.rules, recipe, guess.rules);
    });
}

fn scaling(ui: &mut Ui, edits: &mut FitRules, recipe: &Recipe, guess: FitRules) {
    let none = FitRules::default();
    let size = recipe.size.unwrap_or(Size::new(256, 256));
    let [short, long] = [size.width.min(size.height), size.longest_side()].map(Some);
    let ways = [
        ("No", none),
        ("Short edge", FitRules { shortest_edge: short, ..none }),
        ("Long edge", FitRules { longest_edge: long, ..none }),
        ("Both edges", FitRules { shortest_edge: short, longest_edge: long, ..none }),
        ("To a size", FitRules { resize: Some(size), ..none }),
    ];
    let kind = |rules: &FitRules| {
        [rules.shortest_edge.is_some(), rules.longest_edge.is_some(), rules.resize.is_some()]
    };
    let rules = recipe.rules;
    let current = ways.iter().position(|(_, way)| kind(way) == kind(&rules)).unwrap_or(0);
    let mut chosen = current;
    let field = Field::new("Scale first", "Scale before the fit, which then only crops or pads");
    let is_reset = field.show(ui, edits.scales_first(), |ui| {
        menu_of(ui, "Scale first", ways[current].0, |ui| {
            for (position, (name, _)) in ways.iter().enumerate() {
                menu_entry(ui, &mut chosen, position, *name);
            }
        });
    });
    if is_reset || chosen != current {
        let way = if is_reset { none } else { ways[chosen].1 };
        *edits = edits.without_scaling().with(FitRules {
            shortest_edge: way.shortest_edge.map(|usual| rules.shortest_edge.unwrap_or(usual)),
            longest_edge: way.longest_edge.map(|usual| rules.longest_edge.unwrap_or(usual)),
            ..way
        });
        return;
    }

    let mut edge = |name, help, edit: &mut Option<usize>, current: Option<usize>| {
        let Some(mut value) = current else { return };
        Field::new(name, help)
            .show(ui, false, |ui| _ = number(ui, name, &mut value, 1..=FitRules::LONGEST_EDGE, 1));
        if Some(value) != current {
            *edit = Some(value);
        }
    };
    edge("Short edge", "The short side's length", &mut edits.shortest_edge, rules.shortest_edge);
    let help = "The long side's length, or its limit if there is a short edge too";
    edge("Long edge", help, &mut edits.longest_edge, rules.longest_edge);

    let Some(mut size) = rules.resize else { return };
    Field::new("Resize", "The width and height to scale to").show(ui, false, |ui| {
        number(ui, "Resize width", &mut size.width, 1..=super::recipe::LONGEST_SIDE, 2);
        number(ui, "Resize height", &mut size.height, 1..=super::recipe::LONGEST_SIDE, 1);
    });
    if Some(size) != rules.resize {
        edits.resize = Some(size);
    }
    Field::new("Keep ratio", "How the picture keeps its proportions").edit(
        ui,
        &mut edits.keep_ratio,
        guess.keep_ratio.unwrap_or_default(),
        dropdown,
    );
}

fn rounding(ui: &mut Ui, edits: &mut FitRules, recipe: &Recipe, guess: FitRules) {
    let crops_by_fraction = recipe.fit == Fit::Crop && !recipe.rules.scales_first();
    let usual = if crops_by_fraction { Rounding::Down } else { Rounding::Even };
    Field::new("Rounding", "How the scaled sides are rounded").edit(
        ui,
        &mut edits.rounding,
        guess.rounding.unwrap_or(usual),
        dropdown,
    );
    if recipe.fit == Fit::Crop {
        Field::new("Crop offset", "How the offset of the crop is rounded").edit(
            ui,
            &mut edits.crop_rounding,
            guess.crop_rounding.unwrap_or_default(),
            segmented,
        );
    }
    if recipe.multiple > 1 {
        let usual = Recipe { rules: guess, ..recipe.clone() }.multiple_rounding();
        Field::new("To multiple", "How a size is rounded to the multiple").edit(
            ui,
            &mut edits.multiple_rounding,
            usual,
            dropdown,
        );
    }
}

pub fn padding(ui: &mut Ui, edits: &mut RecipeEdits, recipe: &Recipe, guess: &Recipe) {
    let current = recipe.rules.pad_with;
    let colour = match current {
        Some(PadWith::Colour(colour)) => colour,
        _ => [recipe.pad; 3],
    };
    let ways = [
        ("A grey level", None),
        ("A colour", Some(PadWith::Colour(colour))),
        ("Zeros, after normalizing", Some(PadWith::Zero)),
        ("The mirrored picture", Some(PadWith::Mirror)),
    ];
    let shown = ways.iter().find(|(_, way)| *way == current).unwrap_or(&ways[0]).0;
    let mut chosen = current;
    let field = Field::new("Pad with", "What the padding holds");
    let is_reset = field.show(ui, current != guess.rules.pad_with, |ui| {
        menu_of(ui, "Pad with", shown, |ui| {
            for (name, way) in ways {
                menu_entry(ui, &mut chosen, way, name);
            }
        });
    });
    match &mut chosen {
        None => Field::new("Padding", "The grey level of the padding").edit(
            ui,
            &mut edits.pad,
            guess.pad,
            |ui, name, value| slider(ui, name, value, 0..=255),
        ),
        Some(PadWith::Colour(levels)) => {
            Field::new("Padding", "The padding's red, green and blue").show(ui, false, |ui| {
                for (position, (level, name)) in
                    levels.iter_mut().zip(Channels::Rgb.names()).enumerate()
                {
                    number(ui, &format!("Padding of {name}"), level, 0..=255, 3 - position);
                }
            });
        }
        Some(PadWith::Zero | PadWith::Mirror) => {}
    }
    if is_reset || chosen != current {
        edits.rules.pad_with = chosen.filter(|_| !is_reset);
        // Only a chosen level overrides a way of padding that the model's metadata gives.
        let hides_guess = !is_reset && chosen.is_none() && guess.rules.pad_with.is_some();
        edits.pad = hides_guess.then_some(recipe.pad);
    }
}
