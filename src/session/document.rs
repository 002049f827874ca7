//! Saved sessions. They only name files: opening one loads no library and starts no command.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Choices, Page};
use crate::backend::Backend;
use crate::error::{Error, ErrorKind, Result};
use crate::postprocess::{Labels, OverlayStyle};
use crate::preprocess::InputSource;
use crate::util::{files, writing};

/// Version 2 only adds keys and values, so version 1 is read as it is.
const VERSION: i64 = 2;
const KIND: &str = "enginescope-session";
const ENDING: &str = "enginescope";

/// In memory its paths hold from any folder. In the file they are relative to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Document {
    /// Models and pictures are named as on the command line, so they may be samples.
    pub model: Option<PathBuf>,
    pub against: Option<PathBuf>,
    /// What runs the `against` model, if that was chosen.
    pub against_backend: Option<Backend>,
    /// A truth of any kind, under the key that masks have.
    #[serde(rename = "true-masks")]
    pub truth: Option<PathBuf>,
    pub tensor: Option<PathBuf>,
    pub page: Option<Page>,
    pub selected: usize,
    pub pictures: Vec<PathBuf>,
    pub mask: OverlayStyle,
    pub choices: Choices,
    /// Why the labels' file could not be read again, so that the saved names stand in for it.
    #[serde(skip)]
    pub label_error: Option<Error>,
}

impl Document {
    pub fn recognizes(path: &Path) -> bool {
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
                "Fix it in a text editor, or open it with the enginescope that saved it.",
            )
        })?;
        let folder = folder_of(path);
        document.change_paths(|own| files::without_detours(&folder.join(own)));
        document.label_error = document.refresh_labels().err();
        Ok(document)
    }

    /// The names are saved too, for a machine that lacks their file. Where it is there, it wins.
    fn refresh_labels(&mut self) -> Result<()> {
        let Some(labels) = &mut self.choices.labels else { return Ok(()) };
        if let Some(file) = labels.file.as_ref().filter(|file| file.exists()) {
            *labels = Labels::load(file).map_err(|mut error| {
                error.cause += " The names that it had before are used.";
                error
            })?;
        }
        Ok(())
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let mut fields: toml::Table =
            text.parse().map_err(|error| files::describe_toml_error(text, &error))?;
        if fields.remove("kind").as_ref().and_then(toml::Value::as_str) != Some(KIND) {
            return Err(format!("its kind should be \"{KIND}\""));
        }
        match fields.remove("version").and_then(|version| version.as_integer()) {
            Some(1..=VERSION) => {}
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
        writing::write(path, |file| {
            file.write_all(text.as_bytes())?;
            file.flush()?;
            // So that a power cut cannot leave an empty file. A pipe refuses, and needs none.
            file.get_ref().sync_data().or_else(|error| {
                if error.kind() == std::io::ErrorKind::InvalidInput { Ok(()) } else { Err(error) }
            })
        })
    }

    fn change_paths(&mut self, change: impl Fn(&Path) -> PathBuf) {
        let change = |path: &mut PathBuf| {
            let is_file = !["sample:", "remote:"]
                .iter()
                .any(|prefix| path.to_string_lossy().starts_with(prefix));
            if is_file {
                *path = change(path);
            }
        };
        let labels = self.choices.labels.as_mut().and_then(|labels| labels.file.as_mut());
        let singles = [&mut self.model, &mut self.against, &mut self.truth, &mut self.tensor];
        for path in singles.into_iter().flatten().chain(&mut self.pictures).chain(labels) {
            change(path);
        }
        for source in self.choices.recipes_mut().flat_map(|recipe| recipe.input.values_mut()) {
            if let InputSource::File(path, _) = source {
                change(path);
            }
        }
    }
}

/// The folder has its links resolved, since `..` from a linked folder leads elsewhere than it seems
/// to.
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
        let migrated = text.replace("version = 1", "version = 2");
        assert_eq!(
            written.parse::<toml::Table>().unwrap(),
            migrated.parse::<toml::Table>().unwrap()
        );
    }
}
