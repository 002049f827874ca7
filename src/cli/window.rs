use std::ffi::OsString;
use std::num::NonZeroUsize;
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
    /// The right answers: COCO's JSON, YOLO's data.yaml or text files, VOC's XML, a CSV of names
    /// and classes, or a folder of masks or of folders named for classes
    #[arg(long, value_name = "PATH")]
    truth: Option<PathBuf>,
    /// Of a video, take only each Nth frame
    #[arg(long, value_name = "N")]
    every: Option<NonZeroUsize>,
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
            truth: self.truth,
            every: self.every,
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
