use std::path::PathBuf;

use serde_json::json;

use super::flags::{self, HostFlags, OverwriteFlag, RecipeFlags};
use super::output::{self, Failure, Status};
use super::progress;
use crate::model::ModelSource;
use crate::postprocess::json_number;
use crate::preprocess::Picture;
use crate::session::{Choices, Preprocessor, save};
use crate::tensor::{DType, Stats};
use crate::util::text;

#[derive(clap::Args)]
pub struct Prepare {
    /// The picture to prepare
    picture: PathBuf,
    /// FILE.npy, or FILE.bin for bare little-endian bytes
    #[arg(short, long, value_name = "FILE")]
    out: PathBuf,
    /// The model whose input gives the size, layout and type
    #[arg(long)]
    model: Option<ModelSource>,
    /// The element type [default: the model's, else float32]
    #[arg(long)]
    dtype: Option<DType>,
    /// The optimization profile to fit [default: any]
    #[arg(long, value_name = "N", requires = "model")]
    use_profile: Option<usize>,
    #[command(flatten)]
    overwrite: OverwriteFlag,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recipe: RecipeFlags,
    #[command(flatten)]
    host: HostFlags,
}

impl Prepare {
    pub fn execute(self) -> Result<Status, Failure> {
        let choices = Choices { profile: self.use_profile, ..self.recipe.choices()? };
        let guard = self.overwrite.guard(&self.recipe, &choices);
        guard.with_files([&self.picture]).with_models(&self.model).check(&self.out, "input.npy")?;
        let host = self.host.host()?;
        let preprocessor = match &self.model {
            Some(model) => {
                let mut info = host.describe(model, &progress::watched())?;
                for input in &mut info.inputs {
                    input.dtype = self.dtype.unwrap_or(input.dtype);
                }
                Preprocessor::new(&info, &choices)?
            }
            None => Preprocessor::without_model(self.dtype.unwrap_or_default(), &choices.recipe),
        };
        let preprocessor = preprocessor.decoding_on(&host);
        flags::note_unused(&[&preprocessor.recipe]);
        let source = flags::one_picture(&self.picture);
        let preprocessed = preprocessor.preprocess(&Picture::decode(&source)?, None)?;
        for finding in preprocessed.findings() {
            output::note(&finding.to_string());
        }
        let tensor = &preprocessed.input.tensor;
        preprocessor.input.profiles_for(tensor.shape(), preprocessor.recipe.layout)?;
        save::tensor(tensor, &self.out)?;

        let stats = Stats::of(&tensor.to_f32());
        let findings = preprocessor.findings(&preprocessed.input);
        if self.json {
            output::print_json(&json!({
                "picture": source.to_string(),
                "file": self.out.to_string_lossy(),
                "dtype": tensor.dtype(),
                "shape": tensor.shape(),
                "bytes": tensor.bytes().len(),
                "min": json_number(stats.min),
                "max": json_number(stats.max),
                "recipe": preprocessor.recipe,
                "findings": findings,
            }))?;
        } else {
            let [min, max] = [stats.min, stats.max].map(|end| text::value(end.into()));
            let bytes = text::counted(tensor.bytes().len(), "byte");
            output::print(&format!(
                "{}: {tensor:?}, {bytes}, values from {min} to {max}",
                self.out.display()
            ))?;
            for finding in findings {
                output::print(&format!("  {finding}"))?;
            }
        }
        Ok(Status::Done)
    }
}
