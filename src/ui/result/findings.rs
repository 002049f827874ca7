use egui::{Align, Color32, Label, Layout, RichText, ScrollArea, Ui};

use crate::postprocess::{Finding, Fix};
use crate::ui::icons;
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{card, primary_button};

const MOST_HEIGHT: f32 = 132.0;

/// `findings` is `None` while there is no result to judge. Returns the fix that was clicked.
pub fn show(ui: &mut Ui, findings: Option<&[Finding]>) -> Option<Fix> {
    let palette = palette(ui);
    let has_warning = findings.into_iter().flatten().any(|finding| !finding.is_note);
    let fill = if has_warning { theme::wash(ui, palette.warning) } else { palette.panel };
    let mut clicked = None;
    card(ui).fill(fill).inner_margin(egui::vec2(1.5 * GAP, GAP)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().interact_size.y = 0.0;
        ui.spacing_mut().item_spacing.y = GAP;
        match findings {
            None => {
                _ = row(
                    ui,
                    icons::INFO,
                    palette.weak,
                    RichText::new("Findings appear here after a run.").weak(),
                    None,
                )
            }
            Some([]) => {
                _ = row(ui, icons::CHECK, palette.good, RichText::new("No findings.").weak(), None)
            }
            Some(findings) => {
                let area =
                    ScrollArea::vertical().max_height(MOST_HEIGHT).min_scrolled_height(MOST_HEIGHT);
                area.show(ui, |ui| {
                    for Finding { message, is_note, fix, .. } in findings {
                        let text = RichText::new(message);
                        let is_clicked = if *is_note {
                            row(ui, icons::INFO, palette.weak, text.weak(), fix.as_ref())
                        } else {
                            row(ui, icons::WARNING, palette.warning, text.strong(), fix.as_ref())
                        };
                        if is_clicked {
                            clicked.clone_from(fix);
                        }
                    }
                });
            }
        }
    });
    clicked
}

/// Returns whether its fix was clicked.
fn row(ui: &mut Ui, icon: &str, colour: Color32, text: RichText, fix: Option<&Fix>) -> bool {
    let mut is_clicked = false;
    ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
        ui.spacing_mut().button_padding.y = 2.0;
        if let Some(fix) = fix {
            let button = primary_button(ui, &fix.label);
            is_clicked = button.on_hover_text("Make this change; Ctrl+Z takes it back").clicked();
        }
        ui.with_layout(Layout::left_to_right(Align::Min), |ui| {
            ui.label(RichText::new(icon).color(colour));
            ui.add(Label::new(text).wrap().selectable(true));
        });
    });
    is_clicked
}
