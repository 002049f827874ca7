//! A lineup's results: in full for the selected picture, and in brief for all of them.

use std::ops::ControlFlow;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::variants::Lineup;
use super::{Decoded, Drawable, Job, Jobs, Painted};
use crate::diagnose::{Comparison, Totals};
use crate::error::{Error, Result};
use crate::postprocess::{Content, paint};
use crate::preprocess::{PictureSource, Pixels};
use crate::session::study::{self, Row, Study};
use crate::session::{Outcome, Truth};
use crate::tensor::{Grid, Tensor};
use crate::util::Shared;
use crate::worker::Cancel;

const THUMBNAIL_SIDE: usize = 96;
/// Enough for 1,000 pictures by 14 variants. Later rows have only their words.
const THUMBNAIL_BUDGET_BYTES: usize = 512 << 20;

pub struct Compared {
    pub decoded: Shared<Decoded>,
    pub lineup: Shared<Lineup>,
    pub cards: Vec<Result<Card>>,
}

pub struct Card {
    pub outcome: Outcome,
    pub painted: Painted,
    pub seen: Drawable,
    /// These three are against the reference, and `None` for it.
    pub comparison: Option<Comparison>,
    pub input_difference: Option<Difference>,
    pub output_difference: Option<Difference>,
}

/// The largest difference among each cell's channels, from none to `largest`.
pub struct Difference {
    pub drawable: Drawable,
    pub grid: Grid,
    pub largest: f32,
}

impl Compared {
    pub(super) fn new(
        decoded: Shared<Decoded>,
        lineup: Shared<Lineup>,
        earlier: Option<&Self>,
        cancel: &Cancel,
    ) -> Self {
        let earlier = earlier.filter(|earlier| earlier.decoded == decoded).into_iter();
        let earlier =
            earlier.flat_map(|earlier| earlier.lineup.variants.iter().zip(&earlier.cards));
        let earlier: Vec<_> = earlier
            .filter_map(|(variant, card)| Some((variant, &card.as_ref().ok()?.outcome)))
            .collect();
        let outcomes = study::outcomes(&lineup.variants, &decoded.picture, &earlier, cancel);

        let outcome_at = |position: usize| outcomes[position].as_ref().ok();
        let contrasts: Vec<_> = (0..outcomes.len())
            .map(|position| {
                let pair = outcome_at(0).zip(outcome_at(position)).filter(|_| position > 0);
                let inputs = pair.and_then(|(a, b)| {
                    Difference::new([a, b].map(|side| {
                        (&side.preprocessed.input.tensor, Some(side.preprocessed.input.grid))
                    }))
                });
                let outputs = pair.and_then(|pair| Difference::of_outputs(pair.into()));
                (study::comparison(&lineup.variants, position, outcome_at), inputs, outputs)
            })
            .collect();
        let card =
            |(outcome, (comparison, input_difference, output_difference)): (Result<Outcome>, _)| {
                Ok(Card { comparison, input_difference, output_difference, ..Card::of(outcome?)? })
            };
        Self { cards: outcomes.into_iter().zip(contrasts).map(card).collect(), decoded, lineup }
    }
}

impl Card {
    pub(super) fn of(outcome: Outcome) -> Result<Self> {
        outcome.content()?;
        let (painted, seen) = (
            Painted::of(&outcome)?,
            Drawable::of(&Shared::new(outcome.preprocessed.input.as_seen()))?,
        );
        Ok(Self {
            outcome,
            painted,
            seen,
            comparison: None,
            input_difference: None,
            output_difference: None,
        })
    }
}

fn grid_of(outcome: &Outcome) -> Option<Grid> {
    let is_spatial =
        matches!(outcome.content(), Ok(Content::Mask(_) | Content::Image(_) | Content::Tensor(_)));
    Grid::of(outcome.output().tensor.shape(), outcome.answer.decoding.layout).filter(|_| is_spatial)
}

impl Difference {
    pub(super) fn of_outputs(pair: [&Outcome; 2]) -> Option<Self> {
        Self::new(pair.map(|side| (&side.output().tensor, grid_of(side))))
    }

    /// `None` unless the two have the same cells.
    pub(super) fn new([(a, grid), (b, other_grid)]: [(&Tensor, Option<Grid>); 2]) -> Option<Self> {
        let (grid, other_grid) =
            grid.zip(other_grid).filter(|(a, b)| *a == Grid { layout: a.layout, ..*b })?;
        let (a, b) = (a.to_f32(), b.to_f32());
        let at = |cell| {
            grid.cell(&a, cell)
                .zip(other_grid.cell(&b, cell))
                .map(|(a, b)| (a - b).abs())
                .max_by(f32::total_cmp)
                .unwrap_or(0.0)
        };
        let (image, largest) =
            paint::differences(grid, &(0..grid.cells()).map(at).collect::<Vec<_>>());
        let drawable =
            Drawable::of(&Shared::new(Pixels::from(image::DynamicImage::from(image)))).ok()?;
        Some(Self { drawable, grid, largest })
    }
}

#[derive(Default)]
pub struct Rows {
    /// In the order of the pictures, as far as they have come.
    pub rows: Vec<Shared<Row>>,
    pub totals: Vec<Totals>,
}

/// Every picture by every variant, filling in. Dropping it stops it.
pub struct Table {
    pub lineup: Shared<Lineup>,
    pub pictures: Shared<Vec<PictureSource>>,
    truth: Shared<Truth>,
    rows: Arc<Mutex<Rows>>,
    job: Job<()>,
}

impl Table {
    pub(super) fn start(
        jobs: &Jobs,
        lineup: &Shared<Lineup>,
        pictures: &Shared<Vec<PictureSource>>,
        truth: &Shared<Truth>,
    ) -> Self {
        let rows = Arc::<Mutex<Rows>>::default();
        let (listener, waker, given) = (
            Arc::downgrade(&rows),
            jobs.clone(),
            (lineup.clone(), pictures.clone(), truth.clone()),
        );
        let job = jobs.spawn(move |cancel| {
            std::thread::sleep(super::sweep::HESITATION);
            listener.upgrade().ok_or_else(Error::cancelled)?;
            let (lineup, pictures, truth) = &given;
            Study {
                variants: &lineup.variants,
                pictures,
                truth,
                thumbnails: Some(THUMBNAIL_SIDE),
                cancel,
            }
            .run(|mut row| {
                let Some(shared) = listener.upgrade() else { return ControlFlow::Break(()) };
                let Rows { rows, totals } = &mut *shared.lock();
                study::add_up(totals, &row);
                if (rows.len() + 1) * row.len() * 4 * THUMBNAIL_SIDE.pow(2) > THUMBNAIL_BUDGET_BYTES
                {
                    row.iter_mut().flatten().for_each(|cell| cell.thumbnail = None);
                }
                rows.push(Shared::new(row));
                waker.wake();
                ControlFlow::Continue(())
            })
        });
        Self { lineup: lineup.clone(), pictures: pictures.clone(), truth: truth.clone(), rows, job }
    }

    pub(super) fn is_of(
        &self,
        lineup: &Shared<Lineup>,
        pictures: &Shared<Vec<PictureSource>>,
        truth: &Shared<Truth>,
    ) -> bool {
        (&self.lineup, &self.pictures, &self.truth) == (lineup, pictures, truth)
    }

    /// A failure is in its own cell, so the job's result says nothing more.
    pub(super) fn collect(&mut self) {
        self.job.take();
    }

    pub fn rows(&self) -> MutexGuard<'_, Rows> {
        self.rows.lock()
    }

    pub fn is_running(&self) -> bool {
        self.job.is_running()
    }

    pub(super) fn cancel(&self) {
        self.job.cancel();
    }
}
