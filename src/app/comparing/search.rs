//! The search for the recipe, whether the user has asked for it or it runs in the background.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::app::{Job, Jobs};
use crate::error::Result;
use crate::postprocess::{CommonEdits, Labels};
use crate::preprocess::{PictureSource, Recipe};
use crate::session::{Finder, Ranking, Setup, Truth};
use crate::util::Shared;

/// The search runs unasked if that should take no longer than this.
const UNASKED_SEARCH: Duration = Duration::from_secs(8);
/// A search in the background goes on once the model has been free this long, so that it does not
/// get between two steps of a slider.
const PATIENCE: Duration = Duration::from_millis(250);

/// Why a search runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Nobody has asked. It gives way to all other work, and fails in silence.
    Unasked,
    /// The user wants the current recipe checked.
    Check,
    /// The user wants the best recipes side by side.
    Compare,
}

/// All that a ranking depends on. It holds for any value of the fields that the search varies.
#[derive(Clone, PartialEq)]
pub struct Subject {
    rest_of_recipe: Recipe,
    decoding: CommonEdits,
    labels: Labels,
    pictures: Shared<Vec<PictureSource>>,
    truth: Shared<Truth>,
}

#[derive(Default)]
pub struct Search {
    /// The last search that was started. It stays when that fails or is cancelled, so that none
    /// starts again unasked.
    started: Option<(Subject, Purpose)>,
    job: Option<Job<Ranking>>,
    ranking: Option<Ranking>,
    /// `None` while other work needs the model.
    free_since: Arc<Mutex<Option<Instant>>>,
}

impl Subject {
    pub fn new(
        setup: &Setup,
        pictures: &Shared<Vec<PictureSource>>,
        truth: &Shared<Truth>,
    ) -> Self {
        let Recipe { region, layout, exif, alpha, ref input, .. } = setup.preprocessor.recipe;
        Self {
            rest_of_recipe: Recipe {
                region,
                layout,
                exif,
                alpha,
                input: input.clone(),
                ..Recipe::default()
            },
            decoding: CommonEdits { threshold: None, ..setup.postprocessor.edits.common.clone() },
            labels: setup.postprocessor.labels.clone(),
            pictures: pictures.clone(),
            truth: truth.clone(),
        }
    }
}

impl Search {
    pub fn ranking(&self) -> Option<&Ranking> {
        self.ranking.as_ref()
    }

    /// How far the search has come, while there is one.
    pub fn share(&self) -> Option<f32> {
        self.job.as_ref().map(|job| job.progress().share.unwrap_or_default())
    }

    pub fn is_asked_for(&self) -> bool {
        self.started.as_ref().is_some_and(|(_, purpose)| *purpose != Purpose::Unasked)
    }

    pub(super) fn start(&mut self, jobs: &Jobs, setup: &Setup, subject: Subject, purpose: Purpose) {
        let setup = setup.clone();
        let Subject { pictures, truth, .. } = subject.clone();
        let free_since = Arc::clone(&self.free_since);
        self.ranking = None;
        self.started = Some((subject, purpose));
        self.job = Some(jobs.spawn_with_progress(move |cancel, tell| {
            let give_way = || {
                while purpose == Purpose::Unasked
                    && free_since.lock().is_none_or(|since| since.elapsed() < PATIENCE)
                    && cancel.check().is_ok()
                {
                    thread::sleep(PATIENCE / 5);
                }
            };
            Finder {
                setup: &setup,
                pictures: &pictures,
                truth: &truth,
                cancel,
                give_way: &give_way,
            }
            .run(tell)
        }));
    }

    /// Call this every frame. `one_run` is how long a picture takes, or `None` while other work
    /// needs the model.
    pub(super) fn follow(
        &mut self,
        jobs: &Jobs,
        setup: &Setup,
        subject: Subject,
        one_run: Option<Duration>,
    ) {
        let was_free_since = *self.free_since.lock();
        *self.free_since.lock() = one_run.map(|_| was_free_since.unwrap_or_else(Instant::now));
        if let Some((earlier, purpose)) = self.started.take_if(|(earlier, _)| *earlier != subject) {
            let was_wanted = self.job.take().is_some() | self.ranking.take().is_some();
            // New labels or truth add to the evidence that the user has asked for.
            let adds_truth =
                earlier.labels != subject.labels || earlier.truth.path != subject.truth.path;
            if was_wanted && purpose != Purpose::Unasked && adds_truth {
                return self.start(jobs, setup, subject, Purpose::Check);
            }
        }
        let runs = Finder::likely_runs(subject.pictures.len()) as u32;
        let is_quick = one_run.is_some_and(|each| each.saturating_mul(runs) <= UNASKED_SEARCH);
        if self.started.is_none() && is_quick && !setup.preprocessor.unverified().is_empty() {
            self.start(jobs, setup, subject, Purpose::Unasked);
        }
    }

    /// Says how a search that the user has asked for went, once it has ended.
    pub(super) fn collect(&mut self) -> Option<Result<Purpose>> {
        let ended = Job::take_finished(&mut self.job)?.map(|ranking| self.ranking = Some(ranking));
        let (_, purpose) = self.started.as_ref().filter(|_| self.is_asked_for())?;
        Some(ended.map(|()| *purpose))
    }

    pub(super) fn kill(&mut self) {
        if let Some(job) = self.job.take() {
            job.kill();
        }
    }
}
