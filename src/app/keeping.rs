//! Losing nothing: remembered choices, saved sessions, and files that change while they are open.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Session;
use super::opening::Escort;
use super::watcher::{News, Watched};
use crate::backend::Backend;
use crate::error::Result;
use crate::model::ModelSource;
use crate::preprocess::PictureSource;
use crate::session::{Document, save};
use crate::util::files;

impl Session {
    pub(super) fn remember_choices(&mut self) {
        let written = self
            .remembered
            .as_mut()
            .and_then(|remembered| remembered.follow(&self.jobs, &self.choices));
        written.and_then(Result::err).into_iter().for_each(|error| self.complain(error));
    }

    /// Call this as the window closes. It is the one place that waits for a file.
    pub fn finish(&mut self) -> Result<()> {
        self.remembered.take().map_or(Ok(()), |remembered| remembered.last_write(&self.choices)())
    }

    /// What writes the session as it is now. Pasted pictures are saved beside it.
    pub(super) fn document_writer(&self) -> impl FnOnce(&Path) -> Result<()> + use<> {
        let named = |source: &ModelSource| PathBuf::from(OsString::from(source.clone()));
        let pictures = self.gallery.pictures().clone();
        let mut document = Document {
            model: self.model_source().map(named),
            against: self.comparing.against.as_ref().map(|other| named(&other.source)),
            true_masks: self.comparing.truth_folder(),
            tensor: self.theirs.as_ref().map(|theirs| theirs.saved.path.clone()),
            selected: self.gallery.position(),
            pictures: Vec::new(),
            mask: self.mask_style,
            choices: self.choices.clone(),
        };
        move |path| {
            let path_of = |picture: &PictureSource| match picture {
                PictureSource::File(file) => Ok(file.clone()),
                PictureSource::Sample(_) => Ok(picture.to_string().into()),
                PictureSource::Pasted { image, .. } => {
                    let file = path.with_file_name(format!(
                        "{}.{}.png",
                        files::stem_of(path),
                        picture.name()
                    ));
                    save::rgba(image, &file).map(|()| file)
                }
            };
            document.pictures = pictures.iter().map(path_of).collect::<Result<_>>()?;
            document.save(path)
        }
    }

    pub(super) fn restore(&mut self, document: Document) {
        self.close_model();
        self.gallery.retain(|_| false);
        self.gallery.add(document.pictures.iter().map(|path| PictureSource::named(path)).collect());
        self.gallery.select(document.selected);
        (self.mask_style, self.theirs) = (document.mask, None);
        // They hold even if the model is missing, for whichever is opened in its place.
        self.choices = document.choices.clone();
        document.tensor.iter().for_each(|path| self.open_tensor(path.clone()));
        if let Some(model) = document.model.clone() {
            self.load(
                model.into_os_string().into(),
                Escort { document: Some(document), ..Escort::default() },
            );
        }
    }

    /// The part of a session that waits for its model.
    pub(super) fn restore_comparison(&mut self, document: Document) {
        document.true_masks.into_iter().for_each(|folder| self.open_true_masks(folder));
        document
            .against
            .into_iter()
            .for_each(|other| self.compare_against(other.into_os_string().into(), Backend::Auto));
    }

    /// The one that is loading or has failed to, or else the open one.
    pub(super) fn model_source(&self) -> Option<&ModelSource> {
        self.loading().map(|loading| &loading.source).or(self.model().map(|model| &model.source))
    }

    pub fn is_gone(&self, path: Option<&PathBuf>) -> bool {
        path.is_some_and(|path| self.gone.contains(path))
    }

    pub(super) fn follow_files(&mut self) {
        let model = self.model_source().and_then(ModelSource::path).cloned();
        let tensor = self.theirs.as_ref().map(|theirs| theirs.saved.path.clone());
        let closely = [
            model.as_ref(),
            tensor.as_ref(),
            self.gallery.selected().and_then(PictureSource::path),
        ];
        let watched = Watched {
            closely: closely.into_iter().flatten().cloned().collect(),
            pictures: self.gallery.pictures().clone(),
        };
        for news in self.watcher.follow(watched) {
            let path = match news {
                News::Gone(path) => {
                    self.gone.insert(path);
                    continue;
                }
                News::Rewritten(path) => path,
            };
            self.gone.remove(&path);
            self.announce(format!("{} changed, and is read again.", files::name_of(&path)));
            if model.as_ref() == Some(&path) {
                // It was the old file's code that the user agreed to run.
                self.trusted = None;
                self.reload();
            } else if tensor.as_ref() == Some(&path) {
                self.open_tensor(path);
            } else {
                self.forget_picture(&PictureSource::File(path));
            }
        }
    }
}
