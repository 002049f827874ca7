//! Bringing files into the session. A model that fails to load changes nothing that was open.

use std::path::PathBuf;
use std::time::Instant;

use super::brought::Brought;
use super::{Choices, Job, Pipeline, Session};
use crate::backend::Backend;
use crate::error::{Error, Remedy};
use crate::import::Imported;
use crate::model::{Format, ModelSource};
use crate::prepare::{PictureSource, RecipeEdits};
use crate::read::Labels;
use crate::session::Model;
use crate::util::{Same, text};

/// A model on its way in, or one that did not make it.
pub struct Loading {
    pub source: ModelSource,
    pub since: Instant,
    pub error: Option<Error>,
    job: Job<Model>,
    /// Those that came with the model, and so are meant for it.
    recipe: Option<Imported>,
    labels: Option<Labels>,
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
        let Brought { model, pictures, recipe, labels, tensor, errors } = brought;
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
            Some(source) => self.load(source, recipe, labels),
            None => self.adopt(recipe, labels),
        }
        tensor.into_iter().for_each(|tensor| self.take_tensor(tensor));
    }

    pub fn open_model(&mut self, source: ModelSource) {
        self.load(source, None, None);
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
            (Some(Loading { source, job, recipe, labels, .. }), _) => {
                job.cancel();
                self.load(source, recipe, labels);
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
            self.load(ModelSource::File(path), loading.recipe, loading.labels);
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
        self.choices = Choices::default();
        self.set_model(None);
    }

    fn load(&mut self, source: ModelSource, recipe: Option<Imported>, labels: Option<Labels>) {
        self.abandon_loading();
        // The flag vouches for the model that it came with, not for any that is opened later.
        if std::mem::take(&mut self.host.options.allow_host_code) {
            self.trusted = Some(source.clone());
        }
        let (mut host, wanted, onnx_backend) =
            (self.host.clone(), source.clone(), self.machine.onnx_backend);
        host.options.allow_host_code = self.trusted.as_ref() == Some(&source);
        let job = self.jobs.spawn(move |cancel| {
            if onnx_backend != Backend::Auto && host.read(&wanted, cancel)?.format == Format::Onnx {
                host.options.backend = onnx_backend;
            }
            host.open(&wanted, cancel)
        });
        self.loading =
            Some(Loading { source, since: Instant::now(), error: None, job, recipe, labels });
    }

    /// They go to the model that is loading, if one is. A recipe that says nothing of further inputs
    /// leaves those as they are.
    pub fn adopt(&mut self, recipe: Option<Imported>, mut labels: Option<Labels>) {
        if let Some(loading) = self.loading.as_mut().filter(|loading| loading.error.is_none()) {
            loading.recipe = recipe.or(loading.recipe.take());
            loading.labels = labels.or(loading.labels.take());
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
            (self.choices.labels, self.choices.reading.label_offset) = (labels, None);
        }
    }

    pub(super) fn collect_model(&mut self) {
        let Some(loading) = &mut self.loading else { return };
        match loading.job.take() {
            Some(Ok(model)) => {
                let (recipe, labels) = (loading.recipe.take(), loading.labels.take());
                self.loading = None;
                self.switch_to(model);
                self.adopt(recipe, labels);
            }
            Some(Err(error)) => loading.error = Some(error),
            None => {}
        }
    }

    fn switch_to(&mut self, model: Model) {
        // Choices carry over from an ONNX file to its engine, or to a new build of either.
        if self.model.as_ref().is_some_and(|open| !open.info().is_like(model.info())) {
            self.choices = Choices::default();
        }
        self.choices.profile.take_if(|profile| *profile >= model.info().profiles.len());
        if self.model.as_ref().is_none_or(|open| open.source != model.source) {
            self.show_pictures_for(&model.source);
        }
        if let ModelSource::File(path) = model.source.clone() {
            self.change_settings(move |settings| settings.remember_model(&path));
        }
        self.set_model(Some(model));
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
        self.sweep = None;
        (self.details, self.plane, self.code) = Default::default();
        self.theirs
            .iter_mut()
            .for_each(|theirs| (theirs.is_on_show, theirs.examined) = Default::default());
        self.comparing = super::Comparing::default();
        self.notices = model.iter().flat_map(|model| model.loaded.notices.clone()).collect();
        let beside = model.iter().flat_map(|model| model.beside.recipes.clone());
        self.offered_recipes =
            beside.filter(|_| self.choices.recipe == RecipeEdits::default()).collect();
        self.model = model.map(Same::new);
    }
}
