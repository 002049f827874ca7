use std::path::PathBuf;

use serde_json::{Value, json};

use super::flags::{DecodingFlags, HostFlags, RecipeFlags, find_pictures, load_truth};
use super::output::{self, Failure, Status};
use super::progress;
use crate::model::ModelSource;
use crate::session::{Finder, Setup};
use crate::util::Shared;

#[derive(clap::Args)]
pub struct Find {
    /// A TensorRT engine, an ONNX file, or sample:classes, sample:mask or sample:image
    model: ModelSource,
    /// 24 or more varied pictures; folders named for their classes make it surer
    #[arg(value_name = "PICTURE|FOLDER")]
    pictures: Vec<PathBuf>,
    /// A folder of true masks, as grey class numbers under the pictures' stems
    #[arg(long, value_name = "DIR")]
    truth: Option<PathBuf>,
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

impl Find {
    pub fn execute(self) -> Result<Status, Failure> {
        let choices = self.decoding.added_to(self.recipe.choices()?)?;
        let (pictures, all_found) = find_pictures(&self.model, &self.pictures)?;
        let truth = load_truth(self.truth.as_deref())?;
        let cancel = progress::interruptible();
        let model = Shared::new(self.host.host()?.open(&self.model, &cancel)?);
        let setup = Setup::new(&model, &choices)?;

        let finder = Finder { setup: &setup, pictures: &pictures, truth: &truth, cancel: &cancel };
        let spinner = progress::spinner("Starting".into());
        let ranking = finder.run(|news| progress::follow(&spinner, news))?;
        drop(spinner);
        for error in &ranking.errors {
            output::report(error);
        }
        if self.json {
            let candidates = ranking.candidates.iter().map(|candidate| {
                json!({
                    "name": candidate.name(),
                    "recipe": candidate.recipe,
                    "score": candidate.standing.score,
                    "plausible": candidate.standing.is_plausible(),
                })
            });
            output::print_json(&json!({
                "candidates": candidates.collect::<Value>(),
                "view": ranking.view,
                "pictures": ranking.pictures,
                "labelled": ranking.labelled,
                "message": ranking.verdict(),
            }))?;
        } else {
            let rows = ranking.candidates.iter().map(|candidate| {
                let flags = format!(
                    "--channels {} --normalize {}",
                    candidate.recipe.channels, candidate.recipe.normalize
                );
                let plausible = if candidate.standing.is_plausible() { "plausible" } else { "" };
                vec![
                    format!("{:7.3}", candidate.standing.score),
                    candidate.name(),
                    flags,
                    plausible.into(),
                ]
            });
            output::print(&format!("{}\n\n{}", output::table(rows), ranking.verdict()))?;
        }
        Ok(if all_found && ranking.errors.is_empty() { Status::Done } else { Status::PartlyFailed })
    }
}
