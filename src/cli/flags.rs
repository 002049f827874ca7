//! Flags that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::output::{self, Failure};
use crate::backend::BackendOptions;
use crate::error::{Error, Result};
use crate::import::Imported;
use crate::model::ModelSource;
use crate::postprocess::{DecodingEdits, Labels};
use crate::preprocess::video::{self, Frame};
use crate::preprocess::{InputSource, Picture, PictureSource, PicturesFound, Recipe, RecipeEdits};
use crate::session::{Choices, Guard, Host, Model, Preprocessor, Settings, Truth};
use crate::util::Shared;
use crate::util::writing::Identity;
use crate::worker::{Cancel, Launcher};

#[derive(clap::Args)]
#[command(next_help_heading = "Recipe")]
pub struct RecipeFlags {
    /// A saved recipe, or a file of Hugging Face, timm, DeepStream, Ultralytics, PaddleDetection or
    /// MMDeploy; flags override it
    #[arg(long, value_name = "FILE")]
    recipe: Vec<PathBuf>,
    #[command(flatten)]
    edits: RecipeEdits,
    /// An extra input: numbers with commas, a .npy or raw file, a picture, noise:SEED,
    /// picture-hw, picture-wh, fed-hw, fed-wh or scale-hw
    #[arg(long = "input", value_name = "NAME=VALUE", value_parser = named_source)]
    inputs: Vec<(String, InputSource)>,
}

fn named_source(text: &str) -> Result<(String, InputSource), String> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE, such as size=480,640")?;
    Ok((name.to_owned(), value.parse()?))
}

impl RecipeFlags {
    /// The recipe, and the labels if its file names some that can be read.
    pub fn choices(&self) -> Result<Choices, Failure> {
        if self.recipe.len() > 1 {
            return Err(Failure::Usage(
                "only compare and score take --recipe more than once".into(),
            ));
        }
        Ok(self.choices_and_recipes()?.0)
    }

    /// The choices have the first of the recipes, of which there is one for each file.
    pub fn choices_and_recipes(&self) -> Result<(Choices, Vec<RecipeEdits>), Failure> {
        self.edits.check().map_err(|why| Failure::Usage(format!("--{why}")))?;
        let flags =
            RecipeEdits { input: self.inputs.iter().cloned().collect(), ..self.edits.clone() };
        let mut recipes = Vec::new();
        let mut labels = None;
        for path in &self.recipe {
            let file = Imported::load(path)?;
            if let Some(notice) = file.notice() {
                output::note(&format!("note: {notice}"));
            }
            recipes.push(file.edits.with(&flags));
            labels = labels.or(file.labels);
        }
        if recipes.is_empty() {
            recipes.push(flags);
        }
        Ok((Choices { recipe: recipes[0].clone(), labels, ..Choices::default() }, recipes))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Decoding")]
pub struct DecodingFlags {
    #[command(flatten)]
    edits: DecodingEdits,
    /// Class names: a list, CSV, JSON, YAML or pbtxt file, or builtin:imagenet, builtin:coco,
    /// builtin:voc or builtin:cityscapes [default: the model's own, or those beside it]
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
}

impl DecodingFlags {
    pub fn added_to(&self, choices: Choices) -> Result<Choices> {
        let labels = self.labels.as_deref().map(Labels::named).transpose()?;
        Ok(choices.with(&Choices { decoding: self.edits.clone(), labels, ..Choices::default() }))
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
    #[arg(long, value_name = "N", value_parser = batch_size)]
    batch: Option<NonZeroUsize>,
    /// The optimization profile to use [default: one that fits]
    #[arg(long, value_name = "N")]
    use_profile: Option<usize>,
}

fn batch_size(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "write a whole number, 1 or more")
}

impl BatchFlags {
    pub fn added_to(&self, choices: Choices) -> Choices {
        Choices { profile: self.use_profile, batch: self.batch.map(NonZeroUsize::get), ..choices }
    }
}

#[derive(clap::Args)]
pub struct OverwriteFlag {
    /// Let an output replace a model, or a picture beside the inputs. No input is ever replaced
    #[arg(long)]
    overwrite: bool,
}

impl OverwriteFlag {
    /// A guard for the files that these flags and choices name.
    pub fn guard(&self, recipe: &RecipeFlags, choices: &Choices) -> Guard {
        self.bare_guard().with_files(&recipe.recipe).with_choices(choices)
    }

    pub fn bare_guard(&self) -> Guard {
        Guard::new(self.overwrite)
    }
}

pub fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|value: &f64| *value >= 0.0 && value.is_finite())
        .ok_or("write a number, such as 0.001")
}

/// Opens a model, and passes on what its runtime has to say.
pub fn open(host: &Host, source: &ModelSource, cancel: &Cancel) -> Result<Shared<Model>> {
    let model = host.open(source, cancel)?;
    for notice in &model.loaded.notices {
        output::note(&format!("note: {notice}"));
    }
    Ok(Shared::new(model))
}

/// Tells of each choice that has no effect in any of these recipes.
pub fn note_unused(recipes: &[&Recipe]) {
    let unused = |recipe: &Recipe| {
        Vec::from_iter(recipe.unused_rule().into_iter().chain(recipe.unused_by_fit()))
    };
    for sentence in unused(recipes[0]) {
        if recipes.iter().all(|recipe| unused(recipe).contains(&sentence)) {
            output::note(&format!("note: {sentence}"));
        }
    }
}

/// The truth at a path, or else that of the pictures' folders.
pub fn load_truth(path: Option<&Path>, pictures: &[PictureSource]) -> Result<Truth> {
    let truth = path.map_or(Ok(Truth::default()), Truth::load)?.about(pictures);
    truth.error.clone().map_or(Ok(truth), Err)
}

/// The picture of a command that takes only one. Of a video, that is the first frame.
pub fn one_picture(argument: &Path) -> PictureSource {
    if !video::recognizes(argument) || Picture::recognizes(argument) {
        return PictureSource::named(argument);
    }
    let name = argument.display();
    output::note(&format!(
        "note: This takes frame 0 of the video. To take another, write {name}#12."
    ));
    PictureSource::Frame(Frame::first_of(argument))
}

#[derive(clap::Args)]
pub struct PictureFlags {
    /// Pictures, videos, and folders of them [default for a sample: its own]
    #[arg(value_name = "PICTURE|FOLDER")]
    pictures: Vec<PathBuf>,
    /// Of a video, take only each Nth frame
    #[arg(long, value_name = "N")]
    every: Option<NonZeroUsize>,
}

impl PictureFlags {
    /// The pictures, and why others were not found, which has been reported.
    pub fn find(
        &self,
        model: &ModelSource,
        results_folder: Option<&Path>,
    ) -> Result<(Vec<PictureSource>, Vec<Error>), Failure> {
        let arguments = match (model, &self.pictures[..]) {
            (ModelSource::Sample(_), []) => &[model.to_string().into()][..],
            (_, []) => {
                return Err(Failure::Usage(
                    "name at least one picture or folder after the model".into(),
                ));
            }
            (_, arguments) => arguments,
        };
        let results_folder = results_folder.and_then(Identity::of);
        let mut found =
            PicturesFound { results_folder, every: self.every, ..PicturesFound::default() };
        let mut failures =
            Vec::from_iter(arguments.iter().filter_map(|path| found.add(path).err()));
        failures.append(&mut found.unreadable);
        for error in &failures {
            output::report(error);
        }
        for remark in found.remarks() {
            output::note(&format!("note: {remark}"));
        }
        Ok((found.pictures, failures))
    }
}

/// Names the parts of the recipe that are only defaults, and the flags that would settle them.
pub fn unverified_advice(preprocessor: &Preprocessor) -> Option<String> {
    let sentence = preprocessor.unverified_sentence()?;
    Some(format!(
        "{sentence} The results may be wrong. Give flags or --recipe, or check with: \
         enginescope find"
    ))
}
