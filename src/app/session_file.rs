//! The workspace as a saved session, and back.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use image::RgbaImage;

use super::{CompareRequest, Comparing, GalleryRequest, Request, UserTensor, Workspace};
use crate::backend::Backend;
use crate::error::Result;
use crate::model::ModelSource;
use crate::preprocess::PictureSource;
use crate::session::{Document, Truth, save};
use crate::tensor::Saved;
use crate::util::files;

impl Workspace {
    /// What writes the session as it is now. Pasted pictures are saved beside it.
    pub(super) fn session_writer(&self) -> impl FnOnce(&Path) -> Result<()> + use<> {
        let as_argument = |source: &ModelSource| PathBuf::from(OsString::from(source.clone()));
        let other = self.comparing().and_then(Comparing::other_source);
        let mut document = Document {
            model: self.model_source().map(as_argument),
            against: other.map(|(source, _)| as_argument(source)),
            against_backend: other
                .map(|(_, backend)| backend)
                .filter(|&backend| backend != Backend::Auto),
            truth: self.truth.current().path.clone().filter(|_| !self.truth.current().was_found),
            tensor: self.user_tensor.as_ref().map(|tensor| tensor.saved.path.clone()),
            page: Some(self.page),
            selected: self.gallery.position(),
            mask: self.overlay_style,
            choices: self.choices().clone(),
            ..Document::default()
        };
        let pictures = self.gallery.pictures().clone();
        move |path| {
            let path_of = |picture: &PictureSource| match picture {
                PictureSource::File(file) => Ok(file.clone()),
                PictureSource::Frame(_) | PictureSource::Sample(_) => {
                    Ok(picture.to_string().into())
                }
                PictureSource::Pasted { number, image } => save_pasted(image, *number, path),
            };
            document.pictures = pictures.iter().map(path_of).collect::<Result<_>>()?;
            document.save(path)
        }
    }

    /// Restores the part of a session that needs no model.
    pub(super) fn restore(&mut self, document: &Document) {
        self.close_model();
        self.gallery.handle(GalleryRequest::RemoveAll);
        self.gallery.add(document.pictures.iter().map(|path| PictureSource::named(path)).collect());
        self.gallery.select(document.selected);
        self.overlay_style = document.mask;
        let is_on_show = document.model.is_none() && document.pictures.is_empty();
        self.page = document.page.unwrap_or_default();
        // The choices hold even if the model is missing, for whichever is opened in its place.
        self.choices.current_mut().clone_from(&document.choices);
        if let Some(error) = document.label_error.clone() {
            self.messages.add_error(error);
        }
        self.truth.replace(Truth::default());
        if let Some(path) = document.truth.clone() {
            self.handle(Request::OpenTruth(path));
        }
        self.user_tensor = None;
        match document.tensor.clone() {
            Some(path) if document.page.is_none() => self.handle(Request::OpenTensor(path)),
            Some(path) => self.files.read(move || {
                let mut tensor = UserTensor::new(Saved::load(&path)?)?;
                tensor.is_on_show = is_on_show;
                Ok(Request::RestoreTensor(tensor))
            }),
            None => {}
        }
    }

    /// Restores the part of a session that waits for its model.
    pub(super) fn restore_comparison(&mut self, document: &Document) {
        if let Some(other) = document.against.clone() {
            let backend = document.against_backend.unwrap_or_default();
            self.handle(CompareRequest::Against(other.into_os_string().into(), backend).into());
        }
    }
}

/// Numbers start again at each launch, so the first name that holds no other picture is taken.
fn save_pasted(image: &RgbaImage, mut number: usize, session: &Path) -> Result<PathBuf> {
    loop {
        let name = format!("{}.pasted-{number}.png", files::stem_of(session));
        let file = session.with_file_name(name);
        if !file.exists() {
            return save::rgba(image, &file).map(|()| file);
        }
        if image::open(&file).is_ok_and(|found| found.as_rgba8() == Some(image)) {
            return Ok(file);
        }
        number += 1;
    }
}
