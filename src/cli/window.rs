use std::ffi::OsString;

use std::path::PathBuf;

use clap::Parser;

use super::flags::{BatchFlags, DecodingFlags, HostFlags, RecipeFlags};
use super::output::{Failure, Status};
use crate::session::Settings;
use crate::ui::{self, Launch};

#[derive(clap::Args)]
pub struct Window {
    /// A model, and pictures or folders of them, to open in the window
    #[arg(value_name = "MODEL|PICTURE|FOLDER")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    recipe: RecipeFlags,
    #[command(flatten)]
    decoding: DecodingFlags,
    #[command(flatten)]
    batch: BatchFlags,
    #[command(flatten)]
    host: HostFlags,
}

impl Window {
    pub fn execute(self) -> Result<Status, Failure> {
        ui::run(self.launch()?)?;
        Ok(Status::Done)
    }

    fn launch(self) -> Result<Launch, Failure> {
        Ok(Launch {
            flags: self.batch.added_to(self.decoding.added_to(self.recipe.choices()?)?),
            paths: self.paths,
            host: self.host.host()?,
            settings_folder: Settings::usual_folder(),
            has_desktop_dialogs: true,
        })
    }
}

/// What a whole command line would open, if it is a valid one.
pub fn launch_for(arguments: impl IntoIterator<Item = OsString>) -> Option<Launch> {
    super::Arguments::try_parse_from(arguments).ok()?.window.launch().ok()
}
