//! Every picture's result by every variant, in brief.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::Lineup;
use crate::app::{Job, Jobs};
use crate::diagnose::ComparisonTotals;
use crate::preprocess::PictureSource;
use crate::session::Truth;
use crate::session::study::{self, Row, Study};
use crate::util::Shared;

const THUMBNAIL_SIDE: usize = 96;
/// This is enough for 1,000 pictures by 14 variants. Later rows have only their words.
const THUMBNAIL_BUDGET_BYTES: usize = 512 << 20;

pub struct ResultTable {
    pub lineup: Shared<Lineup>,
    pub pictures: Shared<Vec<PictureSource>>,
    rows: Arc<Mutex<Rows>>,
    job: Job<()>,
}

#[derive(Default)]
pub struct Rows {
    /// They are in the order of the pictures, as far as those have come.
    pub rows: Vec<Shared<Row>>,
    pub totals: Vec<ComparisonTotals>,
}

impl Rows {
    fn add(&mut self, mut row: Row) {
        study::add_up(&mut self.totals, &row);
        if (self.rows.len() + 1) * row.len() * 4 * THUMBNAIL_SIDE.pow(2) > THUMBNAIL_BUDGET_BYTES {
            study::drop_thumbnails(&mut row);
        }
        self.rows.push(Shared::new(row));
    }
}

impl ResultTable {
    pub(super) fn start(
        jobs: &Jobs,
        lineup: &Shared<Lineup>,
        pictures: &Shared<Vec<PictureSource>>,
        truth: &Shared<Truth>,
    ) -> Self {
        let rows = Arc::<Mutex<Rows>>::default();
        let job = jobs.spawn_after_pause({
            let jobs = jobs.clone();
            let lineup = lineup.clone();
            let pictures = pictures.clone();
            let truth = truth.clone();
            let rows = Arc::clone(&rows);
            move |cancel| {
                let variants = &lineup.variants;
                let thumbnails = Some(THUMBNAIL_SIDE);
                Study { variants, pictures: &pictures, truth: &truth, thumbnails, cancel }.run(
                    |row| {
                        rows.lock().add(row);
                        jobs.wake();
                    },
                )
            }
        });
        Self { lineup: lineup.clone(), pictures: pictures.clone(), rows, job }
    }

    pub fn rows(&self) -> MutexGuard<'_, Rows> {
        self.rows.lock()
    }

    /// Returns the second model's worst relative error so far, or 0 if there is no second model.
    pub fn error_between_models(&self) -> f64 {
        let rows = self.rows();
        let totals = self.lineup.variants.iter().zip(&rows.totals);
        let of_other = totals.filter(|(variant, _)| variant.same_input_as.is_some());
        of_other.map(|(_, totals)| totals.worst_error).fold(0.0, f64::max)
    }

    pub fn is_running(&self) -> bool {
        self.job.is_running()
    }

    /// A failure is in its own cell, so only cancelling leaves a table incomplete.
    pub fn is_complete(&self) -> bool {
        self.job.result().is_some_and(Result::is_ok)
    }

    pub(super) fn kill(&self) {
        self.job.kill();
    }
}
