use std::path::PathBuf;

use serde_json::json;

use super::flags::{DecodingFlags, HostFlags, RecipeFlags};
use super::output::{self, Failure, Status};
use crate::export::{self, Target};
use crate::model::ModelSource;
use crate::preprocess::{Picture, PictureSource};
use crate::session::Preprocessor;
use crate::util::files;
use crate::worker::Cancel;

#[derive(clap::Args)]
pub struct Export {
    /// A TensorRT engine, an ONNX file, or sample:classes, sample:mask or sample:image
    model: ModelSource,
    /// The picture to guess the reading from, and to measure stand-ins on [default: a sample photo]
    picture: Option<PathBuf>,
    /// What to write
    #[arg(long, value_name = "TARGET")]
    to: Target,
    /// The file to write, with any that it names beside it [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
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
        let export = self.export()?;
        self.out.iter().try_for_each(|path| export.save(path))?;
        let companions: Vec<_> = export.companions.iter().map(|(name, _)| name.as_str()).collect();
        if self.json {
            let file = self.out.as_ref().map(|path| path.to_string_lossy());
            output::print_json(
                &json!({"target": self.to, "file": file, "text": export.text, "caveats": export.caveats, "companions": companions}),
            )?;
        } else if self.out.is_none() {
            output::print(export.text.trim_end())?;
        }
        export.caveats.iter().for_each(|caveat| output::note(&format!("note: {caveat}")));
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

    fn export(&self) -> Result<export::Export, Failure> {
        let (edits, labels) = self.recipe.resolve()?;
        let labels = self.decoding.labels()?.or(labels);
        let (host, cancel) = (self.host.host()?, Cancel::default());
        if self.to == Target::Recipe {
            let preprocessor =
                Preprocessor::new(&host.describe(&self.model, &cancel)?, None, &edits)?;
            return Ok(export::Export::of_recipe(&preprocessor.recipe)?);
        }
        let source = self
            .picture
            .as_deref()
            .map_or_else(|| PictureSource::usual_for(&self.model), PictureSource::named);
        let (picture, model) = (Picture::decode(&source)?, host.open(&self.model, &cancel)?);
        let preprocessor = Preprocessor::new(model.info(), None, &edits)?;
        let postprocessor =
            model.postprocessor(&preprocessor, &self.decoding.edits, labels.as_ref());
        let outcome = model.outcome(&preprocessor, &postprocessor, &picture, &cancel)?;
        let stem = files::stem_of(self.out.as_deref().unwrap_or(self.to.file_name().as_ref()));
        Ok(model.export(self.to, &preprocessor, (&source, &picture), &outcome, &stem)?)
    }
}
