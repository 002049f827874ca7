//! The recipe's controls.

use egui::{Popup, Ui};

use super::{constants, fit_rules, histogram, region};
use crate::app::Workspace;
use crate::basis::Setting;
use crate::preprocess::{Fit, Recipe, RecipeEdits, RecipeGuess, Size};
use crate::session::{Choices, Preprocessor};
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::widgets::{
    Field, dropdown, fold, icon_button, menu_entry, menu_of, number, section, segmented, slider,
};
use crate::util::choice::Choice;

pub const LONGEST_SIDE: usize = 16_384;

pub fn show(ui: &mut Ui, workspace: &Workspace, choices: &mut Choices) {
    section(ui, "Recipe", |ui| {
        Popup::menu(&icon_button(ui, icons::DOTS_THREE, "Recipe menu")).show(|ui| {
            Command::menu(
                ui,
                workspace,
                &[
                    &[Command::OpenRecipe, Command::SaveRecipe],
                    &[Command::Undo, Command::Redo, Command::ResetRecipe],
                ],
            );
        });
    });
    let Ok(setup) = workspace.setup() else { return };
    let preprocessor = &checked(workspace, &setup.preprocessor, &choices.recipe);
    let input = workspace.pipeline.input();
    let preview = input.and_then(|input| input.preview.as_ref().ok());
    let full_scale = input.map_or(255.0, |input| input.picture.picture.pixels.full_scale());
    let edits = &mut choices.recipe;
    region::show(ui, &mut edits.region, preprocessor.guess.recipe.region);
    essentials(
        ui,
        edits,
        preprocessor,
        preview.map(|preview| preview.preprocessed.fitted.placement.input),
    );
    histogram::show(ui, preview);

    let has_rare_edits = edits.mean.or(edits.std).is_some()
        || edits.multiple.is_some()
        || !edits.rules.is_empty()
        || edits.exif.is_some()
        || edits.alpha.is_some()
        || edits.decoder.is_some();
    fold(ui, "More options", has_rare_edits, |ui| {
        constants::show(ui, &mut choices.recipe, preprocessor, full_scale.into());
        rare(ui, &mut choices.recipe, &preprocessor.guess.recipe);
        let profiles = workspace.model().map_or(0, |model| model.info().profiles.len());
        batching(ui, choices, preprocessor, profiles);
        fit_rules::show(ui, &mut choices.recipe, &preprocessor.recipe, &preprocessor.guess.recipe);
    });
}

/// A copy whose defaults are no longer marked where the search has verified them, or where a
/// mean or std has replaced them.
fn checked(
    workspace: &Workspace,
    preprocessor: &Preprocessor,
    edits: &RecipeEdits,
) -> Preprocessor {
    let ranking = workspace.comparing().and_then(|comparing| comparing.search.ranking());
    let mut checked =
        ranking.map_or_else(|| preprocessor.clone(), |ranking| ranking.applied_to(preprocessor));
    let shown = &mut checked.guess.basis;
    let current = &checked.basis;
    for (is_automatic, shown, current) in [
        (edits.channels.is_none(), &mut shown.channels, &current.channels),
        (edits.normalize.is_none(), &mut shown.normalize, &current.normalize),
        (edits.fit.is_none(), &mut shown.fit, &current.fit),
    ] {
        if is_automatic {
            shown.clone_from(current);
        }
    }
    checked
}

/// The controls of a pinned recipe, until Done is clicked.
pub fn pinned(
    ui: &mut Ui,
    workspace: &Workspace,
    choices: &mut Choices,
    edited_pin: &mut Option<usize>,
) {
    let (Some(pin), Ok(setup)) = (*edited_pin, workspace.setup()) else { return };
    section(ui, "Variant", |ui| {
        if ui.button("Done").on_hover_text("Go back to the current recipe").clicked() {
            *edited_pin = None;
        }
    });
    let edits = &mut choices.pins[pin];
    let mut preprocessor = setup.preprocessor.clone();
    preprocessor.recipe = preprocessor.guess.recipe.with(edits);
    essentials(ui, edits, &preprocessor, None);
    constants::show(ui, edits, &preprocessor, 255.0);
    rare(ui, edits, &preprocessor.guess.recipe);
    fit_rules::show(ui, edits, &preprocessor.recipe, &preprocessor.guess.recipe);
}

/// `input_size` is the size that the picture on show has got.
pub fn essentials(
    ui: &mut Ui,
    edits: &mut RecipeEdits,
    preprocessor: &Preprocessor,
    input_size: Option<Size>,
) {
    sizing(ui, edits, preprocessor, input_size);
    encoding(ui, edits, &preprocessor.guess);
}

fn sizing(
    ui: &mut Ui,
    edits: &mut RecipeEdits,
    preprocessor: &Preprocessor,
    input_size: Option<Size>,
) {
    let RecipeGuess { recipe: guess, basis } = &preprocessor.guess;
    let before = preprocessor.recipe.size.or(input_size).unwrap_or(Size::new(224, 224));
    let mut size = before;
    let automatic = guess.size.map_or("each picture's own".into(), |size| size.to_string());
    let field = Field::new("Size", "The input's width and height").based_on(automatic, &basis.size);
    let is_reset = field.show(ui, preprocessor.recipe.size != guess.size, |ui| {
        number(ui, "Width", &mut size.width, 1..=LONGEST_SIDE, 2);
        number(ui, "Height", &mut size.height, 1..=LONGEST_SIDE, 1);
    });
    if is_reset || size != before {
        edits.size = (!is_reset).then_some(size);
    }

    Field::new("Fit", "How the picture gets the input's proportions").choose(
        ui,
        &mut edits.fit,
        &Setting::new(guess.fit, basis.fit.clone()),
    );
    match preprocessor.recipe.fit {
        Fit::Stretch => {}
        Fit::Crop if preprocessor.recipe.rules.scales_first() => {
            fit_rules::padding(ui, edits, &preprocessor.recipe, guess);
        }
        Fit::Crop => {
            Field::new("Keep", "The share of the short side that the crop keeps, such as 0.875")
                .edit(ui, &mut edits.crop_fraction, guess.crop_fraction, |ui, name, value| {
                    slider(ui, name, value, 0.01..=1.0)
                })
        }
        Fit::Letterbox => {
            Field::new("Align", "Where the picture lies in the padding").edit(
                ui,
                &mut edits.pad_align,
                guess.pad_align,
                segmented,
            );
            fit_rules::padding(ui, edits, &preprocessor.recipe, guess);
        }
    }
    Field::new("Resizer", "Whose resizing to reproduce")
        .based_on(guess.resizer.label(), &basis.resizer)
        .edit(ui, &mut edits.resizer, guess.resizer, dropdown);
}

fn encoding(
    ui: &mut Ui,
    edits: &mut RecipeEdits,
    RecipeGuess { recipe: guess, basis }: &RecipeGuess,
) {
    Field::new("Channels", "The colour channels and their order").choose(
        ui,
        &mut edits.channels,
        &Setting::new(guess.channels, basis.channels.clone()),
    );
    Field::new("Layout", "The order of the bytes").choose(
        ui,
        &mut edits.layout,
        &Setting::new(guess.layout, basis.layout.clone()),
    );
    let before = edits.normalize;
    let is_replaced = edits.mean.or(edits.std).is_some();
    let help = if is_replaced {
        "Your own mean or std, under More options, replaces that of the preset"
    } else {
        "The range of the values"
    };
    let field = Field::new("Normalize", help).based_on(guess.normalize.label(), &basis.normalize);
    field.edit(ui, &mut edits.normalize, guess.normalize, |ui, name, value| {
        ui.multiply_opacity(if is_replaced { 0.45 } else { 1.0 });
        segmented(ui, name, value);
    });
    if edits.normalize != before {
        edits.mean = None;
        edits.std = None;
    }
}

fn rare(ui: &mut Ui, edits: &mut RecipeEdits, guess: &Recipe) {
    let help = "A size taken from the picture is rounded to a multiple of this; letterbox pads \
                only that far";
    Field::new("Multiple", help).edit(
        ui,
        &mut edits.multiple,
        guess.multiple,
        |ui, name, value| {
            number(ui, name, value, 1..=4096, 1);
        },
    );
    Field::new("EXIF", "What to do with a camera's orientation tag").edit(
        ui,
        &mut edits.exif,
        guess.exif,
        segmented,
    );
    Field::new("Alpha", "What to do with transparency").edit(
        ui,
        &mut edits.alpha,
        guess.alpha,
        segmented,
    );
    Field::new("Decoder", "What decodes, resizes and normalizes a JPEG").edit(
        ui,
        &mut edits.decoder,
        guess.decoder,
        segmented,
    );
}

fn batching(ui: &mut Ui, choices: &mut Choices, preprocessor: &Preprocessor, profiles: usize) {
    if profiles > 1 {
        let name_of = |profile: Option<usize>| {
            profile.map_or("One that fits".into(), |n| format!("Profile {n}"))
        };
        let field = Field::new("Profile", "The optimization profile to use");
        let is_reset = field.show(ui, choices.profile.is_some(), |ui| {
            menu_of(ui, "Profile", &name_of(choices.profile), |ui| {
                for profile in std::iter::once(None).chain((0..profiles).map(Some)) {
                    menu_entry(ui, &mut choices.profile, profile, name_of(profile));
                }
            });
        });
        if is_reset {
            choices.profile = None;
        }
    }
    if let Some(limit @ 2..) = preprocessor.input.batch_limit() {
        Field::new("Batch", "Pictures in one run, when all are run").edit(
            ui,
            &mut choices.batch,
            limit,
            |ui, name, value| slider(ui, name, value, 1..=limit),
        );
    }
}
