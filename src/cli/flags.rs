//! Flags that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::output::{self, Failure};
use crate::backend::BackendOptions;
use crate::error::{Error, Result};
use crate::import::Imported;
use crate::model::ModelSource;
use crate::postprocess::{DecodingEdits, Labels};
use crate::preprocess::{InputSource, PictureSource, PicturesFound, RecipeEdits};
use crate::session::{Host, Settings};
use crate::util::text;
use crate::worker::Launcher;

#[derive(clap::Args)]
#[command(next_help_heading = "Recipe")]
pub struct RecipeFlags {
    /// A saved recipe, or a file of Hugging Face, timm, DeepStream or Ultralytics; flags override it
    #[arg(long, value_name = "FILE")]
    recipe: Vec<PathBuf>,
    #[command(flatten)]
    edits: RecipeEdits,
    /// A further input: numbers with commas, a .npy file, a picture, noise:SEED, picture-hw,
    /// picture-wh, fed-hw, fed-wh or scale-hw
    #[arg(long = "input", value_name = "NAME=VALUE", value_parser = named_source)]
    inputs: Vec<(String, InputSource)>,
}

fn named_source(text: &str) -> Result<(String, InputSource), String> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE, such as size=480,640")?;
    Ok((name.to_owned(), value.parse()?))
}

impl RecipeFlags {
    /// With the labels that the recipe's file names, if it names some that can be read.
    pub fn resolve(&self) -> Result<(RecipeEdits, Option<Labels>), Failure> {
        if self.recipe.len() > 1 {
            return Err(Failure::Usage("only compare takes --recipe more than once".into()));
        }
        self.resolve_each().map(|(mut recipes, labels)| (recipes.pop().unwrap_or_default(), labels))
    }

    /// One recipe for each file, or just the flags if there is none.
    pub fn resolve_each(&self) -> Result<(Vec<RecipeEdits>, Option<Labels>), Failure> {
        self.edits.check().map_err(|why| Failure::Usage(format!("--{why}")))?;
        let mut files =
            self.recipe.iter().map(|path| Imported::load(path)).collect::<Result<Vec<_>>>()?;
        files
            .iter()
            .filter_map(Imported::notice)
            .for_each(|notice| output::note(&format!("note: {notice}")));
        files.resize_with(files.len().max(1), Imported::default);
        let flags =
            RecipeEdits { input: self.inputs.iter().cloned().collect(), ..self.edits.clone() };
        Ok((
            files.iter().map(|file| file.edits.with(&flags)).collect(),
            files.into_iter().find_map(|file| file.labels),
        ))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct DecodingFlags {
    #[command(flatten)]
    pub edits: DecodingEdits,
    /// Class names: a list, CSV, JSON or YAML [default: the model's own, or those beside it]
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
}

impl DecodingFlags {
    pub fn labels(&self) -> Result<Option<Labels>> {
        self.labels.as_deref().map(Labels::load).transpose()
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Where the model runs")]
pub struct HostFlags {
    #[command(flatten)]
    options: BackendOptions,
    /// A command that starts a worker elsewhere, such as 'ssh jetson enginescope worker'
    #[arg(long, value_name = "COMMAND")]
    remote: Option<String>,
}

impl HostFlags {
    pub fn host(&self) -> Result<Host> {
        let program = std::env::current_exe().map_err(Error::internal)?;
        let settings = Settings::usual_folder().map(|folder| Settings::load(&folder)).transpose();
        let settings =
            settings.inspect_err(|error| output::note(&format!("note: {error}"))).ok().flatten();
        let options = BackendOptions {
            folders: settings.unwrap_or_default().runtime_folders,
            ..self.options.clone()
        };
        Ok(Host { launcher: Launcher { program, remote: self.remote.clone() }, options })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Where the model runs")]
pub struct BatchFlags {
    /// Pictures in one run [default: as many as the model's limit allows; for bench, the least]
    #[arg(long, value_name = "N", value_parser = |text: &str| text.parse::<NonZeroUsize>().map_err(|_| "write a whole number, 1 or more"))]
    pub batch: Option<NonZeroUsize>,
    /// The optimization profile to use [default: one that fits]
    #[arg(long, value_name = "N")]
    pub use_profile: Option<usize>,
}

/// The pictures, and whether every argument gave some.
pub fn find_pictures(
    model: &ModelSource,
    arguments: &[PathBuf],
) -> Result<(Vec<PictureSource>, bool), Failure> {
    let arguments = match (model, arguments) {
        (ModelSource::Sample(_), []) => &[model.to_string().into()][..],
        (_, []) => {
            return Err(Failure::Usage(
                "name at least one picture or folder after the model".into(),
            ));
        }
        (_, arguments) => arguments,
    };
    let mut found = PicturesFound::default();
    let failures =
        arguments.iter().filter_map(|path| found.add(path).err()).inspect(output::report).count();
    if found.passed_over > 0 {
        output::note(&format!(
            "note: Passed over {} with no picture.",
            text::counted(found.passed_over, "file")
        ));
    }
    Ok((found.pictures, failures == 0))
}
