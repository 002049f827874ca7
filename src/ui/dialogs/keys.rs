//! The sheet of keys.

use egui::{Context, Key, RichText, ScrollArea, Sides, Ui, vec2};

use crate::ui::command::Command::{self, *};
use crate::ui::theme::{self, GAP, palette};
use crate::ui::widgets::{dialog, line};

/// A title, its commands, and what else belongs there as a name and its keys.
type Group = (&'static str, &'static [Command], &'static [(&'static str, &'static str)]);

const COLUMNS: [[Group; 2]; 3] = [
    [
        (
            "Pages",
            &[
                ShowResult,
                ShowCompare,
                ShowExplain,
                ShowModel,
                ShowCode,
                ShowTensors,
                ShowSpeed,
                ShowActivations,
                FoldContents,
                FoldChoices,
            ],
            &[],
        ),
        (
            "Anywhere",
            &[Palette, Keys, Runtimes, Cancel, Quit],
            &[("Next control; press it", "Tab; Space"), ("Let go of it", "Esc")],
        ),
    ],
    [
        (
            "Files",
            &[Open, Reload, CloseModel, Build, AddPictures, AddFolder, OpenTensor],
            &[("Paste pictures", "Ctrl+V")],
        ),
        (
            "Results",
            &[SaveSession, SaveScreen, SaveAll, CopyText, CopyScreen, RunAll, Retry, Play],
            &[],
        ),
    ],
    [
        (
            "Pictures",
            &[
                NextPicture,
                PreviousPicture,
                RemovePicture,
                ZoomIn,
                ZoomOut,
                ZoomToFit,
                ZoomToActualSize,
                ToggleSplit,
                ToggleGrid,
            ],
            &[
                ("Pan", "Shift+Arrows"),
                ("Flip to the input", "Hold M"),
                ("Flip to the picture", "Hold O"),
            ],
        ),
        (
            "Recipes",
            &[Undo, Redo, Pin, FindRecipe, DrawRegion],
            &[("Flip to the reference", "Hold R")],
        ),
    ],
];

/// Returns whether it has closed.
pub fn show(ctx: &Context) -> bool {
    dialog(ctx, "Keys", 940.0, |ui| {
        ui.spacing_mut().item_spacing = vec2(4.0 * GAP, 0.0);
        let height = (ctx.content_rect().height() - 140.0).min(520.0);
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
            ui.columns(COLUMNS.len(), |columns| {
                for (ui, groups) in columns.iter_mut().zip(COLUMNS) {
                    for own in groups {
                        group(ui, own);
                    }
                }
            });
        });
        ui.input(|input| input.key_pressed(Key::Enter))
    })
}

fn group(ui: &mut Ui, (title, commands, others): Group) {
    ui.spacing_mut().item_spacing.x = GAP;
    ui.add_space(1.5 * GAP);
    ui.label(theme::title(title));
    ui.add_space(GAP / 2.0);
    for command in commands {
        row(ui, command.label().trim_end_matches('…'), &command.keys_text(ui.ctx()));
    }
    for (name, keys) in others {
        row(ui, name, keys);
    }
}

fn row(ui: &mut Ui, name: &str, keys: &str) {
    let keys = RichText::new(keys).small().color(palette(ui).accent);
    Sides::new().height(theme::ROW).shrink_left().show(
        ui,
        |ui| line(ui, name),
        |ui| ui.label(keys),
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_with_a_key_is_on_the_sheet() {
        let listed: Vec<_> =
            COLUMNS.iter().flatten().flat_map(|(_, commands, _)| *commands).collect();
        let missing = Command::ALL
            .iter()
            .filter(|command| !command.shortcuts().is_empty() && !listed.contains(command));
        assert_eq!(missing.copied().collect::<Vec<_>>(), [PanLeft, PanRight, PanUp, PanDown]);
    }
}
