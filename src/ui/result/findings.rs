use egui::{Label, RichText, ScrollArea, Ui};

use crate::diagnose::Finding;
use crate::ui::icons;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::card;

const MOST_HEIGHT: f32 = 120.0;

/// `None` while there is no result to judge.
pub fn show(ui: &mut Ui, findings: Option<&[Finding]>) {
    let palette = palette(ui);
    let has_any = findings.is_some_and(|findings| !findings.is_empty());
    let fill = if has_any { theme::wash(ui, palette.warning) } else { palette.panel };
    card(ui).fill(fill).inner_margin(egui::vec2(1.5 * GAP, GAP)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        let row = |ui: &mut Ui, icon, colour, text: RichText| {
            ui.horizontal_top(|ui| {
                ui.label(RichText::new(icon).color(colour));
                ui.add(Label::new(text).wrap().selectable(true));
            });
        };
        ui.spacing_mut().interact_size.y = 0.0;
        match findings {
            None => row(
                ui,
                icons::INFO,
                palette.weak,
                RichText::new("Findings appear here after a run.").weak(),
            ),
            Some([]) => row(ui, icons::CHECK, palette.good, RichText::new("No findings.").weak()),
            Some(findings) => {
                ui.spacing_mut().item_spacing.y = GAP;
                ScrollArea::vertical()
                    .max_height(MOST_HEIGHT)
                    .min_scrolled_height(MOST_HEIGHT)
                    .show(ui, |ui| {
                        for finding in findings {
                            row(
                                ui,
                                icons::WARNING,
                                palette.warning,
                                RichText::new(&finding.message).strong(),
                            );
                        }
                    });
            }
        }
    });
}
