//! Every change that a page or a finished job can ask for, and who carries it out.

use std::path::PathBuf;

use image::RgbaImage;

use super::loading::Attachments;
use super::opened_files::OpenedFiles;
use super::{
    Comparand, CompareRequest, Filter, GalleryRequest, InsideRequest, MachineRequest, Playback,
    RecordingRequest, Replacement, UserTensor, Workspace, Writing,
};
use crate::error::Error;
use crate::import::Imported;
use crate::model::ModelSource;
use crate::postprocess::{DecodingEdits, Labels, OverlayStyle};
use crate::preprocess::PictureSource;
use crate::session::{Choices, Page, Settings, Truth};
use crate::tensor::Saved;

pub enum Request {
    /// Opens any mix of a model, a session, pictures, folders, labels, a recipe and a saved tensor.
    /// The choices are those of the command line, and override what any of the files says.
    Open(Vec<PathBuf>, Box<Choices>),
    OpenModel(ModelSource),
    /// Tries again the model that failed, or else loads the open one anew.
    Reload,
    CloseModel,
    /// Opens the ONNX file of the engine that failed, with whatever came with the engine.
    OpenOnnxFile,
    AllowHostCode,
    OpenLabels(PathBuf),
    OpenAnchors(PathBuf),
    OpenRecipe(PathBuf),
    OpenTensor(PathBuf),
    OpenTruth(PathBuf),

    /// What was read for one of the requests above.
    UseFiles(Box<OpenedFiles>),
    UseLabels(Labels),
    UseTruth(Box<Truth>),
    UseRecipe(Box<Imported>),
    UseTensor(UserTensor),
    /// A session's tensor, which leaves the page as the session has it.
    RestoreTensor(UserTensor),

    Choose(Box<dyn FnOnce(&mut Choices) + Send>),
    Undo,
    Redo,
    SetOverlayStyle(OverlayStyle),
    /// The change is made to the saved file too, which another window may have changed.
    ChangeSettings(Box<dyn Fn(&mut Settings) + Send>),
    /// Whether the Result page shows the saved tensor in place of the model's output.
    ShowTensor(bool),
    CloseTensor,
    /// Selects the picture that the saved tensor is of.
    FindTensorPicture,
    Recording(RecordingRequest),

    TurnTo(Page),
    /// Opens a sample with a usual mistake in its recipe.
    StartLesson,
    /// Moves the selection by so many places in the list of pictures.
    Step(isize),
    /// Starts or stops playing the selected video.
    Play(bool),
    SetFilter(Filter),
    Gallery(GalleryRequest),
    Machine(MachineRequest),
    Compare(CompareRequest),
    Inside(InsideRequest),

    RunAll,
    StopRunningAll,
    /// Reads the selected picture anew, and runs it again.
    Retry,
    /// Stops the saving of all results, or else every run.
    Cancel,
    Measure,
    Write(Box<Writing>),
    /// What the check of a write leads to.
    WriteChecked(Box<Writing>),
    AskToReplace(Box<Replacement>),
    /// The answer to that question.
    Replace(bool),
    /// Draws the result, and hands it to this clipboard.
    CopyView(Box<dyn FnOnce(RgbaImage) + Send>),

    Announce(String),
    Report(Error),
    Dismiss(Dismissal),
    /// A job returns this if it has nothing to ask for.
    Nothing,
}

/// Something on show that the user has had enough of. Work that is still going on is cancelled.
pub enum Dismissal {
    Error(Error),
    Notice(String),
    OfferedRecipes,
    OfferedLabels,
    Lesson,
    Loading,
    Building,
}

impl Request {
    pub fn open(paths: Vec<PathBuf>) -> Self {
        Self::Open(paths, Box::default())
    }

    pub fn choose(change: impl FnOnce(&mut Choices) + Send + 'static) -> Self {
        Self::Choose(Box::new(change))
    }
}

impl From<GalleryRequest> for Request {
    fn from(request: GalleryRequest) -> Self {
        Self::Gallery(request)
    }
}

impl From<MachineRequest> for Request {
    fn from(request: MachineRequest) -> Self {
        Self::Machine(request)
    }
}

impl From<CompareRequest> for Request {
    fn from(request: CompareRequest) -> Self {
        Self::Compare(request)
    }
}

impl From<InsideRequest> for Request {
    fn from(request: InsideRequest) -> Self {
        Self::Inside(request)
    }
}

impl From<Writing> for Request {
    fn from(writing: Writing) -> Self {
        Self::Write(Box::new(writing))
    }
}

impl From<Dismissal> for Request {
    fn from(dismissal: Dismissal) -> Self {
        Self::Dismiss(dismissal)
    }
}

impl Workspace {
    pub(super) fn handle(&mut self, request: Request) {
        match request {
            Request::Open(paths, flags) => self.open(paths, *flags),
            Request::OpenModel(source) => self.load(source, Attachments::default()),
            Request::Reload => self.reload(),
            Request::CloseModel => self.close_model(),
            Request::OpenOnnxFile => self.open_onnx_file(),
            Request::AllowHostCode => {
                self.loader.trust_failed_model();
                self.reload();
            }
            Request::OpenLabels(path) => {
                self.files.read(move || Labels::load(&path).map(Request::UseLabels))
            }
            Request::OpenAnchors(path) => self.files.read(move || {
                let edits = DecodingEdits::with_anchors_in(&path)?;
                Ok(Request::choose(move |choices| choices.decoding = choices.decoding.with(&edits)))
            }),
            Request::OpenRecipe(path) => {
                self.files.read(move || Ok(Request::UseRecipe(Imported::load(&path)?.into())));
            }
            Request::OpenTensor(path) => {
                self.files
                    .read(move || UserTensor::new(Saved::load(&path)?).map(Request::UseTensor));
            }
            Request::OpenTruth(path) => {
                self.files.read(move || Ok(Request::UseTruth(Truth::load(&path)?.into())))
            }

            Request::UseFiles(files) => self.use_files(*files),
            Request::UseTruth(truth) => self.truth.replace(*truth),
            Request::UseLabels(labels) => {
                self.attach(Attachments { labels: Some(labels), ..Attachments::default() })
            }
            Request::UseRecipe(recipe) => {
                self.attach(Attachments { recipe: Some(*recipe), ..Attachments::default() })
            }
            Request::UseTensor(tensor) => self.use_tensor(tensor),
            Request::RestoreTensor(tensor) => self.user_tensor = Some(tensor),

            Request::Choose(change) => change(self.choices.current_mut()),
            Request::Undo => self.choices.undo(),
            Request::Redo => self.choices.redo(),
            Request::SetOverlayStyle(style) => self.overlay_style = style,
            Request::ChangeSettings(change) => self.change_settings(change),
            Request::ShowTensor(is_on_show) => {
                if let Some(tensor) = &mut self.user_tensor {
                    tensor.is_on_show = is_on_show;
                }
            }
            Request::CloseTensor => self.user_tensor = None,
            Request::FindTensorPicture => self.find_tensor_picture(),
            Request::Recording(request) => self.handle_recording(request),

            Request::TurnTo(page) => self.page = page,
            Request::StartLesson => self.start_lesson(),
            Request::Step(by) => {
                if let Some(position) = self.review.step(&self.gallery, by) {
                    self.gallery.select(position);
                }
            }
            Request::Play(is_on) => {
                self.playback = is_on.then(|| Playback::start(&mut self.gallery)).flatten()
            }
            Request::SetFilter(filter) => self.review.filter = filter,
            Request::Gallery(request) => self.gallery.handle(request),
            Request::Machine(request) => self.change_machine(request),
            Request::Compare(request) => {
                if let Some(open) = &mut self.model {
                    if matches!(request, CompareRequest::Against(..)) {
                        open.inside.comparand = Comparand::Other;
                    }
                    let setup = self.pipeline.setup().ok();
                    let pictures = self.gallery.pictures();
                    let next = open.comparing.handle(request, &self.machine.host, setup, pictures);
                    self.handle(next);
                }
            }
            Request::Inside(request) => {
                if let Some(open) = &mut self.model {
                    let subject = open.inside_subject(self.choices.current(), &self.gallery);
                    open.inside.handle(request, subject, &self.gallery);
                }
            }

            Request::RunAll => {
                if let (Some(open), Ok(setup)) = (&mut self.model, self.pipeline.setup()) {
                    open.run_all(setup, &self.gallery);
                }
            }
            Request::StopRunningAll => {
                if let Some(run) = self.batch_run() {
                    run.kill();
                }
            }
            Request::Retry => self.retry(),
            Request::Cancel => self.cancel(),
            Request::Measure => {
                if let Some(open) = &mut self.model {
                    open.measure(self.choices.current(), &self.gallery);
                }
            }
            Request::Write(writing) => self.check_and_write(*writing),
            Request::WriteChecked(writing) => self.write(*writing),
            Request::AskToReplace(replacement) => self.replacement = Some(*replacement),
            Request::Replace(may_replace) => self.answer_replacement(may_replace),
            Request::CopyView(clipboard) => self.copy_view(clipboard),

            Request::Announce(news) => self.messages.announce(news),
            Request::Report(error) => self.messages.add_error(error),
            Request::Dismiss(dismissal) => self.dismiss(dismissal),
            Request::Nothing => {}
        }
    }

    pub(super) fn change_settings(&mut self, change: impl Fn(&mut Settings) + Send + 'static) {
        change(&mut self.settings);
        if let Some(folder) = self.settings_folder.clone().filter(|_| self.may_save_settings) {
            self.files
                .write(move || Settings::change_saved(&folder, change).map(|()| Request::Nothing));
        }
    }

    fn change_machine(&mut self, request: MachineRequest) {
        let model = self.model_source().cloned();
        for follow_up in self.machine.handle(request, model.as_ref()) {
            self.handle(follow_up);
        }
    }

    fn dismiss(&mut self, dismissal: Dismissal) {
        match dismissal {
            Dismissal::Error(error) => self.messages.dismiss_error(&error),
            Dismissal::Notice(notice) => self.messages.dismiss_notice(&notice),
            Dismissal::OfferedRecipes => {
                if let Some(open) = &mut self.model {
                    open.offered_recipes.clear();
                }
            }
            Dismissal::OfferedLabels => {
                if let Some(open) = &mut self.model {
                    open.has_declined_labels = true;
                }
            }
            Dismissal::Lesson => self.is_in_lesson = false,
            Dismissal::Loading => _ = self.loader.abandon(),
            Dismissal::Building => {
                if let Some(building) = self.building.take() {
                    building.kill();
                }
            }
        }
    }

    fn cancel(&mut self) {
        if let Some(saving) = &self.saving {
            return saving.kill();
        }
        self.pipeline.kill();
        if let Some(open) = &mut self.model {
            open.kill_jobs();
            open.model.interrupt();
        }
    }

    fn retry(&mut self) {
        if let Some(source) = self.gallery.selected().cloned() {
            self.forget_picture(&source);
        }
        self.pipeline.read_extra_inputs_again();
    }

    /// Drops all that was made from a picture's file, so that it is read again.
    pub(super) fn forget_picture(&mut self, source: &PictureSource) {
        self.gallery.forget(source);
        if let Some(open) = &mut self.model {
            open.forget_results();
        }
        if self.gallery.selected() == Some(source) {
            self.pipeline.retry();
        }
    }
}
