//! Flags that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::output::Failure;
use crate::backend::BackendOptions;
use crate::error::{Error, Result};
use crate::prepare::RecipeEdits;
use crate::read::{Labels, ReadingEdits};
use crate::session::Host;
use crate::worker::Launcher;

#[derive(clap::Args)]
#[command(next_help_heading = "Recipe")]
pub struct RecipeFlags {
    /// A saved recipe; flags override it
    #[arg(long, value_name = "FILE")]
    recipe: Option<PathBuf>,
    #[command(flatten)]
    edits: RecipeEdits,
}

impl RecipeFlags {
    pub fn edits(&self) -> Result<RecipeEdits, Failure> {
        self.edits.check().map_err(|why| Failure::Usage(format!("--{why}")))?;
        let saved = self.recipe.as_deref().map(RecipeEdits::load).transpose()?;
        Ok(saved.unwrap_or_default().with(&self.edits))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct ReadingFlags {
    #[command(flatten)]
    pub edits: ReadingEdits,
    /// Class names, one a line [default: those in the model's metadata]
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
}

impl ReadingFlags {
    pub fn labels(&self) -> Result<Option<Labels>> {
        self.labels.as_deref().map(Labels::load).transpose()
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Where the model runs")]
pub struct HostFlags {
    #[command(flatten)]
    options: BackendOptions,
}

impl HostFlags {
    pub fn host(&self) -> Result<Host> {
        let program = std::env::current_exe().map_err(Error::internal)?;
        Ok(Host { launcher: Launcher { program }, options: self.options.clone() })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Where the model runs")]
pub struct BatchFlags {
    /// Pictures in one run [default: as many as the model's limit allows]
    #[arg(long, value_name = "N")]
    pub batch: Option<NonZeroUsize>,
    /// The optimization profile to use [default: one that fits]
    #[arg(long, value_name = "N")]
    pub use_profile: Option<usize>,
}
