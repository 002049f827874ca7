use std::io;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::flags::{BatchFlags, DecodingFlags, HostFlags, RecipeFlags, find_pictures};
use super::output::{self, Failure, Status, json_number};
use super::progress;
use crate::error::Result;
use crate::import::Imported;
use crate::model::ModelSource;
use crate::postprocess::paint::MaskStyle;
use crate::postprocess::{Content, Detection};
use crate::preprocess::{PictureSource, RecipeEdits};
use crate::session::{Batch, Model, Outcome, Preprocessor};
use crate::util::choice::Choice;
use crate::util::text;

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
        let (edits, labels) = self.recipe.resolve()?;
        let labels = self.decoding.labels()?.or(labels);
        let (pictures, all_found) = find_pictures(&self.model, &self.pictures)?;
        let cancel = progress::interruptible();
        let model = self.host.host()?.open(&self.model, &cancel)?;
        model.loaded.notices.iter().for_each(|notice| output::note(&format!("note: {notice}")));
        let preprocessor = Preprocessor::new(model.info(), self.batch.use_profile, &edits)?;
        let postprocessor =
            model.postprocessor(&preprocessor, &self.decoding.edits, labels.as_ref());
        if labels.is_none() && model.beside.labels.as_ref() == Some(&postprocessor.labels) {
            output::note(&format!(
                "note: The labels are from {}, beside the model.",
                postprocessor.labels.origin
            ));
        }
        for Imported { path, .. } in
            model.beside.recipes.iter().filter(|_| edits == RecipeEdits::default())
        {
            output::note(&format!(
                "note: A recipe lies beside the model. To use it, add: --recipe {}",
                path.display()
            ));
        }
        let batch = Batch {
            model: &model,
            preprocessor: &preprocessor.in_batches_of(self.batch.batch.map(NonZeroUsize::get)),
            postprocessor: &postprocessor,
            pictures: &pictures,
            out: self.out.as_deref().map(|folder| (folder, MaskStyle::default())),
            cancel: &cancel,
        };

        let progress = progress::over_pictures(pictures.len());
        let mut printed = Ok(());
        let tally = batch.run(|position, outcome| {
            printed = progress.suspend(|| self.print(&model, &pictures[position], outcome));
            progress.inc(1);
            if printed.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        progress.finish_and_clear();
        let tally = tally?;
        printed?;
        output::note(&format!("{}. {}", model.runs_on(), tally.sentence()));
        tally.findings().iter().for_each(|finding| output::note(&finding.to_string()));
        Ok(if tally.failed == 0 && all_found { Status::Done } else { Status::PartlyFailed })
    }

    fn print(
        &self,
        model: &Model,
        picture: &PictureSource,
        outcome: Result<Outcome>,
    ) -> io::Result<()> {
        match outcome
            .as_ref()
            .map_err(Clone::clone)
            .and_then(|outcome| Ok((outcome, outcome.content()?)))
        {
            Ok((outcome, content)) if self.json => {
                output::print_json(&to_json(model, picture, outcome, content))
            }
            Ok((outcome, content)) => output::print(&to_text(picture, outcome, content)),
            Err(mut error) => {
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
    }
}

fn to_json(model: &Model, picture: &PictureSource, outcome: &Outcome, content: &Content) -> Value {
    let (Outcome { answer, inference, .. }, labels) = (outcome, &outcome.answer.labels);
    let (key, result) = match content {
        Content::Classes(classes) => {
            let top = classes.top.iter().map(|class| {
                json!({"index": class.index, "label": labels.get(class.index), "score": json_number(class.score)})
            });
            ("top", top.collect())
        }
        Content::Mask(mask) => {
            let share = |&(index, share): &(usize, f64)| json!({"index": index, "label": labels.get(index), "share": share});
            ("classes", mask.shares.iter().map(share).collect())
        }
        Content::Boxes(boxes) => {
            let found = |&Detection { index, score, xyxy, .. }: &Detection| json!({"index": index, "label": labels.get(index), "score": json_number(score), "xyxy": xyxy.map(json_number)});
            ("boxes", boxes.found.iter().map(found).collect())
        }
        Content::Image(image) => {
            let size = image.pixels.size;
            (
                "image",
                json!({"width": size.width, "height": size.height, "range": answer.decoding.range}),
            )
        }
        Content::Tensor(_) => {
            let [min, max, mean] =
                [answer.stats.min, answer.stats.max, answer.stats.mean].map(json_number);
            ("tensor", json!({"min": min, "max": max, "mean": mean}))
        }
    };
    json!({
        "picture": picture.to_string(),
        "view": answer.decoding.view,
        key: result,
        "findings": outcome.findings,
        "not_drawn": undrawn(outcome),
        "output": outcome.output().name,
        "output_shape": outcome.output().tensor.shape(),
        "input_shape": outcome.preprocessed.input.tensor.shape(),
        "backend": model.loaded.backend,
        "runtime": model.loaded.runtime,
        "device": model.loaded.device,
        "batch": inference.batch,
        "profile": (!model.info().profiles.is_empty()).then_some(inference.profile),
    })
}

fn to_text(picture: &PictureSource, outcome: &Outcome, content: &Content) -> String {
    let (answer, labels) = (&outcome.answer, &outcome.answer.labels);
    let row = |index: usize, share: f64| {
        vec![
            format!("{:>6}", text::percent(share)),
            index.to_string(),
            labels.get(index).unwrap_or_default().into(),
        ]
    };
    let result = match content {
        Content::Classes(classes) => {
            output::table(classes.top.iter().map(|class| row(class.index, class.score.into())))
        }
        Content::Mask(mask) => {
            output::table(mask.shares.iter().map(|&(index, share)| row(index, share)))
        }
        Content::Boxes(boxes) if boxes.found.is_empty() => {
            format!("  no boxes; the best score is {}", text::percent(boxes.best_score.into()))
        }
        Content::Boxes(boxes) => output::table(boxes.found.iter().map(|found| {
            [
                row(found.index, found.score.into()),
                vec![text::joined(found.xyxy.map(f32::round), ", ")],
            ]
            .concat()
        })),
        Content::Image(image) => {
            format!("  {}, read as {}", image.pixels.size, answer.decoding.range.label())
        }
        Content::Tensor(_) => {
            let [min, max, mean] = [answer.stats.min, answer.stats.max, answer.stats.mean]
                .map(|n| text::value(n.into()));
            format!("  {:?}, values from {min} to {max}, mean {mean}", outcome.output().tensor)
        }
    };
    let notes = undrawn(outcome).map(|columns| format!("not drawn: {columns} in each row"));
    let notes = notes.into_iter().chain(outcome.findings.iter().map(ToString::to_string));
    let findings: String = notes.map(|note| format!("\n  {note}")).collect();
    format!(
        "{picture}: {} from \"{}\"\n{result}{findings}",
        answer.decoding.view,
        outcome.output().name
    )
}

fn undrawn(outcome: &Outcome) -> Option<&str> {
    outcome.answer.guess.boxes.as_ref()?.undrawn.as_deref()
}
