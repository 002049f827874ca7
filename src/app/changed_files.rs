//! Reading open files again when they change, so that the window shows what a command would.

use super::watcher::Watched;
use super::{CompareRequest, Comparing, Request, Workspace};
use crate::model::ModelSource;
use crate::postprocess::Labels;
use crate::preprocess::PictureSource;
use crate::util::files;

impl Workspace {
    pub(super) fn follow_files(&mut self) {
        let model = self.model_source().and_then(ModelSource::path).cloned();
        let other_source = self.comparing().and_then(Comparing::other_source);
        let other_model = other_source.and_then(|(source, _)| source.path()).cloned();
        let tensor = self.user_tensor.as_ref().map(|tensor| tensor.saved.path.clone());
        let chosen_labels = self.choices().labels.as_ref().and_then(|labels| labels.file.clone());
        let labels_beside =
            self.model().and_then(|model| model.beside.labels.as_ref()?.file.clone());
        let labels_beside = labels_beside.filter(|_| self.choices().labels.is_none());
        let onnx_beside = self.model().and_then(|model| model.onnx_file.clone());
        let picture = self.gallery.selected().and_then(PictureSource::path).cloned();

        let closely =
            [&model, &other_model, &tensor, &chosen_labels, &labels_beside, &onnx_beside, &picture];
        let watched = Watched {
            closely: closely.into_iter().flatten().cloned().collect(),
            pictures: self.gallery.pictures().clone(),
        };
        for path in self.watcher.follow(watched) {
            self.messages
                .announce(format!("{} changed, and is read again.", files::name_of(&path)));
            let changed = Some(path.clone());
            // One file can be both of the models.
            if changed == other_model {
                self.handle(CompareRequest::ReloadOther.into());
            }
            if changed == model || changed == labels_beside || changed == onnx_beside {
                self.reload();
            } else if changed == chosen_labels {
                self.files.read(move || {
                    let labels = Labels::load(&path)?;
                    Ok(Request::choose(|choices| choices.labels = Some(labels)))
                });
            } else if changed == tensor {
                self.handle(Request::OpenTensor(path));
            } else {
                let pictures = self.gallery.pictures().clone();
                for picture in pictures.iter().filter(|picture| picture.path() == Some(&path)) {
                    self.forget_picture(picture);
                }
            }
        }
    }
}
