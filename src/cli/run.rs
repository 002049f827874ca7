use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::flags::{BatchFlags, DecodingFlags, HostFlags, RecipeFlags, find_pictures};
use super::output::{self, Failure, Status};
use super::progress;
use crate::error::{Error, Result};
use crate::model::ModelSource;
use crate::postprocess::{OverlayStyle, Row, json_number};
use crate::preprocess::{PictureSource, RecipeEdits};
use crate::session::{Batch, Choices, Model, Outcome, Setup};
use crate::tensor::Stats;
use crate::util::Shared;

#[derive(clap::Args)]
pub struct Run {
    /// A TensorRT engine, an ONNX file, or sample:classes, sample:mask or sample:image
    model: ModelSource,
    /// Pictures, and folders of them [default for a sample: its own]
    #[arg(value_name = "PICTURE|FOLDER")]
    pictures: Vec<PathBuf>,
    /// Save each picture's raw outputs, mask or image, and view in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print one line of JSON for each picture
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recipe: RecipeFlags,
    #[command(flatten)]
    decoding: DecodingFlags,
    #[command(flatten)]
    batch: BatchFlags,
    #[command(flatten)]
    host: HostFlags,
}

impl Run {
    pub fn execute(self) -> Result<Status, Failure> {
        let choices = self.batch.added_to(self.decoding.added_to(self.recipe.choices()?)?);
        let (pictures, all_found) = find_pictures(&self.model, &self.pictures)?;
        let cancel = progress::interruptible();
        let model = Shared::new(self.host.host()?.open(&self.model, &cancel)?);
        for notice in &model.loaded.notices {
            output::note(&format!("note: {notice}"));
        }
        let setup = Setup::new(&model, &choices)?;
        note_files_beside(&model, &choices, &setup);
        if let Some(unused) = setup.preprocessor.recipe.unused_rule() {
            output::note(&format!("note: {unused}"));
        }

        let out = self.out.as_deref().map(|folder| (folder, OverlayStyle::default()));
        let batch = Batch { setup: &setup, pictures: &pictures, out, cancel: &cancel };
        let progress = progress::over_pictures(pictures.len());
        let mut printed = Ok(());
        let mut label_hint = None;
        let tally = batch.run(|position, outcome| {
            if let Ok(Outcome { postprocessed, .. }) = &outcome {
                label_hint = postprocessed.labels.hint(postprocessed.class_count());
            }
            printed = progress.suspend(|| self.print(&setup, &pictures[position], outcome));
            progress.inc(1);
            if printed.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        progress.finish_and_clear();
        let tally = tally?;
        printed?;
        if let Some(hint) = label_hint {
            output::note(&format!("note: {hint}"));
        }

        output::note(&format!("{}. {}", model.runs_on(), tally.sentence()));
        if let Some(sentence) = setup.preprocessor.unverified_sentence().filter(|_| tally.done > 0)
        {
            output::note(&format!(
                "note: {sentence} The results may be wrong. Give flags or --recipe, or check with: enginescope find"
            ));
        }
        for finding in tally.findings() {
            output::note(&finding.to_string());
        }
        Ok(if tally.failed == 0 && all_found { Status::Done } else { Status::PartlyFailed })
    }

    fn print(
        &self,
        setup: &Setup,
        picture: &PictureSource,
        outcome: Result<Outcome>,
    ) -> io::Result<()> {
        let printed = outcome.and_then(|outcome| {
            Ok(if self.json {
                output::print_json(&to_json(setup, picture, &outcome)?)
            } else {
                output::print(&to_text(picture, &outcome)?)
            })
        });
        printed.unwrap_or_else(|error| self.print_failure(picture, error))
    }

    fn print_failure(&self, picture: &PictureSource, mut error: Error) -> io::Result<()> {
        if self.json {
            output::print_json(
                &json!({"picture": picture.to_string(), "error": error.to_string()}),
            )?;
        }
        if !error.cause.contains(&picture.to_string()) {
            error.cause = format!("{picture}: {}", error.cause);
        }
        output::report(&error);
        Ok(())
    }
}

/// Tells of labels beside the model that are used unasked, and of recipes there that are not.
fn note_files_beside(model: &Model, choices: &Choices, setup: &Setup) {
    let labels = &setup.postprocessor.labels;
    if choices.labels.is_none() && model.beside.labels.as_ref() == Some(labels) {
        output::note(&format!("note: The labels are from {}, beside the model.", labels.origin));
    }
    if choices.recipe == RecipeEdits::default() {
        for recipe in &model.beside.recipes {
            let path = recipe.path.display();
            output::note(&format!(
                "note: A recipe lies beside the model. To use it, add: --recipe {path}"
            ));
        }
    }
}

fn to_json(setup: &Setup, picture: &PictureSource, outcome: &Outcome) -> Result<Value> {
    let model = setup.model()?;
    let Stats { min, max, mean, .. } = outcome.postprocessed.stats;
    let prediction = outcome.prediction()?;
    let (key, result) = prediction.table().to_json();
    Ok(json!({
        "picture": picture.to_string(),
        "view": outcome.postprocessed.view.value(),
        // A script for a model that was once shown as a plain tensor still finds this key.
        "tensor": {"min": json_number(min), "max": json_number(max), "mean": json_number(mean)},
        key: result,
        "findings": outcome.findings,
        "unverified": setup.preprocessor.unverified(),
        "decoding": outcome.decoding().to_json(),
        "not_drawn": prediction.not_drawn(),
        "output": outcome.output().name,
        "output_shape": outcome.output().tensor.shape(),
        "input_shape": outcome.preprocessed.input.tensor.shape(),
        "backend": model.loaded.backend,
        "runtime": model.loaded.runtime,
        "device": model.loaded.device,
        "batch": outcome.inference.batch,
        "profile": (!model.info().profiles.is_empty()).then_some(outcome.inference.profile),
    }))
}

fn to_text(picture: &PictureSource, outcome: &Outcome) -> Result<String> {
    let prediction = outcome.prediction()?;
    let view = outcome.postprocessed.view.value();
    let mut lines = vec![format!("{picture}: {view} from \"{}\"", outcome.output().name)];
    let table = prediction.table();
    lines.push(match table.sentence() {
        Some(sentence) => format!("  {sentence}"),
        None => output::table(table.rows().iter().map(Row::to_text)),
    });
    lines.extend(
        prediction.not_drawn().map(|columns| format!("  not drawn: {columns} in each row")),
    );
    lines.extend(outcome.findings.iter().map(|finding| format!("  {finding}")));
    Ok(lines.join("\n"))
}
