//! What is kept of a picture's result, to list, filter and sort it by.

use crate::error::Result;
use crate::postprocess::{Annotation, PictureTruth};
use crate::session::Outcome;

#[derive(Clone, Debug, Default)]
pub struct Digest {
    pub brief: String,
    /// The highest confidence, or the largest area that is not background. It is 0 if nothing was
    /// found, and `None` for a kind of result that has neither.
    pub score: Option<f64>,
    /// The names of the classes that were found, each once.
    pub classes: Vec<String>,
    /// The codes of the findings that are more than notes.
    pub warnings: Vec<&'static str>,
    /// Whether its class is the true one, if that is known.
    pub is_right: Option<bool>,
    /// For a video's frame, whether it has little in common with the one before.
    pub is_jump: bool,
}

impl Digest {
    pub fn of(outcome: &Outcome, truth: &PictureTruth) -> Result<Self> {
        let prediction = outcome.prediction()?;
        let mut classes = prediction.classes();
        classes.sort_unstable();
        classes.dedup();
        let warnings = outcome.findings.iter().filter(|finding| !finding.is_note);
        // A true mask would have to be read from its file, which is too slow for a list.
        let has_class = matches!(truth.annotation, Some(Annotation::Class(_)));
        let score = if has_class { prediction.score(truth).ok().flatten() } else { None };
        Ok(Self {
            is_right: score.and_then(|score| score.metric.is_right()),
            is_jump: false,
            brief: prediction.brief(),
            score: prediction.table().highest_fraction(&classes),
            classes: classes
                .iter()
                .map(|&class| outcome.postprocessed.labels.name(class))
                .collect(),
            warnings: warnings.map(|finding| finding.code).collect(),
        })
    }
}
