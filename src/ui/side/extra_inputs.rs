//! Editors for the inputs that do not take the picture.

use egui::{Button, RichText, Ui};

use super::recipe;
use crate::app::Workspace;
use crate::basis::Basis;
use crate::preprocess::{ExtraInput, InputSource, Measure, RecipeEdits};
use crate::session::Preprocessor;
use crate::tensor::Saved;
use crate::ui::files::{FileDialogs, Purpose};
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{
    Field, divider, fold, line, menu_entry, menu_of, number, section, slider, text_field,
};
use crate::util::choice::Choice;
use crate::util::{files, text};

const NUMBERS: &str = "Numbers";
const FILE: &str = "A .npy file or a picture";
const NOISE: &str = "Noise";

pub fn show(ui: &mut Ui, workspace: &Workspace, edits: &mut RecipeEdits, files: &mut FileDialogs) {
    let Ok(setup) = workspace.setup() else { return };
    let preprocessor = &setup.preprocessor;
    if preprocessor.extra_inputs.is_empty() {
        return;
    }
    section(ui, "Extra inputs", |_| {});
    for input in &preprocessor.extra_inputs {
        let name = &input.tensor.name;
        let before = preprocessor.recipe.input.get(name);
        let guess = preprocessor.guess.recipe.input.get(name);
        let mut source = before.cloned();
        ui.push_id(name, |ui| {
            let wants_file = kind(ui, input, &mut source, guess);
            let wants_another_file = value(ui, preprocessor, input, &mut source);
            if wants_file || wants_another_file {
                files.ask(workspace, Purpose::Input(name.clone()));
            }
            fed_values(ui, workspace, name, source.as_ref());
        });
        if source.as_ref() != before {
            match source.filter(|source| Some(source) != guess) {
                Some(source) => edits.input.insert(name.clone(), source),
                None => edits.input.remove(name),
            };
        }
    }
    divider(ui);
}

/// Returns whether a file is wanted.
fn kind(
    ui: &mut Ui,
    input: &ExtraInput,
    source: &mut Option<InputSource>,
    guess: Option<&InputSource>,
) -> bool {
    let shown = match source {
        None | Some(InputSource::Numbers(_)) => NUMBERS,
        Some(InputSource::File(..)) => FILE,
        Some(InputSource::Noise(_)) => NOISE,
        Some(InputSource::Measure(measure)) => measure.label(),
    };
    let name = &input.tensor.name;
    let title = input.title();
    let basis = match InputSource::well_known(name) {
        Some((usual, why)) if guess == Some(&usual) => Basis::Inferred(why.into()),
        _ => Basis::Stated("The model's metadata says so.".into()),
    };
    let mut field = Field::new(name, &title);
    if let Some(guess) = guess {
        field = field.based_on(guess.to_string(), &basis);
    }
    let mut wants_file = false;
    let is_reset = field.show(ui, source.as_ref() != guess, |ui| {
        menu_of(ui, &format!("Source of {name}"), shown, |ui| {
            let mut entry = |label: &str, help: &str| {
                menu_entry(ui, &mut { shown }, label, label).on_hover_text(help).clicked()
            };
            if entry(NUMBERS, "One for each element, or one for all") && shown != NUMBERS {
                *source = guess.map(|_| InputSource::Numbers(vec![1.0]));
            }
            wants_file =
                entry(FILE, "An array, bare bytes, or a second picture with its own recipe");
            if entry(NOISE, "From the standard normal distribution") && shown != NOISE {
                *source = Some(InputSource::Noise(1));
            }
            for &measure in Measure::ALL {
                if entry(measure.label(), measure.help()) {
                    *source = Some(InputSource::Measure(measure));
                }
            }
        });
    });
    if is_reset {
        *source = guess.cloned();
    }
    wants_file
}

/// Returns whether another file is wanted.
fn value(
    ui: &mut Ui,
    preprocessor: &Preprocessor,
    input: &ExtraInput,
    source: &mut Option<InputSource>,
) -> bool {
    let name = &input.tensor.name;
    let mut wants_file = false;
    match source {
        None | Some(InputSource::Numbers(_)) => numbers(ui, input, source),
        Some(InputSource::Noise(seed)) => {
            Field::new("Seed", "The same seed gives the same noise")
                .show(ui, false, |ui| _ = number(ui, "Seed", seed, 0..=1 << 32, 1));
        }
        Some(InputSource::File(path, edits)) => {
            Field::new("File", &path.display().to_string()).show(ui, false, |ui| {
                let button = Button::new(files::name_of(path))
                    .truncate()
                    .min_size(egui::vec2(ui.available_width(), 0.0));
                wants_file = ui.add(button).on_hover_text("Choose another file").clicked();
            });
            if !files::has_ending(path, &["npy", "npz"])
                && !Saved::is_named_as_bare(path)
                && let Ok(own) = preprocessor.for_second_picture(name, edits)
            {
                fold(ui, "Its recipe", false, |ui| {
                    recipe::essentials(ui, edits, &own, preprocessor.recipe.size)
                });
            }
        }
        Some(InputSource::Measure(_)) => {}
    }
    wants_file
}

fn numbers(ui: &mut Ui, input: &ExtraInput, source: &mut Option<InputSource>) {
    // Half-typed text is no value yet, so it is kept apart for as long as the value is unchanged.
    let id = ui.make_persistent_id("typed");
    let count = input.fixed_count();
    let kept = ui
        .data(|data| data.get_temp::<(String, Option<InputSource>)>(id))
        .filter(|(_, of)| of == source);
    let mut typed = kept.map_or_else(
        || source.as_ref().map(ToString::to_string).unwrap_or_default(),
        |(typed, _)| typed,
    );
    let hint = count
        .filter(|&count| count > 1)
        .map_or("Numbers, with commas".into(), |count| format!("{count} numbers, or one for all"));
    let parsed = |typed: &str| {
        let Ok(InputSource::Numbers(numbers)) = typed.parse() else { return None };
        let has_right_count =
            numbers.len() == 1 || count.is_none_or(|count| count == numbers.len());
        has_right_count.then_some(InputSource::Numbers(numbers))
    };
    Field::new("Values", "With commas between them").show(ui, false, |ui| {
        if text_field(ui, &format!("Values of {}", input.tensor.name), &mut typed, &hint).changed()
        {
            *source = parsed(&typed).or(source.take().filter(|_| !typed.trim().is_empty()));
        }
    });
    if !typed.trim().is_empty() && parsed(&typed).is_none() {
        ui.label(
            theme::note(format!("Not in use yet. It takes: {}.", text::uncapitalized(&hint)))
                .color(palette(ui).warning),
        );
    }
    ui.data_mut(|data| data.insert_temp(id, (typed, source.clone())));

    if let Some(count @ 5..=1000) = count.filter(|_| input.tensor.dtype.is_float()) {
        let before = match source {
            Some(InputSource::Numbers(numbers)) => numbers.iter().position(|&number| number == 1.0),
            _ => None,
        };
        let mut hot = before.map_or(-1, |hot| hot as i32);
        Field::new(
            "One-hot at",
            "Sets this element to 1 and the others to 0, as for choosing a style or a class",
        )
        .show(ui, false, |ui| match before {
            Some(_) => slider(ui, "One-hot at", &mut hot, 0..=count as i32 - 1),
            None => {
                if ui.button("Set the first to 1").on_hover_text("And the others to 0").clicked() {
                    hot = 0;
                }
            }
        });
        if let Some(hot) = usize::try_from(hot).ok().filter(|&hot| Some(hot) != before) {
            *source =
                Some(InputSource::Numbers((0..count).map(|at| f64::from(at == hot)).collect()));
        }
    }
}

/// What the input really got, where that is not plain from its editor.
fn fed_values(ui: &mut Ui, workspace: &Workspace, name: &str, source: Option<&InputSource>) {
    let bound = workspace.pipeline.result().and_then(|result| {
        result.outcome.inference.extra_inputs.iter().find(|input| input.name == name)
    });
    match (source, bound) {
        (None, _) => {
            _ = ui.label(
                RichText::new("It needs a value before the model can run.")
                    .small()
                    .color(palette(ui).warning),
            )
        }
        (Some(InputSource::Numbers(_)), _) | (_, None) => {}
        (Some(_), Some(bound)) => {
            let first = (0..bound.tensor.len().min(4)).map(|at| text::value(bound.tensor.get(at)));
            let more = if bound.tensor.len() > 4 { ", …" } else { "" };
            line(
                ui,
                theme::note(format!(
                    "Fed as {:?}: {}{more}",
                    bound.tensor,
                    text::joined(first, ", ")
                )),
            );
        }
    }
    ui.add_space(GAP / 2.0);
}
