//! What is remembered between launches.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};
use crate::util::choice::choice;
use crate::util::{files, writing};

const FILE_NAME: &str = "settings.toml";
const VERSION: i64 = 1;
const RECENT_MODELS: usize = 8;

choice! {
    Theme {
        /// Light or dark, as the desktop is
        System = ("system", "System"),
        /// Always light
        Light = ("light", "Light"),
        /// Always dark
        Dark = ("dark", "Dark"),
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Settings {
    pub theme: Theme,
    /// The newest is first.
    pub recent_models: Vec<PathBuf>,
    /// These are searched for runtimes before the usual places, by the commands too.
    pub runtime_folders: Vec<PathBuf>,
    /// It is offered again, but never run unasked.
    pub last_remote_command: String,
}

impl Settings {
    pub fn usual_folder() -> Option<PathBuf> {
        directories::ProjectDirs::from("", "", "enginescope")
            .map(|folders| folders.config_dir().to_owned())
    }

    /// The defaults if there is no file yet.
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        if !path.exists() {
            return Ok(Self::default());
        }
        let unusable = |why: &str, next_step| {
            let path = path.display();
            Error::new(
                ErrorKind::Format,
                format!("{path} {why}. It is left as it is, and no settings are saved."),
                next_step,
            )
        };
        let damaged = |error: toml::de::Error| {
            unusable(&format!("is damaged: {}", error.message()), "Fix it or delete it.")
        };
        let fields: toml::Table = files::read_text(&path, "settings")?.parse().map_err(damaged)?;
        if fields.get("version").and_then(toml::Value::as_integer) > Some(VERSION) {
            return Err(unusable(
                "is from a newer enginescope",
                "Update enginescope, or delete it.",
            ));
        }
        fields.try_into().map_err(damaged)
    }

    /// Changes the file as it is now, so that what another window has saved is kept.
    pub fn change_saved(folder: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        let _lock = writing::lock(&folder.join("settings.lock"))?;
        let mut settings = Self::load(folder)?;
        change(&mut settings);
        let fields = toml::to_string_pretty(&settings).map_err(Error::internal)?;
        writing::write(&folder.join(FILE_NAME), |file| {
            write!(file, "version = {VERSION}\n{fields}")
        })
    }

    pub fn remember_model(&mut self, path: &Path) {
        // TOML holds only Unicode.
        if path.to_str().is_some() {
            self.recent_models.retain(|recent| recent != path);
            self.recent_models.insert(0, path.to_owned());
            self.recent_models.truncate(RECENT_MODELS);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, thread};

    use super::*;

    #[test]
    fn windows_that_save_at_once_keep_each_others_changes() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        thread::scope(|scope| {
            for window in 0..RECENT_MODELS {
                let remember =
                    move |own: &mut Settings| own.remember_model(window.to_string().as_ref());
                scope.spawn(move || Settings::change_saved(folder, remember).unwrap());
            }
        });
        assert_eq!(Settings::load(folder).unwrap().recent_models.len(), RECENT_MODELS);
    }

    #[test]
    fn a_damaged_or_newer_file_is_reported_and_left_untouched() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(FILE_NAME);
        for (text, expected) in [("theme = [", "damaged"), ("version = 2\ntheme = 7", "newer")] {
            fs::write(&path, text).unwrap();
            let error =
                Settings::change_saved(folder.path(), |own| own.theme = Theme::Dark).unwrap_err();
            assert!(error.cause.contains(expected), "{error}");
            assert_eq!(fs::read_to_string(&path).unwrap(), text);
        }
    }
}
