//! Saving and copying what the window shows.

use std::path::{Path, PathBuf};

use image::RgbaImage;

use super::{LiveInput, LiveResult, Request, Workspace};
use crate::error::Result;
use crate::export::Target;
use crate::session::{Report, save};
use crate::util::{Shared, files};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SaveKind {
    View,
    /// The mask or the image, with nothing drawn on it.
    BarePicture,
    Output,
    Input,
    Recipe,
    Session,
    Recording,
    Code(Target),
    ContactSheet,
    Csv,
    Json,
    MendedModel,
}

type Writer = Box<dyn FnOnce(&Path) -> Result<()> + Send>;

/// Something to save, held as it was when the user asked, while they choose where.
pub struct PendingSave {
    pub file_name: String,
    write: Writer,
    /// An export also writes the files that it names.
    export: Option<(Shared<LiveResult>, Target)>,
}

impl PendingSave {
    pub(super) fn new(
        file_name: impl Into<String>,
        write: impl FnOnce(&Path) -> Result<()> + Send + 'static,
    ) -> Self {
        Self { file_name: file_name.into(), write: Box::new(write), export: None }
    }

    pub fn picture(file_name: String, image: RgbaImage) -> Self {
        Self::new(file_name, move |path| save::rgba(&image, path))
    }

    pub(super) fn companion_paths(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let Some((result, target)) = &self.export else { return Ok(Vec::new()) };
        Ok(result.export(*target, &files::stem_of(path))?.companion_paths(path))
    }

    pub(super) fn write(self, path: &Path) -> Result<Request> {
        (self.write)(path)?;
        Ok(Request::Announce(format!("Saved {}.", path.display())))
    }
}

impl Workspace {
    /// `None` if there is no such thing on show.
    pub fn pending_save(&self, kind: SaveKind) -> Option<PendingSave> {
        match kind {
            SaveKind::Session => {
                let name = self.model().map_or("session".into(), |model| model.source.name());
                let stem = save::fit_for_file(&files::stem_of(name.as_ref()));
                Some(PendingSave::new(format!("{stem}.enginescope"), self.session_writer()))
            }
            SaveKind::Recording => Some(self.recording.as_ref()?.pending_save()),
            SaveKind::Recipe => {
                let recipe = self.setup().ok()?.preprocessor.recipe.clone();
                Some(PendingSave::new("recipe.toml", move |path| recipe.save(path)))
            }
            SaveKind::Input => {
                let live = self.current_input()?;
                let input = live.preview.as_ref().ok()?.preprocessed.input.clone();
                let name = format!("{}.input.npy", live.picture.source.stem());
                Some(PendingSave::new(name, move |path| save::tensor(&input.tensor, path)))
            }
            SaveKind::Output => {
                let result = self.current_result()?;
                let output = result.outcome.output().clone();
                let name = format!(
                    "{}.{}.npy",
                    result.input.picture.source.stem(),
                    save::fit_for_file(&output.name)
                );
                Some(PendingSave::new(name, move |path| save::tensor(&output.tensor, path)))
            }
            SaveKind::View => {
                let result = self.current_prediction()?.clone();
                let style = self.overlay_style;
                let name = format!("{}.view.png", result.input.picture.source.stem());
                Some(PendingSave::new(name, move |path| {
                    save::view(&result.outcome, &result.input.picture.picture, style, path)
                }))
            }
            SaveKind::BarePicture => {
                let result = self.current_prediction()?.clone();
                _ = result.outcome.prediction().ok()?.bare_picture()?;
                let name = format!(
                    "{}.{}.png",
                    result.input.picture.source.stem(),
                    result.outcome.postprocessed.view.value()
                );
                Some(PendingSave::new(name, move |path| save::bare_picture(&result.outcome, path)))
            }
            SaveKind::Code(target) => {
                let result = self.current_prediction()?.clone();
                let export = Some((result.clone(), target));
                let save = PendingSave::new(target.file_name(), move |path| {
                    result.export(target, &files::stem_of(path))?.save(path)
                });
                Some(PendingSave { export, ..save })
            }
            SaveKind::MendedModel => self.model.as_ref()?.inside.pending_save(),
            SaveKind::ContactSheet => {
                self.pending_report("comparison.png", |report, path| report.save_sheet(path))
            }
            SaveKind::Csv => {
                self.pending_report("comparison.csv", |report, path| report.save_csv(path))
            }
            SaveKind::Json => {
                self.pending_report("comparison.json", |report, path| report.save_json(path))
            }
        }
    }

    fn pending_report(
        &self,
        name: &str,
        write: fn(&Report, &Path) -> Result<()>,
    ) -> Option<PendingSave> {
        let table = self.comparing()?.finished_table()?;
        let lineup = table.lineup.clone();
        let pictures = table.pictures.clone();
        let rows = table.rows().rows.clone();
        Some(PendingSave::new(name, move |path| {
            write(&Report { variants: &lineup.variants, pictures: &pictures, rows: &rows }, path)
        }))
    }

    fn current_input(&self) -> Option<&Shared<LiveInput>> {
        self.pipeline.input().filter(|_| self.pipeline.waited().is_none())
    }

    /// A draft is still there if its probes were cancelled, or have failed.
    fn current_result(&self) -> Option<&Shared<LiveResult>> {
        let input = self.current_input()?;
        self.pipeline.result().filter(|result| result.input == *input && !result.outcome.is_draft)
    }

    /// The result, if it is up to date and its output could be decoded.
    pub fn current_prediction(&self) -> Option<&Shared<LiveResult>> {
        self.current_result().filter(|result| result.drawing.is_ok())
    }

    pub(super) fn copy_view(&mut self, clipboard: Box<dyn FnOnce(RgbaImage) + Send>) {
        let Some(result) = self.current_prediction().cloned() else { return };
        let style = self.overlay_style;
        self.files.read(move || {
            clipboard(save::view_of(&result.outcome, &result.input.picture.picture, style)?);
            Ok(Request::Announce("Copied the result as a picture.".into()))
        });
    }

    pub(super) fn collect_saving(&mut self) {
        let Some(run) = self.saving.take_if(|run| run.ending().is_some()) else { return };
        match (run.ending(), run.folder()) {
            (Some(Ok(tally)), Some(folder)) => {
                self.messages.announce(format!(
                    "Saved in {}. {}",
                    folder.display(),
                    tally.sentence()
                ));
                if let Some(error) = run.first_failure() {
                    self.messages.add_error(error);
                }
            }
            (Some(Err(error)), _) if !error.is_cancellation() => {
                self.messages.add_error(error.clone())
            }
            _ => self.messages.announce("Stopped saving.".into()),
        }
    }
}
