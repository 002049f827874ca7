//! Timing the open model, and the one that it is compared with.

use super::{Job, Session, Setup};
use crate::backend::Progress;
use crate::error::Result;
use crate::preprocess::PictureSource;
use crate::session::speed::{Speed, Stopwatch};
use crate::session::{Model, Preprocessor};
use crate::util::Shared;

pub struct Timing {
    pub picture: PictureSource,
    /// `None` while it runs.
    pub speeds: Option<Result<Vec<Speed>>>,
    /// What is timed: the model as it is fed, and any other.
    subject: (Setup, Option<Shared<Model>>),

    job: Job<Vec<Speed>>,
}

impl Timing {
    pub fn progress(&self) -> Progress {
        self.job.progress()
    }

    pub(super) fn collect(&mut self) {
        self.speeds = self.job.take().or(self.speeds.take());
    }

    pub(super) fn cancel(&self) {
        self.job.cancel();
    }
}

impl Session {
    /// Each model is loaded anew, so that no other job shares its worker, and its profiler stays there.
    pub fn start_timing(&mut self) {
        let Ok(setup @ Setup { model: Some(model), .. }) = self.setup() else { return };
        let picture = self
            .gallery
            .selected()
            .cloned()
            .unwrap_or_else(|| PictureSource::usual_for(&model.source));
        let (subject, edits) =
            ((setup.clone(), self.comparing.against.clone()), self.choices.recipe.clone());

        let ((setup, other), fed) = (subject.clone(), picture.clone());
        let job = self.jobs.spawn_telling(move |cancel, tell| {
            let time = |open: &Model, preprocessor: &Preprocessor| {
                let model = open.host.open_for_timing(&open.source, cancel)?;
                let postprocessor = model.postprocessor(preprocessor, &Default::default(), None);
                Stopwatch {
                    model: &model,
                    preprocessor,
                    postprocessor: &postprocessor,
                    picture: &fed,
                    runs: None,
                    cancel,
                }
                .run(tell)
            };
            let own = setup.model.iter().map(|model| time(model, &setup.preprocessor));
            own.chain(other.iter().map(|other| {
                time(
                    other,
                    &Preprocessor::new(other.info(), None, &edits)?
                        .in_batches_of(setup.preprocessor.batch),
                )
            }))
            .collect()
        });
        self.timing
            .replace(Timing { picture, speeds: None, subject, job })
            .iter()
            .for_each(Timing::cancel);
    }

    pub fn timing(&self) -> Option<&Timing> {
        self.timing.as_ref()
    }

    /// Whether the last timing was of the models and the recipe that are in force.
    pub fn is_timing_current(&self) -> bool {
        self.timing.as_ref().zip(self.setup().ok()).is_some_and(
            |(Timing { subject: (timed, other), picture, .. }, setup)| {
                (&timed.model, &timed.preprocessor, other)
                    == (&setup.model, &setup.preprocessor, &self.comparing.against)
                    && self.gallery.selected().is_none_or(|selected| selected == picture)
            },
        )
    }
}
