use std::path::PathBuf;

use serde_json::json;

use super::flags::{self, DecodingFlags, HostFlags, OverwriteFlag, RecipeFlags};
use super::output::{self, Failure, Status};
use super::progress;
use crate::export::{self, Target};
use crate::model::ModelSource;
use crate::preprocess::{Picture, PictureSource};
use crate::session::{Choices, Preprocessor, Setup};
use crate::util::files;

#[derive(clap::Args)]
pub struct Export {
    /// A TensorRT engine, an ONNX file, or sample:classes, sample:mask or sample:image
    model: ModelSource,
    /// The picture to guess the decoding from, and to measure stand-ins on [default: a sample
    /// photo]
    picture: Option<PathBuf>,
    /// What to write
    #[arg(long, value_name = "TARGET")]
    to: Target,
    /// The file to write, with any that it names beside it [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    overwrite: OverwriteFlag,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recipe: RecipeFlags,
    #[command(flatten)]
    decoding: DecodingFlags,
    #[command(flatten)]
    host: HostFlags,
}

impl Export {
    pub fn execute(self) -> Result<Status, Failure> {
        let choices = self.decoding.added_to(self.recipe.choices()?)?;
        let guard = self.overwrite.guard(&self.recipe, &choices);
        let guard = guard.with_models([&self.model]).with_files(&self.picture);
        if let Some(path) = &self.out {
            guard.check(path, self.to.file_name())?;
        }
        let export = self.export(&choices)?;
        if let Some(path) = &self.out {
            guard.check_each(export.companion_paths(path))?;
            export.save(path)?;
        }
        let companions: Vec<_> = export.companions.iter().map(|(name, _)| name.as_str()).collect();
        if self.json {
            let file = self.out.as_ref().map(|path| path.to_string_lossy());
            output::print_json(&json!({
                "target": self.to,
                "file": file,
                "text": export.text,
                "caveats": export.caveats,
                "companions": companions,
            }))?;
        } else if self.out.is_none() {
            output::print(export.text.trim_end())?;
        }
        for caveat in &export.caveats {
            output::note(&format!("note: {caveat}"));
        }
        if !companions.is_empty() {
            let how = if self.out.is_some() {
                "Saved beside it"
            } else {
                "With -o FILE, this is saved beside it"
            };
            output::note(&format!("note: {how}: {}.", companions.join(", ")));
        }
        Ok(Status::Done)
    }

    fn export(&self, choices: &Choices) -> Result<export::Export, Failure> {
        let host = self.host.host()?;
        let cancel = progress::watched();
        if self.to == Target::Recipe {
            let preprocessor = Preprocessor::new(&host.describe(&self.model, &cancel)?, choices)?;
            note_unverified(&preprocessor);
            return Ok(export::Export::of_recipe(&preprocessor.recipe)?);
        }
        let given = self.picture.as_deref().map(flags::one_picture);
        let source = given.unwrap_or_else(|| PictureSource::usual_for(&self.model));
        let picture = Picture::decode(&source)?;
        let picture = if self.picture.is_some() { picture } else { picture.whole() };
        let setup = Setup::new(&flags::open(&host, &self.model, &cancel)?, choices)?;
        flags::note_unused(&[&setup.preprocessor.recipe]);
        note_unverified(&setup.preprocessor);
        let outcome = setup.run(&picture, None, &cancel)?;
        let stem = files::stem_of(self.out.as_deref().unwrap_or(self.to.file_name().as_ref()));
        Ok(setup.export(self.to, &source, &picture, &outcome, &stem)?)
    }
}

/// An export makes a default look like a choice.
fn note_unverified(preprocessor: &Preprocessor) {
    if let Some(advice) = flags::unverified_advice(preprocessor) {
        output::note(&format!("note: {advice}"));
    }
}
