//! Asking for files: with the desktop's dialog, or where there is none, inside the window.

mod browser;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use egui::Context;

use self::browser::Browser;
use crate::app::{CompareRequest, Job, MODEL_ENDINGS, PendingSave, Request, Workspace, Writing};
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
    Anchors,
    OtherModel,
    TruthFile,
    TruthFolder,
    Recipe,
    Tensor,
    /// The file is for the extra input of this name.
    Input(String),
    Save(PendingSave),
    SaveAll,
}

#[derive(Clone)]
enum Kind {
    /// Models and sessions. Other files are listed only on request.
    Models,
    Files,
    File,
    Folder,
    /// A file to save, with the name to suggest.
    NewFile(String),
}

impl Kind {
    fn suggested_name(&self) -> String {
        if let Self::NewFile(name) = self { name.clone() } else { String::new() }
    }
}

impl Purpose {
    fn question(&self) -> (&'static str, Kind) {
        match self {
            Self::Model => ("Open a model or a session", Kind::Models),
            Self::Pictures => ("Add pictures or videos", Kind::Files),
            Self::PictureFolder => ("Add a folder of pictures", Kind::Folder),
            Self::OtherModel => ("Compare with another model", Kind::Models),
            Self::TruthFile => {
                ("Open COCO's JSON, YOLO's data.yaml, or a CSV of classes", Kind::File)
            }
            Self::TruthFolder => {
                ("Open a folder of masks, YOLO's text files or VOC's XML", Kind::Folder)
            }
            Self::Labels => ("Open labels", Kind::File),
            Self::Anchors => ("Open anchors or strides", Kind::File),
            Self::Recipe => ("Open a recipe", Kind::File),
            Self::Tensor => ("Open a .npy or .npz file, or bare bytes", Kind::File),
            Self::Input(_) => ("Open a .npy file or a picture", Kind::File),
            Self::Save(save) => ("Save as", Kind::NewFile(save.file_name.clone())),
            Self::SaveAll => ("Save every picture's results in", Kind::Folder),
        }
    }

    /// What to ask for once the files are known. `None` if none was chosen.
    fn request(self, paths: Vec<PathBuf>) -> Option<Request> {
        let first = paths.first()?.clone();
        Some(match self {
            Self::Model | Self::Pictures | Self::PictureFolder => Request::open(paths),
            Self::OtherModel => {
                CompareRequest::Against(ModelSource::File(first), Backend::Auto).into()
            }
            Self::TruthFile | Self::TruthFolder => Request::OpenTruth(first),
            Self::Labels => Request::OpenLabels(first),
            Self::Anchors => Request::OpenAnchors(first),
            Self::Recipe => Request::OpenRecipe(first),
            Self::Tensor => Request::OpenTensor(first),
            Self::Input(name) => Request::choose(|choices| {
                choices.recipe.input.insert(name, InputSource::File(first, Box::default()));
            }),
            Self::Save(save) => Writing::File(save, first).into(),
            Self::SaveAll => Writing::AllResults(first).into(),
        })
    }
}

enum Dialog {
    /// It gives `None` if the desktop has no dialog.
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

    pub fn ask(&mut self, workspace: &Workspace, purpose: Purpose) {
        let (title, kind) = purpose.question();
        let folder = self.folder.clone();
        let dialog = if self.has_desktop_dialog {
            Dialog::Desktop(workspace.jobs.spawn(move |_| Ok(ask_desktop(title, kind, folder))))
        } else {
            Dialog::Inside(Box::new(Browser::new(title, kind, folder)))
        };
        self.open = Some((purpose, dialog));
    }

    pub fn ui(&mut self, ctx: &Context, workspace: &Workspace) {
        let answer = match &mut self.open {
            Some((_, Dialog::Desktop(job))) => {
                job.result().map(|answer| answer.clone().ok().flatten())
            }
            Some((_, Dialog::Inside(browser))) => browser.ui(ctx, &workspace.jobs).map(Some),
            None => None,
        };
        let Some(answer) = answer else { return };
        let Some((purpose, _)) = self.open.take() else { return };
        if let Some(paths) = answer {
            self.folder =
                paths.first().and_then(|path| path.parent()).unwrap_or(&self.folder).to_owned();
            if let Some(request) = purpose.request(paths) {
                workspace.ask(request);
            }
        } else {
            self.has_desktop_dialog = false;
            self.ask(workspace, purpose);
        }
        ctx.request_repaint();
    }
}

fn ask_desktop(title: &str, kind: Kind, folder: PathBuf) -> Option<Vec<PathBuf>> {
    let dialog = rfd::FileDialog::new().set_title(title).set_directory(folder);
    let start = Instant::now();
    let paths: Vec<_> = match kind {
        Kind::Models => {
            let endings = [&MODEL_ENDINGS[..], &["enginescope"]].concat();
            let dialog =
                dialog.add_filter("Models and sessions", &endings).add_filter("All files", &["*"]);
            dialog.pick_file().into_iter().collect()
        }
        Kind::Files => dialog.pick_files().unwrap_or_default(),
        Kind::File => dialog.pick_file().into_iter().collect(),
        Kind::Folder => dialog.pick_folder().into_iter().collect(),
        Kind::NewFile(name) => dialog.set_file_name(name).save_file().into_iter().collect(),
    };
    (!paths.is_empty() || start.elapsed() > QUICKEST_CANCEL).then_some(paths)
}
