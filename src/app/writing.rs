//! The window's writes. Each is checked first, and asks before it replaces anything.

use std::path::PathBuf;

use super::building::Building;
use super::{BatchRun, Dismissal, PendingSave, Request, Workspace, inside};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{BuildPlan, ModelSource};
use crate::session::layers::Conversion;
use crate::session::{Guard, ResultsFolder, save};

pub enum Writing {
    /// The dialog that gave the path has already asked about the file there.
    File(PendingSave, PathBuf),
    /// Every picture's results in a folder, as `run --out` saves them.
    AllResults(PathBuf),
    Engine {
        plan: BuildPlan,
        library: PathBuf,
        out: PathBuf,
    },
}

/// A write that waits for the user's answer.
pub struct Replacement {
    pub files: Vec<PathBuf>,
    writing: Writing,
}

impl Writing {
    /// Goes on to the write, by way of a question if it would replace any `files`.
    fn unless_replacing(self, files: Vec<PathBuf>) -> Result<Request> {
        match self {
            writing if !files.is_empty() => {
                Ok(Request::AskToReplace(Box::new(Replacement { files, writing })))
            }
            // This is not left for a later frame, which a closing window would never have.
            Self::File(save, path) => save.write(&path),
            writing => Ok(Request::WriteChecked(Box::new(writing))),
        }
    }
}

impl Workspace {
    /// What quitting now would leave unfinished, as a sentence.
    pub fn unfinished_writing(&self) -> Option<&'static str> {
        if self.saving.is_some() {
            return Some("Some pictures' results have not been saved yet.");
        }
        let is_building = self.building.as_ref().is_some_and(|own| own.built().is_none());
        is_building.then_some("An engine is still being built.")
    }

    pub(super) fn check_and_write(&mut self, writing: Writing) {
        self.messages.clear_errors();
        let make_guard = self.guard_maker();
        let pictures = self.gallery.pictures().clone();
        let example = self.current_prediction().cloned();
        self.files.write(move || {
            let guard = make_guard();
            let paths = match &writing {
                Writing::File(save, path) => {
                    guard.check(path, &save.file_name)?;
                    save.companion_paths(path)?
                }
                Writing::AllResults(folder) => {
                    let example = example.ok_or_else(no_result)?;
                    save::paths_for(&example.outcome, folder, &save::distinct_stems(&pictures))
                }
                Writing::Engine { out, .. } => {
                    guard.check(out, "model.engine")?;
                    vec![out.clone()]
                }
            };
            writing.unless_replacing(guard.check_each(paths)?)
        });
    }

    pub(super) fn answer_replacement(&mut self, may_replace: bool) {
        if let Some(replacement) = self.replacement.take().filter(|_| may_replace) {
            self.write(replacement.writing);
        }
    }

    pub(super) fn write(&mut self, writing: Writing) {
        match writing {
            Writing::File(save, path) => self.files.write(move || save.write(&path)),
            Writing::AllResults(path) => {
                let Ok(setup) = self.setup() else { return };
                let out =
                    ResultsFolder { path, style: self.overlay_style, guard: Guard::new(true) };
                let pictures = self.gallery.pictures();
                self.saving = Some(BatchRun::start(
                    &self.jobs,
                    setup,
                    pictures,
                    self.truth.current(),
                    Some(out),
                ));
            }
            Writing::Engine { plan, library, out } => {
                let Some(source) = self.model().map(|model| model.source.clone()) else { return };
                self.handle(Dismissal::Building.into());
                let mut host = self.machine.host.clone();
                host.options.tensorrt = Some(library);
                let conversion = Conversion {
                    choices: inside::for_onnx_file(self.choices()),
                    pictures: inside::pictures_to_mend_on(&self.gallery),
                };
                self.building =
                    Some(Building::start(&self.jobs, host, source, plan, conversion, out));
            }
        }
    }

    /// What makes a guard for all that is open. It reads files, so it is for another thread.
    fn guard_maker(&self) -> impl FnOnce() -> Guard + use<> {
        let comparing = self.comparing();
        let other = comparing.and_then(|own| own.other_source()).map(|(source, _)| source);
        let mut models = Vec::from_iter(self.model_source().into_iter().chain(other).cloned());
        models
            .extend(self.model().and_then(|model| model.onnx_file.clone()).map(ModelSource::File));
        let pictures = self.gallery.pictures().clone();
        let choices = self.choices().clone();
        let tensor = self.user_tensor.as_ref().map(|tensor| tensor.saved.path.clone());
        let truth = self.truth.current().clone();
        move || {
            let guard = Guard::new(true).with_models(&models).with_pictures(&pictures);
            guard.with_choices(&choices).with_files(tensor).with_files(truth.files())
        }
    }
}

fn no_result() -> Error {
    Error::new(
        ErrorKind::Choice,
        "Nothing was saved, because the picture on show has no result yet.",
        "Wait for it, or choose a picture that runs, and save again.",
    )
}
