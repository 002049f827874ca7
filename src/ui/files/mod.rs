//! Asking for files: with the desktop's dialog, or where there is none, inside the window.

mod browser;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use egui::Context;

use self::browser::Browser;
use crate::app::{Job, Offer, Session};
use crate::backend::Backend;
use crate::model::ModelSource;
use crate::preprocess::InputSource;

/// With no desktop portal, `rfd` answers as if cancelled, but sooner than a person could.
const QUICKEST_CANCEL: Duration = Duration::from_millis(400);

/// What a file is wanted for.
pub enum Purpose {
    Model,
    Pictures,
    PictureFolder,
    Labels,
    OtherModel,
    TrueMasks,
    Recipe,
    Tensor,
    /// For the further input of this name.
    Input(String),
    Save(Offer),
    SaveAll,
}

#[derive(Clone)]
enum Kind {
    Files,
    File,
    Folder,
    /// With the name to suggest.
    NewFile(String),
}

impl Purpose {
    fn question(&self) -> (&'static str, Kind) {
        match self {
            Self::Model => ("Open a model or a session", Kind::Files),
            Self::Pictures => ("Add pictures", Kind::Files),
            Self::PictureFolder => ("Add a folder of pictures", Kind::Folder),
            Self::OtherModel => ("Compare with another model", Kind::File),
            Self::TrueMasks => ("Open a folder of true masks", Kind::Folder),
            Self::Labels => ("Open labels", Kind::File),
            Self::Recipe => ("Open a recipe", Kind::File),
            Self::Tensor => ("Open a .npy or .npz file, or bare bytes", Kind::File),
            Self::Input(_) => ("Open a .npy file or a picture", Kind::File),
            Self::Save(offer) => ("Save as", Kind::NewFile(offer.file_name.clone())),
            Self::SaveAll => ("Save every picture's results in", Kind::Folder),
        }
    }

    fn fulfil(self, session: &mut Session, paths: Vec<PathBuf>) {
        let Some(first) = paths.first().cloned() else { return };
        match self {
            Self::Model | Self::Pictures | Self::PictureFolder => session.open(paths),
            Self::OtherModel => session.compare_against(ModelSource::File(first), Backend::Auto),
            Self::TrueMasks => session.open_true_masks(first),
            Self::Labels => session.open_labels(first),
            Self::Recipe => session.open_recipe(first),
            Self::Tensor => session.open_tensor(first),
            Self::Input(name) => {
                session.choices.recipe.input.insert(name, InputSource::File(first, Box::default()));
            }
            Self::Save(offer) => session.save(offer, first),
            Self::SaveAll => session.save_all(first),
        }
    }
}

enum Dialog {
    /// Gives `None` if the desktop has no dialog.
    Desktop(Job<Option<Vec<PathBuf>>>),
    Inside(Box<Browser>),
}

pub struct FileDialogs {
    has_desktop_dialog: bool,
    /// Where the last file was.
    folder: PathBuf,
    open: Option<(Purpose, Dialog)>,
}

impl FileDialogs {
    pub fn new(has_desktop_dialog: bool) -> Self {
        Self { has_desktop_dialog, folder: std::env::current_dir().unwrap_or_default(), open: None }
    }

    pub fn ask(&mut self, session: &Session, purpose: Purpose) {
        let ((title, kind), folder) = (purpose.question(), self.folder.clone());
        let dialog = if self.has_desktop_dialog {
            Dialog::Desktop(session.jobs.spawn(move |_| Ok(ask_desktop(title, kind, folder))))
        } else {
            Dialog::Inside(Box::new(Browser::new(title, kind, folder)))
        };
        self.open = Some((purpose, dialog));
    }

    pub fn ui(&mut self, ctx: &Context, session: &mut Session) {
        let answer = match &mut self.open {
            Some((_, Dialog::Desktop(job))) => job.take().map(|answer| answer.ok().flatten()),
            Some((_, Dialog::Inside(browser))) => browser.ui(ctx, &session.jobs).map(Some),
            None => None,
        };
        let Some((answer, (purpose, _))) =
            answer.and_then(|answer| Some((answer, self.open.take()?)))
        else {
            return;
        };
        if let Some(paths) = answer {
            self.folder =
                paths.first().and_then(|path| path.parent()).unwrap_or(&self.folder).to_owned();
            purpose.fulfil(session, paths);
        } else {
            self.has_desktop_dialog = false;
            self.ask(session, purpose);
        }
        ctx.request_repaint();
    }
}

fn ask_desktop(title: &str, kind: Kind, folder: PathBuf) -> Option<Vec<PathBuf>> {
    let (dialog, start) =
        (rfd::FileDialog::new().set_title(title).set_directory(folder), Instant::now());
    let paths: Vec<_> = match kind {
        Kind::Files => dialog.pick_files().unwrap_or_default(),
        Kind::File => dialog.pick_file().into_iter().collect(),
        Kind::Folder => dialog.pick_folder().into_iter().collect(),
        Kind::NewFile(name) => dialog.set_file_name(name).save_file().into_iter().collect(),
    };
    (!paths.is_empty() || start.elapsed() > QUICKEST_CANCEL).then_some(paths)
}
