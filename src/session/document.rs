//! Saved sessions. They only name files: opening one loads no library and starts no command.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Choices;
use crate::error::{Error, ErrorKind, Result};
use crate::postprocess::paint::MaskStyle;
use crate::preprocess::InputSource;
use crate::util::files;

const VERSION: i64 = 1;
const KIND: &str = "enginescope-session";
const ENDING: &str = "enginescope";

/// In memory its paths hold from any folder. In the file they are relative to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Document {
    /// Models and pictures are named as on the command line, so they may be samples.
    pub model: Option<PathBuf>,
    pub against: Option<PathBuf>,
    pub true_masks: Option<PathBuf>,
    pub tensor: Option<PathBuf>,
    pub selected: usize,
    pub pictures: Vec<PathBuf>,
    pub mask: MaskStyle,
    pub choices: Choices,
}

impl Document {
    pub fn is_meant(path: &Path) -> bool {
        let names_its_kind =
            |start: Vec<u8>| String::from_utf8_lossy(&start).contains(&format!("\"{KIND}\""));
        files::has_ending(path, &[ENDING]) || files::read_start(path, 256).is_ok_and(names_its_kind)
    }

    pub fn load(path: &Path) -> Result<Self> {
        let mut document = Self::parse(&files::read_text(path, "a session")?).map_err(|why| {
            Error::new(
                ErrorKind::Format,
                format!(
                    "{} cannot be opened as a session: {why}. It is left as it is.",
                    path.display()
                ),
                "Mend it in a text editor, or open it with the enginescope that saved it.",
            )
        })?;
        let folder = folder_of(path);
        document.change_paths(|own| files::without_detours(&folder.join(own)));
        Ok(document)
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let mut fields: toml::Table =
            text.parse().map_err(|error| files::toml_fault(text, &error))?;
        if fields.remove("kind").as_ref().and_then(toml::Value::as_str) != Some(KIND) {
            return Err(format!("its kind should be \"{KIND}\""));
        }
        match fields.remove("version").and_then(|version| version.as_integer()) {
            Some(VERSION) => {}
            Some(newer) if newer > VERSION => {
                return Err(format!("it has format version {newer}, from a newer enginescope"));
            }
            _ => return Err(format!("its version should be {VERSION}")),
        }
        let document: Self = fields
            .try_into()
            .map_err(|error: toml::de::Error| error.to_string().trim().replace('\n', " "))?;
        document.choices.check()?;
        if !(0.0..=1.0).contains(&document.mask.opacity) {
            return Err("opacity must be between 0 and 1".into());
        }
        Ok(document)
    }

    pub fn to_toml(&self) -> Result<String, toml::ser::Error> {
        Ok(format!("kind = \"{KIND}\"\nversion = {VERSION}\n{}", toml::to_string_pretty(self)?))
    }

    pub fn save(mut self, path: &Path) -> Result<()> {
        let folder = folder_of(path);
        self.change_paths(|own| {
            let own = folder_of(own).join(own.file_name().unwrap_or_default());
            let relative = pathdiff::diff_paths(&own, &folder).unwrap_or(own);
            // A bare name such as `1` or `noise:1` would be read back as something else.
            if files::stays_inside(&relative.to_string_lossy()) {
                Path::new(".").join(relative)
            } else {
                relative
            }
        });
        let text = self.to_toml().map_err(|error| {
            Error::new(
                ErrorKind::Format,
                format!("Cannot save {}: {error}.", path.display()),
                "Rename any file whose name is not Unicode.",
            )
        })?;
        files::write_atomically(path, |file| {
            file.write_all(text.as_bytes())?;
            file.flush()?;
            // So that a power cut cannot leave an empty file. A pipe refuses, and needs none.
            file.get_ref().sync_data().or_else(|error| {
                if error.kind() == std::io::ErrorKind::InvalidInput { Ok(()) } else { Err(error) }
            })
        })
    }

    fn change_paths(&mut self, change: impl Fn(&Path) -> PathBuf) {
        let inputs = self.choices.recipes_mut().flat_map(|recipe| recipe.input.values_mut());
        let inputs = inputs.filter_map(|source| {
            if let InputSource::File(path, _) = source { Some(path) } else { None }
        });
        let singles = [&mut self.model, &mut self.against, &mut self.true_masks, &mut self.tensor]
            .into_iter()
            .flatten();
        let is_file = |path: &&mut PathBuf| {
            !["sample:", "remote:"].iter().any(|prefix| path.to_string_lossy().starts_with(prefix))
        };
        singles
            .chain(&mut self.pictures)
            .chain(inputs)
            .filter(is_file)
            .for_each(|path| *path = change(path));
    }
}

/// With links resolved, since `..` from a linked folder leads elsewhere than it seems to.
fn folder_of(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(&path);
    folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_is_read_whole() {
        let text = include_str!("../../tests/fixtures/formats/session-1.enginescope");
        let written = Document::parse(text).unwrap().to_toml().unwrap();
        assert_eq!(written.parse::<toml::Table>().unwrap(), text.parse::<toml::Table>().unwrap());
    }
}
