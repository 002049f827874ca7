//! Each model's choices, saved as they change, so that they come back however the window ended.

use std::path::{Path, PathBuf};

use super::{Job, Jobs};
use crate::error::{Error, Result};
use crate::model::ModelSource;
use crate::session::{Choices, Document, save};
use crate::util::{text, writing};

pub struct Remembered {
    file: PathBuf,
    model: PathBuf,
    /// This window's choices as of its last write. Only what has changed since is written next.
    saved: Option<Choices>,
    writing: Option<Job<()>>,
    /// Why the labels could not be read again from their file.
    pub label_error: Option<Error>,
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
        let mut remembered = Self { file, model, saved: None, writing: None, label_error: None };
        if remembered.file.exists() {
            let document = Document::load(&remembered.file)?;
            remembered.saved = Some(document.choices);
            remembered.label_error = document.label_error;
        }
        Ok(remembered)
    }

    pub fn choices(&self) -> Option<&Choices> {
        self.saved.as_ref()
    }

    /// Takes these choices as saved, so that opening a session does not replace the model's own.
    pub fn start_from(&mut self, choices: &Choices) {
        self.saved = Some(choices.clone());
    }

    /// Call this every frame. It fails when a write has.
    pub fn follow(&mut self, jobs: &Jobs, choices: &Choices) -> Result<()> {
        let ended = Job::take_finished(&mut self.writing);
        if self.writing.is_none() {
            self.writing = self.next_write(choices).map(|write| jobs.spawn(|_| write()));
        }
        ended.unwrap_or(Ok(()))
    }

    /// The last write, which waits its turn, and so is for another thread.
    pub fn last_write(mut self, choices: &Choices) -> impl FnOnce() -> Result<()> + use<> {
        let write = self.next_write(choices);
        move || {
            let earlier = self.writing.map_or(Ok(()), Job::wait);
            write.map_or(earlier, |write| write())
        }
    }

    fn next_write(&mut self, choices: &Choices) -> Option<impl FnOnce() -> Result<()> + use<>> {
        if self.saved.as_ref().map_or(*choices == Choices::default(), |saved| saved == choices) {
            return None;
        }
        let before = self.saved.replace(choices.clone()).unwrap_or_default();
        let model = Some(self.model.clone()).filter(|path| path.to_str().is_some());
        let file = self.file.clone();
        let mut choices = choices.clone();
        Some(move || {
            let _lock = writing::lock(&file.with_file_name(".lock"))?;
            if file.exists() {
                // Another window may have saved its own changes meanwhile.
                choices = Document::load(&file)?.choices.with_changes(&before, &choices);
            }
            Document { model, choices, ..Document::default() }.save(&file)
        })
    }
}
