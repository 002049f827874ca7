//! A plain file picker, for desktops that offer none: containers, WSL, X forwarding.

use std::path::{Path, PathBuf};

use egui::text::{CCursor, CCursorRange};
use egui::{Align, Context, Layout, RichText, ScrollArea, TextEdit, Ui};

use super::Kind;
use crate::app::{Derived, Jobs, MODEL_ENDINGS};
use crate::model::ModelFile;
use crate::session::Document;
use crate::ui::icons;
use crate::ui::theme::{self, ROW, palette};
use crate::ui::widgets::{
    dialog, dialog_buttons, entered, icon_button, line, next_row, text_field, tile,
};
use crate::util::files;

const LIST_HEIGHT: f32 = 300.0;

struct Entry {
    path: PathBuf,
    is_folder: bool,
    /// Whether it is of the kind that is asked for.
    suits: bool,
}

pub struct Browser {
    title: &'static str,
    kind: Kind,
    folder: PathBuf,
    /// A name in the folder, or any path.
    typed: String,
    listing: Derived<PathBuf, Vec<Entry>>,
    /// Whether the typed path is a folder, if it is there at all.
    found: Derived<PathBuf, Option<bool>>,
    /// Set until it is known what the typed path is.
    is_confirmed: bool,
    /// Only a click on Replace sets this.
    may_replace: bool,
    /// What was typed, as opposed to clicked or suggested.
    filter: String,
    lists_all: bool,
}

impl Browser {
    pub fn new(title: &'static str, kind: Kind, folder: PathBuf) -> Self {
        Self {
            title,
            typed: kind.suggested_name(),
            kind,
            folder,
            listing: Derived::default(),
            found: Derived::default(),
            is_confirmed: false,
            may_replace: false,
            filter: String::new(),
            lists_all: false,
        }
    }

    /// The chosen paths once it closes: none if it was cancelled.
    pub fn ui(&mut self, ctx: &Context, jobs: &Jobs) -> Option<Vec<PathBuf>> {
        let wants_models = matches!(self.kind, Kind::Models);
        self.listing.follow(jobs, self.folder.clone(), move |folder, _, _| {
            let entry = |path: PathBuf| {
                let is_folder = path.is_dir();
                Entry {
                    is_folder,
                    suits: !wants_models || is_folder || is_model_or_session(&path),
                    path,
                }
            };
            let mut entries: Vec<_> = files::list_folder(&folder)?.into_iter().map(entry).collect();
            entries.sort_by_key(|entry| !entry.is_folder);
            Ok(entries)
        });
        let is_cancelled = dialog(ctx, self.title, 560.0, |ui| {
            self.location(ui);
            self.list(ui);
            self.footer(ui)
        });
        let chosen = self.chosen();
        self.found.follow(jobs, chosen.clone(), |path, _, _| {
            Ok(path.metadata().ok().map(|found| found.is_dir()))
        });
        if is_cancelled {
            return Some(Vec::new());
        }
        let found = **self.found.current()?.ok()?;
        let would_replace = matches!(self.kind, Kind::NewFile(_)) && found == Some(false);
        if !std::mem::take(&mut self.is_confirmed) || would_replace && !self.may_replace {
            return None;
        }
        if found == Some(true) && !matches!(self.kind, Kind::Folder) {
            self.enter(chosen);
            ctx.request_repaint();
            return None;
        }
        Some(vec![chosen])
    }

    fn chosen(&self) -> PathBuf {
        if self.typed.starts_with("~/") {
            files::typed_path(&self.typed)
        } else {
            self.folder.join(&self.typed)
        }
    }

    fn enter(&mut self, folder: PathBuf) {
        self.folder = folder.components().collect();
        self.filter.clear();
        self.typed = self.kind.suggested_name();
    }

    fn location(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            if icon_button(ui, icons::ARROW_UP, "Up one folder").clicked()
                && let Some(parent) = self.folder.parent().map(Path::to_owned)
            {
                self.enter(parent);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if matches!(self.kind, Kind::Models) {
                    ui.checkbox(&mut self.lists_all, "All files")
                        .on_hover_text("List more than models and sessions");
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    line(ui, self.folder.display().to_string())
                });
            });
        });
    }

    fn list(&mut self, ui: &mut Ui) {
        let rect = next_row(ui, LIST_HEIGHT);
        ui.painter().rect_filled(rect, theme::RADIUS, palette(ui).panel);
        let listing = self.listing.current().map(|listing| listing.cloned().map_err(Clone::clone));
        ui.allocate_ui(rect.size(), |ui| {
            ui.set_min_size(rect.size());
            ui.spacing_mut().item_spacing.y = 0.0;
            match listing {
                Some(Ok(entries)) => {
                    let is_wanted = |entry: &&Entry| {
                        (entry.suits || self.lists_all)
                            && files::name_of(&entry.path).to_lowercase().contains(&self.filter)
                    };
                    let entries: Vec<_> = entries.iter().filter(is_wanted).collect();
                    let area = ScrollArea::vertical().id_salt(&self.folder).auto_shrink(false);
                    area.show_rows(ui, ROW + 4.0, entries.len(), |ui, rows| {
                        for entry in &entries[rows] {
                            self.row(ui, entry);
                        }
                    });
                }
                Some(Err(error)) => _ = ui.weak(error.to_string()),
                None => {}
            }
        });
    }

    fn row(&mut self, ui: &mut Ui, Entry { path, is_folder, .. }: &Entry) {
        let name = files::name_of(path);
        let response = tile(ui, next_row(ui, ROW + 4.0), &name, name == self.typed, |ui| {
            ui.weak(if *is_folder { icons::FOLDER } else { icons::FILE });
            line(ui, &name);
        });
        if response.clicked() && *is_folder {
            self.enter(path.clone());
        } else if response.clicked() && !matches!(self.kind, Kind::Folder) {
            // A second click opens, but never replaces a file unasked.
            self.is_confirmed = name == self.typed && !matches!(self.kind, Kind::NewFile(_));
            self.typed = name;
        }
    }

    /// Returns whether it was cancelled.
    fn footer(&mut self, ui: &mut Ui) -> bool {
        let field = text_field(ui, "Path", &mut self.typed, "A name, or any path");
        let is_entered = entered(&field);
        if field.changed() {
            self.filter =
                if self.typed.contains('/') { String::new() } else { self.typed.to_lowercase() };
        }
        if ui.memory(|memory| memory.focused().is_none()) {
            field.request_focus();
            let mut state = TextEdit::load_state(ui.ctx(), field.id).unwrap_or_default();
            state.cursor.set_char_range(Some(CCursorRange::two(
                CCursor::new(0),
                CCursor::new(self.typed.chars().count()),
            )));
            state.store(ui.ctx(), field.id);
        }
        let exists = self.found.latest().is_some_and(|found| **found == Some(false));
        let verb = match self.kind {
            Kind::NewFile(_) if exists => {
                ui.label(
                    RichText::new("That file is there already.").small().color(palette(ui).warning),
                );
                "Replace"
            }
            Kind::NewFile(_) => "Save here",
            Kind::Folder => "Choose this folder",
            Kind::Models | Kind::File | Kind::Files => "Open it",
        };
        let answer = dialog_buttons(ui, verb, true);
        self.is_confirmed |= is_entered || answer == Some(true);
        self.may_replace = exists && answer == Some(true);
        answer == Some(false)
    }
}

/// An engine may have any name. Only a plain file is looked into, since a pipe would never answer.
fn is_model_or_session(path: &Path) -> bool {
    files::has_ending(path, &MODEL_ENDINGS)
        || path.is_file() && (Document::recognizes(path) || ModelFile::is_model(path))
}
