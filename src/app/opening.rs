//! Bringing files into the workspace, and going from one model to the next.

use std::path::PathBuf;

use super::history::History;
use super::loading::{Attachments, LoadedModel};
use super::opened_files::OpenedFiles;
use super::pipeline::Pipeline;
use super::remembered::Remembered;
use super::{Filter, GalleryRequest, OpenModel, RecordingRequest, Request, UserTensor, Workspace};
use crate::backend::Backend;
use crate::model::ModelSource;
use crate::preprocess::{Channels, PictureSource, RecipeEdits};
use crate::samples::Sample;
use crate::session::{Choices, Model, Page, likeliest_input_picture, likeliest_output_picture};
use crate::util::text;

impl Workspace {
    pub(super) fn open(&mut self, paths: Vec<PathBuf>, flags: Choices) {
        self.messages.clear_errors();
        let is_connected = self.machine.host.launcher.remote.is_some();
        let has_pictures = !self.gallery.pictures().is_empty();
        let every = self.every;
        self.files.read(move || {
            let files = OpenedFiles {
                flags,
                ..OpenedFiles::sort(&paths, is_connected, has_pictures, every)
            };
            Ok(Request::UseFiles(Box::new(files)))
        });
    }

    pub(super) fn use_files(&mut self, files: OpenedFiles) {
        let OpenedFiles {
            model,
            pictures,
            recipe,
            labels,
            tensor,
            recording,
            truth,
            document,
            errors,
            flags,
        } = files;
        let remarks = pictures.remarks();
        for error in errors.into_iter().chain(pictures.unreadable) {
            self.messages.add_error(error);
        }
        if let Some(document) = &document {
            self.restore(document);
        }
        if let Some(truth) = truth {
            self.truth.replace(truth);
        }
        if !remarks.is_empty() {
            self.messages.announce(remarks.join(" "));
        }
        for picture in &pictures.pictures {
            self.forget_picture(picture);
        }
        self.gallery.add(pictures.pictures);

        let saved_model = document.as_ref().and_then(|document| document.model.clone());
        let attachments = Attachments { document, recipe, labels, flags, is_lesson: false };
        match model.or(saved_model.map(|path| path.into_os_string().into())) {
            Some(source) => {
                // The flags hold even if this model fails, for whichever is opened in its place.
                self.apply_flags(&attachments.flags);
                self.load(source, attachments);
            }
            None => self.attach(attachments),
        }
        if let Some(tensor) = tensor {
            self.use_tensor(tensor);
        }
        if let Some(open) = recording {
            self.handle_recording(RecordingRequest::Use(Box::new(open)));
        }
    }

    pub(super) fn find_tensor_picture(&mut self) {
        let (Some(tensor), Ok(setup)) = (&self.user_tensor, self.setup()) else { return };
        let saved = tensor.saved.clone();
        let setup = setup.clone();
        let pictures = self.gallery.pictures().clone();
        self.messages
            .announce(format!("Looking through {}…", text::counted(pictures.len(), "picture")));
        self.picture_search = Some(self.jobs.spawn(move |cancel| {
            let mut place =
                likeliest_input_picture(&saved, &pictures, &setup.preprocessor, cancel)?;
            if place.is_none() && setup.model().is_ok() {
                place = likeliest_output_picture(&saved, &pictures, &setup, cancel)?;
            }
            Ok(match place {
                // Adding a picture that is open already selects it.
                Some(place) => GalleryRequest::Add(vec![pictures[place].clone()]).into(),
                None => Request::Announce("The tensor is of none of the open pictures.".into()),
            })
        }));
    }

    /// With neither a model nor a picture there is nothing to explain a tensor by, so it is shown.
    pub(super) fn use_tensor(&mut self, mut tensor: UserTensor) {
        tensor.is_on_show = self.model_source().is_none() && self.gallery.pictures().is_empty();
        self.page = if tensor.is_on_show { Page::Result } else { Page::Explain };
        self.user_tensor = Some(tensor);
    }

    /// The pictures are fed blue first, as OpenCV reads them.
    pub(super) fn start_lesson(&mut self) {
        let recipe = RecipeEdits { channels: Some(Channels::Bgr), ..RecipeEdits::default() };
        let flags = Choices { recipe, ..Choices::default() };
        self.load(
            Sample::Classes.into(),
            Attachments { flags, is_lesson: true, ..Attachments::default() },
        );
    }

    /// Applies a recipe, labels and flags, or keeps them for the model that is loading if one is.
    pub(super) fn attach(&mut self, Attachments { recipe, mut labels, flags, .. }: Attachments) {
        if let Some(pending) = self.loader.pending_attachments() {
            pending.recipe = recipe.or(pending.recipe.take());
            pending.labels = labels.or(pending.labels.take());
            return;
        }
        if let Some(recipe) = recipe {
            if let Some(open) = &mut self.model {
                open.offered_recipes.clear();
            }
            self.messages.notices.extend(recipe.notice());
            self.choices.current_mut().use_recipe(&recipe.edits);
            labels = labels.or(recipe.labels);
        }
        if let Some(labels) = labels {
            self.choices.current_mut().use_labels(labels);
        }
        self.apply_flags(&flags);
    }

    fn apply_flags(&mut self, flags: &Choices) {
        let choices = self.choices.current_mut();
        *choices = std::mem::take(choices).with(flags);
    }

    pub(super) fn load(&mut self, source: ModelSource, attachments: Attachments) {
        let is_open = self.model().is_some_and(|open| open.source == source);
        let settings_folder = self.settings_folder.clone().filter(|_| !is_open);
        self.loader.start(&self.jobs, &mut self.machine, source, attachments, settings_folder);
    }

    pub(super) fn reload(&mut self) {
        if let Some(loading) = self.loader.abandon() {
            self.load(loading.source, loading.attachments);
        } else if let Some(model) = self.model() {
            self.load(model.source.clone(), Attachments::default());
        }
    }

    pub(super) fn open_onnx_file(&mut self) {
        let Some(loading) = self.loader.abandon() else { return };
        if let Some(path) = loading.onnx_file().cloned() {
            self.machine.host.options.backend = Backend::Auto;
            self.load(ModelSource::File(path), loading.attachments);
        }
    }

    pub(super) fn close_model(&mut self) {
        self.loader.abandon();
        if let Some(closed) = self.take_model() {
            self.remember_last_choices(closed);
        }
        self.gallery.retain(|picture| !matches!(picture, PictureSource::Sample(_)));
        self.choices = History::default();
        self.review.filter = Filter::default();
        self.page = Page::Result;
    }

    /// Makes a model that has loaded the open one.
    pub(super) fn install(&mut self, LoadedModel { model, remembered, attachments }: LoadedModel) {
        let previous = self.take_model();
        self.messages.notices.clone_from(&model.loaded.notices);
        if let ModelSource::File(path) = model.source.clone() {
            self.change_settings(move |settings| settings.remember_model(&path));
        }
        let mut open = match previous {
            Some(previous) if previous.model.source == model.source => {
                previous.reloaded(model, &self.machine.host)
            }
            previous => {
                let remembered = remembered.transpose().unwrap_or_else(|error| {
                    self.messages.add_error(error);
                    None
                });
                let open = OpenModel::new(&self.jobs, model, remembered);
                self.switch_choices(previous, &open, attachments.document.is_some());
                open
            }
        };
        let dropped = self.choices.current_mut().repair_for(open.model.info(), &attachments.flags);
        self.messages.notices.extend(dropped);
        if self.choices().recipe == RecipeEdits::default() {
            open.offered_recipes.clone_from(&open.model.beside.recipes);
        }
        self.model = Some(open);

        if let Some(document) = &attachments.document {
            self.restore_comparison(document);
        }
        if attachments.is_lesson {
            self.is_in_lesson = true;
            self.page = Page::Result;
            self.gallery.add(vec![PictureSource::Sample(Sample::Classes.first_picture())]);
        }
        let has_session = attachments.document.is_some();
        self.attach(attachments);
        if has_session
            && let Some(open) = &mut self.model
            && let Some(remembered) = &mut open.remembered
        {
            remembered.start_from(self.choices.current());
        }
    }

    /// Leaves the `previous` model's choices and sample pictures for those of the `next`, unless a
    /// session has set both.
    fn switch_choices(&mut self, previous: Option<OpenModel>, next: &OpenModel, has_session: bool) {
        let mut choices = self.choices().clone();
        if !has_session {
            let previous_model = previous.as_ref().map(|open| &*open.model);
            let remembered = next.remembered.as_ref();
            choices = choices_for(
                &next.model,
                remembered.and_then(Remembered::choices),
                previous_model,
                choices,
            );
            if let Some(error) = remembered.and_then(|remembered| remembered.label_error.clone()) {
                self.messages.add_error(error);
            }
            self.switch_sample_pictures(previous_model, &next.model);
        }
        if let Some(previous) = previous {
            self.remember_last_choices(previous);
        }
        self.choices = History::starting_at(choices);
        // The classes were the other model's.
        self.review.filter.criterion = None;
    }

    /// A sample's pictures come and go with it.
    fn switch_sample_pictures(&mut self, previous: Option<&Model>, next: &Model) {
        if let Some(&ModelSource::Sample(left)) = previous.map(|model| &model.source) {
            self.gallery.retain(
                |picture| !matches!(picture, PictureSource::Sample(own) if own.sample == left),
            );
        }
        if let ModelSource::Sample(sample) = next.source {
            // A picture that the user opened first stays selected.
            let selected = self.gallery.selected().cloned().filter(|_| previous.is_none());
            self.gallery.add(sample.pictures().map(PictureSource::Sample).collect());
            self.gallery.add(Vec::from_iter(selected));
        }
    }

    /// Takes the open model out of the workspace, and ends all that runs on it but a save.
    fn take_model(&mut self) -> Option<OpenModel> {
        self.pipeline.kill();
        self.pipeline = Pipeline::new(&self.jobs);
        self.messages.notices.clear();
        self.is_in_lesson = false;
        if let Some(tensor) = &mut self.user_tensor {
            tensor.is_on_show = false;
        }
        let mut open = self.model.take()?;
        open.kill_jobs();
        if self.saving.is_none() {
            open.model.interrupt();
        }
        Some(open)
    }

    fn remember_last_choices(&mut self, left: OpenModel) {
        if let Some(remembered) = left.remembered {
            let write = remembered.last_write(self.choices());
            self.files.write(move || write().map(|()| Request::Nothing));
        }
    }
}

/// The choices to start a newly opened model with.
fn choices_for(
    model: &Model,
    remembered: Option<&Choices>,
    previous: Option<&Model>,
    current: Choices,
) -> Choices {
    match (previous, remembered) {
        // Choices that were made before there was a model were meant for this one.
        (None, Some(remembered)) => remembered.clone().with(&current),
        (None, None) => current,
        (Some(_), Some(remembered)) => remembered.clone(),
        // The choices carry over from an ONNX file to its engine.
        (Some(previous), None) if previous.info().is_like(model.info()) => current,
        (Some(_), None) => Choices::default(),
    }
}
