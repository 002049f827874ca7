//! A recording as one file: a zip archive of `recording.json`, the tensors and the pictures.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, Write};
use std::path::Path;

use serde_json::{Value, json};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::Recording;
use super::program::MOST_BYTES;
use crate::error::{Error, ErrorKind, Result};
use crate::util::{files, writing};

const INDEX: &str = "recording.json";
const KIND: &str = "enginescope-recording";
const VERSION: u64 = 1;

impl Recording {
    pub const USUAL_NAME: &str = "program.recording";

    pub fn recognizes(path: &Path) -> bool {
        let archive = || ZipArchive::new(File::open(path).ok()?).ok();
        files::has_ending(path, &["recording"])
            || path.is_file() && archive().is_some_and(|own| own.index_for_name(INDEX).is_some())
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let index = json!({"kind": KIND, "version": VERSION, "recording": self});
        writing::write(path, |file| {
            // The archive needs to seek, which a pipe cannot.
            let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
            let options = SimpleFileOptions::default().compression_level(Some(1));
            archive.start_file(INDEX, options)?;
            serde_json::to_writer_pretty(&mut archive, &index)?;
            for (name, bytes) in &self.files {
                archive.start_file(name, options)?;
                archive.write_all(bytes)?;
            }
            file.write_all(archive.finish()?.get_ref())
        })
    }

    pub fn load(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|error| Error::unreadable(path, &error))?;
        Self::read(BufReader::new(file)).map_err(|why| {
            Error::new(
                ErrorKind::Format,
                format!("{} cannot be opened as a recording: {why}.", path.display()),
                "Get the whole file again, or record the program anew.",
            )
        })
    }

    fn read(file: impl Read + Seek) -> io::Result<Self> {
        let mut archive = ZipArchive::new(file)?;
        let mut files = BTreeMap::new();
        let mut room = 3 * MOST_BYTES as u64;
        for name in Vec::from_iter(archive.file_names().flatten().map(|name| name.to_string())) {
            let mut bytes = Vec::new();
            room -= archive.by_name(&name)?.take(room).read_to_end(&mut bytes)? as u64;
            files.insert(name, bytes);
        }
        let index = files.remove(INDEX).ok_or_else(|| io::Error::other("it has no index"))?;
        if room == 0 {
            return Err(io::Error::other("it is larger than any recording"));
        }
        Self::of_index(&index, files)
    }

    pub fn of_index(index: &[u8], files: BTreeMap<String, Vec<u8>>) -> io::Result<Self> {
        let mut index: Value = serde_json::from_slice(index)?;
        if index["kind"] != KIND || index["version"] != VERSION {
            return Err(io::Error::other(
                "it is from a newer enginescope, or from another program",
            ));
        }
        let recording = Self { files, ..serde_json::from_value(index["recording"].take())? };
        recording.recipe.check().map_err(io::Error::other)?;
        for model in &recording.models {
            model.recipe.check().map_err(io::Error::other)?;
        }
        let is_sound = recording.runs.iter().all(|run| run.model < recording.models.len());
        is_sound.then_some(recording).ok_or_else(|| io::Error::other("it is damaged"))
    }
}
