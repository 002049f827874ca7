//! A report of what the window has found so far.

use image::RgbaImage;

use super::{OpenModel, PendingSave, Workspace};
use crate::error::Result;
use crate::session::handout::{self, Handout};
use crate::session::{Report, save};
use crate::util::files;
use crate::worker::Cancel;

impl Workspace {
    /// The report holds the `view`, and the scores, table and search that are finished.
    pub fn pending_handout(&self, open: &OpenModel, view: RgbaImage) -> Result<PendingSave> {
        let comparing = &open.comparing;
        let scores = comparing
            .started_scores()
            .and_then(|run| Some((run.lineup.clone(), run.card()?.clone().ok()?)));
        let lineup = match &scores {
            Some((lineup, _)) => lineup.clone(),
            None => comparing.lineup(self.choices())?,
        };
        let rows = comparing.finished_table().map(|table| table.rows().rows.clone());
        let pictures = self.gallery.pictures().clone();
        let selected = self.gallery.selected().cloned();
        let truth = comparing.truth().clone();

        let verb = match lineup.variants.len() {
            _ if scores.is_some() => "score",
            1 => "run",
            _ => "compare",
        };
        let command = handout::repeating(
            verb,
            &lineup.variants,
            &pictures,
            &truth,
            self.choices().labels.as_ref(),
        )?;
        let name = open.model.source.name();
        let mut handout = Handout::new(format!("A report on {name}"), command);
        handout.add_setups(&lineup.variants);
        handout.add_findings(&self.findings().unwrap_or_default());
        if let Some(ranking) = comparing.search.ranking() {
            handout.say(ranking.verdict());
        }
        let subject = open.inside_subject(self.choices(), &self.gallery);
        if let Some(study) =
            open.inside.study().filter(|_| open.inside.is_current(subject.as_ref()))
        {
            handout.add_layers(study, open.inside.mended());
        }
        let file_name =
            format!("{}.report.html", save::fit_for_file(&files::stem_of(name.as_ref())));
        Ok(PendingSave::new(file_name, move |path| {
            let variants = &lineup.variants;
            let cancel = Cancel::default();
            handout.add_view(&view)?;
            let differing = rows.map(|rows| {
                handout.add_comparison(&Report { variants, pictures: &pictures, rows: &rows })
            });
            if let Some((_, card)) = &scores {
                let worst = handout.add_scores(card, variants).into_iter().map(|at| &pictures[at]);
                handout.add_pictures(
                    "The worst pictures",
                    worst,
                    &card.for_drawing(variants),
                    &truth,
                    &cancel,
                )?;
            } else if let Some(differing) = differing {
                let worst = differing.into_iter().map(|at| &pictures[at]);
                handout.add_pictures("Where they differ most", worst, variants, &truth, &cancel)?;
            } else {
                handout.add_pictures(
                    "The selected picture",
                    &selected,
                    variants,
                    &truth,
                    &cancel,
                )?;
            }
            handout.save(path)
        }))
    }
}
