//! A picture that is scaled or placed a pixel off, or is cropped at a corner.

use super::super::search::{Found, Search};
use super::super::{Intent, Match};
use super::Case;
use crate::preprocess::{Fit, Fitting, Placement, Recipe, Size};

pub fn misplaced(case: &Case) -> Option<Found> {
    let Intent { picture, recipe: intended, input } = *case.intent;
    let cropped =
        case.intent.with_size(Recipe { fit: Fit::Crop, ..intended.clone() }, case.intent.size());
    let mut tried = Vec::new();
    for recipe in [Some(intended), case.nearest, Some(&cropped)].into_iter().flatten() {
        let usual = Fitting::new(picture, recipe, input).placement;
        if recipe.fit == Fit::Stretch || tried.contains(&(usual, recipe.layout)) {
            continue;
        }
        tried.push((usual, recipe.layout));
        let search = Search::new(case.item(), case.intent, case.stored);
        if let Some(found) = search.among_placements(recipe, &near(usual, recipe.fit))
            && found.matched == Match::Exact
        {
            let message = describe(&found.placement, &usual, recipe.fit);
            return Some(found.with_slip("fit", message));
        }
    }
    None
}

/// The placements that are a pixel larger, smaller or further along, and a crop's corners.
fn near(usual: Placement, fit: Fit) -> Vec<Placement> {
    let Placement { input, scaled, .. } = usual;
    let around = |side: usize| side.saturating_sub(1).max(1)..=side + 1;
    let sizes = around(scaled.width)
        .flat_map(|width| around(scaled.height).map(move |height| Size::new(width, height)));
    let is_possible = |size: &Size| match fit {
        Fit::Crop => input.fits_inside(*size),
        Fit::Letterbox | Fit::Stretch => size.fits_inside(input),
    };

    let mut placements = Vec::new();
    for size in sizes.filter(is_possible) {
        let spare = [(input.width, size.width), (input.height, size.height)];
        let [across, down] = [0, 1].map(|axis| {
            let spare = spare[axis].0 as isize - spare[axis].1 as isize;
            let own = usual.offset[axis];
            let mut offsets = vec![own, spare.div_euclid(2), (spare + 1).div_euclid(2)];
            if size == scaled {
                offsets.extend([own - 1, own + 1, 0, spare.min(0)]);
            }
            offsets.retain(|offset| (spare.min(0)..=spare.max(0)).contains(offset));
            offsets
        });
        for offset in across.iter().flat_map(|&x| down.iter().map(move |&y| [x, y])) {
            let placement = Placement { scaled: size, offset, ..usual };
            if placement != usual && !placements.contains(&placement) {
                placements.push(placement);
            }
        }
    }
    placements
}

fn describe(actual: &Placement, usual: &Placement, fit: Fit) -> String {
    let sides = [
        (actual.scaled.width, usual.scaled.width, "columns"),
        (actual.scaled.height, usual.scaled.height, "rows"),
    ];
    let wrong = sides.iter().filter(|(own, meant, _)| own != meant);
    let wrong =
        Vec::from_iter(wrong.map(|(own, meant, lines)| format!("{own} {lines}, not {meant}")));
    if !wrong.is_empty() {
        return format!(
            "The picture was scaled to {}. Look at how the side is rounded: int() and round() \
             differ.",
            wrong.join(", and ")
        );
    }
    let [own, meant] = [actual, usual].map(|placement| {
        let [x, y] = placement.offset.map(isize::unsigned_abs);
        format!("column {x}, row {y}")
    });
    let is_far = (0..2).any(|axis| actual.offset[axis].abs_diff(usual.offset[axis]) > 1);
    match fit {
        Fit::Crop if is_far => {
            format!("It was cropped at the corner, from {own}. The centre starts at {meant}.")
        }
        Fit::Crop => format!("The crop starts at {own}. It should start at {meant}."),
        Fit::Letterbox | Fit::Stretch => {
            format!("The picture starts at {own} of the input. It should start at {meant}.")
        }
    }
}
