//! Saving what the window shows.

use std::path::{Path, PathBuf};

use super::{Session, Sweep};
use crate::error::{Error, ErrorKind, Result};
use crate::export::Target;
use crate::postprocess::Content;
use crate::session::{Report, save};
use crate::util::{Shared, files};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keepsake {
    View,
    Mask,
    Output,
    Input,
    Recipe,
    Session,
    Code(Target),
    ContactSheet,
    Csv,
    Json,
}

type ReportWriter = fn(&Report, &Path) -> Result<()>;
type Writer = Box<dyn FnOnce(&Path) -> Result<()> + Send>;

/// Something to save, held as it was when the user asked, while they choose where.
pub struct Offer {
    pub file_name: String,
    write: Writer,
}

impl Session {
    /// `None` if there is no such thing on show.
    pub fn offer(&self, keepsake: Keepsake) -> Option<Offer> {
        let offer = |file_name: String, write: Writer| Some(Offer { file_name, write });
        let report: Option<(_, ReportWriter)> = match keepsake {
            Keepsake::ContactSheet => {
                Some(("comparison.png", |report, path| report.save_sheet(path)))
            }
            Keepsake::Csv => Some(("comparison.csv", |report, path| report.save_csv(path))),
            Keepsake::Json => Some(("comparison.json", |report, path| report.save_json(path))),
            _ => None,
        };
        if let Some((name, write)) = report {
            let table = self.comparing.table().filter(|table| !table.is_running())?;
            let (lineup, pictures, rows) =
                (table.lineup.clone(), table.pictures.clone(), table.rows().rows.clone());
            return offer(
                name.into(),
                Box::new(move |path| {
                    write(
                        &Report { variants: &lineup.variants, pictures: &pictures, rows: &rows },
                        path,
                    )
                }),
            );
        }
        if keepsake == Keepsake::Session {
            let stem = self.model().map_or("session".into(), |model| {
                save::fit_for_file(&files::stem_of(model.source.name().as_ref()))
            });
            return offer(format!("{stem}.enginescope"), Box::new(self.document_writer()));
        }
        if keepsake == Keepsake::Recipe {
            let recipe = self.setup().ok()?.preprocessor.recipe.clone();
            return offer("recipe.toml".into(), Box::new(move |path| recipe.save(path)));
        }
        let staged = self.pipeline.staged().filter(|_| self.pipeline.waited().is_none())?;
        let stem = staged.decoded.source.stem();
        if keepsake == Keepsake::Input {
            let input = staged.fed.as_ref().ok()?.preprocessed.input.clone();
            return offer(
                format!("{stem}.input.npy"),
                Box::new(move |p| save::tensor(&input.tensor, p)),
            );
        }
        let shown = Shared::clone(self.pipeline.shown().filter(|shown| shown.staged == *staged)?);
        let style = self.mask_style;
        match (keepsake, &shown.outcome.answer.content) {
            (Keepsake::Code(target), Ok(_)) => offer(
                target.file_name().into(),
                Box::new(move |path| shown.export(target, &files::stem_of(path))?.save(path)),
            ),
            (Keepsake::Output, _) => offer(
                format!("{stem}.{}.npy", save::fit_for_file(&shown.outcome.output().name)),
                Box::new(move |path| save::tensor(&shown.outcome.output().tensor, path)),
            ),
            (Keepsake::View, Ok(_)) => offer(
                format!("{stem}.view.png"),
                Box::new(move |p| {
                    save::view(&shown.outcome, &shown.staged.decoded.picture, style, p)
                }),
            ),
            (Keepsake::Mask, Ok(Content::Mask(_))) => offer(
                format!("{stem}.mask.png"),
                Box::new(move |path| match shown.outcome.content()? {
                    Content::Mask(mask) => {
                        save::mask(mask, shown.staged.decoded.picture.size(), path)
                    }
                    _ => Err(Error::internal("a mask that is none")),
                }),
            ),
            _ => None,
        }
    }

    pub fn save(&mut self, offer: Offer, path: PathBuf) {
        self.complaints.clear();
        let write = move || {
            if offer.file_name.ends_with(".png")
                && path.extension().is_some_and(|ending| !ending.eq_ignore_ascii_case("png"))
            {
                return Err(Error::new(
                    ErrorKind::Choice,
                    format!("{} was not saved: results are PNG.", path.display()),
                    "End its name in .png.",
                ));
            }
            (offer.write)(&path).map(|()| format!("Saved {}.", path.display()))
        };
        self.errand(write, Self::announce);
    }

    /// Draws the result, and hands it to `clipboard`.
    pub fn copy_view(&mut self, clipboard: impl FnOnce(image::RgbaImage) + Send + 'static) {
        let Some((shown, style)) =
            self.pipeline.shown().map(|shown| (shown.clone(), self.mask_style))
        else {
            return;
        };
        let copy = move || {
            save::view_of(&shown.outcome, &shown.staged.decoded.picture, style).map(clipboard)
        };
        self.errand(copy, |session, ()| session.announce("Copied the result as a picture.".into()));
    }

    /// Saves every picture's results, as `run --out` does. Later changes do not disturb it.
    pub fn save_all(&mut self, folder: PathBuf) {
        if let Ok(setup) = self.setup() {
            let out = Some((folder.clone(), self.mask_style));
            self.saving =
                Some((folder, Sweep::start(&self.jobs, setup, self.gallery.pictures(), out)));
        }
    }

    pub(super) fn collect_saved(&mut self) {
        let is_over = |(_, sweep): &mut (_, Sweep)| {
            sweep.collect();
            sweep.ending().is_some()
        };
        let Some((folder, sweep)) = self.saving.take_if(is_over) else { return };
        match sweep.ending() {
            Some(Ok(tally)) => {
                self.announce(format!("Saved in {}. {}", folder.display(), tally.sentence()));
                sweep.first_failure().into_iter().for_each(|error| self.complain(error));
            }
            Some(Err(error)) if !error.is_cancellation() => self.complain(error.clone()),
            _ => self.announce("Stopped saving.".into()),
        }
    }
}
