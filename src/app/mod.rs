//! The window's state, and the jobs that keep it up to date. Nothing here waits, and nothing draws.
//!
//! Pages get only a shared reference to the [`Workspace`]. They read it, and [`Workspace::ask`] for
//! changes. In each frame, [`Workspace::update`] carries those out, collects finished jobs and
//! starts whatever the new state calls for.

mod activation;
mod batch_run;
mod building;
mod changed_files;
mod comparing;
mod decoded;
mod derived;
mod difference;
mod digest;
mod drawable;
mod drawing;
mod explanation;
mod file_queue;
mod gallery;
mod handout;
mod history;
mod inside;
mod job;
mod loading;
mod machine;
mod memory;
mod messages;
mod open_model;
mod opened_files;
mod opening;
mod picture_names;
mod pipeline;
mod playback;
mod previews;
mod recording;
mod remembered;
mod request;
mod result_tiles;
mod review;
mod saving;
mod session_file;
mod timing;
mod truth;
mod user_tensor;
mod watcher;
mod writing;

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::path::PathBuf;

pub use self::activation::{ChannelView, DrawnActivation};
pub use self::batch_run::BatchRun;
use self::building::Building;
pub use self::comparing::{
    Card, Cards, CompareRequest, Comparing, Contrast, ResultTable, ScoreRun, TruthView,
};
pub use self::decoded::DecodedPicture;
pub use self::derived::{Derived, Snapshot};
pub use self::difference::Difference;
pub use self::digest::Digest;
pub use self::drawable::Drawable;
pub use self::drawing::{Drawing, DrawnBase, DrawnChanges, DrawnScene, InputPreview};
pub use self::explanation::Examination;
use self::file_queue::FileQueue;
use self::gallery::Gallery;
pub use self::gallery::GalleryRequest;
use self::history::History;
pub use self::inside::{Comparand, Inside, InsideRequest};
pub use self::job::{Job, Jobs};
use self::loading::Loader;
pub use self::loading::Loading;
pub use self::machine::{Machine, MachineRequest};
pub use self::memory::{DrawnTensor, MemoryMap};
use self::messages::Messages;
pub use self::open_model::OpenModel;
pub use self::opened_files::MODEL_ENDINGS;
use self::pipeline::Pipeline;
pub use self::pipeline::{LiveInput, LiveResult};
use self::playback::Playback;
pub use self::recording::{OpenRecording, RecordingRequest, RunningProgram};
pub use self::request::{Dismissal, Request};
pub use self::result_tiles::ResultTile;
use self::review::Review;
pub use self::review::{Criterion, Filter, Order};
pub use self::saving::{PendingSave, SaveKind};
use self::truth::OpenTruth;
pub use self::user_tensor::UserTensor;
use self::watcher::Watcher;
pub use self::writing::{Replacement, Writing};
use crate::diagnose;
use crate::error::{Error, Result};
use crate::model::{Format, ModelSource};
use crate::postprocess::{Finding, OverlayStyle};
use crate::preprocess::RecipeEdits;
use crate::session::{Choices, Host, Model, Page, Settings, Setup};

/// Each part owns its own state and jobs. Only what involves several of them is done here.
pub struct Workspace {
    pub jobs: Jobs,
    pub machine: Machine,
    pub loader: Loader,
    pub model: Option<OpenModel>,
    pub gallery: Gallery,
    pub review: Review,
    pub truth: OpenTruth,
    pub playback: Option<Playback>,
    /// How far apart the frames are that are taken from a video, if not all are.
    pub every: Option<NonZeroUsize>,
    pub page: Page,
    /// Whether the open model is the sample that shows a mistake being found and mended.
    pub is_in_lesson: bool,
    /// Choices can be made before there is a model, and carry over from an ONNX file to its
    /// engine.
    pub choices: History<Choices>,
    pub overlay_style: OverlayStyle,
    pub pipeline: Pipeline,
    pub user_tensor: Option<UserTensor>,
    /// The search for the saved tensor's picture.
    picture_search: Option<Job<Request>>,
    pub program: Option<RunningProgram>,
    pub recording: Option<OpenRecording>,
    pub building: Option<Building>,
    /// The saving of every picture's results, which outlives changes of the model and the choices.
    pub saving: Option<BatchRun>,
    pub replacement: Option<Replacement>,
    pub messages: Messages,
    pub files: FileQueue,
    pub watcher: Watcher,
    pub settings: Settings,
    /// `None` if nothing is to be remembered.
    settings_folder: Option<PathBuf>,
    /// A damaged or newer file of settings is left as it is.
    may_save_settings: bool,
    requests: RefCell<Vec<Request>>,
}

impl Workspace {
    pub fn new(jobs: Jobs, host: Host, settings_folder: Option<PathBuf>) -> Self {
        #[cfg(not(fuzzing))]
        crate::backend::allocator::keep_freed_memory();
        let mut messages = Messages::default();
        let settings = settings_folder.as_deref().map_or(Ok(Settings::default()), Settings::load);
        let may_save_settings = settings.is_ok();
        let settings = settings.unwrap_or_else(|error| {
            messages.add_lasting_error(error);
            Settings::default()
        });
        Self {
            machine: Machine::new(&jobs, host),
            loader: Loader::default(),
            model: None,
            gallery: Gallery::new(&jobs),
            review: Review::default(),
            truth: OpenTruth::default(),
            playback: None,
            every: None,
            page: Page::default(),
            is_in_lesson: false,
            choices: History::default(),
            overlay_style: OverlayStyle::default(),
            pipeline: Pipeline::new(&jobs),
            user_tensor: None,
            picture_search: None,
            program: None,
            recording: None,
            building: None,
            saving: None,
            replacement: None,
            messages,
            files: FileQueue::new(&jobs),
            watcher: Watcher::start(jobs.clone()),
            settings,
            settings_folder,
            may_save_settings,
            requests: RefCell::default(),
            jobs,
        }
    }

    /// Has the change made at the next [`Self::update`].
    pub fn ask(&self, request: impl Into<Request>) {
        self.requests.borrow_mut().push(request.into());
        self.jobs.wake();
    }

    /// Asks for a change of the choices.
    pub fn choose(&self, change: impl FnOnce(&mut Choices) + Send + 'static) {
        self.ask(Request::choose(change));
    }

    pub fn update(&mut self) {
        for request in self.requests.take() {
            self.handle(request);
        }
        self.collect_jobs();
        self.follow_files();
        if let Some(news) = self.truth.follow(&self.jobs, self.gallery.pictures()) {
            self.messages.announce(news);
        }
        self.follow_playback();

        let choices = self.choices.current();
        let model = self.model.as_ref().map(|open| &open.model);
        let saved_outputs = self.user_tensor.as_ref().and_then(UserTensor::outputs_on_show);
        let recording = self.recording.as_ref().map(|open| &open.recording);
        self.pipeline.follow(model, recording, choices, &self.gallery, saved_outputs);
        let needs_all_results = self.review.filter.needs_results();
        if let Some(open) = &mut self.model
            && let Err(error) = open.follow(
                choices,
                &self.pipeline,
                &self.gallery,
                self.truth.current(),
                needs_all_results,
                self.saving.is_some(),
            )
        {
            self.messages.add_error(error);
        }
        let run = self.model.as_ref().and_then(|open| open.batch_run.as_ref());
        self.review.follow(&self.gallery, run);
    }

    fn follow_playback(&mut self) {
        let is_waiting = self.pipeline.waited().is_some();
        let playback = self.playback.take().filter(|_| self.pipeline.error().is_none());
        self.playback =
            playback.and_then(|playback| playback.follow(&mut self.gallery, is_waiting));
    }

    /// Carries out what each job that has finished asks for.
    fn collect_jobs(&mut self) {
        while let Some(finished) = self.files.take_finished() {
            self.conclude(finished);
        }
        if let Some(loaded) = self.loader.take_loaded() {
            self.install(loaded);
        }
        let finished = [
            self.machine.collect().map(Ok),
            self.collect_recording(),
            Job::take_finished(&mut self.picture_search),
            self.model.as_mut().and_then(|open| open.comparing.collect()),
            Building::collect(&mut self.building).map(Err),
        ];
        for finished in finished.into_iter().flatten() {
            self.conclude(finished);
        }
        self.collect_saving();
    }

    fn conclude(&mut self, finished: Result<Request>) {
        match finished {
            Ok(request) => self.handle(request),
            Err(error) => self.messages.add_error(error),
        }
    }

    /// Call this as the window closes. Only this method waits, so that every write finishes.
    pub fn finish(&mut self) -> Vec<Error> {
        self.jobs.kill_all();
        self.close_model();
        self.files.finish_writes()
    }

    pub fn is_empty(&self) -> bool {
        let has_debugging =
            self.user_tensor.is_some() || self.program.is_some() || self.recording.is_some();
        self.model.is_none() && self.gallery.pictures().is_empty() && !has_debugging
    }

    /// Whether long work is using the cores or the GPU.
    pub fn is_busy(&self) -> bool {
        self.saving.is_some() || self.model.as_ref().is_some_and(OpenModel::is_busy)
    }

    pub fn model(&self) -> Option<&Model> {
        self.model.as_ref().map(|open| &*open.model)
    }

    /// The model that is loading or has failed to, or else the open one.
    fn model_source(&self) -> Option<&ModelSource> {
        let loading = self.loader.loading().map(|loading| &loading.source);
        loading.or(self.model().map(|model| &model.source))
    }

    pub fn choices(&self) -> &Choices {
        self.choices.current()
    }

    /// An error if the choices do not suit the model, or the model takes no picture.
    pub fn setup(&self) -> Result<&Setup, &Error> {
        self.pipeline.setup()
    }

    pub fn comparing(&self) -> Option<&Comparing> {
        self.model.as_ref().map(|open| &open.comparing)
    }

    /// The run of all the pictures with the current choices, if there has been one.
    pub fn batch_run(&self) -> Option<&BatchRun> {
        self.model.as_ref()?.batch_run.as_ref()
    }

    /// The saved tensor that stands in for the model's output.
    pub fn tensor_on_show(&self) -> Option<&UserTensor> {
        self.user_tensor.as_ref().filter(|tensor| tensor.is_on_show)
    }

    /// The choices that made the user's tensor, where ours are only defaults.
    pub fn explained_choices(&self) -> Option<RecipeEdits> {
        let examination = self.pipeline.examination(self.user_tensor.as_ref()?)?.current?.ok()?;
        examination.user_choices.clone()
    }

    /// The findings of the picture on show, and of all the pictures together. `None` while there is
    /// no result.
    pub fn findings(&self) -> Option<Vec<Finding>> {
        let result = self.pipeline.result_unless_failed()?;
        let preprocessor = &result.setup.preprocessor;
        let mut findings = diagnose::contradictions(&preprocessor.recipe, &preprocessor.guess);
        findings.extend(result.outcome.findings.iter().cloned());
        if result.input.picture.drawable.has_transparency {
            findings.extend(diagnose::transparency(&preprocessor.recipe));
        }

        if let Some(Ok(tally)) = self.batch_run().and_then(BatchRun::ending) {
            findings.extend(tally.sameness.finding());
            findings.extend(tally.mixing());
        }
        if let Some(ranking) = self.comparing().and_then(|comparing| comparing.search.ranking()) {
            findings.extend(ranking.findings.iter().filter(|finding| !finding.is_note).cloned());
        }
        if self.model().is_some_and(|model| model.info().format != Format::Onnx) {
            let limit = preprocessor.input.batch_limit();
            findings.extend(diagnose::batch_limit(limit, self.gallery.pictures().len()));
        }
        Some(findings)
    }
}
