use std::path::PathBuf;

use serde_json::json;

use super::flags::{self, HostFlags, OverwriteFlag, RecipeFlags};
use super::output::{self, Failure, Status};
use super::progress;
use super::report::ReportFlag;
use crate::error::Result;
use crate::model::ModelSource;
use crate::postprocess::json_number;
use crate::preprocess::Picture;
use crate::session::{Explained, Preprocessor, Setup, as_model_gets_it};
use crate::tensor::{DType, Saved};
use crate::util::{files, text};

#[derive(clap::Args)]
pub struct Explain {
    /// What your code feeds the model, or gets from it: .npy, .npz, or bare little-endian bytes
    tensor: PathBuf,
    /// The picture that it came from
    picture: PathBuf,
    /// The model whose input gives the intended size, layout and type
    #[arg(long)]
    model: Option<ModelSource>,
    /// Take the tensor for this output [default: the input, or else any output]
    #[arg(long, value_name = "NAME", requires = "model")]
    output: Option<String>,
    /// The intended element type [default: the model's, else float32]
    #[arg(long, conflicts_with = "model")]
    dtype: Option<DType>,
    #[command(flatten)]
    report: ReportFlag,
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

impl Explain {
    pub fn execute(self) -> Result<Status, Failure> {
        let mut choices = self.recipe.choices()?;
        choices.decoding.common.output.clone_from(&self.output);
        self.report.check(|| {
            let guard = self.overwrite.guard(&self.recipe, &choices).with_models(&self.model);
            guard.with_files([&self.tensor, &self.picture])
        })?;
        let saved = Saved::load(&self.tensor)?;
        let source = flags::one_picture(&self.picture);
        let picture = Picture::decode(&source)?;
        let host = self.host.host()?;
        let cancel = progress::watched();
        let preprocessor = match &self.model {
            Some(model) => Preprocessor::new(&host.describe(model, &cancel)?, &choices)?,
            None => Preprocessor::without_model(self.dtype.unwrap_or_default(), &choices.recipe),
        };
        flags::note_unused(&[&preprocessor.recipe]);
        let run = |model: &ModelSource| -> Result<_> {
            Setup::new(&flags::open(&host, model, &cancel)?, &choices)?.run(&picture, None, &cancel)
        };
        let found = match &self.model {
            Some(model) if self.output.is_some() => {
                Explained::as_output(&saved, &preprocessor, &run(model)?)
            }
            model => Explained::new(&saved, &picture, &preprocessor, || {
                let unknown = |error: &_| {
                    output::note(&format!("note: It was not tried as an output. {error}"))
                };
                run(model.as_ref()?).inspect_err(unknown).ok()
            }),
        };

        let verdict = Explained::verdict(found.as_ref(), &source.name());
        let explanation = found.as_ref().map(|found| &found.explanation);
        let differences = explanation.map_or(&[][..], |explanation| &explanation.differences);
        if self.model.is_none() && explanation.is_none_or(|explanation| !explanation.is_exact) {
            output::note("note: To have it tried as an output too, add --model MODEL.");
        }
        if self.json {
            output::print_json(&json!({
                "matched": found.is_some(),
                "recipe": explanation.map(|explanation| &explanation.recipe),
                "max_error": explanation.map(|explanation| json_number(explanation.max_error as f32)),
                "differences": differences,
                "exact": explanation.is_some_and(|explanation| explanation.is_exact),
                "output": found.as_ref().map(|found| &found.output),
                "message": verdict,
            }))?;
        } else {
            output::print(&verdict)?;
            for difference in differences {
                output::print(&format!("  {:11}  {}", difference.code, difference.message))?;
            }
            if let Some(explanation) = explanation {
                output::print(&format!(
                    "The largest error left is {}.",
                    text::value(explanation.max_error)
                ))?;
            }
        }
        self.report.save(format!("{}, explained", files::name_of(&self.tensor)), |handout| {
            handout.say(&verdict);
            handout.say(format!("Intended: {}.", preprocessor.recipe.in_words()));
            if let Some(model) = &self.model {
                handout.say(format!("The model is {model}."));
            }
            let intended = preprocessor.preprocess(&picture, None)?;
            let mut inputs = vec![("Intended".to_owned(), &*intended.input)];
            let as_input = found.as_ref().filter(|found| found.output.is_none());
            let as_made = as_input
                .map(|found| {
                    as_model_gets_it(&found.explanation, &picture, &preprocessor.input, &intended)
                })
                .transpose()?;
            inputs.extend(as_made.as_ref().map(|own| ("Your tensor".to_owned(), &*own.input)));
            if let Some(explanation) = explanation {
                handout.add_explanation(explanation);
            }
            handout.add_inputs(&inputs)
        })?;
        Ok(Status::Done)
    }
}
