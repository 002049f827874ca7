use std::path::PathBuf;

use serde_json::{Value, json};

use super::flags::{
    self, DecodingFlags, HostFlags, OverwriteFlag, PictureFlags, RecipeFlags, load_truth,
};
use super::output::{self, Failure, Status};
use super::progress;
use super::report::ReportFlag;
use crate::model::ModelSource;
use crate::session::{Candidate, Finder, Ranking, Setup, Variant};

const CANDIDATES_PICTURED: usize = 3;

#[derive(clap::Args)]
pub struct Find {
    /// A TensorRT engine, an ONNX file, or sample:classes, sample:mask or sample:image
    model: ModelSource,
    #[command(flatten)]
    pictures: PictureFlags,
    /// The right answers: COCO's JSON, YOLO's data.yaml or text files, VOC's XML, a CSV of names
    /// and classes, or a folder of masks or of folders named for classes
    #[arg(long, value_name = "PATH")]
    truth: Option<PathBuf>,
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
    host: HostFlags,
}

impl Find {
    pub fn execute(self) -> Result<Status, Failure> {
        let choices = self.decoding.added_to(self.recipe.choices()?)?;
        let (pictures, not_found) = self.pictures.find(&self.model, None)?;
        let truth = load_truth(self.truth.as_deref(), &pictures)?;
        self.report.check(|| {
            let guard = self.overwrite.guard(&self.recipe, &choices).with_models([&self.model]);
            guard.with_pictures(&pictures).with_files(truth.files())
        })?;
        let cancel = progress::interruptible();
        let model = flags::open(&self.host.host()?, &self.model, &cancel)?;
        let setup = Setup::new(&model, &choices)?;

        let finder = Finder {
            setup: &setup,
            pictures: &pictures,
            truth: &truth,
            cancel: &cancel,
            give_way: &|| {},
        };
        let spinner = progress::spinner("Starting".into());
        let ranking = finder.run(&|news| progress::follow(&spinner, news))?;
        drop(spinner);
        for error in &ranking.errors {
            output::report(error);
        }
        if self.json {
            output::print_json(&to_json(&ranking))?;
        } else {
            output::print(&to_text(&ranking))?;
            for finding in &ranking.findings {
                output::note(&finding.to_string());
            }
        }
        self.report.save(format!("The recipe for {}", self.model.name()), |handout| {
            let best = ranking.candidates().iter().take(CANDIDATES_PICTURED);
            let recipes =
                Vec::from_iter(best.map(|candidate| choices.recipe.with(&candidate.edits)));
            let variants = Variant::list(&model, &choices, &recipes, None)?;
            handout.add_setups(&variants);
            handout.add_ranking(&ranking);
            handout.add_pictures("The best recipes", &pictures, &variants, &truth, &cancel)
        })?;
        Ok(if not_found.is_empty() && ranking.errors.is_empty() {
            Status::Done
        } else {
            Status::PartlyFailed
        })
    }
}

fn to_json(ranking: &Ranking) -> Value {
    let candidate = |candidate: &Candidate| {
        json!({
            "name": candidate.name(),
            "recipe": candidate.recipe,
            "flags": candidate.flags(),
            "score": candidate.standing.score,
            "plausible": candidate.standing.is_plausible(),
            "truth": candidate.against_truth.values().collect::<Value>(),
        })
    };
    json!({
        "candidates": ranking.candidates().iter().map(candidate).collect::<Value>(),
        "winner": ranking.winner().map(Candidate::name),
        "works": ranking.works(),
        "varied": ranking.varied(),
        "verified": ranking.verified(&ranking.candidates()[0].recipe),
        "unit": ranking.unit,
        "view": ranking.view,
        "pictures": ranking.pictures,
        "labelled": ranking.labelled,
        "message": ranking.verdict(),
        "findings": ranking.findings,
    })
}

fn to_text(ranking: &Ranking) -> String {
    let mark = if ranking.winner().is_some() { "best" } else { "plausible" };
    let row = |candidate: &Candidate| {
        let is_marked = ranking.works() && candidate.standing.is_plausible();
        vec![
            format!("{:7.3}", candidate.standing.score),
            candidate.against_truth.words().next().unwrap_or_default(),
            candidate.name(),
            candidate.flags(),
            if is_marked { mark.into() } else { String::new() },
        ]
    };
    let table = output::table(ranking.candidates().iter().map(row));
    format!("{table}\n\nScores are {}.\n{}", ranking.unit, ranking.verdict())
}
