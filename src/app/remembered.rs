//! Each model's choices, saved as they change, so that they come back however the window ended.

use std::path::{Path, PathBuf};

use super::{Job, Jobs};
use crate::error::Result;
use crate::model::ModelSource;
use crate::session::{Choices, Document, save};
use crate::util::{files, text};

pub struct Remembered {
    file: PathBuf,
    model: PathBuf,
    /// As they are in the file, or will be once `writing` is done. `None` if there is no file.
    saved: Option<Choices>,
    writing: Option<Job<()>>,
}

impl Remembered {
    /// An error if the file is damaged or newer, and then nothing is ever written over it.
    pub fn load(settings_folder: &Path, source: &ModelSource) -> Result<Self> {
        let model = PathBuf::from(std::ffi::OsString::from(source.clone().absolute()));
        // FNV-1a, because the standard library's hash may change from one release to the next.
        let bytes = model.as_os_str().as_encoded_bytes().iter();
        let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
        });
        let name = save::fit_for_file(&text::shortened(&source.name(), 40));
        let file = settings_folder.join("models").join(format!("{name}-{hash:016x}.enginescope"));
        let saved = file
            .exists()
            .then(|| Document::load(&file))
            .transpose()?
            .map(|document| document.choices);
        Ok(Self { file, model, saved, writing: None })
    }

    pub fn choices(&self) -> Option<&Choices> {
        self.saved.as_ref()
    }

    /// Call this every frame. Returns how a write ended, when one has.
    pub fn follow(&mut self, jobs: &Jobs, choices: &Choices) -> Option<Result<()>> {
        let ended = self.writing.as_mut().and_then(Job::take);
        if !self.writing.as_ref().is_some_and(Job::is_running) {
            self.writing = self.next_write(choices).map(|write| jobs.spawn(|_| write()));
        }
        ended
    }

    /// The last write, which waits its turn. It is for another thread, unless the window is closing.
    pub fn last_write(mut self, choices: &Choices) -> impl FnOnce() -> Result<()> + use<> {
        let write = self.next_write(choices);
        move || {
            let earlier = self.writing.and_then(Job::wait).unwrap_or(Ok(()));
            write.map_or(earlier, |write| write())
        }
    }

    fn next_write(&mut self, choices: &Choices) -> Option<impl FnOnce() -> Result<()> + use<>> {
        if self.saved.as_ref().map_or(*choices == Choices::default(), |saved| saved == choices) {
            return None;
        }
        self.saved = Some(choices.clone());
        let model = Some(self.model.clone()).filter(|path| path.to_str().is_some());
        let (file, document) = (
            self.file.clone(),
            Document { model, choices: choices.clone(), ..Document::default() },
        );
        Some(move || {
            files::create_folder(file.parent().unwrap_or(&file))?;
            document.save(&file)
        })
    }
}
