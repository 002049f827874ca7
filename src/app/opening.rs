//! Bringing files into the session. A model that fails to load changes nothing that was open.

use std::path::PathBuf;
use std::time::Instant;

use super::brought::Brought;
use super::{History, Job, Pipeline, Remembered, Session};
use crate::backend::Backend;
use crate::error::{Error, Remedy, Result};
use crate::import::Imported;
use crate::model::{Format, ModelSource};
use crate::postprocess::Labels;
use crate::preprocess::{PictureSource, RecipeEdits};
use crate::session::{Choices, Document, Model};
use crate::util::{Shared, text};

/// A model on its way in, or one that did not make it.
pub struct Loading {
    pub source: ModelSource,
    pub since: Instant,
    pub error: Option<Error>,
    job: Job<(Model, Option<Result<Remembered>>)>,
    escort: Escort,
}

/// What came with a model, and so is meant for it.
#[derive(Default)]
pub(super) struct Escort {
    pub recipe: Option<Imported>,
    pub labels: Option<Labels>,
    pub document: Option<Document>,
}

impl Loading {
    pub fn onnx_twin(&self) -> Option<&PathBuf> {
        self.error.as_ref()?.remedies.iter().find_map(|remedy| match remedy {
            Remedy::OpenOnnx(path) => path.as_ref(),
            _ => None,
        })
    }

    pub fn needs_trust(&self) -> bool {
        self.error.as_ref().is_some_and(|error| error.remedies.contains(&Remedy::AllowHostCode))
    }
}

impl Session {
    /// Opens any mix of a model, pictures, folders, labels and a recipe.
    pub fn open(&mut self, paths: Vec<PathBuf>) {
        self.complaints.clear();
        let is_connected = self.host.launcher.remote.is_some();
        self.errand(move || Ok(Brought::sort(&paths, is_connected)), Self::take_in);
    }

    fn take_in(&mut self, brought: Brought) {
        let Brought { model, pictures, recipe, labels, tensor, document, errors } = brought;
        document.into_iter().for_each(|document| self.restore(document));
        errors.into_iter().for_each(|error| self.complain(error));
        if pictures.passed_over > 0 {
            let files = text::counted(pictures.passed_over, "file");
            self.announce(format!("Passed over {files} with no picture."));
        }
        for picture in &pictures.pictures {
            self.forget_picture(picture);
        }
        self.gallery.add(pictures.pictures);
        match model {
            Some(source) => self.load(source, Escort { recipe, labels, document: None }),
            None => self.adopt(recipe, labels),
        }
        tensor.into_iter().for_each(|tensor| self.take_tensor(tensor));
    }

    pub fn open_model(&mut self, source: ModelSource) {
        self.load(source, Escort::default());
    }

    pub fn open_labels(&mut self, path: PathBuf) {
        let load = move || Labels::load(&path);
        self.errand(load, |session, labels| session.adopt(None, Some(labels)));
    }

    pub fn open_recipe(&mut self, path: PathBuf) {
        self.errand(
            move || Imported::load(&path),
            |session, recipe| session.adopt(Some(recipe), None),
        );
    }

    /// Tries again the model that failed, or else loads the open one anew.
    pub fn reload(&mut self) {
        match (self.loading.take(), &self.model) {
            (Some(Loading { source, job, escort, .. }), _) => {
                job.cancel();
                self.load(source, escort);
            }
            (None, Some(model)) => self.open_model(model.source.clone()),
            (None, None) => {}
        }
    }

    /// Opens the ONNX file of the engine that failed, with whatever came with the engine.
    pub fn open_onnx_twin(&mut self) {
        let Some(loading) = self.loading.take() else { return };
        if let Some(path) = loading.onnx_twin().cloned() {
            self.host.options.backend = Backend::Auto;
            self.load(ModelSource::File(path), loading.escort);
        }
    }

    pub fn trust_loading_model(&mut self) {
        self.trusted = self.loading.as_ref().map(|loading| loading.source.clone());
        self.reload();
    }

    /// Gives up on the model that is loading or has failed.
    pub fn abandon_loading(&mut self) {
        if let Some(loading) = self.loading.take() {
            loading.job.cancel();
        }
    }

    pub fn close_model(&mut self) {
        self.abandon_loading();
        self.gallery.retain(|picture| !matches!(picture, PictureSource::Sample(_)));
        self.leave_model();
        (self.choices, self.history) = Default::default();
        self.set_model(None);
    }

    pub(super) fn load(&mut self, source: ModelSource, escort: Escort) {
        self.abandon_loading();
        // The flag vouches for the model that it came with, not for any that is opened later.
        if std::mem::take(&mut self.host.options.allow_host_code) {
            self.trusted = Some(source.clone());
        }
        let (mut host, wanted, onnx_backend) =
            (self.host.clone(), source.clone(), self.machine.onnx_backend);
        host.options.allow_host_code = self.trusted.as_ref() == Some(&source);
        let is_open = self.model().is_some_and(|open| open.source == source);
        let folder = self.settings_folder.clone().filter(|_| !is_open);
        let job = self.jobs.spawn(move |cancel| {
            if onnx_backend != Backend::Auto && host.read(&wanted, cancel)?.format == Format::Onnx {
                host.options.backend = onnx_backend;
            }
            Ok((
                host.open(&wanted, cancel)?,
                folder.map(|folder| Remembered::load(&folder, &wanted)),
            ))
        });
        self.loading = Some(Loading { source, since: Instant::now(), error: None, job, escort });
    }

    /// They go to the model that is loading, if one is. A recipe that says nothing of further inputs
    /// leaves those as they are.
    pub fn adopt(&mut self, recipe: Option<Imported>, mut labels: Option<Labels>) {
        if let Some(loading) = self.loading.as_mut().filter(|loading| loading.error.is_none()) {
            loading.escort.recipe = recipe.or(loading.escort.recipe.take());
            loading.escort.labels = labels.or(loading.escort.labels.take());
            return;
        }
        if let Some(recipe) = recipe {
            self.offered_recipes.clear();
            self.notices.extend(recipe.notice());
            let inputs = RecipeEdits {
                input: std::mem::take(&mut self.choices.recipe.input),
                ..RecipeEdits::default()
            };
            self.choices.recipe = inputs.with(&recipe.edits);
            labels = labels.or(recipe.labels);
        }
        if labels.is_some() {
            (self.choices.labels, self.choices.decoding.label_offset) = (labels, None);
        }
    }

    pub(super) fn collect_model(&mut self) {
        let Some(loading) = &mut self.loading else { return };
        match loading.job.take() {
            Some(Ok((model, remembered))) => {
                let Escort { recipe, labels, document } = std::mem::take(&mut loading.escort);
                self.loading = None;
                self.switch_to(model, remembered, document.as_ref());
                document.into_iter().for_each(|document| self.restore_comparison(document));
                self.adopt(recipe, labels);
            }
            Some(Err(error)) => loading.error = Some(error),
            None => {}
        }
    }

    fn switch_to(
        &mut self,
        model: Model,
        remembered: Option<Result<Remembered>>,
        document: Option<&Document>,
    ) {
        if self.model.as_ref().is_none_or(|open| open.source != model.source) {
            self.leave_model();
            self.remembered =
                remembered.and_then(|found| found.map_err(|error| self.complain(error)).ok());
            if document.is_none() {
                self.choices = self.choices_for(&model);
                self.show_pictures_for(&model.source);
            }
            self.history = History::starting_at(self.choices.clone());
        }
        self.choices.repair_for(model.info());
        if let ModelSource::File(path) = model.source.clone() {
            self.change_settings(move |settings| settings.remember_model(&path));
        }
        self.set_model(Some(model));
    }

    fn choices_for(&self, model: &Model) -> Choices {
        match (&self.model, self.remembered.as_ref().and_then(Remembered::choices)) {
            // Those made before there was a model, as flags are, were meant for this one.
            (None, remembered) => {
                remembered.map_or(self.choices.clone(), |kept| kept.clone().with(&self.choices))
            }
            (Some(_), Some(remembered)) => remembered.clone(),
            // They carry over from an ONNX file to its engine.
            (Some(open), None) if open.info().is_like(model.info()) => self.choices.clone(),
            (Some(_), None) => Choices::default(),
        }
    }

    fn leave_model(&mut self) {
        if let Some(remembered) = self.remembered.take() {
            self.errand(remembered.last_write(&self.choices), |_, ()| {});
        }
    }

    /// A sample's pictures come and go with it.
    fn show_pictures_for(&mut self, source: &ModelSource) {
        if let Some(ModelSource::Sample(left)) = self.model.as_ref().map(|open| &open.source) {
            self.gallery.retain(|p| !matches!(p, PictureSource::Sample(p) if p.sample == *left));
        }
        if let ModelSource::Sample(sample) = source {
            let own = self.gallery.selected().cloned().filter(|_| self.model.is_none());
            self.gallery.add(sample.pictures().map(PictureSource::Sample).collect());
            self.gallery.add(own.into_iter().collect());
        }
    }

    fn set_model(&mut self, model: Option<Model>) {
        self.pipeline.cancel();
        self.model.iter().filter(|_| self.saving.is_none()).for_each(|left| left.interrupt());
        self.pipeline = Pipeline::default();
        self.timing.take().iter().for_each(super::Timing::cancel);
        self.sweep = None;
        (self.details, self.plane, self.code) = Default::default();
        self.theirs
            .iter_mut()
            .for_each(|theirs| (theirs.is_on_show, theirs.examined) = Default::default());
        let is_reloaded =
            self.model().zip(model.as_ref()).is_some_and(|(open, new)| open.source == new.source);
        if !is_reloaded {
            self.comparing = super::Comparing::default();
        }
        self.notices = model.iter().flat_map(|model| model.loaded.notices.clone()).collect();
        let beside = model.iter().flat_map(|model| model.beside.recipes.clone());
        self.offered_recipes =
            beside.filter(|_| self.choices.recipe == RecipeEdits::default()).collect();
        self.model = model.map(Shared::new);
    }
}
