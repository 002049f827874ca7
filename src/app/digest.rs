//! What is kept of a picture's result, to list, filter and sort it by.

use crate::error::Result;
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
}

impl Digest {
    pub fn of(outcome: &Outcome) -> Result<Self> {
        let prediction = outcome.prediction()?;
        let mut classes = prediction.classes();
        classes.sort_unstable();
        classes.dedup();
        let warnings = outcome.findings.iter().filter(|finding| !finding.is_note);
        Ok(Self {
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
