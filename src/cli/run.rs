use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use super::flags::{
    self, BatchFlags, DecodingFlags, HostFlags, OverwriteFlag, PictureFlags, RecipeFlags,
};
use super::output::{self, Failure, Status};
use super::{progress, similarity};
use crate::error::{Error, Result};
use crate::model::ModelSource;
use crate::postprocess::{OverlayStyle, Prediction, Row, json_number};
use crate::preprocess::{PictureSource, RecipeEdits};
use crate::session::{Batch, Choices, Model, Outcome, ResultsFolder, Setup, Tally};
use crate::tensor::Stats;
use crate::util::writing;

#[derive(clap::Args)]
pub struct Run {
    /// A TensorRT engine, an ONNX file, or sample:classes, sample:mask or sample:image
    model: ModelSource,
    #[command(flatten)]
    pictures: PictureFlags,
    /// Save each picture's raw outputs, mask or image, and view in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    overwrite: OverwriteFlag,
    /// For embeddings: list each picture's K nearest among the others
    #[arg(long, value_name = "K")]
    nearest: Option<NonZeroUsize>,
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
        let (pictures, not_found) = self.pictures.find(&self.model, self.out.as_deref())?;
        if let Some(folder) = &self.out {
            writing::create_folder(folder)?;
        }
        let out = self.out.clone().map(|path| {
            let guard = self.overwrite.guard(&self.recipe, &choices);
            let guard = guard.with_models([&self.model]).with_pictures(&pictures);
            ResultsFolder { path, style: OverlayStyle::default(), guard }
        });
        let cancel = progress::interruptible();
        let model = flags::open(&self.host.host()?, &self.model, &cancel)?;
        let setup = Setup::new(&model, &choices)?;
        note_files_beside(&model, &choices, &setup);
        flags::note_unused(&[&setup.preprocessor.recipe]);

        let batch =
            Batch { setup: &setup, pictures: &pictures, out: out.as_ref(), cancel: &cancel };
        let progress = progress::over_pictures(pictures.len());
        let mut printed = Ok(());
        let mut notes = Vec::new();
        let mut held_lines = Vec::new();
        let tally = batch.run(|position, outcome| {
            if let Ok(outcome) = &outcome
                && notes.is_empty()
            {
                notes = closing_notes(&setup, outcome);
            }
            let print = || self.print(&setup, &pictures[position], outcome, &mut held_lines);
            if let Err(error) = progress.suspend(print) {
                printed = Err(error);
            }
            progress.inc(1);
        });
        progress.finish_and_clear();
        let tally = tally?;
        printed?;
        self.print_similarities(&tally, &pictures, held_lines)?;

        output::note(&format!("{}. {}", model.runs_on(), tally.sentence()));
        for note in notes {
            output::note(&format!("note: {note}"));
        }
        for finding in tally.findings() {
            output::note(&finding.to_string());
        }
        Ok(if tally.failed == 0 && not_found.is_empty() {
            Status::Done
        } else {
            Status::PartlyFailed
        })
    }

    /// Lines of JSON are held back if they are to name the nearest of all the pictures.
    fn print(
        &self,
        setup: &Setup,
        picture: &PictureSource,
        outcome: Result<Outcome>,
        held_lines: &mut Vec<Value>,
    ) -> io::Result<()> {
        if !self.json {
            return match outcome.and_then(|outcome| to_text(picture, &outcome)) {
                Ok(text) => output::print(&text),
                Err(error) => {
                    report_failure(picture, error);
                    Ok(())
                }
            };
        }
        let line = outcome.and_then(|outcome| to_json(setup, picture, &outcome));
        let line = line.unwrap_or_else(|error| {
            let mut line = picture.to_json();
            line["error"] = error.to_string().into();
            report_failure(picture, error);
            line
        });
        if self.nearest.is_none() {
            return output::print_json(&line);
        }
        held_lines.push(line);
        Ok(())
    }

    fn print_similarities(
        &self,
        Tally { similarities, done, .. }: &Tally,
        pictures: &[PictureSource],
        held_lines: Vec<Value>,
    ) -> Result<(), Failure> {
        let nearest = self.nearest.map(NonZeroUsize::get);
        if nearest.is_some() && *done > 0 && similarities.positions().is_empty() {
            return Err(Failure::Usage(
                "--nearest is for embeddings; to take this output for one, add --view embedding"
                    .into(),
            ));
        }
        for (position, mut line) in held_lines.into_iter().enumerate() {
            if let Some(count) = nearest.filter(|_| line["error"].is_null()) {
                line["nearest"] = similarity::to_json(similarities, pictures, position, count);
            }
            output::print_json(&line)?;
        }
        if !self.json
            && let Some(text) = similarity::to_text(similarities, pictures, nearest)
        {
            output::print(&text)?;
        }
        Ok(())
    }
}

fn report_failure(picture: &PictureSource, error: Error) {
    output::report(&error.about(&picture.to_string()));
}

/// What all the results rest on, as one of them shows it.
fn closing_notes(setup: &Setup, outcome: &Outcome) -> Vec<String> {
    let result = &outcome.postprocessed;
    let mut notes = vec![format!("Decoded as by: {}", outcome.decoding().as_flags())];
    notes.extend(result.labels.hint(result.class_count()));
    notes.extend(flags::unverified_advice(&setup.preprocessor));
    notes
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
    let facts = json!({
        "view": outcome.postprocessed.view.value(),
        // A script for a model that was once shown as a plain tensor still finds this key.
        "tensor": {"min": json_number(min), "max": json_number(max), "mean": json_number(mean)},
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
    });
    let mut line = picture.to_json();
    for (key, value) in facts.as_object().into_iter().flatten() {
        line[key] = value.clone();
    }
    add_result(&mut line, prediction);
    let companion = |(name, prediction): &(String, Arc<dyn Prediction>)| {
        let mut object = json!({"output": name});
        add_result(&mut object, &**prediction);
        object
    };
    line["other_outputs"] = outcome.postprocessed.companions.iter().map(companion).collect();
    Ok(line)
}

fn add_result(object: &mut Value, prediction: &dyn Prediction) {
    for (key, value) in prediction.to_json() {
        object[key] = value;
    }
}

fn to_text(picture: &PictureSource, outcome: &Outcome) -> Result<String> {
    let prediction = outcome.prediction()?;
    let view = outcome.postprocessed.view.value();
    let mut lines = vec![format!("{picture}: {view} from \"{}\"", outcome.output().name)];
    lines.extend(prediction.headline().map(|headline| format!("  {headline}")));
    lines.push(table_of(prediction));
    for (name, companion) in &outcome.postprocessed.companions {
        lines.extend([format!("{picture}: {view} from \"{name}\""), table_of(&**companion)]);
    }
    lines.extend(
        prediction.not_drawn().map(|columns| format!("  not drawn: {columns} in each row")),
    );
    lines.extend(outcome.findings.iter().map(|finding| format!("  {finding}")));
    Ok(lines.join("\n"))
}

fn table_of(prediction: &dyn Prediction) -> String {
    let table = prediction.table();
    match table.sentence() {
        Some(sentence) => format!("  {sentence}"),
        None => output::table(table.rows().iter().map(Row::to_text)),
    }
}
