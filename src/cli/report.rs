//! The flag that saves a report.

use std::path::PathBuf;

use crate::error::Result;
use crate::session::Guard;
use crate::session::handout::Handout;
use crate::util::text;

#[derive(clap::Args)]
pub struct ReportFlag {
    /// Save a report to hand on, as one HTML file
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

impl ReportFlag {
    /// Call this before the work. The guard is made only if there is to be a report.
    pub fn check(&self, guard: impl FnOnce() -> Guard) -> Result<()> {
        self.report.as_ref().map_or(Ok(()), |path| guard().check(path, "report.html"))
    }

    /// Has `fill` put the results into a report, if one is wanted.
    pub fn save(&self, title: String, fill: impl FnOnce(&mut Handout) -> Result<()>) -> Result<()> {
        let Some(path) = &self.report else { return Ok(()) };
        let words =
            std::env::args_os().skip(1).map(|word| text::shell_word(&word.to_string_lossy()));
        let mut handout = Handout::new(title, format!("enginescope {}", text::joined(words, " ")));
        fill(&mut handout)?;
        handout.save(path)
    }
}
