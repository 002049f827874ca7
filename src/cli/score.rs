use std::path::PathBuf;

use super::flags::{
    self, BatchFlags, DecodingFlags, HostFlags, OverwriteFlag, PictureFlags, RecipeFlags,
};
use super::output::{self, Failure, Status};
use super::progress;
use super::report::ReportFlag;
use super::variants::VariantFlags;
use crate::backend::Progress;
use crate::diagnose::scores::Scores;
use crate::error::Result;
use crate::model::ModelSource;
use crate::preprocess::PictureSource;
use crate::session::{Evaluation, Scorecard, Truth, Variant};
use crate::util::text;

/// The table lists so many of the worst classes and pictures. JSON has them all.
const MOST_LISTED: usize = 10;

#[derive(clap::Args)]
pub struct Score {
    /// A TensorRT engine, an ONNX file, or sample:classes, sample:mask or sample:image
    model: ModelSource,
    #[command(flatten)]
    pictures: PictureFlags,
    /// The right answers: COCO's JSON, YOLO's data.yaml or text files, VOC's XML, a CSV of names
    /// and classes, or a folder of masks or of folders named for classes [default: what lies beside
    /// the pictures]
    #[arg(long, value_name = "PATH")]
    truth: Option<PathBuf>,
    /// Fail if the accuracy, mean IoU or mAP of any variant is lower than this
    #[arg(long, value_name = "X", value_parser = share)]
    at_least: Option<f64>,
    #[command(flatten)]
    variants: VariantFlags,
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

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or("write a number from 0 to 1, such as 0.75")
}

impl Score {
    pub fn execute(self) -> Result<Status, Failure> {
        let (choices, recipes) = self.recipe.choices_and_recipes()?;
        let choices = self.batch.added_to(self.decoding.added_to(choices)?);
        let recipes = self.variants.varied(recipes)?;
        let (pictures, not_found) = self.pictures.find(&self.model, None)?;
        let truth = match self.truth.is_none().then(|| Truth::beside(&pictures)).flatten() {
            Some(found) => found.error.clone().map_or(Ok(found), Err)?,
            None => flags::load_truth(self.truth.as_deref(), &pictures)?,
        };
        self.report.check(|| {
            let guard = self.overwrite.guard(&self.recipe, &choices);
            let guard = guard.with_models(self.variants.against.iter().chain([&self.model]));
            guard.with_pictures(&pictures).with_files(truth.files())
        })?;
        let cancel = progress::interruptible();
        let variants = self.variants.open(&self.model, &self.host, &choices, &recipes, &cancel)?;

        let spinner = progress::spinner("Starting".into());
        let evaluation =
            Evaluation { variants: &variants, pictures: &pictures, truth: &truth, cancel: &cancel };
        let card = evaluation.run(&|share| {
            progress::follow(&spinner, Progress { doing: "Scoring".into(), share: Some(share) })
        })?;
        drop(spinner);
        for error in &card.errors {
            output::report(error);
        }
        if self.json {
            output::print_json(&card.to_json(&variants, &pictures))?;
        } else {
            output::print(&to_text(&card, &variants, &pictures))?;
            for finding in &card.findings {
                output::note(&finding.to_string());
            }
        }
        let shortfalls = self.shortfalls(&card, &variants);
        for sentence in &shortfalls {
            output::note(&format!("error: {sentence}"));
        }
        self.report.save(format!("The scores of {}", self.model.name()), |handout| {
            for sentence in &shortfalls {
                handout.say(sentence);
            }
            handout.add_setups(&variants);
            handout.add_errors(&not_found);
            let worst = handout.add_scores(&card, &variants).into_iter().map(|at| &pictures[at]);
            handout.add_pictures(
                "The worst pictures",
                worst,
                &card.for_drawing(&variants),
                &truth,
                &cancel,
            )
        })?;
        let has_passed = not_found.is_empty() && card.errors.is_empty() && shortfalls.is_empty();
        Ok(if has_passed { Status::Done } else { Status::PartlyFailed })
    }

    /// A sentence for each variant that scores less than it must.
    fn shortfalls(&self, card: &Scorecard, variants: &[Variant]) -> Vec<String> {
        let Some(least) = self.at_least else { return Vec::new() };
        let scored = variants.iter().zip(card.variants.iter().map(|own| &own.scores));
        let sentence = |(variant, scores): (&Variant, &Scores)| {
            format!(
                "{}: {} {:.4} is below {least}.",
                variant.name, scores.names[0].label, scores.values[0]
            )
        };
        scored.filter(|(_, scores)| scores.values[0] < least).map(sentence).collect()
    }
}

fn to_text(card: &Scorecard, variants: &[Variant], pictures: &[PictureSource]) -> String {
    let scores = &card.variants[0].scores;
    let named = |values: &[f64]| {
        Vec::from_iter(
            scores
                .names
                .iter()
                .zip(values)
                .map(|(name, value)| format!("{} {value:.4}", name.label)),
        )
    };
    let totals = variants.iter().zip(&card.variants).map(|(variant, own)| {
        let difference = own
            .difference
            .iter()
            .map(|own| format!("vs {}: {}", variant.baseline_name(), own.in_words()));
        [variant.name.clone()]
            .into_iter()
            .chain(named(&own.scores.values))
            .chain(difference)
            .collect()
    });
    let classes = scores.classes.iter().take(MOST_LISTED).map(|own| {
        let count = scores.counted(own.count);
        [vec![own.class.to_string(), card.class_name(own.class)], named(&own.values), vec![count]]
            .concat()
    });
    let worst = scores
        .pictures
        .iter()
        .take(MOST_LISTED)
        .map(|own| vec![pictures[own.position].to_string(), own.words.clone()]);

    let mut parts = vec![format!("{}\n{}", card.sentence(), output::table(totals))];
    parts.extend(scores.curve.as_ref().map(|curve| curve.sentence()));
    parts.push(format!(
        "The worst of {}\n{}",
        text::counted(scores.classes.len(), "class"),
        output::table(classes)
    ));
    parts.push(format!("The worst pictures\n{}", output::table(worst)));
    parts.join("\n\n")
}
