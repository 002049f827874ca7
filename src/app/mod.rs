//! The window's state, and the jobs that keep it up to date. Nothing here waits, and nothing draws.
//!
//! The window changes [`Session::choices`] and the like directly. Once a frame, [`Session::update`]
//! collects finished jobs and starts whatever the choices now call for.

mod brought;
mod building;
mod compared;
mod decoded;
mod derived;
mod drawable;
mod errands;
mod explaining;
mod gallery;
mod history;
mod job;
mod keeping;
mod machine;
mod memory;
mod opening;
mod pipeline;
mod remembered;
mod saving;
mod sweep;
mod timing;
mod variants;
mod watcher;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use compared::{Card, Compared, Difference};
pub use decoded::Decoded;
pub use derived::Derived;
pub use drawable::Drawable;
pub use explaining::{Examined, Seen, Theirs};
pub use job::{Job, Jobs};
pub use machine::Machine;
pub use memory::{Drawn, Plane};
pub use opening::Loading;
pub use pipeline::{Fed, Painted, Pipeline, Setup, Shown, Staged};
pub use saving::{Keepsake, Offer};
pub use sweep::Sweep;

use self::building::Building;
use self::decoded::DecodedPictures;
use self::errands::Errands;
use self::gallery::Gallery;
use self::history::History;
use self::remembered::Remembered;
use self::timing::Timing;
use self::variants::Comparing;
use self::watcher::Watcher;
use crate::diagnose::{self, Finding};
use crate::error::{Error, Result};
use crate::export::{Export, Target};
use crate::import::Imported;
use crate::model::{Details, Format, ModelSource};
use crate::postprocess::Postprocessor;
use crate::postprocess::paint::MaskStyle;
use crate::preprocess::PictureSource;
use crate::session::{Choices, Host, Model, Preprocessor, Settings};
use crate::tensor::DType;
use crate::util::{Shared, files};

/// The other pictures are run unasked if that should take no longer than this.
const UNASKED_SWEEP: Duration = Duration::from_secs(8);
const KEPT_COMPLAINTS: usize = 3;

pub struct Session {
    pub jobs: Jobs,
    pub host: Host,
    pub machine: Machine,
    pub gallery: Gallery,
    pub choices: Choices,
    pub history: History<Choices>,
    pub mask_style: MaskStyle,
    pub pipeline: Pipeline,
    pub comparing: Comparing,
    pub theirs: Option<Theirs>,
    /// Failures to show until they are dismissed.
    pub complaints: Vec<Error>,
    /// What the backend had to say of the open model, to show until dismissed.
    pub notices: Vec<String>,
    /// Recipes that lie beside the model, until they are taken or turned down.
    pub offered_recipes: Vec<Imported>,
    /// The last thing that went well, and when.
    pub news: Option<(String, Instant)>,
    model: Option<Shared<Model>>,
    details: Derived<Shared<Model>, Details>,
    plane: Derived<memory::PlaneKey, Plane>,
    code: Derived<(Shared<Shown>, Target), Export>,
    loading: Option<Loading>,
    /// The one engine whose CPU code the user has agreed to run.
    trusted: Option<ModelSource>,
    building: Option<Building>,
    timing: Option<Timing>,
    /// The model and choices that `setup` was worked out from.
    basis: (Option<Shared<Model>>, Choices),
    setup: Result<Setup>,
    decoded: DecodedPictures,
    sweep: Option<Sweep>,
    saving: Option<(PathBuf, Sweep)>,
    errands: Errands,
    /// `None` if the open model's choices are not to be saved.
    remembered: Option<Remembered>,
    watcher: Watcher,
    /// Open files that are no longer there.
    gone: HashSet<PathBuf>,
    settings: Settings,
    /// `None` if settings are not to be saved.
    settings_folder: Option<PathBuf>,
}

impl Session {
    pub fn new(jobs: Jobs, host: Host, settings_folder: Option<PathBuf>) -> Self {
        let settings = settings_folder.as_deref().map(Settings::load).transpose();
        Self {
            watcher: Watcher::start(jobs.clone()),
            history: History::default(),
            remembered: None,
            gone: HashSet::new(),
            jobs,
            machine: Machine::new(&host.options),
            host,
            gallery: Gallery::default(),
            choices: Choices::default(),
            mask_style: MaskStyle::default(),
            pipeline: Pipeline::default(),
            comparing: Comparing::default(),
            complaints: settings.clone().err().into_iter().collect(),
            notices: Vec::new(),
            offered_recipes: Vec::new(),
            news: None,
            model: None,
            details: Derived::default(),
            plane: Derived::default(),
            code: Derived::default(),
            theirs: None,
            loading: None,
            trusted: None,
            building: None,
            timing: None,
            basis: (None, Choices::default()),
            setup: setup_for(None, &Choices::default()),
            decoded: DecodedPictures::default(),
            sweep: None,
            saving: None,
            errands: Errands::default(),
            settings_folder: settings_folder.filter(|_| settings.is_ok()),
            settings: settings.ok().flatten().unwrap_or_default(),
        }
    }

    pub fn update(&mut self) {
        while let Some(finished) = self.errands.take_finished(&self.jobs) {
            match finished {
                Ok(effect) => effect(self),
                Err(error) => self.complain(error),
            }
        }
        self.collect_model();
        self.collect_saved();
        self.collect_built();
        self.collect_comparing();
        self.collect_machine();
        self.timing.iter_mut().for_each(Timing::collect);
        self.gallery.collect_thumbnails();
        self.follow_files();
        self.remember_choices();

        if (&self.basis.0, &self.basis.1) != (&self.model, &self.choices) {
            self.basis = (self.model.clone(), self.choices.clone());
            self.setup = setup_for(self.model.as_ref(), &self.choices);
        }
        let shown = self
            .theirs
            .as_ref()
            .filter(|theirs| theirs.is_on_show)
            .map(|theirs| &theirs.as_outputs);
        match (&self.setup, self.gallery.selected().or(shown.map(|saved| &saved.blank))) {
            (Ok(setup), Some(source)) => {
                self.pipeline.follow(&self.jobs, &self.decoded, source, setup, shown)
            }
            _ => self.pipeline = Pipeline::default(),
        }
        self.update_sweep();
    }

    fn update_sweep(&mut self) {
        let pictures = self.gallery.pictures();
        self.sweep
            .take_if(|sweep| !self.setup.as_ref().is_ok_and(|setup| sweep.is_of(setup, pictures)));
        let is_idle = self.pipeline.waited().is_none() && self.pipeline.error().is_none();
        match (&mut self.sweep, self.pipeline.shown()) {
            (Some(sweep), _) => sweep.collect(),
            (None, Some(shown)) if is_idle && pictures.len() > 1 && self.model.is_some() => {
                let each = shown.staged.decoded.time + shown.outcome.time();
                if each.saturating_mul(pictures.len() as u32) < UNASKED_SWEEP {
                    self.run_all();
                }
            }
            (None, _) => {}
        }
    }

    pub fn run_all(&mut self) {
        let start = |setup| Sweep::start(&self.jobs, setup, self.gallery.pictures(), None);
        self.sweep = self.setup.as_ref().ok().map(start);
    }

    /// Stops the saving of all results, or else every run.
    pub fn cancel(&mut self) {
        match self.saving() {
            Some(saving) => saving.cancel(),
            None => {
                self.pipeline.cancel();
                self.comparing.cancel();
                self.timing.iter().for_each(Timing::cancel);
                self.sweep.iter().for_each(Sweep::cancel);
                self.model.iter().for_each(|model| model.interrupt());
            }
        }
    }

    /// Reads the selected picture anew, and runs it again.
    pub fn retry(&mut self) {
        if let Some(source) = self.gallery.selected().cloned() {
            self.forget_picture(&source);
        }
        // A new setup reads the further inputs' files anew, and a new pipeline feeds them.
        if self.setup().is_ok_and(|setup| !setup.preprocessor.extra_inputs.is_empty()) {
            self.setup = setup_for(self.model.as_ref(), &self.choices);
            self.pipeline = Pipeline::default();
        }
    }

    fn forget_picture(&mut self, source: &PictureSource) {
        self.decoded.forget(source);
        self.gallery.forget_thumbnail(source);
        self.comparing.forget_results();
        self.sweep = None;
        if self.gallery.selected() == Some(source) {
            self.pipeline.retry();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.model.is_none() && self.gallery.pictures().is_empty() && self.theirs.is_none()
    }

    /// The saved tensor that stands in for the model's output.
    pub fn tensor_on_show(&self) -> Option<&Theirs> {
        self.theirs.as_ref().filter(|theirs| theirs.is_on_show)
    }

    pub fn model(&self) -> Option<&Model> {
        self.model.as_deref()
    }

    /// The model, for use while the session is being changed.
    pub fn shared_model(&self) -> Option<Shared<Model>> {
        self.model.clone()
    }

    /// Asks for the model's layers if that has not been done.
    pub fn details(&mut self) -> Option<Result<Shared<Details>>> {
        self.details
            .follow(&self.jobs, self.model.clone()?, |model, _, cancel| model.details(cancel));
        self.details.current().map(|details| details.cloned().map_err(Clone::clone))
    }

    /// An export of what is on show. It is the newest, and may be for earlier choices.
    pub fn code(&mut self, target: Target) -> Option<Result<Shared<Export>>> {
        self.code.follow(
            &self.jobs,
            (self.pipeline.shown()?.clone(), target),
            |(shown, target), _, _| {
                shown.export(target, &files::stem_of(target.file_name().as_ref()))
            },
        );
        let newest = self.code.current().or(self.code.latest().map(Ok))?;
        Some(newest.cloned().map_err(Clone::clone))
    }

    pub fn loading(&self) -> Option<&Loading> {
        self.loading.as_ref()
    }

    /// An error if the model takes no picture.
    pub fn setup(&self) -> Result<&Setup, &Error> {
        self.setup.as_ref()
    }

    /// The run of all pictures with the present choices, if there has been one.
    pub fn sweep(&self) -> Option<&Sweep> {
        self.sweep.as_ref()
    }

    /// Of the picture on show, and of all the pictures together. `None` while there is no result.
    pub fn findings(&self) -> Option<Vec<Finding>> {
        let shown = self.pipeline.shown().filter(|_| self.pipeline.error().is_none())?;
        let tally = self.sweep().and_then(Sweep::ending).and_then(|ending| ending.as_ref().ok());
        let (preprocessor, is_engine) = (
            &shown.staged.preprocessor,
            self.model().is_some_and(|model| model.info().format != Format::Onnx),
        );
        let others = [
            diagnose::transparency(&preprocessor.recipe)
                .filter(|_| shown.staged.decoded.drawable.has_transparency),
            tally.and_then(|tally| tally.answers.sameness()),
            diagnose::batch_limit(preprocessor.input.batch_limit(), self.gallery.pictures().len())
                .filter(|_| is_engine),
        ];
        Some(shown.outcome.findings.iter().cloned().chain(others.into_iter().flatten()).collect())
    }

    pub fn saving(&self) -> Option<&Sweep> {
        self.saving.as_ref().map(|(_, sweep)| sweep)
    }

    pub fn is_on_an_errand(&self) -> bool {
        self.errands.is_busy()
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn change_settings(&mut self, change: impl Fn(&mut Settings) + Send + 'static) {
        change(&mut self.settings);
        if let Some(folder) = self.settings_folder.clone() {
            self.errand(move || Settings::change_saved(&folder, change), |_, ()| {});
        }
    }

    pub fn complain(&mut self, error: Error) {
        self.complaints.retain(|earlier| *earlier != error);
        self.complaints.push(error);
        self.complaints.drain(..self.complaints.len().saturating_sub(KEPT_COMPLAINTS));
    }

    pub fn announce(&mut self, news: String) {
        self.news = Some((news, Instant::now()));
    }

    fn errand<T: Send + 'static>(
        &mut self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
        then: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        self.errands.push(&self.jobs, work, then);
    }
}

fn setup_for(model: Option<&Shared<Model>>, choices: &Choices) -> Result<Setup> {
    let preprocessor = match model {
        Some(model) => Preprocessor::new(model.info(), choices.profile, &choices.recipe)?,
        None => Preprocessor::without_model(DType::default(), &choices.recipe),
    };
    let postprocessor = match model {
        Some(model) => {
            model.postprocessor(&preprocessor, &choices.decoding, choices.labels.as_ref())
        }
        None => Postprocessor {
            edits: choices.decoding.clone(),
            labels: choices.labels.clone().unwrap_or_default(),
            ..Postprocessor::default()
        },
    };
    Ok(Setup {
        model: model.cloned(),
        postprocessor,
        preprocessor: preprocessor.in_batches_of(choices.batch),
    })
}
