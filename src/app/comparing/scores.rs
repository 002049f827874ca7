//! Results against the truth: all the pictures' scores, and the selected picture's hits and misses.

use super::Lineup;
use crate::app::{DrawnChanges, Job, Jobs, LiveResult};
use crate::backend::Progress;
use crate::error::Result;
use crate::postprocess::Score;
use crate::preprocess::PictureSource;
use crate::session::{Choices, Evaluation, Scorecard, Truth};
use crate::util::Shared;

pub struct ScoreRun {
    pub(super) choices: Choices,
    pub lineup: Shared<Lineup>,
    pub pictures: Shared<Vec<PictureSource>>,
    job: Job<Shared<Scorecard>>,
}

/// One result, and how it stands to the truth.
pub struct TruthView {
    pub result: Shared<LiveResult>,
    pub score: Option<Score>,
    pub changes: Option<DrawnChanges>,
}

impl ScoreRun {
    /// The choices that scores depend on. The threshold for boxes only says which are drawn.
    pub(super) fn relevant(choices: &Choices, truth: &Truth) -> Choices {
        let mut choices = choices.clone();
        if truth.has_boxes() {
            choices.decoding.common.threshold = None;
        }
        choices
    }

    pub(super) fn start(
        jobs: &Jobs,
        choices: Choices,
        lineup: Lineup,
        pictures: &Shared<Vec<PictureSource>>,
        truth: &Shared<Truth>,
    ) -> Self {
        let lineup = Shared::new(lineup);
        let job = jobs.spawn_with_progress({
            let lineup = lineup.clone();
            let pictures = pictures.clone();
            let truth = truth.clone();
            move |cancel, tell| {
                let evaluation = Evaluation {
                    variants: &lineup.variants,
                    pictures: &pictures,
                    truth: &truth,
                    cancel,
                };
                let advance =
                    |share| tell(Progress { doing: "Scoring".into(), share: Some(share) });
                evaluation.run(&advance).map(Shared::new)
            }
        });
        Self { choices, lineup, pictures: pictures.clone(), job }
    }

    /// `None` while it runs.
    pub fn card(&self) -> Option<&Result<Shared<Scorecard>>> {
        self.job.result()
    }

    pub fn share(&self) -> f32 {
        self.job.progress().share.unwrap_or_default()
    }

    pub(super) fn kill(&self) {
        self.job.kill();
    }
}

impl TruthView {
    pub(super) fn new(result: Shared<LiveResult>, truth: &Truth) -> Result<Self> {
        let truth = truth.of(&result.input.picture.source);
        let score = result.outcome.prediction()?.score(&truth)?;
        let changes = DrawnChanges::against_truth(&result.outcome, &truth)?;
        Ok(Self { result, score, changes })
    }
}
