use std::path::PathBuf;

use super::flags::{
    BatchFlags, DecodingFlags, HostFlags, OverwriteFlag, PictureFlags, RecipeFlags, load_truth,
    tolerance,
};
use super::output::{self, Failure, Status};
use super::progress;
use super::report::ReportFlag;
use super::variants::VariantFlags;
use crate::diagnose::ComparisonTotals;
use crate::error::{Error, Result};
use crate::model::ModelSource;
use crate::postprocess::sheet::TILE_SIDE;
use crate::preprocess::{PictureSource, Variation};
use crate::session::layers::onnx_file_and_other;
use crate::session::study::{self, Study};
use crate::session::{Choices, Influence, Report, Truth, Variant};
use crate::util::{Shared, text};

#[derive(clap::Args)]
pub struct Compare {
    /// A TensorRT engine, an ONNX file, or sample:classes, sample:mask or sample:image
    model: ModelSource,
    #[command(flatten)]
    pictures: PictureFlags,
    #[command(flatten)]
    variants: VariantFlags,
    /// Fail if any output's ‖difference‖ / ‖reference‖ is above this, or a value is NaN in one only
    #[arg(long, value_name = "X", value_parser = tolerance)]
    tolerance: Option<f64>,
    /// The right answers: COCO's JSON, YOLO's data.yaml or text files, VOC's XML, a CSV of names
    /// and classes, or a folder of masks or of folders named for classes
    #[arg(long, value_name = "PATH")]
    truth: Option<PathBuf>,
    /// Save the first 100 pictures' results as one PNG
    #[arg(long, value_name = "FILE")]
    sheet: Option<PathBuf>,
    /// Save the numbers as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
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
    decoding: DecodingFlags,
    #[command(flatten)]
    batch: BatchFlags,
    #[command(flatten)]
    host: HostFlags,
}

impl Compare {
    pub fn execute(self) -> Result<Status, Failure> {
        let (pictures, not_found) = self.pictures.find(&self.model, None)?;
        let truth = load_truth(self.truth.as_deref(), &pictures)?;
        let (choices, mut recipes) = self.recipe.choices_and_recipes()?;
        let choices = self.batch.added_to(self.decoding.added_to(choices)?);
        if recipes.len() == 1 && !self.variants.are_given() {
            recipes = "channels=rgb,bgr"
                .parse::<Variation>()
                .map_err(Failure::Usage)?
                .applied_to(&recipes);
        }
        let recipes = self.variants.varied(recipes)?;
        self.check_outputs(&choices, &pictures, &truth)?;
        let cancel = progress::interruptible();
        let variants = self.variants.open(&self.model, &self.host, &choices, &recipes, &cancel)?;

        // A sheet that there is no memory for does not keep the numbers from being worked out.
        let sheet = self.sheet.as_ref().map(|path| {
            Report::check_memory_for_sheet(pictures.len(), variants.len()).map(|()| path)
        });
        let thumbnails = matches!(sheet, Some(Ok(_))).then_some(TILE_SIDE);
        let study = Study {
            variants: &variants,
            pictures: &pictures,
            truth: &truth,
            thumbnails,
            cancel: &cancel,
        };
        let progress = progress::over_pictures(pictures.len());
        let mut rows = Vec::new();
        study.run(|mut row| {
            if rows.len() >= Report::SHEET_ROWS {
                study::drop_thumbnails(&mut row);
            }
            rows.push(Shared::new(row));
            progress.inc(1);
        })?;
        drop(progress);

        let report = Report { variants: &variants, pictures: &pictures, rows: &rows };
        let worst = self.worst_error(&report);
        let mut errors: Vec<_> =
            rows.iter().flat_map(|row| row.iter()).filter_map(|cell| cell.as_ref().err()).collect();
        errors.dedup();
        let not_checked = not_checked(&report, not_found.iter().chain(errors.iter().copied()));
        let is_within =
            self.tolerance.map(|tolerance| worst <= tolerance && not_checked.is_empty());
        let findings =
            Vec::from_iter(report.findings().into_iter().chain(truth.finding(&pictures)));
        let printed = if self.json {
            let mut json = report.to_json();
            json["within_tolerance"] = is_within.into();
            json["not_checked"] = not_checked.clone().into();
            json["findings"] = serde_json::json!(findings);
            output::print_json(&json)
        } else {
            let printed = output::print(&to_text(&report));
            for finding in &findings {
                output::note(&finding.to_string());
            }
            printed
        };
        let saves = [
            self.csv.as_ref().map(|path| report.save_csv(path)),
            sheet.map(|path| report.save_sheet(path?)),
            Some(self.report.save(format!("A comparison with {}", self.model.name()), |handout| {
                if let Some((is_within, tolerance)) = is_within.zip(self.tolerance) {
                    let verdict = if is_within { "holds" } else { "is not shown to hold" };
                    let worst = text::error_size(worst);
                    handout.say(format!(
                        "The tolerance of {tolerance} {verdict}. The largest relative error is \
                         {worst}."
                    ));
                }
                handout.add_setups(&variants);
                handout.add_findings(&findings);
                handout.add_errors(&not_found);
                let worst = handout.add_comparison(&report).into_iter().map(|at| &pictures[at]);
                handout.add_pictures("Where they differ most", worst, &variants, &truth, &cancel)
            })),
        ];
        errors.extend(saves.iter().flatten().filter_map(|saved| saved.as_ref().err()));
        for error in &errors {
            output::report(error);
        }
        if let Some(tolerance) = self.tolerance.filter(|&tolerance| worst > tolerance) {
            let how = if worst.is_finite() {
                format!("by {worst:.1e}")
            } else {
                "in NaNs, names or shapes".into()
            };
            output::note(&format!(
                "error: The outputs differ {how}, which is beyond the tolerance of {tolerance}."
            ));
            if let Some(command) = layers_command(&variants, tolerance) {
                output::note(&format!(
                    "  To find the node, run `{command}` with the same pictures and recipe."
                ));
            }
        }
        if self.tolerance.is_some() && !not_checked.is_empty() {
            output::note(&format!(
                "error: The tolerance is not shown to hold, because not all was checked.\n  {}",
                not_checked.join("\n  ")
            ));
        }
        printed?;
        let has_passed = not_found.is_empty() && errors.is_empty() && is_within != Some(false);
        Ok(if has_passed { Status::Done } else { Status::PartlyFailed })
    }

    /// With another model, only that is held to the tolerance, since the recipes are meant to
    /// differ.
    fn worst_error(&self, report: &Report) -> f64 {
        let totals = report.variants.iter().zip(report.totals());
        let judged = totals.filter(|(variant, _)| {
            self.variants.against.is_none() || variant.same_input_as.is_some()
        });
        judged.map(|(_, totals)| totals.worst_error).fold(0.0, f64::max)
    }

    fn check_outputs(
        &self,
        choices: &Choices,
        pictures: &[PictureSource],
        truth: &Truth,
    ) -> Result<()> {
        let guard = || {
            let guard = self.overwrite.guard(&self.recipe, choices);
            let guard = guard.with_models(self.variants.against.iter().chain([&self.model]));
            guard.with_pictures(pictures).with_files(truth.files())
        };
        self.report.check(guard)?;
        if let Some(path) = &self.csv {
            guard().check(path, "comparison.csv")?;
        }
        if let Some(path) = &self.sheet {
            guard().check(path, "comparison.png")?;
        }
        Ok(())
    }
}

/// What a verdict on this report would leave out, in sentences.
fn not_checked<'a>(report: &Report, errors: impl Iterator<Item = &'a Error>) -> Vec<String> {
    let mut left_out = Vec::from_iter(errors.map(|error| error.cause.clone()));
    if report.pictures.is_empty() {
        left_out.push("There was no picture.".into());
    }
    if report.variants.len() < 2 {
        left_out.push("There is only one variant, so nothing was compared.".into());
    }
    for (variant, totals) in report.variants.iter().zip(report.totals()) {
        let sentence = |output| format!("Only {} has the output \"{output}\".", variant.name);
        left_out.extend(totals.not_compared.iter().map(sentence));
    }
    left_out
}

/// Returns the command that looks for where two models depart, if one of them is an ONNX file.
fn layers_command(variants: &[Variant], tolerance: f64) -> Option<String> {
    let other = variants.iter().find(|variant| variant.same_input_as.is_some())?;
    let (onnx_file, against) = onnx_file_and_other(&variants[0].model, Some(&other.model))?;
    let [onnx_file, against] =
        [onnx_file, against?].map(|source| text::shell_word(&source.to_string()));
    Some(format!("enginescope layers {onnx_file} --against {against} --tolerance {tolerance}"))
}

fn to_text(report: &Report) -> String {
    let mut text = String::new();
    for (picture, row) in report.pictures.iter().zip(report.rows) {
        let lines = report.variants.iter().zip(row.iter()).map(|(variant, cell)| match cell {
            Ok(cell) => vec![
                variant.name.clone(),
                cell.summary.clone(),
                against(
                    variant,
                    cell.score.iter().map(|score| score.words.clone()).collect(),
                    cell.comparison.iter().map(ToString::to_string).collect(),
                ),
            ],
            Err(_) => vec![variant.name.clone(), "failed".into()],
        });
        text += &format!("{picture}\n{}\n\n", output::table(lines));
    }
    let totals = report.totals();
    let best = ComparisonTotals::best(&totals);
    let influence = Influence::of(report.variants, &totals)
        .map_or(String::new(), |influence| format!("\n\n{}", influence.verdict));
    let totals =
        report.variants.iter().zip(totals).enumerate().map(|(position, (variant, totals))| {
            let roles = [(position == 0, "the reference"), (best == Some(position), "the best")];
            let roles = roles.into_iter().filter_map(|(has_it, role)| has_it.then_some(role));
            vec![
                variant.name.clone(),
                variant.model.loaded.runtime.clone(),
                text::joined(roles, ", "),
                against(variant, totals.truth_words(), totals.baseline_words()),
            ]
        });
    format!(
        "{text}All {}\n{}{influence}",
        text::counted(report.rows.len(), "picture"),
        output::table(totals)
    )
}

/// Numbers, each after what it is measured against.
fn against(variant: &Variant, truth: Vec<String>, baseline: Vec<String>) -> String {
    let parts = [("the truth", truth), (variant.baseline_name(), baseline)];
    let known = parts.iter().filter(|(_, words)| !words.is_empty());
    text::joined(known.map(|(name, words)| format!("vs {name}: {}", words.join(", "))), "; ")
}
