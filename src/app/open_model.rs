//! All that belongs to one open model, and goes when it is closed.

use std::time::Duration;

use super::derived::Lazy;
use super::inside;
use super::memory::{MemoryKey, MemoryMap};
use super::remembered::Remembered;
use super::result_tiles::ResultTiles;
use super::timing::{Subject, Timing};
use super::{BatchRun, Comparing, Gallery, Inside, Jobs, LiveResult, Pipeline, ResultTile};
use crate::error::Result;
use crate::export::{Export, Target};
use crate::import::Imported;
use crate::model::{Details, ModelSource};
use crate::preprocess::PictureSource;
use crate::session::layers;
use crate::session::{Choices, Host, Model, Setup, Truth};
use crate::util::{Shared, files};

/// The other pictures are run unasked if that should take no longer than this.
const UNASKED_RUN: Duration = Duration::from_secs(8);

pub struct OpenModel {
    jobs: Jobs,
    pub model: Shared<Model>,
    /// Recipes that lie beside the model, until they are taken or turned down.
    pub offered_recipes: Vec<Imported>,
    /// Whether the user has turned down the built-in names that the count of classes suggests.
    pub has_declined_labels: bool,
    pub comparing: Comparing,
    pub batch_run: Option<BatchRun>,
    pub timing: Option<Timing>,
    pub inside: Inside,
    /// `None` if the model's choices are not to be saved.
    pub(super) remembered: Option<Remembered>,
    tiles: Option<ResultTiles>,
    details: Lazy<(), Details>,
    memory_map: Lazy<MemoryKey, MemoryMap>,
    code: Lazy<(Shared<LiveResult>, Target), Export>,
}

impl OpenModel {
    pub(super) fn new(jobs: &Jobs, model: Model, remembered: Option<Remembered>) -> Self {
        let model = Shared::new(model);
        Self {
            jobs: jobs.clone(),
            comparing: Comparing::new(jobs, &model),
            model,
            offered_recipes: Vec::new(),
            has_declined_labels: false,
            batch_run: None,
            timing: None,
            inside: Inside::new(jobs),
            remembered,
            tiles: None,
            details: Lazy::default(),
            memory_map: Lazy::default(),
            code: Lazy::default(),
        }
    }

    /// The same file, loaded anew. What the user has opened beside it stays, and no result does.
    pub(super) fn reloaded(self, model: Model, host: &Host) -> Self {
        let mut open = Self::new(&self.jobs, model, self.remembered);
        open.comparing.take_over(self.comparing, host);
        open
    }

    /// The model's layers, which an engine is asked for only now.
    pub fn details(&self) -> Option<Result<Shared<Details>>> {
        let model = self.model.clone();
        self.details.get(&self.jobs, (), move |(), _, cancel| model.details(cancel)).current
    }

    /// A picture's result in small. `None` until it has been made.
    pub fn result_tile(&self, source: &PictureSource) -> Option<Result<ResultTile>> {
        self.tiles.as_ref()?.get(source, self.comparing.truth())
    }

    /// The newest export, which may still be for an earlier result.
    pub fn code(
        &self,
        result: &Shared<LiveResult>,
        target: Target,
    ) -> Option<Result<Shared<Export>>> {
        if result.outcome.is_draft {
            return self.code.peek().latest.map(Ok);
        }
        let code = self.code.get(&self.jobs, (result.clone(), target), |(result, target), _, _| {
            result.export(target, &files::stem_of(target.file_name().as_ref()))
        });
        code.current.or(code.latest.map(Ok))
    }

    /// The newest map that has been drawn, which may still be of another tensor.
    pub fn memory_map(
        &self,
        result: &Shared<LiveResult>,
        name: &str,
        channel: usize,
    ) -> Option<Shared<MemoryMap>> {
        let key = MemoryKey { result: result.clone(), name: name.to_owned(), channel };
        self.memory_map.get(&self.jobs, key, |key, _, _| MemoryMap::new(key)).latest
    }

    /// Whether the last timing was of the current models, recipe and picture.
    pub fn is_timing_current(&self, choices: &Choices, gallery: &Gallery) -> bool {
        self.timing
            .as_ref()
            .is_some_and(|timing| timing.subject == self.timing_subject(choices, gallery))
    }

    pub(super) fn is_busy(&self) -> bool {
        self.batch_run.as_ref().is_some_and(|run| run.ending().is_none())
            || self.comparing.is_busy()
            || self.inside.is_busy()
    }

    pub(super) fn measure(&mut self, choices: &Choices, gallery: &Gallery) {
        let timing = Timing::start(&self.jobs, self.timing_subject(choices, gallery));
        if let Some(earlier) = self.timing.replace(timing) {
            earlier.kill();
        }
    }

    fn timing_subject(&self, choices: &Choices, gallery: &Gallery) -> Subject {
        let Choices { recipe, profile, batch, .. } = choices;
        let usual_picture = || PictureSource::usual_for(&self.model.source);
        Subject {
            model: self.model.clone(),
            other: self.comparing.other_model().cloned(),
            choices: Choices {
                recipe: recipe.clone(),
                profile: *profile,
                batch: *batch,
                ..Choices::default()
            },
            picture: gallery.selected().cloned().unwrap_or_else(usual_picture),
        }
    }

    /// Returns the ONNX file whose nodes can be looked at, and the model to compare it with.
    pub fn onnx_file_and_other(&self) -> Option<(ModelSource, Option<ModelSource>)> {
        layers::onnx_file_and_other(&self.model, self.comparing.other_model().map(|other| &**other))
    }

    /// Returns `None` if there is no ONNX file to look into, or no picture.
    pub fn inside_subject(&self, choices: &Choices, gallery: &Gallery) -> Option<inside::Subject> {
        let (onnx_file, other) = self.onnx_file_and_other()?;
        Some(inside::Subject {
            models: [Some(self.model.clone()), self.comparing.other_model().cloned()],
            host: self.model.host.clone(),
            onnx_file,
            other,
            choices: inside::for_onnx_file(choices),
            picture: gallery.selected()?.clone(),
        })
    }

    /// Call this every frame. It fails if the choices could not be saved.
    pub(super) fn follow(
        &mut self,
        choices: &Choices,
        pipeline: &Pipeline,
        gallery: &Gallery,
        truth: &Shared<Truth>,
        needs_all_results: bool,
        is_saving: bool,
    ) -> Result<()> {
        let truth_before = self.comparing.truth().clone();
        self.comparing.drop_outdated(choices, gallery.pictures(), truth);
        self.inside.drop_outdated(self.inside_subject(choices, gallery).as_ref());
        let setup = pipeline.setup().ok();
        if self.tiles.as_ref().map(|tiles| &tiles.setup) != setup
            || truth_before != *self.comparing.truth()
        {
            self.tiles = setup.map(|setup| ResultTiles::new(&self.jobs, setup));
        }
        self.follow_batch_run(pipeline, gallery, needs_all_results);
        self.follow_search(pipeline, gallery, is_saving);
        // Other work would spoil the figures, so the timing starts again once that has ended.
        let is_disturbed = is_saving || self.is_busy();
        if let Some(timing) =
            self.timing.take_if(|timing| is_disturbed && timing.speeds().is_none())
        {
            timing.kill();
        }
        match &mut self.remembered {
            Some(remembered) => remembered.follow(&self.jobs, choices),
            None => Ok(()),
        }
    }

    fn follow_batch_run(&mut self, pipeline: &Pipeline, gallery: &Gallery, is_needed: bool) {
        let pictures = gallery.pictures();
        let Ok(setup) = pipeline.setup() else {
            self.batch_run = None;
            return;
        };
        self.batch_run.take_if(|run| !run.is_of(setup, pictures, self.comparing.truth()));
        if is_needed && self.batch_run.is_none() && pipeline.waited().is_none() {
            self.run_all(setup, gallery);
        }
        let is_idle = pipeline.waited().is_none() && pipeline.error().is_none();
        if self.batch_run.is_none()
            && is_idle
            && pictures.len() > 1
            && let Some(result) = pipeline.result()
        {
            let each = result.input.picture.time + result.outcome.time();
            if each.saturating_mul(pictures.len() as u32) < UNASKED_RUN {
                self.run_all(setup, gallery);
            }
        }
    }

    fn follow_search(&mut self, pipeline: &Pipeline, gallery: &Gallery, is_saving: bool) {
        let Ok(setup) = pipeline.setup() else { return };
        let is_busy = is_saving
            || pipeline.waited().is_some()
            || pipeline.error().is_some()
            || self.batch_run.as_ref().is_some_and(|run| run.ending().is_none())
            || self.timing.as_ref().is_some_and(|timing| timing.speeds().is_none());
        let result =
            pipeline.result().filter(|result| !is_busy && result.setup.source == setup.source);
        // A remote worker's answer takes longer than its inference.
        let one_run =
            result.map(|result| result.outcome.time().max(result.outcome.inference.round_trip));
        // A first run pays for warming up, which a run of all the pictures spreads out.
        let in_batch = self.batch_run.as_ref().and_then(BatchRun::time_for_each);
        let one_run = one_run.map(|alone| in_batch.map_or(alone, |each| each.min(alone)));
        self.comparing.follow_search(setup, gallery, one_run);
    }

    pub(super) fn run_all(&mut self, setup: &Setup, gallery: &Gallery) {
        self.batch_run = Some(BatchRun::start(
            &self.jobs,
            setup,
            gallery.pictures(),
            self.comparing.truth(),
            None,
        ));
    }

    /// Call this when a picture's file has changed.
    pub(super) fn forget_results(&mut self) {
        self.comparing.forget_results();
        self.inside.forget();
        self.tiles = None;
        self.batch_run = None;
    }

    pub(super) fn kill_jobs(&mut self) {
        self.comparing.kill_jobs();
        self.inside.kill_jobs();
        self.tiles = None;
        if let Some(timing) = &self.timing {
            timing.kill();
        }
        if let Some(run) = &self.batch_run {
            run.kill();
        }
    }
}
