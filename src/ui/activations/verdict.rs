//! The card that names the culprit, and offers the mended model.

use egui::{Align, Label, Layout, RichText, ScrollArea, Ui};

use crate::app::Inside;
use crate::diagnose::layers::Fault;
use crate::session::layers::{LayerStudy, Method};
use crate::ui::command::Command;
use crate::ui::icons;
use crate::ui::prose::for_window;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{card, spinner};

const MOST_HEIGHT: f32 = 132.0;

pub fn show(ui: &mut Ui, inside: &Inside, study: &LayerStudy) {
    let palette = palette(ui);
    // Mending tries the other pictures too, and one of those may have the fault.
    let has_fault = study.has_fault() || inside.mended().is_some_and(|own| !own.keep.is_empty());
    let (icon, colour) = match study.agrees() {
        _ if has_fault => (icons::WARNING, palette.warning),
        None => (icons::INFO, palette.weak),
        Some(_) => (icons::CHECK, palette.good),
    };
    let fill = if has_fault { theme::wash(ui, colour) } else { palette.panel };
    card(ui).fill(fill).inner_margin(GAP).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            buttons(ui, inside, study);
            ui.spacing_mut().interact_size.y = 0.0;
            ui.with_layout(Layout::left_to_right(Align::Min), |ui| {
                ui.label(RichText::new(icon).color(colour));
                let area = ScrollArea::vertical().id_salt("verdict").max_height(MOST_HEIGHT);
                area.min_scrolled_height(MOST_HEIGHT)
                    .show(ui, |ui| ui.vertical(|ui| sentences(ui, inside, study)));
            });
        });
    });
    ui.add_space(GAP / 2.0);
}

fn sentences(ui: &mut Ui, inside: &Inside, study: &LayerStudy) {
    ui.spacing_mut().item_spacing.y = GAP / 2.0;
    let mut say = |text: RichText| _ = ui.add(Label::new(text).wrap().selectable(true));
    say(RichText::new(for_window(&study.verdict().join(" "))).strong());
    if let Some(mended) = inside.mended() {
        say(RichText::new(mended.with_advice()).strong());
    } else if let Some(Err(error)) = inside.mending.as_ref().and_then(|job| job.result()) {
        say(for_window(&format!("It was not mended. {error}")).into());
    }
    say(theme::note(study.caveats().join(" ")));
}

fn buttons(ui: &mut Ui, inside: &Inside, study: &LayerStudy) {
    let is_own_fault =
        study.diagnosis.culprit.as_ref().is_some_and(|own| own.fault == Fault::OwnNonFinite);
    let can_mend = matches!(study.method, Method::Float16 | Method::Engine(_)) && !is_own_fault;
    match &inside.mending {
        Some(job) if job.is_running() => {
            Command::Cancel.quiet_button(ui);
            ui.weak("Mending").on_hover_text(job.progress().to_string());
            spinner(ui);
        }
        // Such a file is no faster than the original, so it is not pressed on the user.
        _ if inside.mended().is_some_and(|own| own.keeps_all()) => {
            Command::SaveMended.quiet_button(ui)
        }
        _ if inside.mended().is_some() => Command::SaveMended.primary_button(ui),
        _ if can_mend && study.has_fault() => Command::MendModel.primary_button(ui),
        _ if can_mend => Command::MendModel.send_if_clicked(&ui.button("Convert it to float16")),
        _ => {}
    }
}
